// `for` loops. Their three slots are as the interpreter has them; see vm/handlers/iteration.h.
#include "jit/lower/lower.h"
#include "types/dict/slots.h"
#include "types/iterators.h"
#include "types/range.h"
#include "types/sequence.h"
#include "vm/interpreter.h"

static bool is_builtin_container(const Type *type) {
    const uint32_t containers =
        TYPE_IS_DICT | TYPE_IS_SET | TYPE_IS_LIST | TYPE_IS_TUPLE | TYPE_IS_STR | TYPE_IS_BYTES;
    return is_static_type(type) &&
           ((type->flags & containers) || type == &range_type || type == &dict_items_type ||
            type == &dict_keys_type || type == &dict_values_type);
}

// NULL if making the iterator may run Python code.
static Term *iterator_term(Compiler *c, Term *iterable) {
    const Type *type = likely_type(c, iterable);
    bool is_its_own = is_static_type(type) && type->iter == iter_self;
    if ((!is_its_own && !is_builtin_container(type)) || !specialize_type(c, iterable)) return NULL;
    if (is_its_own) return iterable;
    CALL_C(c, type->iter, THREAD, TERM(iterable));
    return result_or_retry(c, 1);
}

bool lower_get_iterator(Compiler *c) {
    Term *iterator = iterator_term(c, term_b(c));
    return iterator && give_result(c, iterator);
}

// The terms that are given are in slots, or constants.
static bool enter_loop(Compiler *c, Instruction *start, Term *first, Term *second, Term *third) {
    Term *terms[] = {first, second, third};
    consume_operands(c, level_of(c));
    for (unsigned i = 0; i < COUNT_OF(terms); i++) {
        if (terms[i]) set_slot(c, slot_for(c, start->a) + i, terms[i]);
    }
    level_of(c)->at = jump_by(start, start->c);
    return true;
}

static Term *small_field(Compiler *c, Term *range, size_t offset) {
    Term *field =
        hold(c, term_from(c, TERM_INT, word_at(in_register(c, range), (int64_t)offset), VALUE_EMPTY));
    asm_test(c->a, reg(field->reg), imm(1));
    guard_hard(c, IF_EQUAL);
    return field;
}

bool lower_for_start(Compiler *c) {
    Instruction *at = instruction_of(c);
    Term *iterable = term_b(c);
    if (expect_type(c, iterable, &list_type) || expect_type(c, iterable, &tuple_type)) {
        make_value(c, iterable);
        return enter_loop(c, at, hold(c, iterable), constant_term(c, SMALL_INT(0)), NULL);
    }
    if (expect_type(c, iterable, &range_type)) {
        asm_test(c->a, FIELD(in_register(c, iterable), Range, stop), imm(1));
        guard_hard(c, IF_EQUAL);
        Term *start = small_field(c, iterable, offsetof(Range, start)),
             *length = small_field(c, iterable, offsetof(Range, length));
        return enter_loop(c, at, start, length, small_field(c, iterable, offsetof(Range, step)));
    }
    Term *iterator = iterator_term(c, iterable);
    return iterator && enter_loop(c, at, hold(c, iterator), NULL, NULL);
}

// `for ... in range(...)` makes no range, if its step is a constant.
bool start_range_loop(Compiler *c, Term *const *bounds, size_t count) {
    Assembler *a = c->a;
    Instruction *call = instruction_of(c), *loop = call + call->units;
    bool is_iterated = loop->opcode == OP_FOR_START && loop->b == call->a &&
                       (loop->a == loop->b || (loop->flags & CONSUME_B)) &&
                       !(site_of(level_of(c)->code, loop)->flags & SITE_IS_MERGE);
    if (!is_iterated || count < 1 || count > 3) return false;
    for (size_t i = 0; i < count; i++) {
        if (!expect_small_int(c, bounds[i])) return false;
    }
    Term *start = count > 1 ? bounds[0] : constant_term(c, SMALL_INT(0)), *stop = bounds[count > 1];
    Term *step = count > 2 ? bounds[2] : constant_term(c, SMALL_INT(1));
    if (is_constant(step, SMALL_INT(0))) return false;
    bool goes_down = step->kind == TERM_CONSTANT && small_int_value(step->constant) < 0;
    if (goes_down && step->constant != SMALL_INT(-1)) return false;
    if (step->kind != TERM_CONSTANT) {
        asm_compare(a, reg(in_register(c, step)), imm(SMALL_INT(0)));
        guard_hard(c, IF_LESS_OR_EQUAL);
    }

    Operand from = word_of(c, goes_down ? stop : start);
    Term *length = term_from(c, TERM_INT, word_of(c, goes_down ? start : stop), VALUE_EMPTY);
    asm_compute(a, DO_SUBTRACT, reg(length->reg), from);
    guard_hard(c, IF_OVERFLOW);
    asm_move(a, reg(REG_A), imm(0));
    asm_move_if(a, IF_LESS, length->reg, REG_A);
    if (!goes_down && !is_constant(step, SMALL_INT(1))) {
        // Both are doubled, which leaves the quotient alone.
        asm_address(a, REG_B, word_at(in_register(c, step), -1));
        asm_address(a, REG_A, word_at(REG_B, -2));
        asm_compute(a, DO_ADD, reg(REG_A), reg(length->reg));
        guard_hard(c, IF_OVERFLOW);
        asm_divide(a, REG_B, length->reg);
        asm_address(a, length->reg, indexed(REG_A, REG_A, 0, 0));
    }
    asm_compute(a, DO_OR, reg(length->reg), imm(1));
    hold(c, length);
    hold(c, start);
    hold(c, step);
    drop(c, slot_for(c, call->a));
    return enter_loop(c, loop, start, length, step);
}

