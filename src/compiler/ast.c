// The sizes of nodes.
#include "compiler/ast.h"

#define AS_SIZE(kind, class_name, member, ...) \
    [kind] = sizeof(struct {                   \
        Node header;                           \
        __VA_ARGS__                            \
    }),
#define AS_TYPE_PARAM_SIZE(kind, ...) [kind] = sizeof(TypeParam),

// clang-format off
const uint8_t ast_node_sizes[NODE_KIND_COUNT] = {
    MODULE_NODES(AS_SIZE, AS_FIELD)
    STATEMENT_NODES(AS_SIZE, AS_FIELD)
    EXPRESSION_NODES(AS_SIZE, AS_FIELD)
    PATTERN_NODES(AS_SIZE, AS_FIELD)
    TYPE_PARAM_NODES(AS_TYPE_PARAM_SIZE, NO_FIELD)
    LONE_NODES(AS_SIZE, AS_FIELD)
};
// clang-format on
