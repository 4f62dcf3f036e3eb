// Collects the names that expressions mention.

#include "compiler/scopes/analysis.h"

bool check_assignable(Walk *walk, const Identifier *name, AstContext context, Location where) {
    if (context == AST_LOAD || name->word != WORD_DEBUG) return true;
    return syntax_fail(walk->syntax, where, "cannot %s __debug__",
                       context == AST_DEL ? "delete" : "assign to");
}

static bool check_redefinition(Walk *walk, Symbol *symbol, const char *name, unsigned flags, Location where) {
    Syntax *syntax = walk->syntax;
    if (flags & symbol->flags & SYMBOL_PARAMETER) {
        return syntax_fail(syntax, where, "duplicate argument '%s' in function definition", name);
    }
    if (flags & symbol->flags & SYMBOL_TYPE_PARAMETER) {
        return syntax_fail(syntax, where, "duplicate type parameter '%s'", name);
    }
    if (!walk->at.is_in_target) return true;
    if ((flags | symbol->flags) & (SYMBOL_GLOBAL | SYMBOL_NONLOCAL)) {
        return syntax_fail(syntax, where,
                           "comprehension inner loop cannot rebind assignment expression target '%s'", name);
    }
    if (flags & SYMBOL_ASSIGNED) symbol->flags |= SYMBOL_ITERATION;
    return true;
}

static Symbol *mention_in(Walk *walk, Scope *scope, Identifier *name, unsigned flags, Location where) {
    Syntax *syntax = walk->syntax;
    AstContext context = flags & SYMBOL_DELETED ? AST_DEL : AST_STORE;
    if ((flags & SYMBOL_BOUND) && !check_assignable(walk, name, context, where)) return NULL;
    Identifier *mangled = flags & SYMBOL_TYPE_PARAMETER ? mangle_for_class(syntax, scope->private_name, name)
                                                        : scope_mangle(syntax, walk->at.scope, name);
    Symbol *symbol = mangled ? scope_symbol(syntax, scope, mangled) : NULL;
    if (!symbol || !check_redefinition(walk, symbol, name->text.data, flags, where)) return NULL;
    symbol->flags |= flags;
    if (!(flags & SYMBOL_GLOBAL)) return symbol;

    while (scope->parent) scope = scope->parent;
    Symbol *global = scope_symbol(syntax, scope, mangled);
    if (global) global->flags |= SYMBOL_GLOBAL;
    return global ? symbol : NULL;
}

Symbol *mention(Walk *walk, Identifier *name, unsigned flags, Location where) {
    return mention_in(walk, walk->at.scope, name, flags, where);
}

bool mention_word(Walk *walk, Word word, unsigned flags) {
    Symbol *symbol = scope_symbol(walk->syntax, walk->at.scope, walk->syntax->words[word]);
    if (symbol) symbol->flags |= flags;
    return symbol != NULL;
}

bool allows_top_level_await(const Walk *walk) {
    return (walk->syntax->flags & COMPILE_TOP_LEVEL_AWAIT) && walk->at.scope->kind == SCOPE_MODULE;
}

static bool can_await(const Walk *walk) {
    const Scope *scope = walk->at.scope;
    if (scope->kind == SCOPE_FUNCTION) return scope->is_coroutine;
    return scope->kind == SCOPE_COMPREHENSION || allows_top_level_await(walk);
}

static bool check_outside_annotation(Walk *walk, const Expr *expr, const char *what) {
    const char *place;
    switch (walk->at.scope->kind) {
        case SCOPE_ANNOTATIONS: place = "an annotation"; break;
        case SCOPE_TYPE_ALIAS: place = "a type alias"; break;
        case SCOPE_TYPE_VARIABLE: place = walk->at.purpose; break;
        case SCOPE_TYPE_PARAMETERS: place = "the definition of a generic"; break;
        default: return true;
    }
    return syntax_fail(walk->syntax, expr->location, "%s expression cannot be used within %s", what, place);
}

