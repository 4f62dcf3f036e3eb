// Statements: the choice among their kinds, the simple ones, and whole modules.
#include "compiler/emit/emit.h"
#include "compiler/emit/unit.h"

static void emit_expression_statement(Unit *u, Stmt *s) {
    Expr *e = s->expr.value;
    if (!u->parent && u->session->options->mode == COMPILE_SINGLE) {
        discard(u->p, AT(s), INTRINSIC(u->p, AT(s), PRINT, emit_expr(u, e)));
    } else if (e->kind == EXPR_CONSTANT) {
        emit_line(u->p, AT(s));
    } else {
        discard(u->p, NO_POSITION, emit_expr(u, e));
    }
}

// A chain of `elif` is walked in a loop, since it may be as long as it likes.
static void emit_if(Unit *u, Stmt *s) {
    Program *p = u->p;
    Label end = label_new(p);
    for (;; s = s->if_.orelse.items[0]) {
        StmtList rest = s->if_.orelse;
        Label otherwise = rest.count > 0 ? label_new(p) : end;
        u->copies_variables = s->has_walrus;
        jump_if(u, s->if_.test, false, otherwise);
        emit_body(u, s->if_.body);
        if (rest.count == 0) break;
        emit_jump(p, NO_POSITION, end);
        label_place(p, otherwise);
        if (rest.count == 1 && rest.items[0]->kind == STMT_IF) continue;
        emit_body(u, rest);
        break;
    }
    label_place(p, end);
}

static void emit_raise(Unit *u, Stmt *s) {
    Register operands[2];
    size_t count = 0;
    u->p->cold_depth++;
    if (s->raise.exc) operands[count++] = emit_expr(u, s->raise.exc);
    if (s->raise.exc && s->raise.cause) operands[count++] = emit_expr(u, s->raise.cause);
    emit_list(u->p, AT(s), OP_RAISE, 0, 0, operands, count);
    u->p->cold_depth--;
}

static void emit_assert(Unit *u, Stmt *s) {
    Program *p = u->p;
    Expr *test = s->assert_.test;
    if (test->kind == EXPR_TUPLE && test->tuple.elts.count > 0)
        caution(u, s->location, "assertion is always true, perhaps remove parentheses?");
    if (u->session->options->optimize > 0) return;
    Label holds = label_new(p);
    jump_if(u, test, true, holds);
    p->cold_depth++;
    Register error = produce_list(p, AT(s), OP_INTRINSIC, INTRINSIC_ASSERTION_ERROR, NULL, 0);
    if (s->assert_.msg)
        error = produce_list(p, AT(s), OP_CALL, error, REGISTERS(emit_expr(u, s->assert_.msg)));
    emit_list(p, AT(test), OP_RAISE, 0, 0, &error, 1);
    p->cold_depth--;
    label_place(p, holds);
}

static Register emit_module_import(Unit *u, Position at, Value name, Register wanted, int level) {
    Register module = to_temporary(u->p, at, wanted);
    emit(u->p, at, OP_IMPORT, kept(module), (uint32_t)level, name_index(u->p, name));
    return module;
}

// The part of a dotted name that starts at `*rest`, which moves past it and its dot. NULL on failure.
static Identifier *next_component(Unit *u, const char **rest) {
    Span text = {*rest, strcspn(*rest, ".")};
    *rest += text.size + (text.data[text.size] == '.');
    return syntax_identifier(&u->session->syntax, text);
}

static void emit_import(Unit *u, Stmt *s) {
    FOR_EACH(alias, s->import.names) {
        Register module = emit_module_import(u, AT(s), mangled_peek(u, alias->name), none(u), 0);
        const char *rest = alias->name->text.data;
        Identifier *top = next_component(u, &rest);
        while (alias->asname && *rest)
            module = produce(u->p, AT(s), OP_IMPORT_FROM, module,
                             name_index(u->p, name_peek(u, next_component(u, &rest))));
        store_symbol(u, AT(s), symbol_named(u, alias->asname ? alias->asname : top), module);
    }
}

