// The `_signal` module. Signals belong to the process, so all that touches them needs the widest grant.
#include <fcntl.h>
#include <math.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "modules/thread_ident.h"
#include "modules/waiting.h"
#include "vm/audit.h"
#include "vm/signals.h"

typedef struct SignalState {
    Value timer_error, info_class;
} SignalState;

extern const ModuleDefinition _signal_module;
static SignalState *state_of(Thread *t) { return module_state(t, &_signal_module); }

static bool owns_process(Thread *t) { return gate_require(t, OURO_GRANT_EVERYTHING); }
static bool check_number(Thread *t, int number) {
    return (number > 0 && number < NSIG) || raise_value_error(t, "signal number out of range");
}

static bool check_main_thread(Thread *t, const char *function) {
    return owns_process(t) &&
           (thread_handles_signals(t) ||
            raise_value_error(t, "%s only works in main thread of the main interpreter", function));
}

// After a call that may have brought a signal here: its handler runs before the function returns.
static Value finish_call(Thread *t, int error) {
    return error ? raise_errno(t, error, VALUE_EMPTY, VALUE_EMPTY) : none_if(thread_attend(t));
}

// ---- Handlers

FUNCTION(signal_getsignal, "getsignal",
         "The signal's handler: a function, SIG_DFL, SIG_IGN, or None if it is unknown.",
         POS(Int, signalnum)) {
    return check_number(t, signalnum) ? signal_handler(t, signalnum) : VALUE_ERROR;
}

FUNCTION(signal_signal, "signal", "Set the signal's handler, and return the old one.", POS(Int, signalnum),
         POS(Value, handler)) {
    // A host that hands over Ctrl-C lets the script choose what it does, as `asyncio.run` wants to.
    bool is_handed_over = signalnum == SIGINT && thread_handles_signals(t);
    if (!is_handed_over && (!check_main_thread(t, "signal") || !check_number(t, signalnum)))
        return VALUE_ERROR;
    if (!is_callable(handler) && handler != SMALL_INT(HANDLER_DEFAULT) &&
        handler != SMALL_INT(HANDLER_IGNORE)) {
        return raise_type_error(
            t, "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object");
    }
    OWNED Value old = signals_run_handlers(t) ? signal_handler(t, signalnum) : VALUE_ERROR;
    return old && signal_set_handler(t, signalnum, handler) ? take(&old) : VALUE_ERROR;
}

FUNCTION(signal_siginterrupt, "siginterrupt", "Choose whether the signal interrupts system calls.",
         POS(Int, signalnum), POS(Int, flag)) {
    struct sigaction action;
    if (!owns_process(t) || !check_number(t, signalnum)) return VALUE_ERROR;
    if (sigaction(signalnum, NULL, &action) != 0) return finish_call(t, errno);
    action.sa_flags = flag ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return finish_call(t, sigaction(signalnum, &action, NULL) ? errno : 0);
}

FUNCTION(signal_set_wakeup_fd, "set_wakeup_fd",
         "Have each signal's number written to fd, and return the old one.", POS(Int, fd),
         KEY_OR(Bool, warn_on_full_buffer, true)) {
    if (!check_main_thread(t, "set_wakeup_fd")) return VALUE_ERROR;
    int flags = fd == -1 ? O_NONBLOCK : fcntl(fd, F_GETFL);
    if (flags < 0) return raise_os_error(t, VALUE_EMPTY);
    if (!(flags & O_NONBLOCK)) return raise_value_error(t, "the fd %d must be in non-blocking mode", fd);
    return small_int(signals_set_wakeup(fd, warn_on_full_buffer));
}

FUNCTION(signal_strsignal, "strsignal", "The system's description of the signal, or None.",
         POS(Int, signalnum)) {
    if (!check_number(t, signalnum)) return VALUE_ERROR;
    const char *text = strsignal(signalnum);
    return text && !strstr(text, "Unknown signal") ? str_from_os(t, text) : VALUE_NONE;
}

