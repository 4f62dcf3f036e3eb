// Suspending and resuming generators. One that Python code resumes runs as a frame of this same loop.
#pragma once

#include "vm/generators/generator.h"

Step step_delegate;

OUT_OF_LINE(MAKE_GENERATOR, step_make_generator)

static ALWAYS_INLINE void resume(Machine *m, Value generator, Value sent, FrameState exit) {
    save_position(m);
    m->frame = generator_frame(as_generator(generator));
    m->at = prefer_machine_code(m->t, m->frame, generator_enter(m->t, as_generator(generator), sent, exit));
}

// Suspends the innermost frame, and those that delegate to it. Returns the outermost of them.
static ALWAYS_INLINE Frame *suspend_chain(Thread *t, Frame *frame, GeneratorState state) {
    for (;; frame = t->frame, state = GENERATOR_DELEGATING) {
        generator_leave(t, generator_of(frame), state);
        if (likely(frame_exit(frame) != EXIT_DELEGATE)) return frame;
    }
}

// Does that, and hands `item` to whoever resumed them.
static ALWAYS_INLINE Instruction *yield_item(Thread *t, Frame *frame, GeneratorState state, Value item) {
    if (frame_exit(suspend_chain(t, frame, state)) == EXIT_TO_C) {
        t->result = item;
        return SIGNAL(LEAVE);
    }
    Frame *caller = t->frame;
    Instruction *loop = caller->at;
    write_register(caller, loop->a, item);
    return poll_then(t, caller, loop, jump_by(loop, loop->c));
}

enum { FRAME_RUNS_AHEAD = FRAME_GATHERS_ALL | FRAME_GATHERS_NUMBERS | FRAME_SKIPS };

// Whether the item has been dealt with, so that the generator need not stop. A full list is left to the
// consumer, so that running out of memory is its failure and not the generator's.
static ALWAYS_INLINE bool pass_item_on(const Machine *m, Value item) {
    uint32_t state = m->frame->state;
    if (!(state & FRAME_RUNS_AHEAD) || m->t->vm->monitoring) return false;
    if (state & FRAME_SKIPS) return item == m->frame->held;
    List *list = as_list(m->frame->held);
    if (list->length == list->capacity ||
        ((state & FRAME_GATHERS_NUMBERS) && is_pointer(item) && !is_bool(item)))
        return false;
    list->items[list->length++] = own_b(m->frame, m->at);
    return true;
}

HANDLER(YIELD) {
    if (pass_item_on(m, operand_b(m))) {
        consume(m->frame, m->at, CONSUME_B);
        m->t->steps++;
        if (!(m->at->flags & FLAG_IMPLICIT)) return produce(m, VALUE_NONE, 1);
        m->at++;
        return;
    }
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
