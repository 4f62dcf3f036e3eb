// What instructions do to registers, and where control goes from them.
#pragma once

#include "jit/runtime/runtime.h"
#include "types/code/parts.h"

typedef struct Effects {
    RegisterSet consumed, written;  // What is both is written last.
    Instruction *target;            // Of its jump, if it has one.
    bool goes_on;                   // To the next instruction.
} Effects;

static inline RegisterSet registers_from(unsigned first, unsigned count) {
    return (((RegisterSet)1 << count) - 1) << first;
}

// Takes the highest register out of a set that is not empty.
static inline unsigned take_register(RegisterSet *set) {
    uint64_t high = (uint64_t)(*set >> 64);
    unsigned index = (unsigned)(high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll((uint64_t)*set));
    *set ^= (RegisterSet)1 << index;
    return index;
}

Effects effects_of(Instruction *at);
void find_merges(const CodeBody *body, NativeBody *native);
// The registers that may hold something when `at` is reached. All of them if there is no memory to tell.
RegisterSet live_registers(Thread *t, const Code *code, const Instruction *at);

// Whether the instruction wants only the truth of what a method gives it.
static inline bool tests_for_truth(Opcode opcode) {
    return opcode_info[opcode].a == OPERAND_J || opcode == OP_NOT || opcode == OP_IN;
}
