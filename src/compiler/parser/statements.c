// Simple statements, and sequences of statements.
#include "base/buffer.h"
#include "compiler/parser/grammar.h"

// ---- Assignment

// Each is one more than its AstOperator.
static const uint8_t augmented_operators[TOKEN_KIND_COUNT] = {
    [TOKEN_PLUS_EQUAL] = AST_ADD + 1,
    [TOKEN_MINUS_EQUAL] = AST_SUB + 1,
    [TOKEN_STAR_EQUAL] = AST_MULT + 1,
    [TOKEN_AT_EQUAL] = AST_MAT_MULT + 1,
    [TOKEN_SLASH_EQUAL] = AST_DIV + 1,
    [TOKEN_PERCENT_EQUAL] = AST_MOD + 1,
    [TOKEN_AMPERSAND_EQUAL] = AST_BIT_AND + 1,
    [TOKEN_BAR_EQUAL] = AST_BIT_OR + 1,
    [TOKEN_CARET_EQUAL] = AST_BIT_XOR + 1,
    [TOKEN_LEFT_SHIFT_EQUAL] = AST_LSHIFT + 1,
    [TOKEN_RIGHT_SHIFT_EQUAL] = AST_RSHIFT + 1,
    [TOKEN_DOUBLE_STAR_EQUAL] = AST_POW + 1,
    [TOKEN_DOUBLE_SLASH_EQUAL] = AST_FLOOR_DIV + 1,
};

bool at_augmented_assignment(const Parser *p) { return augmented_operators[p->token->kind] != 0; }

static bool make_single_target(Expr *target) {
    return (target->kind == EXPR_NAME || target->kind == EXPR_ATTRIBUTE || target->kind == EXPR_SUBSCRIPT) &&
           make_target(target, AST_STORE);
}

static Stmt *finish_annotated_assignment(Parser *p, Token *start, Expr *target) {
    Expr *annotation = make_single_target(target) ? introduced_by(p, TOKEN_COLON, parse_expression) : NULL;
    if (!annotation) return NULL;
    Expr *value = introduced_by(p, TOKEN_EQUAL, parse_yield_or_star_expressions);
    if (!has_feature(p, 6, "Variable annotation syntax is")) return NULL;
    bool is_simple = target->kind == EXPR_NAME && !target->is_parenthesized;
    return NEW_STMT(p, STMT_ANN_ASSIGN, start, ann_assign, target, annotation, value, is_simple);
}

static Stmt *finish_augmented_assignment(Parser *p, Token *start, Expr *target) {
    if (!make_single_target(target)) return NULL;
    AstOperator op = augmented_operators[p->token++->kind] - 1;
    if (op == AST_MAT_MULT && !has_feature(p, 5, "The '@' operator is")) return NULL;
    Expr *value = parse_yield_or_star_expressions(p);
    return value ? NEW_STMT(p, STMT_AUG_ASSIGN, start, aug_assign, target, op, value) : NULL;
}

static Stmt *finish_assignment(Parser *p, Token *start, Expr *first) {
    ExprList targets = {0};
    Expr *value = first;
    while (at(p, TOKEN_EQUAL)) {
        if (!make_target(value, AST_STORE)) return NULL;
        APPEND(p, targets, value);
        value = introduced_by(p, TOKEN_EQUAL, parse_yield_or_star_expressions);
        if (!value) return NULL;
    }
    Text *comment = accept_type_comment(p);
    return NEW_STMT(p, STMT_ASSIGN, start, assign, targets, value, comment);
}

static Stmt *parse_assignment_or_expression(Parser *p) {
    Token *start = p->token;
    Expr *first = parse_yield_or_star_expressions(p);
    Token *after = p->token;
    Stmt *assignment = !first                       ? NULL
                       : at(p, TOKEN_EQUAL)         ? finish_assignment(p, start, first)
                       : at(p, TOKEN_COLON)         ? finish_annotated_assignment(p, start, first)
                       : at_augmented_assignment(p) ? finish_augmented_assignment(p, start, first)
                                                    : NULL;
    if (assignment) return assignment;
    back_to(p, start);
    EXPLAIN(p, explain_assignment(p));
    back_to(p, after);
    return first ? NEW_STMT(p, STMT_EXPR, start, expr, first) : NULL;
}

