// From source text, or a syntax tree, to a code object. Images of code are in types/code/image.h.
#pragma once

#include "compiler/modes.h"
#include "types/code.h"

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
