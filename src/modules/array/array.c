// The `array` module: an array as a mutable sequence.
#include "modules/array/array.h"

#include "types/iterators.h"
#include "types/sequence.h"

// An array like `model`, of `length` items for the caller to fill.
static Value array_like(Thread *t, const Array *model, size_t length) {
    OWNED Value array = array_new(t, &array_type, (uint32_t)model->code[0]);
    return array && array_splice(t, as_array(array), 0, 0, length) ? take(&array) : VALUE_ERROR;
}

static void copy_strided(const Array *to, ptrdiff_t to_start, ptrdiff_t to_step, const Array *from,
                         SliceBounds bounds, size_t count) {
    size_t size = to->item_size;
    if (count && to_step == 1 && bounds.step == 1) {
        memmove(item_at(to, (size_t)to_start), item_at(from, (size_t)bounds.start), count * size);
        return;
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {
        store_bits(item_at(to, (size_t)(to_start + i * to_step)),
                   load_bits(item_at(from, (size_t)(bounds.start + i * bounds.step)), size), size);
    }
}

static Value copy_of_slice(Thread *t, const Array *self, SliceBounds bounds) {
    size_t count = slice_clamp(&bounds, self->length);
    Value copy = array_like(t, self, count);
    if (copy) copy_strided(as_array(copy), 0, 1, self, bounds, count);
    return copy;
}

static const SliceBounds whole = {0, PTRDIFF_MAX, 1};

// ---- Subscripts

static Value array_get(Thread *t, Value self, Value key) {
    const Array *array = as_array(self);
    SliceBounds bounds;
    ptrdiff_t index;
    if (is_slice(key)) return slice_unpack(t, key, &bounds) ? copy_of_slice(t, array, bounds) : VALUE_ERROR;
    if (!subscript_read(t, key, "array indices must be integers", &index)) return VALUE_ERROR;
    return index_resolve(&index, array->length) ? array_load(t, array, (size_t)index)
                                                : raise_index_error(t, "array index out of range");
}

static bool delete_strided(Thread *t, Array *self, SliceBounds bounds, size_t count) {
    if (count == 0 || self->exports) return array_splice(t, self, 0, count, 0);
    size_t step = (size_t)(bounds.step < 0 ? -bounds.step : bounds.step);
    size_t first = (size_t)bounds.start - (bounds.step < 0 ? (count - 1) * step : 0);
    for (size_t i = 0; i + 1 < count; i++) {
        memmove(item_at(self, first + i * (step - 1)), item_at(self, first + i * step + 1),
                (step - 1) * self->item_size);
    }
    return array_splice(t, self, first + (count - 1) * (step - 1), count, 0);
}

static bool check_same_kind(Thread *t, const Array *self, Value other) {
    return as_array(other)->code[0] == self->code[0] ||
           raise_type_error(t, "bad argument type for built-in operation");
}

static bool assign_slice(Thread *t, Array *self, Value slice, Value value) {
    SliceBounds bounds;
    if (!slice_unpack(t, slice, &bounds)) return false;
    size_t count = slice_clamp(&bounds, self->length);
    if (value && !is_array(value))
        return raise_type_error(t, "can only assign array (not \"%T\") to array slice", value);
    if (value && !check_same_kind(t, self, value)) return false;
    size_t added = value ? as_array(value)->length : 0;
    if (added == 0)
        return bounds.step == 1 ? array_splice(t, self, (size_t)bounds.start, count, 0)
                                : delete_strided(t, self, bounds, count);
    if (bounds.step != 1 && added != count) {
        return raise_value_error(t, "attempt to assign array of size %zu to extended slice of size %zu",
                                 added, count);
    }
    OWNED Value source = value == as_value(self) ? copy_of_slice(t, self, whole) : retain(value);
    if (!source || !array_splice(t, self, (size_t)bounds.start, count, added)) return false;
    copy_strided(self, bounds.start, bounds.step, as_array(source), whole, added);
    return true;
}

static bool array_set(Thread *t, Value self, Value key, Value value) {
    Array *array = as_array(self);
    ptrdiff_t index;
    uint64_t bits = 0;
    if (is_slice(key)) return assign_slice(t, array, key, value);
    if (!subscript_read(t, key, "array indices must be integers", &index)) return false;
    if (index_resolve(&index, array->length)) {
        if (!value) return array_splice(t, array, (size_t)index, 1, 0);
        if (!array_encode(t, array, value, &bits)) return false;
    }
    if ((size_t)index >= array->length) return raise_index_error(t, "array assignment index out of range");
    store_bits(item_at(array, (size_t)index), bits, array->item_size);
    return true;
}

// ---- Operators

static ptrdiff_t array_length(Thread *t, Value self) { return (ptrdiff_t)as_array(self)->length; }

static Value array_concat(Thread *t, Value self, Value other) {
    if (!is_array(other)) return raise_type_error(t, "can only append array (not \"%T\") to array", other);
    const Array *left = as_array(self), *right = as_array(other);
    Value sum =
        check_same_kind(t, left, other) ? array_like(t, left, left->length + right->length) : VALUE_ERROR;
    if (!sum) return VALUE_ERROR;
    copy_strided(as_array(sum), 0, 1, left, whole, left->length);
    copy_strided(as_array(sum), (ptrdiff_t)left->length, 1, right, whole, right->length);
    return sum;
}

static Value array_concat_in_place(Thread *t, Value self, Value other) {
    if (!is_array(other)) return raise_type_error(t, "can only extend array with array (not \"%T\")", other);
    return array_extend(t, as_array(self), other) ? retain(self) : VALUE_ERROR;
}

// Fills the array with copies of its first `filled` items.
static void replicate(const Array *self, size_t filled) {
    for (; filled < self->length; filled *= 2)
        copy_strided(self, (ptrdiff_t)filled, 1, self, whole, MIN(filled, self->length - filled));
}

static Value array_repeat(Thread *t, Value self, ptrdiff_t count) {
    const Array *array = as_array(self);
    Value result = array_like(t, array, array_size(0, array->length, (size_t)MAX(count, 0)));
    if (!result || count <= 0) return result;
    copy_strided(as_array(result), 0, 1, array, whole, array->length);
    replicate(as_array(result), array->length);
    return result;
}

static Value array_repeat_in_place(Thread *t, Value self, ptrdiff_t count) {
    size_t length = as_array(self)->length;
    if (!array_splice(t, as_array(self), 0, length, array_size(0, length, (size_t)MAX(count, 0))))
        return VALUE_ERROR;
    replicate(as_array(self), length);
    return retain(self);
}

static Value array_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_array(other)) return VALUE_NOT_IMPLEMENTED;
    const Array *a = as_array(self), *b = as_array(other);
    if ((op == COMPARE_EQ || op == COMPARE_NE) &&
        (a->length != b->length || (a->kind == b->kind && !scalar_is_real(a->kind)))) {
        return bool_from((a->length == b->length && span_equals(array_span(a), array_span(b))) ==
                         (op == COMPARE_EQ));
    }
    for (size_t i = 0; poll_step(t) && i < a->length && i < b->length; i++) {
        OWNED Value x = array_load(t, a, i);
        OWNED Value y = x ? array_load(t, b, i) : VALUE_ERROR;
        int equal = y ? equals(t, x, y) : -1;
        if (equal <= 0) return equal < 0 ? VALUE_ERROR : compare(t, x, y, op);
    }
    return error_pending(t)
               ? VALUE_ERROR
               : bool_from(order_satisfies((a->length > b->length) - (a->length < b->length), op));
}

