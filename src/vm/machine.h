// What the interpreter's handlers share: its own opcodes, inline caches and access to registers.
//
// A handler is either inline, `op_NAME(Machine *)` in a header under handlers/, or out of line, a `Step`
// in the .c file beside it. Inline ones hold only fast paths and fall back on a Step, which does the whole
// job and may then specialise the instruction for next time.
#pragma once

#include "types/builtin_types.h"
#include "vm/frames/stack.h"

// clang-format off
// X(name, the opcode that it stands in for)
#define QUICK_OPCODES(X)                      \
    X(LOAD_GLOBAL_CACHED,   LOAD_GLOBAL)      \
    X(LOAD_BUILTIN_CACHED,  LOAD_GLOBAL)      \
    X(STORE_GLOBAL_CACHED,  STORE_GLOBAL)     \
    X(LOAD_NAME_GLOBAL,     LOAD_NAME)        \
    X(LOAD_NAME_BUILTIN,    LOAD_NAME)        \
    X(STORE_NAME_GLOBAL,    STORE_NAME)       \
    X(GET_FIELD,            GET_ATTRIBUTE)    \
    X(GET_FROM_DICT,        GET_ATTRIBUTE)    \
    X(GET_CLASS_VALUE,      GET_ATTRIBUTE)    \
    X(GET_PROPERTY,         GET_ATTRIBUTE)    \
    X(GET_DESCRIPTOR,       GET_ATTRIBUTE)    \
    X(GET_FROM_MODULE,      GET_ATTRIBUTE)    \
    X(GET_FROM_CLASS,       GET_ATTRIBUTE)    \
    X(GET_ANY,              GET_ATTRIBUTE)    \
    X(SET_FIELD,            SET_ATTRIBUTE)    \
    X(SET_NEW_FIELD,        SET_ATTRIBUTE)    \
    X(SET_ANY,              SET_ATTRIBUTE)    \
    X(METHOD_CACHED,        LOAD_METHOD)      \
    X(METHOD_FROM_MODULE,   LOAD_METHOD)      \
    X(METHOD_FROM_CLASS,    LOAD_METHOD)      \
    X(METHOD_FROM_BUILTIN,  LOAD_METHOD)      \
    X(METHOD_FROM_TYPE,     LOAD_METHOD)      \
    X(METHOD_ANY,           LOAD_METHOD)      \
    X(CALL_FUNCTION,        CALL)             \
    X(CALL_METHOD,          CALL)             \
    X(CALL_PYTHON,          CALL)             \
    X(CALL_CLASS,           CALL)             \
    X(CALL_NATIVE,          CALL)             \
    X(CALL_NATIVE_1,        CALL)             \
    X(CALL_NATIVE_2,        CALL)             \
    X(CALL_NATIVE_METHOD,   CALL)             \
    X(CALL_NATIVE_METHOD_1, CALL)             \
    X(CALL_CLASS_METHOD,    CALL)             \
    X(CALL_OBJECT,          CALL)             \
    X(CALL_CONSTRUCTOR,     CALL)             \
    X(CALL_CONSTRUCTOR_1,   CALL)             \
    X(CALL_LEN,             CALL)             \
    X(CALL_ISINSTANCE,      CALL)             \
    X(CALL_APPEND,          CALL)

// These run the next instruction too. X(name, the opcode that it stands in for, the handler of that alone)
#define FUSED_OPCODES(X)                                      \
    X(INVOKE_METHOD_0,      LOAD_METHOD, METHOD_CACHED)       \
    X(INVOKE_METHOD_1,      LOAD_METHOD, METHOD_CACHED)       \
    X(INVOKE_METHOD_2,      LOAD_METHOD, METHOD_CACHED)       \
    X(INVOKE_APPEND,        LOAD_METHOD, METHOD_CACHED)       \
    X(INVOKE_BUILTIN_1,     LOAD_GLOBAL, LOAD_BUILTIN_CACHED) \
    X(INVOKE_BUILTIN_2,     LOAD_GLOBAL, LOAD_BUILTIN_CACHED) \
    X(INVOKE_LEN,           LOAD_GLOBAL, LOAD_BUILTIN_CACHED) \
    X(INVOKE_CONSTRUCTOR_1, LOAD_GLOBAL, LOAD_BUILTIN_CACHED)

