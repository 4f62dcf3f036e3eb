// Storing to targets, and deleting them.
#include "compiler/emit/unit.h"

enum { MOST_BEFORE_STAR = 255, MOST_AFTER_STAR = (1 << 23) - 1 };

static bool is_plain_target(Unit *u, const Expr *target, Register *variable) {
    return target->kind == EXPR_NAME && find_plain_variable(u, target->symbol, variable);
}

Register unpack_to_temporaries(Unit *u, Position at, Register value, size_t count, ptrdiff_t star) {
    Program *p = u->p;
    if (star >= 0 || count > LONGEST_LIST) {
        size_t layout = star < 0 ? count : (size_t)star | (count - (size_t)star - 1) << 8;
        return produce_several(u, at, flagged_if(star < 0, OP_UNPACK_STARRED), value, (uint32_t)layout,
                               (uint32_t)count);
    }
    if (is_consumed(value) && index_of(value) + 1 == p->top) pop_to(p, value);
    Register items[LONGEST_LIST], first = push(p, (uint32_t)count);
    for (uint32_t i = 0; i < count; i++) items[i] = after(first, i);
    emit_list(p, at, OP_UNPACK, 0, value, items, count);
    pop_to(p, after(first, (uint32_t)count));
    return first;
}

static ptrdiff_t find_star(Unit *u, const Expr *target) {
    ExprList items = target->tuple.elts;
    ptrdiff_t star = -1;
    for (size_t i = 0; i < items.count; i++) {
        if (items.items[i]->kind != EXPR_STARRED) continue;
        if (star >= 0) reject(u, target->location, "multiple starred expressions in assignment");
        if (i > MOST_BEFORE_STAR || items.count - i - 1 > MOST_AFTER_STAR)
            reject(u, target->location, "too many expressions in star-unpacking assignment");
        star = (ptrdiff_t)i;
    }
    return star;
}

// The variables that come before any other kind of target are written by the unpacking itself.
static void assign_few(Unit *u, Expr *target, Register value) {
    Program *p = u->p;
    ExprList targets = target->tuple.elts;
    if (is_consumed(value) && index_of(value) + 1 == p->top) pop_to(p, value);
    Register places[LONGEST_LIST], base = next_temporary(u);
    size_t direct = 0;
    while (direct < targets.count && is_plain_target(u, targets.items[direct], &places[direct])) direct++;
    for (size_t i = direct; i < targets.count; i++) places[i] = push(p, 1);
    uint32_t top = p->top;
    emit_list(p, AT(target), OP_UNPACK, 0, value, places, targets.count);
    for (size_t i = 0; i < targets.count; i++) {
        p->top = top;
        if (i < direct) {
            note_bound(u, targets.items[i]->symbol);
            emit_line(p, AT(targets.items[i]));
        } else {
            assign(u, targets.items[i], consumed(places[i]));
        }
    }
    pop_to(p, base);
}

static void assign_several(Unit *u, Expr *target, Register value) {
    ExprList targets = target->tuple.elts;
    ptrdiff_t star = find_star(u, target);
    if (star < 0 && targets.count <= LONGEST_LIST) return assign_few(u, target, value);
    Register first = unpack_to_temporaries(u, AT(target), value, targets.count, star);
    for (uint32_t i = 0; i < targets.count; i++) {
        Expr *item = targets.items[i];
        pop_to(u->p, after(first, (uint32_t)targets.count));
        assign(u, item->kind == EXPR_STARRED ? item->starred.value : item, consumed(after(first, i)));
    }
    pop_to(u->p, first);
}

static void note_static_attribute(Unit *u, const Expr *target) {
    const Expr *owner = target->attribute.value;
    if (owner->kind != EXPR_NAME || !span_equals(owner->name.id->text, SPAN("self"))) return;
    Unit *class_unit = u->parent;
    while (class_unit && class_unit->own_scope->kind != SCOPE_CLASS) class_unit = class_unit->parent;
    Value name = name_peek(u, target->attribute.attr);
    if (!class_unit || error_pending(u->t)) return;
    if (!class_unit->static_attributes) class_unit->static_attributes = set_new(u->t, &set_type, VALUE_EMPTY);
    if (class_unit->static_attributes) set_add(u->t, class_unit->static_attributes, name);
}

void assign(Unit *u, Expr *target, Register value) {
    if (!can_go_on(u)) return;
    switch (target->kind) {
        case EXPR_NAME: return store_symbol(u, AT(target), target->symbol, value);
        case EXPR_ATTRIBUTE: {
            note_static_attribute(u, target);
            Register owner = emit_expr(u, target->attribute.value);
            return emit(u->p, attribute_position(AT(target), target), OP_SET_ATTRIBUTE, owner, value,
                        attribute_index(u, target->attribute.attr));
        }
        case EXPR_SUBSCRIPT: {
            Register container = emit_expr(u, target->subscript.value);
            return emit(u->p, AT(target), OP_SET_ITEM, container, emit_expr(u, target->subscript.slice),
                        value);
        }
        case EXPR_TUPLE:
        case EXPR_LIST: return assign_several(u, target, value);
        default: return reject(u, target->location, "starred assignment target must be in a list or tuple");
    }
}

static bool is_short_display(const Expr *e) {
    if ((e->kind != EXPR_TUPLE && e->kind != EXPR_LIST) || e->tuple.elts.count > LONGEST_LIST) return false;
    FOR_EACH(item, e->tuple.elts) {
        if (item->kind == EXPR_STARRED) return false;
    }
    return true;
}

