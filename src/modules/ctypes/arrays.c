// C arrays and pointers, which take subscripts alike.
#include "modules/module.h"

#if __has_include(<ffi.h>)
#include <wchar.h>

#include "modules/ctypes/ctypes.h"
#include "types/scalar.h"
#include "types/sequence.h"
#include "types/typing.h"

// ---- Arrays of characters

Value characters_load(Thread *t, char code, const char *memory, size_t size) {
    if (code == 'c') return bytes_from_span(t, (Span){memory, strnlen(memory, size)});
    size_t length = 0;
    while (length < size / sizeof(wchar_t) && LOAD_UNALIGNED(wchar_t, memory + length * sizeof(wchar_t)))
        length++;
    return text_from_wide(t, (const wchar_t *)memory, length);
}

bool characters_store(Thread *t, char code, char *memory, size_t size, Value text, bool is_field) {
    if (code == 'u' && !is_str(text))
        return raise_type_error(t, "unicode string expected instead of %T instance", text);
    if (code == 'c' && !is_bytes(text))
        return raise_type_error(
            t, is_field ? "expected bytes, %T found" : "bytes expected instead of %T instance", text);
    OWNED Value bytes = code == 'u' ? wide_from_text(t, text) : retain(text);
    if (!bytes) return false;
    size_t unit = code == 'u' ? sizeof(wchar_t) : 1;
    size_t length = code == 'u' ? str_length(text)
                    : is_field  ? strlen(as_bytes(text)->data)
                                : as_bytes(text)->size;
    if (length * unit > size) {
        if (!is_field) return raise_value_error(t, code == 'u' ? "string too long" : "byte string too long");
        return raise_value_error(t, "%s too long (%zu, maximum length %zu)", code == 'u' ? "string" : "bytes",
                                 length, size / unit);
    }
    memcpy(memory, as_bytes(bytes)->data, MIN((length + 1) * unit, size));
    return true;
}

static char item_code(Value self) { return code_of(data_layout(self)->target); }

static bool check_characters(Thread *t, Value self, Value name, Value value) {
    if (item_code(self) != 'c' && (item_code(self) != 'u' || name == NAME(raw)))
        return raise_missing_attribute(t, self, name);
    return value || raise_error(t, name == NAME(raw) ? &attribute_error_type : &type_error_type,
                                "cannot delete attribute");
}

static Value get_value(Thread *t, Value self) {
    return check_characters(t, self, NAME(value), self)
               ? characters_load(t, item_code(self), as_data(self)->memory, as_data(self)->size)
               : VALUE_ERROR;
}

static bool set_value(Thread *t, Value self, Value value) {
    return check_characters(t, self, NAME(value), value) &&
           characters_store(t, item_code(self), as_data(self)->memory, as_data(self)->size, value, false);
}

static Value get_raw(Thread *t, Value self) {
    return check_characters(t, self, NAME(raw), self)
               ? bytes_from_span(t, (Span){as_data(self)->memory, as_data(self)->size})
               : VALUE_ERROR;
}

static bool set_raw(Thread *t, Value self, Value value) {
    SCOPED_VIEW BufferView view = {0};
    if (!check_characters(t, self, NAME(raw), value) || !buffer_view_get(t, value, &view, BUFFER_SIMPLE))
        return false;
    if (view.size > as_data(self)->size) return raise_value_error(t, "byte string too long");
    memmove(as_data(self)->memory, view.data, view.size);
    return true;
}

// ---- Items

static char *place_of(Thread *t, Value self, ptrdiff_t index) {
    const Layout *layout = data_layout(self);
    if (!layout->target) return raise_type_error(t, "Cannot create instance: has no _type_"), NULL;
    char *first = layout->kind == KIND_ARRAY ? as_data(self)->memory : address_in(self);
    if (!first) return raise_value_error(t, "NULL pointer access"), NULL;
    return (char *)((uintptr_t)first + (size_t)index * layout_of(layout->target)->size);
}

