// The pickler. A function that saves returns false on failure; failures of `out` itself show at the next
// object.
#pragma once

#include "modules/pickle/pickle.h"

typedef struct MemoEntry {
    Value object;  // Owned, so that its address stays its own.
    size_t index;
} MemoEntry;

typedef struct Pickler {
    Object header;
    Value write, buffer_callback, dispatch_table, own_persistent_id;
    Value persistent_id, reducer_override;  // Borrowed, for the length of a dump.
    Value transient;  // The state being saved, if nothing else refers to it: the memo is spared that.
    MemoEntry *memo;  // Open addressing, at most half full.
    size_t memo_capacity, memo_used, next_index;
    Buffer *out;         // NULL between dumps.
    size_t frame_start;  // Of the open frame's header, or NO_FRAME.
    int protocol, fast, depth;
    bool fix_imports;
} Pickler;

#define NO_FRAME SIZE_MAX
enum { FRAME_PREFIX_SIZE = 9, FRAME_TARGET = 64 * 1024 };

static ALWAYS_INLINE void put(const Pickler *p, int opcode) { buffer_append_byte(p->out, opcode); }

// An opcode and a little-endian operand of `size` bytes.
static ALWAYS_INLINE void put_number(const Pickler *p, int opcode, uint64_t number, size_t size) {
    if (!buffer_reserve(p->out, 1 + sizeof number)) return;
    char *at = p->out->data + p->out->size;
    *at = (char)opcode;
    memcpy(at + 1, &number, sizeof number);
    p->out->size += 1 + size;
}

void pickler_open_frame(Pickler *p);
// Closes the open frame, and writes out all that is buffered if there is a file.
bool pickler_close_frame(Thread *t, Pickler *p);

static ALWAYS_INLINE MemoEntry *memo_probe(const Pickler *p, Value object) {
    // Neighbours in memory tend to be saved together, so they get neighbouring entries.
    for (size_t at = ((object >> 8) * UINT64_C(0x9e3779b97f4a7c15) >> 32) + (object >> 4 & 15);; at++) {
        MemoEntry *entry = &p->memo[at & (p->memo_capacity - 1)];
        if (entry->object == object || !entry->object) return entry;
    }
}

static ALWAYS_INLINE const MemoEntry *memo_find(const Pickler *p, Value object) {
    const MemoEntry *entry = p->memo_used ? memo_probe(p, object) : NULL;
    return entry && entry->object ? entry : NULL;
}

bool memo_add(Thread *t, Pickler *p, Value object, size_t index);
bool memoize(Thread *t, Pickler *p, Value object);
void put_reference(const Pickler *p, const MemoEntry *entry);

bool pickle_save(Thread *t, Pickler *p, Value object);
bool save_reduced(Thread *t, Pickler *p, Value object);  // Through `__reduce__` and its kin.
bool save_call(Thread *t, Pickler *p, Value object, Value function, Value arguments);  // Steals the last two.
bool save_global(Thread *t, Pickler *p, Value object, Value name);  // `name` may be VALUE_EMPTY.
bool save_batches(Thread *t, Pickler *p, Value owner, Value iterator, bool of_pairs);
// Adds "when serializing <type of owner> <what>" to the pending exception, and returns false.
COLD bool note_failure(Thread *t, Value owner, const char *format, ...);
