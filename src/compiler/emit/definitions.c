// Functions, classes, type aliases and their type parameters.
#include "compiler/emit/unit.h"

enum { FORMAT_VALUE = 1, FORMAT_VALUE_WITH_FAKE_GLOBALS = 2 };

static void set_part(Unit *u, Position at, Register function, FunctionPart part, Register value) {
    emit(u->p, at, OP_SET_FUNCTION, kept(function), value, part);
}

// Moves the topmost temporary down to `place`, over temporaries that are dead.
static Register settle(Unit *u, Register place, Register value) {
    emit_move(u->p, NO_POSITION, place, value);
    pop_to(u->p, after(place, 1));
    return consumed(place);
}

// ---- Type parameters

void lazy_unit_start(Unit *inner, Unit *u, Scope *scope, Value name, Position at) {
    unit_start(inner, u->session, u, scope, name, at.line);
    inner->parts.argument_count = inner->parts.positional_only_count = 1;
    Program *p = inner->p;
    Label supported = label_new(p);
    emit(p, at, OP_JUMP_IF_GT | FLAGGED, supported, bank_register(BANK_VARIABLE, 0),
         integer(inner, FORMAT_VALUE_WITH_FAKE_GLOBALS));
    emit_list(p, at, OP_RAISE, 0, 0,
              REGISTERS(produce_list(p, at, OP_INTRINSIC, INTRINSIC_NOT_IMPLEMENTED_ERROR, NULL, 0)));
    label_place(p, supported);
}

Register emit_type_expression(Unit *u, Expr *e) {
    if (e->kind != EXPR_STARRED) return emit_expr(u, e);
    return consumed(unpack_to_temporaries(u, AT(e), emit_expr(u, e->starred.value), 1, -1));
}

// A function that evaluates `e` when it is first wanted.
static NOINLINE Register emit_lazy_value(Unit *u, Position at, Scope *scope, Expr *e, bool may_be_starred) {
    Unit inner;
    lazy_unit_start(&inner, u, scope, name_peek(u, scope->name), at);
    emit(inner.p, at, OP_RETURN, 0, may_be_starred ? emit_type_expression(&inner, e) : emit_expr(&inner, e),
         0);
    Register function = unit_finish_as_function(&inner, at);
    set_part(u, at, function, PART_DEFAULTS,
             constant_steal(u->p, error_pending(u->t) ? VALUE_ERROR : TUPLE(u->t, small_int(FORMAT_VALUE))));
    return function;
}

static Register emit_bare_type_parameter(Unit *u, TypeParam *param) {
    Position at = AT(param);
    Register name = constant(u->p, name_peek(u, param->type_var.name));
    if (param->kind == TYPE_PARAM_PARAM_SPEC) return INTRINSIC(u->p, at, PARAMETER_SPEC, name);
    if (param->kind == TYPE_PARAM_TYPE_VAR_TUPLE) return INTRINSIC(u->p, at, TYPE_VARIABLE_TUPLE, name);
    Expr *bound = param->type_var.bound;
    if (!bound) return INTRINSIC(u->p, at, TYPE_VARIABLE, name);
    Register evaluate = emit_lazy_value(u, AT(bound), param->scope, bound, false);
    Intrinsic which =
        bound->kind == EXPR_TUPLE ? INTRINSIC_CONSTRAINED_TYPE_VARIABLE : INTRINSIC_BOUND_TYPE_VARIABLE;
    return produce_list(u->p, at, OP_INTRINSIC, which, REGISTERS(name, evaluate));
}

