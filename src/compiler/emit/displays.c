// Tuples, lists, sets, dicts, f-strings and t-strings.
#include "compiler/emit/unit.h"

enum { FEWEST_SHARED_ITEMS = 3 };  // Constant items are copied from one constant when there are this many.

void display_start(Display *d, Opcode opcode, Position at) {
    d->opcode = opcode;
    d->at = at;
    d->is_open = false;
    d->count = 0;
}

void display_open(Unit *u, Display *d) {
    if (d->is_open) return;
    Opcode opcode = d->opcode == OP_BUILD_SET || d->opcode == OP_BUILD_DICT ? d->opcode : OP_BUILD_LIST;
    d->result = kept(produce_list(u->p, d->at, opcode, 0, d->items, d->count));
    d->is_open = true;
}

void display_make_room(Unit *u, Display *d) {
    if (d->count == LONGEST_LIST) display_open(u, d);
}

void display_add(Unit *u, Display *d, Register item) {
    if (d->is_open) {
        emit(u->p, d->at, d->opcode == OP_BUILD_SET ? OP_SET_ADD : OP_LIST_APPEND, d->result, item, 0);
    } else {
        d->items[d->count++] = item;
    }
}

void display_add_pair(Unit *u, Display *d, Register key, Register value) {
    if (d->is_open) return emit(u->p, d->at, OP_DICT_ADD, d->result, key, value);
    d->items[d->count++] = key;
    d->items[d->count++] = value;
}

static void display_extend(Unit *u, const Display *d, Register items) {
    emit(u->p, d->at, d->opcode == OP_BUILD_SET ? OP_SET_UPDATE : OP_LIST_EXTEND, d->result, items, 0);
}

void display_add_each(Unit *u, Display *d, ExprList items) {
    FOR_EACH(item, items) {
        if (item->kind == EXPR_STARRED) {
            display_open(u, d);
            display_extend(u, d, emit_expr(u, item->starred.value));
        } else {
            display_make_room(u, d);
            display_add(u, d, emit_expr(u, item));
        }
    }
}

Register display_finish(Unit *u, Display *d) {
    if (!d->is_open) return produce_list(u->p, d->at, d->opcode, 0, d->items, d->count);
    if (d->opcode == OP_BUILD_TUPLE) return INTRINSIC(u->p, d->at, LIST_TO_TUPLE, consumed(d->result));
    return d->opcode == OP_BUILD_STRING ? INTRINSIC(u->p, d->at, JOIN, consumed(d->result))
                                        : consumed(d->result);
}

// Constant items as a tuple, or for a set as a frozenset; else VALUE_EMPTY.
static Value fold_display(Unit *u, ExprList items, bool is_set) {
    OWNED Value tuple = fold_items(u, items);
    return tuple && is_set ? set_new(u->t, &frozenset_type, tuple) : take(&tuple);
}

Register emit_sequence(Unit *u, Position at, Opcode opcode, ExprList items) {
    Display d;
    display_start(&d, opcode, at);
    bool may_share = opcode != OP_BUILD_TUPLE && items.count >= FEWEST_SHARED_ITEMS;
    Value known = may_share ? fold_display(u, items, opcode == OP_BUILD_SET) : VALUE_EMPTY;
    if (known) {
        display_open(u, &d);
        display_extend(u, &d, constant_steal(u->p, known));
    } else {
        display_add_each(u, &d, items);
    }
    return display_finish(u, &d);
}

Register emit_read_only(Unit *u, Expr *e) {
    if (e->kind != EXPR_LIST && e->kind != EXPR_SET) return emit_expr(u, e);
    bool is_set = e->kind == EXPR_SET;
    ExprList items = is_set ? e->set.elts : e->list.elts;
    Value known = fold_display(u, items, is_set);
    if (!known) return emit_sequence(u, AT(e), is_set ? OP_BUILD_SET : OP_BUILD_TUPLE, items);
    emit_line(u->p, AT(e));
    return constant_steal(u->p, known);
}

Register emit_dict(Unit *u, Expr *e) {
    Display d;
    display_start(&d, OP_BUILD_DICT, AT(e));
    for (size_t i = 0; i < e->dict.keys.count; i++) {
        Expr *key = e->dict.keys.items[i], *value = e->dict.values.items[i];
        if (key) {
            display_make_room(u, &d);
            Register key_register = emit_expr(u, key);
            display_add_pair(u, &d, key_register, emit_expr(u, value));
        } else {
            display_open(u, &d);
            emit(u->p, d.at, OP_DICT_UPDATE, d.result, emit_expr(u, value), 0);
        }
    }
    return display_finish(u, &d);
}

