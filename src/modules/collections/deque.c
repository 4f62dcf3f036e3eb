// deque: a ring of items, whose capacity is a power of two.
//
// `changes` counts the changes of length or order, so that whatever walks a deque can notice them.
#include "model/passes.h"
#include "modules/collections/collections.h"
#include "types/iterators.h"
#include "types/keys.h"
#include "types/sequence.h"

enum { SMALLEST_RING = 8, SHRINK_ABOVE = 256 };

typedef struct Deque {
    Object header;
    Value *ring;
    size_t capacity, head, length;
    size_t overflow_at;  // `maxlen + 1`, or 0 without one.
    size_t changes;
} Deque;

typedef enum { LEFT, RIGHT } End;

static Deque *as_deque(Value v) { return (Deque *)v; }
static bool is_deque(Value v) { return is_instance(v, &deque_type); }

// `index` may be -1, or the length.
static ALWAYS_INLINE Value *place_of(const Deque *deque, size_t index) {
    return &deque->ring[(deque->head + index) & (deque->capacity - 1)];
}

static Value raise_mutated(Thread *t, const Type *type) {
    return raise_error(t, type, "deque mutated during iteration");
}

// ---- The ring

static NOINLINE bool set_capacity(Thread *t, Deque *deque, size_t capacity) {
    Value *ring = memory_allocate(t, array_size(0, capacity, sizeof(Value)));
    if (!ring) return false;
    for (size_t i = 0; i < deque->length; i++) ring[i] = *place_of(deque, i);
    memory_free(deque->ring);
    deque->ring = ring;
    deque->capacity = capacity;
    deque->head = 0;
    return true;
}

static ALWAYS_INLINE bool make_room(Thread *t, Deque *deque) {
    return likely(deque->length < deque->capacity) ||
           set_capacity(t, deque, MAX(2 * deque->capacity, (size_t)SMALLEST_RING));
}

// There is room for it.
static ALWAYS_INLINE void put(Deque *deque, End end, Value item) {
    if (end == LEFT) deque->head--;
    *place_of(deque, end == LEFT ? 0 : deque->length) = item;
    deque->length++;
    deque->changes++;
}

static ALWAYS_INLINE Value take_from(Deque *deque, End end) {
    deque->length--;
    deque->changes++;
    Value item = *place_of(deque, end == LEFT ? 0 : deque->length);
    if (end == LEFT) deque->head++;
    return item;
}

static ALWAYS_INLINE bool push(Thread *t, Deque *deque, End end, Value item) {
    if (!make_room(t, deque)) return false;
    put(deque, end, retain(item));
    if (deque->length == deque->overflow_at) release(take_from(deque, end == LEFT ? RIGHT : LEFT));
    return true;
}

static ALWAYS_INLINE Value pop(Thread *t, Deque *deque, End end) {
    if (unlikely(deque->length == 0)) return raise_index_error(t, "pop from an empty deque");
    bool is_sparse = deque->length < deque->capacity / 8 && deque->capacity > SHRINK_ABOVE;
    if (unlikely(is_sparse) && !set_capacity(t, deque, deque->capacity / 4))
        error_catch(t, &memory_error_type);
    return take_from(deque, end);
}

// Moves the item at `from` to `to`, and those between them by one place.
static void slide(const Deque *deque, size_t from, size_t to) {
    Value item = *place_of(deque, from);
    for (; from < to; from++) *place_of(deque, from) = *place_of(deque, from + 1);
    for (; from > to; from--) *place_of(deque, from) = *place_of(deque, from - 1);
    *place_of(deque, to) = item;
}

static void delete_at(Deque *deque, size_t index) {
    End nearer = index < deque->length / 2 ? LEFT : RIGHT;
    slide(deque, index, nearer == LEFT ? 0 : deque->length - 1);
    release(take_from(deque, nearer));
}

static void deque_clear(Value self) {
    Deque *deque = as_deque(self), old = *deque;
    deque->ring = NULL;
    deque->capacity = deque->length = 0;
    deque->changes += old.length > 0;
    for (size_t i = 0; i < old.length; i++) release(*place_of(&old, i));
    memory_free(old.ring);
}

static void deque_traverse(Value self, Visitor *visitor) {
    for (size_t i = 0; i < as_deque(self)->length; i++) visit(visitor, *place_of(as_deque(self), i));
}

