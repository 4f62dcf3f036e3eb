// Substring search. A filter tries sixteen places at once by the needle's first and last bytes. Where that
// wastes too many comparisons, the two-way algorithm of Crochemore and Perrin takes over.
#include "base/search.h"

#include "base/matches.h"
#include "base/wide.h"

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

// Likewise for fewer than a block of places, and at least one.
static ALWAYS_INLINE unsigned last_candidates(const char *place, size_t count, Span needle) {
    Block firsts = block_load_some(place, count), lasts = block_load_some(place + needle.size - 1, count);
    return block_mask(is_key(firsts, needle.data[0]) & is_key(lasts, needle.data[needle.size - 1])) &
           first_lanes(count);
}

enum { SHORT_HAYSTACK = 2 * BLOCK_SIZE };

// Likewise for all of a haystack that is short, but no shorter than the needle.
static ALWAYS_INLINE unsigned short_candidates(Span haystack, Span needle) {
    Block first = block_of(needle.data[0]), last = block_of(needle.data[needle.size - 1]);
    Block bytes = block_load_some(haystack.data, haystack.size);
    unsigned firsts = block_mask(bytes == first),
             lasts = block_mask(bytes == last) & first_lanes(haystack.size);
    if (haystack.size > BLOCK_SIZE) {
        size_t offset = haystack.size - BLOCK_SIZE;
        bytes = block_load(haystack.data + offset);
        firsts |= block_mask(bytes == first) << offset;
        lasts |= block_mask(bytes == last) << offset;
    }
    return firsts & lasts >> (needle.size - 1);
}

static ALWAYS_INLINE const char *first_match(const char *block, uint64_t mask, Span needle) {
    for (; mask; mask &= mask - 1) {
        if (same_bytes(block + __builtin_ctzll(mask), needle.data, needle.size))
            return block + __builtin_ctzll(mask);
    }
    return NULL;
}

static ALWAYS_INLINE const char *last_match(const char *block, uint64_t mask, Span needle) {
    for (int bit; mask; mask ^= UINT64_C(1) << bit) {
        bit = 63 - __builtin_clzll(mask);
        if (same_bytes(block + bit, needle.data, needle.size)) return block + bit;
    }
    return NULL;
}

// How many places, of `count` from `place` on or back from it, surely have no match. It may say too few.
#ifdef __x86_64__
enum { STRETCH = 128 };

__attribute__((target("avx2"))) static size_t skip_stretches(const char *place, size_t count, Span needle,
                                                             bool is_backward) {
    __m256i first = _mm256_set1_epi8(needle.data[0]), last = _mm256_set1_epi8(needle.data[needle.size - 1]);
    size_t skipped = 0;
    for (; skipped + STRETCH <= count; skipped += STRETCH) {
        const char *stretch = is_backward ? place - skipped - STRETCH : place + skipped;
        __m256i hits = _mm256_setzero_si256();
#pragma GCC unroll 4
        for (size_t i = 0; i < STRETCH; i += sizeof hits) {
            hits |=
                _mm256_cmpeq_epi8(first, _mm256_loadu_si256((const void *)(stretch + i))) &
                _mm256_cmpeq_epi8(last, _mm256_loadu_si256((const void *)(stretch + i + needle.size - 1)));
        }
        if (_mm256_movemask_epi8(hits)) break;
    }
    return skipped;
}

// It is tried after each stretch in which the narrow filter found no match.
static ALWAYS_INLINE size_t skip_barren(const char *place, size_t count, size_t done, Span needle,
                                        bool is_backward) {
    bool is_due = done % STRETCH == 2 * BLOCK_SIZE && count >= STRETCH && __builtin_cpu_supports("avx2");
    return is_due ? skip_stretches(place, count, needle, is_backward) : 0;
}
#else
static size_t skip_barren(const char *place, size_t count, size_t done, Span needle, bool is_backward) {
    return 0;
}
#endif

#ifdef HAS_WIDE_CODE
enum { WIDE_STRETCH = 4 * WIDE_SIZE };

WIDE static ALWAYS_INLINE bool stretch_has(const char *stretch, __m512i byte) {
    __m512i least = _mm512_loadu_si512(stretch) ^ byte;
#pragma GCC unroll 3
    for (size_t i = WIDE_SIZE; i < WIDE_STRETCH; i += WIDE_SIZE)
        least = _mm512_min_epu8(least, _mm512_loadu_si512(stretch + i) ^ byte);
    return _mm512_testn_epi8_mask(least, least) != 0;
}

