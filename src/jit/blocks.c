// Compiling a block: instruction after instruction, through jumps and into calls, until the way on is
// unknown.
#include "jit/lower/lower.h"

// One instruction adds at most a frame's worth of terms, and joining a version as many again.
enum { MOST_TERMS_BEFORE_INSTRUCTION = MOST_TERMS - 2 * MOST_FRAME_WORDS - LONGEST_LIST };
_Static_assert(MOST_TERMS_BEFORE_INSTRUCTION > SLOT_COUNT + 1, "a fresh state has room for an instruction");

// An instruction that has met too many kinds of object in one of its versions would do so in the others too.
static void skip_hopeless_guards(Compiler *c) {
    Site *site = site_of(level_of(c)->code, instruction_of(c));
    if (c->attempt == MOST_ATTEMPTS) site->flags |= SITE_IS_MEGAMORPHIC;
    if (site->flags & SITE_IS_MEGAMORPHIC) c->attempt = MAX(c->attempt, (unsigned)MOST_ATTEMPTS);
}

static void compile_instruction(Compiler *c) {
    if (c->t->vm->jit->options & JIT_DUMP) log_instruction(c->t, &c->state, asm_here(c->a));
    Opcode opcode = generic_opcode(instruction_of(c)->opcode);
    Lowering *lower = lowering_for(opcode);
    if (opcode == OP_GET_ATTRIBUTE || opcode == OP_SET_ATTRIBUTE || opcode == OP_LOAD_METHOD)
        skip_hopeless_guards(c);
    c->t->vm->jit->instructions_compiled++;
    c->lacks_sample = false;
    c->pinned = 0;
    if (c->t->vm->jit->options & JIT_CHAOS) fail_at_random(c);
    Level own = *level_of(c), caller = c->state.levels[c->state.depth - (c->state.depth > 0)];
    bool is_done = lower && c->attempt < ATTEMPT_GENERIC && lower(c);
    if (!is_done) {
        drop_held(c);
        if (c->lacks_sample && !c->is_fresh) return defer(c);
        call_interpreter(c);
    }
    if (!c->has_ended) drop_held(c);
    const Level *done = opcode == OP_RETURN || opcode == OP_MAKE_GENERATOR ? &caller : &own;
    c->just_done = done->code == level_of(c)->code ? done->at : NULL;
    c->attempt = 0;
    c->is_fresh = false;
}

// `may_join` is false when the block starts again at an instruction that it has already been through.
static void compile_block(Compiler *c, bool may_join) {
    for (; !c->has_ended && !c->has_failed; may_join = true) {
        c->has_failed |= !generation_has_room(c->t, c->generation);
        if (may_join) {
            leave_if_stale(c);
            bool is_merge = site_of(level_of(c)->code, instruction_of(c))->flags & SITE_IS_MERGE;
            bool should_join = is_merge || c->is_side_path;
            c->is_side_path = false;
            if (should_join && join_or_add_version(c)) return;
        }
        if (c->state.term_count > MOST_TERMS_BEFORE_INSTRUCTION) return defer(c);
        c->is_side_path = c->attempt > 0;
        compile_instruction(c);
    }
}

static Compiler *start_compiler(Thread *t) {
    Jit *jit = t->vm->jit;
    if (!jit->compiler) jit->compiler = memory_allocate(t, sizeof(Compiler));
    Compiler *c = jit->compiler;
    if (!c) return NULL;
    memset(c, 0, offsetof(Compiler, samples));
    c->t = t;
    c->generation = jit->current;
    c->generation->arena.allocator = &t->allocator;
    c->a = &c->generation->code;
    c->frame = t->frame;
    c->is_fresh = c->trusts_heap = true;
    return c;
}

static void take_samples(Compiler *c, Suspension *suspension) {
    read_terms(c->t, &c->state, suspension, c->samples);
    FOR_EACH_TERM(term, &c->state) {
        if (term->kind >= TERM_DOUBLE) *sample_place(c, term) = VALUE_EMPTY;
    }
}

// Half a block may have been recorded as a version, so a failure takes the whole generation with it.
static bool has_succeeded(Thread *t, const Compiler *c) {
    if (c && !c->has_failed && !error_pending(t)) return true;
    error_clear(t);
    jit_discard(t, "there is no memory for more");
    return false;
}

