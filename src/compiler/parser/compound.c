// Statements that hold blocks, except `match`.
#include "compiler/parser/grammar.h"

Location block_location(const Parser *p, const Token *start) {
    const Token *last = p->token - 1;
    while (last->kind == TOKEN_NEWLINE || last->kind == TOKEN_DEDENT) last--;
    return spanning(start->location, last->location);
}

#define NEW_BLOCK(p, kind, start, ...) NODE_AT(p, Stmt, kind, block_location(p, start), __VA_ARGS__)

bool parse_block(Parser *p, const Token *keyword, const char *description, StmtList *body) {
    Token *start = p->token;
    *body = (StmtList){0};
    if (!has_stack(p)) return false;
    if (!accept(p, TOKEN_NEWLINE)) return parse_simple_statements(p, body);
    if (accept(p, TOKEN_INDENT)) {
        if (parse_statements(p, body) && accept(p, TOKEN_DEDENT)) return true;
    } else if (p->is_explaining && !description) {
        fail_here_as(p, DIAGNOSTIC_INDENTATION_ERROR, "expected an indented block");
    } else if (p->is_explaining) {
        fail_here_as(p, DIAGNOSTIC_INDENTATION_ERROR, "expected an indented block after %s on line %d",
                     description, keyword->location.line);
    }
    return back_to(p, start);
}

static bool accept_colon(Parser *p) {
    if (p->is_explaining && at(p, TOKEN_NEWLINE)) fail_here(p, "expected ':'");
    return accept(p, TOKEN_COLON);
}

bool parse_suite(Parser *p, const Token *keyword, const char *description, StmtList *body) {
    return accept_colon(p) && parse_block(p, keyword, description, body);
}

// A clause such as `else`, if it is there. False if it is there but wrong.
static bool parse_optional_clause(Parser *p, TokenKind kind, const char *description, StmtList *body) {
    Token *keyword = p->token;
    *body = (StmtList){0};
    return !accept(p, kind) || (require(p, TOKEN_COLON, ":") && parse_block(p, keyword, description, body));
}

static bool parse_else(Parser *p, StmtList *body) {
    if (!parse_optional_clause(p, TOKEN_ELSE, "'else' statement", body)) return false;
    return !(p->is_explaining && body->count > 0 && at(p, TOKEN_ELIF)) ||
           fail_here(p, "'elif' block follows an 'else' block");
}

// A test and its block. The caller completes the node.
static Stmt *parse_branch(Parser *p, NodeKind kind, const char *description) {
    Token *keyword = p->token++;
    Expr *test = parse_named_expression(p);
    StmtList body;
    if (!test || !parse_suite(p, keyword, description, &body)) return NULL;
    return NEW_STMT(p, kind, keyword, if_, .test = test, .body = body);
}

static Stmt *parse_if(Parser *p) {
    Token *start = p->token;
    Stmt *first = parse_branch(p, STMT_IF, "'if' statement"), *last = first;
    while (last && at(p, TOKEN_ELIF)) {
        Stmt *next = parse_branch(p, STMT_IF, "'elif' statement");
        APPEND(p, last->if_.orelse, next);
        last = next;
    }
    if (!last || !parse_else(p, &last->if_.orelse) || p->failed) return NULL;
    Location whole = block_location(p, start);
    for (Stmt *branch = first;; branch = branch->if_.orelse.items[0]) {
        branch->location = spanning(branch->location, whole);
        if (branch == last) return first;
    }
}

static Stmt *parse_while(Parser *p) {
    Token *start = p->token;
    Stmt *loop = parse_branch(p, STMT_WHILE, "'while' statement");
    if (!loop || !parse_else(p, &loop->while_.orelse)) return NULL;
    loop->location = block_location(p, start);
    return loop;
}

static Stmt *parse_for(Parser *p, Token *start) {
    Token *keyword = p->token++;
    Expr *target = parse_star_targets(p);
    if (!target || !at(p, TOKEN_IN)) {
        back_to(p, keyword + 1);
        EXPLAIN(p, explain_for_target(p));
        return NULL;
    }
    Expr *iterable = introduced_by(p, TOKEN_IN, parse_star_expressions);
    if (!iterable || !accept_colon(p)) return NULL;
    Text *comment = accept_type_comment(p);
    StmtList body, orelse;
    if (!parse_block(p, keyword, "'for' statement", &body) || !parse_else(p, &orelse)) return NULL;
    if (keyword != start && !has_feature(p, 5, "Async for loops are")) return NULL;
    return NEW_BLOCK(p, keyword == start ? STMT_FOR : STMT_ASYNC_FOR, start, for_, target, iterable, body,
                     orelse, comment);
}

// ---- with

