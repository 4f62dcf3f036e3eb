// range and its iterators. All of it is plain int arithmetic, with short cuts for making and iterating a
// range of immediates.
#include "types/range.h"

#include "model/native.h"
#include "model/upcalls.h"
#include "types/int/arithmetic.h"
#include "types/slice.h"
#include "types/str.h"
#include "types/tuple.h"

static const Range *as_range(Value v) { return (const Range *)v; }

static Value count_items(Thread *t, Value start, Value stop, Value step) {
    if (is_small_int(start & stop & step)) {
        int64_t distance = small_int_value(stop) - small_int_value(start);
        int64_t count = step == SMALL_INT(1) ? distance : -floor_divide(-distance, small_int_value(step));
        return int_from_int64(t, MAX(count, 0));
    }
    OWNED Value minus_count =
        int_apply_steal(t, int_floor_divide, int_subtract(t, start, stop), retain(step));
    if (!minus_count) return VALUE_ERROR;
    return int_sign(minus_count) < 0 ? int_negate(t, minus_count) : SMALL_INT(0);
}

// The bounds are exact ints or VALUE_ERROR, and `step` is not 0.
static Value range_new_steal(Thread *t, Value start, Value stop, Value step) {
    Value length = start && stop && step ? count_items(t, start, stop, step) : VALUE_ERROR;
    Range *range = length ? object_new_raw(t, &range_type, POOL_PLAIN, sizeof(Range)) : NULL;
    if (likely(range)) {
        *range = (Range){FRESH_HEADER(&range_type), start, stop, step, length};
    } else {
        release(start), release(stop), release(step), release(length);
    }
    return as_value(range);
}

static Value to_index(Thread *t, Value v) { return is_small_int(v) ? v : number_index(t, v); }

static Value range_construct(Thread *t, Value type, const Value *args, size_t count, Value names) {
    if (unlikely(names || count - 1 > 2) && !check_arguments(t, "range", count, names, 1, 3))
        return VALUE_ERROR;
    OWNED Value start = count > 1 ? to_index(t, args[0]) : SMALL_INT(0);
    OWNED Value stop = start ? to_index(t, args[count > 1]) : VALUE_ERROR;
    Value step = stop && count > 2 ? to_index(t, args[2]) : SMALL_INT(1);
    if (step == SMALL_INT(0)) return raise_value_error(t, "range() arg 3 must not be zero");
    return range_new_steal(t, take(&start), take(&stop), step);
}

METHOD(range_create, "range", "", REST(args), KEYWORDS(keywords)) {
    return range_construct(t, self, args.items, args.count, keywords.names);
}

static void range_dealloc(Value self) {
    const Range *range = as_range(self);
    release(range->start), release(range->stop), release(range->step), release(range->length);
    object_free(self);
}

// `start + index * step`. `index` may be VALUE_ERROR.
static Value advance_steal(Thread *t, Value start, Value index, Value step) {
    return int_apply_steal(t, int_add, int_apply_steal(t, int_multiply, index, retain(step)), retain(start));
}

// ---- As a sequence

static ptrdiff_t range_length(Thread *t, Value self) {
    int64_t length;
    if (int_fits_int64(as_range(self)->length, &length)) return length;
    raise_overflow_error(t, "Python int too large to convert to C ssize_t");
    return -1;
}

static Value range_slice(Thread *t, const Range *range, Value slice) {
    OWNED Value indices = slice_indices(t, slice, range->length);
    if (!indices) return VALUE_ERROR;
    return range_new_steal(t, advance_steal(t, range->start, retain(tuple_peek(indices, 0)), range->step),
                           advance_steal(t, range->start, retain(tuple_peek(indices, 1)), range->step),
                           int_multiply(t, range->step, tuple_peek(indices, 2)));
}

static Value range_get(Thread *t, Value self, Value key) {
    const Range *range = as_range(self);
    if (is_slice(key)) return range_slice(t, range, key);
    if (!has_index(key)) return raise_type_error(t, "range indices must be integers or slices, not %T", key);
    OWNED Value index = to_index(t, key);
    if (!index || (int_sign(index) < 0 && !int_update(t, &index, int_add, range->length))) return VALUE_ERROR;
    if (int_sign(index) < 0 || int_order(index, range->length) >= 0) {
        return raise_index_error(t, "range object index out of range");
    }
    return advance_steal(t, range->start, take(&index), range->step);
}

// Such a value equals an item only by its number, so its place can be computed.
static bool is_plain_int(Value v) { return is_exact_int(v) || is_bool(v); }

