// Writing integers and doubles. A double becomes a run of Digits first, which are then laid out.
#include <math.h>

#include "base/ascii.h"
#include "base/limbs.h"
#include "base/number_text.h"
#include "base/number_text/powers.h"

// ---- Integers

const uint64_t powers_of_ten[20] = {
    (uint64_t)1e0,  (uint64_t)1e1,  (uint64_t)1e2,  (uint64_t)1e3,  (uint64_t)1e4,
    (uint64_t)1e5,  (uint64_t)1e6,  (uint64_t)1e7,  (uint64_t)1e8,  (uint64_t)1e9,
    (uint64_t)1e10, (uint64_t)1e11, (uint64_t)1e12, (uint64_t)1e13, (uint64_t)1e14,
    (uint64_t)1e15, (uint64_t)1e16, (uint64_t)1e17, (uint64_t)1e18, (uint64_t)1e19,
};

#define TEN_PAIRS(d) d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"
static const char digit_pairs[] = TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3") TEN_PAIRS("4")
    TEN_PAIRS("5") TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");

void write_digits(char *out, uint64_t n, size_t count) {
    for (; count >= 2; count -= 2, n /= 100) memcpy(out + count - 2, digit_pairs + n % 100 * 2, 2);
    if (count) out[0] = (char)('0' + n % 10);
}

size_t write_int64(char *out, int64_t n) {
    size_t count = decimal_digit_count(magnitude_of(n));
    out[0] = '-';
    write_digits(out + (n < 0), magnitude_of(n), count);
    return count + (n < 0);
}

// ---- From a double to digits

// The magnitude of a finite double is `significand * 2**exponent`.
typedef struct Binary {
    uint64_t significand;
    int exponent;
} Binary;

enum { SMALLEST_EXPONENT = -1074, EXPANSION_LIMBS = 42 };
#define HIDDEN_BIT (UINT64_C(1) << 52)

static Binary decompose(double d) {
    uint64_t bits;
    memcpy(&bits, &d, sizeof bits);
    int biased = (int)(bits >> 52 & 0x7FF);
    uint64_t fraction = bits & (HIDDEN_BIT - 1);
    if (biased == 0) return (Binary){fraction, SMALLEST_EXPONENT};
    return (Binary){fraction | HIDDEN_BIT, biased - 1 + SMALLEST_EXPONENT};
}

// The number 0.text * 10**point, with no zero at either end of `text`. Zero has no digits, and its point
// is 1.
typedef struct Digits {
    int count, point;
    char text[EXPANSION_LIMBS * DECIMAL_DIGITS_PER_LIMB];
} Digits;

static void trim_zeros(Digits *digits) {
    while (digits->count > 0 && digits->text[digits->count - 1] == '0') digits->count--;
    if (digits->count == 0) digits->point = 1;
}

static void set_digits(Digits *digits, uint64_t n, int exponent) {
    for (; n % 10000 == 0 && n != 0; n /= 10000) exponent += 4;
    digits->count = (int)decimal_digit_count(n);
    digits->point = digits->count + exponent;
    write_digits(digits->text, n, (size_t)digits->count);
    trim_zeros(digits);
}

