// The ways into and out of machine code.
//
// While it runs the thread is quiet: its frames may be out of date, so no Python code can start, and an
// object with a finaliser waits to die. Machine code ends the quiet around a call that may do anything.
#include "jit/compiler.h"
#include "vm/handlers/calls.h"
#include "vm/handlers/iteration.h"
#include "vm/handlers/special_methods.h"
#include "vm/monitoring/monitoring.h"
#include "vm/vm.h"

enum {
    SAMPLE_PERIOD = 64,
    HOT_BODY = 24 * SAMPLE_PERIOD,  // Calls and loop turns, before any of a function is compiled.
    HOT_SITE = SAMPLE_PERIOD,
    MOST_DOUBLINGS = 10,  // Each discard makes the JIT wait twice as long.
};

// How many instructions may have been compiled by now. Beyond the early ones, compiling takes a few
// hundredths of the time, so that a large program with no hot spot is not slowed down. What is reached most
// often is first to get its turn.
static bool is_within_budget(const Thread *t) {
    enum { STEPS_FOR_EARLY = 64, STEPS_FOR_LATE = 512 };
    const Jit *jit = t->vm->jit;
    uint64_t steps = vm_steps_used(t->vm);
    uint64_t budget = MIN(steps / STEPS_FOR_EARLY, (uint64_t)EARLY_INSTRUCTIONS) + steps / STEPS_FOR_LATE;
    return jit->instructions_compiled <= budget || (jit->options & JIT_EAGER);
}

// Machine code reads the names of a module as globals, and expects that nobody has been at a new frame's
// locals.
static bool is_usual(const Frame *frame, const Instruction *at) {
    if ((frame->state & FRAME_HAS_NAMESPACE) && frame->held != frame->globals) return false;
    return !(frame->state & FRAME_HAS_OBJECT) || at != frame->code->body->instructions;
}

static NOINLINE CodeOffset warm_up(Thread *t, Instruction *at, unsigned times) {
    Code *code = t->frame->code;
    CodeBody *body = code->body;
    const Jit *jit = t->vm->jit;
    bool is_eager = jit && (jit->options & JIT_EAGER);
    if (!body->native) {
        uint32_t threshold = (uint32_t)HOT_BODY
                             << MIN(jit ? jit->discard_count : 0, (unsigned)MOST_DOUBLINGS);
        body->heat += times;
        if (body->heat < threshold && !is_eager) return 0;
        body->heat = 0;
        jit = jit_state(t);
        if (!jit || (jit->options & JIT_OFF) || !can_compile(code) || t->vm->finalizing) return 0;
        Generation *generation = generation_current(t);
        if (!generation || !native_body(t, generation, code)) {
            error_clear(t);
            return 0;
        }
    }
    Site *site = site_of(code, at);
    site->hits = (uint16_t)MIN(site->hits + times, (unsigned)HOT_SITE);
    return (site->hits == HOT_SITE || is_eager) && is_within_budget(t) ? compile_entry(t, at) : 0;
}

// Where the machine code for `t->frame` at `at` is; 0 if the interpreter has to run it.
static ALWAYS_INLINE CodeOffset find_entry(Thread *t, Instruction *at, unsigned times) {
    Frame *frame = t->frame;
    frame->state &= ~(uint32_t)FRAME_STALE;
    if (unlikely(!is_usual(frame, at))) return 0;
    CodeOffset entry = frame->code->body->native ? site_of(frame->code, at)->entry : 0;
    return likely(entry) ? entry : warm_up(t, at, times);
}

// Does what signals ask for, until there is an instruction to run or the loop is to be left.
static Instruction *follow_signals(Thread *t, Instruction *at) {
    while (is_signal(at) && at->opcode < OP_RETURN_TO_JIT) {
        at = at->opcode >= OP_SAMPLE ? t->resume_at : vm_step(t, t->frame, at);
    }
    return at;
}

static ALWAYS_INLINE void end_quiet(Thread *t) {
    t->is_quiet = false;
    if (likely(!t->vm->jit->postponed_count)) return;
    // A finaliser may use these two places for itself.
    Value result = t->result;
    Instruction *resume_at = t->resume_at;
    perform_postponed_rites(t);
    t->result = result;
    t->resume_at = resume_at;
}

static const uint8_t *leave_for(Thread *t, const Generation *generation, Instruction *at) {
    t->resume_at = at;
    return code_at(generation, generation->routines.leave);
}

