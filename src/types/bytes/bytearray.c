// The bytearray type, and all that changes one.
//
// Reading an argument may run Python code that resizes the array, so arguments are read first.
#include "types/bytes/internal.h"
#include "types/text/iterator.h"

// ---- Storage

// The data of an array that has no allocation. Nothing is ever written to it.
static const char no_data[1];

static void drop_storage(Value self) {
    ByteArray *array = as_bytearray(self);
    memory_free(array->allocation);
    array->allocation = NULL;
    array->data = (char *)no_data;
    array->size = array->capacity = 0;
}

static bool check_resizable(Thread *t, const ByteArray *array) {
    return likely(array->exports == 0) ||
           raise_error(t, &buffer_error_type, "Existing exports of data: object cannot be re-sized");
}

static NOINLINE bool reallocate(Thread *t, ByteArray *array, size_t size) {
    if (size >= PTRDIFF_MAX / 2) return raise_memory_error(t);
    bool is_creeping = size > array->size && size <= array->capacity + array->capacity / 2;
    size_t capacity = ALIGN_UP(size + 1 + (is_creeping ? size / 4 : 0), CELL_UNIT);
    char *allocation;
    if (array->data == array->allocation) {
        allocation = memory_resize(t, array->allocation, capacity);
    } else if ((allocation = memory_allocate(t, capacity))) {
        copy_bytes(allocation, array->data, MIN(size, array->size));
        memory_free(array->allocation);
    }
    if (!allocation) return false;
    array->data = array->allocation = allocation;
    array->capacity = capacity;
    return true;
}

bool bytearray_resize(Thread *t, Value bytearray, size_t size) {
    ByteArray *array = as_bytearray(bytearray);
    if (size == array->size) return true;
    if (!check_resizable(t, array)) return false;
    size_t room = array->allocation ? array->capacity - (size_t)(array->data - array->allocation) : 0;
    if (unlikely(size >= room) && !reallocate(t, array, size)) return false;
    // Giving memory back is optional, so shrinking never fails.
    if (unlikely(size < array->size && size + 256 < array->capacity / 2) && !reallocate(t, array, size)) {
        error_catch(t, &memory_error_type);
    }
    array->size = size;
    array->data[size] = '\0';
    return true;
}

// Replaces the bytes from `start` to `end`. `data` does not lie within the array.
static bool splice(Thread *t, Value self, size_t start, size_t end, Span data) {
    ByteArray *array = as_bytearray(self);
    size_t removed = end - start, tail = array->size - end, size = array->size - removed + data.size;
    if (data.size > removed) {
        if (!bytearray_resize(t, self, size)) return false;
        if (tail) memmove(array->data + start + data.size, array->data + end, tail);
    } else if (data.size < removed) {
        if (!check_resizable(t, array)) return false;
        if (start == 0) {
            array->data += removed - data.size;
        } else {
            memmove(array->data + start + data.size, array->data + end, tail);
        }
        bytearray_resize(t, self, size);
    }
    copy_bytes(array->data + start, data.data, data.size);
    return true;
}

static bool append_span(Thread *t, Value self, Span data) {
    size_t size = as_bytearray(self)->size;
    if (!bytearray_resize(t, self, size + data.size)) return false;
    copy_bytes(as_bytearray(self)->data + size, data.data, data.size);
    return true;
}

static ALWAYS_INLINE bool append_byte(Thread *t, Value self, Value item) {
    char byte;
    ByteArray *array = as_bytearray(self);
    if (!read_byte(t, item, "byte", &byte)) return false;
    if (likely(array->data == array->allocation && array->size + 1 < array->capacity && !array->exports)) {
        array->data[++array->size] = '\0';
    } else if (!bytearray_resize(t, self, array->size + 1)) {
        return false;
    }
    array->data[array->size - 1] = byte;
    return true;
}

static Value new_empty(Thread *t, const Type *type) {
    ByteArray *array = object_new(t, type, 0);
    if (array) array->data = (char *)no_data;
    return as_value(array);
}

Value bytearray_from_span(Thread *t, Span data) {
    OWNED Value array = new_empty(t, &bytearray_type);
    return array && append_span(t, array, data) ? take(&array) : VALUE_ERROR;
}

