// The bytes type, and making bytes from other objects. The empty bytes and each single byte are shared.
#include "base/hash.h"
#include "types/bytes/internal.h"
#include "types/codecs/codecs.h"
#include "types/memoryview.h"
#include "types/text/iterator.h"

enum { SHARED_SIZE = sizeof(Bytes) + 8, EMPTY_INDEX = 256 };
static _Alignas(8) char shared_bytes[EMPTY_INDEX + 1][SHARED_SIZE];

void bytes_start_process(void) {
    for (size_t i = 0; i <= EMPTY_INDEX; i++) {
        Bytes *bytes = (Bytes *)shared_bytes[i];
        bytes->header = (Object)STATIC_OBJECT(&bytes_type);
        bytes->size = i != EMPTY_INDEX;
        bytes->data[0] = (char)i;
        bytes->hash = (Hash)hash_bytes(bytes_span(as_value(bytes)));
    }
}

static bool check_size(Thread *t, size_t size) {
    return likely(size < PTRDIFF_MAX - sizeof(Bytes)) || raise_overflow_error(t, "byte string is too large");
}

static ALWAYS_INLINE Value set_size(Bytes *bytes, size_t size) {
    bytes->size = size;
    bytes->hash = 0;
    bytes->data[size] = '\0';
    return as_value(bytes);
}

Value bytes_new(Thread *t, size_t size) {
    if (size == 0) return as_value(shared_bytes[EMPTY_INDEX]);
    if (!check_size(t, size)) return VALUE_ERROR;
    Bytes *bytes = object_new_raw(t, &bytes_type, POOL_PLAIN, sizeof(Bytes) + size + 1);
    return likely(bytes) ? set_size(bytes, size) : VALUE_ERROR;
}

Value bytes_from_span(Thread *t, Span data) {
    if (data.size == 1) return as_value(shared_bytes[(uint8_t)data.data[0]]);
    Value result = bytes_new(t, data.size);
    if (likely(result)) copy_bytes(as_bytes(result)->data, data.data, data.size);
    return result;
}

Value bytes_from_buffer(Thread *t, const Buffer *buffer) {
    return buffer->failed ? VALUE_ERROR : bytes_from_span(t, buffer_span(buffer));
}

bool bytes_resize(Thread *t, Value *place, size_t size) {
    Span old = bytes_span(*place);
    if (size == old.size) return true;
    if (size == 0 || as_object(*place)->refcount != 1) {
        Value copy = bytes_new(t, size);
        if (!copy) return false;
        copy_bytes(as_bytes(copy)->data, old.data, MIN(size, old.size));
        replace_steal(place, copy);
        return true;
    }
    Bytes *moved = check_size(t, size) ? memory_resize(t, as_bytes(*place), sizeof(Bytes) + size + 1) : NULL;
    if (moved) *place = set_size(moved, size);
    return moved != NULL;
}

// ---- From other objects

bool read_byte(Thread *t, Value v, const char *noun, char *byte) {
    ptrdiff_t number = small_int_value(v);
    if (!is_small_int(v) && !index_to_size(t, v, NULL, &number)) return false;
    *byte = (char)number;
    return likely((size_t)number < 256) || raise_value_error(t, "%s must be in range(0, 256)", noun);
}

bool buffer_append_byte_values(Thread *t, Buffer *out, Value iterable, const char *noun) {
    if (is_exact_list(iterable)) {
        size_t length = list_length(iterable), count = 0;
        const Value *items = list_items(iterable);
        if (!buffer_reserve(out, length)) return false;
        for (char *to = out->data + out->size; count < length && (items[count] & ~(Value)0x1FE) == 1;
             count++) {
            to[count] = (char)small_int_value(items[count]);
        }
        if (count == length) {
            out->size += length;
            return true;
        }
    }
    ITERATION(items, t, iterable);
    for (char byte; iteration_next(t, &items) && read_byte(t, items.item, noun, &byte);) {
        buffer_append_byte(out, byte);
        if (out->failed) return false;
    }
    return !error_pending(t);
}

static Value from_exporter(Thread *t, Value v) {
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, v, &view, BUFFER_FULL)) return VALUE_ERROR;
    Value result = bytes_new(t, view.size);
    if (result && view.size > 0) view_gather(&view, as_bytes(result)->data, 'C');
    return result;
}

static Value from_object(Thread *t, const Type *type, Value v) {
    if (is_exactly(v, &bytes_type)) return retain(v);
    if (has_buffer(v)) return from_exporter(t, v);
    if (is_str(v) || !is_iterable(v)) return raise_type_error(t, "cannot convert '%T' object to %N", v, type);
    BUFFER(out, &t->allocator);
    if (!buffer_append_byte_values(t, &out, v, type == &bytes_type ? "bytes" : "byte")) return VALUE_ERROR;
    return bytes_from_buffer(t, &out);
}

Value bytes_from_object(Thread *t, Value v) { return from_object(t, &bytes_type, v); }

