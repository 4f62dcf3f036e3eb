// Making, resuming and suspending generators, as vm/generators/generator.h does.
#include "jit/lower/lower.h"
#include "vm/handlers/suspension.h"

#define IN_GENERATOR(member)                                                                              \
    sized(word_at(REG_FRAME, (int64_t)offsetof(Generator, member) - (int64_t)offsetof(Generator, frame)), \
          sizeof(((Generator *)0)->member))

// The frame was never linked: the generator takes it over from where it was inlined.
bool lower_make_generator(Compiler *c) {
    Level *level = level_of(c);
    if (c->state.depth == 0 || level->exit != EXIT_STORE) return false;
    asm_compare(c->a, FIELD(REG_THREAD, Thread, coroutine_origin_depth), imm(0));
    guard_hard(c, IF_NOT_EQUAL);
    sync_level(c, level);
    // Each slot of the level needs a reference of its own, besides any that the callers have.
    for (unsigned slot = level->base; slot < level->end; slot++) {
        Term *term = term_at(c, slot);
        if (term) set_owned(c, term, MAX(term->owned, term->uses));
    }
    write_header(c, level, EXIT_STORE);
    asm_move(c->a, slot_memory(level->base + offsetof(Frame, at) / sizeof(Value)), WORD(level->at));
    evict(c, (WORD_REGISTERS | FLOAT_REGISTERS) & ~PRESERVED_REGISTERS);
    asm_address(c->a, REG_A, slot_memory(level->base));
    CALL_C(c, generator_new, THREAD, PLAIN(reg(REG_A)));
    asm_test(c->a, reg(REG_A), reg(REG_A));
    CodeOffset is_made = asm_skip(c->a, IF_NOT_EQUAL);
    count_references(c, as_value(level->code), -1);
    leave_if(c, ALWAYS, STUB_RAISE);
    asm_end_skip(c->a, is_made);

    Term *generator = hold(c, term_from(c, TERM_OBJECT, reg(REG_A), VALUE_EMPTY));
    generator->owned = 1;
    for (unsigned slot = level->base; slot < level->end; slot++) {
        Term *term = term_at(c, slot);
        if (term) term->owned--;
        c->pinned = 0;
        drop(c, slot);
        c->state.slots[slot].memory = MEMORY_HARMLESS;
    }
    c->state.depth--;
    take_result(c, generator);
    return true;
}

static void link_generator(Compiler *c, Reg generator, FrameState exit) {
    Assembler *a = c->a;
    Operand frame = word_at(generator, offsetof(Generator, frame));
    asm_address(a, REG_B, frame);
    asm_move(a, FIELD(REG_B, Frame, previous), reg(REG_FRAME));
    continuation_address(c, level_of(c));
    asm_move(a, reg(REG_FRAME), reg(REG_B));
    asm_move(a, FIELD(REG_FRAME, Frame, continuation), reg(REG_A));
    asm_move(a, FIELD(REG_FRAME, Frame, state), imm(FRAME_IN_GENERATOR | FRAME_RETURNS_TO_JIT | exit));
    asm_move(a, FIELD(REG_THREAD, Thread, frame), reg(REG_FRAME));
    asm_add(a, FIELD(REG_THREAD, Thread, calls_left), -1);
    asm_move(a, IN_GENERATOR(state), imm(GENERATOR_RUNNING));
    asm_move(a, reg(REG_A), FIELD(REG_THREAD, Thread, handled));
    asm_move(a, IN_GENERATOR(handled.outer), reg(REG_A));
    asm_address(a, REG_A, IN_GENERATOR(handled));
    asm_move(a, FIELD(REG_THREAD, Thread, handled), reg(REG_A));
}

bool resume_generator(Compiler *c, Term *generator, FrameState exit) {
    Assembler *a = c->a;
    Value sample = sample_of(c, generator);
    if (!sample || !is_exactly(sample, known_type(generator)) ||
        as_generator(sample)->state > GENERATOR_DELEGATING)
        return false;
    const Frame *frame = generator_frame(as_generator(sample));
    const uint32_t unusual = FRAME_HAS_OBJECT | FRAME_HAS_NAMESPACE;
    if ((frame->state & unusual) || !can_compile(frame->code) ||
        !native_body(c->t, c->generation, frame->code))
        return false;

    Reg r = in_register(c, generator);
    asm_compare(a, FIELD(r, Generator, state), imm(GENERATOR_DELEGATING));
    guard_hard(c, IF_ABOVE);
    guard_equal(c, word_at(r, offsetof(Generator, frame) + offsetof(Frame, at)), WORD(frame->at));
    asm_test(a, sized(word_at(r, offsetof(Generator, frame) + offsetof(Frame, state)), sizeof frame->state),
             imm(unusual));
    guard_hard(c, IF_NOT_EQUAL);
    asm_compare(a, FIELD(REG_THREAD, Thread, calls_left), imm(MOST_LEVELS));
    guard_hard(c, IF_LESS_OR_EQUAL);
    check_for_poll(c);
    sync_frames(c);
    link_generator(c, in_register(c, generator), exit);

    // Sending None to one that delegates is the same as running that instruction again.
    Instruction *at = frame->at, *next = at->opcode == OP_DELEGATE ? at : at + 1;
    state_start(&c->state, frame->code, next, live_registers(c->t, frame->code, next));
    FOR_EACH_SLOT(slot, &c->state) {
        if (term_at(c, slot)) *sample_place(c, term_at(c, slot)) = frame->registers[slot - HEADER_WORDS];
    }
    c->pinned = 0;
    c->frame = NULL;
    c->is_side_path = true;
    if (at->opcode == OP_YIELD) {
        unsigned sent = slot_for(c, at->a);
        if (!(at->flags & FLAG_IMPLICIT)) set_slot(c, sent, constant_term(c, VALUE_NONE));
    }
    return true;
}