METHOD(bytearray_create, "bytearray", "An empty array.", REST(args), KEYWORDS(keywords)) {
    return new_empty(t, as_type(self));
}

METHOD(bytearray_init, "bytearray", "Fill it from ints, a buffer or a str; or with that many zeros.",
       ARG_OR(Value, source, VALUE_EMPTY), ARG_OR(Str, encoding, VALUE_EMPTY),
       ARG_OR(Str, errors, VALUE_EMPTY)) {
    if (!bytearray_resize(t, self, 0)) return VALUE_ERROR;
    if (source && is_small_int(source) && small_int_value(source) >= 0 && !encoding && !errors) {
        return bytearray_set_size_method.entry(t, self, &source, 1, VALUE_EMPTY);
    }
    if (source && is_iterator(source) && !has_index(source) && !has_buffer(source) && !encoding && !errors) {
        ITERATION(items, t, source);
        while (iteration_next(t, &items) && append_byte(t, self, items.item)) continue;
        return none_if(!error_pending(t));
    }
    OWNED Value contents = binary_contents(t, &bytearray_type, source, encoding, errors);
    return none_if(contents && splice(t, self, 0, as_bytearray(self)->size, bytes_span(contents)));
}

static Value bytearray_construct(Thread *t, Value self, const Value *args, size_t count, Value names) {
    if (count == 1 && !names && is_exactly(args[0], &bytes_type))
        return bytearray_from_span(t, bytes_span(args[0]));
    OWNED Value array = new_empty(t, &bytearray_type);
    return array && bytearray_init_entry(t, array, args, count, names) ? take(&array) : VALUE_ERROR;
}

// ---- Subscripts

static bool delete_stride(Thread *t, Value self, SliceBounds bounds, size_t count) {
    ByteArray *array = as_bytearray(self);
    if (!check_resizable(t, array)) return false;
    if (count == 0) return true;
    size_t step = (size_t)(bounds.step < 0 ? -bounds.step : bounds.step);
    size_t first = (size_t)bounds.start - (bounds.step < 0 ? (count - 1) * step : 0);
    for (size_t i = 0, at = first; i < count; i++, at += step) {
        memmove(array->data + at - i, array->data + at + 1, i + 1 < count ? step - 1 : array->size - at - 1);
    }
    return bytearray_resize(t, self, array->size - count);
}

static bool assign_slice(Thread *t, Value self, Value slice, Value value) {
    SliceBounds bounds;
    if (!slice_unpack(t, slice, &bounds)) return false;
    bool is_direct = !value || is_bytes(value) || (is_bytearray(value) && value != self);
    if (!is_direct && (has_index(value) || is_str(value) || type_of(value)->number.to_float)) {
        return raise_type_error(t, "can assign only bytes, buffers, or iterables of ints in range(0, 256)");
    }
    OWNED Value source =
        is_direct ? retain(value) : binary_contents(t, &bytearray_type, value, VALUE_EMPTY, VALUE_EMPTY);
    if (value && !source) return false;
    Span data = source ? binary_span(source) : SPAN("");
    size_t count = slice_clamp(&bounds, as_bytearray(self)->size);
    if (bounds.step == 1) return splice(t, self, (size_t)bounds.start, (size_t)bounds.start + count, data);
    if (data.size == 0) return delete_stride(t, self, bounds, count);
    if (data.size != count) {
        return raise_value_error(t, "attempt to assign bytes of size %zu to extended slice of size %zu",
                                 data.size, count);
    }
    for (size_t i = 0; i < count; i++)
        as_bytearray(self)->data[bounds.start + (ptrdiff_t)i * bounds.step] = data.data[i];
    return true;
}

static bool bytearray_assign(Thread *t, Value self, Value key, Value value) {
    if (is_slice(key)) return assign_slice(t, self, key, value);
    char byte = 0;
    size_t position;
    if (value && has_index(key) && !read_byte(t, value, "byte", &byte)) return false;
    if (!binary_position(t, self, key, &position)) return false;
    if (!value) return splice(t, self, position, position + 1, SPAN(""));
    as_bytearray(self)->data[position] = byte;
    return true;
}

