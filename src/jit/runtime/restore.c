// From the state of machine code back to the frames of the interpreter.
#include "jit/runtime/runtime.h"
#include "model/shape.h"

static Value *slot_place(Thread *t, Suspension *suspension, unsigned slot) {
    if (slot < FIRST_INLINED_SLOT) return (Value *)t->frame + slot;
    if (slot < FIRST_SCRATCH_SLOT) return (Value *)t->stack_top + (slot - FIRST_INLINED_SLOT);
    return &suspension->activation.scratch[slot - FIRST_SCRATCH_SLOT];
}

void read_terms(Thread *t, State *state, Suspension *suspension, Value *words) {
    memset(words, 0, state->term_count * sizeof *words);
    FOR_EACH_SLOT(slot, state) {
        Slot at = state->slots[slot];
        if (at.term && at.memory == MEMORY_STORED) words[at.term] = *slot_place(t, suspension, slot);
    }
    FOR_EACH_TERM(term, state) {
        Reg holder = term->kind == TERM_DOUBLE ? term->float_reg : term->reg;
        if (holder != NO_REG) words[term - state->terms] = suspension->registers[holder];
        if (term->kind == TERM_CONSTANT) words[term - state->terms] = term->constant;
    }
}

// The memory limit is enforced by the next allocation that can fail.
Value box_without_fail(Thread *t, double d) {
    memory_exempt_begin(t);
    Value boxed = float_new(t, d);
    memory_exempt_end(t);
    return boxed;
}

// An object with a header and no more, so that others can point to it before it is filled.
static Value allocate_virtual(Thread *t, const Term *term) {
    Object *object = object_new_raw(t, term->type, POOL_CONTAINERS, virtual_size(term));
    if (!object) return VALUE_ERROR;
    if (is_virtual_tuple(term)) {
        ((Tuple *)object)->length = term->shape;
    } else {
        object_set_shape(object, term->shape);
    }
    retain(as_value(term->type));
    object_track(object);
    return as_value(object);
}

// Gives each term a Value, with a reference for each of its slots. One that cannot be made becomes None.
static bool realize_terms(Thread *t, State *state, Value *words) {
    bool has_all = true;
    memory_exempt_begin(t);
    FOR_EACH_TERM(term, state) {
        Value *word = &words[term - state->terms];
        if (term->kind >= TERM_DOUBLE) {
            double d;
            memcpy(&d, word, sizeof d);
            *word = term->kind == TERM_DOUBLE ? float_new(t, d) : allocate_virtual(t, term);
            term->owned = 1;
            has_all &= *word != VALUE_ERROR;
            if (!*word) *word = VALUE_NONE;
        }
        if (is_object(*word) && as_object(*word)->refcount >= 0)
            as_object(*word)->refcount += term->uses - term->owned;
    }
    memory_exempt_end(t);
    return has_all;
}

static void fill_virtuals(State *state, const Value *words) {
    FOR_EACH_TERM(term, state) {
        Value object = words[term - state->terms];
        if (term->kind != TERM_VIRTUAL || object == VALUE_NONE) continue;
        for (unsigned i = 0; i < virtual_field_count(term); i++) {
            Slot *field = &state->slots[block_start(term->block) + i];
            *(Value *)(object + (Value)virtual_field_offset(term, i)) = words[field->term];
            field->term = 0;
        }
    }
}

static void restore_level(Thread *t, State *state, const Level *level, Frame *frame, const Value *words) {
    const CodeBody *body = level_body(level);
    for (unsigned i = 0; i < body->owned_count; i++)
        frame->registers[i] = words[state->slots[first_register(level) + i].term];
    for (unsigned i = body->owned_count; i < body->register_count; i++)
        frame->registers[i] = body->initial_registers[i];
    frame->at = level->at;
    if (level == state->levels) return;

    frame->function = words[state->slots[level->base + FUNCTION_WORD].term];
    frame->held = words[state->slots[level->base + HELD_WORD].term];
    frame->code = as_code(retain(as_value(level->code)));
    frame->globals = as_function(frame->function)->globals;
    frame->state = level->exit;
    frame->local_count = body->local_count;
    t->stack_top += body->frame_size;
    frame_link(t, frame);
}

bool restore_frames(Thread *t, State *state, Suspension *suspension) {
    Value words[MOST_TERMS];
    t->steps += state->uncounted_steps;
    read_terms(t, state, suspension, words);
    bool has_all = realize_terms(t, state, words);
    fill_virtuals(state, words);
    for (unsigned i = 0; i <= state->depth; i++) {
        restore_level(t, state, &state->levels[i], i ? (Frame *)t->stack_top : t->frame, words);
    }
    for (unsigned slot = FIRST_SCRATCH_SLOT; slot < SLOT_COUNT; slot++)
        release(words[state->slots[slot].term]);
    return has_all;
}
