// What the lowerings of all instructions share: operands, results, stores and polls.
#include "jit/lower/lower.h"

Term *operand(Compiler *c, int32_t offset) {
    const CodeBody *body = level_body(level_of(c));
    unsigned index = register_index(offset);
    if (index >= body->owned_count) return constant_term(c, body->initial_registers[index]);
    Term *term = term_at(c, slot_for(c, offset));
    // Only what follows a CHECK_BOUND that is sure to fail reads an empty register.
    if (!term) return constant_term(c, VALUE_NONE);
    if (term->kind == TERM_ANY) term->kind = TERM_BOUND;
    return term;
}

void read_operand_list(Compiler *c, const int32_t *list, size_t count, Term **terms) {
    for (size_t i = 0; i < count; i++) terms[i] = operand(c, list[i]);
}

void consume_operands(Compiler *c, const Level *level) {
    c->pinned = 0;
    for (RegisterSet consumed = effects_of(level->at).consumed; consumed;)
        drop(c, first_register(level) + take_register(&consumed));
}

void consume_all_operands(Compiler *c, const Level *level) {
    consume_operands(c, level);
    const Instruction *at = level->at;
    bool has_result = opcode_info[generic_opcode(at->opcode)].a == OPERAND_W;
    if (has_result && register_index(at->a) >= level_body(level)->local_count)
        drop(c, first_register(level) + register_index(at->a));
}

bool go_on(Compiler *c) {
    consume_operands(c, level_of(c));
    level_of(c)->at += instruction_of(c)->units;
    return true;
}

bool give_result(Compiler *c, Term *result) {
    unsigned slot = slot_for(c, instruction_of(c)->a);
    hold(c, result);
    go_on(c);
    set_slot(c, slot, result);
    return true;
}

// An instance of a class may change its shape, which a constant has no way to record.
Term *lasting_term(Compiler *c, Value value) {
    bool is_instance = type_has(value, TYPE_HEAP) && !is_type(value);
    return is_instance ? term_from(c, TERM_OBJECT, WORD(value), value) : constant_term(c, value);
}

Term *type_term(Compiler *c, const Type *type) {
    return is_static_type(type) ? constant_term(c, as_value(type))
                                : term_from(c, TERM_OBJECT, WORD(type), as_value(type));
}

Term *load_unless_empty(Compiler *c, Operand place, Value sample) {
    Term *term = term_from(c, TERM_BOUND, place, sample);
    asm_test(c->a, reg(term->reg), reg(term->reg));
    guard_hard(c, IF_EQUAL);
    return term;
}

// Unlike `make_value`, it guards that a number is immediate, so that no references need be counted.
void prepare_to_store(Compiler *c, Term *value) {
    Value sample = *sample_place(c, value);
    if (c->attempt == 0 && value->kind == TERM_DOUBLE) box_as_immediate(c, value);
    if (c->attempt == 0 && value->kind <= TERM_BOUND && !known_type(value) && !is_pointer(sample))
        specialize_type(c, value);
    make_value(c, value);
}

void replace_in_memory(Compiler *c, Operand place, Term *value, bool is_last_use) {
    const Type *type = known_type(value);
    c->trusts_heap = false;
    // A number usually replaces a number, and then nothing has to be released.
    if (c->attempt == 0 && (type == &int_type || type == &float_type) && value->kind != TERM_TYPED) {
        asm_test(c->a, place, imm(3));
        guard(c, IF_EQUAL);
        return store_reference(c, place, value, is_last_use);
    }
    Term *old = hold(c, term_from(c, TERM_ANY, place, VALUE_EMPTY));
    old->owned = 1;
    store_reference(c, place, value, is_last_use);
}

void check_for_poll(Compiler *c) {
    asm_move(c->a, reg(REG_A), FIELD(REG_THREAD, Thread, steps));
    asm_compare(c->a, reg(REG_A), FIELD(REG_THREAD, Thread, poll_at));
    CodeOffset is_due = asm_jump(c->a, IF_ABOVE_OR_EQUAL), back = asm_here(c->a);

    Section section = asm_section(c->a, SECTION_COLD);
    asm_land(c->a, is_due);
    call_preserving(c, thread_skip_poll);
    asm_test(c->a, sized(reg(REG_A), sizeof(bool)), reg(REG_A));
    leave_if(c, IF_EQUAL, STUB_INTERPRET);
    asm_jump_to(c->a, ALWAYS, back);
    asm_section(c->a, section);
}

void count_step(Compiler *c) {
    if (++c->state.uncounted_steps == UINT8_MAX) store_steps(c);
}

bool is_plain_type(const Type *type) {
    if (!type) return false;
    const Type *native = type;
    while (native->flags & TYPE_HEAP) native = native->base;
    return type->hash == native->hash && type->compare == native->compare;
}

bool seems_plain_key(Compiler *c, const Term *key) {
    if (!is_plain_type(likely_type(c, key))) return false;
    bool is_virtual = is_virtual_tuple(key);
    Value sample = key->kind < TERM_CONSTANT ? *sample_place(c, key) : VALUE_EMPTY;
    size_t count = is_virtual ? key->shape : sample && is_tuple(sample) ? tuple_length(sample) : 0;
    for (unsigned i = 0; i < MIN(count, (size_t)BLOCK_WORDS); i++) {
        const Term *field = is_virtual ? term_at(c, block_start(key->block) + i) : NULL;
        Value item = field ? *sample_place(c, field) : tuple_peek(sample, i);
        const Type *type = field && known_type(field) ? known_type(field) : item ? type_of(item) : NULL;
        if (type && !is_plain_type(type)) return false;
    }
    return true;
}

// A change to the dict of a class, or to one that is watched, may undo what the machine code has assumed.
bool guard_unwatched_dict(Compiler *c, Term *dict) {
    asm_test(c->a, FIELD(in_register(c, dict), Object, flags), imm(OBJECT_SPECIAL));
    guard_hard(c, IF_NOT_EQUAL);
    return true;
}

void forget_class_instances(Compiler *c) {
    FOR_EACH_TERM(term, &c->state) {
        if (term->kind == TERM_TYPED && !is_static_type(term->type)) forget_type(term);
    }
    c->trusts_heap = false;
}
