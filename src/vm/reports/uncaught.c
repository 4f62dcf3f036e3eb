// Exceptions that nothing catches: those that end a program, and those that have nowhere to go.
#include <unistd.h>

#include "modules/io/io.h"
#include "types/exceptions/families.h"
#include "vm/audit.h"
#include "vm/frame.h"
#include "vm/gate.h"
#include "vm/runtime.h"

// ---- sys.stderr

static void write_to_stderr(Thread *t, Value text) {
    OWNED Value file = retain(sys_peek(t, NAME(stderr)));
    if (file && file != VALUE_NONE && file_write_str(t, file, text)) return;
    error_clear(t);
    gate_write_all(t, STDERR_FILENO, str_span(text));
}

void print_to_stderr(Thread *t, const char *format, ...) {
    Value pending = error_take(t);
    va_list arguments;
    va_start(arguments, format);
    OWNED Value text = str_vprintf(t, format, arguments);
    va_end(arguments);
    if (text) write_to_stderr(t, text);
    error_restore_steal(t, pending);
}

bool exception_write(Thread *t, Value file, Value heading, Value exception) {
    OWNED Value text = exception_format(t, exception);
    return text && (!heading || file_write_str(t, file, heading)) && file_write_str(t, file, text) &&
           file_flush(t, file);
}

// ---- Uncaught exceptions

static bool has_endless_history(Value exception) {
    enum { LONGEST_SHOWN = 10000 };
    int length = 0;
    for (Value link = exception; link && length < LONGEST_SHOWN; link = as_exception(link)->context) length++;
    return length == LONGEST_SHOWN;
}

// The library's version marks columns, suggests names and uses colour, but knows nothing of a host's sources.
static bool display_through_library(Thread *t, Value exception, Value file) {
    if (!is_exception(exception) || t->vm->finalizing || t->vm->extra->host_sources ||
        has_endless_history(exception))
        return false;
    OWNED Value print =
        import_attribute(t, "traceback", file ? NAME(print_exception) : NAME(_print_exception_bltin));
    if (!print) return false;
    return succeeded(file ? CALL(t, print, as_value(type_of(exception)), exception,
                                 as_exception(exception)->traceback ?: VALUE_NONE, VALUE_NONE, file)
                          : CALL(t, print, exception));
}

void exception_display(Thread *t, Value exception, Value file) {
    OWNED Value target = retain(file ? file : sys_peek(t, NAME(stderr)));
    if (target == VALUE_NONE) return;
    bool is_shown = target && display_through_library(t, exception, file);
    error_clear(t);
    if (is_shown || (target && exception_write(t, target, VALUE_EMPTY, exception))) return;
    error_clear(t);
    OWNED Value text = exception_format(t, exception);
    if (text) gate_write_all(t, STDERR_FILENO, str_span(text));
    error_clear(t);
    gate_write_all(t, STDERR_FILENO, SPAN("lost sys.stderr\n"));
    error_clear(t);
}

static bool remember(Thread *t, Value exception, Value traceback) {
    Value sys = t->vm->sys;
    return dict_set(t, sys, NAME(last_exc), exception) && dict_set(t, sys, NAME(last_value), exception) &&
           dict_set(t, sys, NAME(last_type), as_value(type_of(exception))) &&
           dict_set(t, sys, NAME(last_traceback), traceback);
}

// Only a SystemExit from the hook is left pending.
void error_print_uncaught(Thread *t) {
    OWNED Value exception = error_take(t);
    if (!exception) return;
    OWNED Value type = retain(as_value(type_of(exception)));
    OWNED Value traceback = retain_or_none(as_exception(exception)->traceback);
    if (!remember(t, exception, traceback)) error_clear(t);
    OWNED Value hook = retain(sys_peek(t, NAME(excepthook)));
    if (!AUDIT(t, "sys.excepthook", hook ? hook : VALUE_NONE, type, exception, traceback)) {
        if (error_catch(t, &runtime_error_type)) return;
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored in audit hook");
    }
    if (!hook) {
        if (sys_peek(t, NAME(__excepthook__))) print_to_stderr(t, "sys.excepthook is missing\n");
        return exception_display(t, exception, VALUE_EMPTY);
    }
    if (succeeded(CALL(t, hook, type, exception, traceback)) || error_matches(t, &system_exit_type)) return;
    OWNED Value failure = error_take(t);
    if (thread_is_stopping(t)) return;
    print_to_stderr(t, "Error in sys.excepthook:\n");
    exception_display(t, failure, VALUE_EMPTY);
    print_to_stderr(t, "\nOriginal exception was:\n");
    exception_display(t, exception, VALUE_EMPTY);
}

