// Converting between well-formed UTF-8 and the encodings whose units are code points.
#pragma once

#include "base/common.h"

size_t latin1_size_as_utf8(Span bytes);
void latin1_to_utf8(char *out, Span bytes);

// `out` has a byte for each code point. False if one of them is beyond Latin-1.
bool utf8_to_latin1(char *out, Span text);

// Both use the processor's byte order, and convert a prefix: they stop at or before the first character that
// takes two units, or the first surrogate unit. They move `*out` past what they write, and return how much
// they read.
size_t utf8_to_utf16(char **out, Span text);  // `text` has no surrogates.
size_t utf16_to_utf8(char **out, Span bytes);
