// A frame's variables by name: the snapshot that `locals()` gives, and the live `f_locals` proxy.
//
// Variables are numbered: those of the running inlined comprehensions (innermost first, since they shadow
// the rest), then the locals, then the free variables.
#include "types/builtin_types.h"
#include "vm/frames/frame_object.h"

typedef struct LocalsProxy {
    Object header;
    Value frame;
} LocalsProxy;

typedef struct Variable {
    Value name;
    Value *place;  // NULL while it is out of scope.
} Variable;

static const Type locals_proxy_type;

static bool has_temporaries(const Frame *frame) {
    return !(frame->state & FRAME_HAS_OBJECT) || !frame_object_is_finished(frame->object);
}

static size_t variable_count(const Frame *frame) {
    return frame->code->body->scoped_name_count + frame->local_count +
           (frame->state & FRAME_CLEARED ? 0 : frame->code->free_count);
}

static Value *register_place(Frame *frame, size_t index, bool is_cell) {
    Value *place = &frame->registers[index];
    return is_cell && *place && is_exactly(*place, &cell_type) ? &as_cell(*place)->value : place;
}

static Variable variable_at(Frame *frame, size_t index) {
    const CodeBody *body = frame->code->body;
    if (index < body->scoped_name_count) {
        const ScopedName *scoped = &body->scoped_names[body->scoped_name_count - 1 - index];
        bool is_active =
            has_temporaries(frame) && frame_unit(frame) >= scoped->start && frame_unit(frame) < scoped->end;
        return (Variable){tuple_peek(body->names, scoped->name_index),
                          is_active ? register_place(frame, scoped->register_index, scoped->is_cell) : NULL};
    }
    index -= body->scoped_name_count;
    if (index < frame->local_count)
        return (Variable){tuple_peek(body->local_names, index),
                          register_place(frame, index, body->local_is_cell[index])};
    index -= frame->local_count;
    return (Variable){tuple_peek(body->free_names, index),
                      &as_cell(tuple_peek(as_function(frame->function)->closure, index))->value};
}

static bool is_in_comprehension(Frame *frame) {
    for (size_t i = 0; i < frame->code->body->scoped_name_count; i++) {
        if (variable_at(frame, i).place) return true;
    }
    return false;
}

static bool add_variables(Thread *t, Value dict, Frame *frame, size_t start, size_t end, bool backwards) {
    for (size_t i = start; i < end; i++) {
        Variable variable = variable_at(frame, backwards ? end - 1 - i : i);
        if (variable.place && *variable.place && !dict_set(t, dict, variable.name, *variable.place))
            return false;
    }
    return true;
}

static Value snapshot(Thread *t, Frame *frame) {
    OWNED Value dict = dict_new(t);
    size_t scoped = frame->code->body->scoped_name_count;
    if (!dict || !add_variables(t, dict, frame, scoped, variable_count(frame), false) ||
        !add_variables(t, dict, frame, 0, scoped, true))
        return VALUE_ERROR;
    OWNED Value extra = frame->state & FRAME_HAS_OBJECT ? retain(frame->object->extra_locals) : VALUE_EMPTY;
    return !extra || dict_merge(t, dict, extra, MERGE_OVERWRITE) ? take(&dict) : VALUE_ERROR;
}

// The mapping that holds the frame's names; VALUE_EMPTY if they are in registers.
static Value visible_namespace(Frame *frame) {
    Value namespace = frame_namespace_peek(frame);
    return namespace && !is_in_comprehension(frame) ? namespace : VALUE_EMPTY;
}

Value frame_locals(Thread *t, Frame *frame) {
    Value namespace = visible_namespace(frame);
    return namespace ? retain(namespace) : snapshot(t, frame);
}

static Value proxy_new(Thread *t, Value frame) {
    LocalsProxy *proxy = object_new(t, &locals_proxy_type, 0);
    if (proxy) proxy->frame = retain(frame);
    return as_value(proxy);
}

Value frame_locals_view(Thread *t, Value frame_object) {
    Value namespace = visible_namespace(frame_of_object(frame_object));
    return namespace ? retain(namespace) : proxy_new(t, frame_object);
}

static FrameObject *proxy_frame(Value self) { return as_frame_object(((LocalsProxy *)self)->frame); }
static Value proxy_snapshot(Thread *t, Value self) {
    return check_not_quiet(t) ? snapshot(t, proxy_frame(self)->frame) : VALUE_ERROR;
}

