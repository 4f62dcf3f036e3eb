// The `match` statement and its patterns.
#include "compiler/parser/grammar.h"

static Pattern *parse_pattern(Parser *p);

// ---- Values

static Expr *parse_signed_number(Parser *p) {
    Token *start = p->token;
    if (!at(p, TOKEN_MINUS)) return parse_number(p);
    Expr *number = introduced_by(p, TOKEN_MINUS, parse_number);
    return number ? NEW_EXPR(p, EXPR_UNARY_OP, start, unary_op, AST_USUB, number) : NULL;
}

static Expr *parse_numeric_literal(Parser *p) {
    Token *start = p->token;
    Expr *real = parse_signed_number(p);
    if (!real || (!at(p, TOKEN_PLUS) && !at(p, TOKEN_MINUS))) return real;
    const Expr *magnitude = real->kind == EXPR_UNARY_OP ? real->unary_op.operand : real;
    if (expr_is_literal(magnitude, LITERAL_IMAGINARY)) {
        return fail_at(p, magnitude->location, "real number required in complex literal");
    }
    AstOperator op = p->token++->kind == TOKEN_PLUS ? AST_ADD : AST_SUB;
    Expr *imaginary = parse_number(p);
    if (!imaginary) return back_to(p, start);
    if (!expr_is_literal(imaginary, LITERAL_IMAGINARY)) {
        return fail_at(p, imaginary->location, "imaginary number required in complex literal");
    }
    return NEW_EXPR(p, EXPR_BIN_OP, start, bin_op, real, op, imaginary);
}

static Expr *parse_literal(Parser *p) {
    switch (p->token->kind) {
        case TOKEN_STRING:
        case TOKEN_FSTRING_START:
        case TOKEN_TSTRING_START: return parse_strings(p);
        case TOKEN_NONE:
        case TOKEN_TRUE:
        case TOKEN_FALSE: return parse_keyword_constant(p);
        default: return parse_numeric_literal(p);
    }
}

static Expr *parse_name_or_attribute(Parser *p) {
    Token *start = p->token;
    Expr *value = parse_name(p);
    while (value && accept(p, TOKEN_DOT)) {
        Identifier *name = accept_name(p);
        value =
            name ? NEW_EXPR(p, EXPR_ATTRIBUTE, start, attribute, value, name, AST_LOAD) : back_to(p, start);
    }
    return value;
}

static Identifier *parse_capture_target(Parser *p) {
    Token *start = p->token;
    Identifier *name = at_word(p, WORD_UNDERSCORE) ? NULL : accept_name(p);
    bool goes_on = at(p, TOKEN_DOT) || at(p, TOKEN_LEFT_PAREN) || at(p, TOKEN_EQUAL);
    return goes_on ? back_to(p, start) : name;
}

static bool accept_wildcard(Parser *p) { return at_word(p, WORD_UNDERSCORE) && accept(p, TOKEN_NAME); }

// ---- Sequences, mappings and classes

static Pattern *parse_maybe_star_pattern(Parser *p) {
    Token *start = p->token;
    if (!accept(p, TOKEN_STAR)) return parse_pattern(p);
    Identifier *name = parse_capture_target(p);
    return name || accept_wildcard(p) ? NEW_PATTERN(p, PATTERN_STAR, start, star, name) : back_to(p, start);
}

static PatternList parse_more_patterns(Parser *p, Pattern *first) {
    PatternList patterns = {0};
    for (Pattern *next = first; next; next = accept(p, TOKEN_COMMA) ? parse_maybe_star_pattern(p) : NULL) {
        APPEND(p, patterns, next);
    }
    return patterns;
}

static Pattern *parse_bracketed_pattern(Parser *p, TokenKind closer) {
    Token *start = p->token++;
    Pattern *first = parse_maybe_star_pattern(p);
    if (closer == TOKEN_RIGHT_PAREN && first && !at(p, TOKEN_COMMA)) {
        return first->kind != PATTERN_STAR && accept(p, closer) ? first : NULL;
    }
    PatternList patterns = parse_more_patterns(p, first);
    return accept(p, closer) ? NEW_PATTERN(p, PATTERN_SEQUENCE, start, sequence, patterns) : NULL;
}

