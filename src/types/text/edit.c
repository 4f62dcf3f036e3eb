// Building a changed copy of text: replace, padding and tabs.
#include "base/matches.h"
#include "types/text/text.h"

Value text_items_to_join(Thread *t, Value iterable) {
    if (!is_iterable(iterable)) return raise_type_error(t, "can only join an iterable");
    return list_of_items(t, iterable);
}

// ---- Replacing

// The replacement goes before each character, and after the last.
static Value interleave(Thread *t, const Text *text, Span replacement, TextKind kind, size_t limit) {
    size_t count = MIN(text_length(text) + 1, limit);
    BUFFER(out, &t->allocator);
    if (!buffer_reserve(&out, array_size(text->span.size, count, replacement.size))) return VALUE_ERROR;
    const char *at = text->span.data, *end = span_end(text->span);
    for (size_t i = 0; i < count; i++) {
        if (!text_poll(t, i)) return VALUE_ERROR;
        buffer_append_span(&out, replacement);
        const char *character = at;
        if (at < end) text_next(text->kind, &at);
        buffer_append_span(&out, span_between(character, at));
    }
    buffer_append_span(&out, span_between(at, end));
    return text_from_buffer(t, kind, &out);
}

static void replace_every_byte(char *out, Span text, char old, char replacement) {
    size_t i = 0;
    for (; i + BLOCK_SIZE <= text.size; i += BLOCK_SIZE) {
        Block bytes = block_load(text.data + i);
        block_store(out + i, bytes ^ ((bytes == block_of(old)) & block_of((char)(old ^ replacement))));
    }
    for (; i < text.size; i++) out[i] = (char)(text.data[i] == old ? replacement : text.data[i]);
}

// `rest` starts with a match, and has at least `count` of them.
static void write_replaced(char *out, Span rest, Span old, Span replacement, size_t count) {
    const char *at = rest.data;
    for (Matches matches = matches_start(rest, old); count > 0; count--, at = matches.rest) {
        const char *match = matches_next(&matches);
        out = copy_bytes(copy_bytes(out, at, (size_t)(match - at)), replacement.data, replacement.size);
    }
    copy_bytes(out, at, (size_t)(span_end(rest) - at));
}

static size_t length_as(TextKind kind, Span span) {
    return kind_is_multibyte(kind) ? utf8_length(span) : span.size;
}

Value text_replace(Thread *t, const Text *text, Span old, Span replacement, TextKind kind, ptrdiff_t limit) {
    size_t most = limit < 0 ? SIZE_MAX : (size_t)limit;
    if (!text_poll_scan(t, text->span.size)) return VALUE_ERROR;
    const char *first = most > 0 ? search_forward(text->span, old) : NULL;
    if (!first || (old.size == 0 && replacement.size == 0)) return text_part(t, text, text->span);
    if (old.size == 0) return interleave(t, text, replacement, kind, most);

    Span rest = span_between(first, span_end(text->span));
    bool is_byte_for_byte = old.size == 1 && replacement.size == 1 && most >= rest.size;
    size_t count = is_byte_for_byte ? 1 : 1 + search_count(span_after(rest, old.size), old, most - 1);
    size_t size = array_size(text->span.size - count * old.size, count, replacement.size);
    if (size > PTRDIFF_MAX) {
        return raise_overflow_error(t, "replace %s is too long", kind_is_str(kind) ? "string" : "bytes");
    }
    size_t length = text_length(text) + count * (length_as(kind, replacement) - length_as(kind, old));
    char *out;
    OWNED Value result = text_allocate(t, kind, size, length, &out);
    if (!result) return VALUE_ERROR;
    out = copy_bytes(out, text->span.data, text->span.size - rest.size);
    if (is_byte_for_byte) {
        replace_every_byte(out, rest, old.data[0], replacement.data[0]);
    } else {
        write_replaced(out, rest, old, replacement, count);
    }
    // The last surrogate may have gone.
    return kind == TEXT_SURROGATES ? str_from_span(t, str_span(result)) : take(&result);
}

// ---- Padding

Value text_pad(Thread *t, const Text *text, ptrdiff_t width, Span fill, TextKind kind, Side side) {
    size_t length = text_length(text);
    if (width <= (ptrdiff_t)length) return text_part(t, text, text->span);
    size_t padding = (size_t)width - length, before = side == FROM_START ? padding : 0;
    if (side == FROM_BOTH_ENDS) before = padding / 2 + (padding & (size_t)width & 1);
    char *out;
    Value result =
        text_allocate(t, kind, array_size(text->span.size, padding, fill.size), (size_t)width, &out);
    if (!result) return VALUE_ERROR;
    fill_with_copies(out, before * fill.size, fill);
    out = copy_bytes(out + before * fill.size, text->span.data, text->span.size);
    fill_with_copies(out, (padding - before) * fill.size, fill);
    return result;
}

Value text_zero_fill(Thread *t, const Text *text, ptrdiff_t width) {
    size_t length = text_length(text);
    if (width <= (ptrdiff_t)length) return text_part(t, text, text->span);
    size_t zeros = (size_t)width - length, sign_size = text->span.data[0] == '+' || text->span.data[0] == '-';
    char *out;
    Value result = text_allocate(t, text->kind, text->span.size + zeros, (size_t)width, &out);
    if (!result) return VALUE_ERROR;
    out = copy_bytes(out, text->span.data, sign_size);
    memset(out, '0', zeros);
    copy_bytes(out + zeros, text->span.data + sign_size, text->span.size - sign_size);
    return result;
}

// The column after `run`, which holds no tab and starts at `column`.
static size_t column_after(TextKind kind, Span run, size_t column) {
    const char *line = span_end(run);
    while (line > run.data && line[-1] != '\n' && line[-1] != '\r') line--;
    return (line == run.data ? column : 0) + length_as(kind, span_between(line, span_end(run)));
}

Value text_expand_tabs(Thread *t, const Text *text, int tab_size) {
    const char *at = text->span.data, *end = span_end(text->span), *tab;
    BUFFER(out, &t->allocator);
    for (size_t i = 0, column = 0; (tab = memchr(at, '\t', (size_t)(end - at))); i++, at = tab + 1) {
        if (out.failed || !text_poll(t, i)) return VALUE_ERROR;
        buffer_append_span(&out, span_between(at, tab));
        if (tab_size <= 0) continue;
        column = column_after(text->kind, span_between(at, tab), column);
        size_t spaces = (size_t)tab_size - column % (size_t)tab_size;
        buffer_append_repeated(&out, ' ', spaces);
        column += spaces;
    }
    if (at == text->span.data) return text_part(t, text, text->span);
    buffer_append_span(&out, span_between(at, end));
    return text_from_buffer(t, text->kind, &out);
}
