// Lines, indentation, names and operators.
#include "base/unicode.h"
#include "compiler/tokenizer/scan.h"

enum { TAB_WIDTH = 8 };

// What a step returns when it has only passed over some text.
#define NO_TOKEN TOKEN_KIND_COUNT

void tokenizer_init(Tokenizer *s, Syntax *syntax, Span source) {
    memset(s, 0, offsetof(Tokenizer, indents) + sizeof(Indent));
    s->syntax = syntax;
    s->source = s->cursor = s->line_start = source.data;
    s->end = source.data + source.size;
    s->line = source.size > 0;
    s->at_line_start = true;
}

void tokenizer_extend(Tokenizer *s, Span source) {
    s->cursor = source.data + (s->cursor - s->source);
    s->line_start = source.data + (s->line_start - s->source);
    s->source = source.data;
    s->end = source.data + source.size;
    s->line = MAX(s->line, source.size > 0);
}

void tokenizer_end_input(Tokenizer *s) {
    s->expects_more = false;
    if (s->line_start != s->end || s->end == s->source) return;
    s->line--;
    s->line_start = line_start_of(s->source, s->end - 1);
}

Diagnostic token_fault_diagnostic(TokenFault fault) {
    static const struct {
        DiagnosticKind kind;
        const char *message;
    } faults[] = {
        [FAULT_END] = {DIAGNOSTIC_SYNTAX_ERROR, "unexpected EOF while parsing"},
        [FAULT_DEDENT] = {DIAGNOSTIC_INDENTATION_ERROR,
                          "unindent does not match any outer indentation level"},
        [FAULT_TABS] = {DIAGNOSTIC_TAB_ERROR, "inconsistent use of tabs and spaces in indentation"},
        [FAULT_TOO_DEEP] = {DIAGNOSTIC_INDENTATION_ERROR, "too many levels of indentation"},
        [FAULT_CONTINUATION] = {DIAGNOSTIC_SYNTAX_ERROR,
                                "unexpected character after line continuation character"},
    };
    return (Diagnostic){.kind = faults[fault].kind, .message = span_from_c(faults[fault].message)};
}

TokenKind scan_fail(Tokenizer *s, const char *after, const char *format, ...) {
    FORMAT_MESSAGE(message, s->syntax, format);
    int32_t offset = (int32_t)utf8_length((Span){s->line_start, (size_t)(after - s->line_start)});
    s->error = (Diagnostic){.kind = message.data ? DIAGNOSTIC_SYNTAX_ERROR : DIAGNOSTIC_NONE,
                            .message = message,
                            .line = s->line,
                            .offset = offset,
                            .end_line = s->line,
                            .end_offset = offset,
                            .text = line_from(s->line_start)};
    return scan_fault(s, FAULT_REPORTED);
}

// ---- Lines

// Steps over a backslash and the end of its line.
static TokenKind continue_line(Tokenizer *s) {
    const char *next = s->cursor + 1 + (s->cursor[1] == '\r');
    if (*next != '\n') {
        s->cursor = next + (next < s->end);
        return scan_fault(s, FAULT_CONTINUATION);
    }
    if (++next == s->end && s->expects_more) return TOKEN_NEED_INPUT;
    s->cursor = next;
    if (next == s->end) return scan_fault(s, FAULT_END);
    start_line(s, next);
    return NO_TOKEN;
}

static TokenKind change_indent(Tokenizer *s, Indent indent) {
    if (indent.wide > s->indents[s->indent_count].wide) {
        if (s->indent_count + 1 >= MAX_INDENTS) return scan_fault(s, FAULT_TOO_DEEP);
        if (indent.narrow <= s->indents[s->indent_count].narrow) return scan_fault(s, FAULT_TABS);
        s->indents[++s->indent_count] = indent;
        s->pending_indents++;
        return NO_TOKEN;
    }
    for (; indent.wide < s->indents[s->indent_count].wide; s->indent_count--) s->pending_indents--;
    if (indent.wide != s->indents[s->indent_count].wide) return scan_fault(s, FAULT_DEDENT);
    return indent.narrow == s->indents[s->indent_count].narrow ? NO_TOKEN : scan_fault(s, FAULT_TABS);
}