// Instructions that are in no code. A handler goes to one to steer the loop.
#define SIGNALS(X)                                                                  \
    X(UNWIND)          /* An exception was raised at the frame's saved instruction */ \
    X(UNWIND_AGAIN)    /* The same, but its traceback already has this frame */     \
    X(RESUME_DELEGATE) /* Sends r[b+1] on to the saved DELEGATE's iterator */       \
    X(SAMPLE)          /* `t->resume_at` is next, unless the JIT takes over */      \
    X(ENTER_JIT)       /* The same, for a frame that may have machine code */       \
    X(RETURN_TO_JIT)   /* The machine code at `t->resume_at` takes `t->result` */   \
    X(LEAVE)           /* `vm_run` returns `t->result` */
// clang-format on

#define AS_QUICK_OPCODE(name, ...) OP_##name,
#define AS_SIGNAL_OPCODE(name) OP_##name,
enum {
    OP_MONITORED = OP_COUNT,  // Stands in for any instruction that a tool watches.
    SIGNALS(AS_SIGNAL_OPCODE) QUICK_OPCODES(AS_QUICK_OPCODE) FUSED_OPCODES(AS_QUICK_OPCODE) OP_TOTAL
};

extern const Instruction signal_instructions[];
#define SIGNAL(name) ((Instruction *)&signal_instructions[OP_##name - OP_UNWIND])

static inline bool is_signal(const Instruction *at) {
    return at->opcode > OP_MONITORED && at->opcode <= OP_LEAVE;
}

Opcode generic_opcode(unsigned opcode);

// Runs `t->frame` from `at` until a frame with EXIT_TO_C returns, yields or fails.
Value vm_run(Thread *t, Instruction *at);
// Runs one instruction or signal, and returns the next.
Instruction *vm_step(Thread *t, Frame *frame, Instruction *at);

// The unit after an instruction that has a cache. All that it points to is borrowed, and lives for as long
// as the guard beside it holds.
typedef struct Cache {
    union {
        uint64_t key;  // A `lookup_key`, or the version of a type.
        struct {
            uint32_t dict_version, builtins_version;
        };
    };
    union {
        Value value;
        Value *place;
        const Method *method;
        struct {
            int32_t offset;
            uint32_t extra;
        };
    };
} Cache;
_Static_assert(sizeof(Cache) == sizeof(Instruction), "a cache is one unit");

static ALWAYS_INLINE Cache *cache_of(Instruction *at) { return (Cache *)(at + 1); }

static inline void specialize(Instruction *at, unsigned opcode) {
    if (at->opcode != OP_MONITORED) at->opcode = (uint16_t)opcode;
}

// The upper bits of `flags` count how often the instruction has been specialised.
enum { MISS_UNIT = 16, MISSES_BEFORE_POLYMORPHIC = 4 };

// Counts one more, and tells whether a cache for a single kind of object is still worth a try.
static inline bool may_specialize(Instruction *at) {
    if (at->flags >= MISSES_BEFORE_POLYMORPHIC * MISS_UNIT) return false;
    at->flags += MISS_UNIT;
    return true;
}

// ---- Registers

static ALWAYS_INLINE Value *register_at(Frame *frame, int32_t offset) {
    return (Value *)((char *)frame + offset);
}
static ALWAYS_INLINE Value read_register(Frame *frame, int32_t offset) { return *register_at(frame, offset); }
static ALWAYS_INLINE void write_register(Frame *frame, int32_t offset, Value owned) {
    replace_steal(register_at(frame, offset), owned);
}

