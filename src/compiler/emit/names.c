// Reading and writing variables, wherever they are kept.
//
// A symbol's `slot` is one more than its Register; or, if it is captured, its index in the closure. A plain
// variable gets its register when it is first used, which gives `co_varnames` CPython's order.
#include <stdlib.h>

#include "compiler/emit/unit.h"

// Of a comprehension's variable: the clause that binds it has been passed.
enum { SYMBOL_HAS_VALUE = 1 << 15 };

Value name_peek(Unit *u, Identifier *name) { return name ? identifier_peek(u->session, name) : VALUE_ERROR; }

static Identifier *mangled(Unit *u, Identifier *name) {
    return u->scope->private_name ? scope_mangle(&u->session->syntax, u->scope, name) : name;
}

Value mangled_peek(Unit *u, Identifier *name) { return name_peek(u, mangled(u, name)); }

Symbol *symbol_named(Unit *u, Identifier *name) {
    name = name ? mangled(u, name) : NULL;
    return name ? scope_find(u->scope, name) : NULL;
}

Symbol *symbol_of_word(Unit *u, Word word) { return scope_find(u->scope, u->session->syntax.words[word]); }

static uint32_t name_of(Unit *u, const Symbol *symbol) {
    return name_index(u->p, name_peek(u, symbol->name));
}

static VariableSet bit_of(Register r) {
    return bank_of(r) == BANK_VARIABLE && index_of(r) < VARIABLE_SET_SIZE ? (VariableSet)1 << index_of(r) : 0;
}

static Register register_of(Unit *u, Symbol *symbol) {
    if (symbol->slot == 0) {
        Register variable = bank_register(BANK_VARIABLE, ITEM_COUNT(Symbol *, u->variables));
        buffer_append(&u->variables, &symbol, sizeof(Symbol *));
        symbol->slot = (int32_t)variable + 1;
        if (symbol->flags & SYMBOL_DELETED) u->deletable |= bit_of(variable);
    }
    return (Register)symbol->slot - 1;
}

static int order_by_name(const void *left, const void *right) {
    return strcmp((*(Symbol *const *)left)->name->text.data, (*(Symbol *const *)right)->name->text.data);
}

static uint32_t sort_symbols(Buffer *symbols) {
    uint32_t count = ITEM_COUNT(Symbol *, *symbols);
    if (count > 1) qsort(symbols->data, count, sizeof(Symbol *), order_by_name);
    return count;
}

void declare_variables(Unit *u) {
    for (Symbol *symbol = u->scope->symbols; symbol; symbol = symbol->next) {
        symbol->slot = 0;
        if (symbol->flags & SYMBOL_PARAMETER) {
            Register parameter = register_of(u, symbol);
            u->p->bound |= bit_of(parameter);
            if (symbol->storage == STORAGE_CELL) emit(u->p, NO_POSITION, OP_MAKE_CELL, parameter, 0, 0);
        } else if (symbol->storage == STORAGE_CELL) {
            buffer_append(&u->cells, &symbol, sizeof(Symbol *));
        } else if (symbol_is_captured(symbol)) {
            buffer_append(&u->frees, &symbol, sizeof(Symbol *));
        }
    }
    for (uint32_t i = 0, count = sort_symbols(&u->frees); i < count; i++)
        ITEMS(Symbol *, u->frees)[i]->slot = (int32_t)i;
    for (uint32_t i = 0, count = sort_symbols(&u->cells); i < count; i++) {
        ITEMS(Symbol *, u->cells)[i]->slot = (int32_t)bank_register(BANK_CELL, i) + 1;
        emit(u->p, NO_POSITION, OP_MAKE_CELL, bank_register(BANK_CELL, i), 0, 0);
    }
}

