// What the compiler knows at one point of the machine code.
//
// A term is a value of the running program: what is known of its type, where it is, and how many references
// the code holds to it. A slot is a word of a frame, or of scratch space, and names a term. Several slots may
// name one term, so copying a variable emits nothing, and a guard on one tells about all of them. The frames
// in memory lag behind, and are brought up to date only when something else may look at them.
#pragma once

#include "jit/backend/assembler.h"
#include "vm/machine.h"

typedef enum {
    TERM_ANY,  // Possibly VALUE_EMPTY.
    TERM_BOUND,
    TERM_OBJECT,  // A pointer.
    TERM_TYPED,   // A pointer to an instance of `type`, with `version` and `shape`.
    TERM_CONSTANT,
    TERM_BOOL,
    TERM_INT,      // Immediate.
    TERM_FLOAT,    // Immediate.
    TERM_DOUBLE,   // A float that has no Value yet. A slot that stores it holds the bare double.
    TERM_VIRTUAL,  // Like TERM_TYPED, but not allocated yet: its fields are the slots of `block`.
} TermKind;

typedef struct Term {
    uint8_t kind;
    Reg reg, float_reg;  // Either may be NO_REG. Only an exact float has the second.
    uint8_t block : 4,
        words : 4;  // Of a virtual object: where its fields are, and its size unless it is a tuple.
    uint16_t uses;  // How many slots name it.
    // With none, it is borrowed: from its holder if it is a constant, and otherwise from some object, so it
    // must be retained before anything can be freed.
    uint16_t owned;
    uint32_t shape;    // Of a virtual tuple, its length.
    uint32_t version;  // Of `type`; or of the class that a constant method was found in.
    union {
        Value constant;
        const Type *type;
    };
} Term;

typedef enum {
    MEMORY_HARMLESS,  // It holds no object, which is all that a dead temporary needs.
    MEMORY_STORED,    // It holds the slot's term; or VALUE_EMPTY, if there is none.
    MEMORY_GARBAGE,
} SlotMemory;

typedef struct Slot {
    uint16_t term;  // An index; 0 for an empty slot.
    uint8_t memory;
} Slot;

// Slots are numbered by the words of the real frame, then of the inlined frames above it, then of scratch.
enum {
    HEADER_WORDS = FRAME_HEADER_SIZE / sizeof(Value),
    FUNCTION_WORD = offsetof(Frame, function) / sizeof(Value),
    HELD_WORD = offsetof(Frame, held) / sizeof(Value),
    MOST_FRAME_WORDS = INLINING_ROOM / sizeof(Value),
    FIRST_INLINED_SLOT = MOST_FRAME_WORDS,
    FIRST_SCRATCH_SLOT = 2 * MOST_FRAME_WORDS,
    HOLDING_SLOTS = 8,  // They keep terms for the length of one instruction.
    BLOCK_WORDS = 8,
    BLOCK_COUNT = (SCRATCH_WORDS - HOLDING_SLOTS) / BLOCK_WORDS,
    SLOT_COUNT = FIRST_SCRATCH_SLOT + SCRATCH_WORDS,
    MOST_TERMS = 768,
    MOST_LEVELS = 6,
};

// A frame. Level 0 is real; the others are inlined, and have no header yet.
typedef struct Level {
    Code *code;
    Instruction *at;
    uint16_t base, end;  // The slot of its first word, and the one after its last temporary.
    uint8_t exit;        // Of an inlined frame.
    bool has_constants;  // They have been copied into its registers.
    bool has_room;       // Of the real frame: the stack and the recursion limit allow inlining.
    uint8_t unused;
} Level;

typedef struct State {
    Level levels[MOST_LEVELS];
    unsigned depth;  // The innermost level.
    unsigned term_count;
    uint8_t blocks;           // A bit for each that is in use.
    uint8_t uncounted_steps;  // Of inlined calls, which the thread has yet to hear of.
    bool may_be_stale;        // FRAME_STALE may have been set since it was last tested.
    Term *in_register[REG_COUNT];
    Slot slots[SLOT_COUNT];
    Term terms[MOST_TERMS];
} State;

