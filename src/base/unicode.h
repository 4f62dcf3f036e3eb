// What Unicode says about a code point. The tables are made at build time from CPython's `unicodedata`.
//
// Every `c` is at most MAX_CODE_POINT. The classes are those of Python's str methods.
#pragma once

#include "base/ascii.h"
#include "base/utf8.h"

enum {
    UNICODE_ALPHA = 1 << 0,
    UNICODE_DECIMAL = 1 << 1,
    UNICODE_DIGIT = 1 << 2,
    UNICODE_NUMERIC = 1 << 3,
    UNICODE_LOWER = 1 << 4,
    UNICODE_UPPER = 1 << 5,
    UNICODE_TITLE = 1 << 6,
    UNICODE_SPACE = 1 << 7,
    UNICODE_LINE_BREAK = 1 << 8,
    UNICODE_PRINTABLE = 1 << 9,
    UNICODE_IDENTIFIER_START = 1 << 10,  // The underscore too.
    UNICODE_IDENTIFIER_PART = 1 << 11,
    UNICODE_CASE_IGNORABLE = 1 << 12,
    UNICODE_SPECIAL_CASE = 1 << 13,  // In some case it becomes several code points.

    UNICODE_ALNUM = UNICODE_ALPHA | UNICODE_DECIMAL | UNICODE_DIGIT | UNICODE_NUMERIC,
    UNICODE_CASED = UNICODE_LOWER | UNICODE_UPPER | UNICODE_TITLE,
};

typedef enum { CASE_LOWER, CASE_UPPER, CASE_TITLE, CASE_FOLD, CASE_COUNT } LetterCase;

typedef struct UnicodeTraits {
    uint16_t flags;
    int8_t digit;                    // -1 without UNICODE_DIGIT.
    uint8_t special_case;            // With UNICODE_SPECIAL_CASE: a row of the table of those.
    int32_t case_delta[CASE_COUNT];  // To the first code point of its form in each case.
} UnicodeTraits;

enum { UNICODE_BLOCK_SHIFT = 7, UNICODE_BLOCK_MASK = (1 << UNICODE_BLOCK_SHIFT) - 1 };

// Two-level tables: blocks that are alike are stored once.
extern const uint16_t unicode_traits_blocks[], unicode_traits_rows[], unicode_latin1_flags[256];
extern const UnicodeTraits unicode_traits_table[];

static ALWAYS_INLINE size_t unicode_row(const uint16_t *blocks, const uint16_t *rows, uint32_t c) {
    return rows[(size_t)blocks[c >> UNICODE_BLOCK_SHIFT] << UNICODE_BLOCK_SHIFT | (c & UNICODE_BLOCK_MASK)];
}

static ALWAYS_INLINE const UnicodeTraits *unicode_traits(uint32_t c) {
    return &unicode_traits_table[unicode_row(unicode_traits_blocks, unicode_traits_rows, c)];
}

static ALWAYS_INLINE unsigned unicode_flags(uint32_t c) {
    return c < 256 ? unicode_latin1_flags[c] : unicode_traits(c)->flags;
}

// Whether `c` is in any of these classes.
static ALWAYS_INLINE bool unicode_is(uint32_t c, unsigned classes) { return unicode_flags(c) & classes; }

// From 0 to 9, or -1.
static inline int unicode_decimal_value(uint32_t c) {
    return unicode_is(c, UNICODE_DECIMAL) ? unicode_traits(c)->digit : -1;
}

// One code point for one, as regular expressions compare them.
static ALWAYS_INLINE uint32_t unicode_simple_case(uint32_t c, LetterCase letter_case) {
    return c + (uint32_t)unicode_traits(c)->case_delta[letter_case];
}

// The full mapping, such as "SS" for "ß".
void unicode_append_case(Buffer *out, uint32_t c, LetterCase letter_case);

bool unicode_is_identifier(Span text);

// ---- The character database. `unicodedata.ucd_3_2_0` keeps an old version for IDNA.

typedef enum { UNICODE_CURRENT, UNICODE_3_2 } UnicodeVersion;
extern const char unicode_version_text[];

typedef struct UnicodeRecord {
    char category[3], bidirectional[4], east_asian_width[3];
    uint8_t combining;
    bool mirrored;
    int8_t decimal;  // -1 if it has none.
    uint8_t stable;  // Bit `form` is set if normalising to it leaves this code point alone in any context.
    bool is_numeric;
    double numeric;
} UnicodeRecord;

const UnicodeRecord *unicode_record(uint32_t c, UnicodeVersion version);
static inline bool unicode_is_assigned(uint32_t c, UnicodeVersion version) {
    return strcmp(unicode_record(c, version)->category, "Cn") != 0;
}

// ---- Normalisation

typedef enum { FORM_NFC, FORM_NFD, FORM_NFKC, FORM_NFKD } NormalForm;

// True if a quick check shows that `text` is in this form; false if it is not, or may not be.
bool unicode_is_surely_normal(Span text, NormalForm form);
// Appends to `out`. False if an allocation or a poll failed.
bool unicode_normalize(Buffer *out, Span text, NormalForm form, UnicodeVersion version);
// Appends the field of UnicodeData.txt, such as "<compat> 0020 0308".
void unicode_append_decomposition(Buffer *out, uint32_t c);

// ---- Names

// False if `c` has no name.
bool unicode_append_name(Buffer *out, uint32_t c);
// By name or alias, in either case, as `\N{...}` does.
bool unicode_lookup(Span name, uint32_t *c);
// Appends the text of a named sequence; false if there is none.
bool unicode_append_named_sequence(Buffer *out, Span name);
