// What a code object is made of, for the files that build one or take one apart.
//
//     image    = flags, argument counts, free count, first line, qualname, name, sections, tables
//     sections = temporary count, then four blocks: program, handlers, positions, local kinds
//     tables   = constants, names, local names, free names
//     program  = unit count, the constants that get registers, scoped names, instructions
//
// `Code.image` starts at the sections. Code that was built from objects has no packed tables: its
// `image_owner` is a tuple that holds them.
#pragma once

#include "types/code.h"
#include "types/code/packing.h"

// A packed register is `index << REGISTER_SHIFT | bank << 1 | consumed`.
typedef enum { BANK_VARIABLE, BANK_CELL, BANK_TEMPORARY, BANK_CONSTANT, BANK_COUNT } Bank;
enum { REGISTER_CONSUMED = 1, REGISTER_SHIFT = 3 };

// Variables, which are `co_varnames`, come before the locals that are only cells.
typedef enum { LOCAL_VARIABLE, LOCAL_CELL, LOCAL_VARIABLE_AND_CELL } LocalKind;

enum {
    MOST_REGISTERS = 1 << 24,  // Of each bank.
    MOST_UNITS = 1 << 26,
    INSTRUCTION_FLAG = 8,  // The one flag that is packed with the opcode.
    OPERANDS_PER_UNIT = sizeof(Instruction) / sizeof(int32_t),
    CODE_RESUMABLE = CODE_GENERATOR | CODE_COROUTINE | CODE_ASYNC_GENERATOR,
};

typedef struct CodeSections {
    uint32_t temporary_count;
    Span program, handlers, positions, local_kinds;
} CodeSections;

// Four exact tuples; all but the first hold interned strs.
typedef struct CodeTables {
    Value constants, names, local_names, free_names;
} CodeTables;

// Everything is borrowed.
typedef struct CodeParts {
    uint32_t flags;
    uint32_t argument_count, positional_only_count, keyword_only_count;
    int first_line;
    Value name, qualname, filename;
    CodeSections sections;
    CodeTables tables;
} CodeParts;

// Code that is not trusted is verified when it is unpacked.
Value code_from_parts(Thread *t, const CodeParts *parts, bool is_trusted);
bool code_parts(Thread *t, Code *code, CodeParts *parts);
static inline bool code_is_trusted(const Code *code) { return !(code->header.flags & OBJECT_SPECIAL); }

CodeSections code_sections(const Code *code);
bool code_load_tables(Thread *t, const Code *code, CodeTables *tables);  // Owned, even on failure.
void code_tables_release(const CodeTables *tables);

static inline uint32_t code_parameter_count(const Code *code) {
    return code->argument_count + code->keyword_only_count + !!(code->flags & CODE_VARARGS) +
           !!(code->flags & CODE_VARKEYWORDS);
}

// A second body, whose instructions are as the compiler wrote them. NULL on failure.
CodeBody *code_fresh_body(Thread *t, Code *code);
void code_body_free(CodeBody *body);
const Handler *code_find_handler(const CodeBody *body, size_t unit);  // Or NULL.
bool code_verify(Thread *t, const Code *code, const CodeBody *body);
COLD Value raise_bad_code(Thread *t, const char *fault);

// Whether one constant can stand for the other: 1 is not 1.0, nor is 0.0 -0.0. -1 on failure.
int constants_match(Thread *t, Value a, Value b);
// Of a str constant: it may be used as a name, or is short enough to recur. Programs count on equal literals
// in one module being the same object.
bool is_worth_interning(Span text);

static inline bool has_operand_list(const OpcodeInfo *info) {
    return info->c == OPERAND_L || info->c == OPERAND_M;
}

static inline uint32_t instruction_units(const OpcodeInfo *info, uint32_t list_length) {
    return 1 + info->cache_units + (list_length + OPERANDS_PER_UNIT - 1) / OPERANDS_PER_UNIT;
}

// These two are for instructions that have not been specialised.
static inline const int32_t *fresh_operand_list(const Instruction *instruction) {
    return (const int32_t *)(instruction + 1 + opcode_info[instruction->opcode].cache_units);
}
// Where it may jump, in units from itself; or false.
bool fresh_jump_distance(const Instruction *instruction, ptrdiff_t *distance);

static inline uint32_t register_index(int32_t operand) {
    return ((uint32_t)operand - FRAME_HEADER_SIZE) / sizeof(Value);
}

// Whether the next instruction can run straight after this one.
static inline bool opcode_falls_through(Opcode opcode) {
    return opcode != OP_JUMP && opcode != OP_LOOP && opcode != OP_FOR_START && opcode != OP_RETURN &&
           opcode != OP_RAISE && opcode != OP_RERAISE;
}
