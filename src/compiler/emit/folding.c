// Values that are known while compiling. An operation that fails, or whose result would be large, is left
// for run time.
#include "compiler/emit/unit.h"

enum {
    MOST_INT_BITS = 128,
    MOST_TUPLE_ITEMS = 256,
    MOST_NESTED_ITEMS = 1024,
    MOST_TEXT_BYTES = 4096,
    TAB_WIDTH = 8
};

// What is left of `allowance` after counting the items of nested tuples.
static int64_t count_down_items(Value v, int64_t allowance) {
    if (!is_exact_tuple(v)) return allowance;
    allowance -= (int64_t)tuple_length(v);
    for (size_t i = 0; allowance >= 0 && i < tuple_length(v); i++)
        allowance = count_down_items(tuple_peek(v, i), allowance);
    return allowance;
}

static bool is_modest_product(Value left, Value right) {
    if (is_int(left) && is_int(right)) return int_bit_length(left) + int_bit_length(right) <= MOST_INT_BITS;
    if (is_int(right)) return is_modest_product(right, left);
    if (!is_tuple(right) && !is_str(right) && !is_bytes(right)) return true;
    int64_t times = is_small_int(left) ? small_int_value(left) : -1;
    if (times < 0 || times > MOST_TEXT_BYTES) return false;
    if (!is_tuple(right))
        return (size_t)times * (is_str(right) ? str_size(right) : bytes_span(right).size) <= MOST_TEXT_BYTES;
    return times == 0 || ((size_t)times * tuple_length(right) <= MOST_TUPLE_ITEMS &&
                          count_down_items(right, MOST_NESTED_ITEMS / times) >= 0);
}

static bool is_modest(AstOperator op, Value left, Value right) {
    if (op == AST_MULT) return is_modest_product(left, right);
    if (op == AST_MOD) return !is_str(left) && !is_bytes(left);
    if ((op != AST_POW && op != AST_LSHIFT) || !is_int(left) || !is_int(right) || int_sign(right) <= 0)
        return true;
    if (!is_small_int(right) || small_int_value(right) > MOST_INT_BITS) return false;
    uint64_t bits = int_bit_length(left), count = (uint64_t)small_int_value(right);
    return (op == AST_POW ? bits * count : bits + count) <= MOST_INT_BITS;
}

static Value unless_failed(Unit *u, Value result) {
    if (!result && !thread_is_stopping(u->t) && !error_matches(u->t, &memory_error_type))
        error_catch(u->t, &exception_type);
    return result;
}

static Value fold_binary(Unit *u, const Expr *e) {
    OWNED Value right = fold(u, e->bin_op.right);
    OWNED Value left = right ? fold(u, e->bin_op.left) : VALUE_EMPTY;
    if (!left || !is_modest(e->bin_op.op, left, right)) return VALUE_EMPTY;
    return unless_failed(
        u, binary_operation(u->t, (BinaryOperator)(binary_opcode(e->bin_op.op) - OP_ADD), left, right));
}

static Value fold_unary(Unit *u, const Expr *e) {
    OWNED Value operand = fold(u, e->unary_op.operand);
    AstUnaryOp op = e->unary_op.op;
    // Inverting a bool warns.
    if (!operand || (op == AST_INVERT && is_bool(operand))) return VALUE_EMPTY;
    if (op == AST_NOT) return bool_from(is_true(u->t, operand) == 0);
    return unless_failed(u, unary_operation(u->t,
                                            op == AST_INVERT ? UNARY_INVERT
                                            : op == AST_UADD ? UNARY_PLUS
                                                             : UNARY_NEGATE,
                                            operand));
}

static Value fold_subscript(Unit *u, const Expr *e) {
    OWNED Value container = fold(u, e->subscript.value);
    OWNED Value key = container ? fold(u, e->subscript.slice) : VALUE_EMPTY;
    return key ? unless_failed(u, get_item(u->t, container, key)) : VALUE_EMPTY;
}

static Value fold_slice(Unit *u, const Expr *e) {
    OWNED Value start = e->slice.lower ? fold(u, e->slice.lower) : VALUE_NONE;
    OWNED Value stop = start && e->slice.upper ? fold(u, e->slice.upper) : VALUE_NONE;
    OWNED Value step = start && stop && e->slice.step ? fold(u, e->slice.step) : VALUE_NONE;
    return start && stop && step ? slice_new(u->t, start, stop, step) : VALUE_EMPTY;
}

Value fold_items(Unit *u, ExprList items) {
    if (error_pending(u->t)) return VALUE_ERROR;
    OWNED Value tuple = items.count ? VALUE_EMPTY : EMPTY_TUPLE;
    for (size_t i = 0; i < items.count; i++) {
        OWNED Value item = fold(u, items.items[i]);
        if (item && i == 0) tuple = tuple_new(u->t, items.count);
        if (!item || !tuple) return VALUE_EMPTY;
        tuple_items(tuple)[i] = take(&item);
    }
    return take(&tuple);
}

static Value try_folding(Unit *u, const Expr *e) {
    if (e->kind == EXPR_NAME)
        return e->name.id->word == WORD_DEBUG ? bool_from(u->session->options->optimize == 0) : VALUE_EMPTY;
    if (!can_go_on(u)) return VALUE_ERROR;
    switch (e->kind) {
        case EXPR_CONSTANT: return constant_value(u->t, e->constant.value);
        case EXPR_BIN_OP: return fold_binary(u, e);
        case EXPR_UNARY_OP: return fold_unary(u, e);
        case EXPR_TUPLE: return fold_items(u, e->tuple.elts);
        case EXPR_SUBSCRIPT: return fold_subscript(u, e);
        case EXPR_SLICE: return fold_slice(u, e);
        default: return VALUE_EMPTY;
    }
}

Value fold(Unit *u, const Expr *e) {
    Value value = e->resists_folding ? VALUE_EMPTY : try_folding(u, e);
    ((Expr *)e)->resists_folding = !value;
    return value;
}

static const char *skip_spaces(const char *at, const char *end, size_t most) {
    for (; at < end && *at == ' ' && most > 0; most--) at++;
    return at;
}

static const char *after_line(const char *at, const char *end) {
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline + 1 : end;
}

// Takes away the indentation that the lines after the first share.
Value clean_docstring(Unit *u, const Expr *docstring) {
    OWNED Value text = fold(u, docstring);
    if (text && memchr(str_text(text), '\t', str_size(text)))
        replace_steal(&text, CALL_METHOD(u->t, text, NAME(expandtabs), small_int(TAB_WIDTH)));
    if (!text) return VALUE_ERROR;
    const char *start = str_text(text), *end = start + str_size(text);
    size_t margin = SIZE_MAX;
    for (const char *line = after_line(start, end); line < end; line = after_line(line, end)) {
        const char *content = skip_spaces(line, end, SIZE_MAX);
        if (content < end && *content != '\n') margin = MIN(margin, (size_t)(content - line));
    }
    if (margin == SIZE_MAX) margin = 0;
    BUFFER(cleaned, &u->t->allocator);
    for (const char *line = start, *next; line < end; line = next) {
        next = after_line(line, end);
        const char *content = skip_spaces(line, end, line == start ? SIZE_MAX : margin);
        buffer_append(&cleaned, content, (size_t)(next - content));
    }
    return str_from_buffer(u->t, &cleaned);
}
