// Arena blocks. Each is twice the last, up to a cap, so that a tiny job stays tiny.
#include "base/arena.h"

enum { FIRST_BLOCK_SIZE = 2048, LARGEST_BLOCK_SIZE = 64 * 1024 };

struct ArenaBlock {
    ArenaBlock *previous;
    size_t size;
};

void *arena_allocate_in_new_block(Arena *arena, size_t size) {
    size_t usual =
        arena->blocks ? MIN(arena->blocks->size * 2, (size_t)LARGEST_BLOCK_SIZE) : FIRST_BLOCK_SIZE;
    size = ALIGN_UP(MIN(size, SIZE_MAX / 2), 8);
    size_t block_size = MAX(usual, sizeof(ArenaBlock) + size);
    ArenaBlock *block = arena->allocator->resize(arena->allocator, NULL, block_size);
    if (!block) return NULL;
    memset(block, 0, block_size);
    *block = (ArenaBlock){arena->blocks, block_size};
    arena->blocks = block;
    arena->size += block_size;
    arena->next = (char *)(block + 1) + size;
    arena->room = block_size - sizeof(ArenaBlock) - size;
    return block + 1;
}

void arena_free(Arena *arena) {
    while (arena->blocks) {
        ArenaBlock *block = arena->blocks;
        arena->blocks = block->previous;
        arena->allocator->resize(arena->allocator, block, 0);
    }
    arena->room = arena->size = 0;
}
