// Where paths meet. An instruction has a few versions, each compiled for what was known on one way to it.
//
// A path joins a version that assumes no more than it knows, unless too much knowledge would be lost. So the
// first turn of a loop is compiled on its own, and the later ones get a version in which their guards are
// already passed and their variables are in registers.
#include "jit/compiler.h"

enum {
    NO_MATCH = 1 << 20,
    GREAT_LOSS = 10,     // An allocation, or a call that can no longer be inlined.
    MOST_VERSIONS = 8,   // The next one assumes nothing, so that any path can join it.
    SPARE_VERSIONS = 2,  // Of a loop, after that one. Without them, what enters there would never leave it.
};

static bool is_spare(unsigned version_count) {
    return version_count > MOST_VERSIONS && version_count <= MOST_VERSIONS + SPARE_VERSIONS;
}

// The loss that a path accepts rather than add to this many versions.
static unsigned tolerance(unsigned version_count, bool is_loop) {
    static const unsigned in_loop[] = {0, 0, 1, 3, 6, 9, 19, 39}, elsewhere[] = {0, 3, 6, 9, 9, 9, 9, 19};
    if (version_count < MOST_VERSIONS) return (is_loop ? in_loop : elsewhere)[version_count];
    return is_loop && is_spare(version_count) ? in_loop[3] : NO_MATCH - 1;
}

static bool is_small_float_term(const Term *term) {
    return term->kind == TERM_FLOAT || (term->kind == TERM_CONSTANT && is_small_float(term->constant));
}

static bool is_same_object_kind(const Term *wanted, const Term *have) {
    return have->type == wanted->type && have->shape == wanted->shape && have->version == wanted->version;
}

// A constant of `wanted` may be long dead, so it is only ever compared.
static bool satisfies(const Term *wanted, const Term *have) {
    if (wanted->float_reg != NO_REG && known_type(have) != &float_type) return false;
    switch (wanted->kind) {
        case TERM_ANY: return true;
        case TERM_BOUND: return have->kind != TERM_ANY;
        case TERM_OBJECT:
            if (have->kind == TERM_CONSTANT) return is_pointer(have->constant);
            return have->kind == TERM_VIRTUAL || (have->kind >= TERM_OBJECT && have->kind <= TERM_BOOL);
        case TERM_TYPED:
            if (have->kind == TERM_TYPED) return is_same_object_kind(wanted, have);
            if (have->kind == TERM_CONSTANT)
                return is_pointer(have->constant) && known_type(have) == wanted->type;
            if (have->kind != TERM_VIRTUAL || have->type != wanted->type) return false;
            return have->version == wanted->version &&
                   (is_virtual_tuple(have) || have->shape == wanted->shape);
        case TERM_CONSTANT: return have->kind == TERM_CONSTANT && is_same_object_kind(wanted, have);
        case TERM_BOOL: return known_type(have) == &bool_type;
        case TERM_INT: return is_small_int_term(have);
        case TERM_FLOAT: return is_small_float_term(have);
        case TERM_DOUBLE:
            return have->kind == TERM_DOUBLE ? have->uses == wanted->uses : is_small_float_term(have);
        default:
            return have->kind == TERM_VIRTUAL && is_same_object_kind(wanted, have) &&
                   have->block == wanted->block && have->words == wanted->words;
    }
}

// A method that is about to be called is worth far more than a constant in a variable.
static unsigned loss_of(const Term *wanted, const Term *have, bool is_loop) {
    unsigned loss = is_loop && wanted->reg == NO_REG && wanted->float_reg == NO_REG &&
                    have->kind != TERM_CONSTANT && (have->reg != NO_REG || have->float_reg != NO_REG);
    if (wanted->kind == have->kind)
        return loss + (wanted->kind < TERM_CONSTANT && wanted->owned && !have->owned);
    if (have->kind >= TERM_DOUBLE) return GREAT_LOSS;
    if (have->kind != TERM_CONSTANT) return loss + (wanted->kind != TERM_DOUBLE && have->kind > TERM_BOUND);
    return is_callable(have->constant) ? GREAT_LOSS : wanted->kind <= TERM_OBJECT;
}

typedef struct Match {
    Term *counterparts[MOST_TERMS];  // For each term of the version.
    uint16_t needed[MOST_TERMS];     // For each term of the path: how many references the version expects.
} Match;

