// Reading doubles. One wide multiplication decides nearly every number; the rest go to `strtod`, in a form
// with no decimal point, which no locale changes.
#include <math.h>
#include <stdlib.h>

#include "base/ascii.h"
#include "base/number_text.h"
#include "base/number_text/powers.h"
#include "base/search.h"

// `n * 10**exponent` for a nonzero `n`, after Eisel and Lemire. False if that is too near to a tie to tell,
// or is no normal double.
static bool scale(uint64_t n, int64_t exponent, double *result) {
    if (exponent < SMALLEST_WIDE_POWER || exponent > LARGEST_WIDE_POWER) return false;
    int shift = __builtin_clzll(n);
    __uint128_t product = multiply_wide(wide_power_of_ten((int)exponent), n << shift);  // Up to 2 too low.
    int dropped = 74 + (int)(product >> 127);
    __uint128_t half = (__uint128_t)1 << (dropped - 1), rest = product & (2 * half - 1);
    int biased = floor_log2_of_power_of_ten((int)exponent) - shift + dropped + 1012;
    if (half - rest <= 2 || biased < 1 || biased > 2046) return false;
    // The significand's leading bit, and any carry from rounding, add themselves to the exponent.
    uint64_t bits = ((uint64_t)(biased - 1) << 52) + (uint64_t)(product >> dropped) + (rest > half);
    memcpy(result, &bits, sizeof bits);
    return true;
}

// `digits` may hold a point, which is skipped.
static double scale_slowly(Span digits, int64_t exponent) {
    char text[MOST_SIGNIFICANT_DIGITS + INT64_TEXT_SIZE + 3];
    size_t size = 0;
    bool has_more = false;
    for (const char *c = digits.data; c < span_end(digits); c++) {
        if (*c == '.' || (*c == '0' && size == 0)) continue;
        if (size < MOST_SIGNIFICANT_DIGITS) {
            text[size++] = *c;
        } else {
            has_more |= *c != '0';
            exponent++;
        }
    }
    text[size++] = has_more ? '1' : '0';
    text[size++] = 'e';
    size += write_int64(text + size, exponent - 1);
    text[size] = '\0';
    return strtod(text, NULL);
}

double double_from_digits(Span digits, int64_t exponent) {
    uint64_t n = 0;
    int64_t dropped = 0;
    for (const char *c = digits.data; c < span_end(digits); c++) {
        if (*c == '.') continue;
        if (n < powers_of_ten[18]) {
            n = n * 10 + (uint64_t)(*c - '0');
        } else {
            dropped++;
        }
    }
    if (n == 0) return 0.0;
    double low, high;
    if (scale(n, exponent + dropped, &low) &&
        (dropped == 0 || (scale(n + 1, exponent + dropped, &high) && low == high))) {
        return low;
    }
    return scale_slowly(digits, exponent);
}

static const char *skip_digits(const char *next, const char *end) {
    while (next < end && ascii_is_digit((uint8_t)*next)) next++;
    return next;
}

static const char *skip_sign(const char *next, const char *end) {
    return next + (next < end && (*next == '-' || *next == '+'));
}

// Returns `next` if there is no exponent. A huge one stops growing where no run of digits can make up for it.
static const char *read_exponent(const char *next, const char *end, int64_t *exponent) {
    if (next == end || (*next | 0x20) != 'e') return next;
    const char *first = skip_sign(next + 1, end), *after = skip_digits(first, end);
    int64_t value = 0;
    for (const char *c = first; c < after && value < INT64_MAX / 100; c++) value = value * 10 + (*c - '0');
    *exponent += first[-1] == '-' ? -value : value;
    return after == first ? next : after;
}

static size_t match_word(const char *next, const char *end, Span word) {
    if ((size_t)(end - next) < word.size) return 0;
    for (size_t i = 0; i < word.size; i++) {
        if ((next[i] | 0x20) != word.data[i]) return 0;
    }
    return word.size;
}

static size_t read_word(const char *next, const char *end, double *result) {
    size_t size = match_word(next, end, SPAN("nan"));
    *result = size ? NAN : INFINITY;
    if (!size) size = match_word(next, end, SPAN("infinity"));
    return size ? size : match_word(next, end, SPAN("inf"));
}

size_t parse_double_prefix(Span text, double *result) {
    const char *end = span_end(text), *first = skip_sign(text.data, end), *next = skip_digits(first, end);
    bool has_digits = next > first;
    int64_t exponent = 0;
    if (next < end && *next == '.') {
        const char *fraction = next + 1;
        next = skip_digits(fraction, end);
        exponent = fraction - next;
        has_digits |= next > fraction;
    }
    if (has_digits) {
        Span digits = span_between(first, next);
        next = read_exponent(next, end, &exponent);
        *result = double_from_digits(digits, exponent);
    } else {
        next = first + read_word(first, end, result);
        if (next == first) return 0;
    }
    if (text.data[0] == '-') *result = -*result;
    return (size_t)(next - text.data);
}
