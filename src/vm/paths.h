// File names. The system's are bytes, and scripts see them as UTF-8 with `surrogateescape`.
#pragma once

#include "base/buffer.h"
#include "model/value.h"

Value path_from_object(Thread *t, Value object);  // `os.fspath`: a str or bytes.
// The bytes of a str, bytes or path-like object. Raises ValueError if they hold a NUL.
Value path_encode(Thread *t, Value object);
Value path_decode(Thread *t, Span name);

// All before the last slash: "/" for "/name", and nothing for "name".
Span path_folder(Span path);
void path_append(Buffer *path, Span name);  // With a slash between, where one is needed.
// Appends `path`, after the current folder if it is relative. Fails as the gate does.
bool path_append_absolute(Thread *t, Buffer *out, Span path);

// The contents as a C string, without changing `size`. NULL if the buffer has failed.
static inline const char *buffer_terminate(Buffer *buffer) {
    if (!buffer_reserve(buffer, 1) || buffer->failed) return NULL;
    buffer->data[buffer->size] = '\0';
    return buffer->data;
}
