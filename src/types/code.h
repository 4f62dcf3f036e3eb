// Code objects.
//
// The compiler's output is an image: compact, position-independent bytes that can be read in place from
// the binary. A Code points into one and holds what making a function needs. The rest is unpacked at the
// first call into a CodeBody, whose instructions then specialise in place.
#pragma once

#include "model/protocols.h"
#include "types/opcodes.h"

// CPython's CO_* values.
enum {
    CODE_OPTIMIZED = 0x1,
    CODE_NEW_LOCALS = 0x2,
    CODE_VARARGS = 0x4,
    CODE_VARKEYWORDS = 0x8,
    CODE_NESTED = 0x10,
    CODE_GENERATOR = 0x20,
    CODE_COROUTINE = 0x80,
    CODE_ITERABLE_COROUTINE = 0x100,
    CODE_ASYNC_GENERATOR = 0x200,
    CODE_FUTURE_ANNOTATIONS = 0x1000000,
    CODE_HAS_DOCSTRING = 0x4000000,
    CODE_METHOD = 0x8000000,
};

// Registers follow a header of this many bytes. An unpacked register operand is an offset from the frame.
enum { FRAME_HEADER_SIZE = 64 };

// An exception in instructions [start, end) clears every temporary from `target_register` up, lands in
// that register, and goes on at `target`. Sorted, and not overlapping. Positions count Instruction units.
typedef struct Handler {
    uint32_t start, end, target;
    uint32_t target_register;
} Handler;

// A variable of an inlined comprehension: a temporary that has a name in instructions [start, end).
typedef struct ScopedName {
    uint32_t start, end;
    uint32_t register_index, name_index;  // The name is in `names`.
    bool is_cell;
} ScopedName;

// A frame's registers are its locals (parameters first, in CPython's order), its temporaries, and then
// copies of the constants that instructions use as operands, which are borrowed and never written.
typedef struct CodeBody {
    uint32_t frame_size;  // In bytes, header included; a multiple of 16.
    uint32_t local_count;
    uint32_t owned_count;  // Locals and temporaries.
    uint32_t register_count;
    // The count of positional parameters, if the function has no other kind; else UINT32_MAX.
    uint32_t simple_arity;
    Instruction *instructions;
    // A fresh frame's registers: zeros, then the constants. Readable up to `frame_size`, and 16 beyond.
    Value *initial_registers;

    Value constants, names;         // Tuples. Nested code objects are constants; names are interned.
    Value local_names, free_names;  // Tuples of interned strs.
    const uint8_t *local_is_cell;   // For each local: once MAKE_CELL has run, its register holds a cell.
    uint32_t instruction_units;
    uint32_t handler_count, scoped_name_count;
    const Handler *handlers;
    const ScopedName *scoped_names;
    struct CodeMonitor *monitor;  // NULL until instrumented.
    struct Outline *outline;      // NULL until a tool asks for offsets.
    struct NativeBody *native;    // NULL until the JIT compiles some of it.
    uint32_t heat;
    struct Code *code;  // Borrowed. This and the links of the VM's list are set once it is `code->body`.
    struct CodeBody *next, **link;
} CodeBody;

typedef struct Code {
    Object header;
    CodeBody *body;  // NULL until `code_body` is called.
    uint32_t flags;
    uint32_t argument_count, positional_only_count, keyword_only_count, free_count;
    int first_line;
    Value name, qualname, filename;
    Value image_owner;  // Keeps the image alive; VALUE_EMPTY for one in the binary.
    Span image;
    // The globals of its functions, not owned. If they do not all have the same, it is roaming.
    Value home;
    bool is_roaming, has_own_builtins;
} Code;

// Each is -1 where unknown. Columns count UTF-8 bytes.
typedef struct Position {
    int line, end_line, column, end_column;
} Position;

extern const Type code_type;

static inline bool is_code(Value v) { return is_exactly(v, &code_type); }
static inline Code *as_code(Value v) { return (Code *)v; }

CodeBody *code_unpack(Thread *t, Code *code);
// NULL on failure.
static inline CodeBody *code_body(Thread *t, Code *code) {
    return likely(code->body) ? code->body : code_unpack(t, code);
}

// `unit` is an instruction's index in `instructions`. Cannot fail.
Position code_position(const Code *code, size_t unit);
Value code_docstring(Thread *t, Code *code);  // Or None.
