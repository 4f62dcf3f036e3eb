// What a character class holds, read from its code, and the table that spares most such readings.
#include "modules/sre/classes.h"

#include <ctype.h>

#include "base/unicode.h"

enum { BITMAP_WORDS = 8, BLOCK_INDEX_WORDS = 64 };

uint32_t fold_case(uint32_t c, Folding folding) {
    if (folding == FOLD_NONE) return c;
    if (folding == FOLD_LOCALE) return c < 256 ? (uint32_t)tolower((int)c) : c;
    return folding == FOLD_ASCII || c < 128 ? ascii_to_lower(c) : unicode_simple_case(c, CASE_LOWER);
}

static ALWAYS_INLINE bool plain_category_contains(Category category, uint32_t c) {
    switch (category) {
        case CATEGORY_DIGIT: return ascii_is_digit(c);
        case CATEGORY_SPACE: return ascii_is_space(c);
        case CATEGORY_WORD: return ascii_is_alnum(c) || c == '_';
        case CATEGORY_LINE_BREAK: return c == '\n';
        case CATEGORY_LOCALE_WORD: return c == '_' || (c < 256 && isalnum((int)c));
        case CATEGORY_UNICODE_DIGIT: return unicode_is(c, UNICODE_DECIMAL);
        case CATEGORY_UNICODE_SPACE: return unicode_is(c, UNICODE_SPACE);
        case CATEGORY_UNICODE_WORD: return unicode_is(c, UNICODE_ALNUM) || c == '_';
        default: return unicode_is(c, UNICODE_LINE_BREAK);
    }
}

bool category_contains(Word category, uint32_t c) {
    return plain_category_contains(category & ~1U, c) != (category & 1);
}

// ---- Sets: the members between brackets, ended by FAILURE

static size_t member_size(const Word *member) {
    switch (member[0]) {
        case SRE_NEGATE: return 1;
        case SRE_LITERAL:
        case SRE_CATEGORY: return 2;
        case SRE_RANGE:
        case SRE_RANGE_UNICODE_FOLDED: return 3;
        case SRE_CHARSET: return 1 + BITMAP_WORDS;
        case SRE_BIGCHARSET: return 2 + BLOCK_INDEX_WORDS + (size_t)member[1] * BITMAP_WORDS;
        default: return SIZE_MAX;
    }
}

static bool set_is_sound(const Word *member, const Word *last) {
    for (; member < last; member += member_size(member)) {
        if (member_size(member) > (size_t)(last - member)) return false;
        if (member[0] == SRE_CATEGORY && member[1] >= CATEGORY_COUNT) return false;
        for (size_t i = 0; member[0] == SRE_BIGCHARSET && i < 256; i++) {
            if (((const uint8_t *)(member + 2))[i] >= member[1]) return false;
        }
    }
    return *last == SRE_FAILURE;
}

static bool bitmap_has(const Word *bitmap, uint32_t index) { return bitmap[index / 32] >> index % 32 & 1; }

static bool member_contains(const Word *member, uint32_t c) {
    switch (member[0]) {
        case SRE_LITERAL: return c == member[1];
        case SRE_CATEGORY: return category_contains(member[1], c);
        case SRE_RANGE: return c >= member[1] && c <= member[2];
        case SRE_RANGE_UNICODE_FOLDED: {
            uint32_t upper = unicode_simple_case(c, CASE_UPPER);
            return (c >= member[1] && c <= member[2]) || (upper >= member[1] && upper <= member[2]);
        }
        case SRE_CHARSET: return c < 256 && bitmap_has(member + 1, c);
        case SRE_BIGCHARSET:
            return c < 0x10000 && bitmap_has(member + 2 + BLOCK_INDEX_WORDS,
                                             ((const uint8_t *)(member + 2))[c >> 8] * 256U + c % 256);
        default: return false;
    }
}

static bool set_has(const Word *member, uint32_t c) {
    bool found = true;
    for (; *member != SRE_FAILURE; member += member_size(member)) {
        if (*member == SRE_NEGATE) found = !found;
        if (member_contains(member, c)) return found;
    }
    return !found;
}

// ---- Classes

