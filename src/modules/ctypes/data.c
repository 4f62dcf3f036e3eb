// C values: their memory, their parts, and keeping alive what they point to.
#include "modules/module.h"

#if __has_include(<ffi.h>)
#include "modules/ctypes/ctypes.h"

static Data *data_allocate(Thread *t, Value class_object) {
    Layout *layout = layout_of(class_object);
    if (!layout || !is_subtype(as_type(class_object), &c_data_type))
        return raise_type_error(t, "abstract class"), NULL;
    // Importing ctypes makes function pointers, which are harmless until they are called.
    Data *self =
        layout->kind == KIND_FUNCTION || may_touch_memory(t) ? object_new(t, as_type(class_object), 0) : NULL;
    if (!self) return NULL;
    layout->is_final = true;
    self->memory = self->small;
    self->length = layout->length;
    return self;
}

// Keeps the contents, and adds zeros.
bool data_reserve(Thread *t, Data *self, size_t size, size_t alignment) {
    alignment = MAX(alignment, sizeof self->small);
    if (size > MAX(self->size, sizeof self->small) || (uintptr_t)self->memory % alignment) {
        char *allocation = memory_allocate_zeroed(t, array_size(alignment - sizeof self->small, size, 1));
        if (!allocation) return false;
        char *memory = allocation + -(uintptr_t)allocation % alignment;
        memcpy(memory, self->memory, self->size);
        memory_free(self->allocation);
        self->allocation = allocation;
        self->memory = memory;
    }
    self->size = size;
    self->owns_memory = true;
    return true;
}

Value data_new(Thread *t, Value class_object) {
    OWNED Value self = as_value(data_allocate(t, class_object));
    return self && data_reserve(t, as_data(self), layout_of(class_object)->size,
                                layout_of(class_object)->alignment)
               ? take(&self)
               : VALUE_ERROR;
}

Value data_at(Thread *t, Value class_object, char *memory, Value base, size_t index) {
    Data *self = may_touch_memory(t) ? data_allocate(t, class_object) : NULL;
    if (!self) return VALUE_ERROR;
    self->memory = memory;
    self->size = layout_of(class_object)->size;
    self->base = retain(base);
    self->index = index;
    return as_value(self);
}

METHOD(data_create, "_CData", "", REST(args), KEYWORDS(kwargs)) { return data_new(t, self); }

static void data_clear(Value self) {
    memory_free(as_data(self)->allocation);
    as_data(self)->allocation = NULL;
}

// ---- Keeping

static Data *root_of(Value self) {
    while (as_data(self)->base) self = as_data(self)->base;
    return as_data(self);
}

Value data_kept_peek(Thread *t, Value self) {
    Data *root = root_of(self);
    if (!root->kept) root->kept = root->length ? dict_new(t) : VALUE_NONE;
    return root->kept;
}

bool data_keep_steal(Thread *t, Value self, size_t index, Value kept) {
    OWNED Value object = kept;
    if (!object || object == VALUE_NONE) return object;
    if (!data_kept_peek(t, self)) return false;
    Data *root = root_of(self);
    if (!root->length || !is_exact_dict(root->kept)) {
        replace(&root->kept, object);
        return true;
    }
    BUFFER(path, &t->allocator);
    buffer_printf(&path, "%x", (unsigned)index);
    for (const Data *part = as_data(self); part->base; part = as_data(part->base))
        buffer_printf(&path, ":%x", (unsigned)part->index);
    OWNED Value key = str_from_buffer(t, &path);
    return key && dict_set(t, root->kept, key, object);
}

// ---- Parts

Value data_load(Thread *t, Value type, char *memory, Value base, size_t index) {
    return is_plain_simple(type) ? simple_load(t, layout_of(type), memory)
                                 : data_at(t, type, memory, base, index);
}

