// What the files of `_json` share.
#pragma once

#include "base/scan.h"
#include "types/text/text.h"

enum { KEY_CACHE_SIZE = 1024, LAYOUT_CACHE_SIZE = 128 };

typedef struct JsonState {
    // Short keys that were read lately, which saves making and hashing them again.
    Value keys[KEY_CACHE_SIZE];
    // Objects of one depth that start with the same key mostly go on alike. A layout is a dict of such keys,
    // which need no escapes, to None: it tells the scanner what to expect, and is copied in one go.
    Value layouts[LAYOUT_CACHE_SIZE];
    uint8_t misses[LAYOUT_CACHE_SIZE];
} JsonState;

extern const ModuleDefinition _json_module;
extern const Type json_scanner_type, json_encoder_type;
extern const Method json_scanstring_method, json_quote_method, json_quote_ascii_method;

// Steps over the bytes that stand for themselves within a JSON string; with `ascii_only`, only printable
// ASCII.
static ALWAYS_INLINE const char *json_skip_plain(const char *at, const char *end, bool ascii_only) {
    // The NUL at the end of a str stops this loop.
    for (;; at += BLOCK_SIZE) {
        Block bytes = block_load_some(at, (size_t)(end - at) + 1);
        Block unprintable = ascii_only ? (bytes < ' ') | (bytes == 0x7F) : (bytes & ~0x1F) == 0;
        unsigned mask = block_mask(unprintable | (bytes == '"') | (bytes == '\\'));
        if (likely(mask)) return at + __builtin_ctz(mask);
    }
}
