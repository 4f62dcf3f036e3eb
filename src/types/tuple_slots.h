// The parts of tuple that its native relatives reuse.
#pragma once

#include "types/keys.h"
#include "types/sequence.h"

Value tuple_of_type(Thread *t, const Type *type, const Value *items, size_t count);  // tuple or a subtype.

// Mixes the hashes of `items`, in order, into a state; `hash_from_state` makes a hash of that.
bool hash_items(Thread *t, const Value *items, size_t count, uint64_t *result);
static inline Hash hash_from_state(uint64_t state) { return state == UINT64_MAX ? 1546275796 : (Hash)state; }

size_t tuple_extra_size(Value self);
Value tuple_get(Thread *t, Value self, Value key);
Value tuple_concat(Thread *t, Value left, Value right);
Value tuple_repeat(Thread *t, Value self, ptrdiff_t count);

#define TUPLE_SLOTS                                                                                \
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_SEQUENCE | TYPE_MATCH_SELF | TYPE_IS_TUPLE, \
    .item_size = sizeof(Value), .extra_size = tuple_extra_size, .hash = tuple_hash,                \
    .compare = sequence_compare, .iter = sequence_iter, .mapping = {.get = tuple_get},             \
    .sequence = {.length = sequence_length_slot,                                                   \
                 .contains = sequence_contains,                                                    \
                 .concat = tuple_concat,                                                           \
                 .repeat = tuple_repeat}

// The descriptor of a field of a `collections.namedtuple`. A cache may read the item itself, when the
// instance is a tuple that is long enough.
typedef struct TupleGetter {
    Object header;
    Value doc;
    size_t index;
} TupleGetter;

extern const Type tuple_getter_type;
