// Bytes as pairs of hexadecimal digits.
#pragma once

#include "types/text/text.h"

// A str, for TEXT_ASCII, or bytes. `separator`, unless VALUE_EMPTY, goes between groups of `group_size`
// bytes, which count from the right, or from the left if that is negative.
Value hex_of_bytes(Thread *t, Span bytes, Value separator, int group_size, TextKind kind);

// Converts pairs of digits for as long as there are any, and returns how many bytes it wrote.
size_t read_hex_pairs(char *out, Span digits);