static TokenKind scan_indentation(Tokenizer *s) {
    Indent indent = {0, 0};
    int32_t before_backslash = 0;  // Indentation cannot be split over lines: the first part counts.
    for (;;) {
        const char *c = s->cursor;
        while (*c == ' ') c++;
        indent.wide += (int32_t)(c - s->cursor);
        indent.narrow += (int32_t)(c - s->cursor);
        s->cursor = c;
        if (*c == '\t') {
            indent = (Indent){(MIN(indent.wide, 1 << 28) / TAB_WIDTH + 1) * TAB_WIDTH, indent.narrow + 1};
            s->cursor++;
        } else if (*c == '\f') {
            indent = (Indent){0, 0};
            s->cursor++;
        } else if (*c == '\\') {
            if (!before_backslash) before_backslash = indent.wide;
            TokenKind kind = continue_line(s);
            if (kind != NO_TOKEN) return kind;
        } else {
            break;
        }
    }
    if (s->cursor == s->end && s->expects_more) return TOKEN_NEED_INPUT;
    s->at_line_start = false;
    s->line_is_blank = *s->cursor == '#' || *s->cursor == '\n' || *s->cursor == '\r';
    if (s->line_is_blank || s->bracket_count > 0) return NO_TOKEN;
    return change_indent(s, before_backslash ? (Indent){before_backslash, before_backslash} : indent);
}

static const char *skip_blanks(const char *c) { return c + strspn(c, " \t"); }

// If the comment from `*start` to the cursor is about types, moves `*start` to what it says.
static TokenKind classify_type_comment(Tokenizer *s, const char **start) {
    const char *c = skip_blanks(*start + 1);
    if (strncmp(c, "type:", 5) != 0) return NO_TOKEN;
    *start = c = skip_blanks(c + 5);
    if (strncmp(c, "ignore", 6) != 0 || (c[6] != '_' && is_name_character(c[6]))) return TOKEN_TYPE_COMMENT;
    *start = c + 6;
    return TOKEN_TYPE_IGNORE;
}

static ALWAYS_INLINE TokenKind scan_line_end(Tokenizer *s, int size) {
    s->at_line_start = true;
    s->cursor += size;
    if (!s->line_is_blank && s->bracket_count == 0) return TOKEN_NEWLINE;
    if (s->is_lenient) return TOKEN_BLANK_LINE;
    start_line(s, s->cursor);
    return NO_TOKEN;
}

// A comment that is no token is part of the end of its line.
static TokenKind scan_comment(Tokenizer *s, const char **start) {
    s->cursor += strcspn(s->cursor, "\r\n");
    if (s->is_lenient) return TOKEN_COMMENT;
    TokenKind kind =
        unlikely(s->syntax->flags & COMPILE_TYPE_COMMENTS) ? classify_type_comment(s, start) : NO_TOKEN;
    if (kind == TOKEN_TYPE_COMMENT) s->line_is_blank = false;
    return kind == NO_TOKEN && *s->cursor == '\n' ? scan_line_end(s, 1) : kind;
}

// ---- Names

#define AS_KEYWORD(name, text) {#text, sizeof(#text) - 1, TOKEN_##name},
static const struct {
    char text[9];
    uint8_t size, kind;
} keywords[] = {RESERVED_WORDS(AS_KEYWORD)};

static TokenKind classify_name(Span text) {
    if (text.size >= sizeof keywords[0].text) return TOKEN_NAME;
    for (size_t i = 0; i < COUNT_OF(keywords) && keywords[i].text[0] <= text.data[0]; i++) {
        if (keywords[i].size == text.size && same_bytes(keywords[i].text, text.data, text.size)) {
            return keywords[i].kind;
        }
    }
    return TOKEN_NAME;
}

static TokenKind reject_character(Tokenizer *s, const char *start) {
    const char *after = start;
    uint32_t c = utf8_next(&after);
    if (!unicode_is(c, UNICODE_PRINTABLE))
        return scan_fail(s, after, "invalid non-printable character U+%04X", c);
    return scan_fail(s, after, "invalid character '%.*s' (U+%04X)", (int)(after - start), start, c);
}

