// The gate's own state. It lives outside the VM's heap, because it mirrors things that are outside too.
#pragma once

#include "vm/gate.h"

typedef struct Resource {
    void *resource;
    ResourceRelease release;  // NULL while the slot is free.
    uint32_t generation;
    uint32_t next_free;  // Counting from 1.
    bool is_unchanging, is_checkpointed;
    bool is_abandoned;  // Only the checkpoint still needs it.
} Resource;

typedef struct Folder {
    char *path;  // Absolute, with no links.
    Intent intent;
} Folder;

// What libraries have allocated for a VM. See modules/meter.h.
typedef struct Meter {
    _Atomic size_t used;  // One more while the VM lives.
    _Atomic size_t ceiling;
    _Atomic bool has_refused;
} Meter;

void meter_refund(Meter *meter, size_t size);  // Frees the meter, which may be NULL, when it comes to 0.

typedef struct Gate {
    OuroConfig settings;
    Resource *resources;
    size_t resource_count, resource_capacity;
    uint32_t first_free;  // Counting from 1.
    // Indexed by descriptor. Not kept for a VM that is granted everything, which owns them all.
    ResourceId *descriptors;
    size_t descriptor_capacity;
    Folder *folders;
    size_t folder_count, folder_capacity;
    Meter *meter;
    char *modules;  // Those that scripts may import, each with a space on either side; NULL for all.
} Gate;

// ---- folders.c, for a VM that is not granted all files

bool folders_grant(Gate *gate, const char *const *paths, Intent intent);  // False if there is no memory.
void folders_finish(Gate *gate);
bool folders_allow(const Gate *gate, Location location, Intent intent);
bool folders_allow_descriptor(const Gate *gate, int descriptor, Intent intent);
int folders_open(const Gate *gate, Location location, Intent intent, int flags, int mode);

// Makes `index` valid in an array from `malloc`, whose new items are zeros.
bool gate_grow_array(void *array_place, size_t *capacity, size_t index, size_t item_size);

static inline int fail_with(int error) {
    errno = error;
    return -1;
}
