// From an expression back to source text, with no more parentheses than it needs.
#include "compiler/objects/classes.h"
#include "types/complex.h"

// How tightly an expression binds, loosest first.
typedef enum {
    LEVEL_TUPLE,
    LEVEL_TEST,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_TERM,
    LEVEL_FACTOR,
    LEVEL_POWER,
    LEVEL_AWAIT,
    LEVEL_ATOM,
} Level;

// Failure is sticky, in `out->failed`.
typedef struct Writer {
    Thread *t;
    Buffer *out;
} Writer;

#define AS_SPELLING(constant, name, spelling) spelling,
static const char *const bool_spellings[] = {AST_BOOL_OPS(AS_SPELLING)};
static const char *const binary_spellings[] = {AST_OPERATORS(AS_SPELLING)};
static const char *const unary_spellings[] = {AST_UNARY_OPS(AS_SPELLING)};
static const char *const comparison_spellings[] = {AST_COMPARE_OPS(AS_SPELLING)};

static const uint8_t binary_levels[] = {
    [AST_ADD] = LEVEL_SUM,        [AST_SUB] = LEVEL_SUM,         [AST_MULT] = LEVEL_TERM,
    [AST_MAT_MULT] = LEVEL_TERM,  [AST_DIV] = LEVEL_TERM,        [AST_MOD] = LEVEL_TERM,
    [AST_POW] = LEVEL_POWER,      [AST_LSHIFT] = LEVEL_SHIFT,    [AST_RSHIFT] = LEVEL_SHIFT,
    [AST_BIT_OR] = LEVEL_BIT_OR,  [AST_BIT_XOR] = LEVEL_BIT_XOR, [AST_BIT_AND] = LEVEL_BIT_AND,
    [AST_FLOOR_DIV] = LEVEL_TERM,
};

static void write_expression(Writer *w, const Expr *e, Level level);
static void write_text(Writer *w, const char *text) { buffer_append_c(w->out, text); }
static void write_name(Writer *w, const Identifier *name) { buffer_append_span(w->out, name->text); }

// Writes nothing if `e` is NULL.
static void write_after(Writer *w, const char *prefix, const Expr *e, Level level) {
    if (!e) return;
    write_text(w, prefix);
    write_expression(w, e, level);
}

static void write_items(Writer *w, ExprList items) {
    for (size_t i = 0; i < items.count; i++) write_after(w, i ? ", " : "", items.items[i], LEVEL_TEST);
}

// A comma, unless nothing has been written since `start`.
static void separate(Writer *w, size_t start) { write_text(w, w->out->size > start ? ", " : ""); }

static void write_repr_steal(Writer *w, Value v) {
    if (!v || !buffer_append_repr(w->t, w->out, v)) w->out->failed = true;
    release(v);
}

// ---- Constants and strings

// Infinity has no literal, but one that overflows will do.
static void write_number(Writer *w, Value number) {
    OWNED Value repr = object_repr(w->t, number);
    w->out->failed |= !repr;
    for (const char *c = repr ? str_text(repr) : ""; *c; c++) {
        if (strncmp(c, "inf", 3) == 0) {
            write_text(w, "1e309");
            c += 2;
        } else {
            buffer_append_byte(w->out, *c);
        }
    }
}

static void write_value(Writer *w, Value v) {
    if (w->out->failed || !v || !check_stack(w->t, " during compilation")) {
        w->out->failed = true;
    } else if (is_exact_tuple(v)) {
        write_text(w, "(");
        for (size_t i = 0; i < tuple_length(v); i++) {
            write_text(w, i ? ", " : "");
            write_value(w, tuple_peek(v, i));
        }
        write_text(w, tuple_length(v) == 1 ? ",)" : ")");
    } else if (is_float(v) || is_complex(v)) {
        write_number(w, v);
    } else {
        write_repr_steal(w, retain(v));
    }
}

