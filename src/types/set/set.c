// The set and frozenset types. Their storage is in table.c.
//
// Which operand an operation walks decides the order of its result, so each walks the one that CPython does.
#include "types/builtin_types.h"
#include "types/dict/slots.h"
#include "types/gathering.h"
#include "types/iterators.h"
#include "types/keys.h"
#include "types/sequence.h"
#include "types/set/table.h"

// ---- Walking over keys, with the hashes that a set or a dict already has

typedef struct Keys {
    Value hashed;  // The set or dict; or VALUE_EMPTY, and `items` does the work.
    size_t position;
    Iteration items;
    Hash hash;
} Keys;

static Keys keys_start(Thread *t, Value iterable) {
    if (is_any_set(iterable) || is_exact_dict(iterable)) return (Keys){.hashed = iterable};
    return (Keys){.items = iteration_start(t, iterable)};
}

// The key is `items.item`. False at the end, or on failure.
static ALWAYS_INLINE bool keys_next(Thread *t, Keys *keys) {
    if (!keys->hashed) {
        return iteration_step(t, &keys->items) && (read_known_hash(keys->items.item, &keys->hash) ||
                                                   (keys->hash = set_key_hash(t, keys->items.item)) != -1);
    }
    clear(&keys->items.item);
    if (!poll_step(t)) return false;
    keys->items.item = retain(hashed_key_next_peek(keys->hashed, &keys->position, &keys->hash));
    return keys->items.item != VALUE_EMPTY;
}

static void keys_end(Keys *keys) { iteration_end(&keys->items); }
#define KEYS(name, t, iterable) __attribute__((cleanup(keys_end))) Keys name = keys_start(t, iterable)

static ALWAYS_INLINE int has_key(Thread *t, Value dict_or_set, const Keys *keys) {
    if (!is_dict(dict_or_set)) return set_contains_hashed(t, dict_or_set, keys->items.item, keys->hash);
    if (dict_find(t, dict_or_set, keys->items.item, keys->hash)) return 1;
    return error_pending(t) ? -1 : 0;
}

// Whether `container` answers `wanted` for any key of `iterable`.
static int any_key(Thread *t, Value iterable, Value container, bool wanted) {
    if (is_any_set(iterable) && is_any_set(container)) return set_any_key(t, iterable, container, wanted);
    KEYS(keys, t, iterable);
    while (keys_next(t, &keys)) {
        int found = has_key(t, container, &keys);
        if (found < 0 || found == wanted) return found < 0 ? -1 : 1;
    }
    return error_pending(t) ? -1 : 0;
}

// ---- Making

static ALWAYS_INLINE Value empty_set(Thread *t, const Type *type) {
    if (type != &set_type && type != &frozenset_type) return as_value(object_new(t, type, 0));
    Set *set = object_new_raw(t, type, POOL_CONTAINERS, sizeof(Set));
    if (!set) return VALUE_ERROR;
    *set = (Set){.header = FRESH_HEADER(type)};
    object_track(set);
    return as_value(set);
}

// Nobody else has the set yet, and hashing a number runs no code, so the generator may run ahead.
static bool gather_keys(Thread *t, Value set, Value generator) {
    for (Value room[32];;) {
        List numbers = {.items = room, .capacity = COUNT_OF(room)};
        OWNED Value following = generator_gather(t, generator, &numbers, true);
        if (error_pending(t)) return false;
        for (size_t i = 0; i < numbers.length; i++) {
            if (!set_add(t, set, room[i])) return false;
        }
        if (!following) return true;
        if (!set_add(t, set, following)) return false;
        // Adding a number could now call this one's `__eq__`.
        if (is_pointer(following)) return set_update(t, set, generator);
    }
}

Value set_new(Thread *t, const Type *type, Value iterable) {
    OWNED Value set = empty_set(t, type);
    if (!set || !iterable) return take(&set);
    return (is_exactly(iterable, &generator_type) ? gather_keys : set_update)(t, set, iterable) ? take(&set)
                                                                                                : VALUE_ERROR;
}

// The result of an operation is a plain set or frozenset, whatever subclass `model` is.
static Value set_like(Thread *t, Value model, Value iterable) {
    return set_new(t, is_instance(model, &set_type) ? &set_type : &frozenset_type, iterable);
}

