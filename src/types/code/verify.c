// Proves that code from outside the compiler cannot harm the interpreter.
//
// First each instruction's operands are checked alone. Then facts about the registers flow along every jump
// and handler until they settle, and each instruction must find what its handler takes for granted. Code that
// passes may still leak an object. Rare instructions check their operands as they run.
#include "types/builtin_types.h"
#include "types/code/facts.h"

typedef struct Place {
    bool is_start, is_join, is_reached, is_pending;
    Fact *facts;  // Of a join.
} Place;

typedef struct Verifier {
    Thread *t;
    const Code *code;
    const CodeBody *body;
    Place *places;  // One for each unit.
    Fact *facts;    // At the instruction in hand.
    uint32_t first_pending;
    const char *fault;
} Verifier;

static bool require(Verifier *v, bool condition, const char *fault) {
    if (!condition && !v->fault) v->fault = fault;
    return condition;
}

// ---- Each instruction alone

static uint32_t starred_width(const Instruction *at) {
    uint32_t layout = (uint32_t)at->c;
    return at->flags & FLAG_IMPLICIT ? MAX(layout, 1) : (layout & 0xff) + 1 + (layout >> 8);
}

// How many temporaries an X operand stands for.
static uint32_t group_width(const Instruction *at) {
    switch (at->opcode) {
        case OP_LOOK_OR_CELL:
        case OP_IMPORT: return 1;
        case OP_LOAD_SUPER:
        case OP_FOR_START:
        case OP_FOR_NEXT: return 3;
        case OP_ENTER_WITH: return 4;
        case OP_UNPACK_STARRED: return starred_width(at);
        default: return 2;
    }
}

static bool are_temporaries(const Verifier *v, int32_t operand, uint32_t count) {
    return register_index(operand) >= v->body->local_count &&
           (uint64_t)register_index(operand) + count <= v->body->owned_count;
}

static void check_jump(Verifier *v, const Instruction *at, int32_t distance) {
    ptrdiff_t target = at - v->body->instructions + distance / (ptrdiff_t)sizeof *at;
    bool polls = at->opcode == OP_LOOP || at->opcode == OP_FOR_NEXT;
    if (require(v, target >= 0 && target < v->body->instruction_units && (polls || distance > 0),
                "a jump is out of bounds"))
        v->places[target].is_join = true;
}

static void check_operand(Verifier *v, const Instruction *at, OperandKind kind, int32_t operand,
                          bool is_consumed) {
    const CodeBody *body = v->body;
    bool is_sound = !is_consumed;
    switch (kind) {
        case OPERAND_R: is_sound = !is_consumed || are_temporaries(v, operand, 1); break;
        case OPERAND_W: is_sound &= register_index(operand) < body->owned_count; break;
        case OPERAND_X: is_sound &= are_temporaries(v, operand, group_width(at)); break;
        case OPERAND_K: is_sound = (uint32_t)operand < tuple_length(body->constants); break;
        case OPERAND_N: is_sound = (uint32_t)operand < tuple_length(body->names); break;
        case OPERAND_F: is_sound = (uint32_t)operand < v->code->free_count; break;
        case OPERAND_J: check_jump(v, at, operand); break;
        default: is_sound = operand >= 0;
    }
    require(v, is_sound, "an operand is out of bounds");
}

static bool has_self(const Instruction *at) {
    return (at->opcode == OP_CALL || at->opcode == OP_CALL_KEYWORDS) && (at->flags & FLAG_WITH_SELF);
}

static bool has_sound_counts(const Verifier *v, const Instruction *at) {
#define AS_ARITY(name, count) count,
    static const uint8_t arities[] = {INTRINSICS(AS_ARITY)};
    if (has_self(at) && !are_temporaries(v, at->b, 2)) return false;
    switch (at->opcode) {
        case OP_CLEAR: return register_index(at->a) + (uint64_t)at->b <= v->body->owned_count;
        case OP_GET_SLICE: return at->c == 2;
        case OP_BUILD_DICT: return at->c % 2 == 0;
        case OP_CALL_KEYWORDS: return at->c > 0;
        case OP_CALL_SPREAD: return at->c == 1 || at->c == 2;
        case OP_RAISE: return at->c <= 2;
        case OP_SET_FUNCTION: return at->c <= PART_TYPE_PARAMETERS;
        case OP_INTRINSIC: return at->b < INTRINSIC_COUNT && at->c == arities[at->b];
        case OP_CHECK_BOUND: return register_index(at->a) < v->body->owned_count && !(at->flags & CONSUME_A);
        case OP_MAKE_FUNCTION: {
            Value code = tuple_peek(v->body->constants, (size_t)at->b);
            return is_code(code) &&
                   (uint32_t)at->c == (at->flags & FLAG_IMPLICIT ? 1 : as_code(code)->free_count);
        }
        default: return true;
    }
}