static void write_constant(Writer *w, const Expr *e) {
    if (expr_is_literal(e, LITERAL_ELLIPSIS)) {
        write_text(w, "...");
        return;
    }
    if (e->constant.kind) buffer_append_span(w->out, *e->constant.kind);
    OWNED Value value = constant_value(w->t, e->constant.value);
    write_value(w, value);
}

static void write_string_part(Writer *w, const Expr *e);

static void write_field(Writer *w, const Expr *value, const Literal *source, int conversion,
                        const Expr *spec) {
    BUFFER(text, &w->t->allocator);
    if (source && source->kind == LITERAL_STR) {
        buffer_append_span(&text, source->text);
    } else {
        write_expression(&(Writer){w->t, &text}, value, LEVEL_TEST + 1);
    }
    w->out->failed |= text.failed;
    write_text(w, text.size > 0 && text.data[0] == '{' ? "{ " : "{");
    buffer_append_span(w->out, buffer_span(&text));
    if (conversion >= 0) buffer_printf(w->out, "!%c", conversion);
    if (spec) {
        write_text(w, ":");
        write_string_part(w, spec);
    }
    write_text(w, "}");
}

static void write_string_part(Writer *w, const Expr *e) {
    if (w->out->failed || !check_stack(w->t, " during compilation")) {
        w->out->failed = true;
    } else if (expr_is_literal(e, LITERAL_STR)) {
        Span text = e->constant.value->text;
        for (size_t i = 0; i < text.size; i++) {
            buffer_append_repeated(w->out, text.data[i], text.data[i] == '{' || text.data[i] == '}' ? 2 : 1);
        }
    } else if (e->kind == EXPR_JOINED_STR || e->kind == EXPR_TEMPLATE_STR) {
        FOR_EACH(part, e->joined_str.values) write_string_part(w, part);
    } else if (e->kind == EXPR_FORMATTED_VALUE) {
        write_field(w, e->formatted_value.value, NULL, e->formatted_value.conversion,
                    e->formatted_value.format_spec);
    } else if (e->kind == EXPR_INTERPOLATION) {
        write_field(w, e->interpolation.value, e->interpolation.str, e->interpolation.conversion,
                    e->interpolation.format_spec);
    } else {
        raise_error(w->t, &system_error_type, "unknown expression kind inside f-string or t-string");
        w->out->failed = true;
    }
}

static void write_template(Writer *w, const Expr *e) {
    BUFFER(body, &w->t->allocator);
    write_string_part(&(Writer){w->t, &body}, e);
    write_text(w, e->kind == EXPR_JOINED_STR ? "f" : "t");
    write_repr_steal(w, str_from_buffer(w->t, &body));
}

// ---- Lambdas, calls and displays

static void write_parameter(Writer *w, size_t start, const char *stars, const Arg *parameter,
                            const Expr *value) {
    separate(w, start);
    write_text(w, stars);
    if (parameter) write_name(w, parameter->arg);
    write_after(w, "=", value, LEVEL_TEST);
}

static void write_lambda(Writer *w, const Expr *e) {
    const Arguments *a = e->lambda.args;
    size_t only = a->posonlyargs.count, positional = only + a->args.count,
           required = positional - a->defaults.count;
    write_text(w, positional ? "lambda " : "lambda");
    size_t start = w->out->size;
    for (size_t i = 0; i < positional; i++) {
        write_parameter(w, start, "", i < only ? a->posonlyargs.items[i] : a->args.items[i - only],
                        i < required ? NULL : a->defaults.items[i - required]);
        if (i + 1 == only) write_text(w, ", /");
    }
    if (a->vararg || a->kwonlyargs.count) write_parameter(w, start, "*", a->vararg, NULL);
    for (size_t i = 0; i < a->kwonlyargs.count; i++)
        write_parameter(w, start, "", a->kwonlyargs.items[i], a->kw_defaults.items[i]);
    if (a->kwarg) write_parameter(w, start, "**", a->kwarg, NULL);
    write_after(w, ": ", e->lambda.body, LEVEL_TEST);
}