bool lower_delegate(Compiler *c) {
    Term *inner = term_b(c);
    const Type *type = likely_type(c, inner);
    return (type == &generator_type || type == &coroutine_type) && specialize_type(c, inner) &&
           resume_generator(c, inner, EXIT_DELEGATE);
}

// What `await` or `yield from` drives, if that is the operand itself.
bool lower_start_of_delegation(Compiler *c, Term *operand, const Type *type) {
    if (!expect_type(c, operand, type)) return false;
    asm_compare(c->a, FIELD(in_register(c, operand), Generator, state), imm(GENERATOR_CREATED));
    guard_hard(c, IF_NOT_EQUAL);
    return give_result(c, operand);
}

static bool go_on_after_yield(Compiler *c) {
    count_step(c);
    return has_flag(c, FLAG_IMPLICIT) ? go_on(c) : give_result(c, constant_term(c, VALUE_NONE));
}

static bool skip_item(Compiler *c, Term *item) {
    asm_compare(c->a, reg(in_register(c, item)), FIELD(REG_FRAME, Frame, held));
    guard_specialty(c, IF_NOT_EQUAL);
    return go_on_after_yield(c);
}

static bool gather_item(Compiler *c, Term *item, bool only_numbers) {
    Assembler *a = c->a;
    make_value(c, item);
    if (only_numbers && !is_small_int_term(item) && item->kind != TERM_FLOAT &&
        known_type(item) != &bool_type) {
        asm_test(a, reg(in_register(c, item)), imm(3));
        guard_specialty(c, IF_EQUAL);
    }
    Reg list = term_from(c, TERM_OBJECT, FIELD(REG_FRAME, Frame, held), VALUE_EMPTY)->reg;
    asm_move(a, reg(REG_A), FIELD(list, List, length));
    asm_compare(a, reg(REG_A), FIELD(list, List, capacity));
    guard_specialty(c, IF_EQUAL);
    asm_move(a, reg(REG_B), FIELD(list, List, items));
    asm_add(a, FIELD(list, List, length), 1);
    store_reference(c, indexed(REG_B, REG_A, 3, 0), item, has_flag(c, CONSUME_B));
    return go_on_after_yield(c);
}

// And nothing unusual has happened to the frame.
static bool was_resumed_by(uint32_t state, FrameState exit) {
    return (state & ~(uint32_t)(FRAME_RUNS_AHEAD | FRAME_RETURNS_TO_JIT)) == (FRAME_IN_GENERATOR | exit);
}

static void unlink_generator(Compiler *c, GeneratorState state) {
    Assembler *a = c->a;
    asm_move(a, IN_GENERATOR(state), imm(state));
    asm_move(a, reg(REG_A), IN_GENERATOR(handled.outer));
    asm_move(a, FIELD(REG_THREAD, Thread, handled), reg(REG_A));
    unlink_frame(c);
    asm_move(a, FIELD(REG_FRAME, Frame, previous), imm(0));
}

// As `generator_end`. A loop is told of the end by VALUE_EMPTY in place of an item.
bool return_from_generator(Compiler *c, Term *result, uint32_t state) {
    bool ends_loop = was_resumed_by(state, EXIT_FOR) && is_constant(result, VALUE_NONE);
    if (!ends_loop && !was_resumed_by(state, EXIT_TO_C) && !was_resumed_by(state, EXIT_DELEGATE))
        return false;
    asm_move(c->a, reg(REG_A), IN_GENERATOR(origin_or_finalizer));
    asm_compute(c->a, DO_OR, reg(REG_A), IN_GENERATOR(handled.exception));
    guard_hard(c, IF_NOT_EQUAL);
    if (ends_loop) {
        asm_move(c->a, word_at(REG_NATIVE_STACK, 0), imm(VALUE_EMPTY));
    } else {
        pass_result(c, result);
    }
    unlink_generator(c, GENERATOR_FINISHED);
    asm_compute(c->a, DO_OR, IN_GENERATOR(header.flags), imm(OBJECT_FINALIZED));
    release_frame(c);
    leave_frame(c, state);
    return true;
}

bool lower_yield(Compiler *c) {
    uint32_t state = c->state.depth ? UINT32_MAX : expect_frame_state(c);
    bool is_delegate = was_resumed_by(state, EXIT_DELEGATE);
    if (!was_resumed_by(state, EXIT_FOR) && !was_resumed_by(state, EXIT_TO_C) && !is_delegate) return false;
    if ((state & FRAME_RUNS_AHEAD) && c->attempt < MOST_ATTEMPTS) {
        return state & FRAME_SKIPS ? skip_item(c, term_b(c))
                                   : gather_item(c, term_b(c), state & FRAME_GATHERS_NUMBERS);
    }
    Term *item = term_b(c);
    FOR_EACH_TERM(term, &c->state) make_value(c, term);
    store_reference(c, word_at(REG_NATIVE_STACK, 0), item, has_flag(c, CONSUME_B));
    consume_operands(c, level_of(c));
    sync_frames(c);

    unlink_generator(c, GENERATOR_SUSPENDED);
    if (is_delegate) {
        asm_move(c->a, reg(REG_A), word_at(REG_NATIVE_STACK, 0));
        asm_jump_to(c->a, ALWAYS, c->generation->routines.pass_up);
    } else {
        leave_frame(c, state);
    }
    return c->has_ended = true;
}
