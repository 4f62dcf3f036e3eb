// UTF-8, ASCII, Latin-1, UTF-16 and UTF-32.
#include "base/transcode.h"
#include "types/codecs/faults.h"
#include "types/str/internal.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "code units are loaded and stored as words");

enum { BYTE_ORDER_MARK = 0xFEFF };
static const char no_surrogates[] = "surrogates not allowed";

// ---- UTF-8

static NOINLINE Value decode_faulty_utf8(Thread *t, Span bytes, const char *errors, size_t *consumed) {
    static const char *const reasons[] = {"invalid start byte", "invalid continuation byte",
                                          "unexpected end of data"};
    DECODER(decoder, t, "utf-8", errors, bytes);
    for (;;) {
        Span rest = decoder_rest(&decoder);
        size_t size = utf8_valid_prefix_size(rest);
        buffer_append(&decoder.out, rest.data, size);
        decoder.position += size;
        rest = span_after(rest, size);
        if (rest.size == 0) break;
        Utf8Fault fault = utf8_diagnose(rest, &size);
        // Half of a surrogate waits too, since "surrogatepass" may accept the whole.
        bool is_unfinished = fault == UTF8_TRUNCATED ||
                             (rest.size == 2 && rest.data[0] == '\xED' && utf8_is_continuation(rest.data[1]));
        if (consumed && is_unfinished) break;
        if (!decoder_fault(&decoder, size, reasons[fault])) return VALUE_ERROR;
    }
    return decoder_finish(&decoder, consumed);
}

Value decode_utf8(Thread *t, Span bytes, const char *errors, size_t *consumed) {
    if (consumed) *consumed = bytes.size;
    if (!text_poll_scan(t, bytes.size)) return VALUE_ERROR;
    if (span_is_ascii(bytes)) return str_from_ascii(t, bytes);
    size_t valid = utf8_valid_prefix_size(bytes), size;
    if (valid < bytes.size) {
        if (!consumed || utf8_diagnose(span_after(bytes, valid), &size) != UTF8_TRUNCATED)
            return decode_faulty_utf8(t, bytes, errors, consumed);
        *consumed = valid;
    }
    return text_from_span(t, TEXT_UNICODE, (Span){bytes.data, valid});
}

static int put_utf8(Encoder *encoder, uint32_t c) {
    if (is_surrogate(c)) return 0;
    buffer_append_code_point(&encoder->out, c);
    return 1;
}

Value encode_utf8(Thread *t, Value text, const char *errors) {
    if (likely(!str_has_surrogates(text)) || error_handler_named(errors) == HANDLER_surrogatepass)
        return bytes_from_span(t, str_span(text));
    ENCODER(encoder, t, "utf-8", errors, text);
    encoder.is_unicode = true;
    return encoder_run(&encoder, put_utf8, true, no_surrogates);
}

// ---- ASCII and Latin-1

Value decode_ascii(Thread *t, Span bytes, const char *errors) {
    if (span_is_ascii(bytes)) return str_from_ascii(t, bytes);
    DECODER(decoder, t, "ascii", errors, bytes);
    for (;;) {
        Span rest = decoder_rest(&decoder);
        size_t size = ascii_prefix_size(rest);
        buffer_append(&decoder.out, rest.data, size);
        decoder.position += size;
        if (size == rest.size) return decoder_finish(&decoder, NULL);
        if (!decoder_fault(&decoder, 1, "ordinal not in range(128)")) return VALUE_ERROR;
    }
}

Value decode_latin1(Thread *t, Span bytes) {
    size_t size = latin1_size_as_utf8(bytes);
    if (size == bytes.size) return str_from_ascii(t, bytes);
    if (bytes.size == 1) return str_from_latin1((uint8_t)bytes.data[0]);
    Value result = str_allocate(t, size, bytes.size, false);
    if (result) latin1_to_utf8(as_str(result)->text, bytes);
    return result;
}

static int put_ascii(Encoder *encoder, uint32_t c) {
    return encoder_put_byte(encoder, c < 128 ? (int)c : -1);
}
static int put_latin1(Encoder *encoder, uint32_t c) {
    return encoder_put_byte(encoder, c < 256 ? (int)c : -1);
}

