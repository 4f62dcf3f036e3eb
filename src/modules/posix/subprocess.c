// `_posixsubprocess`: starts a child for `subprocess`.
//
// All is read and allocated beforehand, since between `fork` and `exec` only async-signal-safe calls are
// sound. A child that fails writes "Exception:hex errno:detail" to a pipe, which `exec` would have closed.
#include <grp.h>
#include <pthread.h>

#include "base/ascii.h"
#include "modules/posix/posix.h"

// The arguments of `fork_exec`, in order.
enum {
    ARGUMENTS,
    EXECUTABLES,
    CLOSE_OTHERS,
    KEPT,
    FOLDER,
    ENVIRONMENT,
    CHILD_INPUT,
    PARENT_INPUT,
    PARENT_OUTPUT,
    CHILD_OUTPUT,
    PARENT_ERRORS,
    CHILD_ERRORS,
    PARENT_REPORT,
    CHILD_REPORT,
    RESTORE_SIGNALS,
    NEW_SESSION,
    PROCESS_GROUP,
    GROUP,
    EXTRA_GROUPS,
    USER,
    UMASK,
    BEFORE_EXEC,
    PARAMETER_COUNT
};

typedef struct Child {
    Strings arguments, executables, environment;
    Value folder, kept, before_exec;
    int numbers[PARAMETER_COUNT];  // Those of the arguments that are ints or truths.
    id_t group, user;              // -1 leaves it.
    gid_t *extra_groups;
    size_t extra_group_count;
    const sigset_t *signal_mask;  // To restore, after `vfork`.
} Child;

static void child_free(const Child *child) {
    strings_free(&child->arguments);
    strings_free(&child->executables);
    strings_free(&child->environment);
    release(child->folder);
    memory_free(child->extra_groups);
}

// ---- In the child. Each step returns false with errno set.

static int kept_descriptor(const Child *child, size_t index) {
    return (int)small_int_value(tuple_peek(child->kept, index));
}

static bool arrange_streams(const Child *child) {
    const int *numbers = child->numbers;
    for (size_t i = 0; i < tuple_length(child->kept); i++) {
        int descriptor = kept_descriptor(child, i);
        if (descriptor != numbers[CHILD_REPORT] && set_inheritable(descriptor, true) < 0) return false;
    }
    const int unwanted[] = {numbers[PARENT_INPUT], numbers[PARENT_OUTPUT], numbers[PARENT_ERRORS],
                            numbers[PARENT_REPORT]};
    for (size_t i = 0; i < COUNT_OF(unwanted); i++) {
        if (unwanted[i] != -1 && close(unwanted[i]) < 0) return false;
    }
    int streams[] = {numbers[CHILD_INPUT], numbers[CHILD_OUTPUT], numbers[CHILD_ERRORS]};
    for (int i = 0; i < 3; i++) {  // One that an earlier stream would overwrite moves out of the way.
        if (streams[i] >= 0 && streams[i] < i && (streams[i] = fcntl(streams[i], F_DUPFD_CLOEXEC, 3)) < 0)
            return false;
    }
    for (int i = 0; i < 3; i++) {
        if (streams[i] != -1 && (streams[i] == i ? set_inheritable(i, true) : dup2(streams[i], i)) < 0)
            return false;
    }
    return true;
}

// The child of `vfork` shares the parent's memory, so none of the parent's handlers may run in it.
static void drop_handlers(const sigset_t *mask) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
            action.sa_handler != SIG_DFL)
            signal(number, SIG_DFL);
    }
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static bool arrange_process(const Child *child) {
    const int *numbers = child->numbers;
    if (numbers[UMASK] >= 0) umask((mode_t)numbers[UMASK]);
    if (numbers[RESTORE_SIGNALS]) {
        signal(SIGPIPE, SIG_DFL);
        signal(SIGXFSZ, SIG_DFL);
    }
    if (child->signal_mask) drop_handlers(child->signal_mask);
    return (!numbers[NEW_SESSION] || setsid() >= 0) &&
           (numbers[PROCESS_GROUP] < 0 || setpgid(0, numbers[PROCESS_GROUP]) == 0) &&
           (!child->extra_groups || setgroups(child->extra_group_count, child->extra_groups) == 0) &&
           (child->group == (id_t)-1 || setregid(child->group, child->group) == 0) &&
           (child->user == (id_t)-1 || setreuid(child->user, child->user) == 0);
}

static void close_others(const Child *child) {
    unsigned first = 3;
    for (size_t i = 0; i < tuple_length(child->kept); i++) {
        unsigned kept = (unsigned)kept_descriptor(child, i);
        if (kept < first) continue;
        close_between(first, kept - 1);
        first = kept + 1;
    }
    close_between(first, INT32_MAX);
}

static _Noreturn void report_and_exit(const Child *child, int error, const char *detail) {
    char report[96], *end = stpcpy(report, error ? "OSError:" : "SubprocessError:");
    for (int shift = 12; shift >= 0; shift -= 4) *end++ = ascii_hex_digit((uint32_t)error >> shift);
    end = stpcpy(stpcpy(end, ":"), detail);
    UNUSED ssize_t written = write(child->numbers[CHILD_REPORT], report, (size_t)(end - report));
    _exit(255);
}

