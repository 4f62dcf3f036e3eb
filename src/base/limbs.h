// Natural numbers as arrays of 64-bit limbs, least significant first. GMP does the work, behind limbs.c.
//
// A length is at least 1. Unless a comment allows it, a result does not overlap an operand.
#pragma once

#include "base/common.h"

typedef uint64_t Limb;

enum {
    LIMB_BITS = 64,
    DECIMAL_DIGITS_PER_LIMB = 20,  // At most.
    FEW_LIMBS = 4,                 // Up to this many, a plain loop beats a call.
};

// GMP cannot be interrupted, and aborts if its own scratch memory runs out. So it only ever gets a piece:
// work of about the size of multiplying two numbers of this many limbs.
enum { LIMITED_PIECE = 1000, UNLIMITED_PIECE = 1 << 21 };

typedef struct LimbWork {
    Allocator *allocator;  // For scratch memory and polls between pieces.
    size_t piece;
} LimbWork;

// ---- Linear operations. `result` may be an operand.

static inline size_t limbs_trim(const Limb *a, size_t length) {
    while (length > 0 && a[length - 1] == 0) length--;
    return length;
}

// Of trimmed numbers, whose lengths may be 0.
static inline int limbs_order(const Limb *a, size_t a_length, const Limb *b, size_t b_length) {
    if (a_length != b_length) return a_length < b_length ? -1 : 1;
    while (a_length-- > 0) {
        if (a[a_length] != b[a_length]) return a[a_length] < b[a_length] ? -1 : 1;
    }
    return 0;
}

// Each writes `a_length` limbs and returns the carry. `b_length` is from 0 to `a_length`.
Limb limbs_add_long(Limb *result, const Limb *a, size_t a_length, const Limb *b, size_t b_length);
Limb limbs_subtract_long(Limb *result, const Limb *a, size_t a_length, const Limb *b, size_t b_length);

static inline Limb limbs_add(Limb *result, const Limb *a, size_t a_length, const Limb *b, size_t b_length) {
    if (a_length > FEW_LIMBS) return limbs_add_long(result, a, a_length, b, b_length);
    __uint128_t sum = 0;
    for (size_t i = 0; i < a_length; i++, sum >>= LIMB_BITS) {
        sum += (__uint128_t)a[i] + (i < b_length ? b[i] : 0);
        result[i] = (Limb)sum;
    }
    return (Limb)sum;
}

static inline Limb limbs_subtract(Limb *result, const Limb *a, size_t a_length, const Limb *b,
                                  size_t b_length) {
    if (a_length > FEW_LIMBS) return limbs_subtract_long(result, a, a_length, b, b_length);
    Limb borrow = 0;
    for (size_t i = 0; i < a_length; i++) {
        __uint128_t difference = (__uint128_t)a[i] - (i < b_length ? b[i] : 0) - borrow;
        result[i] = (Limb)difference;
        borrow = (Limb)(difference >> 127);
    }
    return borrow;
}

static inline Limb limbs_increment(Limb *a, size_t length) { return limbs_add(a, a, length, &(Limb){1}, 1); }

// Each returns what does not fit: the top limb, the remainder, or the bits shifted out.
Limb limbs_multiply_1(Limb *result, const Limb *a, size_t length, Limb factor);
Limb limbs_divide_1(Limb *quotient, const Limb *a, size_t length, Limb divisor);
Limb limbs_modulo_1(const Limb *a, size_t length, Limb divisor);
Limb limbs_shift_left(Limb *result, const Limb *a, size_t length, unsigned bits);  // Fewer than LIMB_BITS.
Limb limbs_shift_right(Limb *result, const Limb *a, size_t length, unsigned bits);

void limbs_negate(Limb *result, const Limb *a, size_t length);  // Two's complement.
uint64_t limbs_count_ones(const Limb *a, size_t length);

// ---- Operations that cut themselves into pieces. False if an allocation or a poll failed.

// Writes `a_length + b_length` limbs.
bool limbs_multiply(LimbWork work, Limb *result, const Limb *a, size_t a_length, const Limb *b,
                    size_t b_length);
// `b` is trimmed and no longer than `a`. Writes `a_length - b_length + 1` and `b_length` limbs.
bool limbs_divide(LimbWork work, Limb *quotient, Limb *remainder, const Limb *a, size_t a_length,
                  const Limb *b, size_t b_length);

// ---- Operations on trimmed numbers that the caller has found to be one piece. Each returns a length.

// Destroys `a`. Both it and `digits` have room for one limb more than `length`. No digit is a leading zero.
size_t limbs_to_decimal(char *digits, Limb *a, size_t length);
// `values` are digits from 0 to `base - 1`. `result` has room for one limb more than any such number needs.
size_t limbs_from_digits(Limb *result, const uint8_t *values, size_t count, int base);
size_t limbs_square_root(Limb *root, const Limb *a, size_t length);
size_t limbs_gcd(Limb *result, const Limb *a, size_t a_length, const Limb *b, size_t b_length);
// The modulus is above 1. The length is 0 if there is no inverse.
size_t limbs_invert(Limb *result, const Limb *a, size_t a_length, const Limb *modulus, size_t length);
size_t limbs_power_modulo(Limb *result, const Limb *base, size_t base_length, const Limb *exponent,
                          size_t exponent_length, const Limb *modulus, size_t length);
