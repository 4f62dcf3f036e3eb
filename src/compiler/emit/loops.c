// `while`, `for` and comprehensions.
#include "compiler/emit/unit.h"

enum { LOOP_STATE_SIZE = 3 };

// One `for`, of a statement or of a comprehension.
typedef struct Loop {
    Position at;
    bool is_async;
    Register state, item;
    Label top;
    Label again;     // Where a turn that is cut short goes.
    Label finished;  // Of an asynchronous loop: where its StopAsyncIteration lands.
} Loop;

static void open_async_loop(Unit *u, Loop *loop, Register source, bool is_iterator, Expr *target) {
    Program *p = u->p;
    loop->state = kept(is_iterator ? to_temporary(p, loop->at, source)
                                   : INTRINSIC(p, loop->at, ASYNC_ITERATOR, source));
    loop->finished = label_new(p);
    p->bound = surely_bound(u);
    label_place_loop(p, loop->top, p->is_reachable, p->bound);
    uint32_t outer = guard_enter(p, loop->finished, next_temporary(u), p->bound);
    Register item = emit_delegation(u, loop->at, INTRINSIC(p, loop->at, ASYNC_NEXT, loop->state), true);
    p->guard = outer;
    assign(u, target, item);
}

static void close_async_loop(Unit *u, const Loop *loop) {
    Program *p = u->p;
    emit(p, NO_POSITION, OP_LOOP, loop->top, 0, 0);
    label_place(p, loop->finished);
    Register exception = push(p, 1);
    Label ended = label_new(p);
    emit(p, loop->at, OP_JUMP_IF, ended, INTRINSIC(p, loop->at, IS_ASYNC_STOP, exception), 0);
    emit(p, loop->at, OP_RERAISE | FLAGGED, 0, consumed(exception), 0);
    label_place(p, ended);
    pop_to(p, after(exception, 1));
    drop_from(u, loop->at, loop->state);
}

// What is written between this and `close_loop` runs for each item, which `target` then holds.
static Loop open_loop(Unit *u, Position at, Register source, bool is_iterator, bool is_async, Expr *target) {
    Program *p = u->p;
    Loop loop = {.at = at, .is_async = is_async, .top = label_new(p), .again = label_new(p)};
    if (is_async) {
        p->loop_depth++;
        open_async_loop(u, &loop, source, is_iterator, target);
        return loop;
    }
    bool is_reachable = p->is_reachable;
    loop.state =
        produce_several(u, at, flagged_if(is_iterator, OP_FOR_START), source, loop.again, LOOP_STATE_SIZE);
    label_place_loop(p, loop.top, is_reachable, surely_bound(u));
    p->loop_depth++;
    if (target->kind == EXPR_NAME && find_plain_variable(u, target->symbol, &loop.item)) {
        note_bound(u, target->symbol);
        if (target->location.line != at.line) emit_line(p, AT(target));
    } else {
        loop.item = push(p, 1);
        assign(u, target, consumed(loop.item));
    }
    return loop;
}

static void close_loop(Unit *u, const Loop *loop) {
    Program *p = u->p;
    label_place(p, loop->again);
    pop_to(p, after(loop->state, loop->is_async ? 1 : LOOP_STATE_SIZE));
    if (loop->is_async) {
        close_async_loop(u, loop);
    } else {
        emit(p, loop->at, OP_FOR_NEXT, loop->item, loop->state, loop->top);
        pop_to(p, loop->state);
    }
    p->loop_depth--;
}

void emit_for(Unit *u, Stmt *s) {
    Expr *iterable = s->for_.iter;
    Loop loop = open_loop(u, AT(iterable), emit_read_only(u, iterable), false, s->kind == STMT_ASYNC_FOR,
                          s->for_.target);
    Block block = {.kind = BLOCK_FOR, .held = loop.state, .exit = label_new(u->p), .again = loop.again};
    block_enter(u, &block, s->location);
    emit_body(u, s->for_.body);
    block_leave(u);
    close_loop(u, &loop);
    emit_body(u, s->for_.orelse);
    label_place(u->p, block.exit);
}

void emit_while(Unit *u, Stmt *s) {
    Program *p = u->p;
    Block block = {.kind = BLOCK_WHILE, .exit = label_new(p), .again = label_new(p)};
    Label otherwise = label_new(p);
    label_place_loop(p, block.again, p->is_reachable, surely_bound(u));
    p->loop_depth++;
    block_enter(u, &block, s->location);
    jump_if(u, s->while_.test, false, otherwise);
    emit_body(u, s->while_.body);
    emit(p, NO_POSITION, OP_LOOP, block.again, 0, 0);
    block_leave(u);
    p->loop_depth--;
    label_place(p, otherwise);
    emit_body(u, s->while_.orelse);
    label_place(p, block.exit);
}

// ---- Comprehensions

static ComprehensionList clauses_of(const Expr *e) {
    return e->kind == EXPR_DICT_COMP ? e->dict_comp.generators : e->list_comp.generators;
}

