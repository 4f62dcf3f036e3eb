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
// O(name, kind of a, kind of b, kind of c, cache units)
#define OPCODES(O)                                                                                              \
    /* Variables */                                                                                             \
    O(NOP,              _, _, _, 0) /* Keeps a line that has no other instruction */                            \
    O(MOVE,             W, R, _, 0)                                                                             \
    O(LOAD_CONSTANT,    W, K, _, 0)                                                                             \
    O(CLEAR,            W, I, _, 0) /* Empties b registers from a on */                                         \
    O(CHECK_BOUND,      R, _, N, 0) /* UnboundLocalError for name c if r[a] is empty */                         \
    O(MAKE_CELL,        W, _, _, 0) /* r[a] = a cell holding r[a], which may be empty */                        \
    O(LOAD_CELL,        W, R, N, 0) /* r[a] = what the cell r[b], named c, holds */                             \
    O(STORE_CELL,       R, R, _, 0) /* The cell r[a] holds r[b] */                                              \
    O(DELETE_CELL,      R, _, N, 0)                                                                             \
    O(LOAD_FREE,        W, F, _, 0)                                                                             \
    O(STORE_FREE,       F, R, _, 0)                                                                             \
    O(DELETE_FREE,      F, _, _, 0)                                                                             \
    O(LOAD_FREE_CELL,   W, F, _, 0) /* The cell itself */                                                       \
    O(LOAD_GLOBAL,      W, _, N, 1)                                                                             \
    O(STORE_GLOBAL,     _, R, N, 1)                                                                             \
    O(DELETE_GLOBAL,    _, _, N, 0)                                                                             \
    O(LOAD_NAME,        W, _, N, 1) /* The namespace, then globals, then builtins */                            \
    O(STORE_NAME,       _, R, N, 1)                                                                             \
    O(DELETE_NAME,      _, _, N, 0)                                                                             \
    O(LOAD_NAMESPACE,   W, _, _, 0)                                                                             \
    O(LOOK_OR_GLOBAL,   W, R, N, 0) /* Name c in the mapping r[b], else as LOAD_GLOBAL */                       \
    O(LOOK_OR_CELL,     X, R, N, 0) /* r[a] = name c in the mapping r[b], else what the cell r[a] holds */      \
    /* Attributes and items */                                                                                  \
    O(GET_ATTRIBUTE,    W, R, N, 1)                                                                             \
    O(SET_ATTRIBUTE,    R, R, N, 1) /* r[a].c = r[b] */                                                         \
    O(DELETE_ATTRIBUTE, R, _, N, 0)                                                                             \
    O(LOAD_METHOD,      X, R, N, 1) /* r[a] = r[b].c, r[a+1] = its self or empty. b may be a, unconsumed */     \
    O(LOAD_SUPER,       X, I, N, 1) /* super(r[a+1], r[a+2]).c, where r[a] is the global `super`; consumes */   \
                                    /* those. b: 1 = result as LOAD_METHOD, 2 = written `super()` */            \
    O(GET_ITEM,         W, R, R, 0)                                                                             \
    O(SET_ITEM,         R, R, R, 0) /* r[a][r[b]] = r[c] */                                                     \
    O(DELETE_ITEM,      R, R, _, 0)                                                                             \
    O(GET_SLICE,        W, R, L, 0) /* r[b][start:stop], from a list of those two */                            \
    /* Operators: r[a] = r[b] op r[c]. Binary ones are in the order of BinaryOperator */                        \
    O(ADD,              W, R, R, 0)                                                                             \
    O(SUBTRACT,         W, R, R, 0)                                                                             \
    O(MULTIPLY,         W, R, R, 0)                                                                             \
    O(DIVIDE,           W, R, R, 0)                                                                             \
    O(FLOOR_DIVIDE,     W, R, R, 0)                                                                             \
    O(MODULO,           W, R, R, 0)                                                                             \
    O(SHIFT_LEFT,       W, R, R, 0)                                                                             \
    O(SHIFT_RIGHT,      W, R, R, 0)                                                                             \
    O(AND,              W, R, R, 0)                                                                             \
    O(OR,               W, R, R, 0)                                                                             \
    O(XOR,              W, R, R, 0)                                                                             \
    O(MATMUL,           W, R, R, 0)                                                                             \
    O(POWER,            W, R, R, 0)                                                                             \
    O(NEGATE,           W, R, _, 0)                                                                             \
    O(PLUS,             W, R, _, 0)                                                                             \
    O(INVERT,           W, R, _, 0)                                                                             \
    O(NOT,              W, R, _, 0)                                                                             \
    O(LT,               W, R, R, 0) /* These six are in the order of Comparison */                              \
    O(LE,               W, R, R, 0)                                                                             \
    O(EQ,               W, R, R, 0)                                                                             \
    O(NE,               W, R, R, 0)                                                                             \
    O(GT,               W, R, R, 0)                                                                             \
    O(GE,               W, R, R, 0)                                                                             \
    O(IS,               W, R, R, 0) /* FLAG_NEGATE, here and on IN and every JUMP_IF */                         \
    O(IN,               W, R, R, 0)                                                                             \
    /* Jumps. Only LOOP and FOR_NEXT go backwards, and they poll */                                             \
    O(JUMP,             J, _, _, 0)                                                                             \
    O(LOOP,             J, _, _, 0)                                                                             \
    O(JUMP_IF,          J, R, _, 0)                                                                             \
    O(JUMP_IF_NONE,     J, R, _, 0)                                                                             \
    O(JUMP_IF_LT,       J, R, R, 0)                                                                             \
    O(JUMP_IF_LE,       J, R, R, 0)                                                                             \
    O(JUMP_IF_EQ,       J, R, R, 0)                                                                             \
    O(JUMP_IF_NE,       J, R, R, 0)                                                                             \
    O(JUMP_IF_GT,       J, R, R, 0)                                                                             \
    O(JUMP_IF_GE,       J, R, R, 0)                                                                             \
    O(JUMP_IF_IS,       J, R, R, 0)                                                                             \
    O(JUMP_IF_IN,       J, R, R, 0)                                                                             \
    /* Iteration. A loop keeps its state in three temporaries, and tests at the bottom */                       \
    O(GET_ITERATOR,     W, R, _, 0)                                                                             \
    O(FOR_START,        X, R, J, 0) /* Starts on r[b], which may be r[a], unconsumed; jumps to its FOR_NEXT. */ \
                                    /* FLAG_IMPLICIT: r[b] is already an iterator */                            \
    O(FOR_NEXT,         W, X, J, 0) /* r[a] = the next item, and jumps; or clears the three and goes on */      \
    O(UNPACK,           _, R, M, 0) /* If r[b] is consumed, it is cleared before any write */                   \
    O(UNPACK_STARRED,   X, R, I, 0) /* Into r[a] on: (c & 0xff) items, a list, (c >> 8) items; as UNPACK. */    \
                                    /* With FLAG_IMPLICIT: exactly c items and no list */                       \
    /* Displays */                                                                                              \
    O(BUILD_TUPLE,      W, _, L, 0)                                                                             \
    O(BUILD_LIST,       W, _, L, 0)                                                                             \
    O(BUILD_SET,        W, _, L, 0)                                                                             \
    O(BUILD_DICT,       W, _, L, 0) /* Key, value, key, value... */                                             \
    O(BUILD_STRING,     W, _, L, 0) /* Joins format(x, "") of each. Leave a field to it only when all that */   \
                                    /* follow are constants, plain locals or such fields' attributes */         \
    O(FORMAT,           W, R, R, 0) /* format(r[b], r[c]), where None is no spec */                             \
    O(LIST_APPEND,      R, R, _, 0)                                                                             \
    O(LIST_EXTEND,      R, R, _, 0)                                                                             \
    O(SET_ADD,          R, R, _, 0)                                                                             \
    O(SET_UPDATE,       R, R, _, 0)                                                                             \
    O(DICT_ADD,         R, R, R, 0)                                                                             \
    O(DICT_UPDATE,      R, R, _, 0)                                                                             \
    O(MERGE_KEYWORDS,   R, R, R, 0) /* Adds the mapping r[b] to the dict r[a], for a call of r[c] */            \
    /* Calls */                                                                                                 \
    O(CALL,             W, R, L, 1)                                                                             \
    O(CALL_KEYWORDS,    W, R, L, 1) /* The last in the list is the tuple of names */                            \
    O(CALL_SPREAD,      W, R, L, 0) /* r[b](*first, **second), where the second may be left out. Either may */  \
                                    /* be any object that the program gave. No FLAG_WITH_SELF */                \
    O(MAKE_FUNCTION,    W, K, L, 0) /* The list is the closure's cells. FLAG_IMPLICIT: a tuple of them */       \
    O(SET_FUNCTION,     R, R, I, 0) /* Sets the FunctionPart c of r[a] to r[b] */                               \
    O(INTRINSIC,        W, I, L, 0)                                                                             \
    O(RETURN,           _, R, _, 0) /* Every other temporary is dead */                                         \
    /* Generators. Each of these but the first suspends the frame */                                            \
    O(MAKE_GENERATOR,   _, _, _, 0) /* After MAKE_CELLs: returns a generator, coroutine... that goes on here */ \
    O(YIELD,            W, R, _, 0) /* Yields r[b], and r[a] = what is sent. FLAG_IMPLICIT: that is dropped */  \
    O(DELEGATE,         W, X, _, 0) /* `yield from` or `await` (FLAG_ASYNC) on the iterator r[b], which it */   \
                                    /* consumes; r[b+1] is scratch. r[a] = the result */                        \
    /* Exceptions. A handler begins with the exception in a temporary, r[x] */                                  \
    O(RAISE,            _, _, L, 0) /* Of nothing, an exception, or an exception and a cause */                 \
    O(RERAISE,          _, R, _, 0) /* Goes on unwinding, and adds nothing to the traceback */                  \
                                    /* FLAG_IMPLICIT: nor does it count as where the frame failed */            \
    O(ENTER_HANDLER,    X, _, _, 0) /* r[a] is the exception: saves the one being handled in r[a+1] */          \
    O(LEAVE_HANDLER,    X, _, _, 0) /* Restores from r[a+1] and clears it; clears r[a] too, unless */           \
                                    /* FLAG_IMPLICIT. A handler's own cleanup lands in r[a+2] or above */       \
    O(JUMP_IF_CAUGHT,   J, R, R, 0) /* `except r[c]` catches r[b] */                                            \
    O(SPLIT_GROUP,      X, R, _, 0) /* `except* r[b]`: r[a+1] = the match or None, r[a] = the rest or None. */  \
                                    /* A match becomes the exception being handled */                           \
    O(ENTER_WITH,       X, R, _, 0) /* r[a], r[a+1] = r[b].__exit__ and r[a+2], r[a+3] = r[b].__enter__, */     \
                                    /* each as LOAD_METHOD. FLAG_ASYNC: their async forms */                    \
    /* Imports */                                                                                               \
    O(IMPORT,           X, I, N, 0) /* r[a] = __import__(c, fromlist=r[a], level=b) */                          \
    O(IMPORT_FROM,      W, R, N, 0)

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
    X(SEQUENCE_KIND, 1)         /* As those two, but 0 stands for any length */                       \
    X(MAPPING_KIND, 1)                                                                                \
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
