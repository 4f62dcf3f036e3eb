// The built-in error handlers: what they do, and the functions that `codecs.lookup_error` returns for them.
#include "types/codecs/faults.h"

#define AS_HANDLER_NAME(name) #name,
static const char *const handler_names[] = {ERROR_HANDLERS(AS_HANDLER_NAME)};

ErrorHandler error_handler_named(const char *errors) {
    if (!errors) return HANDLER_strict;
    ErrorHandler handler = HANDLER_strict;
    while (handler < HANDLER_OTHER &&
           (errors[0] != handler_names[handler][0] || strcmp(errors, handler_names[handler]) != 0))
        handler++;
    return handler;
}

// ---- Replacements

// The size of a surrogate in this encoding; 0 if it is not one of Unicode's.
static size_t surrogate_size(const char *encoding, bool *is_big) {
    NativeCodec codec = native_codec_named(encoding);
    *is_big = codec.order == BIG_END_FIRST;
    return codec.kind == NATIVE_WIDE ? codec.unit : codec.kind == NATIVE_UTF8 ? 3 : 0;
}

static bool pass_surrogate(Buffer *out, uint32_t c, const char *encoding) {
    bool is_big;
    size_t size = surrogate_size(encoding, &is_big);
    if (size == 0 || !is_surrogate(c)) return false;
    if (size == 3) {
        buffer_append_code_point(out, c);
    } else {
        buffer_append_unit(out, c, size, is_big);
    }
    return true;
}

static void append_name_escape(Buffer *out, uint32_t c) {
    size_t start = out->size;
    buffer_append_c(out, "\\N{");
    if (unicode_append_name(out, c)) {
        buffer_append_byte(out, '}');
    } else if (!out->failed) {
        out->size = start;
        buffer_append_hex_escape(out, c);
    }
}

Replacement replace_unencodable(Buffer *out, ErrorHandler handler, Span text, const char *encoding) {
    if (handler == HANDLER_strict || handler == HANDLER_OTHER) return REPLACEMENT_DECLINED;
    for (const char *at = text.data; at < span_end(text);) {
        uint32_t c = utf8_next(&at);
        switch (handler) {
            case HANDLER_replace: buffer_append_byte(out, '?'); break;
            case HANDLER_xmlcharrefreplace: buffer_printf(out, "&#%u;", c); break;
            case HANDLER_backslashreplace: buffer_append_hex_escape(out, c); break;
            case HANDLER_namereplace: append_name_escape(out, c); break;
            case HANDLER_surrogateescape:
                if (c - 0xDC80 >= 0x80) return REPLACEMENT_DECLINED;
                buffer_append_byte(out, (uint8_t)c);
                break;
            case HANDLER_surrogatepass:
                if (!pass_surrogate(out, c, encoding)) return REPLACEMENT_DECLINED;
                break;
            default: break;
        }
    }
    return handler >= HANDLER_surrogateescape ? REPLACEMENT_BYTES : REPLACEMENT_TEXT;
}

static ptrdiff_t read_surrogate(Buffer *out, Span rest, const char *encoding) {
    bool is_big;
    size_t size = surrogate_size(encoding, &is_big);
    if (size == 0 || rest.size < size) return -1;
    const char *at = rest.data;
    if (size == 3 && (at[0] != '\xED' || !utf8_is_continuation(at[1]) || !utf8_is_continuation(at[2])))
        return -1;
    uint32_t c = size == 3 ? utf8_peek(at) : load_unit(at, size, is_big);
    if (!is_surrogate(c)) return -1;
    buffer_append_code_point(out, c);
    return (ptrdiff_t)size;
}

ptrdiff_t replace_undecodable(Buffer *out, ErrorHandler handler, Span rest, size_t size,
                              const char *encoding) {
    size_t done = 0;
    switch (handler) {
        case HANDLER_ignore: return (ptrdiff_t)size;
        case HANDLER_replace: buffer_append_code_point(out, REPLACEMENT_CHARACTER); return (ptrdiff_t)size;
        case HANDLER_backslashreplace:
            for (; done < size; done++) buffer_append_hex_escape(out, (uint8_t)rest.data[done]);
            return (ptrdiff_t)size;
        case HANDLER_surrogateescape:
            for (; done < MIN(size, 4) && (uint8_t)rest.data[done] >= 0x80; done++) {
                buffer_append_code_point(out, 0xDC00U + (uint8_t)rest.data[done]);
            }
            return done ? (ptrdiff_t)done : -1;
        case HANDLER_surrogatepass: return read_surrogate(out, rest, encoding);
        default: return -1;
    }
}