// For the handlers that always give ASCII, which then needs no encoding.
static Value encode_ascii_replacing(Thread *t, Span text, ErrorHandler handler) {
    BUFFER(out, &t->allocator);
    size_t runs = 0;
    for (const char *at = text.data, *end = span_end(text); at < end && !out.failed;) {
        const char *start = at;
        while (at < end && (uint8_t)*at < 0x80) at++;
        buffer_append_span(&out, span_between(start, at));
        for (start = at; at < end && (uint8_t)*at >= 0x80;) utf8_next(&at);
        replace_unencodable(&out, handler, span_between(start, at), "ascii");
        if (!text_poll(t, runs++)) return VALUE_ERROR;
    }
    return bytes_from_buffer(t, &out);
}

Value encode_ascii(Thread *t, Value text, const char *errors) {
    if (str_is_ascii(text)) return bytes_from_span(t, str_span(text));
    ErrorHandler handler = error_handler_named(errors);
    if (handler > HANDLER_strict && handler < HANDLER_surrogateescape)
        return text_poll_scan(t, str_size(text)) ? encode_ascii_replacing(t, str_span(text), handler)
                                                 : VALUE_ERROR;
    ENCODER(encoder, t, "ascii", errors, text);
    return encoder_run(&encoder, put_ascii, true, "ordinal not in range(128)");
}

static NOINLINE Value encode_faulty_latin1(Thread *t, Value text, const char *errors) {
    ENCODER(encoder, t, "latin-1", errors, text);
    return encoder_run(&encoder, put_latin1, true, "ordinal not in range(256)");
}

Value encode_latin1(Thread *t, Value text, const char *errors) {
    if (str_is_ascii(text)) return bytes_from_span(t, str_span(text));
    Value bytes = bytes_new(t, str_length(text));
    if (!bytes || utf8_to_latin1(as_bytes(bytes)->data, str_span(text))) return bytes;
    release(bytes);
    return encode_faulty_latin1(t, text, errors);
}

// ---- UTF-16 and UTF-32

static const char *wide_name(size_t unit, ByteOrder order) {
    static const char *const names[2][3] = {{"utf-16-le", "utf-16", "utf-16-be"},
                                            {"utf-32-le", "utf-32", "utf-32-be"}};
    return names[unit == 4][order + 1];
}

// Decodes up to the first fault.
static ALWAYS_INLINE void decode_units(Decoder *decoder, size_t unit, bool is_big) {
    Span rest = decoder_rest(decoder);
    if (!buffer_reserve(&decoder->out, rest.size + rest.size / 2)) return;
    const char *at = rest.data, *end = at + rest.size / unit * unit;
    char *out = decoder->out.data + decoder->out.size;
    for (; at < end; at += unit) {
        if (unit == 2 && !is_big && (at += utf16_to_utf8(&out, span_between(at, end))) == end) break;
        uint32_t c = load_unit(at, unit, is_big);
        if (unlikely(is_surrogate(c) || c > MAX_CODE_POINT)) {
            if (unit == 4 || !is_high_surrogate(c) || at + unit == end ||
                !is_low_surrogate(load_unit(at + unit, unit, is_big)))
                break;
            c = join_surrogates(c, load_unit(at += unit, unit, is_big));
        }
        out += utf8_encode(out, c);
    }
    decoder->out.size = (size_t)(out - decoder->out.data);
    decoder->position += (size_t)(at - rest.data);
}

Value decode_wide(Thread *t, Span bytes, const char *errors, size_t unit, ByteOrder *order,
                  size_t *consumed) {
    DECODER(decoder, t, NULL, errors, bytes);
    if (*order == MARKED_ORDER && bytes.size >= unit) {
        if (load_unit(bytes.data, unit, false) == BYTE_ORDER_MARK) *order = LITTLE_END_FIRST;
        if (load_unit(bytes.data, unit, true) == BYTE_ORDER_MARK) *order = BIG_END_FIRST;
        if (*order != MARKED_ORDER) decoder.position = unit;
    }
    bool is_big = *order == BIG_END_FIRST;
    decoder.encoding = wide_name(unit, is_big ? BIG_END_FIRST : LITTLE_END_FIRST);
    for (;;) {
        if (unit == 2 && !is_big) {
            decode_units(&decoder, 2, false);
        } else {
            decode_units(&decoder, unit, is_big);
        }
        Span rest = decoder_rest(&decoder);
        if (rest.size == 0 || decoder.out.failed) break;
        uint32_t c = rest.size < unit ? 0 : load_unit(rest.data, unit, is_big);
        bool is_unfinished = rest.size < unit || (unit == 2 && is_high_surrogate(c) && rest.size < 4);
        if (is_unfinished && consumed) break;
        const char *reason = rest.size < unit     ? "truncated data"
                             : is_unfinished      ? "unexpected end of data"
                             : c > MAX_CODE_POINT ? "code point not in range(0x110000)"
                             : unit == 4          ? "code point in surrogate code point range(0xd800, 0xe000)"
                             : is_low_surrogate(c) ? "illegal encoding"
                                                   : "illegal UTF-16 surrogate";
        if (!decoder_fault(&decoder, is_unfinished ? rest.size : unit, reason)) return VALUE_ERROR;
    }
    return decoder_finish(&decoder, consumed);
}

