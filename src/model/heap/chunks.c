// Where the heap meets the system: chunks, runs of pages, large mappings, and the memory limit.
//
// `used` counts what has been handed out and `idle` what is free but resident. Idle memory is reused first.
// It goes back to the system when other memory must be mapped, or once it has gone unused for a while.
#include <sys/mman.h>

#include "model/errors.h"
#include "model/heap/pools.h"

enum {
    LARGEST_RESERVE = 256 << 10,
    IDLE_ALLOWANCE = 32 << 20,  // A heap may always keep this much idle until the next trim.
    IDLE_KEPT_BY_TRIM = 256 << 10,
    IDLE_MAPPINGS_SEARCHED = 8,
    SPARING_ALLOCATIONS = 300,
    SPARE_HOMES = 4,
    LARGEST_SPARE_HOME = 512 << 10,
    PREFAULT_PAGES = 16,
    PREFAULT_FROM = 256 << 10,
};

// What the first chunk's header holds.
typedef struct Home {
    Region region;
    VM vm;
    Thread main_thread;
    Pools pools;
} Home;
_Static_assert(sizeof(Home) <= PAGE_SIZE, "a header has one page");
_Static_assert(sizeof(Region) % CELL_UNIT == 0, "a large allocation follows its header");

static const PageSet ALL_BUT_HEADER = ~(PageSet)1;

static PageSet page_range(unsigned first, size_t count) { return (((PageSet)1 << count) - 1) << first; }

static size_t page_set_size(PageSet set) {
    if (!set) return 0;
    return PAGE_SIZE * (size_t)(__builtin_popcountll((uint64_t)set) + __builtin_popcountll(set >> 64));
}

// ---- Lists of regions. `field` is the offset of the RegionLink that a list goes through.

enum { ALL = offsetof(Region, all), IN_BIN = offsetof(Region, in_bin) };

static RegionLink *link_of(Region *region, size_t field) { return (RegionLink *)((char *)region + field); }

static void region_link(Region **list, Region *region, size_t field) {
    *link_of(region, field) = (RegionLink){*list, list};
    if (*list) link_of(*list, field)->link = &link_of(region, field)->next;
    *list = region;
}

static void region_unlink(Region *region, size_t field) {
    const RegionLink *self = link_of(region, field);
    *self->link = self->next;
    if (self->next) link_of(self->next, field)->link = self->link;
}

static uint8_t bin_for(PageSet free) {
    if (free == ALL_BUT_HEADER) return EMPTY_BIN;
    if (!free) return NO_BIN;
    uint8_t bin = 0;
    while (bin < EMPTY_BIN - 1 && (free &= free >> (1U << bin))) bin++;
    return bin;
}

static void set_free_pages(Pools *pools, Region *region, PageSet free) {
    region->free = free;
    uint8_t bin = bin_for(free);
    if (bin == region->bin) return;
    if (region->bin != NO_BIN) region_unlink(region, IN_BIN);
    region->bin = bin;
    if (bin != NO_BIN) region_link(&pools->bins[bin], region, IN_BIN);
}

// ---- The system