static void emit_import_from(Unit *u, Stmt *s) {
    Program *p = u->p;
    AliasList aliases = s->import_from.names;
    Value names = tuple_new(u->t, aliases.count);
    for (size_t i = 0; names && i < aliases.count; i++)
        tuple_items(names)[i] = retain(name_peek(u, aliases.items[i]->name));
    Register wanted = constant_steal(p, names);
    Register module = emit_module_import(
        u, AT(s), s->import_from.module ? mangled_peek(u, s->import_from.module) : EMPTY_STR, wanted,
        s->import_from.level);
    FOR_EACH(alias, aliases) {
        Register source = alias_at == &aliases.items[aliases.count - 1] ? module : kept(module);
        if (alias->name->word == WORD_STAR) {
            discard(p, AT(s), INTRINSIC(p, AT(s), IMPORT_STAR, source));
        } else {
            Register value = produce(p, AT(s), OP_IMPORT_FROM, source, attribute_index(u, alias->name));
            store_symbol(u, AT(s), symbol_named(u, alias->asname ? alias->asname : alias->name), value);
        }
    }
}

static void emit_compound(Unit *u, Stmt *s) {
    switch (s->kind) {
        case STMT_IF: return emit_if(u, s);
        case STMT_WHILE: return emit_while(u, s);
        case STMT_FOR:
        case STMT_ASYNC_FOR: return emit_for(u, s);
        case STMT_WITH:
        case STMT_ASYNC_WITH: return emit_with(u, s, 0);
        case STMT_MATCH: return emit_match(u, s);
        default: return emit_try(u, s);
    }
}

static void emit_statement(Unit *u, Stmt *s) {
    switch (s->kind) {
        case STMT_EXPR: return emit_expression_statement(u, s);
        case STMT_ASSIGN: return emit_assignment(u, s);
        case STMT_AUG_ASSIGN: return emit_augmented_assignment(u, s);
        case STMT_ANN_ASSIGN: return emit_annotated_assignment(u, s);
        case STMT_DELETE: FOR_EACH(target, s->delete_.targets) emit_deletion(u, target); return;
        case STMT_RETURN: return emit_return(u, s);
        case STMT_BREAK:
        case STMT_CONTINUE: return emit_break_or_continue(u, s);
        case STMT_FUNCTION_DEF:
        case STMT_ASYNC_FUNCTION_DEF: return emit_function_definition(u, s);
        case STMT_CLASS_DEF: return emit_class_definition(u, s);
        case STMT_TYPE_ALIAS: return emit_type_alias(u, s);
        case STMT_RAISE: return emit_raise(u, s);
        case STMT_ASSERT: return emit_assert(u, s);
        case STMT_IMPORT: return emit_import(u, s);
        case STMT_IMPORT_FROM: return emit_import_from(u, s);
        case STMT_PASS: return emit_line(u->p, AT(s));
        case STMT_GLOBAL:
        case STMT_NONLOCAL: return;
        default:
            u->conditional_depth++;
            emit_compound(u, s);
            u->conditional_depth--;
    }
}

void emit_body(Unit *u, StmtList body) {
    uint32_t top = u->p->top;
    bool copied_variables = u->copies_variables;
    FOR_EACH(s, body) {
        if (!can_go_on(u)) return;
        u->copies_variables = s->has_walrus;
        emit_statement(u, s);
        u->p->top = top;
    }
    u->copies_variables = copied_variables;
}

void emit_namespace_body(Unit *u, StmtList body, Position at) {
    begin_annotations(u, at);
    const Expr *docstring =
        u->parent || u->session->options->mode != COMPILE_SINGLE ? ast_docstring(body) : NULL;
    if (docstring && u->session->options->optimize < 2)
        store_entry(u, AT(docstring), NAME(__doc__), constant_steal(u->p, clean_docstring(u, docstring)));
    emit_body(u, docstring ? (StmtList){body.items + 1, body.count - 1} : body);
    end_annotations(u, at);
}

Value emit_module(Session *session, Mod *tree) {
    OWNED Value name = str_intern_c(session->t, "<module>");
    Unit u;
    unit_start(&u, session, NULL, tree->scope, name, 1);
    if (tree->kind == MOD_EXPRESSION) {
        emit(u.p, NO_POSITION, OP_RETURN, 0, emit_expr(&u, tree->expression.body), 0);
    } else {
        StmtList body = tree->module.body;
        emit_namespace_body(&u, body, body.count > 0 ? AT(body.items[0]) : line_position(1));
    }
    return unit_finish(&u);
}