static bool are_distinct_variables(ExprList targets) {
    for (size_t i = 0; i < targets.count; i++) {
        const Expr *target = targets.items[i];
        if (target->kind != EXPR_NAME || target->symbol->storage != STORAGE_LOCAL ||
            !scope_is_function_like(target->symbol->scope))
            return false;
        for (size_t j = 0; j < i; j++) {
            if (targets.items[j]->symbol == target->symbol) return false;
        }
    }
    return true;
}

// Whether storing to any of `targets` may change the variable that `source` reads.
static bool may_overwrite(Expr *const *targets, size_t count, const Expr *source) {
    for (size_t i = 0; i < count; i++) {
        const Expr *target = targets[i];
        if (target->kind == EXPR_ATTRIBUTE || target->kind == EXPR_SUBSCRIPT) continue;
        if (target->kind != EXPR_NAME || source->kind != EXPR_NAME || target->symbol == source->symbol)
            return true;
    }
    return false;
}

// `a, b = c, d` needs no tuple. Plain variables are stored last first, so that the last needs no move.
static void assign_pairwise(Unit *u, ExprList targets, ExprList sources) {
    size_t count = targets.count;
    bool is_backwards = are_distinct_variables(targets);
    Register values[LONGEST_LIST], variable;
    for (size_t i = 0; i < count; i++) {
        Expr *source = sources.items[i];
        values[i] = emit_expr(u, source);
        bool is_at_risk = is_backwards ? may_overwrite(targets.items + i + 1, count - i - 1, source)
                                       : may_overwrite(targets.items, i, source);
        if (is_at_risk && !is_constant(values[i])) values[i] = to_temporary(u->p, AT(source), values[i]);
    }
    // Asking for their registers now keeps the variables in source order.
    for (size_t i = 0; is_backwards && i < count; i++) is_plain_target(u, targets.items[i], &variable);
    uint32_t top = u->p->top;
    for (size_t step = 0; step < count; step++) {
        size_t i = is_backwards ? count - 1 - step : step;
        assign(u, targets.items[i], values[i]);
        u->p->top = top;
    }
}

void emit_assignment(Unit *u, Stmt *s) {
    ExprList targets = s->assign.targets;
    Expr *first = targets.items[0], *source = s->assign.value;
    if (targets.count == 1 && is_short_display(first) && is_short_display(source) &&
        first->tuple.elts.count == source->tuple.elts.count) {
        emit_line(u->p, AT(source));
        return assign_pairwise(u, first->tuple.elts, source->tuple.elts);
    }
    Register value = emit_expr(u, source);
    if (!is_constant(value) && may_overwrite(targets.items, targets.count - 1, source))
        value = to_temporary(u->p, AT(source), value);
    for (size_t i = 0; i < targets.count; i++)
        assign(u, targets.items[i], i + 1 < targets.count ? kept(value) : value);
}

static Register emit_update(Unit *u, Stmt *s, Register old) {
    return produce(u->p, AT(s), binary_opcode(s->aug_assign.op) | FLAGGED, old,
                   emit_expr(u, s->aug_assign.value));
}

void emit_augmented_assignment(Unit *u, Stmt *s) {
    Program *p = u->p;
    Expr *target = s->aug_assign.target;
    Position at = AT(target);
    if (target->kind == EXPR_NAME) {
        store_symbol(u, at, target->symbol, emit_update(u, s, load_symbol(u, at, target->symbol)));
    } else if (target->kind == EXPR_ATTRIBUTE) {
        at = attribute_position(at, target);
        Register owner = emit_expr(u, target->attribute.value);
        uint32_t name = attribute_index(u, target->attribute.attr);
        emit(p, at, OP_SET_ATTRIBUTE, owner,
             emit_update(u, s, produce(p, at, OP_GET_ATTRIBUTE, kept(owner), name)), name);
    } else if (target->kind == EXPR_SUBSCRIPT) {
        Register container = emit_expr(u, target->subscript.value);
        Register key = emit_expr(u, target->subscript.slice);
        emit(p, at, OP_SET_ITEM, container, key,
             emit_update(u, s, produce(p, at, OP_GET_ITEM, kept(container), kept(key))));
    } else if (!error_pending(u->t)) {
        raise_error(u->t, &system_error_type, "invalid node type for augmented assignment");
    }
}

void emit_deletion(Unit *u, Expr *target) {
    if (!can_go_on(u)) return;
    switch (target->kind) {
        case EXPR_NAME: return delete_symbol(u, AT(target), target->symbol);
        case EXPR_ATTRIBUTE: {
            Register owner = emit_expr(u, target->attribute.value);
            return emit(u->p, attribute_position(AT(target), target), OP_DELETE_ATTRIBUTE, owner, 0,
                        attribute_index(u, target->attribute.attr));
        }
        case EXPR_SUBSCRIPT: {
            Register container = emit_expr(u, target->subscript.value);
            return emit(u->p, AT(target), OP_DELETE_ITEM, container, emit_expr(u, target->subscript.slice),
                        0);
        }
        case EXPR_TUPLE:
        case EXPR_LIST: FOR_EACH(item, target->tuple.elts) emit_deletion(u, item); return;
        default: return reject(u, target->location, "can't use starred expression here");
    }
}
