// From text to tokens, for the parser and for the `tokenize` module.
#pragma once

#include "compiler/syntax.h"

// clang-format off
// In the order of the `token` module, whose numbers these are.
#define TOKENS(X) \
    X(END) X(NAME) X(NUMBER) X(STRING) X(NEWLINE) X(INDENT) X(DEDENT) X(LEFT_PAREN) X(RIGHT_PAREN) \
    X(LEFT_BRACKET) X(RIGHT_BRACKET) X(COLON) X(COMMA) X(SEMICOLON) X(PLUS) X(MINUS) X(STAR) X(SLASH) X(BAR) \
    X(AMPERSAND) X(LESS) X(GREATER) X(EQUAL) X(DOT) X(PERCENT) X(LEFT_BRACE) X(RIGHT_BRACE) X(EQUAL_EQUAL) \
    X(NOT_EQUAL) X(LESS_EQUAL) X(GREATER_EQUAL) X(TILDE) X(CARET) X(LEFT_SHIFT) X(RIGHT_SHIFT) X(DOUBLE_STAR) \
    X(PLUS_EQUAL) X(MINUS_EQUAL) X(STAR_EQUAL) X(SLASH_EQUAL) X(PERCENT_EQUAL) X(AMPERSAND_EQUAL) X(BAR_EQUAL) \
    X(CARET_EQUAL) X(LEFT_SHIFT_EQUAL) X(RIGHT_SHIFT_EQUAL) X(DOUBLE_STAR_EQUAL) X(DOUBLE_SLASH) \
    X(DOUBLE_SLASH_EQUAL) X(AT) X(AT_EQUAL) X(ARROW) X(ELLIPSIS) X(WALRUS) X(EXCLAMATION) X(OTHER) \
    X(TYPE_IGNORE) X(TYPE_COMMENT) X(SOFT_KEYWORD) X(FSTRING_START) X(FSTRING_MIDDLE) X(FSTRING_END) \
    X(TSTRING_START) X(TSTRING_MIDDLE) X(TSTRING_END) X(COMMENT) X(BLANK_LINE) X(ERROR) X(NEED_INPUT)

#define RESERVED_WORDS(X) \
    X(FALSE, False) X(NONE, None) X(TRUE, True) X(AND, and) X(AS, as) X(ASSERT, assert) X(ASYNC, async) \
    X(AWAIT, await) X(BREAK, break) X(CLASS, class) X(CONTINUE, continue) X(DEF, def) X(DEL, del) X(ELIF, elif) \
    X(ELSE, else) X(EXCEPT, except) X(FINALLY, finally) X(FOR, for) X(FROM, from) X(GLOBAL, global) X(IF, if) \
    X(IMPORT, import) X(IN, in) X(IS, is) X(LAMBDA, lambda) X(NONLOCAL, nonlocal) X(NOT, not) X(OR, or) \
    X(PASS, pass) X(RAISE, raise) X(RETURN, return) X(TRY, try) X(WHILE, while) X(WITH, with) X(YIELD, yield)
// clang-format on

#define AS_TOKEN(name, ...) TOKEN_##name,
typedef enum { TOKENS(AS_TOKEN) RESERVED_WORDS(AS_TOKEN) TOKEN_KIND_COUNT } TokenKind;

typedef struct Token {
    uint8_t kind;      // A TokenKind.
    uint8_t depth;     // How many brackets are open after it.
    bool reached_end;  // The tokenizer has looked beyond the last character.
    bool has_warned;   // The parser's note, since it may read a token twice.
    uint32_t offset;   // Of its text in the source.
    Location location;
    union {
        Identifier *name;  // Of a name or keyword, unless the tokenizer `is_verbatim`.
        size_t size;       // Of any other's text.
    };
} Token;

enum { MAX_BRACKETS = 200, MAX_INDENTS = 100, MAX_NESTED_STRINGS = 149 };

// An f-string or t-string that has begun.
typedef struct OpenString {
    char quote, letter;
    uint8_t quote_size;
    bool is_raw, in_text, in_format_spec;
    int16_t fields, brackets;  // How many are open. The braces of fields count as brackets too.
    int32_t line;
    uint32_t offset;
} OpenString;

typedef struct OpenBracket {
    char character;
    int32_t line, column;
} OpenBracket;

// Tabs must give the same structure whether they are eight columns wide or one.
typedef struct Indent {
    int32_t wide, narrow;
} Indent;

typedef enum {
    FAULT_NONE,
    FAULT_REPORTED,     // `error` is complete, or memory ran out.
    FAULT_OPEN_STRING,  // Likewise, and more input might mend it.
    FAULT_END,          // The text ends inside brackets or after a backslash.
    FAULT_DEDENT,
    FAULT_TABS,
    FAULT_TOO_DEEP,
    FAULT_CONTINUATION,
} TokenFault;

typedef struct Tokenizer {
    Syntax *syntax;
    const char *source, *end;  // `*end` is the only NUL.
    const char *cursor, *line_start;
    int32_t line;
    bool at_line_start, line_is_blank;
    bool is_verbatim;   // Interns no names, so it knows no keywords.
    bool is_lenient;    // Yields comments and blank lines, and lets some mistakes pass, as `tokenize` does.
    bool expects_more;  // At the end of the text, it yields TOKEN_NEED_INPUT: extend the text and ask again.
    uint32_t resume_offset;  // After TOKEN_NEED_INPUT inside a string: how far that has been scanned.
    int32_t resume_line;
    int pending_indents;  // Negative for dedents.
    int indent_count, bracket_count, string_count;
    TokenFault fault;  // After TOKEN_ERROR.
    Diagnostic error;

    Indent indents[MAX_INDENTS];
    OpenBracket brackets[MAX_BRACKETS];
    OpenString strings[MAX_NESTED_STRINGS];
} Tokenizer;

// `source` is valid UTF-8 that is followed by a NUL.
void tokenizer_init(Tokenizer *tokenizer, Syntax *syntax, Span source);
// Goes on with `source`, which starts with the text so far.
void tokenizer_extend(Tokenizer *tokenizer, Span source);
void tokenizer_end_input(Tokenizer *tokenizer);
// Reads up to `room` tokens, and returns how many. It stops after TOKEN_END, TOKEN_ERROR or TOKEN_NEED_INPUT.
size_t tokenizer_read(Tokenizer *tokenizer, Token *tokens, size_t room);

// The line that starts at `start`, without its line feed.
static inline Span line_from(const char *start) { return (Span){start, strcspn(start, "\n")}; }

static inline const char *line_start_of(const char *source, const char *c) {
    while (c > source && c[-1] != '\n') c--;
    return c;
}

// The kind and message of a fault that the tokenizer has not reported.
Diagnostic token_fault_diagnostic(TokenFault fault);

// Warns of a backslash before `escape`, or of the three octal digits there. False if memory ran out.
bool warn_of_escape(Syntax *syntax, Location where, const char *escape);