Value bytes_by_special_method(Thread *t, Value v) {
    OWNED Value result = call_special(t, v, NAME(__bytes__), NULL, 0);
    if (result && !is_bytes(result))
        return raise_type_error(t, "__bytes__ returned non-bytes (type %T)", result);
    return take(&result);
}

Value binary_contents(Thread *t, const Type *type, Value source, Value encoding, Value errors) {
    if (source && is_str(source)) {
        CodecNames names;
        if (!read_codec_names(t, encoding, errors, &names)) return VALUE_ERROR;
        if (encoding) return str_encode(t, source, names.encoding, names.errors);
        if (errors) return raise_type_error(t, "string argument without an encoding");
    } else if (encoding || errors) {
        return raise_type_error(t, "%s without a string argument", encoding ? "encoding" : "errors");
    }
    if (!source) return bytes_new(t, 0);
    if (type == &bytes_type && is_pointer(source) && !is_exact_list(source)) {
        Value result = bytes_by_special_method(t, source);
        if (result || error_pending(t)) return result;
    }
    if (is_str(source)) return raise_type_error(t, "string argument without an encoding");
    ptrdiff_t size;
    if (has_index(source) && index_to_size(t, source, &overflow_error_type, &size)) {
        if (size < 0) return raise_value_error(t, "negative count");
        Value zeros = bytes_new(t, (size_t)size);
        if (zeros) memset(as_bytes(zeros)->data, 0, (size_t)size);
        return zeros;
    }
    if (error_pending(t) && !error_catch(t, &type_error_type)) return VALUE_ERROR;
    return from_object(t, type, source);
}

METHOD(bytes_create, "bytes", "Bytes from ints, a buffer or a str; or that many zeros.",
       ARG_OR(Value, source, VALUE_EMPTY), ARG_OR(Str, encoding, VALUE_EMPTY),
       ARG_OR(Str, errors, VALUE_EMPTY)) {
    OWNED Value contents = binary_contents(t, &bytes_type, source, encoding, errors);
    if (!contents || as_type(self) == &bytes_type) return take(&contents);
    Span data = bytes_span(contents);
    Bytes *copy = object_new(t, as_type(self), data.size + 1);
    if (!copy) return VALUE_ERROR;
    copy_bytes(copy->data, data.data, data.size);
    return set_size(copy, data.size);
}

// ---- Slots and methods

METHOD(bytes_dunder_bytes, "__bytes__", "The same data, as exactly bytes.") {
    Text text = text_of_binary(self);
    return text_part(t, &text, text.span);
}

METHOD(bytes_getnewargs, "__getnewargs__", "The arguments that rebuild it.") {
    return TUPLE_STEAL(t, bytes_from_span(t, bytes_span(self)));
}

static void bytes_dealloc(Value self) { object_free(self); }
static size_t bytes_extra_size(Value self) { return as_bytes(self)->size + 1; }

static Hash bytes_hash(Thread *t, Value self) {
    Bytes *bytes = as_bytes(self);
    if (!bytes->hash && bytes->size) bytes->hash = (Hash)hash_bytes(bytes_span(self));
    return bytes->hash;
}

static Value bytes_repr(Thread *t, Value self) {
    BUFFER(out, &t->allocator);
    buffer_append_byte(&out, 'b');
    buffer_append_quoted(&out, bytes_span(self), true);
    return text_from_buffer(t, TEXT_ASCII, &out);
}

static Value bytes_modulo(Thread *t, Value left, Value right) {
    return is_bytes(left) ? text_percent_format(t, left, right) : VALUE_NOT_IMPLEMENTED;
}

static bool bytes_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    return buffer_view_fill(t, view, self, as_bytes(self)->data, as_bytes(self)->size, true, flags);
}

static const Type bytes_iterator_type =
    TEXT_ITERATOR_TYPE(bytes_iterator_type, "bytes_iterator", binary_next);
static Value bytes_iterate(Thread *t, Value self) { return text_iterator_new(t, &bytes_iterator_type, self); }

const Type bytes_type = {
    STATIC_TYPE(bytes_type, "bytes"),
    .flags = TYPE_SUBCLASSABLE | TYPE_IS_BYTES | TYPE_MATCH_SELF,
    .size = sizeof(Bytes),
    .item_size = 1,
    .dealloc = bytes_dealloc,
    .extra_size = bytes_extra_size,
    .create = &bytes_create_method,
    .construct = bytes_create_entry,
    .repr = bytes_repr,
    .str = binary_str,
    .hash = bytes_hash,
    .compare = binary_compare,
    .iter = bytes_iterate,
    .number = {.binary = {[BINARY_MODULO] = bytes_modulo}},
    .sequence = {.length = binary_length,
                 .contains = binary_contains,
                 .concat = binary_concat,
                 .repeat = binary_repeat},
    .mapping = {.get = binary_subscript},
    .buffer = {.get = bytes_get_buffer},
    .methods = bytes_methods,
    .doc = "bytes(source, encoding, errors)\n\nAn immutable sequence of bytes.",
};