// The index of the first item that equals `item`, or None.
static Value find(Thread *t, Value self, Value item) {
    const Range *range = as_range(self);
    if (!is_plain_int(item)) {
        ITERATION(items, t, self);
        for (int64_t index = 0; iteration_next(t, &items); index++) {
            int equal = equals(t, items.item, item);
            if (equal) return equal < 0 ? VALUE_ERROR : small_int(index);
        }
        return none_if(!error_pending(t));
    }
    OWNED Value offset = int_subtract(t, item, range->start);
    OWNED Value index = VALUE_EMPTY;
    OWNED Value rest = VALUE_EMPTY;
    if (!offset || !int_divide(t, offset, range->step, &index, &rest)) return VALUE_ERROR;
    return rest == SMALL_INT(0) && int_sign(index) >= 0 && int_order(index, range->length) < 0 ? take(&index)
                                                                                               : VALUE_NONE;
}

static int range_contains(Thread *t, Value self, Value item) {
    OWNED Value index = find(t, self, item);
    return index ? index != VALUE_NONE : -1;
}

METHOD(range_index, "index", "Where value is; ValueError if it is absent.", POS(Value, value)) {
    Value index = find(t, self, value);
    if (index != VALUE_NONE) return index;
    return raise_value_error(
        t, is_plain_int(value) ? "range.index(x): x not in range" : "sequence.index(x): x not in sequence");
}

METHOD(range_count, "count", "How many items equal value.", POS(Value, value)) {
    if (is_plain_int(value)) {
        int found = range_contains(t, self, value);
        return found < 0 ? VALUE_ERROR : small_int(found);
    }
    int64_t count = 0;
    ITERATION(items, t, self);
    for (int equal; iteration_next(t, &items) && (equal = equals(t, items.item, value)) >= 0;) count += equal;
    return error_pending(t) ? VALUE_ERROR : small_int(count);
}

// ---- As a value

// What tells ranges apart as sequences: the length, and the start and step where they matter.
static Value essence(Thread *t, Value self) {
    const Range *range = as_range(self);
    bool is_empty = range->length == SMALL_INT(0), is_short = is_empty || range->length == SMALL_INT(1);
    return TUPLE(t, range->length, is_empty ? VALUE_NONE : range->start, is_short ? VALUE_NONE : range->step);
}

static Hash range_hash(Thread *t, Value self) {
    OWNED Value key = essence(t, self);
    return key ? object_hash(t, key) : -1;
}

static Value range_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_exactly(other, &range_type) || (op != COMPARE_EQ && op != COMPARE_NE))
        return VALUE_NOT_IMPLEMENTED;
    OWNED Value left = essence(t, self);
    OWNED Value right = essence(t, other);
    return left && right ? compare(t, left, right, op) : VALUE_ERROR;
}

static int range_truth(Thread *t, Value self) { return as_range(self)->length != SMALL_INT(0); }

static Value range_repr(Thread *t, Value self) {
    const Range *range = as_range(self);
    if (range->step == SMALL_INT(1)) return str_printf(t, "range(%R, %R)", range->start, range->stop);
    return str_printf(t, "range(%R, %R, %R)", range->start, range->stop, range->step);
}

METHOD(range_reduce, "__reduce__", "How to pickle it.") {
    const Range *range = as_range(self);
    return TUPLE_STEAL(t, as_value(&range_type), TUPLE(t, range->start, range->stop, range->step));
}

// ---- Iterators

// As RangeIterator, with ints of any size.
typedef struct LongRangeIterator {
    Object header;
    Value next, step, remaining;
} LongRangeIterator;

static const Type long_range_iterator_type;

// Every item lies between `first` and `limit`.
static Value iterator_new(Thread *t, Value first, Value limit, Value step, Value length) {
    if (likely(is_small_int(first & limit & step & length))) {
        RangeIterator *iterator = object_new_raw(t, &range_iterator_type, POOL_PLAIN, sizeof(RangeIterator));
        if (!iterator) return VALUE_ERROR;
        *iterator = (RangeIterator){FRESH_HEADER(&range_iterator_type), small_int_value(first),
                                    small_int_value(step), small_int_value(length)};
        return as_value(iterator);
    }
    LongRangeIterator *iterator = object_new(t, &long_range_iterator_type, 0);
    if (iterator)
        *iterator = (LongRangeIterator){iterator->header, retain(first), retain(step), retain(length)};
    return as_value(iterator);
}

static Value range_iter(Thread *t, Value self) {
    const Range *range = as_range(self);
    return iterator_new(t, range->start, range->stop, range->step, range->length);
}

METHOD(range_reversed, "__reversed__", "An iterator from the last item to the first.") {
    const Range *range = as_range(self);
    OWNED Value last =
        advance_steal(t, range->start, int_subtract(t, range->length, SMALL_INT(1)), range->step);
    OWNED Value step = int_negate(t, range->step);
    return last && step ? iterator_new(t, last, range->start, step, range->length) : VALUE_ERROR;
}

