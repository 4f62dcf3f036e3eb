// Expressions from the loosest kind down to the operators. Their operands are in primaries.c.
#include "compiler/parser/grammar.h"

typedef enum { BINDS_NOT, BINDS_OR, BINDS_XOR, BINDS_AND, BINDS_SHIFT, BINDS_SUM, BINDS_TERM } Binding;

static const struct {
    uint8_t binding, op;
} binary_operators[TOKEN_KIND_COUNT] = {
    [TOKEN_BAR] = {BINDS_OR, AST_BIT_OR},
    [TOKEN_CARET] = {BINDS_XOR, AST_BIT_XOR},
    [TOKEN_AMPERSAND] = {BINDS_AND, AST_BIT_AND},
    [TOKEN_LEFT_SHIFT] = {BINDS_SHIFT, AST_LSHIFT},
    [TOKEN_RIGHT_SHIFT] = {BINDS_SHIFT, AST_RSHIFT},
    [TOKEN_PLUS] = {BINDS_SUM, AST_ADD},
    [TOKEN_MINUS] = {BINDS_SUM, AST_SUB},
    [TOKEN_STAR] = {BINDS_TERM, AST_MULT},
    [TOKEN_SLASH] = {BINDS_TERM, AST_DIV},
    [TOKEN_DOUBLE_SLASH] = {BINDS_TERM, AST_FLOOR_DIV},
    [TOKEN_PERCENT] = {BINDS_TERM, AST_MOD},
    [TOKEN_AT] = {BINDS_TERM, AST_MAT_MULT},
};

static Expr *parse_factor(Parser *p);

static Expr *parse_await(Parser *p) {
    Token *start = p->token;
    Expr *value = introduced_by(p, TOKEN_AWAIT, parse_primary);
    if (!value || !has_feature(p, 5, "Await expressions are")) return NULL;
    return NEW_EXPR(p, EXPR_AWAIT, start, await, value);
}

static Expr *parse_unary(Parser *p, AstUnaryOp op, ExprRule *rule) {
    if (!has_stack(p)) return NULL;
    Token *start = p->token++;
    Expr *operand = rule(p);
    if (operand) return NEW_EXPR(p, EXPR_UNARY_OP, start, unary_op, op, operand);
    if (op != AST_NOT) EXPLAIN(p, explain_misplaced_not(p));
    return back_to(p, start);
}

static Expr *parse_factor(Parser *p) {
    Token *start = p->token;
    if (at(p, TOKEN_MINUS)) return parse_unary(p, AST_USUB, parse_factor);
    if (at(p, TOKEN_PLUS)) return parse_unary(p, AST_UADD, parse_factor);
    if (at(p, TOKEN_TILDE)) return parse_unary(p, AST_INVERT, parse_factor);
    Expr *base = at(p, TOKEN_AWAIT) ? parse_await(p) : parse_primary(p);
    if (likely(!at(p, TOKEN_DOUBLE_STAR)) || !base || !has_stack(p)) return base;
    Expr *exponent = introduced_by(p, TOKEN_DOUBLE_STAR, parse_factor);
    return exponent ? NEW_EXPR(p, EXPR_BIN_OP, start, bin_op, base, AST_POW, exponent) : base;
}

static Expr *parse_binary(Parser *p, unsigned loosest) {
    Token *start = p->token;
    Expr *left = parse_factor(p);
    while (left && binary_operators[p->token->kind].binding >= loosest) {
        Token *sign = p->token++;
        unsigned binding = binary_operators[sign->kind].binding;
        Expr *right = parse_binary(p, binding + 1);
        if (!right) {
            if (binding >= BINDS_SUM) EXPLAIN(p, explain_misplaced_not(p));
            back_to(p, sign);
            break;
        }
        if (sign->kind == TOKEN_AT && !has_feature(p, 5, "The '@' operator is")) return NULL;
        left = NEW_EXPR(p, EXPR_BIN_OP, start, bin_op, left, binary_operators[sign->kind].op, right);
    }
    return left;
}

Expr *parse_bitwise_or(Parser *p) { return parse_binary(p, BINDS_OR); }

