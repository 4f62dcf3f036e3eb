// Arithmetic. Immediate operands are handled in line, and need no consuming, since they are no objects.
#pragma once

#include "vm/machine.h"

// Does the binary operator `op` for any operands.
Instruction *step_binary(Thread *t, Frame *frame, Instruction *at, BinaryOperator op);
Step step_negate, step_invert;
OUT_OF_LINE(PLUS, step_plus)

static ALWAYS_INLINE bool both_small_ints(Value left, Value right) { return is_small_int(left & right); }
static ALWAYS_INLINE double immediate_to_double(Value v) {
    return is_small_int(v) ? (double)small_int_value(v) : small_float_value(v);
}

// Each of these gives the result if it is immediate too, and otherwise returns false.

static ALWAYS_INLINE bool small_int_operation(BinaryOperator op, Value left, Value right, Value *result) {
    int64_t *word = (int64_t *)result, x = small_int_value(left), y = small_int_value(right);
    switch (op) {
        case BINARY_ADD: return !add_overflows((int64_t)left, (int64_t)(right - 1), word);
        case BINARY_SUBTRACT: return !sub_overflows((int64_t)left, (int64_t)(right - 1), word);
        case BINARY_MULTIPLY:
            if (mul_overflows(x, (int64_t)(right - 1), word)) return false;
            *result |= 1;
            return true;
        case BINARY_DIVIDE: {
            const uint64_t exact = UINT64_C(1) << 53;
            bool are_exact = ((uint64_t)x + exact) <= 2 * exact && ((uint64_t)y + exact) <= 2 * exact;
            return are_exact && y != 0 && small_float_encode((double)x / (double)y, result);
        }
        case BINARY_FLOOR_DIVIDE:
            if (y <= 0) return false;
            *result = small_int(x / y - (x % y < 0));
            return true;
        case BINARY_MODULO:
            if (y <= 0) return false;
            *result = small_int(x % y + (x % y < 0 ? y : 0));
            return true;
        case BINARY_SHIFT_LEFT:
            if ((uint64_t)y > 62) return false;
            *result = ((left - 1) << y) | 1;
            return (int64_t)(*result - 1) >> y == (int64_t)(left - 1);
        case BINARY_SHIFT_RIGHT:
            if ((uint64_t)y > 63) return false;
            *result = (Value)((int64_t)left >> y) | 1;
            return true;
        case BINARY_AND: *result = left & right; return true;
        case BINARY_OR: *result = left | right; return true;
        case BINARY_XOR: *result = (left ^ right) | 1; return true;
        case BINARY_POWER: return y == 2 && !mul_overflows(x, (int64_t)(left - 1), word) && (*result |= 1);
        default: return false;
    }
}

static ALWAYS_INLINE bool double_operation(BinaryOperator op, double x, double y, Value *result) {
    switch (op) {
        case BINARY_ADD: return small_float_encode(x + y, result);
        case BINARY_SUBTRACT: return small_float_encode(x - y, result);
        case BINARY_MULTIPLY: return small_float_encode(x * y, result);
        case BINARY_DIVIDE: return y != 0 && small_float_encode(x / y, result);
        default: return false;
    }
}

static ALWAYS_INLINE void binary(Machine *m, BinaryOperator op) {
    Value left = operand_b(m), right = operand_c(m), result = VALUE_EMPTY;
    if (likely(both_small_ints(left, right))) {
        if (likely(small_int_operation(op, left, right, &result))) return produce_number(m, result);
    } else if (op <= BINARY_DIVIDE && likely(is_small_float(left) && is_small_float(right))) {
        if (likely(double_operation(op, small_float_value(left), small_float_value(right), &result)))
            return produce_number(m, result);
    } else if (op <= BINARY_DIVIDE && !is_pointer(left) && !is_pointer(right)) {
        if (likely(double_operation(op, immediate_to_double(left), immediate_to_double(right), &result)))
            return produce_number(m, result);
    }
    save_position(m);
    m->at = step_binary(m->t, m->frame, m->at, op);
    m->frame = m->t->frame;
}

HANDLER(ADD) { binary(m, BINARY_ADD); }
HANDLER(SUBTRACT) { binary(m, BINARY_SUBTRACT); }
HANDLER(MULTIPLY) { binary(m, BINARY_MULTIPLY); }
HANDLER(DIVIDE) { binary(m, BINARY_DIVIDE); }
HANDLER(FLOOR_DIVIDE) { binary(m, BINARY_FLOOR_DIVIDE); }
HANDLER(MODULO) { binary(m, BINARY_MODULO); }
HANDLER(SHIFT_LEFT) { binary(m, BINARY_SHIFT_LEFT); }
HANDLER(SHIFT_RIGHT) { binary(m, BINARY_SHIFT_RIGHT); }
HANDLER(AND) { binary(m, BINARY_AND); }
HANDLER(OR) { binary(m, BINARY_OR); }
HANDLER(XOR) { binary(m, BINARY_XOR); }
HANDLER(MATMUL) { binary(m, BINARY_MATMUL); }
HANDLER(POWER) { binary(m, BINARY_POWER); }

HANDLER(NEGATE) {
    Value operand = operand_b(m), result;
    if (is_small_float(operand) && small_float_encode(-small_float_value(operand), &result))
        return produce_number(m, result);
    GUARD(is_small_int(operand) && operand != SMALL_INT(SMALL_INT_MIN), step_negate);
    produce_number(m, 2 - operand);
}

HANDLER(INVERT) {
    GUARD(is_small_int(operand_b(m)), step_invert);
    produce_number(m, ~operand_b(m) | 1);
}
