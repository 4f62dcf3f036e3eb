// The list type. What it shares with tuple is in sequence.c, and sorting is in sort.c.
//
// Releasing an item may run Python code, so every change leaves the list sound before it releases any.
#include "model/passes.h"
#include "types/bytes.h"
#include "types/dict/slots.h"
#include "types/gathering.h"
#include "types/iterators.h"
#include "types/range.h"
#include "types/sequence.h"
#include "types/set/table.h"
#include "types/str.h"

enum { SMALLEST_CAPACITY = 4, DOUBLE_BELOW = 64 };

static const char bad_subscript[] = "list indices must be integers or slices, not %T";

// ---- Storage

Value list_with_capacity(Thread *t, size_t capacity) {
    Value *items = NULL;
    if (capacity && !(items = memory_allocate(t, array_size(0, capacity, sizeof(Value))))) return VALUE_ERROR;
    List *list = object_new_raw(t, &list_type, POOL_CONTAINERS, sizeof(List));
    if (!list) {
        memory_free(items);
        return VALUE_ERROR;
    }
    list->length = 0;
    list->items = items;
    list->capacity = ALIGN_UP(capacity, CELL_UNIT / sizeof(Value));
    object_track(list);
    return as_value(list);
}

static bool set_capacity(Thread *t, List *list, size_t capacity) {
    size_t size = array_size(0, capacity, sizeof(Value));
    bool is_short = list->length <= LONG_RUN && list->capacity <= LONG_RUN;
    Value *items = is_short ? memory_allocate(t, size) : memory_resize(t, list->items, size);
    if (!items) return false;
    if (is_short && list->items) {
        for (size_t i = 0; i < list->length; i += 2) {
            memcpy(items + i, list->items + i, CELL_UNIT);
            __asm__("" : "+r"(items));  // Or the compiler makes this a call.
        }
        heap_free(list->items);
    }
    list->header.bits |= OBJECT_SPECIAL;  // Tells a sort in progress that the list was changed.
    list->items = items;
    list->capacity = ALIGN_UP(capacity, CELL_UNIT / sizeof(Value));
    return true;
}

bool list_reserve(Thread *t, Value list, size_t extra) {
    List *self = as_list(list);
    if (extra <= self->capacity - self->length) return true;
    size_t needed = array_size(self->length, extra, 1);
    size_t grown = self->capacity + (self->capacity < DOUBLE_BELOW ? self->capacity : self->capacity / 2);
    return set_capacity(t, self, MAX(needed, MAX(grown, (size_t)SMALLEST_CAPACITY)));
}

// Gives memory back once three quarters of it are unused. Keeping it is fine too.
static ALWAYS_INLINE void shrink_if_sparse(Thread *t, List *list) {
    if (likely(list->length >= list->capacity / 4 || list->capacity <= LIST_SHRINKS_ABOVE)) return;
    if (!set_capacity(t, list, 2 * list->length + SMALLEST_CAPACITY)) error_catch(t, &memory_error_type);
}

static void list_clear(Value self) {
    List *list = as_list(self), old = *list;
    list->items = NULL;
    list->length = list->capacity = 0;
    values_release(old.items, old.length);
    memory_free(old.items);
}

static void list_dealloc(Value self) {
    values_release(list_items(self), list_length(self));
    memory_free(list_items(self));
    object_free(self);
}

static void list_traverse(Value self, Visitor *visitor) {
    values_visit(visitor, list_items(self), list_length(self));
}

static size_t list_extra_size(Value self) { return as_list(self)->capacity * sizeof(Value); }

// ---- Adding

// There is room for them.
static ALWAYS_INLINE void append_values(Value list, const Value *items, size_t count) {
    if (count) values_copy(list_items(list) + list_length(list), items, count);
    as_list(list)->length += count;
}

Value list_from_values(Thread *t, const Value *items, size_t count) {
    Value list = list_with_capacity(t, count);
    if (list) append_values(list, items, count);
    return list;
}

static bool extend_with_range(Thread *t, Value list, RangeIterator *range) {
    enum { BATCH = 1 << 14 };
    while (range->remaining > 0) {
        if (!list_reserve(t, list, (size_t)range->remaining)) return false;
        int64_t count = MIN(range->remaining, BATCH), first = range->next, step = range->step;
        Value *items = list_items(list) + list_length(list);
        for (int64_t i = 0; i < count; i++) items[i] = small_int(first + i * step);
        as_list(list)->length += (size_t)count;
        range->remaining -= count;
        range->next = (int64_t)((uint64_t)first + (uint64_t)count * (uint64_t)step);
        if (!poll_after(t, (size_t)count)) return false;
    }
    return true;
}