// A store by a fast path, which has not saved `at`: only a finaliser could tell, so it is saved only for one.
static ALWAYS_INLINE void store_at(Frame *frame, const Instruction *at, Value *place, Value owned) {
    Value old = *place;
    *place = owned;
    if (is_object(old) && as_object(old)->refcount == 1) frame->at = (Instruction *)at;
    release(old);
}

// An owned reference to an operand: moved out of a consumed register, or else retained.
static ALWAYS_INLINE Value own_operand(Frame *frame, int32_t offset, bool is_consumed) {
    Value *place = register_at(frame, offset);
    return is_consumed ? take(place) : retain(*place);
}

static ALWAYS_INLINE Value own_b(Frame *frame, const Instruction *at) {
    return own_operand(frame, at->b, at->flags & CONSUME_B);
}
static ALWAYS_INLINE Value own_c(Frame *frame, const Instruction *at) {
    return own_operand(frame, at->c, at->flags & CONSUME_C);
}

// Clears those of the operands in `which` that are marked as consumed: last first, as CPython does.
static ALWAYS_INLINE void consume(Frame *frame, const Instruction *at, unsigned which) {
    unsigned marked = at->flags & which;
    if (!marked) return;
    if (marked & CONSUME_C) store_at(frame, at, register_at(frame, at->c), VALUE_EMPTY);
    if (marked & CONSUME_B) store_at(frame, at, register_at(frame, at->b), VALUE_EMPTY);
    if (marked & CONSUME_A) store_at(frame, at, register_at(frame, at->a), VALUE_EMPTY);
}

enum { CONSUME_BC = CONSUME_B | CONSUME_C, CONSUME_ALL = CONSUME_A | CONSUME_BC };

static inline Value name_operand(const Frame *frame, const Instruction *at) {
    return tuple_peek(frame->code->body->names, (size_t)at->c);
}
static ALWAYS_INLINE Instruction *jump_by(Instruction *at, int32_t distance) {
    return (Instruction *)((char *)at + distance);
}

// ---- Operand lists

static ALWAYS_INLINE const int32_t *plain_list(const Instruction *at) { return (const int32_t *)(at + 1); }
static ALWAYS_INLINE const int32_t *call_list(const Instruction *at) { return (const int32_t *)(at + 2); }
static ALWAYS_INLINE Value read_listed(Frame *frame, int32_t entry) {
    return read_register(frame, entry & ~LIST_CONSUME);
}
static ALWAYS_INLINE Value own_listed(Frame *frame, int32_t entry) {
    return own_operand(frame, entry & ~LIST_CONSUME, entry & LIST_CONSUME);
}

// The first two are written out, so that a count that is known as a handler is compiled leaves no loop.
static ALWAYS_INLINE void read_list(Frame *frame, const int32_t *list, size_t count, Value *values) {
    if (count > 0) values[0] = read_listed(frame, list[0]);
    if (count > 1) values[1] = read_listed(frame, list[1]);
    for (size_t i = 2; i < count; i++) values[i] = read_listed(frame, list[i]);
}

static ALWAYS_INLINE void consume_listed(Frame *frame, int32_t entry) {
    if (entry & LIST_CONSUME) clear(register_at(frame, entry - LIST_CONSUME));
}

static ALWAYS_INLINE void consume_list(Frame *frame, const int32_t *list, size_t count) {
    for (size_t i = count; i > 2; i--) consume_listed(frame, list[i - 1]);
    if (count > 1) consume_listed(frame, list[1]);
    if (count > 0) consume_listed(frame, list[0]);
}

// ---- Steps

// Returns the instruction to run next, in whichever frame is then the innermost. `at` is already saved.
typedef Instruction *Step(Thread *t, Frame *frame, Instruction *at);

// Ends a step that gives `result`, or VALUE_ERROR, for r[a].
static inline Instruction *finish_with(Frame *frame, Instruction *at, Value result) {
    if (unlikely(!result)) return SIGNAL(UNWIND);
    consume(frame, at, CONSUME_BC);
    write_register(frame, at->a, result);
    return at + at->units;
}