static Value load_item(Thread *t, Value self, ptrdiff_t index) {
    char *place = place_of(t, self, index);
    return place ? data_load(t, data_layout(self)->target, place, self, (size_t)index) : VALUE_ERROR;
}

static bool store_item(Thread *t, Value self, ptrdiff_t index, Value value) {
    char *place = place_of(t, self, index);
    return place && data_store(t, data_layout(self)->target, place, self, (size_t)index, value);
}

static Value load_slice(Thread *t, Value self, SliceBounds bounds, size_t count) {
    char code = item_code(self);
    bool is_text = code == 'c' || code == 'u';
    size_t unit = code == 'u' ? sizeof(wchar_t) : 1;
    OWNED Value result = is_text ? bytes_new(t, array_size(0, count, unit)) : list_with_capacity(t, count);
    size_t run = is_text && bounds.step == 1 ? count : 1;
    for (size_t i = 0; result && i < count; i += run) {
        ptrdiff_t index = bounds.start + (ptrdiff_t)i * bounds.step;
        const char *place = place_of(t, self, index);
        if (!place || (!is_text && !list_append_steal(t, result, load_item(t, self, index))))
            return VALUE_ERROR;
        if (is_text) memcpy(as_bytes(result)->data + i * unit, place, run * unit);
    }
    return result && code == 'u' ? text_from_wide(t, (const wchar_t *)as_bytes(result)->data, count)
                                 : take(&result);
}

// ---- Arrays

static bool read_length(Thread *t, Value class_object, ptrdiff_t *length) {
    OWNED Value given = VALUE_EMPTY;
    if (find_attribute(t, class_object, NAME(_length_), &given) == 0)
        raise_attribute_error(t, "class must define a '_length_' attribute");
    if (!given) return false;
    if (!is_int(given)) return raise_type_error(t, "The '_length_' attribute must be an integer");
    if (int_sign(given) < 0) return raise_value_error(t, "The '_length_' attribute must not be negative");
    return int_fits_int64(given, length) || raise_overflow_error(t, "The '_length_' attribute is too large");
}

METHOD(array_class_init, "PyCArrayType", "", REST(args), KEYWORDS(keywords)) {
    OWNED Value target = VALUE_EMPTY;
    ptrdiff_t length = 0, size;
    if (!read_length(t, self, &length)) return VALUE_ERROR;
    if (find_attribute(t, self, NAME(_type_), &target) == 0)
        raise_attribute_error(t, "class must define a '_type_' attribute");
    if (!target) return VALUE_ERROR;
    Layout *items = layout_of(target);
    if (!items) return raise_type_error(t, "_type_ must have storage info");
    if (mul_overflows(length, items->size, &size)) return raise_overflow_error(t, "array too large");
    Layout *layout = layout_begin(t, self);
    ptrdiff_t *shape = layout ? memory_allocate(t, (size_t)(items->dimensions + 1) * sizeof *shape) : NULL;
    if (!shape) return VALUE_ERROR;
    for (int axis = 0; axis <= items->dimensions; axis++)
        shape[axis] = axis ? items->shape[axis - 1] : length;
    items->is_final = true;
    *layout = (Layout){.kind = KIND_ARRAY,
                       .target = take(&target),
                       .format = retain(items->format),
                       .size = (size_t)size,
                       .alignment = items->alignment,
                       .length = (size_t)length,
                       .dimensions = items->dimensions + 1,
                       .shape = shape,
                       .has_pointer = items->has_pointer};
    return VALUE_NONE;
}

const Type array_class_type = {
    CLASS_SLOTS(array_class_type, "_ctypes.PyCArrayType", &array_class_init_method)};

static ptrdiff_t array_length(Thread *t, Value self) { return (ptrdiff_t)as_data(self)->length; }

static bool read_index(Thread *t, Value self, Value key, ptrdiff_t *index) {
    return subscript_read(t, key, "indices must be integers", index) &&
           (index_resolve(index, as_data(self)->length) || raise_index_error(t, "invalid index"));
}

