// Atoms, and the attributes, calls and subscripts that follow them.
#include "compiler/parser/grammar.h"

Expr *parse_name(Parser *p) {
    Token *start = p->token;
    return accept(p, TOKEN_NAME) ? NODE_AT(p, Expr, EXPR_NAME, start->location, name, start->name, AST_LOAD)
                                 : NULL;
}

static Expr *parse_atom(Parser *p) {
    switch (p->token->kind) {
        case TOKEN_NAME: return parse_name(p);
        case TOKEN_NUMBER: return parse_number(p);
        case TOKEN_STRING:
        case TOKEN_FSTRING_START:
        case TOKEN_TSTRING_START: return parse_strings(p);
        case TOKEN_LEFT_PAREN: return parse_parenthesized(p);
        case TOKEN_LEFT_BRACKET: return parse_list_display(p);
        case TOKEN_LEFT_BRACE: return parse_brace_display(p);
        default: return parse_keyword_constant(p);
    }
}

// ---- Calls

Expr *parse_starred_argument(Parser *p) {
    if (!at(p, TOKEN_STAR)) return NULL;
    EXPLAIN(p, explain_starred_argument(p));
    return parse_starred(p, parse_expression);
}

Expr *parse_positional_argument(Parser *p) {
    if (at(p, TOKEN_STAR)) return parse_starred_argument(p);
    Token *start = p->token;
    if (at(p, TOKEN_NAME) && start[1].kind == TOKEN_WALRUS) return parse_assignment_expression(p);
    Expr *value = parse_expression(p);
    return at(p, TOKEN_WALRUS) ? back_to(p, start) : value;
}

static Keyword *parse_keyword_argument(Parser *p) {
    EXPLAIN(p, explain_keyword_argument(p));
    Token *start = p->token;
    Identifier *name = accept_name(p);
    Expr *value = introduced_by(p, name ? TOKEN_EQUAL : TOKEN_DOUBLE_STAR, parse_expression);
    if (!value) return back_to(p, start);
    return NEW_LONE(p, Keyword, NODE_KEYWORD, taken_since(p, start), .arg = name, .value = value);
}

// `*has_mapping` tells whether `**` has been seen, after which `*` may not come.
static bool parse_argument(Parser *p, CallArguments *arguments, bool *has_mapping) {
    Token *start = p->token;
    bool is_named = at(p, TOKEN_NAME) && start[1].kind == TOKEN_EQUAL;
    if (arguments->keywords.count == 0 ? !is_named : at(p, TOKEN_STAR) && !*has_mapping) {
        Expr *value = parse_positional_argument(p);
        if (value && !at(p, TOKEN_EQUAL)) {
            APPEND(p, arguments->positional, value);
            return true;
        }
        back_to(p, start);
    }
    Keyword *keyword = parse_keyword_argument(p);
    if (!keyword) return false;
    APPEND(p, arguments->keywords, keyword);
    *has_mapping |= !keyword->arg;
    return true;
}

bool parse_argument_list(Parser *p, CallArguments *arguments) {
    *arguments = (CallArguments){0};
    bool has_mapping = false;
    if (!parse_argument(p, arguments, &has_mapping)) return false;
    for (Token *comma = p->token; accept(p, TOKEN_COMMA); comma = p->token) {
        if (parse_argument(p, arguments, &has_mapping)) continue;
        back_to(p, comma);
        break;
    }
    return !p->failed;
}

// Takes the arguments after `opener`. If they are not followed by a closer, the position is where they end.
static bool parse_arguments_after(Parser *p, Token *opener, CallArguments *arguments) {
    *arguments = (CallArguments){0};
    p->token = opener + 1;
    if (!at(p, TOKEN_RIGHT_PAREN) && parse_argument_list(p, arguments)) accept(p, TOKEN_COMMA);
    return accept(p, TOKEN_RIGHT_PAREN);
}

static bool give_up_on_arguments(Parser *p, Token *opener) {
    back_to(p, opener + 1);
    EXPLAIN(p, explain_arguments(p));
    return back_to(p, opener);
}

