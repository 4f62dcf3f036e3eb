// Memory for many small things that die together, such as a syntax tree.
#pragma once

#include "base/common.h"

typedef struct ArenaBlock ArenaBlock;

// Starts as `{.allocator = ...}`.
typedef struct Arena {
    Allocator *allocator;
    ArenaBlock *blocks;
    char *next;
    size_t room;
    size_t size;  // Of all its blocks.
} Arena;

void *arena_allocate_in_new_block(Arena *arena, size_t size);
void arena_free(Arena *arena);

// Zeroed and aligned to 8 bytes; NULL on failure.
static inline void *arena_allocate(Arena *arena, size_t size) {
    if (unlikely(size >= arena->room)) return arena_allocate_in_new_block(arena, size);
    size = ALIGN_UP(size, 8);
    void *memory = arena->next;
    arena->next += size;
    arena->room -= size;
    return memory;
}