static Pattern *parse_mapping_pattern(Parser *p) {
    Token *start = p->token++;
    ExprList keys = {0};
    PatternList patterns = {0};
    Identifier *rest = NULL;
    while (!rest && !at(p, TOKEN_RIGHT_BRACE)) {
        if (accept(p, TOKEN_DOUBLE_STAR)) {
            rest = parse_capture_target(p);
            if (!rest) return NULL;
        } else {
            Expr *key = at(p, TOKEN_NAME) ? parse_name_or_attribute(p) : parse_literal(p);
            Pattern *value =
                key && key->kind != EXPR_NAME && accept(p, TOKEN_COLON) ? parse_pattern(p) : NULL;
            if (!value) return NULL;
            APPEND(p, keys, key);
            APPEND(p, patterns, value);
        }
        if (!accept(p, TOKEN_COMMA)) break;
    }
    return accept(p, TOKEN_RIGHT_BRACE)
               ? NEW_PATTERN(p, PATTERN_MAPPING, start, mapping, keys, patterns, rest)
               : NULL;
}

static void explain_late_positional_patterns(Parser *p) {
    Pattern *first = parse_pattern(p), *last = first;
    for (Pattern *next = first; next; next = accept(p, TOKEN_COMMA) ? parse_pattern(p) : NULL) last = next;
    if (first)
        fail_at(p, spanning(first->location, last->location), "positional patterns follow keyword patterns");
}

// After the opening parenthesis.
static Pattern *finish_class_pattern(Parser *p, Token *start, Expr *class) {
    PatternList positional = {0}, by_name = {0};
    IdentifierList names = {0};
    while (!at(p, TOKEN_RIGHT_PAREN)) {
        bool is_named = at(p, TOKEN_NAME) && p->token[1].kind == TOKEN_EQUAL;
        if (is_named) {
            Identifier *name = p->token->name;
            p->token += 2;
            APPEND(p, names, name);
        } else if (names.count > 0) {
            EXPLAIN(p, explain_late_positional_patterns(p));
            accept(p, TOKEN_NAME);
            return NULL;
        }
        Pattern *pattern = parse_pattern(p);
        if (!pattern) return NULL;
        APPEND(p, *(is_named ? &by_name : &positional), pattern);
        if (!accept(p, TOKEN_COMMA)) break;
    }
    if (!accept(p, TOKEN_RIGHT_PAREN)) return NULL;
    return NEW_PATTERN(p, PATTERN_CLASS, start, class_, class, positional, names, by_name);
}

static Pattern *parse_named_pattern(Parser *p) {
    Token *start = p->token;
    if (accept_wildcard(p)) return NEW_PATTERN(p, PATTERN_AS, start, as, NULL, NULL);
    Expr *value = parse_name_or_attribute(p);
    if (!value || at(p, TOKEN_EQUAL)) return NULL;
    if (accept(p, TOKEN_LEFT_PAREN)) return finish_class_pattern(p, start, value);
    if (value->kind == EXPR_NAME) return NEW_PATTERN(p, PATTERN_AS, start, as, NULL, value->name.id);
    return NEW_PATTERN(p, PATTERN_VALUE, start, value, value);
}

static Pattern *parse_literal_pattern(Parser *p) {
    Token *start = p->token;
    Expr *value = parse_literal(p);
    if (!value) return NULL;
    bool is_singleton = value->kind == EXPR_CONSTANT && value->constant.value->kind <= LITERAL_TRUE;
    if (is_singleton) return NEW_PATTERN(p, PATTERN_SINGLETON, start, singleton, value->constant.value);
    return NEW_PATTERN(p, PATTERN_VALUE, start, value, value);
}

