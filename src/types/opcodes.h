// The instruction set, listed once for the compiler, the interpreter and the disassembler.
//
// Every local and temporary is at all times owned, empty or immediate. Writing a register releases what it
// held. Reading one borrows it, unless the operand is marked as consumed: the instruction then clears it on
// success. The compiler consumes each temporary at its last use, unless that instruction also overwrites
// it, so a dead temporary holds no object. Only CHECK_BOUND and CLEAR may read an empty register.
#pragma once

#include "model/value.h"

// An instruction is one unit, then its cache units, then its list of operands, four to a unit.
typedef struct Instruction {
    uint16_t opcode;
    uint8_t flags;
    uint8_t units;  // The whole length.
    int32_t a, b, c;
} Instruction;

enum {
    CONSUME_A = 1,
    CONSUME_B = 2,
    CONSUME_C = 4,
    FLAG_NEGATE = 8,     // Of a test: the opposite.
    FLAG_IN_PLACE = 8,   // Of a binary operator: `+=`.
    FLAG_WITH_SELF = 8,  // Of a call: r[b] and r[b+1] come from LOAD_METHOD, and both are consumed.
    FLAG_ASYNC = 8,
    FLAG_IMPLICIT = 8,
    // The upper four bits are the interpreter's.
};

enum {
    LIST_CONSUME = 1,   // Added to a register in an operand list.
    LONGEST_LIST = 64,  // Longer displays and calls are built in steps.
};

// What an operand is, and its unpacked form.
typedef enum {
    OPERAND__,  // Unused.
    OPERAND_W,  // A register that is written: an offset from the frame.
    OPERAND_R,  // A register that is read, and may be consumed.
    OPERAND_X,  // The first of some adjacent temporaries, used as the comment says.
    OPERAND_J,  // A jump: the distance in bytes from this instruction.
    OPERAND_K,  // An index into `constants`.
    OPERAND_N,  // An index into `names`.
    OPERAND_F,  // An index into the closure.
    OPERAND_I,  // A number.
    OPERAND_L,  // How many registers are in the list, all read.
    OPERAND_M,  // How many registers are in the list, all written, from first to last.
} OperandKind;

