// `try` and `with`, and the statements that jump out of them.
//
// Entering a block costs nothing: a table says where exceptions go. A `finally` clause is compiled once for
// each way into it.
#include "compiler/emit/unit.h"

enum { DEEPEST_BLOCK = 21 };

void block_enter(Unit *u, Block *block, Location where) {
    block->outer = u->block;
    block->outer_guard = u->p->guard;
    block->depth =
        (u->block ? u->block->depth : 0) + (block->kind != BLOCK_RESULT && block->kind != BLOCK_FINALLY_BODY);
    if (block->depth > DEEPEST_BLOCK) reject(u, where, "too many statically nested blocks");
    u->block = block;
}

void block_leave(Unit *u) {
    u->p->guard = u->block->outer_guard;
    u->block = u->block->outer;
}

// Sends exceptions to a new label, which it returns. They land in the next temporary.
static Label catch_from_here(Unit *u) {
    Label label = label_new(u->p);
    guard_enter(u->p, label, next_temporary(u), surely_bound(u));
    return label;
}

static void emit_finally_body(Unit *u, const Stmt *s, bool is_repeat) {
    bool was_repeating = u->is_repeating;
    u->is_repeating |= is_repeat;
    Block block = {.kind = BLOCK_FINALLY_BODY};
    block_enter(u, &block, s->location);
    emit_body(u, s->try_.finalbody);
    block_leave(u);
    u->is_repeating = was_repeating;
}

static Register call_exit(Unit *u, const Block *block, const Register details[3]) {
    Position at = AT((const Expr *)block->node);
    Register result = produce_list(u->p, at, OP_CALL | FLAGGED, consumed(block->held), details, 3);
    return block->kind == BLOCK_ASYNC_WITH ? emit_await(u, at, result, AWAIT_EXIT) : result;
}

static void exit_quietly(Unit *u, const Block *block) {
    discard(u->p, NO_POSITION, call_exit(u, block, (Register[]){none(u), none(u), none(u)}));
}

static void unbind_exception(Unit *u, const ExceptHandler *clause) {
    if (clause && clause->name) unbind_symbol(u, symbol_named(u, clause->name));
}

// ---- Jumping out

// Leaves the innermost block. `result` is what is being returned, if anything.
static void undo_block(Unit *u, const Stmt *jump, Register result) {
    const Block *block = u->block;
    block_leave(u);
    switch (block->kind) {
        case BLOCK_FOR:
        case BLOCK_RESULT: return emit(u->p, NO_POSITION, OP_CLEAR, block->held, 1, 0);
        case BLOCK_WITH:
        case BLOCK_ASYNC_WITH: return exit_quietly(u, block);
        case BLOCK_HANDLER:
            emit(u->p, NO_POSITION, OP_LEAVE_HANDLER, block->held, 0, 0);
            return unbind_exception(u, block->node);
        case BLOCK_GROUP_HANDLER:
            return reject(u, jump->location,
                          "'break', 'continue' and 'return' cannot appear in an except* block");
        case BLOCK_TRY_FINALLY: {
            Block holder = {.kind = BLOCK_RESULT, .held = kept(result)};
            if (is_consumed(result)) block_enter(u, &holder, jump->location);
            emit_finally_body(u, block->node, true);
            if (is_consumed(result)) block_leave(u);
            return;
        }
        default: return;
    }
}

static bool is_loop(const Block *block) { return block->kind == BLOCK_FOR || block->kind == BLOCK_WHILE; }

static void warn_of_leaving_finally(Unit *u, const Stmt *s, const char *keyword, const Block *target) {
    for (const Block *block = u->block; block != target; block = block->outer) {
        if (block->kind == BLOCK_FINALLY_BODY)
            return caution(u, s->location, "'%s' in a 'finally' block", keyword);
    }
}

static bool runs_code_on_the_way_out(const Block *block) {
    while (block && (is_loop(block) || block->kind == BLOCK_TRY)) block = block->outer;
    return block != NULL;
}

void emit_return(Unit *u, Stmt *s) {
    Program *p = u->p;
    if (!scope_is_function_like(u->own_scope)) return reject(u, s->location, "'return' outside function");
    if (s->return_.value && (u->parts.flags & CODE_ASYNC_GENERATOR))
        return reject(u, s->location, "'return' with value in async generator");
    warn_of_leaving_finally(u, s, "return", NULL);
    Register result = emit_optional(u, s->return_.value);
    if (!is_constant(result) && runs_code_on_the_way_out(u->block)) result = to_temporary(p, AT(s), result);
    Block *innermost = u->block;
    uint32_t guard = p->guard;
    bool has_moved_on = runs_code_on_the_way_out(innermost);
    if (innermost) emit_line(p, AT(s));
    while (u->block) undo_block(u, s, result);
    emit(p, has_moved_on ? NO_POSITION : AT(s), OP_RETURN, 0, result, 0);
    u->block = innermost;
    p->guard = guard;
}

