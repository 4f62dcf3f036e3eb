// The assembler for x86-64 with the System V calling convention. It needs nothing beyond SSE2.
#include "jit/backend/assembler.h"

enum { RDX = 2, RSI = 6, RDI = 7, R8, R9 };
enum { SPARE = RDX };  // Carries a constant or an address that is too wide for its instruction.
enum { TWO_BYTE = 0x0f00, PREFIX_16 = 0x66, PREFIX_DOUBLE = 0xf2 };

const Reg argument_registers[MOST_ARGUMENT_REGISTERS] = {RDI, RSI, RDX, REG_B, R8, R9};

static void put(Assembler *a, uint64_t bytes, size_t count) {
    memcpy(a->writable + asm_here(a), &bytes, count);
    a->ends[a->section] += (CodeOffset)count;
}

static bool fits_8(int64_t n) { return n == (int8_t)n; }
static bool fits_32(int64_t n) { return n == (int32_t)n; }
static unsigned high_bit(Reg r) { return r != NO_REG && (r & 8); }
static bool is_float(Operand operand) {
    return operand.place == IN_REGISTER && is_float_register(operand.base);
}

static void put_place(Assembler *a, unsigned field, Operand place) {
    unsigned middle = (field & 7) << 3, base = place.base & 7;
    if (place.place == IN_REGISTER) return put(a, 0xc0 | middle | base, 1);
    // No instruction that reads a constant from the pool has more bytes after this.
    if (place.place == IN_POOL)
        return put(a, (middle | 5) | (uint64_t)(place.value - (asm_here(a) + 5)) << 8, 5);
    unsigned index = (place.index == NO_REG ? 4U : place.index & 7U) << 3 | (unsigned)place.scale << 6;
    if (place.base == NO_REG) return put(a, (middle | 4) | (index | 5) << 8 | (uint64_t)place.value << 16, 6);

    unsigned mode = place.value == 0 && base != 5 ? 0 : fits_8(place.value) ? 0x40 : 0x80;
    if (place.index == NO_REG && base != 4) {
        put(a, mode | middle | base, 1);
    } else {
        put(a, (mode | middle | 4) | (index | base) << 8, 2);
    }
    if (mode) put(a, (uint64_t)place.value, mode == 0x40 ? 1 : 4);
}

static void load_constant(Assembler *a, Reg to, int64_t value);

// `field` is a register, or more bits of the opcode.
static void encode(Assembler *a, unsigned prefix, size_t size, unsigned opcode, unsigned field,
                   Operand place) {
    if (place.place == IN_MEMORY && !fits_32(place.value)) {
        load_constant(a, SPARE, place.value);
        place = word_at(SPARE, 0);
    }
    if (prefix || size == 2) put(a, prefix ? prefix : PREFIX_16, 1);
    unsigned rex =
        (size == 8) << 3 | high_bit((Reg)field) << 2 | high_bit(place.index) << 1 | high_bit(place.base);
    // Only the low bytes of the first four registers have names without a prefix.
    bool needs_prefix = size == 1 && (field >= 4 || (place.place == IN_REGISTER && place.base >= 4));
    if (rex || needs_prefix) put(a, 0x40 | rex, 1);
    if (opcode & TWO_BYTE) put(a, 0x0f, 1);
    put(a, opcode, 1);
    put_place(a, field, place);
}

// Most opcodes come in pairs, of which the first works on bytes.
static void encode_sized(Assembler *a, unsigned byte_opcode, unsigned field, Operand place) {
    encode(a, 0, place.size, byte_opcode + (place.size > 1), field, place);
}

static void load_constant(Assembler *a, Reg to, int64_t value) {
    if (value < 0 && fits_32(value)) {
        encode(a, 0, 8, 0xc7, 0, reg(to));
        return put(a, (uint64_t)value, 4);
    }
    bool is_wide = value != (uint32_t)value;
    if (is_wide || high_bit(to)) put(a, 0x40 | (unsigned)is_wide << 3 | high_bit(to), 1);
    put(a, 0xb8 | (to & 7), 1);
    put(a, (uint64_t)value, is_wide ? 8 : 4);
}

