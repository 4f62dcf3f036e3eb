// Scanning text of any size a block at a time, with no loop over the last few bytes.
#pragma once

#include "base/block.h"

static COLD UNUSED Block block_load_exactly(const char *at, size_t size) {
    Block block = {0};
    memcpy(&block, at, MIN(size, BLOCK_SIZE));
    return block;
}

// The block at `at`, of which only `size` bytes, at least one, belong to the caller. The other lanes hold
// anything. Reading them cannot fault as long as they lie in the same page of memory.
static ALWAYS_INLINE Block block_load_some(const char *at, size_t size) {
#ifndef OURO_SANITIZE
    enum { SMALLEST_PAGE = 4096 };
    __asm__("" : "+r"(at));  // Keeps the compiler from reasoning about the bounds of the object.
    if (likely((uintptr_t)at % SMALLEST_PAGE <= SMALLEST_PAGE - BLOCK_SIZE)) return block_load(at);
#endif
    return block_load_exactly(at, size);
}

// All ones in the first `size` lanes, where that is at most BLOCK_SIZE.
static ALWAYS_INLINE Block block_of_first(size_t size) {
    static const char ramp[2 * BLOCK_SIZE] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    return block_load(ramp + BLOCK_SIZE - size);
}

// A mask of the first `size` lanes.
static ALWAYS_INLINE unsigned first_lanes(size_t size) { return (1U << MIN(size, BLOCK_SIZE)) - 1; }

// `copy_bytes` for runs of unpredictable size. It may write a whole block, so `to` has room for one.
static ALWAYS_INLINE char *copy_run(char *to, Span run) {
    if (unlikely(run.size > BLOCK_SIZE)) return copy_bytes(to, run.data, run.size);
    if (run.size > 0) block_store(to, block_load_some(run.data, run.size));
    return to + run.size;
}

// Picks lanes of a block. `key` is the caller's.
typedef Block (*BlockTest)(Block bytes, char key);
static inline Block is_key(Block bytes, char key) { return bytes == block_of(key); }

// Goes through the bytes that a test picks, in order.
typedef struct Scan {
    const char *block, *next, *end;
    unsigned mask;  // What is left of those picked in `block`.
} Scan;

static ALWAYS_INLINE Scan scan_start(Span text) {
    return (Scan){text.data, text.data, text.data + text.size, 0};
}

// Returns `end` once there are no more.
static ALWAYS_INLINE const char *scan_next(Scan *scan, BlockTest test, char key) {
    while (!scan->mask) {
        size_t left = (size_t)(scan->end - scan->next);
        scan->block = scan->next;
        if (likely(left >= BLOCK_SIZE)) {
            scan->mask = block_mask(test(block_load(scan->block), key));
            scan->next += BLOCK_SIZE;
        } else {
            if (left == 0) return scan->end;
            scan->mask = block_mask(test(block_load_some(scan->block, left), key)) & first_lanes(left);
            scan->next = scan->end;
        }
    }
    const char *found = scan->block + __builtin_ctz(scan->mask);
    scan->mask &= scan->mask - 1;
    return found;
}

// How many bytes a test picks.
static ALWAYS_INLINE size_t scan_count(Span text, BlockTest test, char key) {
    size_t count = 0, i = 0;
    // Fifteen blocks add up to less than 256, which is as far as `block_count` goes.
    for (; i + 15 * BLOCK_SIZE <= text.size; i += 15 * BLOCK_SIZE) {
        Block sum = {0};
#pragma GCC unroll 15
        for (size_t j = 0; j < 15; j++) sum += test(block_load(text.data + i + j * BLOCK_SIZE), key);
        count += block_count(sum);
    }
    Block sum = {0};
    for (; i + BLOCK_SIZE <= text.size; i += BLOCK_SIZE) sum += test(block_load(text.data + i), key);
    if (i < text.size)
        sum += test(block_load_some(text.data + i, text.size - i), key) & block_of_first(text.size - i);
    return count + block_count(sum);
}

// The bytes of U+4000 to U+9FFF, all of them printable and without case, and the later bytes of any sequence.
static ALWAYS_INLINE Block is_ideograph_or_continuation(Block bytes) {
    return (bytes < block_of('\xC0')) | ((bytes > block_of('\xE3')) & (bytes < block_of('\xEA')));
}
