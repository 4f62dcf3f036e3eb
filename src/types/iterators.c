// The iterators of the built-in functions: iter, reversed, enumerate, zip, map and filter.
#include "types/iterators.h"

#include "model/upcalls.h"
#include "types/keys.h"
#include "types/sequence.h"

enum { SUBCLASSABLE_ITERATOR = TYPE_CONTAINER | TYPE_SUBCLASSABLE };

// ---- Shared parts

Value reduction_to_items_steal(Thread *t, Value items) {
    OWNED Value arguments = TUPLE_STEAL(t, items);
    return arguments ? TUPLE_STEAL(t, builtin_named(t, NAME(iter)), take(&arguments)) : VALUE_ERROR;
}

Value items_left_in(Thread *t, Value iterator) {
    const Type *type = type_of(iterator);
    OWNED Value copy = as_value(object_new(t, type, 0));
    if (!copy) return VALUE_ERROR;
    memcpy(as_object(copy) + 1, as_object(iterator) + 1, type->size - sizeof(Object));
    for (size_t i = 0; i < type->fields.count; i++) retain(object_field(copy, type->fields.offset)[i]);
    return list_from_iterable(t, copy);
}

void array_iterator_dealloc(Value self) {
    release(((ArrayIterator *)self)->sequence);
    object_free(self);
}

Value array_iterator_pickle(Thread *t, Value self, Value maker, Value empty) {
    OWNED Value nothing = empty;
    // Finding the built-in may run Python code, so it comes before the state is read.
    OWNED Value function = nothing ? builtin_named(t, maker) : VALUE_ERROR;
    if (!function) return VALUE_ERROR;
    const ArrayIterator *iterator = (ArrayIterator *)self;
    if (!iterator->sequence) return TUPLE_STEAL(t, take(&function), TUPLE(t, nothing));
    Value index = int_from_int64(t, (int64_t)iterator->index);
    return TUPLE_STEAL(t, take(&function), TUPLE(t, iterator->sequence), index);
}

Value iterators_of(Thread *t, Rest iterables) {
    OWNED Value iterators = tuple_new(t, iterables.count);
    if (!iterators) return VALUE_ERROR;
    for (size_t i = 0; i < iterables.count; i++) {
        if (!(tuple_items(iterators)[i] = get_iterator(t, iterables.items[i]))) return VALUE_ERROR;
    }
    return take(&iterators);
}

// ---- iter(sequence) and reversed(sequence), which go by subscripts

// The item at the iterator's index. An IndexError or a StopIteration finishes the iterator.
static Value subscript_or_finish(Thread *t, ArrayIterator *iterator) {
    OWNED Value sequence = retain(iterator->sequence);
    OWNED Value index = int_from_int64(t, (int64_t)iterator->index);
    Value item = index ? get_item(t, sequence, index) : VALUE_ERROR;
    if (!item && (error_catch(t, &index_error_type) || error_catch(t, &stop_iteration_type))) {
        clear(&iterator->sequence);
    }
    return item;
}

static ptrdiff_t subscripted_length(Thread *t, const ArrayIterator *iterator) {
    OWNED Value sequence = retain(iterator->sequence);
    return sequence ? object_length(t, sequence) : 0;
}

static Value sequence_iterator_next(Thread *t, Value self) {
    ArrayIterator *iterator = (ArrayIterator *)self;
    if (!iterator->sequence) return VALUE_EMPTY;
    if (iterator->index >= PTRDIFF_MAX) return raise_overflow_error(t, "iter index too large");
    Value item = subscript_or_finish(t, iterator);
    if (item) iterator->index++;
    return item;
}

METHOD(sequence_iterator_length_hint, "__length_hint__", LENGTH_HINT_DOC) {
    const ArrayIterator *iterator = (ArrayIterator *)self;
    if (iterator->sequence && !type_of(iterator->sequence)->sequence.length) return VALUE_NOT_IMPLEMENTED;
    ptrdiff_t length = subscripted_length(t, iterator);
    return length < 0 ? VALUE_ERROR
                      : int_from_uint64(t, (size_t)length - MIN((size_t)length, iterator->index));
}

