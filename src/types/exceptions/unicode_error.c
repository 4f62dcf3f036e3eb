// UnicodeEncodeError, UnicodeDecodeError and UnicodeTranslateError. Scripts may put anything in their fields.
#include "types/exceptions/families.h"

static bool is_decoding(Value self) { return is_instance(self, &unicode_decode_error_type); }
static bool is_translating(Value self) { return is_instance(self, &unicode_translate_error_type); }

static bool check_str_argument(Thread *t, Rest args, size_t index) {
    Value given = args.items[index];
    return is_str(given) ||
           raise_type_error(t, "argument %zu must be str, not %s", index + 1, argument_type_name(given));
}

static Value as_bytes_object(Thread *t, Value v) {
    if (is_bytes(v)) return retain(v);
    SCOPED_VIEW BufferView view = {0};
    return buffer_view_get(t, v, &view, BUFFER_SIMPLE) ? bytes_from_span(t, view_span(&view)) : VALUE_ERROR;
}

// The arguments are (encoding, object, start, end, reason); a translation has no encoding.
METHOD(unicode_error_init, "UnicodeError", "", REST(args), KEYWORDS(keywords)) {
    UnicodeError *error = (UnicodeError *)self;
    if (!exception_initialize(t, self, args, keywords)) return VALUE_ERROR;
    size_t at = !is_translating(self);
    if (args.count != at + 4) {
        return raise_type_error(t, "function takes exactly %zu arguments (%zu given)", at + 4, args.count);
    }
    bool is_valid =
        check_str_argument(t, args, 0) && (is_decoding(self) || check_str_argument(t, args, at)) &&
        convert_size_slowly(t, args.items[at + 1], &error->start) &&
        convert_size_slowly(t, args.items[at + 2], &error->end) && check_str_argument(t, args, at + 3);
    if (!is_valid) return VALUE_ERROR;
    Value object = is_decoding(self) ? as_bytes_object(t, args.items[at]) : retain(args.items[at]);
    if (!object) return VALUE_ERROR;
    replace_steal(&error->object, object);
    if (at) replace(&error->encoding, args.items[0]);
    replace(&error->reason, args.items[at + 3]);
    return VALUE_NONE;
}

Value unicode_error_new(Thread *t, const Type *type, const char *encoding, Value object, size_t start,
                        size_t end, const char *reason) {
    OWNED Value name = str_from_c(t, encoding ? encoding : "");
    OWNED Value text = name ? str_from_c(t, reason) : VALUE_ERROR;
    if (!text) return VALUE_ERROR;
    Value args[] = {name, object, small_int((int64_t)start), small_int((int64_t)end), text};
    size_t skipped = type == &unicode_translate_error_type;
    return exception_construct(t, as_value(type), args + skipped, COUNT_OF(args) - skipped, VALUE_EMPTY);
}

static Value describe_character(Thread *t, uint32_t c, ptrdiff_t position) {
    const char *format = c <= 0xff     ? "character '\\x%02x' in position %zd"
                         : c <= 0xffff ? "character '\\u%04x' in position %zd"
                                       : "character '\\U%08x' in position %zd";
    return str_printf(t, format, c, position);
}

// "byte 0xff in position 3" or "characters in position 3-5".
static Value describe_place(Thread *t, Value self) {
    const UnicodeError *error = (UnicodeError *)self;
    Value object = error->object;
    bool of_bytes = is_decoding(self);
    if (!object) return raise_type_error(t, "UnicodeError 'object' attribute is not set");
    if (of_bytes ? !is_bytes(object) : !is_str(object)) {
        return raise_type_error(t, "UnicodeError 'object' attribute must be a %s",
                                of_bytes ? "bytes" : "string");
    }
    ptrdiff_t start = error->start,
              length = (ptrdiff_t)(of_bytes ? bytes_span(object).size : str_length(object));
    if (start < 0 || start >= length || error->end != start + 1) {
        return str_printf(t, "%s in position %zd-%zd", of_bytes ? "bytes" : "characters", start,
                          (ptrdiff_t)((size_t)error->end - 1));
    }
    if (of_bytes)
        return str_printf(t, "byte 0x%02x in position %zd", (uint8_t)bytes_span(object).data[start], start);
    return describe_character(t, str_code_point_at(t, object, (size_t)start), start);
}

static Value text_of_field(Thread *t, Value field) {
    OWNED Value held = retain(field);
    return held ? object_str(t, held) : str_from_c(t, "<NULL>");
}

Value unicode_error_str(Thread *t, Value self) {
    const UnicodeError *error = (UnicodeError *)self;
    if (!error->object) return EMPTY_STR;
    OWNED Value reason = text_of_field(t, error->reason);
    OWNED Value encoding = reason ? text_of_field(t, error->encoding) : VALUE_ERROR;
    OWNED Value place = encoding ? describe_place(t, self) : VALUE_ERROR;
    if (!place) return VALUE_ERROR;
    if (is_translating(self)) return str_printf(t, "can't translate %S: %S", place, reason);
    return str_printf(t, "'%S' codec can't %s %S: %S", encoding, is_decoding(self) ? "decode" : "encode",
                      place, reason);
}

static bool set_position(Thread *t, ptrdiff_t *place, Value value) {
    if (!value) return raise_type_error(t, "can't delete numeric/char attribute");
    if (!is_int(value)) return raise_type_error(t, "an integer is required");
    return convert_size_slowly(t, value, place);
}

static Value get_start(Thread *t, Value self) { return int_from_int64(t, ((UnicodeError *)self)->start); }
static Value get_end(Thread *t, Value self) { return int_from_int64(t, ((UnicodeError *)self)->end); }
static bool set_start(Thread *t, Value self, Value v) {
    return set_position(t, &((UnicodeError *)self)->start, v);
}
static bool set_end(Thread *t, Value self, Value v) {
    return set_position(t, &((UnicodeError *)self)->end, v);
}

const Attribute unicode_error_attributes[] = {
    WRITABLE_MEMBER("encoding", UnicodeError, encoding, .doc = "The name of the codec."),
    WRITABLE_MEMBER("object", UnicodeError, object, .doc = "The text or bytes being converted."),
    GETTER_SETTER("start", get_start, set_start, .doc = "Where the fault starts."),
    GETTER_SETTER("end", get_end, set_end, .doc = "Where the fault ends."),
    WRITABLE_MEMBER("reason", UnicodeError, reason, .doc = "What is wrong there."),
    {0},
};