// The integer part of the scaled value, made odd if there is a fraction, which is all a comparison needs.
static uint64_t scale_to_odd(WidePower power, uint64_t n) {
    __uint128_t product = multiply_wide(power, n);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

// Raffaello Giulietti's Schubfach method: scale so that the interval of numbers that round to the double is
// between 1 and 10 wide. It then holds at most one multiple of ten, or else one or both neighbouring
// integers.
static void shortest_digits(Digits *digits, Binary binary) {
    uint64_t significand = binary.significand;
    if (significand == 0) {
        set_digits(digits, 0, 0);
        return;
    }
    bool lopsided = significand == HIDDEN_BIT && binary.exponent > SMALLEST_EXPONENT;
    int exponent = (binary.exponent * 1262611 - (lopsided ? 524031 : 0)) >> 22;
    int shift = binary.exponent + floor_log2_of_power_of_ten(-exponent) + 1;
    WidePower power = wide_power_of_ten(-exponent);
    power.low += exponent > 0 || -exponent > LARGEST_EXACT_WIDE_POWER;

    // In quarters. The ends belong to the interval when the significand is even.
    uint64_t value = scale_to_odd(power, 4 * significand << shift);
    uint64_t lower = scale_to_odd(power, (4 * significand - 2 + lopsided) << shift) + (significand & 1);
    uint64_t upper = scale_to_odd(power, (4 * significand + 2) << shift) - (significand & 1);

    uint64_t units = value / 4, tens = units / 10;
    bool down_fits = lower <= 40 * tens, up_fits = 40 * tens + 40 <= upper;
    if (tens > 0 && down_fits != up_fits) {
        set_digits(digits, tens + up_fits, exponent + 1);
        return;
    }
    down_fits = lower <= 4 * units;
    up_fits = 4 * units + 4 <= upper;
    bool up_is_nearer = value + (units & 1) > 4 * units + 2;
    set_digits(digits, units + (down_fits != up_fits ? up_fits : up_is_nearer), exponent);
}

// Every digit: a negative power of two is a power of five over a power of ten.
static void exact_digits(Digits *digits, Binary binary) {
    Limb limbs[EXPANSION_LIMBS] = {binary.significand};
    size_t length = 1;
    for (int left = binary.exponent < 0 ? -binary.exponent : binary.exponent; left > 0; left -= 19) {
        int step = MIN(left, 19);
        Limb factor = binary.exponent < 0 ? powers_of_ten[step] >> step : (Limb)1 << step;
        limbs[length] = limbs_multiply_1(limbs, limbs, length, factor);
        length += limbs[length] != 0;
    }
    digits->count = binary.significand ? (int)limbs_to_decimal(digits->text, limbs, length) : 0;
    digits->point = digits->count + MIN(binary.exponent, 0);
    trim_zeros(digits);
}

// Keeps `kept` digits, rounding half to even.
static void round_digits(Digits *digits, int64_t kept) {
    if (kept >= digits->count) return;
    bool is_odd = kept > 0 && (digits->text[kept - 1] & 1);
    bool goes_up = kept >= 0 && digits->text[kept] + (is_odd || kept + 1 < digits->count) > '5';
    digits->count = (int)MAX(kept, 0);
    if (!goes_up) {
        trim_zeros(digits);
        return;
    }
    while (digits->count > 0 && digits->text[digits->count - 1] == '9') digits->count--;
    if (digits->count > 0) {
        digits->text[digits->count - 1]++;
    } else {
        set_digits(digits, 1, digits->point);
    }
}

// The value times 10**places, rounded half to even, if 128 bits can work it out and 64 can hold it.
static bool scale_quickly(Binary binary, int64_t places, uint64_t *result) {
    if (places < 0 || places > 19 || binary.exponent >= 0 || binary.exponent < -127) return false;
    __uint128_t product = (__uint128_t)binary.significand * powers_of_ten[places];
    __uint128_t half = (__uint128_t)1 << (-binary.exponent - 1);
    __uint128_t rounded = (product + half - 1 + (product >> -binary.exponent & 1)) >> -binary.exponent;
    *result = (uint64_t)rounded;
    return rounded >> 64 == 0;
}

static void digits_to_places(Digits *digits, Binary binary, int places) {
    uint64_t scaled;
    if (scale_quickly(binary, places, &scaled)) {
        set_digits(digits, scaled, -places);
    } else {
        exact_digits(digits, binary);
        round_digits(digits, (int64_t)digits->point + places);
    }
}

static void significant_digits(Digits *digits, Binary binary, int64_t count) {
    // The binary exponent gives the decimal one, or one less.
    int64_t places = count - 1 - (((binary.exponent + 52) * 1262611) >> 22);
    uint64_t scaled;
    if (count < 19 && scale_quickly(binary, places, &scaled) &&
        (scaled <= powers_of_ten[count] || scale_quickly(binary, --places, &scaled))) {
        set_digits(digits, scaled, (int)-places);
    } else {
        exact_digits(digits, binary);
        round_digits(digits, count);
    }
}

double round_to_places(double d, int places) {
    uint64_t scaled;
    if (scale_quickly(decompose(d), places, &scaled) && scaled <= 2 * HIDDEN_BIT) {
        return copysign((double)scaled / (double)powers_of_ten[places], d);  // Both are exact.
    }
    Digits digits;
    digits_to_places(&digits, decompose(d), places);
    return copysign(
        double_from_digits((Span){digits.text, (size_t)digits.count}, digits.point - digits.count), d);
}

// ---- Layout

typedef struct Layout {
    bool has_exponent;
    int64_t places;  // After the point.
} Layout;

// For 'g' and 'r', which use an exponent once there are more than `widest` digits before the point.
static Layout general_layout(const Digits *digits, DoubleStyle style, int widest, int shown) {
    if (digits->point <= -4 || digits->point > widest) return (Layout){true, shown - 1};
    return (Layout){false, MAX((int64_t)shown - digits->point, style.looks_like_float)};
}

static Layout plan_digits(Digits *digits, double d, DoubleStyle style) {
    switch (ascii_to_lower((uint8_t)style.type)) {
        case 'e':
            significant_digits(digits, decompose(d), (int64_t)style.precision + 1);
            return (Layout){true, style.precision};
        case 'f':
            digits_to_places(digits, decompose(d), style.precision);
            return (Layout){false, style.precision};
        case 'g': {
            int count = MAX(style.precision, 1);
            significant_digits(digits, decompose(d), count);
            int shown = style.alternate ? count : MAX(digits->count, 1);
            return general_layout(digits, style, count - style.looks_like_float, shown);
        }
        default:
            shortest_digits(digits, decompose(d));
            return general_layout(digits, style, 16, digits->count);
    }
}

// The digits from `start` to `end`, where there are zeros beyond both ends of the text.
static char *write_range(char *out, const Digits *digits, int64_t start, int64_t end) {
    for (; start < MIN(end, 0); start++) *out++ = '0';
    for (; start < MIN(end, digits->count); start++) *out++ = digits->text[start];
    for (; start < end; start++) *out++ = '0';
    return out;
}

static char *write_finite(char *out, const Digits *digits, Layout layout, DoubleStyle style) {
    int point = layout.has_exponent ? 1 : digits->point;
    out = write_range(out, digits, MIN(point - 1, 0), point);
    if (layout.places > 0 || style.alternate) *out++ = '.';
    out = write_range(out, digits, point, point + layout.places);
    if (!layout.has_exponent) return out;
    *out++ = ascii_is_upper((uint8_t)style.type) ? 'E' : 'e';
    *out++ = digits->point > 0 ? '+' : '-';
    uint64_t exponent = magnitude_of(digits->point - 1);
    size_t count = exponent < 100 ? 2 : 3;
    write_digits(out, exponent, count);
    return out + count;
}

void buffer_append_double(Buffer *out, double d, DoubleStyle style) {
    Digits digits;
    Layout layout = {0};
    digits.count = digits.point = 1;
    if (isfinite(d)) layout = plan_digits(&digits, d, style);
    if (!buffer_reserve(out, (size_t)(MAX(digits.point, 0) * !layout.has_exponent + layout.places + 8)))
        return;

    char *next = out->data + out->size;
    if (signbit(d) && !isnan(d) && !(style.no_negative_zero && digits.count == 0)) {
        *next++ = '-';
    } else if (style.sign) {
        *next++ = style.sign;
    }
    if (isfinite(d)) {
        next = write_finite(next, &digits, layout, style);
    } else {
        const char *words = ascii_is_upper((uint8_t)style.type) ? "INFNAN" : "infnan";
        next = mempcpy(next, isnan(d) ? words + 3 : words, 3);
    }
    out->size = (size_t)(next - out->data);
}

size_t write_double_repr(char out[DOUBLE_REPR_SIZE], double d) {
    Buffer view;
    buffer_init(&view, NULL);
    view.data = out;  // A repr never outgrows it.
    buffer_append_double(&view, d, (DoubleStyle){.type = 'r', .looks_like_float = true});
    return view.size;
}
