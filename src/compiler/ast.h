// The syntax tree: C structs for the nodes that ast_nodes.h lists, such as `expr->bin_op.left`.
//
// Everything lives in a Syntax's arena. A node has room only for the fields of its own kind.
#pragma once

#include "compiler/ast_nodes.h"
#include "compiler/syntax.h"

typedef struct Scope Scope;
typedef struct Symbol Symbol;

typedef enum {
    LITERAL_NONE,
    LITERAL_FALSE,
    LITERAL_TRUE,
    LITERAL_ELLIPSIS,
    LITERAL_INT,        // `integer`, which is not negative.
    LITERAL_BIG_INT,    // `text` is its digits in `base`, with no prefix or underscores.
    LITERAL_FLOAT,      // `real`
    LITERAL_IMAGINARY,  // `real`, times j.
    LITERAL_STR,        // `text`: UTF-8, with surrogates allowed.
    LITERAL_BYTES,      // `text`
    LITERAL_OBJECT,     // `object`: any other constant of a tree that came from Python.
} LiteralKind;

typedef struct Literal {
    uint8_t kind, base;
    union {
        int64_t integer;
        double real;
        uint64_t object;
    };
    Span text;
} Literal;

typedef Span Text;

#define AS_AST_CONSTANT(constant, ...) constant,
typedef enum { AST_CONTEXTS(AS_AST_CONSTANT) } AstContext;
typedef enum { AST_BOOL_OPS(AS_AST_CONSTANT) } AstBoolOp;
typedef enum { AST_OPERATORS(AS_AST_CONSTANT) } AstOperator;
typedef enum { AST_UNARY_OPS(AS_AST_CONSTANT) } AstUnaryOp;
typedef enum { AST_COMPARE_OPS(AS_AST_CONSTANT) } AstCompareOp;

#define NO_FIELD(...)
typedef enum { AST_NODES(AS_AST_CONSTANT, NO_FIELD) NODE_KIND_COUNT } NodeKind;

#define DECLARE_AST_LIST(Item) \
    typedef struct Item Item;  \
    typedef struct {           \
        Item **items;          \
        size_t count;          \
    } Item##List;
#define AS_LONE_LIST(kind, class_name, Struct, ...) DECLARE_AST_LIST(Struct)
DECLARE_AST_LIST(Node)
DECLARE_AST_LIST(Stmt)
DECLARE_AST_LIST(Expr)
DECLARE_AST_LIST(Pattern)
DECLARE_AST_LIST(TypeParam)
DECLARE_AST_LIST(Identifier)
LONE_NODES(AS_LONE_LIST, NO_FIELD)

typedef struct {
    uintptr_t *items;  // Each an AstCompareOp.
    size_t count;
} AstCompareOpList;

// Runs the statement that follows with `item` declared as each item of `list` in turn.
#define FOR_EACH(item, list)                                                               \
    for (__typeof__(*(list).items) item, *item##_at = (list).items;                        \
         (uintptr_t)item##_at < (uintptr_t)(list).items + (list).count * sizeof(void *) && \
         (item = *item##_at, true);                                                        \
         item##_at++)

// Every field is one word or, for a list, two, so that generic code can step through them.
#define FIELD_ONE(Item) Item *
#define FIELD_OPTIONAL(Item) Item *
#define FIELD_LIST(Item) Item##List
#define FIELD_SPARSE_LIST(Item) Item##List
#define FIELD_ENUM(Item) _Alignas(8) Item
#define FIELD_OPTIONAL_ENUM(Item) _Alignas(8) Item
#define FIELD_ENUM_LIST(Item) Item##List
#define AS_FIELD(shape, Item, name) FIELD_##shape(Item) name;
#define AS_MEMBER(kind, class_name, member, ...) \
    struct {                                     \
        __VA_ARGS__                              \
    } member;

// `scope`, `symbol` and `has_walrus` are set by the analysis of scopes.
#define NODE_HEADER                                                                        \
    uint8_t kind;          /* A NodeKind. */                                               \
    bool is_parenthesized; /* The parser's own note. */                                    \
    bool has_walrus;       /* Of a statement: `:=` is in one of its own expressions. */    \
    bool resists_folding;  /* Of an expression: trying again would only waste time. */     \
    Location location;                                                                     \
    union {                                                                                \
        Scope *scope;   /* Of a definition, lambda, comprehension, type alias or bound. */ \
        Symbol *symbol; /* Of a Name or an Arg. */                                         \
    };

struct Node {
    NODE_HEADER
};

typedef struct Mod {
    NODE_HEADER
    union {
        MODULE_NODES(AS_MEMBER, AS_FIELD)
    };
} Mod;

struct Stmt {
    NODE_HEADER
    union {
        STATEMENT_NODES(AS_MEMBER, AS_FIELD)
    };
};

struct Expr {
    NODE_HEADER
    union {
        EXPRESSION_NODES(AS_MEMBER, AS_FIELD)
    };
};

struct Pattern {
    NODE_HEADER
    union {
        PATTERN_NODES(AS_MEMBER, AS_FIELD)
    };
};

struct TypeParam {
    NODE_HEADER
    union {
        TYPE_PARAM_NODES(AS_MEMBER, AS_FIELD)
    };
    Scope *default_scope;  // Where its default is evaluated; `scope` is where its bound is.
};

#define AS_LONE_STRUCT(kind, class_name, Struct, ...) \
    struct Struct {                                   \
        NODE_HEADER                                   \
        __VA_ARGS__                                   \
    };
LONE_NODES(AS_LONE_STRUCT, AS_FIELD)

extern const uint8_t ast_node_sizes[NODE_KIND_COUNT];

// A zeroed node, or NULL.
static inline void *ast_new(Syntax *syntax, NodeKind kind, Location location) {
    Node *node = arena_allocate(&syntax->arena, ast_node_sizes[kind]);
    if (unlikely(!node)) return NULL;
    node->kind = (uint8_t)kind;
    node->location = location;
    return node;
}

static inline bool expr_is_literal(const Expr *expr, LiteralKind kind) {
    return expr->kind == EXPR_CONSTANT && expr->constant.value->kind == kind;
}

// The str constant that `body` starts with, or NULL.
static inline Expr *ast_docstring(StmtList body) {
    if (body.count == 0 || body.items[0]->kind != STMT_EXPR) return NULL;
    Expr *value = body.items[0]->expr.value;
    return expr_is_literal(value, LITERAL_STR) ? value : NULL;
}

static inline Expr *type_param_default(const TypeParam *param) {
    return param->kind == TYPE_PARAM_TYPE_VAR ? param->type_var.default_value
                                              : param->param_spec.default_value;
}
