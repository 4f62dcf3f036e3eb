// Terms, the slots that name them, and the registers that hold them.
//
// A term that is in use is always somewhere: in a register, stored in one of its slots, a constant, or
// virtual.
#include "jit/compiler.h"

Term *new_term(Compiler *c, TermKind kind) {
    Term *term = state_add_term(&c->state, kind);
    *sample_place(c, term) = VALUE_EMPTY;
    return term;
}

Term *constant_term(Compiler *c, Value constant) {
    Term *term = new_term(c, TERM_CONSTANT);
    term->constant = *sample_place(c, term) = constant;
    return term;
}

Reg give_register(Compiler *c, Term *term, bool is_float) {
    Reg r = free_register(c, is_float ? FLOAT_REGISTERS : WORD_REGISTERS);
    c->state.in_register[r] = term;
    return *(is_float ? &term->float_reg : &term->reg) = r;
}

Term *term_in_new_register(Compiler *c, TermKind kind) {
    Term *term = new_term(c, kind);
    give_register(c, term, kind == TERM_DOUBLE);
    return term;
}

Term *term_from(Compiler *c, TermKind kind, Operand source, Value sample) {
    Term *term = term_in_new_register(c, kind);
    asm_move(c->a, reg(kind == TERM_DOUBLE ? term->float_reg : term->reg), source);
    *sample_place(c, term) = sample;
    return term;
}

void give_type(Term *term, const Type *type, uint32_t shape) {
    term->kind = TERM_TYPED;
    term->type = type;
    term->shape = shape;
    term->version = version_stamp(type);
}

void forget_type(Term *term) {
    *term = (Term){TERM_OBJECT, term->reg, term->float_reg, .uses = term->uses, .owned = term->owned};
}

const Type *known_type(const Term *term) {
    switch (term->kind) {
        case TERM_INT: return &int_type;
        case TERM_BOOL: return &bool_type;
        case TERM_FLOAT:
        case TERM_DOUBLE: return &float_type;
        case TERM_TYPED:
        case TERM_VIRTUAL: return term->type;
        case TERM_CONSTANT: {
            const Type *type = type_of(term->constant);
            return (type->flags & TYPE_HEAP) || type == &module_type ? NULL : type;
        }
        default: return term->float_reg == NO_REG ? NULL : &float_type;
    }
}

// ---- Memory

Operand slot_memory(unsigned slot) {
    const int64_t word = sizeof(Value);
    if (slot < FIRST_INLINED_SLOT) return word_at(REG_FRAME, slot * word);
    if (slot < FIRST_SCRATCH_SLOT) return word_at(REG_STACK, (slot - FIRST_INLINED_SLOT) * word);
    return word_at(REG_NATIVE_STACK,
                   (int64_t)offsetof(Activation, scratch) + (slot - FIRST_SCRATCH_SLOT) * word);
}

// A slot other than `except` that names the term, and if `is_stored` also stores it; 0 if there is none.
static unsigned find_slot(Compiler *c, const Term *term, bool is_stored, unsigned except) {
    unsigned left = term->uses;
    FOR_EACH_SLOT(slot, &c->state) {
        if (!left) break;
        if (term_at(c, slot) != term) continue;
        if (slot != except && (!is_stored || c->state.slots[slot].memory == MEMORY_STORED)) return slot;
        left--;
    }
    return 0;
}

void forget_storage(Compiler *c, const Term *term) {
    for (unsigned slot; (slot = find_slot(c, term, true, 0));) c->state.slots[slot].memory = MEMORY_GARBAGE;
}

static Reg own_register(const Term *term) { return term->kind == TERM_DOUBLE ? term->float_reg : term->reg; }

Operand wherever(Compiler *c, Term *term) {
    if (own_register(term) != NO_REG) return reg(own_register(term));
    if (term->kind == TERM_CONSTANT) return WORD(term->constant);
    unsigned slot = find_slot(c, term, true, 0);
    assert(slot);
    return slot_memory(slot);
}

void store_slot(Compiler *c, unsigned slot) {
    Term *term = term_at(c, slot);
    uint8_t *memory = &c->state.slots[slot].memory;
    if (*memory == MEMORY_STORED || (!term && *memory == MEMORY_HARMLESS)) return;
    Operand source = term ? wherever(c, term) : imm(VALUE_EMPTY);
    if (source.place == IN_MEMORY) {
        asm_move(c->a, reg(REG_FLOAT_B), source);
        source = reg(REG_FLOAT_B);
    }
    asm_move(c->a, slot_memory(slot), source);
    *memory = MEMORY_STORED;
}

// ---- Registers

static void empty_register(Compiler *c, Reg r) {
    if (r == NO_REG || !c->state.in_register[r]) return;
    Term *term = c->state.in_register[r];
    *(is_float_register(r) ? &term->float_reg : &term->reg) = NO_REG;
    c->state.in_register[r] = NULL;
}

void forget_registers(Compiler *c, Term *term) {
    empty_register(c, term->reg);
    empty_register(c, term->float_reg);
}

Term *take_float_register(Compiler *c, Term *boxed) {
    Term *term = new_term(c, TERM_DOUBLE);
    term->float_reg = boxed->float_reg;
    boxed->float_reg = NO_REG;
    return c->state.in_register[term->float_reg] = term;
}