static Value array_repr(Thread *t, Value self) {
    const Array *array = as_array(self);
    const char *name = type_short_name(type_of(self));
    if (array->length == 0) return str_printf(t, "%s('%s')", name, array->code);
    OWNED Value items = holds_text(array) ? array_to_text(t, array) : array_to_list(t, array);
    return items ? str_printf(t, "%s('%s', %R)", name, array->code, items) : VALUE_ERROR;
}

// ---- Searching

static ptrdiff_t find(Thread *t, const Array *self, Value wanted, size_t start, size_t stop) {
    for (size_t i = start; i < stop && poll_step(t) && i < self->length; i++) {
        OWNED Value item = array_load(t, self, i);
        int equal = item ? equals(t, item, wanted) : -1;
        if (equal) return equal < 0 ? SEARCH_FAILED : (ptrdiff_t)i;
    }
    return error_pending(t) ? SEARCH_FAILED : SEARCH_ABSENT;
}

static int array_contains(Thread *t, Value self, Value item) {
    ptrdiff_t index = find(t, as_array(self), item, 0, SIZE_MAX);
    return index == SEARCH_FAILED ? -1 : index >= 0;
}

METHOD(array_count, "count", "How many items equal v.", POS(Value, v)) {
    int64_t count = 0;
    ptrdiff_t index = -1;
    while ((index = find(t, as_array(self), v, (size_t)(index + 1), SIZE_MAX)) >= 0) count++;
    return index == SEARCH_FAILED ? VALUE_ERROR : small_int(count);
}