static Value reduce_iterator(Thread *t, Value next, Value step, Value remaining) {
    Value rest =
        range_new_steal(t, retain(next), advance_steal(t, next, retain(remaining), step), retain(step));
    return rest ? TUPLE_STEAL(t, builtin_named(t, NAME(iter)), TUPLE_STEAL(t, rest), VALUE_NONE)
                : VALUE_ERROR;
}

static void iterator_dealloc(Value self) { object_free(self); }

static Value range_next(Thread *t, Value self) {
    RangeIterator *iterator = (RangeIterator *)self;
    if (iterator->remaining <= 0) return VALUE_EMPTY;
    iterator->remaining--;
    iterator->next += iterator->step;
    return small_int(iterator->next - iterator->step);
}

METHOD(range_iterator_length_hint, "__length_hint__", "How many items are left.") {
    return small_int(((RangeIterator *)self)->remaining);
}

METHOD(range_iterator_reduce, "__reduce__", "How to pickle it.") {
    const RangeIterator *iterator = (RangeIterator *)self;
    OWNED Value next = int_from_int64(t, iterator->next);
    return next ? reduce_iterator(t, next, small_int(iterator->step), small_int(iterator->remaining))
                : VALUE_ERROR;
}

METHOD(range_iterator_setstate, "__setstate__", "Skip that many items.", POS(Size, state)) {
    RangeIterator *iterator = (RangeIterator *)self;
    int64_t skipped = MIN(MAX(state, 0), iterator->remaining);
    iterator->next += skipped * iterator->step;
    iterator->remaining -= skipped;
    return VALUE_NONE;
}

static bool skip_items(Thread *t, LongRangeIterator *iterator, Value count) {
    OWNED Value next = advance_steal(t, iterator->next, retain(count), iterator->step);
    OWNED Value remaining = int_subtract(t, iterator->remaining, count);
    if (!next || !remaining) return false;
    replace(&iterator->next, next);
    replace(&iterator->remaining, remaining);
    return true;
}

static Value long_range_next(Thread *t, Value self) {
    LongRangeIterator *iterator = (LongRangeIterator *)self;
    if (iterator->remaining == SMALL_INT(0)) return VALUE_EMPTY;
    OWNED Value item = retain(iterator->next);
    return skip_items(t, iterator, SMALL_INT(1)) ? take(&item) : VALUE_ERROR;
}

METHOD(long_range_length_hint, "__length_hint__", "How many items are left.") {
    return retain(((LongRangeIterator *)self)->remaining);
}

METHOD(long_range_reduce, "__reduce__", "How to pickle it.") {
    const LongRangeIterator *iterator = (LongRangeIterator *)self;
    return reduce_iterator(t, iterator->next, iterator->step, iterator->remaining);
}

METHOD(long_range_setstate, "__setstate__", "Skip that many items.", POS(Value, state)) {
    LongRangeIterator *iterator = (LongRangeIterator *)self;
    if (!is_exact_int(state)) return raise_type_error(t, "state must be an int, not %T", state);
    if (int_sign(state) < 0) return VALUE_NONE;
    return none_if(
        skip_items(t, iterator, int_order(state, iterator->remaining) < 0 ? state : iterator->remaining));
}

const Type range_type = {
    STATIC_TYPE(range_type, "range"),
    .doc = "range(stop) or range(start, stop, step=1)\n\nThe ints from start up to, but not including, stop.",
    .flags = TYPE_SEQUENCE,
    .size = sizeof(Range),
    .dealloc = range_dealloc,
    .create = &range_create_method,
    .construct = range_construct,
    .repr = range_repr,
    .hash = range_hash,
    .compare = range_compare,
    .iter = range_iter,
    .number.truth = range_truth,
    .sequence = {.length = range_length, .contains = range_contains},
    .mapping.get = range_get,
    .methods =
        METHODS(&range_index_method, &range_count_method, &range_reversed_method, &range_reduce_method),
    .attributes =
        ATTRIBUTES(MEMBER("start", Range, start), MEMBER("stop", Range, stop), MEMBER("step", Range, step)),
};

const Type range_iterator_type = {
    STATIC_TYPE(range_iterator_type, "range_iterator"),
    .size = sizeof(RangeIterator),
    .dealloc = iterator_dealloc,
    .iter = iter_self,
    .next = range_next,
    .methods = METHODS(&range_iterator_length_hint_method, &range_iterator_reduce_method,
                       &range_iterator_setstate_method),
};

static const Type long_range_iterator_type = {
    STATIC_TYPE(long_range_iterator_type, "longrange_iterator"),
    .size = sizeof(LongRangeIterator),
    .fields = FIELDS(LongRangeIterator, next, remaining),
    .iter = iter_self,
    .next = long_range_next,
    .methods =
        METHODS(&long_range_length_hint_method, &long_range_reduce_method, &long_range_setstate_method),
};
