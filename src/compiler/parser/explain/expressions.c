// Well-known mistakes in expressions.
#include "compiler/parser/grammar.h"

Expr *parse_unexplained_expression(Parser *p) {
    bool was_explaining = p->is_explaining;
    p->is_explaining = false;
    Expr *expr = parse_plain_expression(p);
    p->is_explaining = was_explaining;
    return expr;
}

static void text_between_strings(Parser *p) {
    if (!accept(p, TOKEN_STRING)) return;
    Expr *first = NULL, *last = NULL;
    for (Expr *next; !at(p, TOKEN_STRING) && (next = parse_unexplained_expression(p)); last = next) {
        if (!first) first = next;
    }
    if (first && at(p, TOKEN_STRING)) {
        fail_at(p, spanning(first->location, last->location),
                "invalid syntax. Is this intended to be part of the string?");
    }
}

static bool is_old_statement(const Identifier *name) {
    return span_equals(name->text, SPAN("print")) || span_equals(name->text, SPAN("exec"));
}

static void missing_comma(Parser *p) {
    bool is_soft_keyword = at_word(p, WORD_MATCH) || at_word(p, WORD_CASE) || at_word(p, WORD_TYPE) ||
                           at_word(p, WORD_UNDERSCORE);
    if (is_soft_keyword || (at(p, TOKEN_NAME) && p->token[1].kind == TOKEN_STRING)) return;
    Expr *first = parse_disjunction(p);
    Expr *second = first ? parse_unexplained_expression(p) : NULL;
    if (!second || p->token[-1].depth == 0 || (first->kind == EXPR_NAME && is_old_statement(first->name.id)))
        return;
    fail_at(p, spanning(first->location, second->location), "invalid syntax. Perhaps you forgot a comma?");
}

static void unfinished_conditional(Parser *p) {
    Expr *body = parse_disjunction(p);
    Expr *test = body ? introduced_by(p, TOKEN_IF, parse_disjunction) : NULL;
    if (!test || at(p, TOKEN_COLON)) return;
    if (!accept(p, TOKEN_ELSE)) {
        fail_at(p, spanning(body->location, test->location), "expected 'else' after 'if' expression");
    } else if (!parse_expression(p)) {
        fail_at_next(p, "expected expression after 'else', but statement is given");
    }
}

static void statement_before_if(Parser *p) {
    Token *keyword = p->token;
    if (!accept(p, TOKEN_PASS) && !accept(p, TOKEN_BREAK) && !accept(p, TOKEN_CONTINUE)) return;
    if (introduced_by(p, TOKEN_IF, parse_disjunction) && accept(p, TOKEN_ELSE) && has_stack(p) &&
        parse_simple_statement(p)) {
        fail_at(p, keyword->location, "expected expression before 'if', but statement is given");
    }
}

static void lambda_in_field(Parser *p) {
    Token *keyword = p->token;
    if (!accept(p, TOKEN_LAMBDA) || !parse_parameters(p, TOKEN_COLON) || !accept(p, TOKEN_COLON)) return;
    if (!at(p, TOKEN_FSTRING_MIDDLE) && !at(p, TOKEN_TSTRING_MIDDLE)) return;
    fail_at(p, taken_since(p, keyword), "%c-string: lambda expressions are not allowed without parentheses",
            at(p, TOKEN_FSTRING_MIDDLE) ? 'f' : 't');
}

static void old_statement(Parser *p) {
    Token *start = p->token;
    Identifier *name = accept_name(p);
    Expr *operand = name && !at(p, TOKEN_LEFT_PAREN) ? parse_star_expressions(p) : NULL;
    if (!operand || !is_old_statement(name)) return;
    fail_at(p, spanning(start->location, operand->location),
            "Missing parentheses in call to '%s'. Did you mean %s(...)?", name->text.data, name->text.data);
}

void explain_expression(Parser *p) {
    EXPLAIN_ANY(p, text_between_strings, missing_comma, unfinished_conditional, statement_before_if,
                lambda_in_field, old_statement);
}

void explain_statement_before_if(Parser *p) { EXPLAIN_ANY(p, statement_before_if); }

