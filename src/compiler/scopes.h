// Which variable each name means.
//
// A scope has one Symbol for every name that its code mentions, or that passes through it on the way to a
// scope inside it. Names are already mangled.
#pragma once

#include "compiler/ast.h"

typedef enum {
    SCOPE_MODULE,
    SCOPE_CLASS,
    SCOPE_FUNCTION,       // This and those below keep their variables as a function does. Lambdas too.
    SCOPE_COMPREHENSION,  // Unless it is inlined, its parameter is WORD_ITERATOR.
    SCOPE_ANNOTATIONS,    // This and the next two have the parameter WORD_FORMAT.
    SCOPE_TYPE_ALIAS,
    SCOPE_TYPE_VARIABLE,  // The bound or the default of a type parameter.
    // Of a function: its parameters are WORD_DEFAULTS and, if there are any, WORD_KEYWORD_DEFAULTS.
    // Of a class: it binds WORD_TYPE_PARAMS, which the class body reads.
    SCOPE_TYPE_PARAMETERS,
} ScopeKind;

typedef enum {
    STORAGE_UNRESOLVED,
    STORAGE_LOCAL,  // In a module or class, an entry of its namespace.
    STORAGE_GLOBAL_EXPLICIT,
    STORAGE_GLOBAL_IMPLICIT,
    STORAGE_FREE,
    STORAGE_CELL,
} Storage;

enum {
    SYMBOL_GLOBAL = 1 << 0,
    SYMBOL_ASSIGNED = 1 << 1,
    SYMBOL_PARAMETER = 1 << 2,
    SYMBOL_NONLOCAL = 1 << 3,
    SYMBOL_USED = 1 << 4,
    // In a class: its own code keeps to `storage`, but the class also has a free variable of this name, to
    // hand on to the scopes inside it.
    SYMBOL_PASSES_THROUGH = 1 << 6,
    SYMBOL_IMPORTED = 1 << 7,
    SYMBOL_ANNOTATED = 1 << 8,
    SYMBOL_ITERATION = 1 << 9,  // The target of a comprehension's `for`.
    SYMBOL_TYPE_PARAMETER = 1 << 10,
    SYMBOL_DELETED = 1 << 12,  // By `del` or the end of an `except ... as`, in this scope.

    SYMBOL_WALRUS = 1 << 13,  // The target of a `:=`.

    SYMBOL_BOUND = SYMBOL_ASSIGNED | SYMBOL_PARAMETER | SYMBOL_IMPORTED,
};

struct Symbol {
    Identifier *name;
    Scope *scope;
    Symbol *next;             // In `scope`.
    Symbol *outer;            // If it is free or passes through: the same variable in the parent scope.
    const Node *declaration;  // Where it is first declared global or nonlocal.
    uint16_t flags;
    uint8_t storage;
    int32_t slot;  // Starts as 0, and is the code generator's.
};

struct Scope {
    ScopeKind kind;
    uint32_t number;  // Dense, from 0.
    const Node *node;
    Identifier *name;          // Of the definition, alias or type parameter that it belongs to, if any.
    Identifier *private_name;  // Of the class whose name is used for mangling here, if any.
    Scope *parent, *first_child, *last_child, *next_sibling;
    // In order of first mention. Parameters come first: positional, keyword-only, `*args`, `**kwargs`. A
    // class also lists its implicit cells (WORD_CLASS, WORD_CLASSDICT, WORD_CONDITIONAL_ANNOTATIONS) here, if
    // they are needed; they are its only symbols with STORAGE_CELL, and `scope_find` does not see them.
    Symbol *symbols, *last_symbol;
    Symbol *class_cell, *classdict_cell, *conditional_annotations_cell;

    Scope *type_parameters;  // Of a generic function, class or alias: its parent.
    // Of a function: where those of its signature are evaluated, a sibling; NULL if it has none.
    Scope *signature_annotations;
    // Of a module or class: where those of its variables are evaluated, a child; NULL if it has none.
    Scope *variable_annotations;
    Scope *mangles_only;  // If set, only the type parameters of that scope are mangled here.

    // A comprehension that runs in its parent's frame. Its free symbols are not captured: follow `outer`.
    bool is_inlined;
    bool is_generator, is_coroutine;  // What an inlined comprehension awaits counts for its parent too.
    bool is_nested;                   // Inside a function.
    bool is_method;                   // A function directly inside a class.
    bool can_see_class;   // Tries the class namespace, through WORD_CLASSDICT, before free or global names.
    bool is_unevaluated;  // Holds annotations that never run, and captures nothing.
    // Of a module or class: its annotation scope reads WORD_CONDITIONAL_ANNOTATIONS to learn which ones ran.
    bool has_conditional_annotations;

    struct SymbolTable *table;
};

// Reads `from __future__` imports into `syntax->flags`, and returns the scope of the whole tree. Besides the
// errors of scopes it reports misplaced future imports, `await` and asynchronous statements or comprehensions
// outside async functions, `import *` in a function, and assignments to `__debug__`.
Scope *analyze_scopes(Syntax *syntax, Mod *tree);
// Only the first of those steps. `*last` becomes the last such import, if there is one.
bool read_future_imports(Syntax *syntax, const Mod *tree, const Stmt **last);

// `name` as `scope` spells it: `__x` in class C is `_C__x`. NULL on failure.
Identifier *scope_mangle(Syntax *syntax, const Scope *scope, Identifier *name);
// `name` is already mangled. NULL if the scope has no such symbol.
Symbol *scope_find(const Scope *scope, const Identifier *name);

static inline bool scope_is_function_like(const Scope *scope) { return scope->kind >= SCOPE_FUNCTION; }

// Whether the code of its scope receives a cell for it from outside.
static inline bool symbol_is_captured(const Symbol *symbol) { return symbol->outer != NULL; }