// `from __future__ import barry_as_FLUFL` swaps `!=` for `<>`, which is two tokens.
static bool accept_not_equal(Parser *p) {
    bool is_diamond = at(p, TOKEN_LESS);
    Location where = spanning(p->token->location, p->token[is_diamond].location);
    if (is_diamond == !!(p->syntax->flags & COMPILE_BARRY_AS_BDFL)) {
        p->token += 1 + is_diamond;
        return true;
    }
    if (!is_diamond) return fail_at(p, where, "with Barry as BDFL, use '<>' instead of '!='");
    return p->is_explaining && fail_at(p, where, "invalid syntax.  Maybe you meant '!=' instead of '<>'?");
}

static ALWAYS_INLINE bool accept_comparison(Parser *p, AstCompareOp *op) {
    switch (p->token->kind) {
        case TOKEN_EQUAL_EQUAL: *op = AST_EQ; break;
        case TOKEN_LESS:
            *op = p->token[1].kind == TOKEN_GREATER && p->token[1].offset == p->token->offset + 1 ? AST_NOT_EQ
                                                                                                  : AST_LT;
            if (*op == AST_NOT_EQ) return accept_not_equal(p);
            break;
        case TOKEN_LESS_EQUAL: *op = AST_LT_E; break;
        case TOKEN_GREATER: *op = AST_GT; break;
        case TOKEN_GREATER_EQUAL: *op = AST_GT_E; break;
        case TOKEN_IN: *op = AST_IN; break;
        case TOKEN_NOT_EQUAL: *op = AST_NOT_EQ; return accept_not_equal(p);
        case TOKEN_IS:
            p->token++;
            *op = accept(p, TOKEN_NOT) ? AST_IS_NOT : AST_IS;
            return true;
        case TOKEN_NOT:
            p->token++;
            *op = AST_NOT_IN;
            return accept(p, TOKEN_IN) || back_to(p, p->token - 1);
        default: return false;
    }
    p->token++;
    return true;
}

static Expr *parse_comparison(Parser *p) {
    Token *start = p->token;
    Expr *left = parse_bitwise_or(p);
    if (!left) return NULL;
    AstCompareOpList ops = {0};
    ExprList comparators = {0};
    AstCompareOp op;
    for (Token *sign = p->token; accept_comparison(p, &op); sign = p->token) {
        Expr *right = parse_bitwise_or(p);
        if (!right) {
            back_to(p, sign);
            break;
        }
        append_item(p, (NodeList *)&ops, (void *)(uintptr_t)op);
        APPEND(p, comparators, right);
    }
    return comparators.count ? NEW_EXPR(p, EXPR_COMPARE, start, compare, left, ops, comparators) : left;
}

Expr *parse_inversion(Parser *p) {
    return at(p, TOKEN_NOT) ? parse_unary(p, AST_NOT, parse_inversion) : parse_comparison(p);
}

static ALWAYS_INLINE Expr *parse_bool_op(Parser *p, TokenKind keyword, AstBoolOp op, ExprRule *operand) {
    Token *start = p->token;
    Expr *first = operand(p);
    if (!first || !at(p, keyword)) return first;
    ExprList values = {0};
    for (Expr *value = first; value; value = introduced_by(p, keyword, operand)) APPEND(p, values, value);
    return values.count > 1 ? NEW_EXPR(p, EXPR_BOOL_OP, start, bool_op, op, values) : first;
}

static Expr *parse_conjunction(Parser *p) { return parse_bool_op(p, TOKEN_AND, AST_AND, parse_inversion); }
static Expr *read_disjunction(Parser *p) { return parse_bool_op(p, TOKEN_OR, AST_OR, parse_conjunction); }

Expr *parse_disjunction(Parser *p) {
    return unlikely(p->memos) ? remembered(p, MEMO_DISJUNCTION, read_disjunction) : read_disjunction(p);
}

static Expr *parse_lambda(Parser *p) {
    Token *start = p->token++;
    Arguments *parameters = parse_parameters(p, TOKEN_COLON);
    Expr *body = parameters ? introduced_by(p, TOKEN_COLON, parse_expression) : NULL;
    return body ? NEW_EXPR(p, EXPR_LAMBDA, start, lambda, parameters, body) : back_to(p, start);
}

