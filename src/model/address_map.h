// A small hash table from the address of a constant to the state that one VM keeps for it.
#pragma once

#include "model/thread.h"

typedef struct AddressEntry {
    const void *key;  // NULL in a free entry.
    void *value;
} AddressEntry;

// Starts zeroed. Entries are never removed.
typedef struct AddressMap {
    AddressEntry *entries;
    size_t count, capacity;
} AddressMap;

// The entry that has `key`, or the free one where it belongs.
static inline AddressEntry *address_map_probe(const AddressMap *map, const void *key) {
    size_t index = (uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    for (;; index++) {
        AddressEntry *entry = &map->entries[index & (map->capacity - 1)];
        if (entry->key == key || !entry->key) return entry;
    }
}

static inline void *address_map_get(const AddressMap *map, const void *key) {
    return map->count ? address_map_probe(map, key)->value : NULL;
}

// Adds `size` zeroed bytes under a new key, and returns them.
void *address_map_add(Thread *t, AddressMap *map, const void *key, size_t size);
void address_map_free(AddressMap *map);  // The values too.
