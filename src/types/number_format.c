// The layout that all formatted numbers share: separators between digits, the locale's point, and padding.
#include "types/number_format.h"

#include <langinfo.h>
#include <limits.h>

#include "base/search.h"
#include "base/unicode.h"
#include "types/str.h"

typedef struct Punctuation {
    Span point, separator;
    const char
        *group_sizes;  // From the right, as in `struct lconv`: the last repeats, and CHAR_MAX ends them.
} Punctuation;

static void reverse(char *start, char *end) {
    for (; start < --end; start++) {
        char first = *start;
        *start = *end;
        *end = first;
    }
}

// Appends the digits in groups, with leading zeros until they are `width` code points long. It works from the
// right, and turns the text round at the end.
static void append_groups(Buffer *out, Span digits, const Punctuation *marks, ptrdiff_t width) {
    size_t start = out->size;
    if (width > 0 && !buffer_reserve(out, (size_t)width)) return;
    for (const char *size = marks->group_sizes; !out->failed; size += size[1] != 0) {
        ptrdiff_t count = MAX(MAX((ptrdiff_t)digits.size, width), 1);
        if (*size > 0 && *size != CHAR_MAX) count = MIN(count, *size);
        for (ptrdiff_t i = 0; i < count; i++)
            buffer_append_byte(out, digits.size ? digits.data[--digits.size] : '0');
        width -= count;
        if (digits.size == 0 && width <= 0) break;
        for (size_t i = marks->separator.size; i-- > 0;) buffer_append_byte(out, marks->separator.data[i]);
        width -= (ptrdiff_t)utf8_length(marks->separator);
    }
    reverse(out->data + start, out->data + out->size);
}

static size_t count_digits(Span text) {
    size_t count = 0;
    while (count < text.size && ascii_is_digit((uint8_t)text.data[count])) count++;
    return count;
}

// All that follows the whole part.
static void append_fraction(Buffer *out, Span text, const Punctuation *marks, char separator) {
    if (text.size > 0 && text.data[0] == '.') {
        buffer_append_span(out, marks->point);
        text = span_after(text, 1);
        for (size_t left = separator ? count_digits(text) : 0; left > 3;
             left -= 3, text = span_after(text, 3)) {
            buffer_append(out, text.data, 3);
            buffer_append_byte(out, separator);
        }
    }
    buffer_append_span(out, text);
}

static bool is_decimal(const FormatSpec *spec) { return !spec->type || !strchr("boxX", (int)spec->type); }

// Rewrites what `out` holds from `start` on. `width` is how long zeros must make it.
static bool punctuate(Buffer *out, size_t start, const Punctuation *marks, const FormatSpec *spec,
                      ptrdiff_t width) {
    Span number = span_after(buffer_span(out), start);
    size_t whole_size = is_decimal(spec) ? count_digits(number) : number.size;
    if (whole_size == 0) return true;  // "inf" or "nan"
    BUFFER(whole, out->allocator);
    BUFFER(fraction, out->allocator);
    buffer_append(&whole, number.data, whole_size);
    append_fraction(&fraction, span_after(number, whole_size), marks, spec->fraction_grouping);
    if (whole.failed || fraction.failed) return false;
    out->size = start;
    append_groups(out, buffer_span(&whole), marks, width - (ptrdiff_t)utf8_length(buffer_span(&fraction)));
    buffer_append_span(out, buffer_span(&fraction));
    return !out->failed;
}

bool finish_number(Thread *t, Buffer *out, size_t start, size_t prefix_size, const FormatSpec *spec) {
    if (out->failed) return false;
    ptrdiff_t width = spec->fill == '0' && spec->align == '=' ? spec->width - (ptrdiff_t)prefix_size : 0;
    if (spec->type == 'n') {
        OWNED Value point = str_from_os(t, nl_langinfo(RADIXCHAR));
        OWNED Value separator = str_from_os(t, nl_langinfo(THOUSEP));
        if (!point || !separator) return false;
        Punctuation marks = {str_span(point), str_span(separator), nl_langinfo(GROUPING)};
        if (!punctuate(out, start + prefix_size, &marks, spec, width)) return false;
    } else if (spec->grouping || spec->fraction_grouping) {
        Punctuation marks = {SPAN("."),
                             {&spec->grouping, 1},
                             !spec->grouping    ? ""
                             : is_decimal(spec) ? "\3"
                                                : "\4"};
        if (!punctuate(out, start + prefix_size, &marks, spec, width)) return false;
    }
    format_pad(out, start, prefix_size, spec);
    return !out->failed;
}

Value format_number(Thread *t, Value v, Value spec, NumberFormatter append) {
    if (str_size(spec) == 0) return object_str(t, v);
    BUFFER(out, &t->allocator);
    return append(t, &out, v, str_span(spec)) ? str_from_buffer(t, &out) : VALUE_ERROR;
}

// ---- Reading

void buffer_append_as_ascii_number(Buffer *out, Span text) {
    for (const char *next = text.data; next < span_end(text);) {
        uint32_t c = utf8_next(&next);
        if (c >= 0x80) {
            int digit = unicode_decimal_value(c);
            c = digit >= 0 ? '0' + (uint32_t)digit : unicode_is(c, UNICODE_SPACE) ? ' ' : '?';
        }
        buffer_append_byte(out, (int)c);
    }
}

Span strip_ascii_spaces(Span text) {
    while (text.size > 0 && ascii_is_space((uint8_t)text.data[0])) text = span_after(text, 1);
    while (text.size > 0 && ascii_is_space((uint8_t)text.data[text.size - 1])) text.size--;
    return text;
}