static NOINLINE _Noreturn void run_child(Thread *t, const Child *child) {
    if (!arrange_streams(child)) report_and_exit(child, errno, "noexec");
    if (child->folder && chdir(as_bytes(child->folder)->data) < 0)
        report_and_exit(child, errno, "noexec:chdir");
    if (!arrange_process(child)) report_and_exit(child, errno, "noexec");
    if (child->before_exec && !call0(t, child->before_exec))
        report_and_exit(child, 0, "Exception occurred in preexec_fn.");
    if (child->numbers[CLOSE_OTHERS]) close_others(child);
    int first_error = 0;  // Other than "no such file", which a later candidate may put right.
    errno = ENOENT;
    for (char **name = child->executables.items; *name; name++) {
        execve(*name, child->arguments.items, child->environment.items ? child->environment.items : environ);
        if (errno != ENOENT && errno != ENOTDIR && !first_error) first_error = errno;
    }
    report_and_exit(child, first_error ? first_error : errno, "");
}

// ---- In the parent

static bool is_rising(Value descriptors) {
    int64_t previous = -1;
    for (size_t i = 0; i < tuple_length(descriptors); i++) {
        Value item = tuple_peek(descriptors, i);
        if (!is_small_int(item) || small_int_value(item) <= previous || small_int_value(item) > INT32_MAX)
            return false;
        previous = small_int_value(item);
    }
    return true;
}

static bool child_read(Thread *t, Child *child, const Value *args) {
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        bool is_truth = i == CLOSE_OTHERS || i == RESTORE_SIGNALS || i == NEW_SESSION;
        bool is_number = (i >= CHILD_INPUT && i <= CHILD_REPORT) || i == PROCESS_GROUP || i == UMASK;
        if (is_truth && (child->numbers[i] = is_true(t, args[i])) < 0) return false;
        if (is_number && !index_to_int(t, args[i], &child->numbers[i])) return false;
    }
    if (!is_tuple(child->kept = args[KEPT]))
        return raise_type_error(t, "fork_exec() argument 4 must be tuple, not %T", child->kept);
    if (child->numbers[CLOSE_OTHERS] && child->numbers[CHILD_REPORT] < 3)
        return raise_value_error(t, "errpipe_write must be >= 3");
    if (!is_rising(child->kept)) return raise_value_error(t, "bad value(s) in fds_to_keep");
    if (args[BEFORE_EXEC] != VALUE_NONE) child->before_exec = args[BEFORE_EXEC];
    if (child->before_exec && t->vm->finalizing)
        return raise_error(t, &python_finalization_error_type,
                           "preexec_fn not supported at interpreter shutdown");
    if (args[EXTRA_GROUPS] != VALUE_NONE && !is_list(args[EXTRA_GROUPS]))
        return raise_type_error(t, "setgroups argument must be a list");
    if (args[EXTRA_GROUPS] != VALUE_NONE &&
        !(child->extra_groups = groups_read(t, args[EXTRA_GROUPS], &child->extra_group_count))) {
        return error_catch(t, &overflow_error_type) && raise_value_error(t, "invalid group id");
    }
    return strings_from_paths(t, &child->executables, args[EXECUTABLES]) &&
           strings_from_paths(t, &child->arguments,
                              args[ARGUMENTS] == VALUE_NONE ? EMPTY_TUPLE : args[ARGUMENTS]) &&
           (args[ENVIRONMENT] == VALUE_NONE ||
            strings_from_paths(t, &child->environment, args[ENVIRONMENT])) &&
           (args[FOLDER] == VALUE_NONE || (child->folder = os_path_bytes(t, args[FOLDER]))) &&
           (args[GROUP] == VALUE_NONE || id_from_object(t, args[GROUP], "gid", &child->group)) &&
           (args[USER] == VALUE_NONE || id_from_object(t, args[USER], "uid", &child->user));
}

// Its cost does not grow with the parent's memory.
static NOINLINE pid_t start_sharing_memory(Thread *t, Child *child) {
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    child->signal_mask = &mask;
    pid_t id = vfork();                // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (id == 0) run_child(t, child);  // NOLINT(clang-analyzer-unix.Vfork)
    int error = errno;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    child->signal_mask = NULL;
    errno = error;
    return id;
}

static pid_t start_copying_memory(Thread *t, const Child *child) {
    if (child->before_exec) fork_prepare(t);
    pid_t id = fork();
    if (child->before_exec) fork_finish(t, id == 0);
    if (id == 0) run_child(t, child);
    return id;
}

FUNCTION(subprocess_fork_exec, "fork_exec",
         "Start a child as subprocess.Popen describes it, and return its id.", REST(args)) {
    __attribute__((cleanup(child_free))) Child child = {.group = (id_t)-1, .user = (id_t)-1};
    if (!require_process(t) ||
        !check_arguments(t, "fork_exec", args.count, VALUE_EMPTY, PARAMETER_COUNT, PARAMETER_COUNT) ||
        !child_read(t, &child, args.items))
        return VALUE_ERROR;
    // The C library changes ids by signalling all threads, which it would find in the shared memory.
    bool needs_copy =
        child.before_exec || child.extra_groups || child.group != (id_t)-1 || child.user != (id_t)-1;
    return int_or_os_error(t, needs_copy ? start_copying_memory(t, &child) : start_sharing_memory(t, &child));
}

MODULE(_posixsubprocess, .doc = "Starts the children of the subprocess module.",
       .functions = METHODS(&subprocess_fork_exec_method));
