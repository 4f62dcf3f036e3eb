// Arithmetic. Ints keep their tags, so that an overflow of the word is an overflow of the immediate.
#include <math.h>

#include "jit/lower/lower.h"
#include "vm/handlers/operators.h"

// The guard has done the first step of unboxing.
static void expect_small_float(Compiler *c, Term *term) {
    asm_address(c->a, REG_A, word_at(in_register(c, term), -2));
    asm_test(c->a, reg(REG_A), imm(3));
    guard(c, IF_NOT_EQUAL);
    term->kind = TERM_FLOAT;
    asm_shift(c->a, ROTATE_RIGHT, REG_A, imm(4));
    asm_compute(c->a, DO_SUBTRACT, reg(REG_A), WORD(SMALL_FLOAT_BIAS - (UINT64_C(2) << 60)));
    asm_move(c->a, reg(give_register(c, term, true)), reg(REG_A));
}

NumberKind expect_number(Compiler *c, Term *term) {
    if (expect_small_int(c, term)) return NUMBER_INT;
    if (term->kind <= TERM_BOUND && !known_type(term) && is_small_float(sample_of(c, term)))
        expect_small_float(c, term);
    if (!expect_type(c, term, &float_type)) return NO_NUMBER;
    if (term->kind != TERM_CONSTANT)
        in_float_register(c,
                          term);  // A float that has been boxed is known to be one only while it stays there.
    return NUMBER_FLOAT;
}

static void load_untagged(Compiler *c, Reg to, Term *number) {
    asm_move(c->a, reg(to), word_of(c, number));
    asm_shift(c->a, SHIFT_RIGHT_SIGNED, to, imm(1));
}

Reg as_double(Compiler *c, Term *number) {
    if (!is_small_int_term(number)) return in_float_register(c, number);
    Reg d = free_register(c, FLOAT_REGISTERS);
    load_untagged(c, REG_A, number);
    asm_int_to_float(c->a, d, REG_A);
    return d;
}

Term *new_double(Compiler *c, Term *number) {
    return term_from(c, TERM_DOUBLE, reg(as_double(c, number)), VALUE_EMPTY);
}

static void add_tag(Compiler *c, Reg r) { asm_address(c->a, r, indexed(r, r, 0, 1)); }

Term *tagged_int(Compiler *c, Operand untagged) {
    Term *term = term_from(c, TERM_INT, untagged, VALUE_EMPTY);
    add_tag(c, term->reg);
    return term;
}

void guard_finite(Compiler *c, Reg d) {
    asm_move(c->a, reg(REG_FLOAT_B), reg(d));
    asm_compute_float(c->a, FLOAT_SUBTRACT, REG_FLOAT_B, reg(d));
    asm_compare_floats(c->a, REG_FLOAT_B, REG_FLOAT_B);
    guard_hard(c, IF_UNORDERED);
}

// ---- Ints

// Twice the number.
static Operand without_tag(Compiler *c, Term *number) {
    if (number->kind == TERM_CONSTANT) return WORD(number->constant - 1);
    asm_address(c->a, REG_A, word_at(in_register(c, number), -1));
    return reg(REG_A);
}

static void set_tag(Compiler *c, Reg r) { asm_compute(c->a, DO_OR, reg(r), imm(1)); }

// Both of these divide the tagged number by twice the divisor, which leaves the remainder with its tag.
static void divide_by_constant(Compiler *c, Reg r, int64_t divisor, bool wants_remainder) {
    Assembler *a = c->a;
    int shift = 63 - __builtin_clzll((uint64_t)divisor);
    if (divisor == INT64_C(1) << shift) {
        if (wants_remainder) return asm_compute(a, DO_AND, reg(r), WORD(small_int(divisor - 1)));
        asm_shift(a, SHIFT_RIGHT_SIGNED, r, imm(shift));
        return set_tag(c, r);
    }
    Reg quotient = free_register(c, WORD_REGISTERS);
    bool may_be_negative = c->attempt > 0;
    asm_move(a, reg(quotient), reg(r));
    if (may_be_negative) {
        // Its bits are flipped before and after, which rounds the quotient down.
        asm_move(a, reg(REG_B), reg(r));
        asm_shift(a, SHIFT_RIGHT_SIGNED, REG_B, imm(63));
        asm_compute(a, DO_XOR, reg(quotient), reg(REG_B));
    } else {
        asm_test(a, reg(r), reg(r));
        guard(c, IF_NEGATIVE);
    }
    asm_multiply_high(a, quotient,
                      (uint64_t)(((unsigned __int128)1 << (64 + shift)) / (uint64_t)divisor) + 1);
    asm_shift(a, SHIFT_RIGHT, quotient, imm(shift + 1));
    if (may_be_negative) asm_compute(a, DO_XOR, reg(quotient), reg(REG_B));
    if (!wants_remainder) return asm_address(a, r, indexed(quotient, quotient, 0, 1));
    asm_multiply(a, quotient, imm(2 * divisor));
    asm_compute(a, DO_SUBTRACT, reg(r), reg(quotient));
}

