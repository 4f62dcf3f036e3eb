// `faulthandler`: Python tracebacks after a fatal signal, on request, or when time runs out.
//
// Signals belong to the process, so these settings do too, and only a VM that is granted everything has a say
// in them. Showing a traceback allocates nothing and takes no lock, so that a signal handler can do it.
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/utf8.h"
#include "modules/io/io.h"
#include "modules/os_arguments.h"
#include "vm/frame.h"
#include "vm/gate.h"

// ---- Showing

typedef struct Line {
    size_t size;
    char text[1100];
} Line;

static void put(Line *line, const char *text) {
    size_t size = MIN(strlen(text), sizeof line->text - line->size);
    memcpy(line->text + line->size, text, size);
    line->size += size;
}

static void put_number(Line *line, uint64_t number, unsigned base, int width) {
    char digits[24] = "";
    char *at = digits + sizeof digits - 1;
    for (; number || width > 0; number /= base, width--) *--at = "0123456789abcdef"[number % base];
    put(line, at);
}

static void put_escaped(Line *line, Value str) {
    enum { MOST_CHARACTERS = 500 };
    const char *at = str_text(str);
    for (size_t count = 0; count < MIN(str_length(str), MOST_CHARACTERS); count++) {
        uint32_t c = utf8_next(&at);
        bool is_plain = c >= ' ' && c < 0x7f;
        put(line, is_plain ? (char[]){(char)c, 0} : c <= 0xff ? "\\x" : c <= 0xffff ? "\\u" : "\\U");
        if (!is_plain) put_number(line, c, 16, c <= 0xff ? 2 : c <= 0xffff ? 4 : 8);
    }
    if (str_length(str) > MOST_CHARACTERS) put(line, "...");
}

static void end_line(Line *line, int descriptor) {
    put(line, "\n");
    while (write(descriptor, line->text, line->size) < 0 && errno == EINTR) continue;
    line->size = 0;
}

static void say(int descriptor, const char *first, const char *second) {
    Line line = {0};
    put(&line, first);
    put(&line, second);
    end_line(&line, descriptor);
}

static void show_frames(int descriptor, const Thread *thread) {
    enum { MOST_FRAMES = 100 };
    if (!thread->frame) say(descriptor, "  <no Python frame>", "");
    const Frame *frame = thread->frame;
    for (int count = 0; frame && count < MOST_FRAMES; frame = frame->previous, count++) {
        Line line = {0};
        put(&line, "  File \"");
        put_escaped(&line, frame->code->filename);
        put(&line, "\", line ");
        put_number(&line, (uint64_t)frame_line(frame), 10, 1);
        put(&line, " in ");
        put_escaped(&line, frame->code->name);
        end_line(&line, descriptor);
    }
    if (frame) say(descriptor, "  ...", "");
}

// Where tracebacks go, and whose.
typedef struct Report {
    const VM *vm;
    int descriptor;
    bool all_threads;
} Report;

static void show_thread(const Report *report, const Thread *thread, bool is_first) {
    bool is_current = thread->ident == (uint64_t)pthread_self();
    if (!report->all_threads && !is_current) return;
    Line line = {0};
    if (report->all_threads) {
        put(&line, is_first ? "" : "\n");
        put(&line, is_current ? "Current thread 0x" : "Thread 0x");
        put_number(&line, thread->ident, 16, 16);
    }
    put(&line, report->all_threads ? " (most recent call first):" : "Stack (most recent call first):");
    end_line(&line, report->descriptor);
    show_frames(report->descriptor, thread);
}

static void show(const Report *report) {
    const Thread *main_thread = report->vm->main_thread;
    for (const Thread *thread = main_thread->next; thread; thread = thread->next)
        show_thread(report, thread, thread == main_thread->next);
    show_thread(report, main_thread, !main_thread->next);
}

// ---- The process's settings

typedef struct Watch {
    Report report;  // Its `vm` is NULL while the signal is not watched.
    bool chains;
    struct sigaction previous;
} Watch;

typedef struct Watchdog {
    Report report;
    pid_t process;  // In which `thread` runs; 0 if it does not.
    pthread_t thread;
    sem_t cancel;
    int64_t microseconds;
    bool repeats, exits;
} Watchdog;

static Watch watches[NSIG];
static Watchdog watchdog;

static const struct {
    int number;
    const char *name;
} fatal_signals[] = {{SIGBUS, "Bus error"},
                     {SIGILL, "Illegal instruction"},
                     {SIGFPE, "Floating-point exception"},
                     {SIGABRT, "Aborted"},
                     {SIGSEGV, "Segmentation fault"}};

static const char *fatal_name(int number) {
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        if (fatal_signals[i].number == number) return fatal_signals[i].name;
    }
    return NULL;
}

