// What the tokenizer's files share. A scanner starts at `cursor`, moves it past one token and tells its kind.
#pragma once

#include "base/ascii.h"
#include "compiler/tokenizer/tokenizer.h"

TokenKind scan_number(Tokenizer *s);
// `quote` is the first quotation mark; any prefix lies between the cursor and it.
TokenKind scan_string(Tokenizer *s, const char *quote);
bool is_string_prefix(Span letters);
// Inside an f-string, between fields. TOKEN_LEFT_BRACE means that a field starts at the unmoved cursor.
// `*trim` is set if the last character only doubles a brace.
TokenKind scan_string_text(Tokenizer *s, OpenString *string, bool *trim);

// Reports an error at the character before `after`, which is on the current line.
__attribute__((format(printf, 3, 4))) COLD TokenKind scan_fail(Tokenizer *s, const char *after,
                                                               const char *format, ...);

static inline TokenKind scan_fault(Tokenizer *s, TokenFault fault) {
    s->fault = fault;
    return TOKEN_ERROR;
}

// Follows a line feed. The last line stays the current one for good.
static inline void start_line(Tokenizer *s, const char *start) {
    if (unlikely(start == s->end) && !s->expects_more) return;
    s->line++;
    s->line_start = start;
}

static inline bool is_name_character(char c) { return ascii_is_alnum((uint8_t)c) || c == '_' || (c & 0x80); }