static Value bytearray_add_in_place(Thread *t, Value self, Value other) {
    SCOPED_VIEW BufferView view = {0};
    return view_operand(t, self, other, &view) && append_span(t, self, view_span(&view)) ? retain(self)
                                                                                         : VALUE_ERROR;
}

static Value bytearray_repeat_in_place(Thread *t, Value self, ptrdiff_t count) {
    ByteArray *array = as_bytearray(self);
    size_t unit = array->size, size = array_size(0, (size_t)MAX(count, 0), unit);
    if (!bytearray_resize(t, self, size)) return VALUE_ERROR;
    fill_with_copies(array->data, size, (Span){array->data, unit});
    return retain(self);
}

// ---- Methods

METHOD(bytearray_append, "append", "Add a byte at the end.", POS(Value, item)) {
    return none_if(append_byte(t, self, item));
}

METHOD(bytearray_extend, "extend", "Add the bytes of a buffer, or the ints of an iterable.",
       POS(Value, iterable_of_ints)) {
    Value source = iterable_of_ints;
    if (is_bytes(source) || (is_bytearray(source) && source != self))
        return none_if(append_span(t, self, binary_span(source)));
    if (has_buffer(source)) {
        OWNED Value copy = bytes_from_object(t, source);
        return none_if(copy && append_span(t, self, bytes_span(copy)));
    }
    if (!is_iterable(source)) return raise_type_error(t, "can't extend bytearray with %T", source);
    if (is_str(source) && str_size(source))
        return raise_type_error(t, "expected iterable of integers; got: 'str'");
    BUFFER(items, &t->allocator);
    if (length_hint(t, source, 0) < 0 || !buffer_append_byte_values(t, &items, source, "byte"))
        return VALUE_ERROR;
    return none_if(append_span(t, self, buffer_span(&items)));
}

METHOD(bytearray_insert, "insert", "Add a byte before index.", POS(Size, index), POS(Value, item)) {
    char byte;
    if (!read_byte(t, item, "byte", &byte)) return VALUE_ERROR;
    size_t position = clamp_bound(index, as_bytearray(self)->size);
    return none_if(splice(t, self, position, position, (Span){&byte, 1}));
}

METHOD(bytearray_pop, "pop", "Remove the byte at index, and return it.", POS_OR(Size, index, -1)) {
    Span data = bytearray_span(self);
    if (data.size == 0) return raise_index_error(t, "pop from empty bytearray");
    size_t position = (size_t)index + (index < 0 ? data.size : 0);
    if (position >= data.size) return raise_index_error(t, "pop index out of range");
    Value byte = small_int((uint8_t)data.data[position]);
    if (position == data.size - 1) return bytearray_resize(t, self, position) ? byte : VALUE_ERROR;
    return splice(t, self, position, position + 1, SPAN("")) ? byte : VALUE_ERROR;
}

METHOD(bytearray_remove, "remove", "Remove the first byte that has this value.", POS(Value, value)) {
    char byte;
    if (!read_byte(t, value, "byte", &byte)) return VALUE_ERROR;
    Span data = bytearray_span(self);
    const char *match = memchr(data.data, byte, data.size);
    if (!match) return raise_value_error(t, "value not found in bytearray");
    size_t position = (size_t)(match - data.data);
    return none_if(splice(t, self, position, position + 1, SPAN("")));
}

METHOD(bytearray_reverse, "reverse", "Turn it round in place.") {
    ByteArray *array = as_bytearray(self);
    for (char *low = array->data, *high = low + array->size; high - low > 1; low++) {
        char byte = *--high;
        *high = *low;
        *low = byte;
    }
    return VALUE_NONE;
}

METHOD(bytearray_set_size, "resize", "Cut it short, or pad it with zeros, to size.", POS(Size, size)) {
    if (size < 0) return raise_value_error(t, "Can only resize to positive sizes, got %zd", size);
    size_t old_size = as_bytearray(self)->size;
    if (!bytearray_resize(t, self, (size_t)size)) return VALUE_ERROR;
    if ((size_t)size > old_size) memset(as_bytearray(self)->data + old_size, 0, (size_t)size - old_size);
    return VALUE_NONE;
}

