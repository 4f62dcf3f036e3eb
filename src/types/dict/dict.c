// The dict type and its methods. Its storage is in table.c, and its views and iterators in views.c.
#include "types/builtin_types.h"
#include "types/dict/slots.h"
#include "types/iterators.h"
#include "types/keys.h"
#include "types/sequence.h"
#include "types/set/table.h"

Value raise_key_error(Thread *t, Value key) { return raise_with(t, &key_error_type, key); }

bool dict_set_steal(Thread *t, Value dict, Value key, Value value) {
    OWNED Value held = value;
    return held && dict_set(t, dict, key, held);
}

bool dict_set_c_steal(Thread *t, Value dict, const char *name, Value value) {
    OWNED Value held = value;
    OWNED Value key = held ? str_intern_c(t, name) : VALUE_ERROR;
    return key && dict_set(t, dict, key, held);
}

bool dict_next(Value dict, DictCursor *cursor) {
    const DictEntry *entry = dict_entry_after(dict, &cursor->position);
    if (!entry) return false;
    cursor->key = entry->key;
    cursor->value = entry->value;
    return true;
}

// ---- Merging

// Whether the entries are what iterating over it would give.
static bool iterates_as_dict(Value v) { return is_dict(v) && type_of(v)->iter == dict_iter; }

static bool merge_item(Thread *t, Value dict, Value key, Hash hash, Value value, MergeMode mode) {
    if (mode != MERGE_OVERWRITE) {
        if (dict_find(t, dict, key, hash)) return mode == MERGE_KEEP || raise_key_error(t, key);
        if (error_pending(t)) return false;
    }
    return dict_set_hashed(t, dict, key, hash, value);
}

static bool merge_dict(Thread *t, Value dict, Value source, MergeMode mode) {
    size_t length = dict_length(source), position = 0;
    if (dict == source || length == 0) return true;
    if (dict_length(dict) == 0) return dict_copy_entries(t, dict, source);
    if (length > dict_length(dict) && !dict_reserve(t, dict, length)) return false;
    for (const DictEntry *entry; (entry = dict_entry_after(source, &position));) {
        const Value *twin = dict_place_hinted(dict, entry->key, (uint32_t)position - 1);
        if (twin && *twin == entry->value && mode != MERGE_REFUSE) continue;
        OWNED Value key = retain(entry->key);
        OWNED Value value = retain(entry->value);
        if (!merge_item(t, dict, key, dict_entry_hash(source, entry), value, mode)) return false;
        if (dict_length(source) != length) return raise_runtime_error(t, "dict mutated during update");
        if (!poll_step(t)) return false;
    }
    return true;
}

bool dict_merge(Thread *t, Value dict, Value mapping, MergeMode mode) {
    if (iterates_as_dict(mapping)) return merge_dict(t, dict, mapping, mode);
    OWNED Value keys = mapping_keys(t, mapping);
    if (!keys) return false;
    ITERATION(each, t, keys);
    while (iteration_next(t, &each)) {
        int present = mode == MERGE_OVERWRITE ? 0 : dict_contains(t, dict, each.item);
        if (present < 0) return false;
        if (present && mode == MERGE_REFUSE) return raise_key_error(t, each.item);
        if (!present && !dict_set_steal(t, dict, each.item, get_item(t, mapping, each.item))) return false;
    }
    return !error_pending(t);
}

static Value read_pair(Thread *t, Value item, size_t number) {
    OWNED Value pair =
        is_iterable(item) ? tuple_from_iterable(t, item) : raise_type_error(t, "object is not iterable");
    if (!pair) {
        if (error_matches(t, &type_error_type)) {
            error_add_note(t, "Cannot convert dictionary update sequence element #%zu to a sequence", number);
        }
        return VALUE_ERROR;
    }
    if (tuple_length(pair) == 2) return take(&pair);
    return raise_value_error(t, "dictionary update sequence element #%zu has length %zu; 2 is required",
                             number, tuple_length(pair));
}

// Makes room for the keys to come. They may all be equal, so a long list is not taken at its word.
static bool reserve_for(Thread *t, Value dict, Value sequence) {
    enum { MOST_RESERVED = 4096 };
    return !is_exact_dict(dict) || dict_length(dict) || !is_exact_list_or_tuple(sequence) ||
           dict_reserve(t, dict, MIN(sequence_length(sequence), (size_t)MOST_RESERVED));
}