static Value select_keys(Thread *t, Value model, Value iterable, Value container, bool wanted) {
    OWNED Value result = set_like(t, model, VALUE_EMPTY);
    if (!result) return VALUE_ERROR;
    if (is_any_set(iterable) && is_any_set(container))
        return set_add_selected(t, result, iterable, container, wanted) ? take(&result) : VALUE_ERROR;
    KEYS(keys, t, iterable);
    while (keys_next(t, &keys)) {
        int found = has_key(t, container, &keys);
        if (found < 0) return VALUE_ERROR;
        if (found != wanted) continue;
        if (!set_add_hashed(t, result, keys.items.item, keys.hash)) return VALUE_ERROR;
        if (wanted && set_length(result) >= set_length(container)) break;
    }
    return error_pending(t) ? VALUE_ERROR : take(&result);
}

// ---- The four operations, each as a new set and in place

static Value union_of(Thread *t, Value self, Value other) {
    OWNED Value result = set_like(t, self, self);
    return result && (self == other || set_update(t, result, other)) ? take(&result) : VALUE_ERROR;
}

static Value intersection_of(Thread *t, Value self, Value other) {
    if (self == other) return set_like(t, self, self);
    if (is_any_set(other) && set_length(other) > set_length(self))
        return select_keys(t, self, self, other, true);
    return select_keys(t, self, other, self, true);
}

static bool become_steal(Value self, Value result) {
    if (result) set_swap_tables(self, result);
    return succeeded(result);
}

static bool keep_only(Thread *t, Value self, Value other) {
    return become_steal(self, intersection_of(t, self, other));
}

bool set_remove_all(Thread *t, Value set, Value iterable) {
    if (set == iterable) {
        set_clear(set);
        return true;
    }
    bool is_much_larger = is_any_set(iterable) && set_length(iterable) / 8 > set_length(set);
    OWNED Value unwanted = is_much_larger ? intersection_of(t, set, iterable) : retain(iterable);
    if (!unwanted) return false;
    KEYS(keys, t, unwanted);
    while (keys_next(t, &keys)) {
        if (set_discard_hashed(t, set, keys.items.item, keys.hash) < 0) return false;
    }
    return !error_pending(t) && set_drop_vacated(t, set);
}

static Value difference_of(Thread *t, Value self, Value other) {
    if (is_any_set(other) || is_exact_dict(other)) {
        size_t theirs = is_dict(other) ? dict_length(other) : set_length(other);
        if (set_length(self) / 4 <= theirs) return select_keys(t, self, self, other, false);
    }
    OWNED Value result = set_like(t, self, self);
    return result && set_remove_all(t, result, other) ? take(&result) : VALUE_ERROR;
}

bool set_toggle_all(Thread *t, Value set, Value iterable) {
    if (set == iterable) return set_remove_all(t, set, set);
    bool is_distinct = is_any_set(iterable) || is_exact_dict(iterable);
    OWNED Value distinct = is_distinct ? retain(iterable) : set_new(t, &set_type, iterable);
    if (!distinct) return false;
    KEYS(keys, t, distinct);
    while (keys_next(t, &keys)) {
        int found = set_discard_hashed(t, set, keys.items.item, keys.hash);
        if (found < 0 || (!found && !set_add_hashed(t, set, keys.items.item, keys.hash))) return false;
    }
    return !error_pending(t);
}

static Value symmetric_difference_of(Thread *t, Value self, Value other) {
    OWNED Value result = set_like(t, self, other);
    return result && set_toggle_all(t, result, self) ? take(&result) : VALUE_ERROR;
}

#define OPERATOR(name, make, update)                                                                 \
    static Value set_##name(Thread *t, Value left, Value right) {                                    \
        return is_any_set(left) && is_any_set(right) ? make(t, left, right) : VALUE_NOT_IMPLEMENTED; \
    }                                                                                                \
    static Value set_##name##_in_place(Thread *t, Value self, Value other) {                         \
        if (!is_any_set(other)) return VALUE_NOT_IMPLEMENTED;                                        \
        return update(t, self, other) ? retain(self) : VALUE_ERROR;                                  \
    }
OPERATOR(or, union_of, set_update)
OPERATOR(and, intersection_of, keep_only)
OPERATOR(subtract, difference_of, set_remove_all)
OPERATOR(xor, symmetric_difference_of, set_toggle_all)