static bool visit_await(Walk *walk, Expr *expr) {
    if (!check_outside_annotation(walk, expr, "await")) return false;
    if (!can_await(walk)) {
        return syntax_fail(walk->syntax, expr->location, "'await' outside %sfunction",
                           scope_is_function_like(walk->at.scope) ? "async " : "");
    }
    walk->at.scope->is_coroutine = true;
    return visit_expr(walk, expr->await.value);
}

static const char *comprehension_title(const Node *node) {
    switch (node->kind) {
        case EXPR_LIST_COMP: return "list comprehension";
        case EXPR_SET_COMP: return "set comprehension";
        case EXPR_DICT_COMP: return "dict comprehension";
        default: return "generator expression";
    }
}

static bool visit_yield(Walk *walk, Expr *expr) {
    Scope *scope = walk->at.scope;
    if (!check_outside_annotation(walk, expr, "yield") || !visit_expr(walk, expr->yield.value)) return false;
    scope->is_generator = true;
    if (scope->kind != SCOPE_COMPREHENSION) return true;
    return syntax_fail(walk->syntax, expr->location, "'yield' inside %s", comprehension_title(scope->node));
}

static bool refuse_walrus(Walk *walk, const Expr *target, const char *place) {
    return syntax_fail(walk->syntax, target->location,
                       "assignment expression within a comprehension cannot be used %s", place);
}

// The target of `:=` in a comprehension belongs to the nearest scope that is not one.
static bool bind_outside_comprehension(Walk *walk, Expr *target) {
    Identifier *name = target->name.id, *mangled = scope_mangle(walk->syntax, walk->at.scope, name);
    if (!mangled) return false;
    Scope *scope = walk->at.scope;
    for (; scope->kind == SCOPE_COMPREHENSION || scope->kind == SCOPE_ANNOTATIONS; scope = scope->parent) {
        const Symbol *symbol = scope_find(scope, mangled);
        if (symbol && (symbol->flags & SYMBOL_ITERATION)) {
            return syntax_fail(walk->syntax, target->location,
                               "assignment expression cannot rebind comprehension iteration variable '%s'",
                               name->text.data);
        }
    }
    switch (scope->kind) {
        case SCOPE_CLASS: return refuse_walrus(walk, target, "in a class body");
        case SCOPE_TYPE_PARAMETERS: return refuse_walrus(walk, target, "within the definition of a generic");
        case SCOPE_TYPE_ALIAS: return refuse_walrus(walk, target, "in a type alias");
        case SCOPE_TYPE_VARIABLE: return refuse_walrus(walk, target, "in a TypeVar bound");
        default: break;
    }
    const Symbol *variable = mention_in(walk, scope, name, SYMBOL_ASSIGNED | SYMBOL_WALRUS, target->location);
    if (!variable) return false;
    bool is_global = scope->kind == SCOPE_MODULE || (variable->flags & SYMBOL_GLOBAL);
    Symbol *symbol = mention(walk, name, is_global ? SYMBOL_GLOBAL : SYMBOL_NONLOCAL, target->location);
    if (symbol) symbol->declaration = (const Node *)target;
    return symbol != NULL;
}

static bool visit_walrus(Walk *walk, Expr *expr) {
    if (!check_outside_annotation(walk, expr, "named")) return false;
    if (walk->at.is_in_iterable) {
        return syntax_fail(walk->syntax, expr->location,
                           "assignment expression cannot be used in a comprehension iterable expression");
    }
    if (walk->statement) walk->statement->has_walrus = true;
    Expr *target = expr->named_expr.target;
    if (walk->at.scope->kind == SCOPE_COMPREHENSION && !bind_outside_comprehension(walk, target))
        return false;
    if (!visit_expr(walk, expr->named_expr.value) || !visit_expr(walk, target)) return false;
    target->symbol->flags |= SYMBOL_WALRUS;
    return true;
}

