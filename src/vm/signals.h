// Signals, for `_signal` and `_thread`. At most one VM in a process handles them, on its main thread.
#pragma once

#include <signal.h>

#include "vm/runtime.h"

enum { HANDLER_DEFAULT, HANDLER_IGNORE };  // `signal.SIG_DFL` and `signal.SIG_IGN`

extern const Method default_int_handler_method;

static inline bool thread_handles_signals(const Thread *t) {
    return t->vm->extra->signals && t == t->vm->main_thread;
}

// A callable, one of the two numbers above, or None for a handler that Python did not install.
Value signal_handler(Thread *t, int number);
bool signal_set_handler(Thread *t, int number, Value handler);
// Acts as if the signal had arrived, if the VM has a function to handle it.
void signal_simulate(Thread *t, int number);
// Each signal's number is written to `descriptor`, unless that is -1. Returns the previous one.
int signals_set_wakeup(int descriptor, bool warns_if_full);
void signals_forget_pending(void);  // In the child of `fork`.
