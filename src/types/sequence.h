// What lists and tuples share: both are a length and a run of Values.
//
// Python code may resize a list, so whatever can run some reads the length and the items again each turn.
#pragma once

#include "model/native.h"
#include "types/int.h"
#include "types/list.h"
#include "types/slice.h"
#include "types/tuple.h"

_Static_assert(offsetof(List, length) == offsetof(Tuple, length), "sequence_length reads either");

static inline bool is_exact_list_or_tuple(Value v) { return is_exact_list(v) || is_exact_tuple(v); }
static ALWAYS_INLINE size_t sequence_length(Value v) { return tuple_length(v); }
static ALWAYS_INLINE Value *sequence_items(Value v) {
    return as_object(v)->type->flags & TYPE_IS_LIST ? list_items(v) : tuple_items(v);
}

// ---- Runs of values

// Longer runs are looked at four values at a time, since numbers have no counts to change.
enum { LONG_RUN = 16 };
void values_retain_many(const Value *items, size_t count);
void values_release_many(const Value *items, size_t count);

static ALWAYS_INLINE void values_copy(Value *to, const Value *from, size_t count) {
    if (count >= LONG_RUN) return values_retain_many(memcpy(to, from, count * sizeof(Value)), count);
    for (size_t i = 0; i < count; i++) to[i] = retain(from[i]);
}

// From the last to the first, which finalisers can tell and CPython does too.
static ALWAYS_INLINE void values_release(const Value *items, size_t count) {
    if (count >= LONG_RUN) return values_release_many(items, count);
    while (count--) release(items[count]);
}

static inline void values_visit(Visitor *visitor, const Value *items, size_t count) {
    for (size_t i = 0; i < count; i++) visit(visitor, items[i]);
}

void values_reverse(Value *items, size_t count);
void values_copy_slice(Value *to, const Value *from, SliceBounds bounds, size_t count);
// Appends copies of `from` to the list or tuple `sequence`, which has room, until its length is `total`.
bool sequence_fill(Thread *t, Value sequence, const Value *from, size_t count, size_t total);

// Declares `Value *name`, with room for `count` until the scope ends; NULL on failure.
#define SCRATCH_VALUES(name, t, count)                                                                   \
    Value name##_few[16];                                                                                \
    bool name##_fits = (count) <= COUNT_OF(name##_few);                                                  \
    SCOPED_MEMORY Value *name##_many = name##_fits ? NULL : memory_allocate(t, (count) * sizeof(Value)); \
    Value *name = name##_fits ? name##_few : name##_many

// `iteration_next`, in line.
static ALWAYS_INLINE bool iteration_step(Thread *t, Iteration *iteration) {
    size_t index = (size_t)iteration->index;
    clear(&iteration->item);
    if (iteration->index < 0)
        return iteration->source && (iteration->item = iterator_next(t, iteration->source));
    if ((index % 64 == 63 && !poll_after(t, 64)) || index >= sequence_length(iteration->source)) return false;
    iteration->index++;
    iteration->item = retain(sequence_items(iteration->source)[index]);
    return true;
}

// ---- Subscripts

// Reads an integer subscript. `complaint` is the TypeError for anything else, with one %T.
bool subscript_read_slowly(Thread *t, Value key, const char *complaint, ptrdiff_t *index);
static ALWAYS_INLINE bool subscript_read(Thread *t, Value key, const char *complaint, ptrdiff_t *index) {
    *index = small_int_value(key);
    return likely(is_small_int(key)) || subscript_read_slowly(t, key, complaint, index);
}

// Counts a negative index from the end, and tells whether it is then within `length`.
static ALWAYS_INLINE bool index_resolve(ptrdiff_t *index, size_t length) {
    if (*index < 0) *index += (ptrdiff_t)length;
    return (size_t)*index < length;
}

// A `start` or `stop` of an `index` method, which unlike a slice's may not be None. VALUE_EMPTY leaves it.
bool search_bound_read(Thread *t, Value bound, ptrdiff_t *result);

// ---- Slots and methods

static inline Value bool_from_negated_status(int status) {
    return status < 0 ? VALUE_ERROR : bool_from(!status);
}

ptrdiff_t sequence_length_slot(Thread *t, Value self);
int sequence_contains(Thread *t, Value self, Value item);
Value sequence_compare(Thread *t, Value left, Value right, Comparison op);
Value sequence_repr(Thread *t, Value self);
Value sequence_iter(Thread *t, Value self);
// A list or a tuple, perhaps of a subclass, whose items are what iterating over it gives.
static ALWAYS_INLINE bool iterates_as_array(Value v) { return type_of(v)->iter == sequence_iter; }
extern const Method sequence_count_method, sequence_index_method;

enum { SEARCH_ABSENT = -1, SEARCH_FAILED = -2 };
ptrdiff_t sequence_find(Thread *t, Value self, Value item, size_t start, size_t stop);

// ---- For the constructors of containers and iterators

// A `create` that takes no keywords lets them through to a subclass's own `__init__`.
bool check_subclass_takes_keywords(Thread *t, Value class_object, const char *name);
static inline bool check_no_keywords(Thread *t, Value class_object, const char *name, Keywords keywords) {
    return !keywords.names || check_subclass_takes_keywords(t, class_object, name);
}

// Appends the reprs of the items of a list or tuple, with commas between them.
struct Buffer;
bool buffer_append_items(Thread *t, struct Buffer *out, Value sequence);
