// The registers and operations of x86-64, by their encodings. Include assembler.h, not this.
#pragma once

enum {
    REG_A = 0,  // These two, and the two for floats, hold nothing from one operation of the JIT to the next.
    REG_B = 1,
    REG_FRAME = 3,  // The innermost real frame.
    REG_NATIVE_STACK = 4,
    REG_STACK = 5,  // The thread's `stack_top`, where inlined frames lie.
    REG_THREAD = 14,
    REG_FLOAT_A = 16,
    REG_FLOAT_B = 17,
    REG_COUNT = 32,
    NO_REG = 0xff,

    MOST_ARGUMENT_REGISTERS = 6,
    JUMP_SIZE = 5,  // Of one that is always taken, and of a call of a routine.
};

// Those that hold values, and of those the ones that a C function leaves alone.
#define WORD_REGISTERS UINT32_C(0xbfc0)
#define FLOAT_REGISTERS UINT32_C(0xfffc0000)
#define PRESERVED_REGISTERS UINT32_C(0xb000)

typedef enum {
    IF_OVERFLOW,
    IF_BELOW = 2,
    IF_ABOVE_OR_EQUAL,
    IF_EQUAL,
    IF_NOT_EQUAL,
    IF_BELOW_OR_EQUAL,
    IF_ABOVE,
    IF_NEGATIVE,
    IF_NOT_NEGATIVE,
    IF_UNORDERED,
    IF_LESS = 12,
    IF_GREATER_OR_EQUAL,
    IF_LESS_OR_EQUAL,
    IF_GREATER,
    ALWAYS,
    NEVER_TAKEN,
} Condition;

static inline Condition opposite(Condition condition) { return (Condition)(condition ^ 1); }

typedef enum { DO_ADD, DO_OR, DO_AND = 4, DO_SUBTRACT, DO_XOR, DO_COMPARE } Operation;
typedef enum { ROTATE_LEFT, ROTATE_RIGHT, SHIFT_LEFT = 4, SHIFT_RIGHT, SHIFT_RIGHT_SIGNED = 7 } Shift;
typedef enum {
    FLOAT_SQUARE_ROOT = 0x51,
    FLOAT_AND = 0x54,
    FLOAT_XOR = 0x57,
    FLOAT_ADD,
    FLOAT_MULTIPLY,
    FLOAT_SUBTRACT = 0x5c,
    FLOAT_DIVIDE = 0x5e,
} FloatOperation;
