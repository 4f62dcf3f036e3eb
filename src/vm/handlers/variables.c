// Variables: the slow paths, and filling the caches of globals.
#include "vm/handlers/variables.h"

#include "jit/jit.h"
#include "vm/handlers/natives.h"
#include "vm/import.h"

static Value raise_undefined(Thread *t, Value name) {
    return raise_name_error(t, &name_error_type, "name '%S' is not defined", name);
}

static Value raise_unbound_free(Thread *t, Value name) {
    return raise_name_error(
        t, &name_error_type,
        "cannot access free variable '%S' where it is not associated with a value in enclosing scope", name);
}

Instruction *step_unbound_local(Thread *t, Frame *frame, Instruction *at) {
    raise_error(t, &unbound_local_error_type,
                "cannot access local variable '%S' where it is not associated with a value",
                name_operand(frame, at));
    return SIGNAL(UNWIND);
}

static Value free_name(const Frame *frame, int32_t index) {
    return tuple_peek(frame->code->body->free_names, (size_t)index);
}

Instruction *step_unbound_free(Thread *t, Frame *frame, Instruction *at) {
    return finish_with(frame, at, raise_unbound_free(t, free_name(frame, at->b)));
}

Instruction *step_make_cell(Thread *t, Frame *frame, Instruction *at) {
    return finish_with(frame, at, cell_new(t, read_register(frame, at->a)));
}

Instruction *step_delete_cell(Thread *t, Frame *frame, Instruction *at) {
    Cell *cell = as_cell(read_register(frame, at->a));
    if (!cell->value) return step_unbound_local(t, frame, at);
    clear(&cell->value);
    return finish_if(frame, at, true);
}

Instruction *step_delete_free(Thread *t, Frame *frame, Instruction *at) {
    Cell *cell = free_cell(frame, at->a);
    if (!cell->value) return finish_if(frame, at, raise_unbound_free(t, free_name(frame, at->a)));
    clear(&cell->value);
    return at + 1;
}

// VALUE_EMPTY with no exception if the mapping lacks the name.
static Value find_name(Thread *t, Value mapping, Value name) {
    if (is_exact_dict(mapping)) return retain(dict_peek(t, mapping, name));
    Value value;
    return find_item(t, mapping, name, &value) > 0 ? value : VALUE_EMPTY;
}

static Value load_builtin(Thread *t, const Frame *frame, Value name) {
    if (error_pending(t)) return VALUE_ERROR;
    Value value = find_name(t, frame_builtins_peek(frame), name);
    return value || error_pending(t) ? value : raise_undefined(t, name);
}

static Value load_global(Thread *t, const Frame *frame, Value name) {
    Value value = find_name(t, frame->globals, name);
    return value ? value : load_builtin(t, frame, name);
}

// The dict of a class must hear of every change, so no cache may write to it.
static bool is_cacheable(const Thread *t, Value dict) {
    return is_exact_dict(dict) && (!(as_object(dict)->flags & OBJECT_SPECIAL) || jit_watches(t->vm, dict));
}

// Finds a global, or a builtin if `builtin_opcode` is not 0, and caches its place. NULL if it cannot.
static Value *cache_global(Thread *t, const Frame *frame, Instruction *at, unsigned global_opcode,
                           unsigned builtin_opcode) {
    if (!is_cacheable(t, frame->globals)) return NULL;
    Value name = name_operand(frame, at), builtins = frame_builtins_peek(frame);
    Cache cache = {.place = dict_place_of_name(frame->globals, name)};
    unsigned opcode = global_opcode;
    if (!cache.place && builtin_opcode && is_cacheable(t, builtins)) {
        cache.builtins_version = dict_version(t, builtins);
        if (cache.builtins_version) cache.place = dict_place_of_name(builtins, name);
        opcode = builtin_opcode;
    }
    if (!cache.place || (!builtin_opcode && !jit_allow_rebinding(t, name))) return NULL;
    cache.dict_version = dict_version(t, frame->globals);
    if (cache.dict_version) {
        *cache_of(at) = cache;
        specialize(at, opcode);
    }
    return cache.place;
}

