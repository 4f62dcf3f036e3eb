// The life of a generation of machine code, and of the JIT's own state.
#include "jit/compiler.h"
#include "model/heap/pools.h"

enum { ROOM_FOR_ONE_INSTRUCTION = 64 << 10, CHARGE_UNIT = 32 << 10, RESTING_PERIOD = 4 * CHARGE_UNIT };

Jit *jit_state(Thread *t) {
    if (t->vm->jit) return t->vm->jit;
    Value pending = error_take(t);
    memory_exempt_begin(t);
    t->vm->jit = memory_allocate_zeroed(t, sizeof(Jit));
    memory_exempt_end(t);
    error_restore_steal(t, pending);
    return t->vm->jit;
}

bool jit_configure(Thread *t, const char *options) {
    static const struct {
        const char *word;
        unsigned option;
    } words[] = {{"on", 0},        {"off", JIT_OFF},   {"eager", JIT_EAGER}, {"chaos", JIT_CHAOS},
                 {"log", JIT_LOG}, {"dump", JIT_DUMP}, {"perf", JIT_PERF}};
    Jit *jit = jit_state(t);
    if (!jit) return false;
    jit_discard(t, "its options changed");
    jit->options = 0;
    for (size_t size, i; *options; options += size + (options[size] == ',')) {
        size = strcspn(options, ",");
        for (i = 0; i < COUNT_OF(words) && !span_equals(span_from_c(words[i].word), (Span){options, size});)
            i++;
        if (i == COUNT_OF(words)) return false;
        jit->options |= words[i].option;
    }
    t->until_sample = 0;
    return true;
}

Generation *generation_current(Thread *t) {
    Jit *jit = t->vm->jit;
    if (jit->current) return jit->current;
    generations_free_unused(t);
    Generation *generation = memory_allocate_zeroed(t, sizeof *generation);
    if (generation) generation->memory = code_memory_open(t, &generation->code);
    if (!generation || !generation->memory) {
        if (!error_pending(t)) jit->options |= JIT_OFF;
        error_clear(t);
        memory_free(generation);
        return NULL;
    }
    write_routines(generation);
    return jit->current = generation;
}

CodeOffset stub_offset(size_t index) {
    return (CodeOffset)(SECTION_STUBS * (size_t)SECTION_SIZE + index * JUMP_SIZE);
}

static size_t size_of_tables(const Generation *generation) {
    return generation->arena.size + generation->stub_capacity * sizeof(Stub);
}

size_t jit_heap_size(const VM *vm) {
    const Jit *jit = vm->jit;
    if (!jit) return 0;
    size_t size = (jit->compiler ? sizeof(Compiler) : 0) + (jit->current ? size_of_tables(jit->current) : 0);
    for (const Generation *old = jit->discarded; old; old = old->older) size += size_of_tables(old);
    return size;
}

bool generation_has_room(Thread *t, Generation *generation) {
    size_t used = 0;
    for (size_t section = 0; section < SECTION_COUNT; section++) {
        size_t size = generation->code.ends[section] - section * SECTION_SIZE;
        if (size > SECTION_SIZE - ROOM_FOR_ONE_INSTRUCTION) return false;
        used += size;
    }
    if (used < generation->charged) return true;
    // Most of a limit is for the program.
    bool is_greedy = generation->charged &&
                     generation->charged + size_of_tables(generation) > t->vm->heap.pools->limit / 8;
    if (is_greedy || !memory_charge(t, CHARGE_UNIT)) return false;
    generation->charged += CHARGE_UNIT;
    if (generation->charged % RESTING_PERIOD == 0) code_memory_rest(&generation->code);
    return true;
}

bool can_compile(const Code *code) {
    const CodeBody *body = code->body;
    if (!body || body->frame_size > INLINING_ROOM) return false;
    for (const Instruction *at = body->instructions;
         body->monitor && at < body->instructions + body->instruction_units; at += at->units) {
        if (at->opcode == OP_MONITORED) return false;
    }
    return true;
}

NativeBody *native_body(Thread *t, Generation *generation, Code *code) {
    CodeBody *body = code->body;
    if (body->native) return body->native;
    generation->arena.allocator = &t->allocator;
    NativeBody *native =
        arena_allocate(&generation->arena, sizeof *native + body->instruction_units * sizeof(Site));
    if (!native) return NULL;
    native->code = as_code(retain(as_value(code)));
    native->next = generation->bodies;
    generation->body_count++;
    find_merges(body, native);
    return body->native = generation->bodies = native;
}

// Machine code looks at the flag when a call comes back, and no frame returns to it directly any more.
static void evict_frames(const VM *vm) {
    for (const Thread *thread = vm->main_thread; thread; thread = thread->next) {
        for (Frame *frame = thread->frame; frame; frame = frame->previous) {
            frame->state = (frame->state | FRAME_STALE) & ~(uint32_t)FRAME_RETURNS_TO_JIT;
        }
    }
}

void jit_discard(Thread *t, const char *reason) {
    Jit *jit = t->vm->jit;
    Generation *generation = jit ? jit->current : NULL;
    if (!generation) return;
    if (jit->options & JIT_LOG) log_discard(t, reason);
    for (NativeBody *native = generation->bodies; native; native = native->next) {
        native->code->body->native = NULL;
        native->code->body->heat = 0;
    }
    unwatch_all(generation);
    evict_frames(t->vm);
    generation->is_discarded = true;
    generation->older = jit->discarded;
    jit->discarded = generation;
    jit->current = NULL;
    jit->discard_count++;
}

static void generation_free(Thread *t, Generation *generation) {
    resource_release(t->vm, generation->memory);
    memory_refund(t->vm, generation->charged);
    memory_free(generation->stubs);
    release(generation->kept);
    for (NativeBody *native = generation->bodies; native; native = native->next)
        release(as_value(native->code));
    generation->arena.allocator = &t->allocator;
    arena_free(&generation->arena);
    memory_free(generation);
}

void generations_free_unused(Thread *t) {
    Generation **link = &t->vm->jit->discarded;
    while (*link) {
        Generation *generation = *link;
        if (generation->activations) {
            link = &generation->older;
        } else {
            *link = generation->older;
            generation_free(t, generation);
            link = &t->vm->jit->discarded;  // Releasing code may have run Python code.
        }
    }
}

// Nothing was wrong with it, so the JIT waits no longer than before.
static void start_afresh(Thread *t, const char *reason) {
    unsigned discard_count = t->vm->jit->discard_count;
    jit_discard(t, reason);
    t->vm->jit->discard_count = discard_count;
}

void discard_if_abandoned(Thread *t) {
    enum { FEWEST_BODIES = 128 };
    Generation *generation = t->vm->jit->current;
    if (!generation || generation->body_count < FEWEST_BODIES + generation->next_review) return;
    generation->next_review = generation->body_count + generation->body_count / 4;
    size_t abandoned = 0;
    for (const NativeBody *native = generation->bodies; native; native = native->next)
        abandoned += native->code->header.refcount == 1;
    if (abandoned > generation->body_count / 4) start_afresh(t, "the program has let go of much of its code");
}

void jit_rest(Thread *t) {
    if (!t->vm->jit) return;
    start_afresh(t, "the interpreter is at rest");
    generations_free_unused(t);
}

void jit_finish(Thread *t) {
    Jit *jit = t->vm->jit;
    if (!jit) return;
    jit_rest(t);
    memory_free(jit->compiler);
    memory_free(jit->postponed);
    memory_free(jit);
    t->vm->jit = NULL;
}
