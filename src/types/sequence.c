// Searching, comparing, showing and iterating over a list or a tuple.
#include "types/sequence.h"

#include "types/iterators.h"
#include "types/keys.h"

enum { ITEMS_PER_POLL = 1 << 14 };

typedef Value ValuePair __attribute__((vector_size(2 * sizeof(Value)), aligned(sizeof(Value))));

static ALWAYS_INLINE bool are_four_numbers(const Value *items) {
    return items[0] & items[1] & items[2] & items[3] & 3;
}

void values_retain_many(const Value *items, size_t count) {
    const Value *end = items + count;
    for (; end - items >= 4; items += 4) {
        if (are_four_numbers(items)) continue;
        retain(items[0]);
        retain(items[1]);
        retain(items[2]);
        retain(items[3]);
    }
    for (; items < end; items++) retain(*items);
}

void values_release_many(const Value *items, size_t count) {
    for (; count >= 4; count -= 4) {
        const Value *four = items + count - 4;
        if (are_four_numbers(four)) continue;
        // A repeated item, as `[x] * n` makes, would otherwise wait for its own count each time.
        if (four[0] == four[3] && four[0] == four[1] && four[0] == four[2] && is_object(four[0])) {
            Object *object = as_object(four[0]);
            if (object->refcount < 0) continue;
            object->refcount -= 3;
            release(four[0]);
            continue;
        }
        release(four[3]);
        release(four[2]);
        release(four[1]);
        release(four[0]);
    }
    while (count--) release(items[count]);
}

void values_reverse(Value *items, size_t count) {
    for (; count >= 4; items += 2, count -= 4) {
        ValuePair *low = (ValuePair *)items, *high = (ValuePair *)(items + count - 2), first = *low,
                  last = *high;
        *low = (ValuePair){last[1], last[0]};
        *high = (ValuePair){first[1], first[0]};
    }
    for (size_t low = 0; low < count / 2; low++) {
        Value item = items[low];
        items[low] = items[count - 1 - low];
        items[count - 1 - low] = item;
    }
}

void values_copy_slice(Value *to, const Value *from, SliceBounds bounds, size_t count) {
    if (bounds.step == 1 && count) return values_copy(to, from + bounds.start, count);
    for (size_t i = 0; i < count; i++) to[i] = retain(from[bounds.start + (ptrdiff_t)i * bounds.step]);
}

// `times` is far below 2**31, so a count that overflows turns negative, as in `retain`.
static void retain_times(Value v, size_t times) {
    if (is_object(v) && as_object(v)->refcount >= 0)
        as_object(v)->refcount = (int32_t)((uint32_t)as_object(v)->refcount + (uint32_t)times);
}

bool sequence_fill(Thread *t, Value sequence, const Value *from, size_t count, size_t total) {
    Value *items = sequence_items(sequence);
    size_t *length = &((Tuple *)sequence)->length;
    while (*length < total) {
        size_t at = *length, end = MIN(total, at + ITEMS_PER_POLL);
        size_t copies = (end - at + count - 1) / count;
        for (size_t i = 0; i < count; i++) retain_times(from[i], copies);
        if (count == 1) {
            for (ValuePair pair = {from[0], from[0]}; at + 4 <= end; at += 4)
                *(ValuePair *)(items + at) = *(ValuePair *)(items + at + 2) = pair;
        }
        for (; at < end; at += count)
            copy_bytes((char *)(items + at), (const char *)from, count * sizeof(Value));
        *length = at;
        if (at < total && !poll_for_stop(t, ITEMS_PER_POLL)) return false;
    }
    return true;
}

bool subscript_read_slowly(Thread *t, Value key, const char *complaint, ptrdiff_t *index) {
    if (!has_index(key)) return raise_type_error(t, complaint, key);
    return index_to_size(t, key, &index_error_type, index);
}

bool search_bound_read(Thread *t, Value bound, ptrdiff_t *result) {
    if (!bound) return true;
    if (!has_index(bound)) {
        return raise_type_error(t, "slice indices must be integers or have an __index__ method");
    }
    return index_to_size(t, bound, NULL, result);
}

bool check_subclass_takes_keywords(Thread *t, Value class_object, const char *name) {
    const Method *init = as_type(class_object)->init;
    return (init && init != object_type.init) || raise_type_error(t, "%s() takes no keyword arguments", name);
}

// ---- Searching

ptrdiff_t sequence_length_slot(Thread *t, Value self) { return (ptrdiff_t)sequence_length(self); }

