// product, permutations and the two kinds of combinations.
//
// Each is a row of indices into tuples, which it advances like an odometer. No Python code runs meanwhile.
#include "modules/itertools/itertools.h"

typedef struct Odometer {
    Object header;
    Value pool;  // The items to choose from; for `product`, a tuple of such. VALUE_EMPTY at the end.
    size_t *indices;
    size_t width;  // Of a result.
    bool has_started;
} Odometer;

static Odometer *as_odometer(Value v) { return (Odometer *)v; }

static void odometer_clear(Value self) {
    memory_free(as_odometer(self)->indices);
    as_odometer(self)->indices = NULL;
}

// With `index_count` indices, the first `ascending` of which count up from 0, and the rest 0. An empty
// `pool` makes one that gives nothing.
static Value odometer_new(Thread *t, Value type, Value pool, size_t width, size_t index_count,
                          size_t ascending) {
    OWNED Value self = as_value(object_new(t, as_type(type), 0));
    if (!self || !pool) return take(&self);
    Odometer *odometer = as_odometer(self);
    odometer->indices = memory_allocate_zeroed(t, array_size(sizeof(size_t), index_count, sizeof(size_t)));
    if (!odometer->indices) return VALUE_ERROR;
    for (size_t i = 0; i < ascending; i++) odometer->indices[i] = i;
    odometer->pool = retain(pool);
    odometer->width = width;
    return take(&self);
}

// Tells whether there is another result, and moves to it.
static ALWAYS_INLINE bool turn(Odometer *odometer, bool (*advance)(Odometer *)) {
    if (!odometer->pool) return false;
    if (likely(odometer->has_started) && !advance(odometer)) {
        clear(&odometer->pool);
        return false;
    }
    odometer->has_started = true;
    return true;
}

static ALWAYS_INLINE Value chosen(const Odometer *odometer, size_t place, bool is_product) {
    Value pool = is_product ? tuple_peek(odometer->pool, place) : odometer->pool;
    return tuple_peek(pool, odometer->indices[place]);
}

static ALWAYS_INLINE Value next_row(Thread *t, Value self, bool (*advance)(Odometer *), bool is_product) {
    Odometer *odometer = as_odometer(self);
    if (!turn(odometer, advance)) return VALUE_EMPTY;
    Value few[4];
    if (odometer->width <= COUNT_OF(few)) {  // A tuple made from its items may need no tracking.
        for (size_t i = 0; i < odometer->width; i++) few[i] = chosen(odometer, i, is_product);
        return tuple_from_values(t, few, odometer->width);
    }
    Value row = tuple_new(t, odometer->width);
    for (size_t i = 0; row && i < odometer->width; i++) {
        tuple_items(row)[i] = retain(chosen(odometer, i, is_product));
    }
    return row;
}

static ALWAYS_INLINE int next_two(Value self, Value pair[2], bool (*advance)(Odometer *), bool is_product) {
    Odometer *odometer = as_odometer(self);
    if (odometer->width != 2) return -1;
    if (!turn(odometer, advance)) return 0;
    for (size_t i = 0; i < 2; i++) pair[i] = retain(chosen(odometer, i, is_product));
    return 1;
}

#define ODOMETER_TYPE(id, is_product, summary)                                                            \
    static Value id##_next(Thread *t, Value self) { return next_row(t, self, id##_advance, is_product); } \
    static int id##_next_pair(Thread *t, Value self, Value pair[2]) {                                     \
        return next_two(self, pair, id##_advance, is_product);                                            \
    }                                                                                                     \
    const Type id##_type = {ITERTOOL(id, Odometer, pool, pool), .next_pair = id##_next_pair,              \
                            .clear = odometer_clear, .doc = (summary)}

// ---- product

METHOD(product_create, "product", "", REST(iterables), KEY_OR(Size, repeat, 1)) {
    if (repeat < 0) return raise_value_error(t, "repeat argument cannot be negative");
    size_t count = repeat ? iterables.count : 0, width = array_size(0, count, (size_t)repeat);
    if (width > PTRDIFF_MAX / sizeof(size_t)) return raise_overflow_error(t, "repeat argument too large");
    OWNED Value pools = tuple_new(t, width);
    if (!pools) return VALUE_ERROR;
    bool is_empty = false;
    for (size_t i = 0; i < width; i++) {
        Value pool =
            i < count ? tuple_from_iterable(t, iterables.items[i]) : retain(tuple_peek(pools, i - count));
        if (!(tuple_items(pools)[i] = pool)) return VALUE_ERROR;
        is_empty |= tuple_length(pool) == 0;
    }
    return odometer_new(t, self, is_empty ? VALUE_EMPTY : pools, width, width, 0);
}

