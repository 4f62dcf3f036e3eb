// All that the JIT asks of a processor. x86_64.c provides it; another processor needs another such file.
//
// Operations have two operands, and take any constant or address. Moves leave the condition alone.
#pragma once

#include "base/common.h"

#ifdef __x86_64__
#include "jit/backend/x86_64.h"
#endif

typedef uint8_t Reg;
typedef uint32_t CodeOffset;

static inline bool is_float_register(Reg reg) { return reg >= REG_FLOAT_A; }
static inline uint32_t register_bit(Reg reg) { return UINT32_C(1) << reg; }

typedef enum { IN_REGISTER, IN_CODE, IN_MEMORY, IN_POOL } OperandPlace;

typedef struct Operand {
    uint8_t place, size;  // `size` is in bytes. A narrow load fills the rest of its register with zeros.
    Reg base, index;
    uint8_t scale;  // The index is shifted left by this much.
    int64_t value;  // A constant, or the offset of an address.
} Operand;

static inline Operand reg(Reg r) { return (Operand){IN_REGISTER, 8, r, NO_REG, 0, 0}; }
static inline Operand imm(int64_t value) { return (Operand){IN_CODE, 8, NO_REG, NO_REG, 0, value}; }
static inline Operand word_at(Reg base, int64_t offset) {
    return (Operand){IN_MEMORY, 8, base, NO_REG, 0, offset};
}
static inline Operand indexed(Reg base, Reg index, uint8_t scale, int32_t offset) {
    return (Operand){IN_MEMORY, 8, base, index, scale, offset};
}
static inline Operand sized(Operand operand, size_t size) {
    operand.size = (uint8_t)size;
    return operand;
}
#define WORD(value) imm((int64_t)(uintptr_t)(value))
#define ABSOLUTE(place) sized(word_at(NO_REG, (int64_t)(uintptr_t)(place)), sizeof *(place))
#define FIELD(base, Struct, member) \
    sized(word_at(base, offsetof(Struct, member)), sizeof(((Struct *)0)->member))

// The usual path is kept dense: what seldom runs, and stubs, lie apart from it.
typedef enum { SECTION_HOT, SECTION_COLD, SECTION_STUBS, SECTION_CONSTANTS, SECTION_COUNT } Section;

// The same memory is mapped twice, so that no page is both writable and executable.
typedef struct Assembler {
    uint8_t *writable;
    const uint8_t *executable;
    CodeOffset ends[SECTION_COUNT];
    Section section;
    CodeOffset recent_constants[64];  // By hash, so that most are written once.
} Assembler;

static inline CodeOffset asm_here(const Assembler *a) { return a->ends[a->section]; }

// Returns the section to go back to.
static inline Section asm_section(Assembler *a, Section section) {
    Section before = a->section;
    a->section = section;
    return before;
}

// ---- Data

void asm_move(Assembler *a, Operand to, Operand from);  // Between any two places but memory and memory.
void asm_move_if(Assembler *a, Condition condition, Reg to, Reg from);
void asm_address(Assembler *a, Reg to, Operand memory);
void asm_copy_pair(Assembler *a, Operand to, Operand from);  // 16 bytes of memory, through REG_FLOAT_A.

// ---- Arithmetic. Adding, subtracting and multiplying set IF_OVERFLOW.

void asm_compute(Assembler *a, Operation operation, Operand target, Operand source);
void asm_test(Assembler *a, Operand left, Operand mask);  // IF_EQUAL if they share no bit.
void asm_multiply(Assembler *a, Reg target, Operand source);
void asm_multiply_high(Assembler *a, Reg target, uint64_t factor);     // Unsigned. Uses REG_A.
void asm_shift(Assembler *a, Shift shift, Reg target, Operand count);  // A count that varies uses REG_B.
// REG_A becomes REG_A / `divisor`, rounded towards zero, and `remainder` the rest.
void asm_divide(Assembler *a, Reg divisor, Reg remainder);

static inline void asm_compare(Assembler *a, Operand left, Operand right) {
    asm_compute(a, DO_COMPARE, left, right);
}
static inline void asm_add(Assembler *a, Operand target, int64_t amount) {
    asm_compute(a, DO_ADD, target, imm(amount));
}

void asm_compute_float(Assembler *a, FloatOperation operation, Reg target, Operand source);
// Sets the unsigned conditions. With a NaN it sets IF_UNORDERED, and neither IF_ABOVE nor IF_ABOVE_OR_EQUAL.
void asm_compare_floats(Assembler *a, Reg left, Reg right);
void asm_int_to_float(Assembler *a, Reg to, Reg from);
void asm_float_to_int(Assembler *a, Reg to, Reg from);  // Truncates; INT64_MIN if it does not fit.

// ---- Control. A jump gives the offset of its own end, by which it can be aimed, or aimed again, later.

CodeOffset asm_jump(Assembler *a, Condition condition);
CodeOffset asm_code_address(Assembler *a, Reg to);  // Aimed as a jump is.
void asm_aim(Assembler *a, CodeOffset jump, CodeOffset target);
void asm_invert(Assembler *a, CodeOffset jump);
static inline void asm_land(Assembler *a, CodeOffset jump) { asm_aim(a, jump, asm_here(a)); }
static inline void asm_jump_to(Assembler *a, Condition condition, CodeOffset target) {
    asm_aim(a, asm_jump(a, condition), target);
}
void asm_jump_through(Assembler *a, Operand target);

// A jump over a few operations, which takes less room.
CodeOffset asm_skip(Assembler *a, Condition condition);
void asm_end_skip(Assembler *a, CodeOffset skip);

extern const Reg argument_registers[MOST_ARGUMENT_REGISTERS];
void asm_call(Assembler *a, const void *function);  // Of C. The result is in REG_A or REG_FLOAT_A.
void asm_call_routine(Assembler *a, CodeOffset routine);
void asm_replace_call_with_jump(Assembler *a, CodeOffset call, CodeOffset target);

// ---- Routines. Each writes one, and returns where it starts.

// What machine code keeps on the C stack, at REG_NATIVE_STACK. Python calls add nothing to it.
enum { OUTGOING_WORDS = 16, SCRATCH_WORDS = 56 };
typedef struct Activation {
    uint64_t outgoing[OUTGOING_WORDS];  // The array of arguments for a native function.
    uint64_t scratch[SCRATCH_WORDS];
    void *owner;
} Activation;

// What a stub's handler sees. Whatever it leaves in the first two takes effect when it returns.
typedef struct Suspension {
    uint64_t registers[REG_COUNT + 1];
    const uint8_t *resume;  // At first, the end of the stub.
    Activation activation;
} Suspension;

// It goes on to the code that follows it, with REG_THREAD set and `code` in REG_A.
typedef void *(*EnterRoutine)(void *thread, const uint8_t *code, void *owner);
CodeOffset asm_enter_routine(Assembler *a);
CodeOffset asm_leave_routine(Assembler *a);  // Returns REG_A from the EnterRoutine.
// A stub is a call of this. It calls `handler(thread, suspension)`.
CodeOffset asm_stub_routine(Assembler *a, const void *handler);
// Calls the function in REG_A with the thread, REG_B and REG_FLOAT_A, and keeps the allocated registers.
CodeOffset asm_preserving_routine(Assembler *a, bool keeps_floats);
