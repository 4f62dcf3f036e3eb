// From a finished Program to a code object.
//
// Every call copies a function's constant registers, so only the constants that earn one get one. The
// others are loaded into spare temporaries just before the instruction that reads them.
#include "compiler/emit/program.h"
#include "types/tuple.h"

enum {
    FEW_CONSTANTS = 12,   // What any function may have.
    MOST_CONSTANTS = 32,  // With those that are used in loops, or in code that runs once.
    LOOP_WEIGHT = 8,
};

typedef struct ConstantUse {
    uint64_t weight;
    Register home;  // 0 if it has none.
} ConstantUse;

typedef struct Assembler {
    Program *p;
    ConstantUse *uses;
    uint32_t *starts;  // The first unit of each op, and of the end.
    uint32_t housed[MOST_CONSTANTS], housed_count;
    Buffer *out;
} Assembler;

// The registers that an op reads.
typedef struct Inputs {
    Register *items[3 + LONGEST_LIST];
    uint32_t count;
} Inputs;

static ALWAYS_INLINE void find_constant_inputs(const Program *p, Op *op, Inputs *inputs) {
    const OpcodeInfo *info = &opcode_info[op->opcode];
    inputs->count = 0;
    if (info->a == OPERAND_R && is_constant(op->a)) inputs->items[inputs->count++] = &op->a;
    if (info->b == OPERAND_R && is_constant(op->b)) inputs->items[inputs->count++] = &op->b;
    if (info->c == OPERAND_R && is_constant(op->c)) inputs->items[inputs->count++] = &op->c;
    if (info->c != OPERAND_L) return;
    for (Register *item = ITEMS(Register, p->lists) + op->list, *end = item + op->c; item < end; item++) {
        if (is_constant(*item)) inputs->items[inputs->count++] = item;
    }
}

// Keeps `housed` sorted, heaviest first.
static void offer_constant(Assembler *as, uint32_t index) {
    uint64_t weight = as->uses[index].weight;
    uint32_t place = as->housed_count;
    if (place < MOST_CONSTANTS) as->housed_count++;
    for (; place > 0 && as->uses[as->housed[place - 1]].weight < weight; place--) {
        if (place < MOST_CONSTANTS) as->housed[place] = as->housed[place - 1];
    }
    if (place < MOST_CONSTANTS) as->housed[place] = index;
}

// Also counts each op's constant inputs, into `starts`.
static void choose_constant_registers(Assembler *as, bool runs_once) {
    Program *p = as->p;
    for (uint32_t i = 0; i < op_count(p); i++) {
        Op *op = &ITEMS(Op, p->ops)[i];
        Inputs inputs;
        find_constant_inputs(p, op, &inputs);
        as->starts[i] = inputs.count;
        // A move is one instruction either way.
        uint32_t weight = op->opcode == OP_MOVE ? op->weight / LOOP_WEIGHT : op->weight;
        for (uint32_t j = 0; j < inputs.count; j++) as->uses[index_of(*inputs.items[j])].weight += weight;
    }
    for (uint32_t i = 0; i < ITEM_COUNT(Value, p->constants.values); i++) {
        if (as->uses[i].weight > 0) offer_constant(as, i);
    }
    while (!runs_once && as->housed_count > FEW_CONSTANTS &&
           as->uses[as->housed[as->housed_count - 1]].weight < LOOP_WEIGHT) {
        as->housed_count--;
    }
    for (uint32_t i = 0; i < as->housed_count; i++)
        as->uses[as->housed[i]].home = bank_register(BANK_CONSTANT, i);
}

static uint32_t own_units(const Op *op) {
    if (op->opcode == OP_NOP) return op->has_flag;
    const OpcodeInfo *info = &opcode_info[op->opcode];
    return instruction_units(info, has_operand_list(info) ? op->c : 0);
}