Instruction *step_load_global(Thread *t, Frame *frame, Instruction *at) {
    const Value *place = cache_global(t, frame, at, OP_LOAD_GLOBAL_CACHED, OP_LOAD_BUILTIN_CACHED);
    if (place && at->opcode == OP_LOAD_BUILTIN_CACHED) specialize(at, choose_builtin_load(t, at, *place));
    return finish_with(frame, at, place ? retain(*place) : load_global(t, frame, name_operand(frame, at)));
}

Instruction *step_store_global(Thread *t, Frame *frame, Instruction *at) {
    cache_global(t, frame, at, OP_STORE_GLOBAL_CACHED, 0);
    return finish_if(frame, at,
                     dict_set(t, frame->globals, name_operand(frame, at), read_register(frame, at->b)));
}

Instruction *step_delete_global(Thread *t, Frame *frame, Instruction *at) {
    Value name = name_operand(frame, at);
    int removed = dict_remove(t, frame->globals, name, NULL);
    return finish_if(frame, at, removed > 0 || (removed == 0 && raise_undefined(t, name)));
}

Instruction *step_load_name(Thread *t, Frame *frame, Instruction *at) {
    if (name_space(frame) == frame->globals) {
        const Value *place = cache_global(t, frame, at, OP_LOAD_NAME_GLOBAL, OP_LOAD_NAME_BUILTIN);
        if (place) return finish_with(frame, at, retain(*place));
    }
    Value name = name_operand(frame, at);
    Value value = find_name(t, name_space(frame), name);
    // Unlike LOAD_GLOBAL, this looks past the methods of a dict subclass.
    if (!value && !error_pending(t)) value = retain(dict_peek(t, frame->globals, name));
    return finish_with(frame, at, value ? value : load_builtin(t, frame, name));
}

Instruction *step_store_name(Thread *t, Frame *frame, Instruction *at) {
    Value space = name_space(frame), name = name_operand(frame, at), value = read_register(frame, at->b);
    // Most of a module runs once, so only a second store is worth a cache.
    if (space == frame->globals && at->flags >= MISS_UNIT)
        cache_global(t, frame, at, OP_STORE_NAME_GLOBAL, 0);
    at->flags |= MISS_UNIT;
    return finish_if(
        frame, at, is_exact_dict(space) ? dict_set(t, space, name, value) : set_item(t, space, name, value));
}

Instruction *step_delete_name(Thread *t, Frame *frame, Instruction *at) {
    Value name = name_operand(frame, at);
    bool deleted = set_item(t, name_space(frame), name, VALUE_EMPTY);
    if (!deleted && !thread_is_stopping(t) && !error_matches(t, &memory_error_type)) raise_undefined(t, name);
    return finish_if(frame, at, deleted);
}

Instruction *step_load_namespace(Thread *t, Frame *frame, Instruction *at) {
    return finish_with(frame, at, retain(name_space(frame)));
}

Instruction *step_look_or_global(Thread *t, Frame *frame, Instruction *at) {
    Value name = name_operand(frame, at);
    Value value = find_name(t, read_register(frame, at->b), name);
    return finish_with(frame, at, value || error_pending(t) ? value : load_global(t, frame, name));
}

Instruction *step_look_or_cell(Thread *t, Frame *frame, Instruction *at) {
    Value name = name_operand(frame, at);
    Value value = find_name(t, read_register(frame, at->b), name);
    if (!value && !error_pending(t)) value = retain(as_cell(read_register(frame, at->a))->value);
    return finish_with(frame, at, value || error_pending(t) ? value : raise_unbound_free(t, name));
}

Instruction *step_import(Thread *t, Frame *frame, Instruction *at) {
    Value namespace = frame->state & FRAME_HAS_NAMESPACE ? frame->held : VALUE_NONE;
    return finish_with(
        frame, at,
        import_statement(t, name_operand(frame, at), read_register(frame, at->a), at->b, namespace));
}

Instruction *step_import_from(Thread *t, Frame *frame, Instruction *at) {
    return finish_with(frame, at, import_from(t, read_register(frame, at->b), name_operand(frame, at)));
}
