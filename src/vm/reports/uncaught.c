// Exceptions that nothing catches: those that end the program, and those that cannot be raised at all.
#include "types/exceptions/families.h"
#include "vm/audit.h"
#include "vm/frame.h"
#include "vm/runtime.h"

static Value standard_error(Thread *t) {
    Value file = sys_peek(t, NAME(stderr));
    return file == VALUE_NONE ? VALUE_EMPTY : retain(file);
}

static void write_steal(Thread *t, Value file, Value text) {
    if (file && text && succeeded(CALL_METHOD(t, file, NAME(write), text)))
        release(call_method0(t, file, NAME(flush)));
    release(text);
    error_clear(t);
}

static void flush_output(Thread *t) {
    OWNED Value file = retain(sys_peek(t, NAME(stdout)));
    if (file && file != VALUE_NONE) release(call_method0(t, file, NAME(flush)));
    error_clear(t);
}

// The library's version has carets and suggestions.
static bool display_with_library(Thread *t, Value exception, Value file) {
    OWNED Value print = import_attribute(t, "traceback", NAME(_print_exception_bltin));
    OWNED Value names = print ? TUPLE(t, NAME(file)) : VALUE_ERROR;
    bool is_shown = names && succeeded(call(t, print, (Value[]){exception, file}, 1, names));
    error_clear(t);
    return is_shown;
}

void exception_display(Thread *t, Value exception, Value file) {
    OWNED Value out = file ? retain(file) : standard_error(t);
    if (!out) return;
    flush_output(t);
    bool can_import = is_exception(exception) && !thread_is_stopping(t) && !t->vm->finalizing;
    write_steal(
        t, out,
        can_import && display_with_library(t, exception, out) ? EMPTY_STR : exception_format(t, exception));
}

static Value traceback_or_none(Value exception) {
    return as_exception(exception)->traceback ? as_exception(exception)->traceback : VALUE_NONE;
}

void error_print_uncaught(Thread *t) {
    OWNED Value exception = error_take(t);
    if (!exception) return;
    OWNED Value type = retain(as_value(type_of(exception)));
    OWNED Value traceback = retain(traceback_or_none(exception));
    const Value records[][2] = {{NAME(last_exc), exception},
                                {NAME(last_type), type},
                                {NAME(last_value), exception},
                                {NAME(last_traceback), traceback}};
    for (size_t i = 0; t->vm->sys && i < COUNT_OF(records); i++) {
        if (!dict_set(t, t->vm->sys, records[i][0], records[i][1])) error_clear(t);
    }
    OWNED Value hook = retain(sys_peek(t, NAME(excepthook)));
    if (!hook || thread_is_stopping(t)) return exception_display(t, exception, VALUE_EMPTY);
    if (!AUDIT(t, "sys.excepthook", hook, type, exception, traceback)) {
        if (error_catch(t, &runtime_error_type)) return;
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored in audit hook");
    }
    if (succeeded(CALL(t, hook, type, exception, traceback))) return;

    OWNED Value failure = error_take(t);
    OWNED Value file = standard_error(t);
    write_steal(t, file, str_from_c(t, "Error in sys.excepthook:\n"));
    exception_display(t, failure, file);
    write_steal(t, file, str_from_c(t, "\nOriginal exception was:\n"));
    exception_display(t, exception, file);
}

int error_take_exit_status(Thread *t) {
    OWNED Value exception = error_take(t);
    OWNED Value code = get_attribute(t, exception, NAME(code));
    error_clear(t);
    int64_t status;
    if (code == VALUE_NONE) return 0;
    if (code && is_int(code)) return int_fits_int64(code, &status) ? (int)status : -1;
    flush_output(t);
    OWNED Value file = standard_error(t);
    write_steal(t, file, str_printf(t, "%S\n", code ? code : exception));
    return 1;
}

// ---- Unraisable exceptions

