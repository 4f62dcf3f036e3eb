// The classes of `_ast`. Each VM makes its own, since programs may change them.
#pragma once

#include "compiler/objects.h"
#include "compiler/schema.h"
#include "types/builtin_types.h"

enum { ENUMERATION_COUNT = SORT_AstCompareOp - SORT_AstContext + 1, MAX_CHOICES = AST_FLOOR_DIV + 1 };
enum { LOCATION_FIELD_COUNT = 4 };

typedef struct AstClasses {
    Value base;
    Value of_sort[SORT_COUNT];
    Value of_node[NODE_KIND_COUNT];
    Value field_names[NODE_KIND_COUNT];             // Tuples.
    Value choices[ENUMERATION_COUNT][MAX_CHOICES];  // The shared instances, such as `Load()`.
    Value location_names;                           // Made last.
} AstClasses;

// Makes them on first use. NULL on failure.
const AstClasses *ast_classes(Thread *t);

static inline const Value *choices_of(const AstClasses *classes, Sort sort) {
    return classes->choices[sort - SORT_AstContext];
}

// The native base of `ast.AST`.
extern const Type ast_node_type;

// The checks that the parser's trees pass by construction. Raises ValueError or TypeError.
bool ast_validate(Thread *t, Mod *tree);
