// Well-known mistakes in calls, displays and comprehensions.
#include "compiler/parser/grammar.h"

// The last expression of the `for` and `if` clauses here; NULL if there are none.
static Expr *skip_clauses(Parser *p) {
    ComprehensionList clauses = parse_for_if_clauses(p);
    if (clauses.count == 0 || p->failed) return NULL;
    const Comprehension *last = LAST(clauses);
    return last->ifs.count > 0 ? LAST(last->ifs) : last->iter;
}

// ---- Calls

static void bad_star(Parser *p) {
    Token *star = p->token;
    if (!introduced_by(p, TOKEN_STAR, parse_expression)) {
        accept(p, TOKEN_STAR);
        fail_here(p, "Invalid star expression");
    }
    Expr *value = introduced_by(p, TOKEN_EQUAL, parse_expression);
    if (value)
        fail_at(p, spanning(star->location, value->location), "cannot assign to iterable argument unpacking");
}

void explain_starred_argument(Parser *p) { EXPLAIN_ANY(p, bad_star); }

static void constant_as_keyword(Parser *p) {
    Token *start = p->token;
    Expr *constant = at(p, TOKEN_ELLIPSIS) ? NULL : parse_keyword_constant(p);
    if (constant && accept(p, TOKEN_EQUAL)) {
        fail_at(p, taken_since(p, start), "cannot assign to %s", describe_expression(constant));
    }
}

static void bad_keyword_value(Parser *p) {
    Token *start = p->token;
    if (!accept_name(p) || !accept(p, TOKEN_EQUAL)) return;
    Location where = taken_since(p, start);
    if (at(p, TOKEN_COMMA) || at(p, TOKEN_RIGHT_PAREN)) {
        fail_at(p, where, "expected argument value expression");
    } else if (parse_expression(p) && skip_clauses(p)) {
        fail_at(p, where, "invalid syntax. Maybe you meant '==' or ':=' instead of '='?");
    }
}

static void expression_as_keyword(Parser *p) {
    if (at(p, TOKEN_NAME) && p->token[1].kind == TOKEN_EQUAL) return;
    Expr *name = parse_expression(p);
    if (!name || !at(p, TOKEN_EQUAL)) return;
    fail_at(p, spanning(name->location, p->token->location),
            "expression cannot contain assignment, perhaps you meant \"==\"?");
}

static void mapping_assigned(Parser *p) {
    Token *stars = p->token;
    Expr *value = introduced_by(p, TOKEN_DOUBLE_STAR, parse_expression)
                      ? introduced_by(p, TOKEN_EQUAL, parse_expression)
                      : NULL;
    if (value)
        fail_at(p, spanning(stars->location, value->location), "cannot assign to keyword argument unpacking");
}

void explain_keyword_argument(Parser *p) {
    EXPLAIN_ANY(p, constant_as_keyword, bad_keyword_value, expression_as_keyword, mapping_assigned);
}

static void bare_generator(Parser *p, const Expr *element, const Expr *end) {
    fail_at(p, spanning(element->location, end->location), "Generator expression must be parenthesized");
}

static void star_after_mapping(Parser *p) {
    CallArguments arguments;
    if (!parse_argument_list(p, &arguments) || arguments.keywords.count == 0) return;
    Token *comma = p->token;
    bool has_star = false;
    while (introduced_by(p, TOKEN_COMMA, parse_starred_argument)) has_star = true;
    if (has_star)
        fail_from(p, comma->location, "iterable argument unpacking follows keyword argument unpacking");
}

static void generator_comes_first(Parser *p) {
    Expr *element = parse_expression(p);
    Expr *end = element ? skip_clauses(p) : NULL;
    if (!end || !accept(p, TOKEN_COMMA)) return;
    CallArguments rest;
    parse_argument_list(p, &rest);
    bare_generator(p, element, end);
}

static void generator_comes_later(Parser *p) {
    CallArguments arguments;
    if (!parse_argument_list(p, &arguments)) return;
    Expr *element = introduced_by(p, TOKEN_COMMA, parse_expression);
    if (!element && arguments.positional.count > 1) element = LAST(arguments.positional);
    Expr *end = skip_clauses(p);
    if (element && end) bare_generator(p, element, end);
}

