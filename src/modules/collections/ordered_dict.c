// OrderedDict. A dict's own table keeps the order and can move an entry to either end, so this adds only
// the methods, and a count of changes that lets an iterator notice a reordering.
#include "modules/collections/collections.h"
#include "types/dict/slots.h"
#include "types/iterators.h"
#include "types/keys.h"

typedef struct OrderedDict {
    Dict dict;
    Value attributes;
    size_t changes;
} OrderedDict;

static size_t *changes_of(Value self) { return &((OrderedDict *)self)->changes; }
static bool is_ordered_dict(Value v) { return is_instance(v, &ordered_dict_type); }
static Value raise_mutated(Thread *t) {
    return raise_runtime_error(t, "OrderedDict mutated during iteration");
}

// ---- Iterators

typedef struct OrderedIterator {
    DictIterator base;
    size_t changes;
} OrderedIterator;

static const DictEntry *iterator_step(Thread *t, Value self) {
    DictIterator *iterator = (DictIterator *)self;
    Value dict = iterator->dict;
    const DictEntry *entry = NULL;
    if (!dict || iterator->remaining == 0) {
        // A change after the last item goes unremarked.
    } else if (*changes_of(dict) != ((OrderedIterator *)self)->changes) {
        raise_mutated(t);
    } else if (dict_length(dict) != iterator->length) {
        raise_runtime_error(t, "OrderedDict changed size during iteration");
    } else {
        iterator->remaining--;
        entry = iterator->backwards ? dict_entry_before(dict, &iterator->position)
                                    : dict_entry_after(dict, &iterator->position);
    }
    if (!entry) clear(&iterator->dict);
    return entry;
}

static Value iterator_next_part(Thread *t, Value self) {
    const DictEntry *entry = iterator_step(t, self);
    return entry ? dict_entry_part(t, entry, ((DictIterator *)self)->part) : VALUE_EMPTY;
}

static int iterator_next_pair(Thread *t, Value self, Value pair[2]) {
    if (((DictIterator *)self)->part != DICT_ITEMS) return -1;
    const DictEntry *entry = iterator_step(t, self);
    if (!entry) return 0;
    pair[0] = retain(entry->key);
    pair[1] = retain(entry->value);
    return 1;
}

METHOD(ordered_iterator_reduce, "__reduce__", REDUCE_DOC) {
    return reduction_to_items_steal(t, items_left_in(t, self));
}

static const Type ordered_iterator_type = {
    STATIC_TYPE(ordered_iterator_type, "odict_iterator"),
    ITERATOR_SLOTS(OrderedIterator, base.dict, base.dict, iterator_next_part),
    .flags = TYPE_CONTAINER,
    .next_pair = iterator_next_pair,
    .methods = METHODS(&ordered_iterator_reduce_method),
};

static Value iterator_new(Thread *t, Value dict, DictPart part, bool backwards) {
    OrderedIterator *iterator = object_new(t, &ordered_iterator_type, 0);
    if (!iterator) return VALUE_ERROR;
    dict_iterator_start(&iterator->base, dict, part, backwards);
    iterator->changes = *changes_of(dict);
    return as_value(iterator);
}

static Value ordered_iter(Thread *t, Value self) { return iterator_new(t, self, DICT_KEYS, false); }

METHOD(ordered_reversed, "__reversed__", "Return an iterator over the keys, last first.") {
    return iterator_new(t, self, DICT_KEYS, true);
}

// ---- Views

