// Building tuples, lists, sets, dicts, strings and functions.
#include "vm/handlers/displays.h"

#include "jit/lower/lower.h"

Term *new_tuple(Compiler *c, const Type *type, Term *const *items, size_t count) {
    if (count == 0) return constant_term(c, EMPTY_TUPLE);
    Term *tuple = new_virtual(c, type, (uint32_t)count, 0);
    for (unsigned i = 0; i < count; i++) set_slot(c, block_start(tuple->block) + i, items[i]);
    return tuple;
}

Term *call_with_array(Compiler *c, const void *build, Term *const *items, size_t count, const Type *type) {
    pass_array(c, items, count);
    CALL_C(c, build, THREAD, OUTGOING, PLAIN(WORD(count)));
    Term *result = result_or_retry(c, 1);
    if (type) give_type(result, type, 0);
    return result;
}

// The same with the instruction's list.
static bool build_with(Compiler *c, const void *build, const Type *type) {
    size_t count = (size_t)instruction_of(c)->c;
    if (count > OUTGOING_WORDS) return false;
    Term *items[OUTGOING_WORDS];
    read_operand_list(c, plain_list(instruction_of(c)), count, items);
    return give_result(c, call_with_array(c, build, items, count, type));
}

bool lower_build_tuple(Compiler *c) {
    size_t count = (size_t)instruction_of(c)->c;
    if (count > BLOCK_WORDS) return build_with(c, tuple_from_values, &tuple_type);
    Term *items[BLOCK_WORDS];
    read_operand_list(c, plain_list(instruction_of(c)), count, items);
    return give_result(c, new_tuple(c, &tuple_type, items, count));
}

bool lower_build_list(Compiler *c) { return build_with(c, list_from_values, &list_type); }

// An operand that is surely an instance of a class would only make a quiet call fail.
static bool seems_native(Compiler *c, const Term *term) {
    Value sample = *sample_place(c, term);
    return known_type(term) ? is_static_type(known_type(term)) : !sample || is_static_type(type_of(sample));
}

bool lower_build_from_list(Compiler *c) {
    const Instruction *at = instruction_of(c);
    for (int32_t i = 0; i < at->c; i += at->opcode == OP_BUILD_DICT ? 2 : 1) {
        if (!seems_native(c, operand(c, plain_list(at)[i]))) return false;
    }
    if (at->opcode == OP_BUILD_STRING) return build_with(c, join_fields, NULL);
    return at->opcode == OP_BUILD_SET ? build_with(c, set_from_values, &set_type)
                                      : build_with(c, dict_from_pairs, &dict_type);
}

bool lower_format(Compiler *c) {
    Term *value = term_b(c), *spec = term_c(c);
    if (spec->kind != TERM_CONSTANT || !is_static_type(likely_type(c, value))) return false;
    CALL_C(c, object_format, THREAD, TERM(value),
           PLAIN(WORD(spec->constant == VALUE_NONE ? VALUE_EMPTY : spec->constant)));
    return give_result(c, result_or_retry(c, 1));
}

static bool make_room_for_one(Thread *t, Value list) { return list_reserve(t, list, 1); }

void append_to_list(Compiler *c, Term *list, Term *item, bool is_last_use) {
    Assembler *a = c->a;
    make_value(c, item);
    Reg r = in_register(c, list);
    CodeOffset again = asm_here(a);
    asm_move(a, reg(REG_A), FIELD(r, List, length));
    asm_compare(a, reg(REG_A), FIELD(r, List, capacity));
    CodeOffset is_full = asm_jump(a, IF_EQUAL);

    Section section = asm_section(a, SECTION_COLD);
    asm_land(a, is_full);
    asm_move(a, reg(REG_B), reg(r));
    call_preserving(c, make_room_for_one);
    asm_test(a, sized(reg(REG_A), sizeof(bool)), reg(REG_A));
    leave_if(c, IF_EQUAL, STUB_RAISE);
    asm_jump_to(a, ALWAYS, again);
    asm_section(a, section);

    asm_move(a, reg(REG_B), FIELD(r, List, items));
    asm_add(a, FIELD(r, List, length), 1);
    store_reference(c, indexed(REG_B, REG_A, 3, 0), item, is_last_use);
    c->trusts_heap = false;
}

bool lower_list_append(Compiler *c) {
    append_to_list(c, term_a(c), term_b(c), has_flag(c, CONSUME_B));
    return go_on(c);
}

bool extend_list(Compiler *c, Term *list, Term *items) {
    if (!expect_type(c, items, &tuple_type) && !expect_type(c, items, &list_type)) return false;
    CALL_C(c, list_extend, THREAD, TERM(list), TERM(items));
    retry_if_zero(c, sizeof(bool));
    c->trusts_heap = false;
    return true;
}

bool lower_list_extend(Compiler *c) { return extend_list(c, term_a(c), term_b(c)) && go_on(c); }

bool lower_set_add(Compiler *c) {
    if (!seems_plain_key(c, term_b(c)) || !expect_type(c, term_a(c), &set_type)) return false;
    CALL_C(c, set_add, THREAD, TERM(term_a(c)), TERM(term_b(c)));
    retry_if_zero(c, sizeof(bool));
    return go_on(c);
}

bool lower_dict_add(Compiler *c) {
    if (!seems_plain_key(c, term_b(c))) return false;
    store_in_dict(c, term_a(c), term_b(c), term_c(c), false);
    return go_on(c);
}

static Value make_function(Thread *t, const Value *cells, size_t count, Value code, Value module) {
    OWNED Value function = function_new_with(t, code, as_code(code)->home, t->vm->builtins, module);
    if (!function || count == 0) return take(&function);
    as_function(function)->closure = tuple_from_values(t, cells, count);
    return as_function(function)->closure ? take(&function) : VALUE_ERROR;
}

bool lower_make_function(Compiler *c) {
    const Instruction *at = instruction_of(c);
    const Code *outer = level_of(c)->code;
    Value code = tuple_peek(outer->body->constants, (size_t)at->b);
    size_t count = (size_t)at->c;
    if (outer->is_roaming || outer->has_own_builtins || as_code(code)->home != outer->home ||
        count > OUTGOING_WORDS || (at->flags & FLAG_IMPLICIT))
        return false;
    const Watch *module = watch_name(c->t, c->generation, outer->home, NAME(__name__));
    if (!module) return false;
    Term *cells[OUTGOING_WORDS];
    read_operand_list(c, plain_list(at), count, cells);
    pass_array(c, cells, count);
    asm_move(c->a, reg(REG_A), module->place ? ABSOLUTE(module->place) : WORD(module->value));
    CALL_C(c, make_function, THREAD, OUTGOING, PLAIN(WORD(count)), PLAIN(WORD(code)), PLAIN(reg(REG_A)));
    Term *function = result_or_retry(c, 1);
    give_type(function, &function_type, 0);
    return give_result(c, function);
}
