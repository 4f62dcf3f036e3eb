// From packed sections to a CodeBody, which is one allocation.
//
// Any bytes can be unpacked safely, and every register that comes out is in the frame. Whether the result
// is safe to run is for verify.c to say.
#include "model/upcalls.h"
#include "types/builtin_types.h"
#include "types/code/parts.h"

#define AS_OPCODE_INFO(name, a, b, c, cache_units) \
    [OP_##name] = {#name, OPERAND_##a, OPERAND_##b, OPERAND_##c, cache_units},
const OpcodeInfo opcode_info[OP_COUNT] = {OPCODES(AS_OPCODE_INFO)};

enum { SMALLEST_HANDLER = 4, SMALLEST_SCOPED_NAME = 5, REGISTER_SLACK = 16 };

bool fresh_jump_distance(const Instruction *instruction, ptrdiff_t *distance) {
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    *distance = (info->a == OPERAND_J ? instruction->a : instruction->c) / (ptrdiff_t)sizeof(Instruction);
    return info->a == OPERAND_J || info->c == OPERAND_J;
}

typedef struct Unpacker {
    Reader in;
    uint32_t first[BANK_COUNT], count[BANK_COUNT];  // The registers of each bank.
} Unpacker;

// An offset from the frame, with LIST_CONSUME.
static ALWAYS_INLINE int32_t unpack_register(Unpacker *u) {
    uint64_t packed = read_number(&u->in);
    Bank bank = (packed >> 1) % BANK_COUNT;
    uint64_t index = packed >> REGISTER_SHIFT;
    if (unlikely(index >= u->count[bank])) reader_fail(&u->in);
    return (int32_t)(FRAME_HEADER_SIZE + (u->first[bank] + index) * sizeof(Value) +
                     (packed & REGISTER_CONSUMED));
}

static ALWAYS_INLINE int32_t unpack_operand(Unpacker *u, OperandKind kind, uint8_t *flags, int consume_flag) {
    if (kind == OPERAND__) return 0;
    if (kind == OPERAND_J) return (int32_t)((uint64_t)read_signed(&u->in) * sizeof(Instruction));
    if (kind > OPERAND_X) return (int32_t)read_number(&u->in);
    int32_t operand = unpack_register(u);
    if (operand & LIST_CONSUME) *flags |= consume_flag;
    return operand & ~LIST_CONSUME;
}

static bool unpack_instructions(Unpacker u, Instruction *at, const Instruction *end) {
    while (at < end && !u.in.failed) {
        uint32_t head = read_bounded(&u.in, 2 * OP_COUNT - 1);
        const OpcodeInfo *info = &opcode_info[head >> 1];
        uint8_t flags = head & 1 ? INSTRUCTION_FLAG : 0;
        at->opcode = (uint16_t)(head >> 1);
        at->a = unpack_operand(&u, info->a, &flags, CONSUME_A);
        at->b = unpack_operand(&u, info->b, &flags, CONSUME_B);
        at->c = unpack_operand(&u, info->c, &flags, CONSUME_C);
        at->flags = flags;
        uint32_t length = has_operand_list(info) ? (uint32_t)at->c : 0;
        at->units = (uint8_t)instruction_units(info, length);
        if (length > LONGEST_LIST || at->units > end - at) return false;
        int32_t *list = (int32_t *)(at + 1 + info->cache_units);
        for (uint32_t i = 0; i < length; i++) list[i] = unpack_register(&u);
        at += at->units;
    }
    return !u.in.failed;
}

static uint32_t unpack_temporary(const Unpacker *u, Reader *in) {
    uint32_t index = read_bounded(in, MOST_REGISTERS);
    if (index >= u->count[BANK_TEMPORARY]) reader_fail(in);
    return u->first[BANK_TEMPORARY] + index;
}

static bool unpack_handlers(const Unpacker *u, Reader in, CodeBody *body, Handler *handlers) {
    uint32_t end = 0;
    for (uint32_t i = 0; i < body->handler_count; i++) {
        handlers[i].start = end + read_bounded(&in, body->instruction_units - end);
        handlers[i].end = end =
            handlers[i].start + read_bounded(&in, body->instruction_units - handlers[i].start);
        handlers[i].target = read_bounded(&in, body->instruction_units - 1);
        handlers[i].target_register = unpack_temporary(u, &in);
    }
    body->handlers = handlers;
    return !in.failed;
}

static void unpack_scoped_names(Unpacker *u, CodeBody *body, ScopedName *names) {
    for (uint32_t i = 0; i < body->scoped_name_count; i++) {
        names[i].start = read_bounded(&u->in, body->instruction_units);
        names[i].end = read_bounded(&u->in, body->instruction_units);
        names[i].register_index = unpack_temporary(u, &u->in);
        names[i].name_index = read_bounded(&u->in, UINT32_MAX);
        names[i].is_cell = read_number(&u->in);
        if (names[i].name_index >= tuple_length(body->names)) reader_fail(&u->in);
    }
    body->scoped_names = names;
}

static void unpack_constant_registers(Unpacker *u, CodeBody *body) {
    for (uint32_t i = body->owned_count; i < body->register_count && !u->in.failed; i++) {
        uint64_t index = read_number(&u->in);
        if (index >= tuple_length(body->constants)) {
            reader_fail(&u->in);
        } else {
            body->initial_registers[i] = tuple_peek(body->constants, index);
        }
    }
}

static void lay_out_banks(Unpacker *u, const CodeSections *sections, uint32_t constant_count) {
    Span kinds = sections->local_kinds;
    uint32_t variable_count = 0;
    while (variable_count < kinds.size && kinds.data[variable_count] != LOCAL_CELL) variable_count++;
    u->count[BANK_VARIABLE] = variable_count;
    u->count[BANK_CELL] = (uint32_t)kinds.size - variable_count;
    u->count[BANK_TEMPORARY] = sections->temporary_count;
    u->count[BANK_CONSTANT] = constant_count;
    for (int bank = 1; bank < BANK_COUNT; bank++) u->first[bank] = u->first[bank - 1] + u->count[bank - 1];
}

// Takes over `tables` when it succeeds.
static CodeBody *unpack_body(Thread *t, const Code *code, const CodeTables *tables) {
    CodeSections sections = code_sections(code);
    Unpacker u = {.in = reader_of(sections.program)};
    Reader handlers = reader_of(sections.handlers);
    bool is_simple = code_parameter_count(code) == code->argument_count;
    CodeBody head = {
        .local_count = (uint32_t)tuple_length(tables->local_names),
        .simple_arity = is_simple ? code->argument_count : UINT32_MAX,
        .constants = tables->constants,
        .names = tables->names,
        .local_names = tables->local_names,
        .free_names = tables->free_names,
        .local_is_cell = (const uint8_t *)sections.local_kinds.data,
    };
    head.instruction_units = read_bounded(&u.in, MIN(MOST_UNITS, sections.program.size));
    lay_out_banks(&u, &sections, read_bounded(&u.in, MIN(MOST_REGISTERS, sections.program.size)));
    head.scoped_name_count = read_bounded(&u.in, sections.program.size / SMALLEST_SCOPED_NAME);
    if (sections.handlers.size > 0) {
        head.handler_count = read_bounded(&handlers, sections.handlers.size / SMALLEST_HANDLER);
    }
    if (head.instruction_units == 0 || head.local_count != sections.local_kinds.size ||
        head.local_count > MOST_REGISTERS || code_parameter_count(code) > u.count[BANK_VARIABLE] ||
        code->free_count != tuple_length(tables->free_names)) {
        raise_bad_code(t, "its parts do not agree");
        return NULL;
    }
    head.owned_count = u.first[BANK_CONSTANT];
    head.register_count = head.owned_count + u.count[BANK_CONSTANT];
    head.frame_size = ALIGN_UP(FRAME_HEADER_SIZE + head.register_count * sizeof(Value), 16);

    size_t instructions_at = ALIGN_UP(sizeof head, sizeof(Instruction));
    size_t registers_at = instructions_at + head.instruction_units * sizeof(Instruction);
    size_t handlers_at = registers_at + head.frame_size - FRAME_HEADER_SIZE + REGISTER_SLACK;
    size_t scoped_names_at = handlers_at + head.handler_count * sizeof(Handler);
    char *memory = memory_allocate_zeroed(t, scoped_names_at + head.scoped_name_count * sizeof(ScopedName));
    if (!memory) return NULL;
    CodeBody *body = memcpy(memory, &head, sizeof head);
    body->instructions = (Instruction *)(memory + instructions_at);
    body->initial_registers = (Value *)(memory + registers_at);
    unpack_constant_registers(&u, body);
    unpack_scoped_names(&u, body, (ScopedName *)(memory + scoped_names_at));
    if (unpack_handlers(&u, handlers, body, (Handler *)(memory + handlers_at)) &&
        unpack_instructions(u, body->instructions, body->instructions + body->instruction_units)) {
        return body;
    }
    memory_free(memory);
    raise_bad_code(t, "its instructions are damaged");
    return NULL;
}

CodeBody *code_fresh_body(Thread *t, Code *code) {
    CodeTables tables;
    CodeBody *body = code_load_tables(t, code, &tables) ? unpack_body(t, code, &tables) : NULL;
    if (!body) {
        code_tables_release(&tables);
    } else if (!code_is_trusted(code) && !code->body && !code_verify(t, code, body)) {
        code_body_free(body);
        return NULL;
    }
    return body;
}

CodeBody *code_unpack(Thread *t, Code *code) {
    CodeBody *body = code_fresh_body(t, code);
    // Making a frozenset polls, so another thread may have come first.
    if (code->body) {
        code_body_free(body);
        return body ? code->body : NULL;
    }
    if (!body) return NULL;
    body->code = code;
    body->link = &t->vm->code_bodies;
    body->next = *body->link;
    if (body->next) body->next->link = &body->next;
    code->body = *body->link = body;
    return !t->vm->monitoring || vm_watch_code(t, code) ? body : NULL;
}

void code_body_free(CodeBody *body) {
    if (!body) return;
    if (body->link) *body->link = body->next;
    if (body->next) body->next->link = body->link;
    code_tables_release(&(CodeTables){body->constants, body->names, body->local_names, body->free_names});
    memory_free(body->monitor);
    memory_free(body->outline);
    memory_free(body);
}

const Handler *code_find_handler(const CodeBody *body, size_t unit) {
    size_t low = 0, high = body->handler_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const Handler *handler = &body->handlers[middle];
        if (unit < handler->start) {
            high = middle;
        } else if (unit >= handler->end) {
            low = middle + 1;
        } else {
            return handler;
        }
    }
    return NULL;
}
