// Memory for machine code: one file in memory, mapped once to be written and once to be run.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jit/runtime/runtime.h"

enum { CODE_SIZE = SECTION_COUNT * SECTION_SIZE };

typedef struct Views {
    void *writable, *executable;
} Views;

static void close_views(void *resource) {
    Views *views = resource;
    if (views->writable != MAP_FAILED) munmap(views->writable, CODE_SIZE);
    if (views->executable != MAP_FAILED) munmap(views->executable, CODE_SIZE);
    free(views);
}

// Code near the runtime's own calls it directly. This is only a hint, which the system is free to ignore.
static void *address_near_runtime(void) {
    const uintptr_t gigabyte = 1 << 30, runtime = (uintptr_t)close_views & ~(uintptr_t)(SECTION_SIZE - 1);
    return (void *)(runtime < 2 * gigabyte ? runtime + gigabyte + gigabyte / 2 : runtime - gigabyte);
}

ResourceId code_memory_open(Thread *t, Assembler *code) {
    Views *views = malloc(sizeof *views);
    if (!views) return 0;
    *views = (Views){MAP_FAILED, MAP_FAILED};
    int file = memfd_create("ouro-jit", MFD_CLOEXEC);
    if (file >= 0 && ftruncate(file, CODE_SIZE) == 0) {
        views->writable = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        views->executable =
            mmap(address_near_runtime(), CODE_SIZE, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
    }
    if (file >= 0) close(file);
    if (views->writable == MAP_FAILED || views->executable == MAP_FAILED) {
        close_views(views);
        return 0;
    }
    *code = (Assembler){views->writable, views->executable,
                        .ends = {0, SECTION_SIZE, 2 * SECTION_SIZE, 3 * SECTION_SIZE}};
    return resource_add(t, views, close_views);
}

void code_memory_rest(const Assembler *code) { madvise(code->writable, CODE_SIZE, MADV_DONTNEED); }