// Finds the variable that `key` names. Comparing may run Python code, so the frame is fetched afresh.
static int find_variable(Thread *t, Value self, Value key, Value **place) {
    Hash hash = check_not_quiet(t) ? object_hash(t, key) : -1;
    if (hash == -1) return -1;
    for (size_t i = 0; i < variable_count(proxy_frame(self)->frame); i++) {
        Value name = variable_at(proxy_frame(self)->frame, i).name;
        int same = str_hash_value(name) == hash ? equals(t, name, key) : 0;
        if (same < 0) return -1;
        *place = same ? variable_at(proxy_frame(self)->frame, i).place : NULL;
        if (*place) return 1;
    }
    return 0;
}

// VALUE_EMPTY with no exception if there is no such name.
static Value proxy_find(Thread *t, Value self, Value key) {
    Value *place;
    int found = find_variable(t, self, key, &place);
    if (found) return found < 0 ? VALUE_ERROR : retain(*place);
    OWNED Value extra = retain(proxy_frame(self)->extra_locals);
    return extra ? retain(dict_peek(t, extra, key)) : VALUE_EMPTY;
}

static Value proxy_get_item(Thread *t, Value self, Value key) {
    Value value = proxy_find(t, self, key);
    return value || error_pending(t)
               ? value
               : raise_error(t, &key_error_type, "local variable '%R' is not defined", key);
}

// Takes `key` out of the extra locals; a variable cannot be removed.
static int proxy_remove(Thread *t, Value self, Value key, Value *value) {
    Value *place;
    int found = find_variable(t, self, key, &place);
    if (found > 0) raise_value_error(t, "cannot remove local variables from FrameLocalsProxy");
    if (found) return -1;
    OWNED Value extra = retain(proxy_frame(self)->extra_locals);
    return extra ? dict_remove(t, extra, key, value) : 0;
}

static bool overwrite(Thread *t, FrameObject *object, Value *place, Value value) {
    if (*place == value) return true;
    if (is_object(*place)) {
        if (!object->overwritten) object->overwritten = list_new(t);
        if (!object->overwritten || !list_append(t, object->overwritten, *place)) return false;
    }
    object->frame->state |= FRAME_STALE;
    replace(place, value);
    return true;
}

static bool proxy_set_item(Thread *t, Value self, Value key, Value value) {
    if (!value) {
        int removed = proxy_remove(t, self, key, NULL);
        return removed > 0 || (removed == 0 && raise_with(t, &key_error_type, key));
    }
    FrameObject *object = proxy_frame(self);
    Value *place;
    int found = find_variable(t, self, key, &place);
    if (found) return found > 0 && overwrite(t, object, place, value);
    if (!object->extra_locals) object->extra_locals = dict_new(t);
    OWNED Value extra = retain(object->extra_locals);
    return extra && dict_set(t, extra, key, value);
}

static int proxy_contains(Thread *t, Value self, Value key) {
    return succeeded(proxy_find(t, self, key)) ? 1 : error_pending(t) ? -1 : 0;
}

static ptrdiff_t proxy_length(Thread *t, Value self) {
    OWNED Value dict = proxy_snapshot(t, self);
    return dict ? (ptrdiff_t)dict_length(dict) : -1;
}

// The list that the dict method `view` would give.
static Value proxy_list(Thread *t, Value self, Value view) {
    OWNED Value dict = proxy_snapshot(t, self);
    OWNED Value items = dict ? call_method0(t, dict, view) : VALUE_ERROR;
    return items ? list_from_iterable(t, items) : VALUE_ERROR;
}

static Value proxy_iter(Thread *t, Value self) {
    OWNED Value keys = proxy_list(t, self, NAME(keys));
    return keys ? get_iterator(t, keys) : VALUE_ERROR;
}

static Value proxy_repr(Thread *t, Value self) {
    int entered = repr_enter(t, self);
    if (entered) return entered < 0 ? VALUE_ERROR : str_from_c(t, "{...}");
    OWNED Value dict = proxy_snapshot(t, self);
    Value text = dict ? object_repr(t, dict) : VALUE_ERROR;
    repr_leave(t, self);
    return text;
}

static bool is_proxy(Value v) { return is_exactly(v, &locals_proxy_type); }
static bool can_merge(Value v) { return is_dict(v) || is_proxy(v); }