// ---- As functions

// What a UnicodeError says, with the bounds brought within its object.
typedef struct Fault {
    Value object, encoding;
    size_t start, end;
} Fault;

static void fault_free(Fault *fault) {
    release(fault->object);
    release(fault->encoding);
}

static bool read_fault(Thread *t, Value error, bool is_decoding, Fault *fault) {
    OWNED Value start = get_attribute(t, error, NAME(start));
    OWNED Value end = start ? get_attribute(t, error, NAME(end)) : VALUE_ERROR;
    ptrdiff_t first, last;
    if (!end || !convert_size_slowly(t, start, &first) || !convert_size_slowly(t, end, &last)) return false;
    if (!(fault->object = get_attribute(t, error, NAME(object)))) return false;
    if (fault->object == VALUE_NONE) return raise_type_error(t, "UnicodeError 'object' attribute is not set");
    if (!type_has(fault->object, is_decoding ? TYPE_IS_BYTES : TYPE_IS_STR)) {
        return raise_type_error(t, "UnicodeError 'object' attribute must be a %s",
                                is_decoding ? "bytes" : "string");
    }
    ptrdiff_t length = (ptrdiff_t)(is_decoding ? as_bytes(fault->object)->size : str_length(fault->object));
    fault->start = (size_t)MAX(MIN(first, length - 1), 0);
    fault->end = (size_t)MIN(MAX(last, 1), length);
    return (fault->encoding = get_attribute(t, error, NAME(encoding))) != VALUE_ERROR;
}

static Value handle(Thread *t, ErrorHandler handler, Value error) {
    if (handler == HANDLER_strict) {
        return is_exception(error) ? raise_exception_steal(t, retain(error))
                                   : raise_type_error(t, "codec must pass exception instance");
    }
    bool is_decoding = is_instance(error, &unicode_decode_error_type);
    bool is_translating = is_instance(error, &unicode_translate_error_type);
    bool is_general =
        handler == HANDLER_ignore || handler == HANDLER_replace || handler == HANDLER_backslashreplace;
    if (!is_instance(error, &unicode_encode_error_type) && !(is_translating && is_general) &&
        !(is_decoding && (is_general || handler >= HANDLER_surrogateescape))) {
        return raise_type_error(t, "don't know how to handle %T in error callback", error);
    }
    __attribute__((cleanup(fault_free))) Fault fault = {0};
    if (!read_fault(t, error, is_decoding, &fault)) return VALUE_ERROR;
    const char *encoding = is_str(fault.encoding) ? str_text(fault.encoding) : "";
    size_t size = fault.end > fault.start ? fault.end - fault.start : 0;
    BUFFER(out, &t->allocator);
    Replacement kind = REPLACEMENT_TEXT;
    if (is_decoding) {
        ptrdiff_t done = replace_undecodable(&out, handler, span_after(bytes_span(fault.object), fault.start),
                                             size, encoding);
        if (done < 0) kind = REPLACEMENT_DECLINED;
        if (!is_general) fault.end = fault.start + (size_t)done;
    } else if (is_translating && handler == HANDLER_replace) {
        while (size-- > 0) buffer_append_code_point(&out, REPLACEMENT_CHARACTER);
    } else {
        Span rest = span_after(str_span(fault.object), str_offset_of(t, fault.object, fault.start));
        kind = replace_unencodable(&out, handler, (Span){rest.data, utf8_offset(rest, size)}, encoding);
    }
    if (kind == REPLACEMENT_DECLINED) return raise_exception_steal(t, retain(error));
    return TUPLE_STEAL(t, kind == REPLACEMENT_TEXT ? str_from_buffer(t, &out) : bytes_from_buffer(t, &out),
                       small_int((int64_t)fault.end));
}

#define AS_HANDLER_FUNCTION(name)                                                                 \
    FUNCTION(name##_errors, #name "_errors", "The '" #name "' error handler.", POS(Value, exc)) { \
        return handle(t, HANDLER_##name, exc);                                                    \
    }
ERROR_HANDLERS(AS_HANDLER_FUNCTION)

#define AS_HANDLER_METHOD(name) &name##_errors_method,
static const Method *const handler_functions[] = {ERROR_HANDLERS(AS_HANDLER_METHOD)};

bool add_builtin_error_handlers(Thread *t, Value dict) {
    for (size_t i = 0; i < HANDLER_OTHER; i++) {
        Value function = native_function_new(t, handler_functions[i], VALUE_EMPTY, VALUE_EMPTY);
        if (!dict_set_c_steal(t, dict, handler_names[i], function)) return false;
    }
    return true;
}