METHOD(bytearray_clear, "clear", "Remove every byte.") { return none_if(bytearray_resize(t, self, 0)); }
METHOD(bytearray_copy, "copy", "A new array of the same bytes.") {
    return bytearray_from_span(t, bytearray_span(self));
}

METHOD(bytearray_alloc, "__alloc__", "How many bytes are allocated.") {
    return small_int((int64_t)as_bytearray(self)->capacity);
}

// Before protocol 3 a pickle has no bytes, so the data goes as Latin-1 text.
METHOD(bytearray_reduce_ex, "__reduce_ex__", "How to rebuild it.", POS_OR(Int, proto, 0)) {
    OWNED Value state = object_get_state(t, self);
    if (!state) return VALUE_ERROR;
    Span data = bytearray_span(self);
    Value arguments = data.size == 0 ? EMPTY_TUPLE
                      : proto >= 3
                          ? TUPLE_STEAL(t, bytes_from_span(t, data))
                          : TUPLE_STEAL(t, str_decode(t, data, "latin-1", NULL), str_from_c(t, "latin-1"));
    return TUPLE_STEAL(t, retain(as_value(type_of(self))), arguments, take(&state));
}

METHOD(bytearray_reduce, "__reduce__", "How to rebuild it.") { return bytearray_reduce_ex_body(t, self, 2); }

// ---- The type

static size_t bytearray_extra_size(Value self) { return as_bytearray(self)->capacity; }

// Unlike that of bytes, it escapes a single quote between double quotes too.
static Value bytearray_repr(Thread *t, Value self) {
    BUFFER(literal, &t->allocator);
    buffer_append_quoted(&literal, bytearray_span(self), true);
    if (literal.failed) return VALUE_ERROR;
    BUFFER(out, &t->allocator);
    buffer_printf(&out, "%s(b", type_short_name(type_of(self)));
    for (size_t i = 0; i < literal.size; i++) {
        if (literal.data[i] == '\'' && literal.data[0] == '"') buffer_append_byte(&out, '\\');
        buffer_append_byte(&out, literal.data[i]);
    }
    buffer_append_byte(&out, ')');
    return str_from_buffer(t, &out);
}

static Value bytearray_modulo(Thread *t, Value left, Value right) {
    return is_bytearray(left) ? text_percent_format(t, left, right) : VALUE_NOT_IMPLEMENTED;
}

static bool bytearray_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    ByteArray *array = as_bytearray(self);
    array->exports++;
    return buffer_view_fill(t, view, self, array->data, array->size, false, flags);
}

static void bytearray_release_buffer(Value self, BufferView *view) { as_bytearray(self)->exports--; }

static const Type bytearray_iterator_type =
    TEXT_ITERATOR_TYPE(bytearray_iterator_type, "bytearray_iterator", binary_next);
static Value bytearray_iterate(Thread *t, Value self) {
    return text_iterator_new(t, &bytearray_iterator_type, self);
}

const Type bytearray_type = {
    STATIC_TYPE(bytearray_type, "bytearray"),
    .flags = TYPE_SUBCLASSABLE | TYPE_IS_BYTEARRAY | TYPE_MATCH_SELF,
    .size = sizeof(ByteArray),
    .clear = drop_storage,
    .extra_size = bytearray_extra_size,
    .create = &bytearray_create_method,
    .init = &bytearray_init_method,
    .construct = bytearray_construct,
    .repr = bytearray_repr,
    .str = binary_str,
    .hash = hash_refuse,
    .compare = binary_compare,
    .iter = bytearray_iterate,
    .number = {.binary = {[BINARY_MODULO] = bytearray_modulo}},
    .sequence = {.length = binary_length,
                 .contains = binary_contains,
                 .concat = binary_concat,
                 .concat_in_place = bytearray_add_in_place,
                 .repeat = binary_repeat,
                 .repeat_in_place = bytearray_repeat_in_place},
    .mapping = {.get = binary_subscript, .set = bytearray_assign},
    .buffer = {.get = bytearray_get_buffer, .release = bytearray_release_buffer},
    .methods = bytearray_methods,
    .doc = "bytearray(source, encoding, errors)\n\nA mutable sequence of bytes.",
};
