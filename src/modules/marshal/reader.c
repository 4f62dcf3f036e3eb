// Marshal's bytes to objects. The bytes may be anything: no size in them is believed before its data
// arrives, and an immutable container cannot be referred to until it is complete.
#include "base/hash.h"
#include "base/number_text.h"
#include "modules/marshal/marshal.h"
#include "types/code/image.h"

typedef struct Unmarshaller {
    Thread *t;
    Span rest;
    Value file;
    Value chunk;       // The last bytes that came from `file`.
    Value remembered;  // A list, with None for what is still being read.
    int depth;
    bool allow_code;
} Unmarshaller;

// VALUE_EMPTY with no exception stands for MARK_NULL.
static Value read_value_or_null(Unmarshaller *u);

static Value raise_bad_data(Unmarshaller *u, const char *fault) {
    return raise_value_error(u->t, "bad marshal data (%s)", fault);
}

static bool fetch(Unmarshaller *u, size_t size) {
    Thread *t = u->t;
    replace_steal(&u->chunk, CALL_METHOD(t, u->file, NAME(read), small_int((int64_t)size)));
    if (!u->chunk) return false;
    if (!is_bytes(u->chunk)) return raise_type_error(t, "file.read() returned not bytes but %T", u->chunk);
    u->rest = bytes_span(u->chunk);
    if (u->rest.size <= size) return true;
    return raise_value_error(t, "read() returned too much data: %zu bytes requested, %zu returned", size,
                             u->rest.size);
}

// Valid until the next read. NULL on failure.
static const char *read_exactly(Unmarshaller *u, size_t size, const char *complaint) {
    if (u->file && !fetch(u, size)) return NULL;
    if (size > u->rest.size) {
        if (!complaint) complaint = u->file ? "EOF read where not expected" : "marshal data too short";
        raise_error(u->t, &eof_error_type, "%s", complaint);
        return NULL;
    }
    u->rest = (Span){u->rest.data + size, u->rest.size - size};
    return u->rest.data - size;
}

static bool read_into(Unmarshaller *u, void *result, size_t size) {
    const char *bytes = read_exactly(u, size, NULL);
    if (bytes) memcpy(result, bytes, size);
    return bytes;
}

static bool read_size(Unmarshaller *u, bool is_short, const char *fault, size_t *size) {
    int32_t n = 0;
    if (!read_into(u, &n, is_short ? 1 : sizeof n)) return false;
    *size = (size_t)n;
    return n >= 0 || raise_bad_data(u, fault);
}

static bool read_sized(Unmarshaller *u, bool is_short, const char *fault, Span *bytes) {
    if (!read_size(u, is_short, fault, &bytes->size)) return false;
    bytes->data = read_exactly(u, bytes->size, NULL);
    return bytes->data;
}

static Value read_long(Unmarshaller *u) {
    int32_t signed_count;
    if (!read_into(u, &signed_count, sizeof signed_count)) return VALUE_ERROR;
    if (signed_count == INT32_MIN) return raise_bad_data(u, "long size out of range");
    size_t count = (size_t)MAX(signed_count, -signed_count);
    const char *digits = read_exactly(u, count * sizeof(uint16_t), NULL);
    if (!digits) return VALUE_ERROR;
    BUFFER(bytes, &u->t->allocator);
    uint32_t pending = 0;
    int pending_bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint16_t digit;
        memcpy(&digit, digits + i * sizeof digit, sizeof digit);
        if (digit >> MARSHAL_DIGIT_BITS) return raise_bad_data(u, "digit out of range in long");
        if (digit == 0 && i == count - 1) return raise_bad_data(u, "unnormalized long data");
        pending |= (uint32_t)digit << pending_bits;
        for (pending_bits += MARSHAL_DIGIT_BITS; pending_bits >= 8; pending_bits -= 8, pending >>= 8) {
            buffer_append_byte(&bytes, (uint8_t)pending);
        }
    }
    buffer_append_byte(&bytes, (uint8_t)pending);
    OWNED Value magnitude =
        bytes.failed ? VALUE_ERROR : int_from_bytes(u->t, buffer_span(&bytes), true, false);
    return magnitude && signed_count < 0 ? unary_operation(u->t, UNARY_NEGATE, magnitude) : take(&magnitude);
}

