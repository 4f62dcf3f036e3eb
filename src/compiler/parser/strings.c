// String literals, f-strings and t-strings, and joining those that stand side by side.
#include "base/ascii.h"
#include "base/utf8.h"
#include "compiler/parser/grammar.h"

// The f-string or t-string being read.
typedef struct Template {
    char letter;
    bool is_raw;
    TokenKind middle;
} Template;

static const Text unicode_kind = {"u", 1};

static Expr *new_str(Parser *p, Location location, Span text) {
    return text.data ? new_constant(p, location, (Literal){.kind = LITERAL_STR, .text = text}) : NULL;
}

static Expr *parse_plain_string(Parser *p) {
    Token *token = p->token;
    Span whole = token_text(p, token);
    bool is_raw = false, is_bytes = false;
    const char *quote = whole.data;
    for (; ascii_is_alpha((uint8_t)*quote); quote++) {
        is_raw |= ascii_to_lower((uint8_t)*quote) == 'r';
        is_bytes |= ascii_to_lower((uint8_t)*quote) == 'b';
    }
    size_t quoted_size = whole.size - (size_t)(quote - whole.data);
    size_t quote_size = quoted_size >= 6 && quote[1] == *quote ? 3 : 1;
    Span text = {quote + quote_size, quoted_size - 2 * quote_size};
    if (is_bytes && !span_is_ascii(text)) {
        return fail_at(p, token->location, "bytes can only contain ASCII literal characters");
    }
    if (!is_raw) text = decode_escapes(p, token, text, is_bytes);
    if (!text.data) return NULL;
    p->token++;
    Expr *constant = new_constant(p, token->location,
                                  (Literal){.kind = is_bytes ? LITERAL_BYTES : LITERAL_STR, .text = text});
    if (constant && whole.data[0] == 'u') constant->constant.kind = (Text *)&unicode_kind;
    return constant;
}

// One constant for the `count` at `parts`.
static Expr *join_constants(Parser *p, Expr **parts, size_t count) {
    if (count == 1) return parts[0];
    Literal literal = *parts[0]->constant.value;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += parts[i]->constant.value->text.size;
    char *out = allocate(p, size + 1);
    if (!out) return NULL;
    literal.text = (Span){out, size};
    for (size_t i = 0; i < count; i++) {
        Span text = parts[i]->constant.value->text;
        out = copy_bytes(out, text.data, text.size);
    }
    Expr *joined = new_constant(p, spanning(parts[0]->location, parts[count - 1]->location), literal);
    if (joined) joined->constant.kind = parts[0]->constant.kind;
    return joined;
}

// Joins each run of constants, and drops the empty ones.
static ExprList merge_parts(Parser *p, ExprList parts) {
    ExprList merged = {0};
    for (size_t i = 0; i < parts.count && !p->failed;) {
        size_t run = 0;
        while (i + run < parts.count && parts.items[i + run]->kind == EXPR_CONSTANT) run++;
        Expr *part = run ? join_constants(p, parts.items + i, run) : parts.items[i];
        if (part && (!run || part->constant.value->text.size > 0)) APPEND(p, merged, part);
        i += MAX(run, 1);
    }
    return merged;
}

// The text between the tokens `opener` and `closer`, without comments.
static Span field_source(Parser *p, const Token *opener, const Token *closer) {
    Span text = {p->source + opener->offset + 1, closer->offset - opener->offset - 1};
    if (!memchr(text.data, '#', text.size)) return text;
    char *kept = allocate(p, text.size + 1), *out = kept;
    if (!kept) return (Span){0};
    for (const Token *token = opener; token < closer; token++) {
        bool is_string = token->kind == TOKEN_STRING || token->kind == TOKEN_FSTRING_MIDDLE ||
                         token->kind == TOKEN_TSTRING_MIDDLE;
        const char *c = p->source + token->offset + (token == opener), *end = p->source + token[1].offset;
        for (const char *string_end = is_string ? c + token->size : c; c < end; *out++ = *c++) {
            if (*c == '#' && c >= string_end) c += line_from(c).size;
        }
    }
    return (Span){kept, (size_t)(out - kept)};
}

// The letter after `!`, or -1 if there is none.
static int parse_conversion(Parser *p, const Template *template) {
    Token *mark = p->token;
    if (!at(p, TOKEN_EXCLAMATION) || mark[1].kind != TOKEN_NAME) return -1;
    Token *name = ++p->token;
    if (name->offset != mark->offset + 1) {
        fail_at(p, spanning(mark->location, name->location),
                "%c-string: conversion type must come right after the exclamation mark", template->letter);
        return -1;
    }
    Span text = name->name->text;
    if (text.size != 1 || !strchr("sra", text.data[0])) {
        fail_at(p, name->location, "%c-string: invalid conversion character '%s': expected 's', 'r', or 'a'",
                template->letter, text.data);
        return -1;
    }
    p->token++;
    return text.data[0];
}

static bool parse_parts(Parser *p, const Template *template, bool in_format_spec, ExprList *parts);

static Expr *parse_format_spec(Parser *p, const Template *template) {
    Token *colon = p->token;
    ExprList parts = {0};
    if (!accept(p, TOKEN_COLON) || !parse_parts(p, template, true, &parts)) return NULL;
    parts = merge_parts(p, parts);
    return NEW_EXPR(p, EXPR_JOINED_STR, colon, joined_str, parts);
}

