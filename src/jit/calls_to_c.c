// Calls from machine code to the runtime: quiet ones, which need no frames, and those that may do anything.
#include "jit/compiler.h"

void call_c(Compiler *c, const void *function, const Argument *arguments, size_t count) {
    Operand sources[MOST_ARGUMENT_REGISTERS];
    for (size_t i = 0; i < count; i++) {
        if (arguments[i].term) make_value(c, arguments[i].term);
    }
    evict(c, (WORD_REGISTERS | FLOAT_REGISTERS) & ~PRESERVED_REGISTERS);
    c->pinned = 0;
    for (size_t i = 0; i < count; i++)
        sources[i] = arguments[i].term ? wherever(c, arguments[i].term) : arguments[i].operand;
    for (size_t i = 0; i < count; i++) {
        // A far address is reached through a register that may already hold an argument.
        assert(sources[i].place != IN_MEMORY || sources[i].base != NO_REG);
        asm_move(c->a, reg(argument_registers[i]), sources[i]);
    }
    asm_call(c->a, function);
}

void pass_array(Compiler *c, Term *const *terms, size_t count) {
    for (size_t i = 0; i < count; i++) make_value(c, terms[i]);
    for (size_t i = 0; i < count; i++) {
        Operand source = wherever(c, terms[i]);
        if (source.place == IN_MEMORY) {
            asm_move(c->a, reg(REG_A), source);
            source = reg(REG_A);
        }
        asm_move(c->a, word_at(REG_NATIVE_STACK, (int64_t)(i * sizeof(Value))), source);
    }
}

void retry_if_zero(Compiler *c, size_t result_size) {
    asm_test(c->a, sized(reg(REG_A), result_size), reg(REG_A));
    leave_if(c, IF_EQUAL, STUB_RETRY);
}

static Term *result_term(Compiler *c, unsigned owned) {
    Term *result = term_from(c, TERM_BOUND, reg(REG_A), VALUE_EMPTY);
    result->owned = (uint16_t)owned;
    return result;
}

Term *result_or_retry(Compiler *c, unsigned owned) {
    retry_if_zero(c, sizeof(Value));
    return result_term(c, owned);
}

void before_freeing(Compiler *c) {
    own_borrowed(c);
    c->state.may_be_stale = true;
}

void call_preserving(Compiler *c, const void *function) {
    bool has_floats = c->pinned & FLOAT_REGISTERS;
    for (int r = REG_FLOAT_A; r < REG_COUNT; r++) has_floats |= c->state.in_register[r] != NULL;
    asm_move(c->a, reg(REG_A), WORD(function));
    asm_call_routine(c->a, c->generation->routines.preserving[has_floats]);
}

void set_quiet(Compiler *c, bool is_quiet) {
    asm_move(c->a, FIELD(REG_THREAD, Thread, is_quiet), imm(is_quiet));
}

static void test_stale(Compiler *c) { asm_test(c->a, FIELD(REG_FRAME, Frame, state), imm(FRAME_STALE)); }

Term *result_or_finish(Compiler *c, bool may_fail) {
    Assembler *a = c->a;
    CodeOffset finish = c->generation->routines.finish;
    test_stale(c);
    asm_jump_to(a, IF_NOT_EQUAL, finish);
    c->state.may_be_stale = false;
    if (generic_opcode(instruction_of(c)->opcode) == OP_FOR_NEXT) {
        asm_test(a, reg(REG_A), reg(REG_A));
        CodeOffset has_no_item = asm_jump(a, IF_EQUAL);
        Section section = asm_section(a, SECTION_COLD);
        asm_land(a, has_no_item);
        asm_compare(a, FIELD(REG_THREAD, Thread, exception), imm(VALUE_EMPTY));
        asm_jump_to(a, IF_NOT_EQUAL, finish);
        leave_if(c, ALWAYS, STUB_ITERATOR_END);
        asm_section(a, section);
    } else if (may_fail) {
        asm_test(a, reg(REG_A), reg(REG_A));
        asm_jump_to(a, IF_EQUAL, finish);
    }
    return result_term(c, 1);
}

