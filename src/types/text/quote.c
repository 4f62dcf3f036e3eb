// Writing text as a literal, for `repr`.
#include "base/scan.h"
#include "types/text/text.h"

static ALWAYS_INLINE void append_hex_digits(Buffer *out, char letter, uint32_t c, size_t digits) {
    if (!buffer_reserve(out, 2 + digits)) return;
    char *escape = out->data + out->size;
    out->size += 2 + digits;
    escape[0] = '\\';
    escape[1] = letter;
#pragma GCC unroll 8
    for (size_t i = digits; i > 0; i--, c >>= 4) escape[1 + i] = ascii_hex_digit(c);
}

void buffer_append_hex_escape(Buffer *out, uint32_t c) {
    if (c < 0x100) return append_hex_digits(out, 'x', c, 2);
    return c < 0x10000 ? append_hex_digits(out, 'u', c, 4) : append_hex_digits(out, 'U', c, 8);
}

static inline Block may_need_escape(Block bytes, char is_binary) {
    Block suspects = (bytes < ' ') | (bytes == 0x7F) | (bytes == '\\') | (bytes == '\'');
    return is_binary ? suspects : suspects & ~is_ideograph_or_continuation(bytes);
}

void buffer_append_escape(Buffer *out, uint32_t c) {
    if (c >= 0x80) return buffer_append_hex_escape(out, c);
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
    if (!buffer_reserve(out, text.size + 2)) return;
    size_t start = out->size++;
    char quote = 0;  // Chosen at the first single quote.
    const char *written = text.data;
    Scan scan = scan_start(text);
    for (const char *at; (at = scan_next(&scan, may_need_escape, is_binary)) < scan.end;) {
        const char *next = at;
        uint32_t c = is_binary ? (uint8_t)*next++ : utf8_next(&next);
        if (c == '\'' && !quote) quote = memchr(text.data, '"', text.size) ? '\'' : '"';
        if (c == '\'' ? quote == '"' : c >= 0x80 && !is_binary && unicode_is(c, UNICODE_PRINTABLE)) continue;
        buffer_append_span(out, span_between(written, at));
        buffer_append_escape(out, c);
        written = next;
    }
    if (!buffer_reserve(out, (size_t)(scan.end - written) + 1)) return;
    out->size =
        (size_t)(copy_bytes(out->data + out->size, written, (size_t)(scan.end - written)) - out->data);
    out->data[start] = out->data[out->size++] = (char)(quote ? quote : '\'');
}