static void emit_element(Unit *u, Expr *e, Register result) {
    Program *p = u->p;
    if (e->kind == EXPR_DICT_COMP) {
        Position at = AT(e->dict_comp.key);
        at.end_line = e->dict_comp.value->location.end_line;
        at.end_column = e->dict_comp.value->location.end_column;
        Register key = emit_expr(u, e->dict_comp.key);
        return emit(p, at, OP_DICT_ADD, result, key, emit_expr(u, e->dict_comp.value));
    }
    Position at = AT(e->list_comp.elt);
    Register element = emit_expr(u, e->list_comp.elt);
    if (e->kind == EXPR_GENERATOR_EXP) return discard(p, at, produce(p, at, OP_YIELD, element, 0));
    emit(p, at, e->kind == EXPR_SET_COMP ? OP_SET_ADD : OP_LIST_APPEND, result, element, 0);
}

static void emit_clauses(Unit *u, Expr *e, size_t index, Register source, Register result) {
    if (!can_go_on(u)) return;
    ComprehensionList clauses = clauses_of(e);
    Comprehension *clause = clauses.items[index];
    bool is_iterator = index == 0 && !e->scope->is_inlined;
    Loop loop = open_loop(u, AT(clause->iter), source, is_iterator, clause->is_async, clause->target);
    FOR_EACH(test, clause->ifs) jump_if(u, test, false, loop.again);
    if (index + 1 < clauses.count) {
        emit_clauses(u, e, index + 1, emit_read_only(u, clauses.items[index + 1]->iter), result);
    } else {
        emit_element(u, e, result);
    }
    close_loop(u, &loop);
}

static Register emit_empty_result(Unit *u, const Expr *e) {
    Opcode opcode = e->kind == EXPR_LIST_COMP  ? OP_BUILD_LIST
                    : e->kind == EXPR_SET_COMP ? OP_BUILD_SET
                                               : OP_BUILD_DICT;
    return produce_list(u->p, AT(e), opcode, 0, NULL, 0);
}

static void name_inlined_variables(Unit *u, const Scope *scope, uint32_t start) {
    for (Symbol *symbol = scope->symbols; symbol; symbol = symbol->next) {
        if (!symbol->slot) continue;
        ScopedName name = {start, op_count(u->p), index_of((Register)symbol->slot - 1),
                           name_index(u->p, name_peek(u, symbol->name)), symbol->storage == STORAGE_CELL};
        buffer_append(&u->p->scoped_names, &name, sizeof name);
    }
}

static Register emit_inlined_comprehension(Unit *u, Expr *e) {
    Program *p = u->p;
    ComprehensionList clauses = clauses_of(e);
    Register result = emit_empty_result(u, e), variables = next_temporary(u);
    declare_inlined_variables(u, e->scope);
    uint32_t variable_count = p->top - index_of(variables);
    Register source = emit_read_only(u, clauses.items[0]->iter);
    // A dead temporary may hold a number, which must not pass for the value of a variable.
    if (variable_count > 0) emit(p, AT(e), OP_CLEAR, variables, variable_count, 0);
    for (Symbol *symbol = e->scope->symbols; symbol; symbol = symbol->next) {
        if (symbol->storage == STORAGE_CELL)
            emit(p, AT(e), OP_MAKE_CELL, load_cell_of(u, AT(e), symbol), 0, 0);
    }
    uint32_t start = op_count(p);
    u->scope = e->scope;
    emit_clauses(u, e, 0, source, kept(result));
    u->scope = e->scope->parent;
    name_inlined_variables(u, e->scope, start);
    drop_from(u, AT(e), variables);
    return result;
}

static NOINLINE Register emit_comprehension_function(Unit *u, Expr *e) {
    const char *title = e->kind == EXPR_GENERATOR_EXP ? "<genexpr>"
                        : e->kind == EXPR_LIST_COMP   ? "<listcomp>"
                        : e->kind == EXPR_SET_COMP    ? "<setcomp>"
                                                      : "<dictcomp>";
    OWNED Value name = str_intern_c(u->t, title);
    Unit inner;
    unit_start(&inner, u->session, u, e->scope, name, e->location.line);
    inner.parts.argument_count = 1;

    Register result = e->kind == EXPR_GENERATOR_EXP ? none(&inner) : emit_empty_result(&inner, e);
    emit_clauses(&inner, e, 0, bank_register(BANK_VARIABLE, 0), kept(result));
    emit(inner.p, NO_POSITION, OP_RETURN, 0, result, 0);
    return unit_finish_as_function(&inner, AT(e));
}

Register emit_comprehension(Unit *u, Expr *e) {
    if (e->scope->is_inlined) return emit_inlined_comprehension(u, e);
    Register function = emit_comprehension_function(u, e);
    const Comprehension *first = clauses_of(e).items[0];
    Position at = AT(first->iter);
    Register source = emit_read_only(u, first->iter);
    Register iterator = first->is_async ? INTRINSIC(u->p, at, ASYNC_ITERATOR, source)
                                        : produce(u->p, at, OP_GET_ITERATOR, source, 0);
    Register result = produce_list(u->p, AT(e), OP_CALL, function, &iterator, 1);
    return e->scope->is_coroutine && !e->scope->is_generator ? emit_await(u, AT(e), result, AWAIT_EXPRESSION)
                                                             : result;
}
