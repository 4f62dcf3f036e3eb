// Latin-1 and UTF-16 in bulk. The wide forms work out every lane's result, and then pack the lanes that
// count.
#include "base/transcode.h"

#include "base/scan.h"
#include "base/search.h"
#include "base/utf8.h"
#include "base/wide.h"

#ifdef HAS_WIDE_CODE
#define BYTES(value) _mm512_set1_epi8((char)(value))
#define WORDS(value) _mm512_set1_epi16((short)(value))

WIDE static size_t count_high_bytes_widely(Span bytes) {
    size_t count = 0, i = 0;
    for (; i + WIDE_SIZE <= bytes.size; i += WIDE_SIZE)
        count += (size_t)__builtin_popcountll(_mm512_movepi8_mask(_mm512_loadu_si512(bytes.data + i)));
    return count + (size_t)__builtin_popcountll(
                       _mm512_movepi8_mask(wide_load(bytes.data + i, wide_lanes(bytes.size - i))));
}

// Up to 32 bytes, each in a lane of 16 bits.
WIDE static ALWAYS_INLINE __m512i load_as_words(const char *at, size_t size) {
    return _mm512_cvtepu8_epi16(size == WIDE_SIZE / 2
                                    ? _mm256_loadu_si256((const void *)at)
                                    : _mm256_maskz_loadu_epi8((__mmask32)wide_lanes(size), at));
}

WIDE static ALWAYS_INLINE char *widen_latin1(char *out, const char *at, size_t size, bool has_room) {
    __m512i words = load_as_words(at, size);
    __m512i pairs =
        _mm512_srli_epi16(words, 6) | (_mm512_slli_epi16(words, 8) & WORDS(0x3F00)) | WORDS(0x80C0);
    __m512i sequences = _mm512_mask_mov_epi16(words, _mm512_cmpgt_epi16_mask(words, WORDS(0x7F)), pairs);
    uint64_t chosen = _mm512_movepi8_mask(sequences | WORDS(0x80));
    return has_room ? wide_pack_loosely(out, sequences, chosen)
                    : wide_pack(out, sequences, chosen & wide_lanes(2 * size));
}

WIDE static void latin1_to_utf8_widely(char *out, Span bytes) {
    enum { STRIDE = WIDE_SIZE / 2 };
    size_t i = 0;
    for (; i + WIDE_SIZE <= bytes.size; i += STRIDE) out = widen_latin1(out, bytes.data + i, STRIDE, true);
    for (; i < bytes.size; i += STRIDE)
        out = widen_latin1(out, bytes.data + i, MIN(bytes.size - i, (size_t)STRIDE), false);
}

// A lead of C2 leaves its second byte as it is, and C3 adds 0x40 to it.
WIDE static bool utf8_to_latin1_widely(char *out, Span text) {
    uint64_t carry = 0;
    for (size_t i = 0; i < text.size; i += WIDE_SIZE) {
        uint64_t lanes = wide_lanes(text.size - i);
        __m512i bytes = wide_load(text.data + i, lanes);
        if (_mm512_cmpgt_epu8_mask(bytes, BYTES(0xC3))) return false;
        uint64_t upper_leads = _mm512_cmpeq_epi8_mask(bytes, BYTES(0xC3));
        __m512i results = _mm512_mask_add_epi8(bytes, upper_leads << 1 | carry, bytes, BYTES(0x40));
        out = wide_pack(out, results, _mm512_mask_cmplt_epu8_mask(lanes, bytes, BYTES(0xC0)));
        carry = upper_leads >> 63;
    }
    return true;
}

WIDE static size_t utf8_to_utf16_widely(char **place, Span text) {
    enum { STRIDE = WIDE_SIZE / 2 };
    char *out = *place;
    size_t i = 0;
    for (; i + STRIDE + 2 <= text.size; i += STRIDE) {
        __m512i first = load_as_words(text.data + i, STRIDE);
        if (_mm512_cmpgt_epi16_mask(first, WORDS(0xEF))) break;
        __m512i two = _mm512_slli_epi16(first & WORDS(0x1F), 6) |
                      (load_as_words(text.data + i + 1, STRIDE) & WORDS(0x3F));
        __m512i three = _mm512_slli_epi16(two, 6) | (load_as_words(text.data + i + 2, STRIDE) & WORDS(0x3F));
        __m512i units = _mm512_mask_mov_epi16(first, _mm512_cmpgt_epi16_mask(first, WORDS(0xBF)), two);
        units = _mm512_mask_mov_epi16(units, _mm512_cmpgt_epi16_mask(first, WORDS(0xDF)), three);
        __mmask32 starts = _mm512_cmpneq_epi16_mask(first & WORDS(0xC0), WORDS(0x80));
        size_t count = (size_t)__builtin_popcount(starts);
        _mm512_mask_storeu_epi16(out, (__mmask32)wide_lanes(count),
                                 _mm512_maskz_compress_epi16(starts, units));
        out += 2 * count;
    }
    while (i < text.size && utf8_is_continuation(text.data[i])) i++;
    *place = out;
    return i;
}

