// An interpreter (VM) and its Python threads. All of a VM's state is in its own heap.
//
// Only the thread that holds the VM's lock touches any of it, `poll_at` aside.
#pragma once

#include <stdatomic.h>

#include "model/heap.h"

typedef struct Frame Frame;

// The exception that an `except` block is handling. A running generator adds a level of its own.
typedef struct Handled {
    Value exception;  // Or VALUE_EMPTY.
    struct Handled *outer;
} Handled;

struct Thread {
    Allocator allocator;  // First, so that its hooks can find the thread. Raises when it fails.
    VM *vm;
    Value exception;  // The one being raised, or VALUE_EMPTY.

    uint64_t steps;
    _Atomic uint64_t poll_at;  // Anyone may zero this to get the thread's attention.

    int until_sample;  // Calls and loop turns, until the interpreter next offers one to the JIT.
    // Machine code is running, and the frames may be out of date: no Python code may start.
    bool is_quiet;
    uint32_t chaos;                 // For `-X jit=chaos`.
    struct Instruction *resume_at;  // Where the interpreter goes on when machine code leaves.

    Frame *frame;                 // The innermost.
    char *stack_top, *stack_end;  // The free part of the current segment of the frame stack.
    struct StackSegment *segment;
    int calls_left;  // Until the recursion limit.
    Handled *handled, outermost_handled;
    Value result;  // On its way from a frame to the C code that ran it.

    Value context;  // contextvars
    Value async_generator_first_iteration, async_generator_finalizer;
    Value running_loop, running_task;  // asyncio
    Value trace_function, profile_function;
    int coroutine_origin_depth;
    int tracing_depth;
    Value reprs_in_progress;    // For `repr_enter`: a list, made on first use.
    Value locals;               // What `_thread._local` objects keep for this thread.
    int destroy_depth;          // How many destructions are nested on the C stack.
    int entry_depth;            // How many `vm_enter` calls are open.
    uint64_t ident;             // Of the host thread that last entered.
    uint64_t steps_counted;     // The part of `steps` that the VM's total includes.
    Thread *next;               // In the VM's list, which `main_thread` starts.
    struct ThreadExtra *extra;  // See vm/runtime.h.
};

// The part of a VM that many files reach. A subsystem keeps the rest behind a pointer that starts NULL
// and is filled on first use, so that a VM is cheap to make; `vm_free` calls each one's `_finish`.
struct VM {
    Heap heap;
    Thread *running;  // The holder of the lock.
    Thread *main_thread;
    Value spare_memory_error;  // Raised when there is no room even for a new one.
    Value builtins, sys;       // The dicts of those modules.
    Value modules;             // The dict that `sys.modules` starts as.
    uint32_t last_dict_version;
    int recursion_limit;
    int int_max_str_digits;
    bool finalizing;
    bool audited;  // There is an audit hook.
    bool limited;  // A limit is armed, so long computations must be cut into pieces that poll.

    struct AttributeCache *attribute_cache;
    size_t attribute_cache_mask;
    struct TypeTables *types;
    struct InternTable *interned;
    struct Collector *collector;
    struct WeakTable *weak_references;
    struct ModuleStates *module_states;
    struct Imports *imports;
    struct Codecs *codecs;
    struct Monitoring *monitoring;
    struct CodeBody *code_bodies;  // All that are in use.
    struct Threads *threads;
    struct Limits *limits;
    struct Gate *gate;
    struct Ouro *host;
    struct Jit *jit;
    struct VMExtra *extra;  // What only the model's own files need.
};

// The thread on whose behalf `object`, which must not be static, is being released or traversed.
static inline Thread *thread_of(const void *object) { return vm_of(object)->running; }

// ---- Polls: where collections, signals, thread switches and stops happen. Any Python code may run.

bool thread_attend(Thread *t);
// Stands in for that if there is nothing to attend to. Otherwise it gives false, and raises nothing.
bool thread_skip_poll(Thread *t);

// Counts `steps` of work: about one for each object touched or each 64 bytes scanned.
static ALWAYS_INLINE bool poll_after(Thread *t, size_t steps) {
    t->steps += steps;
    return likely(t->steps < atomic_load_explicit(&t->poll_at, memory_order_relaxed)) || thread_attend(t);
}

// Once a turn in each loop whose length a script controls. False means that an exception is set.
static ALWAYS_INLINE bool poll_step(Thread *t) { return poll_after(t, 1); }

// Like `poll_after`, but it only looks for a stop and never runs Python code, so pointers stay valid.
// `allocator.poll` is this.
bool poll_for_stop(Thread *t, size_t steps);

// A stop is unwinding: no `except`, `finally` or finaliser may run, and no code may clear the exception.
bool thread_is_stopping(const Thread *t);

// Around a system call that may block: other threads run, and no object may be touched. Keeps errno.
void thread_leave_vm(Thread *t);
void thread_enter_vm(Thread *t);

// Seconds until the deadline, which no blocking call may outlast; INFINITY if there is none. After a wait
// that was cut short or interrupted (EINTR), call `thread_attend`.
double thread_time_left(const Thread *t);

// ---- Native recursion

COLD bool refuse_while_quiet(Thread *t);

// Before anything that may run Python code or look at frames. Machine code takes the failure as a sign to
// bring the frames up to date and try again.
static ALWAYS_INLINE bool check_not_quiet(Thread *t) {
    return likely(!t->is_quiet) || always_fails(refuse_while_quiet(t));
}

COLD bool raise_stack_overflow(Thread *t, const char *where);

// `where` ends the RecursionError's message: " while getting the repr of an object".
static ALWAYS_INLINE bool check_stack(Thread *t, const char *where) {
    return likely(!stack_is_low(&t->allocator)) || always_fails(raise_stack_overflow(t, where));
}

// ---- Memory that is not an object. Failure raises MemoryError and returns NULL.

static ALWAYS_INLINE void *memory_allocate(Thread *t, size_t size) {
    return heap_allocate(t, &t->vm->heap, POOL_PLAIN, size);
}
void *memory_allocate_zeroed(Thread *t, size_t size);
void *memory_resize(Thread *t, void *memory, size_t size);  // Like realloc; may move.

// `header + count * item_size`, or a size that no allocation can satisfy if that overflows.
static inline size_t array_size(size_t header, size_t count, size_t item_size) {
    size_t size;
    return mul_overflows(count, item_size, &size) || add_overflows(size, header, &size) ? SIZE_MAX : size;
}

static ALWAYS_INLINE void memory_free(void *memory) {
    if (memory) heap_free(memory);
}

// A local pointer that is freed when its scope ends.
#define SCOPED_MEMORY __attribute__((cleanup(memory_free_local)))
static inline void memory_free_local(void *local) { memory_free(*(void **)local); }

// Counts memory that is held outside the heap against the limit. False, with MemoryError, if it does not fit.
bool memory_charge(Thread *t, size_t size);
void memory_refund(VM *vm, size_t size);

// Between these, allocations ignore the memory limit and injected failures. For small, bounded things.
void memory_exempt_begin(Thread *t);
void memory_exempt_end(Thread *t);
