// The tables that tools/generate/unicode_tables.py writes, for base/unicode*.c alone.
#pragma once

#include "base/unicode.h"

// UTF-8, for each case.
extern const char unicode_special_cases[][CASE_COUNT][10];

extern const uint16_t unicode_record_blocks[], unicode_record_rows[];
extern const uint16_t unicode_old_record_blocks[], unicode_old_record_rows[];
extern const UnicodeRecord unicode_record_table[];

// Sorted by code point. `start` is an index into `unicode_decomposed`; tag 0 means canonical.
typedef struct Decomposition {
    uint32_t code_point;
    uint16_t start;
    uint8_t count, tag;
} Decomposition;
extern const Decomposition unicode_decompositions[];
extern const size_t unicode_decompositions_count;
extern const uint32_t unicode_decomposed[];
extern const char unicode_decomposition_tags[][12];

// Sorted by `first`, then `second`.
typedef struct Composition {
    uint32_t first, second, composite;
} Composition;
extern const Composition unicode_compositions[];
extern const size_t unicode_compositions_count;

// Decompositions that were corrected after version 3.2: a code point, and what it became then.
extern const uint32_t unicode_old_decompositions[][2];
extern const size_t unicode_old_decompositions_count;

// A name is a run of indices of words, the last of which has LAST_WORD. Aliases and named sequences are
// listed under made-up code points, counting from FIRST_ALIAS.
enum { LAST_WORD = 0x8000, FIRST_ALIAS = MAX_CODE_POINT + 1 };
extern const char unicode_word_text[];
extern const uint32_t unicode_word_starts[];
extern const uint16_t unicode_name_words[];
extern const uint32_t unicode_name_code_points[], unicode_name_starts[];  // In the order of code points.
extern const size_t unicode_name_code_points_count;
extern const uint16_t unicode_names_in_order[];  // Indices into those, in the order of names.
extern const char unicode_alias_texts[][16];     // UTF-8. Empty for U+0000.

// Code points whose name is a prefix and their own number.
typedef struct NumberedNames {
    uint32_t first, last;
    char prefix[32];
} NumberedNames;
extern const NumberedNames unicode_numbered_names[];
extern const size_t unicode_numbered_names_count;

// A Hangul syllable is a lead, a vowel and perhaps a tail, and is worked out rather than listed.
enum {
    FIRST_SYLLABLE = 0xAC00,
    FIRST_LEAD = 0x1100,
    FIRST_VOWEL = 0x1161,
    NO_TAIL = 0x11A7,
    LEAD_COUNT = 19,
    VOWEL_COUNT = 21,
    TAIL_COUNT = 28,
    SYLLABLE_COUNT = LEAD_COUNT * VOWEL_COUNT * TAIL_COUNT,
};

typedef struct Syllable {
    uint32_t lead, vowel, tail;
} Syllable;

static inline bool is_syllable(uint32_t c) { return c - FIRST_SYLLABLE < SYLLABLE_COUNT; }

static inline Syllable syllable_parts(uint32_t c) {
    uint32_t index = c - FIRST_SYLLABLE;
    return (Syllable){index / TAIL_COUNT / VOWEL_COUNT, index / TAIL_COUNT % VOWEL_COUNT, index % TAIL_COUNT};
}

static inline uint32_t syllable_from(Syllable parts) {
    return FIRST_SYLLABLE + (parts.lead * VOWEL_COUNT + parts.vowel) * TAIL_COUNT + parts.tail;
}

// For bsearch over rows that start with a code point.
static inline int order_by_code_point(const void *key, const void *row) {
    return (int)*(const uint32_t *)key - (int)*(const uint32_t *)row;
}
