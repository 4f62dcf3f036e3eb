// Opening shared libraries. A table is full exactly when its first entry is set.
#include "modules/system_library.h"

#include <dlfcn.h>
#include <pthread.h>

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

// On failure `dlerror` tells why.
static bool fill_table(const SystemLibrary *library, void **table) {
    void *handle = NULL;
    for (const char *const *file = library->files; !handle && *file; file++) {
        handle = dlopen(*file, RTLD_LAZY | RTLD_LOCAL);
    }
    if (!handle) return false;
    size_t count = 0;
    while (library->symbols[count]) count++;
    while (count-- > 0) {
        table[count] = dlsym(handle, library->symbols[count]);
        if (!table[count]) return false;
    }
    return true;
}

bool system_library_load(Thread *t, const SystemLibrary *library, void *table) {
    pthread_mutex_lock(&loading);
    bool loaded = *(void **)table || fill_table(library, table);
    pthread_mutex_unlock(&loading);
    return loaded || raise_error(t, &import_error_type, "this module needs a library: %s", dlerror());
}
