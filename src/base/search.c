// Substring search. A filter tries sixteen places at once by the needle's first and last bytes. Where that
// wastes too many comparisons, the two-way algorithm of Crochemore and Perrin takes over.
#include "base/search.h"

// Bytes read forwards or backwards, so that one algorithm serves both directions.
typedef struct Strand {
    const char *first;
    ptrdiff_t step, size;
} Strand;

static Strand forwards(Span span) { return (Strand){span.data, 1, (ptrdiff_t)span.size}; }
static Strand backwards(Span span) { return (Strand){span_end(span) - 1, -1, (ptrdiff_t)span.size}; }
static uint8_t byte_at(Strand strand, ptrdiff_t i) { return (uint8_t)strand.first[i * strand.step]; }

typedef struct Suffix {
    ptrdiff_t start, period;
} Suffix;

// The greatest suffix under the usual order of bytes (`sign` 1) or its opposite (-1).
static Suffix greatest_suffix(Strand needle, int sign) {
    Suffix best = {0, 1};
    for (ptrdiff_t rival = 1, matched = 0; rival + matched < needle.size;) {
        int order = sign * (byte_at(needle, rival + matched) - byte_at(needle, best.start + matched));
        if (order > 0) {
            best = (Suffix){rival++, 1};
        } else if (order < 0) {
            rival += matched + 1;
            best.period = rival - best.start;
        } else if (++matched == best.period) {
            rival += matched;
        } else {
            continue;
        }
        matched = 0;
    }
    return best;
}

// How far along `haystack` the first match is, or -1.
static NOINLINE ptrdiff_t two_way(Strand haystack, Strand needle) {
    Suffix up = greatest_suffix(needle, 1), down = greatest_suffix(needle, -1);
    Suffix right = up.start > down.start ? up : down;
    bool periodic = true;
    for (ptrdiff_t i = 0; periodic && i < right.start; i++) {
        periodic = byte_at(needle, i) == byte_at(needle, i + right.period);
    }
    ptrdiff_t shift = periodic ? right.period : MAX(right.start, needle.size - right.start) + 1;
    ptrdiff_t known = 0;  // How much of the needle's start is sure to match.
    for (ptrdiff_t at = 0; at + needle.size <= haystack.size;) {
        ptrdiff_t i = MAX(right.start, known);
        while (i < needle.size && byte_at(needle, i) == byte_at(haystack, at + i)) i++;
        if (i < needle.size) {
            at += i - right.start + 1;
            known = 0;
            continue;
        }
        i = right.start;
        while (i > known && byte_at(needle, i - 1) == byte_at(haystack, at + i - 1)) i--;
        if (i <= known) return at;
        at += shift;
        known = periodic ? needle.size - shift : 0;
    }
    return -1;
}

// Bit i is set if a match may start at `place + i`.
static ALWAYS_INLINE unsigned candidates(const char *place, Span needle, Block first, Block last) {
    return block_mask((block_load(place) == first) & (block_load(place + needle.size - 1) == last));
}

static ALWAYS_INLINE bool matches_at(const char *place, Span needle) {
    return place[0] == needle.data[0] && same_bytes(place, needle.data, needle.size);
}

// Comparing a short needle takes constant time, so only long ones can waste enough to matter.
static bool is_wasteful(size_t misses, Span needle, size_t progress) {
    return needle.size > BLOCK_SIZE && misses > 4 + 16 * progress / needle.size;
}

const char *search_forward_slowly(Span haystack, Span needle) {
    if (needle.size > haystack.size) return NULL;
    if (needle.size == 0) return haystack.data;
    size_t places = haystack.size - needle.size + 1, misses = 0, i = 0;
    Block first = block_of(needle.data[0]), last = block_of(needle.data[needle.size - 1]);
    for (; i + BLOCK_SIZE <= places; i += BLOCK_SIZE) {
        unsigned mask = candidates(haystack.data + i, needle, first, last);
        if (likely(!mask)) continue;
        for (; mask; mask &= mask - 1, misses++) {
            const char *place = haystack.data + i + __builtin_ctz(mask);
            if (same_bytes(place, needle.data, needle.size)) return place;
        }
        if (is_wasteful(misses, needle, i)) {
            ptrdiff_t found = two_way(forwards(span_after(haystack, i)), forwards(needle));
            return found < 0 ? NULL : haystack.data + i + found;
        }
    }
    for (; i < places; i++) {
        if (matches_at(haystack.data + i, needle)) return haystack.data + i;
    }
    return NULL;
}

const char *search_backward(Span haystack, Span needle) {
    if (needle.size > haystack.size) return NULL;
    if (needle.size == 0) return span_end(haystack);
    if (needle.size == 1) return memrchr(haystack.data, needle.data[0], haystack.size);
    size_t places = haystack.size - needle.size + 1, misses = 0, left = places;
    Block first = block_of(needle.data[0]), last = block_of(needle.data[needle.size - 1]);
    for (; left >= BLOCK_SIZE; left -= BLOCK_SIZE) {
        const char *block = haystack.data + left - BLOCK_SIZE;
        unsigned mask = candidates(block, needle, first, last);
        if (likely(!mask)) continue;
        for (; mask; misses++) {
            int bit = 31 - __builtin_clz(mask);
            if (same_bytes(block + bit, needle.data, needle.size)) return block + bit;
            mask ^= 1U << bit;
        }
        if (is_wasteful(misses, needle, places - left)) {
            ptrdiff_t found =
                two_way(backwards((Span){haystack.data, left + needle.size - 1}), backwards(needle));
            return found < 0 ? NULL : haystack.data + left - 1 - found;
        }
    }
    while (left-- > 0) {
        if (matches_at(haystack.data + left, needle)) return haystack.data + left;
    }
    return NULL;
}

static size_t count_byte(Span haystack, char byte) {
    size_t count = 0, i = 0;
    for (; i + BLOCK_SIZE <= haystack.size; i += BLOCK_SIZE) {
        count += block_count(block_load(haystack.data + i) == block_of(byte));
    }
    for (; i < haystack.size; i++) count += haystack.data[i] == byte;
    return count;
}

size_t search_count(Span haystack, Span needle, size_t limit) {
    if (needle.size == 1 && limit >= haystack.size) return count_byte(haystack, needle.data[0]);
    size_t count = 0;
    for (const char *match; count < limit && (match = search_forward(haystack, needle)); count++) {
        haystack = span_between(match + needle.size, span_end(haystack));
    }
    return count;
}