void emit_break_or_continue(Unit *u, Stmt *s) {
    Program *p = u->p;
    bool is_break = s->kind == STMT_BREAK;
    Block *innermost = u->block, *loop = innermost;
    uint32_t guard = p->guard;
    while (loop && !is_loop(loop)) loop = loop->outer;
    warn_of_leaving_finally(u, s, is_break ? "break" : "continue", loop);
    emit_line(p, AT(s));
    while (u->block != loop) undo_block(u, s, 0);
    if (!loop) {
        reject(u, s->location, is_break ? "'break' outside loop" : "'continue' not properly in loop");
    } else if (is_break) {
        undo_block(u, s, 0);
        emit_jump(p, NO_POSITION, loop->exit);
    } else {
        emit(p, NO_POSITION, loop->kind == BLOCK_WHILE ? OP_LOOP : OP_JUMP, loop->again, 0, 0);
    }
    u->block = innermost;
    p->guard = guard;
}

// ---- Handlers

// The code that runs while an exception is being handled.
typedef struct Handling {
    Register exception;  // Followed by the one that was being handled before.
    Label escape;        // Where exceptions from this code go.
    uint32_t outer_guard, own_guard;
} Handling;

static Handling begin_handling(Unit *u, Label start, Position at) {
    Program *p = u->p;
    label_place(p, start);
    p->cold_depth++;
    Handling h = {.exception = push(p, 2), .outer_guard = p->guard};
    emit(p, at, OP_ENTER_HANDLER, h.exception, 0, 0);
    h.escape = catch_from_here(u);
    h.own_guard = p->guard;
    return h;
}

static void leave_handler(Unit *u, const Handling *h) {
    u->p->guard = h->outer_guard;
    emit(u->p, NO_POSITION, OP_LEAVE_HANDLER, h->exception, 0, 0);
}

// If control gets here, the exception goes on its way.
static void end_handling(Unit *u, const Handling *h, bool is_implicit) {
    Program *p = u->p;
    p->guard = h->outer_guard;
    emit(p, NO_POSITION, OP_LEAVE_HANDLER | FLAGGED, h->exception, 0, 0);
    emit(p, NO_POSITION, flagged_if(is_implicit, OP_RERAISE), 0, consumed(h->exception), 0);
    label_place(p, h->escape);
    leave_handler(u, h);
    emit(p, NO_POSITION, OP_RERAISE | FLAGGED, 0, consumed(after(h->exception, 2)), 0);
    pop_to(p, h->exception);
    p->cold_depth--;
}

static void emit_except_clause(Unit *u, const Handling *h, ExceptHandler *clause, Label end) {
    Program *p = u->p;
    Label next = label_new(p), failed = 0;
    emit_line(p, AT(clause));
    if (clause->type)
        emit(p, AT(clause), OP_JUMP_IF_CAUGHT | FLAGGED, next, h->exception, emit_expr(u, clause->type));
    Block block = {.kind = BLOCK_HANDLER, .held = h->exception, .node = clause};
    block_enter(u, &block, clause->location);
    block.outer_guard = h->outer_guard;
    block.depth++;
    if (clause->name) {
        store_symbol(u, AT(clause), symbol_named(u, clause->name), h->exception);
        failed = catch_from_here(u);
    }
    emit_body(u, clause->body);
    undo_block(u, NULL, 0);
    emit_jump(p, NO_POSITION, end);
    p->guard = h->own_guard;
    if (clause->name) {
        label_place(p, failed);
        Register raised = push(p, 1);
        unbind_exception(u, clause);
        emit_jump(p, NO_POSITION, h->escape);
        pop_to(p, raised);
    }
    label_place(p, next);
}

// Each clause takes its share of the group, and what they raise is merged with what none of them took.
static void emit_group_clauses(Unit *u, const Handling *h, ExceptHandlerList clauses, Label end) {
    Program *p = u->p;
    Position first = AT(clauses.items[0]);
    Register raised = produce_list(p, first, OP_BUILD_LIST, 0, NULL, 0);
    Register rest = to_temporary(p, first, h->exception);
    FOR_EACH(clause, clauses) {
        Label next = label_new(p), unmatched = label_new(p);
        Register match = push(p, 1);
        emit(p, AT(clause), OP_SPLIT_GROUP, kept(rest), emit_optional(u, clause->type), 0);
        emit(p, AT(clause), OP_JUMP_IF_NONE, unmatched, match, 0);
        if (clause->name) store_symbol(u, AT(clause), symbol_named(u, clause->name), match);
        drop_from(u, AT(clause), match);
        Block block = {.kind = BLOCK_GROUP_HANDLER};
        block_enter(u, &block, clause->location);
        Label failed = catch_from_here(u);
        emit_body(u, clause->body);
        block_leave(u);
        unbind_exception(u, clause);
        emit_jump(p, NO_POSITION, next);
        label_place(p, failed);
        push(p, 1);
        unbind_exception(u, clause);
        emit(p, NO_POSITION, OP_LIST_APPEND, kept(raised), consumed(match), 0);
        emit_jump(p, NO_POSITION, next);
        label_place(p, unmatched);
        emit(p, AT(clause), OP_CLEAR, match, 1, 0);
        label_place(p, next);
    }
    emit(p, NO_POSITION, OP_LIST_APPEND, kept(raised), rest, 0);
    Register merged = INTRINSIC(p, NO_POSITION, MERGE_GROUP, h->exception, raised);
    emit(p, NO_POSITION, OP_JUMP_IF_NONE | FLAGGED, h->escape, kept(merged), 0);
    discard(p, NO_POSITION, merged);
    leave_handler(u, h);
    emit_jump(p, NO_POSITION, end);
}

