// Making strs: from bytes, and by joining others.
//
// The flags of a str are exact, and the empty str and the first 256 characters are shared wherever that is
// free to find out.
#include "types/str/internal.h"

// Beyond this, sizes could overflow as headers are added; no allocation comes near it.
#define LARGEST_STR ((size_t)PTRDIFF_MAX / 2)

static ALWAYS_INLINE void set_extent(Str *str, size_t size, size_t length, bool has_surrogates) {
    str->size = size;
    str->text[size] = '\0';
    if (size == length) {
        str->state = STR_ASCII;
    } else {
        str->state = has_surrogates ? STR_HAS_SURROGATES : 0;
        *str_tail(as_value(str)) = (StrTail){.length = length};
    }
}

static ALWAYS_INLINE Value allocate(Thread *t, size_t size, size_t length, bool has_surrogates) {
    if (unlikely(size > LARGEST_STR)) return raise_memory_error(t);
    Str *str = object_new_raw(t, &str_type, POOL_PLAIN, sizeof(Str) + str_body_size(size, size == length));
    if (likely(str)) set_extent(str, size, length, has_surrogates);
    return as_value(str);
}

Value str_allocate(Thread *t, size_t size, size_t length, bool has_surrogates) {
    return size == 0 ? EMPTY_STR : allocate(t, size, length, has_surrogates);
}

Value str_new_ascii(Thread *t, size_t size) { return size == 0 ? EMPTY_STR : allocate(t, size, size, false); }

Value str_from_ascii(Thread *t, Span text) { return str_copy_ascii(t, text); }

static NOINLINE Value from_non_ascii(Thread *t, Span text, bool may_have_surrogates) {
    if (text.size == 2 && utf8_peek(text.data) < 256) return str_from_latin1((uint8_t)utf8_peek(text.data));
    bool has_surrogates = may_have_surrogates && utf8_find_surrogate(text) < text.size;
    Value result = allocate(t, text.size, utf8_length(text), has_surrogates);
    if (likely(result)) copy_bytes(as_str(result)->text, text.data, text.size);
    return result;
}

Value str_from_span(Thread *t, Span text) {
    return span_is_ascii(text) ? str_from_ascii(t, text) : from_non_ascii(t, text, true);
}

Value str_from_buffer(Thread *t, const Buffer *buffer) {
    return buffer->failed ? VALUE_ERROR : str_from_span(t, buffer_span(buffer));
}

Value str_from_code_point(Thread *t, uint32_t code_point) {
    if (code_point < 256) return str_from_latin1((uint8_t)code_point);
    Value result = allocate(t, utf8_encoded_size(code_point), 1, is_surrogate(code_point));
    if (likely(result)) utf8_encode(as_str(result)->text, code_point);
    return result;
}

Value text_from_span(Thread *t, TextKind kind, Span span) {
    if (likely(kind == TEXT_ASCII)) return str_from_ascii(t, span);
    if (kind == TEXT_BYTES) return bytes_from_span(t, span);
    if (kind == TEXT_BYTEARRAY) return bytearray_from_span(t, span);
    return span_is_ascii(span) ? str_from_ascii(t, span) : from_non_ascii(t, span, kind == TEXT_SURROGATES);
}

Value str_part(Thread *t, Value v, Span part) {
    Span whole = str_span(v);
    if (part.size < 64 || part.size < whole.size / 2 || str_has_surrogates(v))
        return text_from_span(t, str_kind(v), part);
    size_t dropped = utf8_length(span_between(whole.data, part.data)) +
                     utf8_length(span_between(span_end(part), span_end(whole)));
    Value result = allocate(t, part.size, str_length(v) - dropped, false);
    if (likely(result)) memcpy(as_str(result)->text, part.data, part.size);
    return result;
}

Value text_from_buffer(Thread *t, TextKind kind, const Buffer *buffer) {
    return buffer->failed ? VALUE_ERROR : text_from_span(t, kind, buffer_span(buffer));
}

Value text_allocate(Thread *t, TextKind kind, size_t size, size_t length, char **data) {
    if (kind == TEXT_BYTEARRAY) {
        OWNED Value array = bytearray_from_span(t, SPAN(""));
        if (!array || !bytearray_resize(t, array, size)) return VALUE_ERROR;
        *data = as_bytearray(array)->data;
        return take(&array);
    }
    Value result =
        kind == TEXT_BYTES ? bytes_new(t, size) : str_allocate(t, size, length, kind == TEXT_SURROGATES);
    if (likely(result)) *data = kind == TEXT_BYTES ? as_bytes(result)->data : as_str(result)->text;
    return result;
}

