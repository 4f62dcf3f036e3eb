// The gate's own state. It lives outside the VM's heap, because it mirrors things that are outside too.
#pragma once

#include "vm/gate.h"

typedef struct Resource {
    void *resource;
    ResourceRelease release;  // NULL while the slot is free.
    uint32_t generation;
    uint32_t next_free;  // Counting from 1.
} Resource;

typedef struct Gate {
    OuroConfig settings;
    Resource *resources;
    size_t resource_count, resource_capacity;
    uint32_t first_free;  // Counting from 1.
    // Indexed by descriptor. Not kept for a VM that is granted everything, which owns them all.
    ResourceId *descriptors;
    size_t descriptor_capacity;
} Gate;

// Makes `index` valid in an array from `malloc`, whose new items are zeros.
bool gate_grow_array(void *array_place, size_t *capacity, size_t index, size_t item_size);

static inline int fail_with(int error) {
    errno = error;
    return -1;
}