size_t class_code_size(const Word *code, const Word *end) {
    if (code >= end) return 0;
    size_t room = (size_t)(end - code);
    switch (without_folding(code[0])) {
        case SRE_ANY:
        case SRE_ANY_ALL: return 1;
        case SRE_LITERAL:
        case SRE_NOT_LITERAL: return room >= 2 ? 2 : 0;
        case SRE_CATEGORY: return room >= 2 && code[1] < CATEGORY_COUNT ? 2 : 0;
        case SRE_IN:
            return room >= 3 && code[1] >= 2 && code[1] < room && set_is_sound(code + 2, code + code[1])
                       ? (size_t)code[1] + 1
                       : 0;
        default: return 0;
    }
}

static bool code_contains(const Word *code, uint32_t c) {
    Folding folding = folding_of(code[0]);
    uint32_t lower = fold_case(c, folding),
             upper = folding == FOLD_LOCALE && c < 256 ? (uint32_t)toupper((int)c) : lower;
    switch (without_folding(code[0])) {
        case SRE_ANY: return c != '\n';
        case SRE_LITERAL: return lower == code[1] || upper == code[1];
        case SRE_NOT_LITERAL: return lower != code[1] && upper != code[1];
        case SRE_CATEGORY: return category_contains(code[1], c);
        case SRE_IN: return set_has(code + 2, lower) || (upper != lower && set_has(code + 2, upper));
        default: return true;
    }
}

bool class_contains(const Class *class, uint32_t c) {
    if (class->category != CATEGORY_COUNT) return category_contains(class->category, c);
    return (class->has_all_wide && c >= 0x80) || code_contains(class->code, c);
}

typedef enum { REACH_ASCII, REACH_UNICODE, REACH_LOCALE } Reach;

// What the members of a class depend on. Within REACH_ASCII all other characters are treated alike.
static Reach member_reach(const Word *member) {
    switch (without_folding(member[0])) {
        case SRE_LITERAL:
        case SRE_NOT_LITERAL: return member[1] >= 0x80;
        case SRE_RANGE: return member[2] >= 0x80;
        case SRE_CHARSET: return (member[5] | member[6] | member[7] | member[8]) != 0;
        case SRE_CATEGORY:
            return (member[1] & ~1U) == CATEGORY_LOCALE_WORD ? REACH_LOCALE
                                                             : member[1] > CATEGORY_LOCALE_WORD;
        case SRE_BIGCHARSET:
        case SRE_RANGE_UNICODE_FOLDED: return REACH_UNICODE;
        default: return REACH_ASCII;
    }
}

static Reach class_reach(const Word *code) {
    if (folding_of(code[0]) == FOLD_LOCALE) return REACH_LOCALE;
    Reach reach = MAX(member_reach(code), folding_of(code[0]) == FOLD_UNICODE ? REACH_UNICODE : REACH_ASCII);
    if (without_folding(code[0]) != SRE_IN) return reach;
    for (const Word *member = code + 2; *member != SRE_FAILURE; member += member_size(member))
        reach = MAX(reach, member_reach(member));
    return reach;
}

void class_init(Class *class, const Word *code, bool is_text) {
    Reach reach = class_reach(code);
    class->code = code;
    class->category =
        code[0] == SRE_IN && code[1] == 4 && code[2] == SRE_CATEGORY ? (uint8_t)code[3] : CATEGORY_COUNT;
    class->has_all_wide = is_text && reach == REACH_ASCII && code_contains(code, 0x80);
    class->only_stop = NO_STOP;
    for (uint32_t byte = 0; byte < 256; byte++) {
        bool is_wide = is_text && byte >= 0x80;
        Verdict verdict = reach == REACH_LOCALE                           ? VERDICT_ASK
                          : !is_wide                                      ? code_contains(code, byte)
                          : reach == REACH_UNICODE || class->has_all_wide ? VERDICT_ASK
                                                                          : VERDICT_NO;
        class->verdicts[byte] = (uint8_t)verdict;
        if (verdict == VERDICT_YES || (is_wide && class->has_all_wide)) continue;
        class->only_stop =
            (int16_t)(verdict == VERDICT_NO && class->only_stop == NO_STOP ? (int)byte : SEVERAL_STOPS);
    }
}
