// The slots that bytes and bytearray share.
#include "types/bytes/internal.h"
#include "types/text/iterator.h"
#include "vm/settings.h"

ptrdiff_t binary_length(Thread *t, Value self) { return (ptrdiff_t)binary_span(self).size; }

int binary_contains(Thread *t, Value self, Value item) {
    SCOPED_VIEW BufferView view = {0};
    char byte;
    Span needle = {&byte, 1};
    if (!has_index(item) || !read_byte(t, item, "byte", &byte)) {
        if (error_pending(t) && !error_catch(t, &type_error_type)) return -1;
        if (!view_bytes(t, item, &view)) return -1;
        needle = view_span(&view);
    }
    Span data = binary_span(self);
    return text_poll_scan(t, data.size) ? search_forward(data, needle) != NULL : -1;
}

bool view_operand(Thread *t, Value self, Value other, BufferView *view) {
    if (view_bytes(t, other, view)) return true;
    return error_catch(t, &exception_type) && raise_type_error(t, "can't concat %T to %T", other, self);
}

static ALWAYS_INLINE Value concat_spans(Thread *t, TextKind kind, Span left, Span right) {
    char *out;
    Value result = kind == TEXT_BYTES ? bytes_new(t, left.size + right.size)
                                      : text_allocate(t, kind, left.size + right.size, 0, &out);
    if (result)
        copy_bytes(copy_bytes(kind == TEXT_BYTES ? as_bytes(result)->data : out, left.data, left.size),
                   right.data, right.size);
    return result;
}

Value binary_concat(Thread *t, Value self, Value other) {
    if (is_bytes(self) && is_bytes(other) && as_bytes(self)->size && as_bytes(other)->size) {
        return concat_spans(t, TEXT_BYTES, bytes_span(self), bytes_span(other));
    }
    SCOPED_VIEW BufferView view = {0};
    if (!view_operand(t, self, other, &view)) return VALUE_ERROR;
    Text left = text_of_binary(self);
    if (view.size == 0) return text_part(t, &left, left.span);
    if (left.span.size == 0 && left.kind == TEXT_BYTES && is_exactly(other, &bytes_type))
        return retain(other);
    return concat_spans(t, left.kind, left.span, view_span(&view));
}

Value binary_repeat(Thread *t, Value self, ptrdiff_t count) {
    Text text = text_of_binary(self);
    if (count == 1) return text_part(t, &text, text.span);
    ptrdiff_t size;
    if (mul_overflows(text.span.size, MAX(count, 0), &size)) {
        return text.kind == TEXT_BYTES ? raise_overflow_error(t, "repeated bytes are too long")
                                       : raise_memory_error(t);
    }
    char *out;
    OWNED Value result = text_allocate(t, text.kind, (size_t)size, 0, &out);
    if (!result || !text_poll_scan(t, (size_t)size)) return VALUE_ERROR;
    fill_with_copies(out, (size_t)size, text.span);
    return take(&result);
}

static NOINLINE Value binary_slice(Thread *t, Value self, Value slice) {
    SliceBounds bounds;
    if (!slice_unpack(t, slice, &bounds)) return VALUE_ERROR;
    Text text = text_of_binary(self);
    size_t count = slice_clamp(&bounds, text.span.size);
    const char *first = text.span.data + (count ? bounds.start : 0);
    if (bounds.step == 1 || count <= 1) return text_part(t, &text, (Span){first, count});
    char *out;
    Value result = text_allocate(t, text.kind, count, 0, &out);
    if (result) copy_stride(out, first, bounds.step, count);
    return result;
}

bool binary_position(Thread *t, Value self, Value key, size_t *position) {
    ptrdiff_t index = small_int_value(key);
    if (unlikely(!is_small_int(key))) {
        if (!has_index(key)) {
            return raise_type_error(t, "%s indices must be integers or slices, not %T",
                                    is_bytes(self) ? "byte" : "bytearray", key);
        }
        if (!index_to_size(t, key, &index_error_type, &index)) return false;
    }
    size_t size = binary_span(self).size;
    *position = (size_t)index + (index < 0 ? size : 0);
    return likely(*position < size) ||
           raise_index_error(t, "%sindex out of range", is_bytes(self) ? "" : "bytearray ");
}

Value binary_subscript(Thread *t, Value self, Value key) {
    Span data = binary_span(self);
    if (likely(is_small_int(key) && (size_t)small_int_value(key) < data.size))
        return small_int((uint8_t)data.data[small_int_value(key)]);
    if (is_slice(key)) return binary_slice(t, self, key);
    size_t position;
    if (!binary_position(t, self, key, &position)) return VALUE_ERROR;
    return small_int((uint8_t)binary_span(self).data[position]);
}

static Value compare_spans(Span left, Span right, Comparison op) {
    if (op != COMPARE_EQ && op != COMPARE_NE) return bool_from(order_satisfies(span_order(left, right), op));
    return bool_from((left.size == right.size && same_bytes(left.data, right.data, left.size)) ==
                     (op == COMPARE_EQ));
}

static bool warns_of_bytes(Thread *t) { return vm_settings(t->vm)->flags.bytes_warning; }
static const char *family_name(Value self) { return is_bytes(self) ? "bytes" : "bytearray"; }

Value binary_compare(Thread *t, Value self, Value other, Comparison op) {
    if (is_bytes(other)) return compare_spans(binary_span(self), bytes_span(other), op);
    if (is_bytearray(self) && has_buffer(other)) {
        SCOPED_VIEW BufferView view = {0};
        if (view_bytes(t, other, &view)) return compare_spans(bytearray_span(self), view_span(&view), op);
        return error_catch(t, &exception_type) ? VALUE_NOT_IMPLEMENTED : VALUE_ERROR;
    }
    bool is_suspect =
        (op == COMPARE_EQ || op == COMPARE_NE) && (is_str(other) || (is_bytes(self) && is_int(other)));
    if (is_suspect && warns_of_bytes(t) &&
        !warn(t, &bytes_warning_type, 1, "Comparison between %s and %s", family_name(self),
              is_str(other) ? "string" : "int")) {
        return VALUE_ERROR;
    }
    return VALUE_NOT_IMPLEMENTED;
}

Value binary_str(Thread *t, Value self) {
    if (warns_of_bytes(t) && !warn(t, &bytes_warning_type, 1, "str() on a %s instance", family_name(self)))
        return VALUE_ERROR;
    return (is_bytes(self) ? &bytes_type : &bytearray_type)->repr(t, self);
}

Value binary_next(Thread *t, Value self) {
    TextIterator *iterator = (TextIterator *)self;
    if (unlikely(!iterator->text)) return VALUE_EMPTY;
    Span data = binary_span(iterator->text);
    return likely(iterator->offset < data.size) ? small_int((uint8_t)data.data[iterator->offset++])
                                                : text_iterator_end(self);
}
