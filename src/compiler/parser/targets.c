// Targets of assignment and deletion. They are read as expressions, then checked and marked.
//
// The walks here go only as deep as brackets nest, which the tokenizer limits.
#include "compiler/parser/grammar.h"

Expr *find_invalid_target(Expr *expr, AstContext context) {
    switch (expr->kind) {
        case EXPR_NAME:
        case EXPR_ATTRIBUTE:
        case EXPR_SUBSCRIPT: return NULL;
        case EXPR_STARRED:
            return context == AST_DEL ? expr : find_invalid_target(expr->starred.value, context);
        case EXPR_LIST:
        case EXPR_TUPLE:
            FOR_EACH(item, expr->list.elts) {
                Expr *invalid = find_invalid_target(item, context);
                if (invalid) return invalid;
            }
            return NULL;
        default: return expr;
    }
}

static void set_context(Expr *expr, AstContext context) {
    switch (expr->kind) {
        case EXPR_NAME: expr->name.ctx = context; break;
        case EXPR_ATTRIBUTE: expr->attribute.ctx = context; break;
        case EXPR_SUBSCRIPT: expr->subscript.ctx = context; break;
        case EXPR_STARRED:
            expr->starred.ctx = context;
            set_context(expr->starred.value, context);
            break;
        default:
            expr->list.ctx = context;
            FOR_EACH(item, expr->list.elts) set_context(item, context);
            break;
    }
}

bool make_target(Expr *expr, AstContext context) {
    if (find_invalid_target(expr, context)) return false;
    set_context(expr, context);
    return true;
}

Expr *parse_star_target(Parser *p) {
    Token *start = p->token;
    Expr *target = at(p, TOKEN_STAR) ? parse_starred(p, parse_primary) : parse_primary(p);
    return target && make_target(target, AST_STORE) ? target : back_to(p, start);
}

Expr *parse_star_targets(Parser *p) {
    Expr *targets = parse_one_or_tuple(p, parse_star_target);
    if (targets && targets->kind == EXPR_TUPLE) targets->tuple.ctx = AST_STORE;
    return targets;
}

static const char *describe_constant(const Literal *literal) {
    switch (literal->kind) {
        case LITERAL_NONE: return "None";
        case LITERAL_FALSE: return "False";
        case LITERAL_TRUE: return "True";
        case LITERAL_ELLIPSIS: return "ellipsis";
        default: return "literal";
    }
}

const char *describe_expression(const Expr *expr) {
    switch (expr->kind) {
        case EXPR_ATTRIBUTE: return "attribute";
        case EXPR_SUBSCRIPT: return "subscript";
        case EXPR_STARRED: return "starred";
        case EXPR_NAME: return "name";
        case EXPR_LIST: return "list";
        case EXPR_TUPLE: return "tuple";
        case EXPR_LAMBDA: return "lambda";
        case EXPR_CALL: return "function call";
        case EXPR_GENERATOR_EXP: return "generator expression";
        case EXPR_YIELD:
        case EXPR_YIELD_FROM: return "yield expression";
        case EXPR_AWAIT: return "await expression";
        case EXPR_LIST_COMP: return "list comprehension";
        case EXPR_SET_COMP: return "set comprehension";
        case EXPR_DICT_COMP: return "dict comprehension";
        case EXPR_DICT: return "dict literal";
        case EXPR_SET: return "set display";
        case EXPR_JOINED_STR: return "f-string expression";
        case EXPR_TEMPLATE_STR: return "t-string expression";
        case EXPR_CONSTANT: return describe_constant(expr->constant.value);
        case EXPR_COMPARE: return "comparison";
        case EXPR_IF_EXP: return "conditional expression";
        case EXPR_NAMED_EXPR: return "named expression";
        default: return "expression";
    }
}
