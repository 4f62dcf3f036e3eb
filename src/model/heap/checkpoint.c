// Copying a heap, and putting the copy back at the same addresses.
//
// The heap's bookkeeping is in the heap, so restoring the bytes restores it too. The regions of a copy are
// pinned, which keeps their addresses reserved whatever becomes of them.
#include <stdlib.h>
#include <sys/mman.h>

#include "model/heap/pools.h"

enum { SPARE_CHUNKS = 8 };  // How many newer chunks a restored heap keeps for the next run.

typedef struct Piece {
    char *address;
    size_t size;
    size_t region_size;  // 0 unless it starts a region.
} Piece;

struct HeapCopy {
    size_t count, size;
    Piece *pieces;
    char *bytes;
};

static bool is_chunk(const Region *region) { return region->chunk.pages->state != PAGE_MAPPING; }

// Only counts, until the copy has room.
static void add_piece(HeapCopy *copy, Piece piece) {
    if (copy->bytes) {
        unpoison(piece.address, piece.size);
        copy->pieces[copy->count] = piece;
        memcpy(copy->bytes + copy->size, piece.address, piece.size);
    }
    copy->count++;
    copy->size += piece.size;
}

static void add_chunk(HeapCopy *copy, Region *region) {
    for (PageSet used = ~region->free; used;) {
        unsigned first = first_page_in(used), end = first;
        while (end < PAGES_PER_CHUNK && (used >> end & 1)) used &= ~((PageSet)1 << end++);
        add_piece(copy, (Piece){(char *)region + (size_t)first * PAGE_SIZE, (size_t)(end - first) * PAGE_SIZE,
                                first ? 0 : CHUNK_SIZE});
    }
}

static void add_regions(HeapCopy *copy, const Pools *pools) {
    copy->count = copy->size = 0;
    for (Region *region = pools->regions; region; region = region->all.next) {
        region->is_pinned = copy->bytes != NULL;
        if (is_chunk(region)) {
            add_chunk(copy, region);
        } else {
            add_piece(copy, (Piece){(char *)region, region->size, region->size});
        }
    }
}

HeapCopy *heap_copy(VM *vm) {
    Pools *pools = vm->heap.pools;
    heap_flush_quarantine(pools);
    heap_release_idle(pools, SIZE_MAX);
    HeapCopy measure = {0};
    add_regions(&measure, pools);
    size_t offset = ALIGN_UP(sizeof measure + measure.count * sizeof(Piece), SYSTEM_PAGE_SIZE);
    HeapCopy *copy = aligned_alloc(SYSTEM_PAGE_SIZE, offset + measure.size);
    if (!copy) return NULL;
    *copy = (HeapCopy){.pieces = (Piece *)(copy + 1), .bytes = (char *)copy + offset};
    add_regions(copy, pools);
    return copy;
}

static PageSet resident_pages(const Region *region) { return region->vm ? region->dirty | ~region->free : 0; }

// Unmaps the regions that are newer than the copy, but for a few chunks, which it lists through
// `next_deferred`.
static void shed_newer(Region *region, Region **spares, size_t *spare_count) {
    for (Region *next; region; region = next) {
        next = region->all.next;
        if (region->is_pinned) continue;
        if (is_chunk(region) && *spare_count < SPARE_CHUNKS) {
            region->next_deferred = *spares;
            *spares = region;
            ++*spare_count;
        } else {
            region_unmap(region);
        }
    }
}

void heap_restore(VM *vm, const HeapCopy *copy) {
    Pools *pools = vm->heap.pools;
    heap_flush_quarantine(pools);
    Region *spares = NULL;
    size_t spare_count = 0;
    shed_newer(pools->idle_mappings, &spares, &spare_count);
    shed_newer(pools->regions, &spares, &spare_count);

    const char *bytes = copy->bytes;
    for (const Piece *piece = copy->pieces; piece < copy->pieces + copy->count; bytes += piece++->size) {
        Region *region = region_of(piece->address);
        PageSet resident = piece->region_size ? resident_pages(region) : 0;
        unpoison(piece->address, piece->size);
        memcpy(piece->address, bytes, piece->size);
        if (piece->region_size && is_chunk(region)) region->dirty = resident & region->free;
    }
    for (Region *next; spares; spares = next) {
        next = spares->next_deferred;
        region_adopt_empty(vm, spares, resident_pages(spares));
    }
    heap_count_idle(pools);
}

void heap_copy_free(HeapCopy *copy) {
    for (const Piece *piece = copy->pieces; piece < copy->pieces + copy->count; piece++) {
        Region *region = (Region *)piece->address;
        if (!piece->region_size) continue;
        if (region->vm) {
            region->is_pinned = false;
        } else {
            munmap(region, piece->region_size);
        }
    }
    free(copy);
}