static void misplaced_not(Parser *p) {
    Token *keyword = p->token;
    Expr *operand = introduced_by(p, TOKEN_NOT, parse_inversion);
    if (operand)
        fail_at(p, spanning(keyword->location, operand->location),
                "'not' after an operator must be parenthesized");
}

void explain_misplaced_not(Parser *p) { EXPLAIN_ANY(p, misplaced_not); }

// ---- Assignment inside an expression

static void walrus_without_name(Parser *p) {
    Expr *target = parse_expression(p);
    if (target && introduced_by(p, TOKEN_WALRUS, parse_expression)) {
        fail_at(p, target->location, "cannot use assignment expressions with %s",
                describe_expression(target));
    }
}

static Expr *parse_assigned_operand(Parser *p) {
    Expr *value = introduced_by(p, TOKEN_EQUAL, parse_bitwise_or);
    return at(p, TOKEN_EQUAL) || at(p, TOKEN_WALRUS) ? NULL : value;
}

static void name_assigned(Parser *p) {
    Token *name = p->token;
    Expr *value = accept_name(p) ? parse_assigned_operand(p) : NULL;
    if (!value) return;
    fail_at(p, spanning(name->location, value->location),
            "invalid syntax. Maybe you meant '==' or ':=' instead of '='?");
}

// Whether `operand`, which starts at `start`, begins with a list, a tuple or a generator expression.
static bool starts_with_sequence(const Expr *operand, const Token *start) {
    while (operand->location.line == start->location.line &&
           operand->location.column == start->location.column) {
        switch (operand->kind) {
            case EXPR_BIN_OP: operand = operand->bin_op.left; break;
            case EXPR_ATTRIBUTE: operand = operand->attribute.value; break;
            case EXPR_SUBSCRIPT: operand = operand->subscript.value; break;
            case EXPR_CALL: operand = operand->call.func; break;
            default:
                return operand->kind == EXPR_LIST || operand->kind == EXPR_TUPLE ||
                       operand->kind == EXPR_GENERATOR_EXP;
        }
    }
    return false;
}

static void operand_assigned(Parser *p) {
    Token *start = p->token;
    Expr *target = at(p, TOKEN_TRUE) || at(p, TOKEN_FALSE) || at(p, TOKEN_NONE) ? NULL : parse_bitwise_or(p);
    if (!target || !at(p, TOKEN_EQUAL) || starts_with_sequence(target, start) || !parse_assigned_operand(p))
        return;
    fail_at(p, target->location, "cannot assign to %s here. Maybe you meant '==' instead of '='?",
            describe_expression(target));
}

void explain_named_expression(Parser *p) {
    EXPLAIN_ANY(p, walrus_without_name, name_assigned, operand_assigned);
}

// ---- Fields of f-strings

static bool at_any(const Parser *p, const char *characters) {
    bool is_operator = p->token->kind >= TOKEN_LEFT_PAREN && p->token->kind <= TOKEN_EXCLAMATION;
    return is_operator && p->token->size == 1 && strchr(characters, p->source[p->token->offset]);
}

// What is wrong at the position where this stops; NULL if the field is sound up to its format spec.
static const char *find_field_fault(Parser *p) {
    if (!parse_yield_or_star_expressions(p)) return "expecting a valid expression after '{'";
    if (!at_any(p, "=!:}")) return "expecting '=', or '!', or ':', or '}'";
    if (accept(p, TOKEN_EQUAL) && !at_any(p, "!:}")) return "expecting '!', or ':', or '}'";
    if (accept(p, TOKEN_EXCLAMATION) && !accept_name(p)) {
        return at_any(p, ":}") ? "missing conversion character" : "invalid conversion character";
    }
    return at(p, TOKEN_COLON) ? NULL : "expecting ':' or '}'";
}

void explain_replacement_field(Parser *p, char letter) {
    if (!accept(p, TOKEN_LEFT_BRACE)) return;
    if (at_any(p, "=!:}")) {
        fail_at_next(p, "%c-string: valid expression required before '%c'", letter,
                     p->source[p->token->offset]);
    }
    const char *fault = find_field_fault(p);
    if (fault) fail_at_next(p, "%c-string: %s", letter, fault);
}
