// Operators on objects. A method written in Python runs as a frame of this same loop.
#include "vm/handlers/operators.h"

#include "types/type/class.h"
#include "vm/handlers/special_methods.h"
#include "vm/handlers/tests.h"

// `s += x` and `a + b + c` grow the left string in place, if this instruction holds its only reference.
static Instruction *concatenate(Thread *t, Frame *frame, Instruction *at) {
    Value *left = register_at(frame, at->b), right = read_register(frame, at->c);
    bool dies_here = at->a == at->b || (at->flags & CONSUME_B);
    if (!dies_here || *left == right) return finish_with(frame, at, str_concat(t, *left, right));
    return finish_with(frame, at, str_append(t, left, right) ? take(left) : VALUE_ERROR);
}

Instruction *step_binary(Thread *t, Frame *frame, Instruction *at, BinaryOperator op) {
    Value left = read_register(frame, at->b), right = read_register(frame, at->c);
    bool in_place = at->flags & FLAG_IN_PLACE;
    if (op == BINARY_ADD && is_exact_str(left) && is_exact_str(right)) return concatenate(t, frame, at);

    // Unless the right type derives from the left one, a native slot on the left is asked first.
    const Type *left_type = type_of(left), *right_type = type_of(right);
    BinarySlot slot = left_type->number.binary[op];
    if (slot && slot != class_slots.number.binary[op] && (right_type == left_type || !right_type->base) &&
        !(in_place && left_type->number.in_place[op])) {
        Value result = slot(t, left, right);
        if (result != VALUE_NOT_IMPLEMENTED) return finish_with(frame, at, result);
    }

    if (op == BINARY_ADD && !slot && !in_place && right_type == left_type && left_type->sequence.concat)
        return finish_with(frame, at, left_type->sequence.concat(t, left, right));

    bool is_reflected = !(left_type->flags & TYPE_HEAP);
    Instruction *entered = (left_type->flags | right_type->flags) & TYPE_HEAP
                               ? enter_special(t, operator_call(t, op, in_place, left_type, right_type),
                                               is_reflected ? right : left, is_reflected ? left : right)
                               : NULL;
    if (entered) return entered;
    return finish_with(
        frame, at, in_place ? in_place_operation(t, op, left, right) : binary_operation(t, op, left, right));
}

static Instruction *step_unary(Thread *t, Frame *frame, Instruction *at, UnaryOperator op) {
    return finish_with(frame, at, unary_operation(t, op, read_register(frame, at->b)));
}

Instruction *step_negate(Thread *t, Frame *frame, Instruction *at) {
    return step_unary(t, frame, at, UNARY_NEGATE);
}
Instruction *step_plus(Thread *t, Frame *frame, Instruction *at) {
    return step_unary(t, frame, at, UNARY_PLUS);
}
Instruction *step_invert(Thread *t, Frame *frame, Instruction *at) {
    return step_unary(t, frame, at, UNARY_INVERT);
}

static NOINLINE Instruction *compare_objects(Thread *t, Frame *frame, Instruction *at, Comparison op,
                                             bool jumps) {
    Value left = read_register(frame, at->b), right = read_register(frame, at->c);
    Instruction *entered =
        enter_special(t, comparison_call(t, op, jumps, type_of(left), type_of(right)), left, right);
    if (entered) return entered;
    return jumps ? finish_test(frame, at, compare_truth(t, left, right, op))
                 : finish_with(frame, at, compare(t, left, right, op));
}

Instruction *step_compare(Thread *t, Frame *frame, Instruction *at, Comparison op, bool jumps) {
    Value left = read_register(frame, at->b), right = read_register(frame, at->c);
    const Type *type = type_of(left), *other = type_of(right);
    if (type->compare == class_slots.compare || other->compare == class_slots.compare)
        return compare_objects(t, frame, at, op, jumps);
    // A number or text answers any other of its type, and runs no Python code.
    bool answers = type == other &&
                   (type->flags & (TYPE_IS_STR | TYPE_IS_INT | TYPE_IS_FLOAT | TYPE_IS_BYTES)) &&
                   !is_heap_type(type);
    Value result = answers ? type->compare(t, left, right, op) : compare(t, left, right, op);
    return jumps ? finish_test(frame, at, is_true_steal(t, result)) : finish_with(frame, at, result);
}
