// Sixteen bytes at a time. Comparing a Block gives a Block whose lanes are all ones or all zeros.
#pragma once

#include "base/common.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BLOCK_SIZE = 16 };

// Signed, so that the bytes beyond ASCII are the negative ones.
typedef signed char Block __attribute__((vector_size(BLOCK_SIZE)));

static ALWAYS_INLINE Block block_load(const char *bytes) {
    Block block;
    memcpy(&block, bytes, sizeof block);
    return block;
}

static ALWAYS_INLINE void block_store(char *bytes, Block block) { memcpy(bytes, &block, sizeof block); }

// By words: given a byte, the compiler may store it and load a word from there, which stalls the processor.
static ALWAYS_INLINE Block block_of(char byte) {
    typedef uint32_t Words __attribute__((vector_size(BLOCK_SIZE)));
    return (Block)((Words){0} + (uint8_t)byte * UINT32_C(0x01010101));
}

// Bit i is the top bit of lane i.
static ALWAYS_INLINE unsigned block_mask(Block block) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)block);
#else
    unsigned mask = 0;
    for (int i = 0; i < BLOCK_SIZE; i++) mask |= (unsigned)(block[i] < 0) << i;
    return mask;
#endif
}

static ALWAYS_INLINE uint64_t load_64(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static ALWAYS_INLINE uint64_t load_32(const char *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

// The sum of the eight bytes of `word`, which must be below 256.
static ALWAYS_INLINE size_t sum_of_bytes(uint64_t word) {
    return (word * UINT64_C(0x0101010101010101)) >> 56;
}

// How many lanes of a comparison's result are set.
static ALWAYS_INLINE size_t block_count(Block matches) {
    uint64_t halves[2];
    Block ones = -matches;
    memcpy(halves, &ones, sizeof halves);
    return sum_of_bytes(halves[0] + halves[1]);
}

// memcpy without the call, for runs that are usually short. Returns the end of what it wrote.
static ALWAYS_INLINE char *copy_bytes(char *to, const char *from, size_t size) {
    if (size > 2 * BLOCK_SIZE) {
        memcpy(to, from, size);
    } else if (size >= BLOCK_SIZE) {
        memcpy(to, from, BLOCK_SIZE);
        memcpy(to + size - BLOCK_SIZE, from + size - BLOCK_SIZE, BLOCK_SIZE);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 0) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
    return to + size;
}

// Whether two runs hold the same bytes, likewise.
static ALWAYS_INLINE bool same_bytes(const char *a, const char *b, size_t size) {
    if (size > BLOCK_SIZE) return memcmp(a, b, size) == 0;
    if (size >= 8) return load_64(a) == load_64(b) && load_64(a + size - 8) == load_64(b + size - 8);
    if (size >= 4) return load_32(a) == load_32(b) && load_32(a + size - 4) == load_32(b + size - 4);
    return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}
