// Reading, writing and comparing the items of a memoryview.
//
// Converting a key or a value may run code that releases the view, so each access checks just beforehand.
#include "types/iterators.h"
#include "types/memoryview/internal.h"
#include "types/sequence.h"

static bool check_format(Thread *t, const MemoryView *self) {
    if (likely(self->kind != SCALAR_NONE)) return true;
    const char *code = without_native_prefix(self->view.format);
    return raise_error(
        t, &not_implemented_error_type,
        strlen(code) == 1 ? "memoryview: format %s not supported" : "memoryview: unsupported format %s",
        self->view.format);
}

static bool refuse(Thread *t, const char *message) {
    return raise_error(t, &not_implemented_error_type, "%s", message);
}

static ALWAYS_INLINE Value load_item(Thread *t, const MemoryView *self, const char *at) {
    return check_not_released(t, self) && check_format(t, self) ? scalar_load(t, self->kind, at)
                                                                : VALUE_ERROR;
}

static bool encode_item(Thread *t, const MemoryView *self, Value value, uint64_t *bits) {
    Scalar kind = self->kind;
    bool suits = false;
    if (kind == SCALAR_BOOL) {
        int truth = is_true(t, value);
        *bits = truth > 0;
        return truth >= 0;
    }
    if (kind == SCALAR_CHAR) {
        if (!is_bytes(value)) raise_with(t, &type_error_type, VALUE_EMPTY);
        suits = is_bytes(value) && as_bytes(value)->size == 1;
        if (suits) *bits = (uint8_t)as_bytes(value)->data[0];
    } else if (scalar_is_real(kind)) {
        double d;
        suits = number_to_double(t, value, &d) && (scalar_encode_real(kind, d, bits) || kind == SCALAR_FLOAT);
    } else {
        OWNED Value number = number_index(t, value);
        suits = number && scalar_encode_int(kind, number, bits);
    }
    const char *code = without_native_prefix(self->view.format);
    if (suits || !check_not_released(t, self)) return suits;
    if (error_catch(t, &type_error_type))
        return raise_type_error(t, "memoryview: invalid type for format '%s'", code);
    if (error_pending(t) && !error_catch(t, &overflow_error_type) && !error_catch(t, &value_error_type))
        return false;
    return raise_value_error(t, "memoryview: invalid value for format '%s'", code);
}

// ---- Keys

static ALWAYS_INLINE bool step_along(Thread *t, const MemoryView *self, int axis, Value key, char **at) {
    ptrdiff_t index = small_int_value(key);
    if (!is_small_int(key) && !index_to_size(t, key, &index_error_type, &index)) return false;
    if (!index_resolve(&index, (size_t)self->view.shape[axis])) {
        return raise_index_error(t, "index out of bounds on dimension %d", axis + 1);
    }
    *at += index * self->view.strides[axis];
    return true;
}

static bool all_items(Value tuple, bool (*test)(Value)) {
    for (size_t i = 0; i < tuple_length(tuple); i++) {
        if (!test(tuple_peek(tuple, i))) return false;
    }
    return true;
}

// Finds the one item that `key` selects.
static bool locate(Thread *t, const MemoryView *self, Value key, bool to_write, char **at) {
    int dimensions = self->view.dimensions;
    *at = self->view.data;
    if (dimensions == 0) {
        return key == EMPTY_TUPLE || (to_write && key == VALUE_ELLIPSIS) ||
               raise_type_error(t, "invalid indexing of 0-dim memory");
    }
    if (has_index(key)) {
        if (dimensions == 1) return step_along(t, self, 0, key, at);
        return refuse(t, to_write ? "sub-views are not implemented"
                                  : "multi-dimensional sub-views are not implemented");
    }
    if (is_tuple(key) && all_items(key, has_index)) {
        if (tuple_length(key) < (size_t)dimensions) return refuse(t, "sub-views are not implemented");
        if (tuple_length(key) > (size_t)dimensions) {
            return raise_type_error(t, "cannot index %d-dimension view with %zu-element tuple", dimensions,
                                    tuple_length(key));
        }
        for (int axis = 0; axis < dimensions; axis++) {
            if (!step_along(t, self, axis, tuple_peek(key, (size_t)axis), at)) return false;
        }
        return true;
    }
    if (!is_slice(key) && !(is_tuple(key) && all_items(key, is_slice))) {
        return raise_type_error(t, "memoryview: invalid slice key");
    }
    return refuse(t, to_write ? "memoryview slice assignments are currently restricted to ndim = 1"
                              : "multi-dimensional slicing is not implemented");
}