// The rules above leave the position wherever they fail; this one goes back for them all.
static Pattern *parse_closed_pattern(Parser *p) {
    Token *start = p->token;
    Pattern *pattern;
    switch (p->token->kind) {
        case TOKEN_NAME: pattern = parse_named_pattern(p); break;
        case TOKEN_LEFT_PAREN: pattern = parse_bracketed_pattern(p, TOKEN_RIGHT_PAREN); break;
        case TOKEN_LEFT_BRACKET: pattern = parse_bracketed_pattern(p, TOKEN_RIGHT_BRACKET); break;
        case TOKEN_LEFT_BRACE: pattern = parse_mapping_pattern(p); break;
        default: pattern = parse_literal_pattern(p); break;
    }
    return pattern ? pattern : back_to(p, start);
}

static Pattern *parse_or_pattern(Parser *p) {
    Token *start = p->token;
    PatternList choices = {0};
    do {
        Pattern *choice = parse_closed_pattern(p);
        if (!choice) return back_to(p, start);
        APPEND(p, choices, choice);
    } while (accept(p, TOKEN_BAR));
    return choices.count == 1 ? choices.items[0] : NEW_PATTERN(p, PATTERN_OR, start, or_, choices);
}

static void explain_pattern_target(Parser *p) {
    if (at_word(p, WORD_UNDERSCORE)) fail_at(p, p->token->location, "cannot use '_' as a target");
    Expr *target = parse_expression(p);
    if (target) fail_at(p, target->location, "cannot use %s as pattern target", describe_expression(target));
}

static Pattern *parse_pattern(Parser *p) {
    Token *start = p->token;
    Pattern *pattern = has_stack(p) ? parse_or_pattern(p) : NULL;
    if (!pattern || !accept(p, TOKEN_AS)) return pattern;
    Identifier *name = parse_capture_target(p);
    if (name) return NEW_PATTERN(p, PATTERN_AS, start, as, pattern, name);
    EXPLAIN(p, explain_pattern_target(p));
    return back_to(p, start);
}

// ---- The statement

static Pattern *parse_patterns(Parser *p) {
    Token *start = p->token;
    Pattern *first = parse_maybe_star_pattern(p);
    if (!first || !at(p, TOKEN_COMMA)) return first && first->kind != PATTERN_STAR ? first : NULL;
    PatternList patterns = parse_more_patterns(p, first);
    return NEW_PATTERN(p, PATTERN_SEQUENCE, start, sequence, patterns);
}

static MatchCase *parse_case(Parser *p) {
    Token *keyword = p->token++;
    Pattern *pattern = parse_patterns(p);
    if (!pattern) return NULL;
    Expr *guard = introduced_by(p, TOKEN_IF, parse_named_expression);
    StmtList body;
    if (!parse_suite(p, keyword, "'case' statement", &body)) return NULL;
    return NEW_LONE(p, MatchCase, NODE_MATCH_CASE, block_location(p, keyword), .pattern = pattern,
                    .guard = guard, .body = body);
}

Stmt *parse_match(Parser *p) {
    Token *start = p->token++;
    Expr *subject = parse_one_or_tuple(p, parse_star_named_expression);
    if (!subject || subject->kind == EXPR_STARRED) return NULL;
    if (p->is_explaining && at(p, TOKEN_NEWLINE)) return fail_here(p, "expected ':'");
    if (!accept(p, TOKEN_COLON) || !accept(p, TOKEN_NEWLINE)) return NULL;
    if (!accept(p, TOKEN_INDENT)) {
        if (!p->is_explaining) return NULL;
        return fail_here_as(p, DIAGNOSTIC_INDENTATION_ERROR,
                            "expected an indented block after 'match' statement on line %d",
                            start->location.line);
    }
    MatchCaseList cases = {0};
    while (at_word(p, WORD_CASE)) {
        MatchCase *next = parse_case(p);
        if (!next) return NULL;
        APPEND(p, cases, next);
    }
    if (cases.count == 0 || !accept(p, TOKEN_DEDENT) || !has_feature(p, 10, "Pattern matching is"))
        return NULL;
    return NODE_AT(p, Stmt, STMT_MATCH, block_location(p, start), match, subject, cases);
}
