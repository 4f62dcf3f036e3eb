// Adding, multiplying and dividing ints. Each operation tries machine words before limbs.
#include <math.h>

#include "types/float.h"
#include "types/int/view.h"
#include "types/tuple.h"

// ---- Signs

Value int_negate(Thread *t, Value v) {
    if (is_small_int(v)) return int_from_int64(t, -small_int_value(v));
    INT_VIEW(view, v);
    return int_from_limbs(t, view.limbs, view.length, !view.negative);
}

Value int_absolute(Thread *t, Value v) { return int_sign(v) < 0 ? int_negate(t, v) : int_exact(t, v); }
Value int_invert(Thread *t, Value v) { return int_subtract(t, SMALL_INT(-1), v); }

// ---- Sums and products

static ALWAYS_INLINE Value add_magnitudes(Thread *t, const Limb *a, size_t length, const Limb *b,
                                          size_t b_length, bool negative) {
    Int *result = int_start(t, length + 1);
    if (!result) return VALUE_ERROR;
    result->limbs[length] = limbs_add(result->limbs, a, length, b, b_length);
    return int_finish(t, result, length + 1, negative);
}

static NOINLINE Value add_or_subtract(Thread *t, Value left, Value right, bool subtracts) {
    if (!both_ints(left, right)) return VALUE_NOT_IMPLEMENTED;
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    b.negative ^= subtracts;
    bool same_sign = a.negative == b.negative;
    bool a_leads = same_sign ? a.length >= b.length : view_order_magnitudes(&a, &b) >= 0;
    const IntView *larger = a_leads ? &a : &b, *smaller = a_leads ? &b : &a;
    size_t length = larger->length;
    if (same_sign)
        return add_magnitudes(t, larger->limbs, length, smaller->limbs, smaller->length, larger->negative);
    Int *result = int_start(t, length);
    if (!result) return VALUE_ERROR;
    limbs_subtract(result->limbs, larger->limbs, length, smaller->limbs, smaller->length);
    return int_finish(t, result, length, larger->negative);
}

static bool is_big_and_positive(Value v) {
    return is_exactly(v, &int_type) && ((const Int *)v)->signed_length > 0;
}

// True for an int of one limb at most, such as a bool or a member of an enum.
static ALWAYS_INLINE bool read_one_limb(Value v, __int128 *n) {
    if (!is_pointer(v)) {
        *n = small_int_value(v);
        return is_small_int(v);
    }
    const Int *big = (const Int *)v;
    if (!is_int(v) || (uint64_t)big->signed_length + 1 > 2) return false;
    *n = big->signed_length == 0 ? 0 : big->signed_length < 0 ? -(__int128)big->limbs[0] : big->limbs[0];
    return true;
}

static NOINLINE Value add_mixed(Thread *t, Value left, Value right) {
    __int128 x, y;
    if (read_one_limb(left, &x) && read_one_limb(right, &y)) return int_from_int128(t, x + y);
    if (!is_big_and_positive(left) || !is_small_int(right) || small_int_value(right) <= 0)
        return add_or_subtract(t, left, right, false);
    Limb limb = (Limb)small_int_value(right);
    return add_magnitudes(t, ((const Int *)left)->limbs, (size_t)((const Int *)left)->signed_length, &limb, 1,
                          false);
}

Value int_add(Thread *t, Value left, Value right) {
    if (both_small(left, right)) return int_from_int64(t, small_int_value(left) + small_int_value(right));
    if (!is_big_and_positive(left) || !is_big_and_positive(right)) return add_mixed(t, left, right);
    const Int *a = (const Int *)left, *b = (const Int *)right;
    if (a->signed_length < b->signed_length) a = b, b = (const Int *)left;
    return add_magnitudes(t, a->limbs, (size_t)a->signed_length, b->limbs, (size_t)b->signed_length, false);
}

Value int_subtract(Thread *t, Value left, Value right) {
    __int128 x, y;
    if (read_one_limb(left, &x) && read_one_limb(right, &y)) return int_from_int128(t, x - y);
    return add_or_subtract(t, left, right, true);
}

