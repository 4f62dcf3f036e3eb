// The `_collections` module, with defaultdict and the counting behind Counter.
#include "modules/collections/collections.h"

#include "types/dict/slots.h"
#include "types/iterators.h"
#include "types/keys.h"
#include "types/sequence.h"
#include "types/tuple_slots.h"

typedef struct DefaultDict {
    Dict dict;
    Value factory;
} DefaultDict;

static const Type default_dict_type;

static Value factory_of(Value self) { return retain_or_none(((DefaultDict *)self)->factory); }

METHOD(default_dict_missing, "__missing__", "Store default_factory() under key, and return it.",
       POS(Value, key)) {
    OWNED Value factory = factory_of(self);
    if (factory == VALUE_NONE) return raise_key_error(t, key);
    OWNED Value value = call0(t, factory);
    return value && set_item(t, self, key, value) ? take(&value) : VALUE_ERROR;
}

static Value default_dict_get(Thread *t, Value self, Value key) {
    if (!is_exactly(self, &default_dict_type)) return dict_get_slot(t, self, key);
    Value value = dict_peek(t, self, key);
    return value || error_pending(t) ? retain(value) : default_dict_missing_body(t, self, key);
}

METHOD(default_dict_init, "defaultdict", "", POS_OR(Value, default_factory, VALUE_NONE), REST(args),
       KEYWORDS(kwargs)) {
    if (default_factory != VALUE_NONE && !is_callable(default_factory)) {
        return raise_type_error(t, "first argument must be callable or None");
    }
    replace(&((DefaultDict *)self)->factory, default_factory);
    return dict_init_method.entry(t, self, args.items, args.count, kwargs.names);
}

static Value default_dict_like(Thread *t, Value model, Value items) {
    OWNED Value factory = factory_of(model);
    return CALL(t, as_value(type_of(model)), factory, items);
}

METHOD(default_dict_copy, "copy", "Return a copy with the same factory.") {
    return default_dict_like(t, self, self);
}
METHOD(default_dict_copy_hook, "__copy__", "The same as copy.") { return default_dict_like(t, self, self); }

static Value default_dict_or(Thread *t, Value left, Value right) {
    if (!is_dict(left) || !is_dict(right)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value result = default_dict_like(t, is_instance(left, &default_dict_type) ? left : right, left);
    if (result && !is_dict(result)) return raise_type_error(t, "expected a dict, not %T", result);
    return result && dict_update(t, result, right) ? take(&result) : VALUE_ERROR;
}

static Value default_dict_repr(Thread *t, Value self) {
    OWNED Value items = dict_repr(t, self);
    OWNED Value factory = factory_of(self);
    int shown = items ? repr_enter(t, factory) : -1;
    const char *name = type_short_name(type_of(self));
    if (shown) return shown < 0 ? VALUE_ERROR : str_printf(t, "%s(..., %S)", name, items);
    Value text = str_printf(t, "%s(%R, %S)", name, factory, items);
    repr_leave(t, factory);
    return text;
}

METHOD(default_dict_reduce, "__reduce__", REDUCE_DOC) {
    OWNED Value factory = factory_of(self);
    OWNED Value arguments = tuple_from_values(t, &factory, factory != VALUE_NONE);
    return arguments ? mapping_reduction(t, self, arguments, VALUE_NONE) : VALUE_ERROR;
}

Value mapping_reduction(Thread *t, Value self, Value arguments, Value state) {
    OWNED Value items = call_method0(t, self, NAME(items));
    OWNED Value iterator = items ? get_iterator(t, items) : VALUE_ERROR;
    return iterator ? TUPLE(t, as_value(type_of(self)), arguments, state, VALUE_NONE, iterator) : VALUE_ERROR;
}

static const Type default_dict_type = {
    STATIC_TYPE(default_dict_type, "collections.defaultdict"),
    DICT_SLOTS(0),
    .base = &dict_type,
    .size = sizeof(DefaultDict),
    .fields = FIELDS(DefaultDict, factory, factory),
    .init = &default_dict_init_method,
    .repr = default_dict_repr,
    .compare = dict_compare,
    .iter = dict_iter,
    .number = {.binary[BINARY_OR] = default_dict_or, .in_place[BINARY_OR] = dict_or_in_place},
    .mapping = {.get = default_dict_get, .set = dict_set_slot},
    .methods = METHODS(&default_dict_missing_method, &default_dict_copy_method,
                       &default_dict_copy_hook_method, &default_dict_reduce_method),
    .attributes = ATTRIBUTES(WRITABLE_MEMBER("default_factory", DefaultDict, factory,
                                             .doc = "Makes the value of a missing key, unless it is None.")),
    .doc = "A dict that calls default_factory to make the value of a missing key.",
};

// ---- Counting

static bool inherits_from_dict(Thread *t, Value mapping, Value name) {
    return type_lookup(t, type_of(mapping), name) == type_lookup(t, &dict_type, name);
}

static bool count_in_dict(Thread *t, Value dict, Value key) {
    Hash hash = key_hash(t, key);
    DictEntry *entry = hash == -1 ? NULL : dict_find(t, dict, key, hash);
    if (!entry) return !error_pending(t) && dict_set_hashed(t, dict, key, hash, SMALL_INT(1));
    if (is_small_int(entry->value) && entry->value != SMALL_INT(SMALL_INT_MAX)) {
        entry->value = small_int(small_int_value(entry->value) + 1);
        return true;
    }
    OWNED Value before = retain(entry->value);
    OWNED Value after = binary_operation(t, BINARY_ADD, before, SMALL_INT(1));
    return after && dict_set_hashed(t, dict, key, hash, after);
}

static bool count_in_mapping(Thread *t, Value mapping, Value key) {
    OWNED Value before = CALL_METHOD(t, mapping, NAME(get), key, SMALL_INT(0));
    OWNED Value after = before ? binary_operation(t, BINARY_ADD, before, SMALL_INT(1)) : VALUE_ERROR;
    return after && set_item(t, mapping, key, after);
}

FUNCTION(collections_count_elements, "_count_elements", "Add one to mapping[item] for each item.",
         POS(Value, mapping), POS(Value, iterable)) {
    bool is_plain = is_dict(mapping) && !(as_object(mapping)->flags & OBJECT_SPECIAL) &&
                    inherits_from_dict(t, mapping, NAME(get)) &&
                    inherits_from_dict(t, mapping, NAME(__setitem__));
    ITERATION(keys, t, iterable);
    while (iteration_step(t, &keys)) {
        if (!(is_plain ? count_in_dict : count_in_mapping)(t, mapping, keys.item)) return VALUE_ERROR;
    }
    return none_if(!error_pending(t));
}

MODULE(_collections, .doc = "The native containers of the collections module.",
       .functions = METHODS(&collections_count_elements_method),
       .types = TYPES(&deque_type, &deque_iterator_type, &deque_reverse_iterator_type, &default_dict_type,
                      &ordered_dict_type, &tuple_getter_type));
