// The numbers that packed code is made of: seven bits a byte, low bits first.
//
// A Reader never leaves its bytes. Failure is sticky: reads give 0, and the caller checks `failed` once.
#pragma once

#include "base/buffer.h"

enum { LONGEST_VARINT = 10 };

static ALWAYS_INLINE void pack_number(Buffer *out, uint64_t n) {
    if (!buffer_reserve(out, LONGEST_VARINT)) return;
    char *at = out->data + out->size;
    for (; unlikely(n >= 0x80); n >>= 7) *at++ = (char)(n | 0x80);
    *at++ = (char)n;
    out->size = (size_t)(at - out->data);
}

// The sign goes in the lowest bit, so that small negative numbers stay short.
static inline void pack_signed(Buffer *out, int64_t n) {
    pack_number(out, (uint64_t)n << 1 ^ (uint64_t)(n >> 63));
}

static inline void pack_block(Buffer *out, Span bytes) {
    pack_number(out, bytes.size);
    buffer_append_span(out, bytes);
}

typedef struct Reader {
    const uint8_t *at, *end;
    bool failed;
} Reader;

static inline Reader reader_of(Span bytes) {
    return (Reader){.at = (const uint8_t *)bytes.data, .end = (const uint8_t *)bytes.data + bytes.size};
}
static inline size_t reader_left(const Reader *in) { return (size_t)(in->end - in->at); }
static inline Span reader_rest(const Reader *in) { return (Span){(const char *)in->at, reader_left(in)}; }

static inline void reader_fail(Reader *in) {
    in->at = in->end;
    in->failed = true;
}

static ALWAYS_INLINE uint64_t read_number(Reader *in) {
    if (likely(in->at < in->end && *in->at < 0x80)) return *in->at++;
    uint64_t n = 0;
    for (int shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        n |= (uint64_t)(*in->at & 0x7f) << shift;
        if (*in->at++ < 0x80) return n;
    }
    reader_fail(in);
    return 0;
}

static inline int64_t read_signed(Reader *in) {
    uint64_t n = read_number(in);
    return (int64_t)(n >> 1 ^ -(n & 1));
}

// A number that is at most `most`.
static inline uint32_t read_bounded(Reader *in, size_t most) {
    uint64_t n = read_number(in);
    if (likely(n <= most && n <= UINT32_MAX)) return (uint32_t)n;
    reader_fail(in);
    return 0;
}

// How many things follow, each of which takes at least a byte.
static inline uint32_t read_count(Reader *in) {
    return read_bounded(in, reader_left(in) ? reader_left(in) - 1 : 0);
}

static inline Span read_bytes(Reader *in, size_t size) {
    if (unlikely(size > reader_left(in))) {
        reader_fail(in);
        size = 0;
    }
    in->at += size;
    return (Span){(const char *)in->at - size, size};
}

static inline Span read_block(Reader *in) { return read_bytes(in, read_number(in)); }