static bool store_listed_pairs(Thread *t, Value mapping, Value pairs, ItemStore store) {
    if (!reserve_for(t, mapping, pairs)) return false;
    ITERATION(each, t, pairs);
    while (iteration_step(t, &each)) {
        bool is_plain = is_exact_tuple(each.item) && tuple_length(each.item) == 2;
        if (!is_plain) replace_steal(&each.item, read_pair(t, each.item, (size_t)each.index - 1));
        if (!each.item || !store(t, mapping, tuple_peek(each.item, 0), tuple_peek(each.item, 1)))
            return false;
    }
    return !error_pending(t);
}

bool store_pairs(Thread *t, Value mapping, Value pairs, ItemStore store) {
    if (is_exact_list_or_tuple(pairs)) return store_listed_pairs(t, mapping, pairs, store);
    OWNED Value iterator = get_iterator(t, pairs);
    if (!iterator) return false;
    for (size_t number = 0; poll_step(t); number++) {
        const Type *type = type_of(iterator);
        Value both[2];
        int status = type->next_pair ? type->next_pair(t, iterator, both) : -1;
        if (status == 0) return reached_end(t);
        if (status < 0) {
            OWNED Value item = type->next(t, iterator);
            if (!item) return reached_end(t);
            OWNED Value pair = read_pair(t, item, number);
            if (!pair) return false;
            values_copy(both, tuple_items(pair), 2);
        }
        bool stored = store(t, mapping, both[0], both[1]);
        values_release(both, 2);
        if (!stored) return false;
    }
    return false;
}

bool dict_update(Thread *t, Value dict, Value mapping_or_pairs) {
    int has_keys = is_exact_dict(mapping_or_pairs) ? 1
                   : is_exact_list_or_tuple(mapping_or_pairs)
                       ? 0
                       : has_attribute(t, mapping_or_pairs, NAME(keys));
    if (has_keys < 0) return false;
    return has_keys ? dict_merge(t, dict, mapping_or_pairs, MERGE_OVERWRITE)
                    : store_pairs(t, dict, mapping_or_pairs, dict_set);
}

Value dict_copy(Thread *t, Value dict) {
    OWNED Value copy = dict_new(t);
    return copy && dict_copy_entries(t, copy, dict) ? take(&copy) : VALUE_ERROR;
}

// As `dict_copy`, but through the methods of a subclass that iterates in its own way.
static Value copy_as_seen(Thread *t, Value dict) {
    OWNED Value copy = dict_new(t);
    if (copy && dict_length(dict) == 0) return take(&copy);
    return copy && dict_merge(t, copy, dict, MERGE_OVERWRITE) ? take(&copy) : VALUE_ERROR;
}

static Value list_from_method(Thread *t, Value mapping, Value name) {
    OWNED Value result = call_method0(t, mapping, name);
    if (!result) return VALUE_ERROR;
    if (is_iterable(result)) return list_from_iterable(t, result);
    return raise_type_error(t, "%T.%S() returned a non-iterable (type %T)", mapping, name, result);
}

Value mapping_keys(Thread *t, Value mapping) {
    return is_exact_dict(mapping) ? dict_part_list(t, mapping, DICT_KEYS)
                                  : list_from_method(t, mapping, NAME(keys));
}

Value mapping_items(Thread *t, Value mapping) {
    return is_exact_dict(mapping) ? dict_part_list(t, mapping, DICT_ITEMS)
                                  : list_from_method(t, mapping, NAME(items));
}

// ---- Slots

ptrdiff_t dict_length_slot(Thread *t, Value self) { return (ptrdiff_t)dict_length(self); }

Value dict_get_slot(Thread *t, Value self, Value key) {
    Value value = dict_peek(t, self, key);
    if (likely(value) || error_pending(t)) return retain(value);
    if (!is_exact_dict(self)) {
        value = call_special(t, self, NAME(__missing__), &key, 1);
        if (value || error_pending(t)) return value;
    }
    return raise_key_error(t, key);
}

bool dict_set_slot(Thread *t, Value self, Value key, Value value) {
    if (value) return dict_set(t, self, key, value);
    int found = dict_remove(t, self, key, NULL);
    return found ? found > 0 : raise_key_error(t, key);
}

static bool append_entries(Thread *t, Buffer *out, Value dict) {
    Span separator = SPAN("");
    for (DictCursor at = {0}; dict_next(dict, &at); separator = SPAN(", ")) {
        OWNED Value key = retain(at.key);
        OWNED Value value = retain(at.value);
        buffer_append_span(out, separator);
        if (!buffer_append_repr(t, out, key)) return false;
        buffer_append_span(out, SPAN(": "));
        if (!buffer_append_repr(t, out, value) || out->failed || !poll_step(t)) return false;
    }
    return true;
}

