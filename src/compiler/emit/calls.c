// Calls, and reading attributes.
#include "compiler/emit/unit.h"

enum { SUPER_AS_METHOD = 1, SUPER_WITHOUT_ARGUMENTS = 2 };

static bool has_starred(ExprList items) {
    FOR_EACH(item, items) {
        if (item->kind == EXPR_STARRED) return true;
    }
    return false;
}

static bool needs_spreading(const CallSite *site) {
    // The names of the keywords take a place in the list, and so may a generic base.
    if (site->leading_count + site->arguments.count + site->keywords.count + 2 > LONGEST_LIST) return true;
    FOR_EACH(keyword, site->keywords) {
        if (!keyword->arg) return true;
    }
    return has_starred(site->arguments);
}

size_t find_repeated_name(const void *list, size_t count, Identifier *(*name_at)(const void *, size_t)) {
    size_t found = 0;
    for (size_t i = count; i-- > 0;) {
        Identifier *name = name_at(list, i);
        if (!name) continue;
        size_t later = name->keyword_index;
        if (later > i && later < count && name_at(list, later) == name) found = later;
        name->keyword_index = (uint32_t)i;
    }
    return found;
}

static Identifier *keyword_name(const void *keywords, size_t index) {
    return ((Keyword *const *)keywords)[index]->arg;
}

static void check_keywords(Unit *u, KeywordList keywords) {
    size_t repeat = find_repeated_name(keywords.items, keywords.count, keyword_name);
    if (!repeat) return;
    const Keyword *keyword = keywords.items[repeat];
    reject(u, keyword->location, "keyword argument repeated: %s", keyword->arg->text.data);
}

static void add_positional_arguments(Unit *u, const CallSite *site, Display *d) {
    for (uint32_t i = 0; i < site->leading_count; i++) display_add(u, d, site->leading[i]);
    display_add_each(u, d, site->arguments);
    if (!site->generic_parameters) return;
    display_make_room(u, d);
    display_add(u, d,
                INTRINSIC(u->p, site->at, GENERIC_BASE, load_symbol(u, site->at, site->generic_parameters)));
}

// A dict of the keywords from `*next` up to a `**`.
static Register emit_named_keywords(Unit *u, const CallSite *site, size_t *next) {
    Display d;
    display_start(&d, OP_BUILD_DICT, site->at);
    for (; *next < site->keywords.count && site->keywords.items[*next]->arg; ++*next) {
        Keyword *keyword = site->keywords.items[*next];
        display_make_room(u, &d);
        Register name = constant(u->p, name_peek(u, keyword->arg));
        display_add_pair(u, &d, name, emit_expr(u, keyword->value));
    }
    return display_finish(u, &d);
}

static Register emit_spread_keywords(Unit *u, const CallSite *site) {
    KeywordList keywords = site->keywords;
    if (keywords.count == 1 && !keywords.items[0]->arg) return emit_expr(u, keywords.items[0]->value);
    size_t next = 0;
    Register all = emit_named_keywords(u, site, &next);
    while (next < keywords.count) {
        Register more = keywords.items[next]->arg ? emit_named_keywords(u, site, &next)
                                                  : emit_expr(u, keywords.items[next++]->value);
        emit(u->p, site->at, OP_MERGE_KEYWORDS, kept(all), more, kept(site->callee));
    }
    return all;
}

static Register finish_spread_call(Unit *u, const CallSite *site) {
    Register parts[2];
    if (site->leading_count == 0 && site->arguments.count == 1 && has_starred(site->arguments)) {
        parts[0] = emit_expr(u, site->arguments.items[0]->starred.value);
    } else {
        Display d;
        display_start(&d, OP_BUILD_TUPLE, site->at);
        add_positional_arguments(u, site, &d);
        parts[0] = d.is_open || d.count > 0 ? display_finish(u, &d) : constant(u->p, EMPTY_TUPLE);
    }
    if (site->keywords.count > 0) parts[1] = emit_spread_keywords(u, site);
    return produce_list(u->p, site->at, OP_CALL_SPREAD, site->callee, parts,
                        site->keywords.count > 0 ? 2 : 1);
}

static Register keyword_names(Unit *u, KeywordList keywords) {
    Value names = error_pending(u->t) ? VALUE_ERROR : tuple_new(u->t, keywords.count);
    for (size_t i = 0; names && i < keywords.count; i++)
        tuple_items(names)[i] = retain(name_peek(u, keywords.items[i]->arg));
    return constant_steal(u->p, names);
}

