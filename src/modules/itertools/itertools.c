// The `itertools` module, and those of its iterators that look at one item at a time.
//
// Python code can re-enter any of them, so a field that `next` may change is retained while such code runs.
#include "modules/itertools/itertools.h"

#include "types/keys.h"

#define TOOL(id) ITERTOOL(id, Tool, source, state)

Value tool_new(Thread *t, Value type, Value iterable, Value operand) {
    OWNED Value source = get_iterator(t, iterable);
    Tool *tool = source ? object_new(t, as_type(type), 0) : NULL;
    if (!tool) return VALUE_ERROR;
    tool->source = take(&source);
    tool->operand = retain(operand);
    return as_value(tool);
}

// ---- count: `state` is the next number, and `operand` the step.

static bool is_number(Value v) {
    const NumberSlots *slots = &type_of(v)->number;
    return slots->index || slots->to_int || slots->to_float || is_instance(v, &complex_type);
}

METHOD(count_create, "count", "", ARG_OR(Value, start, SMALL_INT(0)), ARG_OR(Value, step, SMALL_INT(1))) {
    if (!is_number(start) || !is_number(step)) return raise_type_error(t, "a number is required");
    Tool *tool = object_new(t, as_type(self), 0);
    if (!tool) return VALUE_ERROR;
    tool->state = is_bool(start) && step == SMALL_INT(1) ? small_int(start == VALUE_TRUE) : retain(start);
    tool->operand = retain(step);
    return as_value(tool);
}

static ALWAYS_INLINE Value sum_of(Thread *t, Value a, Value b) {
    if (is_small_int(a & b)) return int_from_int64(t, small_int_value(a) + small_int_value(b));
    return binary_operation(t, BINARY_ADD, a, b);
}

static Value count_next(Thread *t, Value self) {
    OWNED Value current = retain(as_tool(self)->state);
    Value following = sum_of(t, current, as_tool(self)->operand);
    if (!following) return VALUE_ERROR;
    replace_steal(&as_tool(self)->state, following);
    return take(&current);
}

static Value count_repr(Thread *t, Value self) {
    OWNED Value current = retain(as_tool(self)->state);
    Value step = as_tool(self)->operand;
    const char *name = type_short_name(type_of(self));
    if (is_int(step) && int_order(step, SMALL_INT(1)) == 0) return str_printf(t, "%s(%R)", name, current);
    return str_printf(t, "%s(%R, %R)", name, current, step);
}

static const Type count_type = {TOOL(count), .repr = count_repr,
                                .doc = "Count from start by step, without end."};

// ---- repeat: `operand` is the object, `count` how many are left, and `flag` means without end.

METHOD(repeat_create, "repeat", "", ARG(Value, object), ARG_OR(Value, times, VALUE_EMPTY)) {
    ptrdiff_t count = 0;
    if (times && !convert_size_slowly(t, times, &count)) return VALUE_ERROR;
    Tool *tool = object_new(t, as_type(self), 0);
    if (!tool) return VALUE_ERROR;
    tool->operand = retain(object);
    tool->count = (size_t)MAX(count, 0);
    tool->flag = !times;
    return as_value(tool);
}

static Value repeat_next(Thread *t, Value self) {
    Tool *tool = as_tool(self);
    if (!tool->flag) {
        if (tool->count == 0) return VALUE_EMPTY;
        tool->count--;
    }
    return retain(tool->operand);
}

static Value repeat_repr(Thread *t, Value self) {
    const Tool *tool = as_tool(self);
    return str_printf(t, tool->flag ? "%s(%R)" : "%s(%R, %zu)", type_short_name(type_of(self)), tool->operand,
                      tool->count);
}

METHOD(repeat_length_hint, "__length_hint__", LENGTH_HINT_DOC) {
    if (as_tool(self)->flag) return raise_type_error(t, "len() of unsized object");
    return int_from_uint64(t, as_tool(self)->count);
}

static const Type repeat_type = {TOOL(repeat), .repr = repeat_repr,
                                 .methods = METHODS(&repeat_length_hint_method),
                                 .doc = "Give the same object so many times, or without end."};

// ---- cycle: `operand` lists the items seen, and `count` is the place in it.

METHOD(cycle_create, "cycle", "", POS(Value, iterable)) {
    OWNED Value seen = list_new(t);
    return seen ? tool_new(t, self, iterable, seen) : VALUE_ERROR;
}

static Value cycle_next(Thread *t, Value self) {
    Tool *tool = as_tool(self);
    if (tool->source) {
        OWNED Value source = retain(tool->source);
        OWNED Value item = inner_next(t, source);
        if (item) return list_append(t, tool->operand, item) ? take(&item) : VALUE_ERROR;
        if (!reached_end(t)) return VALUE_ERROR;
        clear(&tool->source);
    }
    if (tool->count >= list_length(tool->operand)) tool->count = 0;
    return list_length(tool->operand) ? retain(list_peek(tool->operand, tool->count++)) : VALUE_EMPTY;
}

