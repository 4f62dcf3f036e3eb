// Cutting text: split, splitlines, partition and strip.
//
// The inner loops are inlined once for single-byte text and once for multibyte text.
#include "types/text/text.h"

enum { FIRST_CAPACITY = 8 };

static ALWAYS_INLINE bool add_part(Thread *t, Value parts, const Text *text, const char *start,
                                   const char *end) {
    return text_poll(t, list_length(parts)) &&
           list_append_steal(t, parts, text_part(t, text, span_between(start, end)));
}

// These step over the characters that are white space, or that are not, and return where they stopped.
static ALWAYS_INLINE const char *skip_forward(TextKind kind, const char *at, const char *end, bool space) {
    for (const char *next = at; at < end && text_is_space(kind, text_next(kind, &next)) == space;) at = next;
    return at;
}

static ALWAYS_INLINE const char *skip_backward(TextKind kind, const char *start, const char *at, bool space) {
    for (const char *next = at; at > start && text_is_space(kind, text_previous(kind, &next)) == space;)
        at = next;
    return at;
}

// Beyond ASCII, white space starts with one of four bytes.
static ALWAYS_INLINE const char *find_space(TextKind kind, const char *at, const char *end) {
    while (end - at >= BLOCK_SIZE) {
        Block bytes = block_load(at), suspects = (bytes <= ' ') & (bytes >= 0);
        if (kind_is_multibyte(kind)) {
            suspects |=
                (bytes == block_of('\xC2')) | ((bytes > block_of('\xE0')) & (bytes < block_of('\xE4')));
        }
        for (unsigned mask = block_mask(suspects); mask; mask &= mask - 1) {
            const char *suspect = at + __builtin_ctz(mask), *next = suspect;
            if (*suspect == ' ' || text_is_space(kind, text_next(kind, &next))) return suspect;
        }
        at += BLOCK_SIZE;
    }
    while (kind_is_multibyte(kind) && at < end && utf8_is_continuation(*at)) at++;
    return skip_forward(kind, at, end, false);
}

static ALWAYS_INLINE bool split_words(Thread *t, Value parts, const Text *text, size_t limit, TextKind kind) {
    const char *at = text->span.data, *end = span_end(text->span);
    while ((at = skip_forward(kind, at, end, true)) < end) {
        const char *word = at;
        at = list_length(parts) == limit ? end : find_space(kind, at, end);
        if (!add_part(t, parts, text, word, at)) return false;
    }
    return true;
}

static bool split_words_from_start(Thread *t, Value parts, const Text *text, size_t limit) {
    if (text->kind == TEXT_ASCII) return split_words(t, parts, text, limit, TEXT_ASCII);
    if (kind_is_str(text->kind)) return split_words(t, parts, text, limit, TEXT_UNICODE);
    return split_words(t, parts, text, limit, TEXT_BYTES);
}

static bool split_words_from_end(Thread *t, Value parts, const Text *text, size_t limit) {
    const char *start = text->span.data, *at = span_end(text->span);
    while ((at = skip_backward(text->kind, start, at, true)) > start) {
        const char *word_end = at;
        at = list_length(parts) == limit ? start : skip_backward(text->kind, start, at, false);
        if (!add_part(t, parts, text, at, word_end)) return false;
    }
    return true;
}

static bool split_from_start(Thread *t, Value parts, const Text *text, Span separator, size_t limit) {
    const char *at = text->span.data, *end = span_end(text->span), *match;
    while (list_length(parts) < limit && (match = search_forward(span_between(at, end), separator))) {
        if (!add_part(t, parts, text, at, match)) return false;
        at = match + separator.size;
    }
    return add_part(t, parts, text, at, end);
}

static bool split_from_end(Thread *t, Value parts, const Text *text, Span separator, size_t limit) {
    const char *start = text->span.data, *at = span_end(text->span), *match;
    while (list_length(parts) < limit && (match = search_backward(span_between(start, at), separator))) {
        if (!add_part(t, parts, text, match + separator.size, at)) return false;
        at = match;
    }
    return add_part(t, parts, text, start, at);
}

static void reverse_parts(Value parts) {
    for (Value *low = list_items(parts), *high = low + list_length(parts); high - low > 1; low++) {
        Value part = *--high;
        *high = *low;
        *low = part;
    }
}

Value text_split(Thread *t, const Text *text, Span separator, ptrdiff_t limit, Side side) {
    if (separator.data && separator.size == 0) return raise_value_error(t, "empty separator");
    size_t cuts = limit < 0 ? SIZE_MAX : (size_t)limit;
    OWNED Value parts = list_with_capacity(t, MIN(cuts, FIRST_CAPACITY - 1) + 1);
    if (!parts || !text_poll_scan(t, text->span.size)) return VALUE_ERROR;
    bool is_split;
    if (side == FROM_START) {
        is_split = separator.data ? split_from_start(t, parts, text, separator, cuts)
                                  : split_words_from_start(t, parts, text, cuts);
    } else {
        is_split = separator.data ? split_from_end(t, parts, text, separator, cuts)
                                  : split_words_from_end(t, parts, text, cuts);
        reverse_parts(parts);
    }
    return is_split ? take(&parts) : VALUE_ERROR;
}

