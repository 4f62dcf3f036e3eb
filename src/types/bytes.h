// bytes and bytearray. The data of both ends with a NUL that `size` does not count.
#pragma once

#include "base/buffer.h"
#include "model/protocols.h"

typedef struct Bytes {
    Object header;
    size_t size;
    Hash hash;  // 0 until it is needed.
    char data[];
} Bytes;

typedef struct ByteArray {
    Object header;
    size_t size;
    char *data;  // Within `allocation`, so that deleting from the front is cheap. Never NULL once built.
    char *allocation;
    size_t capacity;
    size_t exports;  // While a buffer is exported, the size cannot change.
} ByteArray;

extern const Type bytes_type, bytearray_type;

static inline bool is_bytes(Value v) { return type_has(v, TYPE_IS_BYTES); }
static inline bool is_bytearray(Value v) { return type_has(v, TYPE_IS_BYTEARRAY); }
static inline Bytes *as_bytes(Value v) { return (Bytes *)v; }
static inline ByteArray *as_bytearray(Value v) { return (ByteArray *)v; }
static inline Span bytes_span(Value v) { return (Span){as_bytes(v)->data, as_bytes(v)->size}; }
static inline Span bytearray_span(Value v) { return (Span){as_bytearray(v)->data, as_bytearray(v)->size}; }

Value bytes_new(Thread *t, size_t size);  // The caller fills in the data.
Value bytes_from_span(Thread *t, Span data);
Value bytes_from_buffer(Thread *t, const Buffer *buffer);  // Checks `failed`.
Value bytes_from_object(Thread *t, Value v);               // From a buffer or an iterable of ints.
// Changes the size of what `bytes_new` made, before anyone else sees it. It may move.
bool bytes_resize(Thread *t, Value *place, size_t size);

Value bytearray_from_span(Thread *t, Span data);
bool bytearray_resize(Thread *t, Value bytearray, size_t size);