static unsigned match_slot(State *have, State *wanted, unsigned slot, Match *match, bool is_loop) {
    Term *ours = term_in(have, slot), *theirs = term_in(wanted, slot);
    if (!theirs) return ours ? NO_MATCH : 0;
    if (!ours) return theirs->kind == TERM_ANY && theirs->uses == 1 && theirs->reg == NO_REG ? 0 : NO_MATCH;
    Term **counterpart = &match->counterparts[theirs - wanted->terms];
    if (*counterpart) return *counterpart == ours ? 0 : NO_MATCH;
    if (!satisfies(theirs, ours) ||
        (wanted->blocks && ours->kind == TERM_VIRTUAL && theirs->kind != TERM_VIRTUAL))
        return NO_MATCH;
    *counterpart = ours;
    match->needed[ours - have->terms] += theirs->owned;
    unsigned unsynced =
        is_loop && have->slots[slot].memory == MEMORY_STORED && wanted->slots[slot].memory != MEMORY_STORED;
    return loss_of(theirs, ours, is_loop) + unsynced + (theirs->uses < ours->uses);
}

// What the path would lose by joining a version with the state `wanted`.
static unsigned match_states(State *have, State *wanted, Match *match, bool is_loop) {
    const Level *ours = have->levels, *theirs = wanted->levels;
    if ((wanted->blocks && wanted->blocks != have->blocks) || theirs->has_room > ours->has_room)
        return NO_MATCH;
    memset(match->counterparts, 0, wanted->term_count * sizeof(Term *));
    memset(match->needed, 0, have->term_count * sizeof(uint16_t));
    unsigned loss = (theirs->has_room < ours->has_room) + (theirs->has_constants < ours->has_constants);
    FOR_EACH_SLOT(slot, wanted) {
        loss += match_slot(have, wanted, slot, match, is_loop);
        if (loss >= NO_MATCH) return NO_MATCH;
    }
    // A version that borrows an object cannot take the only reference to it.
    for (unsigned i = 1; i < wanted->term_count; i++) {
        const Term *term = match->counterparts[i];
        if (!term || wanted->terms[i].kind > TERM_CONSTANT || match->needed[term - have->terms]) continue;
        if (term->kind >= TERM_DOUBLE || (term->owned && is_counted(term))) return NO_MATCH;
    }
    return loss;
}

static void unbox_in_slots(Compiler *c, State *wanted, const Term *unboxed, Term **counterpart) {
    Term *copy = term_from(c, TERM_DOUBLE, reg(in_float_register(c, *counterpart)), VALUE_EMPTY);
    FOR_EACH_SLOT(slot, wanted) {
        if (term_in(wanted, slot) == unboxed) set_slot(c, slot, copy);
    }
    *counterpart = copy;
}

static void match_representations(Compiler *c, State *wanted, Match *match) {
    State *have = &c->state;
    FOR_EACH_TERM(term, wanted) {
        Term **counterpart = &match->counterparts[term - wanted->terms];
        c->pinned = 0;
        if (!*counterpart) continue;
        if (term->kind < TERM_DOUBLE) make_value(c, *counterpart);
        if (term->kind == TERM_DOUBLE && (*counterpart)->kind != TERM_DOUBLE)
            unbox_in_slots(c, wanted, term, counterpart);
    }
    c->pinned = 0;
    FOR_EACH_TERM(term, have) {
        if (is_counted(term)) set_owned(c, term, match->needed[term - have->terms]);
    }
    FOR_EACH_SLOT(slot, wanted) {
        Slot theirs = wanted->slots[slot];
        if (!theirs.term && theirs.memory == MEMORY_STORED) set_slot(c, slot, NULL);
        if (theirs.memory == MEMORY_STORED || (!theirs.term && theirs.memory == MEMORY_HARMLESS))
            store_slot(c, slot);
    }
    for (unsigned i = 0; i <= have->depth; i++) {
        if (wanted->levels[i].has_constants) store_constants(c, &have->levels[i]);
    }
}

// Moves `sources[r]` into each register `r` in `pending`, as if all at once.
static void move_in_parallel(Compiler *c, Operand *sources, uint32_t pending) {
    while (pending) {
        uint32_t read = 0;
        for (int r = 0; r < REG_COUNT; r++) {
            if ((pending & register_bit(r)) && sources[r].place == IN_REGISTER)
                read |= register_bit(sources[r].base);
        }
        bool is_cycle = !(pending & ~read);
        Reg next = (Reg)__builtin_ctz(is_cycle ? pending : pending & ~read);
        if (is_cycle) {
            Reg spare = is_float_register(next) ? REG_FLOAT_A : REG_A;
            asm_move(c->a, reg(spare), reg(next));
            for (int r = 0; r < REG_COUNT; r++) {
                if ((pending & register_bit(r)) && sources[r].place == IN_REGISTER && sources[r].base == next)
                    sources[r].base = spare;
            }
        }
        asm_move(c->a, reg(next), sources[next]);
        pending &= ~register_bit(next);
    }
}

static void match_registers(Compiler *c, State *wanted, Match *match) {
    Operand sources[REG_COUNT];
    uint32_t pending = 0;
    for (Reg r = REG_COUNT; r-- > 0;) {
        if (!wanted->in_register[r]) continue;
        Term *term = match->counterparts[wanted->in_register[r] - wanted->terms];
        // Floats come first, since unboxing one may disturb the other registers.
        c->pinned &= FLOAT_REGISTERS;
        sources[r] = is_float_register(r) ? reg(in_float_register(c, term)) : wherever(c, term);
        if (sources[r].place != IN_REGISTER || sources[r].base != r) pending |= register_bit(r);
    }
    move_in_parallel(c, sources, pending);
}

