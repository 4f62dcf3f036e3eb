// The JIT's compiler. It turns instructions into machine code one block at a time, when the block is about to
// run, so it can look at the values that are really there.
//
// An instruction is lowered in two parts. First come its guards, each of which goes back to the start of the
// instruction if it fails; then its effects. Whatever has no fast path calls the interpreter's handler.
#pragma once

#include "jit/flow.h"

// After this many failed guards an instruction stops specialising; after one more it takes no fast path at
// all.
enum { MOST_ATTEMPTS = 6, ATTEMPT_GENERIC };

typedef struct Compiler {
    Thread *t;
    Generation *generation;
    Assembler *a;
    const Frame *frame;  // The real frame, while it is still the one that the block began in.
    unsigned attempt;
    bool is_fresh;      // Nothing has been compiled since the program stopped here.
    bool lacks_sample;  // The instruction could do better if it saw its operands.
    bool trusts_heap;   // Nothing has been stored since then, so fields are worth reading as samples.
    bool is_side_path;  // It should join other code as soon as it can.
    bool has_ended, has_failed;
    const Instruction *just_done;  // The one before in the same frame, or NULL if that is not known.
    CodeOffset joined;             // The version that the block ended by jumping to.

    uint32_t pinned;  // Registers that the instruction is using.
    uint32_t clock, last_use[REG_COUNT];
    unsigned held_count;
    const Snapshot *last_snapshot, *last_whole_snapshot;
    size_t last_snapshot_size;
    Value
        samples[MOST_TERMS];  // A value that each term has had, or VALUE_EMPTY. Only a guard can rely on it.
    State state, other;
    _Alignas(8) char snapshot[LARGEST_SNAPSHOT], patch[LARGEST_SNAPSHOT];
} Compiler;

static inline Level *level_of(Compiler *c) { return &c->state.levels[c->state.depth]; }
static inline Instruction *instruction_of(Compiler *c) { return level_of(c)->at; }
static inline Term *term_at(Compiler *c, unsigned slot) { return term_in(&c->state, slot); }
static inline unsigned slot_for(Compiler *c, int32_t operand) {
    return level_of(c)->base + (unsigned)operand / sizeof(Value);
}
static inline Value name_of(Compiler *c) {
    return tuple_peek(level_body(level_of(c))->names, (size_t)instruction_of(c)->c);
}
static inline Value *sample_place(Compiler *c, const Term *term) {
    return &c->samples[term - c->state.terms];
}
static inline bool is_constant(const Term *term, Value value) {
    return term->kind == TERM_CONSTANT && term->constant == value;
}

// ---- blocks.c. Each of these two gives where the machine code starts, or 0.

CodeOffset compile_entry(Thread *t, Instruction *at);
CodeOffset compile_stub(Thread *t, size_t index, Suspension *suspension);

// ---- state/terms.c: terms, slots and registers

Term *new_term(Compiler *c, TermKind kind);
Term *constant_term(Compiler *c, Value constant);
// A term with a register of its own, for the caller to fill. It must be in a slot before the register is
// unpinned.
Term *term_in_new_register(Compiler *c, TermKind kind);
Term *term_from(Compiler *c, TermKind kind, Operand source, Value sample);
void give_type(Term *term, const Type *type, uint32_t shape);
void forget_type(Term *term);              // All but that it is a pointer.
const Type *known_type(const Term *term);  // NULL if unknown.

Operand slot_memory(unsigned slot);
Reg free_register(Compiler *c, uint32_t all);               // Pinned, and holding no term.
Reg give_register(Compiler *c, Term *term, bool is_float);  // Pinned, for the caller to fill.
Reg in_register(Compiler *c, Term *term);                   // As a Value. The register is pinned.
Reg in_float_register(Compiler *c, Term *term);             // Of a term that is known to be a float.
Operand word_of(Compiler *c, Term *term);                   // The same, or a constant.
Operand wherever(Compiler *c, Term *term);  // Where a term is now, memory included. Emits nothing.
void make_value(Compiler *c, Term *term);   // Boxes or allocates it, if it has no Value yet.
void store_slot(Compiler *c, unsigned slot);
Term *take_float_register(Compiler *c, Term *boxed);  // For a new term: `boxed` has its Value still.
void evict(Compiler *c, uint32_t registers);
void forget_registers(Compiler *c, Term *term);
void forget_storage(Compiler *c, const Term *term);

Term *detach(Compiler *c,
             unsigned slot);  // Empties the slot, and leaves the term's references to the caller.
void set_slot(Compiler *c, unsigned slot, Term *term);  // NULL makes it exactly VALUE_EMPTY.
void drop(Compiler *c, unsigned slot);                  // It becomes dead.
Term *hold(Compiler *c, Term *term);                    // Until the instruction ends.
void drop_held(Compiler *c);

