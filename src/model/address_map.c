// Open addressing, at most half full.
#include "model/address_map.h"

enum { FIRST_CAPACITY = 16 };

static bool grow(Thread *t, AddressMap *map) {
    AddressMap grown = {.count = map->count, .capacity = MAX(map->capacity * 2, (size_t)FIRST_CAPACITY)};
    grown.entries = memory_allocate_zeroed(t, grown.capacity * sizeof(AddressEntry));
    if (!grown.entries) return false;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].key) *address_map_probe(&grown, map->entries[i].key) = map->entries[i];
    }
    memory_free(map->entries);
    *map = grown;
    return true;
}

void *address_map_add(Thread *t, AddressMap *map, const void *key, size_t size) {
    if (map->count * 2 >= map->capacity && !grow(t, map)) return NULL;
    void *value = memory_allocate_zeroed(t, size);
    if (!value) return NULL;
    *address_map_probe(map, key) = (AddressEntry){key, value};
    map->count++;
    return value;
}

void address_map_free(AddressMap *map) {
    for (size_t i = 0; i < map->capacity; i++) memory_free(map->entries[i].value);
    memory_free(map->entries);
    *map = (AddressMap){0};
}