void declare_inlined_variables(Unit *u, const Scope *scope) {
    for (Symbol *symbol = scope->symbols; symbol; symbol = symbol->next) {
        symbol->flags &= ~SYMBOL_HAS_VALUE;
        bool is_own = symbol->storage == STORAGE_LOCAL || symbol->storage == STORAGE_CELL;
        symbol->slot = is_own ? (int32_t)push(u->p, 1) + 1 : 0;
    }
}

// The symbol that stands for the same variable in the scope where this frame keeps it.
static Symbol *in_frame(Symbol *symbol) {
    while (symbol->scope->is_inlined && symbol->outer) symbol = symbol->outer;
    return symbol;
}

typedef enum { PLACE_REGISTER, PLACE_CELL, PLACE_FREE, PLACE_GLOBAL, PLACE_NAMESPACE } Place;

static Place locate(const Unit *u, Symbol **symbol) {
    const Scope *scope = (*symbol)->scope;
    if ((*symbol)->storage == STORAGE_FREE) {
        *symbol = in_frame(*symbol);
        if (symbol_is_captured(*symbol)) return PLACE_FREE;
    }
    switch ((*symbol)->storage) {
        case STORAGE_CELL: return PLACE_CELL;
        case STORAGE_LOCAL: return scope_is_function_like(scope) ? PLACE_REGISTER : PLACE_NAMESPACE;
        case STORAGE_GLOBAL_EXPLICIT: return PLACE_GLOBAL;
        default:
            return scope_is_function_like(scope) && u->own_scope->parent ? PLACE_GLOBAL : PLACE_NAMESPACE;
    }
}

bool find_plain_variable(Unit *u, Symbol *symbol, Register *variable) {
    if (!symbol || locate(u, &symbol) != PLACE_REGISTER) return false;
    *variable = register_of(u, symbol);
    return true;
}

void note_bound(Unit *u, Symbol *symbol) {
    symbol = in_frame(symbol);
    if (symbol->scope->is_inlined) symbol->flags |= SYMBOL_HAS_VALUE;
    u->p->bound |= bit_of(register_of(u, symbol));
}

static Register checked_variable(Unit *u, Position at, Symbol *symbol) {
    Register variable = register_of(u, symbol);
    bool is_bound = (u->p->bound & bit_of(variable)) || (symbol->flags & SYMBOL_HAS_VALUE) ||
                    (symbol->flags & (SYMBOL_PARAMETER | SYMBOL_DELETED)) == SYMBOL_PARAMETER;
    if (is_bound) {
        emit_line(u->p, at);
    } else {
        emit(u->p, at, OP_CHECK_BOUND, variable, 0, name_of(u, symbol));
        u->p->bound |= bit_of(variable);
    }
    return variable;
}

Register load_cell_of(Unit *u, Position at, Symbol *symbol) {
    symbol = in_frame(symbol);
    return symbol_is_captured(symbol) ? produce(u->p, at, OP_LOAD_FREE_CELL, (uint32_t)symbol->slot, 0)
                                      : register_of(u, symbol);
}

static Register load_class_namespace(Unit *u, Position at) {
    if (u->scope->kind == SCOPE_CLASS) return produce(u->p, at, OP_LOAD_NAMESPACE, 0, 0);
    return produce(u->p, at, OP_LOAD_FREE, (uint32_t)symbol_of_word(u, WORD_CLASSDICT)->slot, 0);
}

static Register load_free(Unit *u, Position at, Symbol *symbol) {
    bool tries_class = u->scope->kind == SCOPE_CLASS || u->scope->can_see_class;
    if (!tries_class || symbol->name->word == WORD_CONDITIONAL_ANNOTATIONS)
        return produce(u->p, at, OP_LOAD_FREE, (uint32_t)symbol->slot, 0);
    Register cell = load_cell_of(u, at, symbol);
    emit(u->p, at, OP_LOOK_OR_CELL, kept(cell), load_class_namespace(u, at), name_of(u, symbol));
    return cell;
}