static bool extend_with_rest(Thread *t, Value list, ArrayIterator *iterator) {
    Value source = iterator->sequence;
    size_t count =
        source && iterator->index < sequence_length(source) ? sequence_length(source) - iterator->index : 0;
    if (!list_reserve(t, list, count)) return false;
    if (count) append_values(list, sequence_items(source) + iterator->index, count);
    clear(&iterator->sequence);
    return true;
}

// 1 if `source` is a dict, a view of one or a set, which are read with no iterator; 0 if it is not.
static int extend_with_table(Thread *t, Value list, Value source) {
    const Type *type = type_of(source);
    if (type == &dict_type) return dict_append_part(t, list, source, DICT_KEYS) ? 1 : -1;
    if (type == &dict_keys_type || type == &dict_values_type || type == &dict_items_type) {
        return dict_append_part(t, list, ((DictView *)source)->dict, dict_view_part(source)) ? 1 : -1;
    }
    if (type != &set_type && type != &frozenset_type) return 0;
    if (!list_reserve(t, list, set_length(source))) return -1;
    Sweep sweep = {0};
    for (const SetEntry *entry; (entry = set_sweep(as_set(source), &sweep));)
        append_values(list, &entry->key, 1);
    return 1;
}

// Neither a small int nor a shared character has a count.
static ALWAYS_INLINE bool extend_with_bytes(Thread *t, Value list, Span bytes, bool as_characters) {
    if (!before_pass(t, bytes.size * sizeof(Value)) || !list_reserve(t, list, bytes.size)) return false;
    Value *items = list_items(list);
    for (size_t i = 0, at = list_length(list); i < bytes.size; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        items[at + i] = as_characters ? str_from_latin1(byte) : small_int(byte);
    }
    as_list(list)->length += bytes.size;
    return true;
}

static bool extend(Thread *t, Value list, Value iterable, bool asks_length) {
    if (is_exact_list_or_tuple(iterable) || iterable == list) {
        if (!list_reserve(t, list, sequence_length(iterable))) return false;
        append_values(list, sequence_items(iterable), sequence_length(iterable));
        return true;
    }
    if (is_exactly(iterable, &bytes_type)) return extend_with_bytes(t, list, bytes_span(iterable), false);
    if (is_exact_str(iterable) && str_is_ascii(iterable))
        return extend_with_bytes(t, list, str_span(iterable), true);
    int is_copied = extend_with_table(t, list, iterable);
    if (is_copied) return is_copied > 0;
    OWNED Value iterator = get_iterator(t, iterable);
    if (!iterator) return false;
    ptrdiff_t expected = asks_length ? length_hint(t, iterable, 0) : 0;
    if (expected < 0) return false;
    if (is_exactly(iterator, &list_iterator_type) || is_exactly(iterator, &tuple_iterator_type))
        return extend_with_rest(t, list, (ArrayIterator *)iterator);
    if (is_exactly(iterator, &range_iterator_type))
        return extend_with_range(t, list, (RangeIterator *)iterator);
    // A hint that cannot be added to the length is wrong, and is ignored.
    if (expected <= PTRDIFF_MAX - (ptrdiff_t)list_length(list) && !list_reserve(t, list, (size_t)expected)) {
        return false;
    }
    Value item;
    for (size_t count = 1; (item = as_object(iterator)->type->next(t, iterator)); count++) {
        if (!list_append_steal(t, list, item) || (count % 16 == 0 && !poll_after(t, 16))) return false;
    }
    if (!reached_end(t)) return false;
    shrink_if_sparse(t, as_list(list));
    return true;
}

bool list_extend(Thread *t, Value list, Value iterable) { return extend(t, list, iterable, true); }

// Nobody else has the list yet, so the generator cannot tell when its items arrive.
static bool gather_into(Thread *t, Value list, Value generator) {
    for (Value item; (item = generator_gather(t, generator, as_list(list), false));) {
        if (!list_append_steal(t, list, item)) return false;
    }
    return !error_pending(t);
}