// A source may be the first register of the result, but then it is not consumed; it may not be a later one.
static bool is_apart_from_result(const Instruction *at, int32_t source, bool is_consumed) {
    const OpcodeInfo *info = &opcode_info[at->opcode];
    if (at->opcode == OP_YIELD || (info->a != OPERAND_W && info->a != OPERAND_X)) return true;
    if (source == at->a) return !is_consumed;
    return info->a == OPERAND_W || source < at->a ||
           register_index(source) - register_index(at->a) >= group_width(at);
}

static void check_instruction(Verifier *v, const Instruction *at) {
    const OpcodeInfo *info = &opcode_info[at->opcode];
    check_operand(v, at, info->a, at->a, at->flags & CONSUME_A);
    check_operand(v, at, info->b, at->b, at->flags & CONSUME_B);
    check_operand(v, at, info->c, at->c, at->flags & CONSUME_C);
    for (int32_t i = 0; has_operand_list(info) && i < at->c; i++) {
        int32_t entry = fresh_operand_list(at)[i];
        check_operand(v, at, info->c == OPERAND_L ? OPERAND_R : OPERAND_W, entry & ~LIST_CONSUME,
                      entry & LIST_CONSUME);
    }
    if (v->fault) return;
    require(v, has_sound_counts(v, at), "an instruction has the wrong count of operands");
    require(v,
            (info->b != OPERAND_R || is_apart_from_result(at, at->b, at->flags & CONSUME_B)) &&
                (info->c != OPERAND_R || is_apart_from_result(at, at->c, at->flags & CONSUME_C)),
            "operands overlap");
}

// The first unit that may be jumped to or guarded: in a generator, the one after its MAKE_GENERATOR.
static uint32_t check_prologue(Verifier *v) {
    uint32_t kind = v->code->flags & CODE_RESUMABLE, unit = 0;
    if (!kind) return 0;
    while (unit + 1 < v->body->instruction_units && v->body->instructions[unit].opcode == OP_MAKE_CELL)
        unit++;
    require(v, (kind & (kind - 1)) == 0 && v->body->instructions[unit].opcode == OP_MAKE_GENERATOR,
            "its flags call it a generator");
    return unit + 1;
}

static void check_handler(Verifier *v, const Handler *handler, uint32_t body_start) {
    v->places[handler->target].is_join = true;
    require(v, handler->start >= body_start, "a handler is out of bounds");
    // Going back would make a loop, so it must come from an instruction that polls or cannot fail.
    for (uint32_t unit = MAX(handler->start, handler->target); unit < handler->end; unit++) {
        unsigned opcode = v->body->instructions[unit].opcode;
        require(v, !v->places[unit].is_start || opcode == OP_LOOP || opcode == OP_RETURN,
                "a handler goes backwards");
    }
}

static void check_layout(Verifier *v) {
    const CodeBody *body = v->body;
    uint32_t body_start = check_prologue(v);
    for (uint32_t unit = 0; unit < body->instruction_units; unit += body->instructions[unit].units) {
        const Instruction *at = &body->instructions[unit];
        v->places[unit].is_start = true;
        check_instruction(v, at);
        require(v, at->opcode != OP_MAKE_GENERATOR || unit + 1 == body_start,
                "it makes a generator out of place");
        require(v, body_start > 0 || (at->opcode != OP_YIELD && at->opcode != OP_DELEGATE),
                "it yields outside a generator");
    }
    for (uint32_t i = 0; i < body->handler_count; i++) check_handler(v, &body->handlers[i], body_start);
    for (uint32_t unit = 0; unit < body->instruction_units; unit++) {
        require(v, !v->places[unit].is_join || (v->places[unit].is_start && unit >= body_start),
                "a jump lands inside an instruction");
    }
}

// ---- Facts

static bool is_filled(Fact fact) {
    return fact != HOLDS_UNKNOWN && (fact < HOLDS_LOOP_INDEX || fact >= HOLDS_CONSTANT);
}

