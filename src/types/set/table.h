// The storage of a set: an open-addressed table of keys and their hashes.
//
// Programs print sets of numbers, so the order of probing and the moments of growth are CPython's.
// A set that has held a str has no fixed order anyway, and grows more thriftily.
#pragma once

#include "types/dict.h"
#include "types/set.h"

typedef struct SetEntry {
    Value key;  // VALUE_EMPTY in a free or a vacated entry.
    Hash hash;  // 0 in a free entry, and -1 in a vacated one.
} SetEntry;

typedef struct Set {
    Object header;
    SetEntry *entries;  // NULL until the first key.
    uint32_t size;      // A power of two, or 0.
    uint32_t length;
    uint32_t filled;       // Keys and vacated entries.
    uint32_t finger : 30;  // Where `pop` looks next.
    uint32_t kinds : 2;    // Of the objects that it has held: HOLDS_* bits.
    Hash hash;             // Of a frozenset; 0 until it is needed.
} Set;

enum { HOLDS_TEXT = 1, HOLDS_OTHERS = 2 };

static inline Set *as_set(Value v) { return (Set *)v; }

// The first key at or after `*position`, which then moves past it; or NULL.
static ALWAYS_INLINE SetEntry *set_entry_after(const Set *set, size_t *position) {
    for (size_t at = *position; at < set->size; at++) {
        if (unlikely(!set->entries[at].key)) continue;
        *position = at + 1;
        return &set->entries[at];
    }
    return NULL;
}

typedef struct SetIterator {
    Object header;
    Value set;  // VALUE_EMPTY at the end.
    size_t position;
    uint32_t length, remaining;
} SetIterator;

extern const Type set_iterator_type;

// NULL, with nothing changed, at the end or if the set has changed size.
static ALWAYS_INLINE const SetEntry *set_iterator_step(SetIterator *iterator) {
    const Set *set = as_set(iterator->set);
    if (unlikely(!set || set->length != iterator->length)) return NULL;
    const SetEntry *entry = set_entry_after(set, &iterator->position);
    if (likely(entry && iterator->remaining > 0)) iterator->remaining--;
    return entry;
}

// Lends each key too, for a loop in C. Which entries are in use is too irregular to be predicted, so it finds
// those of a whole block first. It stays safe if the set changes on the way.
typedef struct Sweep {
    size_t block_end;
    uint64_t left;  // A bit for each key of the block that is still to come.
} Sweep;

enum { SWEEP_BLOCK = 64 };
uint64_t set_used_entries(const SetEntry *block, size_t count);

static ALWAYS_INLINE SetEntry *set_sweep(const Set *set, Sweep *sweep) {
    for (;;) {
        for (; unlikely(!sweep->left); sweep->block_end += SWEEP_BLOCK) {
            if (sweep->block_end >= set->size) return NULL;
            sweep->left =
                set_used_entries(set->entries + sweep->block_end, MIN(set->size, (size_t)SWEEP_BLOCK));
        }
        size_t at = sweep->block_end - SWEEP_BLOCK + (size_t)__builtin_ctzll(sweep->left);
        sweep->left &= sweep->left - 1;
        if (likely(at < set->size && set->entries[at].key)) return &set->entries[at];
    }
}

Hash set_key_hash(Thread *t, Value key);  // Raises set's own error for an unhashable key.
bool set_add_hashed(Thread *t, Value set, Value key, Hash hash);
int set_contains_hashed(Thread *t, Value set, Value key, Hash hash);
int set_discard_hashed(Thread *t, Value set, Value key, Hash hash);
// Whether the set `container` answers `wanted` for any key of the set `source`.
int set_any_key(Thread *t, Value source, Value container, bool wanted);
// Adds the keys for which it does; with no `container`, all of them.
bool set_add_selected(Thread *t, Value set, Value source, Value container, bool wanted);
Value set_take_any(Value set);                // Of a set that is not empty.
bool set_drop_vacated(Thread *t, Value set);  // If there are many.
void set_swap_tables(Value a, Value b);
void set_clear(Value set);

bool set_remove_all(Thread *t, Value set, Value iterable);  // `difference_update`
bool set_toggle_all(Thread *t, Value set, Value iterable);  // `symmetric_difference_update`

// Dicts and sets keep the hashes of their keys, which need not be computed again.
static inline bool has_hashed_keys(Value v) {
    return is_exact_dict(v) || is_exactly(v, &set_type) || is_exactly(v, &frozenset_type);
}
// As `set_next_peek`, for a dict too.
Value hashed_key_next_peek(Value dict_or_set, size_t *position, Hash *hash);