Value dict_repr(Thread *t, Value self) {
    int shown = repr_enter(t, self);
    if (shown) return shown < 0 ? VALUE_ERROR : str_from_c(t, "{...}");
    BUFFER(out, &t->allocator);
    buffer_append_byte(&out, '{');
    bool ok = append_entries(t, &out, self);
    repr_leave(t, self);
    if (!ok) return VALUE_ERROR;
    buffer_append_byte(&out, '}');
    return str_from_buffer(t, &out);
}

static int dicts_equal(Thread *t, Value left, Value right) {
    if (dict_length(left) != dict_length(right)) return 0;
    if (!check_stack(t, " in comparison")) return -1;
    size_t position = 0;
    for (const DictEntry *entry; (entry = dict_entry_after(left, &position));) {
        // Dicts that were built alike have each key in the same place.
        const Value *twin = dict_place_hinted(right, entry->key, (uint32_t)position - 1);
        if (twin && *twin == entry->value) continue;
        OWNED Value key = retain(entry->key);
        OWNED Value mine = retain(entry->value);
        const DictEntry *match = twin ? &as_dict(right)->table->entries[position - 1]
                                      : dict_find(t, right, key, dict_entry_hash(left, entry));
        if (!match) return error_pending(t) ? -1 : 0;
        OWNED Value theirs = retain(match->value);
        int equal = poll_step(t) ? keys_equal(t, mine, theirs) : -1;
        if (equal <= 0) return equal;
    }
    return 1;
}

Value dict_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_dict(other) || (op != COMPARE_EQ && op != COMPARE_NE)) return VALUE_NOT_IMPLEMENTED;
    int equal = dicts_equal(t, self, other);
    return equal < 0 ? VALUE_ERROR : bool_from(equal == (op == COMPARE_EQ));
}

Value dict_iter(Thread *t, Value self) { return dict_iterator_new(t, self, DICT_KEYS, false); }