// For a short needle. Until its last byte is seen, that is all that it looks for.
WIDE static const char *search_widely(Span haystack, Span needle, size_t places, bool is_backward) {
    __m512i first = _mm512_set1_epi8(needle.data[0]), last = _mm512_set1_epi8(needle.data[needle.size - 1]);
    const char *firsts = haystack.data, *lasts = firsts + needle.size - 1;
    size_t done = 0;
    if (places >= WIDE_STRETCH && !stretch_has(lasts + (is_backward ? places - WIDE_STRETCH : 0), last)) {
        // From here the loads are aligned, which doubles their rate.
        done = WIDE_STRETCH - (is_backward ? -(uintptr_t)(lasts + places) : (uintptr_t)lasts) % WIDE_SIZE;
        while (done + WIDE_STRETCH <= places &&
               !stretch_has(lasts + (is_backward ? places - done - WIDE_STRETCH : done), last))
            done += WIDE_STRETCH;
        if (done + WIDE_STRETCH > places &&
            !stretch_has(lasts + (is_backward ? 0 : places - WIDE_STRETCH), last))
            return NULL;
    }
    for (; done < places; done += WIDE_SIZE) {
        size_t at = is_backward ? places - MIN(places, done + WIDE_SIZE) : done;
        uint64_t lanes = wide_lanes(places - done);
        uint64_t mask = _mm512_mask_cmpeq_epi8_mask(
            _mm512_mask_cmpeq_epi8_mask(lanes, wide_load(firsts + at, lanes), first),
            wide_load(lasts + at, lanes), last);
        if (likely(!mask)) continue;
        const char *match =
            is_backward ? last_match(firsts + at, mask, needle) : first_match(firsts + at, mask, needle);
        if (match) return match;
    }
    return NULL;
}
#endif

// Comparing a short needle takes constant time, so only long ones can waste enough to matter.
static ALWAYS_INLINE bool is_wasteful(size_t *misses, unsigned mask, Span needle, size_t progress) {
    return needle.size > BLOCK_SIZE &&
           (*misses += (size_t)__builtin_popcount(mask)) > 4 + 16 * progress / needle.size;
}

static NOINLINE const char *search_blocks_forward(Span haystack, Span needle, size_t places) {
#ifdef HAS_WIDE_CODE
    if (needle.size <= BLOCK_SIZE && has_wide_vectors())
        return search_widely(haystack, needle, places, false);
#endif
    size_t misses = 0, i = 0;
    Block first = block_of(needle.data[0]), last = block_of(needle.data[needle.size - 1]);
    while (i + BLOCK_SIZE <= places) {
        unsigned mask = candidates(haystack.data + i, needle, first, last);
        if (unlikely(mask)) {
            const char *match = first_match(haystack.data + i, mask, needle);
            if (match) return match;
            if (is_wasteful(&misses, mask, needle, i)) {
                ptrdiff_t found = two_way(forwards(span_after(haystack, i)), forwards(needle));
                return found < 0 ? NULL : haystack.data + i + found;
            }
        }
        i += BLOCK_SIZE;
        i += skip_barren(haystack.data + i, places - i, i, needle, false);
    }
    return i < places ? first_match(haystack.data + i, last_candidates(haystack.data + i, places - i, needle),
                                    needle)
                      : NULL;
}

const char *search_forward_slowly(Span haystack, Span needle) {
    if (needle.size > haystack.size) return NULL;
    if (needle.size == 0) return haystack.data;
    size_t places = haystack.size - needle.size + 1;
    if (haystack.size > SHORT_HAYSTACK) return search_blocks_forward(haystack, needle, places);
    return first_match(haystack.data, short_candidates(haystack, needle), needle);
}

static NOINLINE const char *search_blocks_backward(Span haystack, Span needle, size_t places) {
#ifdef HAS_WIDE_CODE
    if (needle.size <= BLOCK_SIZE && has_wide_vectors()) return search_widely(haystack, needle, places, true);
#endif
    size_t misses = 0, left = places;
    while (left >= BLOCK_SIZE) {
        left -= BLOCK_SIZE;
        unsigned mask = candidates(haystack.data + left, needle, block_of(needle.data[0]),
                                   block_of(needle.data[needle.size - 1]));
        if (unlikely(mask)) {
            const char *match = last_match(haystack.data + left, mask, needle);
            if (match) return match;
            if (is_wasteful(&misses, mask, needle, places - left)) {
                ptrdiff_t found =
                    two_way(backwards((Span){haystack.data, left + needle.size - 1}), backwards(needle));
                return found < 0 ? NULL : haystack.data + left - 1 - found;
            }
        }
        left -= skip_barren(haystack.data + left, left, places - left, needle, true);
    }
    return left > 0 ? last_match(haystack.data, last_candidates(haystack.data, left, needle), needle) : NULL;
}

const char *search_backward(Span haystack, Span needle) {
    if (needle.size > haystack.size) return NULL;
    if (needle.size == 0) return span_end(haystack);
    if (needle.size == 1) return memrchr(haystack.data, needle.data[0], haystack.size);
    size_t places = haystack.size - needle.size + 1;
    if (haystack.size > SHORT_HAYSTACK) return search_blocks_backward(haystack, needle, places);
    return last_match(haystack.data, short_candidates(haystack, needle), needle);
}

size_t search_count(Span haystack, Span needle, size_t limit) {
    if (needle.size == 1 && limit >= haystack.size) return scan_count(haystack, is_key, needle.data[0]);
    size_t count = 0;
    for (Matches matches = matches_start(haystack, needle); count < limit && matches_next(&matches);) count++;
    return count;
}