// The first item from `at` on that may equal `wanted`, judging without running any code; or `end`.
static ALWAYS_INLINE size_t skip_unequal(const Value *items, size_t at, size_t end, Value wanted) {
    if (is_small_int(wanted)) {
        while (at < end && is_small_int(items[at]) && items[at] != wanted) at++;
    } else if (is_small_float(wanted) && small_float_value(wanted) != 0) {
        while (at < end && is_small_float(items[at]) && items[at] != wanted) at++;
    } else {
        while (at < end && plain_equals(items[at], wanted) == PLAINLY_DIFFERENT) at++;
    }
    return at;
}

ptrdiff_t sequence_find(Thread *t, Value self, Value item, size_t start, size_t stop) {
    for (size_t at = start; at < MIN(stop, sequence_length(self));) {
        size_t from = at, end = MIN(MIN(stop, sequence_length(self)), at + ITEMS_PER_POLL);
        const Value *items = sequence_items(self);
        at = skip_unequal(items, at, end, item);
        if (at < end) {
            OWNED Value candidate = retain(items[at]);
            int equal = keys_equal(t, candidate, item);
            if (equal) return equal < 0 ? SEARCH_FAILED : (ptrdiff_t)at;
            at++;
        }
        if (!poll_after(t, at - from)) return SEARCH_FAILED;
    }
    return SEARCH_ABSENT;
}

int sequence_contains(Thread *t, Value self, Value item) {
    ptrdiff_t at = sequence_find(t, self, item, 0, SIZE_MAX);
    return at == SEARCH_FAILED ? -1 : at >= 0;
}

METHOD(sequence_count, "count", "Return how many items equal value.", POS(Value, value)) {
    for (ptrdiff_t count = 0, at = -1;; count++) {
        at = sequence_find(t, self, value, (size_t)(at + 1), SIZE_MAX);
        if (at < 0) return at == SEARCH_FAILED ? VALUE_ERROR : small_int(count);
        if (!poll_step(t)) return VALUE_ERROR;
    }
}

METHOD(sequence_index, "index", "Return where value first occurs, or raise ValueError.", POS(Value, value),
       POS_OR(Value, start, SMALL_INT(0)),
       POS_OR(Value, stop, SHOWN_AS(SMALL_INT(SMALL_INT_MAX), sys.maxsize))) {
    ptrdiff_t from = 0, to = 0;
    if (!search_bound_read(t, start, &from) || !search_bound_read(t, stop, &to)) return VALUE_ERROR;
    size_t length = sequence_length(self);
    ptrdiff_t at = sequence_find(t, self, value, clamp_bound(from, length),
                                 to < 0 ? clamp_bound(to, length) : (size_t)to);
    if (at != SEARCH_ABSENT) return at < 0 ? VALUE_ERROR : small_int(at);
    const char *kind = is_list(self) ? "list" : "tuple";
    return raise_value_error(t, "%s.index(x): x not in %s", kind, kind);
}

// ---- Comparing and showing

// From `at`, the first place where the two do not hold the same object, or where one ends.
static ALWAYS_INLINE size_t skip_identical(Value left, Value right, size_t at) {
    enum { STRIDE = 64 };
    const Value *mine = sequence_items(left), *theirs = sequence_items(right);
    size_t end = MIN(sequence_length(left), sequence_length(right));
    while (at + STRIDE <= end && mine[at] == theirs[at] &&
           memcmp(mine + at, theirs + at, STRIDE * sizeof(Value)) == 0)
        at += STRIDE;
    while (at < end && mine[at] == theirs[at]) at++;
    return at;
}

static NOINLINE Value compare_from(Thread *t, Value left, Value right, Comparison op, size_t start) {
    bool is_equality = op == COMPARE_EQ || op == COMPARE_NE;
    for (size_t i = start;
         (i = skip_identical(left, right, i)) < MIN(sequence_length(left), sequence_length(right)); i++) {
        OWNED Value mine = retain(sequence_items(left)[i]);
        OWNED Value theirs = retain(sequence_items(right)[i]);
        int order = plain_order(mine, theirs);
        if (order == 0) continue;
        if (order != ORDER_UNKNOWN) return bool_from(order_satisfies(order, op));
        int equal = check_stack(t, " in comparison") && poll_step(t) ? equals_slowly(t, mine, theirs) : -1;
        if (equal < 0) return VALUE_ERROR;
        if (equal) continue;
        if (i >= MIN(sequence_length(left), sequence_length(right))) break;
        return is_equality ? bool_from(op == COMPARE_NE) : compare(t, mine, theirs, op);
    }
    return bool_from(order_satisfies(THREE_WAY(sequence_length(left), sequence_length(right)), op));
}