bool parse_call_arguments(Parser *p, CallArguments *arguments) {
    Token *opener = p->token;
    return at(p, TOKEN_LEFT_PAREN) &&
           (parse_arguments_after(p, opener, arguments) || give_up_on_arguments(p, opener));
}

// A generator expression that is the only argument shares the parentheses of the call.
static bool finish_generator_argument(Parser *p, Token *opener, CallArguments *arguments) {
    if (arguments->positional.count != 1 || arguments->keywords.count > 0) return false;
    Expr **only = arguments->positional.items;
    if ((*only)->kind == EXPR_STARRED || p->token[-1].kind == TOKEN_COMMA) return false;
    ComprehensionList clauses = parse_for_if_clauses(p);
    if (clauses.count == 0 || !accept(p, TOKEN_RIGHT_PAREN)) return false;
    *only = NEW_EXPR(p, EXPR_GENERATOR_EXP, opener, generator_exp, *only, clauses);
    return *only != NULL;
}

static Expr *parse_call(Parser *p, Token *start, Expr *function) {
    Token *opener = p->token;
    EXPLAIN(p, explain_comprehension(p));
    if (p->failed) return NULL;
    CallArguments arguments;
    if (!parse_arguments_after(p, opener, &arguments) && !finish_generator_argument(p, opener, &arguments)) {
        give_up_on_arguments(p, opener);
        return NULL;
    }
    return NEW_EXPR(p, EXPR_CALL, start, call, function, arguments.positional, arguments.keywords);
}

// ---- Subscripts

static Expr *parse_slice(Parser *p) {
    if (at(p, TOKEN_STAR)) return parse_starred_argument(p);
    Token *start = p->token;
    if (at(p, TOKEN_NAME) && start[1].kind == TOKEN_WALRUS) return parse_assignment_expression(p);
    Expr *lower = parse_expression(p);
    if (!accept(p, TOKEN_COLON)) {
        if (likely(!p->is_explaining)) return lower;
        back_to(p, start);
        return parse_named_expression(p);
    }
    Expr *upper = parse_expression(p);
    Expr *step = accept(p, TOKEN_COLON) ? parse_expression(p) : NULL;
    return NEW_EXPR(p, EXPR_SLICE, start, slice, lower, upper, step);
}

static Expr *parse_subscript(Parser *p, Token *start, Expr *value) {
    Token *opener = p->token++;
    Expr *index = parse_slice(p);
    if (index && (at(p, TOKEN_COMMA) || index->kind == EXPR_STARRED)) {
        ExprList items = parse_more_items(p, index, parse_slice);
        index = NEW_EXPR(p, EXPR_TUPLE, opener + 1, tuple, items, AST_LOAD);
    }
    if (!index || !accept(p, TOKEN_RIGHT_BRACKET)) return back_to(p, opener);
    return NEW_EXPR(p, EXPR_SUBSCRIPT, start, subscript, value, index, AST_LOAD);
}

static Expr *parse_attribute(Parser *p, Token *start, Expr *value) {
    Token *dot = p->token++;
    Identifier *name = accept_name(p);
    return name ? NEW_EXPR(p, EXPR_ATTRIBUTE, start, attribute, value, name, AST_LOAD) : back_to(p, dot);
}

static Expr *read_primary(Parser *p) {
    Token *start = p->token;
    Expr *primary = NULL;
    for (Expr *longer = parse_atom(p); longer;) {
        primary = longer;
        switch (p->token->kind) {
            case TOKEN_DOT: longer = parse_attribute(p, start, primary); break;
            case TOKEN_LEFT_PAREN: longer = parse_call(p, start, primary); break;
            case TOKEN_LEFT_BRACKET: longer = parse_subscript(p, start, primary); break;
            default: return primary;
        }
    }
    return primary;
}

Expr *parse_primary(Parser *p) {
    return unlikely(p->memos) ? remembered(p, MEMO_PRIMARY, read_primary) : read_primary(p);
}
