// UTF-7 (RFC 2152): ASCII, with runs of UTF-16 in base 64 between '+' and '-'.
#include "base/base64.h"
#include "modules/codecs/encodings.h"

// ---- Decoding

// Decodes the run that starts with the '+' at the start of `rest`. Returns why it is wrong, or NULL.
// `*size` is how far it read; `*is_open` means that the input ended within the run.
static const char *decode_run(Buffer *out, Span rest, size_t *size, bool *is_open) {
    uint32_t bits = 0, high = 0;
    int bit_count = 0;
    size_t at = 1;
    for (int8_t value; at < rest.size && (value = base64_values[(uint8_t)rest.data[at]]) >= 0; at++) {
        bits = bits << 6 | (uint32_t)value;
        if ((bit_count += 6) < 16) continue;
        bit_count -= 16;
        uint32_t c = bits >> bit_count;
        bits &= (1U << bit_count) - 1;
        if (high && is_low_surrogate(c)) {
            c = join_surrogates(high, c);
        } else if (high) {
            buffer_append_code_point(out, high);
        }
        high = is_high_surrogate(c) ? c : 0;
        if (!high) buffer_append_code_point(out, c);
    }
    *is_open = at == rest.size;
    *size = at + !*is_open;
    if (*is_open) return high || bit_count >= 6 || bits ? "unterminated shift sequence" : NULL;
    char closer = rest.data[at];
    if (at == 1 && closer != '-') return "ill-formed sequence";
    if (bit_count >= 6) return "partial character in shift sequence";
    if (bits) return "non-zero padding bits in shift sequence";
    if (at == 1) buffer_append_byte(out, '+');
    if (high && (uint8_t)closer < 0x80) buffer_append_code_point(out, high);
    *size = at + (closer == '-');
    return NULL;
}

Value decode_utf7(Thread *t, Span bytes, const char *errors, size_t *consumed) {
    DECODER(decoder, t, "utf7", errors, bytes);
    while (decoder_has_input(&decoder) && !decoder.out.failed) {
        Span rest = decoder_rest(&decoder);
        size_t size = 1, written = decoder.out.size;
        const char *fault = NULL;
        bool is_open = false;
        if (rest.data[0] == '+') {
            fault = decode_run(&decoder.out, rest, &size, &is_open);
        } else if ((uint8_t)rest.data[0] < 0x80) {
            buffer_append_byte(&decoder.out, rest.data[0]);
        } else {
            fault = "unexpected special character";
        }
        if (is_open && consumed) {
            if (!decoder.out.failed) decoder.out.size = written;
            break;
        }
        if (!fault) {
            decoder.position += size;
        } else if (!decoder_fault(&decoder, size, fault)) {
            return VALUE_ERROR;
        }
    }
    return decoder_finish(&decoder, consumed);
}

// ---- Encoding

static bool is_direct(uint32_t c) {
    return c == '\t' || c == '\n' || c == '\r' || (c >= ' ' && c < '~' && c != '+' && c != '\\');
}

static const char *encode_run(Buffer *out, const char *at, const char *end) {
    uint64_t bits = 0;
    int bit_count = 0;
    while (at < end && !is_direct((uint8_t)*at)) {
        uint32_t c = utf8_next(&at);
        int width = c > 0xFFFF ? 32 : 16;
        bits = bits << width | (c > 0xFFFF ? high_surrogate_of(c) << 16 | low_surrogate_of(c) : c);
        for (bit_count += width; bit_count >= 6; bit_count -= 6)
            buffer_append_byte(out, base64_digit(bits >> (bit_count - 6)));
    }
    if (bit_count) buffer_append_byte(out, base64_digit(bits << (6 - bit_count)));
    if (at == end || *at == '-' || base64_values[(uint8_t)*at] >= 0) buffer_append_byte(out, '-');
    return at;
}

Value encode_utf7(Thread *t, Value text) {
    BUFFER(out, &t->allocator);
    for (const char *at = str_text(text), *end = span_end(str_span(text)); at < end;) {
        if (is_direct((uint8_t)*at)) {
            buffer_append_byte(&out, *at++);
        } else if (*at == '+') {
            buffer_append_c(&out, "+-");
            at++;
        } else {
            buffer_append_byte(&out, '+');
            at = encode_run(&out, at, end);
        }
    }
    return bytes_from_buffer(t, &out);
}
