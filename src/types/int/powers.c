// Powers, roots and greatest common divisors. GMP gets a problem that is one piece; a larger one is a loop of
// plain operations that polls.
#include <math.h>

#include "types/float.h"
#include "types/int/view.h"

bool int_check_room(Thread *t, double bits) {
    if (bits < 0x1p24) return true;
    SCOPED_MEMORY void *trial = memory_allocate(t, bits < 0x1p62 ? (size_t)(bits / 8) : SIZE_MAX);
    return trial != NULL;
}

// ---- Powers

// Square and multiply, from the exponent's top bit down. `modulus` may be VALUE_EMPTY.
static Value power_by_squaring(Thread *t, Value base, Value exponent, Value modulus) {
    INT_VIEW(bits, exponent);
    OWNED Value result = SMALL_INT(1);
    for (uint64_t i = int_bit_length(exponent); i-- > 0;) {
        int_update(t, &result, int_multiply, result);
        if (view_bits_at(&bits, i) & 1) int_update(t, &result, int_multiply, base);
        if (modulus) int_update(t, &result, int_modulo, modulus);
        if (!result || !poll_step(t)) return VALUE_ERROR;
    }
    return take(&result);
}

static bool power_fits_word(int64_t base, int64_t exponent, int64_t *result) {
    for (*result = 1;;) {
        if ((exponent & 1) && mul_overflows(*result, base, result)) return false;
        exponent >>= 1;
        if (exponent == 0) return true;
        if (mul_overflows(base, base, &base)) return false;
    }
}

Value int_power(Thread *t, Value base, Value exponent) {
    if (!both_ints(base, exponent)) return VALUE_NOT_IMPLEMENTED;
    if (int_sign(exponent) < 0) return float_type.number.binary[BINARY_POWER](t, base, exponent);
    int64_t word;
    if (both_small(base, exponent) &&
        power_fits_word(small_int_value(base), small_int_value(exponent), &word)) {
        return int_from_int64(t, word);
    }
    if (exponent == SMALL_INT(2)) return int_multiply(t, base, base);
    uint64_t base_bits = int_bit_length(base);
    if (base_bits <= 1) return power_by_squaring(t, base, exponent, VALUE_EMPTY);

    double count = int_length(exponent) > 1 ? INFINITY : (double)int_low_bits(exponent);
    if (!int_check_room(t, (double)(base_bits - 1) * count)) return VALUE_ERROR;
    // The base's factors of two are a shift.
    INT_VIEW(view, base);
    Value twos = small_int(view.limbs[0] ? __builtin_ctzll(view.limbs[0]) : LIMB_BITS);
    OWNED Value rest = int_shift_right(t, base, twos);
    if (!rest) return VALUE_ERROR;
    bool is_one = rest == SMALL_INT(1);
    Value power = is_one ? rest : power_by_squaring(t, rest, exponent, VALUE_EMPTY);
    return twos == SMALL_INT(0) ? power
                                : int_apply_steal(t, int_shift_left, power, int_multiply(t, twos, exponent));
}

// ---- Greatest common divisors

// These cost GMP some ten times as much as a product does.
static bool is_one_gcd_piece(Thread *t, size_t length) { return length <= limb_work(t).piece / 4; }

// Two neighbours in a sequence of Euclid's algorithm.
typedef struct Pair {
    Value first, second;
} Pair;

static void pair_release(Pair *pair) {
    release(pair->first);
    release(pair->second);
}

// `x * first + y * second`
static Value combine(Thread *t, const Pair *pair, Value x, Value y) {
    return int_apply_steal(t, int_add, int_multiply(t, x, pair->first), int_multiply(t, y, pair->second));
}

static bool transform(Thread *t, Pair *pair, const Value matrix[4]) {
    Value first = combine(t, pair, matrix[0], matrix[1]);
    replace_steal(&pair->second, first ? combine(t, pair, matrix[2], matrix[3]) : VALUE_ERROR);
    replace_steal(&pair->first, first);
    return pair->second != VALUE_ERROR;
}