Value list_from_iterable(Thread *t, Value iterable) {
    if (is_exact_list_or_tuple(iterable)) {
        return list_from_values(t, sequence_items(iterable), sequence_length(iterable));
    }
    OWNED Value list = list_new(t);
    if (!list) return VALUE_ERROR;
    return (is_exactly(iterable, &generator_type) ? gather_into : list_extend)(t, list, iterable)
               ? take(&list)
               : VALUE_ERROR;
}

Value list_of_items(Thread *t, Value iterable) {
    if (!type_has(iterable, TYPE_HEAP)) return list_from_iterable(t, iterable);
    OWNED Value list = list_new(t);
    return list && extend(t, list, iterable, false) ? take(&list) : VALUE_ERROR;
}

bool list_insert(Thread *t, Value list, ptrdiff_t index, Value item) {
    if (!list_reserve(t, list, 1)) return false;
    List *self = as_list(list);
    size_t at = clamp_bound(index, self->length);
    t->steps += (self->length - at) / 64;
    memmove(self->items + at + 1, self->items + at, (self->length++ - at) * sizeof(Value));
    self->items[at] = retain(item);
    return true;
}

// ---- Replacing and removing

// Items on their way out of a list, released when the scope ends.
typedef struct Departing {
    Value *items;
    size_t count;
    Value few[8];
} Departing;

static void departing_release(Departing *departing) {
    values_release(departing->items, departing->count);
    if (departing->items != departing->few) memory_free(departing->items);
}

#define DEPARTING(name, t, capacity)                            \
    __attribute__((cleanup(departing_release))) Departing name; \
    (name).count = 0;                                           \
    (name).items =                                              \
        (capacity) <= COUNT_OF((name).few) ? (name).few : memory_allocate(t, (capacity) * sizeof(Value))

bool list_splice(Thread *t, Value list, size_t start, size_t end, const Value *items, size_t count) {
    List *self = as_list(list);
    size_t removed = end - start;
    if (count == 0 && removed == self->length) {
        list_clear(list);
        return true;
    }
    DEPARTING(old, t, removed);
    if (!old.items || (count > removed && !list_reserve(t, list, count - removed))) return false;
    for (size_t i = start; i < end; i++) old.items[old.count++] = self->items[i];
    if (count != removed) {
        memmove(self->items + start + count, self->items + end, (self->length - end) * sizeof(Value));
    }
    values_copy(self->items + start, items, count);
    self->length += count - removed;
    if (count < removed) shrink_if_sparse(t, self);
    return true;
}

static ALWAYS_INLINE Value remove_at(Thread *t, List *list, size_t index) {
    Value item = list->items[index];
    size_t after = --list->length - index;
    if (after) {
        t->steps += after / 64;
        memmove(list->items + index, list->items + index + 1, after * sizeof(Value));
    }
    shrink_if_sparse(t, list);
    return item;
}

static bool delete_slice(Thread *t, Value self, SliceBounds bounds) {
    List *list = as_list(self);
    size_t count = slice_clamp(&bounds, list->length);
    if (count == 0) return true;
    size_t step = (size_t)(bounds.step < 0 ? -bounds.step : bounds.step);
    size_t start = (size_t)bounds.start - (bounds.step < 0 ? (count - 1) * step : 0);
    if (step == 1) return list_splice(t, self, start, start + count, NULL, 0);
    DEPARTING(old, t, count);
    if (!old.items) return false;
    for (size_t i = start; i < list->length; i++) {
        if (old.count < count && i == start + old.count * step) {
            old.items[old.count++] = list->items[i];
        } else {
            list->items[i - old.count] = list->items[i];
        }
    }
    list->length -= count;
    shrink_if_sparse(t, list);
    return true;
}

static bool assign_slice(Thread *t, Value self, SliceBounds bounds, Value value) {
    if (!is_iterable(value)) return raise_type_error(t, "must assign iterable to extended slice");
    OWNED Value source =
        is_exact_list_or_tuple(value) && value != self ? retain(value) : list_of_items(t, value);
    if (!source) return false;
    const Value *items = sequence_items(source);
    size_t given = sequence_length(source), count = slice_clamp(&bounds, list_length(self));
    if (bounds.step == 1) {
        return list_splice(t, self, (size_t)bounds.start, (size_t)bounds.start + count, items, given);
    }
    if (given != count) {
        return raise_value_error(t, "attempt to assign sequence of size %zu to extended slice of size %zu",
                                 given, count);
    }
    DEPARTING(old, t, count);
    if (!old.items) return false;
    for (size_t i = 0; i < count; i++) {
        Value *place = &list_items(self)[bounds.start + (ptrdiff_t)i * bounds.step];
        old.items[old.count++] = *place;
        *place = retain(items[i]);
    }
    return true;
}

