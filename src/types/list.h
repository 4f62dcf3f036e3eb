// list: a fixed header that points to an over-allocated array, and owns one reference to each item.
#pragma once

#include "model/protocols.h"

typedef struct List {
    Object header;
    size_t length;
    Value *items;
    size_t capacity;
} List;

enum { LIST_SHRINKS_ABOVE = 64 };  // A larger capacity is cut once less than a quarter of it is in use.

// Over a list or a tuple. `sequence` becomes VALUE_EMPTY at the end. The interpreter steps it in line.
typedef struct ArrayIterator {
    Object header;
    Value sequence;
    size_t index;
} ArrayIterator;

extern const Type list_type, list_iterator_type, list_reverse_iterator_type, tuple_iterator_type;

static inline bool is_list(Value v) { return type_has(v, TYPE_IS_LIST); }
static ALWAYS_INLINE bool is_exact_list(Value v) { return is_exactly(v, &list_type); }
static ALWAYS_INLINE List *as_list(Value v) { return (List *)v; }
static ALWAYS_INLINE size_t list_length(Value v) { return as_list(v)->length; }
// Valid only until the list changes or any Python code runs.
static ALWAYS_INLINE Value *list_items(Value v) { return as_list(v)->items; }
static ALWAYS_INLINE Value list_peek(Value v, size_t index) { return list_items(v)[index]; }

Value list_with_capacity(Thread *t, size_t capacity);  // Empty.
static inline Value list_new(Thread *t) { return list_with_capacity(t, 0); }
Value list_from_values(Thread *t, const Value *items, size_t count);
Value list_from_iterable(Thread *t, Value iterable);
// The same, but it calls no `__len__`, which may be its caller.
Value list_of_items(Thread *t, Value iterable);
bool list_reserve(Thread *t, Value list, size_t extra);

// Fails if `item` is VALUE_ERROR, so a result can be passed unchecked.
static ALWAYS_INLINE bool list_append_steal(Thread *t, Value list, Value item) {
    List *self = as_list(list);
    if (unlikely(!item || (self->length == self->capacity && !list_reserve(t, list, 1)))) {
        release(item);
        return false;
    }
    self->items[self->length++] = item;
    return true;
}

static inline bool list_append(Thread *t, Value list, Value item) {
    return list_append_steal(t, list, retain(item));
}
bool list_extend(Thread *t, Value list, Value iterable);
bool list_insert(Thread *t, Value list, ptrdiff_t index, Value item);
// `list[start:end] = items`, with bounds already within the list.
bool list_splice(Thread *t, Value list, size_t start, size_t end, const Value *items, size_t count);
bool list_sort(Thread *t, Value list, Value key, bool reverse);  // `key` may be None.

// `iter(x)` for what has only `__getitem__`, and `iter(callable, sentinel)`.
Value sequence_iterator_new(Thread *t, Value sequence);
Value callable_iterator_new(Thread *t, Value callable, Value sentinel);
extern const Type enumerate_type, zip_type, map_type, filter_type, reversed_type;
