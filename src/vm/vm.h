// The life of an interpreter, as its host sees it: making, entering, limiting and ending one.
#pragma once

#include "model/object.h"

// Makes a VM with its `builtins` and an empty `modules`, and returns its main thread, already entered. The
// caller adds `sys`. NULL if the system has no memory.
// The first VM of a process decides whether PYTHONHASHSEED counts.
Thread *vm_new(bool obeys_hash_seed);

// Between these the calling host thread acts as `t`: it holds the VM's lock, and its own stack bounds
// recursion. They nest.
void vm_enter(Thread *t);
void vm_leave(Thread *t);

// Ends the program as Python does: waits for threads, runs `atexit`, and finalises the modules' objects.
// False if flushing `sys.stdout` failed.
bool vm_finalize(Thread *t);

// Gives back all memory without running Python code. `t` is entered. A process that is about to exit may
// skip this. Returns how many allocations leaked, each of which has been described
// on stderr; only a VM that was finalised, after `vm_check_leaks`, looks for them.
size_t vm_free(Thread *t);

// ---- Exceptions that reach the top

// Takes the pending exception, shows it through `sys.excepthook`, and sets `sys.last_exc`.
void error_print_uncaught(Thread *t);
// Takes the pending SystemExit, prints its code unless that is a number, and returns the exit status.
int error_take_exit_status(Thread *t);
// Writes the traceback to `file`, or to `sys.stderr` if that is empty, as `sys.__excepthook__` does.
void exception_display(Thread *t, Value exception, Value file);
// The same text as a str, made without importing anything.
Value exception_format(Thread *t, Value exception);
// `sys.__unraisablehook__`
extern const Method unraisable_hook_method;

// ---- Limits. A stop unwinds all of the VM's threads, and stays in force until `vm_resume`.

typedef enum { STOP_NONE, STOP_DEADLINE, STOP_STEPS, STOP_INTERRUPT } StopReason;

void vm_limit_memory(VM *vm, size_t bytes);   // 0 lifts a limit.
void vm_limit_time(VM *vm, double seconds);   // Counted from now.
void vm_limit_steps(VM *vm, uint64_t steps);  // Counted from now.

void vm_interrupt(VM *vm);                   // Any thread, or a signal handler, may call this.
StopReason stop_reason_of(Value exception);  // STOP_NONE for an ordinary exception.
void vm_resume(Thread *t);  // Ends a stop: clears its exception and lifts the limit that caused it.
size_t vm_memory_used(const VM *vm);
uint64_t vm_steps_used(const VM *vm);

// Lets this VM, and no other in the process, handle signals. Ctrl-C then raises KeyboardInterrupt.
void vm_handle_signals(Thread *t);
// From now on, the pages of the embedded library that have been read make way as the heap grows.
void vm_let_library_rest(VM *vm);

// ---- For testing the runtime

void vm_stress_collector(VM *vm, unsigned period);  // Collects at every `period`th poll; 0 turns it off.
void vm_fail_allocation(VM *vm, uint64_t number);   // Fails the `number`th from now, counting from 1.
uint64_t vm_allocations_until_failure(const VM *vm);
void vm_check_leaks(VM *vm);  // A sanitizer build always does.
