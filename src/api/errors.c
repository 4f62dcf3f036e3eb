// Errors as a host sees them: caught as data, reported as Python would, or raised by the host itself.
#include <stdio.h>
#include <unistd.h>

#include "api/api.h"
#include "types/exceptions/families.h"
#include "vm/frame.h"
#include "vm/gate.h"

typedef struct Caught {
    OuroError error;
    Value texts;  // A list that keeps the strings alive.
    OuroFrame frames[];
} Caught;

static OuroErrorKind kind_of(Value exception) {
    switch (stop_reason_of(exception)) {
        case STOP_DEADLINE: return OURO_ERROR_TIME;
        case STOP_STEPS: return OURO_ERROR_STEPS;
        case STOP_INTERRUPT: return OURO_ERROR_INTERRUPT;
        case STOP_NONE: break;
    }
    if (is_instance(exception, &memory_error_type)) return OURO_ERROR_MEMORY;
    return is_instance(exception, &system_exit_type) ? OURO_ERROR_EXIT : OURO_ERROR_EXCEPTION;
}

static int exit_status_of(Value exception) {
    if (stop_reason_of(exception)) return OURO_STATUS_STOPPED;
    if (!is_instance(exception, &system_exit_type)) return 1;
    Value code = ((ValueException *)exception)->value;
    if (!code || code == VALUE_NONE) return 0;
    return is_int(code) ? (int)(int_low_bits(code) & 0xff) : 1;
}

// As valid UTF-8, which lasts as long as `caught`.
static const char *hold_steal(Thread *t, const Caught *caught, Value text, const char *fallback) {
    Value bytes = text && caught->texts ? str_encode(t, text, NULL, "backslashreplace") : VALUE_ERROR;
    release(text);
    bool is_held = bytes && list_append_steal(t, caught->texts, bytes);
    error_clear(t);
    return is_held ? as_bytes(bytes)->data : fallback;
}

static size_t count_frames(Value exception) {
    size_t count = 0;
    for (Value at = as_exception(exception)->traceback; at; at = ((Traceback *)at)->next) count++;
    return count;
}

static void describe(Caller *caller, Caught *caught, Value exception, size_t frame_count) {
    Thread *t = caller->thread;
    caught->texts = list_new(t);
    if (caught->texts) object_untrack(as_object(caught->texts));  // Out of reach of `gc.get_objects`.
    OuroError *error = &caught->error;
    *error = (OuroError){.kind = kind_of(exception),
                         .frames = caught->frames,
                         .frame_count = frame_count,
                         .exit_status = exit_status_of(exception),
                         .exception = handle_keep(caller, exception)};
    error_clear(t);
    Value at = as_exception(exception)->traceback;
    for (size_t i = 0; i < frame_count; i++, at = ((Traceback *)at)->next) {
        const Code *code = frame_of_object(((Traceback *)at)->frame)->code;
        caught->frames[i] = (OuroFrame){hold_steal(t, caught, retain(code->filename), "?"),
                                        hold_steal(t, caught, retain(code->name), "?"), traceback_line(at)};
    }
    error->type = hold_steal(t, caught, type_full_name(t, type_of(exception)),
                             error->kind == OURO_ERROR_MEMORY ? "MemoryError" : "Exception");
    error->message = hold_steal(t, caught, object_str(t, exception), "");
    error->traceback = hold_steal(t, caught, exception_format(t, exception), error->type);
}

static void caught_free(Ouro *ouro, Caught *caught) {
    if (!caught) return;
    handle_drop(ouro, caught->error.exception);
    release(caught->texts);
    memory_free(caught);
}

static void replace_caught(Ouro *ouro, Caught *caught) {
    Caught *old = ouro->caught;
    ouro->caught = caught;
    caught_free(ouro, old);
}

void caught_error_clear(Ouro *ouro) { replace_caught(ouro, NULL); }

bool ouro_failed(Ouro *ouro) { return caller_of(ouro)->error != VALUE_EMPTY; }