static void positional_after_keyword(Parser *p) {
    CallArguments arguments, rest;
    if (!parse_argument_list(p, &arguments) || !accept(p, TOKEN_COMMA) || !parse_argument_list(p, &rest))
        return;
    bool has_mapping = false;
    FOR_EACH(keyword, arguments.keywords) has_mapping |= !keyword->arg;
    fail_here(p, "positional argument follows keyword argument%s", has_mapping ? " unpacking" : "");
}

void explain_arguments(Parser *p) {
    EXPLAIN_ANY(p, star_after_mapping, generator_comes_first, generator_comes_later,
                positional_after_keyword);
}

// ---- Groups and comprehensions

static void lone_star(Parser *p) {
    Token *stars = ++p->token;
    Expr *starred = parse_starred_argument(p);
    if (starred && at(p, TOKEN_RIGHT_PAREN))
        fail_at(p, starred->location, "cannot use starred expression here");
    if (!starred && introduced_by(p, TOKEN_DOUBLE_STAR, parse_expression) && at(p, TOKEN_RIGHT_PAREN)) {
        fail_at(p, stars->location, "cannot use double starred expression here");
    }
}

void explain_group(Parser *p) { EXPLAIN_ANY(p, lone_star); }

static void starred_element(Parser *p) {
    p->token++;
    Expr *starred = parse_starred_argument(p);
    if (starred && skip_clauses(p))
        fail_at(p, starred->location, "iterable unpacking cannot be used in comprehension");
}

static void bare_tuple_element(Parser *p) {
    if (!accept(p, TOKEN_LEFT_BRACKET) && !accept(p, TOKEN_LEFT_BRACE)) return;
    Expr *first = parse_star_named_expression(p);
    if (!first || !at(p, TOKEN_COMMA)) return;
    Token *comma = p->token;
    ExprList items = parse_more_items(p, first, parse_star_named_expression);
    if (!skip_clauses(p)) return;
    fail_at(p, spanning(first->location, items.count > 1 ? LAST(items)->location : comma->location),
            "did you forget parentheses around the comprehension target?");
}

static void mapping_element(Parser *p) {
    if (!accept(p, TOKEN_LEFT_BRACE)) return;
    Token *stars = p->token;
    if (introduced_by(p, TOKEN_DOUBLE_STAR, parse_bitwise_or) && skip_clauses(p) &&
        at(p, TOKEN_RIGHT_BRACE)) {
        fail_at(p, stars->location, "dict unpacking cannot be used in dict comprehension");
    }
}

void explain_comprehension(Parser *p) {
    EXPLAIN_ANY(p, mapping_element, starred_element, bare_tuple_element);
}

static void missing_in(Parser *p) {
    accept(p, TOKEN_ASYNC);
    if (!accept(p, TOKEN_FOR)) return;
    Token *targets = p->token;
    if (parse_one_or_tuple(p, parse_bitwise_or) && !at(p, TOKEN_IN))
        fail_here(p, "'in' expected after for-loop variables");
    back_to(p, targets);
    explain_for_target(p);
}

void explain_for_if_clause(Parser *p) { EXPLAIN_ANY(p, missing_in); }

// ---- Dicts

static void missing_colon(Parser *p) {
    Expr *key = parse_unexplained_expression(p);
    if (!key || at(p, TOKEN_COLON)) return;
    Location where = {key->location.line, key->location.end_column - 1, key->location.end_line, -1};
    fail_at(p, where, "':' expected after dictionary key");
}

static void bad_dict_item(Parser *p) {
    p->token++;
    for (Expr *key, *value; parse_dict_item(p, &key, &value);) {
        if (!accept(p, TOKEN_COMMA)) return;
        EXPLAIN_ANY(p, missing_colon);
    }
    if (!parse_expression(p)) return;
    Token *colon = p->token;
    if (!accept(p, TOKEN_COLON)) return;
    if (at(p, TOKEN_RIGHT_BRACE) || at(p, TOKEN_COMMA)) {
        fail_at(p, colon->location, "expression expected after dictionary key and ':'");
    } else if (parse_starred(p, parse_bitwise_or)) {
        fail_from(p, colon[1].location, "cannot use a starred expression in a dictionary value");
    }
}

void explain_dict(Parser *p) { EXPLAIN_ANY(p, bad_dict_item); }
