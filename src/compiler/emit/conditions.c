// Comparisons and the operators that choose, as values and as jumps.
#include "compiler/emit/unit.h"

typedef struct Relation {
    uint8_t value_opcode, jump_opcode;
    bool is_negated;
} Relation;

static const Relation relations[] = {
    [AST_EQ] = {OP_EQ, OP_JUMP_IF_EQ, false}, [AST_NOT_EQ] = {OP_NE, OP_JUMP_IF_NE, false},
    [AST_LT] = {OP_LT, OP_JUMP_IF_LT, false}, [AST_LT_E] = {OP_LE, OP_JUMP_IF_LE, false},
    [AST_GT] = {OP_GT, OP_JUMP_IF_GT, false}, [AST_GT_E] = {OP_GE, OP_JUMP_IF_GE, false},
    [AST_IS] = {OP_IS, OP_JUMP_IF_IS, false}, [AST_IS_NOT] = {OP_IS, OP_JUMP_IF_IS, true},
    [AST_IN] = {OP_IN, OP_JUMP_IF_IN, false}, [AST_NOT_IN] = {OP_IN, OP_JUMP_IF_IN, true},
};

static const Relation *relation_at(const Expr *e, size_t i) { return &relations[e->compare.ops.items[i]]; }

static unsigned value_opcode(const Expr *e, size_t i) {
    return flagged_if(relation_at(e, i)->is_negated, relation_at(e, i)->value_opcode);
}

static unsigned jump_opcode(const Expr *e, size_t i, bool sense) {
    return flagged_if(relation_at(e, i)->is_negated == sense, relation_at(e, i)->jump_opcode);
}

static Register emit_last_operand(Unit *u, const Expr *e) {
    size_t last = e->compare.ops.count - 1;
    Expr *operand = e->compare.comparators.items[last];
    return relation_at(e, last)->value_opcode == OP_IN ? emit_read_only(u, operand) : emit_expr(u, operand);
}

static void jump_on_comparison(Unit *u, Expr *e, bool sense, Label target) {
    Program *p = u->p;
    check_identity_tests(u, e);
    size_t last = e->compare.ops.count - 1;
    Register base = next_temporary(u), left = emit_expr(u, e->compare.left);
    Label broken = last > 0 ? label_new(p) : 0;
    uint32_t held_top = 0;
    for (size_t i = 0; i < last; i++) {
        Register middle = emit_expr(u, e->compare.comparators.items[i]);
        if (is_consumed(middle)) held_top = MAX(held_top, p->top);
        emit(p, AT(e), jump_opcode(e, i, false), is_consumed(middle) || sense ? broken : target, left,
             kept(middle));
        left = middle;
    }
    if (relation_at(e, last)->value_opcode == OP_IS &&
        expr_is_literal(e->compare.comparators.items[last], LITERAL_NONE)) {
        emit(p, AT(e), flagged_if(relation_at(e, last)->is_negated == sense, OP_JUMP_IF_NONE), target, left,
             0);
    } else {
        emit(p, AT(e), jump_opcode(e, last, sense), target, left, emit_last_operand(u, e));
    }
    pop_to(p, base);
    if (held_top == 0) return last > 0 ? label_place(p, broken) : (void)0;
    Label end = label_new(p);
    emit_jump(p, NO_POSITION, end);
    label_place(p, broken);
    p->top = held_top;
    drop_from(u, AT(e), base);
    if (!sense) emit_jump(p, NO_POSITION, target);
    label_place(p, end);
}

Register emit_comparison(Unit *u, Expr *e) {
    Program *p = u->p;
    check_identity_tests(u, e);
    size_t last = e->compare.ops.count - 1;
    if (last == 0) {
        Register left = emit_expr(u, e->compare.left);
        return produce(p, AT(e), value_opcode(e, 0), left, emit_last_operand(u, e));
    }
    Register result = push(p, 1), left = emit_expr(u, e->compare.left);
    Label end = label_new(p);
    uint32_t held_top = p->top;
    for (size_t i = 0; i < last; i++) {
        Register middle = emit_expr(u, e->compare.comparators.items[i]);
        held_top = MAX(held_top, p->top);
        emit(p, AT(e), value_opcode(e, i), result, left, kept(middle));
        emit(p, AT(e), OP_JUMP_IF | FLAGGED, end, result, 0);
        left = middle;
    }
    emit(p, AT(e), value_opcode(e, last), result, left, emit_last_operand(u, e));
    label_place(p, end);
    p->top = held_top;
    drop_from(u, AT(e), after(result, 1));
    return consumed(result);
}