static uint32_t count_loads(const Assembler *as, Op *op) {
    if (op->opcode == OP_MOVE && !as->uses[index_of(op->b)].home) {
        op->opcode = OP_LOAD_CONSTANT;
        op->b = index_of(op->b);
    }
    Inputs inputs;
    find_constant_inputs(as->p, op, &inputs);
    uint32_t loads = 0;
    for (uint32_t i = 0; i < inputs.count; i++) loads += !as->uses[index_of(*inputs.items[i])].home;
    as->p->temporary_count = MAX(as->p->temporary_count, op->top + loads);
    return loads;
}

static bool lay_out(Assembler *as) {
    Program *p = as->p;
    size_t units = 0;
    for (uint32_t i = 0; i < op_count(p); i++) {
        Op *op = &ITEMS(Op, p->ops)[i];
        uint32_t loads = as->starts[i] ? count_loads(as, op) : 0;
        as->starts[i] = (uint32_t)units;
        units += loads + own_units(op);
    }
    as->starts[op_count(p)] = (uint32_t)units;
    if (units <= MOST_UNITS && p->temporary_count <= MOST_REGISTERS) return true;
    return raise_overflow_error(p->t, "function is too large to compile");
}

static uint32_t label_unit(const Assembler *as, Label label) {
    return as->starts[ITEMS(LabelState, as->p->labels)[label].op];
}

static void place_constant_inputs(Assembler *as, Op *op) {
    Inputs inputs;
    find_constant_inputs(as->p, op, &inputs);
    uint32_t spare = op->top;
    for (uint32_t i = 0; i < inputs.count; i++) {
        uint32_t index = index_of(*inputs.items[i]);
        *inputs.items[i] = as->uses[index].home;
        if (as->uses[index].home) continue;
        pack_number(as->out, OP_LOAD_CONSTANT << 1);
        pack_number(as->out, temporary(spare));
        pack_number(as->out, index);
        *inputs.items[i] = consumed(temporary(spare++));
    }
}

static ALWAYS_INLINE void pack_operand(const Assembler *as, OperandKind kind, uint32_t operand,
                                       uint32_t unit) {
    if (kind == OPERAND_J) {
        pack_signed(as->out, (int64_t)label_unit(as, operand) - unit);
    } else if (kind != OPERAND__) {
        pack_number(as->out, kind == OPERAND_W || kind == OPERAND_X ? kept(operand) : operand);
    }
}

static void pack_op(Assembler *as, Op *op, uint32_t unit) {
    const OpcodeInfo *info = &opcode_info[op->opcode];
    place_constant_inputs(as, op);
    // Writing a register releases what it held. A yield that drops what is sent writes nothing.
    if ((info->a == OPERAND_W || info->a == OPERAND_X) && !(op->opcode == OP_YIELD && op->has_flag)) {
        if (info->b == OPERAND_R && kept(op->b) == kept(op->a)) op->b = kept(op->b);
        if (info->c == OPERAND_R && kept(op->c) == kept(op->a)) op->c = kept(op->c);
    }
    pack_number(as->out, (uint32_t)op->opcode << 1 | (op->has_flag && op->opcode != OP_NOP));
    pack_operand(as, info->a, op->a, unit);
    pack_operand(as, info->b, op->b, unit);
    pack_operand(as, info->c, op->c, unit);
    if (!has_operand_list(info)) return;
    for (uint32_t i = 0; i < op->c; i++) pack_number(as->out, ITEMS(Register, as->p->lists)[op->list + i]);
}

static void pack_program(Assembler *as) {
    Program *p = as->p;
    uint32_t scoped_name_count = ITEM_COUNT(ScopedName, p->scoped_names);
    pack_number(as->out, as->starts[op_count(p)]);
    pack_number(as->out, as->housed_count);
    pack_number(as->out, scoped_name_count);
    for (uint32_t i = 0; i < as->housed_count; i++) pack_number(as->out, as->housed[i]);
    for (uint32_t i = 0; i < scoped_name_count; i++) {
        const ScopedName *name = &ITEMS(ScopedName, p->scoped_names)[i];
        pack_number(as->out, as->starts[name->start]);
        pack_number(as->out, as->starts[name->end]);
        pack_number(as->out, name->register_index);
        pack_number(as->out, name->name_index);
        pack_number(as->out, name->is_cell);
    }
    for (uint32_t i = 0; i < op_count(p); i++) {
        Op *op = &ITEMS(Op, p->ops)[i];
        uint32_t units = own_units(op);
        if (units > 0) pack_op(as, op, as->starts[i + 1] - units);
    }
}