// clang-format off
// X(name, kind of a, kind of b, kind of c, cache units)
#define OPCODES(X)                                                                                              \
    /* Variables */                                                                                             \
    X(NOP,              _, _, _, 0) /* Keeps a line that has no other instruction */                            \
    X(MOVE,             W, R, _, 0)                                                                             \
    X(LOAD_CONSTANT,    W, K, _, 0)                                                                             \
    X(CLEAR,            W, I, _, 0) /* Empties b registers from a on */                                         \
    X(CHECK_BOUND,      R, _, N, 0) /* UnboundLocalError for name c if r[a] is empty */                         \
    X(MAKE_CELL,        W, _, _, 0) /* r[a] = a cell holding r[a], which may be empty */                        \
    X(LOAD_CELL,        W, R, N, 0) /* r[a] = what the cell r[b], named c, holds */                             \
    X(STORE_CELL,       R, R, _, 0) /* The cell r[a] holds r[b] */                                              \
    X(DELETE_CELL,      R, _, N, 0)                                                                             \
    X(LOAD_FREE,        W, F, _, 0)                                                                             \
    X(STORE_FREE,       F, R, _, 0)                                                                             \
    X(DELETE_FREE,      F, _, _, 0)                                                                             \
    X(LOAD_FREE_CELL,   W, F, _, 0) /* The cell itself */                                                       \
    X(LOAD_GLOBAL,      W, _, N, 1)                                                                             \
    X(STORE_GLOBAL,     _, R, N, 1)                                                                             \
    X(DELETE_GLOBAL,    _, _, N, 0)                                                                             \
    X(LOAD_NAME,        W, _, N, 1) /* The namespace, then globals, then builtins */                            \
    X(STORE_NAME,       _, R, N, 1)                                                                             \
    X(DELETE_NAME,      _, _, N, 0)                                                                             \
    X(LOAD_NAMESPACE,   W, _, _, 0)                                                                             \
    X(LOOK_OR_GLOBAL,   W, R, N, 0) /* Name c in the mapping r[b], else as LOAD_GLOBAL */                       \
    X(LOOK_OR_CELL,     X, R, N, 0) /* r[a] = name c in the mapping r[b], else what the cell r[a] holds */      \
    /* Attributes and items */                                                                                  \
    X(GET_ATTRIBUTE,    W, R, N, 1)                                                                             \
    X(SET_ATTRIBUTE,    R, R, N, 1) /* r[a].c = r[b] */                                                         \
    X(DELETE_ATTRIBUTE, R, _, N, 0)                                                                             \
    X(LOAD_METHOD,      X, R, N, 1) /* r[a] = r[b].c, r[a+1] = its self or empty. b may be a, unconsumed */     \
    X(LOAD_SUPER,       X, I, N, 1) /* super(r[a+1], r[a+2]).c, where r[a] is the global `super`; consumes */   \
                                    /* those. b: 1 = result as LOAD_METHOD, 2 = written `super()` */            \
    X(GET_ITEM,         W, R, R, 0)                                                                             \
    X(SET_ITEM,         R, R, R, 0) /* r[a][r[b]] = r[c] */                                                     \
    X(DELETE_ITEM,      R, R, _, 0)                                                                             \
    X(GET_SLICE,        W, R, L, 0) /* r[b][start:stop], from a list of those two */                            \
    /* Operators: r[a] = r[b] op r[c]. Binary ones are in the order of BinaryOperator */                        \
    X(ADD,              W, R, R, 0)                                                                             \
    X(SUBTRACT,         W, R, R, 0)                                                                             \
    X(MULTIPLY,         W, R, R, 0)                                                                             \
    X(DIVIDE,           W, R, R, 0)                                                                             \
    X(FLOOR_DIVIDE,     W, R, R, 0)                                                                             \
    X(MODULO,           W, R, R, 0)                                                                             \
    X(SHIFT_LEFT,       W, R, R, 0)                                                                             \
    X(SHIFT_RIGHT,      W, R, R, 0)                                                                             \
    X(AND,              W, R, R, 0)                                                                             \
    X(OR,               W, R, R, 0)                                                                             \
    X(XOR,              W, R, R, 0)                                                                             \
    X(MATMUL,           W, R, R, 0)                                                                             \
    X(POWER,            W, R, R, 0)                                                                             \
    X(NEGATE,           W, R, _, 0)                                                                             \
    X(PLUS,             W, R, _, 0)                                                                             \
    X(INVERT,           W, R, _, 0)                                                                             \
    X(NOT,              W, R, _, 0)                                                                             \
    X(LT,               W, R, R, 0) /* These six are in the order of Comparison */                              \
    X(LE,               W, R, R, 0)                                                                             \
    X(EQ,               W, R, R, 0)                                                                             \
    X(NE,               W, R, R, 0)                                                                             \
    X(GT,               W, R, R, 0)                                                                             \
    X(GE,               W, R, R, 0)                                                                             \
    X(IS,               W, R, R, 0) /* FLAG_NEGATE, here and on IN and every JUMP_IF */                         \
    X(IN,               W, R, R, 0)                                                                             \
    /* Jumps. Only LOOP and FOR_NEXT go backwards, and they poll */                                             \
    X(JUMP,             J, _, _, 0)                                                                             \
    X(LOOP,             J, _, _, 0)                                                                             \
    X(JUMP_IF,          J, R, _, 0)                                                                             \
    X(JUMP_IF_NONE,     J, R, _, 0)                                                                             \
    X(JUMP_IF_LT,       J, R, R, 0)                                                                             \
    X(JUMP_IF_LE,       J, R, R, 0)                                                                             \
    X(JUMP_IF_EQ,       J, R, R, 0)                                                                             \
    X(JUMP_IF_NE,       J, R, R, 0)                                                                             \
    X(JUMP_IF_GT,       J, R, R, 0)                                                                             \
    X(JUMP_IF_GE,       J, R, R, 0)                                                                             \
    X(JUMP_IF_IS,       J, R, R, 0)                                                                             \
    X(JUMP_IF_IN,       J, R, R, 0)                                                                             \
    /* Iteration. A loop keeps its state in three temporaries, and tests at the bottom */                       \
    X(GET_ITERATOR,     W, R, _, 0)                                                                             \
    X(FOR_START,        X, R, J, 0) /* Starts on r[b], which may be r[a], unconsumed; jumps to its FOR_NEXT. */ \
                                    /* FLAG_IMPLICIT: r[b] is already an iterator */                            \
    X(FOR_NEXT,         W, X, J, 0) /* r[a] = the next item, and jumps; or clears the three and goes on */      \
    X(UNPACK,           _, R, M, 0) /* If r[b] is consumed, it is cleared before any write */                   \
    X(UNPACK_STARRED,   X, R, I, 0) /* Into r[a] on: (c & 0xff) items, a list, (c >> 8) items; as UNPACK. */    \
                                    /* With FLAG_IMPLICIT: exactly c items and no list */                       \
    /* Displays */                                                                                              \
    X(BUILD_TUPLE,      W, _, L, 0)                                                                             \
    X(BUILD_LIST,       W, _, L, 0)                                                                             \
    X(BUILD_SET,        W, _, L, 0)                                                                             \
    X(BUILD_DICT,       W, _, L, 0) /* Key, value, key, value... */                                             \
    X(BUILD_STRING,     W, _, L, 0) /* Joins format(x, "") of each. Leave a field to it only when all that */   \
                                    /* follow are constants, plain locals or such fields' attributes */         \
    X(FORMAT,           W, R, R, 0) /* format(r[b], r[c]), where None is no spec */                             \
    X(LIST_APPEND,      R, R, _, 0)                                                                             \
    X(LIST_EXTEND,      R, R, _, 0)                                                                             \
    X(SET_ADD,          R, R, _, 0)                                                                             \
    X(SET_UPDATE,       R, R, _, 0)                                                                             \
    X(DICT_ADD,         R, R, R, 0)                                                                             \
    X(DICT_UPDATE,      R, R, _, 0)                                                                             \
    X(MERGE_KEYWORDS,   R, R, R, 0) /* Adds the mapping r[b] to the dict r[a], for a call of r[c] */            \
    /* Calls */                                                                                                 \
    X(CALL,             W, R, L, 1)                                                                             \
    X(CALL_KEYWORDS,    W, R, L, 1) /* The last in the list is the tuple of names */                            \
    X(CALL_SPREAD,      W, R, L, 0) /* r[b](*first, **second), where the second may be left out. Either may */  \
                                    /* be any object that the program gave. No FLAG_WITH_SELF */                \
    X(MAKE_FUNCTION,    W, K, L, 0) /* The list is the closure's cells */                                       \
    X(SET_FUNCTION,     R, R, I, 0) /* Sets the FunctionPart c of r[a] to r[b] */                               \
    X(INTRINSIC,        W, I, L, 0)                                                                             \
    X(RETURN,           _, R, _, 0) /* Every other temporary is dead */                                         \
    /* Generators. Each of these but the first suspends the frame */                                            \
    X(MAKE_GENERATOR,   _, _, _, 0) /* After MAKE_CELLs: returns a generator, coroutine... that goes on here */ \
    X(YIELD,            W, R, _, 0) /* Yields r[b], and r[a] = what is sent. FLAG_IMPLICIT: that is dropped */  \
    X(DELEGATE,         W, X, _, 0) /* `yield from` or `await` (FLAG_ASYNC) on the iterator r[b], which it */   \
                                    /* consumes; r[b+1] is scratch. r[a] = the result */                        \
    /* Exceptions. A handler begins with the exception in a temporary, r[x] */                                  \
    X(RAISE,            _, _, L, 0) /* Of nothing, an exception, or an exception and a cause */                 \
    X(RERAISE,          _, R, _, 0) /* Goes on unwinding, and adds nothing to the traceback */                  \
    X(ENTER_HANDLER,    X, _, _, 0) /* r[a] is the exception: saves the one being handled in r[a+1] */          \
    X(LEAVE_HANDLER,    X, _, _, 0) /* Restores from r[a+1] and clears it; clears r[a] too, unless */           \
                                    /* FLAG_IMPLICIT. A handler's own cleanup lands in r[a+2] or above */       \
    X(JUMP_IF_CAUGHT,   J, R, R, 0) /* `except r[c]` catches r[b] */                                            \
    X(SPLIT_GROUP,      X, R, _, 0) /* `except* r[b]`: r[a+1] = the match or None, r[a] = the rest or None. */  \
                                    /* A match becomes the exception being handled */                           \
    X(ENTER_WITH,       X, R, _, 0) /* r[a], r[a+1] = r[b].__exit__ as LOAD_METHOD; r[a+2] = __enter__(). */    \
                                    /* FLAG_ASYNC: their async forms. Exit by CALL with FLAG_WITH_SELF */       \
    /* Imports */                                                                                               \
    X(IMPORT,           X, I, N, 0) /* r[a] = __import__(c, fromlist=r[a], level=b) */                          \
    X(IMPORT_FROM,      W, R, N, 0)

