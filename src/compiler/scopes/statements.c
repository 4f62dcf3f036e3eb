// Collects the names that statements bind, and makes the scopes of definitions.

#include "compiler/scopes/analysis.h"

static bool visit_body(Walk *walk, StmtList body);

static bool bind_name(Walk *walk, Identifier *name, Location where) {
    return !name || mention(walk, name, SYMBOL_ASSIGNED, where);
}

// Enters a scope whose code runs apart from the statement that holds it, and may see the class around it.
static bool enter_lazy_scope(Walk *walk, ScopeKind kind, const void *node, Identifier *name) {
    Scope *scope = scope_new(walk, kind, node, name);
    if (!scope) return false;
    enter(walk, scope);
    if (kind == SCOPE_ANNOTATIONS) {
        bool is_of_local = scope->node->kind == STMT_ANN_ASSIGN && scope_is_function_like(scope->parent);
        scope->is_unevaluated |= is_of_local || (walk->syntax->flags & COMPILE_FUTURE_ANNOTATIONS);
    }
    if (kind != SCOPE_TYPE_PARAMETERS && !mention_word(walk, WORD_FORMAT, SYMBOL_PARAMETER)) return false;
    bool is_in_class = scope->parent->kind == SCOPE_CLASS || scope->parent->can_see_class;
    scope->can_see_class = is_in_class && !scope->is_unevaluated;
    return !scope->can_see_class || mention_word(walk, WORD_CLASSDICT, SYMBOL_USED);
}

static bool visit_lazy_part(Walk *walk, TypeParam *param, Expr *part, const char *purpose, Scope **scope) {
    if (!part) return true;
    Position outside = walk->at;
    if (!enter_lazy_scope(walk, SCOPE_TYPE_VARIABLE, part, param->type_var.name)) return false;
    *scope = walk->at.scope;
    walk->at.purpose = purpose;
    bool ok = visit_expr(walk, part);
    walk->at = outside;
    return ok;
}

static bool visit_type_parameter(Walk *walk, TypeParam *param) {
    Identifier *name = param->type_var.name;
    if (name->word == WORD_CLASSDICT) {
        return syntax_fail(walk->syntax, param->location,
                           "reserved name '__classdict__' cannot be used for type parameter");
    }
    if (!mention(walk, name, SYMBOL_ASSIGNED | SYMBOL_TYPE_PARAMETER, param->location)) return false;

    const char *purpose =
        param->kind == TYPE_PARAM_PARAM_SPEC ? "a ParamSpec default" : "a TypeVarTuple default";
    if (param->kind == TYPE_PARAM_TYPE_VAR) {
        Expr *bound = param->type_var.bound;
        purpose = bound && bound->kind == EXPR_TUPLE ? "a TypeVar constraint" : "a TypeVar bound";
        if (!visit_lazy_part(walk, param, bound, purpose, &param->scope)) return false;
        purpose = "a TypeVar default";
    }
    return visit_lazy_part(walk, param, type_param_default(param), purpose, &param->default_scope);
}

static bool has_keyword_defaults(const Arguments *arguments) {
    FOR_EACH(value, arguments->kw_defaults) {
        if (value) return true;
    }
    return false;
}

// If the definition is generic, enters the scope of its type parameters.
static bool enter_type_parameters(Walk *walk, Stmt *definition, Identifier *name, TypeParamList params) {
    if (params.count == 0) return true;
    if (!enter_lazy_scope(walk, SCOPE_TYPE_PARAMETERS, definition, name)) return false;
    Scope *scope = walk->at.scope;
    if (definition->kind == STMT_CLASS_DEF) {
        scope->private_name = name;
        scope->mangles_only = scope;
        if (!mention_word(walk, WORD_TYPE_PARAMS, SYMBOL_ASSIGNED | SYMBOL_USED)) return false;
    } else if (definition->kind != STMT_TYPE_ALIAS) {
        // Parameters come first, so they go before the class namespace that may be listed already.
        Symbol *classdict = scope->symbols;
        scope->symbols = scope->last_symbol = NULL;
        if (!mention_word(walk, WORD_DEFAULTS, SYMBOL_PARAMETER)) return false;
        bool has_second = has_keyword_defaults(definition->function_def.args);
        if (has_second && !mention_word(walk, WORD_KEYWORD_DEFAULTS, SYMBOL_PARAMETER)) return false;
        if (classdict) scope->last_symbol = scope->last_symbol->next = classdict;
    }
    FOR_EACH(param, params) {
        if (!visit_type_parameter(walk, param)) return false;
    }
    return true;
}

