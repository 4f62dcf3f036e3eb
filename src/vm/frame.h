// Frames: the activations of Python code.
//
// A frame never moves while it runs. It lives on its thread's segmented stack or inside its generator, and
// its registers follow it. The Python `frame` object is made only when asked for, and takes over the
// locals if it outlives the call.
#pragma once

#include "types/function.h"

// What becomes of a frame's result. The caller's `at` is the instruction that started it.
typedef enum {
    EXIT_STORE,  // Goes to the caller's r[a].
    EXIT_TO_C,   // `vm_run` returns it.
    EXIT_INIT,   // Must be None; `held`, the new instance, takes its place.
    EXIT_DISCARD,
    EXIT_FOR,       // A generator that FOR_NEXT resumed.
    EXIT_DELEGATE,  // A generator that DELEGATE resumed.

    // The rest are special methods. The caller keeps its operands, and `held` is a Dunder.
    EXIT_OPERATOR,  // As EXIT_STORE, unless it is NotImplemented.
    EXIT_TEST,      // Usually a bool, which decides a test.
    EXIT_LENGTH,
    EXIT_NEXT,
    EXIT_GETATTR,  // An AttributeError learns its name and object.
    EXIT_NEW,      // `__init__` may follow.
    EXIT_KIND_MASK = 15,

    // Each of these takes a return off the fast path.
    FRAME_HAS_OBJECT = 1 << 4,
    FRAME_HAS_NAMESPACE = 1 << 5,   // In `held`.
    FRAME_RETURNS_TO_JIT = 1 << 6,  // At `continuation`, unless the frame has an object.
    FRAME_STALE = 1 << 7,           // What machine code knows of the frame may no longer be true.
    FRAME_OPENED_SEGMENT = 1 << 8,
    FRAME_IN_GENERATOR = 1 << 9,
    FRAME_ANNOUNCED = 1 << 10,  // Tools have been told that it started.
    FRAME_CLEARED = 1 << 11,    // By `frame.clear()`, so its free variables are hidden.
    // A generator that adds what it yields to the list in `held`, and goes on. See `generator_gather`.
    FRAME_GATHERS_ALL = 1 << 12,
    FRAME_GATHERS_NUMBERS = 1 << 13,
    FRAME_SKIPS = 1 << 14,  // It goes on if it yields `held`, a bool.
} FrameState;

struct Frame {
    Frame *previous;
    Instruction *at;  // The running instruction. Saved before anything that can raise or call.
    Value function;   // Owned.
    Code *code;       // Owned, since `__code__` can be assigned during a call.
    Value globals;    // The function's.
    uint32_t state;   // FrameState
    uint32_t local_count;
    union {                          // These and `held` mean something only if `state` says so.
        struct FrameObject *object;  // Owned.
        void *continuation;
    };
    Value held;
    Value registers[];
};
_Static_assert(sizeof(Frame) == FRAME_HEADER_SIZE, "operands are offsets from the frame");

static inline FrameState frame_exit(const Frame *frame) { return frame->state & EXIT_KIND_MASK; }
static inline bool is_special_exit(FrameState exit) { return exit >= EXIT_OPERATOR; }
static inline bool has_continuation(const Frame *frame) {
    return (frame->state & (FRAME_RETURNS_TO_JIT | FRAME_HAS_OBJECT)) == FRAME_RETURNS_TO_JIT;
}
// What the frame's exit needs of `held`.
static inline Value frame_held_for_exit(const Frame *frame) {
    return frame_exit(frame) == EXIT_INIT || is_special_exit(frame_exit(frame)) ? frame->held : VALUE_EMPTY;
}
static inline Value frame_globals_peek(const Frame *frame) { return frame->globals; }
static inline Value frame_builtins_peek(const Frame *frame) { return as_function(frame->function)->builtins; }
// Of a module, a class body or `exec`; VALUE_EMPTY in a function.
static inline Value frame_namespace_peek(const Frame *frame) {
    return frame->state & FRAME_HAS_NAMESPACE ? frame->held : VALUE_EMPTY;
}
static inline size_t frame_unit(const Frame *frame) {
    return (size_t)(frame->at - frame->code->body->instructions);
}
int frame_line(const Frame *frame);

Frame *frame_at_depth(Thread *t, size_t depth);  // 0 is the innermost; NULL beyond the outermost.
Value frame_object(Thread *t, Frame *frame);
Value frame_locals(Thread *t, Frame *frame);  // As `locals()`.

extern const Type frame_type, traceback_type;

// The frame behind a `frame` object, running or finished.
Frame *frame_of_object(Value object);

typedef struct Traceback {
    Object header;
    Value next;  // Or VALUE_EMPTY.
    Value frame;
    int unit;   // Of the instruction that failed; -1 in an entry that a program made.
    int lasti;  // Only in such an entry.
    int line;   // -1 until it is needed: use `traceback_line`.
} Traceback;

int traceback_line(Value traceback);
// Adds `frame` to the traceback of the pending exception, if there is memory for that.
void traceback_add(Thread *t, Frame *frame);
