// The iterators and the views of a dict.
#include "types/builtin_types.h"
#include "types/dict/slots.h"
#include "types/iterators.h"
#include "types/keys.h"
#include "types/set/table.h"

// ---- Iterators

static const DictEntry *iterator_step(Thread *t, DictIterator *iterator) {
    Value dict = iterator->dict;
    if (!dict) return NULL;
    if (unlikely(dict_length(dict) != iterator->length)) {
        iterator->length = UINT32_MAX;  // It fails from now on.
        raise_runtime_error(t, "dictionary changed size during iteration");
        return NULL;
    }
    const DictEntry *entry = unlikely(iterator->backwards) ? dict_entry_before(dict, &iterator->position)
                                                           : dict_entry_after(dict, &iterator->position);
    if (likely(entry && iterator->remaining)) {
        iterator->remaining--;
        return entry;
    }
    if (entry) raise_runtime_error(t, "dictionary keys changed during iteration");
    clear(&iterator->dict);
    return NULL;
}

static NOINLINE Value next_in_any_case(Thread *t, DictIterator *iterator) {
    const DictEntry *entry = iterator_step(t, iterator);
    return entry ? dict_entry_part(t, entry, iterator->part) : VALUE_EMPTY;
}

static Value dict_iterator_next(Thread *t, Value self) {
    DictIterator *iterator = (DictIterator *)self;
    const DictEntry *entry = iterator->part == DICT_ITEMS ? NULL : dict_iterator_quick_step(iterator);
    return likely(entry) ? retain(iterator->part == DICT_KEYS ? entry->key : entry->value)
                         : next_in_any_case(t, iterator);
}

static int dict_iterator_next_pair(Thread *t, Value self, Value pair[2]) {
    const DictEntry *entry = dict_iterator_quick_step((DictIterator *)self);
    if (unlikely(!entry) && !(entry = iterator_step(t, (DictIterator *)self))) return 0;
    pair[0] = retain(entry->key);
    pair[1] = retain(entry->value);
    return 1;
}

static void dict_iterator_dealloc(Value self) {
    release(((DictIterator *)self)->dict);
    object_free(self);
}

METHOD(dict_iterator_length_hint, "__length_hint__", LENGTH_HINT_DOC) {
    const DictIterator *iterator = (DictIterator *)self;
    return small_int(iterator->dict && dict_length(iterator->dict) == iterator->length ? iterator->remaining
                                                                                       : 0);
}

METHOD(dict_iterator_reduce, "__reduce__", REDUCE_DOC) {
    return reduction_to_items_steal(t, items_left_in(t, self));
}

static const Method *const iterator_methods[] = {&dict_iterator_length_hint_method,
                                                 &dict_iterator_reduce_method, NULL};

#define ITERATOR_TYPE(backwards, part, name)                                \
    [backwards][part] = {                                                   \
        STATIC_TYPE(dict_iterator_types[backwards][part], name),            \
        ITERATOR_SLOTS(DictIterator, dict, dict, dict_iterator_next),       \
        .flags = TYPE_CONTAINER,                                            \
        .dealloc = dict_iterator_dealloc,                                   \
        .next_pair = (part) == DICT_ITEMS ? dict_iterator_next_pair : NULL, \
        .methods = iterator_methods,                                        \
    }

const Type dict_iterator_types[2][3] = {
    ITERATOR_TYPE(false, DICT_KEYS, "dict_keyiterator"),
    ITERATOR_TYPE(false, DICT_VALUES, "dict_valueiterator"),
    ITERATOR_TYPE(false, DICT_ITEMS, "dict_itemiterator"),
    ITERATOR_TYPE(true, DICT_KEYS, "dict_reversekeyiterator"),
    ITERATOR_TYPE(true, DICT_VALUES, "dict_reversevalueiterator"),
    ITERATOR_TYPE(true, DICT_ITEMS, "dict_reverseitemiterator"),
};

void dict_iterator_start(DictIterator *iterator, Value dict, DictPart part, bool backwards) {
    iterator->dict = retain(dict);
    iterator->position = backwards ? dict_end(dict) : 0;
    iterator->length = iterator->remaining = as_dict(dict)->length;
    iterator->part = part;
    iterator->backwards = backwards;
}