static void join(Compiler *c, const Version *version, Match *match) {
    snapshot_read(version->state, &c->other);
    match_states(&c->state, &c->other, match, false);
    match_representations(c, &c->other, match);
    match_registers(c, &c->other, match);
    asm_jump_to(c->a, ALWAYS, version->start);
    c->joined = version->start;
    c->has_ended = true;
}

// A variable that holds a constant on one path seldom holds it on the next.
static void forget_constant(Compiler *c, unsigned slot) {
    Term *term = term_at(c, slot);
    if (!term || term->kind != TERM_CONSTANT || term->constant == VALUE_NONE) return;
    Value value = term->constant;
    const Type *type = known_type(term);
    in_register(c, term);
    c->pinned = 0;
    forget_type(term);
    if (!is_pointer(value) || is_bool(value)) {
        term->kind = is_bool(value) ? TERM_BOOL : is_small_int(value) ? TERM_INT : TERM_FLOAT;
    } else if (type) {
        give_type(term, type, 0);
    }
}

// An inlined call keeps its arguments, which seldom vary in one place, and outside loops all that it knows.
static void forget_constants(Compiler *c, bool is_loop) {
    for (unsigned depth = 0; depth <= (is_loop ? c->state.depth : 0); depth++) {
        const Level *level = &c->state.levels[depth];
        unsigned kept = depth ? level->code->argument_count + level->code->keyword_only_count : 0;
        for (unsigned i = kept; i < level_body(level)->local_count; i++)
            forget_constant(c, first_register(level) + i);
    }
}

// Leaves a state that every other state at this instruction can join.
static void forget_everything(Compiler *c) {
    State *state = &c->state;
    FOR_EACH_TERM(term, state) make_value(c, term);
    FOR_EACH_TERM(term, state) set_owned(c, term, term->uses);
    for (unsigned i = 0; i <= state->depth; i++) sync_level(c, &state->levels[i]);
    evict(c, WORD_REGISTERS | FLOAT_REGISTERS);
    FOR_EACH_SLOT(slot, state) {
        Term *term = term_at(c, slot);
        if (!term && state->slots[slot].memory != MEMORY_STORED) continue;
        Term *unknown = new_term(c, TERM_ANY);
        unknown->uses = unknown->owned = 1;
        if (term) term->uses--;
        if (term) *sample_place(c, unknown) = *sample_place(c, term);
        state->slots[slot].term = (uint16_t)(unknown - state->terms);
    }
    state->levels[0].has_room = false;
}

static void add_version(Compiler *c, Site *site, unsigned version_count) {
    State *state = &c->state;
    forget_constants(c, site->flags & SITE_IS_LOOP);
    // What the first turn of a loop then loads is what the later ones keep in registers.
    if ((site->flags & SITE_IS_LOOP) && version_count == 0) evict(c, WORD_REGISTERS | FLOAT_REGISTERS);
    if (version_count >= MOST_VERSIONS && !is_spare(version_count)) forget_everything(c);
    FOR_EACH_SLOT(slot, state) {
        Slot *place = &state->slots[slot];
        if (place->term && place->memory == MEMORY_HARMLESS) place->memory = MEMORY_GARBAGE;
    }
    FOR_EACH_TERM(term, state) {
        if (term->kind == TERM_CONSTANT) forget_registers(c, term);
        if (term->kind > TERM_CONSTANT) term->owned = 0;
    }
    Version *version = arena_allocate(&c->generation->arena, sizeof *version);
    const Snapshot *snapshot = take_snapshot(c, state);
    if (!version || !snapshot) {
        c->has_failed = true;
        return;
    }
    *version = (Version){site->versions, snapshot, asm_here(c->a)};
    site->versions = version;
}

bool join_or_add_version(Compiler *c) {
    Site *site = site_of(level_of(c)->code, instruction_of(c));
    bool is_loop = site->flags & SITE_IS_LOOP;
    Match match;
    const Version *best = NULL;
    unsigned least_loss = NO_MATCH, count = 0;
    c->pinned = 0;
    store_steps(c);
    for (const Version *version = site->versions; version; version = version->next) {
        if (!snapshot_has_same_calls(version->state, &c->state)) continue;
        count++;
        snapshot_read(version->state, &c->other);
        unsigned loss = match_states(&c->state, &c->other, &match, is_loop);
        if (loss >= least_loss) continue;
        best = version;
        least_loss = loss;
    }
    if (best && least_loss <= tolerance(count, is_loop)) {
        join(c, best, &match);
        return true;
    }
    add_version(c, site, count);
    return false;
}
