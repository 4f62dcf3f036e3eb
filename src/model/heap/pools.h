// The heap's own state, shared by its files. chunks.c deals in pages and mappings, cells.c in size classes.
#pragma once

#include "model/object.h"

#ifdef OURO_SANITIZE
#include <sanitizer/asan_interface.h>
#define poison(memory, size) __asan_poison_memory_region(memory, size)
#define unpoison(memory, size) __asan_unpoison_memory_region(memory, size)
#else
#define poison(memory, size) ((void)(memory), (void)(size))
#define unpoison(memory, size) ((void)(memory), (void)(size))
#endif
#define READS_FREE_CELLS __attribute__((no_sanitize("address")))

enum {
    SYSTEM_PAGE_SIZE = 4096,
    LARGEST_CELL = PAGE_SIZE / 2,
    LARGEST_RUN = CHUNK_SIZE / 2,
    MEDIUM_CLASS_COUNT = 11,
    CLASS_COUNT = SMALL_CLASS_COUNT + MEDIUM_CLASS_COUNT,
    EMPTY_BIN = 7,  // Bin n holds the chunks whose longest free run has at least 2**n pages.
    NO_BIN,
};

typedef enum { PAGE_FREE, PAGE_FILLING, PAGE_PARTIAL, PAGE_FULL, PAGE_RUN, PAGE_MAPPING } PageState;

typedef unsigned __int128 PageSet;  // A bit for each page of a chunk.

static inline unsigned first_page_in(PageSet set) {
    return (uint64_t)set ? (unsigned)__builtin_ctzll((uint64_t)set)
                         : 64 + (unsigned)__builtin_ctzll((uint64_t)(set >> 64));
}

typedef struct Region Region;
typedef struct RegionLink {
    Region *next, **link;
} RegionLink;

// A mapping: an ordinary chunk, or one large allocation that starts right after this header.
struct Region {
    Chunk chunk;
    VM *vm;
    RegionLink all, in_bin;
    size_t size;
    PageSet free;
    PageSet dirty;       // Free, but still resident.
    PageSet containers;  // Where cells or runs of POOL_CONTAINERS start.
    PageSet recent;      // Allocated from since the last collection.
    uint8_t bin;
    bool is_pinned;         // A checkpoint needs its addresses.
    bool is_zeroed;         // A large allocation that has come straight from the system.
    uint32_t deferred;      // The offset of an object that awaits destruction, or 0.
    Region *next_deferred;  // The next region that has one.
};

typedef struct SizeClass {
    Page *filling, *partial;
} SizeClass;

typedef struct Pools {
    SizeClass classes[POOL_COUNT][CLASS_COUNT];
    Region *regions, *bins[NO_BIN];
    Region *idle_mappings;  // Freed large allocations, which wait here for reuse.
    Region *deferred;

    size_t used;                              // Pages and mappings in use, and what has been charged.
    const _Atomic size_t *used_by_libraries;  // Or NULL. It counts against the limit too.
    size_t idle;                              // Resident, but free.
    size_t least_idle;                        // Since the last trim.
    size_t limit;                             // SIZE_MAX for none.
    size_t least_used;                        // Since the last collection.
    size_t most_used;                         // Since `tracemalloc` last reset it.
    size_t young_limit;                       // Growth by this much asks for a collection.
    bool wants_collection;
    bool in_reserve;  // The limit has been met, so its last part is open for the unwinding.
    bool is_raising;  // A MemoryError is being made.
    int exemptions;
    unsigned sparing_allocations;  // So many more slow allocations may take a larger cell than they need.

    bool is_watched;  // Every allocation takes the slow path.
    uint64_t allocations_until_failure;
    struct Quarantine *quarantine;
} Pools;

static inline Region *region_of(const void *memory) { return (Region *)chunk_of(memory); }
static inline Pools *pools_of(const void *memory) { return vm_of(memory)->heap.pools; }
static inline unsigned page_index(const Page *page) { return (unsigned)(page - chunk_of(page)->pages); }
static inline PageSet page_bit(const Page *page) { return (PageSet)1 << page_index(page); }

static inline char *page_start(const Page *page) {
    if (page->state == PAGE_MAPPING) return (char *)(region_of(page) + 1);
    return (char *)chunk_of(page) + (size_t)page_index(page) * PAGE_SIZE;
}

// The allocations that start in a page, live or free, lie `stride` apart from `next` up to `end`.
typedef struct Cells {
    char *next, *end;
    size_t stride;
} Cells;

static inline Cells page_cells(const Page *page) {
    char *start = page_start(page);
    if (!page->cell_size) return (Cells){start, start + 1, 1};
    size_t extent = page->state == PAGE_FILLING ? page->carved : PAGE_SIZE;
    return (Cells){start, start + extent - page->cell_size + 1, page->cell_size};
}

// ---- chunks.c

// A heap of one chunk, whose header also holds the zeroed VM and its main thread. NULL on failure.
VM *heap_new(void);
void heap_delete(VM *vm);

size_t heap_reserve_size(const Pools *pools);  // The last part of the limit, which is kept for unwinding.
static inline size_t heap_used_in_all(const Pools *pools) {
    return pools->used + (pools->used_by_libraries ? *pools->used_by_libraries : 0);
}

// These raise MemoryError.
Page *pages_take(Thread *t, Pool pool, size_t count);
void *mapping_take(Thread *t, Pool pool, size_t size);
void *mapping_resize(Thread *t, void *memory, size_t size);

bool run_resize(Thread *t, Page *page, size_t count);  // In place; false if it cannot, with no exception.
void pages_give_back(Page *page, size_t count);
void mapping_give_back(Page *page);

void heap_release_idle(Pools *pools, size_t size);  // Returns about that much free memory to the system.
void heap_trim(Pools *pools);                       // Returns what has been idle since the last call.

// For checkpoint.c. `dirty` is the part of a chunk's free pages that is resident.
void region_unmap(Region *region);
void region_adopt_empty(VM *vm, Region *region, PageSet dirty);
void heap_count_idle(Pools *pools);  // Afresh, for a heap with no idle mappings.

// ---- checkpoint.c

// A copy of the heap, outside it and outside its limit. NULL if the system has no memory.
typedef struct HeapCopy HeapCopy;
HeapCopy *heap_copy(VM *vm);
void heap_restore(VM *vm, const HeapCopy *copy);
void heap_copy_free(HeapCopy *copy);

// ---- cells.c

void heap_watch(VM *vm, bool is_watched);
void heap_mark_filling_pages(Pools *pools);  // As recent: allocation goes on in them unseen.

// ---- checks.c

void heap_flush_quarantine(Pools *pools);
size_t heap_report_leaks(VM *vm);  // Describes each live allocation on stderr, and counts them.