static void pack_handlers(const Assembler *as, Buffer *out) {
    const Program *p = as->p;
    if (ITEM_COUNT(Guard, p->guards) == 1) return;
    const Op *ops = ITEMS(Op, p->ops);
    BUFFER(entries, out->allocator);
    uint32_t entry_count = 0;
    uint32_t last_end = 0;
    for (uint32_t first = 0, end = 0; first < op_count(p); first = end) {
        uint32_t guard = ops[first].guard;
        while (end < op_count(p) && (ops[end].guard == guard || own_units(&ops[end]) == 0)) end++;
        if (guard == 0 || as->starts[first] == as->starts[end]) continue;
        pack_number(&entries, as->starts[first] - last_end);
        pack_number(&entries, as->starts[end] - as->starts[first]);
        pack_number(&entries, label_unit(as, ITEMS(Guard, p->guards)[guard].target));
        pack_number(&entries, ITEMS(Guard, p->guards)[guard].temporary);
        last_end = as->starts[end];
        entry_count++;
    }
    pack_number(out, entry_count);
    buffer_append_span(out, buffer_span(&entries));
}

static void pack_positions(const Assembler *as, Buffer *out, int line) {
    const Op *ops = ITEMS(Op, as->p->ops);
    uint32_t count = op_count(as->p);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        Position position = ops[first].position;
        do end++;
        while (end < count && memcmp(&ops[end].position, &position, sizeof position) == 0);
        uint32_t units = as->starts[end] - as->starts[first];
        if (units > 0 || position.line >= 0) pack_position_run(out, &line, units, position);
    }
}

static Value table_to_tuple(Thread *t, const ValueTable *table) {
    return tuple_from_values(t, ITEMS(Value, table->values), ITEM_COUNT(Value, table->values));
}

Value program_assemble(Program *p, CodeParts *parts) {
    Thread *t = p->t;
    if (!error_pending(t)) program_improve_flow(p);
    if (error_pending(t)) return VALUE_ERROR;
    size_t uses_size = ITEM_COUNT(Value, p->constants.values) * sizeof(ConstantUse);
    SCOPED_MEMORY char *memory = memory_allocate_zeroed(t, uses_size + (op_count(p) + 1) * sizeof(uint32_t));
    if (!memory) return VALUE_ERROR;
    BUFFER(program, &t->allocator);
    BUFFER(handlers, &t->allocator);
    BUFFER(positions, &t->allocator);
    Assembler as = {
        .p = p, .uses = (ConstantUse *)memory, .starts = (uint32_t *)(memory + uses_size), .out = &program};
    choose_constant_registers(&as, !(parts->flags & CODE_OPTIMIZED));
    if (!lay_out(&as)) return VALUE_ERROR;
    pack_program(&as);
    pack_handlers(&as, &handlers);
    pack_positions(&as, &positions, parts->first_line);
    OWNED Value constants = error_pending(t) ? VALUE_ERROR : table_to_tuple(t, &p->constants);
    OWNED Value names = constants ? table_to_tuple(t, &p->names) : VALUE_ERROR;
    if (!names) return VALUE_ERROR;
    parts->sections.temporary_count = p->temporary_count;
    parts->sections.program = buffer_span(&program);
    parts->sections.handlers = buffer_span(&handlers);
    parts->sections.positions = buffer_span(&positions);
    parts->tables.constants = constants;
    parts->tables.names = names;
    return code_from_parts(t, parts, true);
}