static Stmt *parse_type_alias(Parser *p) {
    Token *start = p->token++;
    Expr *name = parse_name(p);
    if (!name) return back_to(p, start);
    TypeParamList params;
    parse_type_params(p, &params);
    Expr *value = introduced_by(p, TOKEN_EQUAL, parse_expression);
    if (!value || !has_feature(p, 12, "Type statement is")) return back_to(p, start);
    name->name.ctx = AST_STORE;
    return NEW_STMT(p, STMT_TYPE_ALIAS, start, type_alias, name, params, value);
}

// ---- Imports

Identifier *parse_dotted_name(Parser *p) {
    Identifier *first = accept_name(p);
    if (!first || !at(p, TOKEN_DOT)) return first;
    BUFFER(path, p->syntax->arena.allocator);
    buffer_append_span(&path, first->text);
    for (Token *dot = p->token; accept(p, TOKEN_DOT); dot = p->token) {
        Identifier *part = accept_name(p);
        if (!part) {
            back_to(p, dot);
            break;
        }
        buffer_append_byte(&path, '.');
        buffer_append_span(&path, part->text);
    }
    Identifier *name = path.failed ? NULL : syntax_identifier(p->syntax, buffer_span(&path));
    return name ? name : stop(p);
}

static Alias *parse_alias(Parser *p, bool is_dotted) {
    Token *start = p->token;
    Identifier *name = is_dotted ? parse_dotted_name(p) : accept_name(p), *new_name = NULL;
    if (!name) return NULL;
    EXPLAIN(p, explain_import_alias(p));
    if (accept(p, TOKEN_AS)) {
        new_name = accept_name(p);
        if (!new_name) back_to(p, p->token - 1);
    }
    return NEW_LONE(p, Alias, NODE_ALIAS, taken_since(p, start), .name = name, .asname = new_name);
}

// Takes a comma at the end too.
static AliasList parse_aliases(Parser *p, bool is_dotted) {
    AliasList aliases = {0};
    for (Alias *alias; (alias = parse_alias(p, is_dotted));) {
        APPEND(p, aliases, alias);
        if (!accept(p, TOKEN_COMMA)) break;
    }
    return aliases;
}

static Stmt *parse_import(Parser *p) {
    Token *start = p->token++;
    EXPLAIN(p, explain_import(p));
    AliasList names = parse_aliases(p, true);
    if (names.count == 0 || p->token[-1].kind == TOKEN_COMMA) return back_to(p, start);
    return NEW_STMT(p, STMT_IMPORT, start, import, names);
}

static bool parse_import_targets(Parser *p, AliasList *names) {
    Token *start = p->token;
    if (accept(p, TOKEN_STAR)) {
        APPEND(p, *names,
               NEW_LONE(p, Alias, NODE_ALIAS, start->location, .name = p->syntax->words[WORD_STAR]));
        return !p->failed;
    }
    bool is_parenthesized = accept(p, TOKEN_LEFT_PAREN);
    *names = parse_aliases(p, false);
    if (is_parenthesized) return names->count > 0 && accept(p, TOKEN_RIGHT_PAREN);
    if (names->count > 0 && p->token[-1].kind != TOKEN_COMMA) return !p->failed;
    if (!p->is_explaining || !at(p, TOKEN_NEWLINE)) return false;
    if (names->count > 0) return fail_here(p, "trailing comma not allowed without surrounding parentheses");
    return fail_from(p, p->token->location, "Expected one or more names after 'import'");
}

static Stmt *parse_import_from(Parser *p) {
    Token *start = p->token++;
    int level = 0;
    for (; at(p, TOKEN_DOT) || at(p, TOKEN_ELLIPSIS); p->token++) level += (int)p->token->size;
    Identifier *module = parse_dotted_name(p);
    AliasList names = {0};
    if ((!module && level == 0) || !accept(p, TOKEN_IMPORT) || !parse_import_targets(p, &names))
        return back_to(p, start);
    if (module && level == 0 && module->word == WORD_FUTURE) {
        FOR_EACH(alias, names) {
            if (span_equals(alias->name->text, SPAN("barry_as_FLUFL")))
                p->syntax->flags |= COMPILE_BARRY_AS_BDFL;
        }
    }
    return NEW_STMT(p, STMT_IMPORT_FROM, start, import_from, module, names, level);
}

