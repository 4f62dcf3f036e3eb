// `weakref.proxy`: stands for its object in every operation, for as long as that lives.
#include "types/builtin_types.h"
#include "types/weakref.h"

// The object behind a proxy, or any other value itself.
static Value unwrap(Thread *t, Value v) {
    if (!is_weak_proxy(v)) return retain(v);
    Value object = weak_reference_peek(v);
    return object ? retain(object)
                  : raise_error(t, &reference_error_type, "weakly-referenced object no longer exists");
}

// Declares `object` as what `self` stands for, and returns `failure` if it is dead.
#define UNWRAP(object, self, failure)     \
    OWNED Value object = unwrap(t, self); \
    if (!(object)) return failure

static Value forward_binary(Thread *t, BinaryOperator op, bool in_place, Value left, Value right) {
    UNWRAP(a, left, VALUE_ERROR);
    UNWRAP(b, right, VALUE_ERROR);
    return in_place ? in_place_operation(t, op, a, b) : binary_operation(t, op, a, b);
}

#define AS_FORWARDERS(id, stem, symbol)                                      \
    static Value proxy_##stem(Thread *t, Value left, Value right) {          \
        return forward_binary(t, BINARY_##id, false, left, right);           \
    }                                                                        \
    static Value proxy_in_place_##stem(Thread *t, Value left, Value right) { \
        return forward_binary(t, BINARY_##id, true, left, right);            \
    }
BINARY_OPERATORS(AS_FORWARDERS)

#define FORWARD(name, expression)              \
    static Value name(Thread *t, Value self) { \
        UNWRAP(object, self, VALUE_ERROR);     \
        return expression;                     \
    }
FORWARD(proxy_negate, unary_operation(t, UNARY_NEGATE, object))
FORWARD(proxy_plus, unary_operation(t, UNARY_PLUS, object))
FORWARD(proxy_invert, unary_operation(t, UNARY_INVERT, object))
FORWARD(proxy_abs, unary_operation(t, UNARY_ABS, object))
FORWARD(proxy_index, number_index(t, object))
FORWARD(proxy_to_int, int_from_object(t, object))
FORWARD(proxy_to_float, float_from_object(t, object))
FORWARD(proxy_str, object_str(t, object))
FORWARD(proxy_iter, get_iterator(t, object))
FORWARD(proxy_next, is_iterator(object)
                        ? iterator_next(t, object)
                        : raise_type_error(t, "Weakref proxy referenced a non-iterator '%T' object", object))

static Value proxy_modular_power(Thread *t, Value base, Value exponent, Value modulus) {
    UNWRAP(a, base, VALUE_ERROR);
    UNWRAP(b, exponent, VALUE_ERROR);
    UNWRAP(c, modulus, VALUE_ERROR);
    return modular_power(t, a, b, c);
}

static int proxy_truth(Thread *t, Value self) {
    UNWRAP(object, self, -1);
    return is_true(t, object);
}

static ptrdiff_t proxy_length(Thread *t, Value self) {
    UNWRAP(object, self, -1);
    return object_length(t, object);
}

static int proxy_contains(Thread *t, Value self, Value item) {
    UNWRAP(object, self, -1);
    return contains(t, object, item);
}

static Value proxy_get_item(Thread *t, Value self, Value key) {
    UNWRAP(object, self, VALUE_ERROR);
    UNWRAP(real_key, key, VALUE_ERROR);
    return get_item(t, object, real_key);
}

static bool proxy_set_item(Thread *t, Value self, Value key, Value value) {
    UNWRAP(object, self, false);
    return set_item(t, object, key, value);
}

static Value proxy_get_attribute(Thread *t, Value self, Value name) {
    UNWRAP(object, self, VALUE_ERROR);
    return get_attribute(t, object, name);
}

static bool proxy_set_attribute(Thread *t, Value self, Value name, Value value) {
    UNWRAP(object, self, false);
    return set_attribute(t, object, name, value);
}

static Value proxy_compare(Thread *t, Value self, Value other, Comparison op) {
    UNWRAP(left, self, VALUE_ERROR);
    UNWRAP(right, other, VALUE_ERROR);
    return compare(t, left, right, op);
}

static Value proxy_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    UNWRAP(object, self, VALUE_ERROR);
    return call(t, object, args, count, names);
}

static Value proxy_repr(Thread *t, Value self) {
    OWNED Value object = retain(weak_reference_peek(self));
    if (!object) return str_printf(t, "<weakproxy at %p; dead>", (void *)self);
    return str_printf(t, "<weakproxy at %p; to '%#T' at %p>", (void *)self, object, (void *)object);
}

METHOD(proxy_bytes, "__bytes__", "") {
    UNWRAP(object, self, VALUE_ERROR);
    return call_method0(t, object, NAME(__bytes__));
}

METHOD(weak_proxy_reversed, "__reversed__", "") {
    UNWRAP(object, self, VALUE_ERROR);
    return call_method0(t, object, NAME(__reversed__));
}

#define AS_BINARY_SLOT(id, stem, symbol) proxy_##stem,
#define AS_IN_PLACE_SLOT(id, stem, symbol) BINARY_##id == BINARY_DIVMOD ? NULL : proxy_in_place_##stem,

// clang-format off
#define PROXY_SLOTS                                                      \
    .flags = TYPE_CONTAINER,                                             \
    .size = sizeof(WeakReference),                                       \
    .fields = FIELDS(WeakReference, callback, callback),                 \
    .clear = weak_reference_clear,                                       \
    .get_attribute = proxy_get_attribute,                                \
    .set_attribute = proxy_set_attribute,                                \
    .repr = proxy_repr,                                                  \
    .str = proxy_str,                                                    \
    .hash = hash_refuse,                                                 \
    .compare = proxy_compare,                                            \
    .iter = proxy_iter,                                                  \
    .next = proxy_next,                                                  \
    .number = {                                                          \
        .binary = {BINARY_OPERATORS(AS_BINARY_SLOT)},                    \
        .in_place = {BINARY_OPERATORS(AS_IN_PLACE_SLOT)},                \
        .unary = {proxy_negate, proxy_plus, proxy_invert, proxy_abs},    \
        .modular_power = proxy_modular_power,                            \
        .truth = proxy_truth,                                            \
        .index = proxy_index,                                            \
        .to_int = proxy_to_int,                                          \
        .to_float = proxy_to_float,                                      \
    },                                                                   \
    .sequence = {.length = proxy_length, .contains = proxy_contains},    \
    .mapping = {.get = proxy_get_item, .set = proxy_set_item}
// clang-format on

const Type weak_proxy_type = {
    STATIC_TYPE(weak_proxy_type, "weakref.ProxyType"),
    PROXY_SLOTS,
    .methods = METHODS(&proxy_bytes_method, &weak_proxy_reversed_method),
};

const Type weak_callable_proxy_type = {
    STATIC_TYPE(weak_callable_proxy_type, "weakref.CallableProxyType"),
    PROXY_SLOTS,
    .call = proxy_call,
};
