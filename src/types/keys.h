// Hashing and comparing the commonest keys (small ints, floats, strs and tuples of them) with no slot calls.
//
// The `plain_` functions run no Python code and cannot fail; they say so when they cannot tell.
#pragma once

#include "base/search.h"
#include "types/int.h"
#include "types/str.h"
#include "types/tuple.h"

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

Hash tuple_hash(Thread *t, Value self);

// True for a small int, and for an exact str that has been hashed.
static ALWAYS_INLINE bool read_known_hash(Value key, Hash *hash) {
    if (!is_small_int(key))
        return likely(is_exact_str(key) && (*hash = (Hash)(as_str(key)->state >> STR_HASH_SHIFT)));
    *hash = small_int_hash(small_int_value(key));
    return true;
}

static ALWAYS_INLINE Hash key_hash(Thread *t, Value key) {
    if (is_small_int(key)) return small_int_hash(small_int_value(key));
    if (is_exact_str(key)) return str_hash_value(key);
    if (is_pointer(key) && !as_object(key)->type->hash) return hash_identity(key);
    return is_exact_tuple(key) ? tuple_hash(t, key) : object_hash(t, key);
}

// Rewords the pending TypeError of an unhashable key. `role` is "a dict key" or "a set element".
COLD void explain_unhashable(Thread *t, Value key, const char *role);

static ALWAYS_INLINE bool same_text(Value a, Value b) {
    return str_size(a) == str_size(b) && same_bytes(str_text(a), str_text(b), str_size(a));
}

typedef enum { PLAINLY_DIFFERENT, PLAINLY_EQUAL, NOT_PLAIN } PlainEquality;

// An immediate, a str, or an object that equals only itself. None of these equals one of another kind.
static ALWAYS_INLINE bool is_plain_scalar(Value v) {
    return !is_pointer(v) || !as_object(v)->type->compare || is_exact_str(v);
}

static ALWAYS_INLINE PlainEquality plain_scalars_equal(Value a, Value b) {
    if (a == b) return PLAINLY_EQUAL;
    if (is_small_int(a & b)) return PLAINLY_DIFFERENT;
    if (is_exact_str(a) && is_exact_str(b)) return same_text(a, b) ? PLAINLY_EQUAL : PLAINLY_DIFFERENT;
    if (!is_pointer(a) && !is_pointer(b)) {
        if (!is_small_float(a) || !is_small_float(b)) return NOT_PLAIN;
        return small_float_value(a) == small_float_value(b) ? PLAINLY_EQUAL : PLAINLY_DIFFERENT;
    }
    return is_plain_scalar(a) && is_plain_scalar(b) ? PLAINLY_DIFFERENT : NOT_PLAIN;
}

static ALWAYS_INLINE PlainEquality plain_equals(Value a, Value b) {
    PlainEquality result = plain_scalars_equal(a, b);
    if (result != NOT_PLAIN || !is_exact_tuple(a) || !is_exact_tuple(b)) return result;
    if (tuple_length(a) != tuple_length(b)) return NOT_PLAIN;
    for (size_t i = 0; i < tuple_length(a); i++) {
        result = plain_scalars_equal(tuple_peek(a, i), tuple_peek(b, i));
        if (result != PLAINLY_EQUAL) return result;
    }
    return PLAINLY_EQUAL;
}

// `a is b or a == b`
static ALWAYS_INLINE int keys_equal(Thread *t, Value a, Value b) {
    PlainEquality result = plain_equals(a, b);
    return result == NOT_PLAIN ? equals_slowly(t, a, b) : result == PLAINLY_EQUAL;
}

enum { ORDER_UNKNOWN = 2 };

// -1, 0 or 1 for two small ints, two small floats or two strs.
static ALWAYS_INLINE int plain_order(Value a, Value b) {
    if (is_small_int(a & b)) return THREE_WAY((int64_t)a, (int64_t)b);
    if (is_small_float(a) && is_small_float(b)) return THREE_WAY(small_float_value(a), small_float_value(b));
    if (!is_exact_str(a) || !is_exact_str(b)) return ORDER_UNKNOWN;
    int order = span_order(str_span(a), str_span(b));
    return THREE_WAY(order, 0);
}

// Likewise, and for two tuples that such items tell apart.
static ALWAYS_INLINE int plain_key_order(Value a, Value b) {
    if (!is_exact_tuple(a) || !is_exact_tuple(b)) return plain_order(a, b);
    size_t shared = MIN(tuple_length(a), tuple_length(b));
    for (size_t i = 0; i < shared; i++) {
        if (tuple_peek(a, i) == tuple_peek(b, i)) continue;
        int order = plain_order(tuple_peek(a, i), tuple_peek(b, i));
        if (order) return order;
    }
    return THREE_WAY(tuple_length(a), tuple_length(b));
}

// `a < b`. It holds both while Python code runs, so they may be borrowed from a list that the code changes.
int key_less_slowly(Thread *t, Value a, Value b);
static ALWAYS_INLINE int key_less(Thread *t, Value a, Value b) {
    int order = plain_key_order(a, b);
    return likely(order != ORDER_UNKNOWN) ? order < 0 : key_less_slowly(t, a, b);
}
