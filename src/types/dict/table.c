// Finding, adding and removing the entries of a dict. table.h describes the layout.
//
// Comparing keys may run Python code that changes the dict, in which case the search starts again. Nothing
// is released until the table is sound.
#include "types/dict/table.h"

#include "model/upcalls.h"
#include "types/keys.h"
#include "types/sequence.h"

#define SLOT_LIVE (UINT32_C(1) << 31)
enum { SLOT_FREE = 0, SLOT_VACATED = 1, FEWEST_SLOTS = 4, MOST_SLOTS = 1 << 30 };

static ALWAYS_INLINE size_t capacity_of(size_t slots) { return (2 * slots + 1) / 3; }
static ALWAYS_INLINE size_t slot_count(const DictTable *table) { return (size_t)table->mask + 1; }
static ALWAYS_INLINE void *table_memory(DictTable *table) { return (uint32_t *)table - slot_count(table); }
static ALWAYS_INLINE Hash *table_hashes(DictTable *table) {
    return (Hash *)(table->entries + capacity_of(slot_count(table)));
}

static size_t table_size(size_t slots, bool has_hashes) {
    size_t entry_size = sizeof(DictEntry) + (has_hashes ? sizeof(Hash) : 0);
    return slots * sizeof(uint32_t) + sizeof(DictTable) + capacity_of(slots) * entry_size;
}

static ALWAYS_INLINE bool knows_its_hash(Value key) { return is_small_int(key) || is_exact_str(key); }

static ALWAYS_INLINE Hash entry_hash(DictTable *table, size_t number) {
    if (table->has_hashes) return table_hashes(table)[number];
    Value key = table->entries[number].key;
    return is_small_int(key) ? small_int_hash(small_int_value(key)) : str_hash_value(key);
}

Hash dict_entry_hash(Value dict, const DictEntry *entry) {
    DictTable *table = as_dict(dict)->table;
    return entry_hash(table, (size_t)(entry - table->entries));
}

static ALWAYS_INLINE Hash hash_of(Thread *t, Value key) {
    Hash hash = key_hash(t, key);
    if (unlikely(hash == -1)) explain_unhashable(t, key, "a dict key");
    return hash;
}

Hash dict_key_hash(Thread *t, Value key) { return hash_of(t, key); }

static ALWAYS_INLINE void value_changed(Thread *t, const Dict *dict) {
    if (unlikely(dict->header.flags & OBJECT_SPECIAL) && !jit_notice_change(t, as_value(dict)))
        class_dict_was_changed(t);
}

static ALWAYS_INLINE void keys_changed(Thread *t, Dict *dict) {
    dict->version = 0;
    value_changed(t, dict);
}

// ---- Probing. It starts at the low bits, so consecutive ints stay together, and stirs in the rest.

typedef struct Probe {
    uint32_t *slot;
    size_t index;
    uint64_t unused_bits;
    uint32_t tag;  // A slot for this hash is the tag plus an entry's number.
} Probe;

static ALWAYS_INLINE uint32_t *slot_at(DictTable *table, size_t index) {
    return (uint32_t *)table - 1 - index;
}

static ALWAYS_INLINE Probe probe_start(DictTable *table, Hash hash) {
    size_t index = (size_t)hash & table->mask;
    return (Probe){slot_at(table, index), index, (uint64_t)hash, ((uint32_t)hash | SLOT_LIVE) & ~table->mask};
}

static ALWAYS_INLINE void probe_advance(DictTable *table, Probe *probe) {
    probe->unused_bits >>= 5;
    probe->index = (5 * probe->index + 1 + probe->unused_bits) & table->mask;
    probe->slot = slot_at(table, probe->index);
}

// Goes on to the first slot whose tag matches, and gives its entry; NULL on reaching a free slot.
static ALWAYS_INLINE DictEntry *probe_candidate(DictTable *table, Probe *probe) {
    for (;; probe_advance(table, probe)) {
        uint32_t number = *probe->slot ^ probe->tag;
        if (number <= table->mask) return &table->entries[number];
        if (*probe->slot == SLOT_FREE) return NULL;
    }
}

static ALWAYS_INLINE void index_entry(DictTable *table, Hash hash, uint32_t number) {
    Probe probe = probe_start(table, hash);
    while (*probe.slot & SLOT_LIVE) probe_advance(table, &probe);
    *probe.slot = probe.tag | number;
}