int error_take_exit_status(Thread *t) {
    OWNED Value exception = error_take(t);
    OWNED Value code = get_attribute(t, exception, NAME(code));
    error_clear(t);
    if (code == VALUE_NONE) return 0;
    int64_t status;
    if (code && is_int(code)) return int_fits_int64(code, &status) ? (int)status : -1;
    print_to_stderr(t, "%S\n", code ? code : exception);
    return 1;
}

// ---- Unraisable exceptions

enum { HOOK_TYPE, HOOK_VALUE, HOOK_TRACEBACK, HOOK_MESSAGE, HOOK_OBJECT };

static const RecordSpec hook_arguments_spec = {
    .name = "UnraisableHookArgs",
    .doc = "What sys.unraisablehook is given.",
    .fields = (const char *const[]){"exc_type", "exc_value", "exc_traceback", "err_msg", "object", NULL},
    .visible = HOOK_OBJECT + 1,
};

static Value hook_arguments_class_peek(Thread *t) {
    Value *place = &t->vm->extra->unraisable_arguments_class;
    if (!*place) *place = record_class_new(t, &hook_arguments_spec);
    return *place;
}

static Value unraisable_heading(Thread *t, Value message, Value object) {
    if (object == VALUE_NONE) return message == VALUE_NONE ? EMPTY_STR : str_printf(t, "%S:\n", message);
    OWNED Value shown = object_repr(t, object);
    error_clear(t);
    if (!shown) shown = str_from_c(t, "<object repr() failed>");
    if (!shown) return VALUE_ERROR;
    return message == VALUE_NONE ? str_printf(t, "Exception ignored in: %S\n", shown)
                                 : str_printf(t, "%S: %S\n", message, shown);
}

static bool write_unraisable(Thread *t, Value exception, Value message, Value object) {
    OWNED Value file = retain(sys_peek(t, NAME(stderr)));
    if (!file || file == VALUE_NONE) return true;
    OWNED Value heading = unraisable_heading(t, message, object);
    return heading && exception_write(t, file, heading, exception);
}

FUNCTION(unraisable_hook, "unraisablehook", "Show an exception that could not be raised.",
         POS(Value, unraisable)) {
    Value class_object = hook_arguments_class_peek(t);
    if (!class_object) return VALUE_ERROR;
    if (type_of(unraisable) != as_type(class_object)) {
        return raise_type_error(t, "sys.unraisablehook argument type must be UnraisableHookArgs");
    }
    const Value *fields = tuple_items(unraisable);
    return none_if(write_unraisable(t, fields[HOOK_VALUE], fields[HOOK_MESSAGE], fields[HOOK_OBJECT]));
}

static bool call_unraisable_hook(Thread *t, Value hook, Value exception, Value message, Value object) {
    Value class_object = hook_arguments_class_peek(t);
    if (!class_object) return false;
    OWNED Value arguments = record_new_steal(
        t, class_object,
        VALUES(retain(as_value(type_of(exception))), retain(exception),
               retain_or_none(as_exception(exception)->traceback), retain(message), retain(object)));
    return arguments && AUDIT(t, "sys.unraisablehook", hook, arguments) &&
           succeeded(CALL(t, hook, arguments));
}

void error_report_unraisable(Thread *t, Value object, const char *format, ...) {
    if (!error_pending(t) || thread_is_stopping(t)) return error_clear(t);
    if (t->frame && !as_exception(t->exception)->traceback) traceback_add(t, t->frame);
    OWNED Value exception = error_take(t);
    va_list arguments;
    va_start(arguments, format);
    OWNED Value message = (format ? str_vprintf(t, format, arguments) : VALUE_EMPTY) ?: VALUE_NONE;
    va_end(arguments);
    error_clear(t);
    if (!object) object = VALUE_NONE;

    OWNED Value hook = retain(sys_peek(t, NAME(unraisablehook)));
    if (hook && hook != VALUE_NONE) {
        if (call_unraisable_hook(t, hook, exception, message, object)) return;
        replace_steal(&exception, error_take(t));
        replace_steal(&message, str_from_c(t, "Exception ignored in sys.unraisablehook") ?: VALUE_NONE);
        object = hook;
        error_clear(t);
    }
    if (!thread_is_stopping(t)) write_unraisable(t, exception, message, object);
    error_clear(t);
}
