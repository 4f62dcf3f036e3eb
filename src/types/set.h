// set and frozenset. Numbers, and tuples of them, come out in CPython's order.
#pragma once

#include "model/protocols.h"

extern const Type set_type, frozenset_type;

static inline bool is_any_set(Value v) { return type_has(v, TYPE_IS_SET); }

Value set_new(Thread *t, const Type *type, Value iterable);  // `iterable` may be VALUE_EMPTY.
size_t set_length(Value set);
bool set_add(Thread *t, Value set, Value item);  // Also to a frozenset that nobody has seen yet.
bool set_update(Thread *t, Value set, Value iterable);
int set_contains(Thread *t, Value set, Value item);
int set_discard(Thread *t, Value set, Value item);
// Lends each item in turn, and VALUE_EMPTY at the end. `*position` starts at 0.
Value set_next_peek(Value set, size_t *position);
