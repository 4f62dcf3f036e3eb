// Shifts and bitwise operations, which treat an int as two's complement with endless sign bits.
#include "types/int/view.h"

// A count that no int can reach stands for all the larger ones.
static bool read_shift_count(Thread *t, Value v, uint64_t *count) {
    if (int_sign(v) < 0) return raise_value_error(t, "negative shift count");
    *count = int_length(v) > 1 ? UINT64_MAX : int_low_bits(v);
    return true;
}

// Programs that imitate 64-bit words keep to exact ints that are not negative and have a limb or two.
static ALWAYS_INLINE bool read_two_limbs(Value v, __uint128_t *n) {
    if (is_small_int(v)) {
        *n = (uint64_t)small_int_value(v);
        return small_int_value(v) >= 0;
    }
    const Int *big = (const Int *)v;
    if (!is_exactly(v, &int_type) || (uint64_t)big->signed_length - 1 > 1) return false;
    *n = (__uint128_t)(big->signed_length == 2 ? big->limbs[1] : 0) << LIMB_BITS | big->limbs[0];
    return true;
}

static ALWAYS_INLINE Value from_two_limbs(Thread *t, __uint128_t n) {
    if (n <= SMALL_INT_MAX) return small_int((int64_t)n);
    size_t length = n >> LIMB_BITS ? 2 : 1;
    Int *result = int_start(t, length);
    if (unlikely(!result)) return VALUE_ERROR;
    result->signed_length = (int64_t)length;
    result->limbs[length - 1] = (Limb)(n >> LIMB_BITS);
    result->limbs[0] = (Limb)n;
    return as_value(result);
}

static bool is_short_shift(Value count) { return is_small_int(count) && count < SMALL_INT(LIMB_BITS); }

static NOINLINE Value shift_left(Thread *t, Value left, Value right) {
    if (both_small(left, right) && right < SMALL_INT(LIMB_BITS)) {
        return int_from_int128(t, (__int128)small_int_value(left) * ((Limb)1 << small_int_value(right)));
    }
    if (!both_ints(left, right)) return VALUE_NOT_IMPLEMENTED;
    uint64_t count = 0;
    if (!read_shift_count(t, right, &count)) return VALUE_ERROR;
    INT_VIEW(a, left);
    if (a.length == 0) return SMALL_INT(0);
    if (count > INT64_MAX) return raise_overflow_error(t, "too many digits in integer");
    size_t zeros = count / LIMB_BITS, length = zeros + a.length + 1;
    Int *result = int_start(t, length);
    if (!result) return VALUE_ERROR;
    if (zeros) memset(result->limbs, 0, zeros * sizeof(Limb));
    result->limbs[length - 1] = limbs_shift_left(result->limbs + zeros, a.limbs, a.length, count % LIMB_BITS);
    return int_finish(t, result, length, a.negative);
}

Value int_shift_left(Thread *t, Value left, Value right) {
    __uint128_t n = 0;
    bool fits = is_short_shift(right) && read_two_limbs(left, &n) && n >> LIMB_BITS == 0;
    return fits ? from_two_limbs(t, n << small_int_value(right)) : shift_left(t, left, right);
}

static NOINLINE Value shift_right(Thread *t, Value left, Value right) {
    if (!both_ints(left, right)) return VALUE_NOT_IMPLEMENTED;
    uint64_t count = 0;
    if (!read_shift_count(t, right, &count)) return VALUE_ERROR;
    if (is_small_int(left)) return small_int(small_int_value(left) >> MIN(count, LIMB_BITS - 1));
    INT_VIEW(a, left);
    size_t dropped = count / LIMB_BITS;
    if (dropped >= a.length) return small_int(-a.negative);
    size_t length = a.length - dropped;
    if (!a.negative && (length == 1 || (length == 2 && a.limbs[dropped + 1] >> count % LIMB_BITS == 0))) {
        return int_from_uint64(t, view_bits_at(&a, count));
    }
    Int *result = int_start(t, length + a.negative);
    if (!result) return VALUE_ERROR;
    limbs_shift_right(result->limbs, a.limbs + dropped, length, count % LIMB_BITS);
    if (a.negative && view_has_bits_below(&a, count)) {
        result->limbs[length] = limbs_increment(result->limbs, length);
        length++;
    }
    return int_finish(t, result, length, a.negative);
}

