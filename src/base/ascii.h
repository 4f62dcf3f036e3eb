// The classes of ASCII characters, whatever the C locale is. Anything above 127 is in none of them.
#pragma once

#include "base/common.h"

static inline bool ascii_is_digit(uint32_t c) { return c - '0' < 10; }
static inline bool ascii_is_lower(uint32_t c) { return c - 'a' < 26; }
static inline bool ascii_is_upper(uint32_t c) { return c - 'A' < 26; }
static inline bool ascii_is_alpha(uint32_t c) { return ascii_is_lower(c | 0x20); }
static inline bool ascii_is_alnum(uint32_t c) { return ascii_is_alpha(c) || ascii_is_digit(c); }
static inline bool ascii_is_space(uint32_t c) { return c == ' ' || c - '\t' < 5; }
static inline uint32_t ascii_to_lower(uint32_t c) { return ascii_is_upper(c) ? c | 0x20 : c; }
static inline uint32_t ascii_to_upper(uint32_t c) { return ascii_is_lower(c) ? c ^ 0x20 : c; }

// The value of a hexadecimal digit, or -1.
static inline int ascii_hex_value(uint32_t c) {
    if (ascii_is_digit(c)) return (int)(c - '0');
    return (c | 0x20) - 'a' < 6 ? (int)((c | 0x20) - 'a' + 10) : -1;
}

static inline char ascii_hex_digit(uint32_t value) { return "0123456789abcdef"[value & 15]; }
