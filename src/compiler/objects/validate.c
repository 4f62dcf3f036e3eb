// What the later stages take for granted about a tree, checked for one that came from Python.
#include "compiler/objects/classes.h"
#include "types/complex.h"

#define AS_CONTEXT_NAME(constant, name, spelling) #name,
static const char *const context_names[] = {AST_CONTEXTS(AS_CONTEXT_NAME)};

static bool require(Thread *t, bool condition, const char *message) {
    return condition || raise_value_error(t, "%s", message);
}

static bool require_type(Thread *t, bool condition, const char *message) {
    return condition || raise_type_error(t, "%s", message);
}

static bool require_items(Thread *t, size_t count, const char *field, const void *owner) {
    return count > 0 ||
           raise_value_error(t, "empty %s on %s", field, node_schemas[((const Node *)owner)->kind].name);
}

static bool check_location(Thread *t, Location at) {
    if (at.line > at.end_line)
        return raise_value_error(t, "AST node line range (%d, %d) is not valid", at.line, at.end_line);
    if ((at.line < 0 && at.end_line != at.line) || (at.column < 0 && at.column != at.end_column)) {
        return raise_value_error(t, "AST node column range (%d, %d) for line range (%d, %d) is not valid",
                                 at.column, at.end_column, at.line, at.end_line);
    }
    if (at.line != at.end_line || at.column <= at.end_column) return true;
    return raise_value_error(t, "line %d, column %d-%d is not a valid range", at.line, at.column,
                             at.end_column);
}

static bool check_name(Thread *t, const Identifier *name) {
    bool is_constant =
        name && (span_equals(name->text, SPAN("None")) || span_equals(name->text, SPAN("True")) ||
                 span_equals(name->text, SPAN("False")));
    return !is_constant ||
           raise_value_error(t, "identifier field can't represent '%s' constant", name->text.data);
}

static bool check_constant(Thread *t, Value v) {
    if (v == VALUE_NONE || v == VALUE_ELLIPSIS || is_bool(v) || is_exact_int(v) || is_exact_float(v) ||
        is_exact_str(v) || is_exactly(v, &complex_type) || is_exactly(v, &bytes_type)) {
        return true;
    }
    if (!is_exact_tuple(v) && !is_exactly(v, &frozenset_type))
        return raise_type_error(t, "got an invalid type in Constant: %T", v);
    if (!check_stack(t, " during compilation")) return false;
    ITERATION(items, t, v);
    while (iteration_next(t, &items) && check_constant(t, items.item)) continue;
    return !error_pending(t);
}

// ---- Expressions

static bool check_context(Thread *t, const Expr *expr, AstContext wanted) {
    FOR_EACH_FIELD(field, expr) {
        if (field.schema->sort != SORT_AstContext) continue;
        AstContext actual = *(AstContext *)field.place;
        return actual == wanted || raise_value_error(t, "expression must have %s context but has %s instead",
                                                     context_names[wanted], context_names[actual]);
    }
    return wanted == AST_LOAD ||
           raise_value_error(t, "expression which can't be assigned to in %s context", context_names[wanted]);
}

static bool check_literal(Thread *t, const Literal *literal) {
    return literal->kind != LITERAL_OBJECT || check_constant(t, literal->object);
}

static bool check_conversion(Thread *t, int conversion) {
    if (conversion == -1 || conversion == 's' || conversion == 'r' || conversion == 'a') return true;
    return raise_error(t, &system_error_type, "Unrecognized conversion character %d", conversion);
}

static bool check_expression(Thread *t, const Expr *e) {
    switch (e->kind) {
        case EXPR_NAME: return check_name(t, e->name.id);
        case EXPR_BOOL_OP: return require(t, e->bool_op.values.count >= 2, "BoolOp with less than 2 values");
        case EXPR_DICT:
            return require(t, e->dict.keys.count == e->dict.values.count,
                           "Dict doesn't have the same number of keys as values");
        case EXPR_LIST_COMP:
        case EXPR_SET_COMP:
        case EXPR_GENERATOR_EXP:
            return require(t, e->list_comp.generators.count, "comprehension with no generators");
        case EXPR_DICT_COMP:
            return require(t, e->dict_comp.generators.count, "comprehension with no generators");
        case EXPR_COMPARE:
            return require(t, e->compare.comparators.count, "Compare with no comparators") &&
                   require(t, e->compare.comparators.count == e->compare.ops.count,
                           "Compare has a different number of comparators and operands");
        case EXPR_CONSTANT: return check_literal(t, e->constant.value);
        case EXPR_NAMED_EXPR:
            return require_type(t, e->named_expr.target->kind == EXPR_NAME,
                                "NamedExpr target must be a Name");
        case EXPR_FORMATTED_VALUE: return check_conversion(t, e->formatted_value.conversion);
        case EXPR_INTERPOLATION:
            return check_conversion(t, e->interpolation.conversion) && check_literal(t, e->interpolation.str);
        default: return true;
    }
}