static ALWAYS_INLINE Probe probe_to_entry(DictTable *table, Hash hash, uint32_t number) {
    Probe probe = probe_start(table, hash);
    while (*probe.slot != (probe.tag | number)) probe_advance(table, &probe);
    return probe;
}

// ---- Finding

static NOINLINE DictEntry *find_slowly(Thread *t, Dict *dict, Value key, Hash hash) {
restart:;
    DictTable *table = dict->table;
    if (!table) return NULL;
    Probe probe = probe_start(table, hash);
    for (DictEntry *entry; (entry = probe_candidate(table, &probe)); probe_advance(table, &probe)) {
        PlainEquality plain = plain_equals(entry->key, key);
        if (plain == PLAINLY_EQUAL) return entry;
        if (plain == PLAINLY_DIFFERENT || entry_hash(table, (size_t)(entry - table->entries)) != hash)
            continue;

        uint32_t mask = table->mask, slot = *probe.slot;
        Value candidate = retain(entry->key);
        int equal = poll_for_stop(t, 1) ? equals_slowly(t, candidate, key) : -1;
        release(candidate);
        if (equal < 0) return NULL;
        if (dict->table != table || table->mask != mask || *probe.slot != slot || entry->key != candidate) {
            goto restart;
        }
        if (equal) return entry;
    }
    return NULL;
}

static ALWAYS_INLINE DictEntry *find(Thread *t, Dict *dict, Value key, Hash hash) {
    DictTable *table = dict->table;
    if (!table) return NULL;
    Probe probe = probe_start(table, hash);
    DictEntry *entry = probe_candidate(table, &probe);
    return !entry || plain_equals(entry->key, key) == PLAINLY_EQUAL ? entry : find_slowly(t, dict, key, hash);
}

DictEntry *dict_find(Thread *t, Value dict, Value key, Hash hash) {
    return find(t, as_dict(dict), key, hash);
}

static NOINLINE Value peek_slowly(Thread *t, Value dict, Value key) {
    Hash hash = hash_of(t, key);
    const DictEntry *entry = hash == -1 ? NULL : find(t, as_dict(dict), key, hash);
    return entry ? entry->value : VALUE_EMPTY;
}

// Settles the common cases with no call: a key that knows its hash, and is there itself or has no look-alike.
static ALWAYS_INLINE bool find_at_once(const Dict *dict, Value key, Hash *hash, DictEntry **entry) {
    if (unlikely(!read_known_hash(key, hash) || !dict->table)) return false;
    Probe probe = probe_start(dict->table, *hash);
    *entry = probe_candidate(dict->table, &probe);
    return !*entry || likely((*entry)->key == key);
}

Value dict_peek(Thread *t, Value dict, Value key) {
    Hash hash = 0;
    DictEntry *entry = NULL;
    if (unlikely(!find_at_once(as_dict(dict), key, &hash, &entry))) return peek_slowly(t, dict, key);
    return entry ? entry->value : VALUE_EMPTY;
}

Value *dict_place_of_name(Value dict, Value name) {
    DictTable *table = as_dict(dict)->table;
    if (!table) return NULL;
    Probe probe = probe_start(table, str_hash_value(name));
    for (DictEntry *entry; (entry = probe_candidate(table, &probe)); probe_advance(table, &probe)) {
        if (likely(entry->key == name) || (is_str(entry->key) && same_text(entry->key, name))) {
            return &entry->value;
        }
    }
    return NULL;
}

// As `find`, but it tells failure (-1) from absence (0) even while an earlier exception is pending.
static ALWAYS_INLINE int locate(Thread *t, Dict *dict, Value key, Hash hash, DictEntry **entry) {
    if (unlikely(hash == -1)) return -1;
    Value pending = t->exception;
    *entry = find(t, dict, key, hash);
    return *entry ? 1 : -(t->exception != pending);
}

static NOINLINE int contains_slowly(Thread *t, Value dict, Value key) {
    DictEntry *entry = NULL;
    return locate(t, as_dict(dict), key, hash_of(t, key), &entry);
}

int dict_contains(Thread *t, Value dict, Value key) {
    Hash hash = 0;
    DictEntry *entry = NULL;
    return likely(find_at_once(as_dict(dict), key, &hash, &entry)) ? entry != NULL
                                                                   : contains_slowly(t, dict, key);
}