static const Type cycle_type = {TOOL(cycle), .doc = "Give the items of an iterable over and over."};

// ---- accumulate: `operand` is the function, `state` the total, and `flag` means that it is still to be
// given.

METHOD(accumulate_create, "accumulate", "", ARG(Value, iterable), ARG_OR(Value, func, VALUE_NONE),
       KEY_OR(Value, initial, VALUE_NONE)) {
    Value tool = tool_new(t, self, iterable, func);
    if (tool && initial != VALUE_NONE) {
        as_tool(tool)->state = retain(initial);
        as_tool(tool)->flag = true;
    }
    return tool;
}

static Value accumulate_next(Thread *t, Value self) {
    Tool *tool = as_tool(self);
    if (unlikely(tool->flag)) {
        tool->flag = false;
        return retain(tool->state);
    }
    OWNED Value item = inner_next(t, tool->source);
    if (!item) return VALUE_EMPTY;
    OWNED Value before = retain(tool->state);
    Value total = !before                       ? take(&item)
                  : tool->operand == VALUE_NONE ? sum_of(t, before, item)
                                                : CALL(t, tool->operand, before, item);
    if (total) replace(&tool->state, total);
    return total;
}

static const Type accumulate_type = {TOOL(accumulate),
                                     .doc = "Give running sums, or the running results of func."};

// ---- chain: `source` gives iterables, and `state` iterates over the current one.

METHOD(chain_create, "chain", "", REST(iterables)) {
    OWNED Value all = tuple_from_values(t, iterables.items, iterables.count);
    return all ? tool_new(t, self, all, VALUE_EMPTY) : VALUE_ERROR;
}

CLASS_METHOD(chain_from_iterable, "from_iterable", "Chain the iterables that an iterable gives.",
             POS(Value, iterable)) {
    return tool_new(t, self, iterable, VALUE_EMPTY);
}

static NOINLINE Value chain_next_slowly(Thread *t, Value self) {
    Tool *tool = as_tool(self);
    do {
        if (likely(tool->state)) {
            OWNED Value current = retain(tool->state);
            Value item = inner_next(t, current);
            if (likely(item) || !reached_end(t)) return item;
            clear(&tool->state);
        }
        OWNED Value iterable = next_or_drop(t, &tool->source);
        Value iterator = iterable ? get_iterator(t, iterable) : VALUE_EMPTY;
        if (!iterator) {
            clear(&tool->source);
            return VALUE_EMPTY;
        }
        replace_steal(&tool->state, iterator);
    } while (poll_step(t));
    return VALUE_ERROR;
}

static Value chain_next(Thread *t, Value self) {
    Value current = as_tool(self)->state, item = current ? next_in_sequence(current) : VALUE_EMPTY;
    return item ? item : chain_next_slowly(t, self);
}

static const Type chain_type = {TOOL(chain),
                                .methods = METHODS(&chain_from_iterable_method, &class_getitem_method),
                                .doc = "Give the items of each iterable in turn."};

// ---- compress: `operand` iterates over the selectors.

METHOD(compress_create, "compress", "", ARG(Value, data), ARG(Value, selectors)) {
    OWNED Value tool = tool_new(t, self, data, VALUE_EMPTY);
    return tool && (as_tool(tool)->operand = get_iterator(t, selectors)) ? take(&tool) : VALUE_ERROR;
}

static Value compress_next(Thread *t, Value self) {
    do {
        OWNED Value item = inner_next(t, as_tool(self)->source);
        int selected = item ? is_true_steal(t, inner_next(t, as_tool(self)->operand)) : -1;
        if (selected) return selected > 0 ? take(&item) : VALUE_EMPTY;
    } while (poll_step(t));
    return VALUE_ERROR;
}

static const Type compress_type = {TOOL(compress), .doc = "Give the items of data whose selectors are true."};

// ---- Tools whose `operand` is a function. For the `while` pair, `flag` means that it has been false.

#define FUNCTION_TOOL(id, function, summary)                                   \
    METHOD(id##_create, #id, "", POS(Value, function), POS(Value, iterable)) { \
        return tool_new(t, self, iterable, function);                          \
    }                                                                          \
    static const Type id##_type = {TOOL(id), .doc = (summary)}

static Value dropwhile_next(Thread *t, Value self) {
    Tool *tool = as_tool(self);
    if (tool->flag) return inner_next(t, tool->source);
    do {
        OWNED Value item = inner_next(t, tool->source);
        int dropped = item ? is_true_steal(t, CALL(t, tool->operand, item)) : -1;
        if (dropped == 0) tool->flag = true;
        if (dropped <= 0) return dropped == 0 ? take(&item) : VALUE_EMPTY;
    } while (poll_step(t));
    return VALUE_ERROR;
}