static Value dict_or(Thread *t, Value left, Value right) {
    if (!is_dict(left) || !is_dict(right)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value result = copy_as_seen(t, left);
    return result && dict_update(t, result, right) ? take(&result) : VALUE_ERROR;
}

Value dict_or_in_place(Thread *t, Value self, Value other) {
    return dict_update(t, self, other) ? retain(self) : VALUE_ERROR;
}

// ---- Methods

static bool update_from_arguments(Thread *t, Value dict, Value source, Keywords keywords) {
    if (source && !dict_update(t, dict, source)) return false;
    size_t count = keyword_count(keywords.names);
    if (count > dict_length(dict) && !dict_reserve(t, dict, count)) return false;
    for (size_t i = 0; i < count; i++) {
        if (!dict_set(t, dict, tuple_peek(keywords.names, i), keywords.values[i])) return false;
    }
    return true;
}

METHOD(dict_init, "dict", "", POS_OR(Value, iterable, VALUE_EMPTY), KEYWORDS(kwargs)) {
    return none_if(update_from_arguments(t, self, iterable, kwargs));
}

static Value dict_construct(Thread *t, Value self, const Value *args, size_t count, Value names) {
    OWNED Value dict = dict_with_capacity(t, count ? 0 : keyword_count(names));
    return dict && dict_init_entry(t, dict, args, count, names) ? take(&dict) : VALUE_ERROR;
}

METHOD(dict_update, "update", "Add the items of a mapping or of an iterable of pairs, then the keywords.",
       POS_OR(Value, other, VALUE_EMPTY), KEYWORDS(kwargs)) {
    return none_if(update_from_arguments(t, self, other, kwargs));
}

// A dict or a set already knows the hashes of its keys.
static bool store_keys(Thread *t, Value dict, Value source, Value value) {
    size_t position = 0;
    if (!dict_reserve(t, dict, is_dict(source) ? dict_length(source) : set_length(source))) return false;
    while (poll_step(t)) {
        Hash hash;
        OWNED Value key = retain(hashed_key_next_peek(source, &position, &hash));
        if (!key) return true;
        if (!dict_set_hashed(t, dict, key, hash, value)) return false;
    }
    return false;
}

CLASS_METHOD(dict_fromkeys, "fromkeys", "Return a new dict that maps each item of iterable to value.",
             POS(Value, iterable), POS_OR(Value, value, VALUE_NONE)) {
    OWNED Value result = as_type(self) == &dict_type ? dict_new(t) : call0(t, self);
    if (!result) return VALUE_ERROR;
    if (is_exact_dict(result) && has_hashed_keys(iterable)) {
        return store_keys(t, result, iterable, value) ? take(&result) : VALUE_ERROR;
    }
    ItemStore store = is_exact_dict(result) ? dict_set : set_item;
    if (!reserve_for(t, result, iterable)) return VALUE_ERROR;
    ITERATION(keys, t, iterable);
    while (iteration_step(t, &keys)) {
        if (!store(t, result, keys.item, value)) return VALUE_ERROR;
    }
    return error_pending(t) ? VALUE_ERROR : take(&result);
}

METHOD(dict_get, "get", "Return the value of key, or default if there is none.", POS(Value, key),
       POS_OR(Value, default_, VALUE_NONE)) {
    Value value = dict_peek(t, self, key);
    return retain(value || error_pending(t) ? value : default_);
}

METHOD(dict_setdefault, "setdefault", "Return the value of key, first storing default if there is none.",
       POS(Value, key), POS_OR(Value, default_, VALUE_NONE)) {
    return dict_set_default(t, self, key, default_);
}

METHOD(dict_pop, "pop", "Remove key and return its value; without one, return default or raise KeyError.",
       POS(Value, key), POS_OR(Value, default_, VALUE_EMPTY)) {
    Value value = VALUE_ERROR;
    if (dict_length(self) && dict_remove(t, self, key, &value)) return value;
    return default_ ? retain(default_) : raise_key_error(t, key);
}

Value dict_pop_item(Thread *t, Value dict, bool last) {
    Value pair = tuple_new(t, 2);
    if (!pair) return VALUE_ERROR;
    DictEntry taken = dict_take_entry(t, dict, dict_outer_entry(dict, last));
    tuple_items(pair)[0] = taken.key;
    tuple_items(pair)[1] = taken.value;
    return pair;
}

METHOD(dict_popitem, "popitem", "Remove and return the newest (key, value) pair.") {
    if (dict_length(self) == 0) return raise_error(t, &key_error_type, "popitem(): dictionary is empty");
    return dict_pop_item(t, self, true);
}

METHOD(dict_clear, "clear", "Remove all the items.") {
    dict_clear(self);
    return VALUE_NONE;
}

METHOD(dict_copy, "copy", "Return a new dict of the same items.") { return copy_as_seen(t, self); }
METHOD(dict_keys, "keys", "Return a live, set-like view of the keys.") {
    return dict_view_new(t, &dict_keys_type, self);
}
METHOD(dict_values, "values", "Return a live view of the values.") {
    return dict_view_new(t, &dict_values_type, self);
}
METHOD(dict_items, "items", "Return a live, set-like view of the (key, value) pairs.") {
    return dict_view_new(t, &dict_items_type, self);
}
METHOD(dict_reversed, "__reversed__", "Return an iterator over the keys, newest first.") {
    return dict_iterator_new(t, self, DICT_KEYS, true);
}

// A class empties its own dict. If the collector did, every class in the VM would need a new version.
static void dict_clear_as_garbage(Value self) {
    const Object *dict = as_object(self);
    bool is_of_class = (dict->flags & OBJECT_SPECIAL) && !jit_notice_change(thread_of(dict), self);
    if (!is_of_class || dict->refcount == 0) dict_clear(self);
}

METHOD(dict_getitem, "__getitem__", "Return the value of a key.", POS(Value, key)) {
    return dict_get_slot(t, self, key);
}

METHOD(dict_has_key, "__contains__", "Tell whether it has a key.", POS(Value, key)) {
    return bool_from_status(dict_type.sequence.contains(t, self, key));
}

const Type dict_type = {
    STATIC_TYPE(dict_type, "dict"),
    DICT_SLOTS(0),
    .size = sizeof(Dict),
    .dealloc = dict_dealloc,
    .traverse = dict_traverse,
    .clear = dict_clear_as_garbage,
    .init = &dict_init_method,
    .construct = dict_construct,
    .repr = dict_repr,
    .compare = dict_compare,
    .iter = dict_iter,
    .number = {.binary[BINARY_OR] = dict_or, .in_place[BINARY_OR] = dict_or_in_place},
    .mapping = {.get = dict_get_slot, .set = dict_set_slot},
    .methods = METHODS(&dict_get_method, &dict_setdefault_method, &dict_pop_method, &dict_popitem_method,
                       &dict_keys_method, &dict_values_method, &dict_items_method, &dict_update_method,
                       &dict_fromkeys_method, &dict_clear_method, &dict_copy_method, &dict_reversed_method,
                       &dict_getitem_method, &dict_has_key_method, &class_getitem_method),
    .doc =
        "A mutable mapping that keeps its keys in the order in which they came.\n\n"
        "It starts with the items of a mapping or of an iterable of pairs, and then the keywords.",
};