// Whether computing a part of an f-string is too plain to change what the fields before it show.
static bool is_quiet(const Expr *part) {
    if (part->kind != EXPR_FORMATTED_VALUE) return part->kind == EXPR_CONSTANT;
    if (part->formatted_value.conversion > 0 || part->formatted_value.format_spec) return false;
    const Expr *value = part->formatted_value.value;
    while (value->kind == EXPR_ATTRIBUTE) value = value->attribute.value;
    return value->kind == EXPR_NAME || value->kind == EXPR_CONSTANT;
}

static Register emit_field(Unit *u, Expr *field, bool may_stay_raw) {
    Register value = emit_expr(u, field->formatted_value.value);
    int conversion = field->formatted_value.conversion;
    if (conversion > 0) {
        Intrinsic which = conversion == 's'   ? INTRINSIC_STR
                          : conversion == 'r' ? INTRINSIC_REPR
                                              : INTRINSIC_ASCII;
        value = produce_list(u->p, AT(field), OP_INTRINSIC, which, &value, 1);
    }
    if (may_stay_raw && !field->formatted_value.format_spec) return value;
    return produce(u->p, AT(field), OP_FORMAT, value, emit_optional(u, field->formatted_value.format_spec));
}

Register emit_joined_string(Unit *u, Position at, ExprList parts) {
    if (parts.count == 0) {
        emit_line(u->p, at);
        return constant(u->p, EMPTY_STR);
    }
    if (parts.count == 1)
        return parts.items[0]->kind == EXPR_FORMATTED_VALUE ? emit_field(u, parts.items[0], false)
                                                            : emit_expr(u, parts.items[0]);
    size_t first_raw = parts.count - 1;
    while (first_raw > 0 && is_quiet(parts.items[first_raw])) first_raw--;
    Display d;
    display_start(&d, OP_BUILD_STRING, at);
    for (size_t i = 0; i < parts.count; i++) {
        Expr *part = parts.items[i];
        bool may_stay_raw = i >= first_raw && parts.count <= LONGEST_LIST;
        display_make_room(u, &d);
        display_add(
            u, &d,
            part->kind == EXPR_FORMATTED_VALUE ? emit_field(u, part, may_stay_raw) : emit_expr(u, part));
    }
    return display_finish(u, &d);
}

static Register emit_interpolation(Unit *u, Expr *e) {
    Register value = emit_expr(u, e->interpolation.value);
    Register spec =
        e->interpolation.format_spec ? emit_expr(u, e->interpolation.format_spec) : constant(u->p, EMPTY_STR);
    Register text =
        error_pending(u->t) ? none(u) : constant_steal(u->p, constant_value(u->t, e->interpolation.str));
    return INTRINSIC(u->p, AT(e), INTERPOLATION, value, text, integer(u, MAX(e->interpolation.conversion, 0)),
                     spec);
}

// The text around the interpolations: a tuple with one more item than there are of those.
static Value template_strings(Unit *u, ExprList parts) {
    OWNED Value strings = list_new(u->t);
    OWNED Value text = EMPTY_STR;
    FOR_EACH(part, parts) {
        if (error_pending(u->t)) return VALUE_ERROR;
        if (part->kind == EXPR_INTERPOLATION) {
            list_append(u->t, strings, text);
            replace(&text, EMPTY_STR);
        } else if (expr_is_literal(part, LITERAL_STR)) {
            OWNED Value more = fold(u, part);
            if (more) replace_steal(&text, str_concat(u->t, text, more));
        } else {
            return raise_type_error(u->t, "a template string holds only strings and interpolations");
        }
    }
    return !error_pending(u->t) && list_append(u->t, strings, text) ? tuple_from_iterable(u->t, strings)
                                                                    : VALUE_ERROR;
}

Register emit_template(Unit *u, Expr *e) {
    if (e->kind == EXPR_INTERPOLATION) return emit_interpolation(u, e);
    Register strings = constant_steal(u->p, template_strings(u, e->template_str.values));
    Display d;
    display_start(&d, OP_BUILD_TUPLE, AT(e));
    FOR_EACH(part, e->template_str.values) {
        if (part->kind != EXPR_INTERPOLATION) continue;
        display_make_room(u, &d);
        display_add(u, &d, emit_expr(u, part));
    }
    return INTRINSIC(u->p, AT(e), TEMPLATE, strings, display_finish(u, &d));
}
