// Locals, cells, globals and names.
#pragma once

#include "vm/machine.h"

Step step_unbound_local, step_unbound_free;

OUT_OF_LINE(MAKE_CELL, step_make_cell)
OUT_OF_LINE(DELETE_CELL, step_delete_cell)
OUT_OF_LINE(DELETE_FREE, step_delete_free)
OUT_OF_LINE(LOAD_GLOBAL, step_load_global)
OUT_OF_LINE(STORE_GLOBAL, step_store_global)
OUT_OF_LINE(DELETE_GLOBAL, step_delete_global)
OUT_OF_LINE(LOAD_NAME, step_load_name)
OUT_OF_LINE(STORE_NAME, step_store_name)
OUT_OF_LINE(DELETE_NAME, step_delete_name)
OUT_OF_LINE(LOAD_NAMESPACE, step_load_namespace)
OUT_OF_LINE(LOOK_OR_GLOBAL, step_look_or_global)
OUT_OF_LINE(LOOK_OR_CELL, step_look_or_cell)
OUT_OF_LINE(IMPORT, step_import)
OUT_OF_LINE(IMPORT_FROM, step_import_from)

// Where names that are not local go. Such code can also be run as a function, which has only its globals.
static ALWAYS_INLINE Value name_space(const Frame *frame) {
    return frame->state & FRAME_HAS_NAMESPACE ? frame->held : frame->globals;
}

static ALWAYS_INLINE Cell *free_cell(const Frame *frame, int32_t index) {
    return as_cell(tuple_peek(as_function(frame->function)->closure, (size_t)index));
}

HANDLER(NOP) { m->at++; }
HANDLER(MOVE) { produce(m, own_b(m->frame, m->at), 1); }
HANDLER(LOAD_CONSTANT) {
    produce(m, retain(tuple_peek(m->frame->code->body->constants, (size_t)m->at->b)), 1);
}

HANDLER(CLEAR) {
    if (likely(m->at->b == 1)) return produce(m, VALUE_EMPTY, 1);
    save_position(m);
    Value *first = register_at(m->frame, m->at->a);
    for (int32_t i = m->at->b; i > 0; i--) clear(&first[i - 1]);
    m->at++;
}

HANDLER(CHECK_BOUND) {
    GUARD(operand_a(m), step_unbound_local);
    m->at++;
}

HANDLER(LOAD_CELL) {
    Value value = as_cell(operand_b(m))->value;
    GUARD(value, step_unbound_local);
    retain(value);
    consume(m->frame, m->at, CONSUME_B);
    produce(m, value, 1);
}

HANDLER(STORE_CELL) {
    store(m, &as_cell(operand_a(m))->value, own_b(m->frame, m->at));
    consume(m->frame, m->at, CONSUME_A);
    m->at++;
}

HANDLER(LOAD_FREE) {
    Value value = free_cell(m->frame, m->at->b)->value;
    GUARD(value, step_unbound_free);
    produce(m, retain(value), 1);
}

HANDLER(STORE_FREE) {
    store(m, &free_cell(m->frame, m->at->a)->value, own_b(m->frame, m->at));
    m->at++;
}

HANDLER(LOAD_FREE_CELL) { produce(m, retain(as_value(free_cell(m->frame, m->at->b))), 1); }

// A version belongs to one dict, so this also tells that the code runs with the globals that it had.
static ALWAYS_INLINE bool globals_are_as_cached(const Machine *m) {
    return as_dict(m->frame->globals)->version == cache_of(m->at)->dict_version;
}

static ALWAYS_INLINE bool builtins_are_as_cached(const Machine *m) {
    Value builtins = frame_builtins_peek(m->frame);
    return globals_are_as_cached(m) && is_exact_dict(builtins) &&
           as_dict(builtins)->version == cache_of(m->at)->builtins_version;
}

static ALWAYS_INLINE bool names_are_globals(const Machine *m) {
    return name_space(m->frame) == m->frame->globals;
}
static ALWAYS_INLINE void load_cached(Machine *m) { produce(m, retain(*cache_of(m->at)->place), 2); }

static ALWAYS_INLINE void store_cached(Machine *m) {
    store(m, cache_of(m->at)->place, own_b(m->frame, m->at));
    m->at += 2;
}

HANDLER(LOAD_GLOBAL_CACHED) {
    GUARD(globals_are_as_cached(m), step_load_global);
    load_cached(m);
}

HANDLER(LOAD_BUILTIN_CACHED) {
    GUARD(builtins_are_as_cached(m), step_load_global);
    load_cached(m);
}

HANDLER(STORE_GLOBAL_CACHED) {
    GUARD(globals_are_as_cached(m), step_store_global);
    store_cached(m);
}

HANDLER(LOAD_NAME_GLOBAL) {
    GUARD(names_are_globals(m) && globals_are_as_cached(m), step_load_name);
    load_cached(m);
}

HANDLER(LOAD_NAME_BUILTIN) {
    GUARD(names_are_globals(m) && builtins_are_as_cached(m), step_load_name);
    load_cached(m);
}

HANDLER(STORE_NAME_GLOBAL) {
    GUARD(names_are_globals(m) && globals_are_as_cached(m), step_store_name);
    store_cached(m);
}
