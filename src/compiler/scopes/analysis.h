// The inside of the analysis of scopes: one walk collects what each scope mentions, and a second resolves it.
#pragma once

#include "compiler/scopes.h"

// Where in its scope the walk stands. Entering a scope starts a new one.
typedef struct Position {
    Scope *scope;
    const char *purpose;  // Of a type variable's scope, for messages: "a TypeVar bound".
    bool is_conditional;  // Inside a statement that may not run.
    bool is_in_target;    // Of a comprehension's `for`.
    bool is_in_iterable;  // Of a comprehension's `for`, however deeply.
} Position;

typedef struct Walk {
    Syntax *syntax;
    Position at;
    Stmt *statement;
    const Stmt *last_future_import;
    uint32_t scope_count;
} Walk;

// symbols.c. Each gives NULL on failure.
Scope *scope_new(Walk *walk, ScopeKind kind, const void *node, Identifier *name);
// The symbol for `name`, which is already mangled; a new one has no flags.
Symbol *scope_symbol(Syntax *syntax, Scope *scope, Identifier *name);
// A symbol that is listed in the scope but that no search finds.
Symbol *scope_hidden_symbol(Syntax *syntax, Scope *scope, Identifier *name);
Identifier *mangle_for_class(Syntax *syntax, const Identifier *class_name, Identifier *name);

// expressions.c
Symbol *mention(Walk *walk, Identifier *name, unsigned flags, Location where);
bool mention_word(Walk *walk, Word word, unsigned flags);
bool visit_expr(Walk *walk, Expr *expr);  // Which may be NULL.
bool visit_exprs(Walk *walk, ExprList list);
bool visit_keywords(Walk *walk, KeywordList list);
bool visit_defaults(Walk *walk, const Arguments *arguments);
bool bind_parameters(Walk *walk, const Arguments *arguments);
bool check_assignable(Walk *walk, const Identifier *name, AstContext context, Location where);
bool allows_top_level_await(const Walk *walk);

// future.c
bool check_future_import_is_first(Walk *walk, const Stmt *import);

// resolve.c
bool resolve_scope(Syntax *syntax, Scope *scope);

// Enters `scope`, and returns the position to go back to.
static inline Position enter(Walk *walk, Scope *scope) {
    Position outside = walk->at;
    walk->at = (Position){.scope = scope, .is_in_iterable = outside.is_in_iterable};
    return outside;
}