// What the interpreter does once the call that the frame's saved instruction made has given `result`.
static Instruction *finish_instruction(Thread *t, Value result) {
    Frame *frame = t->frame;
    Instruction *at = frame->at;
    Opcode opcode = monitored_opcode(frame->code->body, at);  // The call may have turned tracing on.
    switch (opcode) {
        case OP_FOR_NEXT: return finish_for_next(t, frame, at, result);
        case OP_DELEGATE: return deliver(t, EXIT_DELEGATE, VALUE_EMPTY, result);
        case OP_SET_ATTRIBUTE:
        case OP_SET_ITEM: return finish_if(frame, at, succeeded(result));
        case OP_CALL:
        case OP_CALL_KEYWORDS: return finish_borrowing_call(frame, at, result);
        default: break;
    }
    return tests_for_truth(opcode) ? finish_test(frame, at, is_true_steal(t, result))
                                   : finish_with(frame, at, result);
}

// `continuation`, unless NULL, takes the result of a frame that `caller` may just have started.
static const uint8_t *dispatch(Thread *t, Generation *generation, Instruction *at, void *continuation,
                               const Frame *caller) {
    if (at == SIGNAL(ENTER_JIT)) at = t->resume_at;
    Frame *frame = t->frame;
    bool is_plain_call = continuation && frame->previous == caller &&
                         (frame->state == EXIT_STORE || frame->state == EXIT_INIT);
    if (is_plain_call && !generation->is_discarded) {
        frame->state |= FRAME_RETURNS_TO_JIT;
        frame->continuation = continuation;
    }
    end_quiet(t);
    if (unlikely(is_signal(at))) at = follow_signals(t, at);
    bool has_returned = at->opcode == OP_RETURN_TO_JIT;
    CodeOffset entry = generation->is_discarded ? 0
                       : has_returned           ? generation->routines.take_result
                       : is_signal(at)          ? 0
                                                : find_entry(t, at, 1);
    // The address of a continuation is not to be replaced by the signal.
    if (!entry && has_returned) return leave_for(t, generation, finish_instruction(t, t->result));
    if (!entry) return leave_for(t, generation, at);
    t->is_quiet = true;
    return code_at(generation, entry);
}

static const uint8_t *finish(Thread *t, Generation *generation, Value result) {
    end_quiet(t);
    return dispatch(t, generation, finish_instruction(t, result), NULL, NULL);
}

// The generator that yielded `item` has been suspended, and the innermost frame was delegating to it.
static const uint8_t *pass_up(Thread *t, Generation *generation, Value item) {
    const Frame *outermost = suspend_chain(t, t->frame, GENERATOR_DELEGATING);
    t->result = item;
    if (frame_exit(outermost) == EXIT_TO_C) return leave_for(t, generation, SIGNAL(LEAVE));
    if (!has_continuation(outermost) || t->vm->jit->postponed_count) return finish(t, generation, item);
    t->resume_at = outermost->continuation;
    return code_at(generation, generation->routines.take_result);
}

static const uint8_t *hand_over(Thread *t, Generation *generation, const Stub *stub, Suspension *suspension) {
    State *state = &t->vm->jit->compiler->state;
    snapshot_read(stub->state, state);
    state->levels[state->depth].at = stub->at;
    if (t->vm->jit->options & JIT_LOG) log_stub(t, stub, &state->levels[state->depth]);
    if (stub->kind == STUB_RETRY) error_clear(t);
    bool raises = !restore_frames(t, state, suspension) || stub->kind == STUB_RAISE;
    if (!raises && stub->kind == STUB_STALE) t->frame->at += stub->just_done;
    if (raises || stub->kind == STUB_STALE)
        return dispatch(t, generation, raises ? SIGNAL(UNWIND) : stub->at, NULL, NULL);
    if (stub->kind == STUB_ITERATOR_END) return finish(t, generation, VALUE_EMPTY);
    // Going straight back to machine code might lead straight here again.
    end_quiet(t);
    t->until_sample = 0;
    return leave_for(t, generation, stub->at);
}

static void reach_stub(Thread *t, Suspension *suspension) {
    Generation *generation = suspension->activation.owner;
    size_t index = (size_t)(suspension->resume - code_at(generation, stub_offset(1))) / JUMP_SIZE;
    Stub *stub = &generation->stubs[index];
    bool is_stale_return = stub->kind == STUB_RETURNED && (t->frame->state & FRAME_STALE);
    if (stub->patience) {
        stub->patience--;
    } else if (stub->kind < STUB_INTERPRET && !generation->is_discarded && !is_stale_return) {
        if (stub->kind == STUB_RETRY) error_clear(t);
        CodeOffset block = compile_stub(t, index, suspension);
        suspension->resume = code_at(generation, block);
        if (block) return;
        stub = &generation->stubs[index];
    }
    const uint8_t *next = stub->kind == STUB_RETURNED ? finish(t, generation, suspension->registers[REG_A])
                                                      : hand_over(t, generation, stub, suspension);
    suspension->registers[REG_A] = (uintptr_t)next;
    suspension->resume = code_at(generation, generation->routines.resume);
}

