// Forking, signalling, waiting for and ending processes.
#include <pty.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "modules/posix/posix.h"
#include "modules/resource.h"
#include "vm/import/imports.h"
#include "vm/signals.h"

static void run_fork_callbacks(Thread *t, ForkMoment moment) {
    Value registered = posix_state(t)->fork_callbacks[moment];
    size_t count = registered ? list_length(registered) : 0;
    for (size_t i = 0; i < count; i++) {
        Value callback = list_peek(registered, moment == FORK_BEFORE ? count - 1 - i : i);
        if (!succeeded(call0(t, callback)))
            error_report_unraisable(t, VALUE_EMPTY, "Exception ignored in atfork callback %R", callback);
    }
}

// A thread that held the import lock would not be there to release it in the child.
void fork_prepare(Thread *t) {
    run_fork_callbacks(t, FORK_BEFORE);
    if (!import_lock_acquire(t)) error_report_unraisable(t, VALUE_EMPTY, "Exception ignored before a fork");
}

void fork_finish(Thread *t, bool in_child) {
    int error = errno;
    if (holds_import_lock(t)) import_lock_release(t);
    if (in_child) threads_after_fork(t);
    if (in_child) signals_forget_pending();
    run_fork_callbacks(t, in_child ? FORK_IN_CHILD : FORK_IN_PARENT);
    errno = error;
}

FUNCTION(posix_register_at_fork, "register_at_fork", "Have functions called around each fork.",
         KEY_OR(Value, before, VALUE_EMPTY), KEY_OR(Value, after_in_child, VALUE_EMPTY),
         KEY_OR(Value, after_in_parent, VALUE_EMPTY)) {
    static const char *const names[] = {"before", "after_in_parent", "after_in_child"};
    const Value given[] = {before, after_in_parent, after_in_child};
    if (!before && !after_in_child && !after_in_parent)
        return raise_type_error(t, "At least one argument is required.");
    for (size_t i = 0; i < FORK_MOMENT_COUNT; i++) {
        if (given[i] && !is_callable(given[i]))
            return raise_type_error(t, "'%s' must be callable, not %T", names[i], given[i]);
    }
    for (size_t i = 0; i < FORK_MOMENT_COUNT; i++) {
        Value *list = &posix_state(t)->fork_callbacks[i];
        if (given[i] && (!(*list || (*list = list_new(t))) || !list_append(t, *list, given[i])))
            return VALUE_ERROR;
    }
    return VALUE_NONE;
}

// With `terminal`, the child gets a new pseudo-terminal, whose other end that receives.
static Value fork_process(Thread *t, int *terminal) {
    if (!require_process(t) ||
        (audit_has_hooks(t) && !audit_event(t, terminal ? "os.forkpty" : "os.fork", NULL, 0)))
        return VALUE_ERROR;
    if (t->vm->finalizing)
        return raise_error(t, &python_finalization_error_type, "can't fork at interpreter shutdown");
    fork_prepare(t);
    pid_t child = terminal ? forkpty(terminal, NULL, NULL, NULL) : fork();
    fork_finish(t, child == 0);
    if (child > 0 && t->vm->main_thread->next &&
        !warn(t, &deprecation_warning_type, 1,
              "This process (pid=%d) is multi-threaded, use of %s() may lead to deadlocks in the child.",
              getpid(), terminal ? "forkpty" : "fork")) {
        error_clear(t);  // The child exists, so its parent must learn of it.
    }
    return int_or_os_error(t, child);
}

FUNCTION(posix_fork, "fork", "Copy this process. Return 0 in the child, and the child's id in the parent.") {
    return fork_process(t, NULL);
}

FUNCTION(posix_forkpty, "forkpty",
         "Fork onto a new pseudo-terminal. Return the id and its controlling end.") {
    int terminal = -1;
    Value child = fork_process(t, &terminal);
    return TUPLE_STEAL(t, child, small_int(terminal));
}

FUNCTION(posix__exit, "_exit", "End the process at once, with no clean-up.", ARG(Int, status)) {
    if (require_process(t)) _exit(status);
    return VALUE_ERROR;
}

FUNCTION(posix_abort, "abort", "End the process with SIGABRT.") {
    if (require_process(t)) abort();
    return VALUE_ERROR;
}

static Value send_signal(Thread *t, const char *event, int (*function)(pid_t, int), int target, int number) {
    if (!require_process(t) || !AUDIT(t, event, small_int(target), small_int(number))) return VALUE_ERROR;
    return function(target, number) < 0 ? raise_os_error(t, VALUE_EMPTY) : none_if(thread_attend(t));
}

FUNCTION(posix_kill, "kill", "Send a signal to a process.", POS(Int, pid), POS(Int, signal_)) {
    return send_signal(t, "os.kill", kill, pid, signal_);
}
FUNCTION(posix_killpg, "killpg", "Send a signal to a process group.", POS(Int, pgid), POS(Int, signal_)) {
    return send_signal(t, "os.killpg", killpg, pgid, signal_);
}

FUNCTION(posix_pidfd_open, "pidfd_open", "Make a descriptor that stands for a process.", ARG(Int, pid),
         ARG_OR(Int, flags, 0)) {
    return require_process(t) ? int_or_os_error(t, syscall(SYS_pidfd_open, pid, flags)) : VALUE_ERROR;
}