static void write_call(Writer *w, const Expr *e) {
    write_expression(w, e->call.func, LEVEL_ATOM);
    ExprList args = e->call.args;
    if (args.count == 1 && e->call.keywords.count == 0 && args.items[0]->kind == EXPR_GENERATOR_EXP) {
        write_expression(w, args.items[0], LEVEL_ATOM);
        return;
    }
    write_text(w, "(");
    size_t start = w->out->size;
    write_items(w, args);
    FOR_EACH(keyword, e->call.keywords) {
        separate(w, start);
        if (keyword->arg) write_name(w, keyword->arg);
        write_after(w, keyword->arg ? "=" : "**", keyword->value, LEVEL_TEST);
    }
    write_text(w, ")");
}

static void write_clauses(Writer *w, ComprehensionList clauses) {
    FOR_EACH(clause, clauses) {
        write_after(w, clause->is_async ? " async for " : " for ", clause->target, LEVEL_TUPLE);
        write_after(w, " in ", clause->iter, LEVEL_TEST + 1);
        FOR_EACH(test, clause->ifs) write_after(w, " if ", test, LEVEL_TEST + 1);
    }
}

static void write_dict_items(Writer *w, const Expr *e) {
    for (size_t i = 0; i < e->dict.keys.count; i++) {
        const Expr *key = e->dict.keys.items[i];
        write_text(w, i ? ", " : "");
        write_after(w, "", key, LEVEL_TEST);
        write_after(w, key ? ": " : "**", e->dict.values.items[i], key ? LEVEL_TEST : LEVEL_BIT_OR);
    }
}

static void write_display(Writer *w, const Expr *e, const char *brackets) {
    buffer_append_byte(w->out, brackets[0]);
    switch (e->kind) {
        case EXPR_LIST: write_items(w, e->list.elts); break;
        case EXPR_DICT: write_dict_items(w, e); break;
        case EXPR_SET:
            write_items(w, e->set.elts);
            write_text(w, e->set.elts.count ? "" : "*()");
            break;
        case EXPR_DICT_COMP:
            write_expression(w, e->dict_comp.key, LEVEL_TEST);
            write_after(w, ": ", e->dict_comp.value, LEVEL_TEST);
            write_clauses(w, e->dict_comp.generators);
            break;
        case EXPR_YIELD:
            write_text(w, "yield");
            write_after(w, " ", e->yield.value, LEVEL_TEST);
            break;
        case EXPR_YIELD_FROM: write_after(w, "yield from ", e->yield_from.value, LEVEL_TEST); break;
        default:
            write_expression(w, e->list_comp.elt, LEVEL_TEST);
            write_clauses(w, e->list_comp.generators);
            break;
    }
    buffer_append_byte(w->out, brackets[1]);
}

// ---- Operators

static Level level_of(const Expr *e) {
    switch (e->kind) {
        case EXPR_TUPLE: return e->tuple.elts.count ? LEVEL_TUPLE : LEVEL_ATOM;
        case EXPR_NAMED_EXPR: return LEVEL_TUPLE;
        case EXPR_LAMBDA:
        case EXPR_IF_EXP: return LEVEL_TEST;
        case EXPR_BOOL_OP: return e->bool_op.op == AST_AND ? LEVEL_AND : LEVEL_OR;
        case EXPR_UNARY_OP: return e->unary_op.op == AST_NOT ? LEVEL_NOT : LEVEL_FACTOR;
        case EXPR_COMPARE: return LEVEL_COMPARISON;
        case EXPR_BIN_OP: return binary_levels[e->bin_op.op];
        case EXPR_AWAIT: return LEVEL_AWAIT;
        default: return LEVEL_ATOM;
    }
}

static void write_operand(Writer *w, const char *operator, const Expr * operand, Level level) {
    buffer_printf(w->out, " %s ", operator);
    write_expression(w, operand, level);
}

static void write_attribute(Writer *w, const Expr *e) {
    const Expr *value = e->attribute.value;
    write_expression(w, value, LEVEL_ATOM);
    write_text(w,
               expr_is_literal(value, LITERAL_INT) || expr_is_literal(value, LITERAL_BIG_INT) ? " ." : ".");
    write_name(w, e->attribute.attr);
}