static WithItem *parse_with_item(Parser *p) {
    Token *start = p->token;
    Expr *manager = parse_expression(p);
    if (!manager) return NULL;
    Token *after = p->token;
    Expr *target = introduced_by(p, TOKEN_AS, parse_star_target);
    bool is_whole =
        at(p, TOKEN_COMMA) || at(p, TOKEN_RIGHT_PAREN) || at(p, TOKEN_COLON) || at(p, TOKEN_NEWLINE);
    if (!target || !is_whole) {
        target = back_to(p, after);
        EXPLAIN(p, explain_with_item(p));
    }
    return NEW_LONE(p, WithItem, NODE_WITH_ITEM, taken_since(p, start), .context_expr = manager,
                    .optional_vars = target);
}

// Up to and including the colon.
static bool parse_with_items(Parser *p, bool is_parenthesized, WithItemList *items) {
    Token *start = p->token;
    *items = (WithItemList){0};
    if (is_parenthesized && !accept(p, TOKEN_LEFT_PAREN)) return false;
    for (WithItem *item; (item = parse_with_item(p));) {
        APPEND(p, *items, item);
        if (!accept(p, TOKEN_COMMA)) break;
    }
    bool is_closed = is_parenthesized ? accept(p, TOKEN_RIGHT_PAREN) : p->token[-1].kind != TOKEN_COMMA;
    return (items->count > 0 && is_closed && accept_colon(p)) || back_to(p, start);
}

static Stmt *parse_with(Parser *p, Token *start) {
    Token *keyword = p->token++;
    WithItemList items;
    if (!parse_with_items(p, true, &items) && !parse_with_items(p, false, &items)) return NULL;
    Text *comment = accept_type_comment(p);
    StmtList body;
    if (!parse_block(p, keyword, "'with' statement", &body)) return NULL;
    if (keyword != start && !has_feature(p, 5, "Async with statements are")) return NULL;
    return NEW_BLOCK(p, keyword == start ? STMT_WITH : STMT_ASYNC_WITH, start, with, items, body, comment);
}

// ---- try

// What stands between `except` and its block.
static bool parse_handler_header(Parser *p, bool is_star, Expr **type, Identifier **name) {
    Token *start = p->token;
    *type = parse_expression(p);
    *name = NULL;
    if (*type && accept(p, TOKEN_AS)) {
        *name = accept_name(p);
        if (!*name) return false;
    } else if (*type && at(p, TOKEN_COMMA)) {
        ExprList types = parse_more_items(p, *type, parse_expression);
        *type = NEW_EXPR(p, EXPR_TUPLE, start, tuple, types, AST_LOAD);
        if (at(p, TOKEN_COLON) && !has_feature(p, 14, "except expressions without parentheses are"))
            return false;
    }
    return (*type || !is_star) && accept(p, TOKEN_COLON);
}

static ExceptHandler *parse_handler(Parser *p, bool is_star) {
    Token *keyword = p->token++;
    bool has_star = accept(p, TOKEN_STAR);
    if (has_star != is_star && !p->is_explaining) return NULL;
    Token *header = p->token;
    Expr *type;
    Identifier *name;
    if (!parse_handler_header(p, has_star, &type, &name)) {
        back_to(p, keyword);
        EXPLAIN(p, explain_except(p));
        return NULL;
    }
    if (has_star != is_star) {
        p->token--;
        return fail_at(p, spanning(keyword->location, header[-1].location),
                       "cannot have both 'except' and 'except*' on the same 'try'");
    }
    StmtList body;
    if (!parse_block(p, keyword, is_star ? "'except*' statement" : "'except' statement", &body)) return NULL;
    return NEW_LONE(p, ExceptHandler, NODE_HANDLER, block_location(p, keyword), .type = type, .name = name,
                    .body = body);
}

static Stmt *parse_try(Parser *p) {
    Token *start = p->token;
    StmtList body, orelse = {0}, final_body;
    if (!parse_optional_clause(p, TOKEN_TRY, "'try' statement", &body)) return NULL;
    if (!at(p, TOKEN_EXCEPT) && !at(p, TOKEN_FINALLY)) {
        return p->is_explaining ? fail_here(p, "expected 'except' or 'finally' block") : NULL;
    }
    bool is_star = at(p, TOKEN_EXCEPT) && p->token[1].kind == TOKEN_STAR;
    ExceptHandlerList handlers = {0};
    while (at(p, TOKEN_EXCEPT)) {
        ExceptHandler *handler = parse_handler(p, is_star);
        if (!handler) return NULL;
        APPEND(p, handlers, handler);
    }
    if (!parse_else(p, &orelse) ||
        !parse_optional_clause(p, TOKEN_FINALLY, "'finally' statement", &final_body))
        return NULL;
    if (is_star && !has_feature(p, 11, "Except* expressions are")) return NULL;
    return NEW_BLOCK(p, is_star ? STMT_TRY_STAR : STMT_TRY, start, try_, body, handlers, orelse, final_body);
}