METHOD(sequence_iterator_reduce, "__reduce__", REDUCE_DOC) {
    return array_iterator_pickle(t, self, NAME(iter), EMPTY_TUPLE);
}

METHOD(sequence_iterator_setstate, "__setstate__", SETSTATE_DOC, POS(Size, state)) {
    ((ArrayIterator *)self)->index = (size_t)MAX(state, 0);
    return VALUE_NONE;
}

static const Type sequence_iterator_type = {
    STATIC_TYPE(sequence_iterator_type, "iterator"),
    ARRAY_ITERATOR_SLOTS(sequence_iterator_next),
    .methods = METHODS(&sequence_iterator_length_hint_method, &sequence_iterator_reduce_method,
                       &sequence_iterator_setstate_method),
};

Value sequence_iterator_new(Thread *t, Value sequence) {
    return array_iterator_new(t, &sequence_iterator_type, sequence, 0);
}

METHOD(reversed_create, "reversed", "", POS(Value, sequence)) {
    Value own_way = type_lookup(t, type_of(sequence), NAME(__reversed__));
    if (own_way == VALUE_NONE || (!own_way && !is_sequence(sequence))) {
        return raise_type_error(t, "'%T' object is not reversible", sequence);
    }
    if (own_way) return call_special(t, sequence, NAME(__reversed__), NULL, 0);
    ptrdiff_t length = object_length(t, sequence);
    ArrayIterator *iterator = length < 0 ? NULL : object_new(t, as_type(self), 0);
    if (!iterator) return VALUE_ERROR;
    iterator->sequence = retain(sequence);
    iterator->index = (size_t)length - 1;
    return as_value(iterator);
}

static NOINLINE Value reversed_next_slowly(Thread *t, ArrayIterator *iterator) {
    Value item = iterator->sequence && (ptrdiff_t)iterator->index >= 0 ? subscript_or_finish(t, iterator)
                                                                       : VALUE_EMPTY;
    iterator->index = item && (ptrdiff_t)iterator->index >= 0 ? iterator->index - 1 : SIZE_MAX;
    if (!item) clear(&iterator->sequence);
    return item;
}

static Value reversed_next(Thread *t, Value self) {
    ArrayIterator *iterator = (ArrayIterator *)self;
    Value sequence = iterator->sequence;
    if (sequence && is_exact_tuple(sequence) && iterator->index < tuple_length(sequence))
        return retain(tuple_peek(sequence, iterator->index--));
    if (sequence && is_exact_str(sequence) && str_is_ascii(sequence) && iterator->index < str_size(sequence))
        return str_from_latin1((uint8_t)str_text(sequence)[iterator->index--]);
    return reversed_next_slowly(t, iterator);
}

METHOD(reversed_length_hint, "__length_hint__", LENGTH_HINT_DOC) {
    const ArrayIterator *iterator = (ArrayIterator *)self;
    ptrdiff_t length = subscripted_length(t, iterator);
    if (length < 0) return VALUE_ERROR;
    return int_from_uint64(t, iterator->index < (size_t)length ? iterator->index + 1 : 0);
}

METHOD(reversed_reduce, "__reduce__", REDUCE_DOC) {
    const ArrayIterator *iterator = (ArrayIterator *)self;
    if (!iterator->sequence) return reduction_steal(t, self, TUPLE(t, EMPTY_TUPLE));
    return TUPLE_STEAL(t, retain(as_value(type_of(self))), TUPLE(t, iterator->sequence),
                       int_from_int64(t, (int64_t)iterator->index));
}

METHOD(reversed_setstate, "__setstate__", SETSTATE_DOC, POS(Size, state)) {
    ptrdiff_t length = subscripted_length(t, (ArrayIterator *)self);
    if (length < 0) return VALUE_ERROR;
    ((ArrayIterator *)self)->index = (size_t)MAX(-1, MIN(state, length - 1));
    return VALUE_NONE;
}

