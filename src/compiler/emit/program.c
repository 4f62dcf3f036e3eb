// Writing instructions. Unreachable ones are dropped here, and so are lines that need no marking.
#include "compiler/emit/program.h"

#include "types/builtin_types.h"

enum { FIRST_SLOT_COUNT = 32, LOOP_WEIGHT_BITS = 3, DEEPEST_WEIGHED_LOOP = 4 };

// ---- Tables of values

static void table_start(ValueTable *table, Allocator *allocator) {
    buffer_init(&table->values, allocator);
    buffer_init(&table->slots, allocator);
    table->slots.size = FIRST_SLOT_COUNT * sizeof(uint32_t);
    memset(table->slots.data, 0, table->slots.size);
}

static void table_free(ValueTable *table) {
    for (uint32_t i = 0; i < ITEM_COUNT(Value, table->values); i++) release(ITEMS(Value, table->values)[i]);
    buffer_free(&table->values);
    buffer_free(&table->slots);
}

static bool is_matched_by_identity(Value value) {
    return !is_pointer(value) || as_object(value)->refcount < 0 || is_code(value);
}

// The slot that holds `value`, or the empty one where it belongs. NULL on failure.
static ALWAYS_INLINE uint32_t *table_find(Thread *t, const ValueTable *table, Value value) {
    bool by_identity = is_exact_str(value) ? str_is_interned(value) : is_matched_by_identity(value);
    uint64_t hash = by_identity ? value : (uint64_t)object_hash(t, value);
    if (error_pending(t)) return NULL;
    uint32_t mask = ITEM_COUNT(uint32_t, table->slots) - 1;
    for (uint32_t i = (uint32_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32);; i++) {
        uint32_t *slot = &ITEMS(uint32_t, table->slots)[i & mask];
        if (*slot == 0) return slot;
        Value other = ITEMS(Value, table->values)[*slot - 1];
        if (other == value) return slot;
        int match = by_identity ? 0 : constants_match(t, value, other);
        if (match) return match > 0 ? slot : NULL;
    }
}

static void table_grow(Thread *t, ValueTable *table) {
    if (!buffer_reserve(&table->slots, 3 * table->slots.size)) return;
    table->slots.size *= 4;
    memset(table->slots.data, 0, table->slots.size);
    for (uint32_t i = 0; i < ITEM_COUNT(Value, table->values); i++) {
        uint32_t *slot = table_find(t, table, ITEMS(Value, table->values)[i]);
        if (!slot) return;
        *slot = i + 1;
    }
}

static uint32_t table_index(Thread *t, ValueTable *table, Value value) {
    uint32_t *slot = error_pending(t) ? NULL : table_find(t, table, value);
    if (!slot) return 0;
    if (*slot) return *slot - 1;
    if (!buffer_reserve(&table->values, sizeof value)) return 0;
    buffer_append(&table->values, &(Value){retain(value)}, sizeof value);
    uint32_t count = *slot = ITEM_COUNT(Value, table->values);
    if (2 * count > ITEM_COUNT(uint32_t, table->slots)) table_grow(t, table);
    return count - 1;
}

Register constant(Program *p, Value value) {
    if (error_pending(p->t)) return bank_register(BANK_CONSTANT, 0);
    bool is_shared = is_exact_str(value) && !str_is_interned(value) && is_worth_interning(str_span(value));
    OWNED Value shared = is_shared ? str_intern(p->t, value) : retain(value);
    return bank_register(BANK_CONSTANT, table_index(p->t, &p->constants, shared));
}

Register constant_steal(Program *p, Value value) {
    Register result = constant(p, value);
    release(value);
    return result;
}

uint32_t name_index(Program *p, Value name) { return table_index(p->t, &p->names, name); }

// ---- A program's life

void program_start(Program *p, Thread *t) {
    p->t = t;
    Buffer *buffers[] = {&p->ops, &p->lists, &p->labels, &p->guards, &p->scoped_names};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_init(buffers[i], &t->allocator);
    table_start(&p->constants, &t->allocator);
    table_start(&p->names, &t->allocator);
    p->top = p->temporary_count = p->guard = p->loop_depth = p->cold_depth = p->block_start = 0;
    p->is_reachable = true;
    p->bound = 0;
    // Label 0 and guard 0 need no allocation, and stand in for any that could not be made.
    label_new(p);
    buffer_append(&p->guards, &(Guard){0}, sizeof(Guard));
}

void program_free(Program *p) {
    Buffer *buffers[] = {&p->ops, &p->lists, &p->labels, &p->guards, &p->scoped_names};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
    table_free(&p->constants);
    table_free(&p->names);
}

// ---- Labels and guards

Label label_new(Program *p) {
    buffer_append(&p->labels, &(LabelState){.bound = ~(VariableSet)0}, sizeof(LabelState));
    return p->labels.failed ? 0 : ITEM_COUNT(LabelState, p->labels) - 1;
}

static void label_reach(Program *p, Label label, VariableSet bound) {
    LabelState *state = &ITEMS(LabelState, p->labels)[label];
    state->is_used = true;
    state->bound &= bound;
}

void label_place(Program *p, Label label) {
    LabelState *state = &ITEMS(LabelState, p->labels)[label];
    state->op = op_count(p);
    if (!state->is_used) return;
    p->bound = p->is_reachable ? p->bound & state->bound : state->bound;
    p->is_reachable = true;
    p->block_start = state->op;
}

void label_place_loop(Program *p, Label label, bool is_reachable, VariableSet bound) {
    if (is_reachable) label_reach(p, label, bound);
    label_place(p, label);
}

