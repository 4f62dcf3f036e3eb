// The `_functools` module, with reduce and cmp_to_key.
#include "modules/functools/functools.h"

#include "types/function.h"

Value bind_like_function(Thread *t, Value self, Value instance, Value owner) {
    return instance && instance != VALUE_NONE ? bound_method_new(t, self, instance) : retain(self);
}

FUNCTION(functools_reduce, "reduce",
         "Fold the items from the left with function, starting from initial if given.", POS(Value, function),
         POS(Value, iterable), ARG_OR(Value, initial, VALUE_EMPTY)) {
    if (!is_iterable(iterable)) return raise_type_error(t, "reduce() arg 2 must support iteration");
    OWNED Value total = retain(initial);
    ITERATION(items, t, iterable);
    while (iteration_next(t, &items)) {
        replace_steal(&total, total ? CALL(t, function, total, items.item) : take(&items.item));
        if (!total) return VALUE_ERROR;
    }
    if (error_pending(t)) return VALUE_ERROR;
    return total ? take(&total) : raise_type_error(t, "reduce() of empty iterable with no initial value");
}

// ---- cmp_to_key

typedef struct KeyWrapper {
    Object header;
    Value function, object;
} KeyWrapper;

static const Type key_wrapper_type;

static Value key_wrapper_new(Thread *t, Value function, Value object) {
    KeyWrapper *key = object_new(t, &key_wrapper_type, 0);
    if (key) *key = (KeyWrapper){key->header, retain(function), retain(object)};
    return as_value(key);
}

METHOD(key_wrapper_call, "K", "", ARG(Value, obj)) {
    return key_wrapper_new(t, ((KeyWrapper *)self)->function, obj);
}

static Value key_wrapper_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_exactly(other, &key_wrapper_type))
        return raise_type_error(t, "other argument must be K instance");
    OWNED Value left = retain(((KeyWrapper *)self)->object);
    OWNED Value right = retain(((KeyWrapper *)other)->object);
    if (!left || !right) return raise_attribute_error(t, "object");
    OWNED Value order = CALL(t, ((KeyWrapper *)self)->function, left, right);
    return order ? compare(t, order, SMALL_INT(0), op) : VALUE_ERROR;
}

static Value key_wrapper_signature(Thread *t, Value self) { return str_from_c(t, "(obj)"); }

static const Type key_wrapper_type = {
    STATIC_TYPE(key_wrapper_type, "functools.KeyWrapper"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(KeyWrapper),
    .fields = FIELDS(KeyWrapper, function, object),
    .call = key_wrapper_call_entry,
    .hash = hash_refuse,
    .compare = key_wrapper_compare,
    .attributes = ATTRIBUTES(WRITABLE_MEMBER("obj", KeyWrapper, object),
                             GETTER("__text_signature__", key_wrapper_signature)),
};

FUNCTION(functools_cmp_to_key, "cmp_to_key", "Turn a three-way comparison into a key function.",
         ARG(Value, mycmp)) {
    return key_wrapper_new(t, mycmp, VALUE_EMPTY);
}

static bool fill(Thread *t, Value module) { return module_add_steal(t, module, "Placeholder", PLACEHOLDER); }

MODULE(_functools, .doc = "The native parts of the functools module.",
       .functions = METHODS(&functools_reduce_method, &functools_cmp_to_key_method),
       .types = TYPES(&partial_type, &placeholder_type, &lru_cache_type), .fill = fill);