static void note_type_parameters(Scope *scope) {
    const Scope *parent = scope->parent;
    if (parent->kind == SCOPE_TYPE_PARAMETERS && parent->node == scope->node)
        scope->type_parameters = scope->parent;
}

// `*scope` is the scope of the annotations, made for the first of them.
static bool visit_annotation(Walk *walk, Stmt *statement, Expr *annotation, Scope **scope) {
    if (!annotation) return true;
    Position outside = walk->at;
    if (*scope) {
        enter(walk, *scope);
    } else if (!enter_lazy_scope(walk, SCOPE_ANNOTATIONS, statement, NULL)) {
        return false;
    }
    *scope = walk->at.scope;
    bool ok = visit_expr(walk, annotation);
    walk->at = outside;
    return ok;
}

static bool visit_signature_annotations(Walk *walk, Stmt *definition, Scope **scope) {
    Arguments *arguments = definition->function_def.args;
    const ArgList lists[] = {arguments->posonlyargs,
                             arguments->args,
                             {&arguments->vararg, arguments->vararg != NULL},
                             {&arguments->kwarg, arguments->kwarg != NULL},
                             arguments->kwonlyargs};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        FOR_EACH(parameter, lists[i]) {
            if (!visit_annotation(walk, definition, parameter->annotation, scope)) return false;
        }
    }
    return visit_annotation(walk, definition, definition->function_def.returns, scope);
}

static bool visit_function(Walk *walk, Stmt *s) {
    Identifier *name = s->function_def.name;
    Position outside = walk->at;
    Scope *annotations = NULL;
    if (!bind_name(walk, name, s->location) || !visit_defaults(walk, s->function_def.args) ||
        !visit_exprs(walk, s->function_def.decorator_list) ||
        !enter_type_parameters(walk, s, name, s->function_def.type_params) ||
        !visit_signature_annotations(walk, s, &annotations)) {
        return false;
    }
    Scope *scope = s->scope = scope_new(walk, SCOPE_FUNCTION, s, name);
    if (!scope) return false;
    note_type_parameters(scope);
    scope->signature_annotations = annotations;
    scope->is_coroutine = s->kind == STMT_ASYNC_FUNCTION_DEF;
    enter(walk, scope);
    bool ok = bind_parameters(walk, s->function_def.args) && visit_body(walk, s->function_def.body);
    walk->at = outside;
    return ok;
}

static bool visit_class(Walk *walk, Stmt *s) {
    Identifier *name = s->class_def.name;
    Position outside = walk->at;
    if (!bind_name(walk, name, s->location) || !visit_exprs(walk, s->class_def.decorator_list) ||
        !enter_type_parameters(walk, s, name, s->class_def.type_params) ||
        !visit_exprs(walk, s->class_def.bases) || !visit_keywords(walk, s->class_def.keywords)) {
        return false;
    }
    Scope *scope = s->scope = scope_new(walk, SCOPE_CLASS, s, name);
    if (!scope) return false;
    note_type_parameters(scope);
    enter(walk, scope);
    if (scope->type_parameters && !mention_word(walk, WORD_TYPE_PARAMS, SYMBOL_USED)) return false;
    bool ok = visit_body(walk, s->class_def.body);
    walk->at = outside;
    return ok;
}

