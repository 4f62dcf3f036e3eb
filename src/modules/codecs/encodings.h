// The encodings that only `_codecs` reaches. The conventions are those of types/codecs/codecs.h.
#pragma once

#include "types/codecs/faults.h"

Value decode_utf7(Thread *t, Span bytes, const char *errors, size_t *consumed);
Value encode_utf7(Thread *t, Value text);

// "unicode_escape", or with `is_raw` "raw_unicode_escape".
Value decode_unicode_escape(Thread *t, Span bytes, const char *errors, bool is_raw, size_t *consumed);
Value encode_unicode_escape(Thread *t, Value text, bool is_raw);
// As in a bytes literal.
Value decode_byte_escapes(Thread *t, Span bytes, const char *errors);
Value encode_byte_escapes(Thread *t, Span bytes);

// The state of `_codecs`: the decoding table that was used last, as UTF-8.
typedef struct DecodingTable {
    Value source;
    uint8_t sizes[256];  // 0 for a byte that stands for nothing.
    char texts[256][UTF8_MAX_SIZE];
} DecodingTable;
extern const ModuleDefinition _codecs_module;

Value decode_charmap(Thread *t, Span bytes, const char *errors, Value mapping);
Value encode_charmap(Thread *t, Value text, const char *errors, Value mapping);
Value charmap_invert(Thread *t, Value decoding_table);
