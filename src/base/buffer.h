// A growable run of bytes. Short contents stay inside the struct, so never copy or move one.
//
// Failure is sticky: after an allocation fails, appends do nothing, and whoever finishes the buffer
// checks `failed` once.
#pragma once

#include "base/common.h"

typedef struct Buffer {
    char *data;
    size_t size, capacity;
    Allocator *allocator;
    bool failed;
    _Alignas(8) char small[208];
} Buffer;

static inline void buffer_init(Buffer *buffer, Allocator *allocator) {
    buffer->data = buffer->small;
    buffer->size = 0;
    buffer->capacity = sizeof buffer->small;
    buffer->allocator = allocator;
    buffer->failed = false;
}

static inline void buffer_free(Buffer *buffer) {
    if (buffer->data != buffer->small) buffer->allocator->resize(buffer->allocator, buffer->data, 0);
}

// Declares a buffer that is freed when its scope ends.
#define BUFFER(name, allocator)                        \
    __attribute__((cleanup(buffer_free))) Buffer name; \
    buffer_init(&(name), allocator)

bool buffer_grow(Buffer *buffer, size_t extra);

// Makes room for `extra` more bytes at `data + size`. The caller fills them and raises `size`.
static inline bool buffer_reserve(Buffer *buffer, size_t extra) {
    return likely(extra <= buffer->capacity - buffer->size) || buffer_grow(buffer, extra);
}

static inline void buffer_append(Buffer *buffer, const void *bytes, size_t size) {
    if (size == 0 || !buffer_reserve(buffer, size)) return;
    memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
}

static inline void buffer_append_byte(Buffer *buffer, int byte) {
    if (buffer_reserve(buffer, 1)) buffer->data[buffer->size++] = (char)byte;
}

static inline void buffer_append_span(Buffer *buffer, Span span) {
    buffer_append(buffer, span.data, span.size);
}
static inline void buffer_append_c(Buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}
static inline Span buffer_span(const Buffer *buffer) { return (Span){buffer->data, buffer->size}; }

void buffer_append_repeated(Buffer *buffer, int byte, size_t count);
__attribute__((format(printf, 2, 3))) void buffer_printf(Buffer *buffer, const char *format, ...);
