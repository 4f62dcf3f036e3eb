// Numbers as formatted text, appended to a buffer with no str in between. The caller checks `out->failed`.
#pragma once

#include "types/format.h"

// `format(v, spec)` as the built-in type does it. An empty spec gives the type's own `repr`.
bool buffer_append_int_formatted(Thread *t, Buffer *out, Value v, Span spec);
bool buffer_append_float_formatted(Thread *t, Buffer *out, Value v, Span spec);

// The type is one of "eEfFgGn%", or 0.
bool buffer_append_double_with_spec(Thread *t, Buffer *out, double d, const FormatSpec *spec);

// The digits of the magnitude of any int, with no sign or prefix. `base` is 2, 8, 10 or 16.
bool buffer_append_int_digits(Thread *t, Buffer *out, Value v, int base, bool upper_case);

// ---- For the number types themselves

// Groups and pads the number that `out` holds from `start` on, after `prefix_size` bytes of sign and prefix.
bool finish_number(Thread *t, Buffer *out, size_t start, size_t prefix_size, const FormatSpec *spec);

typedef bool (*NumberFormatter)(Thread *t, Buffer *out, Value v, Span spec);
Value format_number(Thread *t, Value v, Value spec, NumberFormatter append);  // A `__format__` method.

// Appends `text` as the parsers of numbers want it: other scripts' digits and spaces become ASCII, and
// anything else beyond ASCII becomes '?'.
void buffer_append_as_ascii_number(Buffer *out, Span text);
Span strip_ascii_spaces(Span text);