static Value takewhile_next(Thread *t, Value self) {
    Tool *tool = as_tool(self);
    OWNED Value item = tool->flag ? VALUE_EMPTY : inner_next(t, tool->source);
    int taken = item ? is_true_steal(t, CALL(t, tool->operand, item)) : -1;
    if (taken == 0) tool->flag = true;
    return taken > 0 ? take(&item) : VALUE_EMPTY;
}

static Value filterfalse_next(Thread *t, Value self) {
    return next_matching(t, as_tool(self)->source, as_tool(self)->operand, false);
}

static Value starmap_next(Thread *t, Value self) {
    OWNED Value item = inner_next(t, as_tool(self)->source);
    OWNED Value args = item ? tuple_from_iterable(t, item) : VALUE_EMPTY;
    return args ? call(t, as_tool(self)->operand, tuple_items(args), tuple_length(args), VALUE_EMPTY)
                : VALUE_EMPTY;
}

FUNCTION_TOOL(dropwhile, predicate, "Give the items from the first for which predicate is false.");
FUNCTION_TOOL(takewhile, predicate, "Give the items before the first for which predicate is false.");
FUNCTION_TOOL(filterfalse, function,
              "Give the items for which function is false; with None, the false ones.");
FUNCTION_TOOL(starmap, function, "Give function(*item) for each item.");

// ---- pairwise: `state` is the previous item.

METHOD(pairwise_create, "pairwise", "", POS(Value, iterable)) {
    return tool_new(t, self, iterable, VALUE_EMPTY);
}

static int pairwise_next_pair(Thread *t, Value self, Value pair[2]) {
    Tool *tool = as_tool(self);
    if (!tool->state) replace_steal(&tool->state, next_or_drop(t, &tool->source));
    OWNED Value previous = retain(tool->state);
    Value item = previous ? next_or_drop(t, &tool->source) : VALUE_EMPTY;
    replace(&tool->state, item);
    if (!item) return 0;
    pair[0] = take(&previous);
    pair[1] = item;
    return 1;
}

static Value pairwise_next(Thread *t, Value self) { return pair_as_tuple(t, self, pairwise_next_pair); }

static const Type pairwise_type = {TOOL(pairwise), .next_pair = pairwise_next_pair,
                                   .doc = "Give each item together with the one after it."};

// ---- batched: `count` is the size of a batch, and `flag` means strict.

METHOD(batched_create, "batched", "", ARG(Value, iterable), ARG(Size, n), KEY_OR(Bool, strict, false)) {
    if (n < 1) return raise_value_error(t, "n must be at least one");
    Value tool = tool_new(t, self, iterable, VALUE_EMPTY);
    if (!tool) return VALUE_ERROR;
    as_tool(tool)->count = (size_t)n;
    as_tool(tool)->flag = strict;
    return tool;
}

static Value batched_next(Thread *t, Value self) {
    enum { MOST_RESERVED = 1024 };
    Tool *tool = as_tool(self);
    OWNED Value source = retain(tool->source);
    const ArrayIterator *array = (ArrayIterator *)source;
    if (source && is_exactly(source, &list_iterator_type) && array->sequence &&
        array->index + tool->count <= list_length(array->sequence)) {
        ((ArrayIterator *)source)->index += tool->count;
        return tuple_from_values(t, list_items(array->sequence) + array->index - tool->count, tool->count);
    }
    OWNED Value batch = source ? list_with_capacity(t, MIN(tool->count, (size_t)MOST_RESERVED)) : VALUE_EMPTY;
    if (!batch) return VALUE_EMPTY;
    while (list_length(batch) < tool->count && list_append_steal(t, batch, inner_next(t, source))) {
        if (!poll_step(t)) break;
    }
    if (reached_end(t) && list_length(batch) > 0) {
        if (!tool->flag || list_length(batch) == tool->count) return tuple_from_iterable(t, batch);
        raise_value_error(t, "batched(): incomplete batch");
    }
    clear(&tool->source);
    return VALUE_EMPTY;
}

static const Type batched_type = {TOOL(batched),
                                  .doc = "Give tuples of n items. The last may be shorter, unless strict."};

// ---- zip_longest: `source` lists the iterators, with None for those that have ended; `operand` is the
// filler, and `count` how many are still going.