static size_t deque_extra_size(Value self) { return as_deque(self)->capacity * sizeof(Value); }

static ALWAYS_INLINE bool extend(Thread *t, Value self, End end, Value iterable) {
    OWNED Value source = iterable == self ? list_from_iterable(t, self) : retain(iterable);
    if (!source) return false;
    Deque *deque = as_deque(self);
    if (is_exact_list_or_tuple(source) && !deque->overflow_at &&
        deque->length + sequence_length(source) > deque->capacity) {
        size_t capacity = SMALLEST_RING;
        while (capacity < deque->length + sequence_length(source)) capacity *= 2;
        if (!set_capacity(t, deque, capacity)) return false;
    }
    ITERATION(items, t, source);
    while (iteration_step(t, &items)) {
        if (!push(t, as_deque(self), end, items.item)) return false;
    }
    return !error_pending(t);
}

// ---- Methods that change it

METHOD(deque_append, "append", "Add item at the right.", POS(Value, item)) {
    return none_if(push(t, as_deque(self), RIGHT, item));
}
METHOD(deque_appendleft, "appendleft", "Add item at the left.", POS(Value, item)) {
    return none_if(push(t, as_deque(self), LEFT, item));
}
METHOD(deque_pop, "pop", "Remove and return the rightmost item.") { return pop(t, as_deque(self), RIGHT); }
METHOD(deque_popleft, "popleft", "Remove and return the leftmost item.") {
    return pop(t, as_deque(self), LEFT);
}
METHOD(deque_extend, "extend", "Add each item at the right.", POS(Value, iterable)) {
    return none_if(extend(t, self, RIGHT, iterable));
}
METHOD(deque_extendleft, "extendleft", "Add each item at the left.", POS(Value, iterable)) {
    return none_if(extend(t, self, LEFT, iterable));
}

METHOD(deque_clear, "clear", "Remove all the items.") {
    deque_clear(self);
    return VALUE_NONE;
}

METHOD(deque_insert, "insert", "Put value before the item at index.", POS(Size, index), POS(Value, value)) {
    Deque *deque = as_deque(self);
    if (deque->length + 1 == deque->overflow_at)
        return raise_index_error(t, "deque already at its maximum size");
    if (!make_room(t, deque)) return VALUE_ERROR;
    size_t at = clamp_bound(index, deque->length);
    End nearer = at < deque->length / 2 ? LEFT : RIGHT;
    put(deque, nearer, retain(value));
    slide(deque, nearer == LEFT ? 0 : deque->length - 1, at);
    return VALUE_NONE;
}

METHOD(deque_rotate, "rotate",
       "Move n items from the right end to the left; if n is negative, the other way.", POS_OR(Size, n, 1)) {
    Deque *deque = as_deque(self);
    ptrdiff_t length = (ptrdiff_t)deque->length;
    if (length <= 1) return VALUE_NONE;
    if (n >= length || n <= -length) n %= length;
    if (n > length / 2) n -= length;
    if (n < -length / 2) n += length;
    if (!before_pass(t, (size_t)(n < 0 ? -n : n) * 2 * sizeof(Value))) return VALUE_ERROR;
    for (; n > 0; n--) put(deque, LEFT, take_from(deque, RIGHT));
    for (; n < 0; n++) put(deque, RIGHT, take_from(deque, LEFT));
    deque->changes++;
    return VALUE_NONE;
}

METHOD(deque_reverse, "reverse", "Reverse the order of the items, in place.") {
    Deque *deque = as_deque(self);
    for (size_t i = 0; i < deque->length / 2; i++) {
        Value *low = place_of(deque, i), *high = place_of(deque, deque->length - 1 - i), item = *low;
        *low = *high;
        *high = item;
    }
    deque->changes++;
    return VALUE_NONE;
}

METHOD(deque_init, "deque", "", ARG_OR(Value, iterable, EMPTY_TUPLE), ARG_OR(Value, maxlen, VALUE_NONE)) {
    ptrdiff_t most = -1;
    if (maxlen != VALUE_NONE) {
        if (!is_int(maxlen)) return raise_type_error(t, "an integer is required");
        if (!convert_size_slowly(t, maxlen, &most)) return VALUE_ERROR;
        if (most < 0) return raise_value_error(t, "maxlen must be non-negative");
    }
    as_deque(self)->overflow_at = (size_t)most + 1;
    deque_clear(self);
    return deque_extend_body(t, self, iterable);
}

