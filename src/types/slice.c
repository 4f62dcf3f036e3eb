// The slice type, and turning a slice into indices.
#include "types/iterators.h"
#include "types/tuple_slots.h"

Value slice_new(Thread *t, Value start, Value stop, Value step) {
    Slice *slice = object_new_raw(t, &slice_type, POOL_CONTAINERS, sizeof(Slice));
    if (!slice) return VALUE_ERROR;
    slice->start = retain(start);
    slice->stop = retain(stop);
    slice->step = retain(step);
    object_track(slice);
    return as_value(slice);
}

static ALWAYS_INLINE bool read_bound(Thread *t, Value bound, ptrdiff_t *result) {
    return convert_Bound(t, bound, result, (ParameterSite){0});
}

bool slice_unpack(Thread *t, Value slice, SliceBounds *bounds) {
    const Slice *self = (Slice *)slice;
    bounds->step = 1;
    if (!read_bound(t, self->step, &bounds->step)) return false;
    if (bounds->step == 0) return raise_value_error(t, "slice step cannot be zero");
    bounds->step = MAX(bounds->step, -PTRDIFF_MAX);  // So that it can be negated.
    bounds->start = bounds->step < 0 ? PTRDIFF_MAX : 0;
    bounds->stop = bounds->step < 0 ? PTRDIFF_MIN : PTRDIFF_MAX;
    return read_bound(t, self->start, &bounds->start) && read_bound(t, self->stop, &bounds->stop);
}

// Going backwards, a bound runs from -1 to `length - 1`.
static ptrdiff_t clamp_backwards(ptrdiff_t bound, ptrdiff_t length) {
    return bound < 0 ? MAX(bound + length, -1) : MIN(bound, length - 1);
}

size_t slice_clamp(SliceBounds *bounds, size_t length) {
    if (bounds->step < 0) {
        bounds->start = clamp_backwards(bounds->start, (ptrdiff_t)length);
        bounds->stop = clamp_backwards(bounds->stop, (ptrdiff_t)length);
        ptrdiff_t span = bounds->start - bounds->stop;
        return span <= 0 ? 0 : (size_t)(bounds->step == -1 ? span : (span - 1) / -bounds->step + 1);
    }
    bounds->start = (ptrdiff_t)clamp_bound(bounds->start, length);
    bounds->stop = (ptrdiff_t)clamp_bound(bounds->stop, length);
    ptrdiff_t span = bounds->stop - bounds->start;
    return span <= 0 ? 0 : (size_t)(bounds->step == 1 ? span : (span - 1) / bounds->step + 1);
}

// ---- The same with ints of any size

static Value exact_bound(Thread *t, Value bound) {
    if (has_index(bound)) return number_index(t, bound);
    return raise_type_error(t, "slice indices must be integers or None or have an __index__ method");
}

static Value clamp_exactly(Thread *t, Value bound, Value length, Value lowest, Value highest) {
    OWNED Value index = exact_bound(t, bound);
    if (!index) return VALUE_ERROR;
    if (int_sign(index) >= 0) return retain(int_order(index, highest) > 0 ? highest : index);
    OWNED Value from_end = binary_operation(t, BINARY_ADD, index, length);
    return from_end ? retain(int_order(from_end, lowest) < 0 ? lowest : from_end) : VALUE_ERROR;
}

Value slice_indices(Thread *t, Value slice, Value length) {
    const Slice *self = (Slice *)slice;
    OWNED Value step = self->step == VALUE_NONE ? SMALL_INT(1) : exact_bound(t, self->step);
    if (!step) return VALUE_ERROR;
    if (int_sign(step) == 0) return raise_value_error(t, "slice step cannot be zero");
    bool backwards = int_sign(step) < 0;
    Value lowest = backwards ? SMALL_INT(-1) : SMALL_INT(0);
    OWNED Value highest = binary_operation(t, BINARY_ADD, length, lowest);
    if (!highest) return VALUE_ERROR;
    OWNED Value start = self->start == VALUE_NONE ? retain(backwards ? highest : lowest)
                                                  : clamp_exactly(t, self->start, length, lowest, highest);
    if (!start) return VALUE_ERROR;
    Value stop = self->stop == VALUE_NONE ? retain(backwards ? lowest : highest)
                                          : clamp_exactly(t, self->stop, length, lowest, highest);
    return TUPLE_STEAL(t, take(&start), stop, take(&step));
}

METHOD(slice_indices, "indices", "Return the start, stop and step within a sequence of this length.",
       POS(Value, length)) {
    OWNED Value exact = number_index(t, length);
    if (!exact) return VALUE_ERROR;
    if (int_sign(exact) < 0) return raise_value_error(t, "length should not be negative");
    return slice_indices(t, self, exact);
}

// ---- The type

METHOD(slice_create, "slice", "", POS(Value, start), POS_OR(Value, stop, VALUE_EMPTY),
       POS_OR(Value, step, VALUE_NONE)) {
    return stop ? slice_new(t, start, stop, step) : slice_new(t, VALUE_NONE, start, VALUE_NONE);
}

enum { SLICE_PARTS = 3 };
static const Value *slice_parts(Value self) { return &((Slice *)self)->start; }
static Value slice_as_tuple(Thread *t, Value self) {
    return tuple_from_values(t, slice_parts(self), SLICE_PARTS);
}

static void slice_dealloc(Value self) {
    values_release(slice_parts(self), SLICE_PARTS);
    object_free(self);
}

static Value slice_repr(Thread *t, Value self) {
    const Slice *slice = (Slice *)self;
    return str_printf(t, "slice(%R, %R, %R)", slice->start, slice->stop, slice->step);
}

static Hash slice_hash(Thread *t, Value self) {
    uint64_t state;
    return hash_items(t, slice_parts(self), SLICE_PARTS, &state) ? hash_from_state(state) : -1;
}

static Value slice_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_slice(other)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value left = slice_as_tuple(t, self);
    OWNED Value right = left ? slice_as_tuple(t, other) : VALUE_ERROR;
    return right ? sequence_compare(t, left, right, op) : VALUE_ERROR;
}

METHOD(slice_reduce, "__reduce__", REDUCE_DOC) { return reduction_steal(t, self, slice_as_tuple(t, self)); }

const Type slice_type = {
    STATIC_TYPE(slice_type, "slice"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(Slice),
    .dealloc = slice_dealloc,
    .fields = FIELDS(Slice, start, step),
    .create = &slice_create_method,
    .construct = slice_create_entry,
    .repr = slice_repr,
    .hash = slice_hash,
    .compare = slice_compare,
    .methods = METHODS(&slice_indices_method, &slice_reduce_method),
    .attributes =
        ATTRIBUTES(MEMBER("start", Slice, start), MEMBER("stop", Slice, stop), MEMBER("step", Slice, step)),
    .doc = "slice(stop)\nslice(start, stop[, step])\n\nThe subscript that a[start:stop:step] passes.",
};