// Returns what to keep.
static Value store(Thread *t, Value type, char *memory, Value value) {
    const Layout *layout = layout_of(type);
    if (!is_data(value)) {
        if (layout->kind == KIND_SIMPLE) return simple_store(t, layout, memory, value);
        if (value == VALUE_NONE && layout->kind == KIND_POINTER)
            return memset(memory, 0, layout->size), VALUE_NONE;
        if (!is_tuple(value))
            return raise_type_error(t, "expected %N instance, got %T", as_type(type), value);
        OWNED Value made = call(t, type, tuple_items(value), tuple_length(value), VALUE_EMPTY);
        if (made)
            return check_stack(t, " while making a C value") ? store(t, type, memory, made) : VALUE_ERROR;
        OWNED Value failure = error_take(t);
        return raise_runtime_error(t, "(%N) %T: %S", as_type(type), failure, failure);
    }
    int is_same = object_is_instance(t, value, type);
    if (is_same < 0) return VALUE_ERROR;
    if (is_same) {
        memmove(memory, as_data(value)->memory, MIN(layout->size, as_data(value)->size));
        return retain(data_kept_peek(t, value));
    }
    if (layout->kind != KIND_POINTER || !has_kind(value, KIND_ARRAY) ||
        data_layout(value)->target != layout->target) {
        return raise_type_error(t, "incompatible types, %T instance instead of %N instance", value,
                                as_type(type));
    }
    memcpy(memory, &as_data(value)->memory, sizeof(void *));
    return TUPLE_STEAL(t, retain(data_kept_peek(t, value)), retain(value));
}

bool data_store(Thread *t, Value type, char *memory, Value base, size_t index, Value value) {
    return data_keep_steal(t, base, index, store(t, type, memory, value));
}

// ---- As an object

Hash data_hash(Thread *t, Value self) { return raise_type_error(t, "unhashable type"), -1; }

bool data_export(Thread *t, Value self, BufferView *view, int flags) {
    const Layout *layout = data_layout(self), *items = layout;
    while (items->kind == KIND_ARRAY && items->target) items = layout_of(items->target);
    if (!may_touch_memory(t) ||
        !buffer_view_fill(t, view, self, as_data(self)->memory, as_data(self)->size, false, flags))
        return false;
    if (!(flags & BUFFER_SHAPE)) return true;
    view->format = layout->format ? str_text(layout->format) : NULL;
    view->item_size = items->size;
    view->dimensions = layout->dimensions;
    view->shape = layout->shape;
    return true;
}

METHOD(data_from_outparam, "__ctypes_from_outparam__", "What a call returns for it as an output parameter.") {
    Value type = as_value(type_of(self));
    return is_plain_simple(type) ? simple_load(t, layout_of(type), as_data(self)->memory) : retain(self);
}

METHOD(data_reduce, "__reduce__", "How to pickle it.") {
    if (data_layout(self)->has_pointer)
        return raise_value_error(t, "ctypes objects containing pointers cannot be pickled");
    Value dict = get_attribute(t, self, NAME(__dict__));
    Value state =
        dict ? TUPLE_STEAL(t, dict, bytes_from_span(t, (Span){as_data(self)->memory, as_data(self)->size}))
             : VALUE_ERROR;
    return TUPLE_STEAL(t, retain(((CTypesState *)module_state(t, &_ctypes_module))->unpickle),
                       TUPLE_STEAL(t, retain(as_value(type_of(self))), state));
}

METHOD(data_setstate, "__setstate__", "Restore the attributes and the bytes.", POS(Value, dict),
       POS(Bytes, data)) {
    OWNED Value own = may_touch_memory(t) ? generic_get_dict(t, self) : VALUE_ERROR;
    if (!own || !dict_update(t, own, dict)) return VALUE_ERROR;
    memmove(as_data(self)->memory, data.data, MIN(data.size, as_data(self)->size));
    return VALUE_NONE;
}

static Value get_owns_memory(Thread *t, Value self) { return small_int(as_data(self)->owns_memory); }

const Type c_data_type = {
    STATIC_TYPE(c_data_type, "_ctypes._CData"),
    .doc = "The base of C values.",
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER,
    .size = sizeof(Data),
    .fields = FIELDS(Data, base, kept),
    .clear = data_clear,
    .hash = data_hash,
    .buffer.get = data_export,
    .methods = METHODS(&data_from_outparam_method, &data_reduce_method, &data_setstate_method),
    .attributes = ATTRIBUTES(MEMBER("_b_base_", Data, base), MEMBER("_objects", Data, kept),
                             GETTER("_b_needsfree_", get_owns_memory)),
};
#endif
