// The only file that knows GMP. It never sets GMP's allocator, which belongs to the host.
#include "base/limbs.h"

#include <gmp.h>

static_assert(_Generic((mp_limb_t)0, Limb
                       : GMP_NAIL_BITS == 0, default : 0),
              "GMP must have plain 64-bit limbs");

Limb limbs_add_long(Limb *result, const Limb *a, size_t a_length, const Limb *b, size_t b_length) {
    return mpn_add(result, a, (mp_size_t)a_length, b, (mp_size_t)b_length);
}

Limb limbs_subtract_long(Limb *result, const Limb *a, size_t a_length, const Limb *b, size_t b_length) {
    return mpn_sub(result, a, (mp_size_t)a_length, b, (mp_size_t)b_length);
}

Limb limbs_multiply_1(Limb *result, const Limb *a, size_t length, Limb factor) {
    return mpn_mul_1(result, a, (mp_size_t)length, factor);
}

Limb limbs_divide_1(Limb *quotient, const Limb *a, size_t length, Limb divisor) {
    return mpn_divrem_1(quotient, 0, a, (mp_size_t)length, divisor);
}

Limb limbs_modulo_1(const Limb *a, size_t length, Limb divisor) {
    if (length == 2) return (Limb)(((__uint128_t)a[1] << LIMB_BITS | a[0]) % divisor);
    return length == 1 ? a[0] % divisor : mpn_mod_1(a, (mp_size_t)length, divisor);
}

Limb limbs_shift_left(Limb *result, const Limb *a, size_t length, unsigned bits) {
    if (bits) return mpn_lshift(result, a, (mp_size_t)length, bits);
    memmove(result, a, length * sizeof(Limb));
    return 0;
}

Limb limbs_shift_right(Limb *result, const Limb *a, size_t length, unsigned bits) {
    if (bits) return mpn_rshift(result, a, (mp_size_t)length, bits);
    memmove(result, a, length * sizeof(Limb));
    return 0;
}

void limbs_negate(Limb *result, const Limb *a, size_t length) { mpn_neg(result, a, (mp_size_t)length); }
uint64_t limbs_count_ones(const Limb *a, size_t length) { return mpn_popcount(a, (mp_size_t)length); }

// ---- Multiplication and division

typedef struct Scratch {
    Allocator *allocator;
    Limb *limbs;  // NULL on failure.
} Scratch;

static void scratch_free(Scratch *scratch) {
    if (scratch->limbs) scratch->allocator->resize(scratch->allocator, scratch->limbs, 0);
}

#define SCRATCH(name, work, length)                         \
    __attribute__((cleanup(scratch_free))) Scratch name = { \
        (work).allocator, (work).allocator->resize((work).allocator, NULL, (length) * sizeof(Limb))}

static bool is_one_piece(LimbWork work, size_t a_length, size_t b_length) {
    return (__uint128_t)a_length * b_length <= work.piece * work.piece &&
           a_length + b_length <= 16 * work.piece;
}

// Small pieces are as quick as any other step of a program, which polls by itself.
static bool poll_after_piece(LimbWork work, size_t a_length, size_t b_length) {
    return a_length * b_length < 2000 || work.allocator->poll(work.allocator);
}

// For a `b` that is no longer than half of `a`.
static bool multiply_lopsided(LimbWork work, Limb *result, const Limb *a, size_t a_length, const Limb *b,
                              size_t b_length) {
    size_t half = a_length / 2, upper_length = a_length - half + b_length;
    SCRATCH(upper, work, upper_length);
    if (!upper.limbs || !limbs_multiply(work, result, a, half, b, b_length) ||
        !limbs_multiply(work, upper.limbs, a + half, a_length - half, b, b_length)) {
        return false;
    }
    limbs_add(result + half, upper.limbs, upper_length, result + half, b_length);
    return true;
}

// Karatsuba: the middle term is (a0 + a1)(b0 + b1) less the outer two.
static bool multiply_by_halves(LimbWork work, Limb *result, const Limb *a, size_t a_length, const Limb *b,
                               size_t b_length) {
    size_t half = (a_length + 1) / 2, length = a_length + b_length, middle_length = 2 * (half + 1);
    SCRATCH(scratch, work, 2 * middle_length);
    if (!scratch.limbs) return false;
    Limb *a_sum = scratch.limbs, *b_sum = a == b && a_length == b_length ? a_sum : a_sum + half + 1;
    Limb *middle = scratch.limbs + middle_length;
    a_sum[half] = limbs_add(a_sum, a, half, a + half, a_length - half);
    b_sum[half] = limbs_add(b_sum, b, half, b + half, b_length - half);
    if (!limbs_multiply(work, middle, a_sum, half + 1, b_sum, half + 1) ||
        !limbs_multiply(work, result, a, half, b, half) ||
        !limbs_multiply(work, result + 2 * half, a + half, a_length - half, b + half, b_length - half)) {
        return false;
    }
    limbs_subtract(middle, middle, middle_length, result, 2 * half);
    limbs_subtract(middle, middle, middle_length, result + 2 * half, length - 2 * half);
    limbs_add(result + half, result + half, length - half, middle, limbs_trim(middle, middle_length));
    return true;
}

bool limbs_multiply(LimbWork work, Limb *result, const Limb *a, size_t a_length, const Limb *b,
                    size_t b_length) {
    if (a_length < b_length) return limbs_multiply(work, result, b, b_length, a, a_length);
    if (b_length == 1) {
        result[a_length] = limbs_multiply_1(result, a, a_length, b[0]);
    } else if (unlikely(!is_one_piece(work, a_length, b_length))) {
        bool is_lopsided = b_length <= (a_length + 1) / 2;
        return (is_lopsided ? multiply_lopsided : multiply_by_halves)(work, result, a, a_length, b, b_length);
    } else if (a == b && a_length == b_length) {
        mpn_sqr(result, a, (mp_size_t)a_length);
    } else {
        mpn_mul(result, a, (mp_size_t)a_length, b, (mp_size_t)b_length);
    }
    return poll_after_piece(work, a_length, b_length);
}

