// Special methods that are written in Python run as frames of the interpreter's loop, or are inlined by the
// JIT. This says when one method has the first word, and what follows once it has returned.
#pragma once

#include "model/lookup.h"
#include "types/type/slots.h"
#include "vm/frames/parameters.h"
#include "vm/machine.h"

typedef struct SpecialCall {
    Value function;  // VALUE_EMPTY if the operation has to go through its slots.
    Dunder dunder;   // The frame holds this.
    FrameState exit;
} SpecialCall;

// The method `name` of a class, if it is a Python function.
static ALWAYS_INLINE Value python_method(Thread *t, const Type *type, Value name) {
    Value method = type->flags & TYPE_HEAP ? type_lookup_inline(t, type, name) : VALUE_EMPTY;
    return method && is_function(method) ? method : VALUE_EMPTY;
}

// It is the right operand's method if the left one is of a static type.
SpecialCall operator_call(Thread *t, BinaryOperator op, bool in_place, const Type *left, const Type *right);
SpecialCall comparison_call(Thread *t, Comparison op, bool jumps, const Type *left, const Type *right);
SpecialCall truth_call(Thread *t, const Type *type);
SpecialCall special_call(Thread *t, const Type *type, Dunder dunder, FrameState exit);
static inline SpecialCall fallback_call(const AttributePlan *plan) {
    bool is_python = plan->kind == PLAN_MISSING && plan->place && !plan->offset && is_function(*plan->place);
    return (SpecialCall){is_python ? *plan->place : VALUE_EMPTY, DUNDER_getattr, EXIT_GETATTR};
}
// The Python `__new__` with which a call of `callable` begins; or VALUE_EMPTY.
Value python_creator(Thread *t, Value callable);

// Enters the method, or gives NULL if it cannot. `other` may be VALUE_EMPTY.
Instruction *enter_special(Thread *t, SpecialCall call, Value self, Value other);
// Ends the instruction `at`, whose operands are still there, with the method's result or VALUE_ERROR.
Instruction *finish_special(Thread *t, Frame *frame, Instruction *at, FrameState exit, Dunder dunder,
                            Value result);
// Ends a test of truth, order or membership, of either form.
Instruction *finish_test(Frame *frame, Instruction *at, int truth);
