// Python functions, bound methods and cells.
#pragma once

#include "types/code.h"

typedef struct Function {
    Object header;
    Value code, globals, builtins;  // `globals` is a dict or a subclass; `builtins` is any mapping.
    Value closure, defaults, keyword_defaults;  // Each may be VALUE_EMPTY, as may all that follow.
    Value name, qualname, doc;                  // While empty, the code's.
    Value module, annotations, annotate, type_parameters;
    Value dict;
} Function;

typedef struct BoundMethod {
    Object header;
    Value function, self;
} BoundMethod;

typedef struct Cell {
    Object header;
    Value value;  // Or VALUE_EMPTY.
} Cell;

extern const Type function_type, bound_method_type, cell_type;

static ALWAYS_INLINE bool is_function(Value v) { return is_exactly(v, &function_type); }
static ALWAYS_INLINE Function *as_function(Value v) { return (Function *)v; }
static inline Code *function_code(Value v) { return (Code *)as_function(v)->code; }
static inline Cell *as_cell(Value v) { return (Cell *)v; }

Value function_new(Thread *t, Value code, Value globals);
// For a caller that already knows the `__builtins__` and `__name__` of `globals`.
Value function_new_with(Thread *t, Value code, Value globals, Value builtins, Value module);
Value function_qualname_peek(Value function);
Value bound_method_new(Thread *t, Value function, Value self);
Value cell_new(Thread *t, Value value);  // `value` may be VALUE_EMPTY.

// The setter of a `__name__` or `__qualname__`, which must be a str.
bool set_name_field(Thread *t, Value *place, const char *attribute, Value name);
