// Giving a new frame its parameters: the tests for the quick ways, and the general ways besides
// `frame_open_call`.
#pragma once

#include "types/tuple.h"
#include "vm/frames/stack.h"

static ALWAYS_INLINE bool can_open_at_once(const Thread *t, const CodeBody *body) {
    return likely(body && t->calls_left > 0 && frame_fits(t, body));
}

// Whether a frame for `function` can be opened at once, and then needs just `count` arguments copied.
static ALWAYS_INLINE bool takes_exactly(const Thread *t, Value function, size_t count) {
    const CodeBody *body = function_code(function)->body;
    return likely(body && body->simple_arity == count) && can_open_at_once(t, body);
}

// The same, but `fill_defaults` may have to supply the last ones.
static ALWAYS_INLINE bool takes_at_least(const Thread *t, Value function, size_t count) {
    const CodeBody *body = function_code(function)->body;
    if (!can_open_at_once(t, body)) return false;
    Value defaults = as_function(function)->defaults;
    return likely(body->simple_arity == count) || (defaults && body->simple_arity != UINT32_MAX &&
                                                   body->simple_arity - count <= tuple_length(defaults));
}

static ALWAYS_INLINE void fill_defaults(Frame *frame, size_t given) {
    size_t total = frame->code->argument_count;
    if (likely(given == total)) return;
    Value defaults = as_function(frame->function)->defaults;
    const Value *next = tuple_items(defaults) + tuple_length(defaults) - (total - given);
    for (size_t i = given; i < total; i++) frame->registers[i] = retain(*next++);
}

// As `frame_open_call`, but moves the arguments out of the registers that the running frame's call `at`
// lists.
Frame *frame_open_listed(Thread *t, Value function, Value self, uint32_t state, const Instruction *at,
                         Value names);
// As `frame_open_call`, for a tuple and an exact dict. `keywords` may be VALUE_EMPTY.
Frame *frame_open_spread(Thread *t, Value function, Value self, uint32_t state, Value arguments,
                         Value keywords);

// Of a call whose list ends with its keywords and then their `names`, unless that is VALUE_EMPTY.
static ALWAYS_INLINE size_t positional_count(const Instruction *at, Value names) {
    return (size_t)at->c - (names ? tuple_length(names) + 1 : 0);
}
