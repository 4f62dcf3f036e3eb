// A function's instructions while they are being written: labels for jumps, banks for registers.
//
// Failure is sticky. Once the thread has an exception, these calls do nothing of use and nothing unsafe,
// so the code generator checks only where it would otherwise run Python code or go deeper.
#pragma once

#include "types/code/positions.h"

// ---- Registers, in their packed form. A temporary that holds a result is marked as consumed, so
// whichever instruction reads it also frees it; `kept` gives it without the mark.

typedef uint32_t Register;

static inline Register bank_register(Bank bank, uint32_t index) {
    return index << REGISTER_SHIFT | bank << 1;
}
static inline Bank bank_of(Register r) { return (r >> 1) % BANK_COUNT; }
static inline uint32_t index_of(Register r) { return r >> REGISTER_SHIFT; }
static inline Register temporary(uint32_t index) { return bank_register(BANK_TEMPORARY, index); }
static inline Register after(Register r, uint32_t distance) { return r + (distance << REGISTER_SHIFT); }
static inline Register kept(Register r) { return r & ~(Register)REGISTER_CONSUMED; }
static inline Register consumed(Register r) { return r | REGISTER_CONSUMED; }
static inline bool is_consumed(Register r) { return r & REGISTER_CONSUMED; }
static inline bool is_constant(Register r) { return bank_of(r) == BANK_CONSTANT; }

typedef uint32_t Label;

// One bit for each of a function's first variables.
typedef unsigned __int128 VariableSet __attribute__((aligned(8)));
enum { VARIABLE_SET_SIZE = 128 };

typedef struct Op {
    uint8_t opcode;
    bool has_flag;
    uint16_t weight;   // A guess at how often it runs; 0 on the way to an error.
    uint32_t a, b, c;  // A jump is a Label.
    uint32_t list;     // Where its operand list starts in `lists`.
    uint32_t top;      // No temporary from this one up is live.
    uint32_t guard;
    Position position;
} Op;

// Added to an opcode for FLAG_NEGATE, FLAG_IN_PLACE and the like.
enum { FLAGGED = 0x100 };
static inline unsigned flagged_if(bool condition, unsigned opcode) {
    return condition ? opcode | FLAGGED : opcode;
}

typedef struct LabelState {
    uint32_t op;
    bool is_used;
    VariableSet bound;  // On every jump to it so far.
} LabelState;

// Where the exceptions of some instructions go. Guard 0 lets them leave the function.
typedef struct Guard {
    Label target;
    uint32_t temporary;
} Guard;

// Owns distinct values, in the order that they came.
typedef struct ValueTable {
    Buffer values;
    Buffer slots;  // Of uint32_t: one more than an index, or 0.
} ValueTable;

typedef struct Program {
    Thread *t;
    Buffer ops, lists, labels, guards;
    Buffer scoped_names;  // Of ScopedName, whose ranges count ops and whose registers count temporaries.
    ValueTable constants, names;

    uint32_t top, temporary_count;  // Temporaries are a stack.
    uint32_t guard;
    uint32_t loop_depth, cold_depth;
    uint32_t block_start;  // The first op since a label.
    bool is_reachable;     // While it is not, nothing is written.
    VariableSet bound;     // The variables that are sure to hold a value here.
} Program;

#define ITEMS(Type, buffer) ((Type *)(buffer).data)
#define ITEM_COUNT(Type, buffer) ((uint32_t)((buffer).size / sizeof(Type)))

void program_start(Program *p, Thread *t);
void program_free(Program *p);
// Fills in the sections, constants and names of `parts`, and makes the code object.
Value program_assemble(Program *p, CodeParts *parts);
void program_improve_flow(Program *p);

static inline uint32_t op_count(const Program *p) { return ITEM_COUNT(Op, p->ops); }

Register constant(Program *p, Value value);
Register constant_steal(Program *p, Value value);  // Accepts VALUE_ERROR.
static inline Value constant_peek(const Program *p, Register r) {
    return ITEMS(Value, p->constants.values)[index_of(r)];
}
uint32_t name_index(Program *p, Value name);

// Reserves temporaries, and returns the first.
static inline Register push(Program *p, uint32_t count) {
    p->top += count;
    p->temporary_count = MAX(p->temporary_count, p->top);
    return temporary(p->top - count);
}
static inline void pop_to(Program *p, Register first_free) { p->top = index_of(first_free); }

// ---- Writing. Consumed operands that are the topmost temporaries are popped. With NO_POSITION an
// instruction takes the position of the one that runs before it.

void emit(Program *p, Position at, unsigned opcode, uint32_t a, uint32_t b, uint32_t c);
void emit_list(Program *p, Position at, unsigned opcode, uint32_t a, uint32_t b, const Register *list,
               size_t count);
// These two pop first, and then push a temporary for operand a.
Register produce(Program *p, Position at, unsigned opcode, uint32_t b, uint32_t c);
Register produce_list(Program *p, Position at, unsigned opcode, uint32_t b, const Register *list,
                      size_t count);

#define REGISTERS(...) \
    (const Register[]){__VA_ARGS__}, sizeof((const Register[]){__VA_ARGS__}) / sizeof(Register)
#define INTRINSIC(p, at, name, ...) \
    produce_list(p, at, OP_INTRINSIC, INTRINSIC_##name, REGISTERS(__VA_ARGS__))

void emit_line(Program *p, Position at);  // For source that needs no instruction.
// `to = from`. Where it can, it has the last instruction write to `to` instead.
void emit_move(Program *p, Position at, Register to, Register from);
// Drops a result that nothing reads.
void discard(Program *p, Position at, Register result);
// The same value in the topmost temporary, where no assignment can change it.
Register to_temporary(Program *p, Position at, Register value);

// ---- Labels and guards

Label label_new(Program *p);
void label_place(Program *p, Label label);
// For a label whose jumps are yet to come: it is reachable if `is_reachable`, with `bound`.
void label_place_loop(Program *p, Label label, bool is_reachable, VariableSet bound);
static inline void emit_jump(Program *p, Position at, Label target) { emit(p, at, OP_JUMP, target, 0, 0); }

// From now on exceptions land in `landing` and go on at `target`, where `bound` holds. Returns the guard
// that was in force.
uint32_t guard_enter(Program *p, Label target, Register landing, VariableSet bound);

// The field of `op` that holds its label, or NULL.
static inline Label *op_target(Op *op) {
    const OpcodeInfo *info = &opcode_info[op->opcode];
    if (info->a == OPERAND_J) return &op->a;
    return info->c == OPERAND_J ? &op->c : NULL;
}
