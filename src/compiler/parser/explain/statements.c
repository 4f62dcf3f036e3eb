// Well-known mistakes in statements.
#include "compiler/parser/grammar.h"

// ---- Targets

static void reject_target(Parser *p, Expr *target, AstContext context) {
    Expr *invalid = target ? find_invalid_target(target, context) : NULL;
    if (!invalid) return;
    fail_at(p, invalid->location, "cannot %s %s", context == AST_DEL ? "delete" : "assign to",
            describe_expression(invalid));
}

static void bad_del_target(Parser *p) { reject_target(p, parse_star_expressions(p), AST_DEL); }
void explain_del_target(Parser *p) { EXPLAIN_ANY(p, bad_del_target); }

// Read as an expression, the targets of a loop run on into `in` and what follows it.
static void reject_loop_target(Parser *p, Expr *target) {
    switch (target->kind) {
        case EXPR_COMPARE:
            if (target->compare.ops.items[0] == AST_IN) reject_loop_target(p, target->compare.left);
            break;
        case EXPR_STARRED: reject_loop_target(p, target->starred.value); break;
        case EXPR_LIST:
        case EXPR_TUPLE: FOR_EACH(item, target->list.elts) reject_loop_target(p, item); break;
        default: reject_target(p, target, AST_STORE); break;
    }
}

static void bad_loop_target(Parser *p) {
    Expr *target = parse_star_expressions(p);
    if (target && !p->failed) reject_loop_target(p, target);
}

void explain_for_target(Parser *p) { EXPLAIN_ANY(p, bad_loop_target); }

static void bad_with_target(Parser *p) {
    Expr *target = introduced_by(p, TOKEN_AS, parse_expression);
    if (at(p, TOKEN_COMMA) || at(p, TOKEN_RIGHT_PAREN) || at(p, TOKEN_COLON))
        reject_target(p, target, AST_STORE);
}

void explain_with_item(Parser *p) { EXPLAIN_ANY(p, bad_with_target); }

// ---- Assignment

static void sequence_annotated(Parser *p) {
    Expr *first = parse_star_named_expression(p);
    if (!first) return;
    bool is_bare_tuple = at(p, TOKEN_COMMA);
    if (is_bare_tuple) {
        while (accept(p, TOKEN_COMMA) && parse_star_named_expression(p)) continue;
        while (parse_one_or_tuple(p, parse_star_named_expression)) continue;
    } else if (first->kind != EXPR_LIST && first->kind != EXPR_TUPLE) {
        return;
    }
    if (!introduced_by(p, TOKEN_COLON, parse_expression)) return;
    fail_at(p, first->location, "only single target (not %s) can be annotated",
            is_bare_tuple ? "tuple" : describe_expression(first));
}

static void expression_annotated(Parser *p) {
    Expr *target = parse_expression(p);
    if (target && introduced_by(p, TOKEN_COLON, parse_expression))
        fail_at(p, target->location, "illegal target for annotation");
}

static void expression_assigned(Parser *p) {
    for (;;) {
        bool is_yield = at(p, TOKEN_YIELD);
        Expr *target = parse_yield_or_star_expressions(p);
        if (!target || !accept(p, TOKEN_EQUAL)) return;
        if (is_yield) fail_at(p, target->location, "assignment to yield expression not possible");
        reject_target(p, target, AST_STORE);
    }
}

static void expression_augmented(Parser *p) {
    Expr *target = parse_star_expressions(p);
    if (!target || !at_augmented_assignment(p)) return;
    p->token++;
    if (!parse_yield_or_star_expressions(p)) return;
    fail_at(p, target->location, "'%s' is an illegal expression for augmented assignment",
            describe_expression(target));
}

void explain_assignment(Parser *p) {
    EXPLAIN_ANY(p, sequence_annotated, expression_annotated, expression_assigned, expression_augmented);
}

// ---- Imports

static void bad_import(Parser *p) {
    Token *keyword = p->token - 1;
    if (at(p, TOKEN_NEWLINE)) fail_from(p, p->token->location, "Expected one or more names after 'import'");
    do {
        if (!parse_dotted_name(p)) return;
    } while (accept(p, TOKEN_COMMA));
    if (accept(p, TOKEN_FROM) && parse_dotted_name(p)) {
        fail_from(p, keyword->location, "Did you mean to use 'from ... import ...' instead?");
    }
}

void explain_import(Parser *p) { EXPLAIN_ANY(p, bad_import); }

static void bad_import_alias(Parser *p) {
    if (!accept(p, TOKEN_AS)) return;
    TokenKind next = at(p, TOKEN_NAME) ? p->token[1].kind : TOKEN_ERROR;
    if (next == TOKEN_COMMA || next == TOKEN_RIGHT_PAREN || next == TOKEN_SEMICOLON || next == TOKEN_NEWLINE)
        return;
    Expr *target = parse_expression(p);
    if (target) fail_at(p, target->location, "cannot use %s as import target", describe_expression(target));
}

void explain_import_alias(Parser *p) { EXPLAIN_ANY(p, bad_import_alias); }

// ---- except

static void bad_handler(Parser *p) {
    Token *keyword = p->token++;
    bool is_star = accept(p, TOKEN_STAR);
    if (is_star && (at(p, TOKEN_NEWLINE) || at(p, TOKEN_COLON)))
        fail_here(p, "expected one or more exception types");
    Expr *type = parse_expression(p);
    if (type && accept(p, TOKEN_COMMA)) {
        if (!parse_expressions(p) || !accept(p, TOKEN_AS) || !accept_name(p) || !at(p, TOKEN_COLON)) return;
        fail_from(p, type->location, "multiple exception types must be parenthesized when using 'as'");
    }
    Expr *target = type ? introduced_by(p, TOKEN_AS, parse_expression) : NULL;
    if (at(p, TOKEN_NEWLINE) && (!target || (target->kind == EXPR_NAME && !target->is_parenthesized))) {
        fail_here(p, "expected ':'");
    }
    StmtList body;
    if (target && accept(p, TOKEN_COLON) && parse_block(p, keyword, NULL, &body)) {
        fail_at(p, target->location, "cannot use except%s statement with %s", is_star ? "*" : "",
                describe_expression(target));
    }
}

void explain_except(Parser *p) { EXPLAIN_ANY(p, bad_handler); }
