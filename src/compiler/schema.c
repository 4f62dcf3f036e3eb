// The tables of schema.h.
#include "compiler/schema.h"

#define AS_SORT_NAME(Item, name) #name,
const char *const sort_names[SORT_COUNT] = {SORTS(AS_SORT_NAME)};

#define AS_FIELD_SCHEMA(shape, Item, name) {#name, SHAPE_##shape, SORT_##Item},
#define AS_SCHEMA(sort, kind, class_name, ...) [kind] = {#class_name, sort, {__VA_ARGS__{0}}},
#define AS_MODULE(kind, class_name, member, ...) AS_SCHEMA(SORT_Mod, kind, class_name, __VA_ARGS__)
#define AS_STATEMENT(kind, class_name, member, ...) AS_SCHEMA(SORT_Stmt, kind, class_name, __VA_ARGS__)
#define AS_EXPRESSION(kind, class_name, member, ...) AS_SCHEMA(SORT_Expr, kind, class_name, __VA_ARGS__)
#define AS_PATTERN(kind, class_name, member, ...) AS_SCHEMA(SORT_Pattern, kind, class_name, __VA_ARGS__)
#define AS_TYPE_PARAM(kind, class_name, member, ...) AS_SCHEMA(SORT_TypeParam, kind, class_name, __VA_ARGS__)
#define AS_LONE(kind, class_name, Struct, ...) AS_SCHEMA(SORT_##Struct, kind, class_name, __VA_ARGS__)

// clang-format off
const NodeSchema node_schemas[NODE_KIND_COUNT] = {
    MODULE_NODES(AS_MODULE, AS_FIELD_SCHEMA)
    STATEMENT_NODES(AS_STATEMENT, AS_FIELD_SCHEMA)
    EXPRESSION_NODES(AS_EXPRESSION, AS_FIELD_SCHEMA)
    PATTERN_NODES(AS_PATTERN, AS_FIELD_SCHEMA)
    TYPE_PARAM_NODES(AS_TYPE_PARAM, AS_FIELD_SCHEMA)
    LONE_NODES(AS_LONE, AS_FIELD_SCHEMA)
};
// clang-format on
