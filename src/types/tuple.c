// The tuple type. What it shares with list is in sequence.c.
//
// A short tuple made from items that cannot be part of a cycle is never tracked, so the collector skips it.
#include "model/passes.h"
#include "types/iterators.h"
#include "types/keys.h"
#include "types/sequence.h"
#include "types/tuple_slots.h"

enum { LONG_TUPLE = 6 };

const Tuple tuple_empty = {STATIC_OBJECT(&tuple_type), 0};

// A long tuple has room for its hash.
static ALWAYS_INLINE size_t hash_room(size_t length) { return length >= LONG_RUN ? sizeof(Hash) : 0; }

// Untracked, with its items unset. `length` is not 0.
static ALWAYS_INLINE Value tuple_allocate(Thread *t, size_t length) {
    size_t size = array_size(sizeof(Tuple) + hash_room(length), length, sizeof(Value));
    Tuple *tuple = object_new_raw(t, &tuple_type, POOL_CONTAINERS, size);
    if (likely(tuple)) tuple->length = length;
    return as_value(tuple);
}

static ALWAYS_INLINE Value tuple_finish(Value tuple) {
    for (size_t i = 0; i < tuple_length(tuple); i++) {
        Value item = tuple_peek(tuple, i);
        if (is_object(item) && (as_object(item)->type->flags & TYPE_CONTAINER)) {
            object_track(as_object(tuple));
            break;
        }
    }
    return tuple;
}

Value tuple_new(Thread *t, size_t length) {
    if (length == 0) return EMPTY_TUPLE;
    Value tuple = tuple_allocate(t, length);
    if (!tuple) return VALUE_ERROR;
    if (length <= 3) {  // Most are short, and this needs no call.
        tuple_items(tuple)[0] = tuple_items(tuple)[length / 2] = tuple_items(tuple)[length - 1] = VALUE_EMPTY;
    } else {
        memset(tuple_items(tuple), 0, length * sizeof(Value));
    }
    object_track(as_object(tuple));
    return tuple;
}

Value tuple_from_values(Thread *t, const Value *items, size_t count) {
    if (count == 0) return EMPTY_TUPLE;
    Value tuple = tuple_allocate(t, count);
    if (!tuple) return VALUE_ERROR;
    if (count >= LONG_RUN) {
        values_copy(tuple_items(tuple), items, count);
        object_track(as_object(tuple));
        return tuple;
    }
    uint32_t flags = 0;
    for (size_t i = 0; i < count; i++) {
        Value item = tuple_items(tuple)[i] = items[i];
        if (is_object(item)) flags |= as_object(retain(item))->type->flags;
    }
    if (flags & TYPE_CONTAINER) object_track(as_object(tuple));
    return tuple;
}

Value tuple_from_values_steal(Thread *t, const Value *items, size_t count) {
    if (count == 0) return EMPTY_TUPLE;
    Value tuple = tuple_allocate(t, count);
    size_t moved = 0;
    uint32_t flags = 0;
    for (Value item; tuple && moved < count && (item = items[moved]); moved++) {
        tuple_items(tuple)[moved] = item;
        if (is_pointer(item)) flags |= as_object(item)->type->flags;
    }
    if (likely(moved == count)) {
        if (flags & TYPE_CONTAINER) object_track(as_object(tuple));
        return tuple;
    }
    if (tuple) object_free(tuple);
    values_release(items, count);
    return VALUE_ERROR;
}

Value tuple_from_iterable(Thread *t, Value iterable) {
    if (is_exact_tuple(iterable)) return retain(iterable);
    if (is_exact_list(iterable)) return tuple_from_values(t, list_items(iterable), list_length(iterable));
    OWNED Value list = list_of_items(t, iterable);
    if (!list) return VALUE_ERROR;
    size_t length = list_length(list);
    as_list(list)->length = 0;
    return tuple_from_values_steal(t, list_items(list), length);
}

Value tuple_of_type(Thread *t, const Type *type, const Value *items, size_t count) {
    if (type == &tuple_type) return tuple_from_values(t, items, count);
    Tuple *tuple = object_new(t, type, count * sizeof(Value));
    if (!tuple) return VALUE_ERROR;
    tuple->length = count;
    values_copy(tuple->items, items, count);
    return as_value(tuple);
}

METHOD(tuple_create, "tuple", "", POS_OR(Value, iterable, EMPTY_TUPLE)) {
    OWNED Value items = tuple_from_iterable(t, iterable);
    if (!items || as_type(self) == &tuple_type) return take(&items);
    return tuple_of_type(t, as_type(self), tuple_items(items), tuple_length(items));
}

static void tuple_dealloc(Value self) {
    values_release(tuple_items(self), tuple_length(self));
    object_free(self);
}

static void tuple_traverse(Value self, Visitor *visitor) {
    values_visit(visitor, tuple_items(self), tuple_length(self));
}

static void tuple_clear(Value self) {
    for (size_t i = 0; i < tuple_length(self); i++) replace_steal(&tuple_items(self)[i], VALUE_NONE);
}

size_t tuple_extra_size(Value self) {
    return tuple_length(self) * sizeof(Value) + (is_exact_tuple(self) ? hash_room(tuple_length(self)) : 0);
}

// ---- Hashing: a round of xxHash for each item, which gives the same numbers as CPython.

static const uint64_t prime_1 = 11400714785074694791U, prime_2 = 14029467366897019727U,
                      prime_5 = 2870177450012600261U;

static ALWAYS_INLINE uint64_t absorb_hash(uint64_t state, Hash hash) {
    state += (uint64_t)hash * prime_2;
    return (state << 31 | state >> 33) * prime_1;
}

