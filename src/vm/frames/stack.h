// Pushing and popping frames.
//
// A frame is first opened, which gives it room and fresh registers; then its arguments are written; then it
// is linked, which makes it the running one.
#pragma once

#include "vm/frame.h"

// A segment has this much room beyond `stack_end`, for the frames that machine code inlines.
enum { INLINING_ROOM = 1024 };

// Makes room for `size` bytes at `t->stack_top`, and returns the FrameState that the frame there needs,
// or -1 on failure.
int frame_stack_extend(Thread *t, size_t size);

static ALWAYS_INLINE bool frame_fits(const Thread *t, const CodeBody *body) {
    return (uintptr_t)t->stack_top + body->frame_size <= (uintptr_t)t->stack_end;
}

// Takes over a reference to `function`. The frame must fit.
static ALWAYS_INLINE Frame *frame_open_steal(Thread *t, Value function, Code *code, uint32_t state) {
    const CodeBody *body = code->body;
    Frame *frame = (Frame *)t->stack_top;
    char *end = t->stack_top + body->frame_size;
    t->stack_top = end;
    frame->at = body->instructions;
    frame->function = function;
    frame->code = code;
    code->header.refcount++;
    frame->globals = as_function(function)->globals;
    frame->state = state;
    frame->local_count = body->local_count;

    // Frames are short, so this beats a call of memcpy; the empty asm stops the compiler from making one.
    // It may write 16 bytes too many, for which segments leave room.
    const char *from = (const char *)body->initial_registers;
    for (char *to = (char *)frame->registers; to < end; to += 32, from += 32) {
        memcpy(to, from, 32);
        __asm__("" : "+r"(to));
    }
    return frame;
}

// The general way: unpacks the code, checks the recursion limit and grows the stack. NULL on failure.
Frame *frame_open(Thread *t, Value function, uint32_t state);

static ALWAYS_INLINE void frame_link(Thread *t, Frame *frame) {
    frame->previous = t->frame;
    t->frame = frame;
    t->calls_left--;
}

static ALWAYS_INLINE void frame_unlink(Thread *t, const Frame *frame) {
    t->frame = frame->previous;
    t->calls_left++;
}

// Releases the locals, the function and the code. The temporaries are already dead.
static ALWAYS_INLINE void frame_release_locals(Frame *frame) {
    for (size_t i = frame->local_count; i-- > 0;)
        release(frame->registers[i]);  // last first, as CPython does
    release(as_value(frame->code));
    release(frame->function);
}

void frame_clear_temporaries(Frame *frame, size_t first_register);
// Lets go of all that an unlinked frame with dead temporaries holds, or hands it to its frame object.
void frame_finish(Thread *t, Frame *frame);
// Gives back the room of the innermost frame on the stack.
void frame_close(Thread *t, Frame *frame);

COLD bool raise_recursion_limit(Thread *t);

// Opens a frame and fills in its parameters. `self` may be VALUE_EMPTY. NULL on failure.
Frame *frame_open_call(Thread *t, Value function, Value self, const Value *args, size_t count, Value names,
                       uint32_t state);
