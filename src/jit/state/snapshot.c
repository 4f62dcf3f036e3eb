// States in little room. A snapshot leaves out each slot that is as the interpreter would have it: in the real
// frame, one whose own unknown value is stored there; elsewhere, an unused one.
#include "jit/state/state.h"

typedef struct SavedSlot {
    uint32_t slot : 15, term : 15, memory : 2;
} SavedSlot;

// Followed by its levels, its terms and its slots.
struct Snapshot {
    uint16_t term_count, slot_count;
    uint8_t depth, blocks;
    bool may_be_stale;
    uint8_t unused;
    Level levels[];
};

Term *state_add_term(State *state, TermKind kind) {
    assert(state->term_count < MOST_TERMS);
    Term *term = &state->terms[state->term_count++];
    *term = (Term){.kind = kind, .reg = NO_REG, .float_reg = NO_REG};
    return term;
}

static void add_unknown(State *state, unsigned slot) {
    state->slots[slot] = (Slot){(uint16_t)state->term_count, MEMORY_STORED};
    Term *term = state_add_term(state, TERM_ANY);
    term->uses = term->owned = 1;
}

static void state_clear(State *state) {
    memset(state, 0, offsetof(State, terms));
    state->term_count = 1;
}

void state_start(State *state, Code *code, Instruction *at, RegisterSet live) {
    state_clear(state);
    state->levels[0] = (Level){.code = code, .at = at, .has_constants = true};
    for (unsigned i = 0; i < code->body->owned_count; i++) {
        if ((live >> i) & 1) {
            add_unknown(state, HEADER_WORDS + i);
        } else if (i < code->body->local_count) {
            state->slots[HEADER_WORDS + i].memory = MEMORY_STORED;
        }
    }
}

static bool is_implied(State *state, unsigned slot) {
    const Term *term = term_in(state, slot);
    if (slot >= FIRST_INLINED_SLOT) return !term && state->slots[slot].memory == MEMORY_HARMLESS;
    return term && term->kind == TERM_ANY && term->uses == 1 && term->owned == 1 && term->reg == NO_REG &&
           state->slots[slot].memory == MEMORY_STORED;
}

size_t snapshot_write(State *state, Snapshot *snapshot) {
    *snapshot = (Snapshot){.depth = (uint8_t)state->depth, .blocks = state->blocks, .may_be_stale = state->may_be_stale};
    memcpy(snapshot->levels, state->levels, (state->depth + 1) * sizeof(Level));
    Term *terms = (Term *)(snapshot->levels + state->depth + 1);
    SavedSlot slots[SLOT_COUNT];
    uint16_t numbers[MOST_TERMS];
    memset(numbers, 0, state->term_count * sizeof *numbers);
    FOR_EACH_SLOT(slot, state) {
        if (is_implied(state, slot)) continue;
        unsigned term = state->slots[slot].term;
        if (term && !numbers[term]) {
            terms[snapshot->term_count++] = state->terms[term];
            numbers[term] = snapshot->term_count;
        }
        slots[snapshot->slot_count++] = (SavedSlot){slot, numbers[term], state->slots[slot].memory};
    }
    char *end = (char *)(terms + snapshot->term_count);
    memcpy(end, slots, snapshot->slot_count * sizeof *slots);
    return (size_t)(end - (char *)snapshot) + snapshot->slot_count * sizeof *slots;
}

void snapshot_read(const Snapshot *snapshot, State *state) {
    state_clear(state);
    state->depth = snapshot->depth;
    state->blocks = snapshot->blocks;
    state->may_be_stale = snapshot->may_be_stale;
    memcpy(state->levels, snapshot->levels, (state->depth + 1) * sizeof(Level));
    const Term *terms = (const Term *)(snapshot->levels + state->depth + 1);
    for (unsigned i = 0; i < snapshot->term_count; i++) {
        Term *term = &state->terms[state->term_count++];
        *term = terms[i];
        if (term->reg != NO_REG) state->in_register[term->reg] = term;
        if (term->float_reg != NO_REG) state->in_register[term->float_reg] = term;
    }
    const SavedSlot *saved = (const SavedSlot *)(terms + snapshot->term_count), *end = saved + snapshot->slot_count;
    FOR_EACH_SLOT(slot, state) {
        if (saved < end && saved->slot == slot) {
            state->slots[slot] = (Slot){saved->term, saved->memory};
            saved++;
        } else if (slot < FIRST_INLINED_SLOT) {
            add_unknown(state, slot);
        }
    }
}

bool snapshot_has_same_calls(const Snapshot *snapshot, const State *state) {
    if (snapshot->depth != state->depth) return false;
    for (unsigned i = 0; i < state->depth; i++) {
        if (snapshot->levels[i].at != state->levels[i].at) return false;
        if (snapshot->levels[i + 1].exit != state->levels[i + 1].exit) return false;
    }
    return true;
}
