// Raising, unwinding, handlers and `with`.
#pragma once

#include "vm/machine.h"

// Finds the handler of the pending exception, popping the frames that have none.
Instruction *unwind(Thread *t, bool is_in_traceback);

int exception_is_caught(Thread *t, Value exception, Value pattern);  // By `except pattern`.

OUT_OF_LINE(RAISE, step_raise)
OUT_OF_LINE(RERAISE, step_reraise)
OUT_OF_LINE(JUMP_IF_CAUGHT, step_jump_if_caught)
OUT_OF_LINE(SPLIT_GROUP, step_split_group)
OUT_OF_LINE(ENTER_WITH, step_enter_with)

HANDLER(UNWIND) {
    m->at = unwind(m->t, false);
    m->frame = m->t->frame;
}

HANDLER(UNWIND_AGAIN) {
    m->at = unwind(m->t, true);
    m->frame = m->t->frame;
}

HANDLER(ENTER_HANDLER) {
    Value *pair = register_at(m->frame, m->at->a);
    pair[1] = m->t->handled->exception;
    m->t->handled->exception = retain(pair[0]);
    m->at++;
}

HANDLER(LEAVE_HANDLER) {
    Value *pair = register_at(m->frame, m->at->a);
    save_position(m);
    replace_steal(&m->t->handled->exception, take(&pair[1]));
    if (!(m->at->flags & FLAG_IMPLICIT)) clear(&pair[0]);
    m->at++;
}
