// Bringing the frames in memory up to date.
//
// Every call of Python code begins inlined. It gets a real frame only when something may look for one; its
// callers then wait in memory, each with the address of the machine code that takes its result.
#include "jit/compiler.h"

static unsigned first_slot(const Level *level) { return level->base ? level->base : HEADER_WORDS; }
static Operand header_word(const Level *level, size_t offset) {
    return slot_memory(level->base + (unsigned)(offset / sizeof(Value)));
}

static void make_values(Compiler *c, const Level *level) {
    for (unsigned slot = first_slot(level); slot < level->end; slot++) {
        if (term_at(c, slot)) make_value(c, term_at(c, slot));
    }
}

void store_steps(Compiler *c) {
    if (c->state.uncounted_steps) asm_add(c->a, FIELD(REG_THREAD, Thread, steps), c->state.uncounted_steps);
    c->state.uncounted_steps = 0;
}

void store_constants(Compiler *c, Level *level) {
    const CodeBody *body = level_body(level);
    if (level->has_constants || body->owned_count == body->register_count) {
        level->has_constants = true;
        return;
    }
    level->has_constants = true;
    asm_move(c->a, reg(REG_A), WORD(body->initial_registers));
    for (unsigned i = body->owned_count; i < body->register_count; i += 2) {
        Operand place = slot_memory(first_register(level) + i);
        if (i + 1 < body->register_count) {
            asm_copy_pair(c->a, place, word_at(REG_A, i * (int64_t)sizeof(Value)));
        } else {
            asm_move(c->a, place, WORD(body->initial_registers[i]));
        }
    }
}

void sync_level(Compiler *c, Level *level) {
    make_values(c, level);
    for (unsigned slot = first_slot(level); slot < level->end; slot++) store_slot(c, slot);
    store_constants(c, level);
}

// All but the links, and the position. The level is in sync.
void write_header(Compiler *c, const Level *level, uint32_t state) {
    Assembler *a = c->a;
    asm_move(a, reg(REG_A), WORD(level->code));
    asm_move(a, header_word(level, offsetof(Frame, code)), reg(REG_A));
    asm_add(a, FIELD(REG_A, Object, refcount), 1);
    Operand globals = WORD(level->code->home);
    if (level->code->is_roaming) {
        asm_move(a, reg(REG_A), header_word(level, offsetof(Frame, function)));
        asm_move(a, reg(REG_A), FIELD(REG_A, Function, globals));
        globals = reg(REG_A);
    }
    asm_move(a, header_word(level, offsetof(Frame, globals)), globals);
    _Static_assert(offsetof(Frame, local_count) == offsetof(Frame, state) + sizeof state,
                   "one store sets both");
    asm_move(a, header_word(level, offsetof(Frame, state)),
             WORD(state | (uint64_t)level_body(level)->local_count << 32));
}

static void forget_volatile_facts(Term *term) {
    bool may_change =
        term->kind == TERM_TYPED && ((term->type->flags & TYPE_HEAP) || term->type == &module_type);
    if (may_change) forget_type(term);
}

// The state of `level` alone, once other code has run.
static void isolate_level(State *state, const Level *level, State *alone) {
    uint16_t copies[MOST_TERMS];
    memset(copies, 0, state->term_count * sizeof *copies);
    state_start(alone, level->code, level->at, 0);
    alone->levels[0].has_room = state->levels[0].has_room && !level->base;
    for (unsigned i = 0; i < level_body(level)->owned_count; i++) {
        Slot slot = state->slots[first_register(level) + i];
        if (slot.term && !copies[slot.term]) {
            copies[slot.term] = (uint16_t)alone->term_count;
            Term *copy = state_add_term(alone, TERM_ANY);
            *copy = state->terms[slot.term];
            copy->reg = copy->float_reg = NO_REG;
            copy->uses = 0;
            forget_volatile_facts(copy);
        }
        slot.term = copies[slot.term];
        if (slot.term) alone->terms[slot.term].owned = ++alone->terms[slot.term].uses;
        alone->slots[HEADER_WORDS + i] = slot;
    }
}

CodeOffset continuation_address(Compiler *c, const Level *level) {
    isolate_level(&c->state, level, &c->other);
    const Snapshot *state = take_snapshot(c, &c->other);
    CodeOffset jump = asm_code_address(c->a, REG_A);
    add_stub(c, (Stub){state, level->at, jump, .kind = STUB_RETURNED});
    return jump;
}

