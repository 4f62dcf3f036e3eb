// The `_codecs` module: the registry, and a function for each direction of each native encoding.
#include "modules/codecs/encodings.h"

// ---- The registry

FUNCTION(codecs_register, "register", "Add a function that finds codecs by name.",
         POS(Value, search_function)) {
    return none_if(codec_register(t, search_function));
}

FUNCTION(codecs_unregister, "unregister", "Remove a search function, and forget what was found.",
         POS(Value, search_function)) {
    return none_if(codec_unregister(t, search_function));
}

FUNCTION(codecs_lookup, "lookup", "The CodecInfo of an encoding.", POS(Text, encoding)) {
    return codec_lookup(t, encoding);
}

static Value convert(Thread *t, CodecDirection direction, Value object, const char *encoding, Value errors) {
    CodecNames names;
    if (!read_codec_names(t, VALUE_EMPTY, errors, &names)) return VALUE_ERROR;
    names.encoding = encoding;
    OWNED Value info = codec_lookup(t, encoding);
    return info ? codec_apply(t, info, direction, object, names) : VALUE_ERROR;
}

#define CONVERT_PARAMETERS \
    ARG(Value, obj), ARG_OR(Text, encoding, "utf-8"), ARG_OR(Str, errors, SHOWN_AS(VALUE_EMPTY, "strict"))

FUNCTION(codecs_encode, "encode", "Encode obj with any codec.", CONVERT_PARAMETERS) {
    return convert(t, CODEC_ENCODE, obj, encoding, errors);
}

FUNCTION(codecs_decode, "decode", "Decode obj with any codec.", CONVERT_PARAMETERS) {
    return convert(t, CODEC_DECODE, obj, encoding, errors);
}

FUNCTION(register_error, "register_error", "Give a name to an error handler.", POS(Text, errors),
         POS(Value, handler)) {
    if (!is_callable(handler)) return raise_type_error(t, "handler must be callable");
    Value handlers = codec_error_handlers_peek(t);
    return none_if(handlers && dict_set_c_steal(t, handlers, errors, retain(handler)));
}

FUNCTION(unregister_error, "_unregister_error", "Forget an error handler; tell whether it was known.",
         POS(Text, errors)) {
    if (error_handler_named(errors) != HANDLER_OTHER)
        return raise_value_error(t, "cannot un-register built-in error handler '%s'", errors);
    Value handlers = codec_error_handlers_peek(t);
    OWNED Value name = handlers ? str_from_c(t, errors) : VALUE_ERROR;
    return name ? bool_from_status(dict_remove(t, handlers, name, NULL)) : VALUE_ERROR;
}

FUNCTION(lookup_error, "lookup_error", "The error handler of that name.", POS(Text, name)) {
    return codec_lookup_error(t, name);
}

// ---- Encoders and decoders. Each returns its output, and how much input it used.

#define ERRORS POS_OR(Text, errors, NULL)

#define ENCODING_FUNCTION(name, output, ...)                                                             \
    FUNCTION(name##_encode, #name "_encode", "Encode a str as " #name ".", POS(Str, str), __VA_ARGS__) { \
        return TUPLE_STEAL(t, output, small_int((int64_t)str_length(str)));                              \
    }

// `output` may lower `size`.
#define DECODING_FUNCTION(name, Input, output, ...)                                                         \
    FUNCTION(name##_decode, #name "_decode", "Decode bytes as " #name ".", POS(Input, data), __VA_ARGS__) { \
        size_t size = data.size;                                                                            \
        Value text = output;                                                                                \
        return TUPLE_STEAL(t, text, small_int((int64_t)size));                                              \
    }

#define FINAL POS_OR(Bool, final, false)
#define CONSUMED (final ? NULL : &size)

// Bytes, or the UTF-8 of a str.
typedef Span ParamBytesOrStr;
#define convert_BytesOrStr(t, v, result, site) \
    (is_str(v) ? convert_utf8(t, v, result) : convert_Bytes(t, v, result, site))

static bool convert_utf8(Thread *t, Value v, Span *result) {
    *result = str_span(v);
    return str_kind(v) != TEXT_SURROGATES || succeeded(encode_utf8(t, v, NULL));
}

static ByteOrder order_of(int number) { return (ByteOrder)((number > 0) - (number < 0)); }

ENCODING_FUNCTION(utf_7, encode_utf7(t, str), ERRORS)
DECODING_FUNCTION(utf_7, Bytes, decode_utf7(t, data, errors, CONSUMED), ERRORS, FINAL)
ENCODING_FUNCTION(utf_8, encode_utf8(t, str, errors), ERRORS)
DECODING_FUNCTION(utf_8, Bytes, decode_utf8(t, data, errors, CONSUMED), ERRORS, FINAL)
ENCODING_FUNCTION(ascii, encode_ascii(t, str, errors), ERRORS)
DECODING_FUNCTION(ascii, Bytes, decode_ascii(t, data, errors), ERRORS)
ENCODING_FUNCTION(latin_1, encode_latin1(t, str, errors), ERRORS)
DECODING_FUNCTION(latin_1, Bytes, decode_latin1(t, data), ERRORS)
ENCODING_FUNCTION(charmap,
                  mapping == VALUE_NONE ? encode_latin1(t, str, errors)
                                        : encode_charmap(t, str, errors, mapping),
                  ERRORS, POS_OR(Value, mapping, VALUE_NONE))