static bool read_double(Unmarshaller *u, bool is_text, double *number) {
    if (!is_text) return read_into(u, number, sizeof *number);
    Span text;
    return read_sized(u, true, NULL, &text) &&
           (parse_double(text, number) || raise_bad_data(u, "invalid float"));
}

static Value read_str(Unmarshaller *u, MarshalMark mark) {
    bool is_short = mark == MARK_SHORT_ASCII || mark == MARK_SHORT_ASCII_INTERNED;
    bool is_utf8 = mark == MARK_STR || mark == MARK_STR_INTERNED;
    bool is_interned =
        mark == MARK_STR_INTERNED || mark == MARK_ASCII_INTERNED || mark == MARK_SHORT_ASCII_INTERNED;
    Span bytes;
    if (!read_sized(u, is_short, "string size out of range", &bytes)) return VALUE_ERROR;
    OWNED Value text = str_decode(u->t, bytes, is_utf8 ? NULL : "latin-1", "surrogatepass");
    return text && is_interned ? str_intern(u->t, text) : take(&text);
}

static Value read_item(Unmarshaller *u, const char *container) {
    Value item = read_value_or_null(u);
    if (item || error_pending(u->t)) return item;
    return raise_type_error(u->t, "NULL object in marshal data for %s", container);
}

static bool read_items(Unmarshaller *u, Value container, size_t count, const char *kind) {
    for (size_t i = 0; i < count; i++) {
        OWNED Value item = read_item(u, kind);
        if (!item || !(is_list(container) ? list_append : set_add)(u->t, container, item)) return false;
    }
    return true;
}

static bool read_entries(Unmarshaller *u, Value dict) {
    for (;;) {
        OWNED Value key = read_value_or_null(u);
        OWNED Value value = key ? read_value_or_null(u) : VALUE_EMPTY;
        if (!value) return !error_pending(u->t);
        if (!dict_set(u->t, dict, key, value)) return false;
    }
}

static Value read_immutable(Unmarshaller *u, MarshalMark mark) {
    Thread *t = u->t;
    const char *kind = mark == MARK_FROZENSET ? "set" : mark == MARK_SLICE ? "slice" : "tuple";
    const char *fault = mark == MARK_FROZENSET ? "set size out of range" : "tuple size out of range";
    size_t count = 3;
    if (mark != MARK_SLICE && !read_size(u, mark == MARK_SHORT_TUPLE, fault, &count)) return VALUE_ERROR;
    OWNED Value items = list_new(t);
    if (!items || !read_items(u, items, count, kind)) return VALUE_ERROR;
    if (mark == MARK_SLICE)
        return slice_new(t, list_peek(items, 0), list_peek(items, 1), list_peek(items, 2));
    return mark == MARK_FROZENSET ? set_new(t, &frozenset_type, items) : tuple_from_iterable(t, items);
}

static Value read_code(Unmarshaller *u) {
    if (!u->allow_code) return raise_value_error(u->t, "unmarshalling code objects is disallowed");
    OWNED Value filename = read_item(u, "code");
    uint64_t checksum;
    Span bytes;
    if (!filename || !read_into(u, &checksum, sizeof checksum) ||
        !read_sized(u, false, "code size out of range", &bytes)) {
        return VALUE_ERROR;
    }
    if (!is_str(filename) || checksum != hash_bytes_with_seed(bytes, IMAGE_VERSION)) {
        return raise_bad_data(u, "damaged code, or code of another version");
    }
    OWNED Value image = bytes_from_span(u->t, bytes);
    return image ? code_from_untrusted_image(u->t, bytes_span(image), image, filename) : VALUE_ERROR;
}