uint32_t guard_enter(Program *p, Label target, Register landing, VariableSet bound) {
    uint32_t outer = p->guard;
    p->temporary_count = MAX(p->temporary_count, index_of(landing) + 1);
    if (p->is_reachable) label_reach(p, target, bound);
    buffer_append(&p->guards, &(Guard){target, index_of(landing)}, sizeof(Guard));
    p->guard = ITEM_COUNT(Guard, p->guards) - 1;
    return outer;
}

// ---- Writing

// The op that is sure to run just before the next one, or NULL.
static Op *last_op(const Program *p) {
    return op_count(p) > p->block_start ? &ITEMS(Op, p->ops)[op_count(p) - 1] : NULL;
}

static void append(Program *p, Position at, unsigned opcode, uint32_t a, uint32_t b, uint32_t c,
                   uint32_t top) {
    if (!p->is_reachable || !buffer_reserve(&p->ops, sizeof(Op))) return;
    Op *op = last_op(p);
    if (op && at.line < 0) at = op->position;
    if (!op || op->opcode != OP_NOP || op->position.line != at.line) {
        op = &ITEMS(Op, p->ops)[op_count(p)];
        p->ops.size += sizeof(Op);
    }
    *op = (Op){
        .opcode = (uint8_t)opcode,
        .has_flag = opcode & FLAGGED,
        .weight =
            p->cold_depth ? 0 : (uint16_t)(1 << LOOP_WEIGHT_BITS * MIN(p->loop_depth, DEEPEST_WEIGHED_LOOP)),
        .a = a,
        .b = b,
        .c = c,
        .list = ITEM_COUNT(Register, p->lists),
        .top = top,
        .guard = p->guard,
        .position = at,
    };
    const Label *target = op_target(op);
    if (target) label_reach(p, *target, p->bound);
    p->is_reachable = opcode_falls_through(op->opcode);
}

typedef struct Consumption {
    uint32_t count, lowest;
} Consumption;

static ALWAYS_INLINE void count_consumed(Consumption *all, OperandKind kind, Register r) {
    if (kind != OPERAND_R || !is_consumed(r)) return;
    all->count++;
    all->lowest = MIN(all->lowest, index_of(r));
}

static ALWAYS_INLINE void pop_consumed(Program *p, unsigned opcode, uint32_t a, uint32_t b, uint32_t c,
                                       const Register *list, size_t count) {
    const OpcodeInfo *info = &opcode_info[(uint8_t)opcode];
    bool has_self = opcode == (OP_CALL | FLAGGED) || opcode == (OP_CALL_KEYWORDS | FLAGGED);
    Consumption all = {.count = has_self, .lowest = p->top};
    count_consumed(&all, info->a, a);
    count_consumed(&all, info->b, b);
    count_consumed(&all, info->c, c);
    for (size_t i = 0; i < count; i++) count_consumed(&all, OPERAND_R, list[i]);
    if (all.lowest + all.count == p->top) p->top = all.lowest;
}

void emit(Program *p, Position at, unsigned opcode, uint32_t a, uint32_t b, uint32_t c) {
    append(p, at, opcode, a, b, c, p->top);
    pop_consumed(p, opcode, a, b, c, NULL, 0);
}

void emit_list(Program *p, Position at, unsigned opcode, uint32_t a, uint32_t b, const Register *list,
               size_t count) {
    append(p, at, opcode, a, b, (uint32_t)count, p->top);
    buffer_append(&p->lists, list, count * sizeof *list);
    pop_consumed(p, opcode, a, b, 0, list, count);
}

Register produce(Program *p, Position at, unsigned opcode, uint32_t b, uint32_t c) {
    uint32_t top = p->top;
    pop_consumed(p, opcode, 0, b, c, NULL, 0);
    Register result = push(p, 1);
    append(p, at, opcode, result, b, c, MAX(top, p->top));
    return consumed(result);
}

Register produce_list(Program *p, Position at, unsigned opcode, uint32_t b, const Register *list,
                      size_t count) {
    uint32_t top = p->top;
    pop_consumed(p, opcode, 0, b, 0, list, count);
    Register result = push(p, 1);
    append(p, at, opcode, result, b, (uint32_t)count, MAX(top, p->top));
    buffer_append(&p->lists, list, count * sizeof *list);
    return consumed(result);
}

void emit_line(Program *p, Position at) {
    const Op *last = last_op(p);
    if (at.line >= 0 && !(last && last->position.line == at.line)) append(p, at, OP_NOP, 0, 0, 0, p->top);
}

// Whether `op` does nothing with its operand a but put its result there, once nothing can fail.
static bool can_redirect(const Op *op) {
    return opcode_info[op->opcode].a == OPERAND_W && op->opcode != OP_CLEAR && op->opcode != OP_MAKE_CELL &&
           op->opcode != OP_FOR_NEXT;
}

void emit_move(Program *p, Position at, Register to, Register from) {
    Op *last = p->is_reachable ? last_op(p) : NULL;
    to = kept(to);
    if (to == kept(from)) {
        emit_line(p, at);
    } else if (is_consumed(from) && last && last->a == kept(from) && can_redirect(last)) {
        last->a = to;
        pop_consumed(p, OP_MOVE, to, from, 0, NULL, 0);
        emit_line(p, at);
    } else {
        emit(p, at, OP_MOVE, to, from, 0);
    }
}

void discard(Program *p, Position at, Register result) {
    if (!is_consumed(result)) return;
    Op *last = p->is_reachable ? last_op(p) : NULL;
    if (last && last->opcode == OP_YIELD && last->a == kept(result)) {
        last->has_flag = true;
    } else {
        emit(p, at, OP_CLEAR, kept(result), 1, 0);
    }
    pop_consumed(p, OP_MOVE, 0, result, 0, NULL, 0);
}

Register to_temporary(Program *p, Position at, Register value) {
    return is_consumed(value) ? value : produce(p, at, OP_MOVE, value, 0);
}
