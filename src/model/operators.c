// Operators: truth, hashing, comparison and arithmetic, and the order in which the operands are asked.
#include "model/lookup.h"
#include "model/witness.h"
#include "types/type/class.h"

// ---- Truth, identity and hashes

int is_true_slowly(Thread *t, Value v) {
    const Type *type = type_of(v);
    if (type->number.truth) return type->number.truth(t, v);
    if (!type->sequence.length) return 1;
    ptrdiff_t length = type->sequence.length(t, v);
    return length < 0 ? -1 : length > 0;
}

int64_t object_id(Value v) { return (int64_t)v; }

Hash hash_refuse(Thread *t, Value self) {
    raise_type_error(t, "unhashable type: '%T'", self);
    return -1;
}

Hash object_hash(Thread *t, Value object) {
    if (is_small_int(object)) return small_int_hash(small_int_value(object));
    const Type *type = type_of(object);
    if (type == &str_type) return str_hash_value(object);
    return type->hash ? type->hash(t, object) : hash_identity(object);
}

// ---- Comparison

const Comparison mirrored_comparisons[] = {COMPARE_GT, COMPARE_GE, COMPARE_EQ,
                                           COMPARE_NE, COMPARE_LT, COMPARE_LE};
const char *const comparison_symbols[] = {"<", "<=", "==", "!=", ">", ">="};

static ALWAYS_INLINE Value ask_to_compare(Thread *t, Value self, Value other, Comparison op,
                                          bool is_reflected, Witness *witness) {
    const Type *type = type_of(self);
    return note_answer(witness, is_reflected,
                       type->compare ? type->compare(t, self, other, op) : VALUE_NOT_IMPLEMENTED);
}

static Value compare_by_default(Thread *t, Value left, Value right, Comparison op) {
    if (op == COMPARE_EQ || op == COMPARE_NE) return bool_from((left == right) == (op == COMPARE_EQ));
    return raise_type_error(t, "'%s' not supported between instances of '%T' and '%T'",
                            comparison_symbols[op], left, right);
}

Value compare_mirrored(Thread *t, Value left, Value right, Comparison op) {
    Value result = ask_to_compare(t, right, left, mirrored_comparisons[op], true, NULL);
    return result == VALUE_NOT_IMPLEMENTED ? compare_by_default(t, left, right, op) : result;
}

static ALWAYS_INLINE Value run_comparison(Thread *t, Value left, Value right, Comparison op,
                                          Witness *witness) {
    Comparison mirrored = mirrored_comparisons[op];
    if (!check_stack(t, " in comparison")) return VALUE_ERROR;

    bool right_goes_first = type_of(left) != type_of(right) &&
                            (type_of(right)->base || type_of(left) == &object_type) &&
                            is_subtype(type_of(right), type_of(left));
    Value result =
        right_goes_first ? ask_to_compare(t, right, left, mirrored, true, witness) : VALUE_NOT_IMPLEMENTED;
    if (result == VALUE_NOT_IMPLEMENTED) result = ask_to_compare(t, left, right, op, false, witness);
    if (likely(result != VALUE_NOT_IMPLEMENTED)) return result;
    if (!right_goes_first) result = ask_to_compare(t, right, left, mirrored, true, witness);
    return result == VALUE_NOT_IMPLEMENTED ? compare_by_default(t, left, right, op) : result;
}

Value compare(Thread *t, Value left, Value right, Comparison op) {
    return run_comparison(t, left, right, op, NULL);
}

Value witness_comparison(Thread *t, Value left, Value right, Comparison op, Witness *witness) {
    return run_comparison(t, left, right, op, witness);
}

int compare_truth(Thread *t, Value left, Value right, Comparison op) {
    if (is_small_int(left & right)) {
        return order_satisfies(((int64_t)left > (int64_t)right) - ((int64_t)left < (int64_t)right), op);
    }
    if (is_small_float(left) && is_small_float(right)) {
        double a = small_float_value(left);
        double b = small_float_value(right);
        return order_satisfies((a > b) - (a < b), op);
    }
    if (is_exact_str(left) && is_exact_str(right)) return order_satisfies(str_order(left, right), op);
    return is_true_steal(t, compare(t, left, right, op));
}

