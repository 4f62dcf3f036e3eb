// The codecs that read and write backslash escapes.
#include "modules/codecs/encodings.h"

// ---- Reading

// The first escape that Python keeps but warns of: an unknown letter, or an octal number above 255.
typedef struct Oddity {
    bool is_seen;
    uint32_t value;
} Oddity;

static void note_oddity(Oddity *oddity, uint32_t value) {
    if (!oddity->is_seen) *oddity = (Oddity){true, value};
}

static bool warn_of_oddity(Thread *t, Oddity oddity, const char *prefix) {
    if (!oddity.is_seen) return true;
    return warn(
        t, &deprecation_warning_type, 1,
        oddity.value > 0xFF
            ? "%s\"\\%o\" is an invalid octal escape sequence. Such sequences will not work in the future. "
            : "%s\"\\%c\" is an invalid escape sequence. Such sequences will not work in the future. ",
        prefix, oddity.value);
}

enum { NO_CHARACTER = UINT32_MAX };

// Reads an escape that cannot be wrong, and returns its size. An unknown one is just its backslash.
static size_t read_simple_escape(Span text, uint32_t *c, Oddity *oddity) {
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    const char *known = memchr(letters, text.data[1], sizeof letters - 1);
    if (known || text.data[1] == '\n') {
        *c = known ? (uint8_t)meanings[known - letters] : NO_CHARACTER;
        return 2;
    }
    size_t size = 1;
    for (*c = 0; size < MIN(text.size, 4) && (uint8_t)(text.data[size] - '0') < 8; size++)
        *c = *c * 8 + (uint32_t)text.data[size] - '0';
    if (size == 1 || *c > 0xFF) note_oddity(oddity, size == 1 ? (uint8_t)text.data[1] : *c);
    if (size == 1) *c = '\\';
    return size;
}

// Reads up to `count` digits after the backslash and its letter, and returns where they end.
static size_t read_hex_digits(Span text, size_t count, uint32_t *c) {
    size_t size = 2;
    *c = 0;
    for (int digit;
         size < MIN(text.size, 2 + count) && (digit = ascii_hex_value((uint8_t)text.data[size])) >= 0;
         size++) {
        *c = *c << 4 | (uint32_t)digit;
    }
    return size;
}

typedef struct Escape {
    size_t size;
    uint32_t code_point;
    const char *fault;
    bool is_unfinished;
} Escape;

static Escape read_numbered_escape(Span text, bool is_raw) {
    char letter = text.data[1];
    size_t count = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
    Escape escape = {0};
    escape.size = read_hex_digits(text, count, &escape.code_point);
    if (escape.size < 2 + count) {
        escape.is_unfinished = escape.size == text.size;
        escape.fault = letter == 'x'   ? "truncated \\xXX escape"
                       : letter == 'u' ? "truncated \\uXXXX escape"
                                       : "truncated \\UXXXXXXXX escape";
    } else if (escape.code_point > MAX_CODE_POINT) {
        escape.fault = is_raw ? "\\Uxxxxxxxx out of range" : "illegal Unicode character";
    }
    return escape;
}

static Escape read_named_escape(Span text) {
    Escape escape = {.size = 2, .fault = "malformed \\N character escape"};
    if (text.size > 2 && text.data[2] != '{') return escape;
    const char *closer = memchr(text.data, '}', text.size);
    escape.is_unfinished = !closer;
    escape.size = closer ? (size_t)(closer - text.data) : text.size;
    if (!closer || escape.size == 3) return escape;
    escape.size++;
    escape.fault = unicode_lookup(span_between(text.data + 3, closer), &escape.code_point)
                       ? NULL
                       : "unknown Unicode character name";
    return escape;
}

