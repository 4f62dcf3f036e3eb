// Starting and finishing the code of one scope.
#include "compiler/emit/unit.h"

bool can_go_on(Unit *u) {
    return likely(!error_pending(u->t)) && check_stack(u->t, " during compilation") && poll_for_stop(u->t, 1);
}

void reject(Unit *u, Location where, const char *format, ...) {
    if (error_pending(u->t)) return;
    va_list arguments;
    va_start(arguments, format);
    Span message = syntax_format(&u->session->syntax, format, arguments);
    va_end(arguments);
    if (message.data) syntax_fail(&u->session->syntax, where, "%s", message.data);
    session_report(u->session);
}

void caution(Unit *u, Location where, const char *format, ...) {
    if (error_pending(u->t) || u->is_repeating) return;
    va_list arguments;
    va_start(arguments, format);
    Span message = syntax_format(&u->session->syntax, format, arguments);
    va_end(arguments);
    if (message.data && syntax_warn(&u->session->syntax, where, "%s", message.data))
        session_report(u->session);
}

Register produce_several(Unit *u, Position at, unsigned opcode, Register source, uint32_t c, uint32_t width) {
    if (is_consumed(source) && index_of(source) + 1 == u->p->top) pop_to(u->p, source);
    Register first = push(u->p, width);
    emit(u->p, at, opcode, first, kept(source) == first ? first : source, c);
    return first;
}

void drop_from(Unit *u, Position at, Register first) {
    if (u->p->top > index_of(first)) emit(u->p, at, OP_CLEAR, kept(first), u->p->top - index_of(first), 0);
    pop_to(u->p, first);
}

static bool is_declared_global(Unit *parent, const Scope *scope) {
    if (!scope->name || (scope->kind != SCOPE_FUNCTION && scope->kind != SCOPE_CLASS)) return false;
    Identifier *name = scope_mangle(&parent->session->syntax, parent->own_scope, scope->name);
    const Symbol *symbol = name ? scope_find(parent->own_scope, name) : NULL;
    return symbol && symbol->storage == STORAGE_GLOBAL_EXPLICIT;
}

static Value qualified_name(const Unit *u) {
    Unit *parent = u->parent;
    if (parent && parent->own_scope->kind >= SCOPE_ANNOTATIONS) parent = parent->parent;
    if (!parent || !parent->parent || is_declared_global(parent, u->own_scope)) return retain(u->parts.name);
    BUFFER(text, &u->t->allocator);
    buffer_append_span(&text, str_span(parent->parts.qualname));
    buffer_append_c(&text, parent->own_scope->kind == SCOPE_FUNCTION ? ".<locals>." : ".");
    buffer_append_span(&text, str_span(u->parts.name));
    return str_from_buffer(u->t, &text);
}

static uint32_t flags_of(const Scope *scope) {
    if (!scope_is_function_like(scope))
        return scope->kind == SCOPE_MODULE && scope->is_coroutine ? CODE_COROUTINE : 0;
    uint32_t flags = CODE_OPTIMIZED | CODE_NEW_LOCALS;
    if (scope->is_nested) flags |= CODE_NESTED;
    if (scope->is_method) flags |= CODE_METHOD;
    if (scope->is_generator) return flags | (scope->is_coroutine ? CODE_ASYNC_GENERATOR : CODE_GENERATOR);
    return scope->is_coroutine ? flags | CODE_COROUTINE : flags;
}