static Value array_get(Thread *t, Value self, Value key) {
    SliceBounds bounds;
    ptrdiff_t index;
    if (!is_slice(key)) return read_index(t, self, key, &index) ? load_item(t, self, index) : VALUE_ERROR;
    if (!slice_unpack(t, key, &bounds)) return VALUE_ERROR;
    size_t count = slice_clamp(&bounds, as_data(self)->length);
    return load_slice(t, self, bounds, count);
}

static bool array_set(Thread *t, Value self, Value key, Value value) {
    SliceBounds bounds;
    ptrdiff_t index;
    if (!value) return raise_type_error(t, "Array does not support item deletion");
    if (!is_slice(key)) return read_index(t, self, key, &index) && store_item(t, self, index, value);
    if (!slice_unpack(t, key, &bounds)) return false;
    ptrdiff_t count = (ptrdiff_t)slice_clamp(&bounds, as_data(self)->length);
    if (!is_sequence(value) || object_length(t, value) != count)
        return !error_pending(t) && raise_value_error(t, "Can only assign sequence of same size");
    for (ptrdiff_t i = 0; i < count; i++) {
        OWNED Value item = get_item(t, value, small_int(i));
        if (!item || !store_item(t, self, bounds.start + i * bounds.step, item)) return false;
    }
    return true;
}

METHOD(c_array_init, "Array", "", REST(items), KEYWORDS(ignored)) {
    for (size_t i = 0; i < items.count; i++) {
        if (!set_item(t, self, small_int((int64_t)i), items.items[i])) return VALUE_ERROR;
    }
    return VALUE_NONE;
}

const Type c_array_type = {
    DATA_SLOTS(c_array_type, "_ctypes.Array", &array_class_type),
    .doc = "The base of C arrays. The usual way to make one is to multiply a type: c_int * 4.",
    .size = sizeof(Data),
    .create = &data_create_method,
    .init = &c_array_init_method,
    .sequence.length = array_length,
    .mapping = {array_get, array_set},
    .methods = METHODS(&class_getitem_method),
    .attributes =
        ATTRIBUTES(GETTER_SETTER("value", get_value, set_value), GETTER_SETTER("raw", get_raw, set_raw)),
};

// ---- Pointers

METHOD(pointer_class_set_type, "set_type", "Say what it points to.", POS(Value, type)) {
    Layout *layout = layout_of(self), *target = layout_of(type);
    if (!layout) return raise_type_error(t, "abstract class");
    if (!target)
        return raise_type_error(t, is_type(type) ? "%R must have storage info" : "_type_ must be a type",
                                type);
    BUFFER(format, &t->allocator);
    buffer_append_byte(&format, '&');
    for (int axis = 0; axis < target->dimensions; axis++)
        buffer_printf(&format, "%c%zd%s", axis ? ',' : '(', target->shape[axis],
                      axis + 1 == target->dimensions ? ")" : "");
    buffer_append_c(&format, target->format ? str_text(target->format) : "B");
    if (!layout->format && !(layout->format = str_from_buffer(t, &format))) return VALUE_ERROR;
    replace(&layout->target, type);
    if (!target->pointer_class) target->pointer_class = retain(self);
    return none_if(set_attribute(t, self, NAME(_type_), type));
}

METHOD(pointer_class_init, "PyCPointerType", "", REST(args), KEYWORDS(keywords)) {
    Layout *layout = layout_begin(t, self);
    if (!layout) return VALUE_ERROR;
    *layout = (Layout){.kind = KIND_POINTER,
                       .size = sizeof(void *),
                       .alignment = sizeof(void *),
                       .length = 2,
                       .has_pointer = true};
    OWNED Value target = retain(dict_peek_name(type_state(t, as_type(self))->dict, NAME(_type_)));
    return target ? pointer_class_set_type_body(t, self, target) : VALUE_NONE;
}

