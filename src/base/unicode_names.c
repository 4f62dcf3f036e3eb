// The names of code points, in both directions.
#include <stdio.h>
#include <stdlib.h>

#include "base/search.h"
#include "base/unicode_tables.h"

enum { NAME_CAPACITY = 128 };  // The generator checks that every name fits.

static const char lead_names[LEAD_COUNT][4] = {"G",  "GG", "N", "D",  "DD", "R", "M", "B", "BB", "S",
                                               "SS", "",   "J", "JJ", "C",  "K", "T", "P", "H"};
static const char vowel_names[VOWEL_COUNT][4] = {"A",   "AE", "YA", "YAE", "EO", "E",  "YEO",
                                                 "YE",  "O",  "WA", "WAE", "OE", "YO", "U",
                                                 "WEO", "WE", "WI", "YU",  "EU", "YI", "I"};
static const char tail_names[TAIL_COUNT][4] = {"",   "G",  "GG", "GS", "N",  "NJ", "NH", "D", "L",  "LG",
                                               "LM", "LB", "LS", "LT", "LP", "LH", "M",  "B", "BS", "S",
                                               "SS", "NG", "J",  "C",  "K",  "T",  "P",  "H"};
#define SYLLABLE_PREFIX "HANGUL SYLLABLE "

static void spell_listed_name(size_t index, char name[NAME_CAPACITY]) {
    for (const uint16_t *word = &unicode_name_words[unicode_name_starts[index]];; word++) {
        const uint32_t *bounds = &unicode_word_starts[*word & ~LAST_WORD];
        name = copy_bytes(name, unicode_word_text + bounds[0], bounds[1] - bounds[0]);
        if (*word & LAST_WORD) break;
        *name++ = ' ';
    }
    *name = '\0';
}

static bool spell_name(uint32_t c, char name[NAME_CAPACITY]) {
    if (is_syllable(c)) {
        Syllable parts = syllable_parts(c);
        return snprintf(name, NAME_CAPACITY, SYLLABLE_PREFIX "%.3s%.3s%.3s", lead_names[parts.lead],
                        vowel_names[parts.vowel], tail_names[parts.tail]) > 0;
    }
    for (size_t i = 0; i < unicode_numbered_names_count; i++) {
        const NumberedNames *range = &unicode_numbered_names[i];
        if (c < range->first || c > range->last) continue;
        return snprintf(name, NAME_CAPACITY, "%s%04X", range->prefix, c) > 0;
    }
    const uint32_t *found =
        bsearch(&c, unicode_name_code_points, unicode_name_code_points_count, sizeof c, order_by_code_point);
    if (found) spell_listed_name((size_t)(found - unicode_name_code_points), name);
    return found != NULL;
}

bool unicode_append_name(Buffer *out, uint32_t c) {
    char name[NAME_CAPACITY];
    if (!spell_name(c, name)) return false;
    buffer_append_c(out, name);
    return true;
}

// Takes the longest of `names` off the front of `*text`, and returns its index; 0 if none is there.
static uint32_t read_jamo(const char **text, const char names[][4], uint32_t count) {
    uint32_t best = 0;
    size_t best_size = 0;
    for (uint32_t i = 0; i < count; i++) {
        size_t size = strlen(names[i]);
        if (size < best_size || strncmp(*text, names[i], size) != 0) continue;
        best = i;
        best_size = size;
    }
    *text += best_size;
    return best;
}

// The one code point that could have this name by rule.
static uint32_t guess_by_rule(const char *name) {
    if (span_starts_with(span_from_c(name), SPAN(SYLLABLE_PREFIX))) {
        name += strlen(SYLLABLE_PREFIX);
        Syllable parts;
        parts.lead = read_jamo(&name, lead_names, LEAD_COUNT);
        parts.vowel = read_jamo(&name, vowel_names, VOWEL_COUNT);
        parts.tail = read_jamo(&name, tail_names, TAIL_COUNT);
        return syllable_from(parts);
    }
    const char *hyphen = strrchr(name, '-');
    unsigned long number = hyphen ? strtoul(hyphen + 1, NULL, 16) : 0;
    return number <= MAX_CODE_POINT ? (uint32_t)number : 0;
}

static int order_by_name(const void *wanted, const void *row) {
    char name[NAME_CAPACITY];
    spell_listed_name(*(const uint16_t *)row, name);
    return strcmp(wanted, name);
}

// Gives a made-up code point for an alias or a named sequence.
static bool find_name(Span text, uint32_t *c) {
    char wanted[NAME_CAPACITY], name[NAME_CAPACITY];
    if (text.size >= NAME_CAPACITY || memchr(text.data, '\0', text.size)) return false;
    for (size_t i = 0; i < text.size; i++) wanted[i] = (char)ascii_to_upper((uint8_t)text.data[i]);
    wanted[text.size] = '\0';
    const uint16_t *found =
        bsearch(wanted, unicode_names_in_order, unicode_name_code_points_count, sizeof *found, order_by_name);
    *c = found ? unicode_name_code_points[*found] : guess_by_rule(wanted);
    return found || (spell_name(*c, name) && strcmp(name, wanted) == 0);
}

bool unicode_lookup(Span name, uint32_t *c) {
    if (!find_name(name, c)) return false;
    if (*c < FIRST_ALIAS) return true;
    const char *text = unicode_alias_texts[*c - FIRST_ALIAS];
    *c = utf8_next(&text);
    return *text == '\0';
}

bool unicode_append_named_sequence(Buffer *out, Span name) {
    uint32_t c;
    if (!find_name(name, &c) || c < FIRST_ALIAS) return false;
    Span text = span_from_c(unicode_alias_texts[c - FIRST_ALIAS]);
    if (utf8_length(text) < 2) return false;
    buffer_append_span(out, text);
    return true;
}