static bool visit_iterable(Walk *walk, Expr *iterable) {
    bool was_in_iterable = walk->at.is_in_iterable;
    walk->at.is_in_iterable = true;
    bool ok = visit_expr(walk, iterable);
    walk->at.is_in_iterable = was_in_iterable;
    return ok;
}

static bool visit_clauses(Walk *walk, ComprehensionList clauses) {
    FOR_EACH(clause, clauses) {
        walk->at.is_in_target = true;
        if (!visit_expr(walk, clause->target)) return false;
        walk->at.is_in_target = false;
        if (clause != clauses.items[0] && !visit_iterable(walk, clause->iter)) return false;
        if (!visit_exprs(walk, clause->ifs)) return false;
        if (clause->is_async) walk->at.scope->is_coroutine = true;
    }
    return true;
}

static bool visit_comprehension(Walk *walk, Expr *expr, ComprehensionList clauses, Expr *first,
                                Expr *second) {
    if (!visit_iterable(walk, clauses.items[0]->iter)) return false;
    Scope *scope = expr->scope = scope_new(walk, SCOPE_COMPREHENSION, expr, NULL);
    if (!scope) return false;
    scope->is_generator = expr->kind == EXPR_GENERATOR_EXP;
    scope->is_inlined = !scope->is_generator && !scope->parent->can_see_class;

    Position outside = enter(walk, scope);
    if (!scope->is_inlined && !mention_word(walk, WORD_ITERATOR, SYMBOL_PARAMETER)) return false;
    if (!visit_clauses(walk, clauses) || !visit_expr(walk, first) || !visit_expr(walk, second)) return false;
    walk->at = outside;

    if (!scope->is_coroutine || scope->is_generator) return true;
    if (!can_await(walk)) {
        return syntax_fail(walk->syntax, expr->location,
                           "asynchronous comprehension outside of an asynchronous function");
    }
    walk->at.scope->is_coroutine = true;
    return true;
}

static bool bind_parameter(Walk *walk, Arg *parameter) {
    if (!parameter) return true;
    parameter->symbol = mention(walk, parameter->arg, SYMBOL_PARAMETER, parameter->location);
    return parameter->symbol != NULL;
}

static bool bind_each_parameter(Walk *walk, ArgList list) {
    FOR_EACH(parameter, list) {
        if (!bind_parameter(walk, parameter)) return false;
    }
    return true;
}

bool bind_parameters(Walk *walk, const Arguments *arguments) {
    return bind_each_parameter(walk, arguments->posonlyargs) && bind_each_parameter(walk, arguments->args) &&
           bind_each_parameter(walk, arguments->kwonlyargs) && bind_parameter(walk, arguments->vararg) &&
           bind_parameter(walk, arguments->kwarg);
}

bool visit_defaults(Walk *walk, const Arguments *arguments) {
    return visit_exprs(walk, arguments->defaults) && visit_exprs(walk, arguments->kw_defaults);
}

static bool visit_lambda(Walk *walk, Expr *expr) {
    if (!visit_defaults(walk, expr->lambda.args)) return false;
    expr->scope = scope_new(walk, SCOPE_FUNCTION, expr, NULL);
    if (!expr->scope) return false;
    Position outside = enter(walk, expr->scope);
    bool ok = bind_parameters(walk, expr->lambda.args) && visit_expr(walk, expr->lambda.body);
    walk->at = outside;
    return ok;
}

static bool visit_name(Walk *walk, Expr *expr) {
    static const unsigned flags[] = {[AST_LOAD] = SYMBOL_USED,
                                     [AST_STORE] = SYMBOL_ASSIGNED,
                                     [AST_DEL] = SYMBOL_ASSIGNED | SYMBOL_DELETED};
    expr->symbol = mention(walk, expr->name.id, flags[expr->name.ctx], expr->location);
    if (!expr->symbol) return false;
    bool may_be_super = expr->name.id->word == WORD_SUPER && expr->name.ctx == AST_LOAD;
    return !may_be_super || !scope_is_function_like(walk->at.scope) ||
           mention_word(walk, WORD_CLASS, SYMBOL_USED);
}