// The new view exists before the bounds are read, and so keeps the memory whatever they do.
static Value slice_view(Thread *t, const MemoryView *self, Value slice) {
    MemoryView *part = memoryview_derive(t, self, self->view.dimensions);
    OWNED Value result = as_value(part);
    SliceBounds bounds;
    if (!part || !slice_unpack(t, slice, &bounds)) return VALUE_ERROR;
    ptrdiff_t *stride = &part->extents[part->view.dimensions];
    part->extents[0] = (ptrdiff_t)slice_clamp(&bounds, (size_t)part->extents[0]);
    if (part->extents[0] > 0) part->view.data += bounds.start * *stride;
    *stride = (ptrdiff_t)((size_t)*stride * (size_t)bounds.step);
    part->view.size = view_item_count(&part->view) * part->view.item_size;
    return take(&result);
}

Value memoryview_get(Thread *t, Value self, Value key) {
    const MemoryView *memory = as_memoryview(self);
    char *at = memory->view.data;
    if (!check_not_released(t, memory)) return VALUE_ERROR;
    if (is_small_int(key) && memory->view.dimensions == 1) {
        return step_along(t, memory, 0, key, &at) ? load_item(t, memory, at) : VALUE_ERROR;
    }
    if (memory->view.dimensions == 0 && key == VALUE_ELLIPSIS) return retain(self);
    if (memory->view.dimensions > 0 && is_slice(key)) return slice_view(t, memory, key);
    return locate(t, memory, key, false, &at) ? load_item(t, memory, at) : VALUE_ERROR;
}

static bool assign_slice(Thread *t, const MemoryView *self, Value slice, Value value) {
    SCOPED_VIEW BufferView source = {0};
    SliceBounds bounds;
    if (!buffer_view_get(t, value, &source, BUFFER_FULL) || !slice_unpack(t, slice, &bounds) ||
        !check_not_released(t, self)) {
        return false;
    }
    size_t count = slice_clamp(&bounds, (size_t)self->view.shape[0]), item_size = self->view.item_size;
    if (source.dimensions != 1 || source.item_size != item_size || source.size != count * item_size ||
        strcmp(without_native_prefix(source.format ? source.format : "B"),
               without_native_prefix(self->view.format)) != 0) {
        return raise_value_error(t, "memoryview assignment: lvalue and rvalue have different structures");
    }
    if (count == 0) return true;
    char *first = self->view.data + bounds.start * self->view.strides[0];
    ptrdiff_t stride = count > 1 ? self->view.strides[0] * bounds.step : (ptrdiff_t)item_size;
    if (stride == (ptrdiff_t)item_size && view_is_contiguous(&source, 'C')) {
        memmove(first, source.data, source.size);
        return true;
    }
    SCOPED_MEMORY char *copy = memory_allocate(t, source.size);  // The two may overlap.
    if (!copy) return false;
    view_gather(&source, copy, 'C');
    for (size_t i = 0; i < count; i++) memcpy(first + (ptrdiff_t)i * stride, copy + i * item_size, item_size);
    return true;
}

bool memoryview_set(Thread *t, Value self, Value key, Value value) {
    const MemoryView *memory = as_memoryview(self);
    if (!check_not_released(t, memory) || !check_format(t, memory)) return false;
    if (memory->view.read_only) return raise_type_error(t, "cannot modify read-only memory");
    if (!value) return raise_type_error(t, "cannot delete memory");
    if (memory->view.dimensions == 1 && is_slice(key)) return assign_slice(t, memory, key, value);
    char *at;
    uint64_t bits = 0;
    if (!locate(t, memory, key, true, &at) || !check_not_released(t, memory)) return false;
    if (!scalar_encode_quickly(memory->kind, value, &bits) &&
        (!encode_item(t, memory, value, &bits) || !check_not_released(t, memory))) {
        return false;
    }
    store_bits(at, bits, scalar_size(memory->kind));
    return true;
}