// Puts a constant that cannot go in the instruction into a register that `other` does not need.
static Operand narrowed(Assembler *a, Operand constant, Operand other) {
    if (constant.place != IN_CODE || fits_32(constant.value) || other.size < 8) return constant;
    assert(other.place != IN_MEMORY || fits_32(other.value));
    load_constant(a, SPARE, constant.value);
    return reg(SPARE);
}

// A constant in memory. Each takes 16 bytes, as the bitwise operations on floats require.
static Operand pooled(Assembler *a, int64_t value) {
    CodeOffset *known = &a->recent_constants[((uint64_t)value * UINT64_C(0x9e3779b97f4a7c15) >> 32) %
                                             COUNT_OF(a->recent_constants)];
    if (!*known || memcmp(a->writable + *known, &value, sizeof value) != 0) {
        *known = a->ends[SECTION_CONSTANTS];
        memcpy(a->writable + *known, &value, sizeof value);
        a->ends[SECTION_CONSTANTS] += 16;
    }
    return (Operand){IN_POOL, 8, NO_REG, NO_REG, 0, *known};
}

static void move_float(Assembler *a, Operand to, Operand from) {
    if (from.place == IN_CODE) {
        if (from.value == 0) return encode(a, 0, 4, TWO_BYTE | FLOAT_XOR, to.base, to);
        from = pooled(a, from.value);
    }
    if (!is_float(to)) return encode(a, PREFIX_16, 8, TWO_BYTE | 0x7e, from.base, to);
    if (is_float(from)) return encode(a, 0, 4, TWO_BYTE | 0x28, to.base, from);
    encode(a, PREFIX_16, 8, TWO_BYTE | 0x6e, to.base, from);
}

void asm_move(Assembler *a, Operand to, Operand from) {
    if (to.place == IN_REGISTER && from.place == IN_REGISTER && to.base == from.base) return;
    if (is_float(to) || is_float(from)) return move_float(a, to, from);
    if (to.place == IN_REGISTER) {
        if (from.place == IN_CODE) return load_constant(a, to.base, from.value);
        if (from.size < 4) return encode(a, 0, 8, TWO_BYTE | (0xb5U + from.size), to.base, from);
        return encode_sized(a, 0x8a, to.base, from);
    }
    from = narrowed(a, from, to);
    if (from.place == IN_REGISTER) return encode_sized(a, 0x88, from.base, to);
    encode_sized(a, 0xc6, 0, to);
    put(a, (uint64_t)from.value, MIN(to.size, 4U));
}

void asm_move_if(Assembler *a, Condition condition, Reg to, Reg from) {
    encode(a, 0, 8, TWO_BYTE | 0x40 | condition, to, reg(from));
}

void asm_address(Assembler *a, Reg to, Operand memory) { encode(a, 0, 8, 0x8d, to, memory); }

void asm_copy_pair(Assembler *a, Operand to, Operand from) {
    encode(a, 0, 4, TWO_BYTE | 0x10, REG_FLOAT_A, from);
    encode(a, 0, 4, TWO_BYTE | 0x11, REG_FLOAT_A, to);
}

void asm_compute(Assembler *a, Operation operation, Operand target, Operand source) {
    if (target.place == IN_REGISTER && target.size == 8 && source.place == IN_CODE &&
        !fits_32(source.value) && operation != DO_COMPARE)
        return encode_sized(a, operation * 8 + 2, target.base, pooled(a, source.value));
    source = narrowed(a, source, target);
    if (source.place == IN_REGISTER) return encode_sized(a, operation * 8, source.base, target);
    if (source.place == IN_MEMORY) return encode_sized(a, operation * 8 + 2, target.base, source);
    bool is_short = target.size > 1 && fits_8(source.value);
    encode_sized(a, is_short ? 0x82 : 0x80, operation, target);
    put(a, (uint64_t)source.value, is_short ? 1 : MIN(target.size, 4U));
}