METHOD(array_index, "index", "Where v first is; ValueError if it is absent.", POS(Value, v),
       POS_OR(Value, start, VALUE_EMPTY), POS_OR(Value, stop, VALUE_EMPTY)) {
    const Array *array = as_array(self);
    ptrdiff_t from = 0, to = PTRDIFF_MAX;
    if (!search_bound_read(t, start, &from) || !search_bound_read(t, stop, &to)) return VALUE_ERROR;
    ptrdiff_t index = find(t, array, v, clamp_bound(from, array->length), clamp_bound(to, array->length));
    if (index == SEARCH_ABSENT) return raise_value_error(t, "array.index(x): x not in array");
    return index < 0 ? VALUE_ERROR : small_int(index);
}

// ---- Changing

METHOD(array_append_one, "append", "Add v at the end.", POS(Value, v)) {
    return none_if(array_append(t, as_array(self), v));
}
METHOD(array_extend_by, "extend", "Add each item at the end.", POS(Value, bb)) {
    return none_if(array_extend(t, as_array(self), bb));
}
METHOD(array_remove_all, "clear", "Remove all the items.") {
    return none_if(array_splice(t, as_array(self), 0, as_array(self)->length, 0));
}

METHOD(array_insert, "insert", "Put v before position i.", POS(Size, i), POS(Value, v)) {
    Array *array = as_array(self);
    uint64_t bits = 0;
    if (!array_encode(t, array, v, &bits)) return VALUE_ERROR;
    size_t index = clamp_bound(i, array->length);
    if (!array_splice(t, array, index, 0, 1)) return VALUE_ERROR;
    store_bits(item_at(array, index), bits, array->item_size);
    return VALUE_NONE;
}

METHOD(array_pop, "pop", "Remove and return the item at i.", POS_OR(Size, i, -1)) {
    Array *array = as_array(self);
    if (!index_resolve(&i, array->length))
        return raise_index_error(t, array->length ? "pop index out of range" : "pop from empty array");
    OWNED Value item = array_load(t, array, (size_t)i);
    return item && array_splice(t, array, (size_t)i, 1, 0) ? take(&item) : VALUE_ERROR;
}

METHOD(array_remove, "remove", "Remove the first item that equals v.", POS(Value, v)) {
    Array *array = as_array(self);
    ptrdiff_t index = find(t, array, v, 0, SIZE_MAX);
    if (index == SEARCH_ABSENT) return raise_value_error(t, "array.remove(x): x not in array");
    return none_if(index >= 0 &&
                   ((size_t)index >= array->length || array_splice(t, array, (size_t)index, 1, 0)));
}

METHOD(array_reverse, "reverse", "Reverse the items in place.") {
    const Array *array = as_array(self);
    for (size_t i = 0, size = array->item_size; i < array->length / 2; i++) {
        char *front = item_at(array, i), *back = item_at(array, array->length - 1 - i);
        uint64_t bits = load_bits(front, size);
        store_bits(front, load_bits(back, size), size);
        store_bits(back, bits, size);
    }
    return VALUE_NONE;
}

METHOD(array_copy, "__copy__", "Return a copy.") { return copy_of_slice(t, as_array(self), whole); }
METHOD(array_deepcopy, "__deepcopy__", "Return a copy.", POS(Value, unused)) {
    return copy_of_slice(t, as_array(self), whole);
}

// ---- Memory

METHOD(array_buffer_info, "buffer_info", "The address of the items, and how many there are.") {
    return TUPLE_STEAL(t, int_from_uint64(t, (uintptr_t)as_array(self)->items),
                       small_int((int64_t)as_array(self)->length));
}