static void divide(Compiler *c, Reg r, Term *divisor, bool wants_remainder) {
    Assembler *a = c->a;
    if (divisor->kind == TERM_CONSTANT && small_int_value(divisor->constant) > 0) {
        return divide_by_constant(c, r, small_int_value(divisor->constant), wants_remainder);
    }
    asm_move(a, reg(REG_B), word_of(c, divisor));
    asm_compute(a, DO_SUBTRACT, reg(REG_B), imm(1));
    guard_specialty(c, IF_LESS_OR_EQUAL);
    bool may_be_negative = c->attempt > 0;
    if (!may_be_negative) {
        asm_test(a, reg(r), reg(r));
        guard(c, IF_NEGATIVE);
    }
    asm_move(a, reg(REG_A), reg(r));
    asm_divide(a, REG_B, r);
    if (may_be_negative) {
        if (wants_remainder) asm_move(a, reg(REG_A), reg(r));
        asm_shift(a, SHIFT_RIGHT_SIGNED, r, imm(63));
        if (wants_remainder) asm_compute(a, DO_AND, reg(r), reg(REG_B));
        asm_compute(a, DO_ADD, reg(r), reg(REG_A));
    }
    if (wants_remainder) return;
    if (!may_be_negative) asm_move(a, reg(r), reg(REG_A));
    add_tag(c, r);
}

static void multiply(Compiler *c, Reg r, Term *factor) {
    Assembler *a = c->a;
    if (is_constant(factor, SMALL_INT(2))) {
        asm_address(a, REG_A, word_at(r, -1));
        asm_compute(a, DO_ADD, reg(r), reg(REG_A));
        return guard_specialty(c, IF_OVERFLOW);
    }
    asm_shift(a, SHIFT_RIGHT_SIGNED, r, imm(1));
    asm_multiply(a, r, without_tag(c, factor));
    guard_specialty(c, IF_OVERFLOW);
    set_tag(c, r);
}

static void shift(Compiler *c, Reg r, Term *count, bool goes_left) {
    Assembler *a = c->a;
    Operand distance = reg(REG_B);
    if (count->kind == TERM_CONSTANT && (uint64_t)small_int_value(count->constant) < 64) {
        distance = imm(small_int_value(count->constant));
    } else {
        load_untagged(c, REG_B, count);
        asm_compare(a, distance, imm(63));
        guard_specialty(c, IF_ABOVE);
    }
    if (goes_left) {
        Reg check = free_register(c, WORD_REGISTERS);
        asm_add(a, reg(r), -1);
        asm_move(a, reg(REG_A), reg(r));
        asm_shift(a, SHIFT_LEFT, r, distance);
        asm_move(a, reg(check), reg(r));
        asm_shift(a, SHIFT_RIGHT_SIGNED, check, distance);
        asm_compare(a, reg(check), reg(REG_A));
        guard_specialty(c, IF_NOT_EQUAL);
    } else {
        asm_shift(a, SHIFT_RIGHT_SIGNED, r, distance);
    }
    set_tag(c, r);
}

