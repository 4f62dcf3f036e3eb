// Frames: the activations of Python code.
//
// A frame never moves while it runs. It lives on its thread's segmented stack or inside its generator, and
// its registers follow it. The Python `frame` object is made only when asked for, and takes over the
// locals if it outlives the call.
#pragma once

#include "types/function.h"

struct Frame {
    Frame *previous;
    Instruction *at;             // The running instruction. Saved before anything that can raise or call.
    Value function;              // Owned.
    Code *code;                  // Owned, since `__code__` can be assigned during a call.
    struct FrameObject *object;  // Owned, or NULL.
    uint32_t exit;               // A FrameExit: what becomes of the result.
    uint32_t has_namespace;
    Value registers[];
};
_Static_assert(sizeof(Frame) == FRAME_HEADER_SIZE, "operands are offsets from the frame");

static inline Value frame_globals_peek(const Frame *frame) { return as_function(frame->function)->globals; }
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
    int lasti;
    int line;  // -1 until it is needed: use `traceback_line`.
} Traceback;

int traceback_line(Value traceback);
