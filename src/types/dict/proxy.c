// mappingproxy: a read-only view of any mapping.
#include "types/builtin_types.h"

typedef struct MappingProxy {
    Object header;
    Value mapping;
} MappingProxy;

static Value proxied(Value proxy) { return ((MappingProxy *)proxy)->mapping; }
static Value unwrapped(Value v) { return is_exactly(v, &mapping_proxy_type) ? proxied(v) : v; }

// Proxies can be nested to any depth.
static bool can_forward(Thread *t) { return check_stack(t, " in a mappingproxy"); }

Value mapping_proxy_new(Thread *t, Value mapping) {
    if (!is_mapping(mapping) || is_list(mapping) || is_tuple(mapping)) {
        return raise_type_error(t, "mappingproxy() argument must be a mapping, not %T", mapping);
    }
    MappingProxy *proxy = object_new(t, &mapping_proxy_type, 0);
    if (proxy) proxy->mapping = retain(mapping);
    return as_value(proxy);
}

METHOD(proxy_create, "mappingproxy", "", ARG(Value, mapping)) { return mapping_proxy_new(t, mapping); }

static ptrdiff_t proxy_length(Thread *t, Value self) {
    return can_forward(t) ? object_length(t, proxied(self)) : -1;
}
static Value proxy_get(Thread *t, Value self, Value key) {
    return can_forward(t) ? get_item(t, proxied(self), key) : VALUE_ERROR;
}
static int proxy_contains(Thread *t, Value self, Value key) {
    return can_forward(t) ? contains(t, proxied(self), key) : -1;
}
static Value proxy_iter(Thread *t, Value self) {
    return can_forward(t) ? get_iterator(t, proxied(self)) : VALUE_ERROR;
}
static Hash proxy_hash(Thread *t, Value self) { return can_forward(t) ? object_hash(t, proxied(self)) : -1; }
static Value proxy_str(Thread *t, Value self) { return object_str(t, proxied(self)); }
static Value proxy_repr(Thread *t, Value self) { return str_printf(t, "mappingproxy(%R)", proxied(self)); }

static Value proxy_compare(Thread *t, Value self, Value other, Comparison op) {
    return can_forward(t) ? compare(t, proxied(self), other, op) : VALUE_ERROR;
}

static Value proxy_or(Thread *t, Value left, Value right) {
    return can_forward(t) ? binary_operation(t, BINARY_OR, unwrapped(left), unwrapped(right)) : VALUE_ERROR;
}

static Value proxy_or_in_place(Thread *t, Value self, Value other) {
    return raise_type_error(t, "'|=' is not supported by %T; use '|' instead", self);
}

static Value forward(Thread *t, Value self, Value name, const Value *args, size_t count) {
    return can_forward(t) ? call_method(t, proxied(self), name, args, count) : VALUE_ERROR;
}

METHOD(proxy_get, "get", "Return the value of key, or default if there is none.", POS(Value, key),
       POS_OR(Value, default_, VALUE_NONE)) {
    return forward(t, self, NAME(get), VALUES(key, default_));
}
METHOD(proxy_keys, "keys", "Return a view of the keys.") { return forward(t, self, NAME(keys), NULL, 0); }
METHOD(proxy_values, "values", "Return a view of the values.") {
    return forward(t, self, NAME(values), NULL, 0);
}
METHOD(proxy_items, "items", "Return a view of the items.") { return forward(t, self, NAME(items), NULL, 0); }
METHOD(proxy_copy, "copy", "Return a copy of the mapping.") { return forward(t, self, NAME(copy), NULL, 0); }
METHOD(proxy_reversed, "__reversed__", "Return an iterator over the keys, backwards.") {
    return forward(t, self, NAME(__reversed__), NULL, 0);
}

const Type mapping_proxy_type = {
    STATIC_TYPE(mapping_proxy_type, "mappingproxy"),
    .flags = TYPE_CONTAINER | TYPE_MAPPING,
    .size = sizeof(MappingProxy),
    .fields = FIELDS(MappingProxy, mapping, mapping),
    .create = &proxy_create_method,
    .repr = proxy_repr,
    .str = proxy_str,
    .hash = proxy_hash,
    .compare = proxy_compare,
    .iter = proxy_iter,
    .number = {.binary[BINARY_OR] = proxy_or, .in_place[BINARY_OR] = proxy_or_in_place},
    .sequence = {.length = proxy_length, .contains = proxy_contains},
    .mapping = {.get = proxy_get},
    .methods = METHODS(&proxy_get_method, &proxy_keys_method, &proxy_values_method, &proxy_items_method,
                       &proxy_copy_method, &proxy_reversed_method, &class_getitem_method),
    .doc = "A read-only view of a mapping.",
};