static void emit_try_except(Unit *u, Stmt *s) {
    Program *p = u->p;
    ExceptHandlerList clauses = s->try_.handlers;
    Block block = {.kind = BLOCK_TRY};
    block_enter(u, &block, s->location);
    Label caught = catch_from_here(u), end = label_new(p);
    emit_body(u, s->try_.body);
    block_leave(u);
    Label otherwise = s->try_.orelse.count > 0 && s->kind == STMT_TRY_STAR ? label_new(p) : end;
    if (s->kind == STMT_TRY) emit_body(u, s->try_.orelse);
    emit_jump(p, NO_POSITION, otherwise);
    Handling h = begin_handling(u, caught, NO_POSITION);
    if (s->kind == STMT_TRY_STAR) emit_group_clauses(u, &h, clauses, end);
    for (size_t i = 0; s->kind == STMT_TRY && i < clauses.count; i++) {
        if (!clauses.items[i]->type && i + 1 < clauses.count)
            reject(u, clauses.items[i]->location, "default 'except:' must be last");
        emit_except_clause(u, &h, clauses.items[i], end);
    }
    end_handling(u, &h, false);
    if (otherwise != end) {
        label_place(p, otherwise);
        emit_body(u, s->try_.orelse);
    }
    label_place(p, end);
}

void emit_try(Unit *u, Stmt *s) {
    Program *p = u->p;
    emit_line(p, AT(s));
    if (s->try_.finalbody.count == 0) return emit_try_except(u, s);
    Block block = {.kind = BLOCK_TRY_FINALLY, .node = s};
    block_enter(u, &block, s->location);
    Label caught = catch_from_here(u), end = label_new(p);
    if (s->try_.handlers.count > 0) {
        emit_try_except(u, s);
    } else {
        emit_body(u, s->try_.body);
    }
    block_leave(u);
    emit_finally_body(u, s, false);
    emit_jump(p, NO_POSITION, end);

    Handling h = begin_handling(u, caught, NO_POSITION);
    block = (Block){.kind = BLOCK_HANDLER, .held = h.exception};
    block_enter(u, &block, s->location);
    block.outer_guard = h.outer_guard;
    emit_finally_body(u, s, true);
    block_leave(u);
    end_handling(u, &h, false);
    label_place(p, end);
}

void emit_with(Unit *u, Stmt *s, size_t first_item) {
    if (!can_go_on(u)) return;
    Program *p = u->p;
    WithItem *item = s->with.items.items[first_item];
    Position at = AT(item->context_expr);
    bool is_async = s->kind == STMT_ASYNC_WITH;
    Register exit =
        produce_several(u, at, flagged_if(is_async, OP_ENTER_WITH), emit_expr(u, item->context_expr), 0, 4);
    Register entered = produce_list(p, at, OP_CALL | FLAGGED, consumed(after(exit, 2)), NULL, 0);
    if (is_async) entered = emit_await(u, at, entered, AWAIT_ENTER);
    Block block = {
        .kind = is_async ? BLOCK_ASYNC_WITH : BLOCK_WITH, .held = exit, .node = item->context_expr};
    block_enter(u, &block, s->location);
    Label caught = label_new(p), end = label_new(p), suppressed = label_new(p);
    guard_enter(p, caught, entered, surely_bound(u));
    if (item->optional_vars) {
        assign(u, item->optional_vars, entered);
    } else {
        discard(p, at, entered);
    }
    pop_to(p, entered);
    if (first_item + 1 < s->with.items.count) {
        emit_with(u, s, first_item + 1);
    } else {
        emit_body(u, s->with.body);
    }
    undo_block(u, s, 0);
    emit_jump(p, NO_POSITION, end);

    pop_to(p, entered);
    Handling h = begin_handling(u, caught, at);
    Register type = INTRINSIC(p, at, TYPE_OF, h.exception);
    Register traceback = INTRINSIC(p, at, TRACEBACK_OF, h.exception);
    emit(p, at, OP_JUMP_IF, suppressed, call_exit(u, &block, (Register[]){type, h.exception, traceback}), 0);
    end_handling(u, &h, true);
    label_place(p, suppressed);
    leave_handler(u, &h);
    pop_to(p, exit);
    label_place(p, end);
}
