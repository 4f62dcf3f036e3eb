// The slow paths of Buffer.
#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

bool buffer_grow(Buffer *buffer, size_t extra) {
    if (buffer->failed) return false;
    size_t needed;
    // An impossible size still goes to the allocator, which is the one to report it.
    if (add_overflows(buffer->size, extra, &needed)) needed = SIZE_MAX;
    size_t capacity = MAX(needed, buffer->capacity + buffer->capacity / 2 + 256);
    bool was_small = buffer->data == buffer->small;
    char *data = buffer->allocator->resize(buffer->allocator, was_small ? NULL : buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        buffer->capacity = buffer->size;
        return false;
    }
    if (was_small) memcpy(data, buffer->small, buffer->size);
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_append_repeated(Buffer *buffer, int byte, size_t count) {
    if (!buffer_reserve(buffer, count)) return;
    memset(buffer->data + buffer->size, byte, count);
    buffer->size += count;
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    size_t needed = 1;
    while (buffer_reserve(buffer, needed)) {
        size_t room = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        size_t size = (size_t)vsnprintf(buffer->data + buffer->size, room, format, arguments);
        va_end(arguments);
        if (size < room) {
            buffer->size += size;
            return;
        }
        needed = size + 1;
    }
}
