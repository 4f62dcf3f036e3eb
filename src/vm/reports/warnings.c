// Warnings from native code. The library's `warnings` module has the filters and does the showing.
#include "types/builtin_types.h"
#include "vm/runtime.h"

// VALUE_EMPTY with no exception if there is no such module: it was left out of the build, or the program has
// ended.
static Value warnings_function(Thread *t, Value name) {
    if (!check_not_quiet(t)) return VALUE_ERROR;
    if (t->vm->finalizing && !dict_peek_name(t->vm->modules, NAME(warnings))) return VALUE_EMPTY;
    Value function = import_attribute(t, "warnings", name);
    if (!function && !error_catch(t, &import_error_type) && t->vm->finalizing) error_clear(t);
    return function;
}

// Without options, and until a program changes the filters, this kind is never shown.
static bool is_surely_ignored(Thread *t, const Type *category) {
    Value options = sys_peek(t, NAME(warnoptions));
    bool has_options = options && is_list(options) && list_length(options) > 0;
    return category == &resource_warning_type && !has_options &&
           !dict_peek_name(t->vm->modules, NAME(warnings));
}

static bool issue(Thread *t, const Type *category, int stack_level, Value source, const char *format,
                  va_list arguments) {
    if (is_surely_ignored(t, category)) return true;
    OWNED Value function = warnings_function(t, NAME(warn));
    if (!function) return !error_pending(t);
    OWNED Value message = str_vprintf(t, format, arguments);
    return message &&
           succeeded(CALL(t, function, message, as_value(category), small_int(stack_level), source));
}

bool warn(Thread *t, const Type *category, int stack_level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bool ok = issue(t, category, stack_level, VALUE_NONE, format, arguments);
    va_end(arguments);
    return ok;
}

bool warn_about(Thread *t, const Type *category, Value source, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bool ok = issue(t, category, 1, source ? source : VALUE_NONE, format, arguments);
    va_end(arguments);
    return ok;
}

bool warn_at(Thread *t, const Type *category, Value message, Value filename, int line) {
    OWNED Value function = warnings_function(t, NAME(warn_explicit));
    if (!function) return !error_pending(t);
    return succeeded(CALL(t, function, message, as_value(category), filename, small_int(line)));
}
