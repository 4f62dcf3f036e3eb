// `_opcode`: the instruction set, and the instructions of a code object, for `opcode` and `dis`.
#include "modules/module.h"
#include "types/code/parts.h"

static const char operand_letters[] = "_WRXJKNFILM";  // In the order of OperandKind.

// A register is its index, or the complement of that if it is consumed. A jump is its target's offset.
static Value describe_operand(OperandKind kind, int32_t operand, bool is_consumed, size_t unit) {
    if (kind == OPERAND_J) return small_int(2 * ((int64_t)unit + operand / (int64_t)sizeof(Instruction)));
    if (kind == OPERAND__ || kind > OPERAND_X) return small_int(operand);
    int64_t index = register_index(operand);
    return small_int(is_consumed ? ~index : index);
}

static Value describe_instruction(Thread *t, const Instruction *at, size_t unit) {
    const OpcodeInfo *info = &opcode_info[at->opcode];
    Value listed[LONGEST_LIST];
    size_t count = has_operand_list(info) ? (size_t)at->c : 0;
    for (size_t i = 0; i < count; i++)
        listed[i] = describe_operand(OPERAND_R, fresh_operand_list(at)[i],
                                     fresh_operand_list(at)[i] & LIST_CONSUME, unit);
    return TUPLE_STEAL(
        t, small_int(2 * (int64_t)unit), small_int(at->opcode), bool_from(at->flags & INSTRUCTION_FLAG),
        describe_operand(info->a, at->a, at->flags & CONSUME_A, unit),
        describe_operand(info->b, at->b, at->flags & CONSUME_B, unit),
        has_operand_list(info) ? tuple_from_values(t, listed, count)
                               : describe_operand(info->c, at->c, at->flags & CONSUME_C, unit));
}

static Value describe_body(Thread *t, const CodeBody *body) {
    OWNED Value instructions = list_new(t);
    OWNED Value handlers = instructions ? list_new(t) : VALUE_ERROR;
    if (!handlers) return VALUE_ERROR;
    for (size_t unit = 0; unit < body->instruction_units; unit += body->instructions[unit].units) {
        if (!list_append_steal(t, instructions, describe_instruction(t, &body->instructions[unit], unit)))
            return VALUE_ERROR;
    }
    for (const Handler *h = body->handlers; h < body->handlers + body->handler_count; h++) {
        Value entry = TUPLE(t, small_int(2 * (int64_t)h->start), small_int(2 * (int64_t)h->end),
                            small_int(2 * (int64_t)h->target), small_int(h->target_register));
        if (!list_append_steal(t, handlers, entry)) return VALUE_ERROR;
    }
    Value constants = tuple_from_values(t, body->initial_registers + body->owned_count,
                                        body->register_count - body->owned_count);
    return TUPLE_STEAL(t, retain(instructions), retain(handlers), retain(body->local_names), constants);
}

FUNCTION(opcode_unpack, "unpack",
         "Return a code object's instructions, handlers, local names and constant registers.",
         POS(Value, code)) {
    if (!is_code(code)) return raise_type_error(t, "expected a code object, not %T", code);
    CodeBody *body = code_fresh_body(t, as_code(code));
    Value description = body ? describe_body(t, body) : VALUE_ERROR;
    code_body_free(body);
    return description;
}

static bool fill_opcode(Thread *t, Value module) {
#define AS_INTRINSIC_NAME(name, count) str_from_c(t, #name),
    OWNED Value opcodes = tuple_new(t, OP_COUNT);
    for (size_t i = 0; opcodes && i < OP_COUNT; i++) {
        const OpcodeInfo *info = &opcode_info[i];
        char kinds[] = {operand_letters[info->a], operand_letters[info->b], operand_letters[info->c], '\0'};
        tuple_items(opcodes)[i] = TUPLE_STEAL(t, str_from_c(t, info->name), str_from_c(t, kinds));
        if (error_pending(t)) return false;
    }
    return module_add_steal(t, module, "opcodes", take(&opcodes)) &&
           module_add_steal(
               t, module, "intrinsics",
               tuple_from_values_steal(t, (Value[]){INTRINSICS(AS_INTRINSIC_NAME)}, INTRINSIC_COUNT)) &&
           module_add_steal(t, module, "ENABLE_SPECIALIZATION", VALUE_FALSE) &&
           module_add_steal(t, module, "ENABLE_SPECIALIZATION_FT", VALUE_FALSE);
}

MODULE(_opcode,
       .doc =
           "Ouro's instruction set. ENABLE_SPECIALIZATION is false because dis never shows specialised "
           "instructions.",
       .functions = METHODS(&opcode_unpack_method), .fill = fill_opcode);