// ---- Waiting

static Value wait_for(Thread *t, pid_t wanted, int options, bool with_usage) {
    int status = 0;
    struct rusage usage = {0};
    pid_t child = require_process(t) ? BLOCKING_CALL(t, wait4(wanted, &status, options, &usage)) : -1;
    if (child < 0) return raise_os_error(t, VALUE_EMPTY);
    if (!with_usage) return TUPLE(t, small_int(child), small_int(status));
    return TUPLE_STEAL(t, small_int(child), small_int(status), resource_usage_new(t, &usage));
}

FUNCTION(posix_wait, "wait", "Wait for any child. Return its id and status.") {
    return wait_for(t, -1, 0, false);
}
FUNCTION(posix_waitpid, "waitpid", "Wait for a child. Return its id and status.", POS(Int, pid),
         POS(Int, options)) {
    return wait_for(t, pid, options, false);
}
FUNCTION(posix_wait3, "wait3", "Like wait, but also return the resources used.", ARG(Int, options)) {
    return wait_for(t, -1, options, true);
}
FUNCTION(posix_wait4, "wait4", "Like waitpid, but also return the resources used.", ARG(Int, pid),
         ARG(Int, options)) {
    return wait_for(t, pid, options, true);
}

FUNCTION(posix_waitid, "waitid", "Wait for a child to change state. Return how, or None.", POS(Int, idtype),
         POS(Int, id), POS(Int, options)) {
    siginfo_t info = {0};
    if (!require_process(t) || BLOCKING_CALL(t, waitid((idtype_t)idtype, (id_t)id, &info, options)) < 0)
        return raise_os_error(t, VALUE_EMPTY);
    if (info.si_pid == 0) return VALUE_NONE;
    return POSIX_RECORD(t, RECORD_WAITID, small_int(info.si_pid), id_object(info.si_uid),
                        small_int(info.si_signo), small_int(info.si_status), small_int(info.si_code));
}

FUNCTION(posix_waitstatus_to_exitcode, "waitstatus_to_exitcode",
         "Return the exit code in a status, or minus the signal that ended the child.", ARG(Int, status)) {
    if (WIFEXITED(status)) return small_int(WEXITSTATUS(status));
    if (WIFSIGNALED(status)) return small_int(-WTERMSIG(status));
    if (WIFSTOPPED(status))
        return raise_value_error(t, "process stopped by delivery of signal %d", WSTOPSIG(status));
    return raise_value_error(t, "invalid wait status: %u", status);
}

FUNCTION(posix_WCOREDUMP, "WCOREDUMP", "Tell whether the child left a core dump.", POS(Int, status)) {
    return bool_from(WCOREDUMP(status));
}
FUNCTION(posix_WIFCONTINUED, "WIFCONTINUED", "Tell whether the child was resumed.", ARG(Int, status)) {
    return bool_from(WIFCONTINUED(status));
}
FUNCTION(posix_WIFSTOPPED, "WIFSTOPPED", "Tell whether the child is stopped.", ARG(Int, status)) {
    return bool_from(WIFSTOPPED(status));
}
FUNCTION(posix_WIFSIGNALED, "WIFSIGNALED", "Tell whether a signal ended the child.", ARG(Int, status)) {
    return bool_from(WIFSIGNALED(status));
}
FUNCTION(posix_WIFEXITED, "WIFEXITED", "Tell whether the child ended by itself.", ARG(Int, status)) {
    return bool_from(WIFEXITED(status));
}
FUNCTION(posix_WEXITSTATUS, "WEXITSTATUS", "Return the child's exit code.", ARG(Int, status)) {
    return small_int(WEXITSTATUS(status));
}
FUNCTION(posix_WTERMSIG, "WTERMSIG", "Return the signal that ended the child.", ARG(Int, status)) {
    return small_int(WTERMSIG(status));
}
FUNCTION(posix_WSTOPSIG, "WSTOPSIG", "Return the signal that stopped the child.", ARG(Int, status)) {
    return small_int(WSTOPSIG(status));
}

const Method *const posix_process_functions[] = {&posix_register_at_fork_method,
                                                 &posix_fork_method,
                                                 &posix_forkpty_method,
                                                 &posix__exit_method,
                                                 &posix_abort_method,
                                                 &posix_kill_method,
                                                 &posix_killpg_method,
                                                 &posix_pidfd_open_method,
                                                 &posix_wait_method,
                                                 &posix_waitpid_method,
                                                 &posix_wait3_method,
                                                 &posix_wait4_method,
                                                 &posix_waitid_method,
                                                 &posix_waitstatus_to_exitcode_method,
                                                 &posix_WCOREDUMP_method,
                                                 &posix_WIFCONTINUED_method,
                                                 &posix_WIFSTOPPED_method,
                                                 &posix_WIFSIGNALED_method,
                                                 &posix_WIFEXITED_method,
                                                 &posix_WEXITSTATUS_method,
                                                 &posix_WTERMSIG_method,
                                                 &posix_WSTOPSIG_method,
                                                 NULL};
