// Finding where a numeric literal ends. The parser works out its value.
#include "base/utf8.h"
#include "compiler/tokenizer/scan.h"

static bool is_digit_in(char c, int base) { return (unsigned)ascii_hex_value((uint8_t)c) < (unsigned)base; }

// Code such as `1if x else 2` is still accepted, with a warning.
static bool starts_with_keyword(const char *c) {
    if (c[0] == 'i') return c[1] == 'f' || c[1] == 'n' || c[1] == 's';
    static const char *const keywords[] = {"and", "else", "for", "or", "not"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        size_t size = strlen(keywords[i]);
        if (strncmp(c, keywords[i], size) == 0) return !is_name_character(c[size]);
    }
    return false;
}

static TokenKind reject(Tokenizer *s, const char *after, const char *kind) {
    return scan_fail(s, after, "invalid %s literal", kind);
}

static TokenKind finish(Tokenizer *s, const char *after, const char *kind) {
    s->cursor = after;
    if (likely(!is_name_character(*after)) || (*after & 0x80) || s->is_lenient) return TOKEN_NUMBER;
    if (!starts_with_keyword(after)) return reject(s, after, kind);
    if (!syntax_warn(s->syntax, (Location){s->line, 0, s->line, 0}, "invalid %s literal", kind))
        return scan_fault(s, FAULT_REPORTED);
    syntax_place_warning(s->syntax, s->line_start, after - 1);
    return TOKEN_NUMBER;
}

// Steps over digits with single underscores between them. False if an underscore is followed by no digit.
static bool skip_digits(const char **cursor, int base) {
    for (;;) {
        while (is_digit_in(**cursor, base)) ++*cursor;
        if (**cursor != '_') return true;
        if (!is_digit_in(*++*cursor, base)) return false;
    }
}

static TokenKind scan_prefixed(Tokenizer *s, int base, const char *kind) {
    const char *digits = s->cursor + 2, *c = digits;
    bool is_whole = skip_digits(&c, base) && c > digits;
    if (ascii_is_digit((uint8_t)*c)) return scan_fail(s, c + 1, "invalid digit '%c' in %s literal", *c, kind);
    return is_whole ? finish(s, c, kind) : reject(s, c, kind);
}

static COLD TokenKind reject_leading_zeros(Tokenizer *s, const char *zeros_end) {
    scan_fail(
        s, s->cursor,
        "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers");
    s->error.offset = (int32_t)(s->cursor + 1 - s->line_start);
    s->error.end_offset = (int32_t)(zeros_end + 1 - s->line_start);
    return TOKEN_ERROR;
}

TokenKind scan_number(Tokenizer *s) {
    const char *c = s->cursor;
    if (c[0] == '0') {
        switch (ascii_to_lower((uint8_t)c[1])) {
            case 'x': return scan_prefixed(s, 16, "hexadecimal");
            case 'o': return scan_prefixed(s, 8, "octal");
            case 'b': return scan_prefixed(s, 2, "binary");
            default: break;
        }
    }
    if (!skip_digits(&c, 10)) return reject(s, c, "decimal");
    const char *integer_end = c;
    if (*c == '.' && ascii_is_digit((uint8_t) * ++c) && !skip_digits(&c, 10)) return reject(s, c, "decimal");
    if (*c == 'e' || *c == 'E') {
        const char *digits = c + 1 + (c[1] == '+' || c[1] == '-');
        if (!ascii_is_digit((uint8_t)*digits)) {
            return digits == c + 1 ? finish(s, c, "decimal") : reject(s, digits, "decimal");
        }
        c = digits;
        if (!skip_digits(&c, 10)) return reject(s, c, "decimal");
    }
    if (*c == 'j' || *c == 'J') return finish(s, c + 1, "imaginary");
    if (c == integer_end && *s->cursor == '0' && !s->is_lenient) {
        const char *zeros_end = s->cursor + strspn(s->cursor, "0_");
        if (zeros_end < c) return reject_leading_zeros(s, zeros_end);
    }
    return finish(s, c, "decimal");
}
