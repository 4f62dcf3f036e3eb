// The values of numbers, and of the escapes in strings.
#include "base/number_text.h"
#include "base/unicode.h"
#include "compiler/parser/grammar.h"

Expr *new_constant(Parser *p, Location location, Literal literal) {
    Literal *value = allocate(p, sizeof(Literal));
    if (!value) return NULL;
    *value = literal;
    return NODE_AT(p, Expr, EXPR_CONSTANT, location, constant, value, NULL);
}

Expr *parse_keyword_constant(Parser *p) {
    LiteralKind kind;
    switch (p->token->kind) {
        case TOKEN_NONE: kind = LITERAL_NONE; break;
        case TOKEN_TRUE: kind = LITERAL_TRUE; break;
        case TOKEN_FALSE: kind = LITERAL_FALSE; break;
        case TOKEN_ELLIPSIS: kind = LITERAL_ELLIPSIS; break;
        default: return NULL;
    }
    return new_constant(p, p->token++->location, (Literal){.kind = (uint8_t)kind});
}

// ---- Numbers

static Span without_underscores(Parser *p, Span text) {
    if (likely(!memchr(text.data, '_', text.size))) return text;
    if (p->syntax->feature_version && !has_feature(p, 6, "Underscores in numeric literals are"))
        return (Span){0};
    char *digits = allocate(p, text.size + 1);
    size_t size = 0;
    for (size_t i = 0; digits && i < text.size; i++) {
        if (text.data[i] != '_') digits[size++] = text.data[i];
    }
    return (Span){digits, size};
}

static Literal integer_literal(Span digits, int base) {
    int64_t value = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (mul_overflows(value, base, &value) ||
            add_overflows(value, ascii_hex_value((uint8_t)digits.data[i]), &value)) {
            return (Literal){.kind = LITERAL_BIG_INT, .base = (uint8_t)base, .text = digits};
        }
    }
    return (Literal){.kind = LITERAL_INT, .integer = value};
}

static Literal number_literal(Span text) {
    uint32_t letter = text.size > 2 && text.data[0] == '0' ? ascii_to_lower((uint8_t)text.data[1]) : 0;
    int base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
    if (base) return integer_literal((Span){text.data + 2, text.size - 2}, base);
    size_t digits = 0;
    while (digits < text.size && ascii_is_digit((uint8_t)text.data[digits])) digits++;
    if (digits == text.size) return integer_literal(text, 10);
    Literal literal = {0};
    literal.kind = parse_double_prefix(text, &literal.real) == text.size ? LITERAL_FLOAT : LITERAL_IMAGINARY;
    return literal;
}

Expr *parse_number(Parser *p) {
    if (!at(p, TOKEN_NUMBER)) return NULL;
    Location where = p->token->location;
    Span text = without_underscores(p, token_text(p, p->token));
    if (!text.data) return NULL;
    Literal literal = number_literal(text);
    size_t limit = p->syntax->max_int_digits;
    if (literal.kind == LITERAL_BIG_INT && literal.base == 10 && limit && text.size > limit) {
        return fail_at(
            p, (Location){where.line, -1, where.end_line, -1},
            "Exceeds the limit (%zu digits) for integer string conversion: value has %zu digits; use "
            "sys.set_int_max_str_digits() to increase the limit - Consider hexadecimal for huge integer "
            "literals to avoid decimal conversion limits.",
            limit, text.size);
    }
    p->token++;
    return new_constant(p, where, literal);
}

// ---- Escapes

typedef struct Decoder {
    const char *cursor, *end;
    char *out;
    bool is_bytes;
    const char *first_dubious;  // What follows the first backslash that deserves a warning.
    const char *fault;
} Decoder;

static void emit(Decoder *d, uint32_t c) {
    if (d->is_bytes) {
        *d->out++ = (char)c;
    } else {
        d->out += utf8_encode(d->out, c);
    }
}

static void decode_hex(Decoder *d, int digits, const char *fault) {
    uint32_t c = 0;
    for (; digits > 0; digits--) {
        int value = d->cursor < d->end ? ascii_hex_value((uint8_t)*d->cursor) : -1;
        if (value < 0) {
            d->fault = fault;
            return;
        }
        c = c << 4 | (uint32_t)value;
        d->cursor++;
    }
    if (c > MAX_CODE_POINT) {
        d->fault = "illegal Unicode character";
    } else {
        emit(d, c);
    }
}