Value int_multiply(Thread *t, Value left, Value right) {
    if (both_small(left, right))
        return int_from_int128(t, (__int128)small_int_value(left) * small_int_value(right));
    if (!both_ints(left, right)) return VALUE_NOT_IMPLEMENTED;
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    if (a.length == 0 || b.length == 0) return SMALL_INT(0);
    size_t length = a.length + b.length;
    Int *result = int_start(t, length);
    if (!result) return VALUE_ERROR;
    if (length == 2) {
        __uint128_t product = (__uint128_t)a.limbs[0] * b.limbs[0];
        result->limbs[0] = (Limb)product;
        result->limbs[1] = (Limb)(product >> LIMB_BITS);
    } else if (MIN(a.length, b.length) == 1 && length <= FEW_LIMBS + 1) {
        const Limb *longer = a.length == 1 ? b.limbs : a.limbs,
                   factor = a.length == 1 ? a.limbs[0] : b.limbs[0];
        __uint128_t carry = 0;
        for (size_t i = 0; i < length; i++, carry >>= LIMB_BITS) {
            if (i + 1 < length) carry += (__uint128_t)longer[i] * factor;
            result->limbs[i] = (Limb)carry;
        }
    } else if (!limbs_multiply(limb_work(t), result->limbs, a.limbs, a.length, b.limbs, b.length)) {
        return int_abandon(result);
    }
    return int_finish(t, result, length, a.negative != b.negative);
}

// ---- Floor division

static NOINLINE bool divide_limbs(Thread *t, Value left, Value right, Value *quotient, Value *remainder) {
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    if (b.length == 0) return raise_division_by_zero(t);
    if (a.length <= 2 && view_limb(&a, 1) >> (LIMB_BITS - 1) == 0 && !a.negative && is_small_int(right) &&
        !b.negative) {
        __uint128_t dividend = (__uint128_t)view_limb(&a, 1) << LIMB_BITS | view_limb(&a, 0),
                    whole = dividend / b.limbs[0];
        *remainder = small_int((int64_t)((Limb)dividend - (Limb)whole * b.limbs[0]));
        return (*quotient = int_from_int128(t, (__int128)whole));
    }
    size_t length = a.length < b.length ? 0 : a.length - b.length + 1;
    Int *whole = int_start(t, length + 1), *rest = whole ? int_start(t, b.length) : NULL;
    if (!rest || (length > 0 && !limbs_divide(limb_work(t), whole->limbs, rest->limbs, a.limbs, a.length,
                                              b.limbs, b.length))) {
        int_abandon(whole);
        return int_abandon(rest);
    }
    for (size_t i = 0; length == 0 && i < b.length; i++) rest->limbs[i] = view_limb(&a, i);
    if (a.negative != b.negative && limbs_trim(rest->limbs, b.length) > 0) {
        whole->limbs[length++] = 0;
        limbs_increment(whole->limbs, length);
        limbs_subtract(rest->limbs, b.limbs, b.length, rest->limbs, b.length);
    }
    *quotient = int_finish(t, whole, length, a.negative != b.negative);
    *remainder = int_finish(t, rest, b.length, b.negative);
    if (*quotient && *remainder) return true;
    clear(quotient);
    clear(remainder);
    return false;
}

static ALWAYS_INLINE bool divide(Thread *t, Value left, Value right, Value *quotient, Value *remainder) {
    if (!both_small(left, right) || right == SMALL_INT(0))
        return divide_limbs(t, left, right, quotient, remainder);
    *remainder = small_int(floor_modulo(small_int_value(left), small_int_value(right)));
    *quotient = int_from_int64(t, floor_divide(small_int_value(left), small_int_value(right)));
    return *quotient != VALUE_ERROR;
}

bool int_divide(Thread *t, Value left, Value right, Value *quotient, Value *remainder) {
    return divide(t, left, right, quotient, remainder);
}

Value int_floor_divide(Thread *t, Value left, Value right) {
    if (!both_ints(left, right)) return VALUE_NOT_IMPLEMENTED;
    Value quotient = VALUE_ERROR;
    OWNED Value remainder = VALUE_EMPTY;
    divide(t, left, right, &quotient, &remainder);
    return quotient;
}

