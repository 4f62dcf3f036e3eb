// slice, and the arithmetic of indices.
#pragma once

#include "model/protocols.h"

typedef struct Slice {
    Object header;
    Value start, stop, step;
} Slice;

typedef struct SliceBounds {
    ptrdiff_t start, stop, step;
} SliceBounds;

extern const Type slice_type;

static inline bool is_slice(Value v) { return is_exactly(v, &slice_type); }
Value slice_new(Thread *t, Value start, Value stop, Value step);

// Two steps, because reading the bounds may run Python code that changes the sequence's length.
bool slice_unpack(Thread *t, Value slice, SliceBounds *bounds);
size_t slice_clamp(SliceBounds *bounds, size_t length);  // Returns how many items are selected.
// The tuple that `slice.indices` returns. `length` is an exact int of any size, and not negative.
Value slice_indices(Thread *t, Value slice, Value length);

// A bound of a slice whose step is 1, as an index from 0 to `length`.
static inline size_t clamp_bound(ptrdiff_t bound, size_t length) {
    if (bound < 0) return bound + (ptrdiff_t)length < 0 ? 0 : (size_t)bound + length;
    return MIN((size_t)bound, length);
}
