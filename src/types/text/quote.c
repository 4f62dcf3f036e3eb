// Writing text as a literal, for `repr`.
#include "types/text/text.h"

void buffer_append_hex_escape(Buffer *out, uint32_t c) {
    size_t digits = c < 0x100 ? 2 : c < 0x10000 ? 4 : 8;
    if (!buffer_reserve(out, 2 + digits)) return;
    char *escape = out->data + out->size;
    escape[0] = '\\';
    escape[1] = (char)(digits == 2 ? 'x' : digits == 4 ? 'u' : 'U');
    for (size_t i = digits; i > 0; i--, c >>= 4) escape[1 + i] = ascii_hex_digit(c);
    out->size += 2 + digits;
}

// Steps over printable ASCII that needs no escape.
static ALWAYS_INLINE const char *skip_plain(const char *at, const char *end, char quote) {
    for (; end - at >= BLOCK_SIZE; at += BLOCK_SIZE) {
        Block bytes = block_load(at);
        unsigned mask =
            block_mask((bytes < ' ') | (bytes == 0x7F) | (bytes == '\\') | (bytes == block_of(quote)));
        if (mask) return at + __builtin_ctz(mask);
    }
    while (at < end && *at >= ' ' && *at < 0x7F && *at != '\\' && *at != quote) at++;
    return at;
}

void buffer_append_escape(Buffer *out, uint32_t c) {
    char letter = (char)(c == '\n'                ? 'n'
                         : c == '\r'              ? 'r'
                         : c == '\t'              ? 't'
                         : c == '\\' || c == '\'' ? c
                                                  : 0);
    if (letter) {
        buffer_append(out, (char[]){'\\', letter}, 2);
    } else {
        buffer_append_hex_escape(out, c);
    }
}

void buffer_append_quoted(Buffer *out, Span text, bool is_binary) {
    char quote = memchr(text.data, '\'', text.size) && !memchr(text.data, '"', text.size) ? '"' : '\'';
    if (!buffer_reserve(out, text.size + 2)) return;
    buffer_append_byte(out, quote);
    const char *written = text.data, *at = text.data, *end = span_end(text);
    while (at < end) {
        if ((uint8_t)*at < 0x80 && (at = skip_plain(at, end, quote)) == end) break;
        const char *start = at;
        uint32_t c = is_binary ? (uint8_t)*at++ : utf8_next(&at);
        if (c >= 0x80 && !is_binary && unicode_is(c, UNICODE_PRINTABLE)) continue;
        buffer_append_span(out, span_between(written, start));
        buffer_append_escape(out, c);
        written = at;
    }
    buffer_append_span(out, span_between(written, end));
    buffer_append_byte(out, quote);
}
