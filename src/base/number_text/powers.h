// What writing and reading doubles share.
#pragma once

#include "base/common.h"

enum { SMALLEST_WIDE_POWER = -342, LARGEST_WIDE_POWER = 324, LARGEST_EXACT_WIDE_POWER = 55 };

// The first 128 bits of a power of ten, rounded down. The table is made at build time.
typedef struct WidePower {
    uint64_t high, low;
} WidePower;
extern const WidePower wide_powers_of_ten[LARGEST_WIDE_POWER - SMALLEST_WIDE_POWER + 1];

static inline WidePower wide_power_of_ten(int exponent) {
    return wide_powers_of_ten[exponent - SMALLEST_WIDE_POWER];
}

// The upper 128 bits of the 192-bit product.
static inline __uint128_t multiply_wide(WidePower power, uint64_t n) {
    return (__uint128_t)power.high * n + (((__uint128_t)power.low * n) >> 64);
}

static inline int floor_log2_of_power_of_ten(int exponent) { return (exponent * 1741647) >> 19; }

// No double, and no midpoint between two, has more significant digits than this.
enum { MOST_SIGNIFICANT_DIGITS = 768 };

// The double nearest to the integer `digits` times 10**exponent.
double double_from_digits(Span digits, int64_t exponent);