Value sequence_compare(Thread *t, Value left, Value right, Comparison op) {
    if (!type_has(right, type_of(left)->flags & (TYPE_IS_LIST | TYPE_IS_TUPLE))) return VALUE_NOT_IMPLEMENTED;
    size_t mine = sequence_length(left), theirs = sequence_length(right), shared = MIN(mine, theirs),
           same = 0;
    if (mine != theirs && (op == COMPARE_EQ || op == COMPARE_NE) && is_list(left))
        return bool_from(op == COMPARE_NE);
    if (shared > LONG_RUN) return compare_from(t, left, right, op, 0);
    const Value *first = sequence_items(left), *second = sequence_items(right);
    while (same + 2 <= shared && !((first[same] ^ second[same]) | (first[same + 1] ^ second[same + 1])))
        same += 2;
    same += same < shared && first[same] == second[same];
    if (same == shared) return bool_from(order_satisfies(THREE_WAY(mine, theirs), op));
    if (!is_small_int(first[same] & second[same])) return compare_from(t, left, right, op, same);
    return bool_from(order_satisfies(THREE_WAY((int64_t)first[same], (int64_t)second[same]), op));
}

bool buffer_append_items(Thread *t, Buffer *out, Value sequence) {
    for (size_t i = 0; i < sequence_length(sequence); i++) {
        if (i > 0) buffer_append_span(out, SPAN(", "));
        OWNED Value item = retain(sequence_items(sequence)[i]);
        if (!buffer_append_repr(t, out, item) || out->failed || !poll_step(t)) return false;
    }
    return true;
}

Value sequence_repr(Thread *t, Value self) {
    bool round = is_tuple(self);
    if (sequence_length(self) == 0) return str_from_c(t, round ? "()" : "[]");
    int shown = repr_enter(t, self);
    if (shown) return shown < 0 ? VALUE_ERROR : str_from_c(t, round ? "(...)" : "[...]");
    BUFFER(out, &t->allocator);
    buffer_append_byte(&out, round ? '(' : '[');
    bool ok = buffer_append_items(t, &out, self);
    repr_leave(t, self);
    if (!ok) return VALUE_ERROR;
    if (round && tuple_length(self) == 1) buffer_append_byte(&out, ',');
    buffer_append_byte(&out, round ? ')' : ']');
    return str_from_buffer(t, &out);
}

// ---- Iterating

Value sequence_iter(Thread *t, Value self) {
    return array_iterator_new(t, is_list(self) ? &list_iterator_type : &tuple_iterator_type, self, 0);
}

static Value array_iterator_next(Thread *t, Value self) {
    ArrayIterator *iterator = (ArrayIterator *)self;
    if (!iterator->sequence) return VALUE_EMPTY;
    if (likely(iterator->index < sequence_length(iterator->sequence))) {
        return retain(sequence_items(iterator->sequence)[iterator->index++]);
    }
    clear(&iterator->sequence);
    return VALUE_EMPTY;
}

METHOD(array_iterator_length_hint, "__length_hint__", LENGTH_HINT_DOC) {
    const ArrayIterator *iterator = (ArrayIterator *)self;
    size_t length = iterator->sequence ? sequence_length(iterator->sequence) : 0;
    return small_int((int64_t)(length - MIN(iterator->index, length)));
}

METHOD(array_iterator_reduce, "__reduce__", REDUCE_DOC) {
    bool over_list = is_exactly(self, &list_iterator_type);
    return array_iterator_pickle(t, self, NAME(iter), over_list ? list_new(t) : EMPTY_TUPLE);
}

METHOD(array_iterator_setstate, "__setstate__", SETSTATE_DOC, POS(Size, state)) {
    ArrayIterator *iterator = (ArrayIterator *)self;
    if (!iterator->sequence) return VALUE_NONE;
    size_t length = sequence_length(iterator->sequence);
    // A negative place means "finished" to a list's iterator, and "at the start" to a tuple's.
    if (state < 0 && is_list(iterator->sequence)) clear(&iterator->sequence);
    iterator->index = state < 0 ? 0 : MIN((size_t)state, length);
    return VALUE_NONE;
}

static const Method *const array_iterator_methods[] = {
    &array_iterator_length_hint_method, &array_iterator_reduce_method, &array_iterator_setstate_method, NULL};

const Type list_iterator_type = {
    STATIC_TYPE(list_iterator_type, "list_iterator"),
    ARRAY_ITERATOR_SLOTS(array_iterator_next),
    .methods = array_iterator_methods,
};

const Type tuple_iterator_type = {
    STATIC_TYPE(tuple_iterator_type, "tuple_iterator"),
    ARRAY_ITERATOR_SLOTS(array_iterator_next),
    .methods = array_iterator_methods,
};
