// The algorithms that str, bytes and bytearray share. They work on bytes, since UTF-8 needs no decoding to be
// searched or cut, and they run no Python code unless they say so, so a bytearray cannot change under them.
#pragma once

#include "base/search.h"
#include "base/unicode.h"
#include "types/builtin_types.h"

// What a text's bytes are, and so what its pieces become. Two strs together have the greater of their kinds.
typedef enum { TEXT_ASCII, TEXT_UNICODE, TEXT_SURROGATES, TEXT_BYTES, TEXT_BYTEARRAY } TextKind;

static ALWAYS_INLINE TextKind str_kind(Value v) {
    if (likely(str_is_ascii(v))) return TEXT_ASCII;
    return as_str(v)->state & STR_HAS_SURROGATES ? TEXT_SURROGATES : TEXT_UNICODE;
}

static inline bool kind_is_str(TextKind kind) { return kind < TEXT_BYTES; }
static inline bool kind_is_multibyte(TextKind kind) {
    return kind == TEXT_UNICODE || kind == TEXT_SURROGATES;
}

// A str, bytes or bytearray, seen as its bytes.
typedef struct Text {
    Span span;
    TextKind kind;
    Value object;
} Text;

static ALWAYS_INLINE Text text_of_str(Value v) { return (Text){str_span(v), str_kind(v), v}; }
static ALWAYS_INLINE Text text_of_binary(Value v) {
    return is_bytes(v) ? (Text){bytes_span(v), TEXT_BYTES, v} : (Text){bytearray_span(v), TEXT_BYTEARRAY, v};
}
static inline size_t text_length(const Text *text) {
    return kind_is_multibyte(text->kind) ? str_tail(text->object)->length : text->span.size;
}

// Reads a character: a code point of a str, or a byte.
static ALWAYS_INLINE uint32_t text_next(TextKind kind, const char **cursor) {
    return kind_is_multibyte(kind) ? utf8_next(cursor) : (uint8_t) * (*cursor)++;
}
static ALWAYS_INLINE uint32_t text_previous(TextKind kind, const char **cursor) {
    return kind_is_multibyte(kind) ? utf8_previous(cursor) : (uint8_t) * --*cursor;
}
static ALWAYS_INLINE bool text_is_space(TextKind kind, uint32_t c) {
    return kind_is_str(kind) ? unicode_is(c, UNICODE_SPACE) : ascii_is_space(c);
}

// For the `count`th turn of a loop over pieces: now and then, looks for a stop.
static ALWAYS_INLINE bool text_poll(Thread *t, size_t count) {
    enum { INTERVAL = 4096 };
    return likely(count % INTERVAL != INTERVAL - 1) || poll_for_stop(t, INTERVAL);
}

// Counts one pass over `size` bytes.
static ALWAYS_INLINE bool text_poll_scan(Thread *t, size_t size) {
    return likely(size < 4096) || poll_for_stop(t, size / 64);
}

// ---- Making

// For a str, `kind` is an upper bound: a piece of non-ASCII text may turn out to be ASCII.
Value text_from_span(Thread *t, TextKind kind, Span span);
Value text_from_buffer(Thread *t, TextKind kind, const Buffer *buffer);
// Uninitialised, with `*data` to be filled. For a str, `kind` and `length` are exact.
Value text_allocate(Thread *t, TextKind kind, size_t size, size_t length, char **data);

Value str_part(Thread *t, Value v, Span part);  // Of non-ASCII text.

// A part of `text`. All of an exact str or bytes is the object itself.
static ALWAYS_INLINE Value text_part(Thread *t, const Text *text, Span part) {
    if (part.size == text->span.size) {
        const Type *type = as_object(text->object)->type;
        if (type == &str_type || type == &bytes_type) return retain(text->object);
    }
    if (text->kind == TEXT_ASCII) return str_from_ascii(t, part);
    return kind_is_str(text->kind) ? str_part(t, text->object, part) : text_from_span(t, text->kind, part);
}

