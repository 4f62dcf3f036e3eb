// The objects behind `list[int]`, `int | str`, type parameters and the `type` statement.
#pragma once

#include "model/protocols.h"

Value generic_alias_new(Thread *t, Value origin, Value arguments);
Value union_or(Thread *t, Value left, Value right);  // The `|` slot of types.

// For compiled code. Each `evaluate` is a function that takes the annotation format.
Value type_variable_new(Thread *t, Value name, Value evaluate_bound,
                        Value evaluate_constraints);  // Or empty.
Value parameter_spec_new(Thread *t, Value name);
Value type_variable_tuple_new(Thread *t, Value name);
Value type_parameter_set_default(Thread *t, Value parameter, Value evaluate);   // Returns `parameter`.
Value type_alias_new(Thread *t, Value name, Value parameters, Value evaluate);  // `parameters` may be None.
Value generic_base_new(Thread *t, Value parameters);                            // `Generic[*parameters]`

extern const Type generic_alias_type, union_type;

static inline bool is_union(Value v) { return is_exactly(v, &union_type); }
Value union_members_peek(Value v);  // A tuple.