// Binds each, and gives a tuple of them.
static Register emit_type_parameters(Unit *u, TypeParamList params) {
    Display d;
    display_start(&d, OP_BUILD_TUPLE, AT(params.items[0]));
    bool has_seen_default = false;
    FOR_EACH(param, params) {
        display_make_room(u, &d);
        Register value = emit_bare_type_parameter(u, param);
        Expr *fallback = type_param_default(param);
        if (fallback) {
            Register evaluate = emit_lazy_value(u, AT(fallback), param->default_scope, fallback,
                                                param->kind == TYPE_PARAM_TYPE_VAR_TUPLE);
            value = INTRINSIC(u->p, AT(param), TYPE_PARAMETER_DEFAULT, value, evaluate);
            has_seen_default = true;
        } else if (has_seen_default) {
            reject(u, param->location, "non-default type parameter '%s' follows default type parameter",
                   param->type_var.name->text.data);
        }
        store_symbol(u, AT(param), symbol_named(u, param->type_var.name), kept(value));
        display_add(u, &d, value);
    }
    return display_finish(u, &d);
}

static void generic_unit_start(Unit *inner, Unit *u, const Stmt *s, int first_line) {
    Scope *scope = s->scope->type_parameters;
    OWNED Value name = error_pending(u->t)
                           ? VALUE_ERROR
                           : str_printf(u->t, "<generic parameters of %s>", scope->name->text.data);
    unit_start(inner, u->session, u, scope, name, first_line);
}

// Ends the function of the type parameters with `definition`, and calls it.
static Register call_generic_unit(Unit *inner, Position at, Register definition, const Register *arguments,
                                  uint32_t count) {
    Unit *u = inner->parent;
    inner->parts.argument_count = count;
    emit(inner->p, at, OP_RETURN, 0, definition, 0);
    return produce_list(u->p, at, OP_CALL, unit_finish_as_function(inner, at), arguments, count);
}

// ---- Decorators

static Register emit_decorators(Unit *u, ExprList decorators) {
    Register first = next_temporary(u);
    FOR_EACH(decorator, decorators) emit_to_temporary(u, decorator);
    return first;
}

static void decorate_and_store(Unit *u, const Stmt *s, ExprList decorators, Register first, Register value) {
    for (uint32_t i = (uint32_t)decorators.count; i-- > 0;) {
        value = produce_list(u->p, AT(decorators.items[i]), OP_CALL, consumed(after(first, i)), &value, 1);
    }
    store_symbol(u, AT(s), symbol_named(u, s->scope->name), value);
}

static int first_line_of(const Stmt *s, ExprList decorators) {
    return decorators.count ? decorators.items[0]->location.line : s->location.line;
}

// ---- Functions

typedef struct Defaults {
    Register values[2];  // A tuple and a dict, in the order of FunctionPart.
    bool has[2];
} Defaults;

static Defaults emit_defaults(Unit *u, Position at, const Arguments *arguments) {
    Defaults defaults = {.has[PART_DEFAULTS] = arguments->defaults.count > 0};
    if (defaults.has[PART_DEFAULTS]) {
        Value known = fold_items(u, arguments->defaults);
        defaults.values[PART_DEFAULTS] =
            known ? constant_steal(u->p, known) : emit_sequence(u, at, OP_BUILD_TUPLE, arguments->defaults);
    }
    Display d;
    display_start(&d, OP_BUILD_DICT, at);
    for (size_t i = 0; i < arguments->kw_defaults.count; i++) {
        Expr *value = arguments->kw_defaults.items[i];
        if (!value) continue;
        display_make_room(u, &d);
        Register name = constant(u->p, mangled_peek(u, arguments->kwonlyargs.items[i]->arg));
        display_add_pair(u, &d, name, emit_expr(u, value));
        defaults.has[PART_KEYWORD_DEFAULTS] = true;
    }
    if (defaults.has[PART_KEYWORD_DEFAULTS]) defaults.values[PART_KEYWORD_DEFAULTS] = display_finish(u, &d);
    return defaults;
}

static void set_defaults(Unit *u, Position at, Register function, const Defaults *defaults) {
    for (FunctionPart part = PART_DEFAULTS; part <= PART_KEYWORD_DEFAULTS; part++) {
        if (defaults->has[part]) set_part(u, at, function, part, defaults->values[part]);
    }
}