// A new list of what `join` was given. This one runs Python code.
Value text_items_to_join(Thread *t, Value iterable);

// Fills `size` bytes with copies of `unit`, which may already be at their start.
void fill_with_copies(char *out, size_t size, Span unit);

// Copies `count` bytes that lie `step` apart.
static inline void copy_stride(char *out, const char *from, ptrdiff_t step, size_t count) {
    size_t i = 0;
    for (; step == -1 && i + 8 <= count; i += 8) {
        uint64_t reversed = __builtin_bswap64(load_64(from - i - 7));
        memcpy(out + i, &reversed, sizeof reversed);
    }
    for (; i < count; i++) out[i] = from[(ptrdiff_t)i * step];
}

// ---- Cutting. A negative `limit` means none. A span with NULL data stands for white space.

typedef enum { FROM_START = 1, FROM_END = 2, FROM_BOTH_ENDS = 3 } Side;

Value text_split(Thread *t, const Text *text, Span separator, ptrdiff_t limit, Side side);
Value text_split_lines(Thread *t, const Text *text, bool keep_ends);
Value text_partition(Thread *t, const Text *text, const Text *separator, Side side);
Value text_strip(Thread *t, const Text *text, Span characters, Side side);
Value text_remove_affix(Thread *t, const Text *text, Span affix, Side side);

static ALWAYS_INLINE bool span_has_affix(Span text, Span affix, Side side) {
    return side == FROM_START ? span_starts_with(text, affix) : span_ends_with(text, affix);
}

static ALWAYS_INLINE const char *search_from(Span haystack, Span needle, Side side) {
    return side == FROM_START ? search_forward(haystack, needle) : search_backward(haystack, needle);
}

// The bounds of `find` and its kin, brought within `length`. False if they leave not even an empty range.
static ALWAYS_INLINE bool clamp_search_range(ptrdiff_t *start, ptrdiff_t *end, size_t length) {
    *end = (ptrdiff_t)clamp_bound(*end, length);
    if (*start < 0) *start = (ptrdiff_t)clamp_bound(*start, length);
    return *start <= *end;
}

// ---- Editing

Value text_replace(Thread *t, const Text *text, Span old, Span replacement, TextKind kind, ptrdiff_t limit);
// `side` is where the padding goes. `fill` is one character, and `kind` that of the padded text.
Value text_pad(Thread *t, const Text *text, ptrdiff_t width, Span fill, TextKind kind, Side side);
Value text_zero_fill(Thread *t, const Text *text, ptrdiff_t width);
Value text_expand_tabs(Thread *t, const Text *text, int tab_size);

// ---- Classes and cases. In bytes, only ASCII characters have any.

typedef enum { TO_LOWER, TO_UPPER, TO_FOLDED, TO_TITLE, TO_CAPITALIZED, TO_SWAPPED } CaseChange;

Value text_change_case(Thread *t, const Text *text, CaseChange change);
// It is not empty, and each character is in one of the UNICODE_* `classes`.
bool text_is_all(const Text *text, unsigned classes);
// It has cased characters, and all are in the class `wanted`: UNICODE_LOWER or UNICODE_UPPER.
bool text_has_only_case(const Text *text, unsigned wanted);
bool text_is_title(const Text *text);

// ---- Showing

// Between quotes, with escapes. `is_binary` text is bytes; the rest is UTF-8.
void buffer_append_quoted(Buffer *out, Span text, bool is_binary);
// As \xNN, \uNNNN or \UNNNNNNNN.
void buffer_append_hex_escape(Buffer *out, uint32_t c);
void buffer_append_escape(Buffer *out, uint32_t c);  // Likewise, but as \n and its kin where it can.

// `format % values`, for a str, bytes or bytearray. This one does run Python code.
Value text_percent_format(Thread *t, Value format, Value values);
