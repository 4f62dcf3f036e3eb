// Raising and catching. A function that fails sets `t->exception` and returns VALUE_ERROR, false, NULL or -1.
#pragma once

#include <stdarg.h>

#include "model/exception_types.h"
#include "model/object.h"

typedef struct Exception {
    Object header;
    Value dict;
    Value args, traceback, context, cause;  // All but `args` are VALUE_EMPTY for None.
    bool suppress_context;
} Exception;

static inline bool is_exception(Value v) { return type_has(v, TYPE_IS_EXCEPTION); }
static inline bool is_exception_class(Value v) {
    return is_type(v) && (as_type(v)->flags & TYPE_IS_EXCEPTION);
}
static inline Exception *as_exception(Value v) { return (Exception *)v; }

// ---- Raising. Each replaces a pending exception, sets `__context__`, and returns VALUE_ERROR, which is
// also false. Formats are those of `str_printf`: printf's, and %T, %R, %S and %N.

COLD Value raise_error(Thread *t, const Type *type, const char *format, ...);
#define raise_error(...) always_fails(raise_error(__VA_ARGS__))
#define raise_type_error(t, ...) raise_error(t, &type_error_type, __VA_ARGS__)
#define raise_value_error(t, ...) raise_error(t, &value_error_type, __VA_ARGS__)
#define raise_index_error(t, ...) raise_error(t, &index_error_type, __VA_ARGS__)
#define raise_overflow_error(t, ...) raise_error(t, &overflow_error_type, __VA_ARGS__)
#define raise_runtime_error(t, ...) raise_error(t, &runtime_error_type, __VA_ARGS__)
#define raise_attribute_error(t, ...) raise_error(t, &attribute_error_type, __VA_ARGS__)

// The pending exception becomes the new one's `__cause__`.
COLD Value raise_error_from_pending(Thread *t, const Type *type, const char *format, ...);
Value raise_with(Thread *t, const Type *type, Value argument);  // `type(argument)`; `type()` if empty.
Value raise_exception_steal(Thread *t, Value exception);        // An instance; VALUE_ERROR passes through.
COLD Value raise_memory_error(Thread *t);
COLD Value raise_errno(Thread *t, int error, Value filename, Value filename2);  // Names may be empty.
COLD Value raise_name_error(Thread *t, const Type *type, const char *format, Value name);  // One %S.
Value raise_missing_attribute(Thread *t, Value object, Value name);  // Sets `.obj` and `.name` too.
COLD Value raise_import_error(Thread *t, const Type *type, Value message, Value name, Value path);
// `type` is UnicodeEncodeError, UnicodeDecodeError or UnicodeTranslateError.
Value unicode_error_new(Thread *t, const Type *type, const char *encoding, Value object, size_t start,
                        size_t end, const char *reason);

// ---- Catching

static inline bool error_pending(const Thread *t) { return t->exception != VALUE_EMPTY; }
static inline bool error_matches(const Thread *t, const Type *type) {
    return t->exception && is_instance(t->exception, type);
}
static inline Value error_take(Thread *t) { return take(&t->exception); }
static inline void error_restore_steal(Thread *t, Value exception) {
    replace_steal(&t->exception, exception);
}
static inline void error_clear(Thread *t) { clear(&t->exception); }

// Clears the pending exception if it is a `type`, and tells whether it was.
static inline bool error_catch(Thread *t, const Type *type) {
    if (!error_matches(t, type)) return false;
    error_clear(t);
    return true;
}

// Puts `earlier`, from `error_take`, back; or, if another is pending now, makes it that one's context.
void error_chain_steal(Thread *t, Value earlier);
void error_add_note(Thread *t, const char *format, ...);

// With no exception or StopIteration pending, clears it and returns the value that it carried.
Value error_take_stop_value(Thread *t);

// Hands the pending exception to `sys.unraisablehook` and clears it. `object` and `format` may be empty.
COLD void error_report_unraisable(Thread *t, Value object, const char *format, ...);

Value handled_exception_peek(const Thread *t);  // `sys.exception()`, or VALUE_EMPTY.

// `class Name(base)`, for a native module: `name` is "module.Name".
Value exception_class_new(Thread *t, const char *name, const Type *base, const char *doc);

// ---- Exception groups, for `except*`

// Splits `exception` (or None) by `pattern`. Gives two owned values, each of which may be None.
bool exception_group_match(Thread *t, Value exception, Value pattern, Value *matched, Value *rest);
// What the statement raises at its end, or None. `raised` lists what each clause raised, and the rest.
Value exception_group_merge(Thread *t, Value original, Value raised);

// ---- Warnings. False means that the warning was turned into an exception.

bool warn(Thread *t, const Type *category, int stack_level, const char *format, ...);
bool warn_about(Thread *t, const Type *category, Value source, const char *format, ...);
bool warn_at(Thread *t, const Type *category, Value message, Value filename, int line);
