// A code object as tools see it: a row of places, each two bytes wide. Every offset that Python is given,
// such as `f_lasti`, is twice the index of a place.
//
// Debuggers and coverage tools expect what CPython's bytecode has. So besides a place for each instruction,
// there is a NOP for each line that needs none, and a RESUME wherever a frame starts or goes on after a
// yield.
#pragma once

#include "types/code/parts.h"

// Tools take an opcode of 0 for none, so the numbers that they see start at 1.
enum { PLACE_NONE, PLACE_RESUME = OP_COUNT + 1 };
static inline uint8_t place_opcode(Opcode opcode) { return (uint8_t)(opcode + 1); }

typedef struct Place {
    Position position;
    uint32_t unit;        // Of its instruction. If it is none, of the one that runs next.
    uint8_t opcode;       // From `place_opcode`, or PLACE_RESUME.
    bool is_instruction;  // Otherwise it takes no time.
} Place;

typedef struct Outline {
    uint32_t count;
    uint32_t entry;  // The RESUME where a frame starts.
    Place places[];
} Outline;

// Made on first use, and kept with the body. NULL on failure.
const Outline *code_outline(Thread *t, Code *code);

// Where a jump to `unit` lands: the lines that need no instruction come before the instruction itself.
size_t outline_arrival(const Outline *outline, size_t unit);
size_t outline_instruction(const Outline *outline, size_t unit);

static inline Value offset_of_place(size_t index) { return small_int(2 * (int64_t)index); }
Value code_offset(Thread *t, Code *code, size_t unit);  // Of an instruction.

// The line of the RESUME where a frame starts. A module starts before its first line.
int code_entry_line(const Code *code);
