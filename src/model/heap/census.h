// Counting what is allocated, by walking the heap's pages. Allocation itself keeps no counts.
#pragma once

#include "model/heap/pools.h"

typedef struct PoolUse {
    size_t pages, used, free;  // The last two are in cells.
} PoolUse;

typedef struct HeapUse {
    PoolUse cells[LARGEST_CELL / CELL_UNIT + 1][POOL_COUNT];  // By size, in units.
    size_t large_count, large_size;                           // Of what takes whole pages.
    size_t count, size;                                       // Of every allocation.
} HeapUse;

void heap_take_census(const VM *vm, HeapUse *census);
