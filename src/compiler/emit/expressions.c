// Expressions: the choice among their kinds, and those that need no file of their own.
#include "compiler/emit/unit.h"

Opcode binary_opcode(AstOperator op) {
    static const uint8_t opcodes[] = {
        [AST_ADD] = OP_ADD,
        [AST_SUB] = OP_SUBTRACT,
        [AST_MULT] = OP_MULTIPLY,
        [AST_MAT_MULT] = OP_MATMUL,
        [AST_DIV] = OP_DIVIDE,
        [AST_MOD] = OP_MODULO,
        [AST_POW] = OP_POWER,
        [AST_LSHIFT] = OP_SHIFT_LEFT,
        [AST_RSHIFT] = OP_SHIFT_RIGHT,
        [AST_BIT_OR] = OP_OR,
        [AST_BIT_XOR] = OP_XOR,
        [AST_BIT_AND] = OP_AND,
        [AST_FLOOR_DIV] = OP_FLOOR_DIVIDE,
    };
    return opcodes[op];
}

Position attribute_position(Position whole, const Expr *attribute) {
    Location end = attribute->location;
    if (whole.line == end.end_line) return whole;
    int length = 0;
    Span name = attribute->attribute.attr->text;
    for (size_t i = 0; i < name.size; i++) length += (name.data[i] & 0xc0) != 0x80;
    Position at = {end.end_line, MAX(end.end_line, whole.end_line), end.end_column - length,
                   whole.end_column};
    if (at.column < 0) at.column = at.end_column = -1;
    if (at.line == at.end_line) at.end_column = MAX(at.column, at.end_column);
    return at;
}

static Register emit_binary(Unit *u, Expr *e) {
    Register left = emit_expr(u, e->bin_op.left);
    Register right = emit_expr(u, e->bin_op.right);
    return produce(u->p, AT(e), binary_opcode(e->bin_op.op), left, right);
}

static Register emit_unary(Unit *u, Expr *e) {
    static const uint8_t opcodes[] = {
        [AST_INVERT] = OP_INVERT, [AST_NOT] = OP_NOT, [AST_UADD] = OP_PLUS, [AST_USUB] = OP_NEGATE};
    return produce(u->p, AT(e), opcodes[e->unary_op.op], emit_expr(u, e->unary_op.operand), 0);
}

static Register emit_subscript(Unit *u, Expr *e) {
    check_subscript(u, e);
    Register container = emit_expr(u, e->subscript.value);
    Expr *key = e->subscript.slice;
    if (key->kind != EXPR_SLICE || key->slice.step)
        return produce(u->p, AT(e), OP_GET_ITEM, container, emit_expr(u, key));
    Register start = emit_optional(u, key->slice.lower);
    Register stop = emit_optional(u, key->slice.upper);
    return produce_list(u->p, AT(e), OP_GET_SLICE, container, REGISTERS(start, stop));
}

static Register emit_slice(Unit *u, Expr *e) {
    Register start = emit_optional(u, e->slice.lower);
    Register stop = emit_optional(u, e->slice.upper);
    Register step = emit_optional(u, e->slice.step);
    return INTRINSIC(u->p, AT(e), SLICE, start, stop, step);
}

static Register emit_walrus(Unit *u, Expr *e) {
    Register value = emit_expr(u, e->named_expr.value);
    assign(u, e->named_expr.target, kept(value));
    return value;
}

Register emit_delegation(Unit *u, Position at, Register iterator, bool is_async) {
    Register scratch = push(u->p, 1);
    emit(u->p, at, flagged_if(is_async, OP_DELEGATE), kept(iterator), kept(iterator), 0);
    pop_to(u->p, scratch);
    return iterator;
}

Register emit_await(Unit *u, Position at, Register awaitable, AwaitPlace place) {
    return emit_delegation(u, at, INTRINSIC(u->p, at, AWAITABLE, awaitable, integer(u, place)), true);
}

static Register emit_yield(Unit *u, Expr *e) {
    bool is_plain = e->kind == EXPR_YIELD;
    if (!scope_is_function_like(u->own_scope))
        reject(u, e->location, "'%s' outside function", is_plain ? "yield" : "yield from");
    if (!is_plain && u->own_scope->is_coroutine) reject(u, e->location, "'yield from' inside async function");
    Register operand = emit_optional(u, e->yield.value);
    if (is_plain) return produce(u->p, AT(e), OP_YIELD, operand, 0);
    return emit_delegation(u, AT(e), INTRINSIC(u->p, AT(e), YIELD_FROM_ITERATOR, operand), false);
}

Register emit_expr(Unit *u, Expr *e) {
    Value known = fold(u, e);
    if (known || error_pending(u->t)) {
        emit_line(u->p, AT(e));
        return constant_steal(u->p, known);
    }
    switch (e->kind) {
        case EXPR_NAME: return load_symbol(u, AT(e), e->symbol);
        case EXPR_ATTRIBUTE: return emit_attribute(u, e);
        case EXPR_CALL: return emit_call(u, e);
        case EXPR_SUBSCRIPT: return emit_subscript(u, e);
        case EXPR_SLICE: return emit_slice(u, e);
        case EXPR_BIN_OP: return emit_binary(u, e);
        case EXPR_UNARY_OP: return emit_unary(u, e);
        case EXPR_COMPARE: return emit_comparison(u, e);
        case EXPR_BOOL_OP: return emit_bool_op(u, e);
        case EXPR_IF_EXP: return emit_conditional(u, e);
        case EXPR_NAMED_EXPR: return emit_walrus(u, e);
        case EXPR_LAMBDA: return emit_lambda(u, e);
        case EXPR_TUPLE: return emit_sequence(u, AT(e), OP_BUILD_TUPLE, e->tuple.elts);
        case EXPR_LIST: return emit_sequence(u, AT(e), OP_BUILD_LIST, e->list.elts);
        case EXPR_SET: return emit_sequence(u, AT(e), OP_BUILD_SET, e->set.elts);
        case EXPR_DICT: return emit_dict(u, e);
        case EXPR_LIST_COMP:
        case EXPR_SET_COMP:
        case EXPR_DICT_COMP:
        case EXPR_GENERATOR_EXP: return emit_comprehension(u, e);
        case EXPR_AWAIT: return emit_await(u, AT(e), emit_expr(u, e->await.value), AWAIT_EXPRESSION);
        case EXPR_YIELD:
        case EXPR_YIELD_FROM: return emit_yield(u, e);
        case EXPR_JOINED_STR: return emit_joined_string(u, AT(e), e->joined_str.values);
        case EXPR_FORMATTED_VALUE: return emit_joined_string(u, AT(e), (ExprList){&e, 1});
        case EXPR_INTERPOLATION:
        case EXPR_TEMPLATE_STR: return emit_template(u, e);
        default: reject(u, e->location, "can't use starred expression here"); return none(u);
    }
}