Value int_modulo(Thread *t, Value left, Value right) {
    if (!both_ints(left, right)) return VALUE_NOT_IMPLEMENTED;
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    if (b.length == 1 && a.length > 0 && !b.negative) {
        t->steps += a.length / 8;
        // The library spends longer on preparing a divisor than the processor does on two limbs.
        Limb rest = a.length <= 2
                        ? (Limb)(((__uint128_t)view_limb(&a, 1) << LIMB_BITS | a.limbs[0]) % b.limbs[0])
                        : limbs_modulo_1(a.limbs, a.length, b.limbs[0]);
        return int_from_uint64(t, a.negative && rest ? b.limbs[0] - rest : rest);
    }
    // Programs wrap to a machine word with `% 2**64`.
    if (b.length == 2 && b.limbs[0] == 0 && b.limbs[1] == 1 && !b.negative) {
        return int_from_uint64(t, int_low_bits(left));
    }
    OWNED Value quotient = VALUE_EMPTY;
    Value remainder = VALUE_ERROR;
    int_divide(t, left, right, &quotient, &remainder);
    return remainder;
}

Value int_divmod(Thread *t, Value left, Value right) {
    if (!both_ints(left, right)) return VALUE_NOT_IMPLEMENTED;
    Value quotient = VALUE_EMPTY, remainder = VALUE_EMPTY;
    return divide(t, left, right, &quotient, &remainder) ? TUPLE_STEAL(t, quotient, remainder) : VALUE_ERROR;
}

Value int_divide_to_nearest(Thread *t, Value left, Value right) {
    OWNED Value quotient = VALUE_EMPTY;
    OWNED Value remainder = VALUE_EMPTY;
    if (!int_divide(t, left, right, &quotient, &remainder) ||
        !int_update(t, &remainder, int_add, remainder)) {
        return VALUE_ERROR;
    }
    int past_half = int_order(remainder, right) * int_sign(right);
    return int_add(t, quotient, small_int(past_half > 0 || (past_half == 0 && (int_low_bits(quotient) & 1))));
}

// ---- True division

// The magnitude of the quotient, for operands that a double may not hold exactly.
static bool divide_magnitudes(Thread *t, Value left, Value right, double *result) {
    int64_t excess = (int64_t)int_bit_length(left) - (int64_t)int_bit_length(right);
    *result = excess > 0 ? INFINITY : 0.0;
    if (excess > 1024 || excess < -1076 || int_sign(left) == 0) return true;

    // Scale the quotient to 2 or 3 bits more than the result can keep, fewer of which a subnormal has.
    int shift = (int)MAX(excess, -1021) - 55;
    OWNED Value a = int_apply_steal(t, int_shift_left, int_absolute(t, left), small_int(MAX(-shift, 0)));
    OWNED Value b = int_apply_steal(t, int_shift_left, int_absolute(t, right), small_int(MAX(shift, 0)));
    Value quotient = VALUE_EMPTY;
    OWNED Value remainder = VALUE_EMPTY;
    if (!a || !b || !int_divide(t, a, b, &quotient, &remainder)) return false;
    uint64_t scaled = (uint64_t)small_int_value(quotient) | (remainder != SMALL_INT(0));
    uint64_t unit = scaled >> 55 ? 8 : 4;
    scaled = (scaled + unit / 2 - 1 + ((scaled & unit) != 0)) & -unit;
    *result = ldexp((double)scaled, shift);
    return true;
}

static bool is_exact_as_double(Value v) {
    return is_small_int(v) && magnitude_of(small_int_value(v)) >> 53 == 0;
}

Value int_true_divide(Thread *t, Value left, Value right) {
    if (!both_ints(left, right)) return VALUE_NOT_IMPLEMENTED;
    if (int_sign(right) == 0) return raise_division_by_zero(t);
    if (is_exact_as_double(left) && is_exact_as_double(right)) {
        return float_new(t, (double)small_int_value(left) / (double)small_int_value(right));
    }
    double magnitude;
    if (!divide_magnitudes(t, left, right, &magnitude)) return VALUE_ERROR;
    if (isinf(magnitude)) return raise_overflow_error(t, "integer division result too large for a float");
    return float_new(t, (int_sign(left) < 0) != (int_sign(right) < 0) ? -magnitude : magnitude);
}
