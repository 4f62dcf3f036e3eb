// Functions written in C. Each states its signature once, and binding, errors and `__text_signature__`
// all come from that:
//
//     METHOD(str_split, "split", "Cut at each sep.", ARG_OR(Value, sep, VALUE_NONE), ARG_OR(Size, maxsplit,
//     -1)) {
//         ... t, self, sep, maxsplit ...
//     }
//
// defines the constant `str_split_method` and its NativeEntry, the static `str_split_entry`. The caller has
// checked that `self` is an instance of the type that lists the method. In a module's function `self` is
// the module, in a class method or a `create` slot the class.
//
// A parameter is POS (by position only), ARG (either way) or KEY (by name only); with `_OR` it has a default,
// which is a C expression. REST(args) takes the other positional arguments. KEYWORDS(keywords) takes all the
// keywords, and goes with POS and REST only. A trailing underscore is no part of a name: `default_`.
#pragma once

#include "model/protocols.h"

// The types of parameters: their C types, and what they accept.
typedef Value ParamValue;
typedef Value ParamStr;         // Any str.
typedef Value ParamInteger;     // Any int, or bool; no conversion.
typedef ptrdiff_t ParamSize;    // `__index__`; OverflowError if it does not fit.
typedef ptrdiff_t ParamBound;   // A slice bound: `__index__`, clamped; None leaves the default.
typedef int ParamInt;           // `__index__`; OverflowError if it does not fit.
typedef double ParamDouble;     // `__float__` or `__index__`.
typedef bool ParamBool;         // The truth of anything.
typedef const char *ParamText;  // A str with no NUL or surrogate, as UTF-8. None too, if the default is NULL.
typedef Span ParamBytes;        // Anything with contiguous bytes, held for the length of the call.

typedef struct ParamRest {
    const Value *items;
    size_t count;
} Rest, ParamRest;

typedef struct ParamKeywords {
    Value names;  // A tuple, or VALUE_EMPTY.
    const Value *values;
} Keywords, ParamKeywords;

typedef enum { PASS_POS, PASS_ARG, PASS_KEY, PASS_REST, PASS_KEYWORDS } Passing;

typedef struct Parameter {
    const char *name;
    const char *default_text;  // As spelled in C; NULL for a required parameter.
    Passing passing;
} Parameter;

typedef enum { METHOD_INSTANCE, METHOD_CLASS, METHOD_STATIC } MethodKind;

struct Method {
    NativeEntry entry;
    const char *name, *doc;
    const Parameter *parameters;
    uint8_t parameter_count;
    MethodKind kind;
};

#define POS(type, name) (POS, 1, type, name, {0}, NULL)
#define ARG(type, name) (ARG, 1, type, name, {0}, NULL)
#define KEY(type, name) (KEY, 1, type, name, {0}, NULL)
#define POS_OR(type, name, fallback) (POS, 0, type, name, fallback, #fallback)
#define ARG_OR(type, name, fallback) (ARG, 0, type, name, fallback, #fallback)
#define KEY_OR(type, name, fallback) (KEY, 0, type, name, fallback, #fallback)
// A default that signatures show as the Python literal `shown`, which it stands for.
#define SHOWN_AS(fallback, shown) fallback
#define REST(name) (REST, 0, Rest, name, {0}, NULL)
#define KEYWORDS(name) (KEYWORDS, 0, Keywords, name, {0}, NULL)

// Each takes an id, the Python name, the docstring and the parameters. `create` and `init` slots are
// named after their type: METHOD(list_init, "list", ...).
#define METHOD(id, name, ...) DEFINE_NATIVE(METHOD_INSTANCE, id, name, __VA_ARGS__)
#define CLASS_METHOD(id, name, ...) DEFINE_NATIVE(METHOD_CLASS, id, name, __VA_ARGS__)
#define STATIC_METHOD(id, name, ...) DEFINE_NATIVE(METHOD_STATIC, id, name, __VA_ARGS__)
#define FUNCTION(id, name, ...) DEFINE_NATIVE(METHOD_INSTANCE, id, name, __VA_ARGS__)

// A built-in function or bound method.
typedef struct NativeFunction {
    Object header;
    const Method *method;
    Value self, module_name;
} NativeFunction;

// A method as it stands in its type's dict.
typedef struct MethodDescriptor {
    Object header;
    const Method *method;
    const Type *owner;
} MethodDescriptor;

extern const Type native_function_type, method_descriptor_type;
Value native_function_new(Thread *t, const Method *method, Value self, Value module_name);

// For a function whose forms no one signature covers: checks `count`, and that there are no keywords.
bool check_arguments(Thread *t, const char *name, size_t count, Value names, size_t least, size_t most);
// How an argument's type is named in the complaint that it is the wrong one.
static inline const char *argument_type_name(Value v) { return v == VALUE_NONE ? "None" : type_of(v)->name; }
#define raise_wrong_argument(t, which, expected, given) \
    raise_type_error(t, "%s must be %s, not %s", which, expected, argument_type_name(given))
Value keywords_to_dict(Thread *t, Keywords keywords);

#include "model/native_macros.h"