static void explain_field(Parser *p, const Template *template) {
    explain_replacement_field(p, template->letter);
    ExprList parts = {0};
    if (accept(p, TOKEN_COLON)) parse_parts(p, template, true, &parts);
    fail_at_next(p, "%c-string: expecting '}', or format specs", template->letter);
}

static bool parse_replacement_field(Parser *p, const Template *template, bool in_format_spec,
                                    ExprList *parts) {
    Token *opener = p->token++;
    Expr *value = parse_yield_or_star_expressions(p);
    Token *after_value = p->token;
    bool shows_source = value && accept(p, TOKEN_EQUAL);
    Token *after_source = p->token;
    int conversion = value ? parse_conversion(p, template) : -1;
    Expr *spec = value ? parse_format_spec(p, template) : NULL;
    if (!value || !accept(p, TOKEN_RIGHT_BRACE)) {
        back_to(p, opener);
        EXPLAIN(p, explain_field(p, template));
        return false;
    }
    if (shows_source) {
        Location from = opener->location, to = after_source->location;
        Location between = {from.line, from.end_column, to.line, to.column};
        APPEND(p, *parts, new_str(p, between, field_source(p, opener, after_source)));
        if (conversion < 0 && !spec) conversion = 'r';
    }
    if (template->letter == 'f' || in_format_spec) {
        APPEND(p, *parts,
               NEW_EXPR(p, EXPR_FORMATTED_VALUE, opener, formatted_value, value, conversion, spec));
    } else {
        Expr *text = new_str(p, opener->location, field_source(p, opener, after_value));
        if (!text) return false;
        APPEND(p, *parts,
               NEW_EXPR(p, EXPR_INTERPOLATION, opener, interpolation, value, text->constant.value, conversion,
                        spec));
    }
    return !p->failed;
}

static bool parse_parts(Parser *p, const Template *template, bool in_format_spec, ExprList *parts) {
    for (;;) {
        Token *token = p->token;
        if (at(p, TOKEN_LEFT_BRACE)) {
            if (!parse_replacement_field(p, template, in_format_spec, parts)) return false;
        } else if (at(p, template->middle)) {
            Span text = token_text(p, token);
            if (!template->is_raw) text = decode_escapes(p, token, text, false);
            if (!text.data) return false;
            p->token++;
            if (text.size > 0) APPEND(p, *parts, new_str(p, token->location, text));
        } else {
            return !p->failed;
        }
    }
}

static bool parse_template(Parser *p, ExprList *parts) {
    Token *start = p->token++;
    bool is_fstring = start->kind == TOKEN_FSTRING_START;
    const char *prefix = p->source + start->offset;
    Template template = {.letter = is_fstring ? 'f' : 't',
                         .is_raw = ascii_is_alpha((uint8_t)prefix[1]),
                         .middle = is_fstring ? TOKEN_FSTRING_MIDDLE : TOKEN_TSTRING_MIDDLE};
    size_t count = parts->count;
    if (parse_parts(p, &template, false, parts) &&
        accept(p, is_fstring ? TOKEN_FSTRING_END : TOKEN_TSTRING_END)) {
        return is_fstring || has_feature(p, 14, "t-strings are");
    }
    parts->count = count;
    return back_to(p, start);
}

// Adds the parts of one literal, if it is of the family asked for.
static bool parse_literal_parts(Parser *p, bool wants_template, ExprList *parts) {
    if (at(p, wants_template ? TOKEN_TSTRING_START : TOKEN_FSTRING_START)) return parse_template(p, parts);
    if (wants_template || !at(p, TOKEN_STRING)) return false;
    APPEND(p, *parts, parse_plain_string(p));
    return !p->failed;
}

static bool starts_string(const Token *token) {
    return token->kind == TOKEN_STRING || token->kind == TOKEN_FSTRING_START ||
           token->kind == TOKEN_TSTRING_START;
}

Expr *parse_strings(Parser *p) {
    Token *start = p->token, *last = start;
    if (at(p, TOKEN_STRING) && !starts_string(start + 1)) return parse_plain_string(p);
    bool is_template = at(p, TOKEN_TSTRING_START), has_fstring = false;
    ExprList parts = {0};
    for (Token *next = start; parse_literal_parts(p, is_template, &parts); next = p->token) {
        has_fstring |= next->kind == TOKEN_FSTRING_START;
        last = next;
    }
    Token *end = p->token;
    if (p->failed || end == start) return NULL;
    if (p->is_explaining && parse_literal_parts(p, !is_template, &parts)) {
        return fail_at(p, taken_since(p, last), "cannot mix t-string literals with string or bytes literals");
    }
    size_t bytes_count = 0;
    FOR_EACH(part, parts) bytes_count += part && expr_is_literal(part, LITERAL_BYTES);
    if (bytes_count > 0 && (has_fstring || bytes_count < parts.count)) {
        return fail_here(p, "cannot mix bytes and nonbytes literals");
    }
    if (p->failed) return NULL;
    if (!is_template && !has_fstring) return join_constants(p, parts.items, parts.count);
    parts = merge_parts(p, parts);
    return NEW_EXPR(p, is_template ? EXPR_TEMPLATE_STR : EXPR_JOINED_STR, start, joined_str, parts);
}