static Value proxy_compare(Thread *t, Value self, Value other, Comparison op) {
    if (is_proxy(other) && (op == COMPARE_EQ || op == COMPARE_NE))
        return bool_from((proxy_frame(self) == proxy_frame(other)) == (op == COMPARE_EQ));
    if (!is_dict(other)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value dict = proxy_snapshot(t, self);
    return dict ? compare(t, dict, other, op) : VALUE_ERROR;
}

static Value proxy_or(Thread *t, Value left, Value right) {
    if (!can_merge(left) || !can_merge(right)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value dict = dict_new(t);
    return dict && dict_merge(t, dict, left, MERGE_OVERWRITE) && dict_merge(t, dict, right, MERGE_OVERWRITE)
               ? take(&dict)
               : VALUE_ERROR;
}

static Value proxy_or_in_place(Thread *t, Value self, Value other) {
    if (!can_merge(other)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value keys = mapping_keys(t, other);
    if (!keys) return VALUE_ERROR;
    ITERATION(each, t, keys);
    while (iteration_next(t, &each)) {
        OWNED Value value = get_item(t, other, each.item);
        if (!value || !proxy_set_item(t, self, each.item, value)) return VALUE_ERROR;
    }
    return error_pending(t) ? VALUE_ERROR : retain(self);
}

METHOD(locals_proxy_new, "FrameLocalsProxy", "A live view of a frame's variables.", POS(Value, frame)) {
    return is_exactly(frame, &frame_type) ? proxy_new(t, frame)
                                          : raise_type_error(t, "expect frame, not %T", frame);
}

METHOD(locals_proxy_keys, "keys", "A list of the bound names.") { return proxy_list(t, self, NAME(keys)); }
METHOD(locals_proxy_values, "values", "A list of their values.") { return proxy_list(t, self, NAME(values)); }
METHOD(locals_proxy_items, "items", "A list of (name, value) pairs.") {
    return proxy_list(t, self, NAME(items));
}
METHOD(locals_proxy_copy, "copy", "The variables as a new dict.") { return proxy_snapshot(t, self); }

METHOD(locals_proxy_reversed, "__reversed__", "A list of the bound names, last first.") {
    OWNED Value keys = proxy_list(t, self, NAME(keys));
    return keys && succeeded(call_method0(t, keys, NAME(reverse))) ? take(&keys) : VALUE_ERROR;
}

METHOD(locals_proxy_get, "get", "The value of key, or default.", POS(Value, key),
       POS_OR(Value, default_, VALUE_NONE)) {
    Value value = proxy_find(t, self, key);
    return value || error_pending(t) ? value : retain(default_);
}

METHOD(locals_proxy_setdefault, "setdefault", "The value of key, which is first set to default if unbound.",
       POS(Value, key), POS_OR(Value, default_, VALUE_NONE)) {
    Value value = proxy_find(t, self, key);
    if (value || error_pending(t)) return value;
    return proxy_set_item(t, self, key, default_) ? retain(default_) : VALUE_ERROR;
}

METHOD(locals_proxy_pop, "pop", "Remove a name that is no variable, and return its value.", POS(Value, key),
       POS_OR(Value, default_, VALUE_EMPTY)) {
    Value value = VALUE_EMPTY;
    if (proxy_remove(t, self, key, &value)) return value;
    return default_ ? retain(default_) : raise_with(t, &key_error_type, key);
}

METHOD(locals_proxy_update, "update", "Set each name in other.", POS(Value, other)) {
    if (!can_merge(other))
        return raise_type_error(t, "update() argument must be dict or another FrameLocalsProxy");
    return none_if(succeeded(proxy_or_in_place(t, self, other)));
}

static const Type locals_proxy_type = {
    STATIC_TYPE(locals_proxy_type, "FrameLocalsProxy"),
    .doc = "A live view of a frame's variables.",
    .size = sizeof(LocalsProxy),
    .flags = TYPE_CONTAINER | TYPE_MAPPING,
    .fields = FIELDS(LocalsProxy, frame, frame),
    .create = &locals_proxy_new_method,
    .repr = proxy_repr,
    .hash = hash_refuse,
    .compare = proxy_compare,
    .iter = proxy_iter,
    .number = {.binary[BINARY_OR] = proxy_or, .in_place[BINARY_OR] = proxy_or_in_place},
    .sequence = {.length = proxy_length, .contains = proxy_contains},
    .mapping = {.get = proxy_get_item, .set = proxy_set_item},
    .methods =
        METHODS(&locals_proxy_keys_method, &locals_proxy_values_method, &locals_proxy_items_method,
                &locals_proxy_copy_method, &locals_proxy_reversed_method, &locals_proxy_get_method,
                &locals_proxy_setdefault_method, &locals_proxy_pop_method, &locals_proxy_update_method),
};
