// What the JIT keeps while a program runs.
//
// All machine code belongs to one generation, and may jump to any other part of it. When something that it
// takes for granted changes, the whole generation is discarded, and whatever is still hot is compiled again.
#pragma once

#include "base/arena.h"
#include "jit/jit.h"
#include "jit/state/state.h"
#include "vm/gate.h"

// The machine code for one instruction, in one state.
typedef struct Version {
    struct Version *next;
    const Snapshot *state;
    CodeOffset start;
} Version;

enum { SITE_IS_REACHED = 1, SITE_IS_MERGE = 2, SITE_IS_LOOP = 4, SITE_IS_MEGAMORPHIC = 8 };

typedef struct Site {
    Version *versions;
    CodeOffset entry;  // For a frame of which nothing is known; 0 until that is compiled.
    uint16_t hits;
    uint8_t flags;
} Site;

typedef struct NativeBody {
    struct NativeBody *next;
    Code *code;  // Owned.
    bool has_loops;
    unsigned late_copies;  // How often it has been inlined, after the early instructions.
    Site sites[];          // One for each unit.
} NativeBody;

typedef enum {
    // Each of these becomes a block of machine code, once it has been reached often enough.
    STUB_CONTINUE,
    STUB_RETRY,         // A quiet call has failed, and may have left an exception.
    STUB_LOOP_END,      // The range or the sequence of a FOR_NEXT has run out.
    STUB_ITERATOR_END,  // The same, but of an iterator, which must not be asked again.
    STUB_RETURNED,      // The frame that the instruction started has left its result in REG_A.
    STUB_STALE,         // FRAME_STALE has been set, most likely because a finaliser is waiting.
    // These always hand the frames over.
    STUB_INTERPRET,
    STUB_RAISE,
} StubKind;

typedef enum {
    LEADS_FROM_GUARD,
    LEADS_FROM_END,     // The last jump of its block.
    LEADS_FROM_BRANCH,  // The conditional jump before that one, whose stub comes next.
    LEADS_FROM_OTHERWISE,
} StubLead;

// How often a path must be taken before it is compiled, unless it is the first way out of its block. By then
// handing over to the interpreter has cost about as much as compiling will.
enum { PATIENCE = 16 };
// Most programs spend their time in no more instructions than this, so these are compiled freely.
enum { EARLY_INSTRUCTIONS = 3000 };

// Where the machine code goes when it comes to something that has not been compiled.
typedef struct Stub {
    const Snapshot *state;
    Instruction *at;
    CodeOffset jump;
    uint8_t kind, lead;
    union {
        uint8_t attempt;   // How many guards of this instruction have failed on the way here.
        int8_t just_done;  // Of STUB_STALE: where, from `at`, a finaliser should find the frame.
    };
    uint8_t patience;  // How many more times it hands over to the interpreter.
} Stub;

// Machine code depends on `name` in `dict` being at `place`, or on its having `value` if `place` is NULL.
typedef struct Watch {
    struct Watch *next;
    Value name, value;
    const Value *place;
} Watch;

typedef struct WatchedDict {
    struct WatchedDict *next;
    Value dict;
    Watch *watches;
} WatchedDict;

typedef struct Routines {
    CodeOffset enter, leave, stub, preserving[2];
    CodeOffset dispatch;     // Goes to the instruction in REG_A. REG_B is where a new frame returns to, or 0.
    CodeOffset finish;       // Ends the frame's saved instruction, whose result is in REG_A.
    CodeOffset pass_up;      // Yields the item in REG_A through the frames that delegate.
    CodeOffset take_result;  // For the signal RETURN_TO_JIT.
    CodeOffset resume;       // Goes to the machine code in REG_A, in whichever frame is the innermost.
} Routines;

typedef struct Generation {
    struct Generation *older;  // Discarded, but with code still on some thread's C stack.
    Assembler code;
    Routines routines;
    ResourceId memory;
    size_t charged;
    Arena arena;
    Stub *stubs;
    size_t stub_count, stub_capacity;
    NativeBody *bodies;
    size_t body_count, next_review;
    WatchedDict *watched;
    Value kept;  // A list of other objects that the machine code names, or VALUE_EMPTY.
    unsigned activations;
    bool is_discarded;
} Generation;

enum { JIT_OFF = 1, JIT_EAGER = 2, JIT_CHAOS = 4, JIT_LOG = 8, JIT_DUMP = 16, JIT_PERF = 32 };

typedef struct Jit {
    Generation *current, *discarded;
    struct Compiler *compiler;
    unsigned options, discard_count;
    uint64_t instructions_compiled;
    uint64_t rebound_names[32];  // A bit for the hash of each global that is known to vary.
    Value *postponed;            // Owned: what died with last rites while machine code ran.
    size_t postponed_count, postponed_capacity;
} Jit;

// ---- generation.c

Jit *jit_state(Thread *t);                  // Made on first use. NULL on failure, with no exception.
Generation *generation_current(Thread *t);  // Likewise.
void generations_free_unused(Thread *t);
// Machine code keeps its code objects alive, which would be a leak in a program that keeps making them.
void discard_if_abandoned(Thread *t);
// Whether there is room for one more instruction's machine code, and the memory limit allows it.
bool generation_has_room(Thread *t, Generation *generation);
CodeOffset stub_offset(size_t index);
static inline const uint8_t *code_at(const Generation *generation, CodeOffset offset) {
    return generation->code.executable + offset;
}

bool can_compile(const Code *code);
NativeBody *native_body(Thread *t, Generation *generation, Code *code);  // NULL on failure.
static inline Site *site_of(const Code *code, const Instruction *at) {
    return &code->body->native->sites[at - code->body->instructions];
}

// ---- code_memory.c

enum { SECTION_SIZE = 16 << 20 };
ResourceId code_memory_open(Thread *t, Assembler *code);  // 0 if the system refuses.

// Unmaps the pages that have been written, which would otherwise be resident twice. They return when touched.
void code_memory_rest(const Assembler *code);

// ---- entry.c

void write_routines(Generation *generation);

// ---- restore.c

// The word that each term has where the machine code stopped. `suspension` is NULL outside machine code.
void read_terms(Thread *t, State *state, Suspension *suspension, Value *words);
// Brings the frames up to date, and makes the inlined ones real. False if there was no memory for a value.
bool restore_frames(Thread *t, State *state, Suspension *suspension);
Value box_without_fail(Thread *t, double d);

// ---- watches.c

// What machine code may assume of `name` in `dict`: NULL if nothing.
const Watch *watch_name(Thread *t, Generation *generation, Value dict, Value name);
bool is_rebound(const Jit *jit, Value name);
void unwatch_all(Generation *generation);
void perform_postponed_rites(Thread *t);

// ---- log.c

void log_block(Thread *t, const Generation *generation, const Level *level, CodeOffset start);
void log_instruction(Thread *t, State *state, CodeOffset start);
void log_stub(Thread *t, const Stub *stub, const Level *level);
void log_sample(const Level *level);
void log_discard(Thread *t, const char *reason);
