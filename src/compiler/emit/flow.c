// Tidies jumps, without changing the lines that a tracer sees. Every pass is linear.
#include "compiler/emit/program.h"

enum { LONGEST_JUMP_CHAIN = 8 };

static Op *op_at(const Program *p, Label label) {
    return &ITEMS(Op, p->ops)[ITEMS(LabelState, p->labels)[label].op];
}

static bool is_conditional(const Op *op) {
    return opcode_info[op->opcode].a == OPERAND_J && opcode_falls_through(op->opcode);
}

static bool adds_no_line(const Op *op, const Op *before) {
    return op->position.line < 0 || op->position.line == before->position.line;
}

static void thread_jumps(Program *p) {
    for (Op *op = ITEMS(Op, p->ops), *end = op + op_count(p); op < end; op++) {
        if (op->opcode != OP_JUMP && !is_conditional(op)) continue;
        for (int hops = 0; hops < LONGEST_JUMP_CHAIN; hops++) {
            const Op *next = op_at(p, op->a);
            if (next->opcode != OP_JUMP || !adds_no_line(next, op)) break;
            op->a = next->a;
        }
    }
}

// A jump to a return, or to the end of a loop, becomes a copy of it. One that has no line of its own is
// copied for conditional jumps too, so that each way of reaching it has a line.
static void copy_exits(Program *p) {
    uint32_t count = op_count(p);
    for (uint32_t i = 0; i < count; i++) {
        Op *op = &ITEMS(Op, p->ops)[i];
        if (op->opcode != OP_JUMP && !is_conditional(op)) continue;
        Op exit = *op_at(p, op->a);
        if (exit.opcode != OP_RETURN && exit.opcode != OP_LOOP) continue;
        if (op->opcode == OP_JUMP ? !adds_no_line(&exit, op) : exit.position.line >= 0) continue;
        if (exit.position.line < 0) exit.position = op->position;
        if (op->opcode == OP_JUMP) {
            *op = exit;
        } else {
            op->a = label_new(p);
            label_place(p, op->a);
            buffer_append(&p->ops, &exit, sizeof exit);
            if (error_pending(p->t)) return;
        }
    }
}

typedef struct Arrivals {
    uint32_t count;  // By jumps and exceptions.
    uint32_t last_jump;
} Arrivals;

static void note_arrival(const Program *p, Arrivals *arrivals, Label label, uint32_t from, uint32_t count) {
    Arrivals *to = &arrivals[ITEMS(LabelState, p->labels)[label].op];
    *to = (Arrivals){to->count + count, from};
}

static void remove_op(Op *op) { *op = (Op){.opcode = OP_NOP, .position = NO_POSITION}; }

// Turns `if x: goto a; goto b; a:` into `if not x: goto b`.
static void invert_jump_over_jump(const Program *p, Op *op, const Arrivals *at_next) {
    Op *next = op + 1;
    if (!is_conditional(op) || op_at(p, op->a) != op + 2 || next->opcode != OP_JUMP) return;
    if (at_next->count > 0 || !adds_no_line(next, op)) return;
    op->has_flag = !op->has_flag;
    op->a = next->a;
    next->opcode = OP_NOP;
}

// Removes what cannot be reached, and gives implicit instructions the position of their one predecessor.
static void sweep(Program *p, Arrivals *arrivals) {
    Op *ops = ITEMS(Op, p->ops);
    uint32_t count = op_count(p);
    for (uint32_t i = 1; i < ITEM_COUNT(Guard, p->guards); i++) {
        Label target = ITEMS(Guard, p->guards)[i].target;
        if (ITEMS(LabelState, p->labels)[target].is_used) note_arrival(p, arrivals, target, 0, 2);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (ops[i].opcode == OP_LOOP) note_arrival(p, arrivals, ops[i].a, i, 2);
        if (ops[i].opcode == OP_FOR_NEXT) note_arrival(p, arrivals, ops[i].c, i, 2);
    }
    bool falls_in = true;
    for (uint32_t i = 0; i < count; i++) {
        Op *op = &ops[i];
        if (!falls_in && arrivals[i].count == 0) {
            remove_op(op);
            continue;
        }
        if (op->position.line < 0 && i > 0) {
            bool is_exit = op->opcode == OP_RETURN || op->opcode == OP_LOOP;
            if (falls_in && (arrivals[i].count == 0 || is_exit)) op->position = ops[i - 1].position;
            if (!falls_in && arrivals[i].count == 1) op->position = ops[arrivals[i].last_jump].position;
        }
        if (op->opcode == OP_JUMP && op_at(p, op->a) == op + 1) op->opcode = OP_NOP;
        invert_jump_over_jump(p, op, &arrivals[i + 1]);
        const Label *target = op_target(op);
        if (target && op_at(p, *target) > op) note_arrival(p, arrivals, *target, i, 1);
        falls_in = opcode_falls_through(op->opcode);
    }
}

// A NOP with a line takes no room if whatever reaches the next instruction also passes the NOP. One that
// must take room gets its flag.
static void settle_lines(Program *p, const Arrivals *arrivals) {
    Op *ops = ITEMS(Op, p->ops);
    for (uint32_t i = 0; i + 1 < op_count(p); i++) {
        Op *op = &ops[i];
        if (op->opcode != OP_NOP || op->position.line < 0) continue;
        bool repeats_line = i > 0 && arrivals[i].count == 0 && op[-1].position.line == op->position.line;
        if (repeats_line || op[1].position.line == op->position.line) {
            remove_op(op);
        } else {
            op->has_flag = arrivals[i + 1].count > 0;
        }
    }
}

void program_improve_flow(Program *p) {
    thread_jumps(p);
    copy_exits(p);
    if (error_pending(p->t)) return;
    SCOPED_MEMORY Arrivals *arrivals = memory_allocate_zeroed(p->t, (op_count(p) + 1) * sizeof *arrivals);
    if (!arrivals) return;
    sweep(p, arrivals);
    settle_lines(p, arrivals);
}
