// The storage of a dict: entries in insertion order, and an open-addressed index into them.
//
//     | index, backwards | DictTable | entries | hashes, if any |
//
// A live slot of the index has its top bit set, then more bits of the hash, then an entry's number, so a
// probe seldom looks at an entry that it does not want. Hashes are stored only once there is a key other
// than a small int or an exact str. A removed entry stays as a hole until the table is rebuilt.
#pragma once

#include "types/dict.h"

typedef struct DictEntry {
    Value key, value;  // Both VALUE_EMPTY in a hole.
} DictEntry;

struct DictTable {
    uint32_t mask;        // The number of slots, less one.
    uint32_t used;        // Entries and holes.
    uint32_t limit;       // When `used` reaches this, the table is rebuilt.
    uint32_t first : 31;  // All before this are holes, so a dict that is used as a queue stays quick.
    uint32_t has_hashes : 1;
    DictEntry entries[];
};

// The place of the value if entry number `hint` has exactly the key `name`, else NULL.
static ALWAYS_INLINE Value *dict_place_hinted(Value dict, Value name, uint32_t hint) {
    DictTable *table = as_dict(dict)->table;
    return table && hint < table->used && table->entries[hint].key == name ? &table->entries[hint].value
                                                                           : NULL;
}

static inline uint32_t dict_hint_of(Value dict, const Value *place) {
    return (uint32_t)((size_t)((const char *)place - (const char *)as_dict(dict)->table->entries) /
                      sizeof(DictEntry));
}

// The first entry at or after `*position`, which then moves past it; or NULL.
static ALWAYS_INLINE DictEntry *dict_entry_after(Value dict, size_t *position) {
    DictTable *table = as_dict(dict)->table;
    if (!table) return NULL;
    for (size_t at = MAX(*position, (size_t)table->first); at < table->used; at++) {
        if (!table->entries[at].key) continue;
        *position = at + 1;
        return &table->entries[at];
    }
    return NULL;
}

// The last entry before `*position`, which then moves to it; or NULL. Start from `dict_end`.
DictEntry *dict_entry_before(Value dict, size_t *position);
size_t dict_end(Value dict);

// The last entry or the first, of a dict that is not empty.
static inline DictEntry *dict_outer_entry(Value dict, bool last) {
    DictTable *table = as_dict(dict)->table;
    return &table->entries[last ? dict_end(dict) - 1 : table->first];
}

// ---- For those who hash a key once and use it several times. An entry is valid until Python code runs.

Hash dict_key_hash(Thread *t, Value key);  // Raises dict's own error for an unhashable key.
Hash dict_entry_hash(Value dict, const DictEntry *entry);
DictEntry *dict_find(Thread *t, Value dict, Value key, Hash hash);  // NULL if absent, or on failure.
bool dict_set_hashed(Thread *t, Value dict, Value key, Hash hash, Value value);
DictEntry dict_take_entry(Thread *t, Value dict, DictEntry *entry);  // Removes it; the caller owns both.
bool dict_move_entry(Thread *t, Value dict, DictEntry *entry, bool to_end);  // To the end or the front.

// Makes room for `extra` more keys.
bool dict_reserve(Thread *t, Value dict, size_t extra);
// Gives `dict`, which is empty, the entries of `source`.
bool dict_copy_entries(Thread *t, Value dict, Value source);

void dict_dealloc(Value self);
void dict_traverse(Value self, Visitor *visitor);
size_t dict_extra_size(Value self);
