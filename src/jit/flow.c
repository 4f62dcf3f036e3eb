// The flow of control and of temporaries through a function's instructions.
#include "jit/flow.h"

static RegisterSet run_at(int32_t operand, unsigned count) {
    return registers_from(register_index(operand), count);
}

// The operands that are the first of several, which the table of opcodes cannot describe.
static void add_runs(const Instruction *at, Opcode opcode, Effects *effects) {
    unsigned layout = (unsigned)at->c;
    switch (opcode) {
        case OP_CLEAR: *effects = (Effects){.consumed = run_at(at->a, (unsigned)at->b)}; break;
        case OP_IMPORT:
        case OP_LOOK_OR_CELL: effects->written = run_at(at->a, 1); break;
        case OP_ENTER_HANDLER:
        case OP_SPLIT_GROUP:
        case OP_LOAD_METHOD: effects->written = run_at(at->a, 2); break;
        case OP_ENTER_WITH: effects->written = run_at(at->a, 4); break;
        case OP_FOR_START: effects->written = run_at(at->a, 3); break;
        case OP_LOAD_SUPER:
            effects->consumed = run_at(at->a, 3);
            effects->written = run_at(at->a, 1 + (at->b & 1));
            break;
        case OP_UNPACK_STARRED:
            effects->written =
                run_at(at->a, at->flags & FLAG_IMPLICIT ? layout : (layout & 0xff) + 1 + (layout >> 8));
            break;
        case OP_DELEGATE: effects->consumed = run_at(at->b, 2); break;
        case OP_LEAVE_HANDLER:
            effects->consumed = run_at(at->a, 2) & ~run_at(at->a, !!(at->flags & FLAG_IMPLICIT));
            break;
        case OP_CALL:
        case OP_CALL_KEYWORDS: effects->consumed |= run_at(at->b, at->flags & FLAG_WITH_SELF ? 2 : 0); break;
        default: break;
    }
}

Effects effects_of(Instruction *at) {
    Opcode opcode = generic_opcode(at->opcode);
    const OpcodeInfo *info = &opcode_info[opcode];
    const uint8_t kinds[] = {info->a, info->b, info->c};
    const int32_t operands[] = {at->a, at->b, at->c}, *list = (const int32_t *)(at + 1 + info->cache_units);
    Effects effects = {0};
    for (unsigned i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i] == OPERAND_W) effects.written |= run_at(operands[i], 1);
        if (kinds[i] == OPERAND_R && (at->flags & (CONSUME_A << i)))
            effects.consumed |= run_at(operands[i], 1);
        if (kinds[i] == OPERAND_J) effects.target = jump_by(at, operands[i]);
    }
    for (int32_t i = 0; info->c >= OPERAND_L && i < at->c; i++) {
        if (info->c == OPERAND_M) effects.written |= run_at(list[i], 1);
        if (info->c == OPERAND_L && (list[i] & LIST_CONSUME)) effects.consumed |= run_at(list[i], 1);
    }
    add_runs(at, opcode, &effects);
    effects.goes_on = opcode != OP_JUMP && opcode != OP_LOOP && opcode != OP_FOR_START &&
                      opcode != OP_RETURN && opcode != OP_RAISE && opcode != OP_RERAISE;
    return effects;
}

#define FOR_EACH_INSTRUCTION(at, body)                                                                  \
    for (Instruction *at = (body)->instructions; at < (body)->instructions + (body)->instruction_units; \
         at += at->units)

static void reach(Site *site) {
    site->flags |= site->flags & SITE_IS_REACHED ? SITE_IS_MERGE : SITE_IS_REACHED;
}

void find_merges(const CodeBody *body, NativeBody *native) {
    reach(native->sites);
    FOR_EACH_INSTRUCTION(at, body) {
        Site *site = &native->sites[at - body->instructions];
        Effects effects = effects_of(at);
        if (effects.goes_on && at + at->units < body->instructions + body->instruction_units)
            reach(site + at->units);
        if (!effects.target) continue;
        Site *target = site + (effects.target - at);
        reach(target);
        if (target > site) continue;
        // A `for` loop is entered at its test, which is at the bottom.
        (at->opcode == OP_FOR_NEXT ? site : target)->flags |= SITE_IS_MERGE | SITE_IS_LOOP;
        native->has_loops = true;
    }
}

static bool flow_into(RegisterSet *live, RegisterSet more) {
    RegisterSet before = *live;
    *live |= more;
    return *live != before;
}

// One pass over the instructions. Returns whether a backward jump has changed anything.
static bool propagate(const CodeBody *body, RegisterSet *live) {
    bool has_changed = false;
    FOR_EACH_INSTRUCTION(at, body) {
        RegisterSet *here = &live[at - body->instructions];
        Effects effects = effects_of(at);
        RegisterSet after = (*here & ~effects.consumed) | effects.written;
        if (effects.target)
            has_changed |= flow_into(here + (effects.target - at), after) && effects.target <= at;
        if (at->opcode == OP_FOR_NEXT) after = *here & ~run_at(at->b, 3);
        if (effects.goes_on) flow_into(here + at->units, after);
    }
    return has_changed;
}

RegisterSet live_registers(Thread *t, const Code *code, const Instruction *at) {
    const CodeBody *body = code->body;
    if (at == body->instructions && !(site_of(code, at)->flags & SITE_IS_MERGE)) {
        unsigned collectors = !!(code->flags & CODE_VARARGS) + !!(code->flags & CODE_VARKEYWORDS);
        return registers_from(0, code->argument_count + code->keyword_only_count + collectors);
    }
    SCOPED_MEMORY RegisterSet *live = memory_allocate_zeroed(t, (body->instruction_units + 1) * sizeof *live);
    if (!live) return ~(RegisterSet)0;
    for (uint32_t i = 0; i < body->handler_count; i++) {
        live[body->handlers[i].target] |= registers_from(0, body->handlers[i].target_register + 1);
    }
    while (propagate(body, live)) continue;
    return live[at - body->instructions] | registers_from(0, body->local_count);
}