// ---- Searching

// As `sequence_find`. A change on the way raises `error`.
static ptrdiff_t find(Thread *t, const Deque *deque, Value value, size_t start, size_t stop,
                      const Type *error) {
    size_t changes = deque->changes;
    for (size_t i = start; i < MIN(stop, deque->length); i++) {
        OWNED Value item = retain(*place_of(deque, i));
        int equal = poll_step(t) ? keys_equal(t, item, value) : -1;
        if (equal >= 0 && deque->changes != changes) raise_mutated(t, error);
        if (equal < 0 || deque->changes != changes) return SEARCH_FAILED;
        if (equal) return (ptrdiff_t)i;
    }
    return SEARCH_ABSENT;
}

static int deque_contains(Thread *t, Value self, Value value) {
    ptrdiff_t at = find(t, as_deque(self), value, 0, SIZE_MAX, &runtime_error_type);
    return at == SEARCH_FAILED ? -1 : at >= 0;
}

METHOD(deque_count, "count", "Return how many items equal value.", POS(Value, value)) {
    for (ptrdiff_t count = 0, at = -1;; count++) {
        at = find(t, as_deque(self), value, (size_t)(at + 1), SIZE_MAX, &runtime_error_type);
        if (at < 0) return at == SEARCH_FAILED ? VALUE_ERROR : small_int(count);
    }
}

METHOD(deque_index, "index", "Return where value first occurs, or raise ValueError.", POS(Value, value),
       POS_OR(Value, start, VALUE_EMPTY), POS_OR(Value, stop, VALUE_EMPTY)) {
    ptrdiff_t from = 0, to = PTRDIFF_MAX;
    if (!search_bound_read(t, start, &from) || !search_bound_read(t, stop, &to)) return VALUE_ERROR;
    const Deque *deque = as_deque(self);
    ptrdiff_t at = find(t, deque, value, clamp_bound(from, deque->length), clamp_bound(to, deque->length),
                        &runtime_error_type);
    if (at == SEARCH_ABSENT) return raise_value_error(t, "deque.index(x): x not in deque");
    return at < 0 ? VALUE_ERROR : small_int(at);
}

METHOD(deque_remove, "remove", "Remove the first item that equals value, or raise ValueError.",
       POS(Value, value)) {
    ptrdiff_t at = find(t, as_deque(self), value, 0, SIZE_MAX, &index_error_type);
    if (at == SEARCH_ABSENT) return raise_value_error(t, "deque.remove(x): x not in deque");
    if (at >= 0 && (size_t)at < as_deque(self)->length) delete_at(as_deque(self), (size_t)at);
    return none_if(at >= 0);
}

// ---- Operators

static ptrdiff_t deque_length(Thread *t, Value self) { return (ptrdiff_t)as_deque(self)->length; }

static ALWAYS_INLINE bool read_index(Thread *t, Value self, Value key, ptrdiff_t *index) {
    return subscript_read(t, key, "sequence index must be integer, not '%T'", index) &&
           (index_resolve(index, as_deque(self)->length) || raise_index_error(t, "deque index out of range"));
}

static Value deque_get(Thread *t, Value self, Value key) {
    ptrdiff_t index;
    return read_index(t, self, key, &index) ? retain(*place_of(as_deque(self), (size_t)index)) : VALUE_ERROR;
}

static bool deque_set(Thread *t, Value self, Value key, Value value) {
    ptrdiff_t index;
    if (!read_index(t, self, key, &index)) return false;
    if (value) {
        replace(place_of(as_deque(self), (size_t)index), value);
    } else {
        delete_at(as_deque(self), (size_t)index);
    }
    return true;
}

static Value deque_maxlen(Thread *t, Value self) {
    size_t overflow_at = as_deque(self)->overflow_at;
    return overflow_at ? int_from_uint64(t, overflow_at - 1) : VALUE_NONE;
}

static Value copy_exact_deque(Thread *t, const Deque *deque) {
    OWNED Value result = as_value(object_new(t, &deque_type, 0));
    Deque *copy = as_deque(result);
    size_t capacity = SMALLEST_RING;
    while (capacity < deque->length) capacity *= 2;
    if (!copy || !set_capacity(t, copy, capacity)) return VALUE_ERROR;
    for (size_t i = 0; i < deque->length; i++) copy->ring[i] = retain(*place_of(deque, i));
    copy->length = deque->length;
    copy->overflow_at = deque->overflow_at;
    return take(&result);
}

