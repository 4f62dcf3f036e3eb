// The `function` type: code, with the globals, closure and defaults that it runs with.
#include "types/function.h"

#include "model/heap/collector.h"
#include "types/builtin_types.h"

// Machine code takes a code object's globals and builtins for granted, for as long as it has only had one of
// each.
static void note_namespaces(Thread *t, Code *code, Value globals, Value builtins) {
    if (!code->home) code->home = globals;
    bool roams = code->home != globals && !code->is_roaming;
    bool has_own_builtins = builtins != t->vm->builtins && !code->has_own_builtins;
    if ((roams || has_own_builtins) && code->body && code->body->native)
        jit_discard(t, "code has new globals");
    code->is_roaming |= roams;
    code->has_own_builtins |= has_own_builtins;
}

Value function_new_with(Thread *t, Value code, Value globals, Value builtins, Value module) {
    if (unlikely(as_code(code)->home != globals || builtins != t->vm->builtins))
        note_namespaces(t, as_code(code), globals, builtins);
    Function *self = object_new_raw(t, &function_type, POOL_CONTAINERS, sizeof(Function));
    if (!self) return VALUE_ERROR;
    self->code = retain(code);
    self->globals = retain(globals);
    self->builtins = retain(builtins);
    self->module = retain(module);
    self->closure = self->defaults = self->keyword_defaults = self->dict = VALUE_EMPTY;
    self->name = self->qualname = self->doc = VALUE_EMPTY;
    self->annotations = self->annotate = self->type_parameters = VALUE_EMPTY;
    object_track(self);
    return as_value(self);
}

Value function_new(Thread *t, Value code, Value globals) {
    Value builtins = dict_peek_name(globals, NAME(__builtins__));
    if (!builtins) builtins = vm_builtins_peek(t);
    if (is_module(builtins) && module_dict_peek(builtins)) builtins = module_dict_peek(builtins);
    return function_new_with(t, code, globals, builtins, dict_peek_name(globals, NAME(__name__)));
}

static Value function_name_peek(Value self) {
    return as_function(self)->name ? as_function(self)->name : function_code(self)->name;
}
Value function_qualname_peek(Value self) {
    return as_function(self)->qualname ? as_function(self)->qualname : function_code(self)->qualname;
}

bool set_name_field(Thread *t, Value *place, const char *attribute, Value name) {
    if (!name || !is_str(name)) return raise_type_error(t, "%s must be set to a string object", attribute);
    replace(place, name);
    return true;
}

static Value unless_none(Value v) { return v == VALUE_NONE ? VALUE_EMPTY : v; }

// Stores `value`, which is None, missing, or of the kind that `type_flag` names.
static bool set_optional(Thread *t, Value *place, Value value, uint32_t type_flag, const char *complaint) {
    value = unless_none(value);
    if (value && !type_has(value, type_flag)) return raise_type_error(t, "%s", complaint);
    replace(place, value);
    return true;
}

static Value get_name(Thread *t, Value self) { return retain(function_name_peek(self)); }
static Value get_qualname(Thread *t, Value self) { return retain(function_qualname_peek(self)); }
static Value get_code(Thread *t, Value self) { return retain(as_function(self)->code); }
static Value get_defaults(Thread *t, Value self) { return retain_or_none(as_function(self)->defaults); }
static Value get_keyword_defaults(Thread *t, Value self) {
    return retain_or_none(as_function(self)->keyword_defaults);
}
static Value get_annotate(Thread *t, Value self) { return retain_or_none(as_function(self)->annotate); }
static bool set_name(Thread *t, Value self, Value name) {
    return set_name_field(t, &as_function(self)->name, "__name__", name);
}
static bool set_qualname(Thread *t, Value self, Value name) {
    return set_name_field(t, &as_function(self)->qualname, "__qualname__", name);
}

static Value get_doc(Thread *t, Value self) {
    if (!as_function(self)->doc) as_function(self)->doc = code_docstring(t, function_code(self));
    return retain(as_function(self)->doc);
}

