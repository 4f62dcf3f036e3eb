// Calls and returns. A call of Python code switches frames inside the loop; native calls are in natives.h.
#pragma once

#include "model/shape.h"
#include "vm/frames/parameters.h"
#include "vm/machine.h"

// Returns `result` from the innermost frame, in whatever way its state asks for.
Instruction *return_slowly(Thread *t, Frame *frame, Value result);
// Hands the result of a frame that has gone, or VALUE_ERROR, to its caller. `held` is the frame's.
Instruction *deliver(Thread *t, FrameState exit, Value held, Value result);

// Runs a CALL or CALL_KEYWORDS to its end, even if it is of Python code.
Instruction *call_in_c(Thread *t, Frame *frame, Instruction *at, bool has_keywords);

// Goes on with the call of a class, whose `__new__` has given `created`.
Instruction *initialize_created(Thread *t, Frame *frame, Instruction *at, Value created);
// The Python `__init__` that is all there is to calling `callable`; or VALUE_EMPTY.
Value plain_initializer(Thread *t, Value callable);

OUT_OF_LINE(CALL, step_call)
OUT_OF_LINE(CALL_KEYWORDS, step_call_keywords)
OUT_OF_LINE(CALL_SPREAD, step_call_spread)
OUT_OF_LINE(MERGE_KEYWORDS, step_merge_keywords)

static ALWAYS_INLINE void switch_to(Machine *m, Frame *callee) {
    save_position(m);
    m->at = enter_frame(m->t, callee);
    m->frame = callee;
}

static ALWAYS_INLINE void move_arguments(Frame *frame, const Instruction *at, Value *destination) {
    const int32_t *list = call_list(at);
    for (size_t i = 0, count = (size_t)at->c; i < count; i++) destination[i] = own_listed(frame, list[i]);
}

// The self that LOAD_METHOD left, or VALUE_EMPTY.
static ALWAYS_INLINE Value pending_self(Frame *frame, const Instruction *at) {
    return at->flags & FLAG_WITH_SELF ? register_at(frame, at->b)[1] : VALUE_EMPTY;
}

static ALWAYS_INLINE bool consumes_callee(const Instruction *at) {
    return at->flags & (CONSUME_B | FLAG_WITH_SELF);
}

// Clears the callee and its self.
static ALWAYS_INLINE void consume_callee(Frame *frame, const Instruction *at) {
    Value *callee = register_at(frame, at->b);
    if (at->flags & FLAG_WITH_SELF) clear(&callee[1]);
    if (consumes_callee(at)) clear(callee);
}

// Clears the callee, its self and the arguments, after a call that only borrowed them.
static ALWAYS_INLINE void consume_call(Frame *frame, const Instruction *at) {
    consume_list(frame, call_list(at), (size_t)at->c);
    consume_callee(frame, at);
}

static inline Instruction *finish_borrowing_call(Frame *frame, Instruction *at, Value result) {
    if (!result) return SIGNAL(UNWIND);
    consume_call(frame, at);
    write_register(frame, at->a, result);
    return at + at->units;
}

HANDLER(CALL_FUNCTION) {
    Value function = operand_b(m);
    GUARD(is_function(function) && !pending_self(m->frame, m->at) &&
              takes_exactly(m->t, function, (size_t)m->at->c),
          step_call);
    own_operand(m->frame, m->at->b, consumes_callee(m->at));
    Frame *callee = frame_open_steal(m->t, function, function_code(function), EXIT_STORE);
    move_arguments(m->frame, m->at, callee->registers);
    switch_to(m, callee);
}

HANDLER(CALL_METHOD) {
    Value *pair = register_at(m->frame, m->at->b), function = pair[0], self = pair[1];
    GUARD(self && is_function(function) && takes_exactly(m->t, function, (size_t)m->at->c + 1), step_call);
    pair[0] = pair[1] = VALUE_EMPTY;
    Frame *callee = frame_open_steal(m->t, function, function_code(function), EXIT_STORE);
    callee->registers[0] = self;
    move_arguments(m->frame, m->at, callee->registers + 1);
    switch_to(m, callee);
}

// A function or a bound method, which may need its defaults.
HANDLER(CALL_PYTHON) {
    Value function = operand_b(m), self = pending_self(m->frame, m->at);
    if (!self && is_exactly(function, &bound_method_type)) {
        self = ((BoundMethod *)function)->self;
        function = ((BoundMethod *)function)->function;
    }
    size_t given = (size_t)m->at->c + (self != VALUE_EMPTY);
    GUARD(is_function(function) && takes_at_least(m->t, function, given), step_call);
    Frame *callee = frame_open_steal(m->t, retain(function), function_code(function), EXIT_STORE);
    if (self) callee->registers[0] = retain(self);
    move_arguments(m->frame, m->at, callee->registers + (self != VALUE_EMPTY));
    fill_defaults(callee, given);
    save_position(m);
    consume_callee(m->frame, m->at);
    switch_to(m, callee);
}

static ALWAYS_INLINE bool is_called_as_type(Value callable) {
    return type_of(callable)->call == type_type.call;
}

// A class whose `__new__` is object's. The cache has its `__init__`.
HANDLER(CALL_CLASS) {
    Value class_object = operand_b(m), init = cache_of(m->at)->value;
    GUARD(is_called_as_type(class_object) && as_type(class_object)->version == cache_of(m->at)->key &&
              !pending_self(m->frame, m->at) && takes_at_least(m->t, init, (size_t)m->at->c + 1),
          step_call);
    save_position(m);
    Value self = as_value(object_new(m->t, as_type(class_object), 0));
    if (unlikely(!self)) return fail(m);
    // The instance keeps its class alive, so this release runs no code.
    if (consumes_callee(m->at)) clear(register_at(m->frame, m->at->b));
    Frame *callee = frame_open_steal(m->t, retain(init), function_code(init), EXIT_INIT);
    callee->held = self;
    callee->registers[0] = retain(self);
    move_arguments(m->frame, m->at, callee->registers + 1);
    fill_defaults(callee, (size_t)m->at->c + 1);
    switch_to(m, callee);
}

// Pops a frame whose state is no more than a FrameExit.
static ALWAYS_INLINE void pop_plain_frame(Machine *m) {
    Frame *frame = m->frame;
    frame_unlink(m->t, frame);
    frame_release_locals(frame);
    m->t->stack_top = (char *)frame;
    m->frame = frame->previous;
}

HANDLER(RETURN) {
    Value result = own_b(m->frame, m->at);
    uint32_t state = m->frame->state;
    if (state == EXIT_INIT && likely(result == VALUE_NONE)) {
        result = m->frame->held;
        state = EXIT_STORE;
    }
    if (likely(state == EXIT_STORE)) {
        pop_plain_frame(m);
        m->at = m->frame->at;
        produce(m, result, m->at->units);
    } else if (state == EXIT_TO_C) {
        pop_plain_frame(m);
        m->t->result = result;
        m->at = SIGNAL(LEAVE);
    } else if (state == EXIT_OPERATOR && likely(result != VALUE_NOT_IMPLEMENTED)) {
        pop_plain_frame(m);
        m->at = m->frame->at;
        consume(m->frame, m->at, CONSUME_BC);
        produce(m, result, 1);
    } else {
        save_position(m);
        m->at = return_slowly(m->t, m->frame, result);
        m->frame = m->t->frame;
    }
}