Expr *parse_plain_expression(Parser *p) {
    if (!has_stack(p)) return NULL;
    if (at(p, TOKEN_LAMBDA)) return parse_lambda(p);
    Token *start = p->token;
    Expr *body = parse_disjunction(p);
    if (!body || !at(p, TOKEN_IF)) return body;
    Token *keyword = p->token;
    Expr *test = introduced_by(p, TOKEN_IF, parse_disjunction);
    Expr *orelse = test ? introduced_by(p, TOKEN_ELSE, parse_expression) : NULL;
    if (orelse) return NEW_EXPR(p, EXPR_IF_EXP, start, if_exp, test, body, orelse);
    back_to(p, keyword);
    return body;
}

static Expr *explain_and_read_expression(Parser *p) {
    if (has_stack(p)) EXPLAIN(p, explain_expression(p));
    return parse_plain_expression(p);
}

static const bool ends_expression[TOKEN_KIND_COUNT] = {
    [TOKEN_COMMA] = true, [TOKEN_RIGHT_PAREN] = true, [TOKEN_RIGHT_BRACKET] = true,
    [TOKEN_COLON] = true, [TOKEN_NEWLINE] = true,     [TOKEN_EQUAL] = true,
};

Expr *parse_expression(Parser *p) {
    if (unlikely(p->memos)) return remembered(p, MEMO_EXPRESSION, explain_and_read_expression);
    if (at(p, TOKEN_NAME) && ends_expression[p->token[1].kind]) return parse_name(p);
    return parse_plain_expression(p);
}

Expr *parse_assignment_expression(Parser *p) {
    if (!at(p, TOKEN_NAME) || p->token[1].kind != TOKEN_WALRUS) return NULL;
    Token *start = p->token;
    Expr *target = parse_name(p);
    Expr *value = introduced_by(p, TOKEN_WALRUS, parse_expression);
    if (!value || !has_feature(p, 8, "Assignment expressions are")) return back_to(p, start);
    target->name.ctx = AST_STORE;
    return NEW_EXPR(p, EXPR_NAMED_EXPR, start, named_expr, target, value);
}

Expr *parse_named_expression(Parser *p) {
    if (at(p, TOKEN_NAME) && p->token[1].kind == TOKEN_WALRUS) return parse_assignment_expression(p);
    EXPLAIN(p, explain_named_expression(p));
    Token *start = p->token;
    Expr *expr = parse_expression(p);
    return at(p, TOKEN_WALRUS) ? back_to(p, start) : expr;
}

Expr *parse_starred(Parser *p, ExprRule *operand) {
    Token *start = p->token;
    Expr *value = introduced_by(p, TOKEN_STAR, operand);
    return value ? NEW_EXPR(p, EXPR_STARRED, start, starred, value, AST_LOAD) : NULL;
}

Expr *parse_star_expression(Parser *p) {
    return at(p, TOKEN_STAR) ? parse_starred(p, parse_bitwise_or) : parse_expression(p);
}

Expr *parse_star_named_expression(Parser *p) {
    return at(p, TOKEN_STAR) ? parse_starred(p, parse_bitwise_or) : parse_named_expression(p);
}

ExprList parse_more_items(Parser *p, Expr *first, ExprRule *item) {
    ExprList items = {0};
    for (Expr *next = first; next; next = accept(p, TOKEN_COMMA) ? item(p) : NULL) APPEND(p, items, next);
    return items;
}

Expr *parse_one_or_tuple(Parser *p, ExprRule *item) {
    Token *start = p->token;
    Expr *first = item(p);
    if (!first || !at(p, TOKEN_COMMA)) return first;
    ExprList items = parse_more_items(p, first, item);
    return NEW_EXPR(p, EXPR_TUPLE, start, tuple, items, AST_LOAD);
}

Expr *parse_star_expressions(Parser *p) { return parse_one_or_tuple(p, parse_star_expression); }
Expr *parse_expressions(Parser *p) { return parse_one_or_tuple(p, parse_expression); }

Expr *parse_yield(Parser *p) {
    Token *start = p->token;
    if (!accept(p, TOKEN_YIELD)) return NULL;
    Expr *value = introduced_by(p, TOKEN_FROM, parse_expression);
    if (value) return NEW_EXPR(p, EXPR_YIELD_FROM, start, yield_from, value);
    value = parse_star_expressions(p);
    return NEW_EXPR(p, EXPR_YIELD, start, yield, value);
}

Expr *parse_yield_or_star_expressions(Parser *p) {
    return at(p, TOKEN_YIELD) ? parse_yield(p) : parse_star_expressions(p);
}