static bool visit_type_alias(Walk *walk, Stmt *s) {
    Identifier *name = s->type_alias.name->name.id;
    Position outside = walk->at;
    if (!visit_expr(walk, s->type_alias.name) ||
        !enter_type_parameters(walk, s, name, s->type_alias.type_params) ||
        !enter_lazy_scope(walk, SCOPE_TYPE_ALIAS, s, name)) {
        return false;
    }
    s->scope = walk->at.scope;
    note_type_parameters(s->scope);
    bool ok = visit_expr(walk, s->type_alias.value);
    walk->at = outside;
    return ok;
}

static bool visit_annotated_name(Walk *walk, Stmt *s) {
    Expr *target = s->ann_assign.target;
    bool is_simple = s->ann_assign.simple;
    if (!is_simple && !s->ann_assign.value)
        return check_assignable(walk, target->name.id, AST_STORE, target->location);
    unsigned flags = SYMBOL_ASSIGNED | (is_simple ? SYMBOL_ANNOTATED : 0);
    Symbol *symbol = target->symbol = mention(walk, target->name.id, flags, target->location);
    if (!symbol) return false;
    if (!is_simple || !walk->at.scope->parent || !(symbol->flags & (SYMBOL_GLOBAL | SYMBOL_NONLOCAL)))
        return true;
    return syntax_fail(walk->syntax, s->location, "annotated name '%s' can't be %s",
                       target->name.id->text.data, symbol->flags & SYMBOL_GLOBAL ? "global" : "nonlocal");
}

static bool visit_annotated_assignment(Walk *walk, Stmt *s) {
    Expr *target = s->ann_assign.target;
    if (!(target->kind == EXPR_NAME ? visit_annotated_name(walk, s) : visit_expr(walk, target))) return false;

    Scope *scope = walk->at.scope, *unevaluated = NULL;
    bool is_local = scope_is_function_like(scope);
    if (!visit_annotation(walk, s, s->ann_assign.annotation,
                          is_local ? &unevaluated : &scope->variable_annotations)) {
        return false;
    }
    if (!is_local && (scope->kind == SCOPE_MODULE || walk->at.is_conditional) &&
        !scope->variable_annotations->is_unevaluated) {
        scope->has_conditional_annotations = true;
        Position outside = enter(walk, scope->variable_annotations);
        if (!mention_word(walk, WORD_CONDITIONAL_ANNOTATIONS, SYMBOL_USED)) return false;
        walk->at = outside;
    }
    return visit_expr(walk, s->ann_assign.value);
}

// Why a name with these flags cannot be declared now; NULL if it can.
static const char *objection_to_declaring(unsigned flags) {
    if (flags & SYMBOL_PARAMETER) return "is parameter and";
    if (flags & SYMBOL_USED) return "is used prior to";
    if (flags & SYMBOL_ANNOTATED) return "can't be";
    return flags & SYMBOL_ASSIGNED ? "is assigned to before" : NULL;
}

static bool visit_declaration(Walk *walk, Stmt *s, unsigned flag, const char *keyword) {
    FOR_EACH(name, s->global.names) {
        Symbol *symbol = mention(walk, name, flag, s->location);
        if (!symbol) return false;
        if (!symbol->declaration) symbol->declaration = (const Node *)s;
        const char *objection = objection_to_declaring(symbol->flags);
        if (!objection) continue;
        bool is_parameter = symbol->flags & SYMBOL_PARAMETER;
        bool is_annotated =
            (symbol->flags & (SYMBOL_PARAMETER | SYMBOL_USED | SYMBOL_ANNOTATED)) == SYMBOL_ANNOTATED;
        return syntax_fail(walk->syntax, s->location, "%sname '%s' %s %s%s", is_annotated ? "annotated " : "",
                           name->text.data, objection, keyword,
                           is_parameter || is_annotated ? "" : " declaration");
    }
    return true;
}

static bool visit_aliases(Walk *walk, AliasList aliases) {
    FOR_EACH(alias, aliases) {
        Identifier *name = alias->asname ? alias->asname : alias->name;
        if (name->word == WORD_STAR) {
            if (walk->at.scope->kind == SCOPE_MODULE) continue;
            return syntax_fail(walk->syntax, alias->location, "import * only allowed at module level");
        }
        size_t top_size = strcspn(name->text.data, ".");
        if (top_size < name->text.size)
            name = syntax_identifier(walk->syntax, (Span){name->text.data, top_size});
        if (!name || !mention(walk, name, SYMBOL_IMPORTED, alias->location)) return false;
    }
    return true;
}

