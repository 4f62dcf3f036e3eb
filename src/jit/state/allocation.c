// Floats, tuples and instances are not allocated when the program makes them, but only if they escape.
#include "jit/compiler.h"

static Value box_on_heap(Thread *t, uint64_t unused, double d) { return box_without_fail(t, d); }

// Sets IF_NOT_EQUAL if the double is too large or too small to be immediate. It does not look for NaN.
static Reg encode_float(Compiler *c, Reg d) {
    Assembler *a = c->a;
    Reg r = free_register(c, WORD_REGISTERS);
    asm_move(a, reg(r), reg(d));
    asm_compute(a, DO_ADD, reg(r), WORD(SMALL_FLOAT_BIAS));
    asm_shift(a, ROTATE_LEFT, r, imm(4));
    asm_address(a, REG_A, word_at(r, -2));
    asm_test(a, reg(REG_A), imm(3));
    return r;
}

static void become_word(Compiler *c, Term *term, TermKind kind, Reg r) {
    forget_storage(c, term);
    term->kind = kind;
    term->owned = kind != TERM_FLOAT;
    term->reg = r;
    c->state.in_register[r] = term;
}

void box_as_immediate(Compiler *c, Term *term) {
    Reg d = in_float_register(c, term), r = encode_float(c, d);
    guard(c, IF_NOT_EQUAL);
    asm_compare_floats(c->a, d, d);
    guard(c, IF_UNORDERED);
    become_word(c, term, TERM_FLOAT, r);
}

void box(Compiler *c, Term *term) {
    Assembler *a = c->a;
    Reg d = in_float_register(c, term), r = encode_float(c, d);
    CodeOffset is_extreme = asm_jump(a, IF_NOT_EQUAL);
    asm_compare_floats(a, d, d);
    CodeOffset is_nan = asm_jump(a, IF_UNORDERED), back = asm_here(a);

    Section section = asm_section(a, SECTION_COLD);
    asm_land(a, is_extreme);
    asm_land(a, is_nan);
    asm_move(a, reg(REG_FLOAT_A), reg(d));
    call_preserving(c, box_on_heap);
    asm_move(a, reg(r), reg(REG_A));
    asm_test(a, reg(r), reg(r));
    leave_if(c, IF_EQUAL, STUB_RAISE);
    asm_jump_to(a, ALWAYS, back);
    asm_section(a, section);
    become_word(c, term, TERM_BOUND, r);
}

static void *allocate_slowly(Thread *t, size_t size) {
    return heap_allocate(t, &t->vm->heap, POOL_CONTAINERS, size);
}

// `heap_allocate`, in line.
static void allocate_cell(Compiler *c, Reg r, size_t size) {
    Assembler *a = c->a;
    asm_move(a, reg(REG_A),
             ABSOLUTE(&c->t->vm->heap.current[POOL_CONTAINERS][(size + CELL_UNIT - 1) / CELL_UNIT]));
    asm_move(a, reg(r), FIELD(REG_A, Page, free));
    asm_test(a, reg(r), reg(r));
    CodeOffset is_full = asm_jump(a, IF_EQUAL);
    asm_move(a, reg(REG_B), FIELD(r, FreeCell, next));
    asm_move(a, FIELD(REG_A, Page, free), reg(REG_B));
    asm_add(a, FIELD(REG_A, Page, frees_until_review), 1);
    CodeOffset back = asm_here(a);

    Section section = asm_section(a, SECTION_COLD);
    asm_land(a, is_full);
    asm_move(a, reg(REG_B), WORD(size));
    call_preserving(c, allocate_slowly);
    asm_move(a, reg(r), reg(REG_A));
    asm_test(a, reg(r), reg(r));
    leave_if(c, IF_EQUAL, STUB_RAISE);
    asm_jump_to(a, ALWAYS, back);
    asm_section(a, section);
}

Reg allocate_container(Compiler *c, const Type *type, uint32_t shape, size_t size) {
    Reg r = free_register(c, WORD_REGISTERS);
    allocate_cell(c, r, size);
    Object header = {.refcount = 1, .bits = shape << 8 | OBJECT_TRACKED | OBJECT_YOUNG};
    Operand first_word = imm(0);
    memcpy(&first_word.value, &header, sizeof first_word.value);
    asm_move(c->a, word_at(r, 0), first_word);
    asm_move(c->a, reg(REG_A), WORD(type));
    asm_move(c->a, FIELD(r, Object, type), reg(REG_A));
    if (type->flags & TYPE_HEAP) asm_add(c->a, FIELD(REG_A, Object, refcount), 1);
    return r;
}

Term *new_virtual(Compiler *c, const Type *type, uint32_t shape, size_t size) {
    State *state = &c->state;
    FOR_EACH_TERM(term, state) {
        if (state->blocks == (1 << BLOCK_COUNT) - 1 && term->kind == TERM_VIRTUAL) make_value(c, term);
    }
    Term *term = new_term(c, TERM_VIRTUAL);
    term->type = type;
    term->shape = shape;
    term->version = version_stamp(type);
    term->words = (uint8_t)(size / sizeof(Value));
    term->block = (uint8_t)__builtin_ctz(~(unsigned)state->blocks);
    state->blocks |= (uint8_t)(1U << term->block);
    return term;
}

void materialize(Compiler *c, Term *term) {
    unsigned first = block_start(term->block), count = virtual_field_count(term);
    for (unsigned i = 0; i < count; i++) {
        if (term_at(c, first + i)) make_value(c, term_at(c, first + i));
    }
    bool is_tuple = is_virtual_tuple(term);
    Reg r = allocate_container(c, term->type, is_tuple ? 0 : term->shape, virtual_size(term));
    if (is_tuple) asm_move(c->a, FIELD(r, Tuple, length), imm(count));
    for (unsigned i = 0; i < count; i++) {
        Operand place = word_at(r, virtual_field_offset(term, i));
        Term *field = term_at(c, first + i);
        if (field) {
            store_reference(c, place, field, true);
            // The object holds it now, so any reference that is left over can go without a test.
            if (field->uses == 1) set_owned(c, field, 0);
            drop(c, first + i);
        } else {
            asm_move(c->a, place, imm(VALUE_EMPTY));
        }
    }
    c->state.blocks &= (uint8_t) ~(1U << term->block);
    term->block = term->words = 0;
    give_type(term, term->type, is_tuple ? 0 : term->shape);
    term->owned = 1;
    term->reg = r;
    c->state.in_register[r] = term;
}
