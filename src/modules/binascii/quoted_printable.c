// The quoted-printable encoding of mail (RFC 2045).
#include "modules/binascii/binascii.h"
#include "types/bytes/hex.h"

FUNCTION(a2b_qp, "a2b_qp", "The bytes that quoted-printable data stands for.", ARG(Ascii, data),
         ARG_OR(Bool, header, false)) {
    BUFFER(out, &t->allocator);
    for (const char *at = data.data, *end = span_end(data); at < end;) {
        char c = *at++;
        if (c != '=') {
            if (header && c == '_') c = ' ';
        } else if (at == end || *at == '\n' || *at == '\r') {
            const char *line_end = memchr(at, '\n', (size_t)(end - at));
            at = line_end ? line_end + 1 : end;
            continue;
        } else if (*at == '=') {
            at++;
        } else {
            at += 2 * read_hex_pairs(&c, (Span){at, MIN((size_t)(end - at), 2)});
        }
        buffer_append_byte(&out, c);
    }
    return bytes_from_buffer(t, &out);
}

enum { LINE_LIMIT = 76 };

typedef struct Style {
    bool quotes_tabs, is_text, is_header;
} Style;

static bool is_blank(int c) { return c == ' ' || c == '\t'; }
static bool is_line_end(int c) { return c == '\n' || c == '\r'; }

// `next` is -1 at the end.
static bool needs_quoting(Style style, int c, int next, size_t column) {
    if (is_line_end(c)) return !style.is_text;
    if (is_blank(c)) return style.quotes_tabs || next < 0;
    if (c == '.') return column == 0 && (next <= 0 || is_line_end(next));
    return c < ' ' || c > '~' || c == '=' || (style.is_header && c == '_');
}

static void append_quoted(Buffer *out, int c) {
    buffer_append(out, (char[]){'=', "0123456789ABCDEF"[c >> 4], "0123456789ABCDEF"[c & 15]}, 3);
}

FUNCTION(b2a_qp, "b2a_qp", "The data as quoted-printable.", ARG(Bytes, data), ARG_OR(Bool, quotetabs, false),
         ARG_OR(Bool, istext, true), ARG_OR(Bool, header, false)) {
    BUFFER(out, &t->allocator);
    const char *first_end = memchr(data.data, '\n', data.size);
    const char *newline = first_end && first_end > data.data && first_end[-1] == '\r' ? "\r\n" : "\n";
    for (size_t i = 0, column = 0; i < data.size && !out.failed; i++) {
        int c = (uint8_t)data.data[i], next = i + 1 < data.size ? (uint8_t)data.data[i + 1] : -1;
        bool is_quoted = needs_quoting((Style){quotetabs, istext, header}, c, next, column);
        if (!is_quoted && (c == '\n' || (c == '\r' && next == '\n'))) {
            if (out.size > 0 && is_blank(out.data[out.size - 1])) append_quoted(&out, out.data[--out.size]);
            buffer_append_c(&out, newline);
            column = 0;
            i += c == '\r';
            continue;
        }
        size_t width = is_quoted ? 3 : 1;
        if (column + width >= LINE_LIMIT && (is_quoted || (next >= 0 && next != '\n'))) {
            buffer_append_byte(&out, '=');
            buffer_append_c(&out, newline);
            column = 0;
        }
        column += width;
        if (is_quoted) {
            append_quoted(&out, c);
        } else {
            buffer_append_byte(&out, header && c == ' ' ? '_' : c);
        }
    }
    return bytes_from_buffer(t, &out);
}