METHOD(zip_longest_create, "zip_longest", "", REST(iterables), KEY_OR(Value, fillvalue, VALUE_NONE)) {
    OWNED Value iterators = iterators_of(t, iterables);
    Tool *tool = iterators ? object_new(t, as_type(self), 0) : NULL;
    if (!tool) return VALUE_ERROR;
    tool->source = take(&iterators);
    tool->operand = retain(fillvalue);
    tool->count = iterables.count;
    return as_value(tool);
}

static Value next_or_filler(Thread *t, Tool *tool, Value *place) {
    if (*place == VALUE_NONE) return retain(tool->operand);
    OWNED Value iterator = retain(*place);
    Value item = inner_next(t, iterator);
    if (item) return item;
    if (!reached_end(t)) tool->count = 0;
    if (tool->count > 0 && *place != VALUE_NONE) tool->count--;
    replace(place, VALUE_NONE);
    return tool->count > 0 ? retain(tool->operand) : VALUE_EMPTY;
}

static Value zip_longest_next(Thread *t, Value self) {
    Tool *tool = as_tool(self);
    size_t width = tuple_length(tool->source);
    OWNED Value row = tool->count > 0 ? tuple_new(t, width) : VALUE_EMPTY;
    for (size_t i = 0; row && i < width; i++) {
        if (!(tuple_items(row)[i] = next_or_filler(t, tool, &tuple_items(tool->source)[i])))
            return VALUE_EMPTY;
    }
    return take(&row);
}

static const Type zip_longest_type = {
    TOOL(zip_longest), .doc = "Like zip, but go on to the end of the longest iterable, using fillvalue."};

// ---- islice

typedef struct Slicer {
    Object header;
    Value source;
    size_t consumed, wanted, stop, step;  // `wanted` is the number of the next item to give.
} Slicer;

// None leaves `*result`. False if it is anything but an int from `least` to sys.maxsize.
static bool read_islice_bound(Thread *t, Value bound, ptrdiff_t least, size_t *result) {
    if (bound == VALUE_NONE) return true;
    ptrdiff_t number;
    if (!index_to_size(t, bound, &overflow_error_type, &number)) {
        error_catch(t, &exception_type);
        return false;
    }
    *result = (size_t)number;
    return number >= least;
}

METHOD(islice_create, "islice", "", POS(Value, iterable), POS(Value, start), POS_OR(Value, stop, VALUE_EMPTY),
       POS_OR(Value, step, VALUE_NONE)) {
    Slicer bounds = {.stop = SIZE_MAX, .step = 1};
    const char *complaint = NULL;
    if (!read_islice_bound(t, stop ? stop : start, 0, &bounds.stop)) {
        complaint = "Stop argument for islice() must be None or an integer: 0 <= x <= sys.maxsize.";
    } else if (stop && !read_islice_bound(t, start, 0, &bounds.wanted)) {
        complaint = "Indices for islice() must be None or an integer: 0 <= x <= sys.maxsize.";
    } else if (!read_islice_bound(t, step, 1, &bounds.step)) {
        complaint = "Step for islice() must be a positive integer or None.";
    }
    if (complaint) return error_pending(t) ? VALUE_ERROR : raise_value_error(t, "%s", complaint);
    OWNED Value source = get_iterator(t, iterable);
    Slicer *slicer = source ? object_new(t, as_type(self), 0) : NULL;
    if (slicer) *slicer = (Slicer){slicer->header, take(&source), 0, bounds.wanted, bounds.stop, bounds.step};
    return as_value(slicer);
}

static Value islice_next(Thread *t, Value self) {
    Slicer *slicer = (Slicer *)self;
    for (; slicer->consumed < slicer->wanted; slicer->consumed++) {
        if (!poll_step(t) || !succeeded(next_or_drop(t, &slicer->source))) return VALUE_EMPTY;
    }
    if (slicer->consumed >= slicer->stop) clear(&slicer->source);
    Value item = next_or_drop(t, &slicer->source);
    if (!item) return VALUE_EMPTY;
    slicer->consumed++;
    slicer->wanted = MIN(slicer->wanted + slicer->step, slicer->stop);
    return item;
}

static const Type islice_type = {ITERTOOL(islice, Slicer, source, source),
                                 .doc =
                                     "islice(iterable, stop)\nislice(iterable, start, stop[, step])\n\n"
                                     "Give the items that the same slice of a list would have."};

MODULE(itertools, .doc = "Building blocks for iterators.", .functions = METHODS(&itertools_tee_method),
       .types = TYPES(&accumulate_type, &batched_type, &chain_type, &combinations_type,
                      &combinations_with_replacement_type, &compress_type, &count_type, &cycle_type,
                      &dropwhile_type, &filterfalse_type, &groupby_type, &grouper_type, &islice_type,
                      &pairwise_type, &permutations_type, &product_type, &repeat_type, &starmap_type,
                      &takewhile_type, &tee_type, &tee_block_type, &zip_longest_type));