Register load_symbol(Unit *u, Position at, Symbol *symbol) {
    if (!symbol) return none(u);
    switch (locate(u, &symbol)) {
        case PLACE_REGISTER: {
            Register variable = checked_variable(u, at, symbol);
            return u->copies_variables && (symbol->flags & SYMBOL_WALRUS) ? to_temporary(u->p, at, variable)
                                                                          : variable;
        }
        case PLACE_CELL: return produce(u->p, at, OP_LOAD_CELL, register_of(u, symbol), name_of(u, symbol));
        case PLACE_FREE: return load_free(u, at, symbol);
        case PLACE_NAMESPACE: return produce(u->p, at, OP_LOAD_NAME, 0, name_of(u, symbol));
        case PLACE_GLOBAL: break;
    }
    if (u->scope->can_see_class && symbol->storage == STORAGE_GLOBAL_IMPLICIT)
        return produce(u->p, at, OP_LOOK_OR_GLOBAL, load_class_namespace(u, at), name_of(u, symbol));
    return produce(u->p, at, OP_LOAD_GLOBAL, 0, name_of(u, symbol));
}

void store_symbol(Unit *u, Position at, Symbol *symbol, Register value) {
    if (!symbol) return;
    switch (locate(u, &symbol)) {
        case PLACE_REGISTER:
            emit_move(u->p, at, register_of(u, symbol), value);
            note_bound(u, symbol);
            break;
        case PLACE_CELL: emit(u->p, at, OP_STORE_CELL, register_of(u, symbol), value, 0); break;
        case PLACE_FREE: emit(u->p, at, OP_STORE_FREE, (uint32_t)symbol->slot, value, 0); break;
        case PLACE_GLOBAL: emit(u->p, at, OP_STORE_GLOBAL, 0, value, name_of(u, symbol)); break;
        case PLACE_NAMESPACE: emit(u->p, at, OP_STORE_NAME, 0, value, name_of(u, symbol)); break;
    }
}

static void clear_variable(Unit *u, Position at, Register variable) {
    emit(u->p, at, OP_CLEAR, variable, 1, 0);
    u->p->bound &= ~bit_of(variable);
}

void delete_symbol(Unit *u, Position at, Symbol *symbol) {
    if (!symbol) return;
    switch (locate(u, &symbol)) {
        case PLACE_REGISTER: clear_variable(u, at, checked_variable(u, at, symbol)); break;
        case PLACE_CELL: emit(u->p, at, OP_DELETE_CELL, register_of(u, symbol), 0, name_of(u, symbol)); break;
        case PLACE_FREE: emit(u->p, at, OP_DELETE_FREE, (uint32_t)symbol->slot, 0, 0); break;
        case PLACE_GLOBAL: emit(u->p, at, OP_DELETE_GLOBAL, 0, 0, name_of(u, symbol)); break;
        case PLACE_NAMESPACE: emit(u->p, at, OP_DELETE_NAME, 0, 0, name_of(u, symbol)); break;
    }
}

void unbind_symbol(Unit *u, Symbol *symbol) {
    Register variable;
    if (find_plain_variable(u, symbol, &variable)) {
        clear_variable(u, NO_POSITION, variable);
    } else {
        store_symbol(u, NO_POSITION, symbol, none(u));
        delete_symbol(u, NO_POSITION, symbol);
    }
}

Register load_entry(Unit *u, Position at, Value name) {
    return produce(u->p, at, OP_LOAD_NAME, 0, name_index(u->p, name));
}

// The source may have declared the name `global` or `nonlocal`.
void store_entry(Unit *u, Position at, Value name, Register value) {
    Symbol *symbol = symbol_named(u, syntax_identifier(&u->session->syntax, str_span(name)));
    if (symbol && (symbol->flags & (SYMBOL_GLOBAL | SYMBOL_NONLOCAL)))
        return store_symbol(u, at, symbol, value);
    emit(u->p, at, OP_STORE_NAME, 0, value, name_index(u->p, name));
}
