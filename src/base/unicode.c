// Case mappings, identifiers and database records.
#include "base/search.h"
#include "base/unicode_tables.h"

void unicode_append_case(Buffer *out, uint32_t c, LetterCase letter_case) {
    const UnicodeTraits *traits = unicode_traits(c);
    if (unlikely(traits->flags & UNICODE_SPECIAL_CASE)) {
        buffer_append_c(out, unicode_special_cases[traits->special_case][letter_case]);
    } else {
        buffer_append_code_point(out, c + (uint32_t)traits->case_delta[letter_case]);
    }
}

bool unicode_is_identifier(Span text) {
    const char *next = text.data, *end = span_end(text);
    if (next == end || !unicode_is(utf8_next(&next), UNICODE_IDENTIFIER_START)) return false;
    while (next < end) {
        if (!unicode_is(utf8_next(&next), UNICODE_IDENTIFIER_PART)) return false;
    }
    return true;
}

const UnicodeRecord *unicode_record(uint32_t c, UnicodeVersion version) {
    size_t row = version == UNICODE_CURRENT
                     ? unicode_row(unicode_record_blocks, unicode_record_rows, c)
                     : unicode_row(unicode_old_record_blocks, unicode_old_record_rows, c);
    return &unicode_record_table[row];
}
