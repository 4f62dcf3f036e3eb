// Size classes: cutting pages into cells, and the allocator's slow paths.
//
// Each class fills one page at a time. A page's `frees_until_review` is its count of live cells while it is
// partial, one more than that while it is being filled (so it never comes up), and while it is full the frees
// that will make it partial.
#include "model/errors.h"
#include "model/heap/pools.h"
#include "model/passes.h"

#define LARGEST_CONCEIVABLE (UINT64_C(1) << 36)

// Each is the largest cell of which a page holds a whole number.
static const uint16_t medium_sizes[MEDIUM_CLASS_COUNT] = {576,  672,  736,  816,  896, 1024,
                                                          1168, 1360, 1632, 2048, 2720};

static const Page page_without_cells;

static size_t class_for(size_t size) {
    if (size <= LARGEST_SMALL_CELL) return MAX((size + CELL_UNIT - 1) / CELL_UNIT, (size_t)1);
    size_t medium = 0;
    while (medium < MEDIUM_CLASS_COUNT && medium_sizes[medium] < size) medium++;
    // No small class has the index 0, so the largest cells take it.
    return medium == MEDIUM_CLASS_COUNT ? 0 : SMALL_CLASS_COUNT + medium;
}

static size_t class_size(size_t index) {
    if (index == 0) return LARGEST_CELL;
    return index < SMALL_CLASS_COUNT ? index * CELL_UNIT : medium_sizes[index - SMALL_CLASS_COUNT];
}

// Shows the inline allocator the page that a class is filling.
static void publish(Heap *heap, Pool pool, size_t index) {
    if (index >= SMALL_CLASS_COUNT) return;
    Page *page = index == 0 || heap->pools->is_watched ? NULL : heap->pools->classes[pool][index].filling;
    heap->current[pool][index] = page ? page : (Page *)&page_without_cells;
}

void heap_watch(VM *vm, bool is_watched) {
#ifdef OURO_SANITIZE
    is_watched = true;
#endif
    vm->heap.pools->is_watched = is_watched;
    for (size_t index = 0; index < SMALL_CLASS_COUNT; index++) {
        publish(&vm->heap, POOL_PLAIN, index);
        publish(&vm->heap, POOL_CONTAINERS, index);
    }
}

void heap_mark_filling_pages(Pools *pools) {
    for (size_t index = 0; index < CLASS_COUNT; index++) {
        const Page *page = pools->classes[POOL_CONTAINERS][index].filling;
        if (page) region_of(page)->recent |= page_bit(page);
    }
}

// Cuts more cells, up to the end of a system page, so that a little-used class touches only one.
READS_FREE_CELLS static bool carve(Page *page) {
    size_t size = page->cell_size, offset = page->carved;
    if (offset + size > PAGE_SIZE) return false;
    size_t end = ALIGN_UP(offset + size, SYSTEM_PAGE_SIZE);
    char *start = page_start(page);
    page->free = (FreeCell *)(start + offset);
    for (; offset + 2 * size <= end; offset += size) {
        *(FreeCell *)(start + offset) = (FreeCell){.next = (FreeCell *)(start + offset + size)};
    }
    FreeCell *last = (FreeCell *)(start + offset);
    last->dead_header = 0;
    last->next = NULL;
    page->carved = offset + size;
    return true;
}

// A full page is used again once it has this many free cells. With fewer, a program that frees and allocates
// by turns would change pages each time.
static int32_t frees_before_reuse(const Page *page) { return 1 + PAGE_SIZE / page->cell_size / 16; }

static void unlink_partial(Page *page) {
    *page->link = page->next;
    if (page->next) page->next->link = page->link;
}

static Page *next_page(Thread *t, Pool pool, size_t index) {
    Page *page = t->vm->heap.pools->classes[pool][index].partial;
    if (page) {
        unlink_partial(page);
        page->frees_until_review++;
        page->carved = PAGE_SIZE;
        region_of(page)->recent |= page_bit(page);
    } else {
        page = pages_take(t, pool, 1);
        if (!page) return NULL;
        page->cell_size = (uint16_t)class_size(index);
        poison(page_start(page), PAGE_SIZE);
        carve(page);
    }
    page->state = PAGE_FILLING;
    return page;
}

// Each class in use takes at least a system page, so a new heap makes do with powers of two until it has
// grown.
static size_t class_to_use(const Pools *pools, Pool pool, size_t size) {
    size_t index = class_for(size);
    if (likely(!pools->sparing_allocations) || pools->classes[pool][index].filling) return index;
    return class_for(MAX((size_t)1 << (64 - __builtin_clzll(MAX(size, 2) - 1)), (size_t)2 * CELL_UNIT));
}

