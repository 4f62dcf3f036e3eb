// The host's functions: reading a signature, binding a call to it, and calling out.
#include "api/api.h"
#include "compiler/compile.h"
#include "types/function.h"
#include "vm/interpreter.h"

enum { MOST_PARAMETERS = 32 };

typedef struct HostFunction {
    Object header;
    Value name, module_name, signature;
    Value names;     // A tuple, which keeps the text of the parameters' names alive.
    Value defaults;  // A list, with an item for each parameter that `bind_arguments` binds.
    OuroCallback callback;
    void *data;
    const OuroClass *owner;
    size_t positional_count;
    size_t plain_count;  // So many positional arguments need no binding; SIZE_MAX if all calls do.
    Method method;
    Parameter parameters[];
} HostFunction;

static HostFunction *as_host_function(Value v) { return (HostFunction *)v; }
Value host_function_name_peek(Value function) { return as_host_function(function)->name; }

// ---- Calling out

static ALWAYS_INLINE Value call_back(Caller *caller, const HostFunction *function, Value object, void *self,
                                     const Value *args, size_t count) {
    Thread *t = caller->thread;
    OuroValue small[8];
    SCOPED_MEMORY OuroValue *large =
        count > COUNT_OF(small) ? memory_allocate(t, count * sizeof *large) : NULL;
    OuroValue *handles = count > COUNT_OF(small) ? large : small;
    OuroScope scope = caller->handle_count;
    OuroCall call = {.args = handles, .count = count, .self = self, .data = function->data};
    bool is_ready = handles && (!object || (call.object = handle_for_object_steal(caller, retain(object))));
    for (size_t i = 0; is_ready && i < count; i++) {
        handles[i] = is_pointer(args[i]) ? handle_for_object_steal(caller, retain(args[i])) : args[i];
        is_ready = handles[i];
    }
    Value result = VALUE_ERROR;
    if (likely(is_ready)) {
        Value outer_error = take(&caller->error);
        OuroValue handle = function->callback(caller->ouro, &call);
        if (unlikely(caller->error)) {
            error_restore_steal(t, caller->error);
        } else {
            result = likely(handle) ? handle_value(caller, handle)
                                    : raise_error(t, &system_error_type, "%S() returned 0 with no error",
                                                  function->name);
        }
        caller->error = outer_error;
    }
    if (caller->handle_count > scope) handles_close_scope(caller, scope);
    return result;
}

NOINLINE static Value call_back_as_guest(Thread *t, const HostFunction *function, Value object, void *self,
                                         const Value *args, size_t count) {
    Caller caller = {.ouro = ouro_of(t), .thread = t}, *outer = guest_caller;
    guest_caller = &caller;
    Value result = call_back(&caller, function, object, self, args, count);
    guest_caller = outer;
    return result;
}

static Value call_bound(Thread *t, const HostFunction *function, Value object, void *self, const Value *args,
                        size_t count) {
    Ouro *ouro = ouro_of(t);
    if (unlikely(!ouro)) return raise_runtime_error(t, "the host has gone");
    if (!check_not_quiet(t) || !check_stack(t, " while calling the host")) return VALUE_ERROR;
    if (unlikely(t != ouro->thread)) return call_back_as_guest(t, function, object, self, args, count);
    return call_back(&ouro->caller, function, object, self, args, count);
}

NOINLINE static Value bind_and_call(Thread *t, const HostFunction *function, Value object, void *self,
                                    const Value *args, size_t count, Value names) {
    size_t named = list_length(function->defaults), rest = count - MIN(count, function->positional_count);
    SCOPED_MEMORY Value *bound = memory_allocate(t, array_size(0, named + rest + 1, sizeof(Value)));
    if (!bound || !bind_arguments(t, &function->method, VALUE_EMPTY, args, count, names, bound))
        return VALUE_ERROR;
    for (size_t i = 0; i < named; i++) {
        if (!bound[i]) bound[i] = list_peek(function->defaults, i);
    }
    for (size_t i = 0; i < rest; i++) bound[named + i] = args[count - rest + i];
    return call_bound(t, function, object, self, bound, named + rest);
}

static ALWAYS_INLINE Value call_host(Thread *t, const HostFunction *function, Value object, void *self,
                                     const Value *args, size_t count, Value names) {
    if (likely(count == function->plain_count && !names))
        return call_bound(t, function, object, self, args, count);
    return bind_and_call(t, function, object, self, args, count, names);
}

