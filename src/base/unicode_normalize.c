// The four normal forms of Unicode Standard Annex 15: decompose, put marks in order, and perhaps compose.
#include <stdlib.h>

#include "base/scan.h"
#include "base/search.h"
#include "base/unicode_tables.h"

// While it is worked on, text is an array of these: a code point, with its combining class in the top byte.
typedef uint32_t Unit;
enum { CLASS_SHIFT = 24, CLASS_COUNT = 256, SHORT_RUN = 16, STEPS_PER_POLL = 4096 };

static uint32_t unit_code_point(Unit unit) { return unit & ((1U << CLASS_SHIFT) - 1); }
static uint32_t unit_class(Unit unit) { return unit >> CLASS_SHIFT; }
static bool is_compatibility_form(NormalForm form) { return form == FORM_NFKC || form == FORM_NFKD; }

static void append_unit(Buffer *units, uint32_t c) {
    Unit unit = c | (Unit)unicode_record(c, UNICODE_CURRENT)->combining << CLASS_SHIFT;
    buffer_append(units, &unit, sizeof unit);
}

bool unicode_is_surely_normal(Span text, NormalForm form) {
    uint8_t last_class = 0;
    for (const char *next = text.data + ascii_prefix_size(text); next < span_end(text);) {
        const UnicodeRecord *record = unicode_record(utf8_next(&next), UNICODE_CURRENT);
        if (!(record->stable >> form & 1) || (record->combining && record->combining < last_class))
            return false;
        last_class = record->combining;
    }
    return true;
}

static const Decomposition *find_decomposition(uint32_t c) {
    if (unicode_record(c, UNICODE_CURRENT)->stable >> FORM_NFKD & 1) return NULL;
    return bsearch(&c, unicode_decompositions, unicode_decompositions_count, sizeof(Decomposition),
                   order_by_code_point);
}

static uint32_t before_corrections(uint32_t c) {
    for (size_t i = 0; i < unicode_old_decompositions_count; i++) {
        if (unicode_old_decompositions[i][0] == c) return unicode_old_decompositions[i][1];
    }
    return c;
}

// The tables nest only a few levels deep.
static void decompose(Buffer *units, uint32_t c, NormalForm form, UnicodeVersion version) {
    if (is_syllable(c)) {
        Syllable parts = syllable_parts(c);
        append_unit(units, FIRST_LEAD + parts.lead);
        append_unit(units, FIRST_VOWEL + parts.vowel);
        if (parts.tail) append_unit(units, NO_TAIL + parts.tail);
        return;
    }
    if (version == UNICODE_3_2) c = before_corrections(c);
    const Decomposition *found = find_decomposition(c);
    if (!found || (found->tag && !is_compatibility_form(form)) ||
        (version == UNICODE_3_2 && !unicode_is_assigned(c, version))) {
        append_unit(units, c);
        return;
    }
    for (size_t i = 0; i < found->count; i++)
        decompose(units, unicode_decomposed[found->start + i], form, version);
}

static void sort_few_marks(Unit *marks, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Unit mark = marks[i];
        size_t j = i;
        for (; j > 0 && unit_class(marks[j - 1]) > unit_class(mark); j--) marks[j] = marks[j - 1];
        marks[j] = mark;
    }
}

// By counting, so that a long run of marks takes linear time.
static bool sort_many_marks(Allocator *allocator, Unit *marks, size_t count) {
    BUFFER(copy, allocator);
    buffer_append(&copy, marks, count * sizeof(Unit));
    if (copy.failed) return false;
    const Unit *unsorted = (const Unit *)copy.data;
    size_t starts[CLASS_COUNT + 1] = {0};
    for (size_t i = 0; i < count; i++) starts[unit_class(unsorted[i]) + 1]++;
    for (size_t i = 1; i < CLASS_COUNT; i++) starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++) marks[starts[unit_class(unsorted[i])]++] = unsorted[i];
    return true;
}

static bool order_marks(Allocator *allocator, Unit *units, size_t count) {
    for (size_t start = 0, end = 0; start < count; start = ++end) {
        while (end < count && unit_class(units[end])) end++;
        if (end - start <= SHORT_RUN) {
            sort_few_marks(units + start, end - start);
        } else if (!sort_many_marks(allocator, units + start, end - start)) {
            return false;
        }
    }
    return true;
}

