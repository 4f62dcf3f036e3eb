// Locals, cells and globals. A global that has never been rebound is a constant.
#include "jit/lower/lower.h"

bool lower_nothing(Compiler *c) { return go_on(c); }
bool lower_move(Compiler *c) { return give_result(c, term_b(c)); }

bool lower_load_constant(Compiler *c) {
    return give_result(
        c, lasting_term(c, tuple_peek(level_body(level_of(c))->constants, (size_t)instruction_of(c)->b)));
}

bool lower_clear(Compiler *c) {
    const Instruction *at = instruction_of(c);
    for (unsigned i = (unsigned)at->b; i-- > 0;) set_slot(c, slot_for(c, at->a) + i, NULL);
    return go_on(c);
}

bool lower_check_bound(Compiler *c) {
    if (register_index(instruction_of(c)->a) >= level_body(level_of(c))->owned_count) return false;
    Term *term = term_at(c, slot_for(c, instruction_of(c)->a));
    if (!term) return false;
    if (term->kind == TERM_ANY) {
        Reg r = in_register(c, term);
        asm_test(c->a, reg(r), reg(r));
        guard_hard(c, IF_EQUAL);
        term->kind = TERM_BOUND;
    }
    return go_on(c);
}

// ---- Cells

bool lower_make_cell(Compiler *c) {
    Term *value = term_at(c, slot_for(c, instruction_of(c)->a));
    if (value) make_value(c, value);
    Reg r = allocate_container(c, &cell_type, 0, sizeof(Cell));
    if (value) {
        store_reference(c, FIELD(r, Cell, value), value, true);
    } else {
        asm_move(c->a, FIELD(r, Cell, value), imm(VALUE_EMPTY));
    }
    Term *cell = term_from(c, TERM_TYPED, reg(r), VALUE_EMPTY);
    give_type(cell, &cell_type, 0);
    cell->owned = 1;
    return give_result(c, cell);
}

static bool load_from_cell(Compiler *c, Term *cell) {
    Value sample = *sample_place(c, cell);
    sample =
        sample && c->trusts_heap && is_exactly(sample, &cell_type) ? as_cell(sample)->value : VALUE_EMPTY;
    return give_result(c, load_unless_empty(c, FIELD(in_register(c, cell), Cell, value), sample));
}

static bool store_in_cell(Compiler *c, Term *cell, Term *value) {
    replace_in_memory(c, FIELD(in_register(c, cell), Cell, value), value, has_flag(c, CONSUME_B));
    return go_on(c);
}

static Term *value_b(Compiler *c) {
    Term *value = term_b(c);
    make_value(c, value);
    return value;
}

static Term *free_cell_term(Compiler *c, int32_t index) {
    unsigned slot = level_of(c)->base + FUNCTION_WORD;
    Term *function = c->state.depth ? term_at(c, slot) : NULL;
    Value sample = function ? *sample_place(c, function) : c->frame ? c->frame->function : VALUE_EMPTY;
    bool fits = sample && is_function(sample) && function_code(sample) == level_of(c)->code;
    Value cell = fits ? tuple_peek(as_function(sample)->closure, (size_t)index) : VALUE_EMPTY;
    if (fits && function && function->kind == TERM_CONSTANT)
        return term_from(c, TERM_OBJECT, WORD(cell), cell);

    Term *term = term_from(c, TERM_OBJECT, function ? wherever(c, function) : slot_memory(slot), cell);
    asm_move(c->a, reg(term->reg), FIELD(term->reg, Function, closure));
    asm_move(c->a, reg(term->reg),
             word_at(term->reg, (int64_t)offsetof(Tuple, items) + index * (int64_t)sizeof(Value)));
    return term;
}

bool lower_load_cell(Compiler *c) { return load_from_cell(c, term_b(c)); }
bool lower_load_free(Compiler *c) { return load_from_cell(c, free_cell_term(c, instruction_of(c)->b)); }
bool lower_load_free_cell(Compiler *c) { return give_result(c, free_cell_term(c, instruction_of(c)->b)); }

bool lower_store_cell(Compiler *c) {
    Term *value = value_b(c);
    return store_in_cell(c, term_a(c), value);
}

bool lower_store_free(Compiler *c) {
    Term *value = value_b(c);
    return store_in_cell(c, free_cell_term(c, instruction_of(c)->a), value);
}

// ---- Globals

Term *watched_term(Compiler *c, const Watch *watch) {
    if (watch->value) return lasting_term(c, watch->value);
    return watch->place ? term_from(c, TERM_BOUND, ABSOLUTE(watch->place),
                                    c->trusts_heap ? *watch->place : VALUE_EMPTY)
                        : NULL;
}

static const Watch *watch_global(Compiler *c) {
    const Code *code = level_of(c)->code;
    return code->is_roaming ? NULL : watch_name(c->t, c->generation, code->home, name_of(c));
}

bool lower_load_global(Compiler *c) {
    const Watch *watch = watch_global(c);
    if (watch && !watch->value && !watch->place) {
        if (level_of(c)->code->has_own_builtins) return false;
        watch = watch_name(c->t, c->generation, c->t->vm->builtins, name_of(c));
    }
    Term *term = watch ? watched_term(c, watch) : NULL;
    return term && give_result(c, term);
}

bool lower_store_global(Compiler *c) {
    const Watch *watch = is_rebound(c->t->vm->jit, name_of(c)) ? watch_global(c) : NULL;
    if (!watch || !watch->place) return false;
    Term *value = value_b(c);
    asm_move(c->a, reg(REG_B), WORD(watch->place));
    replace_in_memory(c, word_at(REG_B, 0), value, has_flag(c, CONSUME_B));
    return go_on(c);
}

// ---- The exception that is being handled

// Puts `value`, which may be NULL, there, and returns what it replaces.
static Term *exchange_handled(Compiler *c, Term *value, bool is_last_use) {
    if (value) make_value(c, value);
    asm_move(c->a, reg(REG_B), FIELD(REG_THREAD, Thread, handled));
    Operand place = FIELD(REG_B, Handled, exception);
    Term *old = hold(c, term_from(c, TERM_ANY, place, VALUE_EMPTY));
    old->owned = 1;
    if (value) {
        store_reference(c, place, value, is_last_use);
    } else {
        asm_move(c->a, place, imm(VALUE_EMPTY));
    }
    return old;
}

bool lower_enter_handler(Compiler *c) {
    set_slot(c, slot_for(c, instruction_of(c)->a) + 1, exchange_handled(c, term_a(c), false));
    return go_on(c);
}

bool lower_leave_handler(Compiler *c) {
    unsigned saved = slot_for(c, instruction_of(c)->a) + 1;
    exchange_handled(c, term_at(c, saved), true);
    drop(c, saved);
    return go_on(c);
}
