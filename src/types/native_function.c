// Built-in functions and bound built-in methods, and the signatures that `inspect` reads from them.
#include "types/native_descriptors.h"
#include "types/type/class.h"

// ---- Signatures

// Matches `macro(argument)`.
static bool read_macro_call(const char *text, const char *macro, Span *argument) {
    size_t size = strlen(macro);
    if (strncmp(text, macro, size) != 0 || text[size] != '(') return false;
    *argument = (Span){text + size + 1, strlen(text) - size - 2};
    return true;
}

static bool is_number(const char *text) { return strspn(text, "-+.e0123456789") == strlen(text); }

static void append_default(Buffer *out, const char *text) {
    static const struct {
        const char *in_c, *in_python;
    } spellings[] = {
        {"VALUE_NONE", "None"}, {"NULL", "None"},         {"VALUE_TRUE", "True"},
        {"true", "True"},       {"VALUE_FALSE", "False"}, {"false", "False"},
        {"EMPTY_STR", "''"},    {"EMPTY_TUPLE", "()"},    {"PTRDIFF_MAX", "sys.maxsize"},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (strcmp(text, spellings[i].in_c) != 0) continue;
        buffer_append_c(out, spellings[i].in_python);
        return;
    }
    Span inner;
    if (read_macro_call(text, "SMALL_INT", &inner) || read_macro_call(text, "small_int", &inner) ||
        read_macro_call(text, "str_from_latin1", &inner)) {
        buffer_append_span(out, inner);
    } else if (read_macro_call(text, "SHOWN_AS", &inner)) {
        const char *shown = strstr(text, ", ") + 2;
        buffer_append(out, shown, (size_t)(inner.data + inner.size - shown));
    } else if (read_macro_call(text, "NAME", &inner)) {
        buffer_printf(out, "'%.*s'", (int)inner.size, inner.data);
    } else if (text[0] == '"') {
        buffer_printf(out, "'%.*s'", (int)strlen(text) - 2, text + 1);
    } else if (text[0] == '0' && text[1] >= '0' && text[1] <= '7') {
        buffer_printf(out, "0o%s", text + 1);
    } else {
        buffer_append_c(out, is_number(text) ? text : "<unrepresentable>");
    }
}

static void append_item(Buffer *out, const char *text) {
    if (out->size > 1) buffer_append_c(out, ", ");
    buffer_append_c(out, text);
}

Value method_signature(Thread *t, const Method *method, const char *receiver) {
    static const char *const prefixes[] = {"", "", "", "*", "**"};
    BUFFER(out, &t->allocator);
    buffer_append_byte(&out, '(');
    if (receiver) append_item(&out, receiver);
    bool needs_slash = receiver != NULL;
    bool needs_star = true;
    for (size_t i = 0; i < method->parameter_count; i++) {
        const Parameter *parameter = &method->parameters[i];
        if (needs_slash && parameter->passing != PASS_POS) append_item(&out, "/");
        if (needs_star && parameter->passing == PASS_KEY) append_item(&out, "*");
        needs_slash = parameter->passing == PASS_POS;
        needs_star = parameter->passing < PASS_KEY;
        append_item(&out, prefixes[parameter->passing]);
        buffer_append_span(&out, parameter_name(parameter));
        if (!parameter->default_text) continue;
        buffer_append_byte(&out, '=');
        append_default(&out, parameter->default_text);
    }
    if (needs_slash) append_item(&out, "/");
    buffer_append_byte(&out, ')');
    return str_from_buffer(t, &out);
}

Value doc_from_c(Thread *t, const char *doc) { return doc && *doc ? str_from_c(t, doc) : VALUE_NONE; }

// ---- The type

static const NativeFunction *as_native(Value v) { return (const NativeFunction *)v; }

Value native_function_new(Thread *t, const Method *method, Value self, Value module_name) {
    NativeFunction *function =
        object_new_raw(t, &native_function_type, POOL_CONTAINERS, sizeof(NativeFunction));
    if (!function) return VALUE_ERROR;
    function->method = method;
    function->self = retain(self);
    function->module_name = retain(module_name);
    object_track(function);
    return as_value(function);
}

static void native_dealloc(Value self) {
    NativeFunction function = *as_native(self);
    object_free(self);
    release(function.self);
    release(function.module_name);
}

static Value native_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    return as_native(self)->method->entry(t, as_native(self)->self, args, count, names);
}

static bool is_bound_method(Value v) { return as_native(v)->self && !is_module(as_native(v)->self); }

static Value native_repr(Thread *t, Value self) {
    const NativeFunction *function = as_native(self);
    if (!is_bound_method(self)) return str_printf(t, "<built-in function %s>", function->method->name);
    return str_printf(t, "<built-in method %s of %T object at %p>", function->method->name, function->self,
                      (void *)function->self);
}

static Hash native_hash(Thread *t, Value self) {
    return hash_identity(as_native(self)->self ^ as_value(as_native(self)->method));
}

static Value native_compare(Thread *t, Value self, Value other, Comparison op) {
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !is_exactly(other, &native_function_type))
        return VALUE_NOT_IMPLEMENTED;
    bool are_same = as_native(self)->method == as_native(other)->method &&
                    as_native(self)->self == as_native(other)->self;
    return bool_from(are_same == (op == COMPARE_EQ));
}

static Value get_name(Thread *t, Value self) { return str_from_c(t, as_native(self)->method->name); }
static Value get_doc(Thread *t, Value self) { return doc_from_c(t, as_native(self)->method->doc); }

static Value get_qualname(Thread *t, Value self) {
    if (!is_bound_method(self)) return get_name(t, self);
    Value receiver = as_native(self)->self;
    return descriptor_qualname(t, is_type(receiver) ? as_type(receiver) : type_of(receiver),
                               as_native(self)->method->name);
}

static Value get_self(Thread *t, Value self) {
    return as_native(self)->method->kind == METHOD_STATIC ? VALUE_NONE
                                                          : retain_or_none(as_native(self)->self);
}

static Value get_signature(Thread *t, Value self) {
    const Method *method = as_native(self)->method;
    if (method->kind == METHOD_STATIC || !as_native(self)->self) return method_signature(t, method, NULL);
    if (method->kind == METHOD_CLASS || method == &create_wrapper_method)
        return method_signature(t, method, "$type");
    return method_signature(t, method, is_bound_method(self) ? "$self" : "$module");
}

METHOD(native_reduce, "__reduce__", "Return what pickle needs.") {
    return is_bound_method(self) ? descriptor_reduce(t, as_native(self)->self, as_native(self)->method->name)
                                 : get_name(t, self);
}

const Type native_function_type = {
    STATIC_TYPE(native_function_type, "builtin_function_or_method"),
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS,
    .size = sizeof(NativeFunction),
    .dealloc = native_dealloc,
    .fields = FIELDS(NativeFunction, self, module_name),
    .call = native_call,
    .repr = native_repr,
    .hash = native_hash,
    .compare = native_compare,
    .methods = METHODS(&native_reduce_method),
    .attributes =
        ATTRIBUTES(WRITABLE_MEMBER("__module__", NativeFunction, module_name), GETTER("__doc__", get_doc),
                   GETTER("__name__", get_name), GETTER("__qualname__", get_qualname),
                   GETTER("__self__", get_self), GETTER("__text_signature__", get_signature)),
};
