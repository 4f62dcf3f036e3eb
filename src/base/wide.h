// Sixty-four bytes at a time, on the processors that have AVX-512 with VBMI2.
//
// A WIDE function runs only if `has_wide_vectors()`, and only ever stands in for portable code beside it.
#pragma once

#include "base/common.h"

#ifdef __x86_64__
#include <immintrin.h>

#define HAS_WIDE_CODE
#define WIDE __attribute__((target("avx512f,avx512bw,avx512vl,avx512vbmi2,bmi,bmi2,lzcnt,popcnt")))

enum { WIDE_SIZE = 64 };

static inline bool has_wide_vectors(void) {
    return __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("bmi2");
}

// A mask of the first `count` lanes, or of all.
WIDE static ALWAYS_INLINE uint64_t wide_lanes(size_t count) {
    return _bzhi_u64(UINT64_MAX, (unsigned)MIN(count, (size_t)WIDE_SIZE));
}

// The other lanes are zero, and their memory is not touched.
WIDE static ALWAYS_INLINE __m512i wide_load(const char *at, uint64_t lanes) {
    return _mm512_maskz_loadu_epi8(lanes, at);
}

// Writes the chosen lanes one after another, and returns where they end.
WIDE static ALWAYS_INLINE char *wide_pack(char *out, __m512i bytes, uint64_t chosen) {
    unsigned count = (unsigned)__builtin_popcountll(chosen);
    _mm512_mask_storeu_epi8(out, _bzhi_u64(UINT64_MAX, count), _mm512_maskz_compress_epi8(chosen, bytes));
    return out + count;
}

// The same, more quickly, where there is room for a whole vector.
WIDE static ALWAYS_INLINE char *wide_pack_loosely(char *out, __m512i bytes, uint64_t chosen) {
    _mm512_storeu_si512(out, _mm512_maskz_compress_epi8(chosen, bytes));
    return out + __builtin_popcountll(chosen);
}
#endif