WIDE static size_t utf16_to_utf8_widely(char **place, Span bytes) {
    enum { STRIDE = WIDE_SIZE / 2 };
#define LANES(value) _mm512_set1_epi32(value)
    char *out = *place;
    size_t i = 0;
    for (; i + STRIDE <= bytes.size; i += STRIDE) {
        __m512i units = _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)(bytes.data + i)));
        if (_mm512_cmpeq_epi32_mask(units & LANES(0xF800), LANES(0xD800))) break;
        __m512i low = units & LANES(0x3F), middle = _mm512_srli_epi32(units, 6) & LANES(0x3F);
        __m512i tail = middle | _mm512_slli_epi32(low, 8);
        __m512i three = _mm512_srli_epi32(units, 12) | _mm512_slli_epi32(tail, 8) | LANES(0x8080E0);
        __m512i sequences =
            _mm512_mask_mov_epi32(units, _mm512_cmpgt_epi32_mask(units, LANES(0x7F)), tail | LANES(0x80C0));
        sequences = _mm512_mask_mov_epi32(sequences, _mm512_cmpgt_epi32_mask(units, LANES(0x7FF)), three);
        out = wide_pack(out, sequences, _mm512_movepi8_mask(sequences | LANES(0x80)));
    }
    *place = out;
    return i;
}
#endif

static inline Block is_high(Block bytes, char key) { return bytes < 0; }

size_t latin1_size_as_utf8(Span bytes) {
#ifdef HAS_WIDE_CODE
    if (bytes.size > BLOCK_SIZE && has_wide_vectors()) return bytes.size + count_high_bytes_widely(bytes);
#endif
    return bytes.size + scan_count(bytes, is_high, 0);
}

void latin1_to_utf8(char *out, Span bytes) {
#ifdef HAS_WIDE_CODE
    if (bytes.size > BLOCK_SIZE && has_wide_vectors()) return latin1_to_utf8_widely(out, bytes);
#endif
    const char *at = bytes.data, *high;
    for (Scan scan = scan_start(bytes); (high = scan_next(&scan, is_high, 0)) < scan.end; at = high + 1) {
        out = copy_bytes(out, at, (size_t)(high - at));
        *out++ = (char)(0xC0 | (uint8_t)*high >> 6);
        *out++ = (char)(*high & 0xBF);
    }
    copy_bytes(out, at, (size_t)(span_end(bytes) - at));
}

static inline Block is_lead(Block bytes, char key) { return (bytes >= block_of('\xC0')) & (bytes < 0); }

bool utf8_to_latin1(char *out, Span text) {
#ifdef HAS_WIDE_CODE
    if (text.size > BLOCK_SIZE && has_wide_vectors()) return utf8_to_latin1_widely(out, text);
#endif
    const char *at = text.data, *lead;
    for (Scan scan = scan_start(text); (lead = scan_next(&scan, is_lead, 0)) < scan.end; at = lead + 2) {
        if ((uint8_t)*lead > 0xC3) return false;
        out = copy_bytes(out, at, (size_t)(lead - at));
        *out++ = (char)((uint8_t)lead[0] << 6 | (lead[1] & 0x3F));
    }
    copy_bytes(out, at, (size_t)(span_end(text) - at));
    return true;
}

size_t utf8_to_utf16(char **out, Span text) {
    const char *at = text.data;
#ifdef HAS_WIDE_CODE
    if (text.size > WIDE_SIZE && has_wide_vectors()) at += utf8_to_utf16_widely(out, text);
#endif
    char *next = *out;
    for (; at < span_end(text) && (uint8_t)*at < 0xF0; next += sizeof(uint16_t)) {
        uint16_t unit = (uint16_t)utf8_next(&at);
        memcpy(next, &unit, sizeof unit);
    }
    *out = next;
    return (size_t)(at - text.data);
}

size_t utf16_to_utf8(char **out, Span bytes) {
    size_t i = 0;
#ifdef HAS_WIDE_CODE
    if (bytes.size > WIDE_SIZE && has_wide_vectors()) i = utf16_to_utf8_widely(out, bytes);
#endif
    char *next = *out;
    for (uint16_t unit; i + sizeof unit <= bytes.size; i += sizeof unit) {
        memcpy(&unit, bytes.data + i, sizeof unit);
        if (is_surrogate(unit)) break;
        next += utf8_encode(next, unit);
    }
    *out = next;
    return i;
}