// A name that is not ASCII is never a keyword, even if its normal form is one.
static NOINLINE TokenKind finish_unicode_name(Tokenizer *s, Span text, Token *token) {
    if (s->is_lenient) return TOKEN_NAME;
    for (const char *c = text.data; c < s->cursor; c += utf8_sequence_size(*c)) {
        unsigned wanted = c == text.data ? UNICODE_IDENTIFIER_START : UNICODE_IDENTIFIER_PART;
        if (!unicode_is(utf8_peek(c), wanted)) return reject_character(s, c);
    }
    if (s->is_verbatim) return TOKEN_NAME;
    BUFFER(normal, s->syntax->arena.allocator);
    bool is_normalized = unicode_normalize(&normal, text, FORM_NFKC, UNICODE_CURRENT) && !normal.failed;
    token->name = is_normalized ? syntax_identifier(s->syntax, buffer_span(&normal)) : NULL;
    return token->name ? TOKEN_NAME : scan_fault(s, FAULT_REPORTED);
}

// The end of the run of name characters at `c`.
static ALWAYS_INLINE const char *skip_name(const char *c, const char *end) {
    for (; end - c >= BLOCK_SIZE; c += BLOCK_SIZE) {
        Block block = block_load(c), lower = block | 0x20;
        Block inside = ((lower >= 'a') & (lower <= 'z')) | ((block >= '0') & (block <= '9')) | (block == '_');
        unsigned outside = ~block_mask(inside | block) & 0xFFFF;
        if (outside) return c + __builtin_ctz(outside);
    }
    while (is_name_character(*c)) c++;
    return c;
}

static ALWAYS_INLINE TokenKind scan_name(Tokenizer *s, Token *token) {
    const char *after = skip_name(s->cursor, s->end);
    Span text = {s->cursor, (size_t)(after - s->cursor)};
    if (unlikely(*after == '"' || *after == '\'') && is_string_prefix(text)) return scan_string(s, after);
    s->cursor = after;
    if (unlikely(!span_is_ascii(text))) return finish_unicode_name(s, text, token);
    if (unlikely(s->is_verbatim)) return TOKEN_NAME;
    Identifier *name = token->name = syntax_identifier(s->syntax, text);
    if (unlikely(!name)) return scan_fault(s, FAULT_REPORTED);
    if (unlikely(!name->token)) name->token = (uint8_t)classify_name(text);
    return name->token;
}

// ---- Operators

static ALWAYS_INLINE OpenString *innermost_string(Tokenizer *s) {
    return unlikely(s->string_count) ? &s->strings[s->string_count - 1] : NULL;
}

static ALWAYS_INLINE TokenKind open_bracket(Tokenizer *s, TokenKind kind) {
    const char *c = s->cursor++;
    if (s->bracket_count >= MAX_BRACKETS) return scan_fail(s, s->cursor, "too many nested parentheses");
    s->brackets[s->bracket_count++] = (OpenBracket){*c, s->line, (int32_t)(c - s->line_start)};
    OpenString *string = innermost_string(s);
    if (string) string->brackets++;
    return kind;
}

static COLD TokenKind reject_closer(Tokenizer *s, char closer) {
    if (s->bracket_count == 0) return scan_fail(s, s->cursor, "unmatched '%c'", closer);
    const OpenBracket *opener = &s->brackets[--s->bracket_count];
    const OpenString *string = innermost_string(s);
    if (string && opener->character == '{' && string->brackets == string->fields) {
        return scan_fail(s, s->cursor, "%c-string: unmatched '%c'", string->letter, closer);
    }
#define MISMATCH "closing parenthesis '%c' does not match opening parenthesis '%c'"
    if (opener->line == s->line) return scan_fail(s, s->cursor, MISMATCH, closer, opener->character);
    return scan_fail(s, s->cursor, MISMATCH " on line %d", closer, opener->character, opener->line);
}