static void describe_parameters(Unit *u, const Arguments *arguments) {
    u->parts.positional_only_count = (uint32_t)arguments->posonlyargs.count;
    u->parts.argument_count = (uint32_t)(arguments->posonlyargs.count + arguments->args.count);
    u->parts.keyword_only_count = (uint32_t)arguments->kwonlyargs.count;
    u->parts.flags |= (arguments->vararg ? CODE_VARARGS : 0) | (arguments->kwarg ? CODE_VARKEYWORDS : 0);
}

static NOINLINE Register emit_function(Unit *u, Stmt *s, int first_line, const Defaults *defaults) {
    Unit inner;
    unit_start(&inner, u->session, u, s->scope, name_peek(u, s->function_def.name), first_line);
    describe_parameters(&inner, s->function_def.args);
    StmtList body = s->function_def.body;
    const Expr *docstring = ast_docstring(body);
    if (docstring && u->session->options->optimize < 2) {
        constant_steal(inner.p, clean_docstring(u, docstring));
        inner.parts.flags |= CODE_HAS_DOCSTRING;
    }
    emit_body(&inner, docstring ? (StmtList){body.items + 1, body.count - 1} : body);
    Register function = unit_finish_as_function(&inner, AT(s));
    if (s->scope->signature_annotations)
        set_part(u, AT(s), function, PART_ANNOTATE, emit_signature_annotations(u, s));
    set_defaults(u, AT(s), function, defaults);
    return function;
}

static NOINLINE Register emit_generic_function(Unit *u, Stmt *s, int first_line, Defaults defaults) {
    Register arguments[] = {defaults.has[PART_DEFAULTS] ? defaults.values[PART_DEFAULTS] : none(u),
                            defaults.values[PART_KEYWORD_DEFAULTS]};
    for (uint32_t i = 0; i < COUNT_OF(arguments); i++) defaults.values[i] = bank_register(BANK_VARIABLE, i);
    Unit inner;
    generic_unit_start(&inner, u, s, first_line);
    Register parameters = emit_type_parameters(&inner, s->function_def.type_params);
    Register function = emit_function(&inner, s, first_line, &defaults);
    set_part(&inner, AT(s), function, PART_TYPE_PARAMETERS, parameters);
    return call_generic_unit(&inner, AT(s), function, arguments, 1 + defaults.has[PART_KEYWORD_DEFAULTS]);
}

void emit_function_definition(Unit *u, Stmt *s) {
    ExprList decorators = s->function_def.decorator_list;
    int first_line = first_line_of(s, decorators);
    Register first = emit_decorators(u, decorators);
    Defaults defaults = emit_defaults(u, AT(s), s->function_def.args);
    Register function = s->scope->type_parameters ? emit_generic_function(u, s, first_line, defaults)
                                                  : emit_function(u, s, first_line, &defaults);
    decorate_and_store(u, s, decorators, first, function);
}

Register emit_lambda(Unit *u, Expr *e) {
    Register base = next_temporary(u);
    OWNED Value name = str_intern_c(u->t, "<lambda>");
    Defaults defaults = emit_defaults(u, AT(e), e->lambda.args);
    Unit inner;
    unit_start(&inner, u->session, u, e->scope, name, e->location.line);
    describe_parameters(&inner, e->lambda.args);
    emit(inner.p, AT(e->lambda.body), OP_RETURN, 0, emit_expr(&inner, e->lambda.body), 0);
    Register function = unit_finish_as_function(&inner, AT(e));
    set_defaults(u, AT(e), function, &defaults);
    return settle(u, base, function);
}

// ---- Classes

static Value sorted_static_attributes(Unit *u) {
    if (error_pending(u->t) || !u->static_attributes) return EMPTY_TUPLE;
    OWNED Value names = list_from_iterable(u->t, u->static_attributes);
    return names && succeeded(call_method0(u->t, names, NAME(sort))) ? tuple_from_iterable(u->t, names)
                                                                     : VALUE_ERROR;
}