static Fact fact_of(const Verifier *v, int32_t operand) {
    uint32_t index = register_index(operand);
    return index < v->body->owned_count ? v->facts[index] : HOLDS_ANYTHING;
}

// Python code can put anything in a variable, unless that holds the cell it is meant to.
static Fact as_variable(Fact fact, bool is_cell) {
    return !is_filled(fact) ? HOLDS_UNKNOWN : fact == HOLDS_CELL && is_cell ? HOLDS_CELL : HOLDS_ANYTHING;
}

static void note(Verifier *v, int32_t operand, uint32_t offset, Fact fact) {
    uint32_t index = register_index(operand) + offset;
    v->facts[index] = index < v->body->local_count ? as_variable(fact, v->body->local_is_cell[index]) : fact;
}

static void expect(Verifier *v, int32_t operand, uint32_t offset, Holding wanted) {
    Fact fact = fact_of(v, operand + (int32_t)(offset * sizeof(Value)));
    require(v, wanted == HOLDS_ANYTHING ? is_filled(fact) : fact == wanted,
            "a register may not hold what an instruction needs");
}

static bool are_keyword_names(const Verifier *v, const Instruction *at) {
    int32_t operand = fresh_operand_list(at)[at->c - 1];
    Fact fact = fact_of(v, operand);
    Value names = fact >= HOLDS_CONSTANT ? tuple_peek(v->body->constants, fact - HOLDS_CONSTANT)
                                         : v->body->initial_registers[register_index(operand)];
    if (!names || !is_exact_tuple(names) || tuple_length(names) == 0 || tuple_length(names) >= (size_t)at->c)
        return false;
    for (size_t i = 0; i < tuple_length(names); i++) {
        if (!is_exact_str(tuple_peek(names, i))) return false;
    }
    return true;
}

static void check_needs(Verifier *v, const Instruction *at) {
    switch (at->opcode) {
        case OP_LOAD_CELL: return expect(v, at->b, 0, HOLDS_CELL);
        case OP_STORE_CELL:
        case OP_DELETE_CELL:
        case OP_LOOK_OR_CELL: return expect(v, at->a, 0, HOLDS_CELL);
        case OP_LIST_APPEND:
        case OP_LIST_EXTEND: return expect(v, at->a, 0, HOLDS_LIST);
        case OP_DICT_ADD:
        case OP_DICT_UPDATE:
        case OP_MERGE_KEYWORDS: return expect(v, at->a, 0, HOLDS_DICT);
        case OP_SET_FUNCTION: return expect(v, at->a, 0, HOLDS_FUNCTION);
        case OP_ENTER_HANDLER: return expect(v, at->a, 0, HOLDS_EXCEPTION);
        case OP_LEAVE_HANDLER: return expect(v, at->a, 1, HOLDS_SAVED_EXCEPTION);
        case OP_IMPORT:
        case OP_SPLIT_GROUP: return expect(v, at->a, 0, HOLDS_ANYTHING);
        case OP_DELEGATE: return expect(v, at->b, 0, HOLDS_ANYTHING);
        case OP_CALL_KEYWORDS:
            require(v, are_keyword_names(v, at), "a call has no names for its keywords");
            return;
        case OP_LOAD_SUPER:
            for (uint32_t i = 0; i < 3; i++) expect(v, at->a, i, HOLDS_ANYTHING);
            return;
        case OP_FOR_NEXT:
            for (uint32_t i = 0; i < 3; i++) expect(v, at->b, i, HOLDS_LOOP_SOURCE + i);
            return;
        case OP_MAKE_FUNCTION:
            for (int32_t i = 0; !(at->flags & FLAG_IMPLICIT) && i < at->c; i++)
                expect(v, fresh_operand_list(at)[i], 0, HOLDS_CELL);
            return;
        default: return;
    }
}

// What is consumed goes first, so that the same instruction cannot read it again.
static void take_inputs(Verifier *v, const Instruction *at) {
    const OpcodeInfo *info = &opcode_info[at->opcode];
    int32_t inputs[3 + LONGEST_LIST], count = 0;
    if (info->a == OPERAND_R && at->opcode != OP_CHECK_BOUND)
        inputs[count++] = at->a + !!(at->flags & CONSUME_A);
    if (info->b == OPERAND_R) inputs[count++] = at->b + (has_self(at) || (at->flags & CONSUME_B));
    if (info->c == OPERAND_R) inputs[count++] = at->c + !!(at->flags & CONSUME_C);
    for (int32_t i = 0; info->c == OPERAND_L && i < at->c; i++) inputs[count++] = fresh_operand_list(at)[i];
    if (has_self(at)) note(v, at->b, 1, HOLDS_UNKNOWN);
    for (int32_t i = 0; i < count; i++) {
        if (!(inputs[i] & LIST_CONSUME)) continue;
        expect(v, inputs[i], 0, HOLDS_ANYTHING);
        note(v, inputs[i], 0, HOLDS_UNKNOWN);
    }
    for (int32_t i = 0; i < count; i++) {
        if (!(inputs[i] & LIST_CONSUME)) expect(v, inputs[i], 0, HOLDS_ANYTHING);
    }
}

