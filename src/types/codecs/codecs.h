// Codecs: the registry, and the encodings that need no look-up.
//
// NULL `errors` is "strict". A decoder that is given `consumed` stops before a sequence that the input cuts
// short, and says how far it read; without it, such a sequence is an error.
#pragma once

#include "types/builtin_types.h"

// The arguments of `encode` and `decode`. Each is NULL if it was not given.
typedef struct CodecNames {
    const char *encoding, *errors;
} CodecNames;
bool read_codec_names(Thread *t, Value encoding, Value errors, CodecNames *names);

// Whether those arguments are the usual ways to ask for strict UTF-8, which need no reading.
static inline bool asks_for_utf8(Value encoding, Value errors) {
    return !errors && (!encoding || (str_size(encoding) == 5 && memcmp(str_text(encoding), "utf-8", 5) == 0));
}

// ---- The registry

bool codec_register(Thread *t, Value search_function);
bool codec_unregister(Thread *t, Value search_function);
Value codec_lookup(Thread *t, const char *encoding);  // A CodecInfo.
// Refuses codecs such as "hex". `alternative` is what the error recommends instead, or NULL.
Value codec_lookup_text(Thread *t, const char *encoding, const char *alternative);

typedef enum { CODEC_ENCODE, CODEC_DECODE } CodecDirection;  // Also their places in a CodecInfo.
Value codec_apply(Thread *t, Value info, CodecDirection direction, Value object, CodecNames names);

Value codec_error_handlers_peek(Thread *t);  // The dict of them, by name.
Value codec_lookup_error(Thread *t, const char *errors);

// ---- Native encodings

Value decode_utf8(Thread *t, Span bytes, const char *errors, size_t *consumed);
Value decode_ascii(Thread *t, Span bytes, const char *errors);
Value decode_latin1(Thread *t, Span bytes);
Value encode_utf8(Thread *t, Value text, const char *errors);
Value encode_ascii(Thread *t, Value text, const char *errors);
Value encode_latin1(Thread *t, Value text, const char *errors);

// MARKED_ORDER writes a byte order mark, or looks for one and reports what it found.
typedef enum { LITTLE_END_FIRST = -1, MARKED_ORDER, BIG_END_FIRST } ByteOrder;
// UTF-16 or UTF-32, for a `unit` of 2 or 4.
Value decode_wide(Thread *t, Span bytes, const char *errors, size_t unit, ByteOrder *order, size_t *consumed);
Value encode_wide(Thread *t, Value text, const char *errors, size_t unit, ByteOrder order);

typedef struct NativeCodec {
    enum { NOT_NATIVE, NATIVE_UTF8, NATIVE_ASCII, NATIVE_LATIN1, NATIVE_WIDE } kind;
    uint8_t unit;
    int8_t order;  // A ByteOrder.
} NativeCodec;
NativeCodec native_codec_named(const char *encoding);  // By any of its common spellings.