// ---- Definitions

// It may follow the colon, or stand on the next line.
static Text *parse_function_type_comment(Parser *p) {
    Token *start = p->token;
    Text *comment = accept_type_comment(p);
    if (!accept(p, TOKEN_NEWLINE)) return comment;
    Token *newline = p->token - 1;
    Text *below = accept_type_comment(p);
    if (below && at(p, TOKEN_NEWLINE) && p->token[1].kind == TOKEN_INDENT) {
        if (!comment) return below;
        p->token++;
        return fail_here(p, "Cannot have two type comments on def");
    }
    back_to(p, comment ? newline : start);
    return comment;
}

static Stmt *parse_function(Parser *p, Token *start, ExprList decorators) {
    Token *keyword = p->token++;
    Identifier *name = accept_name(p);
    if (!name) return NULL;
    TypeParamList type_params;
    parse_type_params(p, &type_params);
    // A mistake inside square brackets is explained better than by asking for a parenthesis.
    if (!p->is_explaining && !at(p, TOKEN_LEFT_PAREN)) return NULL;
    Arguments *parameters = require(p, TOKEN_LEFT_PAREN, "(") ? parse_parameters(p, TOKEN_RIGHT_PAREN) : NULL;
    if (!parameters || !accept(p, TOKEN_RIGHT_PAREN)) return NULL;
    Expr *returns = introduced_by(p, TOKEN_ARROW, parse_expression);
    if (!(p->is_explaining ? require(p, TOKEN_COLON, ":") : accept(p, TOKEN_COLON))) return NULL;
    Text *comment = p->syntax->flags & COMPILE_TYPE_COMMENTS ? parse_function_type_comment(p) : NULL;
    StmtList body;
    if (!parse_block(p, keyword, "function definition", &body)) return NULL;
    if (keyword != start && !has_feature(p, 5, "Async functions are")) return NULL;
    return NEW_BLOCK(p, keyword == start ? STMT_FUNCTION_DEF : STMT_ASYNC_FUNCTION_DEF, start, function_def,
                     name, parameters, body, decorators, returns, comment, type_params);
}

static Stmt *parse_class(Parser *p, ExprList decorators) {
    Token *start = p->token++;
    Identifier *name = accept_name(p);
    if (!name) return NULL;
    TypeParamList type_params;
    parse_type_params(p, &type_params);
    CallArguments bases = {0};
    StmtList body;
    if (at(p, TOKEN_LEFT_PAREN) && !parse_call_arguments(p, &bases)) return NULL;
    if (!parse_suite(p, start, "class definition", &body)) return NULL;
    return NEW_BLOCK(p, STMT_CLASS_DEF, start, class_def, name, bases.positional, bases.keywords, body,
                     decorators, type_params);
}

static Stmt *parse_definition(Parser *p) {
    ExprList decorators = {0};
    while (at(p, TOKEN_AT)) {
        Expr *decorator = introduced_by(p, TOKEN_AT, parse_named_expression);
        if (!decorator || !accept(p, TOKEN_NEWLINE)) return NULL;
        APPEND(p, decorators, decorator);
    }
    if (at(p, TOKEN_CLASS)) return parse_class(p, decorators);
    Token *start = p->token;
    accept(p, TOKEN_ASYNC);
    return at(p, TOKEN_DEF) ? parse_function(p, start, decorators) : NULL;
}

// The rules above leave the position wherever they fail; this one goes back for them all.
Stmt *parse_compound_statement(Parser *p) {
    Token *start = p->token;
    Stmt *statement;
    if (at(p, TOKEN_ASYNC) && (start[1].kind == TOKEN_FOR || start[1].kind == TOKEN_WITH)) p->token++;
    switch (p->token->kind) {
        case TOKEN_IF: statement = parse_if(p); break;
        case TOKEN_WHILE: statement = parse_while(p); break;
        case TOKEN_FOR: statement = parse_for(p, start); break;
        case TOKEN_WITH: statement = parse_with(p, start); break;
        case TOKEN_TRY: statement = parse_try(p); break;
        case TOKEN_AT:
        case TOKEN_ASYNC:
        case TOKEN_DEF:
        case TOKEN_CLASS: statement = parse_definition(p); break;
        default:
            if (!at_word(p, WORD_MATCH)) return NULL;
            statement = parse_match(p);
            break;
    }
    return statement ? statement : back_to(p, start);
}
