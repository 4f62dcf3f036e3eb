// The programs that `re/_compiler.py` makes: runs of 32-bit words, numbered as in `re/_constants.py`.
#pragma once

#include "base/common.h"

typedef uint32_t Word;

enum { SRE_MAGIC = 20230612 };
#define UNBOUNDED UINT32_MAX

typedef enum {
    SRE_FAILURE,
    SRE_SUCCESS,
    SRE_ANY,
    SRE_ANY_ALL,
    SRE_ASSERT,
    SRE_ASSERT_NOT,
    SRE_AT,
    SRE_BRANCH,
    SRE_CATEGORY,
    SRE_CHARSET,
    SRE_BIGCHARSET,
    SRE_GROUPREF,
    SRE_GROUPREF_EXISTS,
    SRE_IN,
    SRE_INFO,
    SRE_JUMP,
    SRE_LITERAL,
    SRE_MARK,
    SRE_MAX_UNTIL,
    SRE_MIN_UNTIL,
    SRE_NOT_LITERAL,
    SRE_NEGATE,
    SRE_RANGE,
    SRE_REPEAT,
    SRE_REPEAT_ONE,
    SRE_SUBPATTERN,
    SRE_MIN_REPEAT_ONE,
    SRE_ATOMIC_GROUP,
    SRE_POSSESSIVE_REPEAT,
    SRE_POSSESSIVE_REPEAT_ONE,
    // GROUPREF, IN, LITERAL and NOT_LITERAL again, for each way of ignoring case.
    SRE_FIRST_FOLDED,
    SRE_RANGE_UNICODE_FOLDED = SRE_FIRST_FOLDED + 12,
} SreOperation;

typedef enum { FOLD_NONE, FOLD_ASCII, FOLD_LOCALE, FOLD_UNICODE } Folding;

static inline Folding folding_of(Word operation) {
    return operation < SRE_FIRST_FOLDED || operation >= SRE_RANGE_UNICODE_FOLDED
               ? FOLD_NONE
               : (operation - SRE_FIRST_FOLDED) / 4 + 1;
}

static inline Word without_folding(Word operation) {
    static const Word plain[] = {SRE_GROUPREF, SRE_IN, SRE_LITERAL, SRE_NOT_LITERAL};
    return folding_of(operation) ? plain[(operation - SRE_FIRST_FOLDED) % 4] : operation;
}

typedef enum {
    AT_BEGINNING,
    AT_LINE_START,
    AT_STRING_START,
    AT_BOUNDARY,
    AT_NON_BOUNDARY,
    AT_END,
    AT_LINE_END,
    AT_STRING_END,
    AT_LOCALE_BOUNDARY,
    AT_LOCALE_NON_BOUNDARY,
    AT_UNICODE_BOUNDARY,
    AT_UNICODE_NON_BOUNDARY,
    AT_COUNT
} Anchor;

// Each is followed by its opposite.
typedef enum {
    CATEGORY_DIGIT = 0,
    CATEGORY_SPACE = 2,
    CATEGORY_WORD = 4,
    CATEGORY_LINE_BREAK = 6,
    CATEGORY_LOCALE_WORD = 8,
    CATEGORY_UNICODE_DIGIT = 10,
    CATEGORY_UNICODE_SPACE = 12,
    CATEGORY_UNICODE_WORD = 14,
    CATEGORY_UNICODE_LINE_BREAK = 16,
    CATEGORY_COUNT = 18
} Category;