Term *int_operation(Compiler *c, BinaryOperator op, Term *left, Term *right) {
    Assembler *a = c->a;
    if (op == BINARY_POWER && is_constant(right, SMALL_INT(2)))
        return int_operation(c, BINARY_MULTIPLY, left, left);
    if (op == BINARY_POWER || op == BINARY_MATMUL) return NULL;
    bool commutes =
        op == BINARY_ADD || op == BINARY_MULTIPLY || op == BINARY_AND || op == BINARY_OR || op == BINARY_XOR;
    if (commutes && left->kind == TERM_CONSTANT && right->kind != TERM_CONSTANT)
        return int_operation(c, op, right, left);
    word_of(c, right);
    Term *result = term_from(c, TERM_INT, word_of(c, left), VALUE_EMPTY);
    Reg r = result->reg;
    switch (op) {
        case BINARY_ADD:
        case BINARY_SUBTRACT:
            asm_compute(a, op == BINARY_ADD ? DO_ADD : DO_SUBTRACT, reg(r), without_tag(c, right));
            guard_specialty(c, IF_OVERFLOW);
            break;
        case BINARY_MULTIPLY: multiply(c, r, right); break;
        case BINARY_FLOOR_DIVIDE:
        case BINARY_MODULO: divide(c, r, right, op == BINARY_MODULO); break;
        case BINARY_SHIFT_LEFT:
        case BINARY_SHIFT_RIGHT: shift(c, r, right, op == BINARY_SHIFT_LEFT); break;
        case BINARY_XOR: asm_compute(a, DO_XOR, reg(r), without_tag(c, right)); break;
        default: asm_compute(a, op == BINARY_AND ? DO_AND : DO_OR, reg(r), word_of(c, right));
    }
    return result;
}

// ---- Floats

// A double holds every int of 53 bits.
static void guard_exact(Compiler *c, Term *number) {
    asm_move(c->a, reg(REG_A), word_of(c, number));
    asm_shift(c->a, SHIFT_RIGHT_SIGNED, REG_A, imm(54));
    asm_add(c->a, reg(REG_A), 1);
    asm_compare(c->a, reg(REG_A), imm(1));
    guard_specialty(c, IF_ABOVE);
}

// Fails for zero and NaN, and with `IF_BELOW_OR_EQUAL` for what is negative too.
static void guard_against_zero(Compiler *c, Reg d, Condition fails) {
    asm_move(c->a, reg(REG_FLOAT_A), imm(0));
    asm_compare_floats(c->a, d, REG_FLOAT_A);
    guard_specialty(c, fails);
}

static Value square_by_library(Thread *t, uint64_t unused, double x) {
    volatile double two = 2;  // Or the compiler would multiply.
    double square = pow(x, two);
    Value bits;
    memcpy(&bits, &square, sizeof bits);
    return bits;
}

static Operand bits_of(double constant) {
    Operand bits = imm(0);
    memcpy(&bits.value, &constant, sizeof constant);
    return bits;
}

// `pow` errs by up to 0.54 of the last place, so it is sure to give `x * x` only if that is not nearly
// halfway between two doubles. Splitting `x` into halves of 26 bits finds how far off the product is.
static Term *float_square(Compiler *c, Term *base) {
    Assembler *a = c->a;
    Reg x = as_double(c, base), error = free_register(c, FLOAT_REGISTERS), high = REG_FLOAT_A,
        low = REG_FLOAT_B;
    Term *result = term_from(c, TERM_DOUBLE, reg(x), VALUE_EMPTY);
    Reg square = result->float_reg;
    asm_compute_float(a, FLOAT_MULTIPLY, square, reg(x));
    asm_move(a, reg(high), reg(x));
    asm_compute_float(a, FLOAT_AND, high, imm(-(INT64_C(1) << 27)));
    asm_move(a, reg(low), reg(x));
    asm_compute_float(a, FLOAT_SUBTRACT, low, reg(high));
    asm_move(a, reg(error), reg(high));
    asm_compute_float(a, FLOAT_MULTIPLY, error, reg(high));
    asm_compute_float(a, FLOAT_SUBTRACT, error, reg(square));
    asm_compute_float(a, FLOAT_ADD, high, reg(x));
    asm_compute_float(a, FLOAT_MULTIPLY, high, reg(low));
    asm_compute_float(a, FLOAT_ADD, error, reg(high));
    asm_compute_float(a, FLOAT_AND, error, imm(INT64_MAX));
    asm_compute_float(a, FLOAT_MULTIPLY, error, bits_of(-1.1));
    asm_compute_float(a, FLOAT_SUBTRACT, error, bits_of(1e-300));  // Where it underflows, it tells nothing.
    asm_compute_float(a, FLOAT_ADD, error, reg(square));
    asm_compare_floats(a, error, square);
    CodeOffset is_in_doubt = asm_jump(a, IF_BELOW), back = asm_here(a);

    Section section = asm_section(a, SECTION_COLD);
    asm_land(a, is_in_doubt);
    asm_move(a, reg(REG_FLOAT_A), reg(x));
    call_preserving(c, square_by_library);
    asm_move(a, reg(square), reg(REG_A));
    guard_finite(c, square);
    asm_jump_to(a, ALWAYS, back);
    asm_section(a, section);
    return result;
}

