// Substring search in linear time. A match of well-formed UTF-8 always falls between code points.
#pragma once

#include "base/block.h"

// Each returns where the match starts, or NULL. An empty needle matches at once.
const char *search_forward_slowly(Span haystack, Span needle);
const char *search_backward(Span haystack, Span needle);

static ALWAYS_INLINE const char *search_forward(Span haystack, Span needle) {
    if (needle.size == 1) return memchr(haystack.data, needle.data[0], haystack.size);
    return search_forward_slowly(haystack, needle);
}

// Matches that do not overlap, up to `limit`. The needle is not empty.
size_t search_count(Span haystack, Span needle, size_t limit);

static inline Span span_between(const char *start, const char *end) {
    return (Span){start, (size_t)(end - start)};
}
static inline const char *span_end(Span span) { return span.data + span.size; }
static inline Span span_after(Span span, size_t offset) {
    return (Span){span.data + offset, span.size - offset};
}

static inline bool span_starts_with(Span text, Span prefix) {
    return prefix.size <= text.size && same_bytes(text.data, prefix.data, prefix.size);
}

static inline bool span_ends_with(Span text, Span suffix) {
    return suffix.size <= text.size && same_bytes(span_end(text) - suffix.size, suffix.data, suffix.size);
}

// Negative, zero or positive. For UTF-8 this is the order of code points too.
static inline int span_order(Span a, Span b) {
    if (a.size && b.size && a.data[0] != b.data[0]) return (uint8_t)a.data[0] - (uint8_t)b.data[0];
    int order = memcmp(a.data, b.data, MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}
