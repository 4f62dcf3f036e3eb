// What all C types do as classes.
#include "modules/module.h"

#if __has_include(<ffi.h>)
#include "modules/ctypes/ctypes.h"
#include "types/memoryview.h"
#include "types/typing.h"

Value class_get_attribute(Thread *t, Value self, Value name) {
    return type_type.get_attribute(t, self, name);
}
Value class_repr(Thread *t, Value self) { return type_type.repr(t, self); }

bool class_set_attribute(Thread *t, Value self, Value name, Value value) {
    bool has_fields = is_instance(self, &structure_class_type) || is_instance(self, &union_class_type);
    bool sets_fields = value && has_fields && str_equals(name, NAME(_fields_));
    if (sets_fields && !layout_of(self)) return raise_type_error(t, "ctypes state is not initialized");
    return (!sets_fields || structure_set_fields(t, self, value)) &&
           type_type.set_attribute(t, self, name, value);
}

Layout *layout_begin(Thread *t, Value class_object) {
    Layout *layout = layout_place(class_object);
    if (layout && !layout->kind) return layout;
    raise_error(t, &system_error_type, "StgInfo of '%N' is already initialized.", as_type(class_object));
    return NULL;
}

// An array class is remembered, weakly, by the class of its items.
Value array_class_of(Thread *t, Value item_class, ptrdiff_t length) {
    if (length < 0) return raise_value_error(t, "Array length must be >= 0, not %zd", length);
    Layout *items = layout_of(item_class);
    if (!items) return raise_type_error(t, "_type_ must have storage info");
    OWNED Value count = int_from_int64(t, length);
    if (!count || (!items->array_classes && !(items->array_classes = dict_new(t)))) return VALUE_ERROR;
    Value known = dict_peek(t, items->array_classes, count);
    if (known && weak_reference_peek(known)) return retain(weak_reference_peek(known));
    OWNED Value name = str_printf(t, "%s_Array_%zd", type_short_name(as_type(item_class)), length);
    OWNED Value bases = TUPLE(t, as_value(&c_array_type));
    OWNED Value namespace = dict_new(t);
    if (!name || !bases || !namespace || !dict_set(t, namespace, NAME(_length_), count) ||
        !dict_set(t, namespace, NAME(_type_), item_class))
        return VALUE_ERROR;
    OWNED Value made = CALL(t, as_value(&array_class_type), name, bases, namespace);
    enum { MOST_REMEMBERED = 4096 };
    for (DictCursor at = {0};
         dict_length(items->array_classes) > MOST_REMEMBERED && dict_next(items->array_classes, &at);) {
        if (!weak_reference_peek(at.value)) dict_remove(t, items->array_classes, at.key, NULL);
    }
    return made && dict_set_steal(t, items->array_classes, count, weak_reference_new(t, made, VALUE_EMPTY))
               ? take(&made)
               : VALUE_ERROR;
}

METHOD(class_from_address, "from_address", "An instance that uses the memory at an address.",
       POS(Value, value)) {
    void *address = NULL;
    if (!is_int(value)) return raise_type_error(t, "integer expected");
    return address_from_int(t, value, &address) && AUDIT(t, "ctypes.cdata", value)
               ? data_at(t, self, address, VALUE_EMPTY, 0)
               : VALUE_ERROR;
}

METHOD(class_in_dll, "in_dll", "An instance that uses the memory of a library's variable.", POS(Value, dll),
       POS(Text, name)) {
    void *address = NULL;
    return find_symbol(t, dll, name, &value_error_type, &address) ? data_at(t, self, address, VALUE_EMPTY, 0)
                                                                  : VALUE_ERROR;
}

static bool check_room(Thread *t, Value self, size_t available, ptrdiff_t offset) {
    if (!layout_of(self)) return raise_type_error(t, "abstract class");
    if (offset < 0) return raise_value_error(t, "offset cannot be negative");
    size_t needed = layout_of(self)->size + (size_t)offset;
    return needed <= available ||
           raise_value_error(t, "Buffer size too small (%zu instead of at least %zu bytes)", available,
                             needed);
}

METHOD(class_from_buffer, "from_buffer", "An instance that shares the memory of a writable buffer.",
       POS(Value, obj), POS_OR(Size, offset, 0)) {
    OWNED Value memory =
        layout_of(self) ? memoryview_from_object(t, obj) : raise_type_error(t, "abstract class");
    SCOPED_VIEW BufferView view = {0};
    if (!memory || !buffer_view_get(t, memory, &view, BUFFER_FULL)) return VALUE_ERROR;
    if (view.read_only || !view_is_contiguous(&view, 'C'))
        return raise_type_error(t, "underlying buffer is not %s",
                                view.read_only ? "writable" : "C contiguous");
    OWNED Value data = check_room(t, self, view.size, offset)
                           ? data_at(t, self, view.data + offset, VALUE_EMPTY, 0)
                           : VALUE_ERROR;
    return data && data_keep_steal(t, data, UINT32_MAX, retain(memory)) ? take(&data) : VALUE_ERROR;
}

METHOD(class_from_buffer_copy, "from_buffer_copy", "An instance with a copy of a buffer's bytes.",
       POS(Bytes, buffer), POS_OR(Size, offset, 0)) {
    Value data = check_room(t, self, buffer.size, offset) ? data_new(t, self) : VALUE_ERROR;
    if (data) memcpy(as_data(data)->memory, buffer.data + offset, as_data(data)->size);
    return data;
}

static Value get_pointer_class(Thread *t, Value self) {
    if (layout_of(self) && layout_of(self)->pointer_class) return retain(layout_of(self)->pointer_class);
    return raise_attribute_error(t, "%R has no attribute '__pointer_type__'", self);
}

static bool set_pointer_class(Thread *t, Value self, Value value) {
    if (!layout_of(self)) return raise_type_error(t, "%R must have storage info", self);
    replace(&layout_of(self)->pointer_class, value);
    return true;
}

static void class_clear(Value self) {
    Layout *layout = &((DataClass *)self)->layout;
    memory_free(layout->shape);
    memory_free(layout->by_value);
    layout->shape = NULL;
    layout->by_value = NULL;
    layout->dimensions = 0;
}

const Type c_class_type = {
    STATIC_TYPE(c_class_type, "_ctypes.CType_Type"),
    COMMON_CLASS_SLOTS,
    .doc = "The base of the metaclasses of C types.",
    .base = &type_type,
    .fields = FIELDS(DataClass, layout.target, layout.prototype.checker),
    .clear = class_clear,
    .methods = METHODS(&class_from_address_method, &class_in_dll_method, &class_from_buffer_method,
                       &class_from_buffer_copy_method, &from_param_method),
    .attributes = ATTRIBUTES(GETTER_SETTER("__pointer_type__", get_pointer_class, set_pointer_class)),
};
#endif
