// The replaceable functions of `sys`, as they start out.
#include "modules/io/io.h"
#include "modules/sys/sys.h"
#include "vm/gate.h"
#include "vm/vm.h"

FUNCTION(sys_excepthook, "excepthook", "Show an exception and its traceback on sys.stderr.",
         POS(Value, exctype), POS(Value, value), POS(Value, traceback)) {
    if (is_exception(value) && !as_exception(value)->traceback && traceback != VALUE_NONE &&
        !set_attribute(t, value, NAME(__traceback__), traceback)) {
        error_clear(t);
    }
    exception_display(t, value, VALUE_EMPTY);
    return none_if(!error_pending(t));
}

static bool write_escaped(Thread *t, Value file, Value text) {
    OWNED Value encoding = get_attribute(t, file, NAME(encoding));
    if (encoding && !is_str(encoding)) return raise_type_error(t, "the encoding of sys.stdout must be a str");
    OWNED Value bytes = encoding ? str_encode(t, text, str_text(encoding), "backslashreplace") : VALUE_ERROR;
    OWNED Value escaped = bytes ? str_decode(t, bytes_span(bytes), str_text(encoding), NULL) : VALUE_ERROR;
    return escaped && file_write_str(t, file, escaped);
}

FUNCTION(sys_displayhook, "displayhook", "Show a value other than None, and keep it in builtins._.",
         POS(Value, object)) {
    if (object == VALUE_NONE) return VALUE_NONE;
    if (!dict_set(t, t->vm->builtins, NAME(_), VALUE_NONE)) return VALUE_ERROR;
    OWNED Value file = retain(dict_peek_name(t->vm->sys, NAME(stdout)));
    if (!file || file == VALUE_NONE) return raise_runtime_error(t, "lost sys.stdout");
    OWNED Value text = object_repr(t, object);
    bool is_shown = text && (file_write_str(t, file, text) ||
                             (error_catch(t, &unicode_encode_error_type) && write_escaped(t, file, text)));
    return none_if(is_shown && file_write_span(t, file, SPAN("\n")) &&
                   dict_set(t, t->vm->builtins, NAME(_), object));
}

static Value find_debugger(Thread *t, const char *dotted) {
    const char *dot = strrchr(dotted, '.');
    if (dot == dotted) return raise_error(t, &import_error_type, "Empty module name");
    OWNED Value module =
        dot ? str_decode(t, (Span){dotted, (size_t)(dot - dotted)}, NULL, "replace") : NAME(builtins);
    OWNED Value name = module ? str_from_os(t, dot ? dot + 1 : dotted) : VALUE_ERROR;
    return name ? import_attribute(t, str_text(module), name) : VALUE_ERROR;
}

FUNCTION(sys_breakpointhook, "breakpointhook", "Enter the debugger that $PYTHONBREAKPOINT names, or pdb.",
         REST(args), KEYWORDS(keywords)) {
    const char *chosen = gate_python_variable(t, "PYTHONBREAKPOINT");
    if (chosen && strcmp(chosen, "0") == 0) return VALUE_NONE;
    OWNED Value shown = str_from_os(t, chosen ? chosen : "pdb.set_trace");
    OWNED Value debugger = shown ? find_debugger(t, chosen ? chosen : "pdb.set_trace") : VALUE_ERROR;
    if (debugger)
        return call(t, debugger, args.count ? args.items : keywords.values, args.count, keywords.names);
    if (!error_catch(t, &import_error_type) && !error_catch(t, &attribute_error_type)) return VALUE_ERROR;
    return none_if(
        warn(t, &runtime_warning_type, 1, "Ignoring unimportable $PYTHONBREAKPOINT: \"%S\"", shown));
}

const Method *const sys_hooks[] = {&sys_excepthook_method, &sys_displayhook_method,
                                   &sys_breakpointhook_method, &unraisable_hook_method, NULL};