static Term *float_power(Compiler *c, Term *base, Term *exponent) {
    if (is_constant(exponent, SMALL_INT(2))) return float_square(c, base);
    Reg x = as_double(c, base), y = as_double(c, exponent);
    guard_against_zero(c, x, IF_BELOW_OR_EQUAL);
    evict(c, FLOAT_REGISTERS);
    asm_move(c->a, reg(REG_FLOAT_A), reg(x));
    evict(c, WORD_REGISTERS & ~PRESERVED_REGISTERS);
    asm_move(c->a, reg(REG_FLOAT_B), reg(y));
    call_c(c, pow, NULL, 0);
    Term *result = term_from(c, TERM_DOUBLE, reg(REG_FLOAT_A), VALUE_EMPTY);
    guard_finite(c, result->float_reg);
    return result;
}

// A double to compute in, once the instruction has passed its guards: the operand itself, if that dies here.
static Term *reuse_double(Compiler *c, Term *number, unsigned consumed) {
    const Instruction *at = instruction_of(c);
    bool dies = has_flag(c, consumed) || at->a == (consumed == CONSUME_B ? at->b : at->c);
    if (is_small_int_term(number) || number->uses > 1 || (number->uses && !dies))
        return new_double(c, number);
    in_float_register(c, number);
    if (number->kind != TERM_DOUBLE) return take_float_register(c, number);
    forget_storage(c, number);
    return number;
}

static Term *float_operation(Compiler *c, BinaryOperator op, Term *left, Term *right) {
    static const FloatOperation operations[] = {FLOAT_ADD, FLOAT_SUBTRACT, FLOAT_MULTIPLY, FLOAT_DIVIDE};
    if (op == BINARY_POWER) return float_power(c, left, right);
    if (op > BINARY_DIVIDE) return NULL;
    if (is_small_int_term(left) && is_small_int_term(right)) {
        guard_exact(c, left);
        guard_exact(c, right);
    }
    // The constant of a sum or a product can be on either side.
    bool is_swapped = left->kind == TERM_CONSTANT && (op == BINARY_ADD || op == BINARY_MULTIPLY);
    Term *first = is_swapped ? right : left, *second = is_swapped ? left : right;
    double constant = second->kind != TERM_CONSTANT    ? 0
                      : is_small_int(second->constant) ? (double)small_int_value(second->constant)
                                                       : float_value(second->constant);
    Operand y = constant != 0 ? bits_of(constant) : reg(as_double(c, second));
    if (op == BINARY_DIVIDE && constant == 0) guard_against_zero(c, y.base, IF_EQUAL);
    Term *result = reuse_double(c, first, is_swapped ? CONSUME_C : CONSUME_B);
    asm_compute_float(c->a, operations[op], result->float_reg, y);
    return result;
}

// ---- Objects

static Value append_text_steal(Thread *t, Value left, Value right) {
    return str_append(t, &left, right) ? left : VALUE_ERROR;
}

static bool concatenate(Compiler *c, Term *left, Term *right) {
    const Instruction *at = instruction_of(c);
    bool can_grow = (at->a == at->b || has_flag(c, CONSUME_B)) && left != right && left->kind == TERM_TYPED &&
                    left->uses == 1 && left->owned == 1;
    CALL_C(c, can_grow ? append_text_steal : str_concat, THREAD, TERM(left), TERM(right));
    Term *result = result_or_retry(c, 1);
    give_type(result, &str_type, 0);
    if (can_grow) {
        left->owned = 0;
        drop(c, slot_for(c, at->b));
    }
    return give_result(c, result);
}

static bool is_number_type(const Type *type) {
    return type == &int_type || type == &float_type || type == &bool_type;
}

// 0 for what is no number.
static int number_rank(const Type *type) {
    return type == &bool_type      ? 1
           : type == &int_type     ? 2
           : type == &float_type   ? 3
           : type == &complex_type ? 4
                                   : 0;
}

static bool is_immutable_builtin(const Type *type) {
    return type == &int_type || type == &float_type || type == &bool_type || type == &complex_type ||
           type == &str_type || type == &bytes_type || type == &tuple_type || type == &frozenset_type;
}