void unit_start(Unit *u, Session *session, Unit *parent, Scope *scope, Value name, int first_line) {
    Thread *t = u->t = session->t;
    u->p = &u->program;
    program_start(u->p, t);
    u->session = session;
    u->parent = parent;
    u->scope = u->own_scope = scope;
    Buffer *buffers[] = {&u->variables, &u->cells, &u->frees, &u->annotations};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_init(buffers[i], &t->allocator);
    u->deletable = 0;
    u->block = NULL;
    u->copies_variables = true;
    u->is_repeating = parent && parent->is_repeating;
    u->conditional_depth = 0;
    u->static_attributes = VALUE_EMPTY;
    u->parts = (CodeParts){
        .flags = flags_of(scope) | (session->syntax.flags & COMPILE_FUTURE_FLAGS),
        .first_line = first_line,
        .name = retain(name),
        .filename = session->options->filename,
    };
    if (!error_pending(t)) u->parts.qualname = qualified_name(u);
    declare_variables(u);
    if (u->parts.flags & CODE_RESUMABLE)
        emit(u->p, (Position){first_line, first_line, -1, -1}, OP_MAKE_GENERATOR, 0, 0, 0);
}

static Value names_of(Unit *u, const Buffer *symbols) {
    uint32_t count = ITEM_COUNT(Symbol *, *symbols);
    OWNED Value names = error_pending(u->t) ? VALUE_ERROR : tuple_new(u->t, count);
    for (uint32_t i = 0; names && i < count; i++) {
        Identifier *name = ITEMS(Symbol *, *symbols)[i]->name;
        bool is_format = name->word == WORD_FORMAT && u->own_scope->kind == SCOPE_ANNOTATIONS;
        tuple_items(names)[i] = is_format ? NAME(format) : retain(name_peek(u, name));
    }
    return error_pending(u->t) ? VALUE_ERROR : take(&names);
}

static Value assemble(Unit *u) {
    BUFFER(kinds, &u->t->allocator);
    for (uint32_t i = 0; i < ITEM_COUNT(Symbol *, u->variables); i++) {
        bool is_cell = ITEMS(Symbol *, u->variables)[i]->storage == STORAGE_CELL;
        buffer_append_byte(&kinds, is_cell ? LOCAL_VARIABLE_AND_CELL : LOCAL_VARIABLE);
    }
    buffer_append_repeated(&kinds, LOCAL_CELL, ITEM_COUNT(Symbol *, u->cells));
    buffer_append_span(&u->variables, buffer_span(&u->cells));
    OWNED Value local_names = names_of(u, &u->variables);
    OWNED Value free_names = names_of(u, &u->frees);
    if (!free_names) return VALUE_ERROR;
    u->parts.sections.local_kinds = buffer_span(&kinds);
    u->parts.tables.local_names = local_names;
    u->parts.tables.free_names = free_names;
    return program_assemble(u->p, &u->parts);
}

static Value finish_code(Unit *u) {
    if (u->p->is_reachable) {
        Position at = op_count(u->p) > 0 ? NO_POSITION : line_position(u->parts.first_line);
        emit(u->p, at, OP_RETURN, 0, none(u), 0);
    }
    return assemble(u);
}

static void unit_free(Unit *u) {
    Buffer *buffers[] = {&u->variables, &u->cells, &u->frees, &u->annotations};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
    release(u->parts.name);
    release(u->parts.qualname);
    release(u->static_attributes);
    program_free(u->p);
}

Value unit_finish(Unit *u) {
    Value code = finish_code(u);
    unit_free(u);
    return code;
}

Register unit_finish_as_function(Unit *inner, Position at) {
    Unit *u = inner->parent;
    uint32_t code = index_of(constant_steal(u->p, finish_code(inner)));
    Display closure;
    display_start(&closure, OP_BUILD_TUPLE, at);
    for (uint32_t i = 0; i < ITEM_COUNT(Symbol *, inner->frees); i++) {
        display_make_room(u, &closure);
        display_add(u, &closure, load_cell_of(u, at, ITEMS(Symbol *, inner->frees)[i]->outer));
    }
    unit_free(inner);
    if (!closure.is_open) return produce_list(u->p, at, OP_MAKE_FUNCTION, code, closure.items, closure.count);
    Register cells = display_finish(u, &closure);
    return produce_list(u->p, at, OP_MAKE_FUNCTION | FLAGGED, code, &cells, 1);
}