static void on_signal(int number) {
    int error = errno;
    Watch *watch = &watches[number];
    struct sigaction own;
    if (watch->chains) sigaction(number, &watch->previous, &own);
    if (fatal_name(number)) {
        say(watch->report.descriptor, "Fatal Python error: ", fatal_name(number));
        say(watch->report.descriptor, "", "");
    }
    if (watch->report.vm) show(&watch->report);
    if (watch->chains) raise(number);
    if (watch->chains && !fatal_name(number)) sigaction(number, &own, NULL);
    errno = error;
}

static bool watch_signal(Thread *t, int number, Report report, bool chains) {
    // A stack of its own, so that an overflow of the usual one can be reported.
    static char spare_stack[1 << 16];
    Watch *watch = &watches[number];
    struct sigaction action = {.sa_handler = on_signal,
                               .sa_flags = SA_RESTART | SA_ONSTACK | (chains ? SA_NODEFER : 0)};
    if (t == t->vm->main_thread)
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    if (sigaction(number, &action, watch->report.vm ? NULL : &watch->previous) < 0)
        return raise_os_error(t, VALUE_EMPTY);
    watch->report = report;
    watch->chains = chains;
    return true;
}

static bool unwatch_signal(const Thread *t, int number) {
    if (watches[number].report.vm != t->vm) return false;
    sigaction(number, &watches[number].previous, NULL);
    watches[number].report.vm = NULL;
    return true;
}

static void *run_watchdog(void *unused) {
    enum { MILLION = 1000000 };
    int64_t seconds = watchdog.microseconds / MILLION;
    char heading[64];
    int size = snprintf(heading, sizeof heading, "Timeout (%ld:%02ld:%02ld", seconds / 3600,
                        seconds / 60 % 60, seconds % 60);
    if (watchdog.microseconds % MILLION)
        snprintf(heading + size, sizeof heading - (size_t)size, ".%06ld", watchdog.microseconds % MILLION);
    do {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        int64_t nanoseconds = until.tv_nsec + watchdog.microseconds % MILLION * 1000;
        until = (struct timespec){until.tv_sec + seconds + nanoseconds / NANOSECONDS_IN_SECOND,
                                  nanoseconds % NANOSECONDS_IN_SECOND};
        if (sem_clockwait(&watchdog.cancel, CLOCK_MONOTONIC, &until) == 0) break;
        say(watchdog.report.descriptor, heading, ")!");
        show(&watchdog.report);
        if (watchdog.exits) _exit(EXIT_FAILURE);
    } while (watchdog.repeats);
    return NULL;
}

static void cancel_watchdog(void) {
    if (watchdog.process == getpid()) {
        sem_post(&watchdog.cancel);
        pthread_join(watchdog.thread, NULL);
    }
    watchdog.process = 0;
}

// ---- The module

typedef struct FaultState {
    Value files;  // A dict that keeps each report's file open.
    ResourceId cleanup;
} FaultState;

extern const ModuleDefinition faulthandler_module;

static void forget_vm(void *vm) {
    for (int number = 1; number < NSIG; number++) unwatch_signal(((VM *)vm)->main_thread, number);
    if (watchdog.report.vm == vm) cancel_watchdog();
}

// `purpose` is the key under which the file is kept.
static bool prepare_report(Thread *t, Report *report, Value file, Value purpose) {
    FaultState *state = module_state(t, &faulthandler_module);
    OWNED Value target = retain(file && file != VALUE_NONE ? file : dict_peek_name(t->vm->sys, NAME(stderr)));
    if (!gate_require(t, OURO_GRANT_EVERYTHING)) return false;
    if (!target || target == VALUE_NONE)
        return raise_runtime_error(t, target ? "sys.stderr is None" : "unable to get sys.stderr");
    if (is_int(target) && int_sign(target) < 0)
        return raise_value_error(t, "file is not a valid file descriptor");
    OWNED Value number = is_int(target) ? retain(target) : call_method0(t, target, NAME(fileno));
    if (!number || !descriptor_from_object(t, number, &report->descriptor)) return false;
    if (!is_int(target) && !file_flush(t, target) && !error_catch(t, &exception_type)) return false;
    report->vm = t->vm;
    if (!purpose) return true;
    if (!state->cleanup) state->cleanup = resource_add(t, t->vm, forget_vm);
    if (!state->files && state->cleanup) state->files = dict_new(t);
    return state->files && dict_set(t, state->files, purpose, target);
}

FUNCTION(fault_dump, "dump_traceback", "Write the traceback of this thread, or of all, to a file.",
         ARG_OR(Value, file, VALUE_NONE), ARG_OR(Bool, all_threads, true)) {
    Report report = {.all_threads = all_threads};
    if (!prepare_report(t, &report, file, VALUE_EMPTY)) return VALUE_ERROR;
    show(&report);
    return VALUE_NONE;
}

