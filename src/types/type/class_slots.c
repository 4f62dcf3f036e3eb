// The slots of classes: each finds a special method on the type, calls it, and checks the result.
#include "model/lookup.h"
#include "model/witness.h"
#include "types/function.h"
#include "types/native_descriptors.h"
#include "types/type/class.h"

static Value dunder_name(Thread *t, Dunder dunder) { return t->vm->types->dunder_names[dunder]; }

static ALWAYS_INLINE Value invoke(Thread *t, Value method, Value self, const Value *args, size_t count,
                                  Value names) {
    if (unlikely(!is_function(method))) return call_found(t, method, self, args, count, names);
    // Only matching keywords can run code before the frame holds the function.
    if (likely(!names)) return vm_call_function(t, method, self, args, count, VALUE_EMPTY);
    OWNED Value function = retain(method);
    return vm_call_function(t, function, self, args, count, names);
}

// A class can have the slot and lack the method: it has `__setitem__`, say, but no `__delitem__`.
static Value call_named(Thread *t, Value self, Value name, const Value *args, size_t count, Value names) {
    Value method = type_lookup_inline(t, type_of(self), name);
    return likely(method) ? invoke(t, method, self, args, count, names)
                          : raise_with(t, &attribute_error_type, name);
}

static NOINLINE Value call_unusual_operator(Thread *t, Value method, Value self, const Value *args,
                                            size_t count) {
    if (type_has(method, TYPE_BINDS_SELF)) return call_found(t, method, self, args, count, VALUE_EMPTY);
    // A descriptor can deny that the method exists.
    OWNED Value bound = bind_attribute(t, method, self, type_of(self));
    if (bound) return call(t, bound, args, count, VALUE_EMPTY);
    return error_catch(t, &attribute_error_type) ? VALUE_NOT_IMPLEMENTED : VALUE_ERROR;
}

static Value call_operator(Thread *t, Value self, Dunder dunder, const Value *args, size_t count) {
    Value method = type_lookup_inline(t, type_of(self), dunder_name(t, dunder));
    if (!method) return VALUE_NOT_IMPLEMENTED;
    return likely(is_function(method)) ? vm_call_function(t, method, self, args, count, VALUE_EMPTY)
                                       : call_unusual_operator(t, method, self, args, count);
}

// A method that is None, or gone, means that the operation is refused. `complaint` has one %T.
static Value call_unless_refused(Thread *t, Value self, Value name, const Value *args, size_t count,
                                 const char *complaint) {
    Value method = type_lookup_inline(t, type_of(self), name);
    if (unlikely(!method || method == VALUE_NONE)) return raise_type_error(t, complaint, self);
    return invoke(t, method, self, args, count, VALUE_EMPTY);
}

#define UNARY_SLOT(stem)                                                                 \
    static Value class_##stem(Thread *t, Value self) {                                   \
        return call_named(t, self, dunder_name(t, DUNDER_##stem), NULL, 0, VALUE_EMPTY); \
    }
UNARY_SLOT(repr)
UNARY_SLOT(str)
UNARY_SLOT(next)
UNARY_SLOT(await)
UNARY_SLOT(aiter)
UNARY_SLOT(anext)
UNARY_SLOT(neg)
UNARY_SLOT(pos)
UNARY_SLOT(invert)
UNARY_SLOT(abs)
UNARY_SLOT(index)
UNARY_SLOT(int)
UNARY_SLOT(float)

// ---- Life

static Value class_create_instance(Thread *t, Value self, const Value *args, size_t count, Value names) {
    OWNED Value create = get_attribute(t, self, NAME(__new__));
    return create ? call_with_self(t, create, self, args, count, names) : VALUE_ERROR;
}

static Value class_init(Thread *t, Value self, const Value *args, size_t count, Value names) {
    OWNED Value result = call_named(t, self, NAME(__init__), args, count, names);
    if (!result || result == VALUE_NONE) return take(&result);
    return raise_type_error(t, "__init__() should return None, not '%T'", result);
}

static void class_finalize(Thread *t, Value self) {
    OWNED Value method = retain(type_lookup(t, type_of(self), NAME(__del__)));
    if (method && !succeeded(invoke(t, method, self, NULL, 0, VALUE_EMPTY)) && !thread_is_stopping(t)) {
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while calling deallocator %R", method);
    }
}

static Value class_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    return call_named(t, self, NAME(__call__), args, count, names);
}

// ---- Attributes and descriptors