static void jump_on_bool_op(Unit *u, Expr *e, bool sense, Label target) {
    ExprList values = e->bool_op.values;
    bool deciding = e->bool_op.op == AST_OR;
    Label decided = deciding == sense ? target : label_new(u->p);
    for (size_t i = 0; i + 1 < values.count; i++) jump_if(u, values.items[i], deciding, decided);
    jump_if(u, values.items[values.count - 1], sense, target);
    if (deciding != sense) label_place(u->p, decided);
}

static void jump_on_conditional(Unit *u, Expr *e, bool sense, Label target) {
    Label otherwise = label_new(u->p), end = label_new(u->p);
    jump_if(u, e->if_exp.test, false, otherwise);
    jump_if(u, e->if_exp.body, sense, target);
    emit_jump(u->p, NO_POSITION, end);
    label_place(u->p, otherwise);
    jump_if(u, e->if_exp.orelse, sense, target);
    label_place(u->p, end);
}

void jump_if(Unit *u, Expr *test, bool sense, Label target) {
    Value known = fold(u, test);
    if (known) {
        emit_line(u->p, AT(test));
        if (is_true_steal(u->t, known) == sense) emit_jump(u->p, AT(test), target);
    } else if (error_pending(u->t)) {
        return;
    } else if (test->kind == EXPR_COMPARE) {
        jump_on_comparison(u, test, sense, target);
    } else if (test->kind == EXPR_BOOL_OP) {
        jump_on_bool_op(u, test, sense, target);
    } else if (test->kind == EXPR_IF_EXP) {
        jump_on_conditional(u, test, sense, target);
    } else if (test->kind == EXPR_UNARY_OP && test->unary_op.op == AST_NOT) {
        jump_if(u, test->unary_op.operand, !sense, target);
    } else {
        emit(u->p, AT(test), flagged_if(!sense, OP_JUMP_IF), target, emit_expr(u, test), 0);
    }
}

// Puts the value of `e` in `result`. An `and` or `or` that is decided early goes to `exits[its truth]`, so
// that one inside another tests no value twice.
static void choose_into(Unit *u, Register result, Expr *e, const Label exits[2]) {
    if (e->kind != EXPR_BOOL_OP) return emit_move(u->p, AT(e), result, emit_expr(u, e));
    if (!can_go_on(u)) return;
    ExprList values = e->bool_op.values;
    bool deciding = e->bool_op.op == AST_OR;
    for (size_t i = 0; i + 1 < values.count; i++) {
        Label inner[2];
        inner[deciding] = exits[deciding];
        inner[!deciding] = label_new(u->p);
        choose_into(u, result, values.items[i], inner);
        emit(u->p, AT(e), flagged_if(!deciding, OP_JUMP_IF), exits[deciding], result, 0);
        label_place(u->p, inner[!deciding]);
    }
    choose_into(u, result, values.items[values.count - 1], exits);
}

Register emit_bool_op(Unit *u, Expr *e) {
    Register result = push(u->p, 1);
    Label end = label_new(u->p);
    choose_into(u, result, e, (Label[]){end, end});
    label_place(u->p, end);
    return consumed(result);
}

Register emit_conditional(Unit *u, Expr *e) {
    Program *p = u->p;
    Label otherwise = label_new(p), end = label_new(p);
    jump_if(u, e->if_exp.test, false, otherwise);
    pop_to(p, emit_to_temporary(u, e->if_exp.body));
    emit_jump(p, NO_POSITION, end);
    label_place(p, otherwise);
    Register result = emit_to_temporary(u, e->if_exp.orelse);
    label_place(p, end);
    return result;
}