Value str_exact(Thread *t, Value v) {
    return is_exact_str(v) ? retain(v) : text_from_span(t, str_kind(v), str_span(v));
}

Value str_copy_as(Thread *t, const Type *type, Value v) {
    Str *copy = object_new(t, type, str_body_size(str_size(v), str_is_ascii(v)));
    if (!copy) return VALUE_ERROR;
    set_extent(copy, str_size(v), str_length(v), str_has_surrogates(v));
    memcpy(copy->text, str_text(v), str_size(v));
    return as_value(copy);
}

static ALWAYS_INLINE char *copy_text(char *out, Value v) { return copy_bytes(out, str_text(v), str_size(v)); }

Value str_concat(Thread *t, Value left, Value right) {
    if (unlikely(str_size(left) == 0)) return str_exact(t, right);
    if (unlikely(str_size(right) == 0)) return str_exact(t, left);
    Value result = allocate(t, str_size(left) + str_size(right), str_length(left) + str_length(right),
                            str_has_surrogates(left) || str_has_surrogates(right));
    if (likely(result)) copy_text(copy_text(as_str(result)->text, left), right);
    return result;
}

bool str_append(Thread *t, Value *place, Value right) {
    Value left = *place;
    if (as_object(left)->refcount != 1 || str_is_interned(left) || left == right) {
        Value result = str_concat(t, left, right);
        if (result) replace_steal(place, result);
        return result != VALUE_ERROR;
    }
    size_t old_size = str_size(left), size = old_size + str_size(right);
    size_t length = str_length(left) + str_length(right);
    size_t needed = sizeof(Str) + str_body_size(size, size == length);
    Str *str = as_str(left);
    if (needed > heap_usable_size(str)) {
        // Short text fills its cell exactly; longer text gets room to spare, which keeps a loop linear.
        str = memory_resize(t, str, needed <= 128 ? needed : needed + needed / 4);
        if (!str) return false;
        *place = left = as_value(str);
    }
    if (!str_is_ascii(left)) memory_free(str_tail(left)->index);
    copy_text(str->text + old_size, right);
    set_extent(str, size, length, str_has_surrogates(left) || str_has_surrogates(right));
    return true;
}

Value str_join_values(Thread *t, Value separator, const Value *items, size_t count) {
    if (count == 0) return EMPTY_STR;
    if (count == 1 && is_exact_str(items[0])) return retain(items[0]);
    size_t size = array_size(0, count - 1, str_size(separator)), length = (count - 1) * str_length(separator);
    uint64_t states = count > 1 ? as_str(separator)->state : 0;
    for (size_t i = 0; i < count; i++) {
        if (unlikely(!is_str(items[i]))) {
            return raise_type_error(t, "sequence item %zu: expected str instance, %T found", i, items[i]);
        }
        if (unlikely(size > LARGEST_STR))
            return raise_overflow_error(t, "join() result is too long for a Python string");
        size += str_size(items[i]);
        length += str_length(items[i]);
        states |= as_str(items[i])->state;
    }
    if (!text_poll_scan(t, size + 64 * count)) return VALUE_ERROR;
    Value result = str_allocate(t, size, length, states & STR_HAS_SURROGATES);
    if (!result) return VALUE_ERROR;
    Span between = str_span(separator);
    char *out = copy_text(as_str(result)->text, items[0]);
    for (size_t i = 1; i < count; i++) {
        if (between.size == 1) {
            *out++ = between.data[0];
        } else if (between.size > 1) {
            out = copy_bytes(out, between.data, between.size);
        }
        out = copy_text(out, items[i]);
    }
    return result;
}

void fill_with_copies(char *out, size_t size, Span unit) {
    if (size == 0) return;
    if (unit.size == 1) {
        memset(out, unit.data[0], size);
        return;
    }
    if (out != unit.data) copy_bytes(out, unit.data, unit.size);
    for (size_t done = unit.size; done < size; done *= 2) copy_bytes(out + done, out, MIN(done, size - done));
}

Value str_repeat(Thread *t, Value self, ptrdiff_t count) {
    if (count <= 0) return EMPTY_STR;
    if (count == 1) return str_exact(t, self);
    ptrdiff_t length;
    if (mul_overflows(str_length(self), count, &length))
        return raise_overflow_error(t, "repeated string is too long");
    size_t size = array_size(0, (size_t)count, str_size(self));
    OWNED Value result = str_allocate(t, size, (size_t)length, str_has_surrogates(self));
    if (!result || !text_poll_scan(t, size)) return VALUE_ERROR;
    fill_with_copies(as_str(result)->text, size, str_span(self));
    return take(&result);
}
