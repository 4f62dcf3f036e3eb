// Scopes, their tables of symbols, and private names.

#include "compiler/scopes/analysis.h"

typedef struct SymbolTable {
    uint32_t count, mask;
    Symbol *places[];
} SymbolTable;

enum { FIRST_TABLE_SIZE = 16 };

static SymbolTable *table_new(Syntax *syntax, uint32_t size) {
    SymbolTable *table = arena_allocate(&syntax->arena, sizeof(SymbolTable) + size * sizeof(Symbol *));
    if (table) table->mask = size - 1;
    return table;
}

static Symbol **place_of(SymbolTable *table, const Identifier *name) {
    for (uint32_t i = name->hash;; i++) {
        Symbol **place = &table->places[i & table->mask];
        if (!*place || (*place)->name == name) return place;
    }
}

static bool grow_table(Syntax *syntax, Scope *scope) {
    SymbolTable *old = scope->table, *table = table_new(syntax, (old->mask + 1) * 4);
    if (!table) return false;
    for (uint32_t i = 0; i <= old->mask; i++) {
        if (old->places[i]) *place_of(table, old->places[i]->name) = old->places[i];
    }
    table->count = old->count;
    scope->table = table;
    return true;
}

Scope *scope_new(Walk *walk, ScopeKind kind, const void *node, Identifier *name) {
    Scope *scope = arena_allocate(&walk->syntax->arena, sizeof(Scope)), *parent = walk->at.scope;
    if (!scope) return NULL;
    *scope =
        (Scope){.kind = kind, .number = walk->scope_count++, .node = node, .name = name, .parent = parent};
    scope->table = table_new(walk->syntax, FIRST_TABLE_SIZE);
    if (!scope->table) return NULL;
    if (!parent) return scope;

    scope->private_name = kind == SCOPE_CLASS ? name : parent->private_name;
    scope->mangles_only = kind == SCOPE_CLASS ? NULL : parent->mangles_only;
    scope->is_nested = parent->is_nested || scope_is_function_like(parent);
    scope->is_method = kind == SCOPE_FUNCTION && parent->kind == SCOPE_CLASS;
    scope->is_unevaluated = parent->is_unevaluated;
    *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = scope;
    parent->last_child = scope;
    return scope;
}

Symbol *scope_find(const Scope *scope, const Identifier *name) { return *place_of(scope->table, name); }

Symbol *scope_hidden_symbol(Syntax *syntax, Scope *scope, Identifier *name) {
    Symbol *symbol = arena_allocate(&syntax->arena, sizeof(Symbol));
    if (!symbol) return NULL;
    symbol->name = name;
    symbol->scope = scope;
    *(scope->last_symbol ? &scope->last_symbol->next : &scope->symbols) = symbol;
    scope->last_symbol = symbol;
    return symbol;
}

Symbol *scope_symbol(Syntax *syntax, Scope *scope, Identifier *name) {
    Symbol **place = place_of(scope->table, name);
    if (*place) return *place;
    Symbol *symbol = *place = scope_hidden_symbol(syntax, scope, name);
    if (++scope->table->count * 2 > scope->table->mask && !grow_table(syntax, scope)) return NULL;
    return symbol;
}

Identifier *mangle_for_class(Syntax *syntax, const Identifier *class_name, Identifier *name) {
    const char *text = name->text.data;
    size_t size = name->text.size;
    if (!class_name || text[0] != '_' || text[1] != '_') return name;
    if ((text[size - 1] == '_' && text[size - 2] == '_') || memchr(text, '.', size)) return name;

    size_t underscores = strspn(class_name->text.data, "_"), prefix = class_name->text.size - underscores;
    if (prefix == 0) return name;
    char *mangled = arena_allocate(&syntax->arena, 1 + prefix + size);
    if (!mangled) return NULL;
    mangled[0] = '_';
    memcpy(mangled + 1, class_name->text.data + underscores, prefix);
    memcpy(mangled + 1 + prefix, text, size);
    return syntax_identifier(syntax, (Span){mangled, 1 + prefix + size});
}

Identifier *scope_mangle(Syntax *syntax, const Scope *scope, Identifier *name) {
    Identifier *mangled = mangle_for_class(syntax, scope->private_name, name);
    if (!mangled || mangled == name || !scope->mangles_only) return mangled;
    const Symbol *parameter = scope_find(scope->mangles_only, mangled);
    return parameter && (parameter->flags & SYMBOL_TYPE_PARAMETER) ? mangled : name;
}