static bool set_doc(Thread *t, Value self, Value doc) {
    replace(&as_function(self)->doc, doc ? doc : VALUE_NONE);
    return true;
}

static bool set_code(Thread *t, Value self, Value code) {
    Function *function = as_function(self);
    if (!code || !is_code(code)) return raise_type_error(t, "__code__ must be set to a code object");
    size_t cell_count = function->closure ? tuple_length(function->closure) : 0;
    if (as_code(code)->free_count != cell_count) {
        return raise_value_error(t, "%S() requires a code object with %zu free vars, not %u",
                                 function_name_peek(self), cell_count, as_code(code)->free_count);
    }
    const uint32_t kinds = CODE_GENERATOR | CODE_COROUTINE | CODE_ASYNC_GENERATOR;
    if (((function_code(self)->flags ^ as_code(code)->flags) & kinds) &&
        !warn(t, &deprecation_warning_type, 1,
              "Assigning a code object of non-matching type is deprecated (e.g., from a generator to a plain "
              "function)")) {
        return false;
    }
    if (function_code(self)->body && function_code(self)->body->native)
        jit_discard(t, "a function has new code");
    note_namespaces(t, as_code(code), function->globals, function->builtins);
    // These were the old code's only by default, and must stay.
    if (!succeeded(get_doc(t, self))) return false;
    replace(&function->name, function_name_peek(self));
    replace(&function->qualname, function_qualname_peek(self));
    replace(&function->code, code);
    return true;
}

static bool set_defaults(Thread *t, Value self, Value defaults) {
    return set_optional(t, &as_function(self)->defaults, defaults, TYPE_IS_TUPLE,
                        "__defaults__ must be set to a tuple object");
}

static bool set_keyword_defaults(Thread *t, Value self, Value defaults) {
    return set_optional(t, &as_function(self)->keyword_defaults, defaults, TYPE_IS_DICT,
                        "__kwdefaults__ must be set to a dict object");
}

static Value get_annotations(Thread *t, Value self) {
    Function *function = as_function(self);
    if (function->annotations) return retain(function->annotations);
    OWNED Value annotate = retain(function->annotate);
    OWNED Value annotations = annotate ? CALL(t, annotate, small_int(1)) : dict_new(t);
    if (!annotations) return VALUE_ERROR;
    if (!is_dict(annotations))
        return raise_type_error(t, "__annotate__ returned non-dict of type '%T'", annotations);
    replace(&function->annotations, annotations);
    return take(&annotations);
}

static bool set_annotations(Thread *t, Value self, Value annotations) {
    if (!set_optional(t, &as_function(self)->annotations, annotations, TYPE_IS_DICT,
                      "__annotations__ must be set to a dict object"))
        return false;
    clear(&as_function(self)->annotate);
    return true;
}

static bool set_annotate(Thread *t, Value self, Value annotate) {
    if (!annotate) return raise_type_error(t, "__annotate__ cannot be deleted");
    if (annotate != VALUE_NONE && !is_callable(annotate))
        return raise_type_error(t, "__annotate__ must be callable or None");
    replace(&as_function(self)->annotate, unless_none(annotate));
    if (annotate != VALUE_NONE) clear(&as_function(self)->annotations);
    return true;
}

static Value get_type_parameters(Thread *t, Value self) {
    return as_function(self)->type_parameters ? retain(as_function(self)->type_parameters) : EMPTY_TUPLE;
}

static bool set_type_parameters(Thread *t, Value self, Value parameters) {
    if (!parameters || !is_tuple(parameters))
        return raise_type_error(t, "__type_params__ must be set to a tuple");
    replace(&as_function(self)->type_parameters, parameters);
    return true;
}

static bool check_closure(Thread *t, const Code *code, Value closure) {
    if (closure == VALUE_NONE)
        return code->free_count == 0 || raise_type_error(t, "arg 5 (closure) must be tuple");
    if (!is_tuple(closure)) return raise_type_error(t, "arg 5 (closure) must be None or tuple");
    if (tuple_length(closure) != code->free_count) {
        return raise_value_error(t, "%S requires closure of length %u, not %zu", code->name, code->free_count,
                                 tuple_length(closure));
    }
    for (size_t i = 0; i < code->free_count; i++) {
        if (!is_exactly(tuple_peek(closure, i), &cell_type))
            return raise_type_error(t, "arg 5 (closure) expected cell, found %T", tuple_peek(closure, i));
    }
    return true;
}