// ---- Patterns

static bool is_number(const Expr *expr, bool may_be_real, bool may_be_imaginary) {
    if (expr->kind != EXPR_CONSTANT) return false;
    const Literal *literal = expr->constant.value;
    if (literal->kind != LITERAL_OBJECT)
        return may_be_real && (literal->kind == LITERAL_INT || literal->kind == LITERAL_FLOAT);
    if (is_exactly(literal->object, &complex_type)) return may_be_imaginary;
    return may_be_real && (is_exact_int(literal->object) || is_exact_float(literal->object));
}

static bool is_signed_number(const Expr *expr, bool may_be_imaginary) {
    bool is_negated = expr->kind == EXPR_UNARY_OP && expr->unary_op.op == AST_USUB;
    return is_number(is_negated ? expr->unary_op.operand : expr, true, may_be_imaginary);
}

static bool check_pattern_value(Thread *t, const Expr *e) {
    if (e->kind == EXPR_CONSTANT) {
        return require(
            t,
            is_number(e, true, true) || expr_is_literal(e, LITERAL_STR) || expr_is_literal(e, LITERAL_BYTES),
            "unexpected constant inside of a literal pattern");
    }
    bool is_complex_literal =
        e->kind == EXPR_BIN_OP && (e->bin_op.op == AST_ADD || e->bin_op.op == AST_SUB) &&
        is_signed_number(e->bin_op.left, false) && is_number(e->bin_op.right, false, true);
    // The code generator has a better message for f-strings.
    bool is_left_for_later = e->kind == EXPR_JOINED_STR || e->kind == EXPR_TEMPLATE_STR;
    return require(
        t, e->kind == EXPR_ATTRIBUTE || is_signed_number(e, true) || is_complex_literal || is_left_for_later,
        "patterns may only match literals and attribute lookups");
}

static bool check_capture(Thread *t, const Identifier *name) {
    return require(t, !name || name->word != WORD_UNDERSCORE, "can't capture name '_' in patterns") &&
           check_name(t, name);
}

static bool check_mapping_pattern(Thread *t, const Pattern *p) {
    if (!require(t, p->mapping.keys.count == p->mapping.patterns.count,
                 "MatchMapping doesn't have the same number of keys as patterns")) {
        return false;
    }
    FOR_EACH(key, p->mapping.keys) {
        bool is_singleton = key && key->kind == EXPR_CONSTANT && key->constant.value->kind <= LITERAL_TRUE;
        if (key && !is_singleton && !check_pattern_value(t, key)) return false;
    }
    return check_capture(t, p->mapping.rest);
}

static bool check_class_pattern(Thread *t, const Pattern *p) {
    const Expr *root = p->class_.cls;
    while (root->kind == EXPR_ATTRIBUTE) root = root->attribute.value;
    FOR_EACH(name, p->class_.kwd_attrs) {
        if (!check_name(t, name)) return false;
    }
    return require(t, p->class_.kwd_attrs.count == p->class_.kwd_patterns.count,
                   "MatchClass doesn't have the same number of keyword attributes as patterns") &&
           require(t, root->kind == EXPR_NAME,
                   "MatchClass cls field can only contain Name or Attribute nodes.");
}

static bool check_pattern(Thread *t, const Pattern *p, const Node *parent) {
    switch (p->kind) {
        case PATTERN_VALUE: return check_pattern_value(t, p->value.value);
        case PATTERN_SINGLETON:
            return require(t, p->singleton.value->kind <= LITERAL_TRUE,
                           "MatchSingleton can only contain True, False and None");
        case PATTERN_MAPPING: return check_mapping_pattern(t, p);
        case PATTERN_CLASS: return check_class_pattern(t, p);
        case PATTERN_STAR:
            return require(t, parent->kind == PATTERN_SEQUENCE, "can't use MatchStar here") &&
                   check_capture(t, p->star.name);
        case PATTERN_AS:
            return check_capture(t, p->as.name) &&
                   require(t, p->as.name || !p->as.pattern,
                           "MatchAs must specify a target name if a pattern is given");
        case PATTERN_OR:
            return require(t, p->or_.patterns.count >= 2, "MatchOr requires at least 2 patterns");
        default: return true;
    }
}

// ---- Statements and the rest

static bool check_try(Thread *t, const Stmt *s) {
    const char *name = node_schemas[s->kind].name;
    if (s->try_.handlers.count > 0) return true;
    if (s->try_.finalbody.count == 0)
        return raise_value_error(t, "%s has neither except handlers nor finalbody", name);
    return s->try_.orelse.count == 0 || raise_value_error(t, "%s has orelse but no except handlers", name);
}

