// The functions of `math` that take and give ints.
#include "modules/math/math.h"
#include "types/int/arithmetic.h"

static Value as_index(Thread *t, Value v) { return is_small_int(v) ? v : number_index(t, v); }

// ---- Products of consecutive ints. Halving keeps the two sides of each multiplication equally long.

// `top * (top - 1) * ...`, with `count` factors that are all positive.
static Value falling_product(Thread *t, Value top, uint64_t count) {
    if (is_small_int(top) && count <= 64) {
        OWNED Value product = SMALL_INT(1);
        int64_t run = 1, longer;
        for (int64_t factor = small_int_value(top); count-- > 0; factor--, run = longer) {
            if (!mul_overflows(run, factor, &longer) && fits_small_int(longer)) continue;
            if (!int_update(t, &product, int_multiply, small_int(run))) return VALUE_ERROR;
            longer = factor;
        }
        return int_multiply(t, product, small_int(run));
    }
    if (count <= 1) return count ? retain(top) : SMALL_INT(1);
    uint64_t half = count / 2;
    OWNED Value middle = poll_after(t, 64) ? int_subtract(t, top, small_int((int64_t)half)) : VALUE_ERROR;
    Value upper = middle ? falling_product(t, top, half) : VALUE_ERROR;
    return upper ? int_apply_steal(t, int_multiply, upper, falling_product(t, middle, count - half))
                 : VALUE_ERROR;
}

static Value permutations(Thread *t, Value n, int64_t k) {
    double least_bits = (double)k * MAX((double)int_bit_length(n) - 3, 0);
    return int_check_room(t, least_bits) ? falling_product(t, n, (uint64_t)k) : VALUE_ERROR;
}

// By C(n, k) = C(n, j) * C(n - j, k - j) / C(k, j), whose parts stay near the size of the result.
static Value combinations(Thread *t, Value n, int64_t k) {
    if (is_small_int(n) && k <= 64) {
        uint64_t top = (uint64_t)small_int_value(n), result = 1, wide;
        int64_t done = 0;
        for (; done < k && !mul_overflows(result, top - (uint64_t)done, &wide); done++)
            result = wide / (uint64_t)(done + 1);
        if (done == k) return int_from_uint64(t, result);
    }
    if (k <= 256) {
        Value above = falling_product(t, n, (uint64_t)k);
        return above ? int_apply_steal(t, int_floor_divide, above,
                                       falling_product(t, small_int(k), (uint64_t)k))
                     : VALUE_ERROR;
    }
    int64_t half = k / 2;
    OWNED Value rest = int_subtract(t, n, small_int(half));
    Value result = rest ? combinations(t, n, half) : VALUE_ERROR;
    if (result) result = int_apply_steal(t, int_multiply, result, combinations(t, rest, k - half));
    return result ? int_apply_steal(t, int_floor_divide, result, combinations(t, small_int(k), half))
                  : VALUE_ERROR;
}

static bool read_count(Thread *t, Value count, const char *complaint, int64_t *result) {
    return int_fits_int64(count, result) || raise_overflow_error(t, "%s exceed %ld", complaint, INT64_MAX);
}

FUNCTION(math_factorial, "factorial", "1 * 2 * ... * n.", POS(Value, n)) {
    enum { LARGEST_IMMEDIATE = 20 };
    if (is_small_int(n) && (uint64_t)small_int_value(n) <= LARGEST_IMMEDIATE) {
        int64_t product = 1;
        for (int64_t factor = small_int_value(n); factor > 1; factor--) product *= factor;
        return small_int(product);
    }
    OWNED Value number = as_index(t, n);
    int64_t count;
    if (!number) return VALUE_ERROR;
    if (int_sign(number) < 0) return raise_value_error(t, "factorial() not defined for negative values");
    return read_count(t, number, "factorial() argument should not", &count) ? permutations(t, number, count)
                                                                            : VALUE_ERROR;
}

static bool read_choice(Thread *t, Value n, Value k, Value *total, Value *chosen) {
    *total = as_index(t, n);
    *chosen = *total ? as_index(t, k) : VALUE_ERROR;
    if (!*chosen) return false;
    if (int_sign(*total) >= 0 && int_sign(*chosen) >= 0) return true;
    return raise_value_error(t, "%s must be a non-negative integer", int_sign(*total) < 0 ? "n" : "k");
}

FUNCTION(math_perm, "perm", "The number of ways to put k of n things in order.", POS(Value, n),
         POS_OR(Value, k, VALUE_NONE)) {
    if (k == VALUE_NONE) return math_factorial_body(t, self, n);
    OWNED Value total = VALUE_EMPTY;
    OWNED Value chosen = VALUE_EMPTY;
    int64_t count;
    if (!read_choice(t, n, k, &total, &chosen)) return VALUE_ERROR;
    if (int_order(chosen, total) > 0) return SMALL_INT(0);
    return read_count(t, chosen, "k must not", &count) ? permutations(t, total, count) : VALUE_ERROR;
}

FUNCTION(math_comb, "comb", "The number of ways to choose k of n things.", POS(Value, n), POS(Value, k)) {
    OWNED Value total = VALUE_EMPTY;
    OWNED Value chosen = VALUE_EMPTY;
    OWNED Value others = read_choice(t, n, k, &total, &chosen) ? int_subtract(t, total, chosen) : VALUE_ERROR;
    int64_t count;
    if (!others) return VALUE_ERROR;
    if (int_sign(others) < 0) return SMALL_INT(0);
    if (!read_count(t, int_order(others, chosen) < 0 ? others : chosen, "min(n - k, k) must not", &count))
        return VALUE_ERROR;
    return int_check_room(t, (double)count) ? combinations(t, total, count) : VALUE_ERROR;
}

// ---- Roots and divisors

FUNCTION(math_isqrt, "isqrt", "The square root of n, rounded down.", POS(Value, n)) {
    OWNED Value number = as_index(t, n);
    if (!number) return VALUE_ERROR;
    return int_sign(number) < 0 ? raise_value_error(t, "isqrt() argument must be nonnegative")
                                : int_square_root(t, number);
}

static Value least_common_multiple(Thread *t, Value a, Value b) {
    if (a == SMALL_INT(0) || b == SMALL_INT(0)) return SMALL_INT(0);
    Value part = int_apply_steal(t, int_floor_divide, retain(a), int_gcd(t, a, b));
    OWNED Value product = int_apply_steal(t, int_multiply, part, retain(b));
    return product ? int_absolute(t, product) : VALUE_ERROR;
}

static ALWAYS_INLINE Value fold(Thread *t, BinarySlot operation, Value identity, Rest integers) {
    size_t i = integers.count > 1;
    Value result = i ? as_index(t, integers.items[0]) : identity;
    for (; result && i < integers.count; i++)
        result = int_apply_steal(t, operation, result, as_index(t, integers.items[i]));
    return result;
}

FUNCTION(math_gcd, "gcd", "The greatest common divisor.", REST(integers)) {
    return fold(t, int_gcd, SMALL_INT(0), integers);
}
FUNCTION(math_lcm, "lcm", "The least common multiple.", REST(integers)) {
    return fold(t, least_common_multiple, SMALL_INT(1), integers);
}
