// From a signal to its Python handler, which the main thread runs at its next poll.
//
// Signals belong to the process, so this file has the runtime's only mutable process-wide state.
#include "vm/signals.h"

#include <errno.h>
#include <unistd.h>

#include "types/builtin_types.h"
#include "vm/frame.h"

typedef struct Signals {
    Value handlers[NSIG];  // VALUE_EMPTY where Python has set none.
} Signals;

static struct {
    VM *_Atomic vm;
    _Atomic int handlers_running;  // The VM must outlive them.
    _Atomic bool any_pending, pending[NSIG];
    _Atomic int wakeup, wakeup_error;  // The descriptor is stored plus one.
    _Atomic bool warns_if_full;
} process;

static void note_signal(int number) {
    int saved_errno = errno;
    process.handlers_running++;
    process.pending[number] = true;
    process.any_pending = true;
    const VM *vm = process.vm;
    if (vm) {
        vm->main_thread->poll_at = 0;
        thread_unpark(vm->main_thread);
    }
    int wakeup = process.wakeup - 1;
    if (wakeup >= 0 && write(wakeup, &(uint8_t){(uint8_t)number}, 1) < 0 &&
        (process.warns_if_full || errno != EAGAIN)) {
        process.wakeup_error = errno;
    }
    process.handlers_running--;
    errno = saved_errno;
}

static bool install(int number, void (*function)(int)) {
    struct sigaction action = {.sa_handler = function, .sa_flags = SA_ONSTACK};
    return sigaction(number, &action, NULL) == 0;
}

static Value system_handler(int number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0) return VALUE_NONE;
    if (action.sa_handler == SIG_DFL) return SMALL_INT(HANDLER_DEFAULT);
    return action.sa_handler == SIG_IGN ? SMALL_INT(HANDLER_IGNORE) : VALUE_NONE;
}

static bool is_function_handler(Value handler) { return handler && !is_small_int(handler); }

Value signal_handler(Thread *t, int number) {
    const Signals *signals = t->vm->extra->signals;
    if (!signals) return VALUE_NONE;
    return signals->handlers[number] ? retain(signals->handlers[number]) : system_handler(number);
}

bool signal_set_handler(Thread *t, int number, Value handler) {
    void (*function)(int) = is_function_handler(handler)           ? note_signal
                            : handler == SMALL_INT(HANDLER_IGNORE) ? SIG_IGN
                                                                   : SIG_DFL;
    if (!install(number, function)) return raise_errno(t, errno, VALUE_EMPTY, VALUE_EMPTY);
    replace(&t->vm->extra->signals->handlers[number], handler);
    return true;
}

void signal_simulate(Thread *t, int number) {
    const Signals *signals = t->vm->extra->signals;
    if (signals && is_function_handler(signals->handlers[number])) note_signal(number);
}

int signals_set_wakeup(int descriptor, bool warns_if_full) {
    process.warns_if_full = warns_if_full;
    return atomic_exchange(&process.wakeup, descriptor + 1) - 1;
}

void signals_forget_pending(void) {
    process.handlers_running = 0;
    process.any_pending = false;
    for (int number = 1; number < NSIG; number++) process.pending[number] = false;
}

FUNCTION(default_int_handler, "default_int_handler", "Raise KeyboardInterrupt.", POS(Int, signalnum),
         POS(Value, frame)) {
    return raise_with(t, &keyboard_interrupt_type, VALUE_EMPTY);
}

void vm_handle_signals(Thread *t) {
    SCOPED_MEMORY Signals *signals = memory_allocate_zeroed(t, sizeof *signals);
    OWNED Value interrupt =
        signals ? native_function_new(t, &default_int_handler_method, VALUE_EMPTY, NAME(_signal))
                : VALUE_ERROR;
    VM *nobody = NULL;
    if (!interrupt || !atomic_compare_exchange_strong(&process.vm, &nobody, t->vm)) return error_clear(t);
    t->vm->extra->signals = signals;
    signals = NULL;
    install(SIGPIPE, SIG_IGN);
    install(SIGXFSZ, SIG_IGN);
    if (system_handler(SIGINT) == SMALL_INT(HANDLER_DEFAULT)) signal_set_handler(t, SIGINT, interrupt);
}

static bool run_handler(Thread *t, int number) {
    OWNED Value handler = retain(t->vm->extra->signals->handlers[number]);
    if (!is_function_handler(handler)) {
        raise_error(t, &os_error_type, "Signal %d ignored due to race condition", number);
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while calling signal handler");
        return true;
    }
    OWNED Value frame = t->frame ? frame_object(t, t->frame) : VALUE_NONE;
    return frame && succeeded(CALL(t, handler, small_int(number), frame));
}

bool signals_are_pending(const Thread *t) { return process.any_pending && thread_handles_signals(t); }

bool signals_run_handlers(Thread *t) {
    if (!signals_are_pending(t)) return true;
    process.any_pending = false;
    int wakeup_error = atomic_exchange(&process.wakeup_error, 0);
    if (wakeup_error) {
        raise_errno(t, wakeup_error, VALUE_EMPTY, VALUE_EMPTY);
        error_report_unraisable(t, VALUE_EMPTY,
                                "Exception ignored while trying to write to the signal wakeup fd");
    }
    for (int number = 1; number < NSIG; number++) {
        if (!atomic_exchange(&process.pending[number], false) || run_handler(t, number)) continue;
        process.any_pending = true;
        t->poll_at = 0;
        return false;
    }
    return true;
}

void signals_finish(Thread *t) {
    SCOPED_MEMORY Signals *signals = t->vm->extra->signals;
    if (!signals) return;
    t->vm->extra->signals = NULL;
    for (int number = 1; number < NSIG; number++) {
        if (is_function_handler(signals->handlers[number])) install(number, SIG_DFL);
    }
    process.wakeup = 0;
    process.vm = NULL;
    while (process.handlers_running) continue;
    signals_forget_pending();
    for (int number = 1; number < NSIG; number++) release(signals->handlers[number]);
}
