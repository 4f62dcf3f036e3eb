// States in little room. A snapshot leaves out each slot that is as the interpreter would have it: in the
// real frame, one whose own unknown value is stored there; elsewhere, an unused one.
#include "jit/state/state.h"

typedef struct SavedSlot {
    uint32_t slot : 15, term : 15, memory : 2;
} SavedSlot;

// Followed by its levels, its terms and its slots.
struct Snapshot {
    uint16_t term_count, slot_count;
    uint8_t depth, blocks;
    uint8_t uncounted_steps;
    bool may_be_stale : 1, is_patch : 1;
    Level levels[];
};

// Neighbouring snapshots are much alike, so most are kept as a patch: for each 8-byte word a byte, which is
// the number of an equal word in `base`, or else NEW_WORD followed by the word.
typedef struct Patch {
    uint64_t head;  // The snapshot's first word, with `is_patch` set.
    const uint64_t *base;
    uint8_t codes[];
} Patch;

enum { NEW_WORD = UINT8_MAX, WORD = sizeof(uint64_t) };
_Static_assert(sizeof(Snapshot) == WORD, "a patch starts as a snapshot does");

static size_t word_count(const Snapshot *snapshot) {
    size_t size = sizeof *snapshot + (snapshot->depth + 1U) * sizeof(Level) +
                  snapshot->term_count * sizeof(Term) + snapshot->slot_count * sizeof(SavedSlot);
    return ALIGN_UP(size, WORD) / WORD;
}

size_t snapshot_write_patch(const Snapshot *snapshot, const Snapshot *base, Snapshot *result) {
    const uint64_t *words = (const uint64_t *)snapshot, *known = (const uint64_t *)base;
    size_t count = word_count(snapshot), known_count = MIN(word_count(base), (size_t)NEW_WORD);
    Patch *patch = (Patch *)result;
    *patch = (Patch){words[0], known};
    result->is_patch = true;
    uint8_t *next = patch->codes;
    const uint8_t *limit = (const uint8_t *)patch + count * WORD / 2;
    for (size_t i = 1, guess = 1; i < count; i++) {
        if (next > limit) return 0;
        size_t found = guess;
        if (found >= known_count || known[found] != words[i]) {
            for (found = 0; found < known_count && known[found] != words[i];) found++;
        }
        guess = found < known_count ? found + 1 : guess + 1;
        *next++ = found < known_count ? (uint8_t)found : NEW_WORD;
        if (found == known_count) next = mempcpy(next, &words[i], WORD);
    }
    return (size_t)(next - (uint8_t *)patch);
}

// Of a patch, `room` receives the first `count` words.
static const Snapshot *expand(const Snapshot *snapshot, size_t count, uint64_t *room) {
    if (!snapshot->is_patch) return snapshot;
    const Patch *patch = (const Patch *)snapshot;
    const uint8_t *next = patch->codes;
    room[0] = patch->head;
    for (size_t i = 1; i < count; i++) {
        uint8_t code = *next++;
        memcpy(&room[i], code == NEW_WORD ? (const void *)next : &patch->base[code], WORD);
        if (code == NEW_WORD) next += WORD;
    }
    return (const Snapshot *)room;
}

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
    state->levels[0] = level_at(code, at, 0);
    state->levels[0].has_constants = true;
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
    *snapshot = (Snapshot){.depth = (uint8_t)state->depth,
                           .blocks = state->blocks,
                           .uncounted_steps = state->uncounted_steps,
                           .may_be_stale = state->may_be_stale};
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
    memset(end + snapshot->slot_count * sizeof *slots, 0, sizeof *slots);  // Pads the last word.
    return word_count(snapshot) * WORD;
}

void snapshot_read(const Snapshot *snapshot, State *state) {
    uint64_t room[LARGEST_SNAPSHOT / WORD];
    snapshot = expand(snapshot, word_count(snapshot), room);
    state_clear(state);
    state->depth = snapshot->depth;
    state->blocks = snapshot->blocks;
    state->uncounted_steps = snapshot->uncounted_steps;
    state->may_be_stale = snapshot->may_be_stale;
    memcpy(state->levels, snapshot->levels, (state->depth + 1) * sizeof(Level));
    const Term *terms = (const Term *)(snapshot->levels + state->depth + 1);
    for (unsigned i = 0; i < snapshot->term_count; i++) {
        Term *term = &state->terms[state->term_count++];
        *term = terms[i];
        if (term->reg != NO_REG) state->in_register[term->reg] = term;
        if (term->float_reg != NO_REG) state->in_register[term->float_reg] = term;
    }
    const SavedSlot *saved = (const SavedSlot *)(terms + snapshot->term_count),
                    *end = saved + snapshot->slot_count;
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
    uint64_t room[1 + MOST_LEVELS * sizeof(Level) / WORD];
    snapshot = expand(snapshot, 1 + (state->depth + 1) * sizeof(Level) / WORD, room);
    for (unsigned i = 0; i < state->depth; i++) {
        if (snapshot->levels[i].at != state->levels[i].at) return false;
        if (snapshot->levels[i + 1].exit != state->levels[i + 1].exit) return false;
    }
    return true;
}
