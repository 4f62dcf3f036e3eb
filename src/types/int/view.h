// The inside of int: reading any int as a sign and limbs, and building one from limbs.
#pragma once

#include "base/limbs.h"
#include "base/number_text.h"
#include "types/int/arithmetic.h"

// Borrowed from the int. Never copy one: the limb of an immediate lives in the view itself.
typedef struct IntView {
    const Limb *limbs;
    size_t length;  // 0 for zero.
    bool negative;
    Limb own_limb;
} IntView;

static ALWAYS_INLINE void int_view(IntView *view, Value v) {
    if (is_small_int(v)) {
        int64_t n = small_int_value(v);
        *view = (IntView){&view->own_limb, n != 0, n < 0, magnitude_of(n)};
    } else {
        const Int *big = (const Int *)v;
        *view = (IntView){big->limbs, magnitude_of(big->signed_length), big->signed_length < 0, 0};
    }
}

#define INT_VIEW(name, v) \
    IntView name;         \
    int_view(&(name), v)

static inline size_t int_length(Value v) {
    INT_VIEW(view, v);
    return view.length;
}

static inline Limb view_limb(const IntView *view, size_t index) {
    return index < view->length ? view->limbs[index] : 0;
}

static inline int view_order_magnitudes(const IntView *a, const IntView *b) {
    return limbs_order(a->limbs, a->length, b->limbs, b->length);
}

static inline bool both_small(Value left, Value right) { return is_small_int(left & right); }
static inline bool both_ints(Value left, Value right) { return is_int(left) && is_int(right); }

static inline LimbWork limb_work(Thread *t) {
    return (LimbWork){&t->allocator, t->vm->limited ? LIMITED_PIECE : UNLIMITED_PIECE};
}

// An int whose limbs the caller writes. It goes to `int_finish` or `int_abandon`. NULL on failure.
static ALWAYS_INLINE Int *int_start(Thread *t, size_t capacity) {
    t->steps += capacity / 8;  // The next poll sees this work.
    return object_new_raw(t, &int_type, POOL_PLAIN, array_size(sizeof(Int), capacity, sizeof(Limb)));
}

static inline Value int_abandon(Int *unfinished) {
    memory_free(unfinished);
    return VALUE_ERROR;
}

static inline bool limb_is_small(Limb limb, bool negative) { return limb <= (Limb)SMALL_INT_MAX + negative; }
Value int_from_limbs(Thread *t, const Limb *limbs, size_t length, bool negative);
Value int_finish_shorter(Thread *t, Int *result, size_t length, bool negative);

// The first `length` limbs have been written, and may end with zeros.
static ALWAYS_INLINE Value int_finish(Thread *t, Int *result, size_t length, bool negative) {
    if (length > 0) length -= result->limbs[length - 1] == 0;
    if (length < 2 || unlikely(result->limbs[length - 1] == 0))
        return int_finish_shorter(t, result, length, negative);
    result->signed_length = negative ? -(int64_t)length : (int64_t)length;
    return as_value(result);
}

bool view_has_bits_below(const IntView *view, uint64_t position);
Limb view_bits_at(const IntView *view, uint64_t position);  // The 64 bits from there up.

// ---- text.c

// `source` is what an error shows; if it is empty, `text` is shown.
Value int_parse(Thread *t, Span text, int base, Value source);
Value int_from_string_object(Thread *t, Value string, int base);  // A str, or anything with a buffer.
Value int_repr(Thread *t, Value self);
