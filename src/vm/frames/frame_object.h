// The Python `frame` object.
#pragma once

#include "vm/frame.h"

typedef struct FrameObject {
    Object header;
    Frame *frame;  // The live frame, which owns this object; or `remains`, once that has finished.
    Value back;    // Of a finished frame.
    Value trace;
    Value extra_locals;  // A dict of what `f_locals` was given under names that are no variables.
    Value overwritten;   // A list of what `f_locals` replaced, which an instruction may still be borrowing.
    Instruction *raised_at;  // Where an exception was last raised, or NULL.
    int shown_line;  // If not -1, what `f_lineno` is while a tool hears of a line that has no instruction.
    uint8_t traced_event;  // One more than the Event that its trace function is handling, or 0.
    bool trace_lines, trace_opcodes;
    _Alignas(Frame) char remains[];  // Room for a Frame and its locals.
} FrameObject;

static inline FrameObject *as_frame_object(Value v) { return (FrameObject *)v; }
static inline bool frame_object_is_finished(const FrameObject *self) {
    return (const char *)self->frame == self->remains;
}

// Drops a finishing frame's reference to its object. If others still have one, moves all that the frame
// holds into the object, and returns true.
bool frame_object_take_over(Thread *t, Frame *frame);

// Visits what a frame holds, counting `register_count` registers.
void frame_traverse(const Frame *frame, size_t register_count, Visitor *visitor);

Value frame_locals_view(Thread *t, Value frame_object);  // `f_locals`