static NOINLINE Register emit_class_body(Unit *outer, Stmt *s, int first_line) {
    Unit unit, *u = &unit;
    Scope *scope = s->scope;
    unit_start(u, outer->session, outer, scope, name_peek(outer, s->class_def.name), first_line);
    Position at = line_position(first_line);
    store_entry(u, at, NAME(__module__), load_entry(u, at, NAME(__name__)));
    store_entry(u, at, NAME(__qualname__), constant(u->p, u->parts.qualname));
    store_entry(u, at, NAME(__firstlineno__), integer(u, first_line));
    if (scope->type_parameters)
        store_entry(u, at, NAME(__type_params__), load_symbol(u, at, symbol_of_word(u, WORD_TYPE_PARAMS)));
    if (scope->classdict_cell)
        store_symbol(u, at, scope->classdict_cell, produce(u->p, at, OP_LOAD_NAMESPACE, 0, 0));
    emit_namespace_body(u, s->class_def.body, at);

    at = NO_POSITION;
    store_entry(u, at, NAME(__static_attributes__), constant_steal(u->p, sorted_static_attributes(u)));
    if (scope->classdict_cell)
        store_entry(u, at, NAME(__classdictcell__), load_cell_of(u, at, scope->classdict_cell));
    if (scope->class_cell) {
        Register cell = load_cell_of(u, at, scope->class_cell);
        store_entry(u, at, NAME(__classcell__), cell);
        emit(u->p, at, OP_RETURN, 0, cell, 0);
    }
    return unit_finish_as_function(u, AT(s));
}

static Register emit_class(Unit *u, Stmt *s, int first_line) {
    CallSite site = {
        .at = AT(s), .arguments = s->class_def.bases, .keywords = s->class_def.keywords, .leading_count = 2};
    site.callee = produce_list(u->p, AT(s), OP_INTRINSIC, INTRINSIC_BUILD_CLASS, NULL, 0);
    site.leading[0] = emit_class_body(u, s, first_line);
    site.leading[1] = constant(u->p, name_peek(u, s->class_def.name));
    if (s->scope->type_parameters) site.generic_parameters = symbol_of_word(u, WORD_TYPE_PARAMS);
    return finish_call(u, &site);
}

static NOINLINE Register emit_generic_class(Unit *u, Stmt *s, int first_line) {
    Unit inner;
    generic_unit_start(&inner, u, s, first_line);
    store_symbol(&inner, AT(s), symbol_of_word(&inner, WORD_TYPE_PARAMS),
                 emit_type_parameters(&inner, s->class_def.type_params));
    return call_generic_unit(&inner, AT(s), emit_class(&inner, s, first_line), NULL, 0);
}

void emit_class_definition(Unit *u, Stmt *s) {
    ExprList decorators = s->class_def.decorator_list;
    int first_line = first_line_of(s, decorators);
    Register first = emit_decorators(u, decorators);
    decorate_and_store(
        u, s, decorators, first,
        s->scope->type_parameters ? emit_generic_class(u, s, first_line) : emit_class(u, s, first_line));
}

// ---- Type aliases

static Register emit_alias(Unit *u, Stmt *s, Register parameters) {
    Register evaluate = emit_lazy_value(u, AT(s), s->scope, s->type_alias.value, false);
    return INTRINSIC(u->p, AT(s), TYPE_ALIAS, constant(u->p, name_peek(u, s->scope->name)), parameters,
                     evaluate);
}

void emit_type_alias(Unit *u, Stmt *s) {
    if (!s->scope->type_parameters) return assign(u, s->type_alias.name, emit_alias(u, s, none(u)));
    Unit inner;
    generic_unit_start(&inner, u, s, s->location.line);
    Register alias = emit_alias(&inner, s, emit_type_parameters(&inner, s->type_alias.type_params));
    assign(u, s->type_alias.name, call_generic_unit(&inner, AT(s), alias, NULL, 0));
}
