// Parsing the format mini-language, and padding to a width.
#include "base/format_spec.h"

#include "base/search.h"
#include "base/unicode.h"

typedef struct Reader {
    const char *next, *end;
} Reader;

static bool accept(Reader *reader, char expected) {
    if (reader->next == reader->end || *reader->next != expected) return false;
    reader->next++;
    return true;
}

static bool is_align(char c) { return c == '<' || c == '>' || c == '^' || c == '='; }

// Leaves `*number` alone if there are no digits. False if they overflow.
static bool read_number(Reader *reader, ptrdiff_t *number) {
    for (ptrdiff_t value = 0; reader->next < reader->end; *number = value) {
        const char *after = reader->next;
        uint32_t c = utf8_next(&after);
        int digit = ascii_is_digit(c) ? (int)c - '0' : unicode_decimal_value(c);
        if (digit < 0) break;
        if (mul_overflows(value, 10, &value) || add_overflows(value, digit, &value)) return false;
        reader->next = after;
    }
    return true;
}

// False if both separators are there.
static bool read_grouping(Reader *reader, char *grouping) {
    if (accept(reader, ',')) {
        *grouping = ',';
        return !accept(reader, '_');
    }
    if (!accept(reader, '_')) return true;
    *grouping = '_';
    return !accept(reader, ',');
}

// From the start to the zero before the width.
static void read_flags(Reader *reader, FormatSpec *spec) {
    const char *after_fill = reader->next + utf8_sequence_size(*reader->next);
    bool has_fill = after_fill < reader->end && is_align(*after_fill);
    if (has_fill) spec->fill = utf8_next(&reader->next);
    bool has_align = is_align(*reader->next);
    if (has_align) spec->align = *reader->next++;
    if (accept(reader, '+') || accept(reader, '-') || accept(reader, ' ')) spec->sign = reader->next[-1];
    spec->no_negative_zero = accept(reader, 'z');
    spec->alternate = accept(reader, '#');
    if (!has_fill && accept(reader, '0')) {
        spec->fill = '0';
        if (!has_align && spec->align == '>') spec->align = '=';
    }
}

static bool allows_grouping(const FormatSpec *spec) {
    if (spec->fraction_grouping && spec->type == 'n') return false;
    if (!spec->grouping || !spec->type) return true;
    const char *types = spec->grouping == '_' ? "deEfFgG%boxX" : "deEfFgG%";
    return spec->type < 128 && strchr(types, (int)spec->type);
}

FormatSpecStatus format_spec_parse(Span text, char default_type, char default_align, FormatSpec *spec) {
    *spec = (FormatSpec){
        .fill = ' ', .type = (uint8_t)default_type, .align = default_align, .width = -1, .precision = -1};
    if (text.size == 0) return FORMAT_SPEC_OK;
    Reader reader = {text.data, span_end(text)};
    read_flags(&reader, spec);
    if (!read_number(&reader, &spec->width)) return FORMAT_SPEC_TOO_MANY_DIGITS;
    if (!read_grouping(&reader, &spec->grouping)) return FORMAT_SPEC_BOTH_SEPARATORS;
    if (accept(&reader, '.')) {
        if (!read_number(&reader, &spec->precision)) return FORMAT_SPEC_TOO_MANY_DIGITS;
        if (!read_grouping(&reader, &spec->fraction_grouping)) return FORMAT_SPEC_BOTH_SEPARATORS;
        if (spec->precision < 0 && !spec->fraction_grouping) return FORMAT_SPEC_MISSING_PRECISION;
    }
    if (reader.next < reader.end) spec->type = utf8_next(&reader.next);
    if (reader.next < reader.end) return FORMAT_SPEC_INVALID;
    return allows_grouping(spec) ? FORMAT_SPEC_OK : FORMAT_SPEC_UNGROUPABLE;
}

static void write_fill(char *out, uint32_t fill, size_t count) {
    if (fill < 0x80) {
        memset(out, (int)fill, count);
    } else {
        for (size_t i = 0; i < count; i++) out += utf8_encode(out, fill);
    }
}

// Opens a gap at `offset` and fills it.
static void insert_fill(Buffer *out, size_t offset, uint32_t fill, size_t count) {
    size_t size;
    if (mul_overflows(count, utf8_encoded_size(fill), &size)) size = SIZE_MAX;
    if (count == 0 || !buffer_reserve(out, size)) return;
    if (offset < out->size) memmove(out->data + offset + size, out->data + offset, out->size - offset);
    write_fill(out->data + offset, fill, count);
    out->size += size;
}

void format_append_fill(Buffer *out, uint32_t fill, size_t count) {
    insert_fill(out, out->size, fill, count);
}

void format_pad(Buffer *out, size_t start, size_t prefix_size, const FormatSpec *spec) {
    if (spec->width <= 0 || out->failed) return;
    Span text = span_after(buffer_span(out), start);
    size_t length = span_is_ascii(text) ? text.size : utf8_length(text);
    if (length >= (size_t)spec->width) return;
    size_t padding = (size_t)spec->width - length;
    size_t before = spec->align == '<' ? 0 : spec->align == '^' ? padding / 2 : padding;
    insert_fill(out, spec->align == '=' ? start + prefix_size : start, spec->fill, before);
    format_append_fill(out, spec->fill, padding - before);
}
