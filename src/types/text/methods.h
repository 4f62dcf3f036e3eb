// The methods that read the same for str and for bytes. `family` prefixes their names, and `text_of` gives
// the Text of `self`.
#pragma once

#include "model/passes.h"
#include "types/text/text.h"

// Defines a method without parameters, whose result is an expression over `text`.
#define TEXT_METHOD(family, text_of, name, doc, result)                 \
    METHOD(family##_##name, #name, doc) {                               \
        const Text text = text_of(self);                                \
        return before_pass(t, text.span.size) ? (result) : VALUE_ERROR; \
    }

// clang-format off
#define DEFINE_COMMON_TEXT_METHODS(family, text_of)                                                                       \
    TEXT_METHOD(family, text_of, lower, "A copy in lower case.", text_change_case(t, &text, TO_LOWER))                    \
    TEXT_METHOD(family, text_of, upper, "A copy in upper case.", text_change_case(t, &text, TO_UPPER))                    \
    TEXT_METHOD(family, text_of, title, "A copy with each word capitalised.", text_change_case(t, &text, TO_TITLE))       \
    TEXT_METHOD(family, text_of, capitalize, "A copy with one capital, at its start.",                                    \
                text_change_case(t, &text, TO_CAPITALIZED))                                                               \
    TEXT_METHOD(family, text_of, swapcase, "A copy with the cases exchanged.", text_change_case(t, &text, TO_SWAPPED))    \
    TEXT_METHOD(family, text_of, isalpha, "Whether it is one or more letters.",                                           \
                bool_from(text_is_all(&text, UNICODE_ALPHA)))                                                             \
    TEXT_METHOD(family, text_of, isalnum, "Whether it is one or more letters or numerals.",                               \
                bool_from(text_is_all(&text, UNICODE_ALNUM)))                                                             \
    TEXT_METHOD(family, text_of, isdigit, "Whether it is one or more digits.",                                            \
                bool_from(text_is_all(&text, UNICODE_DIGIT)))                                                             \
    TEXT_METHOD(family, text_of, isspace, "Whether it is white space, and not empty.",                                    \
                bool_from(text_is_all(&text, UNICODE_SPACE)))                                                             \
    TEXT_METHOD(family, text_of, islower, "Whether it has cased letters, all in lower case.",                             \
                bool_from(text_has_only_case(&text, UNICODE_LOWER)))                                                      \
    TEXT_METHOD(family, text_of, isupper, "Whether it has cased letters, all in upper case.",                             \
                bool_from(text_has_only_case(&text, UNICODE_UPPER)))                                                      \
    TEXT_METHOD(family, text_of, istitle, "Whether it has words, each capitalised.", bool_from(text_is_title(&text)))     \
    METHOD(family##_splitlines, "splitlines", "The list of its lines.", ARG_OR(Bool, keepends, false)) {                  \
        const Text text = text_of(self);                                                                                  \
        return text_split_lines(t, &text, keepends);                                                                      \
    }                                                                                                                     \
    METHOD(family##_expandtabs, "expandtabs", "A copy with spaces for tabs.", ARG_OR(Int, tabsize, 8)) {                  \
        const Text text = text_of(self);                                                                                  \
        return text_expand_tabs(t, &text, tabsize);                                                                       \
    }                                                                                                                     \
    METHOD(family##_zfill, "zfill", "A copy padded with zeros, after any sign.", POS(Size, width)) {                      \
        const Text text = text_of(self);                                                                                  \
        return text_zero_fill(t, &text, width);                                                                           \
    }

// The methods that both families have, whether defined above or by each.
#define COMMON_TEXT_METHODS(family)                                                                                       \
    &family##_capitalize_method, &family##_center_method, &family##_count_method, &family##_endswith_method,              \
    &family##_expandtabs_method, &family##_find_method, &family##_index_method, &family##_isalnum_method,                 \
    &family##_isalpha_method, &family##_isascii_method, &family##_isdigit_method, &family##_islower_method,               \
    &family##_isspace_method, &family##_istitle_method, &family##_isupper_method, &family##_join_method,                  \
    &family##_ljust_method, &family##_lower_method, &family##_lstrip_method, &family##_maketrans_method,                  \
    &family##_partition_method, &family##_removeprefix_method, &family##_removesuffix_method, &family##_replace_method,   \
    &family##_rfind_method, &family##_rindex_method, &family##_rjust_method, &family##_rpartition_method,                 \
    &family##_rsplit_method, &family##_rstrip_method, &family##_split_method, &family##_splitlines_method,                \
    &family##_startswith_method, &family##_strip_method, &family##_swapcase_method, &family##_title_method,               \
    &family##_translate_method, &family##_upper_method, &family##_zfill_method
// clang-format on

// The range of `find` and its kin.
#define RANGE_PARAMETERS POS_OR(Bound, start, 0), POS_OR(Bound, end, PTRDIFF_MAX)