static bool visit_pattern(Walk *walk, Pattern *p);

static bool visit_patterns(Walk *walk, PatternList list) {
    FOR_EACH(pattern, list) {
        if (!visit_pattern(walk, pattern)) return false;
    }
    return true;
}

static bool visit_class_pattern(Walk *walk, Pattern *p) {
    for (size_t i = 0; i < p->class_.kwd_attrs.count && i < p->class_.kwd_patterns.count; i++) {
        Location where = p->class_.kwd_patterns.items[i]->location;
        if (!check_assignable(walk, p->class_.kwd_attrs.items[i], AST_STORE, where)) return false;
    }
    return visit_expr(walk, p->class_.cls) && visit_patterns(walk, p->class_.patterns) &&
           visit_patterns(walk, p->class_.kwd_patterns);
}

static bool visit_pattern(Walk *walk, Pattern *p) {
    if (!p) return true;
    if (!syntax_has_stack(walk->syntax)) return false;
    switch (p->kind) {
        case PATTERN_VALUE: return visit_expr(walk, p->value.value);
        case PATTERN_SEQUENCE: return visit_patterns(walk, p->sequence.patterns);
        case PATTERN_OR: return visit_patterns(walk, p->or_.patterns);
        case PATTERN_STAR: return bind_name(walk, p->star.name, p->location);
        case PATTERN_AS:
            return visit_pattern(walk, p->as.pattern) && bind_name(walk, p->as.name, p->location);
        case PATTERN_CLASS: return visit_class_pattern(walk, p);
        case PATTERN_MAPPING:
            return visit_exprs(walk, p->mapping.keys) && visit_patterns(walk, p->mapping.patterns) &&
                   bind_name(walk, p->mapping.rest, p->location);
        default: return true;
    }
}

static bool visit_match(Walk *walk, Stmt *s) {
    if (!visit_expr(walk, s->match.subject)) return false;
    FOR_EACH(branch, s->match.cases) {
        if (!visit_pattern(walk, branch->pattern) || !visit_expr(walk, branch->guard)) return false;
        if (!visit_body(walk, branch->body)) return false;
    }
    return true;
}

static bool visit_try(Walk *walk, Stmt *s) {
    if (!visit_body(walk, s->try_.body)) return false;
    FOR_EACH(handler, s->try_.handlers) {
        if (!visit_expr(walk, handler->type)) return false;
        if (handler->name) {
            Symbol *symbol = mention(walk, handler->name, SYMBOL_ASSIGNED, handler->location);
            if (!symbol) return false;
            symbol->flags |= SYMBOL_DELETED;
        }
        if (!visit_body(walk, handler->body)) return false;
    }
    return visit_body(walk, s->try_.orelse) && visit_body(walk, s->try_.finalbody);
}

static bool check_in_coroutine(Walk *walk, const Stmt *s, const char *keyword) {
    if (allows_top_level_await(walk)) walk->at.scope->is_coroutine = true;
    return walk->at.scope->is_coroutine ||
           syntax_fail(walk->syntax, s->location, "'async %s' outside async function", keyword);
}

static bool visit_with(Walk *walk, Stmt *s) {
    if (s->kind == STMT_ASYNC_WITH && !check_in_coroutine(walk, s, "with")) return false;
    FOR_EACH(item, s->with.items) {
        if (!visit_expr(walk, item->context_expr) || !visit_expr(walk, item->optional_vars)) return false;
    }
    return visit_body(walk, s->with.body);
}

static bool visit_for(Walk *walk, Stmt *s) {
    if (s->kind == STMT_ASYNC_FOR && !check_in_coroutine(walk, s, "for")) return false;
    return visit_expr(walk, s->for_.target) && visit_expr(walk, s->for_.iter) &&
           visit_body(walk, s->for_.body) && visit_body(walk, s->for_.orelse);
}

