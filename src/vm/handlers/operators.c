// Operators on objects. A method written in Python runs as a frame of this same loop.
#include "vm/handlers/operators.h"

#include "model/lookup.h"
#include "vm/handlers/calls.h"
#include "vm/handlers/tests.h"

static Value method_name(BinaryOperator op, bool reflected) {
    switch (op) {
        case BINARY_ADD: return reflected ? NAME(__radd__) : NAME(__add__);
        case BINARY_SUBTRACT: return reflected ? NAME(__rsub__) : NAME(__sub__);
        case BINARY_MULTIPLY: return reflected ? NAME(__rmul__) : NAME(__mul__);
        case BINARY_DIVIDE: return reflected ? NAME(__rtruediv__) : NAME(__truediv__);
        case BINARY_AND: return reflected ? NAME(__rand__) : NAME(__and__);
        case BINARY_OR: return reflected ? NAME(__ror__) : NAME(__or__);
        default: return VALUE_EMPTY;
    }
}

Value only_operator_method(Thread *t, BinaryOperator op, const Type *type, bool reflected, bool in_place) {
    if (!(type->flags & TYPE_HEAP) || (type->flags & (TYPE_IS_INT | TYPE_IS_FLOAT))) return VALUE_EMPTY;
    if (type->sequence.concat || type->sequence.repeat) return VALUE_EMPTY;
    if (in_place && !reflected && type->number.in_place[op]) return VALUE_EMPTY;
    Value name = method_name(op, reflected);
    Value method = name ? type_lookup_inline(t, type, name) : VALUE_EMPTY;
    return method && is_function(method) ? method : VALUE_EMPTY;
}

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

    // Between two native types of which neither derives from the other, the left one is asked first.
    const Type *left_type = type_of(left), *right_type = type_of(right);
    BinarySlot slot = left_type->number.binary[op];
    if (slot && !(left_type->flags & TYPE_HEAP) && (right_type == left_type || !right_type->base) &&
        !(in_place && left_type->number.in_place[op])) {
        Value result = slot(t, left, right);
        if (result != VALUE_NOT_IMPLEMENTED) return finish_with(frame, at, result);
    }

    bool reflected = !is_pointer(left);
    Value self = reflected ? right : left, other = reflected ? left : right;
    bool are_alike = !is_pointer(other) || type_of(other) == type_of(self);
    Value method = are_alike ? only_operator_method(t, op, type_of(self), reflected, in_place) : VALUE_EMPTY;
    if (!method || !takes_exactly(t, method, 2))
        return finish_with(
            frame, at,
            in_place ? in_place_operation(t, op, left, right) : binary_operation(t, op, left, right));
    Frame *callee = frame_open_steal(t, retain(method), function_code(method), EXIT_OPERATOR);
    callee->registers[0] = retain(self);
    callee->registers[1] = retain(other);
    callee->held = small_int(op);
    return enter_frame(t, callee);
}

Instruction *step_negate(Thread *t, Frame *frame, Instruction *at) {
    return finish_with(frame, at, unary_operation(t, UNARY_NEGATE, read_register(frame, at->b)));
}
Instruction *step_plus(Thread *t, Frame *frame, Instruction *at) {
    return finish_with(frame, at, unary_operation(t, UNARY_PLUS, read_register(frame, at->b)));
}
Instruction *step_invert(Thread *t, Frame *frame, Instruction *at) {
    return finish_with(frame, at, unary_operation(t, UNARY_INVERT, read_register(frame, at->b)));
}

Instruction *step_compare(Thread *t, Frame *frame, Instruction *at, Comparison op) {
    Value left = read_register(frame, at->b), right = read_register(frame, at->c);
    bool are_text = is_exact_str(left) && is_exact_str(right);
    return finish_with(
        frame, at,
        are_text ? bool_from(order_satisfies(str_order(left, right), op)) : compare(t, left, right, op));
}