int equals_slowly(Thread *t, Value left, Value right) {
    if (is_exact_str(left) && is_exact_str(right)) return str_equals(left, right);
    return is_true_steal(t, compare(t, left, right, COMPARE_EQ));
}

// ---- Arithmetic

#define AS_SYMBOL(id, stem, symbol) symbol,
const char *const operator_symbols[] = {BINARY_OPERATORS(AS_SYMBOL)};

Value raise_unsupported_operands(Thread *t, BinaryOperator op, bool in_place, Value left, Value right) {
    const char *suffix = op == BINARY_POWER ? " or pow()" : "";
    return raise_type_error(t, "unsupported operand type(s) for %s%s: '%T' and '%T'", operator_symbols[op],
                            in_place ? "=" : suffix, left, right);
}

static ALWAYS_INLINE Value ask_number(Thread *t, BinarySlot slot, BinaryOperator op, Value left, Value right,
                                      Witness *witness) {
    if (witness && slot == class_slots.number.binary[op])
        return witness_class_operation(t, op, left, right, witness);
    bool is_reflected = slot != type_of(left)->number.binary[op];
    return note_answer(witness, is_reflected, slot(t, left, right));
}

// The left operand goes first, unless the right one is of a subclass.
static ALWAYS_INLINE Value ask_numbers(Thread *t, BinaryOperator op, Value left, Value right,
                                       Witness *witness) {
    BinarySlot first = type_of(left)->number.binary[op];
    BinarySlot second = type_of(right)->number.binary[op];
    if (second == first) {
        second = NULL;
    } else if (first && second && is_subtype(type_of(right), type_of(left))) {
        second = first;
        first = type_of(right)->number.binary[op];
    }
    Value result = first ? ask_number(t, first, op, left, right, witness) : VALUE_NOT_IMPLEMENTED;
    return result == VALUE_NOT_IMPLEMENTED && second ? ask_number(t, second, op, left, right, witness)
                                                     : result;
}

static Value repeat_by(Thread *t, Value (*repeat)(Thread *, Value, ptrdiff_t), Value sequence, Value times) {
    if (is_small_int(times)) return repeat(t, sequence, small_int_value(times));
    if (!has_index(times))
        return raise_type_error(t, "can't multiply sequence by non-int of type '%T'", times);
    ptrdiff_t count;
    return index_to_size(t, times, &overflow_error_type, &count) ? repeat(t, sequence, count) : VALUE_ERROR;
}

static ALWAYS_INLINE Value ask_sequences(Thread *t, BinaryOperator op, Value left, Value right,
                                         Witness *witness) {
    const SequenceSlots *slots = &type_of(left)->sequence;
    if (op == BINARY_ADD && slots->concat) return note_answer(witness, false, slots->concat(t, left, right));
    if (op != BINARY_MULTIPLY) return VALUE_NOT_IMPLEMENTED;
    if (slots->repeat) return note_answer(witness, false, repeat_by(t, slots->repeat, left, right));
    slots = &type_of(right)->sequence;
    return slots->repeat ? note_answer(witness, true, repeat_by(t, slots->repeat, right, left))
                         : VALUE_NOT_IMPLEMENTED;
}

static Value ask_sequence_in_place(Thread *t, BinaryOperator op, Value left, Value right) {
    const SequenceSlots *slots = &type_of(left)->sequence;
    if (op == BINARY_ADD && slots->concat_in_place) return slots->concat_in_place(t, left, right);
    if (op == BINARY_MULTIPLY && slots->repeat_in_place)
        return repeat_by(t, slots->repeat_in_place, left, right);
    return VALUE_NOT_IMPLEMENTED;
}

static ALWAYS_INLINE Value run_operation(Thread *t, BinaryOperator op, Value left, Value right,
                                         Witness *witness) {
    Value result = ask_numbers(t, op, left, right, witness);
    if (result == VALUE_NOT_IMPLEMENTED) result = ask_sequences(t, op, left, right, witness);
    return result == VALUE_NOT_IMPLEMENTED ? raise_unsupported_operands(t, op, false, left, right) : result;
}

