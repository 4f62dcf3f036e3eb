// What is sure to be in each register when an instruction is reached.
#pragma once

#include "types/code/parts.h"

typedef enum {
    HOLDS_UNKNOWN,  // Perhaps nothing.
    HOLDS_ANYTHING,
    HOLDS_CELL,
    HOLDS_LIST,
    HOLDS_DICT,
    HOLDS_FUNCTION,
    HOLDS_EXCEPTION,
    HOLDS_LOOP_SOURCE,
    HOLDS_LOOP_INDEX,  // This and the next two may be empty.
    HOLDS_LOOP_STEP,
    HOLDS_SAVED_EXCEPTION,
    HOLDS_CONSTANT,  // Plus the index of the constant.
} Holding;

typedef uint32_t Fact;  // A Holding.

// A fact for each local and temporary before each of `units`, one row after another; NULL on failure. A row
// for an instruction that nothing reaches is all UINT32_MAX. `body` is fresh. The caller frees the result.
Fact *code_facts(Thread *t, const Code *code, const CodeBody *body, const uint32_t *units, size_t count);
