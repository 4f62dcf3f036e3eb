// The format mini-language: [[fill]align][sign][z][#][0][width][grouping][.[precision][grouping]][type]
//
// types/format.h parses a spec and raises what is wrong with it.
#pragma once

#include "base/buffer.h"

typedef struct FormatSpec {
    uint32_t fill;
    uint32_t type;                     // The default type if none is given.
    char align;                        // One of "<>^=". A leading zero shows here and in `fill`.
    char sign;                         // One of "+- ", or 0.
    char grouping, fraction_grouping;  // ',', '_' or 0.
    bool no_negative_zero, alternate;
    ptrdiff_t width, precision;  // -1 if not given.
} FormatSpec;

typedef enum {
    FORMAT_SPEC_OK,
    FORMAT_SPEC_INVALID,
    FORMAT_SPEC_TOO_MANY_DIGITS,
    FORMAT_SPEC_MISSING_PRECISION,
    FORMAT_SPEC_BOTH_SEPARATORS,
    FORMAT_SPEC_UNGROUPABLE,  // The type does not go with `grouping` or `fraction_grouping`.
} FormatSpecStatus;

FormatSpecStatus format_spec_parse(Span text, char default_type, char default_align, FormatSpec *spec);

void format_append_fill(Buffer *out, uint32_t fill, size_t count);

// Pads what has been written to `out` from `start` on to the spec's width, counting code points. Under '='
// the padding goes after the first `prefix_size` bytes, which are a sign and a base's prefix.
void format_pad(Buffer *out, size_t start, size_t prefix_size, const FormatSpec *spec);
