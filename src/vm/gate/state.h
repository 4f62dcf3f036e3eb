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