static NOINLINE Hash nested_hash(Thread *t, Value item) {
    if (!check_stack(t, " while hashing") || !poll_step(t)) return -1;
    return is_exact_tuple(item) ? tuple_hash(t, item) : object_hash(t, item);
}

bool hash_items(Thread *t, const Value *items, size_t count, uint64_t *result) {
    uint64_t state = prime_5;
    for (size_t i = 0; i < count; i++) {
        Value item = items[i];
        Hash hash = is_small_int(item)   ? small_int_hash(small_int_value(item))
                    : is_exact_str(item) ? str_hash_value(item)
                                         : nested_hash(t, item);
        if (unlikely(hash == -1)) return false;
        state = absorb_hash(state, hash);
    }
    *result = state;
    return true;
}

static ALWAYS_INLINE Hash finish_hash(uint64_t state, size_t length) {
    return hash_from_state(state + (length ^ (prime_5 ^ 3527539U)));
}

static NOINLINE Hash hash_slowly(Thread *t, Value self) {
    uint64_t state;
    return hash_items(t, tuple_items(self), tuple_length(self), &state)
               ? finish_hash(state, tuple_length(self))
               : -1;
}

// A long tuple remembers its hash after its items, if its cell has room, and then has OBJECT_SPECIAL.
static NOINLINE Hash hash_long_tuple(Thread *t, Value self) {
    Object *header = as_object(self);
    Hash *place = (Hash *)(tuple_items(self) + tuple_length(self));
    bool may_remember = is_exact_tuple(self) && header->refcount > 0;
    if (may_remember && (header->flags & OBJECT_SPECIAL)) return *place;
    Hash hash = hash_slowly(t, self);
    if (hash != -1 && may_remember && (char *)(place + 1) <= (char *)header + heap_usable_size(header)) {
        *place = hash;
        header->bits |= OBJECT_SPECIAL;
    }
    return hash;
}

// Ints and strs that know their hash need no call.
Hash tuple_hash(Thread *t, Value self) {
    if (unlikely(tuple_length(self) >= LONG_TUPLE)) return hash_long_tuple(t, self);
    uint64_t state = prime_5;
    for (size_t i = 0; i < tuple_length(self); i++) {
        Value item = tuple_peek(self, i);
        Hash hash = 0;
        if (unlikely(!read_known_hash(item, &hash))) return hash_slowly(t, self);
        state = absorb_hash(state, hash);
    }
    return finish_hash(state, tuple_length(self));
}

// ---- Operators

static Value tuple_slice(Thread *t, Value self, Value slice) {
    SliceBounds bounds;
    if (!slice_unpack(t, slice, &bounds)) return VALUE_ERROR;
    size_t count = slice_clamp(&bounds, tuple_length(self));
    if (count == 0) return EMPTY_TUPLE;
    if (count == tuple_length(self) && bounds.step == 1 && is_exact_tuple(self)) return retain(self);
    Value result = tuple_allocate(t, count);
    if (!result) return VALUE_ERROR;
    values_copy_slice(tuple_items(result), tuple_items(self), bounds, count);
    return tuple_finish(result);
}

Value tuple_get(Thread *t, Value self, Value key) {
    if (is_slice(key)) return tuple_slice(t, self, key);
    ptrdiff_t index;
    if (!subscript_read(t, key, "tuple indices must be integers or slices, not %T", &index))
        return VALUE_ERROR;
    if (!index_resolve(&index, tuple_length(self))) return raise_index_error(t, "tuple index out of range");
    return retain(tuple_peek(self, (size_t)index));
}

Value tuple_concat(Thread *t, Value left, Value right) {
    if (!is_tuple(right))
        return raise_type_error(t, "can only concatenate tuple (not \"%T\") to tuple", right);
    size_t first = tuple_length(left), second = tuple_length(right);
    if (first == 0 && is_exact_tuple(right)) return retain(right);
    if (second == 0 && is_exact_tuple(left)) return retain(left);
    if (first + second == 0) return EMPTY_TUPLE;
    Value result = tuple_allocate(t, first + second);
    if (!result) return VALUE_ERROR;
    values_copy(tuple_items(result), tuple_items(left), first);
    values_copy(tuple_items(result) + first, tuple_items(right), second);
    return tuple_finish(result);
}

Value tuple_repeat(Thread *t, Value self, ptrdiff_t count) {
    if (count == 1 && is_exact_tuple(self)) return retain(self);
    if (count <= 0 || tuple_length(self) == 0) return EMPTY_TUPLE;
    size_t total = array_size(0, tuple_length(self), (size_t)count);
    OWNED Value result = tuple_allocate(t, total);
    if (!result) return VALUE_ERROR;
    ((Tuple *)result)->length = 0;
    if (!sequence_fill(t, result, tuple_items(self), tuple_length(self), total)) return VALUE_ERROR;
    return tuple_finish(take(&result));
}

METHOD(tuple_getnewargs, "__getnewargs__", REDUCE_DOC) {
    return TUPLE_STEAL(t, tuple_from_values(t, tuple_items(self), tuple_length(self)));
}

const Type tuple_type = {
    STATIC_TYPE(tuple_type, "tuple"),
    TUPLE_SLOTS,
    .size = sizeof(Tuple),
    .dealloc = tuple_dealloc,
    .traverse = tuple_traverse,
    .clear = tuple_clear,
    .create = &tuple_create_method,
    .construct = tuple_create_entry,
    .repr = sequence_repr,
    .methods = METHODS(&sequence_count_method, &sequence_index_method, &tuple_getnewargs_method,
                       &class_getitem_method),
    .doc = "An immutable sequence of the items of an iterable.",
};
