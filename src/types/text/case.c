// The classes and cases of text. ASCII and bytes change a block at a time; the rest goes by the Unicode
// tables.
#include "base/scan.h"
#include "types/text/text.h"

enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2, CASE_BIT = 0x20 };

static ALWAYS_INLINE unsigned next_flags(TextKind kind, const char **cursor) {
    uint32_t c = text_next(kind, cursor);
    if (kind_is_str(kind)) return unicode_flags(c);
    if (c >= 0x80) return 0;
    return ascii_is_space(c) ? UNICODE_SPACE : unicode_flags(c) & ~UNICODE_SPACE;
}

static ALWAYS_INLINE bool is_all(TextKind kind, Span span, unsigned classes) {
    for (const char *at = span.data; at < span_end(span);) {
        if (!(next_flags(kind, &at) & classes)) return false;
    }
    return span.size > 0;
}

bool text_is_all(const Text *text, unsigned classes) {
    if (text->kind == TEXT_ASCII) return is_all(TEXT_ASCII, text->span, classes);
    return kind_is_str(text->kind) ? is_all(TEXT_UNICODE, text->span, classes)
                                   : is_all(TEXT_BYTES, text->span, classes);
}

bool text_has_only_case(const Text *text, unsigned wanted) {
    unsigned seen = 0, unwanted = UNICODE_CASED & ~wanted;
    for (const char *at = text->span.data; at < span_end(text->span) && !(seen & unwanted);) {
        seen |= next_flags(text->kind, &at);
    }
    return (seen & UNICODE_CASED) == wanted;
}

bool text_is_title(const Text *text) {
    bool has_cased = false, is_in_word = false;
    for (const char *at = text->span.data; at < span_end(text->span);) {
        unsigned cased = next_flags(text->kind, &at) & UNICODE_CASED;
        if (cased && (cased == UNICODE_LOWER) != is_in_word) return false;
        is_in_word = cased;
        has_cased |= is_in_word;
    }
    return has_cased;
}

// ---- ASCII

// Flips the case of each byte that, with the bits of `ignored` set, is one of the 26 from `first`.
static ALWAYS_INLINE Block flip_block(Block bytes, char first, char ignored) {
    Block probe = bytes | block_of(ignored);
    return bytes ^ ((probe >= block_of(first)) & (probe < block_of((char)(first + 26))) & CASE_BIT);
}

static ALWAYS_INLINE void flip_letters(char *out, Span text, char first, char ignored) {
    if (text.size < BLOCK_SIZE) {
        if (text.size == 0) return;
        Block flipped = flip_block(block_load_some(text.data, text.size), first, ignored);
        copy_bytes(out, (const char *)&flipped, text.size);
        return;
    }
    size_t last = text.size - BLOCK_SIZE;
    for (size_t i = 0; i < last; i += BLOCK_SIZE)
        block_store(out + i, flip_block(block_load(text.data + i), first, ignored));
    block_store(out + last, flip_block(block_load(text.data + last), first, ignored));
}

static ALWAYS_INLINE void change_ascii_case(char *out, Span text, CaseChange change) {
    flip_letters(out, text, change == TO_UPPER || change == TO_SWAPPED ? 'a' : 'A',
                 change == TO_SWAPPED ? CASE_BIT : 0);
    size_t capitals_end = change == TO_TITLE ? text.size : change == TO_CAPITALIZED ? MIN(text.size, 1) : 0;
    bool is_in_word = false;
    for (size_t i = 0; i < capitals_end; i++) {
        bool is_letter = ascii_is_lower((uint8_t)out[i]);
        out[i] = (char)(out[i] ^ (is_letter && !is_in_word ? CASE_BIT : 0));
        is_in_word = is_letter;
    }
}

// ---- Unicode

// A sigma is final after a cased letter and before none, looking past what case ignores.
static bool is_final_sigma(Span text, const char *sigma) {
    unsigned before = UNICODE_CASE_IGNORABLE, after = UNICODE_CASE_IGNORABLE;
    for (const char *at = sigma; at > text.data && before & UNICODE_CASE_IGNORABLE;) {
        before = unicode_flags(utf8_previous(&at));
    }
    for (const char *at = sigma + utf8_encoded_size(CAPITAL_SIGMA);
         at < span_end(text) && after & UNICODE_CASE_IGNORABLE;) {
        after = unicode_flags(utf8_next(&at));
    }
    bool is_after_letter = before & UNICODE_CASED && !(before & UNICODE_CASE_IGNORABLE);
    return is_after_letter && (after & UNICODE_CASE_IGNORABLE || !(after & UNICODE_CASED));
}