static Value function_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    return call_host(t, as_host_function(self), VALUE_EMPTY, NULL, args, count, names);
}

static Value method_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    const HostFunction *method = as_host_function(self);
    if (!count)
        return raise_type_error(t, "unbound method %s.%S() needs an argument", method->owner->name,
                                method->name);
    void *contents = host_struct_of(args[0], method->owner);
    if (!contents)
        return raise_type_error(t, "descriptor %R for '%s' objects doesn't apply to a '%T' object",
                                method->name, method->owner->name, args[0]);
    return call_host(t, method, args[0], contents, args + 1, count - 1, names);
}

// ---- The types

static Value method_bind(Thread *t, Value self, Value instance, Value owner) {
    return instance ? bound_method_new(t, self, instance) : retain(self);
}
static Value function_repr(Thread *t, Value self) {
    return str_printf(t, "<built-in function %S>", as_host_function(self)->name);
}
static Value function_doc(Thread *t, Value self) {
    return as_host_function(self)->method.doc ? text_from_host(t, as_host_function(self)->method.doc)
                                              : VALUE_NONE;
}

static Value function_qualname(Thread *t, Value self) {
    const HostFunction *function = as_host_function(self);
    return function->owner ? str_printf(t, "%s.%S", function->owner->name, function->name)
                           : retain(function->name);
}

static const Attribute function_attributes[] = {
    MEMBER("__name__", HostFunction, name),
    MEMBER("__module__", HostFunction, module_name),
    MEMBER("__text_signature__", HostFunction, signature),
    GETTER("__qualname__", function_qualname),
    GETTER("__doc__", function_doc),
    {0},
};

// Having `__get__` is also how `inspect` knows a native function.
static Value function_stay_unbound(Thread *t, Value self, Value instance, Value owner) {
    return retain(self);
}

#define HOST_FUNCTION_SLOTS                                                                              \
    .size = sizeof(HostFunction), .fields = FIELDS(HostFunction, name, defaults), .repr = function_repr, \
    .attributes = function_attributes

static const Type host_function_type = {
    STATIC_TYPE(host_function_type, "ouro.HostFunction"),
    HOST_FUNCTION_SLOTS,
    .flags = TYPE_WEAKREFS,
    .call = function_call,
    .descriptor_get = function_stay_unbound,
};

static const Type host_method_type = {
    STATIC_TYPE(host_method_type, "ouro.HostMethod"),
    HOST_FUNCTION_SLOTS,
    .flags = TYPE_WEAKREFS | TYPE_BINDS_SELF,
    .call = method_call,
    .descriptor_get = method_bind,
};

// ---- Signatures. The compiler reads them, so they mean just what they mean in Python.

static Value python_function_like(Thread *t, Span parameters) {
    BUFFER(source, &t->allocator);
    buffer_printf(&source, "lambda %.*s: 0", (int)parameters.size, parameters.data);
    OWNED Value filename = source.failed ? VALUE_ERROR : str_from_c(t, "<signature>");
    OWNED Value code = filename ? compile_text(t, buffer_span(&source),
                                               &(CompileOptions){.filename = filename, .mode = COMPILE_EVAL})
                                : VALUE_ERROR;
    OWNED Value globals = code ? dict_new(t) : VALUE_ERROR;
    OWNED Value model = globals ? vm_run_code(t, code, globals, globals, VALUE_EMPTY) : VALUE_ERROR;
    if (!model || (is_function(model) && !(function_code(model)->flags & CODE_VARKEYWORDS)))
        return take(&model);
    return raise_value_error(t, "a host function cannot have the parameters (%s)",
                             source.data + strlen("lambda "));
}

static Value default_peek(const Function *model, size_t index, Value name) {
    size_t positional = as_code(model->code)->argument_count,
           given = model->defaults ? tuple_length(model->defaults) : 0;
    if (index < positional)
        return index + given >= positional ? tuple_peek(model->defaults, index + given - positional)
                                           : VALUE_EMPTY;
    return model->keyword_defaults ? dict_peek_name(model->keyword_defaults, name) : VALUE_EMPTY;
}