static void write_bare(Writer *w, const Expr *e, Level own) {
    switch (e->kind) {
        case EXPR_BOOL_OP:
            write_expression(w, e->bool_op.values.items[0], own + 1);
            for (size_t i = 1; i < e->bool_op.values.count; i++) {
                write_operand(w, bool_spellings[e->bool_op.op], e->bool_op.values.items[i], own + 1);
            }
            break;
        case EXPR_BIN_OP:
            write_expression(w, e->bin_op.left, own + (own == LEVEL_POWER));
            write_operand(w, binary_spellings[e->bin_op.op], e->bin_op.right, own + (own != LEVEL_POWER));
            break;
        case EXPR_COMPARE:
            write_expression(w, e->compare.left, own + 1);
            for (size_t i = 0; i < e->compare.ops.count; i++) {
                write_operand(w, comparison_spellings[e->compare.ops.items[i]],
                              e->compare.comparators.items[i], own + 1);
            }
            break;
        case EXPR_IF_EXP:
            write_expression(w, e->if_exp.body, own + 1);
            write_operand(w, "if", e->if_exp.test, own + 1);
            write_operand(w, "else", e->if_exp.orelse, own);
            break;
        case EXPR_NAMED_EXPR:
            write_expression(w, e->named_expr.target, LEVEL_ATOM);
            write_operand(w, ":=", e->named_expr.value, LEVEL_ATOM);
            break;
        case EXPR_TUPLE:
            write_items(w, e->tuple.elts);
            write_text(w, e->tuple.elts.count == 0 ? "()" : e->tuple.elts.count == 1 ? "," : "");
            break;
        case EXPR_SUBSCRIPT:
            write_expression(w, e->subscript.value, LEVEL_ATOM);
            write_after(w, "[", e->subscript.slice, LEVEL_TUPLE);
            write_text(w, "]");
            break;
        case EXPR_SLICE:
            write_after(w, "", e->slice.lower, LEVEL_TEST);
            write_text(w, ":");
            write_after(w, "", e->slice.upper, LEVEL_TEST);
            write_after(w, ":", e->slice.step, LEVEL_TEST);
            break;
        case EXPR_UNARY_OP: write_after(w, unary_spellings[e->unary_op.op], e->unary_op.operand, own); break;
        case EXPR_AWAIT: write_after(w, "await ", e->await.value, LEVEL_ATOM); break;
        case EXPR_STARRED: write_after(w, "*", e->starred.value, LEVEL_BIT_OR); break;
        case EXPR_NAME: write_name(w, e->name.id); break;
        case EXPR_CONSTANT: write_constant(w, e); break;
        case EXPR_ATTRIBUTE: write_attribute(w, e); break;
        case EXPR_LAMBDA: write_lambda(w, e); break;
        case EXPR_CALL: write_call(w, e); break;
        case EXPR_JOINED_STR:
        case EXPR_TEMPLATE_STR: write_template(w, e); break;
        case EXPR_FORMATTED_VALUE:
        case EXPR_INTERPOLATION: write_string_part(w, e); break;
        case EXPR_LIST:
        case EXPR_LIST_COMP: write_display(w, e, "[]"); break;
        case EXPR_GENERATOR_EXP:
        case EXPR_YIELD:
        case EXPR_YIELD_FROM: write_display(w, e, "()"); break;
        default: write_display(w, e, "{}"); break;
    }
}

static void write_expression(Writer *w, const Expr *e, Level level) {
    if (w->out->failed || !check_stack(w->t, " during compilation")) {
        w->out->failed = true;
        return;
    }
    Level own = level_of(e);
    if (own < level) write_text(w, "(");
    write_bare(w, e, own);
    if (own < level) write_text(w, ")");
}

Value ast_unparse(Thread *t, const Expr *expr) {
    BUFFER(out, &t->allocator);
    write_expression(&(Writer){t, &out}, expr, LEVEL_TEST);
    return str_from_buffer(t, &out);
}