// ---- Operators

static Value list_get(Thread *t, Value self, Value key) {
    if (is_slice(key)) {
        SliceBounds bounds;
        if (!slice_unpack(t, key, &bounds)) return VALUE_ERROR;
        size_t count = slice_clamp(&bounds, list_length(self));
        Value result = list_with_capacity(t, count);
        if (!result) return VALUE_ERROR;
        values_copy_slice(list_items(result), list_items(self), bounds, count);
        as_list(result)->length = count;
        return result;
    }
    ptrdiff_t index;
    if (!subscript_read(t, key, bad_subscript, &index)) return VALUE_ERROR;
    if (!index_resolve(&index, list_length(self))) return raise_index_error(t, "list index out of range");
    return retain(list_peek(self, (size_t)index));
}

static bool list_set(Thread *t, Value self, Value key, Value value) {
    if (is_slice(key)) {
        SliceBounds bounds;
        if (!slice_unpack(t, key, &bounds)) return false;
        return value ? assign_slice(t, self, bounds, value) : delete_slice(t, self, bounds);
    }
    ptrdiff_t index;
    if (!subscript_read(t, key, bad_subscript, &index)) return false;
    if (!index_resolve(&index, list_length(self))) {
        return raise_index_error(t, "list assignment index out of range");
    }
    if (value) {
        replace(&list_items(self)[index], value);
    } else {
        release(remove_at(t, as_list(self), (size_t)index));
    }
    return true;
}

static Value list_concat(Thread *t, Value left, Value right) {
    if (!is_list(right)) return raise_type_error(t, "can only concatenate list (not \"%T\") to list", right);
    Value result = list_with_capacity(t, list_length(left) + list_length(right));
    if (!result) return VALUE_ERROR;
    append_values(result, list_items(left), list_length(left));
    append_values(result, list_items(right), list_length(right));
    return result;
}

static Value list_concat_in_place(Thread *t, Value self, Value other) {
    return list_extend(t, self, other) ? retain(self) : VALUE_ERROR;
}

static Value list_repeat(Thread *t, Value self, ptrdiff_t count) {
    size_t total = count <= 0 ? 0 : array_size(0, list_length(self), (size_t)count);
    OWNED Value result = list_with_capacity(t, total);
    if (!result || !sequence_fill(t, result, list_items(self), list_length(self), total)) return VALUE_ERROR;
    return take(&result);
}

static Value list_repeat_in_place(Thread *t, Value self, ptrdiff_t count) {
    if (count <= 0) list_clear(self);
    size_t length = list_length(self), total = array_size(0, length, (size_t)count);
    if (count <= 1 || length == 0) return retain(self);
    bool ok =
        list_reserve(t, self, total - length) && sequence_fill(t, self, list_items(self), length, total);
    return ok ? retain(self) : VALUE_ERROR;
}

// ---- Methods

METHOD(list_init, "list", "", POS_OR(Value, iterable, EMPTY_TUPLE)) {
    list_clear(self);
    return none_if(list_extend(t, self, iterable));
}

METHOD(list_construct, "list", "", POS_OR(Value, iterable, EMPTY_TUPLE)) {
    return list_from_iterable(t, iterable);
}

METHOD(list_append, "append", "Add object at the end.", POS(Value, object)) {
    return none_if(list_append(t, self, object));
}

METHOD(list_extend, "extend", "Add the items of iterable at the end.", POS(Value, iterable)) {
    return none_if(list_extend(t, self, iterable));
}

METHOD(list_insert, "insert", "Put object before the item at index.", POS(Size, index), POS(Value, object)) {
    return none_if(list_insert(t, self, index, object));
}

METHOD(list_pop, "pop", "Remove and return the item at index, by default the last.",
       POS_OR(Size, index, -1)) {
    if (unlikely(!index_resolve(&index, list_length(self)))) {
        return raise_index_error(t, list_length(self) ? "pop index out of range" : "pop from empty list");
    }
    return remove_at(t, as_list(self), (size_t)index);
}

