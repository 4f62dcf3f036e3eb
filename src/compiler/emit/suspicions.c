// Warnings about expressions that are legal, but are almost surely slips.
#include "compiler/emit/unit.h"

// The name of the type that `e` is sure to have, or NULL.
static const char *evident_type(Unit *u, const Expr *e) {
    switch (e->kind) {
        case EXPR_TUPLE: return "tuple";
        case EXPR_LIST:
        case EXPR_LIST_COMP: return "list";
        case EXPR_DICT:
        case EXPR_DICT_COMP: return "dict";
        case EXPR_SET:
        case EXPR_SET_COMP: return "set";
        case EXPR_GENERATOR_EXP: return "generator";
        case EXPR_LAMBDA: return "function";
        case EXPR_TEMPLATE_STR: return "string.templatelib.Template";
        case EXPR_JOINED_STR:
        case EXPR_FORMATTED_VALUE: return "str";
        case EXPR_CONSTANT: {
            OWNED Value value = fold(u, e);
            return value ? type_of(value)->name : NULL;
        }
        default: return NULL;
    }
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0) names++;
    return *names != NULL;
}
#define IS_AMONG(name, ...) is_among(name, (const char *const[]){__VA_ARGS__, NULL})

// The type of a literal whose identity means nothing, or NULL.
static const char *type_without_identity(Unit *u, const Expr *e) {
    const char *type = e->kind == EXPR_CONSTANT || e->kind == EXPR_TUPLE ? evident_type(u, e) : NULL;
    if (!type || IS_AMONG(type, "NoneType", "bool", "ellipsis")) return NULL;
    for (size_t i = 0; e->kind == EXPR_TUPLE && i < e->tuple.elts.count; i++) {
        if (e->tuple.elts.items[i]->kind != EXPR_CONSTANT) return NULL;
    }
    return type;
}

void check_identity_tests(Unit *u, const Expr *comparison) {
    const Expr *left = comparison->compare.left;
    for (size_t i = 0; i < comparison->compare.ops.count; left = comparison->compare.comparators.items[i++]) {
        AstCompareOp op = comparison->compare.ops.items[i];
        if (op != AST_IS && op != AST_IS_NOT) continue;
        const char *type = type_without_identity(u, left);
        if (!type) type = type_without_identity(u, comparison->compare.comparators.items[i]);
        if (!type) continue;
        caution(u, comparison->location, "\"%s\" with '%s' literal. Did you mean \"%s\"?",
                op == AST_IS ? "is" : "is not", type, op == AST_IS ? "==" : "!=");
        return;
    }
}

void check_callee(Unit *u, const Expr *callee) {
    const char *type = callee->kind == EXPR_LAMBDA ? NULL : evident_type(u, callee);
    if (type) caution(u, callee->location, "'%s' object is not callable; perhaps you missed a comma?", type);
}

void check_subscript(Unit *u, const Expr *subscript) {
    const Expr *container = subscript->subscript.value;
    const char *type = evident_type(u, container);
    if (!type || IS_AMONG(type, "dict")) return;
    if (!IS_AMONG(type, "str", "bytes", "tuple", "list")) {
        caution(u, container->location, "'%s' object is not subscriptable; perhaps you missed a comma?",
                type);
        return;
    }
    const char *index = evident_type(u, subscript->subscript.slice);
    if (!index || IS_AMONG(index, "int", "bool")) return;
    caution(u, container->location,
            "%s indices must be integers or slices, not %s; perhaps you missed a comma?", type, index);
}