const Type reversed_type = {
    STATIC_TYPE(reversed_type, "reversed"),
    ITERATOR_SLOTS(ArrayIterator, sequence, sequence, reversed_next),
    .flags = SUBCLASSABLE_ITERATOR,
    .dealloc = array_iterator_dealloc,
    .create = &reversed_create_method,
    .construct = reversed_create_entry,
    .methods = METHODS(&reversed_length_hint_method, &reversed_reduce_method, &reversed_setstate_method),
    .doc = "An iterator over a sequence, from its last item to its first.",
};

// ---- Iterators that hold two things

static Adapter *as_adapter(Value v) { return (Adapter *)v; }

static Value adapter_new_steal(Thread *t, const Type *type, Value source, Value operand, bool is_strict) {
    bool is_static = !(type->flags & TYPE_HEAP);
    Adapter *adapter = !source     ? NULL
                       : is_static ? object_new_raw(t, type, POOL_CONTAINERS, sizeof(Adapter))
                                   : object_new(t, type, 0);
    if (!adapter) {
        release(source);
        return VALUE_ERROR;
    }
    adapter->source = source;
    adapter->operand = retain(operand);
    adapter->is_strict = is_strict;
    object_track(adapter);
    return as_value(adapter);
}

static void adapter_dealloc(Value self) {
    release(as_adapter(self)->source);
    release(as_adapter(self)->operand);
    object_free(self);
}

