// Machine numbers as text, and back. Everything is correctly rounded and ignores the C locale.
#pragma once

#include "base/buffer.h"

enum { INT64_TEXT_SIZE = 20, DOUBLE_REPR_SIZE = 32 };

// ---- Integers. Nothing here writes a NUL.

extern const uint64_t powers_of_ten[20];

static inline size_t decimal_digit_count(uint64_t n) {
    size_t estimate = (size_t)(64 - __builtin_clzll(n | 1)) * 1233 >> 12;
    return estimate + ((n | 1) >= powers_of_ten[estimate]);
}

static inline uint64_t magnitude_of(int64_t n) { return n < 0 ? -(uint64_t)n : (uint64_t)n; }

void write_digits(char *out, uint64_t n, size_t count);  // The last `count` digits, with leading zeros.
size_t write_int64(char *out, int64_t n);                // Returns the size.

static inline void buffer_append_int64(Buffer *out, int64_t n) {
    if (buffer_reserve(out, INT64_TEXT_SIZE)) out->size += write_int64(out->data + out->size, n);
}

// ---- Doubles

typedef struct DoubleStyle {
    char type;  // One of "eEfFgG" as in printf, or 'r' for the shortest text that reads back the same.
    int precision;
    bool alternate;         // printf's '#'.
    bool looks_like_float;  // Adds ".0" to what would read as an int.
    bool no_negative_zero;
    char sign;  // What goes before a number that is not negative: '+', ' ' or 0.
} DoubleStyle;

void buffer_append_double(Buffer *out, double d, DoubleStyle style);
size_t write_double_repr(char out[DOUBLE_REPR_SIZE], double d);  // As `repr`. Returns the size.

// The finite `d`, rounded half to even at `places` digits after the point. Infinite if that overflows.
double round_to_places(double d, int places);

// Reads the longest prefix that is a signed decimal number, "inf", "infinity" or "nan", and returns its size;
// 0 if there is none. Spaces and underscores are no part of a number.
size_t parse_double_prefix(Span text, double *result);

static inline bool parse_double(Span text, double *result) {
    return text.size > 0 && parse_double_prefix(text, result) == text.size;
}
