// Truth, comparison and jumps. Each test has a form that gives a value and one that jumps.
#pragma once

#include "vm/machine.h"

Instruction *step_compare(Thread *t, Frame *frame, Instruction *at, Comparison op, bool jumps);

static ALWAYS_INLINE bool is_negated(const Machine *m) { return m->at->flags & FLAG_NEGATE; }

static ALWAYS_INLINE void jump_if(Machine *m, bool condition) {
    if (condition != is_negated(m)) {
        m->at = jump_by(m->at, m->at->a);
        // Without this the compiler picks a conditional move, and every later load waits for the test.
        __asm__("" : "+r"(m->at));
    } else {
        m->at++;
    }
}

// Ends a test whose `outcome` is 1, 0, or -1 for failure.
static ALWAYS_INLINE void conclude(Machine *m, int outcome, bool jumps) {
    if (unlikely(outcome < 0)) return fail(m);
    consume(m->frame, m->at, CONSUME_BC);
    if (jumps) return jump_if(m, outcome);
    produce(m, bool_from(outcome != is_negated(m)), 1);
}

static ALWAYS_INLINE int truth_of(const Machine *m, Value v) {
    if (!is_pointer(v)) return is_small_int(v) ? v != SMALL_INT(0) : small_float_value(v) != 0;
    if (v == VALUE_NONE) return 0;
    const Type *type = as_object(v)->type;
    if (type == &list_type || type == &tuple_type || type == &str_type) return list_length(v) != 0;
    save_position(m);
    return is_true(m->t, v);
}
_Static_assert(offsetof(List, length) == offsetof(Tuple, length) &&
                   offsetof(List, length) == offsetof(Str, size),
               "one test serves all three");

HANDLER(JUMP) { m->at = jump_by(m->at, m->at->a); }
HANDLER(LOOP) { m->at = poll_then(m->t, m->frame, m->at, jump_by(m->at, m->at->a)); }

HANDLER(JUMP_IF) {
    Value v = operand_b(m);
    if (v == VALUE_TRUE) return jump_if(m, true);
    if (v == VALUE_FALSE) return jump_if(m, false);
    conclude(m, truth_of(m, v), true);
}

HANDLER(NOT) {
    int truth = truth_of(m, operand_b(m));
    conclude(m, truth < 0 ? truth : !truth, false);
}

HANDLER(JUMP_IF_NONE) {
    bool is_none = operand_b(m) == VALUE_NONE;
    consume(m->frame, m->at, CONSUME_B);
    jump_if(m, is_none);
}

#define COMPARE_WITH(op, x, y)         \
    ((op) == COMPARE_LT   ? (x) < (y)  \
     : (op) == COMPARE_LE ? (x) <= (y) \
     : (op) == COMPARE_EQ ? (x) == (y) \
     : (op) == COMPARE_NE ? (x) != (y) \
     : (op) == COMPARE_GT ? (x) > (y)  \
                          : (x) >= (y))

// Whether two exact strs are equal. Most differ in size or in their first byte.
static ALWAYS_INLINE bool same_text(Value left, Value right) {
    if (left == right) return true;
    if (str_size(left) != str_size(right) || str_text(left)[0] != str_text(right)[0]) return false;
    return memcmp(str_text(left), str_text(right), str_size(left)) == 0;
}

// Whether a double holds the immediate exactly, so that it can be compared as one.
static ALWAYS_INLINE bool read_exact_double(Value v, double *result) {
    *result = is_small_int(v) ? (double)small_int_value(v) : small_float_value(v);
    return is_small_float(v) || (is_small_int(v) && (int64_t)v == (int32_t)v);
}

static ALWAYS_INLINE void conclude_for_numbers(Machine *m, bool outcome, bool jumps) {
    if (jumps) return jump_if(m, outcome);
    produce_number(m, bool_from(outcome));
}

static ALWAYS_INLINE void comparison(Machine *m, Comparison op, bool jumps) {
    Value left = operand_b(m), right = operand_c(m);
    if (likely(is_small_int(left & right)))
        return conclude_for_numbers(m, COMPARE_WITH(op, (int64_t)left, (int64_t)right), jumps);
    if ((op == COMPARE_EQ || op == COMPARE_NE) && is_exact_str(left) && is_exact_str(right)) {
        return conclude(m, same_text(left, right) == (op == COMPARE_EQ), jumps);
    }
    double x, y;
    if (read_exact_double(left, &x) && read_exact_double(right, &y))
        return conclude_for_numbers(m, COMPARE_WITH(op, x, y), jumps);
    save_position(m);
    if (jumps && !type_has(left, TYPE_HEAP)) return conclude(m, compare_truth(m->t, left, right, op), true);
    m->at = step_compare(m->t, m->frame, m->at, op, jumps);
    m->frame = m->t->frame;
}

static ALWAYS_INLINE void membership(Machine *m, bool jumps) {
    Value item = operand_b(m), container = operand_c(m);
    save_position(m);
    int (*slot)(Thread *, Value, Value) = type_of(container)->sequence.contains;
    conclude(m, (slot ? slot : contains)(m->t, container, item), jumps);
}

HANDLER(LT) { comparison(m, COMPARE_LT, false); }
HANDLER(LE) { comparison(m, COMPARE_LE, false); }
HANDLER(EQ) { comparison(m, COMPARE_EQ, false); }
HANDLER(NE) { comparison(m, COMPARE_NE, false); }
HANDLER(GT) { comparison(m, COMPARE_GT, false); }
HANDLER(GE) { comparison(m, COMPARE_GE, false); }
HANDLER(IS) { conclude(m, operand_b(m) == operand_c(m), false); }
HANDLER(IN) { membership(m, false); }
HANDLER(JUMP_IF_LT) { comparison(m, COMPARE_LT, true); }
HANDLER(JUMP_IF_LE) { comparison(m, COMPARE_LE, true); }
HANDLER(JUMP_IF_EQ) { comparison(m, COMPARE_EQ, true); }
HANDLER(JUMP_IF_NE) { comparison(m, COMPARE_NE, true); }
HANDLER(JUMP_IF_GT) { comparison(m, COMPARE_GT, true); }
HANDLER(JUMP_IF_GE) { comparison(m, COMPARE_GE, true); }
HANDLER(JUMP_IF_IS) { conclude(m, operand_b(m) == operand_c(m), true); }
HANDLER(JUMP_IF_IN) { membership(m, true); }