static bool check_statement(Thread *t, const Stmt *s) {
    switch (s->kind) {
        case STMT_DELETE: return require_items(t, s->delete_.targets.count, "targets", s);
        case STMT_ASSIGN: return require_items(t, s->assign.targets.count, "targets", s);
        case STMT_WITH:
        case STMT_ASYNC_WITH: return require_items(t, s->with.items.count, "items", s);
        case STMT_MATCH: return require_items(t, s->match.cases.count, "cases", s);
        case STMT_IMPORT: return require_items(t, s->import.names.count, "names", s);
        case STMT_GLOBAL:
        case STMT_NONLOCAL: return require_items(t, s->global.names.count, "names", s);
        case STMT_IMPORT_FROM:
            return require(t, s->import_from.level >= 0, "Negative ImportFrom level") &&
                   require_items(t, s->import_from.names.count, "names", s);
        case STMT_ANN_ASSIGN:
            return require_type(t, s->ann_assign.target->kind == EXPR_NAME || !s->ann_assign.simple,
                                "AnnAssign with simple non-Name target");
        case STMT_TYPE_ALIAS:
            return require_type(t, s->type_alias.name->kind == EXPR_NAME, "TypeAlias with non-Name name");
        case STMT_RAISE:
            return require(t, s->raise.exc || !s->raise.cause, "Raise with cause but no exception");
        case STMT_TRY:
        case STMT_TRY_STAR: return require_items(t, s->try_.body.count, "body", s) && check_try(t, s);
        default: return true;
    }
}

static bool check_parameters(Thread *t, const Arguments *a) {
    return require(t, a->defaults.count <= a->posonlyargs.count + a->args.count,
                   "more positional defaults than args on arguments") &&
           require(t, a->kw_defaults.count == a->kwonlyargs.count,
                   "length of kwonlyargs is not the same as kw_defaults on arguments");
}

static bool check_own_rules(Thread *t, const Node *node, const Node *parent, AstContext context) {
    switch (node_schemas[node->kind].sort) {
        case SORT_Stmt: return check_statement(t, (const Stmt *)node);
        case SORT_Expr:
            // Any context will do for the target of `:=`.
            if (parent->kind == EXPR_NAMED_EXPR &&
                (const Expr *)node == ((const Expr *)parent)->named_expr.target)
                return true;
            return check_context(t, (const Expr *)node, context) && check_expression(t, (const Expr *)node);
        case SORT_Pattern: return check_pattern(t, (const Pattern *)node, parent);
        case SORT_TypeParam: return check_name(t, ((const TypeParam *)node)->type_var.name);
        default: return true;
    }
}

// The context that the expressions in a field must have, when the node itself has `context`.
static AstContext context_of_field(const Node *node, const FieldSchema *field, AstContext context) {
    if (node->kind == EXPR_STARRED || node->kind == EXPR_LIST || node->kind == EXPR_TUPLE) return context;
    if (node->kind == STMT_DELETE) return AST_DEL;
    bool is_target = strncmp(field->name, "target", 6) == 0 || strcmp(field->name, "optional_vars") == 0 ||
                     strcmp(field->name, "name") == 0;
    return is_target ? AST_STORE : AST_LOAD;
}

static bool check_list(Thread *t, const Node *node, FieldCursor field) {
    const NodeList *list = field.place;
    Sort sort = field.schema->sort;
    bool is_block = sort == SORT_Stmt && node_schemas[node->kind].sort != SORT_Mod &&
                    strcmp(field.schema->name, "body") == 0;
    if (is_block && !require_items(t, list->count, "body", node)) return false;
    FOR_EACH(item, *list) {
        if (item) continue;
        return raise_value_error(t, "None disallowed in %s list",
                                 sort == SORT_Stmt   ? "statement"
                                 : sort == SORT_Expr ? "expression"
                                                     : sort_names[sort]);
    }
    return true;
}

static bool check_node(Thread *t, const Node *node, const Node *parent, AstContext context);

// The clauses of a comprehension are checked before its other fields, as they run before them.
static bool check_children(Thread *t, const Node *node, AstContext context, bool of_clauses) {
    FOR_EACH_FIELD(field, node) {
        if ((field.schema->sort == SORT_Comprehension) != of_clauses) continue;
        if (field.schema->shape == SHAPE_LIST && !check_list(t, node, field)) return false;
        NodeList children = field_children(field);
        FOR_EACH(child, children) {
            if (child && !check_node(t, child, node, context_of_field(node, field.schema, context)))
                return false;
        }
    }
    return true;
}

static bool check_node(Thread *t, const Node *node, const Node *parent, AstContext context) {
    return check_stack(t, " during compilation") && check_location(t, node->location) &&
           check_own_rules(t, node, parent, context) && check_children(t, node, context, true) &&
           check_children(t, node, context, false) &&
           (node->kind != NODE_ARGUMENTS || check_parameters(t, (const Arguments *)node));
}

bool ast_validate(Thread *t, Mod *tree) {
    return check_node(t, (const Node *)tree, (const Node *)tree, AST_LOAD);
}