// ---- Lines

// The size of the line break at `at`, or 0. The byte after the text is a NUL, so looking ahead is safe.
static ALWAYS_INLINE size_t line_break_size(TextKind kind, const char *at) {
    if (*at == '\n') return 1;
    if (*at == '\r') return at[1] == '\n' ? 2 : 1;
    if (!kind_is_str(kind) || utf8_is_continuation(*at)) return 0;
    return unicode_is(utf8_peek(at), UNICODE_LINE_BREAK) ? utf8_sequence_size(*at) : 0;
}

// Beyond ASCII, a line break starts with one of two bytes.
static const char *find_line_break(TextKind kind, const char *at, const char *end) {
    for (; end - at >= BLOCK_SIZE; at += BLOCK_SIZE) {
        Block bytes = block_load(at);
        Block suspects =
            ((bytes >= '\n') & (bytes < ' ')) | (bytes == block_of('\xC2')) | (bytes == block_of('\xE2'));
        for (unsigned mask = block_mask(suspects); mask; mask &= mask - 1) {
            if (line_break_size(kind, at + __builtin_ctz(mask))) return at + __builtin_ctz(mask);
        }
    }
    while (at < end && ((signed char)*at >= ' ' || !line_break_size(kind, at))) at++;
    return at;
}

Value text_split_lines(Thread *t, const Text *text, bool keep_ends) {
    OWNED Value lines = list_new(t);
    if (!lines || !text_poll_scan(t, text->span.size)) return VALUE_ERROR;
    for (const char *at = text->span.data, *end = span_end(text->span); at < end;) {
        const char *line = at, *line_end = find_line_break(text->kind, at, end);
        at = line_end < end ? line_end + line_break_size(text->kind, line_end) : end;
        if (!add_part(t, lines, text, line, keep_ends ? at : line_end)) return VALUE_ERROR;
    }
    return take(&lines);
}

// ---- One cut

Value text_partition(Thread *t, const Text *text, const Text *separator, Side side) {
    if (separator->span.size == 0) return raise_value_error(t, "empty separator");
    if (!text_poll_scan(t, text->span.size)) return VALUE_ERROR;
    const char *start = text->span.data, *end = span_end(text->span);
    const char *match = search_from(text->span, separator->span, side);
    size_t match_size = match ? separator->span.size : 0;
    if (!match) match = side == FROM_START ? end : start;
    bool is_reusable = match_size && text->kind != TEXT_BYTEARRAY;
    return TUPLE_STEAL(
        t, text_part(t, text, span_between(start, match)),
        is_reusable ? retain(separator->object) : text_part(t, text, (Span){match, match_size}),
        text_part(t, text, span_between(match + match_size, end)));
}

Value text_remove_affix(Thread *t, const Text *text, Span affix, Side side) {
    Span rest = text->span;
    if (span_has_affix(rest, affix, side)) {
        rest.size -= affix.size;
        if (side == FROM_START) rest.data += affix.size;
    }
    return text_part(t, text, rest);
}

// ---- Stripping

static ALWAYS_INLINE Span strip_space(TextKind kind, Span span, Side side) {
    const char *start = span.data, *end = span_end(span);
    if (side & FROM_START) start = skip_forward(kind, start, end, true);
    if (side & FROM_END) end = skip_backward(kind, start, end, true);
    return span_between(start, end);
}

static ALWAYS_INLINE bool is_among(Span characters, Span character) {
    if (characters.size == 1) return character.size == 1 && character.data[0] == characters.data[0];
    return search_forward(characters, character) != NULL;
}

// Each step searches `characters`, so a long run of both has to poll. False means a stop.
static ALWAYS_INLINE bool strip_characters(Thread *t, TextKind kind, Span *span, Span characters, Side side) {
    const char *start = span->data, *end = span_end(*span);
    for (const char *next = start; side & FROM_START && start < end; start = next) {
        text_next(kind, &next);
        if (!is_among(characters, span_between(start, next))) break;
        if (!text_poll_scan(t, characters.size)) return false;
    }
    for (const char *next = end; side & FROM_END && start < end; end = next) {
        text_previous(kind, &next);
        if (!is_among(characters, span_between(next, end))) break;
        if (!text_poll_scan(t, characters.size)) return false;
    }
    *span = span_between(start, end);
    return true;
}

Value text_strip(Thread *t, const Text *text, Span characters, Side side) {
    Span rest = text->span;
    if (!characters.data) {
        rest = text->kind == TEXT_ASCII ? strip_space(TEXT_ASCII, rest, side)
                                        : strip_space(text->kind, rest, side);
    } else if (kind_is_multibyte(text->kind) ? !strip_characters(t, TEXT_UNICODE, &rest, characters, side)
                                             : !strip_characters(t, TEXT_BYTES, &rest, characters, side)) {
        return VALUE_ERROR;
    }
    return text_part(t, text, rest);
}
