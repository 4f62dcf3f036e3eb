// Each block starts with its size and its meter. A meter lasts as long as its VM or any of its blocks, since
// a library's caches outlive both.
#include "modules/meter.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "model/heap/pools.h"
#include "vm/gate/state.h"

// OpenSSL does not recover from a failure in its one-time set-up, so its small blocks are only counted.
enum { SMALLEST_REFUSED_TO_OPENSSL = 64 << 10 };

typedef struct Block {
    Meter *meter;
    size_t size;
    _Alignas(max_align_t) char bytes[];
} Block;

static _Thread_local Meter *current;

static Block *block_of(const void *memory) { return (Block *)memory - 1; }

static bool admits(size_t growth) {
    if (!current || (growth <= current->ceiling && current->used <= current->ceiling - growth)) return true;
    current->has_refused = true;
    return false;
}

static void *resize(void *memory, size_t size, size_t smallest_refused) {
    Block old = memory ? *block_of(memory) : (Block){0};
    if (size > PTRDIFF_MAX || (size > old.size && size >= smallest_refused && !admits(size - old.size)))
        return NULL;
    Block *block = realloc(memory ? block_of(memory) : NULL, sizeof *block + size);
    if (!block) return NULL;
    *block = (Block){current, size};
    if (current) current->used += sizeof *block + size;
    meter_refund(old.meter, sizeof old + old.size);
    return block->bytes;
}

void *metered_allocate(size_t size) { return resize(NULL, size, 0); }
void *metered_resize(void *memory, size_t size) { return resize(memory, size, 0); }
size_t metered_size(const void *memory) { return memory ? block_of(memory)->size : 0; }

void metered_free(void *memory) {
    if (!memory) return;
    Block *block = block_of(memory);
    meter_refund(block->meter, sizeof *block + block->size);
    free(block);
}

// ---- Scopes

// NULL if there is no limit to count against, or no memory.
static Meter *meter_of(Thread *t) {
    Gate *gate = t->vm->gate;
    if (likely(t->vm->heap.pools->limit == SIZE_MAX)) return NULL;
    if (!gate->meter && (gate->meter = calloc(1, sizeof(Meter)))) gate->meter->used = 1;
    if (gate->meter) t->vm->heap.pools->used_by_libraries = &gate->meter->used;
    return gate->meter;
}

static void set_ceiling(Meter *meter, const Thread *t) {
    const Pools *pools = t->vm->heap.pools;
    if (meter) meter->ceiling = pools->limit - MIN(pools->limit, pools->used + heap_reserve_size(pools));
}

MeterScope meter_enter(Thread *t) {
    MeterScope scope = {t, current};
    current = meter_of(t);
    set_ceiling(current, t);
    return scope;
}

void meter_leave(const MeterScope *scope) {
    Thread *t = scope->t;
    bool has_refused = current && atomic_exchange(&current->has_refused, false);
    current = scope->outer;
    if (has_refused && error_matches(t, &exception_type)) raise_memory_error(t);
}

// ---- Libraries

void meter_install(const char *file, void (*install)(void *library)) {
    static pthread_mutex_t installing = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&installing);
    void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD) ? NULL : dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (library) install(library);
    pthread_mutex_unlock(&installing);
}

static void *resize_for_openssl(void *memory, size_t size, const char *file, int line) {
    if (size) return resize(memory, size, SMALLEST_REFUSED_TO_OPENSSL);
    metered_free(memory);
    return NULL;
}

static void *allocate_for_openssl(size_t size, const char *file, int line) {
    return resize_for_openssl(NULL, size, file, line);
}
static void free_for_openssl(void *memory, const char *file, int line) { metered_free(memory); }

static void install_in_openssl(void *library) {
    int (*set)(__typeof__(allocate_for_openssl) *, __typeof__(resize_for_openssl) *,
               __typeof__(free_for_openssl) *) = dlsym(library, "CRYPTO_set_mem_functions");
    if (set) set(allocate_for_openssl, resize_for_openssl, free_for_openssl);
}

void meter_install_in_openssl(void) { meter_install("libcrypto.so.3", install_in_openssl); }