static ALWAYS_INLINE TokenKind close_bracket(Tokenizer *s, char opener, TokenKind kind) {
    char closer = *s->cursor++;
    OpenString *string = innermost_string(s);
    if (string && string->brackets == 0 && closer == '}') {
        return scan_fail(s, s->cursor, "%c-string: single '}' is not allowed", string->letter);
    }
    bool matches = s->bracket_count > 0 && s->brackets[s->bracket_count - 1].character == opener;
    if (unlikely(!matches) && !s->is_lenient) return reject_closer(s, closer);
    if (s->bracket_count > 0) s->bracket_count--;
    if (!string) return kind;
    if (string->brackets == 0)
        return scan_fail(s, s->cursor, "%c-string: unmatched '%c'", string->letter, closer);
    if (string->brackets-- == string->fields && closer == '}') {
        string->fields--;
        string->in_text = true;
        string->in_format_spec = false;
    }
    return kind;
}

static ALWAYS_INLINE TokenKind step(Tokenizer *s, int size, TokenKind kind) {
    s->cursor += size;
    return kind;
}

// An operator of `size` characters, which an equals sign may extend.
static ALWAYS_INLINE TokenKind maybe_equal(Tokenizer *s, int size, TokenKind plain, TokenKind extended) {
    return s->cursor[size] == '=' ? step(s, size + 1, extended) : step(s, size, plain);
}

static ALWAYS_INLINE TokenKind scan_colon(Tokenizer *s) {
    OpenString *string = innermost_string(s);
    if (!string || string->fields == 0 || string->brackets != string->fields) {
        return maybe_equal(s, 1, TOKEN_COLON, TOKEN_WALRUS);
    }
    string->in_text = string->in_format_spec = true;
    return step(s, 1, TOKEN_COLON);
}

// `*start` is the cursor, and moves on if the token's text starts later.
static ALWAYS_INLINE TokenKind scan_token(Tokenizer *s, Token *token, const char **start) {
    const char *c = s->cursor;
    switch (*c) {
        case '\0':
            if (s->expects_more) return TOKEN_NEED_INPUT;
            return s->bracket_count > 0 ? scan_fault(s, FAULT_END) : TOKEN_END;
        case '\t':
        case '\f': return step(s, 1, NO_TOKEN);
        case '\n': return scan_line_end(s, 1);
        case '\r': return c[1] == '\n' ? scan_line_end(s, 2) : reject_character(s, c);
        case '\\': return continue_line(s);
        case '#': return scan_comment(s, start);
        case '"':
        case '\'': return scan_string(s, c);
        case '0' ... '9': return scan_number(s);
        case '.':
            if (ascii_is_digit((uint8_t)c[1])) return scan_number(s);
            return c[1] == '.' && c[2] == '.' ? step(s, 3, TOKEN_ELLIPSIS) : step(s, 1, TOKEN_DOT);
        case '(': return open_bracket(s, TOKEN_LEFT_PAREN);
        case '[': return open_bracket(s, TOKEN_LEFT_BRACKET);
        case '{': return open_bracket(s, TOKEN_LEFT_BRACE);
        case ')': return close_bracket(s, '(', TOKEN_RIGHT_PAREN);
        case ']': return close_bracket(s, '[', TOKEN_RIGHT_BRACKET);
        case '}': return close_bracket(s, '{', TOKEN_RIGHT_BRACE);
        case ':': return scan_colon(s);
        case ',': return step(s, 1, TOKEN_COMMA);
        case ';': return step(s, 1, TOKEN_SEMICOLON);
        case '~': return step(s, 1, TOKEN_TILDE);
        case '=': return maybe_equal(s, 1, TOKEN_EQUAL, TOKEN_EQUAL_EQUAL);
        case '!': return maybe_equal(s, 1, TOKEN_EXCLAMATION, TOKEN_NOT_EQUAL);
        case '+': return maybe_equal(s, 1, TOKEN_PLUS, TOKEN_PLUS_EQUAL);
        case '%': return maybe_equal(s, 1, TOKEN_PERCENT, TOKEN_PERCENT_EQUAL);
        case '&': return maybe_equal(s, 1, TOKEN_AMPERSAND, TOKEN_AMPERSAND_EQUAL);
        case '|': return maybe_equal(s, 1, TOKEN_BAR, TOKEN_BAR_EQUAL);
        case '^': return maybe_equal(s, 1, TOKEN_CARET, TOKEN_CARET_EQUAL);
        case '@': return maybe_equal(s, 1, TOKEN_AT, TOKEN_AT_EQUAL);
        case '-':
            if (c[1] == '>') return step(s, 2, TOKEN_ARROW);
            return maybe_equal(s, 1, TOKEN_MINUS, TOKEN_MINUS_EQUAL);
        case '*':
            if (c[1] == '*') return maybe_equal(s, 2, TOKEN_DOUBLE_STAR, TOKEN_DOUBLE_STAR_EQUAL);
            return maybe_equal(s, 1, TOKEN_STAR, TOKEN_STAR_EQUAL);
        case '/':
            if (c[1] == '/') return maybe_equal(s, 2, TOKEN_DOUBLE_SLASH, TOKEN_DOUBLE_SLASH_EQUAL);
            return maybe_equal(s, 1, TOKEN_SLASH, TOKEN_SLASH_EQUAL);
        case '<':
            if (c[1] == '<') return maybe_equal(s, 2, TOKEN_LEFT_SHIFT, TOKEN_LEFT_SHIFT_EQUAL);
            return maybe_equal(s, 1, TOKEN_LESS, TOKEN_LESS_EQUAL);
        case '>':
            if (c[1] == '>') return maybe_equal(s, 2, TOKEN_RIGHT_SHIFT, TOKEN_RIGHT_SHIFT_EQUAL);
            return maybe_equal(s, 1, TOKEN_GREATER, TOKEN_GREATER_EQUAL);
        case '$':
        case '?':
        case '`': return step(s, 1, TOKEN_OTHER);
        default: return (uint8_t)*c < ' ' || *c == 0x7F ? reject_character(s, c) : scan_name(s, token);
    }
}