static void note_each(Verifier *v, int32_t first, uint32_t count, Fact fact) {
    for (uint32_t i = 0; i < count; i++) note(v, first, i, fact);
}

static void note_results(Verifier *v, const Instruction *at) {
    bool has_flag = at->flags & INSTRUCTION_FLAG;
    switch (at->opcode) {
        case OP_LOAD_CONSTANT: return note(v, at->a, 0, HOLDS_CONSTANT + (uint32_t)at->b);
        case OP_CLEAR: return note_each(v, at->a, (uint32_t)at->b, HOLDS_UNKNOWN);
        case OP_MAKE_CELL:
        case OP_LOAD_FREE_CELL: return note(v, at->a, 0, HOLDS_CELL);
        case OP_BUILD_LIST: return note(v, at->a, 0, HOLDS_LIST);
        case OP_BUILD_DICT: return note(v, at->a, 0, HOLDS_DICT);
        case OP_MAKE_FUNCTION: return note(v, at->a, 0, HOLDS_FUNCTION);
        case OP_ENTER_HANDLER: return note(v, at->a, 1, HOLDS_SAVED_EXCEPTION);
        case OP_LEAVE_HANDLER:
            return has_flag ? note(v, at->a, 1, HOLDS_UNKNOWN) : note_each(v, at->a, 2, HOLDS_UNKNOWN);
        case OP_SPLIT_GROUP: return note_each(v, at->a, 2, HOLDS_ANYTHING);
        case OP_UNPACK_STARRED:
            note(v, at->a, 0, HOLDS_UNKNOWN);
            return note_each(v, at->a, has_flag ? (uint32_t)at->c : starred_width(at), HOLDS_ANYTHING);
        case OP_UNPACK:
            for (int32_t i = 0; i < at->c; i++) note(v, fresh_operand_list(at)[i], 0, HOLDS_ANYTHING);
            return;
        case OP_FOR_START:
            for (uint32_t i = 0; i < 3; i++) note(v, at->a, i, HOLDS_LOOP_SOURCE + i);
            return;
        case OP_FOR_NEXT: return;
        case OP_YIELD: return has_flag ? (void)0 : note(v, at->a, 0, HOLDS_ANYTHING);
        case OP_DELEGATE: note_each(v, at->b, 2, HOLDS_UNKNOWN); break;
        case OP_LOAD_METHOD:
        case OP_LOAD_SUPER: note_each(v, at->a, group_width(at), HOLDS_UNKNOWN); break;
        case OP_ENTER_WITH:
            note_each(v, at->a, 4, HOLDS_UNKNOWN);
            note(v, at->a, 2, HOLDS_ANYTHING);
            break;
        case OP_CHECK_BOUND:
        case OP_LOOK_OR_CELL:
        case OP_IMPORT: break;
        default:
            if (opcode_info[at->opcode].a != OPERAND_W) return;
    }
    note(v, at->a, 0, HOLDS_ANYTHING);
}

// Facts from `first_cleared` on are dropped, and that register holds an exception.
static void flow_to(Verifier *v, size_t unit, uint32_t first_cleared) {
    Place *place = &v->places[unit];
    bool has_changed = !place->is_reached;
    for (uint32_t i = 0; i < v->body->owned_count; i++) {
        Fact fact = i < first_cleared    ? v->facts[i]
                    : i == first_cleared ? HOLDS_EXCEPTION
                                         : HOLDS_UNKNOWN,
             old = place->facts[i];
        if (place->is_reached && old != fact)
            fact = is_filled(old) && is_filled(fact) ? HOLDS_ANYTHING : HOLDS_UNKNOWN;
        has_changed |= fact != old;
        place->facts[i] = fact;
    }
    place->is_reached = true;
    place->is_pending |= has_changed;
    if (has_changed) v->first_pending = MIN(v->first_pending, (uint32_t)unit);
}