enum { HOOK_TYPE, HOOK_VALUE, HOOK_TRACEBACK, HOOK_MESSAGE, HOOK_OBJECT, HOOK_FIELD_COUNT };

static const RecordSpec hook_arguments_spec = {
    .name = "UnraisableHookArgs",
    .doc = "What sys.unraisablehook is told.",
    .fields = (const char *const[]){"exc_type", "exc_value", "exc_traceback", "err_msg", "object", NULL},
    .visible = HOOK_FIELD_COUNT,
};

static void write_unraisable(Thread *t, const Value *fields) {
    OWNED Value file = standard_error(t);
    Value message = fields[HOOK_MESSAGE], traceback = fields[HOOK_TRACEBACK];
    if (fields[HOOK_OBJECT] != VALUE_NONE) {
        OWNED Value shown = object_repr(t, fields[HOOK_OBJECT]);
        error_clear(t);
        write_steal(
            t, file,
            message == VALUE_NONE ? str_from_c(t, "Exception ignored in: ") : str_printf(t, "%S: ", message));
        write_steal(t, file, str_printf(t, "%s\n", shown ? str_text(shown) : "<object repr() failed>"));
    } else if (message != VALUE_NONE) {
        write_steal(t, file, str_printf(t, "%S:\n", message));
    }
    if (!is_exception(fields[HOOK_VALUE])) return;
    write_steal(t, file,
                exception_format_alone(t, fields[HOOK_VALUE],
                                       is_exactly(traceback, &traceback_type) ? traceback : VALUE_EMPTY));
}

FUNCTION(unraisable_hook, "unraisablehook", "Write an exception that could not be raised to sys.stderr.",
         POS(Value, unraisable)) {
    if (as_value(type_of(unraisable)) != t->vm->extra->unraisable_arguments_class) {
        return raise_type_error(t, "sys.unraisablehook argument type must be UnraisableHookArgs");
    }
    write_unraisable(t, tuple_items(unraisable));
    return VALUE_NONE;
}

static bool call_unraisable_hook(Thread *t, Value hook, const Value *fields) {
    Value *record_class = &t->vm->extra->unraisable_arguments_class;
    if (!*record_class && !(*record_class = record_class_new(t, &hook_arguments_spec))) return false;
    for (size_t i = 0; i < HOOK_FIELD_COUNT; i++) retain(fields[i]);
    OWNED Value arguments = record_new_steal(t, *record_class, fields, HOOK_FIELD_COUNT);
    return arguments && AUDIT(t, "sys.unraisablehook", hook, arguments) &&
           succeeded(CALL(t, hook, arguments));
}

void error_report_unraisable(Thread *t, Value object, const char *format, ...) {
    if (t->frame && error_pending(t) && !as_exception(t->exception)->traceback) traceback_add(t, t->frame);
    OWNED Value exception = error_take(t);
    if (!exception || thread_is_stopping(t)) return;
    va_list arguments;
    va_start(arguments, format);
    OWNED Value message = format ? str_vprintf(t, format, arguments) : VALUE_EMPTY;
    va_end(arguments);
    error_clear(t);

    OWNED Value traceback = retain(traceback_or_none(exception));
    const Value fields[] = {as_value(type_of(exception)), exception, traceback,
                            message ? message : VALUE_NONE, object ? object : VALUE_NONE};
    OWNED Value hook = retain(sys_peek(t, NAME(unraisablehook)));
    if (!hook || hook == VALUE_NONE) return write_unraisable(t, fields);
    if (call_unraisable_hook(t, hook, fields)) return;
    OWNED Value failure = error_take(t);
    OWNED Value complaint = str_from_c(t, "Exception ignored in sys.unraisablehook");
    error_clear(t);
    if (!failure || !complaint || thread_is_stopping(t)) return;
    OWNED Value failure_traceback = retain(traceback_or_none(failure));
    write_unraisable(t, (Value[]){as_value(type_of(failure)), failure, failure_traceback, complaint, hook});
}