// Rare operations. X(name, how many arguments)
#define INTRINSICS(X)                                                                                 \
    X(STR, 1) X(REPR, 1) X(ASCII, 1)                                                                  \
    X(LIST_TO_TUPLE, 1)                                                                               \
    X(SLICE, 3)                                                                                       \
    X(INTERPOLATION, 4)         /* value, its text, conversion (0 or a character's code), spec */     \
    X(TEMPLATE, 2)              /* strings, interpolations */                                         \
    X(JOIN, 1)                  /* A list of strs */                                                  \
    X(PRINT, 1)                 /* sys.displayhook */                                                 \
    X(IMPORT_STAR, 1)                                                                                 \
    X(SETUP_ANNOTATIONS, 0)                                                                           \
    X(BUILD_CLASS, 0)           /* Gives `__build_class__` */                                         \
    X(ASSERTION_ERROR, 0)       /* These two give the class */                                        \
    X(NOT_IMPLEMENTED_ERROR, 0)                                                                       \
    X(TYPE_OF, 1)                                                                                     \
    X(TRACEBACK_OF, 1)                                                                                \
    X(MERGE_GROUP, 2)           /* `exception_group_merge` */                                         \
    X(YIELD_FROM_ITERATOR, 1)                                                                         \
    X(AWAITABLE, 2)             /* The operand, and where: 0 `await`, 1 __aenter__, 2 __aexit__ */    \
    X(ASYNC_ITERATOR, 1)                                                                              \
    X(ASYNC_NEXT, 1)            /* The iterator of the awaitable, ready for DELEGATE */               \
    X(IS_ASYNC_STOP, 1)         /* Whether an exception is a StopAsyncIteration */                    \
    X(SEQUENCE_LENGTH, 1)       /* For `match`: the length, or -1 if it is no sequence */             \
    X(MAPPING_LENGTH, 1)                                                                              \
    X(MATCH_KEYS, 2)            /* subject, tuple of keys: a tuple of values, or None */              \
    X(MATCH_REST, 2)            /* subject, tuple of keys: a dict of the others */                    \
    X(MATCH_CLASS, 4)           /* subject, class, positional count, tuple of names: as MATCH_KEYS */ \
    X(TYPE_VARIABLE, 1) X(BOUND_TYPE_VARIABLE, 2) X(CONSTRAINED_TYPE_VARIABLE, 2)                     \
    X(PARAMETER_SPEC, 1) X(TYPE_VARIABLE_TUPLE, 1) X(TYPE_PARAMETER_DEFAULT, 2)                       \
    X(TYPE_ALIAS, 3) X(GENERIC_BASE, 1) /* See typing.h */
// clang-format on

#define AS_OPCODE(name, a, b, c, cache_units) OP_##name,
typedef enum { OPCODES(AS_OPCODE) OP_COUNT } Opcode;  // The interpreter numbers its own from OP_COUNT on.

#define AS_INTRINSIC(name, count) INTRINSIC_##name,
typedef enum { INTRINSICS(AS_INTRINSIC) INTRINSIC_COUNT } Intrinsic;

typedef enum { PART_DEFAULTS, PART_KEYWORD_DEFAULTS, PART_ANNOTATE, PART_TYPE_PARAMETERS } FunctionPart;

typedef struct OpcodeInfo {
    const char *name;
    uint8_t a, b, c;      // OperandKind
    uint8_t cache_units;  // They start zeroed.
} OpcodeInfo;

extern const OpcodeInfo opcode_info[OP_COUNT];
