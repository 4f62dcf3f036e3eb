// UTF-8. "Well formed" allows surrogates, three bytes each and never joined; "valid" does not.
#pragma once

#include "base/block.h"
#include "base/buffer.h"

enum { MAX_CODE_POINT = 0x10FFFF, REPLACEMENT_CHARACTER = 0xFFFD, UTF8_MAX_SIZE = 4 };

static inline bool is_surrogate(uint32_t c) { return c - 0xD800 < 0x800; }
static inline bool is_high_surrogate(uint32_t c) { return c - 0xD800 < 0x400; }
static inline bool is_low_surrogate(uint32_t c) { return c - 0xDC00 < 0x400; }
static inline uint32_t high_surrogate_of(uint32_t c) { return 0xD800 + ((c - 0x10000) >> 10); }
static inline uint32_t low_surrogate_of(uint32_t c) { return 0xDC00 + (c & 0x3FF); }
static inline uint32_t join_surrogates(uint32_t high, uint32_t low) {
    return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
}

static inline bool utf8_is_continuation(char byte) { return (signed char)byte < -0x40; }

// The size of the sequence that starts with `lead`.
static inline size_t utf8_sequence_size(char lead) {
    uint8_t byte = (uint8_t)lead;
    return 1U + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
}

static inline size_t utf8_encoded_size(uint32_t c) {
    return 1U + (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
}

// Writes up to UTF8_MAX_SIZE bytes and returns how many.
static ALWAYS_INLINE size_t utf8_encode(char *out, uint32_t c) {
    if (c < 0x80) {
        out[0] = (char)c;
        return 1;
    }
    if (c < 0x800) {
        out[0] = (char)(0xC0 | c >> 6);
        out[1] = (char)(0x80 | (c & 0x3F));
        return 2;
    }
    if (c < 0x10000) {
        out[0] = (char)(0xE0 | c >> 12);
        out[1] = (char)(0x80 | (c >> 6 & 0x3F));
        out[2] = (char)(0x80 | (c & 0x3F));
        return 3;
    }
    out[0] = (char)(0xF0 | c >> 18);
    out[1] = (char)(0x80 | (c >> 12 & 0x3F));
    out[2] = (char)(0x80 | (c >> 6 & 0x3F));
    out[3] = (char)(0x80 | (c & 0x3F));
    return 4;
}

static ALWAYS_INLINE void buffer_append_code_point(Buffer *buffer, uint32_t c) {
    if (buffer_reserve(buffer, UTF8_MAX_SIZE)) buffer->size += utf8_encode(buffer->data + buffer->size, c);
}

// ---- Well-formed text

// Reads the code point at `*cursor` and steps over it.
static ALWAYS_INLINE uint32_t utf8_next(const char **cursor) {
    const uint8_t *p = (const uint8_t *)*cursor;
    if (likely(p[0] < 0x80)) {
        *cursor += 1;
        return p[0];
    }
    if (p[0] < 0xE0) {
        *cursor += 2;
        return (p[0] & 0x1FU) << 6 | (p[1] & 0x3FU);
    }
    if (p[0] < 0xF0) {
        *cursor += 3;
        return (p[0] & 0x0FU) << 12 | (p[1] & 0x3FU) << 6 | (p[2] & 0x3FU);
    }
    *cursor += 4;
    return (p[0] & 0x07U) << 18 | (p[1] & 0x3FU) << 12 | (p[2] & 0x3FU) << 6 | (p[3] & 0x3FU);
}

static inline uint32_t utf8_peek(const char *text) { return utf8_next(&text); }

// Steps back over the code point that ends at `*cursor`, and returns it.
static ALWAYS_INLINE uint32_t utf8_previous(const char **cursor) {
    do --*cursor;
    while (utf8_is_continuation(**cursor));
    return utf8_peek(*cursor);
}

size_t utf8_length(Span text);                // In code points.
size_t utf8_offset(Span text, size_t index);  // Of that code point; `text.size` if there are too few.
size_t utf8_find_surrogate(Span text);        // The offset of the first, or `text.size`.

// ---- Any bytes

size_t ascii_prefix_size(Span bytes);

static ALWAYS_INLINE bool span_is_ascii(Span bytes) {
    const char *data = bytes.data;
    size_t size = bytes.size;
    if (size > BLOCK_SIZE) return ascii_prefix_size(bytes) == size;
    if (size >= 8) return !((load_64(data) | load_64(data + size - 8)) & UINT64_C(0x8080808080808080));
    if (size >= 4) return !((load_32(data) | load_32(data + size - 4)) & 0x80808080);
    return size == 0 || !((data[0] | data[size / 2] | data[size - 1]) & 0x80);
}

// The size of the longest prefix that is valid UTF-8.
size_t utf8_valid_prefix_size(Span bytes);
static inline bool utf8_is_valid(Span bytes) { return utf8_valid_prefix_size(bytes) == bytes.size; }

typedef enum { UTF8_INVALID_START, UTF8_INVALID_CONTINUATION, UTF8_TRUNCATED } Utf8Fault;

// What is wrong at the start of `bytes`, where a valid prefix ended. `*size` is how many bytes are at fault.
Utf8Fault utf8_diagnose(Span bytes, size_t *size);