static bool operate_on_builtins(Compiler *c, BinaryOperator op, Term *left, Term *right) {
    const Type *type = likely_type(c, left);
    if (type == &list_type && op == BINARY_ADD && has_flag(c, FLAG_IN_PLACE))
        return specialize_type(c, left) && extend_list(c, left, right) && give_result(c, left);
    bool is_pure = is_immutable_builtin(type) ||
                   (!has_flag(c, FLAG_IN_PLACE) && (type == &list_type || type == &set_type));
    if (!is_pure || !is_static_type(likely_type(c, right))) return false;
    if (!specialize_type(c, left) || !specialize_type(c, right)) return false;
    if (op == BINARY_ADD && type == &str_type && expect_type(c, right, &str_type))
        return concatenate(c, left, right);
    // Between two numbers, the slot of the wider has the only word.
    const Type *wider = number_rank(type) < number_rank(known_type(right)) ? known_type(right) : type;
    BinarySlot slot = number_rank(type) && number_rank(known_type(right)) ? wider->number.binary[op] : NULL;
    if (slot) {
        CALL_C(c, slot, THREAD, TERM(left), TERM(right));
        return give_result(c, result_or_retry(c, 1));
    }
    CALL_C(c, binary_operation, THREAD, PLAIN(imm(op)), TERM(left), TERM(right));
    return give_result(c, result_or_retry(c, 1));
}

static bool call_operator_method(Compiler *c, BinaryOperator op, Term *left, Term *right) {
    const Type *type = likely_type(c, left);
    SpecialCall call = operator_call(c->t, op, has_flag(c, FLAG_IN_PLACE), type, likely_type(c, right));
    return is_static_type(type) ? enter_special_method(c, call, right, left)
                                : enter_special_method(c, call, left, right);
}

static bool call_unary_method(Compiler *c, Dunder dunder) {
    const Type *type = likely_type(c, term_b(c));
    return type && enter_special_method(c, special_call(c->t, type, dunder, EXIT_STORE), term_b(c), NULL);
}

// Only `&`, `|` and `^` treat a bool differently from an int.
static Term *bool_as_int(Compiler *c, BinaryOperator op, Term *term) {
    if (op > BINARY_SHIFT_RIGHT || !expect_type(c, term, &bool_type)) return term;
    return hold(c, tagged_int(c, FIELD(in_register(c, term), struct Bool, signed_length)));
}

static Term *operate_on_numbers(Compiler *c, BinaryOperator op, Term *left, Term *right) {
    left = bool_as_int(c, op, left);
    right = bool_as_int(c, op, right);
    NumberKind first = expect_number(c, left), second = first ? expect_number(c, right) : NO_NUMBER;
    if (!second) return NULL;
    bool are_ints = first == NUMBER_INT && second == NUMBER_INT && op != BINARY_DIVIDE;
    return are_ints ? int_operation(c, op, left, right) : float_operation(c, op, left, right);
}

bool lower_binary(Compiler *c) {
    BinaryOperator op = (BinaryOperator)(generic_opcode(instruction_of(c)->opcode) - OP_ADD);
    Term *left = term_b(c), *right = term_c(c), *result = NULL;
    if (!likely_type(c, left) || !likely_type(c, right)) return false;
    bool are_numbers = is_number_type(likely_type(c, left)) && is_number_type(likely_type(c, right));
    if (are_numbers && c->attempt < MOST_ATTEMPTS) result = operate_on_numbers(c, op, left, right);
    if (result) return give_result(c, result);
    return operate_on_builtins(c, op, left, right) || call_operator_method(c, op, left, right);
}

bool lower_negate(Compiler *c) {
    Term *number = term_b(c);
    NumberKind kind = c->attempt < MOST_ATTEMPTS ? expect_number(c, number) : NO_NUMBER;
    if (kind == NO_NUMBER) return call_unary_method(c, DUNDER_neg);
    if (kind == NUMBER_INT)
        return give_result(c, int_operation(c, BINARY_SUBTRACT, constant_term(c, SMALL_INT(0)), number));
    Term *result = reuse_double(c, number, CONSUME_B);
    asm_compute_float(c->a, FLOAT_XOR, result->float_reg, imm(INT64_MIN));
    return give_result(c, result);
}

bool lower_invert(Compiler *c) {
    Term *number = term_b(c);
    if (!expect_small_int(c, number)) return call_unary_method(c, DUNDER_invert);
    return give_result(c, int_operation(c, BINARY_XOR, number, constant_term(c, SMALL_INT(-1))));
}