#define ADAPTER_SLOTS(id)                                                                          \
    ITERATOR_SLOTS(Adapter, source, operand, id##_next),                                           \
        .flags = SUBCLASSABLE_ITERATOR, .dealloc = adapter_dealloc, .create = &id##_create_method, \
        .construct = id##_create_entry

// ---- iter(callable, sentinel)

static Value callable_iterator_next(Thread *t, Value self) {
    Adapter *iterator = as_adapter(self);
    if (!iterator->source) return VALUE_EMPTY;
    OWNED Value callable = retain(iterator->source);
    OWNED Value sentinel = retain(iterator->operand);
    OWNED Value item = check_stack(t, " while iterating") ? call0(t, callable) : VALUE_ERROR;
    if (item && !iterator->source) return VALUE_EMPTY;
    int finished = item ? equals(t, sentinel, item) : reached_end(t) ? 1 : -1;
    if (finished == 0) return take(&item);
    if (finished > 0) {
        clear(&iterator->source);
        clear(&iterator->operand);
    }
    return VALUE_EMPTY;
}

METHOD(callable_iterator_reduce, "__reduce__", REDUCE_DOC) {
    Value function = builtin_named(t, NAME(iter));
    if (!function) return VALUE_ERROR;
    const Adapter *iterator = as_adapter(self);
    return TUPLE_STEAL(
        t, function,
        iterator->source ? TUPLE(t, iterator->source, iterator->operand) : TUPLE(t, EMPTY_TUPLE));
}

static const Type callable_iterator_type = {
    STATIC_TYPE(callable_iterator_type, "callable_iterator"),
    ITERATOR_SLOTS(Adapter, source, operand, callable_iterator_next),
    .flags = TYPE_CONTAINER,
    .methods = METHODS(&callable_iterator_reduce_method),
};

Value callable_iterator_new(Thread *t, Value callable, Value sentinel) {
    return adapter_new_steal(t, &callable_iterator_type, retain(callable), sentinel, false);
}

// ---- enumerate

METHOD(enumerate_create, "enumerate", "", ARG(Value, iterable), ARG_OR(Value, start, SMALL_INT(0))) {
    OWNED Value count = is_small_int(start) ? start : number_index(t, start);
    return count ? adapter_new_steal(t, as_type(self), get_iterator(t, iterable), count, false) : VALUE_ERROR;
}

static int enumerate_next_pair(Thread *t, Value self, Value pair[2]) {
    Adapter *iterator = as_adapter(self);
    if (!(pair[1] = inner_next(t, iterator->source))) return 0;
    Value count = iterator->operand;
    Value following = likely(is_small_int(count) && count != SMALL_INT(SMALL_INT_MAX))
                          ? small_int(small_int_value(count) + 1)
                          : binary_operation(t, BINARY_ADD, count, SMALL_INT(1));
    if (unlikely(!following)) {
        release(pair[1]);
        return 0;
    }
    pair[0] = count;
    iterator->operand = following;
    return 1;
}

static Value enumerate_next(Thread *t, Value self) { return pair_as_tuple(t, self, enumerate_next_pair); }

METHOD(enumerate_reduce, "__reduce__", REDUCE_DOC) {
    return reduction_steal(t, self, TUPLE(t, as_adapter(self)->source, as_adapter(self)->operand));
}

const Type enumerate_type = {
    STATIC_TYPE(enumerate_type, "enumerate"),
    ADAPTER_SLOTS(enumerate),
    .next_pair = enumerate_next_pair,
    .methods = METHODS(&enumerate_reduce_method, &class_getitem_method),
    .doc = "An iterator of (count, item) pairs, counting from start.",
};

// ---- zip and map, which draw from several iterators in step

// Iterator number `ended` has ended. Raises unless they all end here.
static COLD void check_equal_lengths(Thread *t, Value self, size_t ended) {
    if (!reached_end(t)) return;
    Value iterators = as_adapter(self)->source;
    size_t odd = ended;
    for (size_t i = 1; odd == 0 && i < tuple_length(iterators); i++) {
        if (succeeded(inner_next(t, tuple_peek(iterators, i)))) {
            odd = i;
        } else if (!reached_end(t)) {
            return;
        }
    }
    if (odd == 0) return;
    raise_value_error(t, "%s() argument %zu is %s than argument%s%zu",
                      as_adapter(self)->operand ? "map" : "zip", odd + 1, ended ? "shorter" : "longer",
                      odd == 1 ? " " : "s 1-", odd);
}

static ALWAYS_INLINE bool draw(Thread *t, Value self, Value *items, size_t count) {
    const Value *iterators = tuple_items(as_adapter(self)->source);
#pragma GCC unroll 3
    for (size_t i = 0; i < count; i++) {
        if (likely(items[i] = inner_next(t, iterators[i]))) continue;
        values_release(items, i);
        if (as_adapter(self)->is_strict) check_equal_lengths(t, self, i);
        return false;
    }
    return true;
}

static ALWAYS_INLINE Value draw_few(Thread *t, Value self, size_t count) {
    Value items[3];
    return draw(t, self, items, count) ? tuple_from_values_steal(t, items, count) : VALUE_EMPTY;
}

static Value zip_next(Thread *t, Value self) {
    size_t count = tuple_length(as_adapter(self)->source);
    if (count == 2) return draw_few(t, self, 2);
    if (count == 3) return draw_few(t, self, 3);
    SCRATCH_VALUES(items, t, count);
    return count && items && draw(t, self, items, count) ? tuple_from_values_steal(t, items, count)
                                                         : VALUE_EMPTY;
}

static int zip_next_pair(Thread *t, Value self, Value pair[2]) {
    return tuple_length(as_adapter(self)->source) == 2 ? draw(t, self, pair, 2) : -1;
}

static Value map_next(Thread *t, Value self) {
    const Adapter *map = as_adapter(self);
    if (tuple_length(map->source) == 1) {
        OWNED Value item = inner_next(t, tuple_peek(map->source, 0));
        return item ? CALL(t, map->operand, item) : VALUE_EMPTY;
    }
    OWNED Value items = zip_next(t, self);
    return items ? call(t, map->operand, tuple_items(items), tuple_length(items), VALUE_EMPTY) : VALUE_EMPTY;
}

METHOD(zip_create, "zip", "", REST(iterables), KEY_OR(Bool, strict, false)) {
    return adapter_new_steal(t, as_type(self), iterators_of(t, iterables), VALUE_EMPTY, strict);
}

METHOD(map_create_from, "map", "", REST(args), KEY_OR(Bool, strict, false)) {
    if (args.count < 2) return raise_type_error(t, "map() must have at least two arguments.");
    Value iterators = iterators_of(t, (Rest){args.items + 1, args.count - 1});
    return adapter_new_steal(t, as_type(self), iterators, args.items[0], strict);
}

METHOD(in_step_reduce, "__reduce__", REDUCE_DOC) {
    const Adapter *adapter = as_adapter(self);
    OWNED Value list = list_from_iterable(t, adapter->source);
    if (!list || (adapter->operand && !list_insert(t, list, 0, adapter->operand))) return VALUE_ERROR;
    Value arguments = tuple_from_iterable(t, list);
    if (!adapter->is_strict) return reduction_steal(t, self, arguments);
    return TUPLE_STEAL(t, retain(as_value(type_of(self))), arguments, VALUE_TRUE);
}

METHOD(in_step_setstate, "__setstate__", SETSTATE_DOC, POS(Bool, state)) {
    as_adapter(self)->is_strict = state;
    return VALUE_NONE;
}

const Type zip_type = {
    STATIC_TYPE(zip_type, "zip"),
    ADAPTER_SLOTS(zip),
    .next_pair = zip_next_pair,
    .methods = METHODS(&in_step_reduce_method, &in_step_setstate_method),
    .doc =
        "An iterator of tuples, each with the next item of every iterable.\n\n"
        "It ends with the shortest; if strict, unequal lengths raise ValueError.",
};

// The signature names the first two arguments, which the function above takes along with the rest.
static const Method map_create_method = {
    .entry = map_create_from_entry,
    .name = "map",
    .doc = "",
    .parameters = (const Parameter[]){{"function", NULL, PASS_POS},
                                      {"iterable", NULL, PASS_POS},
                                      {"iterables", NULL, PASS_REST},
                                      {"strict", "false", PASS_KEY}},
    .parameter_count = 4,
};

const Type map_type = {
    STATIC_TYPE(map_type, "map"),
    ITERATOR_SLOTS(Adapter, source, operand, map_next),
    .flags = SUBCLASSABLE_ITERATOR,
    .dealloc = adapter_dealloc,
    .create = &map_create_method,
    .construct = map_create_from_entry,
    .methods = METHODS(&in_step_reduce_method, &in_step_setstate_method),
    .doc =
        "An iterator of the results of a function, called with the next item of every iterable.\n\n"
        "It ends with the shortest; if strict, unequal lengths raise ValueError.",
};

// ---- filter

METHOD(filter_create, "filter", "", POS(Value, function), POS(Value, iterable)) {
    return adapter_new_steal(t, as_type(self), get_iterator(t, iterable), function, false);
}

Value next_matching(Thread *t, Value iterator, Value predicate, bool wanted) {
    bool tests_items = predicate == VALUE_NONE || predicate == as_value(&bool_type);
    do {
        OWNED Value item = inner_next(t, iterator);
        if (!item) return VALUE_EMPTY;
        int truth = tests_items ? is_true(t, item) : is_true_steal(t, CALL(t, predicate, item));
        if (truth < 0) return VALUE_ERROR;
        if (truth == wanted) return take(&item);
    } while (poll_step(t));
    return VALUE_ERROR;
}

static Value filter_next(Thread *t, Value self) {
    return next_matching(t, as_adapter(self)->source, as_adapter(self)->operand, true);
}

METHOD(filter_reduce, "__reduce__", REDUCE_DOC) {
    return reduction_steal(t, self, TUPLE(t, as_adapter(self)->operand, as_adapter(self)->source));
}

const Type filter_type = {
    STATIC_TYPE(filter_type, "filter"),
    ADAPTER_SLOTS(filter),
    .methods = METHODS(&filter_reduce_method),
    .doc = "An iterator of the items for which a function is true; with None, of those that are true.",
};