// ---- state/references.c

void set_owned(Compiler *c, Term *term, unsigned owned);  // Lowers it only if some reference is left.
void own_borrowed(Compiler *c);
void dispose(Compiler *c, Term *term);  // Of one that no slot names any more.
// Stores a reference to `term`. If `is_last_use`, the term's only slot is about to be dropped.
void store_reference(Compiler *c, Operand place, Term *term, bool is_last_use);
void count_references(Compiler *c, Value mortal, int change);

// ---- state/allocation.c

Term *new_virtual(Compiler *c, const Type *type, uint32_t shape,
                  size_t size);  // Of BLOCK_WORDS fields at most.
void materialize(Compiler *c, Term *term);
void box(Compiler *c, Term *term);
void box_as_immediate(Compiler *c, Term *term);  // A guard.
// A tracked object with one reference, of which only the header is filled in.
Reg allocate_container(Compiler *c, const Type *type, uint32_t shape, size_t size);

// ---- state/frames.c

void sync_level(Compiler *c, Level *level);  // Stores its slots; their references are up to the caller.
void store_steps(Compiler *c);
void store_constants(Compiler *c, Level *level);
void write_header(Compiler *c, const Level *level, uint32_t state);
void make_frames_real(Compiler *c);  // The innermost becomes level 0, and may still be out of date.
void sync_frames(Compiler *c);       // Brings everything up to date, for code that may do anything.
void forget_what_may_change(Compiler *c);
CodeOffset continuation_address(Compiler *c, const Level *level);  // Into REG_A, for a level that is in sync.

// ---- state/versions.c

// Jumps to a version of the current instruction that suits the state; or makes this one and returns false.
bool join_or_add_version(Compiler *c);

// ---- guards.c

const Snapshot *take_snapshot(Compiler *c, State *state);
void add_stub(Compiler *c, Stub stub);  // Aims `stub.jump` at it.
uint8_t stub_patience(const Compiler *c);
void leave_if(Compiler *c, Condition condition, StubKind kind);
void leave_if_stale(Compiler *c);
void guard(Compiler *c, Condition fails);            // If it fails, tries another specialisation.
void guard_specialty(Compiler *c, Condition fails);  // If it fails, tries a fast path that suits any operand.
void fail_at_random(Compiler *c);                    // For testing.
void guard_hard(Compiler *c, Condition fails);       // If it fails, takes no fast path.
void guard_equal(Compiler *c, Operand left, Operand right);
void defer(Compiler *c);  // Ends the block, to go on when the program gets here.
void branch(Compiler *c, Condition condition, Instruction *target, Instruction *otherwise);

Value sample_of(Compiler *c, const Term *term);  // VALUE_EMPTY if there is none, or too many have misled.
Value sample_field(Compiler *c, const Term *object, int32_t offset);
const Type *likely_type(Compiler *c, const Term *term);  // Known, or else the sample's; NULL if neither.
const Type *specialize_type(Compiler *c, Term *term);    // Guards that it is of that type, and returns it.
bool expect_type(Compiler *c, Term *term, const Type *type);  // The same, only if that is `type`.
bool expect_small_int(Compiler *c, Term *term);
bool is_small_int_term(const Term *term);
Value expect_class(Compiler *c, Term *term);  // Guards that it is the same class, unchanged, and returns it.

// ---- calls_to_c.c

typedef struct Argument {
    Term *term;  // Or else:
    Operand operand;
} Argument;
#define TERM(t) ((Argument){.term = (t)})
#define PLAIN(o) ((Argument){.operand = (o)})
#define THREAD PLAIN(reg(REG_THREAD))
#define OUTGOING PLAIN(reg(REG_NATIVE_STACK))
#define ARGUMENTS(...) \
    (const Argument[]){__VA_ARGS__}, sizeof((const Argument[]){__VA_ARGS__}) / sizeof(Argument)
#define CALL_C(c, function, ...) call_c(c, function, ARGUMENTS(__VA_ARGS__))

// The function cannot run Python code, and must not look at frames. Its result is in REG_A.
void call_c(Compiler *c, const void *function, const Argument *arguments, size_t count);
void pass_array(Compiler *c, Term *const *terms, size_t count);  // As OUTGOING, borrowed.
// After a call that has changed nothing if it gave 0: then the instruction starts again, with no fast path.
void retry_if_zero(Compiler *c, size_t result_size);
Term *result_or_retry(Compiler *c, unsigned owned);
void before_freeing(Compiler *c);  // Before a call that may release objects.
void call_preserving(Compiler *c, const void *function);
void set_quiet(Compiler *c, bool is_quiet);
// For a call that may do anything, once the frames are in sync. Its owned result is in REG_A.
Term *result_or_finish(Compiler *c, bool may_fail);
void call_interpreter(Compiler *c);  // The whole of any instruction.