// ---- Sending

FUNCTION(signal_raise_signal, "raise_signal", "Send the signal to this thread.", POS(Int, signalnum)) {
    return owns_process(t) ? finish_call(t, raise(signalnum) ? errno : 0) : VALUE_ERROR;
}

FUNCTION(signal_pthread_kill, "pthread_kill", "Send the signal to a thread.", POS(Integer, thread_id),
         POS(Int, signalnum)) {
    if (!owns_process(t) || !AUDIT(t, "signal.pthread_kill", thread_id, small_int(signalnum)))
        return VALUE_ERROR;
    const Thread *thread = thread_with_ident(t->vm, int_low_bits(thread_id));
    return finish_call(t, thread ? pthread_kill((pthread_t)thread->ident, signalnum) : ESRCH);
}

FUNCTION(signal_pidfd_send, "pidfd_send_signal", "Send the signal to the process of a descriptor.",
         POS(Int, pidfd), POS(Int, signalnum), POS_OR(Value, siginfo, VALUE_NONE), POS_OR(Int, flags, 0)) {
    if (siginfo != VALUE_NONE) return raise_type_error(t, "siginfo must be None");
    return owns_process(t)
               ? finish_call(t, syscall(SYS_pidfd_send_signal, pidfd, signalnum, NULL, flags) < 0 ? errno : 0)
               : VALUE_ERROR;
}

// ---- Timers

FUNCTION(signal_alarm, "alarm", "Have SIGALRM sent in so many seconds, and return what was left of the last.",
         POS(Int, seconds)) {
    return owns_process(t) ? small_int(alarm((unsigned)seconds)) : VALUE_ERROR;
}

static bool read_interval(Thread *t, Value seconds, struct timeval *result) {
    int64_t nanoseconds;
    if (!duration_from_object(t, seconds, NANOSECONDS_IN_SECOND, &nanoseconds)) return false;
    int64_t microseconds = nanoseconds / 1000 + (nanoseconds % 1000 > 0);
    *result = (struct timeval){microseconds / 1000000, microseconds % 1000000};
    return true;
}

static Value timer_result(Thread *t, int status, const struct itimerval *timer) {
    if (status == 0) {
        return TUPLE_STEAL(
            t, float_new(t, (double)timer->it_value.tv_sec + (double)timer->it_value.tv_usec / 1e6),
            float_new(t, (double)timer->it_interval.tv_sec + (double)timer->it_interval.tv_usec / 1e6));
    }
    int error = errno;
    OWNED Value message = str_from_os(t, strerror(error));
    return message ? raise_exception_steal(t, CALL(t, state_of(t)->timer_error, small_int(error), message))
                   : VALUE_ERROR;
}

FUNCTION(signal_setitimer, "setitimer", "Set a timer, and return its old delay and interval.",
         POS(Int, which), POS(Value, seconds), POS_OR(Value, interval, SMALL_INT(0))) {
    struct itimerval timer, old;
    if (!owns_process(t) || !read_interval(t, seconds, &timer.it_value) ||
        !read_interval(t, interval, &timer.it_interval))
        return VALUE_ERROR;
    return timer_result(t, setitimer(which, &timer, &old), &old);
}

FUNCTION(signal_getitimer, "getitimer", "A timer's delay and interval.", POS(Int, which)) {
    struct itimerval timer;
    return owns_process(t) ? timer_result(t, getitimer(which, &timer), &timer) : VALUE_ERROR;
}

// ---- Sets of signals

static bool signals_from_object(Thread *t, Value numbers, sigset_t *signals) {
    sigemptyset(signals);
    ITERATION(items, t, numbers);
    for (ptrdiff_t number; iteration_next(t, &items) && index_to_size(t, items.item, NULL, &number);) {
        if (number < 1 || number >= NSIG)
            return raise_value_error(t, "signal number %zd out of range [1; %d]", number, NSIG - 1);
        if (sigaddset(signals, (int)number) != 0 &&
            !warn(t, &runtime_warning_type, 1, "invalid signal number %zd, please use valid_signals()",
                  number)) {
            return false;
        }
    }
    return !error_pending(t);
}

