// The VM's private state, and its threads: for the files that run them, and for `_thread` and `_signal`.
#pragma once

#include <semaphore.h>

#include "model/native.h"
#include "types/dict.h"
#include "vm/vm.h"

enum { NANOSECONDS_PER_SECOND = 1000000000 };
#define NEVER INT64_MAX

// A VM's place on the watchdog's list.
typedef struct Alarm {
    _Atomic int64_t due;
    _Atomic uint64_t *poll_at;
    _Atomic bool is_listed;
    bool is_refused;
    struct Alarm *next, **link;
} Alarm;

// Has `*poll_at` zeroed at the time `due`. False if the system refuses the thread that does so.
bool alarm_set(Alarm *alarm, int64_t due, _Atomic uint64_t *poll_at);
void alarm_cancel(Alarm *alarm);

typedef struct Limits {
    Alarm alarm;
    _Atomic StopReason stop;
    int64_t deadline;  // On `clock_now`; NEVER for none.
    uint64_t steps, last_step;
    Value stop_exception;  // Made when first needed.
} Limits;

typedef struct VMExtra {
    Limits limits;
    int64_t switch_interval;  // Nanoseconds.
    int64_t next_trim;
    size_t next_library_rest;  // A size of the heap, or 0 for never.
    unsigned polls_until_stress;
    Value exit_callbacks;  // A list of (function, args, keywords), or VALUE_EMPTY.
    struct Signals *signals;
    struct Warnings *warnings;
    Value unraisable_arguments_class;
    Value host_sources;  // See reports/sources.c.
    bool is_finalized, checks_leaks;
} VMExtra;

typedef struct ThreadExtra {
    sem_t wake;  // What it sleeps on in `thread_park`.
    const void
        *host_thread;  // Its thread pointer; NULL while it is on a stack that the system does not know.
    const char *stack_lowest, *stack_highest;  // Of the host thread `ident`.
    Thread *next_in_line;                      // For the VM's lock.
    sem_t turn;                                // Posted when that lock is handed to it.
    const void *waits_for;                     // The subject of `thread_wait`, until it is woken.
    int64_t waits_since;
    bool has_left;  // It is between `thread_leave_vm` and `thread_enter_vm`.
} ThreadExtra;

// The real monotonic clock, in nanoseconds: limits and waits must not follow a host's stand-in.
int64_t clock_now(void);

static inline Value sys_peek(const Thread *t, Value name) {
    return t->vm->sys ? dict_peek_name(t->vm->sys, name) : VALUE_EMPTY;
}

// ---- threads.c

// Whether the caller is the host thread that last entered `t`, on the stack that it had then.
static ALWAYS_INLINE bool thread_is_on_its_stack(const Thread *t) {
    const char *here = __builtin_frame_address(0);
    return t->extra->host_thread == __builtin_thread_pointer() && here > t->extra->stack_lowest &&
           here < t->extra->stack_highest;
}

bool thread_start(Thread *t, Thread *thread);  // Fills in a zeroed thread of the VM that `t` belongs to.
void thread_clear(Thread *t);                  // Releases its objects, which may run Python code.
void thread_finish(Thread *t);                 // Frees the rest.

// Runs `body(thread, argument)` on a new host thread, and then releases `argument`. `ending`, if given, comes
// last of all, when the thread's own objects are gone. Returns the thread's ident, or 0 on failure.
typedef void (*ThreadBody)(Thread *t, Value argument);
uint64_t thread_spawn(Thread *t, ThreadBody body, ThreadBody ending, Value argument, size_t stack_size);

// Runs `body` in the VM on a host thread that it knows nothing of, such as one that a C library started.
// Some thread of the VM must have called `threads_expect_visitors` before.
bool threads_expect_visitors(Thread *t);
void thread_visit(VM *vm, void (*body)(Thread *t, void *context), void *context);

// Sleeps until `thread_unpark`, a signal, a stop or the time `until`, or for no reason; then polls.
bool thread_park(Thread *t, int64_t until);
void thread_unpark(Thread *thread);  // Any thread, or a signal handler, may call this.
void threads_unpark_all(const VM *vm);

bool thread_is_due_to_yield(const Thread *t);
void threads_after_fork(Thread *t);  // In the child, where `t` is the only thread left.
// Stops the other threads. False if some are stuck in system calls, so the VM's memory must stay.
bool threads_stop(Thread *t);
void threads_finish(Thread *t);

double vm_switch_interval(const VM *vm);  // Seconds.
void vm_set_switch_interval(VM *vm, double seconds);

// ---- locks.c

// Sleeps until `is_ready(subject)`, and returns 1; or 0 once the time `until` has come; or -1 on failure.
// Whoever makes a subject ready must wake a thread that waits for it, or all of them.
int thread_wait(Thread *t, const void *subject, bool (*is_ready)(const void *subject), int64_t until);
void threads_wake_one(const VM *vm, const void *subject);
void threads_wake_all(const VM *vm, const void *subject);

// All zeros is a free lock.
typedef struct Lock {
    uint64_t owner;  // The ident of the thread that took it.
    size_t depth;
} Lock;

static inline bool lock_is_owned(const Thread *t, const Lock *lock) {
    return lock->depth && lock->owner == t->ident;
}
int lock_take(Thread *t, Lock *lock, int64_t until);        // Results are as for `thread_wait`.
int lock_take_again(Thread *t, Lock *lock, int64_t until);  // Its owner does not wait.
void lock_give(Thread *t, Lock *lock);                      // Undoes one taking.

// ---- finalize.c

void run_exit_callbacks(Thread *t);

// ---- reports/uncaught.c

// Writes to `sys.stderr`, and leaves a pending exception untouched.
void print_to_stderr(Thread *t, const char *format, ...);
// Writes `heading`, unless that is empty, and the traceback of `exception`, with no help from a hook.
bool exception_write(Thread *t, Value file, Value heading, Value exception);

// ---- reports/sources.c

// Keeps the text of code that has no file, for as long as some code has this very str as its file's name.
bool source_remember(Thread *t, Value filename, Span text);
Value quoted_line(Thread *t, Value filename, int line);  // As `source_file_line`.

// ---- signals.c

bool signals_are_pending(const Thread *t);
bool signals_run_handlers(Thread *t);
void signals_finish(Thread *t);

// ---- reports/warnings.c

void warnings_finish(Thread *t);