Value fall_back_on_getattr(Thread *t, Value self, Value name) {
    Value fallback = type_lookup(t, type_of(self), NAME(__getattr__));
    if (!fallback) return error_pending(t) ? VALUE_ERROR : raise_missing_attribute(t, self, name);
    OWNED Value held = retain(fallback);
    if (error_pending(t) && !error_catch(t, &attribute_error_type)) return VALUE_ERROR;
    Value value = invoke(t, held, self, &name, 1, VALUE_EMPTY);
    return value ? value : blame_attribute(t, self, name);
}

Value get_attribute_or_fall_back(Thread *t, Value self, Value name) {
    Value value = generic_find_attribute(t, self, name);
    return value ? value : fall_back_on_getattr(t, self, name);
}

static Value class_get_attribute(Thread *t, Value self, Value name) {
    Value value = call_named(t, self, NAME(__getattribute__), &name, 1, VALUE_EMPTY);
    return value ? value : fall_back_on_getattr(t, self, name);
}

// For the pairs of methods that share a slot. `value` is VALUE_EMPTY to delete.
static bool store_or_delete(Thread *t, Value self, Value key, Value value, Value store, Value delete) {
    return succeeded(
        call_named(t, self, value ? store : delete, (const Value[]){key, value}, value ? 2 : 1, VALUE_EMPTY));
}

static bool class_set_attribute(Thread *t, Value self, Value name, Value value) {
    return store_or_delete(t, self, name, value, NAME(__setattr__), NAME(__delattr__));
}

static Value class_descriptor_get(Thread *t, Value self, Value instance, Value owner) {
    OWNED Value get = retain(type_lookup(t, type_of(self), NAME(__get__)));
    if (!get) return retain(self);
    return call_with_self(t, get, self, VALUES(instance ? instance : VALUE_NONE, owner ? owner : VALUE_NONE),
                          VALUE_EMPTY);
}

static bool class_descriptor_set(Thread *t, Value self, Value instance, Value value) {
    return store_or_delete(t, self, instance, value, NAME(__set__), NAME(__delete__));
}

// ---- Hashing, comparison and truth

static Hash class_hash(Thread *t, Value self) {
    OWNED Value result = call_unless_refused(t, self, NAME(__hash__), NULL, 0, "unhashable type: '%T'");
    int64_t hash = small_int_value(result);
    if (unlikely(!is_small_int(result))) {
        if (result && !is_int(result)) raise_type_error(t, "__hash__ method should return an integer");
        if (!result || !is_int(result)) return -1;
        if (!int_fits_int64(result, &hash)) hash = int_hash_value(result);
    }
    return hash == -1 ? -2 : hash;
}

static Value class_compare(Thread *t, Value self, Value other, Comparison op) {
    return call_operator(t, self, (Dunder)(DUNDER_lt + op), &other, 1);
}

int truth_from_result_steal(Thread *t, Value result) {
    if (is_bool(result)) return result == VALUE_TRUE;
    if (result) raise_type_error(t, "__bool__ should return bool, returned %T", result);
    release(result);
    return -1;
}

static int class_truth(Thread *t, Value self) {
    return truth_from_result_steal(
        t, call_unless_refused(t, self, NAME(__bool__), NULL, 0, "'%T' cannot be interpreted as a boolean"));
}

// ---- Containers

static Value class_iter(Thread *t, Value self) {
    return call_unless_refused(t, self, NAME(__iter__), NULL, 0, "'%T' object is not iterable");
}

ptrdiff_t length_from_result_steal(Thread *t, Value result) {
    if (is_small_int(result) && small_int_value(result) >= 0) return small_int_value(result);
    OWNED Value held = result;
    OWNED Value index = result ? number_index(t, result) : VALUE_ERROR;
    if (index && int_sign(index) < 0) raise_value_error(t, "__len__() should return >= 0");
    ptrdiff_t length;
    return !error_pending(t) && index_to_size(t, index, &overflow_error_type, &length) ? length : -1;
}

static ptrdiff_t class_length(Thread *t, Value self) {
    return length_from_result_steal(t, call_named(t, self, NAME(__len__), NULL, 0, VALUE_EMPTY));
}

static int class_contains(Thread *t, Value self, Value item) {
    return is_true_steal(
        t, call_unless_refused(t, self, NAME(__contains__), &item, 1, "'%T' object is not a container"));
}

static Value class_get_item(Thread *t, Value self, Value key) {
    return call_named(t, self, NAME(__getitem__), &key, 1, VALUE_EMPTY);
}

static bool class_set_item(Thread *t, Value self, Value key, Value value) {
    // A class that has only its own `__delitem__`, as Counter does, stores as its base does.
    const SlotWrapper *store = (SlotWrapper *)type_lookup_inline(t, type_of(self), NAME(__setitem__));
    if (value && store && is_exactly(as_value(store), &slot_wrapper_type) &&
        store->dunder == DUNDER_setitem && store->owner == &dict_type && is_dict(self))
        return dict_set(t, self, key, value);
    return store_or_delete(t, self, key, value, NAME(__setitem__), NAME(__delitem__));
}