const Type pointer_class_type = {
    CLASS_SLOTS(pointer_class_type, "_ctypes.PyCPointerType", &pointer_class_init_method),
    .methods = METHODS(&pointer_class_set_type_method)};

static Value get_contents(Thread *t, Value self) {
    char *place = place_of(t, self, 0);
    return place ? data_at(t, data_layout(self)->target, place, self, 0) : VALUE_ERROR;
}

static bool set_contents(Thread *t, Value self, Value value) {
    if (!value || !data_layout(self)->target)
        return raise_type_error(t, value ? "abstract class" : "Pointer does not support item deletion");
    if (!is_data(value) || object_is_instance(t, value, data_layout(self)->target) <= 0) {
        return !error_pending(t) &&
               raise_type_error(t, "expected %N instead of %T", as_type(data_layout(self)->target), value);
    }
    memcpy(as_data(self)->memory, &as_data(value)->memory, sizeof(void *));
    return data_keep_steal(t, self, 1, retain(value)) &&
           data_keep_steal(t, self, 0, retain(data_kept_peek(t, value)));
}

METHOD(pointer_create, "_Pointer", "", REST(args), KEYWORDS(keywords)) {
    return layout_of(self) && layout_of(self)->target
               ? data_new(t, self)
               : raise_type_error(t, "Cannot create instance: has no _type_");
}

METHOD(pointer_init, "POINTER", "", POS_OR(Value, target, VALUE_EMPTY), KEYWORDS(ignored)) {
    return none_if(!target || set_contents(t, self, target));
}

// A pointer has no length, so its slices are taken as they are written.
static Value pointer_slice(Thread *t, Value self, const Slice *slice) {
    SliceBounds bounds = {.step = 1};
    if (slice->step != VALUE_NONE && !index_to_size(t, slice->step, &value_error_type, &bounds.step))
        return VALUE_ERROR;
    if (bounds.step == 0) return raise_value_error(t, "slice step cannot be zero");
    if (slice->start == VALUE_NONE && bounds.step < 0)
        return raise_value_error(t, "slice start is required for step < 0");
    if (slice->stop == VALUE_NONE) return raise_value_error(t, "slice stop is required");
    if ((slice->start != VALUE_NONE && !index_to_size(t, slice->start, &value_error_type, &bounds.start)) ||
        !index_to_size(t, slice->stop, &value_error_type, &bounds.stop))
        return VALUE_ERROR;
    __int128 count =
        ((__int128)bounds.stop - bounds.start + bounds.step - (bounds.step > 0 ? 1 : -1)) / bounds.step;
    return load_slice(t, self, bounds, (size_t)MAX(count, 0));
}

static Value pointer_get(Thread *t, Value self, Value key) {
    ptrdiff_t index;
    if (is_slice(key)) return pointer_slice(t, self, (const Slice *)key);
    return subscript_read(t, key, "Pointer indices must be integer", &index) ? load_item(t, self, index)
                                                                             : VALUE_ERROR;
}

static bool pointer_set(Thread *t, Value self, Value key, Value value) {
    ptrdiff_t index;
    if (!value) return raise_type_error(t, "Pointer does not support item deletion");
    return subscript_read(t, key, "sequence index must be integer, not '%T'", &index) &&
           store_item(t, self, index, value);
}

static int pointer_truth(Thread *t, Value self) { return address_in(self) != NULL; }

const Type c_pointer_type = {
    DATA_SLOTS(c_pointer_type, "_ctypes._Pointer", &pointer_class_type),
    .doc = "The base of typed pointers.",
    .size = sizeof(Data),
    .create = &pointer_create_method,
    .init = &pointer_init_method,
    .number.truth = pointer_truth,
    .mapping = {pointer_get, pointer_set},
    .methods = METHODS(&class_getitem_method),
    .attributes = ATTRIBUTES(GETTER_SETTER("contents", get_contents, set_contents)),
};
#endif
