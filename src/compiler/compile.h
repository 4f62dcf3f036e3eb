// From source text, or a syntax tree, to a code object. Images of code are in types/code/image.h.
#pragma once

#include "types/code.h"

typedef enum { COMPILE_EXEC, COMPILE_EVAL, COMPILE_SINGLE, COMPILE_FUNCTION_TYPE } CompileMode;

// The `flags` of `compile()`, with CPython's values.
enum {
    COMPILE_DONT_IMPLY_DEDENT = 0x200,
    COMPILE_ONLY_AST = 0x400,
    COMPILE_TYPE_COMMENTS = 0x1000,
    COMPILE_TOP_LEVEL_AWAIT = 0x2000,
    COMPILE_ALLOW_INCOMPLETE = 0x4000,
    COMPILE_OPTIMIZED_AST = 0x8000,  // With COMPILE_ONLY_AST.
    COMPILE_BARRY_AS_BDFL = 0x400000,
    COMPILE_FUTURE_FLAGS =
        0x1fe0000,  // All that `from __future__` sets, and `exec` inherits from `co_flags`.
};

typedef struct CompileOptions {
    Value filename;  // A str.
    CompileMode mode;
    uint32_t flags;
    int optimize;         // 0, 1 or 2, as `-O` counts.
    int feature_version;  // The minor version whose grammar to accept; 0 for the current one.
} CompileOptions;

// Each gives a code object or, with COMPILE_ONLY_AST, an `ast` node.

// The bytes of a file: UTF-8, unless they declare another encoding.
Value compile_bytes(Thread *t, Span source, const CompileOptions *options);
// UTF-8 whatever it declares.
Value compile_text(Thread *t, Span source, const CompileOptions *options);
// A str, anything with a buffer, or an `ast` node. Others raise the TypeError of `compile()`.
Value compile_object(Thread *t, Value source, const CompileOptions *options);