static Value set_of_signals(Thread *t, const sigset_t *signals) {
    OWNED Value numbers = list_new(t);
    for (int number = 1; numbers && number < NSIG; number++) {
        if (sigismember(signals, number) == 1 && !list_append(t, numbers, small_int(number)))
            return VALUE_ERROR;
    }
    return numbers ? CALL(t, as_value(&set_type), numbers) : VALUE_ERROR;
}

FUNCTION(signal_valid_signals, "valid_signals", "The set of this system's signals.") {
    sigset_t all;
    sigfillset(&all);
    return set_of_signals(t, &all);
}

FUNCTION(signal_sigpending, "sigpending", "The set of signals that have come while blocked.") {
    sigset_t pending;
    if (!owns_process(t)) return VALUE_ERROR;
    return sigpending(&pending) == 0 ? set_of_signals(t, &pending) : raise_os_error(t, VALUE_EMPTY);
}

FUNCTION(signal_pthread_sigmask, "pthread_sigmask",
         "Change which signals this thread blocks, and return the old set.", POS(Int, how),
         POS(Value, mask)) {
    sigset_t signals, old;
    if (!owns_process(t) || !signals_from_object(t, mask, &signals)) return VALUE_ERROR;
    return finish_call(t, pthread_sigmask(how, &signals, &old)) ? set_of_signals(t, &old) : VALUE_ERROR;
}

// ---- Waiting

FUNCTION(signal_pause, "pause", "Wait for a signal.") {
    if (!owns_process(t)) return VALUE_ERROR;
    double seconds = thread_time_left(t);
    struct timespec limit = {isinf(seconds) ? INT32_MAX : (time_t)seconds + 1, 0};
    thread_leave_vm(t);
    ppoll(NULL, 0, &limit, NULL);
    thread_enter_vm(t);
    return none_if(thread_attend(t));
}

// None once the deadline has passed. It looks for a stop every so often.
static Value await_signal(Thread *t, Value numbers, int64_t deadline) {
    sigset_t signals;
    siginfo_t info;
    if (!owns_process(t) || !signals_from_object(t, numbers, &signals)) return VALUE_ERROR;
    for (;;) {
        struct timespec wait = {0, MIN(time_until(deadline), (int64_t)NANOSECONDS_IN_SECOND / 10)};
        thread_leave_vm(t);
        int number = sigtimedwait(&signals, &info, &wait);
        thread_enter_vm(t);
        if (number > 0) break;
        if (errno != EINTR && errno != EAGAIN) return raise_os_error(t, VALUE_EMPTY);
        if (!thread_attend(t)) return VALUE_ERROR;
        if (time_until(deadline) == 0) return VALUE_NONE;
    }
    return record_new_steal(t, state_of(t)->info_class,
                            VALUES(small_int(info.si_signo), small_int(info.si_code),
                                   small_int(info.si_errno), small_int(info.si_pid), small_int(info.si_uid),
                                   small_int(info.si_status), int_from_int64(t, info.si_band)));
}

FUNCTION(signal_sigwaitinfo, "sigwaitinfo", "Wait for one of the signals, and describe it.",
         POS(Value, sigset)) {
    return await_signal(t, sigset, NO_DEADLINE);
}

FUNCTION(signal_sigwait, "sigwait", "Wait for one of the signals, and return its number.",
         POS(Value, sigset)) {
    OWNED Value info = await_signal(t, sigset, NO_DEADLINE);
    return info ? tuple_peek(info, 0) : VALUE_ERROR;
}

