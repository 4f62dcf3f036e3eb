// A VM's memory: aligned chunks of pages, one size class a page, with a free list in each page.
//
// Masking an address finds its chunk, so freeing needs no thread. Containers have pages of their own, which
// the collector walks; a free cell there never shows OBJECT_TRACKED, since its link is in the second word.
#pragma once

#include "model/value.h"

enum {
    CHUNK_SIZE = 1 << 20,
    PAGE_SIZE = 1 << 13,
    PAGES_PER_CHUNK = CHUNK_SIZE / PAGE_SIZE,
    CELL_UNIT = 16,
    LARGEST_SMALL_CELL = 512,
    SMALL_CLASS_COUNT = LARGEST_SMALL_CELL / CELL_UNIT + 1,
};

typedef enum { POOL_PLAIN, POOL_CONTAINERS, POOL_COUNT } Pool;

typedef struct FreeCell {
    uint64_t dead_header;
    struct FreeCell *next;
} FreeCell;

typedef struct Page {
    FreeCell *free;
    int32_t frees_until_review;  // When it reaches 0 the page has changed state: no longer full, or empty.
    uint16_t cell_size;          // 0 if one allocation starts here and takes whole pages.
    uint8_t state, pool;
    union {
        struct Page *next;  // Among the pages of its class that have free cells.
        size_t run_size;
    };
    union {
        struct Page **link;  // What points to it in that list.
        size_t carved;       // While it is being filled: how many bytes have been cut into cells.
    };
} Page;

// The first page of a chunk holds this, and then what is private to model/heap/.
typedef struct Chunk {
    Page pages[PAGES_PER_CHUNK];
} Chunk;

typedef struct Heap {
    Page *current[POOL_COUNT][SMALL_CLASS_COUNT];  // Never NULL.
    struct Pools *pools;
} Heap;

static ALWAYS_INLINE Chunk *chunk_of(const void *memory) {
    return (Chunk *)((uintptr_t)memory & ~(uintptr_t)(CHUNK_SIZE - 1));
}
static ALWAYS_INLINE Page *page_of(const void *memory) {
    return &chunk_of(memory)->pages[(uintptr_t)memory % CHUNK_SIZE / PAGE_SIZE];
}
static inline VM *vm_of(const void *memory) { return *(VM **)(chunk_of(memory) + 1); }

void *heap_allocate_slowly(Thread *t, Pool pool, size_t size);
void heap_review_page(Page *page);
void heap_quarantine(void *memory);

// Uninitialised and aligned to 16 bytes. On failure raises MemoryError and returns NULL.
static ALWAYS_INLINE void *heap_allocate(Thread *t, Heap *heap, Pool pool, size_t size) {
    if (unlikely(size > LARGEST_SMALL_CELL)) return heap_allocate_slowly(t, pool, size);
    Page *page = heap->current[pool][(size + CELL_UNIT - 1) / CELL_UNIT];
    FreeCell *cell = page->free;
    if (unlikely(!cell)) return heap_allocate_slowly(t, pool, size);
    page->free = cell->next;
    page->frees_until_review++;
    return cell;
}

static ALWAYS_INLINE void heap_free_now(void *memory) {
    Page *page = page_of(memory);
    FreeCell *cell = memory;
    cell->next = page->free;
    page->free = cell;
    if (unlikely(--page->frees_until_review == 0)) heap_review_page(page);
}

static ALWAYS_INLINE void heap_free(void *memory) {
#ifdef OURO_SANITIZE
    heap_quarantine(memory);
#else
    heap_free_now(memory);
#endif
}

// How many bytes the allocation really has; at least what was asked for.
size_t heap_usable_size(const void *memory);
