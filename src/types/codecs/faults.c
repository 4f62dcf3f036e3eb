// Calling on an error handler in the middle of a conversion.
#include "types/codecs/faults.h"

// Makes the exception of a conversion, or moves the one that it has to a new fault.
static bool describe_fault(Thread *t, Value *exception, const Type *type, const char *encoding, Value object,
                           size_t start, size_t end, const char *reason) {
    if (!*exception)
        return (*exception = unicode_error_new(t, type, encoding, object, start, end, reason)) != VALUE_ERROR;
    OWNED Value reason_text = str_from_c(t, reason);
    return reason_text && set_attribute(t, *exception, NAME(start), small_int((int64_t)start)) &&
           set_attribute(t, *exception, NAME(end), small_int((int64_t)end)) &&
           set_attribute(t, *exception, NAME(reason), reason_text);
}

// Returns the replacement, which is of one of the TYPE_IS_* `kinds`.
static Value call_handler(Thread *t, const char *errors, Value exception, uint32_t kinds,
                          ptrdiff_t *position) {
    if (error_handler_named(errors) == HANDLER_strict) return raise_exception_steal(t, retain(exception));
    OWNED Value handler = codec_lookup_error(t, errors);
    OWNED Value answer = handler ? CALL(t, handler, exception) : VALUE_ERROR;
    if (!answer) return VALUE_ERROR;
    if (!is_tuple(answer) || tuple_length(answer) != 2 || !type_has(tuple_peek(answer, 0), kinds)) {
        return raise_type_error(t, kinds == TYPE_IS_STR
                                       ? "decoding error handler must return (str, int) tuple"
                                       : "encoding error handler must return (str/bytes, int) tuple");
    }
    return index_to_size(t, tuple_peek(answer, 1), NULL, position) ? retain(tuple_peek(answer, 0))
                                                                   : VALUE_ERROR;
}

static bool resolve_position(Thread *t, ptrdiff_t *position, size_t length) {
    if (*position < 0) *position += (ptrdiff_t)length;
    return (size_t)*position <= length ||
           raise_index_error(t, "position %zd from error handler out of bounds", *position);
}

// ---- Decoding

bool decoder_fault(Decoder *decoder, size_t size, const char *reason) {
    Thread *t = decoder->t;
    if (decoder->out.failed || !poll_for_stop(t, 1)) return false;
    ptrdiff_t done = replace_undecodable(&decoder->out, error_handler_named(decoder->errors),
                                         decoder_rest(decoder), size, decoder->encoding);
    if (done >= 0) {
        decoder->position += (size_t)done;
        return true;
    }
    if (!decoder->held_input && !(decoder->held_input = bytes_from_span(t, decoder->input))) return false;
    if (!describe_fault(t, &decoder->exception, &unicode_decode_error_type, decoder->encoding,
                        decoder->held_input, decoder->position, decoder->position + size, reason)) {
        return false;
    }
    ptrdiff_t position = 0;
    OWNED Value replacement = call_handler(t, decoder->errors, decoder->exception, TYPE_IS_STR, &position);
    OWNED Value input = replacement ? get_attribute(t, decoder->exception, NAME(object)) : VALUE_ERROR;
    if (!input) return false;
    if (!is_bytes(input)) return raise_type_error(t, "UnicodeError 'object' attribute must be a bytes");
    if (!resolve_position(t, &position, as_bytes(input)->size)) return false;
    decoder->input = bytes_span(input);
    decoder->position = (size_t)position;
    replace(&decoder->held_input, input);
    buffer_append_span(&decoder->out, str_span(replacement));
    return true;
}

Value decoder_finish(Decoder *decoder, size_t *consumed) {
    if (consumed) *consumed = decoder->position;
    return text_poll_scan(decoder->t, decoder->input.size) ? str_from_buffer(decoder->t, &decoder->out)
                                                           : VALUE_ERROR;
}

// ---- Encoding

static bool describe_unencodable(Encoder *encoder, Span fault) {
    size_t start = str_index_of(encoder->t, encoder->text, (size_t)(fault.data - str_text(encoder->text)));
    return describe_fault(encoder->t, &encoder->exception, &unicode_encode_error_type, encoder->encoding,
                          encoder->text, start, start + utf8_length(fault), encoder->reason);
}

Value encoder_replacement(Encoder *encoder, const char *end) {
    Thread *t = encoder->t;
    Span fault = span_between(encoder->at, end);
    if (encoder->out.failed || !poll_for_stop(t, 1)) return VALUE_ERROR;
    BUFFER(out, &t->allocator);
    Replacement kind =
        replace_unencodable(&out, error_handler_named(encoder->errors), fault, encoder->encoding);
    if (kind != REPLACEMENT_DECLINED) {
        encoder->at = end;
        return text_from_buffer(t, kind == REPLACEMENT_TEXT ? TEXT_ASCII : TEXT_BYTES, &out);
    }
    if (!describe_unencodable(encoder, fault)) return VALUE_ERROR;
    ptrdiff_t position = 0;
    OWNED Value replacement =
        call_handler(t, encoder->errors, encoder->exception, TYPE_IS_STR | TYPE_IS_BYTES, &position);
    if (!replacement || !resolve_position(t, &position, str_length(encoder->text))) return VALUE_ERROR;
    encoder->at = str_text(encoder->text) + str_offset_of(t, encoder->text, (size_t)position);
    return take(&replacement);
}

// Where the run of characters without bytes ends. NULL on failure.
static const char *find_fault_end(Encoder *encoder) {
    const char *end = encoder->at + utf8_sequence_size(*encoder->at);
    size_t size = encoder->out.size;
    int status = 0;
    for (const char *next = end; encoder->unit == 1 && end < encoder->end; end = next) {
        if ((status = encoder->put(encoder, utf8_next(&next))) != 0) break;
    }
    if (!encoder->out.failed) encoder->out.size = size;
    return status < 0 ? NULL : end;
}

// As `put`.
static int put_replacement(Encoder *encoder, Value replacement) {
    if (is_bytes(replacement)) {
        buffer_append_span(&encoder->out, bytes_span(replacement));
        return as_bytes(replacement)->size % encoder->unit == 0;
    }
    int status = !encoder->is_unicode || str_is_ascii(replacement);
    for (const char *at = str_text(replacement); status > 0 && at < span_end(str_span(replacement));) {
        status = encoder->put(encoder, utf8_next(&at));
    }
    return status;
}

// The bytes that "surrogateescape" stands for go straight out, so an error starts at the first other
// character.
static void put_escaped_bytes(Encoder *encoder, const char *end) {
    for (const char *next = encoder->at; next < end; encoder->at = next) {
        uint32_t c = utf8_next(&next);
        if (c - 0xDC80 >= 0x80) return;
        buffer_append_byte(&encoder->out, (uint8_t)c);
    }
}

bool encoder_fault(Encoder *encoder) {
    const char *end = find_fault_end(encoder);
    if (!end) return false;
    if (encoder->keeps_ascii && error_handler_named(encoder->errors) == HANDLER_surrogateescape)
        put_escaped_bytes(encoder, end);
    if (encoder->at == end) return true;
    Span fault = span_between(encoder->at, end);
    OWNED Value replacement = encoder_replacement(encoder, end);
    int status = replacement ? put_replacement(encoder, replacement) : -1;
    if (status == 0 && describe_unencodable(encoder, fault))
        raise_exception_steal(encoder->t, retain(encoder->exception));
    return status > 0;
}
