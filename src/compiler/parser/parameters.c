// The parameters of functions and lambdas, and type parameters.
#include "compiler/parser/grammar.h"

Text *accept_type_comment(Parser *p) {
    if (!at(p, TOKEN_TYPE_COMMENT)) return NULL;
    Text *comment = allocate(p, sizeof(Text));
    if (comment) *comment = token_text(p, p->token++);
    return comment;
}

Arg *parse_parameter(Parser *p, TokenKind closer, ExprRule *annotation_rule) {
    Token *start = p->token;
    Identifier *name = accept_name(p);
    if (!name) return NULL;
    Expr *annotation = closer == TOKEN_COLON ? NULL : introduced_by(p, TOKEN_COLON, annotation_rule);
    return NEW_LONE(p, Arg, NODE_ARG, taken_since(p, start), .arg = name, .annotation = annotation);
}

// Takes the comma after a parameter, which only the last may lack, and its type comment.
static bool end_parameter(Parser *p, Arg *parameter, TokenKind closer) {
    bool has_comma = accept(p, TOKEN_COMMA);
    if (parameter && closer != TOKEN_COLON) parameter->type_comment = accept_type_comment(p);
    return has_comma || at(p, closer);
}

static bool parse_positional_parameters(Parser *p, Arguments *all, TokenKind closer) {
    for (;;) {
        if (all->args.count > 0 && all->posonlyargs.count == 0 && accept(p, TOKEN_SLASH)) {
            all->posonlyargs = all->args;
            all->args = (ArgList){0};
            if (!end_parameter(p, NULL, closer)) return false;
        }
        Arg *parameter = parse_parameter(p, closer, parse_expression);
        if (!parameter) return true;
        Expr *value = introduced_by(p, TOKEN_EQUAL, parse_expression);
        if ((!value && all->defaults.count > 0) || !end_parameter(p, parameter, closer)) return false;
        APPEND(p, all->args, parameter);
        if (value) APPEND(p, all->defaults, value);
    }
}

// After the star.
static bool parse_keyword_only_parameters(Parser *p, Arguments *all, TokenKind closer) {
    all->vararg = parse_parameter(p, closer, parse_star_expression);
    if (all->vararg ? !end_parameter(p, all->vararg, closer) : !accept(p, TOKEN_COMMA)) return false;
    for (Arg *parameter; (parameter = parse_parameter(p, closer, parse_expression));) {
        Expr *value = introduced_by(p, TOKEN_EQUAL, parse_expression);
        if (!end_parameter(p, parameter, closer)) return false;
        APPEND(p, all->kwonlyargs, parameter);
        APPEND(p, all->kw_defaults, value);
    }
    return all->vararg || all->kwonlyargs.count > 0;
}

static bool read_parameters(Parser *p, Arguments *all, TokenKind closer) {
    if (!parse_positional_parameters(p, all, closer)) return false;
    if (accept(p, TOKEN_STAR) && !parse_keyword_only_parameters(p, all, closer)) return false;
    if (accept(p, TOKEN_DOUBLE_STAR)) {
        all->kwarg = parse_parameter(p, closer, parse_expression);
        if (!all->kwarg || !end_parameter(p, all->kwarg, closer)) return false;
    }
    return at(p, closer) &&
           (all->posonlyargs.count == 0 || has_feature(p, 8, "Positional-only parameters are"));
}

Arguments *parse_parameters(Parser *p, TokenKind closer) {
    Token *start = p->token;
    Arguments *all = NEW_LONE(p, Arguments, NODE_ARGUMENTS, start->location, .vararg = NULL);
    if (all && read_parameters(p, all, closer)) return all;
    back_to(p, start);
    EXPLAIN(p, explain_parameters(p, closer));
    return NULL;
}

static TypeParam *parse_type_param(Parser *p) {
    Token *start = p->token;
    NodeKind kind = accept(p, TOKEN_STAR)          ? TYPE_PARAM_TYPE_VAR_TUPLE
                    : accept(p, TOKEN_DOUBLE_STAR) ? TYPE_PARAM_PARAM_SPEC
                                                   : TYPE_PARAM_TYPE_VAR;
    Identifier *name = accept_name(p);
    if (!name) return back_to(p, start);
    Token *colon = p->token;
    Expr *bound = kind == TYPE_PARAM_TYPE_VAR || p->is_explaining
                      ? introduced_by(p, TOKEN_COLON, parse_expression)
                      : NULL;
    if (bound && kind != TYPE_PARAM_TYPE_VAR) {
        return fail_from(p, colon->location, "cannot use %s with %s",
                         bound->kind == EXPR_TUPLE ? "constraints" : "bound",
                         kind == TYPE_PARAM_PARAM_SPEC ? "ParamSpec" : "TypeVarTuple");
    }
    Expr *value = introduced_by(p, TOKEN_EQUAL,
                                kind == TYPE_PARAM_TYPE_VAR_TUPLE ? parse_star_expression : parse_expression);
    if (value && !has_feature(p, 13, "Type parameter defaults are")) return NULL;
    TypeParam *param = ast_new(p->syntax, kind, taken_since(p, start));
    if (!param) return stop(p);
    param->type_var.name = name;
    if (kind == TYPE_PARAM_TYPE_VAR) {
        param->type_var.bound = bound;
        param->type_var.default_value = value;
    } else {
        param->param_spec.default_value = value;
    }
    return param;
}

void parse_type_params(Parser *p, TypeParamList *params) {
    Token *start = p->token;
    *params = (TypeParamList){0};
    if (!accept(p, TOKEN_LEFT_BRACKET)) return;
    if (p->is_explaining && at(p, TOKEN_RIGHT_BRACKET)) {
        fail_from(p, p->token->location, "Type parameter list cannot be empty");
    }
    for (TypeParam *param; (param = parse_type_param(p));) {
        APPEND(p, *params, param);
        if (!accept(p, TOKEN_COMMA)) break;
    }
    if (params->count > 0 && at(p, TOKEN_RIGHT_BRACKET) && has_feature(p, 12, "Type parameter lists are")) {
        p->token++;
        return;
    }
    *params = (TypeParamList){0};
    back_to(p, start);
}
