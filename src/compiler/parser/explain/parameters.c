// Well-known mistakes in the parameters of a function or lambda.
#include "compiler/parser/grammar.h"

// What has been seen so far, reading from the left.
typedef struct Signature {
    TokenKind closer;
    bool has_parameter, has_default, has_slash, has_star;
} Signature;

static bool accept_separator(Parser *p, const Signature *seen) {
    bool has_comma = accept(p, TOKEN_COMMA);
    accept_type_comment(p);
    return has_comma || at(p, seen->closer);
}

// Each of these reads one item. False means that there is nothing more to find.

static bool check_slash(Parser *p, Signature *seen) {
    Location slash = p->token++->location;
    if (seen->has_star) return fail_at(p, slash, "/ must be ahead of *");
    if (seen->has_slash) return fail_at(p, slash, "/ may appear only once");
    if (!seen->has_parameter)
        return at(p, TOKEN_COMMA) && fail_at(p, slash, "at least one argument must precede /");
    if (at(p, TOKEN_STAR)) return fail_at_next(p, "expected comma between / and *");
    seen->has_slash = true;
    return accept_separator(p, seen);
}

static bool check_star(Parser *p, Signature *seen) {
    Location star = p->token++->location;
    const Arg *parameter = parse_parameter(p, seen->closer, parse_star_expression);
    bool is_bare = !parameter;
    if (seen->has_star) {
        bool is_whole = is_bare ? at(p, TOKEN_COMMA) : accept_separator(p, seen);
        return is_whole && fail_at(p, star, "* argument may appear only once");
    }
    seen->has_star = true;
    if (!is_bare) {
        bool is_unpacked = parameter->annotation && parameter->annotation->kind == EXPR_STARRED;
        return at(p, TOKEN_EQUAL) && !is_unpacked
                   ? fail_at_next(p, "var-positional argument cannot have default value") != NULL
                   : accept_separator(p, seen);
    }
    bool has_comma = accept(p, TOKEN_COMMA);
    if (at(p, seen->closer) || (has_comma && at(p, TOKEN_DOUBLE_STAR))) {
        return fail_at(p, seen->closer == TOKEN_COLON ? p->token->location : star,
                       "named arguments must follow bare *");
    }
    return has_comma && (!at(p, TOKEN_TYPE_COMMENT) || fail_here(p, "bare * has associated type comment"));
}

static bool check_double_star(Parser *p, const Signature *seen) {
    p->token++;
    if (!parse_parameter(p, seen->closer, parse_expression)) return false;
    if (at(p, TOKEN_EQUAL)) return fail_at_next(p, "var-keyword argument cannot have default value");
    if (!accept(p, TOKEN_COMMA)) return false;
    Arg *next = parse_parameter(p, seen->closer, parse_expression);
    if (!next && !at(p, TOKEN_STAR) && !at(p, TOKEN_DOUBLE_STAR) && !at(p, TOKEN_SLASH)) return false;
    return fail_at(p, next ? next->location : p->token->location,
                   "arguments cannot follow var-keyword argument");
}

static bool check_parenthesized(Parser *p, const Signature *seen) {
    if (seen->has_default || seen->has_slash || seen->has_star) return false;
    Token *opener = p->token++;
    while (parse_parameter(p, seen->closer, parse_expression) && accept(p, TOKEN_COMMA)) continue;
    if (p->token == opener + 1 || !accept(p, TOKEN_RIGHT_PAREN)) return false;
    return fail_at(p, taken_since(p, opener), "%s parameters cannot be parenthesized",
                   seen->closer == TOKEN_COLON ? "Lambda expression" : "Function");
}

static bool check_named(Parser *p, Signature *seen) {
    Arg *parameter = parse_parameter(p, seen->closer, parse_expression);
    if (!parameter) return false;
    seen->has_parameter = true;
    Token *equal = p->token;
    if (accept(p, TOKEN_EQUAL)) {
        if (at(p, TOKEN_RIGHT_PAREN) || at(p, TOKEN_COMMA))
            return fail_at(p, equal->location, "expected default value expression");
        seen->has_default = true;
        return parse_expression(p) && accept_separator(p, seen);
    }
    if (!accept_separator(p, seen)) return false;
    return !seen->has_default || seen->has_star ||
           fail_at(p, parameter->location, "parameter without a default follows parameter with a default");
}

static bool check_item(Parser *p, Signature *seen) {
    switch (p->token->kind) {
        case TOKEN_SLASH: return check_slash(p, seen);
        case TOKEN_STAR: return check_star(p, seen);
        case TOKEN_DOUBLE_STAR: return check_double_star(p, seen);
        case TOKEN_LEFT_PAREN: return check_parenthesized(p, seen);
        default: return check_named(p, seen);
    }
}

void explain_parameters(Parser *p, TokenKind closer) {
    Token *start = p->token;
    Signature seen = {.closer = closer};
    while (check_item(p, &seen)) continue;
    back_to(p, start);
}