// ---- As a sequence

static Value nested_list(Thread *t, const MemoryView *self, int axis, const char *at) {
    if (axis == self->view.dimensions) return load_item(t, self, at);
    OWNED Value list = list_with_capacity(t, (size_t)self->view.shape[axis]);
    if (!list || !poll_for_stop(t, (size_t)self->view.shape[axis])) return VALUE_ERROR;
    bool is_last = axis + 1 == self->view.dimensions;
    for (ptrdiff_t i = 0; i < self->view.shape[axis]; i++) {
        const char *item = at + i * self->view.strides[axis];
        if (!list_append_steal(t, list,
                               is_last ? load_item(t, self, item) : nested_list(t, self, axis + 1, item))) {
            return VALUE_ERROR;
        }
    }
    return take(&list);
}

METHOD(memoryview_tolist, "tolist", "The items, as nested lists.") {
    const MemoryView *memory = as_memoryview(self);
    if (!check_not_released(t, memory) || !check_format(t, memory)) return VALUE_ERROR;
    return nested_list(t, memory, 0, memory->view.data);
}

static Value memory_iterator_next(Thread *t, Value self) {
    ArrayIterator *iterator = (ArrayIterator *)self;
    const MemoryView *memory = as_memoryview(iterator->sequence);
    if (memory && iterator->index < (size_t)memory->view.shape[0]) {
        return load_item(t, memory,
                         memory->view.data + (ptrdiff_t)iterator->index++ * memory->view.strides[0]);
    }
    clear(&iterator->sequence);
    return VALUE_EMPTY;
}

static const Type memory_iterator_type = {STATIC_TYPE(memory_iterator_type, "memory_iterator"),
                                          ARRAY_ITERATOR_SLOTS(memory_iterator_next)};

Value memoryview_iter(Thread *t, Value self) {
    const MemoryView *memory = as_memoryview(self);
    if (!check_not_released(t, memory)) return VALUE_ERROR;
    if (memory->view.dimensions == 0) return raise_type_error(t, "invalid indexing of 0-dim memory");
    if (memory->view.dimensions > 1) return refuse(t, "multi-dimensional sub-views are not implemented");
    return check_format(t, memory) ? array_iterator_new(t, &memory_iterator_type, self, 0) : VALUE_ERROR;
}

METHOD(memoryview_count, "count", "How many items equal value.", POS(Value, value)) {
    int64_t count = 0;
    ITERATION(items, t, self);
    for (int equal; iteration_next(t, &items) && (equal = equals(t, items.item, value)) >= 0;) count += equal;
    return error_pending(t) ? VALUE_ERROR : small_int(count);
}

METHOD(memoryview_index, "index", "Where value first is; ValueError if it is absent.", POS(Value, value),
       POS_OR(Value, start, VALUE_EMPTY), POS_OR(Value, stop, VALUE_EMPTY)) {
    const MemoryView *memory = as_memoryview(self);
    ptrdiff_t from = 0, to = PTRDIFF_MAX;
    if (!search_bound_read(t, start, &from) || !search_bound_read(t, stop, &to) ||
        !check_not_released(t, memory)) {
        return VALUE_ERROR;
    }
    if (memory->view.dimensions == 0) return raise_type_error(t, "invalid lookup on 0-dim memory");
    if (memory->view.dimensions > 1) return refuse(t, "multi-dimensional lookup is not implemented");
    size_t length = (size_t)memory->view.shape[0];
    for (size_t i = clamp_bound(from, length); i < clamp_bound(to, length); i++) {
        OWNED Value item = poll_step(t) ? memoryview_get(t, self, small_int((int64_t)i)) : VALUE_ERROR;
        int equal = item ? equals(t, item, value) : -1;
        if (equal) return equal < 0 ? VALUE_ERROR : small_int((int64_t)i);
    }
    return raise_value_error(t, "memoryview.index(x): x not found");
}