FUNCTION(fault_enable, "enable", "Write the traceback to a file after a fatal signal.",
         ARG_OR(Value, file, VALUE_NONE), ARG_OR(Bool, all_threads, true), ARG_OR(Bool, c_stack, true)) {
    Report report = {.all_threads = all_threads};
    if (!prepare_report(t, &report, file, NAME(fatal))) return VALUE_ERROR;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        if (!watch_signal(t, fatal_signals[i].number, report, true)) return VALUE_ERROR;
    }
    return VALUE_NONE;
}

FUNCTION(fault_disable, "disable", "Undo enable(), and tell whether there was anything to undo.") {
    bool was_enabled = false;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        was_enabled |= unwatch_signal(t, fatal_signals[i].number);
    return bool_from(was_enabled);
}

FUNCTION(fault_is_enabled, "is_enabled", "Tell whether enable() is in force.") {
    return bool_from(watches[SIGSEGV].report.vm == t->vm);
}

static bool check_signal(Thread *t, int number) {
    if (fatal_name(number))
        return raise_runtime_error(t, "signal %i cannot be registered, use enable() instead", number);
    return (number > 0 && number < NSIG) || raise_value_error(t, "signal number out of range");
}

FUNCTION(fault_register, "register", "Write the traceback to a file whenever a signal comes.",
         ARG(Int, signum), ARG_OR(Value, file, VALUE_NONE), ARG_OR(Bool, all_threads, true),
         ARG_OR(Bool, chain, false)) {
    Report report = {.all_threads = all_threads};
    return none_if(check_signal(t, signum) && prepare_report(t, &report, file, small_int(signum)) &&
                   watch_signal(t, signum, report, chain));
}

FUNCTION(fault_unregister, "unregister", "Undo register(), and tell whether there was anything to undo.",
         POS(Int, signum)) {
    return check_signal(t, signum) ? bool_from(unwatch_signal(t, signum)) : VALUE_ERROR;
}

FUNCTION(fault_dump_later, "dump_traceback_later", "Write all threads' tracebacks after timeout seconds.",
         ARG(Value, timeout), ARG_OR(Bool, repeat, false), ARG_OR(Value, file, VALUE_NONE),
         ARG_OR(Bool, exit, false)) {
    int64_t nanoseconds;
    Report report = {.all_threads = true};
    if (!duration_from_object(t, timeout, NANOSECONDS_IN_SECOND, &nanoseconds)) return VALUE_ERROR;
    if (nanoseconds <= 0) return raise_value_error(t, "timeout must be greater than 0");
    if (!prepare_report(t, &report, file, NAME(later))) return VALUE_ERROR;
    cancel_watchdog();
    watchdog = (Watchdog){
        .report = report, .microseconds = MAX(nanoseconds / 1000, 1), .repeats = repeat, .exits = exit};
    sem_init(&watchdog.cancel, 0, 0);
    // The new thread inherits this mask, and so takes no signal that is meant for Python.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&watchdog.thread, NULL, run_watchdog, NULL) == 0) watchdog.process = getpid();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return watchdog.process ? VALUE_NONE : raise_runtime_error(t, "unable to start watchdog thread");
}

FUNCTION(fault_cancel, "cancel_dump_traceback_later", "Undo dump_traceback_later().") {
    if (watchdog.report.vm == t->vm) cancel_watchdog();
    return VALUE_NONE;
}

static Value crash(Thread *t, int number) {
    if (!gate_require(t, OURO_GRANT_EVERYTHING)) return VALUE_ERROR;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    raise(number);
    return VALUE_NONE;
}

FUNCTION(fault_sigsegv, "_sigsegv", "Die of SIGSEGV, for a test.", POS_OR(Bool, release_gil, false)) {
    return crash(t, SIGSEGV);
}
FUNCTION(fault_sigabrt, "_sigabrt", "Die of SIGABRT, for a test.") { return crash(t, SIGABRT); }
FUNCTION(fault_sigfpe, "_sigfpe", "Die of SIGFPE, for a test.") { return crash(t, SIGFPE); }

MODULE(faulthandler, .doc = "Python tracebacks after a fatal signal, on request, or when time runs out.",
       .functions = METHODS(&fault_dump_method, &fault_enable_method, &fault_disable_method,
                            &fault_is_enabled_method, &fault_register_method, &fault_unregister_method,
                            &fault_dump_later_method, &fault_cancel_method, &fault_sigsegv_method,
                            &fault_sigabrt_method, &fault_sigfpe_method),
       .state_size = sizeof(FaultState), .state_fields = FIELDS(FaultState, files, files));
