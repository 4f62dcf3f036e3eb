// What helps to find faults: the quarantine that delays reuse under the sanitizer, and the leak report.
#include <stdio.h>
#include <sys/mman.h>

#include "model/heap/pools.h"

enum { QUARANTINE_LENGTH = 1 << 15, QUARANTINE_SIZE = 8 << 20, LEAKS_DESCRIBED = 24 };

// A queue of freed allocations. It has its own mapping, since freeing never allocates from the heap.
typedef struct Quarantine {
    size_t first, count, size;
    void *entries[QUARANTINE_LENGTH];
} Quarantine;

static void free_poisoned(void *memory) {
    // Freeing may unmap a large allocation, or the whole chunk, so it comes last.
    bool is_cell = page_of(memory)->cell_size != 0;
    Page *page = page_of(memory);
    if (is_cell) {
        FreeCell *cell = memory;
        unpoison(cell, sizeof *cell);
        cell->next = page->free;
        poison(cell, sizeof *cell);
        page->free = cell;
    }
    if (--page->frees_until_review == 0) heap_review_page(page);
}

static void free_oldest(Quarantine *queue) {
    void *memory = queue->entries[queue->first];
    queue->first = (queue->first + 1) % QUARANTINE_LENGTH;
    queue->count--;
    queue->size -= heap_usable_size(memory);
    free_poisoned(memory);
}

void heap_quarantine(void *memory) {
    Pools *pools = pools_of(memory);
    size_t size = heap_usable_size(memory);
    // The write makes the sanitizer report a second free.
    ((volatile FreeCell *)memory)->next = NULL;
    assert(page_of(memory)->pool == POOL_PLAIN || !(((Object *)memory)->flags & OBJECT_TRACKED));
    poison(memory, size);
    if (!pools->quarantine) {
        void *queue =
            mmap(NULL, sizeof(Quarantine), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (queue == MAP_FAILED) return free_poisoned(memory);
        pools->quarantine = queue;
    }
    Quarantine *queue = pools->quarantine;
    queue->entries[(queue->first + queue->count++) % QUARANTINE_LENGTH] = memory;
    queue->size += size;
    size_t capacity = MIN((size_t)QUARANTINE_SIZE, pools->limit / 32);
    while (queue->count == QUARANTINE_LENGTH || queue->size > capacity) free_oldest(queue);
}

void heap_flush_quarantine(Pools *pools) {
    if (!pools->quarantine) return;
    while (pools->quarantine->count) free_oldest(pools->quarantine);
    munmap(pools->quarantine, sizeof(Quarantine));
    pools->quarantine = NULL;
}

READS_FREE_CELLS static bool is_free(const Page *page, const void *memory) {
    for (const FreeCell *cell = page->cell_size ? page->free : NULL; cell; cell = cell->next) {
        if (cell == memory) return true;
    }
    return false;
}

static void describe_leak(const Page *page, const Object *object) {
    fprintf(stderr, "leaked %zu bytes at %p", heap_usable_size(object), (const void *)object);
    if (page->pool == POOL_CONTAINERS) {
        const char *name = object->type->flags & TYPE_HEAP ? "instance" : object->type->name;
        fprintf(stderr, ": %s with %d references\n", name, object->refcount);
        return;
    }
    // Plain memory need not be an object, so all that can be shown is its bytes.
    const unsigned char *bytes = (const unsigned char *)object;
    fprintf(stderr, ": %d %p ", object->refcount, (const void *)object->type);
    for (size_t i = sizeof *object; i < MIN(heap_usable_size(object), (size_t)80); i++) {
        fputc(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.', stderr);
    }
    fputc('\n', stderr);
}

static void report_page(const Page *page, size_t *leaks) {
    for (Cells cells = page_cells(page); cells.next < cells.end; cells.next += cells.stride) {
        if (!is_free(page, cells.next) && ++*leaks <= LEAKS_DESCRIBED)
            describe_leak(page, (Object *)cells.next);
    }
}

size_t heap_report_leaks(VM *vm) {
    heap_flush_quarantine(vm->heap.pools);
    size_t leaks = 0;
    for (Pool pool = POOL_COUNT; pool-- > 0;) {  // Containers first: they explain the rest.
        for (const Region *region = vm->heap.pools->regions; region; region = region->all.next) {
            for (size_t i = 0; i < PAGES_PER_CHUNK; i++) {
                const Page *page = &region->chunk.pages[i];
                if (page->state != PAGE_FREE && page->pool == pool) report_page(page, &leaks);
            }
        }
    }
    if (leaks) fprintf(stderr, "%zu allocations leaked\n", leaks);
    return leaks;
}
