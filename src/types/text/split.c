// Cutting text: split, splitlines, partition and strip.
//
// The inner loops are inlined once for single-byte text and once for multibyte text.
#include "base/matches.h"
#include "model/passes.h"
#include "types/str/internal.h"

enum { FIRST_CAPACITY = 8 };

static ALWAYS_INLINE bool add_part(Thread *t, Value parts, const Text *text, const char *start,
                                   const char *end) {
    Span part = span_between(start, end);
    bool is_plain = text->kind == TEXT_ASCII && part.size < text->span.size;
    return text_poll(t, list_length(parts)) &&
           list_append_steal(t, parts, is_plain ? str_copy_ascii(t, part) : text_part(t, text, part));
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

static inline Block may_be_ascii_space(Block bytes, char key) { return (bytes <= ' ') & (bytes >= 0); }

// Beyond ASCII, white space starts with one of four bytes.
static inline Block may_start_space(Block bytes, char key) {
    return may_be_ascii_space(bytes, key) | is_key(bytes, '\xC2') |
           ((bytes > block_of('\xE0')) & (bytes < block_of('\xE4')));
}

static ALWAYS_INLINE bool split_words(Thread *t, Value parts, const Text *text, size_t limit, TextKind kind) {
    Scan scan = scan_start(text->span);
    const char *word = text->span.data, *space;
    while ((space = scan_next(&scan, kind_is_multibyte(kind) ? may_start_space : may_be_ascii_space, 0)) <
           scan.end) {
        const char *next = space + 1;
        if (*space != ' ' && (next = space, !text_is_space(kind, text_next(kind, &next)))) continue;
        if (space > word && list_length(parts) == limit) break;
        if (space > word && !add_part(t, parts, text, word, space)) return false;
        word = next;
    }
    return word == scan.end || add_part(t, parts, text, word, scan.end);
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
    const char *at = text->span.data, *match;
    Matches matches = matches_start(text->span, separator);
    for (; list_length(parts) < limit && (match = matches_next(&matches)); at = matches.rest) {
        if (!add_part(t, parts, text, at, match)) return false;
    }
    return add_part(t, parts, text, at, span_end(text->span));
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
static inline Block may_start_break(Block bytes, char key) {
    return ((bytes >= '\n') & (bytes < ' ')) | is_key(bytes, '\xC2') | is_key(bytes, '\xE2');
}

Value text_split_lines(Thread *t, const Text *text, bool keep_ends) {
    OWNED Value lines = list_with_capacity(t, FIRST_CAPACITY);
    if (!lines || !text_poll_scan(t, text->span.size)) return VALUE_ERROR;
    Scan scan = scan_start(text->span);
    const char *line = text->span.data;
    for (const char *at; (at = scan_next(&scan, may_start_break, 0)) < scan.end;) {
        size_t size = at < line ? 0 : line_break_size(text->kind, at);
        if (size == 0) continue;
        if (!add_part(t, lines, text, line, keep_ends ? at + size : at)) return VALUE_ERROR;
        line = at + size;
    }
    return line == scan.end || add_part(t, lines, text, line, scan.end) ? take(&lines) : VALUE_ERROR;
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
    if (characters.size > BLOCK_SIZE) return search_forward(characters, character) != NULL;
    if (characters.size == 0) return false;
    Block set = block_load_some(characters.data, characters.size);
    unsigned places = first_lanes(characters.size);
    for (size_t i = 0; i < character.size; i++) places &= block_mask(is_key(set, character.data[i])) >> i;
    return places != 0;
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
    if (!before_pass(t, rest.size)) return VALUE_ERROR;
    if (!characters.data) {
        rest = text->kind == TEXT_ASCII ? strip_space(TEXT_ASCII, rest, side)
                                        : strip_space(text->kind, rest, side);
    } else if (kind_is_multibyte(text->kind) ? !strip_characters(t, TEXT_UNICODE, &rest, characters, side)
                                             : !strip_characters(t, TEXT_BYTES, &rest, characters, side)) {
        return VALUE_ERROR;
    }
    return text_part(t, text, rest);
}
