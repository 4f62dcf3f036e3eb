// Objects to marshal's bytes. Numbers are little-endian, as the processor's are.
#include "base/hash.h"
#include "modules/marshal/marshal.h"
#include "types/code/image.h"

typedef struct Writer {
    Thread *t;
    Buffer *out;
    Value indices;     // A dict from the id of each remembered object to its index.
    Value remembered;  // A list that keeps those ids in use.
    int version, depth;
    bool allow_code;
} Writer;

static bool write_value(Writer *w, Value value);
static Value write_whole(Thread *t, Value value, int version, bool allow_code, int depth);

static bool refuse(Writer *w) { return raise_value_error(w->t, "unmarshallable object"); }
static void write_int32(Writer *w, int32_t n) { buffer_append(w->out, &n, sizeof n); }

static bool write_size(Writer *w, size_t size) {
    write_int32(w, (int32_t)size);
    return size <= INT32_MAX || refuse(w);
}

static bool write_sized(Writer *w, Span bytes) {
    if (!write_size(w, bytes.size)) return false;
    buffer_append_span(w->out, bytes);
    return true;
}

static bool write_long(Writer *w, Value number) {
    size_t digit_count = (int_bit_length(number) + MARSHAL_DIGIT_BITS - 1) / MARSHAL_DIGIT_BITS;
    if (digit_count > INT32_MAX) return refuse(w);
    size_t size = digit_count * MARSHAL_DIGIT_BITS / 8 + sizeof(uint32_t);
    OWNED Value magnitude = unary_operation(w->t, UNARY_ABS, number);
    SCOPED_MEMORY uint8_t *bytes = magnitude ? memory_allocate(w->t, size) : NULL;
    if (!bytes || !int_to_bytes(w->t, magnitude, bytes, size, true, false)) return false;
    write_int32(w, int_sign(number) * (int32_t)digit_count);
    for (size_t bit = 0; bit < digit_count * MARSHAL_DIGIT_BITS; bit += MARSHAL_DIGIT_BITS) {
        uint32_t window;
        memcpy(&window, bytes + bit / 8, sizeof window);
        uint16_t digit = window >> bit % 8 & ((1 << MARSHAL_DIGIT_BITS) - 1);
        buffer_append(w->out, &digit, sizeof digit);
    }
    return true;
}

static bool write_double(Writer *w, double number) {
    if (w->version > 1) {
        buffer_append(w->out, &number, sizeof number);
        return true;
    }
    OWNED Value text = str_printf(w->t, "%.17g", number);
    if (!text) return false;
    buffer_append_byte(w->out, (int)str_size(text));
    buffer_append_span(w->out, str_span(text));
    return true;
}

static bool write_items(Writer *w, const Value *items, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!write_value(w, items[i])) return false;
    }
    return true;
}

// Of a copy, since exporting a buffer can run code that changes the list.
static bool write_list(Writer *w, Value list) {
    OWNED Value items = tuple_from_iterable(w->t, list);
    return items && write_size(w, tuple_length(items)) &&
           write_items(w, tuple_items(items), tuple_length(items));
}

static bool write_dict(Writer *w, Value dict) {
    for (DictCursor at = {0}; dict_next(dict, &at);) {
        OWNED Value key = retain(at.key);
        OWNED Value value = retain(at.value);
        if (!write_value(w, key) || !write_value(w, value)) return false;
    }
    buffer_append_byte(w->out, MARK_NULL);
    return true;
}

// Sorted by their own bytes, so that the result does not depend on hashes.
static bool write_set(Writer *w, Value set) {
    Thread *t = w->t;
    OWNED Value items = tuple_from_iterable(t, set);
    OWNED Value order = items ? list_new(t) : VALUE_ERROR;
    if (!order || !write_size(w, tuple_length(items))) return false;
    if (tuple_length(items) == 1) return write_value(w, tuple_peek(items, 0));
    for (size_t i = 0; i < tuple_length(items); i++) {
        Value bytes = write_whole(t, tuple_peek(items, i), w->version, w->allow_code, w->depth);
        if (!list_append_steal(t, order, TUPLE_STEAL(t, bytes, small_int((int64_t)i)))) return false;
    }
    if (!list_sort(t, order, VALUE_NONE, false)) return false;
    for (size_t i = 0; i < list_length(order); i++) {
        size_t index = (size_t)small_int_value(tuple_peek(list_peek(order, i), 1));
        if (!write_value(w, tuple_peek(items, index))) return false;
    }
    return true;
}

static bool write_code(Writer *w, Value code) {
    if (!w->allow_code) return raise_value_error(w->t, "marshalling code objects is disallowed");
    OWNED Value image = code_to_image(w->t, code);
    OWNED Value filename = image ? str_exact(w->t, as_code(code)->filename) : VALUE_ERROR;
    if (!filename || !write_value(w, filename)) return false;
    uint64_t checksum = hash_bytes_with_seed(bytes_span(image), IMAGE_VERSION);
    buffer_append(w->out, &checksum, sizeof checksum);
    return write_sized(w, bytes_span(image));
}

static bool write_buffer(Writer *w, Value value) {
    SCOPED_VIEW BufferView view = {0};
    if (buffer_view_get(w->t, value, &view, BUFFER_SIMPLE)) return write_sized(w, view_span(&view));
    return error_matches(w->t, &exception_type) && refuse(w);
}