// ---- Building tables

static DictTable *table_new(Thread *t, size_t capacity, bool has_hashes) {
    if (capacity > capacity_of(MOST_SLOTS)) {
        raise_memory_error(t);
        return NULL;
    }
    size_t slots = FEWEST_SLOTS;
    while (capacity_of(slots) < capacity) slots *= 2;
    uint32_t *index = memory_allocate(t, table_size(slots, has_hashes));
    if (!index) return NULL;
    if (slots <= 2 * FEWEST_SLOTS) {  // A constant size needs no call, and the header comes after.
        memset(index, SLOT_FREE, 2 * FEWEST_SLOTS * sizeof *index);
    } else {
        memset(index, SLOT_FREE, slots * sizeof *index);
    }
    DictTable *table = (DictTable *)(index + slots);
    *table = (DictTable){
        .mask = (uint32_t)slots - 1, .limit = (uint32_t)capacity_of(slots), .has_hashes = has_hashes};
    return table;
}

static ALWAYS_INLINE void table_append(DictTable *table, DictEntry entry, Hash hash) {
    uint32_t number = table->used;
    if (table->has_hashes) table_hashes(table)[number] = hash;
    index_entry(table, hash, number);
    table->entries[number] = entry;
    table->used = number + 1;
}

static void table_append_all(DictTable *table, DictTable *source) {
    if (table->has_hashes) {
        for (size_t i = source->first, end = source->used; i < end; i++) {
            if (source->entries[i].key) table_append(table, source->entries[i], entry_hash(source, i));
        }
        return;
    }
    uint32_t number = table->used;
    for (const DictEntry *entry = source->entries + source->first, *end = source->entries + source->used;
         entry < end; entry++) {
        Value key = entry->key;
        if (unlikely(!key)) continue;
        index_entry(table, is_small_int(key) ? small_int_hash(small_int_value(key)) : str_hash_value(key),
                    number);
        table->entries[number++] = *entry;
    }
    table->used = number;
}

// Moves the entries to a new table, with `gap` holes before them and room for `extra` more after them.
static NOINLINE bool rebuild(Thread *t, Dict *dict, size_t gap, size_t extra, bool needs_hashes) {
    DictTable *old = dict->table;
    DictTable *table = table_new(t, gap + dict->length + extra, needs_hashes || (old && old->has_hashes));
    if (!table) return false;
    if (gap) {
        memset(table->entries, 0, gap * sizeof(DictEntry));
        table->first = table->used = (uint32_t)gap;
    }
    dict->table = table;
    dict->version = 0;
    if (!old) return true;
    table_append_all(table, old);
    heap_free(table_memory(old));
    value_changed(t, dict);
    return true;
}

// Enough spare entries that rebuilding takes constant time for each key, and that a full table doubles.
// One of middling size quadruples, since it is likely to go on growing and still costs little.
static size_t slack_for(const Dict *dict) {
    enum { QUADRUPLE_FROM = 40, QUADRUPLE_BELOW = 1400 };
    size_t length = dict->length;
    bool has_churned = dict->table && dict->table->used > length + length / 8 + 1;  // Keys come and go.
    if (has_churned) return length < QUADRUPLE_FROM ? length + 16 : length * 3 / 4;
    return length >= QUADRUPLE_FROM && length < QUADRUPLE_BELOW ? length * 2 : length * 3 / 4 + 1;
}

bool dict_reserve(Thread *t, Value dict, size_t extra) {
    Dict *self = as_dict(dict);
    if (extra <= (self->table ? self->table->limit - self->table->used : 0)) return true;
    return rebuild(t, self, 0, MAX(extra, slack_for(self)), false);
}

Value dict_with_capacity(Thread *t, size_t capacity) {
    DictTable *table = NULL;
    if (capacity && !(table = table_new(t, capacity, false))) return VALUE_ERROR;
    Dict *dict = object_new_raw(t, &dict_type, POOL_CONTAINERS, sizeof(Dict));
    if (!dict) {
        if (table) heap_free(table_memory(table));
        return VALUE_ERROR;
    }
    dict->table = table;
    dict->length = dict->version = 0;
    object_track(dict);
    return as_value(dict);
}