Value dict_iterator_new(Thread *t, Value dict, DictPart part, bool backwards) {
    DictIterator *iterator =
        object_new_raw(t, &dict_iterator_types[backwards][part], POOL_CONTAINERS, sizeof(DictIterator));
    if (!iterator) return VALUE_ERROR;
    dict_iterator_start(iterator, dict, part, backwards);
    object_track(iterator);
    return as_value(iterator);
}

bool dict_append_part(Thread *t, Value list, Value dict, DictPart part) {
    if (dict_length(dict) == 0) return true;
    if (!list_reserve(t, list, dict_length(dict))) return false;
    const DictTable *table = as_dict(dict)->table;
    Value *out = list_items(list) + list_length(list);
    bool is_complete = true;
    for (const DictEntry *entry = table->entries + table->first, *end = table->entries + table->used;
         is_complete && entry < end; entry++) {
        if (!entry->key) continue;
        Value item = dict_entry_part(t, entry, part);
        if ((is_complete = item)) *out++ = item;
    }
    as_list(list)->length = (size_t)(out - list_items(list));
    return is_complete;
}

Value dict_part_list(Thread *t, Value dict, DictPart part) {
    OWNED Value list = list_new(t);
    return list && dict_append_part(t, list, dict, part) ? take(&list) : VALUE_ERROR;
}

// ---- Views

static Value viewed(Value view) { return ((DictView *)view)->dict; }

DictPart dict_view_part(Value view) {
    const Type *type = type_of(view);
    return type == &dict_items_type ? DICT_ITEMS : type == &dict_keys_type ? DICT_KEYS : DICT_VALUES;
}

static bool is_set_view(Value v) { return type_of(v)->compare == dict_view_compare; }

Value dict_view_new(Thread *t, const Type *type, Value dict) {
    DictView *view = object_new_raw(t, type, POOL_CONTAINERS, sizeof(DictView));
    if (!view) return VALUE_ERROR;
    view->dict = retain(dict);
    object_track(view);
    return as_value(view);
}

static void view_dealloc(Value self) {
    release(viewed(self));
    object_free(self);
}

ptrdiff_t dict_view_length(Thread *t, Value self) { return (ptrdiff_t)dict_length(viewed(self)); }
static Value view_iter(Thread *t, Value self) {
    return dict_iterator_new(t, viewed(self), dict_view_part(self), false);
}
static Value view_mapping(Thread *t, Value self) { return mapping_proxy_new(t, viewed(self)); }

METHOD(view_reversed, "__reversed__", "Return an iterator that starts with the newest.") {
    return dict_iterator_new(t, viewed(self), dict_view_part(self), true);
}

Value dict_view_repr(Thread *t, Value self) {
    int shown = repr_enter(t, self);
    if (shown) return shown < 0 ? VALUE_ERROR : str_from_c(t, "...");
    OWNED Value items = list_from_iterable(t, self);
    Value text = items ? str_printf(t, "%T(%R)", self, items) : VALUE_ERROR;
    repr_leave(t, self);
    return text;
}

int dict_keys_contains(Thread *t, Value self, Value key) { return dict_contains(t, viewed(self), key); }

int dict_items_contains(Thread *t, Value self, Value item) {
    if (!is_tuple(item) || tuple_length(item) != 2) return 0;
    OWNED Value value = retain(dict_peek(t, viewed(self), tuple_peek(item, 0)));
    if (!value) return error_pending(t) ? -1 : 0;
    return keys_equal(t, value, tuple_peek(item, 1));
}

// ---- Views as sets

// Whether `container` answers `wanted` for any of `items`.
static int any_contained(Thread *t, Value items, Value container, bool wanted) {
    ITERATION(each, t, items);
    while (iteration_next(t, &each)) {
        int found = contains(t, container, each.item);
        if (found < 0 || found == wanted) return found < 0 ? -1 : 1;
    }
    return error_pending(t) ? -1 : 0;
}

Value dict_view_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_any_set(other) && !is_set_view(other)) return VALUE_NOT_IMPLEMENTED;
    ptrdiff_t mine = dict_view_length(t, self), theirs = object_length(t, other);
    if (theirs < 0) return VALUE_ERROR;
    bool negated = op == COMPARE_NE;
    if ((negated || op == COMPARE_EQ) && is_exactly(self, &dict_items_type) &&
        is_exactly(other, &dict_items_type))
        return dict_compare(t, viewed(self), viewed(other), op);
    if (!order_satisfies(THREE_WAY(mine, theirs), negated ? COMPARE_EQ : op)) return bool_from(negated);
    int lacks =
        op >= COMPARE_GT ? any_contained(t, other, self, false) : any_contained(t, self, other, false);
    return lacks < 0 ? VALUE_ERROR : bool_from(lacks == negated);
}

