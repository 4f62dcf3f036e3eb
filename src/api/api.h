// What the files of the public API share.
//
// Inside a call from the host, errors are raised on the thread as everywhere else. On the way out they move
// to the Caller, where they wait for the host.
#pragma once

#include "ouro.h"
#include "types/builtin_types.h"
#include "vm/runtime.h"

// The host, as one Python thread knows it.
typedef struct Caller {
    Ouro *ouro;
    Thread *thread;
    Value error;
    uint32_t newest_handle, handle_count;  // Of the scoped ones, which are chained through their slots.
} Caller;

typedef struct HandleSlot {
    Value value;
    OuroValue handle;  // The one that is valid for this slot; 0 if it is free.
    uint32_t next;     // The next older in its chain, or the next free.
    bool is_kept;
} HandleSlot;

// The part of an interpreter that a rollback leaves alone.
typedef struct Lasting {
    void *data;
    OuroLimits limits;
    uint64_t next_serial;
    struct HeapCopy *checkpoint;
} Lasting;

struct Ouro {
    Thread *thread;
    Caller caller;  // That of the main thread.
    HandleSlot *slots;
    uint32_t slot_count, slot_capacity, first_free_slot;
    bool is_timed;  // There is a limit on time or steps.
    Lasting lasting;
    Value main_module;
    Value classes;  // A dict, from the address of an OuroClass to its class.
    struct Caught *caught;
    bool has_run_program;  // `site` and `sys.path[0]` are seen to only once.
    bool has_prompted;     // Until then, `-i` keeps SystemExit from ending the program.
};

static inline Ouro *ouro_of(const Thread *t) { return t->vm->host; }

// ---- entry.c

// Set while a thread that a script started is in a host function.
extern _Thread_local Caller *guest_caller;

static ALWAYS_INLINE Caller *caller_of(Ouro *ouro) {
    return unlikely(ouro->thread->vm->threads) && guest_caller && guest_caller->ouro == ouro ? guest_caller
                                                                                             : &ouro->caller;
}
static inline bool is_in_callback(Ouro *ouro) { return caller_of(ouro)->thread->entry_depth > 0; }

void begin_outermost_call(Ouro *ouro);
void end_call_slowly(Caller *caller);

// The usual case: the same host thread as last time, with nothing to lock or to arm.
static ALWAYS_INLINE bool is_ready_as_it_is(const Ouro *ouro) {
    const Thread *t = ouro->thread;
    return !ouro->is_timed && !t->vm->threads && !t->vm->limits->stop_exception && thread_is_on_its_stack(t);
}

static ALWAYS_INLINE Caller *begin_call(Ouro *ouro) {
    Caller *caller = caller_of(ouro);
    if (caller->thread->entry_depth) {
        caller->thread->entry_depth++;
    } else if (likely(is_ready_as_it_is(ouro))) {
        caller->thread->entry_depth = 1;
    } else {
        begin_outermost_call(ouro);
    }
    return caller;
}

static ALWAYS_INLINE void end_call(Caller **caller) {
    Thread *t = (*caller)->thread;
    if (unlikely(t->exception || t->vm->limits->stop_exception || t->vm->threads))
        return end_call_slowly(*caller);
    t->entry_depth--;
}

// Opens each public function, and declares `caller` and `t`.
#define ENTER(ouro)                                                       \
    __attribute__((cleanup(end_call))) Caller *caller = begin_call(ouro); \
    UNUSED Thread *t = caller->thread

// A stop that met only a finaliser has not made anything fail, yet the call must not pass for a success.
static inline bool check_not_stopped(Thread *t) {
    return likely(!t->vm->limits->stop_exception) || thread_attend(t);
}
bool check_outermost(const Caller *caller, const char *action);  // "an interpreter cannot ACTION..."
bool check_given(Thread *t, const void *pointer);

// ---- handles.c

