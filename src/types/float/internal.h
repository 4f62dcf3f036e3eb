// What float, complex and the modules of mathematics share.
#pragma once

#include "base/number_text.h"
#include "types/float.h"
#include "types/number_format.h"

// ---- type.c

// An operand of float arithmetic: 1 for a float or an int, 0 for anything else, -1 on failure.
int float_operand(Thread *t, Value v, double *result);
Hash hash_double(double d, Value owner);  // A NaN hashes as the identity of its owner.
static inline bool has_float(Value v) { return type_of(v)->number.to_float || has_index(v); }

// ---- text.c

Value float_repr(Thread *t, Value self);
Value float_from_string_object(Thread *t, Value string);  // A str, or anything with a buffer.
Value float_to_hex(Thread *t, double d);
bool float_parse_hex(Thread *t, Span text, double *result);
// Drops the underscores between digits. False if there is one elsewhere.
bool remove_digit_separators(Buffer *text);
// The style that a format spec asks for.
bool double_style_of(Thread *t, const FormatSpec *spec, DoubleStyle *style);
// Writes the number, groups it and pads it.
bool append_styled_double(Thread *t, Buffer *out, double d, DoubleStyle style, const FormatSpec *spec);