// Ends a step that has no result.
static inline Instruction *finish_if(Frame *frame, Instruction *at, bool succeeded) {
    if (unlikely(!succeeded)) return SIGNAL(UNWIND);
    consume(frame, at, CONSUME_ALL);
    return at + at->units;
}

// Goes on at `next` after a poll.
static ALWAYS_INLINE Instruction *poll_then(Thread *t, Frame *frame, Instruction *at, Instruction *next) {
    if (unlikely(++t->steps >= atomic_load_explicit(&t->poll_at, memory_order_relaxed))) {
        frame->at = at;
        if (!thread_attend(t)) return SIGNAL(UNWIND);
    }
    if (likely(--t->until_sample >= 0)) return next;
    t->resume_at = next;
    return SIGNAL(SAMPLE);
}

// Goes on at `next` in a frame that has just been called or resumed.
static ALWAYS_INLINE Instruction *prefer_machine_code(Thread *t, const Frame *frame, Instruction *next) {
    if (likely(!frame->code->body->native) || is_signal(next)) return next;
    t->resume_at = next;
    return SIGNAL(ENTER_JIT);
}

// Starts a frame that has its arguments.
static ALWAYS_INLINE Instruction *start_frame(Thread *t, Frame *frame) {
    frame_link(t, frame);
    return poll_then(t, frame, frame->at, frame->at);
}

// The same, from within the loop.
static ALWAYS_INLINE Instruction *enter_frame(Thread *t, Frame *frame) {
    return prefer_machine_code(t, frame, start_frame(t, frame));
}

// ---- Inline handlers

// It is a local of `vm_run` that never escapes, so its fields live in the processor's registers.
typedef struct Machine {
    Thread *t;
    Frame *frame;
    Instruction *at;
} Machine;

static ALWAYS_INLINE Value operand_a(const Machine *m) { return read_register(m->frame, m->at->a); }
static ALWAYS_INLINE Value operand_b(const Machine *m) { return read_register(m->frame, m->at->b); }
static ALWAYS_INLINE Value operand_c(const Machine *m) { return read_register(m->frame, m->at->c); }
static ALWAYS_INLINE void save_position(const Machine *m) { m->frame->at = m->at; }
static ALWAYS_INLINE void fail(Machine *m) { m->at = SIGNAL(UNWIND); }

static ALWAYS_INLINE void run_step(Machine *m, Step *step) {
    save_position(m);
    m->at = step(m->t, m->frame, m->at);
    m->frame = m->t->frame;
}

static ALWAYS_INLINE void store(const Machine *m, Value *place, Value owned) {
    store_at(m->frame, m->at, place, owned);
}
static ALWAYS_INLINE void store_register(const Machine *m, int32_t offset, Value owned) {
    store(m, register_at(m->frame, offset), owned);
}

// Stores r[a] and moves on by `units`.
static ALWAYS_INLINE void produce(Machine *m, Value owned, size_t units) {
    Value *place = register_at(m->frame, m->at->a);
    m->at += units;
    store_at(m->frame, m->at - units, place, owned);
}

// The same for arithmetic, where the register seldom holds an object.
static ALWAYS_INLINE void produce_number(Machine *m, Value number) {
    Value *place = register_at(m->frame, m->at->a), old = *place;
    m->at++;
    *place = number;
    if (likely(!is_object(old))) return;
    m->frame->at = m->at - 1;
    release(old);
}

// Defines the handler of an opcode that has no fast path.
#define OUT_OF_LINE(name, step) \
    Step step;                  \
    static ALWAYS_INLINE void op_##name(Machine *m) { run_step(m, step); }

// Opens an inline handler.
#define HANDLER(name) static ALWAYS_INLINE void op_##name(Machine *m)

// Leaves a handler for `step` unless `condition` holds.
#define GUARD(condition, step)        \
    do {                              \
        if (unlikely(!(condition))) { \
            run_step(m, step);        \
            return;                   \
        }                             \
    } while (0)