// ---- Binary operators

// One slot serves both operands, so it applies the rule of operators.c itself: the left one goes first,
// unless the right one is of a subclass that overrides the reflected method. `modulus` may be VALUE_EMPTY.
static Value call_binary(Thread *t, BinaryOperator op, size_t slot, Value left, Value right, Value modulus,
                         Witness *witness) {
    const Type *left_type = type_of(left);
    const Type *right_type = type_of(right);
    Dunder reflected = operator_dunder(op, OPERATOR_REFLECTED);
    size_t count = modulus ? 2 : 1;
    bool asks_right = left_type != right_type && slot_at(right_type, slot) == slot_at(&class_slots, slot);
    if (slot_at(left_type, slot) == slot_at(&class_slots, slot)) {
        if (asks_right && is_subtype(right_type, left_type) &&
            type_lookup(t, right_type, dunder_name(t, reflected)) !=
                type_lookup(t, left_type, dunder_name(t, reflected))) {
            Value result = note_answer(
                witness, true, call_operator(t, right, reflected, (const Value[]){left, modulus}, count));
            if (result != VALUE_NOT_IMPLEMENTED) return result;
            asks_right = false;
        }
        Value result = note_answer(witness, false,
                                   call_operator(t, left, operator_dunder(op, OPERATOR_PLAIN),
                                                 (const Value[]){right, modulus}, count));
        if (result != VALUE_NOT_IMPLEMENTED) return result;
    }
    if (!asks_right) return VALUE_NOT_IMPLEMENTED;
    return note_answer(witness, true,
                       call_operator(t, right, reflected, (const Value[]){left, modulus}, count));
}

Value class_ask_right_operand(Thread *t, BinaryOperator op, Value left, Value right) {
    bool has_a_say =
        type_of(right) != type_of(left) && type_of(right)->number.binary[op] == class_slots.number.binary[op];
    return has_a_say ? call_operator(t, right, operator_dunder(op, OPERATOR_REFLECTED), &left, 1)
                     : VALUE_NOT_IMPLEMENTED;
}

Value witness_class_operation(Thread *t, BinaryOperator op, Value left, Value right, Witness *witness) {
    size_t slot = offsetof(Type, number.binary) + op * sizeof(BinarySlot);
    return call_binary(t, op, slot, left, right, VALUE_EMPTY, witness);
}

#define AS_OPERATOR_SLOTS(id, stem, symbol)                                  \
    static Value class_binary_##stem(Thread *t, Value left, Value right) {   \
        return witness_class_operation(t, BINARY_##id, left, right, NULL);   \
    }                                                                        \
    static Value class_in_place_##stem(Thread *t, Value left, Value right) { \
        return call_operator(t, left, DUNDER_i##stem, &right, 1);            \
    }
BINARY_OPERATORS(AS_OPERATOR_SLOTS)

static Value class_modular_power(Thread *t, Value base, Value exponent, Value modulus) {
    return call_binary(t, BINARY_POWER, offsetof(Type, number.modular_power), base, exponent, modulus, NULL);
}

#define AS_BINARY_ENTRY(id, stem, symbol) class_binary_##stem,
#define AS_IN_PLACE_ENTRY(id, stem, symbol) class_in_place_##stem,

const Type class_slots = {
    .create = &(const Method){.entry = class_create_instance, .name = "__new__"},
    .init = &(const Method){.entry = class_init, .name = "__init__"},
    .finalize = class_finalize,
    .call = class_call,
    .get_attribute = class_get_attribute,
    .set_attribute = class_set_attribute,
    .descriptor_get = class_descriptor_get,
    .descriptor_set = class_descriptor_set,
    .repr = class_repr,
    .str = class_str,
    .hash = class_hash,
    .compare = class_compare,
    .iter = class_iter,
    .next = class_next,
    .number =
        {
            .binary = {BINARY_OPERATORS(AS_BINARY_ENTRY)},
            .in_place = {BINARY_OPERATORS(AS_IN_PLACE_ENTRY)},
            .unary = {class_neg, class_pos, class_invert, class_abs},
            .modular_power = class_modular_power,
            .truth = class_truth,
            .index = class_index,
            .to_int = class_int,
            .to_float = class_float,
        },
    .sequence = {.length = class_length, .contains = class_contains},
    .mapping = {.get = class_get_item, .set = class_set_item},
    .async = {.await = class_await, .aiter = class_aiter, .anext = class_anext},
    .buffer = {.get = class_get_buffer, .release = class_release_buffer},
};