// A short quotient depends on the top of the divisor alone: dropping the rest makes it at most 1 too large.
static bool divide_by_top(LimbWork work, Limb *quotient, Limb *remainder, const Limb *a, size_t a_length,
                          const Limb *b, size_t b_length) {
    size_t quotient_length = a_length - b_length + 1, dropped = b_length - quotient_length - 1;
    SCRATCH(product, work, a_length + 1);
    if (!product.limbs ||
        !limbs_divide(work, quotient, remainder, a + dropped, a_length - dropped, b + dropped,
                      b_length - dropped) ||
        !limbs_multiply(work, product.limbs, b, b_length, quotient, quotient_length)) {
        return false;
    }
    if (limbs_order(product.limbs, limbs_trim(product.limbs, a_length + 1), a, limbs_trim(a, a_length)) > 0) {
        limbs_subtract(quotient, quotient, quotient_length, &(Limb){1}, 1);
        limbs_subtract(product.limbs, product.limbs, b_length, b, b_length);
    }
    limbs_subtract(remainder, a, b_length, product.limbs, b_length);
    return true;
}

// Long division with two digits, each of which is half of the quotient.
static bool divide_by_halves(LimbWork work, Limb *quotient, Limb *remainder, const Limb *a, size_t a_length,
                             const Limb *b, size_t b_length) {
    size_t half = (a_length - b_length + 1) / 2;
    SCRATCH(rest, work, half + b_length);
    if (!rest.limbs ||
        !limbs_divide(work, quotient + half, rest.limbs + half, a + half, a_length - half, b, b_length)) {
        return false;
    }
    memcpy(rest.limbs, a, half * sizeof(Limb));
    Limb overlapped = quotient[half];  // The lower half comes with a leading zero.
    if (!limbs_divide(work, quotient, remainder, rest.limbs, half + b_length, b, b_length)) return false;
    quotient[half] = overlapped;
    return true;
}

bool limbs_divide(LimbWork work, Limb *quotient, Limb *remainder, const Limb *a, size_t a_length,
                  const Limb *b, size_t b_length) {
    size_t quotient_length = a_length - b_length + 1;
    if (b_length == 1) {
        remainder[0] = limbs_divide_1(quotient, a, a_length, b[0]);
    } else if (unlikely(!is_one_piece(work, quotient_length, b_length))) {
        bool is_short = quotient_length + 1 < b_length;
        return (is_short ? divide_by_top : divide_by_halves)(work, quotient, remainder, a, a_length, b,
                                                             b_length);
    } else {
        mpn_tdiv_qr(quotient, remainder, 0, a, (mp_size_t)a_length, b, (mp_size_t)b_length);
    }
    return poll_after_piece(work, quotient_length, b_length);
}

// ---- One piece

size_t limbs_to_decimal(char *digits, Limb *a, size_t length) {
    size_t count = mpn_get_str((unsigned char *)digits, 10, a, (mp_size_t)length), zeros = 0;
    while (digits[zeros] == 0) zeros++;
    for (size_t i = zeros; i < count; i++) digits[i - zeros] = (char)('0' + digits[i]);
    return count - zeros;
}

size_t limbs_from_digits(Limb *result, const uint8_t *values, size_t count, int base) {
    return (size_t)mpn_set_str(result, values, count, base);
}

size_t limbs_square_root(Limb *root, const Limb *a, size_t length) {
    mpn_sqrtrem(root, NULL, a, (mp_size_t)length);
    return (length + 1) / 2;
}

// GMP's integer layer, reading our limbs in place.
#define READ_ONLY(limbs, length) mpz_roinit_n((mpz_t){{0}}, limbs, (mp_size_t)(length))

static size_t move_out(Limb *result, mpz_t number) {
    size_t length = mpz_size(number);
    memcpy(result, mpz_limbs_read(number), length * sizeof(Limb));
    mpz_clear(number);
    return length;
}

size_t limbs_gcd(Limb *result, const Limb *a, size_t a_length, const Limb *b, size_t b_length) {
    if (a_length == 1 || b_length == 1) {
        result[0] =
            b_length == 1 ? mpn_gcd_1(a, (mp_size_t)a_length, b[0]) : mpn_gcd_1(b, (mp_size_t)b_length, a[0]);
        return 1;
    }
    mpz_t divisor;
    mpz_init(divisor);
    mpz_gcd(divisor, READ_ONLY(a, a_length), READ_ONLY(b, b_length));
    return move_out(result, divisor);
}

size_t limbs_invert(Limb *result, const Limb *a, size_t a_length, const Limb *modulus, size_t length) {
    mpz_t inverse;
    mpz_init(inverse);
    if (!mpz_invert(inverse, READ_ONLY(a, a_length), READ_ONLY(modulus, length))) mpz_set_ui(inverse, 0);
    return move_out(result, inverse);
}

size_t limbs_power_modulo(Limb *result, const Limb *base, size_t base_length, const Limb *exponent,
                          size_t exponent_length, const Limb *modulus, size_t length) {
    mpz_t power;
    mpz_init(power);
    mpz_powm(power, READ_ONLY(base, base_length), READ_ONLY(exponent, exponent_length),
             READ_ONLY(modulus, length));
    return move_out(result, power);
}