Value binary_operation(Thread *t, BinaryOperator op, Value left, Value right) {
    return run_operation(t, op, left, right, NULL);
}

Value witness_binary_operation(Thread *t, BinaryOperator op, Value left, Value right, Witness *witness) {
    return run_operation(t, op, left, right, witness);
}

Value operate_on_sequences(Thread *t, BinaryOperator op, bool in_place, Value left, Value right) {
    Value result = in_place ? ask_sequence_in_place(t, op, left, right) : VALUE_NOT_IMPLEMENTED;
    if (result == VALUE_NOT_IMPLEMENTED) result = ask_sequences(t, op, left, right, NULL);
    return result == VALUE_NOT_IMPLEMENTED ? raise_unsupported_operands(t, op, in_place, left, right)
                                           : result;
}

Value operate_not_in_place(Thread *t, BinaryOperator op, Value left, Value right) {
    Value result = ask_numbers(t, op, left, right, NULL);
    return result == VALUE_NOT_IMPLEMENTED ? operate_on_sequences(t, op, true, left, right) : result;
}

Value in_place_operation(Thread *t, BinaryOperator op, Value left, Value right) {
    const Type *type = type_of(left);
    BinarySlot own = type->number.in_place[op];
    // To a class, an `__iadd__` inherited from list is as good as one of its own.
    if (!own && op == BINARY_ADD && is_heap_type(type)) own = type->sequence.concat_in_place;
    Value result = own ? own(t, left, right) : VALUE_NOT_IMPLEMENTED;
    return result == VALUE_NOT_IMPLEMENTED ? operate_not_in_place(t, op, left, right) : result;
}

Value unary_operation(Thread *t, UnaryOperator op, Value operand) {
    static const char *const descriptions[] = {"unary -", "unary +", "unary ~", "abs()"};
    UnarySlot slot = type_of(operand)->number.unary[op];
    return slot ? slot(t, operand)
                : raise_type_error(t, "bad operand type for %s: '%T'", descriptions[op], operand);
}

Value modular_power(Thread *t, Value base, Value exponent, Value modulus) {
    if (modulus == VALUE_NONE) return binary_operation(t, BINARY_POWER, base, exponent);
    bool exponent_goes_first = is_subtype(type_of(exponent), type_of(base));
    Value (*const slots[])(Thread *, Value, Value, Value) = {
        type_of(exponent_goes_first ? exponent : base)->number.modular_power,
        type_of(exponent_goes_first ? base : exponent)->number.modular_power,
        type_of(modulus)->number.modular_power,
    };
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        bool was_asked = i > 0 && (slots[i] == slots[0] || slots[i] == slots[i - 1]);
        Value result = slots[i] && !was_asked ? slots[i](t, base, exponent, modulus) : VALUE_NOT_IMPLEMENTED;
        if (result != VALUE_NOT_IMPLEMENTED) return result;
    }
    return raise_type_error(t, "unsupported operand type(s) for ** or pow(): '%T', '%T', '%T'", base,
                            exponent, modulus);
}

Value number_index(Thread *t, Value v) {
    if (is_exact_int(v)) return retain(v);
    if (is_int(v)) return int_type.number.index(t, v);
    if (!has_index(v)) return raise_type_error(t, "'%T' object cannot be interpreted as an integer", v);
    OWNED Value result = type_of(v)->number.index(t, v);
    if (!result || is_exact_int(result)) return take(&result);
    if (!is_int(result)) return raise_type_error(t, "__index__ returned non-int (type %T)", result);
    bool may_go_on =
        warn(t, &deprecation_warning_type, 1,
             "__index__ returned non-int (type %T).  The ability to return an instance of a strict "
             "subclass of int is deprecated, and may be removed in a future version of Python.",
             result);
    return may_go_on ? int_type.number.index(t, result) : VALUE_ERROR;
}
