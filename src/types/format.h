// What the `__format__` methods of the built-in types share.
#pragma once

#include "base/format_spec.h"
#include "model/protocols.h"

// Parses a spec for `object`, which is named in errors. Raises ValueError.
bool parse_format_spec(Thread *t, Value object, Span text, char default_type, char default_align,
                       FormatSpec *spec);
// "Unknown format code 'q' for object of type 'int'". Returns false.
COLD bool raise_unknown_format_code(Thread *t, Value object, const FormatSpec *spec);

// `buffer_append_formatted` for a spec that is no object.
bool buffer_append_with_spec(Thread *t, Buffer *out, Value value, Span spec);

// `str`, `repr` or `ascii` of `value`, for a `conversion` of 's', 'r' or 'a'.
Value convert_for_format(Thread *t, Value value, uint32_t conversion);
