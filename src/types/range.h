// range, whose bounds are exact ints of any size.
#pragma once

#include "model/protocols.h"

typedef struct Range {
    Object header;
    Value start, stop, step, length;
} Range;

// Over a range whose items and length are all immediate. The interpreter steps it in line.
typedef struct RangeIterator {
    Object header;
    int64_t next, step, remaining;
} RangeIterator;

extern const Type range_type, range_iterator_type;
