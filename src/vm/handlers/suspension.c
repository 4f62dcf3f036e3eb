// Making generators, and `yield from` and `await`.
#include "vm/handlers/suspension.h"

#include "vm/handlers/calls.h"
#include "vm/monitoring/monitoring.h"

Instruction *step_make_generator(Thread *t, Frame *frame, Instruction *at) {
    Value generator = generator_new(t, frame);
    if (!generator) return SIGNAL(UNWIND);
    frame_unlink(t, frame);
    FrameState exit = frame_exit(frame);
    Value held = frame_held_for_exit(frame);
    frame_close(t, frame);
    return deliver(t, exit, held, generator);
}

// Goes down a chain of generators that delegate to one another, for as long as that takes no thought.
static Instruction *enter_innermost(Thread *t, Generator *generator, Value sent) {
    while (generator->state == GENERATOR_DELEGATING) {
        Frame *frame = generator_frame(generator);
        Value inner = read_register(frame, frame->at->b);
        if (frame->at->opcode == OP_MONITORED || !is_generator_or_coroutine(inner) || t->calls_left <= 1 ||
            as_generator(inner)->state == GENERATOR_CREATED ||
            as_generator(inner)->state >= GENERATOR_RUNNING)
            break;
        generator_link(t, generator, EXIT_DELEGATE);
        generator = as_generator(inner);
    }
    return generator_enter(t, generator, sent, EXIT_DELEGATE);
}

Instruction *step_delegate(Thread *t, Frame *frame, Instruction *at) {
    if (unlikely(at->opcode == OP_MONITORED)) return resume_monitored_delegate(t, frame, at);
    Value *operands = register_at(frame, at->b), iterator = operands[0];
    OWNED Value sent = take(&operands[1]);
    if (is_generator_or_coroutine(iterator) && generator_can_resume(t, as_generator(iterator)) &&
        (sent == VALUE_NONE || as_generator(iterator)->state != GENERATOR_CREATED)) {
        Instruction *next = enter_innermost(t, as_generator(iterator), sent);
        return prefer_machine_code(t, t->frame, next);
    }
    Value result;
    switch (iterator_send(t, iterator, sent, &result)) {
        case SEND_YIELDED: return yield_item(t, frame, GENERATOR_DELEGATING, result);
        case SEND_RETURNED: return deliver(t, EXIT_DELEGATE, VALUE_EMPTY, result);
        default: return SIGNAL(UNWIND);
    }
}