Register finish_call(Unit *u, const CallSite *site) {
    check_keywords(u, site->keywords);
    if (needs_spreading(site)) return finish_spread_call(u, site);
    Display d;
    display_start(&d, OP_BUILD_TUPLE, site->at);
    add_positional_arguments(u, site, &d);
    FOR_EACH(keyword, site->keywords) display_add(u, &d, emit_expr(u, keyword->value));
    if (site->keywords.count > 0) display_add(u, &d, keyword_names(u, site->keywords));
    unsigned opcode = flagged_if(site->has_self, site->keywords.count > 0 ? OP_CALL_KEYWORDS : OP_CALL);
    return produce_list(u->p, site->at, opcode, site->callee, d.items, d.count);
}

// Whether `e` is `super().name` or `super(a, b).name`, which can do without making the `super` object.
static bool is_super_attribute(Unit *u, const Expr *e) {
    const Expr *call = e->attribute.value;
    if (call->kind != EXPR_CALL || call->call.func->kind != EXPR_NAME ||
        call->call.func->name.id->word != WORD_SUPER)
        return false;
    if (call->call.func->symbol->storage != STORAGE_GLOBAL_IMPLICIT || call->call.keywords.count > 0 ||
        e->attribute.attr->word == WORD_CLASS)
        return false;
    if (call->call.args.count > 0) return call->call.args.count == 2 && !has_starred(call->call.args);
    if (u->own_scope->kind != SCOPE_FUNCTION || u->parts.argument_count == 0) return false;
    return symbol_of_word(u, WORD_CLASS)->storage == STORAGE_FREE &&
           !(u->own_scope->symbols->flags & SYMBOL_DELETED);
}

static Register emit_super_attribute(Unit *u, Expr *e, bool as_method) {
    Expr *call = e->attribute.value;
    Register first = kept(emit_to_temporary(u, call->call.func));
    FOR_EACH(argument, call->call.args) emit_to_temporary(u, argument);
    if (call->call.args.count == 0) {
        to_temporary(u->p, AT(call), load_symbol(u, AT(call), symbol_of_word(u, WORD_CLASS)));
        to_temporary(u->p, AT(call), load_symbol(u, AT(call), u->own_scope->symbols));
    }
    uint32_t form =
        (as_method ? SUPER_AS_METHOD : 0) | (call->call.args.count == 0 ? SUPER_WITHOUT_ARGUMENTS : 0);
    emit(u->p, AT(e), OP_LOAD_SUPER, first, form, attribute_index(u, e->attribute.attr));
    emit_line(u->p, attribute_position(AT(e), e));
    pop_to(u->p, after(first, as_method ? 2 : 1));
    return consumed(first);
}

Register emit_attribute(Unit *u, Expr *e) {
    if (is_super_attribute(u, e)) return emit_super_attribute(u, e, false);
    Register owner = emit_expr(u, e->attribute.value);
    return produce(u->p, attribute_position(AT(e), e), OP_GET_ATTRIBUTE, owner,
                   attribute_index(u, e->attribute.attr));
}

static Register emit_method(Unit *u, Expr *e) {
    if (is_super_attribute(u, e)) return emit_super_attribute(u, e, true);
    Register owner = emit_expr(u, e->attribute.value);
    return consumed(produce_several(u, attribute_position(AT(e), e), OP_LOAD_METHOD, owner,
                                    attribute_index(u, e->attribute.attr), 2));
}

static bool is_imported_name(const Unit *u, const Expr *e) {
    if (e->kind != EXPR_NAME) return false;
    const Scope *module = u->own_scope;
    while (module->parent) module = module->parent;
    const Symbol *symbol = scope_find(module, e->name.id);
    return symbol && (symbol->flags & SYMBOL_IMPORTED);
}

Register emit_call(Unit *u, Expr *e) {
    Expr *callee = e->call.func;
    CallSite site = {.at = AT(e), .arguments = e->call.args, .keywords = e->call.keywords};
    site.has_self = callee->kind == EXPR_ATTRIBUTE && !needs_spreading(&site);
    if (site.has_self) {
        site.callee = emit_method(u, callee);
        bool has_lines = site.at.line != callee->location.end_line;
        if (has_lines && !is_imported_name(u, callee->attribute.value))
            site.at = attribute_position(site.at, callee);
    } else {
        check_callee(u, callee);
        site.callee = emit_expr(u, callee);
    }
    return finish_call(u, &site);
}