void asm_test(Assembler *a, Operand left, Operand mask) {
    mask = narrowed(a, mask, left);
    if (mask.place == IN_REGISTER) return encode_sized(a, 0x84, mask.base, left);
    if (mask.value == (uint8_t)mask.value) left.size = 1;
    encode_sized(a, 0xf6, 0, left);
    put(a, (uint64_t)mask.value, MIN(left.size, 4U));
}

void asm_multiply(Assembler *a, Reg target, Operand source) {
    source = narrowed(a, source, reg(target));
    if (source.place != IN_CODE) return encode(a, 0, 8, TWO_BYTE | 0xaf, target, source);
    encode(a, 0, 8, 0x69, target, reg(target));
    put(a, (uint64_t)source.value, 4);
}

void asm_multiply_high(Assembler *a, Reg target, uint64_t factor) {
    load_constant(a, REG_A, (int64_t)factor);
    encode(a, 0, 8, 0xf7, 4, reg(target));
    asm_move(a, reg(target), reg(RDX));
}

void asm_shift(Assembler *a, Shift shift, Reg target, Operand count) {
    if (count.place != IN_CODE) asm_move(a, reg(REG_B), count);
    encode(a, 0, 8, count.place == IN_CODE ? 0xc1 : 0xd3, shift, reg(target));
    if (count.place == IN_CODE) put(a, (uint64_t)count.value, 1);
}

void asm_divide(Assembler *a, Reg divisor, Reg remainder) {
    put(a, 0x9948, 2);  // cqo
    encode(a, 0, 8, 0xf7, 7, reg(divisor));
    asm_move(a, reg(remainder), reg(RDX));
}

void asm_compute_float(Assembler *a, FloatOperation operation, Reg target, Operand source) {
    bool is_bitwise = operation == FLOAT_AND || operation == FLOAT_XOR;
    encode(a, is_bitwise ? PREFIX_16 : PREFIX_DOUBLE, 4, TWO_BYTE | operation, target,
           source.place == IN_CODE ? pooled(a, source.value) : source);
}

void asm_compare_floats(Assembler *a, Reg left, Reg right) {
    encode(a, PREFIX_16, 4, TWO_BYTE | 0x2e, left, reg(right));
}

void asm_int_to_float(Assembler *a, Reg to, Reg from) {
    asm_move(a, reg(to), imm(0));  // The conversion would otherwise wait for the old value.
    encode(a, PREFIX_DOUBLE, 8, TWO_BYTE | 0x2a, to, reg(from));
}

void asm_float_to_int(Assembler *a, Reg to, Reg from) {
    encode(a, PREFIX_DOUBLE, 8, TWO_BYTE | 0x2c, to, reg(from));
}

CodeOffset asm_jump(Assembler *a, Condition condition) {
    put(a, condition == ALWAYS ? 0xe9 : 0x800f | condition << 8,
        condition == ALWAYS ? JUMP_SIZE : JUMP_SIZE + 1);
    return asm_here(a);
}

CodeOffset asm_code_address(Assembler *a, Reg to) {
    put(a, (0x48 | high_bit(to) << 2) | 0x8d00 | ((to & 7U) << 3 | 5) << 16, 7);
    return asm_here(a);
}

void asm_aim(Assembler *a, CodeOffset jump, CodeOffset target) {
    uint32_t distance = target - jump;
    memcpy(a->writable + jump - sizeof distance, &distance, sizeof distance);
}

void asm_invert(Assembler *a, CodeOffset jump) { a->writable[jump - JUMP_SIZE] ^= 1; }
void asm_jump_through(Assembler *a, Operand target) { encode(a, 0, 4, 0xff, 4, target); }

CodeOffset asm_skip(Assembler *a, Condition condition) {
    put(a, condition == ALWAYS ? 0xeb : 0x70 | condition, 2);
    return asm_here(a);
}

void asm_end_skip(Assembler *a, CodeOffset skip) {
    assert(fits_8(asm_here(a) - skip));
    a->writable[skip - 1] = (uint8_t)(asm_here(a) - skip);
}