// All but the containers that can hold themselves.
static Value read_finished(Unmarshaller *u, MarshalMark mark) {
    Thread *t = u->t;
    int32_t narrow;
    int64_t wide;
    double real;
    double imaginary;
    Span bytes;
    switch (mark) {
        case MARK_INT: return read_into(u, &narrow, sizeof narrow) ? small_int(narrow) : VALUE_ERROR;
        case MARK_INT64: return read_into(u, &wide, sizeof wide) ? int_from_int64(t, wide) : VALUE_ERROR;
        case MARK_LONG: return read_long(u);
        case MARK_FLOAT:
        case MARK_FLOAT_TEXT:
            return read_double(u, mark == MARK_FLOAT_TEXT, &real) ? float_new(t, real) : VALUE_ERROR;
        case MARK_COMPLEX:
        case MARK_COMPLEX_TEXT:
            if (!read_double(u, mark == MARK_COMPLEX_TEXT, &real)) return VALUE_ERROR;
            return read_double(u, mark == MARK_COMPLEX_TEXT, &imaginary) ? complex_new(t, real, imaginary)
                                                                         : VALUE_ERROR;
        case MARK_BYTES:
            return read_sized(u, false, "bytes object size out of range", &bytes) ? bytes_from_span(t, bytes)
                                                                                  : VALUE_ERROR;
        case MARK_STR:
        case MARK_STR_INTERNED:
        case MARK_ASCII:
        case MARK_ASCII_INTERNED:
        case MARK_SHORT_ASCII:
        case MARK_SHORT_ASCII_INTERNED: return read_str(u, mark);
        case MARK_TUPLE:
        case MARK_SHORT_TUPLE:
        case MARK_FROZENSET:
        case MARK_SLICE: return read_immutable(u, mark);
        case MARK_IMAGE: return read_code(u);
        default: return raise_bad_data(u, "unknown type code");
    }
}

static Value read_object(Unmarshaller *u, MarshalMark mark, bool is_remembered) {
    Thread *t = u->t;
    size_t index = list_length(u->remembered);
    if (mark != MARK_LIST && mark != MARK_SET && mark != MARK_DICT) {
        if (is_remembered && !list_append(t, u->remembered, VALUE_NONE)) return VALUE_ERROR;
        Value value = read_finished(u, mark);
        if (value && is_remembered) replace(&list_items(u->remembered)[index], value);
        return value;
    }
    OWNED Value container = mark == MARK_DICT   ? dict_new(t)
                            : mark == MARK_LIST ? list_new(t)
                                                : set_new(t, &set_type, VALUE_EMPTY);
    if (!container || (is_remembered && !list_append(t, u->remembered, container))) return VALUE_ERROR;
    if (mark == MARK_DICT) return read_entries(u, container) ? take(&container) : VALUE_ERROR;
    size_t count;
    if (!read_size(u, false, mark == MARK_LIST ? "list size out of range" : "set size out of range", &count))
        return VALUE_ERROR;
    return read_items(u, container, count, mark == MARK_LIST ? "list" : "set") ? take(&container)
                                                                               : VALUE_ERROR;
}

static Value read_reference(Unmarshaller *u) {
    size_t index;
    if (!read_size(u, false, "invalid reference", &index)) return VALUE_ERROR;
    if (index >= list_length(u->remembered) || list_peek(u->remembered, index) == VALUE_NONE) {
        return raise_bad_data(u, "invalid reference");
    }
    return retain(list_peek(u->remembered, index));
}

static Value read_value_or_null(Unmarshaller *u) {
    const char *tag = poll_for_stop(u->t, 1) ? read_exactly(u, 1, "EOF read where object expected") : NULL;
    if (!tag) return VALUE_ERROR;
    if (u->depth >= MARSHAL_DEEPEST || stack_is_low(&u->t->allocator))
        return raise_value_error(u->t, "recursion limit exceeded");
    MarshalMark mark = (uint8_t)*tag & ~MARSHAL_REMEMBERED;
    switch (mark) {
        case MARK_NULL: return VALUE_EMPTY;
        case MARK_NONE: return VALUE_NONE;
        case MARK_FALSE: return VALUE_FALSE;
        case MARK_TRUE: return VALUE_TRUE;
        case MARK_ELLIPSIS: return VALUE_ELLIPSIS;
        case MARK_STOP_ITERATION: return as_value(&stop_iteration_type);
        case MARK_REFERENCE: return read_reference(u);
        default: break;
    }
    u->depth++;
    Value value = read_object(u, mark, *tag & MARSHAL_REMEMBERED);
    u->depth--;
    return value;
}

Value marshal_read(Thread *t, Span bytes, Value file, bool allow_code) {
    OWNED Value remembered = list_new(t);
    if (!remembered) return VALUE_ERROR;
    Unmarshaller u = {
        .t = t, .rest = bytes, .file = file, .remembered = remembered, .allow_code = allow_code};
    Value value = read_item(&u, "object");
    release(u.chunk);
    return value;
}