// Makes a set of `left`, and applies `update` to it.
static Value combine(Thread *t, Value left, Value right, bool (*update)(Thread *, Value, Value)) {
    bool is_plain_keys = is_exactly(left, &dict_keys_type) && is_exact_dict(viewed(left));
    OWNED Value result = set_new(t, &set_type, is_plain_keys ? viewed(left) : left);
    return result && update(t, result, right) ? take(&result) : VALUE_ERROR;
}

Value dict_view_subtract(Thread *t, Value left, Value right) {
    return combine(t, left, right, set_remove_all);
}
Value dict_view_or(Thread *t, Value left, Value right) { return combine(t, left, right, set_update); }

static bool add_items_if(Thread *t, Value set, Value items, Value view, bool wanted) {
    ITERATION(each, t, items);
    while (iteration_next(t, &each)) {
        int found = contains(t, view, each.item);
        if (found < 0 || (found == wanted && !set_add(t, set, each.item))) return false;
    }
    return !error_pending(t);
}

Value dict_view_xor(Thread *t, Value left, Value right) {
    if (!is_instance(left, &dict_items_type) || !is_instance(right, &dict_items_type)) {
        return combine(t, left, right, set_toggle_all);
    }
    // The items that both have need not be hashable.
    OWNED Value result = set_new(t, &set_type, VALUE_EMPTY);
    bool ok =
        result && add_items_if(t, result, right, left, false) && add_items_if(t, result, left, right, false);
    return ok ? take(&result) : VALUE_ERROR;
}

Value dict_view_and(Thread *t, Value left, Value right) {
    Value view = is_set_view(left) ? left : right, other = is_set_view(left) ? right : left;
    ptrdiff_t length = dict_view_length(t, view);
    if (is_exactly(other, &set_type) && (size_t)length <= set_length(other)) {
        return CALL_METHOD(t, other, NAME(intersection), view);
    }
    bool swap = is_set_view(other) && dict_view_length(t, other) > length;
    OWNED Value result = set_new(t, &set_type, VALUE_EMPTY);
    bool ok = result && add_items_if(t, result, swap ? view : other, swap ? other : view, true);
    return ok ? take(&result) : VALUE_ERROR;
}

METHOD(view_isdisjoint, "isdisjoint", "Tell whether the view and other have nothing in common.",
       POS(Value, other)) {
    if (self == other) return bool_from(dict_view_length(t, self) == 0);
    ptrdiff_t theirs = is_any_set(other) || is_set_view(other) ? object_length(t, other) : 0;
    if (theirs < 0) return VALUE_ERROR;
    int shared = theirs > dict_view_length(t, self) ? any_contained(t, self, other, true)
                                                    : any_contained(t, other, self, true);
    return shared < 0 ? VALUE_ERROR : bool_from(!shared);
}

static const Attribute view_attributes[] = {GETTER("mapping", view_mapping), {0}};

#define OWN_VIEW_SLOTS                                                                  \
    .dealloc = view_dealloc, .fields = FIELDS(DictView, dict, dict), .iter = view_iter, \
    .attributes = view_attributes

const Type dict_keys_type = {
    STATIC_TYPE(dict_keys_type, "dict_keys"),
    DICT_SET_VIEW_SLOTS,
    OWN_VIEW_SLOTS,
    .sequence.contains = dict_keys_contains,
    .methods = METHODS(&view_isdisjoint_method, &view_reversed_method),
};

const Type dict_items_type = {
    STATIC_TYPE(dict_items_type, "dict_items"),
    DICT_SET_VIEW_SLOTS,
    OWN_VIEW_SLOTS,
    .sequence.contains = dict_items_contains,
    .methods = METHODS(&view_isdisjoint_method, &view_reversed_method),
};

const Type dict_values_type = {
    STATIC_TYPE(dict_values_type, "dict_values"),
    DICT_VIEW_SLOTS,
    OWN_VIEW_SLOTS,
    .methods = METHODS(&view_reversed_method),
};
