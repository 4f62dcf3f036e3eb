// What `compile()` can be asked for. Every stage reads these.
#pragma once

typedef enum { COMPILE_EXEC, COMPILE_EVAL, COMPILE_SINGLE, COMPILE_FUNCTION_TYPE } CompileMode;

// The `flags` of `compile()`, with CPython's values.
enum {
    COMPILE_SCRIPT = 0x1,  // Not for `compile()`: the source is the program that the command runs.
    COMPILE_DONT_IMPLY_DEDENT = 0x200,
    COMPILE_ONLY_AST = 0x400,
    COMPILE_TYPE_COMMENTS = 0x1000,
    COMPILE_TOP_LEVEL_AWAIT = 0x2000,
    COMPILE_ALLOW_INCOMPLETE = 0x4000,
    COMPILE_OPTIMIZED_AST = 0x8000,  // With COMPILE_ONLY_AST.
    COMPILE_BARRY_AS_BDFL = 0x400000,
    COMPILE_FUTURE_ANNOTATIONS = 0x1000000,
    // All that `from __future__` sets, and `exec` inherits from `co_flags`.
    COMPILE_FUTURE_FLAGS = 0x1fe0000,
};
