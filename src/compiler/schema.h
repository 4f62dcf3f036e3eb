// The fields of every kind of node, as tables, for code that treats all nodes alike.
#pragma once

#include "compiler/ast.h"

typedef enum {
    SHAPE_ONE,
    SHAPE_OPTIONAL,
    SHAPE_LIST,
    SHAPE_SPARSE_LIST,
    SHAPE_ENUM,
    SHAPE_OPTIONAL_ENUM,
    SHAPE_ENUM_LIST,
} FieldShape;

// What a field holds: X(C type, name in the `ast` module). Nodes come first, then enumerations.
// clang-format off
#define SORTS(X) \
    X(Mod, mod) X(Stmt, stmt) X(Expr, expr) X(Pattern, pattern) X(TypeParam, type_param) \
    X(ExceptHandler, excepthandler) X(TypeIgnore, type_ignore) X(Comprehension, comprehension) \
    X(Arguments, arguments) X(Arg, arg) X(Keyword, keyword) X(Alias, alias) X(WithItem, withitem) \
    X(MatchCase, match_case) X(AstContext, expr_context) X(AstBoolOp, boolop) X(AstOperator, operator) \
    X(AstUnaryOp, unaryop) X(AstCompareOp, cmpop) X(Identifier, identifier) X(Text, string) X(Literal, constant) \
    X(int, int)
// clang-format on
#define AS_SORT(Item, name) SORT_##Item,
typedef enum { SORTS(AS_SORT) SORT_COUNT } Sort;

static inline bool sort_is_node(Sort sort) { return sort < SORT_AstContext; }
static inline bool sort_is_enumeration(Sort sort) {
    return sort >= SORT_AstContext && sort <= SORT_AstCompareOp;
}
// It has one kind of node, whose class has the name of the sort.
static inline bool sort_is_product(Sort sort) { return sort >= SORT_Comprehension && sort <= SORT_MatchCase; }

static inline bool sort_has_location(Sort sort) {
    return (sort >= SORT_Stmt && sort <= SORT_ExceptHandler) || (sort >= SORT_Arg && sort <= SORT_Alias);
}
static inline bool sort_may_lack_end(Sort sort) { return sort != SORT_Pattern && sort != SORT_TypeParam; }

typedef struct FieldSchema {
    const char *name;
    uint8_t shape, sort;
} FieldSchema;

enum { MAX_NODE_FIELDS = 7 };

typedef struct NodeSchema {
    const char *name;
    uint8_t sort;
    FieldSchema fields[MAX_NODE_FIELDS + 1];  // The last has no name.
} NodeSchema;

extern const NodeSchema node_schemas[NODE_KIND_COUNT];
extern const char *const sort_names[SORT_COUNT];

static inline bool field_is_list(const FieldSchema *field) {
    return field->shape == SHAPE_LIST || field->shape == SHAPE_SPARSE_LIST || field->shape == SHAPE_ENUM_LIST;
}
static inline bool field_is_optional(const FieldSchema *field) {
    return field->shape == SHAPE_OPTIONAL || field->shape == SHAPE_OPTIONAL_ENUM;
}

typedef struct FieldCursor {
    const FieldSchema *schema;
    void *place;  // Of a pointer, an int or a NodeList.
    size_t index;
} FieldCursor;

static inline FieldCursor first_field(const void *node) {
    return (FieldCursor){node_schemas[((const Node *)node)->kind].fields, (Node *)node + 1, 0};
}

static inline FieldCursor next_field(FieldCursor at) {
    size_t size = field_is_list(at.schema) ? sizeof(NodeList) : sizeof(Node *);
    return (FieldCursor){at.schema + 1, (char *)at.place + size, at.index + 1};
}

#define FOR_EACH_FIELD(at, node) \
    for (FieldCursor at = first_field(node); (at).schema->name; (at) = next_field(at))

// The children in a field that holds nodes, as a list. Items may be NULL.
static inline NodeList field_children(FieldCursor at) {
    if (!sort_is_node(at.schema->sort)) return (NodeList){0};
    return field_is_list(at.schema) ? *(NodeList *)at.place : (NodeList){at.place, 1};
}
