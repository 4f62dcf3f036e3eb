// `_opcode`: the instruction set, and the instructions of a code object, for `opcode` and `dis`.
#include "modules/module.h"
#include "types/code/outline.h"

static const char operand_letters[] = "_WRXJKNFILM";  // In the order of OperandKind.

static Value arrival_offset(const Outline *outline, size_t unit) {
    return offset_of_place(outline_arrival(outline, unit));
}

// A register is its index, or the complement of that if it is consumed. A jump is its target's offset.
static Value describe_operand(const Outline *outline, OperandKind kind, int32_t operand, bool is_consumed,
                              size_t unit) {
    if (kind == OPERAND_J)
        return arrival_offset(outline, unit + (size_t)(operand / (ptrdiff_t)sizeof(Instruction)));
    if (kind == OPERAND__ || kind > OPERAND_X) return small_int(operand);
    int64_t index = register_index(operand);
    return small_int(is_consumed ? ~index : index);
}

static Value describe_place(Thread *t, const Outline *outline, const CodeBody *body, const Place *place) {
    if (!place->is_instruction)
        return TUPLE(t, small_int(place->opcode), VALUE_FALSE, SMALL_INT(0), SMALL_INT(0), SMALL_INT(0));
    size_t unit = place->unit;
    const Instruction *at = &body->instructions[unit];
    const OpcodeInfo *info = &opcode_info[at->opcode];
    Value listed[LONGEST_LIST];
    size_t count = has_operand_list(info) ? (size_t)at->c : 0;
    for (size_t i = 0; i < count; i++)
        listed[i] = describe_operand(outline, OPERAND_R, fresh_operand_list(at)[i],
                                     fresh_operand_list(at)[i] & LIST_CONSUME, unit);
    return TUPLE_STEAL(t, small_int(place->opcode), bool_from(at->flags & INSTRUCTION_FLAG),
                       describe_operand(outline, info->a, at->a, at->flags & CONSUME_A, unit),
                       describe_operand(outline, info->b, at->b, at->flags & CONSUME_B, unit),
                       has_operand_list(info)
                           ? tuple_from_values(t, listed, count)
                           : describe_operand(outline, info->c, at->c, at->flags & CONSUME_C, unit));
}

static Value describe_body(Thread *t, const Outline *outline, const CodeBody *body) {
    OWNED Value instructions = list_new(t);
    OWNED Value handlers = instructions ? list_new(t) : VALUE_ERROR;
    if (!handlers) return VALUE_ERROR;
    for (size_t i = 0; i < outline->count; i++) {
        if (!list_append_steal(t, instructions, describe_place(t, outline, body, &outline->places[i])))
            return VALUE_ERROR;
    }
    for (const Handler *h = body->handlers; h < body->handlers + body->handler_count; h++) {
        Value entry = TUPLE(t, arrival_offset(outline, h->start), arrival_offset(outline, h->end),
                            arrival_offset(outline, h->target), small_int(h->target_register));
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
    const Outline *outline = code_outline(t, as_code(code));
    CodeBody *body = outline ? code_fresh_body(t, as_code(code)) : NULL;
    Value description = body ? describe_body(t, outline, body) : VALUE_ERROR;
    code_body_free(body);
    return description;
}

static OpcodeInfo info_of_number(size_t number) {
    if (number == PLACE_NONE) return (OpcodeInfo){.name = "CACHE"};
    return number == PLACE_RESUME ? (OpcodeInfo){.name = "RESUME"} : opcode_info[number - place_opcode(0)];
}

static bool fill_opcode(Thread *t, Value module) {
#define AS_INTRINSIC_NAME(name, count) str_from_c(t, #name),
    OWNED Value opcodes = tuple_new(t, PLACE_RESUME + 1);
    for (size_t i = 0; opcodes && i <= PLACE_RESUME; i++) {
        OpcodeInfo info = info_of_number(i);
        char kinds[] = {operand_letters[info.a], operand_letters[info.b], operand_letters[info.c], '\0'};
        tuple_items(opcodes)[i] = TUPLE_STEAL(t, str_from_c(t, info.name), str_from_c(t, kinds));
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