static DictTable *table_copy(Thread *t, DictTable *source, size_t length) {
    size_t slots = slot_count(source);
    // Holes and spare room are copied too, unless there is so much that it pays to index the keys again.
    if (length < source->used - source->used / 4 ||
        (slots > FEWEST_SLOTS && length <= slots / (slots <= 64 ? 4 : 8))) {
        DictTable *compact = table_new(t, length, source->has_hashes);
        if (compact) table_append_all(compact, source);
        return compact;
    }
    uint32_t *index = memory_allocate(t, table_size(slots, source->has_hashes));
    if (!index) return NULL;
    memcpy(index, table_memory(source),
           slots * sizeof *index + sizeof(DictTable) + source->used * sizeof(DictEntry));
    DictTable *table = (DictTable *)(index + slots);
    if (table->has_hashes) memcpy(table_hashes(table), table_hashes(source), source->used * sizeof(Hash));
    return table;
}

bool dict_copy_entries(Thread *t, Value dict, Value source) {
    Dict *self = as_dict(dict);
    if (dict_length(source) == 0) return true;
    dict_end(source);  // Holes at the end are not worth copying.
    DictTable *table = table_copy(t, as_dict(source)->table, dict_length(source));
    if (!table) return false;
#pragma GCC unroll 4
    for (const DictEntry *entry = table->entries, *end = entry + table->used; entry < end; entry++) {
        if (likely(is_pointer(entry->key))) retain(entry->key);
        if (unlikely(is_pointer(entry->value))) retain(entry->value);
    }
    if (self->table) heap_free(table_memory(self->table));
    self->table = table;
    self->length = as_dict(source)->length;
    keys_changed(t, self);
    return true;
}

// ---- Adding

static ALWAYS_INLINE bool add(Thread *t, Dict *dict, Value key, Hash hash, Value value) {
    const DictTable *table = dict->table;
    bool needs_hashes = !knows_its_hash(key);
    if (unlikely(!table || table->used == table->limit)) {
        if (!rebuild(t, dict, 0, slack_for(dict), needs_hashes)) return false;
    } else if (unlikely(needs_hashes && !table->has_hashes)) {
        if (!rebuild(t, dict, 0, table->limit - table->used, true)) return false;
    }
    table_append(dict->table, (DictEntry){retain(key), retain(value)}, hash);
    dict->length++;
    keys_changed(t, dict);
    return true;
}

static ALWAYS_INLINE bool store(Thread *t, Dict *dict, Value key, Hash hash, Value value) {
    DictEntry *entry;
    int found = locate(t, dict, key, hash, &entry);
    if (found <= 0) return found == 0 && add(t, dict, key, hash, value);
    Value old = entry->value;
    entry->value = retain(value);
    value_changed(t, dict);
    release(old);
    return true;
}

bool dict_set_hashed(Thread *t, Value dict, Value key, Hash hash, Value value) {
    return store(t, as_dict(dict), key, hash, value);
}

static NOINLINE bool set_slowly(Thread *t, Value dict, Value key, Value value) {
    return store(t, as_dict(dict), key, hash_of(t, key), value);
}

bool dict_set(Thread *t, Value dict, Value key, Value value) {
    Dict *self = as_dict(dict);
    Hash hash = 0;
    DictEntry *entry = NULL;
    if (unlikely(!find_at_once(self, key, &hash, &entry) || (self->header.flags & OBJECT_SPECIAL)))
        return set_slowly(t, dict, key, value);
    if (entry) {
        replace(&entry->value, value);
        return true;
    }
    if (unlikely(self->table->used == self->table->limit)) return set_slowly(t, dict, key, value);
    table_append(self->table, (DictEntry){retain(key), retain(value)}, hash);
    self->length++;
    self->version = 0;
    return true;
}

Value dict_set_default(Thread *t, Value dict, Value key, Value fallback) {
    Hash hash = hash_of(t, key);
    DictEntry *entry;
    int found = locate(t, as_dict(dict), key, hash, &entry);
    if (found) return found < 0 ? VALUE_ERROR : retain(entry->value);
    return add(t, as_dict(dict), key, hash, fallback) ? retain(fallback) : VALUE_ERROR;
}

// ---- Removing and moving

static ALWAYS_INLINE DictEntry leave_hole(DictTable *table, DictEntry *entry) {
    DictEntry taken = *entry;
    *entry = (DictEntry){0};
    uint32_t first = table->first;
    while (first < table->used && !table->entries[first].key) first++;
    table->first = first;
    return taken;
}