static bool visit_branches(Walk *walk, Stmt *s) {
    return visit_expr(walk, s->if_.test) && visit_body(walk, s->if_.body) && visit_body(walk, s->if_.orelse);
}

static bool visit_conditional(Walk *walk, Stmt *s, bool (*visit)(Walk *, Stmt *)) {
    bool was_conditional = walk->at.is_conditional;
    walk->at.is_conditional = true;
    bool ok = visit(walk, s);
    walk->at.is_conditional = was_conditional;
    return ok;
}

static bool visit_statement(Walk *walk, Stmt *s) {
    switch (s->kind) {
        case STMT_FUNCTION_DEF:
        case STMT_ASYNC_FUNCTION_DEF: return visit_function(walk, s);
        case STMT_CLASS_DEF: return visit_class(walk, s);
        case STMT_TYPE_ALIAS: return visit_type_alias(walk, s);
        case STMT_RETURN: return visit_expr(walk, s->return_.value);
        case STMT_DELETE: return visit_exprs(walk, s->delete_.targets);
        case STMT_ASSIGN: return visit_exprs(walk, s->assign.targets) && visit_expr(walk, s->assign.value);
        case STMT_AUG_ASSIGN:
            return visit_expr(walk, s->aug_assign.target) && visit_expr(walk, s->aug_assign.value);
        case STMT_ANN_ASSIGN: return visit_annotated_assignment(walk, s);
        case STMT_FOR:
        case STMT_ASYNC_FOR: return visit_conditional(walk, s, visit_for);
        case STMT_WHILE:
        case STMT_IF: return visit_conditional(walk, s, visit_branches);
        case STMT_WITH:
        case STMT_ASYNC_WITH: return visit_conditional(walk, s, visit_with);
        case STMT_MATCH: return visit_conditional(walk, s, visit_match);
        case STMT_TRY:
        case STMT_TRY_STAR: return visit_conditional(walk, s, visit_try);
        case STMT_RAISE: return visit_expr(walk, s->raise.exc) && visit_expr(walk, s->raise.cause);
        case STMT_ASSERT: return visit_expr(walk, s->assert_.test) && visit_expr(walk, s->assert_.msg);
        case STMT_IMPORT: return visit_aliases(walk, s->import.names);
        case STMT_IMPORT_FROM:
            return visit_aliases(walk, s->import_from.names) && check_future_import_is_first(walk, s);
        case STMT_GLOBAL: return visit_declaration(walk, s, SYMBOL_GLOBAL, "global");
        case STMT_NONLOCAL: return visit_declaration(walk, s, SYMBOL_NONLOCAL, "nonlocal");
        case STMT_EXPR: return visit_expr(walk, s->expr.value);
        default: return true;
    }
}

static bool visit_body(Walk *walk, StmtList body) {
    if (!syntax_has_stack(walk->syntax)) return false;
    Stmt *enclosing = walk->statement;
    FOR_EACH(statement, body) {
        walk->statement = statement;
        if (!visit_statement(walk, statement)) return false;
    }
    walk->statement = enclosing;
    return true;
}

static bool visit_tree(Walk *walk, Mod *tree) {
    if (tree->kind == MOD_EXPRESSION) return visit_expr(walk, tree->expression.body);
    if (tree->kind == MOD_FUNCTION_TYPE) {
        return syntax_fail_as(walk->syntax, DIAGNOSTIC_VALUE_ERROR,
                              "this compiler does not handle FunctionTypes");
    }
    return read_future_imports(walk->syntax, tree, &walk->last_future_import) &&
           visit_body(walk, tree->module.body);
}

Scope *analyze_scopes(Syntax *syntax, Mod *tree) {
    Walk walk = {.syntax = syntax};
    Scope *scope = walk.at.scope = tree->scope = scope_new(&walk, SCOPE_MODULE, tree, NULL);
    return scope && visit_tree(&walk, tree) && resolve_scope(syntax, scope) ? scope : NULL;
}
