// What the stages of one compilation share: an arena, identifiers, and what went wrong. No objects.
//
// A stage that fails returns NULL or false. If `error.kind` is then DIAGNOSTIC_NONE, the allocator failed
// or said stop, and its owner knows why.
#pragma once

#include <stdarg.h>

#include "base/arena.h"
#include "compiler/modes.h"

// Lines count from 1. Columns count UTF-8 bytes from 0, and the end is exclusive.
typedef struct Location {
    int32_t line, column, end_line, end_column;
} Location;

// There is one for each spelling, so compare pointers.
typedef struct Identifier {
    Span text;  // Followed by a NUL.
    uint32_t hash;
    uint8_t token;    // The tokenizer's: which keyword this is, if any.
    uint8_t word;     // A Word.
    uint64_t object;  // Starts as 0. The stage that makes objects keeps the matching str here.
    // The emitter's, to find a name in a list without searching. Each may be left over from another list.
    uint32_t keyword_index, capture_index;
} Identifier;

// The identifiers that some stage gives a meaning to.
#define WORDS(X)                                              \
    X(MATCH, "match")                                         \
    X(CASE, "case")                                           \
    X(TYPE, "type")                                           \
    X(UNDERSCORE, "_")                                        \
    X(SUPER, "super")                                         \
    X(DEBUG, "__debug__")                                     \
    X(FUTURE, "__future__")                                   \
    X(CLASS, "__class__")                                     \
    X(CLASSDICT, "__classdict__")                             \
    X(CONDITIONAL_ANNOTATIONS, "__conditional_annotations__") \
    X(STAR, "*")                                              \
    X(ITERATOR, ".0")                                         \
    X(FORMAT, ".format")                                      \
    X(DEFAULTS, ".defaults")                                  \
    X(KEYWORD_DEFAULTS, ".kwdefaults")                        \
    X(TYPE_PARAMS, ".type_params")

#define AS_WORD(name, text) WORD_##name,
typedef enum { WORD_NONE, WORDS(AS_WORD) WORD_COUNT } Word;

typedef enum {
    DIAGNOSTIC_NONE,
    DIAGNOSTIC_SYNTAX_ERROR,
    DIAGNOSTIC_INDENTATION_ERROR,
    DIAGNOSTIC_TAB_ERROR,
    DIAGNOSTIC_INCOMPLETE_INPUT,
    DIAGNOSTIC_SYNTAX_WARNING,
    DIAGNOSTIC_MEMORY_ERROR,  // This and those below have only a message.
    DIAGNOSTIC_RECURSION_ERROR,
    DIAGNOSTIC_VALUE_ERROR,
    DIAGNOSTIC_TYPE_ERROR,
} DiagnosticKind;

// The numbers are a SyntaxError's attributes as they stand. A `line` of 0 means that it has only a message.
typedef struct Diagnostic {
    DiagnosticKind kind;
    Span message;  // Followed by a NUL.
    int32_t line, offset, end_line, end_offset;
    Span text;              // The source line. Where `data` is NULL, CPython reads it from the named file.
    Span message_as_error;  // Of a warning: what to say if a filter turns it into a SyntaxError.
    // Of a warning: its line is measured only if it becomes an error, since there may be very many on one.
    const char *line_start;
    size_t bytes_before;
    Span source;  // Of the parser's errors, and with these two, the `_metadata` attribute.
    int32_t statement_line, statement_column;
    struct Diagnostic *next;  // The next warning.
} Diagnostic;

typedef struct Syntax {
    Arena arena;
    uint32_t flags;           // COMPILE_*. The analysis of scopes adds those of `from __future__`.
    int feature_version;      // The minor version whose grammar to accept; 0 for the current one.
    size_t max_int_digits;    // The longest decimal literal; 0 for any.
    const char *script_name;  // With COMPILE_SCRIPT; otherwise NULL.
    Diagnostic error;
    Diagnostic *warnings, *last_warning;  // Issue them even if there is an error, and before it.

    Identifier **identifiers;  // A hash table.
    uint32_t identifier_count, identifier_mask;
    Identifier *words[WORD_COUNT];
} Syntax;

// Set `flags`, `feature_version` and `max_int_digits` afterwards. Call `syntax_free` even if this fails.
bool syntax_init(Syntax *syntax, Allocator *allocator);
void syntax_free(Syntax *syntax);

// Copies `text`, and does not normalise it. NULL on failure.
Identifier *syntax_identifier(Syntax *syntax, Span text);
// A copy in the arena, followed by a NUL. `data` is NULL on failure.
Span syntax_copy(Syntax *syntax, Span text);
Span syntax_format(Syntax *syntax, const char *format, va_list arguments);

// In a variadic function: declares `name` as the text that `format` and the arguments after it make.
#define FORMAT_MESSAGE(name, syntax, format)                     \
    va_list name##_arguments;                                    \
    va_start(name##_arguments, format);                          \
    Span name = syntax_format(syntax, format, name##_arguments); \
    va_end(name##_arguments)

// Each records an error, unless there is one already, and returns false.
__attribute__((format(printf, 3, 4))) bool syntax_fail(Syntax *syntax, Location where, const char *format,
                                                       ...);
__attribute__((format(printf, 3, 4))) bool syntax_fail_as(Syntax *syntax, DiagnosticKind kind,
                                                          const char *format, ...);
// False if there is no memory for it.
__attribute__((format(printf, 3, 4))) bool syntax_warn(Syntax *syntax, Location where, const char *format,
                                                       ...);

// Has the columns of the last warning count from `place`, which is in the source.
static inline void syntax_place_warning(Syntax *syntax, const char *line_start, const char *place) {
    syntax->last_warning->line_start = line_start;
    syntax->last_warning->bytes_before = (size_t)(place - line_start);
}

// For recursive walks of a tree: false, with a RecursionError, when the stack runs low.
static inline bool syntax_has_stack(Syntax *syntax) {
    return likely(!stack_is_low(syntax->arena.allocator)) ||
           syntax_fail_as(syntax, DIAGNOSTIC_RECURSION_ERROR,
                          "maximum recursion depth exceeded during compilation");
}
