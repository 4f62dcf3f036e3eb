// Making generators, and `yield from` and `await`.
#include "vm/handlers/suspension.h"

#include "vm/handlers/calls.h"
#include "vm/monitoring/monitoring.h"

Instruction *step_make_generator(Thread *t, Frame *frame, Instruction *at) {
    Value generator = generator_new(t, frame);
    if (!generator) return SIGNAL(UNWIND);
    frame_unlink(t, frame);
    FrameState exit = frame_exit(frame);
    Value held = exit == EXIT_INIT || exit == EXIT_OPERATOR ? frame->held : VALUE_EMPTY;
    frame_close(t, frame);
    return deliver(t, exit, held, generator);
}

Instruction *step_delegate(Thread *t, Frame *frame, Instruction *at) {
    if (unlikely(at->opcode == OP_MONITORED)) return resume_monitored_delegate(t, frame, at);
    Value *operands = register_at(frame, at->b), iterator = operands[0];
    OWNED Value sent = take(&operands[1]);
    if (is_generator_or_coroutine(iterator) && generator_can_resume(t, as_generator(iterator)) &&
        (sent == VALUE_NONE || as_generator(iterator)->state != GENERATOR_CREATED)) {
        return generator_enter(t, as_generator(iterator), sent, EXIT_DELEGATE);
    }
    Value result;
    switch (iterator_send(t, iterator, sent, &result)) {
        case SEND_YIELDED: return yield_item(t, frame, GENERATOR_DELEGATING, result);
        case SEND_RETURNED: return deliver(t, EXIT_DELEGATE, VALUE_EMPTY, result);
        default: return SIGNAL(UNWIND);
    }
}