static int order_compositions(const void *left, const void *right) {
    const Composition *a = left, *b = right;
    return a->first != b->first ? (int)a->first - (int)b->first : (int)a->second - (int)b->second;
}

// 0 if the two do not compose.
static uint32_t composite_of(uint32_t first, uint32_t second, UnicodeVersion version) {
    if (second < 0x80 || unicode_record(second, UNICODE_CURRENT)->stable >> FORM_NFC & 1) return 0;
    if (first - FIRST_LEAD < LEAD_COUNT && second - FIRST_VOWEL < VOWEL_COUNT) {
        return syllable_from((Syllable){first - FIRST_LEAD, second - FIRST_VOWEL, 0});
    }
    if (is_syllable(first) && !syllable_parts(first).tail && second - NO_TAIL - 1 < TAIL_COUNT - 1) {
        return first + second - NO_TAIL;
    }
    const Composition *found = bsearch(&(Composition){first, second, 0}, unicode_compositions,
                                       unicode_compositions_count, sizeof(Composition), order_compositions);
    return found && unicode_is_assigned(found->composite, version) ? found->composite : 0;
}

// Works in place, and returns how many units are left.
static size_t compose(Unit *units, size_t count, UnicodeVersion version) {
    Unit *starter = NULL, *out = units;
    for (size_t i = 0; i < count; i++) {
        Unit unit = units[i];
        bool is_unblocked = starter && (out - 1 == starter || unit_class(out[-1]) < unit_class(unit));
        uint32_t composite = is_unblocked ? composite_of(*starter, unit_code_point(unit), version) : 0;
        if (composite) {
            *starter = composite;
            continue;
        }
        if (unit_class(unit) == 0) starter = out;
        *out++ = unit;
    }
    return (size_t)(out - units);
}

static bool append_units(Buffer *out, const Buffer *work, NormalForm form, UnicodeVersion version) {
    Unit *units = (Unit *)work->data;
    size_t count = work->size / sizeof(Unit);
    if (work->failed || !order_marks(out->allocator, units, count)) return false;
    if (form == FORM_NFC || form == FORM_NFKC) count = compose(units, count, version);
    for (size_t i = 0; i < count; i++) buffer_append_code_point(out, unit_code_point(units[i]));
    return true;
}

static inline Block is_beyond_ascii(Block bytes, char key) { return bytes; }

// An ASCII character never changes or joins what is before it, so only the last of a run needs any work.
bool unicode_normalize(Buffer *out, Span text, NormalForm form, UnicodeVersion version) {
    Allocator *allocator = out->allocator;
    BUFFER(work, allocator);
    size_t steps = 0;
    for (const char *next = text.data, *end = span_end(text); next < end && !out->failed;) {
        Scan scan = scan_start(span_between(next, end));
        Span run = span_between(next, scan_next(&scan, is_beyond_ascii, 0));
        next += run.size;
        work.size = 0;
        if (run.size > 0) buffer_append(&work, &(Unit){(uint8_t)run.data[--run.size]}, sizeof(Unit));
        buffer_append_span(out, run);
        while (next < end && (uint8_t)*next >= 0x80 && !work.failed) {
            if (++steps % STEPS_PER_POLL == 0 && !allocator->poll(allocator)) return false;
            decompose(&work, utf8_next(&next), form, version);
        }
        if (!append_units(out, &work, form, version)) return false;
    }
    return !out->failed;
}

void unicode_append_decomposition(Buffer *out, uint32_t c) {
    if (is_syllable(c)) {
        Syllable parts = syllable_parts(c);
        buffer_printf(out, "%04X %04X", FIRST_LEAD + parts.lead, FIRST_VOWEL + parts.vowel);
        if (parts.tail) buffer_printf(out, " %04X", NO_TAIL + parts.tail);
        return;
    }
    const Decomposition *found = find_decomposition(c);
    if (!found) return;
    buffer_append_c(out, unicode_decomposition_tags[found->tag]);
    for (size_t i = 0; i < found->count; i++) {
        buffer_printf(out, "%s%04X", i > 0 || found->tag ? " " : "", unicode_decomposed[found->start + i]);
    }
}