void evict(Compiler *c, uint32_t registers) {
    for (; registers; registers &= registers - 1) {
        Reg r = (Reg)__builtin_ctz(registers);
        const Term *term = c->state.in_register[r];
        bool is_only_copy = term && term->uses && r == own_register(term) && term->kind != TERM_CONSTANT;
        if (is_only_copy && !find_slot(c, term, true, 0)) store_slot(c, find_slot(c, term, false, 0));
        empty_register(c, r);
    }
}

static Reg use(Compiler *c, Reg r) {
    c->pinned |= register_bit(r);
    c->last_use[r] = ++c->clock;
    return r;
}

Reg free_register(Compiler *c, uint32_t all) {
    Reg best = NO_REG;
    for (uint32_t choices = all & ~c->pinned; choices; choices &= choices - 1) {
        Reg r = (Reg)__builtin_ctz(choices);
        const Term *term = c->state.in_register[r];
        bool is_free = !term || !term->uses;
        if (is_free || best == NO_REG || c->last_use[r] < c->last_use[best]) best = r;
        if (is_free) break;
    }
    assert(best != NO_REG);
    c->has_failed |= best == NO_REG;  // Better no machine code than wrong code.
    if (best == NO_REG) best = (Reg)__builtin_ctz(all);
    evict(c, register_bit(best));
    return use(c, best);
}

void make_value(Compiler *c, Term *term) {
    uint32_t pinned = c->pinned;
    if (term->kind == TERM_DOUBLE) box(c, term);
    if (term->kind == TERM_VIRTUAL) materialize(c, term);
    c->pinned = pinned;
}

Reg in_register(Compiler *c, Term *term) {
    make_value(c, term);
    if (term->reg != NO_REG) return use(c, term->reg);
    Operand source = wherever(c, term);
    asm_move(c->a, reg(give_register(c, term, false)), source);
    return term->reg;
}

Operand word_of(Compiler *c, Term *term) {
    return term->kind == TERM_CONSTANT ? WORD(term->constant) : reg(in_register(c, term));
}

Reg in_float_register(Compiler *c, Term *term) {
    if (term->float_reg != NO_REG) return use(c, term->float_reg);
    Operand source = reg(REG_A);
    if (term->kind == TERM_DOUBLE) {
        source = wherever(c, term);
    } else if (term->kind == TERM_CONSTANT) {
        double d = float_value(term->constant);
        source = imm(0);
        memcpy(&source.value, &d, sizeof d);
    } else if (term->kind == TERM_TYPED) {
        source = FIELD(in_register(c, term), Float, value);
    } else {
        asm_move(c->a, source, wherever(c, term));
        asm_shift(c->a, ROTATE_RIGHT, REG_A, imm(4));
        asm_compute(c->a, DO_SUBTRACT, source, WORD(SMALL_FLOAT_BIAS));
    }
    asm_move(c->a, reg(give_register(c, term, true)), source);
    return term->float_reg;
}

// ---- Slots

static bool is_immediate(const Term *term) {
    return term->kind == TERM_INT || term->kind == TERM_FLOAT ||
           (term->kind == TERM_CONSTANT && !is_pointer(term->constant));
}

Term *detach(Compiler *c, unsigned slot) {
    Term *term = term_at(c, slot);
    Slot *place = &c->state.slots[slot];
    if (!term) return NULL;
    if (place->memory == MEMORY_STORED) {
        bool is_needed = term->uses > 1 || (is_counted(term) && term->owned);
        bool is_only_copy =
            own_register(term) == NO_REG && term->kind != TERM_CONSTANT && !find_slot(c, term, true, slot);
        if (is_needed && is_only_copy) (term->kind == TERM_DOUBLE ? in_float_register : in_register)(c, term);
        place->memory = is_immediate(term) ? MEMORY_HARMLESS : MEMORY_GARBAGE;
    }
    place->term = 0;
    term->uses--;
    return term;
}

static void replace_term(Compiler *c, unsigned slot, Term *term) {
    uint32_t pinned = c->pinned;
    if (term) term->uses++;
    if (term && own_register(term) != NO_REG) use(c, own_register(term));
    Term *old = detach(c, slot);
    Slot *place = &c->state.slots[slot];
    if (term)
        *place = (Slot){(uint16_t)(term - c->state.terms),
                        place->memory == MEMORY_GARBAGE ? MEMORY_GARBAGE : MEMORY_HARMLESS};
    c->pinned = pinned;
    if (old && !old->uses) dispose(c, old);
    c->pinned = pinned;
}

void set_slot(Compiler *c, unsigned slot, Term *term) {
    if (term != term_at(c, slot)) replace_term(c, slot, term);
    if (!term && c->state.slots[slot].memory == MEMORY_HARMLESS) c->state.slots[slot].memory = MEMORY_GARBAGE;
}

void drop(Compiler *c, unsigned slot) {
    if (term_at(c, slot)) replace_term(c, slot, NULL);
    if (slot >= FIRST_SCRATCH_SLOT) c->state.slots[slot].memory = MEMORY_HARMLESS;
}

Term *hold(Compiler *c, Term *term) {
    assert(c->held_count < HOLDING_SLOTS);
    set_slot(c, FIRST_SCRATCH_SLOT + c->held_count++, term);
    return term;
}

void drop_held(Compiler *c) {
    c->pinned = 0;
    while (c->held_count) drop(c, FIRST_SCRATCH_SLOT + --c->held_count);
}
