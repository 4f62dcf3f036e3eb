// The `_bisect` module: binary search in a sorted sequence.
#include "modules/module.h"
#include "types/keys.h"
#include "types/sequence.h"

typedef enum { BEFORE_EQUALS, AFTER_EQUALS } Side;

static ALWAYS_INLINE Value key_at(Thread *t, Value sequence, size_t index, Value key) {
    OWNED Value item = VALUE_EMPTY;
    if (is_exact_list_or_tuple(sequence) && index < sequence_length(sequence)) {
        item = retain(sequence_items(sequence)[index]);
    } else {
        OWNED Value subscript = int_from_uint64(t, index);
        item = subscript ? get_item(t, sequence, subscript) : VALUE_ERROR;
    }
    return item && key != VALUE_NONE ? CALL(t, key, item) : take(&item);
}

static ALWAYS_INLINE Value search(Thread *t, Side side, Value sequence, Value wanted, ptrdiff_t low, Value hi,
                                  Value key) {
    ptrdiff_t high = -1;
    if (hi != VALUE_NONE && !has_index(hi)) {
        return raise_type_error(t, "argument should be integer or None, not '%T'", hi);
    }
    if (hi != VALUE_NONE && !index_to_size(t, hi, &overflow_error_type, &high)) return VALUE_ERROR;
    if (low < 0) return raise_value_error(t, "lo must be non-negative");
    if (high == -1 && (high = object_length(t, sequence)) < 0) return VALUE_ERROR;
    if (!is_exact_list(sequence) && !is_sequence(sequence)) {
        return raise_type_error(t, "'%T' object does not support indexing", sequence);
    }
    while (low < high) {
        ptrdiff_t middle = low + (high - low) / 2;
        OWNED Value found = key_at(t, sequence, (size_t)middle, key);
        if (!found) return VALUE_ERROR;
        int less = side == AFTER_EQUALS ? key_less(t, wanted, found) : key_less(t, found, wanted);
        if (less < 0) return VALUE_ERROR;
        bool is_earlier = less == (side == AFTER_EQUALS);
        high = is_earlier ? middle : high;
        low = is_earlier ? low : middle + 1;
    }
    return int_from_int64(t, low);
}

static Value insert(Thread *t, Side side, Value sequence, Value item, ptrdiff_t low, Value hi, Value key) {
    OWNED Value wanted = key == VALUE_NONE ? retain(item) : CALL(t, key, item);
    OWNED Value index = wanted ? search(t, side, sequence, wanted, low, hi, key) : VALUE_ERROR;
    if (!index) return VALUE_ERROR;
    if (is_exact_list(sequence) && is_small_int(index)) {
        return none_if(list_insert(t, sequence, small_int_value(index), item));
    }
    return none_if(succeeded(CALL_METHOD(t, sequence, NAME(insert), index, item)));
}

#define BISECTION(name, action, side, doc)                                        \
    FUNCTION(name, #name, doc, ARG(Value, a), ARG(Value, x), ARG_OR(Size, lo, 0), \
             ARG_OR(Value, hi, VALUE_NONE), KEY_OR(Value, key, VALUE_NONE)) {     \
        return action(t, side, a, x, lo, hi, key);                                \
    }

BISECTION(bisect_left, search, BEFORE_EQUALS, "Return where x belongs in the sorted a, before its equals.")
BISECTION(bisect_right, search, AFTER_EQUALS, "Return where x belongs in the sorted a, after its equals.")
BISECTION(insort_left, insert, BEFORE_EQUALS, "Insert x into the sorted a, before its equals.")
BISECTION(insort_right, insert, AFTER_EQUALS, "Insert x into the sorted a, after its equals.")

MODULE(_bisect, .doc = "Binary search in sorted sequences.",
       .functions = METHODS(&bisect_left_method, &bisect_right_method, &insort_left_method,
                            &insort_right_method));