static Escape read_escape(Span text, bool is_raw, Oddity *oddity) {
    Escape escape = {.size = 1, .code_point = '\\'};
    if (text.size == 1) return (Escape){1, '\\', is_raw ? NULL : "\\ at end of string", true};
    char letter = text.data[1];
    if (letter == 'u' || letter == 'U' || (letter == 'x' && !is_raw))
        return read_numbered_escape(text, is_raw);
    if (is_raw) return escape;
    if (letter == 'N') return read_named_escape(text);
    escape.size = read_simple_escape(text, &escape.code_point, oddity);
    return escape;
}

Value decode_unicode_escape(Thread *t, Span bytes, const char *errors, bool is_raw, size_t *consumed) {
    DECODER(decoder, t, is_raw ? "rawunicodeescape" : "unicodeescape", errors, bytes);
    Oddity oddity = {0};
    while (decoder_has_input(&decoder)) {
        Span rest = decoder_rest(&decoder);
        Escape escape = {.size = 1, .code_point = (uint8_t)rest.data[0]};
        if (is_raw && span_starts_with(rest, SPAN("\\\\"))) {
            buffer_append_byte(&decoder.out, '\\');
            escape.size = 2;
        } else if (rest.data[0] == '\\') {
            escape = read_escape(rest, is_raw, &oddity);
        }
        if (escape.is_unfinished && consumed) break;
        if (escape.fault) {
            if (!decoder_fault(&decoder, escape.size, escape.fault)) return VALUE_ERROR;
            continue;
        }
        if (escape.code_point != NO_CHARACTER) buffer_append_code_point(&decoder.out, escape.code_point);
        decoder.position += escape.size;
    }
    return warn_of_oddity(t, oddity, "") ? decoder_finish(&decoder, consumed) : VALUE_ERROR;
}

// What stands for a broken \x escape.
static bool mend_hex_escape(Thread *t, const char *errors, size_t position, uint32_t *c) {
    switch (error_handler_named(errors)) {
        case HANDLER_strict: return raise_value_error(t, "invalid \\x escape at position %zu", position);
        case HANDLER_replace: *c = '?'; return true;
        case HANDLER_ignore: *c = NO_CHARACTER; return true;
        default: return raise_value_error(t, "decoding error; unknown error handling code: %s", errors);
    }
}

Value decode_byte_escapes(Thread *t, Span bytes, const char *errors) {
    BUFFER(out, &t->allocator);
    Oddity oddity = {0};
    for (size_t at = 0, size; at < bytes.size; at += size) {
        Span rest = span_after(bytes, at);
        uint32_t c = (uint8_t)rest.data[0];
        if (c != '\\') {
            size = 1;
        } else if (rest.size == 1) {
            return raise_value_error(t, "Trailing \\ in string");
        } else if (rest.data[1] != 'x') {
            size = read_simple_escape(rest, &c, &oddity);
        } else if ((size = read_hex_digits(rest, 2, &c)) < 4 && !mend_hex_escape(t, errors, at, &c)) {
            return VALUE_ERROR;
        }
        if (c != NO_CHARACTER) buffer_append_byte(&out, (uint8_t)c);
    }
    return warn_of_oddity(t, oddity, "b") ? bytes_from_buffer(t, &out) : VALUE_ERROR;
}

// ---- Writing

static bool needs_escape(uint32_t c) { return c < ' ' || c >= 0x7F || c == '\\'; }

Value encode_unicode_escape(Thread *t, Value text, bool is_raw) {
    BUFFER(out, &t->allocator);
    for (const char *at = str_text(text); at < span_end(str_span(text));) {
        uint32_t c = utf8_next(&at);
        if (is_raw ? c > 0xFF : needs_escape(c)) {
            buffer_append_escape(&out, c);
        } else {
            buffer_append_byte(&out, (int)c);
        }
    }
    return bytes_from_buffer(t, &out);
}

Value encode_byte_escapes(Thread *t, Span bytes) {
    BUFFER(out, &t->allocator);
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        if (needs_escape(byte) || byte == '\'') {
            buffer_append_escape(&out, byte);
        } else {
            buffer_append_byte(&out, byte);
        }
    }
    return bytes_from_buffer(t, &out);
}