METHOD(function_create, "function", "Make a function from a code object and its globals.", ARG(Value, code),
       ARG(Value, globals), ARG_OR(Value, name, VALUE_NONE), ARG_OR(Value, argdefs, VALUE_NONE),
       ARG_OR(Value, closure, VALUE_NONE), ARG_OR(Value, kwdefaults, VALUE_NONE)) {
    if (!is_code(code)) return raise_type_error(t, "function() argument 'code' must be code, not %T", code);
    if (!is_dict(globals))
        return raise_type_error(t, "function() argument 'globals' must be dict, not %T", globals);
    if (!check_closure(t, as_code(code), closure)) return VALUE_ERROR;
    OWNED Value result = function_new(t, code, globals);
    if (!result) return VALUE_ERROR;
    Function *function = as_function(result);
    function->closure = retain(unless_none(closure));
    bool is_valid =
        set_optional(t, &function->name, name, TYPE_IS_STR, "arg 3 (name) must be None or string") &&
        set_optional(t, &function->defaults, argdefs, TYPE_IS_TUPLE,
                     "arg 4 (defaults) must be None or tuple") &&
        set_optional(t, &function->keyword_defaults, kwdefaults, TYPE_IS_DICT,
                     "arg 6 (kwdefaults) must be None or dict");
    return is_valid ? take(&result) : VALUE_ERROR;
}

static Value function_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    return vm_call_function(t, self, VALUE_EMPTY, args, count, names);
}

static Value function_bind(Thread *t, Value self, Value instance, Value owner) {
    return instance ? bound_method_new(t, self, instance) : retain(self);
}

static Value function_repr(Thread *t, Value self) {
    return str_printf(t, "<function %S at %p>", function_qualname_peek(self), (void *)self);
}

static void function_dealloc(Value self) {
    Function *function = as_function(self);
    Value rare = function->keyword_defaults | function->name | function->qualname | function->doc |
                 function->annotations | function->annotate | function->type_parameters | function->dict;
    if (rare) {
        object_clear(self);
    } else {
        release(function->code);
        release(function->globals);
        release(function->builtins);
        release(function->closure);
        release(function->defaults);
        release(function->module);
    }
    object_free(self);
}

const Type function_type = {
    STATIC_TYPE(function_type, "function"),
    .doc = "A function written in Python.",
    .size = sizeof(Function),
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS | TYPE_BINDS_SELF,
    .dict_offset = offsetof(Function, dict),
    .dealloc = function_dealloc,
    .fields = FIELDS(Function, code, type_parameters),
    .create = &function_create_method,
    .call = function_call,
    .descriptor_get = function_bind,
    .repr = function_repr,
    .attributes =
        ATTRIBUTES(GETTER_SETTER("__name__", get_name, set_name),
                   GETTER_SETTER("__qualname__", get_qualname, set_qualname),
                   GETTER_SETTER("__doc__", get_doc, set_doc), GETTER_SETTER("__code__", get_code, set_code),
                   GETTER_SETTER("__defaults__", get_defaults, set_defaults),
                   GETTER_SETTER("__kwdefaults__", get_keyword_defaults, set_keyword_defaults),
                   GETTER_SETTER("__annotations__", get_annotations, set_annotations),
                   GETTER_SETTER("__annotate__", get_annotate, set_annotate),
                   GETTER_SETTER("__type_params__", get_type_parameters, set_type_parameters),
                   GETTER_SETTER("__dict__", generic_get_dict, generic_set_dict),
                   MEMBER("__globals__", Function, globals), MEMBER("__builtins__", Function, builtins),
                   MEMBER("__closure__", Function, closure), WRITABLE_MEMBER("__module__", Function, module)),
};