typedef bool (*SetUpdate)(Thread *t, Value set, Value other);

static bool update_with_each(Thread *t, Value set, Rest others, SetUpdate update) {
    for (size_t i = 0; i < others.count; i++) {
        if (!update(t, set, others.items[i])) return false;
    }
    return true;
}

static Value combine_with_each(Thread *t, Value self, Rest others, BinarySlot make, SetUpdate update) {
    if (others.count == 0) return set_like(t, self, self);
    OWNED Value result = make(t, self, others.items[0]);
    Rest rest = {others.items + 1, others.count - 1};
    return result && update_with_each(t, result, rest, update) ? take(&result) : VALUE_ERROR;
}

METHOD(set_union, "union", "Return the elements that are in the set or in any of the others.", REST(others)) {
    return combine_with_each(t, self, others, union_of, set_update);
}
METHOD(set_intersection, "intersection", "Return the elements that all the others have too.", REST(others)) {
    return combine_with_each(t, self, others, intersection_of, keep_only);
}
METHOD(set_difference, "difference", "Return the elements that none of the others has.", REST(others)) {
    return combine_with_each(t, self, others, difference_of, set_remove_all);
}
METHOD(set_symmetric_difference, "symmetric_difference", "Return the elements that only one of the two has.",
       POS(Value, other)) {
    return symmetric_difference_of(t, self, other);
}
METHOD(set_update, "update", "Add the elements of all the others.", REST(others)) {
    return none_if(update_with_each(t, self, others, set_update));
}
METHOD(set_intersection_update, "intersection_update", "Keep the elements that all the others have too.",
       REST(others)) {
    return none_if(become_steal(self, combine_with_each(t, self, others, intersection_of, keep_only)));
}
METHOD(set_difference_update, "difference_update", "Remove the elements of all the others.", REST(others)) {
    return none_if(update_with_each(t, self, others, set_remove_all));
}
METHOD(set_symmetric_difference_update, "symmetric_difference_update",
       "Keep the elements that only one of the two has.", POS(Value, other)) {
    return none_if(set_toggle_all(t, self, other));
}

// ---- Comparing

static Value set_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_any_set(other)) return VALUE_NOT_IMPLEMENTED;
    bool negated = op == COMPARE_NE;
    if (!order_satisfies(THREE_WAY(set_length(self), set_length(other)), negated ? COMPARE_EQ : op)) {
        return bool_from(negated);
    }
    Hash mine = as_set(self)->hash, theirs = as_set(other)->hash;
    if ((negated || op == COMPARE_EQ) && mine && theirs && mine != theirs) return bool_from(negated);
    if (!check_stack(t, " in comparison")) return VALUE_ERROR;
    int lacks = op >= COMPARE_GT ? any_key(t, other, self, false) : any_key(t, self, other, false);
    return negated ? bool_from_status(lacks) : bool_from_negated_status(lacks);
}

METHOD(set_issubset, "issubset", "Tell whether other has every element of the set.", POS(Value, other)) {
    if (is_any_set(other)) return set_compare(t, self, other, COMPARE_LE);
    OWNED Value shared = intersection_of(t, self, other);
    return shared ? bool_from(set_length(shared) == set_length(self)) : VALUE_ERROR;
}

METHOD(set_issuperset, "issuperset", "Tell whether the set has every element of other.", POS(Value, other)) {
    return is_any_set(other) ? set_compare(t, self, other, COMPARE_GE)
                             : bool_from_negated_status(any_key(t, other, self, false));
}

METHOD(set_isdisjoint, "isdisjoint", "Tell whether the two have nothing in common.", POS(Value, other)) {
    bool walk_self = is_any_set(other) && set_length(other) > set_length(self);
    return bool_from_negated_status(walk_self ? any_key(t, self, other, true)
                                              : any_key(t, other, self, true));
}

// Independent of the order of the keys, and the same number as in CPython.
static Hash hash_contents(const Set *set) {
    uint64_t state = 0;
    size_t position = 0;
    for (const SetEntry *entry; (entry = set_entry_after(set, &position));) {
        uint64_t hash = (uint64_t)entry->hash;
        state ^= (hash ^ 89869747U ^ (hash << 16)) * 3644798167U;
    }
    state ^= ((uint64_t)set->length + 1) * 1927868237U;
    state ^= (state >> 11) ^ (state >> 25);
    state = state * 69069U + 907133923U;
    return state == UINT64_MAX ? 590923713 : (Hash)state;
}