static void decode_octal(Decoder *d) {
    const char *start = --d->cursor;
    uint32_t c = 0;
    while (d->cursor < d->end && d->cursor < start + 3 && *d->cursor >= '0' && *d->cursor <= '7') {
        c = c * 8 + (uint32_t)(*d->cursor++ - '0');
    }
    if (c > 0377 && !d->first_dubious) d->first_dubious = start;
    emit(d, c);
}

static void decode_named(Decoder *d) {
    d->fault = "malformed \\N character escape";
    if (d->cursor == d->end || *d->cursor != '{') return;
    const char *name = ++d->cursor;
    while (d->cursor < d->end && *d->cursor != '}') d->cursor++;
    if (d->cursor == d->end || d->cursor == name) return;
    uint32_t c;
    bool is_known = unicode_lookup((Span){name, (size_t)(d->cursor++ - name)}, &c);
    d->fault = is_known ? NULL : "unknown Unicode character name";
    if (is_known) emit(d, c);
}

// The cursor is after the backslash.
static void decode_escape(Decoder *d) {
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    char c = *d->cursor++;
    const char *simple = strchr(letters, c);
    if (simple) {
        *d->out++ = meanings[simple - letters];
    } else if (c >= '0' && c <= '7') {
        decode_octal(d);
    } else if (c == 'x') {
        decode_hex(d, 2, "truncated \\xXX escape");
    } else if (c == 'u' && !d->is_bytes) {
        decode_hex(d, 4, "truncated \\uXXXX escape");
    } else if (c == 'U' && !d->is_bytes) {
        decode_hex(d, 8, "truncated \\UXXXXXXXX escape");
    } else if (c == 'N' && !d->is_bytes) {
        decode_named(d);
    } else if (c != '\n') {
        d->cursor--;
        if (!d->first_dubious && !(c & 0x80)) d->first_dubious = d->cursor;
        *d->out++ = '\\';
    }
}

// CPython's messages count a character beyond ASCII as the ten of its `\U` escape.
static size_t escaped_position(Span text, const char *c) {
    size_t position = 0;
    for (const char *i = text.data; i < c; i += utf8_sequence_size(*i)) position += *i & 0x80 ? 10 : 1;
    return position;
}

static bool warn_of_dubious_escape(Parser *p, Token *token, const char *escape) {
    // The tokenizer has warned of the braces in an f-string.
    bool is_brace = token->kind != TOKEN_STRING && (*escape == '{' || *escape == '}');
    if (is_brace || token->has_warned || p->is_explaining) return true;
    token->has_warned = true;
    int32_t line = token->location.line;
    const char *start = p->source + token->offset, *line_start = start - token->location.column;
    for (const char *c = start; c < escape - 1; c++) {
        if (*c != '\n') continue;
        line++;
        line_start = c + 1;
    }
    if (!warn_of_escape(p->syntax, (Location){line, 0, line, 2}, escape)) return stop(p);
    syntax_place_warning(p->syntax, line_start, escape - 1);
    return true;
}

Span decode_escapes(Parser *p, Token *token, Span text, bool is_bytes) {
    if (!memchr(text.data, '\\', text.size)) return text;
    char *value = allocate(p, text.size + UTF8_MAX_SIZE);
    if (!value) return (Span){0};
    Decoder d = {.cursor = text.data, .end = text.data + text.size, .out = value, .is_bytes = is_bytes};
    while (d.cursor < d.end) {
        const char *start = d.cursor++;
        if (*start != '\\' || d.cursor == d.end) {
            *d.out++ = *start;
            continue;
        }
        decode_escape(&d);
        if (!d.fault) continue;
        if (is_bytes) {
            fail_here(p, "(value error) invalid \\x escape at position %td", start - text.data);
        } else {
            fail_here(p, "(unicode error) 'unicodeescape' codec can't decode bytes in position %zu-%zu: %s",
                      escaped_position(text, start), escaped_position(text, d.cursor) - 1, d.fault);
        }
        return (Span){0};
    }
    if (d.first_dubious && !warn_of_dubious_escape(p, token, d.first_dubious)) return (Span){0};
    return (Span){value, (size_t)(d.out - value)};
}