Value int_shift_right(Thread *t, Value left, Value right) {
    __uint128_t n = 0;
    bool fits = is_short_shift(right) && read_two_limbs(left, &n);
    return fits ? from_two_limbs(t, n >> small_int_value(right)) : shift_right(t, left, right);
}

static ALWAYS_INLINE Limb combine(BinaryOperator op, Limb a, Limb b) {
    return op == BINARY_AND ? a & b : op == BINARY_OR ? a | b : a ^ b;
}

// Turns limbs to or from two's complement, one at a time from the lowest. `*carry` starts as `negative`.
static ALWAYS_INLINE Limb complement(Limb limb, bool negative, Limb *carry) {
    *carry = add_overflows(limb ^ -(Limb)negative, *carry, &limb);
    return limb;
}

static ALWAYS_INLINE Value bitwise_of_any(Thread *t, BinaryOperator op, Value left, Value right) {
    if (both_small(left, right)) return combine(op, left, right) | 1;
    if (!both_ints(left, right)) return VALUE_NOT_IMPLEMENTED;
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    bool negative = combine(op, a.negative, b.negative);
    size_t length = MAX(a.length, b.length) + negative;
    if (op == BINARY_AND && !a.negative) length = MIN(length, a.length);
    if (op == BINARY_AND && !b.negative) length = MIN(length, b.length);
    Limb a_carry = a.negative, b_carry = b.negative, carry = negative;
    if (length <= 1 && !negative) {
        Limb a_limb = complement(view_limb(&a, 0), a.negative, &a_carry);
        return int_from_uint64(t, combine(op, a_limb, complement(view_limb(&b, 0), b.negative, &b_carry)));
    }
    Int *result = int_start(t, length);
    if (!result) return VALUE_ERROR;
    size_t i = 0;
    if (!a.negative && !b.negative) {
        for (; i < MIN(a.length, b.length); i++) result->limbs[i] = combine(op, a.limbs[i], b.limbs[i]);
    }
    for (; i < length; i++) {
        Limb a_limb = complement(view_limb(&a, i), a.negative, &a_carry);
        Limb b_limb = complement(view_limb(&b, i), b.negative, &b_carry);
        result->limbs[i] = complement(combine(op, a_limb, b_limb), negative, &carry);
    }
    return int_finish(t, result, length, negative);
}

static NOINLINE Value bitwise_slowly(Thread *t, BinaryOperator op, Value left, Value right) {
    if (op == BINARY_AND) return bitwise_of_any(t, BINARY_AND, left, right);
    return op == BINARY_OR ? bitwise_of_any(t, BINARY_OR, left, right)
                           : bitwise_of_any(t, BINARY_XOR, left, right);
}

static ALWAYS_INLINE Value bitwise(Thread *t, BinaryOperator op, Value left, Value right) {
    __uint128_t a, b;
    if (!read_two_limbs(left, &a) || !read_two_limbs(right, &b)) return bitwise_slowly(t, op, left, right);
    return from_two_limbs(t, op == BINARY_AND ? a & b : op == BINARY_OR ? a | b : a ^ b);
}

Value int_and(Thread *t, Value left, Value right) { return bitwise(t, BINARY_AND, left, right); }
Value int_or(Thread *t, Value left, Value right) { return bitwise(t, BINARY_OR, left, right); }
Value int_xor(Thread *t, Value left, Value right) { return bitwise(t, BINARY_XOR, left, right); }