bool visit_keywords(Walk *walk, KeywordList list) {
    FOR_EACH(keyword, list) {
        if (keyword->arg && !check_assignable(walk, keyword->arg, AST_STORE, keyword->location)) return false;
        if (!visit_expr(walk, keyword->value)) return false;
    }
    return true;
}

bool visit_exprs(Walk *walk, ExprList list) {
    FOR_EACH(expr, list) {
        if (!visit_expr(walk, expr)) return false;
    }
    return true;
}

static bool visit_three(Walk *walk, Expr *a, Expr *b, Expr *c) {
    return visit_expr(walk, a) && visit_expr(walk, b) && visit_expr(walk, c);
}

bool visit_expr(Walk *walk, Expr *e) {
    if (!e) return true;
    if (!syntax_has_stack(walk->syntax)) return false;
    switch (e->kind) {
        case EXPR_NAME: return visit_name(walk, e);
        case EXPR_NAMED_EXPR: return visit_walrus(walk, e);
        case EXPR_LAMBDA: return visit_lambda(walk, e);
        case EXPR_AWAIT: return visit_await(walk, e);
        case EXPR_YIELD:
        case EXPR_YIELD_FROM: return visit_yield(walk, e);
        case EXPR_LIST_COMP:
        case EXPR_SET_COMP:
        case EXPR_GENERATOR_EXP:
            return visit_comprehension(walk, e, e->list_comp.generators, e->list_comp.elt, NULL);
        case EXPR_DICT_COMP:
            return visit_comprehension(walk, e, e->dict_comp.generators, e->dict_comp.value,
                                       e->dict_comp.key);
        case EXPR_BOOL_OP: return visit_exprs(walk, e->bool_op.values);
        case EXPR_BIN_OP: return visit_expr(walk, e->bin_op.left) && visit_expr(walk, e->bin_op.right);
        case EXPR_UNARY_OP: return visit_expr(walk, e->unary_op.operand);
        case EXPR_IF_EXP: return visit_three(walk, e->if_exp.test, e->if_exp.body, e->if_exp.orelse);
        case EXPR_DICT: return visit_exprs(walk, e->dict.keys) && visit_exprs(walk, e->dict.values);
        case EXPR_SET: return visit_exprs(walk, e->set.elts);
        case EXPR_LIST:
        case EXPR_TUPLE: return visit_exprs(walk, e->list.elts);
        case EXPR_COMPARE:
            return visit_expr(walk, e->compare.left) && visit_exprs(walk, e->compare.comparators);
        case EXPR_CALL:
            return visit_expr(walk, e->call.func) && visit_exprs(walk, e->call.args) &&
                   visit_keywords(walk, e->call.keywords);
        case EXPR_FORMATTED_VALUE:
            return visit_expr(walk, e->formatted_value.value) &&
                   visit_expr(walk, e->formatted_value.format_spec);
        case EXPR_INTERPOLATION:
            return visit_expr(walk, e->interpolation.value) && visit_expr(walk, e->interpolation.format_spec);
        case EXPR_JOINED_STR:
        case EXPR_TEMPLATE_STR: return visit_exprs(walk, e->joined_str.values);
        case EXPR_ATTRIBUTE:
            return check_assignable(walk, e->attribute.attr, e->attribute.ctx, e->location) &&
                   visit_expr(walk, e->attribute.value);
        case EXPR_SUBSCRIPT:
            return visit_expr(walk, e->subscript.value) && visit_expr(walk, e->subscript.slice);
        case EXPR_STARRED: return visit_expr(walk, e->starred.value);
        case EXPR_SLICE: return visit_three(walk, e->slice.lower, e->slice.upper, e->slice.step);
        default: return true;
    }
}
