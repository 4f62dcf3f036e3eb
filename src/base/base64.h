// The alphabet of base 64.
#pragma once

#include "base/common.h"

extern const int8_t base64_values[256];  // -1 for a byte that is no digit.

// Of the low six bits.
static inline char base64_digit(uint64_t bits) {
    return "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[bits & 63];
}

// Each converts whole groups, of three bytes and four digits, and returns how many.
size_t base64_encode_groups(char *out, Span bytes);
size_t base64_decode_groups(char *out, Span digits);  // Stops before a group with anything else in it.