static void expose_scoped_names(Verifier *v, uint32_t unit) {
    for (uint32_t i = 0; i < v->body->scoped_name_count; i++) {
        const ScopedName *name = &v->body->scoped_names[i];
        if (unit >= name->start && unit < name->end)
            v->facts[name->register_index] = as_variable(v->facts[name->register_index], name->is_cell);
    }
}

// An instruction may fail before or after it has changed its registers.
static void follow_instruction(Verifier *v, uint32_t unit) {
    const Instruction *at = &v->body->instructions[unit];
    const Handler *handler = code_find_handler(v->body, unit);
    expose_scoped_names(v, unit);
    if (handler) flow_to(v, handler->target, handler->target_register);
    check_needs(v, at);
    take_inputs(v, at);
    if (handler) flow_to(v, handler->target, handler->target_register);
    note_results(v, at);
    ptrdiff_t distance;
    Fact old_item = at->opcode == OP_FOR_NEXT ? fact_of(v, at->a) : 0;
    if (at->opcode == OP_FOR_NEXT) note(v, at->a, 0, HOLDS_ANYTHING);
    if (handler) flow_to(v, handler->target, handler->target_register);
    if (fresh_jump_distance(at, &distance)) flow_to(v, (size_t)(unit + distance), UINT32_MAX);
    if (at->opcode != OP_FOR_NEXT) return;
    note(v, at->a, 0, old_item);
    note_each(v, at->b, 3, HOLDS_UNKNOWN);
}

static void follow_block(Verifier *v, uint32_t unit) {
    const CodeBody *body = v->body;
    v->places[unit].is_pending = false;
    memcpy(v->facts, v->places[unit].facts, body->owned_count * sizeof(Fact));
    while (!v->fault && poll_for_stop(v->t, 1 + (body->owned_count + body->scoped_name_count) / 16)) {
        follow_instruction(v, unit);
        if (!opcode_falls_through(body->instructions[unit].opcode)) return;
        unit += body->instructions[unit].units;
        if (!require(v, unit < body->instruction_units, "it runs off its end")) return;
        if (v->places[unit].is_join) return flow_to(v, unit, UINT32_MAX);
    }
}

static void settle_facts(Verifier *v, Fact *rows) {
    const CodeBody *body = v->body;
    v->facts = rows;
    for (uint32_t unit = 0; unit < body->instruction_units; unit++) {
        if (v->places[unit].is_join) v->places[unit].facts = rows += body->owned_count;
    }
    for (uint32_t i = 0; i < code_parameter_count(v->code); i++) v->facts[i] = HOLDS_ANYTHING;
    flow_to(v, 0, UINT32_MAX);
    while (v->first_pending < body->instruction_units && !v->fault && !error_pending(v->t)) {
        uint32_t unit = v->first_pending++;
        if (v->places[unit].is_pending) follow_block(v, unit);
    }
}

Fact *code_facts(Thread *t, const Code *code, const CodeBody *body, const uint32_t *units, size_t count) {
    SCOPED_MEMORY Place *places = memory_allocate_zeroed(t, body->instruction_units * sizeof(Place));
    if (!places) return NULL;
    Verifier v = {.t = t, .code = code, .body = body, .places = places};
    check_layout(&v);
    places[0].is_join = true;
    for (size_t i = 0; i < count; i++) places[units[i]].is_join = true;
    size_t row_count = 1, row_size = body->owned_count * sizeof(Fact);
    for (uint32_t unit = 0; unit < body->instruction_units; unit++) row_count += places[unit].is_join;
    SCOPED_MEMORY Fact *rows = v.fault ? NULL : memory_allocate_zeroed(t, array_size(1, row_count, row_size));
    if (rows) settle_facts(&v, rows);
    if (v.fault) raise_bad_code(t, v.fault);
    Fact *wanted = error_pending(t) ? NULL : memory_allocate(t, array_size(1, count, row_size));
    for (size_t i = 0; wanted && i < count; i++) {
        const Place *place = &places[units[i]];
        for (uint32_t j = 0; j < body->owned_count; j++)
            wanted[i * body->owned_count + j] = place->is_reached ? place->facts[j] : UINT32_MAX;
    }
    return wanted;
}

bool code_verify(Thread *t, const Code *code, const CodeBody *body) {
    SCOPED_MEMORY Fact *facts = code_facts(t, code, body, NULL, 0);
    return facts != NULL;
}
