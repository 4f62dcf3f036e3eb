// The encoder and the decoder of a text stream.
#include <strings.h>

#include "modules/io/text.h"
#include "types/codecs/codecs.h"

static NativeEncoding native_encoding(const char *name) {
    static const struct {
        const char *name;
        NativeEncoding encoding;
    } known[] = {{"utf-8", ENCODING_UTF8},     {"utf8", ENCODING_UTF8},     {"utf_8", ENCODING_UTF8},
                 {"latin-1", ENCODING_LATIN1}, {"latin1", ENCODING_LATIN1}, {"iso-8859-1", ENCODING_LATIN1},
                 {"ascii", ENCODING_ASCII},    {"us-ascii", ENCODING_ASCII}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcasecmp(name, known[i].name) == 0) return known[i].encoding;
    }
    return ENCODING_OTHER;
}

// ---- The incremental decoder of the native encodings

typedef struct NativeDecoder {
    Object header;
    Value errors;
    Value held;  // The start of a character that the last piece cut short, or VALUE_EMPTY.
    NativeEncoding encoding;
} NativeDecoder;

static NativeDecoder *as_native(Value v) { return (NativeDecoder *)v; }

METHOD(native_decode, "decode", "Decode the next piece.", POS(Bytes, input), POS_OR(Bool, final, false)) {
    NativeDecoder *decoder = as_native(self);
    const char *errors = str_text(decoder->errors);
    if (decoder->encoding == ENCODING_LATIN1) return decode_latin1(t, input);
    if (decoder->encoding == ENCODING_ASCII) return decode_ascii(t, input, errors);
    BUFFER(joined, &t->allocator);
    if (decoder->held) {
        buffer_append_span(&joined, bytes_span(decoder->held));
        buffer_append_span(&joined, input);
        input = buffer_span(&joined);
    }
    size_t used = input.size;
    OWNED Value text = joined.failed ? VALUE_ERROR : decode_utf8(t, input, errors, final ? NULL : &used);
    if (!text) return VALUE_ERROR;
    clear(&decoder->held);
    if (used < input.size) decoder->held = bytes_from_span(t, (Span){input.data + used, input.size - used});
    return error_pending(t) ? VALUE_ERROR : take(&text);
}

METHOD(native_getstate, "getstate", "Return the input that is not yet decoded, and 0.") {
    Value held = as_native(self)->held;
    return TUPLE_STEAL(t, held ? retain(held) : bytes_from_span(t, SPAN("")), SMALL_INT(0));
}

METHOD(native_setstate, "setstate", "Go back to what getstate() returned.", POS(Value, state)) {
    if (!is_tuple(state) || tuple_length(state) != 2 || !is_bytes(tuple_peek(state, 0)))
        return raise_type_error(t, "illegal decoder state");
    replace(&as_native(self)->held,
            as_bytes(tuple_peek(state, 0))->size ? tuple_peek(state, 0) : VALUE_EMPTY);
    return VALUE_NONE;
}

METHOD(native_reset, "reset", "Start afresh.") {
    clear(&as_native(self)->held);
    return VALUE_NONE;
}

static const Type native_decoder_type = {
    STATIC_TYPE(native_decoder_type, "_io._NativeDecoder"),
    .size = sizeof(NativeDecoder),
    .fields = FIELDS(NativeDecoder, errors, held),
    .methods = METHODS(&native_decode_method, &native_getstate_method, &native_setstate_method,
                       &native_reset_method),
};

static Value native_decoder_new(Thread *t, NativeEncoding encoding, Value errors) {
    NativeDecoder *decoder = object_new(t, &native_decoder_type, 0);
    if (decoder) decoder->errors = retain(errors);
    if (decoder) decoder->encoding = encoding;
    return as_value(decoder);
}

// ---- Any encoding

bool text_start_codecs(Thread *t, TextWrapper *text, Value encoding, Value errors) {
    NativeEncoding native = native_encoding(str_text(encoding));
    OWNED Value info = native ? VALUE_NONE : codec_lookup_text(t, str_text(encoding), NULL);
    int is_readable = info ? is_true_steal(t, text_call_buffer(t, text, NAME(readable), NULL, 0)) : -1;
    int is_writable =
        is_readable >= 0 ? is_true_steal(t, text_call_buffer(t, text, NAME(writable), NULL, 0)) : -1;
    if (is_writable < 0) return false;

    OWNED Value decoder = VALUE_EMPTY;
    OWNED Value encoder = VALUE_EMPTY;
    if (is_readable)
        decoder = native ? native_decoder_new(t, native, errors)
                         : CALL_METHOD(t, info, NAME(incrementaldecoder), errors);
    if (decoder && text->newline.reads_any)
        replace_steal(&decoder, newline_decoder_new(t, decoder, text->newline.translates_reads));
    if (is_writable && !error_pending(t))
        encoder = native ? VALUE_NONE : CALL_METHOD(t, info, NAME(incrementalencoder), errors);
    if (error_pending(t)) return false;
    text->native = native;
    replace(&text->encoder, encoder);
    replace(&text->decoder, decoder);
    replace(&text->encoding, encoding);
    replace(&text->errors, errors);
    if (native || !encoder || !text->is_seekable) return true;
    int is_past_start = is_true_steal(t, text_call_buffer(t, text, NAME(tell), NULL, 0));
    return is_past_start > 0 ? text_position_encoder(t, text, false) : is_past_start == 0;
}

Value text_encode(Thread *t, const TextWrapper *text, Value str) {
    OWNED Value errors = retain(text->errors);
    OWNED Value encoder = retain(text->encoder);
    switch (text->native) {
        case ENCODING_UTF8: return encode_utf8(t, str, str_text(errors));
        case ENCODING_LATIN1: return encode_latin1(t, str, str_text(errors));
        case ENCODING_ASCII: return encode_ascii(t, str, str_text(errors));
        case ENCODING_OTHER: break;
    }
    OWNED Value bytes = CALL_METHOD(t, encoder, NAME(encode), str);
    return !bytes || is_bytes(bytes)
               ? take(&bytes)
               : raise_type_error(t, "encoder should return a bytes object, not '%T'", bytes);
}

bool text_position_encoder(Thread *t, const TextWrapper *text, bool is_at_start) {
    OWNED Value encoder = retain(text->encoder);
    if (!encoder || encoder == VALUE_NONE) return true;
    return succeeded(is_at_start ? call_method0(t, encoder, NAME(reset))
                                 : CALL_METHOD(t, encoder, NAME(setstate), SMALL_INT(0)));
}

bool text_decoder_state(Thread *t, const TextWrapper *text, Value *input, Value *flags) {
    OWNED Value decoder = retain(text->decoder);
    OWNED Value state =
        decoder ? call_method0(t, decoder, NAME(getstate)) : raise_unsupported(t, "not readable");
    if (!state) return false;
    if (!is_tuple(state) || tuple_length(state) != 2) return raise_type_error(t, "illegal decoder state");
    if (!is_bytes(tuple_peek(state, 0))) {
        return raise_type_error(t, "illegal decoder state: the first item should be a bytes object, not '%T'",
                                tuple_peek(state, 0));
    }
    replace(input, tuple_peek(state, 0));
    replace(flags, tuple_peek(state, 1));
    return true;
}