FUNCTION(signal_sigtimedwait, "sigtimedwait", "As sigwaitinfo, but None after so many seconds.",
         POS(Value, sigset), POS(Value, timeout)) {
    int64_t nanoseconds;
    if (!duration_from_object(t, timeout, NANOSECONDS_IN_SECOND, &nanoseconds)) return VALUE_ERROR;
    return nanoseconds < 0 ? raise_value_error(t, "timeout must be non-negative")
                           : await_signal(t, sigset, deadline_after(nanoseconds));
}

// clang-format off
#define SIGNAL_CONSTANTS(X)                                                                                    \
    X(SIGHUP) X(SIGINT) X(SIGQUIT) X(SIGILL) X(SIGTRAP) X(SIGABRT) X(SIGIOT) X(SIGFPE) X(SIGKILL) X(SIGBUS)    \
    X(SIGSEGV) X(SIGSYS) X(SIGPIPE) X(SIGALRM) X(SIGTERM) X(SIGUSR1) X(SIGUSR2) X(SIGCHLD) X(SIGCLD) X(SIGPWR) \
    X(SIGIO) X(SIGURG) X(SIGWINCH) X(SIGPOLL) X(SIGSTOP) X(SIGTSTP) X(SIGCONT) X(SIGTTIN) X(SIGTTOU)           \
    X(SIGVTALRM) X(SIGPROF) X(SIGXCPU) X(SIGXFSZ) X(SIGRTMIN) X(SIGRTMAX) X(SIGSTKFLT) X(NSIG) X(SIG_BLOCK)    \
    X(SIG_UNBLOCK) X(SIG_SETMASK) X(ITIMER_REAL) X(ITIMER_VIRTUAL) X(ITIMER_PROF)
// clang-format on
#define AS_CONSTANT(name) {#name, name},

static bool fill_signal(Thread *t, Value module) {
    static const char *const fields[] = {"si_signo", "si_code",   "si_errno", "si_pid",
                                         "si_uid",   "si_status", "si_band",  NULL};
    static const RecordSpec spec = {.name = "signal.struct_siginfo",
                                    .doc = "Facts about a signal that came.",
                                    .fields = fields,
                                    .visible = 7};
    const IntConstant constants[] = {SIGNAL_CONSTANTS(AS_CONSTANT){"SIG_DFL", HANDLER_DEFAULT},
                                     {"SIG_IGN", HANDLER_IGNORE}};
    SignalState *state = state_of(t);
    if (!state) return false;
    if (!state->timer_error)
        state->timer_error =
            exception_class_new(t, "signal.ItimerError", &os_error_type, "A timer could not be read or set.");
    if (state->timer_error && !state->info_class) state->info_class = record_class_new(t, &spec);
    // The handler that is installed at the start must be the module's own.
    OWNED Value current = signal_handler(t, SIGINT);
    bool is_default = is_exactly(current, &native_function_type) &&
                      ((NativeFunction *)current)->method == &default_int_handler_method;
    return module_add_steal(t, module, "struct_siginfo", retain(state->info_class)) &&
           module_add_steal(t, module, "ItimerError", retain(state->timer_error)) &&
           module_add_ints(t, module, constants, COUNT_OF(constants)) &&
           (!is_default || module_add_steal(t, module, "default_int_handler", take(&current)));
}

MODULE(_signal, .doc = "Signals, beneath the signal module.", .fill = fill_signal,
       .state_size = sizeof(SignalState), .state_fields = FIELDS(SignalState, timer_error, info_class),
       .functions = METHODS(&default_int_handler_method, &signal_getsignal_method, &signal_signal_method,
                            &signal_siginterrupt_method, &signal_set_wakeup_fd_method,
                            &signal_strsignal_method, &signal_raise_signal_method,
                            &signal_pthread_kill_method, &signal_pidfd_send_method, &signal_alarm_method,
                            &signal_setitimer_method, &signal_getitimer_method, &signal_valid_signals_method,
                            &signal_sigpending_method, &signal_pthread_sigmask_method, &signal_pause_method,
                            &signal_sigwait_method, &signal_sigwaitinfo_method, &signal_sigtimedwait_method));