// Reads a token, or passes over something and returns NO_TOKEN.
static ALWAYS_INLINE TokenKind read_token(Tokenizer *s, Token *token) {
    const char *start = s->cursor, *line_start = s->line_start;
    int32_t line = s->line;
    bool trim = false;
    TokenKind kind;
    OpenString *string = innermost_string(s);
    if (s->at_line_start) {
        kind = scan_indentation(s);
        if (kind == NO_TOKEN) return NO_TOKEN;
    } else if (unlikely(s->pending_indents)) {
        kind = s->pending_indents > 0 ? TOKEN_INDENT : TOKEN_DEDENT;
        s->pending_indents += kind == TOKEN_INDENT ? -1 : 1;
    } else if (string && string->in_text) {
        kind = scan_string_text(s, string, &trim);
        if (kind == TOKEN_LEFT_BRACE) return NO_TOKEN;
    } else {
        while (*start == ' ') start++;
        s->cursor = start;
        kind = scan_token(s, token, &start);
        if (kind == NO_TOKEN) return NO_TOKEN;
    }
    token->kind = (uint8_t)kind;
    token->depth = (uint8_t)s->bracket_count;
    token->reached_end = token->has_warned = false;
    token->offset = (uint32_t)(start - s->source);
    token->location =
        (Location){line, (int32_t)(start - line_start), s->line, (int32_t)(s->cursor - s->line_start)};
    if ((kind != TOKEN_NAME && kind <= TOKEN_NEED_INPUT) || unlikely(s->is_verbatim)) {
        token->size = (size_t)(s->cursor - start) - trim;
    }
    if (unlikely(kind == TOKEN_NEED_INPUT)) {
        s->cursor = start;
        s->line = line;
        s->line_start = line_start;
    } else if (s->at_line_start && kind != TOKEN_ERROR) {
        start_line(s, s->cursor);
    } else if (unlikely(s->cursor == s->end)) {
        token->reached_end = kind != TOKEN_STRING && kind != TOKEN_FSTRING_END && kind != TOKEN_TSTRING_END;
    }
    return kind;
}

size_t tokenizer_read(Tokenizer *s, Token *tokens, size_t room) {
    size_t count = 0;
    while (count < room) {
        TokenKind kind = read_token(s, &tokens[count]);
        count += kind != NO_TOKEN;
        if (unlikely(kind == TOKEN_END || kind == TOKEN_ERROR || kind == TOKEN_NEED_INPUT)) break;
    }
    return count;
}