void asm_call(Assembler *a, const void *function) {
    int64_t distance = (int64_t)((uintptr_t)function - (uintptr_t)(a->executable + asm_here(a) + JUMP_SIZE));
    if (fits_32(distance)) return put(a, 0xe8 | (uint64_t)distance << 8, JUMP_SIZE);
    asm_move(a, reg(REG_A), WORD(function));
    encode(a, 0, 4, 0xff, 2, reg(REG_A));
}

void asm_call_routine(Assembler *a, CodeOffset routine) { asm_call(a, a->executable + routine); }

void asm_replace_call_with_jump(Assembler *a, CodeOffset call, CodeOffset target) {
    a->writable[call] = 0xe9;
    asm_aim(a, call + JUMP_SIZE, target);
}

// ---- Routines

static const Reg kept_for_caller[] = {REG_FRAME, REG_STACK, 12, 13, REG_THREAD, 15};
_Static_assert(sizeof(Activation) % 16 == 8, "with six pushes and a return address, the stack stays aligned");

static void push_or_pop(Assembler *a, unsigned opcode, Reg r) {
    if (high_bit(r)) put(a, 0x41, 1);
    put(a, opcode | (r & 7), 1);
}

static void put_return(Assembler *a) { put(a, 0xc3, 1); }

CodeOffset asm_enter_routine(Assembler *a) {
    CodeOffset start = asm_here(a);
    for (size_t i = 0; i < COUNT_OF(kept_for_caller); i++) push_or_pop(a, 0x50, kept_for_caller[i]);
    asm_add(a, reg(REG_NATIVE_STACK), -(int64_t)sizeof(Activation));
    asm_move(a, reg(REG_THREAD), reg(RDI));
    asm_move(a, reg(REG_A), reg(RSI));
    asm_move(a, FIELD(REG_NATIVE_STACK, Activation, owner), reg(RDX));
    return start;
}

CodeOffset asm_leave_routine(Assembler *a) {
    CodeOffset start = asm_here(a);
    asm_add(a, reg(REG_NATIVE_STACK), sizeof(Activation));
    for (size_t i = COUNT_OF(kept_for_caller); i-- > 0;) push_or_pop(a, 0x58, kept_for_caller[i]);
    put_return(a);
    return start;
}

// Saves or restores `registers`, each in its place in a Suspension.
static void transfer(Assembler *a, uint32_t registers, bool saves) {
    const int64_t size = offsetof(Suspension, resume);
    if (saves) asm_add(a, reg(REG_NATIVE_STACK), -size);
    for (int r = 0; r < REG_COUNT; r++) {
        if (!(registers & register_bit(r))) continue;
        Operand place = word_at(REG_NATIVE_STACK, r * (int64_t)sizeof(uint64_t));
        asm_move(a, saves ? place : reg(r), saves ? reg(r) : place);
    }
    if (!saves) asm_add(a, reg(REG_NATIVE_STACK), size);
}

CodeOffset asm_stub_routine(Assembler *a, const void *handler) {
    CodeOffset start = asm_here(a);
    uint32_t registers = WORD_REGISTERS | FLOAT_REGISTERS | register_bit(REG_A) | register_bit(REG_B);
    transfer(a, registers, true);
    asm_move(a, reg(RDI), reg(REG_THREAD));
    asm_move(a, reg(RSI), reg(REG_NATIVE_STACK));
    asm_call(a, handler);
    transfer(a, registers, false);
    put_return(a);
    return start;
}

CodeOffset asm_preserving_routine(Assembler *a, bool keeps_floats) {
    CodeOffset start = asm_here(a);
    uint32_t registers = (WORD_REGISTERS & ~PRESERVED_REGISTERS) | (keeps_floats ? FLOAT_REGISTERS : 0);
    transfer(a, registers, true);
    asm_move(a, reg(RDI), reg(REG_THREAD));
    asm_move(a, reg(RSI), reg(REG_B));
    encode(a, 0, 4, 0xff, 2, reg(REG_A));
    transfer(a, registers, false);
    put_return(a);
    return start;
}