// ---- Turns

static unsigned loop_slot(Compiler *c, unsigned index) { return slot_for(c, instruction_of(c)->b) + index; }

void end_loop(Compiler *c) {
    for (unsigned i = 0; i < 3; i++) drop(c, loop_slot(c, i));
    level_of(c)->at++;
}

void repeat_loop(Compiler *c, Term *item) {
    Instruction *at = instruction_of(c);
    set_slot(c, slot_for(c, at->a), item);
    count_step(c);
    level_of(c)->at = jump_by(at, at->c);
}

// The loop itself put a small int there.
static Term *counter_in(Compiler *c, unsigned index) {
    Term *term = term_at(c, loop_slot(c, index));
    if (term && term->kind <= TERM_BOUND) term->kind = TERM_INT;
    return term && is_small_int_term(term) ? term : NULL;
}

static void advance_counter(Compiler *c, unsigned index, Operand doubled_step) {
    Term *counter = counter_in(c, index);
    bool is_alone = counter->uses == 1 && counter->kind == TERM_INT;
    Term *next = is_alone ? counter : term_from(c, TERM_INT, word_of(c, counter), VALUE_EMPTY);
    asm_compute(c->a, DO_ADD, reg(in_register(c, next)), doubled_step);
    if (is_alone) forget_storage(c, next);
    set_slot(c, loop_slot(c, index), next);
}

static bool next_in_range(Compiler *c, Term *next) {
    Term *left = counter_in(c, 1), *step = counter_in(c, 2);
    if (!left || !step) return false;
    if (step->kind != TERM_CONSTANT && c->attempt == 0 && *sample_place(c, step) == SMALL_INT(1)) {
        guard_equal(c, reg(in_register(c, step)), imm(SMALL_INT(1)));
        set_slot(c, loop_slot(c, 2), step = constant_term(c, SMALL_INT(1)));
    }
    asm_compare(c->a, reg(in_register(c, left)), imm(SMALL_INT(0)));
    leave_if(c, IF_EQUAL, STUB_LOOP_END);
    check_for_poll(c);
    hold(c, next);
    advance_counter(c, 1, imm(-2));
    if (step->kind != TERM_CONSTANT) asm_address(c->a, REG_B, word_at(in_register(c, step), -1));
    advance_counter(c, 0, step->kind == TERM_CONSTANT ? WORD(step->constant - 1) : reg(REG_B));
    repeat_loop(c, next);
    return true;
}

static bool next_in_array(Compiler *c, Term *sequence, const Type *type) {
    Assembler *a = c->a;
    Term *index = counter_in(c, 1);
    if (!index) return false;
    Reg r = in_register(c, sequence), tagged = in_register(c, index);
    asm_move(a, reg(REG_A), reg(tagged));
    asm_shift(a, SHIFT_RIGHT, REG_A, imm(1));
    asm_compare(a, reg(REG_A), FIELD(r, List, length));
    leave_if(c, IF_ABOVE_OR_EQUAL, STUB_LOOP_END);
    check_for_poll(c);

    // With the last item gone first, nothing is freed while this one is borrowed.
    drop(c, slot_for(c, instruction_of(c)->a));
    r = in_register(c, sequence);
    tagged = in_register(c, index);
    Value sample = *sample_place(c, sequence), position = *sample_place(c, index);
    bool has_sample = sample && position && is_exactly(sample, type) && c->trusts_heap &&
                      (size_t)small_int_value(position) < list_length(sample);
    if (type == &list_type) asm_move(a, reg(REG_B), FIELD(r, List, items));
    // Four times the tagged index is four more than the offset.
    Operand place = type == &list_type ? indexed(REG_B, tagged, 2, -4)
                                       : indexed(r, tagged, 2, (int32_t)offsetof(Tuple, items) - 4);
    Term *item =
        hold(c, term_from(c, TERM_BOUND, place,
                          has_sample ? sequence_items(sample)[small_int_value(position)] : VALUE_EMPTY));
    advance_counter(c, 1, imm(2));
    repeat_loop(c, item);
    return true;
}

bool lower_for_next(Compiler *c) {
    Term *source = term_b(c);
    if (expect_small_int(c, source)) return next_in_range(c, source);
    const Type *type = specialize_type(c, source);
    if (type == &list_type || type == &tuple_type) return next_in_array(c, source, type);
    if (type == &generator_type) return resume_generator(c, source, EXIT_FOR);
    return type && type->next && next_in_any_iterator(c, source, type);
}