static MarshalMark mark_of_str(const Writer *w, Value text) {
    bool is_interned = w->version >= 3 && str_is_interned(text);
    if (w->version < 4 || !str_is_ascii(text)) return is_interned ? MARK_STR_INTERNED : MARK_STR;
    if (str_size(text) > UINT8_MAX) return is_interned ? MARK_ASCII_INTERNED : MARK_ASCII;
    return is_interned ? MARK_SHORT_ASCII_INTERNED : MARK_SHORT_ASCII;
}

// MARK_NULL for what cannot be written.
static MarshalMark mark_of(const Writer *w, Value value) {
    const Type *type = type_of(value);
    if (type == &int_type) {
        return is_small_int(value) && small_int_value(value) == (int32_t)small_int_value(value) ? MARK_INT
                                                                                                : MARK_LONG;
    }
    if (type == &str_type) return mark_of_str(w, value);
    if (type == &float_type) return w->version > 1 ? MARK_FLOAT : MARK_FLOAT_TEXT;
    if (type == &complex_type) return w->version > 1 ? MARK_COMPLEX : MARK_COMPLEX_TEXT;
    if (type == &tuple_type)
        return w->version >= 4 && tuple_length(value) <= UINT8_MAX ? MARK_SHORT_TUPLE : MARK_TUPLE;
    if (type == &list_type) return MARK_LIST;
    if (type == &dict_type) return MARK_DICT;
    if (type == &set_type) return MARK_SET;
    if (type == &frozenset_type) return MARK_FROZENSET;
    if (type == &code_type) return MARK_IMAGE;
    if (type == &slice_type && w->version >= 5) return MARK_SLICE;
    return has_buffer(value) ? MARK_BYTES : MARK_NULL;
}

static bool write_contents(Writer *w, MarshalMark mark, Value value) {
    switch (mark) {
        case MARK_NULL: return refuse(w);
        case MARK_INT: write_int32(w, (int32_t)small_int_value(value)); return true;
        case MARK_LONG: return write_long(w, value);
        case MARK_FLOAT:
        case MARK_FLOAT_TEXT: return write_double(w, float_value(value));
        case MARK_COMPLEX:
        case MARK_COMPLEX_TEXT:
            return write_double(w, ((Complex *)value)->real) &&
                   write_double(w, ((Complex *)value)->imaginary);
        case MARK_SHORT_ASCII:
        case MARK_SHORT_ASCII_INTERNED:
            buffer_append_byte(w->out, (int)str_size(value));
            buffer_append_span(w->out, str_span(value));
            return true;
        case MARK_SHORT_TUPLE:
            buffer_append_byte(w->out, (int)tuple_length(value));
            return write_items(w, tuple_items(value), tuple_length(value));
        case MARK_TUPLE:
        case MARK_LIST: return write_list(w, value);
        case MARK_DICT: return write_dict(w, value);
        case MARK_SET:
        case MARK_FROZENSET: return write_set(w, value);
        case MARK_SLICE: return write_items(w, &((Slice *)value)->start, 3);
        case MARK_IMAGE: return write_code(w, value);
        case MARK_BYTES: return write_buffer(w, value);
        default: return write_sized(w, str_span(value));
    }
}

static MarshalMark mark_of_singleton(Value value) {
    if (value == VALUE_NONE) return MARK_NONE;
    if (is_bool(value)) return value == VALUE_TRUE ? MARK_TRUE : MARK_FALSE;
    if (value == VALUE_ELLIPSIS) return MARK_ELLIPSIS;
    return value == as_value(&stop_iteration_type) ? MARK_STOP_ITERATION : MARK_NULL;
}

static bool write_value(Writer *w, Value value) {
    Thread *t = w->t;
    if (w->depth >= MARSHAL_DEEPEST || stack_is_low(&t->allocator)) {
        return raise_value_error(t, "object too deeply nested to marshal");
    }
    if (w->out->failed || !poll_for_stop(t, 1)) return false;
    if (mark_of_singleton(value) != MARK_NULL) {
        buffer_append_byte(w->out, mark_of_singleton(value));
        return true;
    }
    bool may_recur = w->version >= 3 && is_pointer(value) && as_object(value)->refcount != 1;
    if (may_recur) {
        Value next_index = small_int((int64_t)list_length(w->remembered));
        Value index = dict_set_default(t, w->indices, small_int(object_id(value)), next_index);
        if (!index) return false;
        if (index != next_index) {
            buffer_append_byte(w->out, MARK_REFERENCE);
            return write_size(w, (size_t)small_int_value(index));
        }
        if (!list_append(t, w->remembered, value)) return false;
    }
    MarshalMark mark = mark_of(w, value);
    buffer_append_byte(w->out, (int)mark | (may_recur ? MARSHAL_REMEMBERED : 0));
    w->depth++;
    bool written = write_contents(w, mark, value);
    w->depth--;
    return written;
}

static Value write_whole(Thread *t, Value value, int version, bool allow_code, int depth) {
    BUFFER(out, &t->allocator);
    OWNED Value indices = dict_new(t);
    OWNED Value remembered = indices ? list_new(t) : VALUE_ERROR;
    Writer w = {t, &out, indices, remembered, version, depth, allow_code};
    return remembered && write_value(&w, value) ? bytes_from_buffer(t, &out) : VALUE_ERROR;
}

Value marshal_write(Thread *t, Value value, int version, bool allow_code) {
    return write_whole(t, value, version, allow_code, 0);
}
