// Finding where a string literal ends, and the runs of text in an f-string or t-string.
#include "base/utf8.h"
#include "compiler/tokenizer/scan.h"

enum { MAX_NESTED_FIELDS = 3 };

static uint32_t letter_bit(char c) { return 1U << (ascii_to_lower((uint8_t)c) - 'a'); }

// A bit for each letter; 0 unless they are distinct prefix letters.
static uint32_t prefix_letters(Span letters) {
    uint32_t seen = 0;
    for (size_t i = 0; i < letters.size; i++) {
        if (!strchr("bfrtuBFRTU", letters.data[i]) || (seen & letter_bit(letters.data[i]))) return 0;
        seen |= letter_bit(letters.data[i]);
    }
    return seen;
}

bool is_string_prefix(Span letters) { return prefix_letters(letters) != 0; }

static bool check_prefix(Tokenizer *s, uint32_t letters, const char *quote) {
    for (const char *pair = "uburufutbfbtft"; *pair; pair += 2) {
        if (!(letters & letter_bit(pair[0])) || !(letters & letter_bit(pair[1]))) continue;
        scan_fail(s, quote, "'%c' and '%c' prefixes are incompatible", pair[0], pair[1]);
        s->error.offset = (int32_t)(s->cursor + 1 - s->line_start);
        s->error.end_offset = (int32_t)(quote + 1 - s->line_start);
        return false;
    }
    return true;
}

bool warn_of_escape(Syntax *syntax, Location where, const char *escape) {
    bool is_octal = *escape >= '4' && *escape <= '7';
    int size = is_octal ? 3 : 1;
    const char *kind = is_octal ? "octal " : "";
#define COMPLAINT "\"\\%.*s\" is an invalid %sescape sequence. "
#define ADVICE "Did you mean \"\\\\%.*s\"? A raw string is also an option."
    if (!syntax_warn(syntax, where, COMPLAINT "Such sequences will not work in the future. " ADVICE, size,
                     escape, kind, size, escape)) {
        return false;
    }
    BUFFER(shorter, syntax->arena.allocator);
    buffer_printf(&shorter, COMPLAINT ADVICE, size, escape, kind, size, escape);
    syntax->last_warning->message_as_error = syntax_copy(syntax, buffer_span(&shorter));
    return !shorter.failed && syntax->last_warning->message_as_error.data;
}

static bool closes(const OpenString *string, const char *c) {
    return c[0] == string->quote && (string->quote_size == 1 || (c[1] == c[0] && c[2] == c[0]));
}

// `stop` is the line feed or the end of the text that came before the closing quote.
static COLD TokenKind reject_unterminated(Tokenizer *s, const OpenString *string, const char *stop,
                                          bool has_escaped_quote) {
    if (stop == s->end && s->expects_more) {
        s->resume_offset = (uint32_t)(stop - s->source);
        s->resume_line = s->line;
        return TOKEN_NEED_INPUT;
    }
    const char *start = s->source + string->offset;
    int32_t last_line = s->line;
    s->line = string->line;
    s->line_start = line_start_of(s->source, start);
    const OpenString *outer = s->string_count && !string->letter ? &s->strings[s->string_count - 1] : NULL;
    if (outer && outer->quote == string->quote && outer->quote_size == string->quote_size) {
        return scan_fail(s, start + 1, "%c-string: expecting '}'", outer->letter);
    }
    const char prefix[] = {string->letter, '-', '\0'};
    bool is_triple = string->quote_size == 3;
    scan_fail(s, start + 1, "unterminated %s%sstring literal (detected at line %d)%s",
              is_triple ? "triple-quoted " : "", prefix, last_line,
              has_escaped_quote && !is_triple ? "; perhaps you escaped the end quote?" : "");
    return scan_fault(s, stop == s->end ? FAULT_OPEN_STRING : FAULT_REPORTED);
}

// Where to scan a string's text from: `c`, unless an earlier try got further before it ran out of input.
static const char *resume_from(Tokenizer *s, const char *c) {
    if (likely(!s->resume_offset) || !s->expects_more) return c;
    s->line = s->resume_line;
    s->line_start = s->source + s->resume_offset;
    s->resume_offset = 0;
    return s->line_start;
}

// Steps over the backslash at `c` and the character that it escapes.
static const char *skip_escape(Tokenizer *s, const char *c) {
    c += 1 + (c[1] == '\r');
    if (*c == '\n') start_line(s, c + 1);
    return c + (c < s->end);
}

// The next quote, backslash or line feed, or the end of the text.
static const char *skip_plain_text(const char *c, const char *end, char quote) {
    for (; end - c >= BLOCK_SIZE; c += BLOCK_SIZE) {
        Block block = block_load(c);
        unsigned found = block_mask((block == block_of(quote)) | (block == '\\') | (block == '\n'));
        if (found) return c + __builtin_ctz(found);
    }
    while (*c && *c != quote && *c != '\\' && *c != '\n') c++;
    return c;
}