static void *map_aligned(size_t size) {
    size_t padded = size + CHUNK_SIZE - SYSTEM_PAGE_SIZE;
    char *start = mmap(NULL, padded, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    char *aligned = (char *)ALIGN_UP((uintptr_t)start, CHUNK_SIZE);
    size_t before = (size_t)(aligned - start), after = padded - size - before;
    if (before) munmap(start, before);
    if (after) munmap(aligned + size, after);
    return aligned;
}

// What is pinned gives up its memory but keeps its addresses, and reads as zeros from then on.
void region_unmap(Region *region) {
    unpoison(region, region->size);
    if (region->is_pinned) {
        madvise(region, region->size, MADV_DONTNEED);
    } else {
        munmap(region, region->size);
    }
}

static void region_start(VM *vm, Region *region, size_t size) {
    region->vm = vm;
    region->size = size;
    region->bin = NO_BIN;
    region_link(&vm->heap.pools->regions, region, ALL);
}

// Idle memory makes way, so that keeping it does not raise the peak.
static Region *region_new(VM *vm, size_t size) {
    heap_release_idle(vm->heap.pools, size);
    Region *region = map_aligned(size);
    if (region) region_start(vm, region, size);
    return region;
}

// The first chunks of a few small, dead heaps. Mapping one and faulting it in takes longer than all the rest
// of making a VM. Nothing in them is ever read again.
static Home *_Atomic spare_homes[SPARE_HOMES];

static Home *take_spare_home(void) {
    for (size_t i = 0; i < SPARE_HOMES; i++) {
        Home *home = spare_homes[i] ? atomic_exchange(&spare_homes[i], NULL) : NULL;
        if (home) return memset(home, 0, sizeof *home);
    }
    return NULL;
}

static bool keep_spare_home(Home *home) {
    if (page_set_size(home->region.dirty | ~home->region.free) > LARGEST_SPARE_HOME || home->pools.is_watched)
        return false;
    for (size_t i = 0; i < SPARE_HOMES; i++) {
        if (atomic_compare_exchange_strong(&spare_homes[i], &(Home *){NULL}, home)) return true;
    }
    return false;
}

VM *heap_new(void) {
    Home *home = take_spare_home() ?: map_aligned(CHUNK_SIZE);
    if (!home) return NULL;
    VM *vm = &home->vm;
    vm->heap.pools = &home->pools;
    vm->main_thread = &home->main_thread;
    home->pools.limit = home->pools.young_limit = SIZE_MAX;
    home->pools.sparing_allocations = SPARING_ALLOCATIONS;
    region_start(vm, &home->region, CHUNK_SIZE);
    set_free_pages(&home->pools, &home->region, ALL_BUT_HEADER);
    heap_watch(vm, false);
    return vm;
}

static void unmap_list(Region *region, const Region *kept) {
    while (region) {
        Region *next = region->all.next;
        if (region != kept) region_unmap(region);
        region = next;
    }
}

void heap_delete(VM *vm) {
    Region *home = region_of(vm);
    unmap_list(vm->heap.pools->idle_mappings, home);
    unmap_list(vm->heap.pools->regions, home);
    if (!keep_spare_home((Home *)home)) region_unmap(home);
}

// ---- Idle memory

void heap_count_idle(Pools *pools) {
    pools->idle = pools->least_idle = 0;
    for (const Region *region = pools->regions; region; region = region->all.next)
        pools->idle += page_set_size(region->dirty);
}

void region_adopt_empty(VM *vm, Region *region, PageSet dirty) {
    *region = (Region){0};
    region_start(vm, region, CHUNK_SIZE);
    set_free_pages(vm->heap.pools, region, ALL_BUT_HEADER);
    region->dirty = dirty & ALL_BUT_HEADER;
}

static void reduce_idle(Pools *pools, size_t size) {
    pools->idle -= size;
    pools->least_idle = MIN(pools->least_idle, pools->idle);
}

static void release_idle_down_to(Pools *pools, size_t goal) {
    while (pools->idle > goal && pools->idle_mappings) {
        Region *region = pools->idle_mappings;
        region_unlink(region, ALL);
        reduce_idle(pools, region->size);
        region_unmap(region);
    }
    // The first chunk is never empty: it holds the VM's `builtins`.
    while (pools->idle > goal && pools->bins[EMPTY_BIN] && pools->bins[EMPTY_BIN] != region_of(pools)) {
        Region *region = pools->bins[EMPTY_BIN];
        region_unlink(region, IN_BIN);
        region_unlink(region, ALL);
        reduce_idle(pools, page_set_size(region->dirty));
        region_unmap(region);
    }
}

void heap_release_idle(Pools *pools, size_t size) {
    release_idle_down_to(pools, pools->idle - MIN(size, pools->idle));
}

static void purge_dirty_pages(Pools *pools, Region *region) {
    reduce_idle(pools, page_set_size(region->dirty));
    while (region->dirty) {
        unsigned first = first_page_in(region->dirty), count = first_page_in(~(region->dirty >> first));
        madvise(page_start(&region->chunk.pages[first]), (size_t)count * PAGE_SIZE, MADV_DONTNEED);
        region->dirty &= ~page_range(first, count);
    }
}

void heap_trim(Pools *pools) {
    size_t goal = pools->idle - pools->least_idle + IDLE_KEPT_BY_TRIM;
    release_idle_down_to(pools, goal);
    for (Region *region = pools->regions; region && pools->idle > goal; region = region->all.next) {
        purge_dirty_pages(pools, region);
    }
    pools->least_idle = pools->idle;
}

static void add_idle(Pools *pools, size_t size) {
    pools->idle += size;
    size_t allowance = MAX(pools->used, (size_t)IDLE_ALLOWANCE);
    if (pools->limit != SIZE_MAX) allowance = MIN(allowance, pools->limit - MIN(pools->limit, pools->used));
    if (pools->idle > allowance) release_idle_down_to(pools, allowance);
}

// ---- The limit

size_t heap_reserve_size(const Pools *pools) { return MIN(pools->limit / 8, (size_t)LARGEST_RESERVE); }

static bool fits_limit(const Pools *pools, size_t size) {
    if (pools->exemptions) return true;
    size_t ceiling = pools->limit - (pools->in_reserve ? 0 : heap_reserve_size(pools));
    return size <= ceiling && heap_used_in_all(pools) <= ceiling - size;
}

static void request_collection(Thread *t) {
    t->vm->heap.pools->wants_collection = true;
    atomic_store_explicit(&t->poll_at, 0, memory_order_relaxed);
}

bool memory_charge(Thread *t, size_t size) {
    Pools *pools = t->vm->heap.pools;
    if (!fits_limit(pools, size)) {
        pools->in_reserve = true;
        request_collection(t);
        return raise_memory_error(t);
    }
    pools->used += size;
    pools->most_used = MAX(pools->most_used, pools->used);
    if (pools->used - pools->least_used >= pools->young_limit) request_collection(t);
    return true;
}

void memory_refund(VM *vm, size_t size) {
    Pools *pools = vm->heap.pools;
    pools->used -= size;
    pools->least_used = MIN(pools->least_used, pools->used);
    if (pools->in_reserve && heap_used_in_all(pools) < pools->limit - 2 * heap_reserve_size(pools))
        pools->in_reserve = false;
}

void memory_exempt_begin(Thread *t) { t->vm->heap.pools->exemptions++; }
void memory_exempt_end(Thread *t) { t->vm->heap.pools->exemptions--; }

static void *refuse(Thread *t, size_t charged) {
    memory_refund(t->vm, charged);
    raise_memory_error(t);
    return NULL;
}

// ---- Runs of pages

// The pages at which `count` of those in `set` start.
static PageSet run_starts(PageSet set, size_t count) {
    for (size_t length = 1; length < count;) {
        size_t step = MIN(length, count - length);
        set &= set >> step;
        length += step;
    }
    return set;
}

// The fullest chunk that is sure to have room, so that the emptier ones can drain.
static Region *region_with_room(VM *vm, size_t count) {
    Pools *pools = vm->heap.pools;
    for (unsigned bin = 0; bin < NO_BIN; bin++) {
        if (pools->bins[bin] && count <= 1U << bin) return pools->bins[bin];
    }
    Region *region = region_new(vm, CHUNK_SIZE);
    if (region) set_free_pages(pools, region, ALL_BUT_HEADER);
    return region;
}

static void claim_pages(Pools *pools, Region *region, PageSet pages) {
    reduce_idle(pools, page_set_size(region->dirty & pages));
    region->dirty &= ~pages;
    set_free_pages(pools, region, region->free & ~pages);
}

// One call for several pages costs much less than a fault for each. A kernel without it just faults.
static void prefault(Pools *pools, Region *region, unsigned first) {
    unsigned count = MIN(first_page_in(~(region->free >> first)),
                         (unsigned)MIN(pools->used / 8 / PAGE_SIZE, (size_t)PREFAULT_PAGES));
    madvise(page_start(&region->chunk.pages[first]), (size_t)count * PAGE_SIZE, MADV_POPULATE_WRITE);
    region->dirty |= page_range(first, count);
    pools->idle += (size_t)count * PAGE_SIZE;
}

static void set_pool(Page *page, Pool pool) {
    page->pool = (uint8_t)pool;
    if (pool != POOL_CONTAINERS) return;
    region_of(page)->containers |= page_bit(page);
    region_of(page)->recent |= page_bit(page);
}

Page *pages_take(Thread *t, Pool pool, size_t count) {
    Pools *pools = t->vm->heap.pools;
    if (!memory_charge(t, count * PAGE_SIZE)) return NULL;
    Region *region = region_with_room(t->vm, count);
    if (!region) return refuse(t, count * PAGE_SIZE);
    if (count == 1 && !region->dirty && pools->used >= PREFAULT_FROM) {
        prefault(pools, region, first_page_in(region->free));
    }
    PageSet starts = run_starts(region->dirty, count);
    unsigned first = first_page_in(starts ? starts : run_starts(region->free, count));
    claim_pages(pools, region, page_range(first, count));

    Page *page = &region->chunk.pages[first];
    *page = (Page){.state = PAGE_RUN, .frees_until_review = 1, .run_size = count * PAGE_SIZE};
    set_pool(page, pool);
    return page;
}

void pages_give_back(Page *page, size_t count) {
    Region *region = region_of(page);
    Pools *pools = pools_of(page);
    PageSet pages = page_range(page_index(page), count);
    page->state = PAGE_FREE;
    region->containers &= ~pages;
    region->dirty |= pages;
    set_free_pages(pools, region, region->free | pages);
    memory_refund(region->vm, count * PAGE_SIZE);
    add_idle(pools, count * PAGE_SIZE);
}

bool run_resize(Thread *t, Page *page, size_t count) {
    Pools *pools = t->vm->heap.pools;
    size_t old_count = page->run_size / PAGE_SIZE;
    if (count < old_count) {
        poison(page_start(page + count), (old_count - count) * PAGE_SIZE);
        pages_give_back(page + count, old_count - count);
    } else if (count > old_count) {
        size_t growth = (count - old_count) * PAGE_SIZE;
        if (page_index(page) + count > PAGES_PER_CHUNK || !fits_limit(pools, growth)) return false;
        PageSet pages = page_range(page_index(page) + (unsigned)old_count, count - old_count);
        if ((region_of(page)->free & pages) != pages) return false;
        memory_charge(t, growth);
        claim_pages(pools, region_of(page), pages);
        unpoison(page_start(page + old_count), growth);
    }
    page->run_size = count * PAGE_SIZE;
    return true;
}

// ---- Large mappings

// The size of the mapping that holds `size` bytes; one that fits no limit if that is absurd.
static size_t mapping_size(size_t size) {
    return size > PTRDIFF_MAX / 2 ? SIZE_MAX : ALIGN_UP(sizeof(Region) + size, SYSTEM_PAGE_SIZE);
}

static Region *reuse_idle_mapping(Pools *pools, size_t size) {
    Region *region = pools->idle_mappings;
    for (int i = 0; region && i < IDLE_MAPPINGS_SEARCHED; i++, region = region->all.next) {
        if (region->size < size || region->size - size > size / 4) continue;
        if (!fits_limit(pools, region->size)) continue;
        region_unlink(region, ALL);
        region_link(&pools->regions, region, ALL);
        reduce_idle(pools, region->size);
        region->is_zeroed = false;
        return region;
    }
    return NULL;
}

void *mapping_take(Thread *t, Pool pool, size_t size) {
    size = mapping_size(size);
    if (size == SIZE_MAX) return refuse(t, 0);
    Region *region = reuse_idle_mapping(t->vm->heap.pools, size);
    if (!memory_charge(t, region ? region->size : size)) return NULL;
    if (!region) {
        region = region_new(t->vm, size);
        if (!region) return refuse(t, size);
        region->is_zeroed = true;
    }
    Page *page = region->chunk.pages;
    *page = (Page){.state = PAGE_MAPPING, .frees_until_review = 1, .run_size = region->size - sizeof *region};
    set_pool(page, pool);
    return page_start(page);
}

void mapping_give_back(Page *page) {
    Region *region = region_of(page);
    Pools *pools = pools_of(page);
    region->containers = 0;
    region_unlink(region, ALL);
    region_link(&pools->idle_mappings, region, ALL);
    memory_refund(region->vm, region->size);
    add_idle(pools, region->size);
}

// Moves page tables rather than bytes. NULL on failure.
static Region *remap(Region *region, size_t size) {
    size_t old_size = region->size;
    if (mremap(region, old_size, size, 0) != MAP_FAILED) return region;
    void *target = map_aligned(size);
    if (!target) return NULL;
    if (mremap(region, old_size, size, MREMAP_MAYMOVE | MREMAP_FIXED, target) != MAP_FAILED) return target;
    munmap(target, size);
    return NULL;
}

void *mapping_resize(Thread *t, void *memory, size_t size) {
    Pools *pools = t->vm->heap.pools;
    Region *region = region_of(memory);
    size = mapping_size(size);
    if (size == SIZE_MAX) return refuse(t, 0);
    if (size <= region->size && size >= region->size - region->size / 4) return memory;
    size_t old_size = region->size, growth = size - MIN(size, old_size);
    if (!memory_charge(t, growth)) return NULL;
    heap_release_idle(pools, growth);

    region_unlink(region, ALL);
    Region *moved = remap(region, size);
    region_link(&pools->regions, moved ? moved : region, ALL);
    if (!moved) return refuse(t, growth);
    memory_refund(t->vm, old_size + growth - size);
    moved->size = size;
    moved->chunk.pages->run_size = size - sizeof *moved;
    return moved + 1;
}