// Lehmer's method: runs Euclid's algorithm on the leading bits for as long as they settle the quotients, and
// gives the matrix of those steps. False if they settle none.
static bool steps_from_leading_bits(const Pair *remainders, Value matrix[4]) {
    INT_VIEW(larger, remainders->first);
    INT_VIEW(smaller, remainders->second);
    uint64_t position = MAX(int_bit_length(remainders->first), 61) - 61;
    int64_t x = (int64_t)view_bits_at(&larger, position), y = (int64_t)view_bits_at(&smaller, position);
    int64_t a = 1, b = 0, c = 0, d = 1;
    while (y + c != 0 && y + d != 0 && (x + a) / (y + c) == (x + b) / (y + d)) {
        int64_t quotient = (x + a) / (y + c);
        int64_t next_c = a - quotient * c, next_d = b - quotient * d, next_y = x - quotient * y;
        a = c, b = d, x = y;
        c = next_c, d = next_d, y = next_y;
    }
    memcpy(matrix, (Value[]){small_int(a), small_int(b), small_int(c), small_int(d)}, 4 * sizeof(Value));
    return b != 0;
}

// The gcd of `larger >= smaller >= 0`. `factor`, unless NULL, receives what `smaller` must be multiplied by
// to leave the gcd modulo `larger`.
static Value euclid(Thread *t, Value larger, Value smaller, Value *factor) {
    __attribute__((cleanup(pair_release))) Pair remainders = {retain(larger), retain(smaller)};
    __attribute__((cleanup(pair_release))) Pair factors = {SMALL_INT(0), SMALL_INT(1)};
    while (int_sign(remainders.second) != 0) {
        Value matrix[4];
        OWNED Value minus_quotient = VALUE_EMPTY;
        if (!steps_from_leading_bits(&remainders, matrix)) {
            minus_quotient = int_apply_steal(t, int_subtract, SMALL_INT(0),
                                             int_floor_divide(t, remainders.first, remainders.second));
            if (!minus_quotient) return VALUE_ERROR;
            memcpy(matrix, (Value[]){SMALL_INT(0), SMALL_INT(1), SMALL_INT(1), minus_quotient},
                   sizeof matrix);
        }
        if (!transform(t, &remainders, matrix) || (factor && !transform(t, &factors, matrix)) ||
            !poll_step(t)) {
            return VALUE_ERROR;
        }
    }
    if (factor) *factor = take(&factors.first);
    return take(&remainders.first);
}

// One division brings the two to a like size, and Stein's shifts and subtractions do the rest.
static uint64_t word_gcd(uint64_t a, uint64_t b) {
    uint64_t larger = MAX(a, b);
    b = MIN(a, b);
    if (b == 0 || (a = larger % b) == 0) return b ? b : larger;
    int twos = __builtin_ctzll(a | b);
    a >>= __builtin_ctzll(a);
    b >>= __builtin_ctzll(b);
    while (a != b) {
        int shift = __builtin_ctzll(a - b);
        uint64_t smaller = MIN(a, b);
        a = (MAX(a, b) - smaller) >> shift;
        b = smaller;
    }
    return a << twos;
}

Value int_gcd(Thread *t, Value left, Value right) {
    if (both_small(left, right))
        return int_from_uint64(
            t, word_gcd(magnitude_of(small_int_value(left)), magnitude_of(small_int_value(right))));
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    if (a.length == 0 || b.length == 0) return int_absolute(t, a.length ? left : right);
    if (a.length == 1 || b.length == 1) {
        Limb divisor;
        limbs_gcd(&divisor, a.limbs, a.length, b.limbs, b.length);
        return int_from_uint64(t, divisor);
    }
    size_t length = MAX(a.length, b.length);
    if (is_one_gcd_piece(t, length)) {
        Int *result = poll_after(t, length * 16) ? int_start(t, length) : NULL;
        if (!result) return VALUE_ERROR;
        size_t used = limbs_gcd(result->limbs, a.limbs, a.length, b.limbs, b.length);
        memset(result->limbs + used, 0, (length - used) * sizeof(Limb));
        return int_finish(t, result, length, false);
    }
    bool left_is_larger = view_order_magnitudes(&a, &b) > 0;
    OWNED Value larger = int_absolute(t, left_is_larger ? left : right);
    OWNED Value smaller = int_absolute(t, left_is_larger ? right : left);
    return larger && smaller ? euclid(t, larger, smaller, NULL) : VALUE_ERROR;
}

// ---- Modular powers. The modulus is above 1, and the base is already reduced.