// Calls `function(t, generation, REG_A, REG_B, frame)`, and goes to the machine code that it returns.
static CodeOffset write_router(Assembler *a, const void *function, CodeOffset resume) {
    CodeOffset start = asm_here(a);
    const Operand arguments[] = {reg(REG_THREAD), FIELD(REG_NATIVE_STACK, Activation, owner), reg(REG_A),
                                 reg(REG_B), reg(REG_FRAME)};
    for (size_t i = 0; i < COUNT_OF(arguments); i++) asm_move(a, reg(argument_registers[i]), arguments[i]);
    asm_call(a, function);
    asm_jump_to(a, ALWAYS, resume);
    return start;
}

void write_routines(Generation *generation) {
    Assembler *a = &generation->code;
    Routines *routines = &generation->routines;
    routines->enter = asm_enter_routine(a);
    routines->resume = asm_here(a);
    asm_move(a, reg(REG_FRAME), FIELD(REG_THREAD, Thread, frame));
    asm_move(a, reg(REG_STACK), FIELD(REG_THREAD, Thread, stack_top));
    asm_jump_through(a, reg(REG_A));
    routines->take_result = asm_here(a);
    asm_move(a, reg(REG_A), FIELD(REG_THREAD, Thread, result));
    asm_jump_through(a, FIELD(REG_THREAD, Thread, resume_at));
    routines->leave = asm_leave_routine(a);
    routines->stub = asm_stub_routine(a, reach_stub);
    routines->preserving[false] = asm_preserving_routine(a, false);
    routines->preserving[true] = asm_preserving_routine(a, true);
    routines->dispatch = write_router(a, dispatch, routines->resume);
    routines->finish = write_router(a, finish, routines->resume);
    routines->pass_up = write_router(a, pass_up, routines->resume);
}

// Varying the period keeps a loop with a fixed pattern of calls from always being seen at the same place.
static void schedule_sample(Thread *t) {
    Jit *jit = t->vm->jit;
    unsigned options = jit ? jit->options : 0;
    uint64_t noise = t->steps * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    t->until_sample = SAMPLE_PERIOD / 2 + (int)(noise % SAMPLE_PERIOD);
    if (jit && !is_within_budget(t)) t->until_sample *= 16;
    if (options & JIT_EAGER) t->until_sample = 0;
    if (options & JIT_OFF) t->until_sample = INT32_MAX;
}

static ALWAYS_INLINE Instruction *run(Thread *t, Generation *generation, CodeOffset start) {
    generation->activations++;
    t->is_quiet = true;
    ((EnterRoutine)code_at(generation, generation->routines.enter))(t, code_at(generation, start),
                                                                    generation);
    generation->activations--;
    end_quiet(t);
    return t->resume_at;
}

static NOINLINE Instruction *run_if_hot(Thread *t, Instruction *at, unsigned times) {
    CodeOffset entry = is_signal(at) ? 0 : find_entry(t, at, times);
    return entry ? run(t, t->vm->jit->current, entry) : at;
}

Instruction *jit_sample(Thread *t, Instruction *at) {
    schedule_sample(t);
    if (t->vm->jit) discard_if_abandoned(t);
    if (t->vm->jit && (t->vm->jit->options & JIT_LOG)) log_sample(&(Level){.code = t->frame->code, .at = at});
    return run_if_hot(t, at, SAMPLE_PERIOD);
}

Instruction *jit_enter(Thread *t, Instruction *at) {
    const Frame *frame = t->frame;
    bool is_plain =
        !is_signal(at) && !(frame->state & (FRAME_STALE | FRAME_HAS_OBJECT | FRAME_HAS_NAMESPACE));
    CodeOffset entry = likely(is_plain) ? site_of(frame->code, at)->entry : 0;
    return likely(entry) ? run(t, t->vm->jit->current, entry) : run_if_hot(t, at, 1);
}

Instruction *jit_return(Thread *t) {
    return run(t, t->vm->jit->current, t->vm->jit->current->routines.take_result);
}
