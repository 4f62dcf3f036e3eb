// Decides where each symbol is stored. A scope is resolved before those inside it.

#include "compiler/scopes/analysis.h"

// Where a class keeps the implicit cell of this name; NULL if the name is not one of those.
static Symbol **implicit_cell(Scope *class_scope, const Identifier *name) {
    switch (name->word) {
        case WORD_CLASS: return &class_scope->class_cell;
        case WORD_CLASSDICT: return &class_scope->classdict_cell;
        case WORD_CONDITIONAL_ANNOTATIONS: return &class_scope->conditional_annotations_cell;
        default: return NULL;
    }
}

// The scope around `inner` that holds the variable `name`; NULL if it is global.
static Scope *find_owner(const Scope *inner, const Identifier *name) {
    bool is_same_frame = inner->is_inlined;
    for (Scope *scope = inner->parent; scope && scope->kind != SCOPE_MODULE; scope = scope->parent) {
        if (scope->kind == SCOPE_CLASS) {
            if (implicit_cell(scope, name)) return is_same_frame ? NULL : scope;
        } else {
            const Symbol *symbol = scope_find(scope, name);
            unsigned flags = symbol ? symbol->flags : 0;
            if (flags & SYMBOL_GLOBAL) return NULL;
            if ((flags & SYMBOL_BOUND) && !(flags & SYMBOL_NONLOCAL)) return scope;
        }
        is_same_frame &= scope->is_inlined;
    }
    return NULL;
}

static Symbol *variable_of(Syntax *syntax, Scope *owner, Identifier *name) {
    if (owner->kind != SCOPE_CLASS) return scope_find(owner, name);
    Symbol **cell = implicit_cell(owner, name);
    if (!*cell) *cell = scope_hidden_symbol(syntax, owner, name);
    return *cell;
}

// Links `symbol` to the variable in `owner`, through a symbol in each scope between them.
static bool capture(Syntax *syntax, Symbol *symbol, Scope *owner) {
    symbol->storage = STORAGE_FREE;
    bool needs_cell = !symbol->scope->is_inlined;
    for (Scope *scope = symbol->scope->parent; scope != owner; scope = scope->parent) {
        Symbol *link = scope_symbol(syntax, scope, symbol->name);
        if (!link) return false;
        if (link->storage == STORAGE_UNRESOLVED) link->storage = STORAGE_FREE;
        if (link->storage != STORAGE_FREE) link->flags |= SYMBOL_PASSES_THROUGH;
        needs_cell |= !scope->is_inlined;
        symbol = symbol->outer = link;
    }
    Symbol *variable = symbol->outer = variable_of(syntax, owner, symbol->name);
    if (variable && needs_cell) variable->storage = STORAGE_CELL;
    return variable != NULL;
}

static bool resolve_nonlocal(Syntax *syntax, Symbol *symbol) {
    const char *name = symbol->name->text.data;
    Location where = symbol->declaration->location;
    if (symbol->flags & SYMBOL_GLOBAL)
        return syntax_fail(syntax, where, "name '%s' is nonlocal and global", name);
    if (!symbol->scope->parent)
        return syntax_fail(syntax, where, "nonlocal declaration not allowed at module level");

    Scope *owner = find_owner(symbol->scope, symbol->name);
    if (!owner) return syntax_fail(syntax, where, "no binding for nonlocal '%s' found", name);
    const Symbol *variable = scope_find(owner, symbol->name);
    if (variable && (variable->flags & SYMBOL_TYPE_PARAMETER)) {
        return syntax_fail(syntax, where, "nonlocal binding not allowed for type parameter '%s'", name);
    }
    return capture(syntax, symbol, owner);
}

// A name that the visible class binds falls back on the global, as it would in the class body.
static Storage storage_seen_through_class(const Symbol *symbol) {
    const Scope *scope = symbol->scope;
    while (scope->kind != SCOPE_CLASS) scope = scope->parent;
    const Symbol *member = scope_find(scope, symbol->name);
    unsigned flags = member ? member->flags : 0;
    if (flags & SYMBOL_GLOBAL) return STORAGE_GLOBAL_EXPLICIT;
    return (flags & SYMBOL_BOUND) && !(flags & SYMBOL_NONLOCAL) ? STORAGE_GLOBAL_IMPLICIT
                                                                : STORAGE_UNRESOLVED;
}

static bool resolve_symbol(Syntax *syntax, Symbol *symbol) {
    const Scope *scope = symbol->scope;
    if (symbol->flags & SYMBOL_NONLOCAL) return resolve_nonlocal(syntax, symbol);
    if (symbol->flags & SYMBOL_GLOBAL) {
        symbol->storage = STORAGE_GLOBAL_EXPLICIT;
    } else if (symbol->flags & SYMBOL_BOUND) {
        symbol->storage = STORAGE_LOCAL;
    } else if (scope->can_see_class && symbol->name->word != WORD_CLASSDICT) {
        symbol->storage = storage_seen_through_class(symbol);
    }
    if (symbol->storage != STORAGE_UNRESOLVED) return true;

    Scope *owner = scope->is_unevaluated ? NULL : find_owner(scope, symbol->name);
    if (owner) return capture(syntax, symbol, owner);
    symbol->storage = STORAGE_GLOBAL_IMPLICIT;
    return true;
}

bool resolve_scope(Syntax *syntax, Scope *scope) {
    if (!syntax_has_stack(syntax)) return false;
    for (Symbol *symbol = scope->symbols; symbol; symbol = symbol->next) {
        if (!resolve_symbol(syntax, symbol)) return false;
    }
    for (Scope *child = scope->first_child; child; child = child->next_sibling) {
        if (!resolve_scope(syntax, child)) return false;
    }
    return true;
}
