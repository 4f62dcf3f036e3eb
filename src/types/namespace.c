// `types.SimpleNamespace`: nothing but attributes, shown and compared by value.
#include "types/builtin_types.h"

typedef struct Namespace {
    Object header;
    Value dict;
} Namespace;

static bool update(Thread *t, Value self, Value entries) {
    OWNED Value dict = generic_get_dict(t, self);
    return dict && dict_merge(t, dict, entries, MERGE_OVERWRITE);
}

static bool update_by_keywords(Thread *t, Value self, Keywords keywords) {
    OWNED Value entries = keywords_to_dict(t, keywords);
    return entries && update(t, self, entries);
}

Value namespace_new(Thread *t, Value dict) {
    OWNED Value self = as_value(object_new(t, &namespace_type, 0));
    return self && (!dict || update(t, self, dict)) ? take(&self) : VALUE_ERROR;
}

METHOD(namespace_init, "SimpleNamespace", "", POS_OR(Value, mapping_or_iterable, EMPTY_TUPLE),
       KEYWORDS(kwargs)) {
    if (mapping_or_iterable != EMPTY_TUPLE) {
        OWNED Value entries = CALL(t, as_value(&dict_type), mapping_or_iterable);
        for (DictCursor at = {0}; entries && dict_next(entries, &at);) {
            if (!is_str(at.key)) return raise_type_error(t, "keywords must be strings");
        }
        if (!entries || !update(t, self, entries)) return VALUE_ERROR;
    }
    return none_if(update_by_keywords(t, self, kwargs));
}

static Value describe(Thread *t, Value self, const char *name) {
    OWNED Value dict = generic_get_dict(t, self);
    OWNED Value entries = dict ? dict_copy(t, dict) : VALUE_ERROR;
    if (!entries) return VALUE_ERROR;
    BUFFER(out, &t->allocator);
    buffer_printf(&out, "%s(", name);
    const char *separator = "";
    for (DictCursor at = {0}; dict_next(entries, &at);) {
        if (!is_str(at.key) || str_size(at.key) == 0) continue;
        buffer_append_c(&out, separator);
        buffer_append_span(&out, str_span(at.key));
        buffer_append_byte(&out, '=');
        if (!buffer_append_repr(t, &out, at.value)) return VALUE_ERROR;
        separator = ", ";
    }
    buffer_append_byte(&out, ')');
    return str_from_buffer(t, &out);
}

static Value namespace_repr(Thread *t, Value self) {
    const char *name = is_exactly(self, &namespace_type) ? "namespace" : type_of(self)->name;
    int is_nested = repr_enter(t, self);
    if (is_nested) return is_nested < 0 ? VALUE_ERROR : str_printf(t, "%s(...)", name);
    Value text = describe(t, self, name);
    repr_leave(t, self);
    return text;
}

static Value namespace_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_instance(other, &namespace_type)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value left = generic_get_dict(t, self);
    OWNED Value right = left ? generic_get_dict(t, other) : VALUE_ERROR;
    return right ? compare(t, left, right, op) : VALUE_ERROR;
}

METHOD(namespace_reduce, "__reduce__", "Return what pickle needs.") {
    return TUPLE_STEAL(t, retain(as_value(type_of(self))), EMPTY_TUPLE, generic_get_dict(t, self));
}

METHOD(namespace_replace, "__replace__", "Return a copy with the given attributes changed.",
       KEYWORDS(changes)) {
    OWNED Value type = retain(as_value(type_of(self)));
    OWNED Value copy = call0(t, type);
    if (!copy) return VALUE_ERROR;
    if (!is_instance(copy, &namespace_type)) {
        return raise_type_error(t, "expect types.SimpleNamespace type, but %T() returned '%T' object", self,
                                copy);
    }
    OWNED Value dict = generic_get_dict(t, self);
    return dict && update(t, copy, dict) && update_by_keywords(t, copy, changes) ? take(&copy) : VALUE_ERROR;
}

const Type namespace_type = {
    STATIC_TYPE(namespace_type, "types.SimpleNamespace"),
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER,
    .size = sizeof(Namespace),
    .dict_offset = offsetof(Namespace, dict),
    .create = &generic_create_method,
    .init = &namespace_init_method,
    .repr = namespace_repr,
    .hash = hash_refuse,
    .compare = namespace_compare,
    .methods = METHODS(&namespace_reduce_method, &namespace_replace_method),
    .attributes = ATTRIBUTES(GETTER("__dict__", generic_get_dict)),
    .doc = "An object that is only its attributes.",
};