METHOD(deque_copy, "copy", "Return a copy, of the same class.") {
    if (is_exactly(self, &deque_type)) return copy_exact_deque(t, as_deque(self));
    OWNED Value maxlen = deque_maxlen(t, self);
    if (!maxlen) return VALUE_ERROR;
    OWNED Value copy =
        call(t, as_value(type_of(self)), (Value[]){self, maxlen}, maxlen == VALUE_NONE ? 1 : 2, VALUE_EMPTY);
    if (copy && !is_deque(copy)) return raise_type_error(t, "%T() must return a deque, not %T", self, copy);
    return take(&copy);
}

METHOD(deque_copy_hook, "__copy__", "The same as copy.") { return deque_copy_body(t, self); }

static Value deque_concat_in_place(Thread *t, Value self, Value other) {
    return deque_extend_body(t, self, other) ? retain(self) : VALUE_ERROR;
}

static Value deque_concat(Thread *t, Value self, Value other) {
    if (!is_deque(other))
        return raise_type_error(t, "can only concatenate deque (not \"%T\") to deque", other);
    OWNED Value copy = deque_copy_body(t, self);
    return copy ? deque_concat_in_place(t, copy, other) : VALUE_ERROR;
}

static Value deque_repeat_in_place(Thread *t, Value self, ptrdiff_t count) {
    Deque *deque = as_deque(self);
    if (count <= 0) deque_clear(self);
    if (deque->length == 0 || count == 1) return retain(self);
    size_t rounds = (size_t)count;
    if (deque->overflow_at) rounds = MIN(rounds, deque->overflow_at / deque->length + 1);
    size_t total = array_size(0, rounds, deque->length);
    if (total > PTRDIFF_MAX / sizeof(Value)) return raise_memory_error(t);
    if (total > deque->capacity && !set_capacity(t, deque, (size_t)2 << (63 - __builtin_clzll(total)))) {
        return VALUE_ERROR;
    }
    OWNED Value items = list_from_iterable(t, self);
    for (size_t i = 1; items && i < rounds; i++) {
        if (!deque_extend_body(t, self, items)) return VALUE_ERROR;
    }
    return items ? retain(self) : VALUE_ERROR;
}

static Value deque_repeat(Thread *t, Value self, ptrdiff_t count) {
    OWNED Value copy = deque_copy_body(t, self);
    return copy ? deque_repeat_in_place(t, copy, count) : VALUE_ERROR;
}

static Value deque_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_deque(other)) return VALUE_NOT_IMPLEMENTED;
    if ((op == COMPARE_EQ || op == COMPARE_NE) && as_deque(self)->length != as_deque(other)->length) {
        return bool_from(op == COMPARE_NE);
    }
    OWNED Value left = list_from_iterable(t, self);
    OWNED Value right = left ? list_from_iterable(t, other) : VALUE_ERROR;
    return right ? sequence_compare(t, left, right, op) : VALUE_ERROR;
}

static Value deque_repr(Thread *t, Value self) {
    int shown = repr_enter(t, self);
    if (shown) return shown < 0 ? VALUE_ERROR : str_from_c(t, "[...]");
    OWNED Value items = list_from_iterable(t, self);
    size_t overflow_at = as_deque(self)->overflow_at;
    Value text = items ? str_printf(t, overflow_at ? "%s(%R, maxlen=%zu)" : "%s(%R)",
                                    type_short_name(type_of(self)), items, overflow_at - 1)
                       : VALUE_ERROR;
    repr_leave(t, self);
    return text;
}

METHOD(deque_reduce, "__reduce__", REDUCE_DOC) {
    OWNED Value state = object_get_state(t, self);
    OWNED Value items = state ? get_iterator(t, self) : VALUE_ERROR;
    if (!items) return VALUE_ERROR;
    OWNED Value arguments =
        as_deque(self)->overflow_at ? TUPLE_STEAL(t, EMPTY_TUPLE, deque_maxlen(t, self)) : EMPTY_TUPLE;
    return arguments ? TUPLE(t, as_value(type_of(self)), arguments, state, items) : VALUE_ERROR;
}

// ---- Iterators

typedef struct DequeIterator {
    Object header;
    Value deque;
    size_t remaining, changes;
} DequeIterator;