// CASE_COUNT means that the character stays as it is.
static ALWAYS_INLINE LetterCase case_for(CaseChange change, unsigned flags, unsigned previous_flags,
                                         bool is_first) {
    switch (change) {
        case TO_LOWER: return CASE_LOWER;
        case TO_UPPER: return CASE_UPPER;
        case TO_FOLDED: return CASE_FOLD;
        case TO_TITLE: return previous_flags & UNICODE_CASED ? CASE_LOWER : CASE_TITLE;
        case TO_CAPITALIZED: return is_first ? CASE_TITLE : CASE_LOWER;
        default: return flags & UNICODE_UPPER ? CASE_LOWER : flags & UNICODE_LOWER ? CASE_UPPER : CASE_COUNT;
    }
}

static Value change_unicode_case(Thread *t, const Text *text, CaseChange change) {
    BUFFER(out, &t->allocator);
    Span span = text->span;
    if (!buffer_reserve(&out, span.size + UTF8_MAX_SIZE)) return VALUE_ERROR;
    unsigned previous_flags = 0;
    for (const char *at = span.data, *end = span_end(span); at < end;) {
        const char *start = at;
        uint32_t c = utf8_next(&at);
        const UnicodeTraits *traits = unicode_traits(c);
        LetterCase wanted = case_for(change, traits->flags, previous_flags, start == span.data);
        previous_flags = traits->flags;
        if (wanted == CASE_COUNT) {
            buffer_append_code_point(&out, c);
        } else if (unlikely(c == CAPITAL_SIGMA) && wanted == CASE_LOWER && is_final_sigma(span, start)) {
            buffer_append_code_point(&out, FINAL_SIGMA);
        } else if (unlikely(traits->flags & UNICODE_SPECIAL_CASE)) {
            unicode_append_case(&out, c, wanted);
        } else {
            buffer_append_code_point(&out, c + (uint32_t)traits->case_delta[wanted]);
        }
    }
    if (!out.failed && span_equals(buffer_span(&out), span)) return text_part(t, text, span);
    return text_from_buffer(t, text->kind, &out);
}

static inline Block starts_other_script(Block bytes, char key) {
    return (bytes < 0) & ~is_ideograph_or_continuation(bytes);
}

// Most text is ASCII letters among characters that stay as they are, or that change within their own bytes.
// VALUE_EMPTY, with no exception, for any other.
static Value change_case_in_place(Thread *t, const Text *text, LetterCase wanted) {
    char *out;
    OWNED Value result = text_allocate(t, text->kind, text->span.size, text_length(text), &out);
    if (!result) return VALUE_ERROR;
    flip_letters(out, text->span, wanted == CASE_UPPER ? 'a' : 'A', 0);
    Scan scan = scan_start(text->span);
    for (const char *at; (at = scan_next(&scan, starts_other_script, 0)) < scan.end;) {
        uint32_t c = utf8_peek(at);
        const UnicodeTraits *traits = unicode_traits(c);
        uint32_t changed = c + (uint32_t)traits->case_delta[wanted];
        if (traits->flags & UNICODE_SPECIAL_CASE || c == CAPITAL_SIGMA) return VALUE_EMPTY;
        if (changed == c) continue;
        if (utf8_encoded_size(changed) != utf8_encoded_size(c)) return VALUE_EMPTY;
        utf8_encode(out + (at - text->span.data), changed);
    }
    return take(&result);
}

static NOINLINE Value change_multibyte_case(Thread *t, const Text *text, CaseChange change) {
    if (change <= TO_FOLDED) {
        Value result = change_case_in_place(t, text,
                                            change == TO_LOWER   ? CASE_LOWER
                                            : change == TO_UPPER ? CASE_UPPER
                                                                 : CASE_FOLD);
        if (result || error_pending(t)) return result;
    }
    return change_unicode_case(t, text, change);
}

Value text_change_case(Thread *t, const Text *text, CaseChange change) {
    if (!text_poll_scan(t, text->span.size)) return VALUE_ERROR;
    if (kind_is_multibyte(text->kind)) return change_multibyte_case(t, text, change);
    if (text->span.size == 1) {
        char changed;
        change_ascii_case(&changed, text->span, change);
        return text_from_span(t, text->kind, (Span){&changed, 1});
    }
    char *out;
    Value result = text_allocate(t, text->kind, text->span.size, text->span.size, &out);
    if (result) change_ascii_case(out, text->span, change);
    return result;
}