static const OuroError *catch_waiting(Ouro *ouro) {
    static const OuroError no_memory = {.kind = OURO_ERROR_MEMORY,
                                        .type = "MemoryError",
                                        .message = "",
                                        .traceback = "MemoryError\n",
                                        .exit_status = 1};
    ENTER(ouro);
    OWNED Value exception = take(&caller->error);
    caught_error_clear(ouro);
    size_t frame_count = count_frames(exception);
    // A script that has filled its memory may still fail in some other way, which the host must be told.
    bool may_pass_limit = kind_of(exception) != OURO_ERROR_MEMORY;
    if (may_pass_limit) memory_exempt_begin(t);
    Caught *caught = memory_allocate(t, array_size(sizeof *caught, frame_count, sizeof(OuroFrame)));
    if (may_pass_limit) memory_exempt_end(t);
    error_clear(t);
    if (!caught) return &no_memory;
    describe(caller, caught, exception, frame_count);
    // A script's `__str__` may have run, and called the host, which may have caught another error.
    while (ouro->caught) caught_error_clear(ouro);
    ouro->caught = caught;
    return &caught->error;
}

// A stop that met only the script's `__str__` or `__del__` is no second error.
static void forget_late_stop(Ouro *ouro) {
    if (!ouro_failed(ouro) || is_in_callback(ouro)) return;
    ENTER(ouro);
    clear(&caller->error);
}

const OuroError *ouro_catch(Ouro *ouro) {
    if (!ouro_failed(ouro)) return NULL;
    const OuroError *error = catch_waiting(ouro);
    forget_late_stop(ouro);
    return error;
}

// No code of the script's may run after its stop, so this goes past `sys.excepthook` and `sys.stderr`.
static int report_stop(Thread *t) {
    OWNED Value exception = error_take(t);
    OWNED Value text = exception_format(t, exception);
    error_clear(t);
    gate_write_all(t, STDERR_FILENO, text ? str_span(text) : SPAN("ouro.Stop\n"));
    error_clear(t);
    return OURO_STATUS_STOPPED;
}

static int report(Ouro *ouro) {
    ENTER(ouro);
    error_restore_steal(t, take(&caller->error));
    if (!error_pending(t)) return 0;
    if (stop_reason_of(t->exception)) return report_stop(t);
    int status = type_of(t->exception) == &keyboard_interrupt_type ? OURO_STATUS_INTERRUPTED : 1;
    bool may_exit = !vm_settings(t->vm)->flags.inspect || ouro->has_prompted;
    if (!may_exit || !error_matches(t, &system_exit_type)) error_print_uncaught(t);
    return error_matches(t, &system_exit_type) ? error_take_exit_status(t) & 0xff : status;
}

int ouro_report(Ouro *ouro) {
    int status = report(ouro);
    return ouro_failed(ouro) ? report(ouro) : status;  // The report itself can be stopped.
}

// ---- Raising

static Value format_message(Thread *t, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)MAX(vsnprintf(NULL, 0, format, again), 0);
    va_end(again);
    SCOPED_MEMORY char *text = memory_allocate(t, size + 1);
    if (!text) return VALUE_ERROR;
    vsnprintf(text, size + 1, format, arguments);
    return str_decode(t, (Span){text, size}, NULL, "replace");
}

static const Type *builtin_exception_named(const char *name) {
#define AS_ADDRESS(stem, ...) &stem##_type,
    static const Type *const types[] = {EXCEPTION_TYPES(AS_ADDRESS)};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(types[i]->name, name) == 0) return types[i];
    }
    return NULL;
}

OuroValue ouro_raise(Ouro *ouro, const char *type, const char *format, ...) {
    ENTER(ouro);
    if (!check_given(t, type) || !check_given(t, format)) return 0;
    va_list arguments;
    va_start(arguments, format);
    OWNED Value message = format_message(t, format, arguments);
    va_end(arguments);
    if (!message) return 0;
    const Type *chosen = builtin_exception_named(type);
    return chosen ? raise_with(t, chosen, message) : raise_runtime_error(t, "%s: %S", type, message);
}

OuroValue ouro_raise_value(Ouro *ouro, OuroValue exception) {
    ENTER(ouro);
    OWNED Value v = handle_value(caller, exception);
    if (!v) return 0;
    if (is_exception_class(v)) return raise_with(t, as_type(v), VALUE_EMPTY);
    return is_exception(v) ? raise_exception_steal(t, take(&v))
                           : raise_type_error(t, "exceptions must derive from BaseException");
}
