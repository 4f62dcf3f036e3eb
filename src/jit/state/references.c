// Reference counts. Code is emitted only when the number of references that a term needs really changes.
#include "jit/compiler.h"

typedef struct Skips {
    CodeOffset jumps[3];
    size_t count;
} Skips;

static bool is_never_immortal(const Term *term) {
    const Type *type = known_type(term);
    return type &&
           ((type->flags & TYPE_HEAP) || type == &list_type || type == &dict_type || type == &function_type);
}

// Skips what follows unless the term, in `r`, has a count.
static Skips skip_unless_counted(Compiler *c, const Term *term, Reg r) {
    Skips skips = {0};
    if (term->kind <= TERM_BOUND) {
        asm_test(c->a, reg(r), imm(3));
        skips.jumps[skips.count++] = asm_skip(c->a, IF_NOT_EQUAL);
    }
    if (term->kind == TERM_ANY) {
        asm_test(c->a, reg(r), reg(r));
        skips.jumps[skips.count++] = asm_skip(c->a, IF_EQUAL);
    }
    if (term->kind != TERM_CONSTANT && !is_never_immortal(term)) {
        asm_compare(c->a, FIELD(r, Object, refcount), imm(0));
        skips.jumps[skips.count++] = asm_skip(c->a, IF_LESS);
    }
    return skips;
}

static void end_skips(Compiler *c, const Skips *skips) {
    for (size_t i = 0; i < skips->count; i++) asm_end_skip(c->a, skips->jumps[i]);
}

void count_references(Compiler *c, Value mortal, int change) {
    asm_add(c->a, ABSOLUTE(&as_object(mortal)->refcount), change);
}

static void change_count(Compiler *c, Term *term, int change) {
    if (change == 0 || !is_counted(term)) return;
    if (term->kind == TERM_CONSTANT) return count_references(c, term->constant, change);
    uint32_t pinned = c->pinned;
    Reg r = in_register(c, term);
    Skips skips = skip_unless_counted(c, term, r);
    asm_add(c->a, FIELD(r, Object, refcount), change);
    end_skips(c, &skips);
    c->pinned = pinned;
}

void set_owned(Compiler *c, Term *term, unsigned owned) {
    change_count(c, term, (int)owned - term->owned);
    term->owned = (uint16_t)owned;
}

void own_borrowed(Compiler *c) {
    FOR_EACH_TERM(term, &c->state) {
        if (term->kind < TERM_CONSTANT && !term->owned) set_owned(c, term, 1);
    }
}

static void destroy(Thread *t, Object *object) { object_destroy_outermost(object); }

// Freeing one of these frees nothing else, and cannot be seen.
static bool is_leaf(const Term *term) {
    const Type *type = known_type(term);
    return type == &str_type || type == &float_type || type == &int_type || type == &bytes_type;
}

static void release_term(Compiler *c, Term *term) {
    Reg r = in_register(c, term);
    if (!is_leaf(term)) before_freeing(c);
    Skips skips = skip_unless_counted(c, term, r);
    asm_compute(c->a, DO_SUBTRACT, FIELD(r, Object, refcount), imm(term->owned));
    CodeOffset dies = asm_jump(c->a, IF_EQUAL), back = asm_here(c->a);
    end_skips(c, &skips);

    Section section = asm_section(c->a, SECTION_COLD);
    asm_land(c->a, dies);
    asm_move(c->a, reg(REG_B), reg(r));
    call_preserving(c, destroy);
    asm_jump_to(c->a, ALWAYS, back);
    asm_section(c->a, section);
}

void dispose(Compiler *c, Term *term) {
    if (term->kind == TERM_VIRTUAL) {
        bool is_last_first = is_virtual_tuple(term);
        for (unsigned i = 0; i < BLOCK_WORDS; i++)
            drop(c, block_start(term->block) + (is_last_first ? BLOCK_WORDS - 1 - i : i));
        c->state.blocks &= (uint8_t) ~(1U << term->block);
    } else if (term->owned && is_counted(term)) {
        release_term(c, term);
    }
    term->owned = 0;
    forget_registers(c, term);
}

void store_reference(Compiler *c, Operand place, Term *term, bool is_last_use) {
    uint32_t pinned = c->pinned;
    Operand word = word_of(c, term);
    if (term->owned > 1 || (term->owned && is_last_use && term->uses == 1)) {
        term->owned--;
    } else {
        change_count(c, term, 1);
    }
    asm_move(c->a, place, word);
    c->pinned = pinned;
}