static TokenKind scan_plain_string(Tokenizer *s, const OpenString *string, const char *c) {
    bool has_escaped_quote = false;
    for (;;) {
        c = skip_plain_text(c, s->end, string->quote);
        if (closes(string, c)) {
            s->cursor = c + string->quote_size;
            return TOKEN_STRING;
        }
        if (c == s->end || (*c == '\n' && string->quote_size == 1)) {
            return reject_unterminated(s, string, c, has_escaped_quote);
        }
        if (*c == '\\') {
            has_escaped_quote |= c[1] == string->quote;
            c = skip_escape(s, c);
        } else if (*c++ == '\n') {
            start_line(s, c);
        }
    }
}

TokenKind scan_string(Tokenizer *s, const char *quote) {
    uint32_t letters = prefix_letters((Span){s->cursor, (size_t)(quote - s->cursor)});
    if (letters && !check_prefix(s, letters, quote)) return TOKEN_ERROR;
    OpenString string = {.quote = *quote,
                         .quote_size = quote[1] == *quote && quote[2] == *quote ? 3 : 1,
                         .line = s->line,
                         .offset = (uint32_t)(s->cursor - s->source)};
    const char *text = quote + string.quote_size;
    if (!(letters & (letter_bit('f') | letter_bit('t'))))
        return scan_plain_string(s, &string, resume_from(s, text));

    if (s->string_count >= MAX_NESTED_STRINGS)
        return scan_fail(s, text, "too many nested f-strings or t-strings");
    string.letter = letters & letter_bit('f') ? 'f' : 't';
    string.is_raw = letters & letter_bit('r');
    string.in_text = true;
    s->strings[s->string_count++] = string;
    s->cursor = text;
    return string.letter == 'f' ? TOKEN_FSTRING_START : TOKEN_TSTRING_START;
}

// A backslash before a brace stands for itself, and the brace keeps its meaning.
static bool warn_of_escaped_brace(Tokenizer *s, const char *brace) {
    if (!warn_of_escape(s->syntax, (Location){s->line, 0, s->line, 0}, brace)) return false;
    syntax_place_warning(s->syntax, s->line_start, brace);
    return true;
}

// Ends a run of text at the brace `c`, which is not doubled.
static TokenKind leave_text(Tokenizer *s, OpenString *string, const char *c, TokenKind middle) {
    bool opens_at_once = *c == '{' && c == s->cursor && c[1] != '{';
    if (*c == '{' && ++string->fields > MAX_NESTED_FIELDS) {
        return scan_fail(s, c, "%c-string: expressions nested too deeply", string->letter);
    }
    string->in_text = string->in_format_spec = false;
    s->cursor = c;
    return opens_at_once ? TOKEN_LEFT_BRACE : middle;
}

TokenKind scan_string_text(Tokenizer *s, OpenString *string, bool *trim) {
    TokenKind middle = string->letter == 'f' ? TOKEN_FSTRING_MIDDLE : TOKEN_TSTRING_MIDDLE;
    const char *c = s->cursor;
    if (closes(string, c)) {
        s->cursor += string->quote_size;
        s->string_count--;
        return string->letter == 'f' ? TOKEN_FSTRING_END : TOKEN_TSTRING_END;
    }
    bool in_character_name = false;
    c = resume_from(s, c);
    while (!closes(string, c)) {
        if (c == s->end || (*c == '\n' && string->quote_size == 1)) {
            if (c == s->end || !string->in_format_spec) return reject_unterminated(s, string, c, false);
            return scan_fail(
                s, c + 1,
                "%c-string: newlines are not allowed in format specifiers for single quoted %c-strings",
                string->letter, string->letter);
        }
        if (*c == '}' && in_character_name) {
            c++;
            break;
        }
        if (*c == '{' || *c == '}') {
            *trim = c[1] == *c && !string->in_format_spec && (*c == '{' || string->fields == 0);
            if (!*trim) return leave_text(s, string, c, middle);
            c += 2;
            break;
        }
        if (*c != '\\') {
            if (*c++ == '\n') start_line(s, c);
        } else if (c[1] == '{' || c[1] == '}') {
            c++;
            if (!string->is_raw && !warn_of_escaped_brace(s, c)) return scan_fault(s, FAULT_REPORTED);
        } else if (c[1] == 'N' && c[2] == '{' && !string->is_raw) {
            in_character_name = true;
            c += 3;
        } else {
            c = skip_escape(s, c);
        }
    }
    s->cursor = c;
    return middle;
}