static Value iterator_new(Thread *t, const Type *type, Value deque, ptrdiff_t skipped) {
    DequeIterator *iterator = object_new(t, type, 0);
    if (!iterator) return VALUE_ERROR;
    size_t length = as_deque(deque)->length;
    iterator->deque = retain(deque);
    iterator->remaining = length - MIN((size_t)MAX(skipped, 0), length);
    iterator->changes = as_deque(deque)->changes;
    return as_value(iterator);
}

static Value deque_iterator_next(Thread *t, Value self) {
    DequeIterator *iterator = (DequeIterator *)self;
    const Deque *deque = as_deque(iterator->deque);
    bool forwards = iterator->header.type == &deque_iterator_type;
    if (unlikely(deque->changes != iterator->changes) && (forwards || iterator->remaining)) {
        iterator->remaining = 0;
        return raise_mutated(t, &runtime_error_type);
    }
    if (iterator->remaining == 0) return VALUE_EMPTY;
    size_t after = --iterator->remaining;
    return retain(*place_of(deque, forwards ? deque->length - 1 - after : after));
}

METHOD(deque_iterator_create, "_deque_iterator", "", POS(Value, deque), POS_OR(Size, index, 0)) {
    if (!is_deque(deque)) return raise_type_error(t, "argument 1 must be collections.deque, not %T", deque);
    return iterator_new(t, as_type(self), deque, index);
}

METHOD(deque_iterator_length_hint, "__length_hint__", LENGTH_HINT_DOC) {
    return small_int((int64_t)((DequeIterator *)self)->remaining);
}

METHOD(deque_iterator_reduce, "__reduce__", REDUCE_DOC) {
    const DequeIterator *iterator = (DequeIterator *)self;
    Value given = small_int((int64_t)(as_deque(iterator->deque)->length - iterator->remaining));
    return reduction_steal(t, self, TUPLE(t, iterator->deque, given));
}

#define DEQUE_ITERATOR_SLOTS                                              \
    ITERATOR_SLOTS(DequeIterator, deque, deque, deque_iterator_next),     \
        .flags = TYPE_CONTAINER, .create = &deque_iterator_create_method, \
        .methods = METHODS(&deque_iterator_length_hint_method, &deque_iterator_reduce_method)

const Type deque_iterator_type = {STATIC_TYPE(deque_iterator_type, "collections._deque_iterator"),
                                  DEQUE_ITERATOR_SLOTS};
const Type deque_reverse_iterator_type = {
    STATIC_TYPE(deque_reverse_iterator_type, "collections._deque_reverse_iterator"), DEQUE_ITERATOR_SLOTS};

static Value deque_iter(Thread *t, Value self) { return iterator_new(t, &deque_iterator_type, self, 0); }

METHOD(deque_reversed, "__reversed__", "Return an iterator from right to left.") {
    return iterator_new(t, &deque_reverse_iterator_type, self, 0);
}

const Type deque_type = {
    STATIC_TYPE(deque_type, "collections.deque"),
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_WEAKREFS | TYPE_SEQUENCE,
    .size = sizeof(Deque),
    .traverse = deque_traverse,
    .clear = deque_clear,
    .extra_size = deque_extra_size,
    .create = &generic_create_method,
    .init = &deque_init_method,
    .repr = deque_repr,
    .hash = hash_refuse,
    .compare = deque_compare,
    .iter = deque_iter,
    .sequence = {.length = deque_length,
                 .contains = deque_contains,
                 .concat = deque_concat,
                 .concat_in_place = deque_concat_in_place,
                 .repeat = deque_repeat,
                 .repeat_in_place = deque_repeat_in_place},
    .mapping = {.get = deque_get, .set = deque_set},
    .methods =
        METHODS(&deque_append_method, &deque_appendleft_method, &deque_pop_method, &deque_popleft_method,
                &deque_extend_method, &deque_extendleft_method, &deque_clear_method, &deque_insert_method,
                &deque_rotate_method, &deque_reverse_method, &deque_count_method, &deque_index_method,
                &deque_remove_method, &deque_copy_method, &deque_copy_hook_method, &deque_reduce_method,
                &deque_reversed_method, &class_getitem_method),
    .attributes = ATTRIBUTES(GETTER("maxlen", deque_maxlen, .doc = "The most items that it holds, or None.")),
    .doc = "A sequence that grows and shrinks quickly at either end, and may have a maximum length.",
};
