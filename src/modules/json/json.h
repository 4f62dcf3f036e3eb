// What the files of `_json` share.
#pragma once

#include "types/text/text.h"

enum { KEY_CACHE_SIZE = 1024 };

typedef struct JsonState {
    // Short keys that were read lately, which saves making and hashing them again.
    Value keys[KEY_CACHE_SIZE];
} JsonState;

extern const ModuleDefinition _json_module;
extern const Type json_scanner_type, json_encoder_type;
extern const Method json_scanstring_method, json_quote_method, json_quote_ascii_method;

// Steps over the bytes that stand for themselves within a JSON string; with `ascii_only`, only printable
// ASCII.
static ALWAYS_INLINE const char *json_skip_plain(const char *at, const char *end, bool ascii_only) {
    for (; end - at >= BLOCK_SIZE; at += BLOCK_SIZE) {
        Block bytes = block_load(at);
        Block unprintable = ascii_only ? (bytes < ' ') | (bytes == 0x7F) : (bytes & ~0x1F) == 0;
        unsigned mask = block_mask(unprintable | (bytes == '"') | (bytes == '\\'));
        if (mask) return at + __builtin_ctz(mask);
    }
    // The NUL at the end of a str stops this loop.
    while ((uint8_t)*at >= ' ' && *at != '"' && *at != '\\' && (!ascii_only || (uint8_t)*at < 0x7F)) at++;
    return at;
}