static ALWAYS_INLINE int put_units(Encoder *encoder, uint32_t c, size_t unit, bool is_big) {
    if (unlikely(is_surrogate(c))) return 0;
    if (unit == 2 && unlikely(c > 0xFFFF)) {
        buffer_append_unit(&encoder->out, high_surrogate_of(c), unit, is_big);
        c = low_surrogate_of(c);
    }
    buffer_append_unit(&encoder->out, c, unit, is_big);
    return 1;
}

static int put_utf16_le(Encoder *encoder, uint32_t c) { return put_units(encoder, c, 2, false); }
static int put_utf16_be(Encoder *encoder, uint32_t c) { return put_units(encoder, c, 2, true); }
static int put_utf32_le(Encoder *encoder, uint32_t c) { return put_units(encoder, c, 4, false); }
static int put_utf32_be(Encoder *encoder, uint32_t c) { return put_units(encoder, c, 4, true); }

static inline Block starts_four_bytes(Block bytes, char key) {
    return (bytes >= block_of('\xF0')) & (bytes < 0);
}

// These two are in the processor's byte order, for text that has no surrogates.
static Value encode_plain_utf16(Thread *t, Value text, bool is_marked) {
    OWNED Value bytes = bytes_new(t, 2 * (str_length(text) + is_marked));
    if (!bytes || !text_poll_scan(t, str_size(text))) return VALUE_ERROR;
    char *out = as_bytes(bytes)->data;
    if (is_marked) out = copy_bytes(out, "\xFF\xFE", 2);
    Span rest = span_after(str_span(text), utf8_to_utf16(&out, str_span(text)));
    if (likely(rest.size == 0)) return take(&bytes);

    size_t done = (size_t)(out - as_bytes(bytes)->data), pairs = scan_count(rest, starts_four_bytes, 0);
    if (!bytes_resize(t, &bytes, as_bytes(bytes)->size + 2 * pairs)) return VALUE_ERROR;
    out = as_bytes(bytes)->data + done;
    for (const char *at = rest.data, *end = span_end(rest); at < end;
         at += utf8_to_utf16(&out, span_between(at, end))) {
        uint32_t c = utf8_next(&at), units = high_surrogate_of(c) | low_surrogate_of(c) << 16;
        out = copy_bytes(out, (const char *)&units, sizeof units);
    }
    return take(&bytes);
}

static Value encode_plain_utf32(Thread *t, Value text, bool is_marked) {
    Value bytes =
        text_poll_scan(t, str_size(text)) ? bytes_new(t, 4 * (str_length(text) + is_marked)) : VALUE_ERROR;
    if (!bytes) return VALUE_ERROR;
    uint32_t *out = (uint32_t *)as_bytes(bytes)->data;
    if (is_marked) *out++ = BYTE_ORDER_MARK;
    for (const char *at = str_text(text), *end = span_end(str_span(text)); at < end;) *out++ = utf8_next(&at);
    return bytes;
}

Value encode_wide(Thread *t, Value text, const char *errors, size_t unit, ByteOrder order) {
    if (order != BIG_END_FIRST && !str_has_surrogates(text))
        return (unit == 2 ? encode_plain_utf16 : encode_plain_utf32)(t, text, order == MARKED_ORDER);
    ENCODER(encoder, t, wide_name(unit, order), errors, text);
    encoder.unit = unit;
    encoder.is_unicode = true;
    if (order == MARKED_ORDER) buffer_append_unit(&encoder.out, BYTE_ORDER_MARK, unit, false);
    if (order == BIG_END_FIRST)
        return encoder_run(&encoder, unit == 2 ? put_utf16_be : put_utf32_be, false, no_surrogates);
    return encoder_run(&encoder, unit == 2 ? put_utf16_le : put_utf32_le, false, no_surrogates);
}
