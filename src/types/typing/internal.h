// What aliases, unions and type variables share. The harder rules are in the `typing` module, which is
// imported only when one of them is needed.
#pragma once

#include "types/builtin_types.h"
#include "types/typing.h"

extern const Type type_variable_type, parameter_spec_type, type_variable_tuple_type;
extern const Type parameter_spec_args_type, parameter_spec_kwargs_type, type_alias_type;
extern const Object no_default_object;
#define NO_DEFAULT ((Value)&no_default_object)

// ---- arguments.c

Value call_typing(Thread *t, Value name, const Value *args, size_t count);  // `typing.name(*args)`
Value check_type_argument(Thread *t, Value argument, const char *complaint);
Value unpack_type(Thread *t, Value argument);   // `Unpack[argument]`
Value iterate_unpacked(Thread *t, Value self);  // The `iter` slot that makes `*self` mean that.
Value calling_module(Thread *t);                // Its name, or None.

// Appends a type as an annotation spells it: `int`, `collections.abc.Sized`, `None`, `...`.
bool append_type_text(Thread *t, Buffer *out, Value type);
bool append_type_texts(Thread *t, Buffer *out, Value sequence, const char *separator);

// The type variables in the tuple `arguments`, each once. They are kept in `*cache`.
Value parameters_in(Thread *t, Value arguments, Value *cache);
// The `arguments` of `alias` with `item`, a subscript, put in place of its `parameters`.
Value substitute_parameters(Thread *t, Value alias, Value arguments, Value parameters, Value item);

// ---- deferred.c

// A value that is given at once, or computed at first use by `evaluate`.
typedef struct Deferred {
    Value value, evaluate;  // Either or both may be VALUE_EMPTY.
} Deferred;

Value deferred_value(Thread *t, Deferred *deferred, Value fallback);
Value deferred_evaluator(Thread *t, const Deferred *deferred);  // A callable, or None.

// ---- union.c and variables.c

Value union_from(Thread *t, const Value *members, size_t count);  // `Union[*members]`
Value union_or_anything(Thread *t, Value left, Value right);      // A `|` slot that takes what `Union` does.
Value unpack_variable_tuples(Thread *t, Value parameters);
bool has_default(Value parameter);  // Of one of the three kinds of variable.
static inline bool is_type_parameter(Value v) {
    return is_exactly(v, &type_variable_type) || is_exactly(v, &parameter_spec_type) ||
           is_exactly(v, &type_variable_tuple_type);
}
