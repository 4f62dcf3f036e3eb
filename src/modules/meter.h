// Counts what libraries allocate outside the heap against the memory limit.
//
// What is allocated while a function with `METERED(t)` runs counts for that VM until it is freed, by
// whomever. The allocators of SQLite and OpenSSL belong to the process, so Ouro sets them only if it loads
// the library first.
#pragma once

#include "model/thread.h"

typedef struct Meter Meter;

// Calls `install` with the handle of a library that nothing in the process has loaded yet.
void meter_install(const char *file, void (*install)(void *library));
void meter_install_in_openssl(void);

// As malloc, realloc and free. They refuse what does not fit the limit.
void *metered_allocate(size_t size);
void *metered_resize(void *memory, size_t size);
void metered_free(void *memory);
size_t metered_size(const void *memory);

typedef struct MeterScope {
    Thread *t;
    Meter *outer;
} MeterScope;

// OpenSSL is never refused small blocks, so what keeps some must ask whether they have fitted. Raises
// MemoryError.
static inline bool meter_check(Thread *t) { return memory_charge(t, 0); }

MeterScope meter_enter(Thread *t);
// If an allocation was refused, whatever error the library made of that becomes a MemoryError.
void meter_leave(const MeterScope *scope);
#define METERED(t) METERED_AS(t, __LINE__)
#define METERED_AS(t, line) METERED_NAMED(t, line)
#define METERED_NAMED(t, line) \
    __attribute__((cleanup(meter_leave), unused)) MeterScope meter_scope_##line = meter_enter(t)