static inline const CodeBody *level_body(const Level *level) { return level->code->body; }
static inline unsigned first_register(const Level *level) { return level->base + HEADER_WORDS; }
static inline Level level_at(Code *code, Instruction *at, unsigned base) {
    return (Level){code, at, (uint16_t)base,
                   .end = (uint16_t)(base + HEADER_WORDS + code->body->owned_count)};
}
static inline unsigned block_start(unsigned block) {
    return FIRST_SCRATCH_SLOT + HOLDING_SLOTS + block * BLOCK_WORDS;
}
static inline Term *term_in(State *state, unsigned slot) {
    return state->slots[slot].term ? &state->terms[state->slots[slot].term] : NULL;
}
static inline uint32_t version_stamp(const Type *type) { return (uint32_t)(type->version >> 24); }

// The first slot from `slot` on that may be in use, or SLOT_COUNT.
static inline unsigned slot_from(const State *state, unsigned slot) {
    if (slot < FIRST_INLINED_SLOT) {
        if (slot < state->levels[0].end) return slot;
        slot = FIRST_INLINED_SLOT;
    }
    if (slot < FIRST_SCRATCH_SLOT)
        return state->depth && slot < state->levels[state->depth].end ? slot : FIRST_SCRATCH_SLOT;
    return slot < block_start(0) || state->blocks >> ((slot - block_start(0)) / BLOCK_WORDS) ? slot
                                                                                             : SLOT_COUNT;
}

#define FOR_EACH_SLOT(slot, state) \
    for (unsigned slot = slot_from(state, HEADER_WORDS); slot < SLOT_COUNT; slot = slot_from(state, slot + 1))
#define FOR_EACH_TERM(term, state)                                                             \
    for (Term *term = (state)->terms + 1; term < (state)->terms + (state)->term_count; term++) \
        if (term->uses)

// Whether references to it have to be counted.
static inline bool is_counted(const Term *term) {
    if (term->kind != TERM_CONSTANT) return term->kind < TERM_CONSTANT;
    return is_object(term->constant) && as_object(term->constant)->refcount >= 0;
}

static inline bool is_virtual_tuple(const Term *term) {
    return term->kind == TERM_VIRTUAL && (term->type->flags & TYPE_IS_TUPLE);
}
// Where field `index` of a virtual object goes, once it is allocated.
static inline int32_t virtual_field_offset(const Term *term, unsigned index) {
    return (int32_t)((is_virtual_tuple(term) ? sizeof(Tuple) : sizeof(Object)) + index * sizeof(Value));
}
// How many fields it has to fill in. Some may be empty.
static inline unsigned virtual_field_count(const Term *term) {
    if (is_virtual_tuple(term)) return term->shape;
    return (unsigned)((term->type->size - sizeof(Object)) / sizeof(Value)) + (term->shape & 0xff);
}

static inline size_t virtual_size(const Term *term) {
    return is_virtual_tuple(term) ? (size_t)virtual_field_offset(term, term->shape)
                                  : term->words * sizeof(Value);
}

// ---- snapshot.c: a state in little room

typedef struct Snapshot Snapshot;

// Nothing is known of the frame at `at`, but that the registers outside `live` are dead.
typedef unsigned __int128 RegisterSet;
void state_start(State *state, Code *code, Instruction *at, RegisterSet live);
Term *state_add_term(State *state, TermKind kind);

enum { LARGEST_SNAPSHOT = 16 + sizeof(Level) * MOST_LEVELS + (sizeof(Term) + 8) * SLOT_COUNT };
size_t snapshot_write(State *state, Snapshot *snapshot);  // Returns its size.
// Restates `snapshot` as a patch to `base`, which is whole and must outlive it. Returns the size; 0 if it
// saves little.
size_t snapshot_write_patch(const Snapshot *snapshot, const Snapshot *base, Snapshot *result);
void snapshot_read(const Snapshot *snapshot, State *state);
bool snapshot_has_same_calls(const Snapshot *snapshot, const State *state);