DECODING_FUNCTION(charmap, Bytes,
                  mapping == VALUE_NONE ? decode_latin1(t, data) : decode_charmap(t, data, errors, mapping),
                  ERRORS, POS_OR(Value, mapping, VALUE_NONE))
ENCODING_FUNCTION(unicode_escape, encode_unicode_escape(t, str, false), ERRORS)
DECODING_FUNCTION(unicode_escape, BytesOrStr, decode_unicode_escape(t, data, errors, false, CONSUMED), ERRORS,
                  POS_OR(Bool, final, true))
ENCODING_FUNCTION(raw_unicode_escape, encode_unicode_escape(t, str, true), ERRORS)
DECODING_FUNCTION(raw_unicode_escape, BytesOrStr, decode_unicode_escape(t, data, errors, true, CONSUMED),
                  ERRORS, POS_OR(Bool, final, true))
DECODING_FUNCTION(escape, BytesOrStr, decode_byte_escapes(t, data, errors), ERRORS)

static Value decode_and_report_order(Thread *t, Span data, const char *errors, size_t unit, ByteOrder order,
                                     bool final) {
    size_t size = data.size;
    Value text = decode_wide(t, data, errors, unit, &order, CONSUMED);
    return TUPLE_STEAL(t, text, small_int((int64_t)size), small_int(order));
}

#define ORDERED_DECODING_FUNCTION(name, unit, order)                                                  \
    DECODING_FUNCTION(name, Bytes, decode_wide(t, data, errors, unit, &(ByteOrder){order}, CONSUMED), \
                      ERRORS, FINAL)

// clang-format off
#define WIDE_FUNCTIONS(name, unit)                                                                                   \
    ENCODING_FUNCTION(name, encode_wide(t, str, errors, unit, order_of(byteorder)), ERRORS, POS_OR(Int, byteorder, 0)) \
    ENCODING_FUNCTION(name##_le, encode_wide(t, str, errors, unit, LITTLE_END_FIRST), ERRORS)                        \
    ENCODING_FUNCTION(name##_be, encode_wide(t, str, errors, unit, BIG_END_FIRST), ERRORS)                           \
    ORDERED_DECODING_FUNCTION(name, unit, MARKED_ORDER)                                                              \
    ORDERED_DECODING_FUNCTION(name##_le, unit, LITTLE_END_FIRST)                                                     \
    ORDERED_DECODING_FUNCTION(name##_be, unit, BIG_END_FIRST)                                                        \
    FUNCTION(name##_ex_decode, #name "_ex_decode", "Decode bytes as " #name ", and report their order.",             \
             POS(Bytes, data), ERRORS, POS_OR(Int, byteorder, 0), FINAL) {                                           \
        return decode_and_report_order(t, data, errors, unit, order_of(byteorder), final);                           \
    }
// clang-format on

WIDE_FUNCTIONS(utf_16, 2)
WIDE_FUNCTIONS(utf_32, 4)

FUNCTION(escape_encode, "escape_encode", "Write bytes as a literal does.", POS(Value, data), ERRORS) {
    if (!is_bytes(data)) return raise_type_error(t, "escape_encode() argument 1 must be bytes, not %T", data);
    return TUPLE_STEAL(t, encode_byte_escapes(t, bytes_span(data)), small_int((int64_t)as_bytes(data)->size));
}

FUNCTION(readbuffer_encode, "readbuffer_encode", "Copy the bytes of a buffer.", POS(BytesOrStr, data),
         ERRORS) {
    return TUPLE_STEAL(t, bytes_from_span(t, data), small_int((int64_t)data.size));
}

FUNCTION(charmap_build, "charmap_build", "Turn a decoding table into an encoding map.", POS(Str, map)) {
    return charmap_invert(t, map);
}

#define BOTH_WAYS(name) &name##_encode_method, &name##_decode_method

MODULE(_codecs, .doc = "The registry of codecs, and those that are native.",
       .functions = METHODS(&codecs_register_method, &codecs_unregister_method, &codecs_lookup_method,
                            BOTH_WAYS(codecs), &register_error_method, &unregister_error_method,
                            &lookup_error_method, BOTH_WAYS(utf_7), BOTH_WAYS(utf_8), BOTH_WAYS(utf_16),
                            BOTH_WAYS(utf_16_le), BOTH_WAYS(utf_16_be), &utf_16_ex_decode_method,
                            BOTH_WAYS(utf_32), BOTH_WAYS(utf_32_le), BOTH_WAYS(utf_32_be),
                            &utf_32_ex_decode_method, BOTH_WAYS(ascii), BOTH_WAYS(latin_1),
                            BOTH_WAYS(charmap), BOTH_WAYS(unicode_escape), BOTH_WAYS(raw_unicode_escape),
                            BOTH_WAYS(escape), &readbuffer_encode_method, &charmap_build_method),
       .state_size = sizeof(DecodingTable), .state_fields = FIELDS(DecodingTable, source, source));
