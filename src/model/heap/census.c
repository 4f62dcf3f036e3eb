// Counting what is allocated.
#include "model/heap/census.h"

READS_FREE_CELLS static void count_cells(const Page *page, HeapUse *census) {
    size_t used = (page->state == PAGE_FILLING ? page->carved : PAGE_SIZE) / page->cell_size;
    for (const FreeCell *cell = page->free; cell; cell = cell->next) used--;
    PoolUse *use = &census->cells[page->cell_size / CELL_UNIT][page->pool];
    *use = (PoolUse){use->pages + 1, use->used + used, use->free + PAGE_SIZE / page->cell_size - used};
    census->count += used;
    census->size += used * page->cell_size;
}

void heap_take_census(const VM *vm, HeapUse *census) {
    *census = (HeapUse){0};
    heap_flush_quarantine(vm->heap.pools);
    for (const Region *region = vm->heap.pools->regions; region; region = region->all.next) {
        bool is_mapping = region->chunk.pages[0].state == PAGE_MAPPING;
        for (size_t i = 0; i < (is_mapping ? 1 : PAGES_PER_CHUNK); i++) {
            const Page *page = &region->chunk.pages[i];
            if (page->state == PAGE_RUN || page->state == PAGE_MAPPING) {
                census->large_count++;
                census->large_size += heap_usable_size(page_start(page));
            } else if (page->state != PAGE_FREE) {
                count_cells(page, census);
            }
        }
    }
    census->count += census->large_count;
    census->size += census->large_size;
}