static bool read_parameters(Thread *t, HostFunction *function, const Function *model) {
    Code *code = as_code(model->code);
    const CodeBody *body = code_body(t, code);
    size_t count = code->argument_count + code->keyword_only_count;
    function->defaults = body ? list_with_capacity(t, count) : VALUE_ERROR;
    if (!function->defaults) return false;
    object_untrack(as_object(function->defaults));  // Out of reach of `gc.get_objects`.
    function->names = retain(body->local_names);
    function->positional_count = code->argument_count;
    function->plain_count = code->keyword_only_count ? SIZE_MAX : count;
    Parameter *next = function->parameters;
    for (size_t i = 0; i <= count; i++) {
        if (i == code->argument_count && (code->flags & CODE_VARARGS))
            *next++ = (Parameter){"args", NULL, PASS_REST};
        if (i == count) break;
        Value name = tuple_peek(function->names, i), fallback = default_peek(model, i, name);
        Passing passing = i < code->positional_only_count ? PASS_POS
                          : i < code->argument_count      ? PASS_ARG
                                                          : PASS_KEY;
        *next++ = (Parameter){str_text(name), fallback ? "" : NULL, passing};
        list_append(t, function->defaults, fallback ? fallback : VALUE_NONE);
    }
    function->method.parameter_count = (uint8_t)(next - function->parameters);
    return true;
}

Value host_function_new(Thread *t, const OuroFunction *table, const OuroClass *owner, Value module_name) {
    if (!check_given(t, table) || !check_given(t, table->signature) || !check_given(t, table->callback))
        return VALUE_ERROR;
    const char *open = strchr(table->signature, '('), *close = strrchr(table->signature, ')');
    if (!open || open == table->signature || close < open || close[1])
        return raise_value_error(t, "a signature must look like 'name(parameters)'");
    Span parameters = {open + 1, (size_t)(close - open - 1)};
    OWNED Value model = python_function_like(t, parameters);
    if (!model) return VALUE_ERROR;
    size_t count = function_code(model)->argument_count + function_code(model)->keyword_only_count;
    if (count > MOST_PARAMETERS)
        return raise_value_error(t, "a host function can have at most %d parameters", MOST_PARAMETERS);

    HostFunction *function =
        object_new(t, owner ? &host_method_type : &host_function_type, (count + 2) * sizeof(Parameter));
    OWNED Value result = as_value(function);
    OWNED Value name =
        function ? str_decode(t, (Span){table->signature, (size_t)(open - table->signature)}, NULL, NULL)
                 : VALUE_ERROR;
    if (!name || !(function->name = str_intern(t, name))) return VALUE_ERROR;
    function->module_name = retain(module_name);
    function->callback = table->callback;
    function->data = table->data;
    function->owner = owner;
    function->method =
        (Method){.name = str_text(function->name), .doc = table->doc, .parameters = function->parameters};
    function->signature =
        str_printf(t, "(%s%s%s", owner ? "$self" : "", owner && parameters.size ? ", " : "", open + 1);
    return function->signature && read_parameters(t, function, as_function(model)) ? take(&result)
                                                                                   : VALUE_ERROR;
}

// ---- Modules

Value module_name_of(Thread *t, Value module) {
    if (module == VALUE_NONE) return VALUE_NONE;
    return is_module(module) ? get_attribute(t, module, NAME(__name__))
                             : raise_type_error(t, "expected a module, not %T", module);
}

OuroValue ouro_module(Ouro *ouro, const char *name) {
    ENTER(ouro);
    OWNED Value key = name_from_host(t, name);
    OWNED Value module = key ? module_new(t, key) : VALUE_ERROR;
    return module ? handle_steal(caller, dict_set_default(t, t->vm->modules, key, module)) : 0;
}

static Value add_function(const Caller *caller, OuroValue handle, const OuroFunction *table) {
    Thread *t = caller->thread;
    OWNED Value module = handle_value(caller, handle);
    OWNED Value module_name = module ? module_name_of(t, module) : VALUE_ERROR;
    OWNED Value function = module_name ? host_function_new(t, table, NULL, module_name) : VALUE_ERROR;
    bool is_added = function && (module == VALUE_NONE ||
                                 set_attribute(t, module, host_function_name_peek(function), function));
    return is_added ? take(&function) : VALUE_ERROR;
}

OuroValue ouro_function(Ouro *ouro, OuroValue module, const OuroFunction *function) {
    ENTER(ouro);
    return handle_steal(caller, add_function(caller, module, function));
}

bool ouro_functions(Ouro *ouro, OuroValue module, const OuroFunction *functions) {
    ENTER(ouro);
    if (!check_given(t, functions)) return false;
    while (functions->signature && succeeded(add_function(caller, module, functions))) functions++;
    return !functions->signature;
}
