// What the native iterators have in common.
#pragma once

#include "model/native.h"
#include "types/list.h"
#include "types/tuple.h"

#define LENGTH_HINT_DOC "Estimate how many items are left."
#define REDUCE_DOC "Return the state, for pickling."
#define SETSTATE_DOC "Restore the state, when unpickling."

// The slots of an iterator whose struct owns the Values from `first` to `last`.
#define ITERATOR_SLOTS(Struct, first, last, next_slot) \
    .size = sizeof(Struct), .fields = FIELDS(Struct, first, last), .iter = iter_self, .next = (next_slot)

// The next item, if `iterator` is over a list or a tuple and has one; else VALUE_EMPTY, with nothing changed.
static ALWAYS_INLINE Value next_in_sequence(Value iterator) {
    ArrayIterator *array = (ArrayIterator *)iterator;
    bool is_over_list = array->header.type == &list_iterator_type;
    if (!is_over_list && array->header.type != &tuple_iterator_type) return VALUE_EMPTY;
    Value sequence = array->sequence;
    if (unlikely(!sequence || array->index >= list_length(sequence))) return VALUE_EMPTY;
    return retain((is_over_list ? list_items(sequence) : tuple_items(sequence))[array->index++]);
}

// An iterator's own `next`, for one that wraps it. A StopIteration stays pending, as the slot allows.
static ALWAYS_INLINE Value inner_next(Thread *t, Value iterator) {
    Value item = next_in_sequence(iterator);
    if (item) return item;
    return check_stack(t, " while iterating") ? as_object(iterator)->type->next(t, iterator) : VALUE_ERROR;
}

// The `next` slot of an iterator whose `next_pair` never declines.
static ALWAYS_INLINE Value pair_as_tuple(Thread *t, Value self, int (*next_pair)(Thread *, Value, Value *)) {
    Value pair[2];
    return next_pair(t, self, pair) ? tuple_from_values_steal(t, pair, 2) : VALUE_EMPTY;
}

// After a `next` gave nothing: whether that was the end, and not a failure. Clears a StopIteration.
static inline bool reached_end(Thread *t) {
    return !error_pending(t) || error_catch(t, &stop_iteration_type);
}

// `(type(self), arguments)`, as `__reduce__` returns it.
static inline Value reduction_steal(Thread *t, Value self, Value arguments) {
    return TUPLE_STEAL(t, retain(as_value(type_of(self))), arguments);
}

// `(iter, (items,))`: pickles an iterator as the items that it has left.
Value reduction_to_items_steal(Thread *t, Value items);
// A list of what a copy of `iterator` gives. All of its state is in its struct.
Value items_left_in(Thread *t, Value iterator);

// ---- Iterators that are a sequence and an index

static ALWAYS_INLINE Value array_iterator_new(Thread *t, const Type *type, Value sequence, size_t index) {
    ArrayIterator *iterator = object_new_raw(t, type, POOL_CONTAINERS, sizeof(ArrayIterator));
    if (!iterator) return VALUE_ERROR;
    iterator->sequence = retain(sequence);
    iterator->index = index;
    object_track(iterator);
    return as_value(iterator);
}

void array_iterator_dealloc(Value self);
// Pickles it as a call of the built-in `maker`, on its sequence or, once finished, on `empty`, which it
// steals.
Value array_iterator_pickle(Thread *t, Value self, Value maker, Value empty);

#define ARRAY_ITERATOR_SLOTS(next_slot)                         \
    .flags = TYPE_CONTAINER, .dealloc = array_iterator_dealloc, \
    ITERATOR_SLOTS(ArrayIterator, sequence, sequence, next_slot)

// A tuple of an iterator over each of `iterables`.
Value iterators_of(Thread *t, Rest iterables);
// The next item for which the truth of `predicate`, or with None of the item itself, is `wanted`.
Value next_matching(Thread *t, Value iterator, Value predicate, bool wanted);

// An iterator that draws from others, such as `enumerate` or `zip`.
typedef struct Adapter {
    Object header;
    Value source;   // An iterator, a tuple of them, or a callable.
    Value operand;  // A function, a sentinel or a count.
    bool is_strict;
} Adapter;