// A handle is an immediate number itself, one of the header's constants, or a serial number over a slot's
// index.
enum { HANDLE_SHIFT = 2, HANDLE_INDEX_BITS = 24, FIRST_SLOT = OURO_NOT_IMPLEMENTED / 4 + 1 };

static inline uint32_t handle_index(OuroValue handle) {
    return (handle >> HANDLE_SHIFT) & ((1 << HANDLE_INDEX_BITS) - 1);
}

bool handles_start(Ouro *ouro);
void handles_clear(Ouro *ouro);
COLD Value refuse_handle(const Caller *caller, OuroValue handle);
OuroValue handle_for_object_steal(Caller *caller, Value object);
OuroValue handle_keep(Caller *caller, Value value);
void handle_drop(Ouro *ouro, OuroValue kept);
void handles_close_scope(Caller *caller, OuroScope scope);

// Borrowed. On failure an error is raised, unless the handle is 0 and one waits already.
static ALWAYS_INLINE Value handle_peek(const Caller *caller, OuroValue handle) {
    if (!is_pointer(handle)) return handle;
    const Ouro *ouro = caller->ouro;
    uint32_t index = handle_index(handle);
    bool is_valid =
        index < ouro->slot_count && ouro->slots[index].handle == handle && ouro->slots[index].value;
    return likely(is_valid) ? ouro->slots[index].value : refuse_handle(caller, handle);
}

// The host may end a handle while its object is in use, so anything that runs Python code needs this.
static ALWAYS_INLINE Value handle_value(const Caller *caller, OuroValue handle) {
    return retain(handle_peek(caller, handle));
}

// A scoped handle. VALUE_ERROR passes through.
static ALWAYS_INLINE OuroValue handle_steal(Caller *caller, Value v) {
    if (unlikely(!v || !check_not_stopped(caller->thread))) {
        release(v);
        return 0;
    }
    return is_pointer(v) ? handle_for_object_steal(caller, v) : v;
}

// The objects behind an array of handles. `items` is NULL on failure.
typedef struct Arguments {
    Value *items;
    size_t count;
    Value small[8];
} Arguments;

static ALWAYS_INLINE bool arguments_read(const Caller *caller, Arguments *arguments, const OuroValue *handles,
                                         size_t count) {
    if (unlikely(count && !handles)) return check_given(caller->thread, handles);
    if (unlikely(count > COUNT_OF(arguments->small))) {
        arguments->items = memory_allocate(caller->thread, array_size(0, count, sizeof(Value)));
        if (!arguments->items) return false;
    }
    for (size_t i = 0; i < count; i++) {
        Value item = handle_value(caller, handles[i]);
        if (unlikely(!item)) return false;
        arguments->items[arguments->count++] = item;
    }
    return true;
}

static ALWAYS_INLINE void arguments_free(Arguments *arguments) {
    for (size_t i = 0; i < arguments->count; i++) release(arguments->items[i]);
    if (unlikely(arguments->items != arguments->small)) memory_free(arguments->items);
}
#define ARGUMENTS(name)                                      \
    __attribute__((cleanup(arguments_free))) Arguments name; \
    (name).items = (name).small, (name).count = 0

// ---- values.c

Value text_from_host(Thread *t, const char *text);  // Checks that it is UTF-8.
Value name_from_host(Thread *t, const char *name);  // The same, interned.

// ---- running.c

bool begin_run(Caller *caller);
bool end_run(Thread *t, bool has_run);  // Flushes the output.
bool install_module_source(Ouro *ouro);
// Calls a function of lib/_ouro_host.py.
Value call_host_library(Thread *t, Value name, const Value *args, size_t count);

// ---- errors.c

void caught_error_clear(Ouro *ouro);

// ---- functions.c

// `owner` makes it a method of that class.
Value host_function_new(Thread *t, const OuroFunction *function, const OuroClass *owner, Value module_name);
Value host_function_name_peek(Value function);
Value module_name_of(Thread *t, Value module);  // None for None.

// ---- classes.c

void *host_struct_of(Value object, const OuroClass *definition);  // Or NULL, with no error.