static Hash frozenset_hash(Thread *t, Value self) {
    if (!as_set(self)->hash) as_set(self)->hash = hash_contents(as_set(self));
    return as_set(self)->hash;
}

// ---- Single elements

// To look for a set is to look for the equal frozenset.
static Hash search_hash(Thread *t, Value key) {
    Hash hash = set_key_hash(t, key);
    if (likely(hash != -1) || !is_any_set(key) || !error_catch(t, &type_error_type)) return hash;
    return hash_contents(as_set(key));
}

static int set_contains_slot(Thread *t, Value self, Value key) {
    if (likely(!is_any_set(key))) return set_contains(t, self, key);
    return set_contains_hashed(t, self, key, search_hash(t, key));
}

METHOD(set_add, "add", "Add an element, unless it is already there.", POS(Value, object)) {
    return none_if(set_add(t, self, object));
}

METHOD(set_discard, "discard", "Remove an element, if it is there.", POS(Value, object)) {
    return none_if(set_discard_hashed(t, self, object, search_hash(t, object)) >= 0);
}

METHOD(set_remove, "remove", "Remove an element, or raise KeyError.", POS(Value, object)) {
    int found = set_discard_hashed(t, self, object, search_hash(t, object));
    return found ? none_if(found > 0) : raise_key_error(t, object);
}

METHOD(set_pop, "pop", "Remove and return some element, or raise KeyError.") {
    return set_length(self) ? set_take_any(self) : raise_error(t, &key_error_type, "pop from an empty set");
}

METHOD(set_clear, "clear", "Remove all the elements.") {
    set_clear(self);
    return VALUE_NONE;
}

// ---- Iterating

static NOINLINE Value set_iterator_stop(Thread *t, Value self) {
    SetIterator *iterator = (SetIterator *)self;
    if (!iterator->set) return VALUE_EMPTY;
    if (unlikely(as_set(iterator->set)->length != iterator->length)) {
        iterator->length = UINT32_MAX;  // It fails from now on.
        return raise_runtime_error(t, "Set changed size during iteration");
    }
    clear(&iterator->set);
    return VALUE_EMPTY;
}

static Value set_iterator_next(Thread *t, Value self) {
    const SetEntry *entry = set_iterator_step((SetIterator *)self);
    return likely(entry) ? retain(entry->key) : set_iterator_stop(t, self);
}

METHOD(set_iterator_length_hint, "__length_hint__", LENGTH_HINT_DOC) {
    const SetIterator *iterator = (SetIterator *)self;
    return small_int(iterator->set && set_length(iterator->set) == iterator->length ? iterator->remaining
                                                                                    : 0);
}

METHOD(set_iterator_reduce, "__reduce__", REDUCE_DOC) {
    return reduction_to_items_steal(t, items_left_in(t, self));
}

const Type set_iterator_type = {
    STATIC_TYPE(set_iterator_type, "set_iterator"),
    ITERATOR_SLOTS(SetIterator, set, set, set_iterator_next),
    .flags = TYPE_CONTAINER,
    .methods = METHODS(&set_iterator_length_hint_method, &set_iterator_reduce_method),
};

static Value set_iter(Thread *t, Value self) {
    SetIterator *iterator = object_new_raw(t, &set_iterator_type, POOL_CONTAINERS, sizeof(SetIterator));
    if (!iterator) return VALUE_ERROR;
    *iterator = (SetIterator){FRESH_HEADER(&set_iterator_type), retain(self), 0, as_set(self)->length,
                              as_set(self)->length};
    object_track(iterator);
    return as_value(iterator);
}

// ---- The types

static void set_dealloc(Value self) {
    set_clear(self);
    object_free(self);
}

static void set_traverse(Value self, Visitor *visitor) {
    if (!(as_set(self)->kinds & HOLDS_OTHERS)) return;
    Sweep sweep = {0};
    for (const SetEntry *entry; (entry = set_sweep(as_set(self), &sweep));) visit(visitor, entry->key);
}

static size_t set_extra_size(Value self) { return as_set(self)->size * sizeof(SetEntry); }
static ptrdiff_t set_length_slot(Thread *t, Value self) { return as_set(self)->length; }