#define VIEW(name, part, ...)                                                                               \
    static Value name##_iter(Thread *t, Value self) {                                                       \
        return iterator_new(t, ((DictView *)self)->dict, part, false);                                      \
    }                                                                                                       \
    METHOD(ordered_##name##_reversed, "__reversed__", "Return an iterator that starts with the last.") {    \
        return iterator_new(t, ((DictView *)self)->dict, part, true);                                       \
    }                                                                                                       \
    static const Type name##_type = {STATIC_TYPE(name##_type, "odict_" #name), .base = &dict_##name##_type, \
                                     .iter = name##_iter,                                                   \
                                     .methods = METHODS(&ordered_##name##_reversed_method), __VA_ARGS__};   \
    METHOD(ordered_##name, #name, "Return a live view of the " #name ".") {                                 \
        return dict_view_new(t, &name##_type, self);                                                        \
    }

VIEW(keys, DICT_KEYS, DICT_SET_VIEW_SLOTS, .sequence.contains = dict_keys_contains)
VIEW(items, DICT_ITEMS, DICT_SET_VIEW_SLOTS, .sequence.contains = dict_items_contains)
VIEW(values, DICT_VALUES, DICT_VIEW_SLOTS)

// ---- Changing. Whatever adds items goes through `__setitem__`, which a subclass may override.

static bool ordered_set(Thread *t, Value self, Value key, Value value) {
    size_t before = dict_length(self);
    bool ok = dict_set_slot(t, self, key, value);
    *changes_of(self) += dict_length(self) != before;
    return ok;
}

static bool copy_keys_from(Thread *t, Value self, Value keys, Value source) {
    ITERATION(each, t, keys);
    while (iteration_next(t, &each)) {
        OWNED Value value = get_item(t, source, each.item);
        if (!value || !set_item(t, self, each.item, value)) return false;
    }
    return !error_pending(t);
}

static bool update_from(Thread *t, Value self, Value source) {
    if (is_exact_dict(source)) {
        OWNED Value items = mapping_items(t, source);
        return items && store_pairs(t, self, items, set_item);
    }
    OWNED Value method = VALUE_EMPTY;
    int has_keys = find_attribute(t, source, NAME(keys), &method);
    if (has_keys < 0 || (!has_keys && find_attribute(t, source, NAME(items), &method) < 0)) return false;
    OWNED Value each = method ? call0(t, method) : retain(source);
    return each && (has_keys ? copy_keys_from(t, self, each, source) : store_pairs(t, self, each, set_item));
}

static Value update_from_arguments(Thread *t, Value self, Value source, Keywords keywords) {
    if (source && !update_from(t, self, source)) return VALUE_ERROR;
    for (size_t i = 0; i < keyword_count(keywords.names); i++) {
        if (!set_item(t, self, tuple_peek(keywords.names, i), keywords.values[i])) return VALUE_ERROR;
    }
    return VALUE_NONE;
}

METHOD(ordered_init, "OrderedDict", "", POS_OR(Value, other, VALUE_EMPTY), KEYWORDS(kwargs)) {
    return update_from_arguments(t, self, other, kwargs);
}

METHOD(ordered_update, "update", "Add the items of a mapping or of an iterable of pairs, then the keywords.",
       POS_OR(Value, other, VALUE_EMPTY), KEYWORDS(kwargs)) {
    return update_from_arguments(t, self, other, kwargs);
}

CLASS_METHOD(ordered_fromkeys, "fromkeys", "Return a new one that maps each item of iterable to value.",
             ARG(Value, iterable), ARG_OR(Value, value, VALUE_NONE)) {
    return dict_fromkeys_method.entry(t, self, VALUES(iterable, value), VALUE_EMPTY);
}

METHOD(ordered_setdefault, "setdefault", "Return the value of key, first storing default if there is none.",
       ARG(Value, key), ARG_OR(Value, default_, VALUE_NONE)) {
    int found = contains(t, self, key);
    if (found) return found < 0 ? VALUE_ERROR : get_item(t, self, key);
    return set_item(t, self, key, default_) ? retain(default_) : VALUE_ERROR;
}

METHOD(ordered_pop, "pop", "Remove key and return its value; without one, return default or raise KeyError.",
       ARG(Value, key), ARG_OR(Value, default_, VALUE_EMPTY)) {
    Value value;
    int found = dict_remove(t, self, key, &value);
    *changes_of(self) += found > 0;
    if (found) return value;
    return default_ ? retain(default_) : raise_key_error(t, key);
}

METHOD(ordered_popitem, "popitem", "Remove and return the last (key, value) pair, or the first.",
       ARG_OR(Bool, last, true)) {
    if (dict_length(self) == 0) return raise_error(t, &key_error_type, "dictionary is empty");
    ++*changes_of(self);
    return dict_pop_item(t, self, last);
}

METHOD(ordered_move_to_end, "move_to_end", "Make key the last, or the first. Raise KeyError if it is absent.",
       ARG(Value, key), ARG_OR(Bool, last, true)) {
    // The key that was used last is the likeliest to be used again.
    if (last && dict_place_hinted(self, key, dict_length(self) ? as_dict(self)->table->used - 1 : 0))
        return VALUE_NONE;
    Hash hash = key_hash(t, key);
    DictEntry *entry = hash == -1 ? NULL : dict_find(t, self, key, hash);
    if (!entry) return error_pending(t) ? VALUE_ERROR : raise_key_error(t, key);
    if (entry == dict_outer_entry(self, last)) return VALUE_NONE;
    ++*changes_of(self);
    return none_if(dict_move_entry(t, self, entry, last));
}

METHOD(ordered_clear, "clear", "Remove all the items.") {
    ++*changes_of(self);
    dict_clear(self);
    return VALUE_NONE;
}

// ---- The rest

METHOD(ordered_copy, "copy", "Return a copy, of the same class.") {
    OWNED Value copy = call0(t, as_value(type_of(self)));
    if (!copy) return VALUE_ERROR;
    if (is_exactly(self, &ordered_dict_type))
        return dict_copy_entries(t, copy, self) ? take(&copy) : VALUE_ERROR;
    OWNED Value keys = dict_part_list(t, self, DICT_KEYS);
    return keys && copy_keys_from(t, copy, keys, self) ? take(&copy) : VALUE_ERROR;
}

static Value ordered_or(Thread *t, Value left, Value right) {
    if (!is_dict(left) || !is_dict(right)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value result = CALL(t, as_value(type_of(is_ordered_dict(left) ? left : right)), left);
    return result && update_from(t, result, right) ? take(&result) : VALUE_ERROR;
}

static Value ordered_or_in_place(Thread *t, Value self, Value other) {
    return update_from(t, self, other) ? retain(self) : VALUE_ERROR;
}

static int have_same_order(Thread *t, Value left, Value right) {
    size_t changes = *changes_of(left) + *changes_of(right);
    for (DictCursor mine = {0}, theirs = {0};;) {
        bool has_mine = dict_next(left, &mine), has_theirs = dict_next(right, &theirs);
        if (!has_mine || !has_theirs) return has_mine == has_theirs;
        OWNED Value first = retain(mine.key);
        OWNED Value second = retain(theirs.key);
        int equal = poll_step(t) ? keys_equal(t, first, second) : -1;
        if (equal >= 0 && changes != *changes_of(left) + *changes_of(right)) {
            raise_mutated(t);
            return -1;
        }
        if (equal <= 0) return equal;
    }
}

static Value ordered_compare(Thread *t, Value self, Value other, Comparison op) {
    Value result = dict_compare(t, self, other, op);
    if (result != bool_from(op == COMPARE_EQ) || !is_ordered_dict(other)) return result;
    int same = have_same_order(t, self, other);
    return same < 0 ? VALUE_ERROR : bool_from(same == (op == COMPARE_EQ));
}

static Value ordered_repr(Thread *t, Value self) {
    const char *name = type_short_name(type_of(self));
    if (dict_length(self) == 0) return str_printf(t, "%s()", name);
    int shown = repr_enter(t, self);
    if (shown) return shown < 0 ? VALUE_ERROR : str_from_c(t, "...");
    OWNED Value items = CALL(t, as_value(&dict_type), self);
    Value text = items ? str_printf(t, "%s(%R)", type_short_name(type_of(self)), items) : VALUE_ERROR;
    repr_leave(t, self);
    return text;
}

METHOD(ordered_reduce, "__reduce__", REDUCE_DOC) {
    OWNED Value state = object_get_state(t, self);
    return state ? mapping_reduction(t, self, EMPTY_TUPLE, state) : VALUE_ERROR;
}

const Type ordered_dict_type = {
    STATIC_TYPE(ordered_dict_type, "collections.OrderedDict"),
    DICT_SLOTS(TYPE_WEAKREFS),
    .base = &dict_type,
    .size = sizeof(OrderedDict),
    .dict_offset = offsetof(OrderedDict, attributes),
    .init = &ordered_init_method,
    .repr = ordered_repr,
    .compare = ordered_compare,
    .iter = ordered_iter,
    .number = {.binary[BINARY_OR] = ordered_or, .in_place[BINARY_OR] = ordered_or_in_place},
    .mapping = {.get = dict_get_slot, .set = ordered_set},
    .methods =
        METHODS(&ordered_fromkeys_method, &ordered_setdefault_method, &ordered_pop_method,
                &ordered_popitem_method, &ordered_move_to_end_method, &ordered_keys_method,
                &ordered_values_method, &ordered_items_method, &ordered_update_method, &ordered_clear_method,
                &ordered_copy_method, &ordered_reversed_method, &ordered_reduce_method),
    .attributes = ATTRIBUTES(GETTER_SETTER("__dict__", generic_get_dict, generic_set_dict)),
    .doc = "A dict whose order can be changed, and matters when two are compared.",
};