static void note_block(Compiler *c, const Level *level, CodeOffset start) {
    if (c->t->vm->jit->options & (JIT_DUMP | JIT_PERF)) log_block(c->t, c->generation, level, start);
}

CodeOffset compile_entry(Thread *t, Instruction *at) {
    Compiler *c = start_compiler(t);
    if (!c) return has_succeeded(t, c);
    Code *code = t->frame->code;
    state_start(&c->state, code, at, live_registers(t, code, at));
    take_samples(c, NULL);
    Level first = *level_of(c);
    CodeOffset start = asm_here(c->a);
    c->is_side_path = true;
    compile_block(c, true);
    if (!has_succeeded(t, c)) return 0;
    note_block(c, &first, start);
    return site_of(code, at)->entry = start;
}

// The first way out of a block to be taken can follow on from it with no jump, if nothing lies between.
static bool remove_jump(Compiler *c, size_t index) {
    Stub *stub = &c->generation->stubs[index];
    Stub *twin = stub->lead == LEADS_FROM_BRANCH      ? stub + 1
                 : stub->lead == LEADS_FROM_OTHERWISE ? stub - 1
                                                      : NULL;
    bool is_first = twin && twin->lead != LEADS_FROM_GUARD;
    const Stub *last = stub->lead == LEADS_FROM_BRANCH ? twin : stub;
    bool is_at_end = stub->lead != LEADS_FROM_GUARD && last->jump == asm_here(c->a);
    if (is_at_end && last != stub) {
        asm_invert(c->a, stub->jump);
        twin->jump = stub->jump;
        asm_aim(c->a, twin->jump, stub_offset(index + 1));
    }
    if (is_first) {
        twin->lead = LEADS_FROM_GUARD;
        twin->patience = stub_patience(c);
    }
    if (is_at_end) c->a->ends[SECTION_HOT] -= JUMP_SIZE;
    return is_at_end;
}

static void forget_error(Thread *t) { error_clear(t); }

// Returns whether the block is at a new instruction.
static bool take_up(Compiler *c, const Stub *stub, const Suspension *suspension) {
    switch (stub->kind) {
        case STUB_RETURNED: {
            Term *result = result_or_finish(c, false);
            *sample_place(c, result) = suspension->registers[REG_A];
            c->just_done = stub->at;
            take_result(c, result);
            drop_held(c);
            c->is_side_path = true;  // Or each copy of an inlined caller would go on in a copy of its own.
            return true;
        }
        case STUB_LOOP_END:
        case STUB_ITERATOR_END:
            c->just_done = stub->at;
            end_loop(c);
            return true;
        case STUB_STALE:
            sync_frames(c);
            asm_move(c->a, FIELD(REG_FRAME, Frame, at), WORD(stub->at + stub->just_done));
            asm_move(c->a, reg(REG_A), WORD(stub->at));
            asm_move(c->a, reg(REG_B), imm(0));
            asm_jump_to(c->a, ALWAYS, c->generation->routines.dispatch);
            return c->has_ended = true;
        case STUB_RETRY: call_preserving(c, forget_error); break;
        default: break;
    }
    c->attempt = stub->attempt;
    return stub->lead != LEADS_FROM_END && stub->attempt == 0;
}

CodeOffset compile_stub(Thread *t, size_t index, Suspension *suspension) {
    Compiler *c = start_compiler(t);
    Stub stub = c->generation->stubs[index];
    snapshot_read(stub.state, &c->state);
    level_of(c)->at = stub.at;
    Level first = *level_of(c);
    take_samples(c, suspension);
    bool follows_on = remove_jump(c, index);
    CodeOffset start = asm_here(c->a);
    c->held_count = HOLDING_SLOTS;
    drop_held(c);
    compile_block(c, take_up(c, &stub, suspension));
    if (!has_succeeded(t, c)) return 0;

    if (!follows_on && c->joined && asm_here(c->a) == start + JUMP_SIZE) start = c->joined;
    if (!follows_on) asm_aim(c->a, stub.jump, start);
    asm_replace_call_with_jump(c->a, stub_offset(index), start);
    note_block(c, &first, start);
    return start;
}