READS_FREE_CELLS static void *allocate_cell(Thread *t, Pool pool, size_t size) {
    Heap *heap = &t->vm->heap;
    size_t index = class_to_use(heap->pools, pool, size);
    if (heap->pools->sparing_allocations) heap->pools->sparing_allocations--;
    SizeClass *class = &heap->pools->classes[pool][index];
    Page *page = class->filling;
    if (!page || (!page->free && !carve(page))) {
        if (page) {
            page->state = PAGE_FULL;
            page->frees_until_review = frees_before_reuse(page);
            class->filling = NULL;
            publish(heap, pool, index);
        }
        page = next_page(t, pool, index);
        if (!page) return NULL;
        class->filling = page;
        publish(heap, pool, index);
    }
    FreeCell *cell = page->free;
    page->free = cell->next;
    page->frees_until_review++;
    return cell;
}

static size_t pages_for(size_t size) { return (size + PAGE_SIZE - 1) / PAGE_SIZE; }

static void *allocate_pages(Thread *t, Pool pool, size_t size) {
    if (size > LARGEST_RUN) return mapping_take(t, pool, size);
    const Page *page = pages_take(t, pool, pages_for(size));
    return page ? page_start(page) : NULL;
}

static bool inject_failure(Thread *t) {
    Pools *pools = t->vm->heap.pools;
    if (likely(!pools->allocations_until_failure) || pools->exemptions) return false;
    if (--pools->allocations_until_failure) return false;
    heap_watch(t->vm, false);
    raise_memory_error(t);
    return true;
}

void *heap_allocate_slowly(Thread *t, Pool pool, size_t size) {
    if (inject_failure(t)) return NULL;
    void *memory = size <= LARGEST_CELL ? allocate_cell(t, pool, size) : allocate_pages(t, pool, size);
    if (!memory) return NULL;
    // Whoever allocates goes on to fill it, so this covers most long operations.
    if (!before_pass(t, size)) {
        heap_review_page(page_of(memory));
        return NULL;
    }
    unpoison(memory, heap_usable_size(memory));
#ifdef OURO_SANITIZE
    // What is read before it is written should fail at once.
    if (size <= LARGEST_RUN) memset(memory, 0xAC, size);
#endif
    // The collector may come by before the header is written.
    if (pool == POOL_CONTAINERS) ((FreeCell *)memory)->dead_header = 0;
    return memory;
}

static void add_partial(Page *page) {
    Page **list = &pools_of(page)->classes[page->pool][class_for(page->cell_size)].partial;
    page->state = PAGE_PARTIAL;
    page->frees_until_review = PAGE_SIZE / page->cell_size - frees_before_reuse(page);
    page->next = *list;
    page->link = list;
    if (*list) (*list)->link = &page->next;
    *list = page;
}

void heap_review_page(Page *page) {
    switch (page->state) {
        case PAGE_FULL: add_partial(page); break;
        case PAGE_PARTIAL:
            unlink_partial(page);
            pages_give_back(page, 1);
            break;
        case PAGE_RUN: pages_give_back(page, page->run_size / PAGE_SIZE); break;
        default: mapping_give_back(page); break;
    }
}

size_t heap_usable_size(const void *memory) {
    const Page *page = page_of(memory);
    return page->cell_size ? page->cell_size : page->run_size;
}

void *memory_allocate_zeroed(Thread *t, size_t size) {
    void *memory = memory_allocate(t, size);
    if (memory && (size <= LARGEST_RUN || !region_of(memory)->is_zeroed)) memset(memory, 0, size);
    return memory;
}

// Too much for the limit is a MemoryError, however little time is left.
static bool before_growth(Thread *t, size_t old_size, size_t size) {
    return size <= old_size || size > MIN(t->vm->heap.pools->limit, (size_t)LARGEST_CONCEIVABLE) ||
           before_pass(t, size - old_size);
}

void *memory_resize(Thread *t, void *memory, size_t size) {
    if (!memory) return memory_allocate(t, size);
    Page *page = page_of(memory);
    size_t old_size = heap_usable_size(memory);
    if (page->cell_size) {
        if (size <= old_size && size + CELL_UNIT > old_size - old_size / 4) return memory;
    } else if (size > LARGEST_RUN) {
        if (page->state == PAGE_MAPPING && !region_of(memory)->is_pinned)
            return inject_failure(t) || !before_growth(t, old_size, size) ? NULL
                                                                          : mapping_resize(t, memory, size);
    } else if (size > LARGEST_CELL) {
        if (page->state == PAGE_RUN && run_resize(t, page, pages_for(size))) return memory;
    }
    void *moved = heap_allocate(t, &t->vm->heap, page->pool, size);
    if (!moved) return NULL;
    memcpy(moved, memory, MIN(size, old_size));
    if (page->pool == POOL_CONTAINERS) object_untrack(memory);
    heap_free(memory);
    return moved;
}