static ALWAYS_INLINE bool product_advance(Odometer *odometer) {
    for (size_t i = odometer->width; i-- > 0;) {
        if (++odometer->indices[i] < tuple_length(tuple_peek(odometer->pool, i))) return true;
        odometer->indices[i] = 0;
    }
    return false;
}

ODOMETER_TYPE(product, true, "Give every tuple with one item from each iterable, as nested loops would.");

// ---- combinations

static Value read_pool(Thread *t, Value iterable, ptrdiff_t width) {
    OWNED Value pool = tuple_from_iterable(t, iterable);
    return pool && width < 0 ? raise_value_error(t, "r must be non-negative") : take(&pool);
}

METHOD(combinations_create, "combinations", "", ARG(Value, iterable), ARG(Size, r)) {
    OWNED Value pool = read_pool(t, iterable, r);
    if (!pool) return VALUE_ERROR;
    size_t width = (size_t)r;
    return odometer_new(t, self, width <= tuple_length(pool) ? pool : VALUE_EMPTY, width, width, width);
}

// Raises the last index that can rise. Each one after it is then `gap` more than the one before.
static ALWAYS_INLINE bool advance_sorted(Odometer *odometer, size_t gap) {
    size_t *indices = odometer->indices, width = odometer->width, i = width;
    size_t highest = tuple_length(odometer->pool) - 1;
    while (i > 0 && indices[i - 1] == highest - gap * (width - i)) i--;
    if (i == 0) return false;
    for (indices[i - 1]++; i < width; i++) indices[i] = indices[i - 1] + gap;
    return true;
}

static bool combinations_advance(Odometer *odometer) { return advance_sorted(odometer, 1); }

ODOMETER_TYPE(combinations, false, "Give every choice of r items, in their original order.");

METHOD(combinations_with_replacement_create, "combinations_with_replacement", "", ARG(Value, iterable),
       ARG(Size, r)) {
    OWNED Value pool = read_pool(t, iterable, r);
    if (!pool) return VALUE_ERROR;
    return odometer_new(t, self, r == 0 || tuple_length(pool) ? pool : VALUE_EMPTY, (size_t)r, (size_t)r, 0);
}

static bool combinations_with_replacement_advance(Odometer *odometer) { return advance_sorted(odometer, 0); }

ODOMETER_TYPE(combinations_with_replacement, false,
              "Give every choice of r items, in their original order, where an item may repeat.");

// ---- permutations. An index for each item is followed by a count of the swaps made at each place.

METHOD(permutations_create, "permutations", "", ARG(Value, iterable), ARG_OR(Value, r, VALUE_NONE)) {
    ptrdiff_t wanted = 0;
    if (r != VALUE_NONE && !is_int(r)) return raise_type_error(t, "Expected int as r");
    if (r != VALUE_NONE && !convert_size_slowly(t, r, &wanted)) return VALUE_ERROR;
    OWNED Value pool = read_pool(t, iterable, wanted);
    if (!pool) return VALUE_ERROR;
    size_t length = tuple_length(pool), width = r == VALUE_NONE ? length : (size_t)wanted;
    return odometer_new(t, self, width <= length ? pool : VALUE_EMPTY, width, length + width, length);
}

static bool permutations_advance(Odometer *odometer) {
    size_t length = tuple_length(odometer->pool), *indices = odometer->indices, *swaps = indices + length;
    for (size_t i = odometer->width; i-- > 0;) {
        size_t index = indices[i], other = i + ++swaps[i];
        if (other < length) {
            indices[i] = indices[other];
            indices[other] = index;
            return true;
        }
        // Every item has had this place. Moving the last to the end puts them back in order.
        for (size_t j = i; j + 1 < length; j++) indices[j] = indices[j + 1];
        indices[length - 1] = index;
        swaps[i] = 0;
    }
    return false;
}

ODOMETER_TYPE(permutations, false, "Give every ordering of r of the items, by default of them all.");