static Value set_repr(Thread *t, Value self) {
    if (set_length(self) == 0) return str_printf(t, "%T()", self);
    int shown = repr_enter(t, self);
    if (shown) return shown < 0 ? VALUE_ERROR : str_printf(t, "%T(...)", self);
    bool is_named = !is_exactly(self, &set_type);
    BUFFER(out, &t->allocator);
    if (is_named) buffer_printf(&out, "%s(", type_of(self)->name);
    buffer_append_byte(&out, '{');
    OWNED Value keys = list_from_iterable(t, self);
    bool ok = keys && buffer_append_items(t, &out, keys);
    repr_leave(t, self);
    if (!ok) return VALUE_ERROR;
    buffer_append_c(&out, is_named ? "})" : "}");
    return str_from_buffer(t, &out);
}

METHOD(set_copy, "copy", "Return a set of the same elements.") {
    return is_exactly(self, &frozenset_type) ? retain(self) : set_like(t, self, self);
}

METHOD(set_reduce, "__reduce__", REDUCE_DOC) {
    OWNED Value arguments = TUPLE_STEAL(t, list_from_iterable(t, self));
    OWNED Value state = arguments ? object_get_state(t, self) : VALUE_ERROR;
    return state ? TUPLE(t, as_value(type_of(self)), arguments, state) : VALUE_ERROR;
}

METHOD(set_init, "set", "", POS_OR(Value, iterable, EMPTY_TUPLE), KEYWORDS(keywords)) {
    if (keywords.names) return raise_type_error(t, "set() takes no keyword arguments");
    set_clear(self);
    return none_if(set_update(t, self, iterable));
}

METHOD(set_construct, "set", "", POS_OR(Value, iterable, VALUE_EMPTY)) {
    return set_new(t, &set_type, iterable);
}

METHOD(frozenset_create, "frozenset", "", POS_OR(Value, iterable, EMPTY_TUPLE)) {
    if (as_type(self) == &frozenset_type && is_exactly(iterable, &frozenset_type)) return retain(iterable);
    return set_new(t, as_type(self), iterable);
}

#define SET_OPERATORS(suffix)                                                                         \
    {                                                                                                 \
        [BINARY_OR] = set_or##suffix, [BINARY_AND] = set_and##suffix, [BINARY_XOR] = set_xor##suffix, \
        [BINARY_SUBTRACT] = set_subtract##suffix                                                      \
    }

#define SHARED_SLOTS                                                                             \
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_WEAKREFS | TYPE_MATCH_SELF | TYPE_IS_SET, \
    .size = sizeof(Set), .dealloc = set_dealloc, .traverse = set_traverse, .clear = set_clear,   \
    .extra_size = set_extra_size, .repr = set_repr, .compare = set_compare, .iter = set_iter,    \
    .number.binary = SET_OPERATORS(), .sequence = {.length = set_length_slot, .contains = set_contains_slot}

METHOD(set_has, "__contains__", "Tell whether it has an element.", POS(Value, object)) {
    return bool_from_status(set_contains_slot(t, self, object));
}

#define SHARED_METHODS                                                                    \
    &set_has_method, &set_union_method, &set_intersection_method, &set_difference_method, \
        &set_symmetric_difference_method, &set_issubset_method, &set_issuperset_method,   \
        &set_isdisjoint_method, &set_copy_method, &set_reduce_method, &class_getitem_method

const Type set_type = {
    STATIC_TYPE(set_type, "set"),
    SHARED_SLOTS,
    .create = &generic_create_method,
    .init = &set_init_method,
    .construct = set_construct_entry,
    .hash = hash_refuse,
    .number.in_place = SET_OPERATORS(_in_place),
    .methods =
        METHODS(SHARED_METHODS, &set_add_method, &set_discard_method, &set_remove_method, &set_pop_method,
                &set_clear_method, &set_update_method, &set_intersection_update_method,
                &set_difference_update_method, &set_symmetric_difference_update_method),
    .doc = "A mutable, unordered collection of distinct elements.",
};

const Type frozenset_type = {
    STATIC_TYPE(frozenset_type, "frozenset"),
    SHARED_SLOTS,
    .create = &frozenset_create_method,
    .construct = frozenset_create_entry,
    .hash = frozenset_hash,
    .methods = METHODS(SHARED_METHODS),
    .doc = "An immutable, unordered collection of distinct elements.",
};