static Value modular_inverse(Thread *t, Value base, Value modulus) {
    INT_VIEW(a, base);
    INT_VIEW(m, modulus);
    OWNED Value inverse = VALUE_EMPTY;
    if (is_one_gcd_piece(t, m.length)) {
        Int *result = poll_after(t, m.length * 16) ? int_start(t, m.length) : NULL;
        if (!result) return VALUE_ERROR;
        inverse =
            int_finish(t, result, limbs_invert(result->limbs, a.limbs, a.length, m.limbs, m.length), false);
        if (inverse != SMALL_INT(0)) return take(&inverse);
    } else {
        OWNED Value divisor = euclid(t, modulus, base, &inverse);
        if (!divisor) return VALUE_ERROR;
        if (divisor == SMALL_INT(1)) return int_modulo(t, inverse, modulus);
    }
    return raise_value_error(t, "base is not invertible for the given modulus");
}

static Limb word_power_modulo(Limb base, Limb exponent, Limb modulus) {
    Limb result = 1;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1) result = (Limb)((__uint128_t)result * base % modulus);
        base = (Limb)((__uint128_t)base * base % modulus);
    }
    return result;
}

// The exponent's sign is ignored.
static Value power_modulo(Thread *t, Value base, Value exponent, Value modulus) {
    INT_VIEW(a, base);
    INT_VIEW(e, exponent);
    INT_VIEW(m, modulus);
    if (m.length == 1 && e.length <= 1) {
        return int_from_uint64(t, word_power_modulo(view_limb(&a, 0), view_limb(&e, 0), m.limbs[0]));
    }
    double products = (double)int_bit_length(exponent) * (double)m.length * (double)m.length;
    if (products > (double)limb_work(t).piece * LIMITED_PIECE)
        return power_by_squaring(t, base, exponent, modulus);
    Int *result = poll_after(t, (size_t)products / 16) ? int_start(t, m.length) : NULL;
    if (!result) return VALUE_ERROR;
    size_t length =
        limbs_power_modulo(result->limbs, a.limbs, a.length, e.limbs, e.length, m.limbs, m.length);
    return int_finish(t, result, length, false);
}

Value int_modular_power(Thread *t, Value base, Value exponent, Value modulus) {
    if (modulus == VALUE_NONE) return int_power(t, base, exponent);
    if (!both_ints(base, exponent) || !is_int(modulus)) return VALUE_NOT_IMPLEMENTED;
    if (int_sign(modulus) == 0) return raise_value_error(t, "pow() 3rd argument cannot be 0");
    if (int_bit_length(modulus) == 1) return SMALL_INT(0);
    OWNED Value magnitude = int_absolute(t, modulus);
    OWNED Value reduced = magnitude ? int_modulo(t, base, magnitude) : VALUE_ERROR;
    if (reduced && int_sign(exponent) < 0) replace_steal(&reduced, modular_inverse(t, reduced, magnitude));
    if (!reduced) return VALUE_ERROR;
    Value result = power_modulo(t, reduced, exponent, magnitude);
    return int_sign(modulus) > 0 ? result : int_apply_steal(t, int_modulo, result, retain(modulus));
}

// ---- Square roots

Value int_square_root(Thread *t, Value v) {
    INT_VIEW(a, v);
    if (a.length <= 1 && view_limb(&a, 0) >> 52 == 0)
        return small_int((int64_t)sqrt((double)view_limb(&a, 0)));
    if (a.length <= limb_work(t).piece) {
        Int *result = int_start(t, (a.length + 1) / 2);
        return result ? int_finish(t, result, limbs_square_root(result->limbs, a.limbs, a.length), false)
                      : VALUE_ERROR;
    }
    // One step of Newton's method from the root of the upper half lands on the answer, or 1 above it.
    int64_t quarter = (int64_t)int_bit_length(v) / 4 - 1;
    OWNED Value upper = int_shift_right(t, v, small_int(2 * quarter));
    OWNED Value root = upper ? int_square_root(t, upper) : VALUE_ERROR;
    if (!int_update(t, &root, int_shift_left, small_int(quarter))) return VALUE_ERROR;
    OWNED Value quotient = int_floor_divide(t, v, root);
    if (!int_update(t, &root, int_add, quotient) || !int_update(t, &root, int_shift_right, SMALL_INT(1))) {
        return VALUE_ERROR;
    }
    OWNED Value square = int_multiply(t, root, root);
    return square ? int_subtract(t, root, small_int(int_order(square, v) > 0)) : VALUE_ERROR;
}