// ---- The others

static Stmt *parse_return(Parser *p) {
    Token *start = p->token++;
    Expr *value = parse_star_expressions(p);
    return NEW_STMT(p, STMT_RETURN, start, return_, value);
}

static Stmt *parse_raise(Parser *p) {
    Token *start = p->token++;
    Expr *exception = parse_expression(p);
    Expr *cause = exception ? introduced_by(p, TOKEN_FROM, parse_expression) : NULL;
    return NEW_STMT(p, STMT_RAISE, start, raise, exception, cause);
}

static Stmt *parse_assert(Parser *p) {
    Token *start = p->token;
    Expr *test = introduced_by(p, TOKEN_ASSERT, parse_expression);
    if (!test) return NULL;
    Expr *message = introduced_by(p, TOKEN_COMMA, parse_expression);
    return NEW_STMT(p, STMT_ASSERT, start, assert_, test, message);
}

static Expr *parse_del_target(Parser *p) {
    Token *start = p->token;
    Expr *target = parse_primary(p);
    return target && make_target(target, AST_DEL) ? target : back_to(p, start);
}

static Stmt *parse_del(Parser *p) {
    Token *start = p->token++;
    ExprList targets = parse_more_items(p, parse_del_target(p), parse_del_target);
    if (targets.count > 0 && (at(p, TOKEN_NEWLINE) || at(p, TOKEN_SEMICOLON))) {
        return NEW_STMT(p, STMT_DELETE, start, delete_, targets);
    }
    back_to(p, start + 1);
    EXPLAIN(p, explain_del_target(p));
    return back_to(p, start);
}

static Stmt *parse_declaration(Parser *p, NodeKind kind) {
    Token *start = p->token++;
    IdentifierList names = {0};
    do {
        Identifier *name = accept_name(p);
        if (!name) return back_to(p, start);
        APPEND(p, names, name);
    } while (accept(p, TOKEN_COMMA));
    return NEW_STMT(p, kind, start, global, names);
}

static Stmt *parse_lone_keyword(Parser *p, NodeKind kind) {
    EXPLAIN(p, explain_statement_before_if(p));
    return p->failed ? NULL : make_node(p, kind, p->token++->location, NULL, 0);
}

Stmt *parse_simple_statement(Parser *p) {
    switch (p->token->kind) {
        case TOKEN_RETURN: return parse_return(p);
        case TOKEN_IMPORT: return parse_import(p);
        case TOKEN_FROM: return parse_import_from(p);
        case TOKEN_RAISE: return parse_raise(p);
        case TOKEN_ASSERT: return parse_assert(p);
        case TOKEN_DEL: return parse_del(p);
        case TOKEN_GLOBAL: return parse_declaration(p, STMT_GLOBAL);
        case TOKEN_NONLOCAL: return parse_declaration(p, STMT_NONLOCAL);
        case TOKEN_PASS: return parse_lone_keyword(p, STMT_PASS);
        case TOKEN_BREAK: return parse_lone_keyword(p, STMT_BREAK);
        case TOKEN_CONTINUE: return parse_lone_keyword(p, STMT_CONTINUE);
        case TOKEN_DEDENT:
        case TOKEN_END: return NULL;
        default: {
            Stmt *alias = at_word(p, WORD_TYPE) ? parse_type_alias(p) : NULL;
            return alias ? alias : parse_assignment_or_expression(p);
        }
    }
}

bool parse_simple_statements(Parser *p, StmtList *body) {
    Token *start = p->token;
    size_t count = body->count;
    for (Stmt *statement; (statement = parse_simple_statement(p));) {
        APPEND(p, *body, statement);
        if (!accept(p, TOKEN_SEMICOLON)) break;
    }
    if (body->count > count && accept(p, TOKEN_NEWLINE)) return true;
    body->count = count;
    return back_to(p, start);
}

bool parse_statements(Parser *p, StmtList *body) {
    for (;;) {
        Stmt *compound = parse_compound_statement(p);
        if (compound) {
            APPEND(p, *body, compound);
            if (compound->location.line >= p->last_statement.line) p->last_statement = compound->location;
        } else if (!parse_simple_statements(p, body)) {
            return body->count > 0;
        }
    }
}