// ---- Equality

// What reads items of a format that is not native: a `Struct.unpack`; or None if none is needed.
static Value unpacker_for(Thread *t, const MemoryView *self) {
    if (self->kind != SCALAR_NONE) return VALUE_NONE;
    OWNED Value format = str_from_c(t, self->view.format);
    OWNED Value class_object = format ? import_attribute(t, "_struct", NAME(Struct)) : VALUE_ERROR;
    OWNED Value layout = class_object ? CALL(t, class_object, format) : VALUE_ERROR;
    return layout ? get_attribute(t, layout, NAME(unpack)) : VALUE_ERROR;
}

static Value unpack_item(Thread *t, const MemoryView *self, Value unpacker, const char *at) {
    if (unpacker == VALUE_NONE) return load_item(t, self, at);
    OWNED Value bytes =
        check_not_released(t, self) ? bytes_from_span(t, (Span){at, self->view.item_size}) : VALUE_ERROR;
    OWNED Value fields = bytes ? CALL(t, unpacker, bytes) : VALUE_ERROR;
    return fields && is_tuple(fields) && tuple_length(fields) == 1 ? retain(tuple_peek(fields, 0))
                                                                   : take(&fields);
}

static int views_equal(Thread *t, const MemoryView *a, const MemoryView *b) {
    if (a->view.dimensions != b->view.dimensions) return 0;
    for (int axis = 0; axis < a->view.dimensions; axis++) {
        if (a->view.shape[axis] != b->view.shape[axis]) return 0;
        if (a->view.shape[axis] == 0) break;
    }
    if (a->kind == b->kind && (scalar_is_integer(a->kind) || a->kind == SCALAR_CHAR) &&
        view_is_contiguous(&a->view, 'C') && view_is_contiguous(&b->view, 'C')) {
        return span_equals(view_span(&a->view), view_span(&b->view));
    }
    OWNED Value unpack_a = unpacker_for(t, a);
    OWNED Value unpack_b = unpack_a ? unpacker_for(t, b) : VALUE_ERROR;
    // Formats that nobody understands are unequal.
    if (!unpack_b) return !error_matches(t, &memory_error_type) && error_catch(t, &exception_type) ? 0 : -1;
    ItemCursor in_a = {.item = a->view.data}, in_b = {.item = b->view.data};
    for (size_t count = view_item_count(&a->view); count-- > 0;) {
        OWNED Value x = poll_step(t) ? unpack_item(t, a, unpack_a, in_a.item) : VALUE_ERROR;
        OWNED Value y = x ? unpack_item(t, b, unpack_b, in_b.item) : VALUE_ERROR;
        int equal = y ? compare_truth(t, x, y, COMPARE_EQ) : -1;
        if (equal <= 0) return equal;
        cursor_advance(&in_a, &a->view, 'C');
        cursor_advance(&in_b, &b->view, 'C');
    }
    return 1;
}

Value memoryview_compare(Thread *t, Value self, Value other, Comparison op) {
    if (op != COMPARE_EQ && op != COMPARE_NE) return VALUE_NOT_IMPLEMENTED;
    if (!as_memoryview(self)->lease || (is_memoryview(other) && !as_memoryview(other)->lease)) {
        return bool_from((self == other) == (op == COMPARE_EQ));
    }
    if (!has_buffer(other)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value left = memoryview_from_object(t, self);
    OWNED Value right = left ? memoryview_from_object(t, other) : VALUE_ERROR;
    if (!right) {
        return !error_matches(t, &memory_error_type) && error_catch(t, &exception_type)
                   ? VALUE_NOT_IMPLEMENTED
                   : VALUE_ERROR;
    }
    int equal = views_equal(t, as_memoryview(left), as_memoryview(right));
    return op == COMPARE_EQ ? bool_from_status(equal) : bool_from_negated_status(equal);
}
