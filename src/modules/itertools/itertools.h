// What the files of `itertools` share.
#pragma once

#include "modules/module.h"
#include "types/iterators.h"
#include "types/sequence.h"

// The slots of the type `id`, whose functions are `id_create` and `id_next`.
#define ITERTOOL(id, Struct, first, last)                                                     \
    STATIC_TYPE(id##_type, "itertools." #id), ITERATOR_SLOTS(Struct, first, last, id##_next), \
        .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE, .create = &id##_create_method,           \
        .construct = id##_create_entry

// An iterator over another, with up to two more things. Each type says what they are.
typedef struct Tool {
    Object header;
    Value source, operand, state;
    size_t count;
    bool flag;
} Tool;

static inline Tool *as_tool(Value v) { return (Tool *)v; }
// A Tool of the class `type`, over `iter(iterable)`. `operand` may be VALUE_EMPTY.
Value tool_new(Thread *t, Value type, Value iterable, Value operand);

// The next item of the iterator at `*place`, which becomes VALUE_EMPTY once there is none.
static ALWAYS_INLINE Value next_or_drop(Thread *t, Value *place) {
    OWNED Value iterator = retain(*place);
    Value item = iterator ? inner_next(t, iterator) : VALUE_EMPTY;
    if (!item) clear(place);
    return item;
}

extern const Type product_type, permutations_type, combinations_type, combinations_with_replacement_type;
extern const Type groupby_type, grouper_type, tee_type, tee_block_type;
extern const Method itertools_tee_method;