DictEntry dict_take_entry(Thread *t, Value dict, DictEntry *entry) {
    Dict *self = as_dict(dict);
    DictTable *table = self->table;
    uint32_t number = (uint32_t)(entry - table->entries);
    *probe_to_entry(table, entry_hash(table, number), number).slot = SLOT_VACATED;
    DictEntry taken = leave_hole(table, entry);
    self->length--;
    keys_changed(t, self);
    return taken;
}

int dict_remove(Thread *t, Value dict, Value key, Value *value) {
    DictEntry *entry;
    int found = locate(t, as_dict(dict), key, hash_of(t, key), &entry);
    DictEntry taken = found > 0 ? dict_take_entry(t, dict, entry) : (DictEntry){0};
    release(taken.key);
    if (value) {
        *value = taken.value;
    } else {
        release(taken.value);
    }
    return found;
}

bool dict_move_entry(Thread *t, Value dict, DictEntry *entry, bool to_end) {
    Dict *self = as_dict(dict);
    DictTable *table = self->table;
    uint32_t from = (uint32_t)(entry - table->entries);
    if (from == (to_end ? table->used - 1 : table->first)) return true;
    if (to_end ? table->used == table->limit : table->first == 0) {
        uint32_t rank = 0;
        for (uint32_t i = table->first; i < from; i++) rank += table->entries[i].key != VALUE_EMPTY;
        // Both ends get room, or moves to each in turn would rebuild every time.
        if (!rebuild(t, self, self->length / 4 + 1, slack_for(self), false)) return false;
        table = self->table;
        from = table->first + rank;
    }
    Hash hash = entry_hash(table, from);
    uint32_t to = to_end ? table->used++ : --table->first;
    Probe probe = probe_to_entry(table, hash, from);
    *probe.slot = probe.tag | to;
    table->entries[to] = table->entries[from];
    if (table->has_hashes) table_hashes(table)[to] = hash;
    leave_hole(table, &table->entries[from]);
    keys_changed(t, self);
    return true;
}

// Drops the holes at the end, so that taking from there stays quick. Their slots still count as used.
size_t dict_end(Value dict) {
    DictTable *table = as_dict(dict)->table;
    if (!table) return 0;
    while (table->used > table->first && !table->entries[table->used - 1].key) {
        table->used--;
        table->limit--;
    }
    return table->used;
}

DictEntry *dict_entry_before(Value dict, size_t *position) {
    DictTable *table = as_dict(dict)->table;
    if (!table) return NULL;
    for (size_t at = MIN(*position, (size_t)table->used); at > table->first; at--) {
        if (!table->entries[at - 1].key) continue;
        *position = at - 1;
        return &table->entries[at - 1];
    }
    return NULL;
}

// ---- Freeing

static ALWAYS_INLINE void table_free(DictTable *table) {
#pragma GCC unroll 4
    for (const DictEntry *entry = table->entries + table->first, *end = table->entries + table->used;
         entry < end; entry++) {
        if (likely(is_pointer(entry->key))) release(entry->key);
        if (unlikely(is_pointer(entry->value))) release(entry->value);
    }
    heap_free(table_memory(table));
}

void dict_clear(Value dict) {
    Dict *self = as_dict(dict);
    DictTable *table = self->table;
    if (!table) return;
    self->table = NULL;
    self->length = 0;
    keys_changed(thread_of(self), self);
    table_free(table);
}

void dict_dealloc(Value self) {
    if (unlikely(as_object(self)->flags & OBJECT_SPECIAL) &&
        !jit_notice_death(thread_of(as_object(self)), self))
        return;
    if (as_dict(self)->table) table_free(as_dict(self)->table);
    object_free(self);
}

void dict_traverse(Value self, Visitor *visitor) {
    const DictTable *table = as_dict(self)->table;
    if (!table) return;
    for (size_t i = table->first; i < table->used; i++) {
        if (table->has_hashes) visit(visitor, table->entries[i].key);
        visit(visitor, table->entries[i].value);
    }
}

size_t dict_extra_size(Value self) {
    const DictTable *table = as_dict(self)->table;
    return table ? table_size(slot_count(table), table->has_hashes) : 0;
}