static void link_level(Compiler *c, const Level *level) {
    const Level *caller = level - 1;
    asm_move(c->a, header_word(caller, offsetof(Frame, at)), WORD(caller->at));
    if (caller->base) asm_address(c->a, REG_A, slot_memory(caller->base));
    asm_move(c->a, header_word(level, offsetof(Frame, previous)), reg(caller->base ? REG_A : REG_FRAME));
    continuation_address(c, caller);
    asm_move(c->a, header_word(level, offsetof(Frame, continuation)), reg(REG_A));
    store_slot(c, level->base + FUNCTION_WORD);
    store_slot(c, level->base + HELD_WORD);
    write_header(c, level, level->exit | FRAME_RETURNS_TO_JIT);
}

// Every slot below `end` is stored. Gives each its reference, and forgets it.
static void leave_slots_in_memory(Compiler *c, unsigned end) {
    State *state = &c->state;
    uint16_t leaving[MOST_TERMS];
    memset(leaving, 0, state->term_count * sizeof *leaving);
    FOR_EACH_SLOT(slot, state) leaving[state->slots[slot].term] += slot < end;
    FOR_EACH_TERM(term, state) {
        unsigned count = leaving[term - state->terms];
        if (!count) continue;
        set_owned(c, term, count == term->uses ? count : MAX(count, term->owned));
        term->owned -= count;
        if (count == term->uses) forget_registers(c, term);
    }
    FOR_EACH_SLOT(slot, state) {
        Term *term = term_at(c, slot);
        if (slot >= end || !term) continue;
        if (leaving[term - state->terms] == term->uses) {
            term->uses--;
            state->slots[slot].term = 0;
        } else {
            detach(c, slot);
            c->pinned = 0;
        }
        leaving[term - state->terms]--;
    }
}

// Changes to one count wait for each other, so a function that is in several frames should have but one.
static void merge_equal_constants(State *state) {
    FOR_EACH_SLOT(slot, state) {
        Term *term = term_in(state, slot);
        if (!term || term->kind != TERM_CONSTANT || !is_counted(term)) continue;
        FOR_EACH_TERM(first, state) {
            if (first == term) break;
            if (first->kind != TERM_CONSTANT || first->constant != term->constant ||
                first->version != term->version)
                continue;
            state->slots[slot].term = (uint16_t)(first - state->terms);
            first->uses++;
            first->owned += term->owned;
            term->owned = 0;
            term->uses--;
            break;
        }
    }
}

void make_frames_real(Compiler *c) {
    State *state = &c->state;
    if (state->depth == 0) return;
    c->pinned = 0;
    Level innermost = *level_of(c);
    Term *held = term_at(c, innermost.base + HELD_WORD);
    if (held) make_value(c, held);
    for (unsigned i = 0; i < state->depth; i++) make_values(c, &state->levels[i]);
    for (unsigned i = 0; i < state->depth; i++) sync_level(c, &state->levels[i]);
    for (unsigned i = 1; i <= state->depth; i++) link_level(c, &state->levels[i]);
    merge_equal_constants(state);
    leave_slots_in_memory(c, first_register(&innermost));

    Assembler *a = c->a;
    asm_address(a, REG_FRAME, slot_memory(innermost.base));
    asm_address(a, REG_STACK, word_at(REG_FRAME, level_body(&innermost)->frame_size));
    asm_move(a, FIELD(REG_THREAD, Thread, frame), reg(REG_FRAME));
    asm_move(a, FIELD(REG_THREAD, Thread, stack_top), reg(REG_STACK));
    asm_add(a, FIELD(REG_THREAD, Thread, calls_left), -(int64_t)state->depth);

    memmove(&state->slots[HEADER_WORDS], &state->slots[first_register(&innermost)],
            level_body(&innermost)->owned_count * sizeof(Slot));
    memset(&state->slots[FIRST_INLINED_SLOT], 0, MOST_FRAME_WORDS * sizeof(Slot));
    state->levels[0] = level_at(innermost.code, innermost.at, 0);
    state->levels[0].has_constants = innermost.has_constants;
    state->depth = 0;
    c->frame = NULL;
    c->is_side_path = true;  // From here on it makes no difference who the callers are.
}

void sync_frames(Compiler *c) {
    State *state = &c->state;
    drop_held(c);
    store_steps(c);
    FOR_EACH_TERM(term, state) make_value(c, term);
    FOR_EACH_TERM(term, state) set_owned(c, term, term->uses);
    sync_level(c, level_of(c));
    make_frames_real(c);
    asm_move(c->a, FIELD(REG_FRAME, Frame, at), WORD(instruction_of(c)));
}

void forget_what_may_change(Compiler *c) {
    evict(c, WORD_REGISTERS | FLOAT_REGISTERS);
    FOR_EACH_TERM(term, &c->state) forget_volatile_facts(term);
    c->trusts_heap = false;
    c->pinned = 0;
}