// Memory has what the handler left in the slot: something if it wrote there, and otherwise nothing that
// counts.
static void forget_slot(Compiler *c, unsigned slot, bool was_written) {
    Term *old = term_at(c, slot);
    if (old) old->owned = --old->uses;
    c->state.slots[slot] = (Slot){0, MEMORY_HARMLESS};
    if (!was_written) return;
    Term *unknown = new_term(c, TERM_ANY);
    unknown->uses = unknown->owned = 1;
    c->state.slots[slot] = (Slot){(uint16_t)(unknown - c->state.terms), MEMORY_STORED};
}

static void forget_operands(Compiler *c, const Instruction *at, Effects effects) {
    // A loop's own slots change on one path or the other, and CLEAR leaves exactly nothing.
    if (at->opcode == OP_FOR_NEXT) effects.written |= registers_from(register_index(at->b), 3);
    if (at->opcode == OP_CLEAR) effects.written = effects.consumed;
    for (RegisterSet changed = effects.consumed | effects.written; changed;) {
        unsigned index = take_register(&changed);
        forget_slot(c, HEADER_WORDS + index, (effects.written >> index) & 1);
    }
}

// Whether a frame that the instruction starts leaves nothing to do but to store its result.
static bool may_call_python(Opcode opcode) {
    return opcode == OP_CALL || opcode == OP_CALL_KEYWORDS || opcode == OP_CALL_SPREAD ||
           opcode == OP_GET_ATTRIBUTE || opcode == OP_GET_ITEM;
}

// Where the handler's other outcomes go. `effects` has not been applied yet.
static CodeOffset write_way_out(Compiler *c, Instruction *at, Effects effects) {
    Section section = asm_section(c->a, SECTION_COLD);
    CodeOffset start = asm_here(c->a);
    if (may_call_python(generic_opcode(at->opcode))) {
        forget_operands(c, at, (Effects){.consumed = effects.consumed});
        asm_move(c->a, reg(REG_FLOAT_A), reg(REG_A));
        continuation_address(c, level_of(c));
        asm_move(c->a, reg(REG_B), reg(REG_A));
        asm_move(c->a, reg(REG_A), reg(REG_FLOAT_A));
    } else {
        asm_move(c->a, reg(REG_B), imm(0));
    }
    asm_jump_to(c->a, ALWAYS, c->generation->routines.dispatch);
    asm_section(c->a, section);
    return start;
}

void call_interpreter(Compiler *c) {
    Assembler *a = c->a;
    Instruction *at = instruction_of(c), *next = at + at->units;
    Effects effects = effects_of(at);
    sync_frames(c);
    set_quiet(c, false);
    CALL_C(c, vm_step, THREAD, PLAIN(reg(REG_FRAME)), PLAIN(WORD(at)));
    set_quiet(c, true);
    forget_what_may_change(c);
    CodeOffset way_out = write_way_out(c, at, effects);
    bool suspends = at->opcode == OP_YIELD || at->opcode == OP_MAKE_GENERATOR;
    if (suspends || (!effects.goes_on && !effects.target)) {
        asm_jump_to(a, ALWAYS, way_out);
        c->has_ended = true;
        return;
    }

    asm_compare(a, FIELD(REG_THREAD, Thread, frame), reg(REG_FRAME));
    asm_jump_to(a, IF_NOT_EQUAL, way_out);
    test_stale(c);
    asm_jump_to(a, IF_NOT_EQUAL, way_out);
    c->state.may_be_stale = false;
    forget_operands(c, at, effects);
    Instruction *expected = effects.goes_on ? next : effects.target;
    if (effects.goes_on && effects.target) {
        asm_compare(a, reg(REG_A), WORD(effects.target));
        CodeOffset is_expected = asm_skip(a, IF_EQUAL);
        asm_compare(a, reg(REG_A), WORD(next));
        asm_jump_to(a, IF_NOT_EQUAL, way_out);
        asm_end_skip(a, is_expected);
        asm_compare(a, reg(REG_A), WORD(next));
        return branch(c, IF_NOT_EQUAL, effects.target, next);
    }
    asm_compare(a, reg(REG_A), WORD(expected));
    asm_jump_to(a, IF_NOT_EQUAL, way_out);
    level_of(c)->at = expected;
}
