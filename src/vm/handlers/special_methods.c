// Choosing a special method to run as a frame, and taking up the object model's rules after it.
#include "vm/handlers/special_methods.h"

#include "types/descriptors.h"
#include "types/type/class.h"
#include "vm/handlers/attributes.h"
#include "vm/handlers/iteration.h"
#include "vm/monitoring/monitoring.h"

SpecialCall special_call(Thread *t, const Type *type, Dunder dunder, FrameState exit) {
    size_t slot = dunders[dunder].slot;
    if (slot_at(type, slot) != slot_at(&class_slots, slot)) return (SpecialCall){0};
    return (SpecialCall){python_method(t, type, t->vm->types->dunder_names[dunder]), dunder, exit};
}

// Such a number declines to work with anything but numbers.
static bool is_number_beside(const Type *number, const Type *other) {
    return (number == &int_type || number == &float_type) && !(other->flags & (TYPE_IS_INT | TYPE_IS_FLOAT));
}

SpecialCall operator_call(Thread *t, BinaryOperator op, bool in_place, const Type *left, const Type *right) {
    if (is_number_beside(left, right))
        return special_call(t, right, operator_dunder(op, OPERATOR_REFLECTED), EXIT_OPERATOR);
    if (in_place && (left->number.in_place[op] || left->sequence.concat_in_place))
        return special_call(t, left, operator_dunder(op, OPERATOR_IN_PLACE), EXIT_OPERATOR);
    BinarySlot rival = right->number.binary[op];
    bool right_waits = right == left || !rival || is_number_beside(right, left) ||
                       (rival == class_slots.number.binary[op] && !is_subtype(right, left));
    return right_waits ? special_call(t, left, operator_dunder(op, OPERATOR_PLAIN), EXIT_OPERATOR)
                       : (SpecialCall){0};
}

SpecialCall comparison_call(Thread *t, Comparison op, bool jumps, const Type *left, const Type *right) {
    if (left->compare != class_slots.compare || (right != left && is_subtype(right, left)))
        return (SpecialCall){0};
    return special_call(t, left, (Dunder)(DUNDER_lt + op), jumps ? EXIT_TEST : EXIT_OPERATOR);
}

SpecialCall truth_call(Thread *t, const Type *type) {
    return type->number.truth ? special_call(t, type, DUNDER_bool, EXIT_TEST)
                              : special_call(t, type, DUNDER_len, EXIT_LENGTH);
}

Value python_creator(Thread *t, Value callable) {
    if (!is_called_as_type(callable) || as_type(callable)->create != class_slots.create) return VALUE_EMPTY;
    const Value *place = plain_class_attribute(t, callable, NAME(__new__));
    Value function =
        place && is_exactly(*place, &staticmethod_type) ? ((MethodWrapper *)*place)->callable : VALUE_EMPTY;
    return function && is_function(function) ? function : VALUE_EMPTY;
}

Instruction *enter_special(Thread *t, SpecialCall call, Value self, Value other) {
    if (!call.function || !takes_exactly(t, call.function, other ? 2 : 1)) return NULL;
    Frame *callee = frame_open_steal(t, retain(call.function), function_code(call.function), call.exit);
    callee->registers[0] = retain(self);
    if (other) callee->registers[1] = retain(other);
    callee->held = small_int(call.dunder);
    return enter_frame(t, callee);
}

// ---- Afterwards

static Value after_refusal(Thread *t, Frame *frame, const Instruction *at, Dunder dunder) {
    Value left = read_register(frame, at->b), right = read_register(frame, at->c);
    if (dunder < DUNDER_add) return compare_mirrored(t, left, right, (Comparison)(dunder - DUNDER_lt));
    BinaryOperator op = (BinaryOperator)((dunder - DUNDER_add) / OPERATOR_VARIANTS);
    if (dunder == operator_dunder(op, OPERATOR_IN_PLACE)) return operate_not_in_place(t, op, left, right);
    Value result = dunder == operator_dunder(op, OPERATOR_PLAIN) ? class_ask_right_operand(t, op, left, right)
                                                                 : VALUE_NOT_IMPLEMENTED;
    return result == VALUE_NOT_IMPLEMENTED
               ? operate_on_sequences(t, op, at->flags & FLAG_IN_PLACE, left, right)
               : result;
}

Instruction *finish_test(Frame *frame, Instruction *at, int truth) {
    if (truth < 0) return SIGNAL(UNWIND);
    Opcode opcode = monitored_opcode(frame->code->body, at);
    bool outcome = truth != (opcode == OP_NOT || (at->flags & FLAG_NEGATE));
    if (opcode_info[opcode].a != OPERAND_J) return finish_with(frame, at, bool_from(outcome));
    consume(frame, at, CONSUME_BC);
    return outcome ? jump_by(at, at->a) : at + 1;
}

// Of `len`, or of a test of truth.
static Instruction *finish_length(Thread *t, Frame *frame, Instruction *at, Value result) {
    ptrdiff_t length = length_from_result_steal(t, result);
    if (length < 0) return SIGNAL(UNWIND);
    Opcode opcode = monitored_opcode(frame->code->body, at);
    if (opcode != OP_CALL) return finish_test(frame, at, length != 0);
    return finish_borrowing_call(frame, at, int_from_int64(t, length));
}

Instruction *finish_special(Thread *t, Frame *frame, Instruction *at, FrameState exit, Dunder dunder,
                            Value result) {
    if (exit == EXIT_NEXT) return finish_for_next(t, frame, at, result);
    if (exit == EXIT_GETATTR)
        return finish_with(
            frame, at,
            result ? result : blame_attribute(t, read_register(frame, at->b), name_operand(frame, at)));
    if (!result) return SIGNAL(UNWIND);
    if (exit == EXIT_NEW) return initialize_created(t, frame, at, result);
    if (exit == EXIT_LENGTH) return finish_length(t, frame, at, result);
    if (dunder == DUNDER_bool) return finish_test(frame, at, truth_from_result_steal(t, result));
    if (result == VALUE_NOT_IMPLEMENTED && dunder != DUNDER_contains)
        result = after_refusal(t, frame, at, dunder);
    return exit == EXIT_TEST ? finish_test(frame, at, is_true_steal(t, result))
                             : finish_with(frame, at, result);
}
