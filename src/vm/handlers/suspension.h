// Suspending and resuming generators. One that Python code resumes runs as a frame of this same loop.
#pragma once

#include "vm/generators/generator.h"

Step step_delegate;

OUT_OF_LINE(MAKE_GENERATOR, step_make_generator)

static ALWAYS_INLINE void resume(Machine *m, Value generator, Value sent, FrameState exit) {
    save_position(m);
    m->at = generator_enter(m->t, as_generator(generator), sent, exit);
    m->frame = generator_frame(as_generator(generator));
}

// Suspends the innermost frame, and those that delegate to it, and hands `item` to whoever resumed them.
static ALWAYS_INLINE Instruction *yield_item(Thread *t, Frame *frame, GeneratorState state, Value item) {
    for (;; frame = t->frame, state = GENERATOR_DELEGATING) {
        generator_leave(t, generator_of(frame), state);
        if (likely(frame_exit(frame) != EXIT_DELEGATE)) break;
    }
    if (frame_exit(frame) == EXIT_TO_C) {
        t->result = item;
        return SIGNAL(LEAVE);
    }
    Frame *caller = t->frame;
    Instruction *loop = caller->at;
    write_register(caller, loop->a, item);
    return poll_then(t, caller, loop, jump_by(loop, loop->c));
}

HANDLER(YIELD) {
    save_position(m);
    m->at = yield_item(m->t, m->frame, GENERATOR_SUSPENDED, own_b(m->frame, m->at));
    m->frame = m->t->frame;
}

HANDLER(DELEGATE) {
    register_at(m->frame, m->at->b)[1] = VALUE_NONE;
    run_step(m, step_delegate);
}

HANDLER(RESUME_DELEGATE) {
    m->at = m->frame->at;
    run_step(m, step_delegate);
}
