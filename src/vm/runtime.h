// The VM's private state, and its threads: for the files that run them, and for `_thread` and `_signal`.
#pragma once

#include <semaphore.h>

#include "model/native.h"
#include "types/dict.h"
#include "vm/vm.h"

enum { NANOSECONDS_PER_SECOND = 1000000000 };
#define NEVER INT64_MAX

typedef struct Limits {
    _Atomic StopReason stop;
    int64_t deadline;  // On `clock_now`; NEVER for none.
    uint64_t steps, last_step;
    Value stop_exception;  // Made when first needed.
} Limits;

typedef struct VMExtra {
    Limits limits;
    int64_t switch_interval;  // Nanoseconds.
    int64_t next_trim;
    unsigned polls_until_stress;
    Value exit_callbacks;  // A list of (function, args, keywords), or VALUE_EMPTY.
    struct Signals *signals;
    Value unraisable_arguments_class;
    bool is_finalized;
} VMExtra;

typedef struct ThreadExtra {
    sem_t wake;                                // What it sleeps on in `thread_park`.
    const char *stack_lowest, *stack_highest;  // Of the host thread `ident`.
    Thread *next_in_line;                      // For the VM's lock.
    sem_t turn;                                // Posted when that lock is handed to it.
    bool has_left;                             // It is between `thread_leave_vm` and `thread_enter_vm`.
} ThreadExtra;

// The real monotonic clock, in nanoseconds: limits and waits must not follow a host's stand-in.
int64_t clock_now(void);

static inline Value sys_peek(const Thread *t, Value name) {
    return t->vm->sys ? dict_peek_name(t->vm->sys, name) : VALUE_EMPTY;
}

// ---- threads.c

bool thread_start(Thread *t, Thread *thread);  // Fills in a zeroed thread of the VM that `t` belongs to.
void thread_clear(Thread *t);                  // Releases its objects, which may run Python code.
void thread_finish(Thread *t);                 // Frees the rest.

// Runs `body(thread, argument)` on a new host thread, and then releases `argument`. `ending`, if given, comes
// last of all, when the thread's own objects are gone. Returns the thread's ident, or 0 on failure.
typedef void (*ThreadBody)(Thread *t, Value argument);
uint64_t thread_spawn(Thread *t, ThreadBody body, ThreadBody ending, Value argument, size_t stack_size);

// Sleeps until `thread_unpark`, a signal, a stop or the time `until`, or for no reason; then polls.
bool thread_park(Thread *t, int64_t until);
void thread_unpark(Thread *thread);  // Any thread, or a signal handler, may call this.
void threads_unpark_all(const VM *vm);

void thread_yield_if_due(Thread *t);
void threads_after_fork(Thread *t);  // In the child, where `t` is the only thread left.
// Stops the other threads. False if some are stuck in system calls, so the VM's memory must stay.
bool threads_stop(Thread *t);
void threads_finish(Thread *t);

double vm_switch_interval(const VM *vm);  // Seconds.
void vm_set_switch_interval(VM *vm, double seconds);

// ---- finalize.c

void run_exit_callbacks(Thread *t);

// ---- signals.c

bool signals_run_handlers(Thread *t);
void signals_finish(Thread *t);

// ---- reports/traceback_text.c

// As `exception_format`, without the exceptions that led to it. `traceback` may be VALUE_EMPTY.
Value exception_format_alone(Thread *t, Value exception, Value traceback);
