// Annotations, which are gathered into an `__annotate__` function and evaluated when asked for.
#include "compiler/emit/unit.h"
#include "compiler/objects.h"

// A variable's annotation. One that may not be reached adds its index to a set when it is.
typedef struct DeferredAnnotation {
    Stmt *statement;
    int32_t condition;  // That index, or -1.
} DeferredAnnotation;

// A module's `__annotate__` is stored first and compiled last, so this holds its place among the constants.
#define PLACEHOLDER VALUE_NOT_IMPLEMENTED

static bool are_kept_as_text(const Unit *u) { return u->session->syntax.flags & COMPILE_FUTURE_ANNOTATIONS; }

static Register emit_annotation(Unit *u, Expr *annotation) {
    if (!are_kept_as_text(u)) return emit_type_expression(u, annotation);
    if (error_pending(u->t)) return none(u);
    emit_line(u->p, AT(annotation));
    return constant_steal(u->p, ast_unparse(u->t, annotation));
}

static void add_annotation(Unit *u, Display *d, Value name, Expr *annotation) {
    display_make_room(u, d);
    Register key = constant(u->p, name);
    display_add_pair(u, d, key, emit_annotation(u, annotation));
}

Register emit_signature_annotations(Unit *u, Stmt *definition) {
    Position at = AT(definition);
    Arguments *arguments = definition->function_def.args;
    const ArgList lists[] = {arguments->args,
                             arguments->posonlyargs,
                             {&arguments->vararg, arguments->vararg != NULL},
                             arguments->kwonlyargs,
                             {&arguments->kwarg, arguments->kwarg != NULL}};
    Unit inner;
    lazy_unit_start(&inner, u, definition->scope->signature_annotations, NAME(__annotate__), at);
    Display d;
    display_start(&d, OP_BUILD_DICT, at);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        FOR_EACH(parameter, lists[i]) {
            if (parameter->annotation)
                add_annotation(&inner, &d, mangled_peek(u, parameter->arg), parameter->annotation);
        }
    }
    if (definition->function_def.returns)
        add_annotation(&inner, &d, NAME(return ), definition->function_def.returns);
    emit(inner.p, at, OP_RETURN, 0, display_finish(&inner, &d), 0);
    return unit_finish_as_function(&inner, at);
}

static void defer_annotation(Unit *u, Stmt *s) {
    DeferredAnnotation deferred = {s, -1};
    Symbol *cell = u->scope->conditional_annotations_cell;
    if (u->scope->kind == SCOPE_MODULE || u->conditional_depth > 0) {
        deferred.condition = (int32_t)ITEM_COUNT(DeferredAnnotation, u->annotations);
        Register reached =
            cell ? load_symbol(u, AT(s), cell) : load_entry(u, AT(s), NAME(__conditional_annotations__));
        emit(u->p, AT(s), OP_SET_ADD, reached, integer(u, deferred.condition), 0);
    }
    buffer_append(&u->annotations, &deferred, sizeof deferred);
}

// Evaluates what a store to `target` would, short of the store.
static void evaluate_parts(Unit *u, Expr *part) {
    if (!part || !can_go_on(u)) return;
    if (part->kind == EXPR_SLICE) {
        evaluate_parts(u, part->slice.lower);
        evaluate_parts(u, part->slice.upper);
        evaluate_parts(u, part->slice.step);
    } else if (part->kind == EXPR_TUPLE) {
        FOR_EACH(item, part->tuple.elts) evaluate_parts(u, item);
    } else {
        discard(u->p, AT(part), emit_expr(u, part));
    }
}

void emit_annotated_assignment(Unit *u, Stmt *s) {
    Expr *target = s->ann_assign.target;
    if (s->ann_assign.value) {
        assign(u, target, emit_expr(u, s->ann_assign.value));
    } else if (target->kind == EXPR_ATTRIBUTE) {
        evaluate_parts(u, target->attribute.value);
    } else if (target->kind == EXPR_SUBSCRIPT) {
        evaluate_parts(u, target->subscript.value);
        evaluate_parts(u, target->subscript.slice);
    }
    if (target->kind != EXPR_NAME || !s->ann_assign.simple || scope_is_function_like(u->scope)) return;
    if (!are_kept_as_text(u)) return defer_annotation(u, s);
    Register text = emit_annotation(u, s->ann_assign.annotation);
    Register annotations = load_entry(u, AT(s), NAME(__annotations__));
    emit(u->p, AT(s), OP_SET_ITEM, annotations, constant(u->p, mangled_peek(u, target->name.id)), text);
}

static bool has_annotated_name(const Scope *scope) {
    const Symbol *symbol = scope->symbols;
    while (symbol && !(symbol->flags & SYMBOL_ANNOTATED)) symbol = symbol->next;
    return symbol != NULL;
}

void begin_annotations(Unit *u, Position at) {
    Program *p = u->p;
    const Scope *scope = u->scope;
    if (!scope->variable_annotations) return;
    if (are_kept_as_text(u))
        return discard(p, at, produce_list(p, at, OP_INTRINSIC, INTRINSIC_SETUP_ANNOTATIONS, NULL, 0));
    if (scope->kind == SCOPE_MODULE && has_annotated_name(scope)) {
        store_entry(u, at, NAME(__annotate__),
                    produce_list(p, at, OP_MAKE_FUNCTION, index_of(constant(p, PLACEHOLDER)), NULL, 0));
    }
    if (!scope->has_conditional_annotations) return;
    Register reached = produce_list(p, at, OP_BUILD_SET, 0, NULL, 0);
    if (scope->conditional_annotations_cell)
        return store_symbol(u, at, scope->conditional_annotations_cell, reached);
    store_entry(u, at, NAME(__conditional_annotations__), reached);
}

static void emit_deferred_annotations(Unit *inner, const Buffer *annotations, Position at) {
    Display d;
    display_start(&d, OP_BUILD_DICT, at);
    for (uint32_t i = 0; i < ITEM_COUNT(DeferredAnnotation, *annotations); i++) {
        const DeferredAnnotation *deferred = &ITEMS(DeferredAnnotation, *annotations)[i];
        Stmt *s = deferred->statement;
        Label skipped = label_new(inner->p);
        if (deferred->condition >= 0) {
            display_open(inner, &d);
            Register reached = load_symbol(inner, AT(s), symbol_of_word(inner, WORD_CONDITIONAL_ANNOTATIONS));
            emit(inner->p, AT(s), OP_JUMP_IF_IN | FLAGGED, skipped, integer(inner, deferred->condition),
                 reached);
        }
        add_annotation(inner, &d, mangled_peek(inner, s->ann_assign.target->name.id),
                       s->ann_assign.annotation);
        label_place(inner->p, skipped);
    }
    emit(inner->p, at, OP_RETURN, 0, display_finish(inner, &d), 0);
}

void end_annotations(Unit *u, Position at) {
    if (u->annotations.size == 0) return;
    Unit inner;
    lazy_unit_start(&inner, u, u->scope->variable_annotations, NAME(__annotate__), at);
    emit_deferred_annotations(&inner, &u->annotations, at);
    if (u->scope->kind == SCOPE_CLASS)
        return store_entry(u, at, NAME(__annotate_func__), unit_finish_as_function(&inner, at));
    OWNED Value code = unit_finish(&inner);
    uint32_t index = index_of(constant(u->p, PLACEHOLDER));
    if (!error_pending(u->t)) ITEMS(Value, u->p->constants.values)[index] = take(&code);
}