static bool array_export(Thread *t, Value self, BufferView *view, int flags) {
    Array *array = as_array(self);
    Span all = array_span(array);
    if (!buffer_view_fill(t, view, self, (char *)all.data, all.size, false, flags)) return false;
    view->item_size = array->item_size;
    if (flags & BUFFER_FORMAT) view->format = holds_text(array) ? "w" : array->code;
    array->exports++;
    return true;
}

static void array_end_export(Value self, BufferView *view) { as_array(self)->exports--; }
static size_t array_extra_size(Value self) { return as_array(self)->capacity * as_array(self)->item_size; }
static Value array_typecode(Thread *t, Value self) {
    return str_from_latin1((uint8_t)as_array(self)->code[0]);
}
static Value array_itemsize(Thread *t, Value self) { return small_int((int64_t)as_array(self)->item_size); }

static void array_clear(Value self) {
    Array *array = as_array(self);
    memory_free(array->items);
    array->items = NULL;
    array->length = array->capacity = 0;
}

// ---- Iteration

static Value items_next(Thread *t, Value self) {
    ArrayIterator *iterator = (ArrayIterator *)self;
    const Array *array = as_array(iterator->sequence);
    if (array && iterator->index < array->length) return array_load(t, array, iterator->index++);
    clear(&iterator->sequence);
    return VALUE_EMPTY;
}

METHOD(items_reduce, "__reduce__", REDUCE_DOC) {
    return array_iterator_pickle(t, self, NAME(iter), EMPTY_TUPLE);
}

METHOD(items_setstate, "__setstate__", SETSTATE_DOC, POS(Size, state)) {
    ArrayIterator *iterator = (ArrayIterator *)self;
    if (iterator->sequence)
        iterator->index = MIN((size_t)MAX(state, 0), as_array(iterator->sequence)->length);
    return VALUE_NONE;
}

static const Type items_type = {STATIC_TYPE(items_type, "array.arrayiterator"),
                                ARRAY_ITERATOR_SLOTS(items_next),
                                .methods = METHODS(&items_reduce_method, &items_setstate_method)};

static Value array_iter(Thread *t, Value self) { return array_iterator_new(t, &items_type, self, 0); }

const Type array_type = {
    STATIC_TYPE(array_type, "array.array"),
    .doc =
        "array(typecode[, initializer])\n\nA list of machine numbers of one type. The codes are those of "
        "struct, "
        "and 'w' for characters.",
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKREFS | TYPE_SEQUENCE,
    .size = sizeof(Array),
    .clear = array_clear,
    .extra_size = array_extra_size,
    .create = &array_create_method,
    .repr = array_repr,
    .hash = hash_refuse,
    .compare = array_compare,
    .iter = array_iter,
    .sequence = {array_length, array_contains, array_concat, array_concat_in_place, array_repeat,
                 array_repeat_in_place},
    .mapping = {array_get, array_set},
    .buffer = {array_export, array_end_export},
    .methods = METHODS(&array_append_one_method, &array_extend_by_method, &array_remove_all_method,
                       &array_insert_method, &array_pop_method, &array_remove_method, &array_reverse_method,
                       &array_count_method, &array_index_method, &array_copy_method, &array_deepcopy_method,
                       &array_buffer_info_method, &array_tolist_method, &array_fromlist_method,
                       &array_tobytes_method, &array_frombytes_method, &array_tounicode_method,
                       &array_fromunicode_method, &array_tofile_method, &array_fromfile_method,
                       &array_byteswap_method, &array_reduce_ex_method, &class_getitem_method),
    .attributes =
        ATTRIBUTES(GETTER("typecode", array_typecode, .doc = "The letter for the type of its items."),
                   GETTER("itemsize", array_itemsize, .doc = "The bytes in one item.")),
};

static bool fill_array(Thread *t, Value module) {
    OWNED Value sequence = import_attribute(t, "_collections_abc", NAME(MutableSequence));
    return sequence && succeeded(CALL_METHOD(t, sequence, NAME(register), as_value(&array_type))) &&
           module_add_steal(t, module, "ArrayType", as_value(&array_type)) &&
           module_add_steal(t, module, "typecodes", str_from_c(t, "bBuwhHiIlLqQfd"));
}

MODULE(array, .doc = "Compact arrays of numbers.", .types = TYPES(&array_type),
       .functions = METHODS(&array_reconstructor_method), .fill = fill_array);