METHOD(list_remove, "remove", "Remove the first item that equals value, or raise ValueError.",
       POS(Value, value)) {
    ptrdiff_t at = sequence_find(t, self, value, 0, SIZE_MAX);
    if (at == SEARCH_FAILED) return VALUE_ERROR;
    if (at == SEARCH_ABSENT) return raise_value_error(t, "list.remove(x): x not in list");
    if ((size_t)at < list_length(self)) release(remove_at(t, as_list(self), (size_t)at));
    return VALUE_NONE;
}

METHOD(list_clear, "clear", "Remove all the items.") {
    list_clear(self);
    return VALUE_NONE;
}

METHOD(list_copy, "copy", "Return a new list of the same items.") {
    return list_from_values(t, list_items(self), list_length(self));
}

METHOD(list_reverse, "reverse", "Reverse the order of the items, in place.") {
    values_reverse(list_items(self), list_length(self));
    return VALUE_NONE;
}

METHOD(list_sort, "sort", "Sort in place, by key(item) if key is given. Equal items keep their order.",
       KEY_OR(Value, key, VALUE_NONE), KEY_OR(Bool, reverse, false)) {
    return none_if(list_sort(t, self, key, reverse));
}

// ---- Iterating backwards. The index wraps round to SIZE_MAX after the first item.

static Value backwards_next(Thread *t, Value self) {
    ArrayIterator *iterator = (ArrayIterator *)self;
    if (iterator->sequence && iterator->index < list_length(iterator->sequence)) {
        return retain(list_peek(iterator->sequence, iterator->index--));
    }
    clear(&iterator->sequence);
    return VALUE_EMPTY;
}

METHOD(backwards_length_hint, "__length_hint__", LENGTH_HINT_DOC) {
    const ArrayIterator *iterator = (ArrayIterator *)self;
    bool is_live = iterator->sequence && iterator->index < list_length(iterator->sequence);
    return small_int(is_live ? (int64_t)iterator->index + 1 : 0);
}

METHOD(backwards_reduce, "__reduce__", REDUCE_DOC) {
    return array_iterator_pickle(t, self, NAME(reversed), list_new(t));
}

METHOD(backwards_setstate, "__setstate__", SETSTATE_DOC, POS(Size, state)) {
    ArrayIterator *iterator = (ArrayIterator *)self;
    if (iterator->sequence) {
        iterator->index = (size_t)MAX(-1, MIN(state, (ptrdiff_t)list_length(iterator->sequence) - 1));
    }
    return VALUE_NONE;
}

const Type list_reverse_iterator_type = {
    STATIC_TYPE(list_reverse_iterator_type, "list_reverseiterator"),
    ARRAY_ITERATOR_SLOTS(backwards_next),
    .methods = METHODS(&backwards_length_hint_method, &backwards_reduce_method, &backwards_setstate_method),
};

METHOD(list_reversed, "__reversed__", "Return an iterator from the last item to the first.") {
    return array_iterator_new(t, &list_reverse_iterator_type, self, list_length(self) - 1);
}

METHOD(list_getitem, "__getitem__", "Return an item, or a list of those in a slice.", POS(Value, index)) {
    return list_get(t, self, index);
}

const Type list_type = {
    STATIC_TYPE(list_type, "list"),
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_SEQUENCE | TYPE_MATCH_SELF | TYPE_IS_LIST,
    .size = sizeof(List),
    .dealloc = list_dealloc,
    .traverse = list_traverse,
    .clear = list_clear,
    .extra_size = list_extra_size,
    .create = &generic_create_method,
    .init = &list_init_method,
    .construct = list_construct_entry,
    .repr = sequence_repr,
    .hash = hash_refuse,
    .compare = sequence_compare,
    .iter = sequence_iter,
    .sequence = {.length = sequence_length_slot,
                 .contains = sequence_contains,
                 .concat = list_concat,
                 .concat_in_place = list_concat_in_place,
                 .repeat = list_repeat,
                 .repeat_in_place = list_repeat_in_place},
    .mapping = {.get = list_get, .set = list_set},
    .methods = METHODS(&list_append_method, &list_extend_method, &list_insert_method, &list_pop_method,
                       &list_remove_method, &list_clear_method, &list_copy_method, &list_reverse_method,
                       &list_sort_method, &sequence_count_method, &sequence_index_method,
                       &list_reversed_method, &list_getitem_method, &class_getitem_method),
    .doc = "A mutable sequence, which starts with the items of an iterable.",
};
