// What stands in brackets: groups, tuples, lists, sets, dicts and comprehensions.
#include "compiler/parser/grammar.h"

static Comprehension *parse_for_if_clause(Parser *p) {
    Token *start = p->token;
    bool is_async = accept(p, TOKEN_ASYNC);
    Expr *target = introduced_by(p, TOKEN_FOR, parse_star_targets);
    if (!target || !at(p, TOKEN_IN)) {
        back_to(p, start);
        EXPLAIN(p, explain_for_if_clause(p));
        return NULL;
    }
    Expr *iterable = introduced_by(p, TOKEN_IN, parse_disjunction);
    if (!iterable) return back_to(p, start);
    ExprList tests = {0};
    for (Expr *test; (test = introduced_by(p, TOKEN_IF, parse_disjunction));) APPEND(p, tests, test);
    if (is_async && !has_feature(p, 6, "Async comprehensions are")) return NULL;
    return NEW_LONE(p, Comprehension, NODE_COMPREHENSION, taken_since(p, start), .target = target,
                    .iter = iterable, .ifs = tests, .is_async = is_async);
}

static bool at_for_clause(const Parser *p) { return at(p, TOKEN_FOR) || at(p, TOKEN_ASYNC); }

ComprehensionList parse_for_if_clauses(Parser *p) {
    ComprehensionList clauses = {0};
    for (Comprehension *clause; at_for_clause(p) && (clause = parse_for_if_clause(p));)
        APPEND(p, clauses, clause);
    return clauses;
}

// The rest of a comprehension of this `kind`, after its `element`.
static Expr *finish_comprehension(Parser *p, Token *start, NodeKind kind, Expr *element, TokenKind closer) {
    ComprehensionList clauses =
        element->kind == EXPR_STARRED ? (ComprehensionList){0} : parse_for_if_clauses(p);
    if (clauses.count == 0 || !accept(p, closer)) return NULL;
    return NEW_EXPR(p, kind, start, list_comp, element, clauses);
}

static Expr *give_up_on_display(Parser *p, Token *start) {
    back_to(p, start);
    EXPLAIN(p, explain_comprehension(p));
    return NULL;
}

static Expr *finish_group(Parser *p, Expr *inner) {
    if (!inner || inner->kind == EXPR_STARRED || !accept(p, TOKEN_RIGHT_PAREN)) return NULL;
    inner->is_parenthesized = true;
    return inner;
}

static Expr *read_parenthesized(Parser *p) {
    Token *start = p->token++;
    if (at(p, TOKEN_YIELD)) return finish_group(p, parse_yield(p));
    ExprList items = {0};
    if (!at(p, TOKEN_RIGHT_PAREN)) {
        Expr *first = parse_star_named_expression(p);
        if (!first) return NULL;
        if (at_for_clause(p))
            return finish_comprehension(p, start, EXPR_GENERATOR_EXP, first, TOKEN_RIGHT_PAREN);
        if (!at(p, TOKEN_COMMA)) return finish_group(p, first);
        items = parse_more_items(p, first, parse_star_named_expression);
    }
    return accept(p, TOKEN_RIGHT_PAREN) ? NEW_EXPR(p, EXPR_TUPLE, start, tuple, items, AST_LOAD) : NULL;
}

Expr *parse_parenthesized(Parser *p) {
    Token *start = p->token;
    Expr *expr = read_parenthesized(p);
    if (expr) return expr;
    back_to(p, start);
    EXPLAIN(p, explain_group(p));
    return give_up_on_display(p, start);
}

// The rest of a list or a set, or of a comprehension that makes one.
static Expr *finish_collection(Parser *p, Token *start, Expr *first) {
    bool is_list = start->kind == TOKEN_LEFT_BRACKET;
    TokenKind closer = is_list ? TOKEN_RIGHT_BRACKET : TOKEN_RIGHT_BRACE;
    if (first && at_for_clause(p)) {
        return finish_comprehension(p, start, is_list ? EXPR_LIST_COMP : EXPR_SET_COMP, first, closer);
    }
    ExprList items = parse_more_items(p, first, parse_star_named_expression);
    if (!accept(p, closer)) return NULL;
    return is_list ? NEW_EXPR(p, EXPR_LIST, start, list, items, AST_LOAD)
                   : NEW_EXPR(p, EXPR_SET, start, set, items);
}

Expr *parse_list_display(Parser *p) {
    Token *start = p->token++;
    Expr *list = finish_collection(p, start, parse_star_named_expression(p));
    return list ? list : give_up_on_display(p, start);
}

// `*key` is NULL for `**value`.
bool parse_dict_item(Parser *p, Expr **key, Expr **value) {
    Token *start = p->token;
    *key = at(p, TOKEN_DOUBLE_STAR) ? NULL : parse_expression(p);
    *value = *key ? introduced_by(p, TOKEN_COLON, parse_expression)
                  : introduced_by(p, TOKEN_DOUBLE_STAR, parse_bitwise_or);
    return *value || back_to(p, start);
}

static Expr *finish_dict(Parser *p, Token *start, Expr *key, Expr *value) {
    if (key && at_for_clause(p)) {
        ComprehensionList clauses = parse_for_if_clauses(p);
        if (clauses.count == 0 || !accept(p, TOKEN_RIGHT_BRACE)) return NULL;
        return NEW_EXPR(p, EXPR_DICT_COMP, start, dict_comp, key, value, clauses);
    }
    ExprList keys = {0}, values = {0};
    for (bool more = value != NULL; more; more = accept(p, TOKEN_COMMA) && parse_dict_item(p, &key, &value)) {
        APPEND(p, keys, key);
        APPEND(p, values, value);
    }
    return accept(p, TOKEN_RIGHT_BRACE) ? NEW_EXPR(p, EXPR_DICT, start, dict, keys, values) : NULL;
}

static Expr *read_brace_display(Parser *p) {
    Token *start = p->token;
    if (!accept(p, TOKEN_LEFT_BRACE)) return NULL;
    if (at(p, TOKEN_RIGHT_BRACE) || at(p, TOKEN_DOUBLE_STAR)) {
        return finish_dict(p, start, NULL, introduced_by(p, TOKEN_DOUBLE_STAR, parse_bitwise_or));
    }
    bool may_be_key = !at(p, TOKEN_STAR) && !(at(p, TOKEN_NAME) && p->token[1].kind == TOKEN_WALRUS);
    Expr *first = parse_star_named_expression(p);
    if (!first) return NULL;
    if (!may_be_key || !at(p, TOKEN_COLON)) return finish_collection(p, start, first);
    Expr *value = introduced_by(p, TOKEN_COLON, parse_expression);
    return value ? finish_dict(p, start, first, value) : NULL;
}

Expr *parse_brace_display(Parser *p) {
    Token *start = p->token;
    EXPLAIN(p, explain_dict(p));
    Expr *display = read_brace_display(p);
    return display ? display : give_up_on_display(p, start);
}
