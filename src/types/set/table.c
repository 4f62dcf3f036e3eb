// Finding, adding and removing the keys of a set.
//
// Comparing keys may run Python code that changes the set, in which case the search starts again.
#include "types/set/table.h"

#include "base/wide.h"
#include "types/dict/table.h"
#include "types/keys.h"
#include "types/sequence.h"

enum {
    FEWEST_ENTRIES = 8,
    FEW_ENTRIES = 64,
    MOST_ENTRIES = 1 << 30,
    NEIGHBOURS = 9,
    QUADRUPLE_UP_TO = 50000,
    TEXT_QUADRUPLES_UP_TO = 400,
    VACATED = -1
};

size_t set_length(Value set) { return as_set(set)->length; }

static ALWAYS_INLINE Hash hash_of(Thread *t, Value key) {
    Hash hash = key_hash(t, key);
    if (unlikely(hash == -1)) explain_unhashable(t, key, "a set element");
    return hash;
}

Hash set_key_hash(Thread *t, Value key) { return hash_of(t, key); }

// ---- Sweeping

#ifdef HAS_WIDE_CODE
WIDE static uint64_t used_entries_widely(const SetEntry *block, size_t count) {
    const __m512i keys = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14);
    uint64_t used = 0;
    for (size_t at = 0; at < count; at += FEWEST_ENTRIES) {
        __m512i eight = _mm512_permutex2var_epi64(_mm512_loadu_si512(block + at), keys,
                                                  _mm512_loadu_si512(block + at + 4));
        used |= (uint64_t)_mm512_test_epi64_mask(eight, eight) << at;
    }
    return used;
}
#endif

uint64_t set_used_entries(const SetEntry *block, size_t count) {
    if (count ==
        SWEEP_BLOCK) {  // A large table is seldom in the cache. Asking for what is beyond it does no harm.
        enum { CACHE_LINE = 64, BLOCK_BYTES = SWEEP_BLOCK * sizeof(SetEntry) };
#pragma GCC unroll 16
        for (size_t at = 0; at < BLOCK_BYTES; at += CACHE_LINE)
            __builtin_prefetch((const void *)((uintptr_t)block + 2 * BLOCK_BYTES + at));
    }
#ifdef HAS_WIDE_CODE
    // A small table may just have been written, and a wide load would wait for that.
    if (count == SWEEP_BLOCK && has_wide_vectors()) return used_entries_widely(block, SWEEP_BLOCK);
#endif
    uint64_t used = 0;
    for (size_t at = 0; at < count; at += FEWEST_ENTRIES) {
        uint64_t bits = 0;
#pragma GCC unroll 8
        for (size_t i = 1; i <= FEWEST_ENTRIES; i++)
            bits = 2 * bits + (block[at + FEWEST_ENTRIES - i].key != VALUE_EMPTY);
        used |= bits << at;
    }
    return used;
}

// ---- Probing: an entry and its neighbours, then a jump that stirs in more of the hash.

typedef struct Probe {
    SetEntry *entry;
    size_t index, neighbours_left;
    uint64_t unused_bits;
} Probe;

static ALWAYS_INLINE Probe probe_at(const Set *set, size_t number, uint64_t unused_bits) {
    size_t index = number & (set->size - 1);
    return (Probe){&set->entries[index], index, NEIGHBOURS, unused_bits};
}

static ALWAYS_INLINE Probe probe_start(const Set *set, Hash hash) {
    return probe_at(set, (size_t)hash, (uint64_t)hash);
}

static ALWAYS_INLINE void probe_advance(const Set *set, Probe *probe) {
    if (likely(probe->neighbours_left-- > 0 && probe->index + NEIGHBOURS < set->size)) {
        probe->entry++;
    } else {
        *probe = probe_at(set, 5 * probe->index + 1 + (probe->unused_bits >> 5), probe->unused_bits >> 5);
    }
}

static ALWAYS_INLINE bool is_free(const SetEntry *entry) { return !entry->key && entry->hash != VACATED; }

enum { SET_CHANGED = 2 };

static NOINLINE int compare_slowly(Thread *t, const Set *set, const SetEntry *entry, Value key) {
    PlainEquality plain = plain_equals(entry->key, key);
    if (plain != NOT_PLAIN) return plain == PLAINLY_EQUAL;
    Set before = *set;
    Value candidate = retain(entry->key);
    int equal = poll_for_stop(t, 1) ? equals_slowly(t, candidate, key) : -1;
    release(candidate);
    if (equal < 0) return -1;
    return set->entries != before.entries || set->size != before.size || entry->key != candidate ? SET_CHANGED
                                                                                                 : equal;
}

// Returns 1 and the key's entry; or 0 and the entry where it would go, which is NULL without a table.
static ALWAYS_INLINE int locate(Thread *t, const Set *set, Value key, Hash hash, SetEntry **place) {
    if (unlikely(hash == -1)) return -1;
restart:
    *place = NULL;
    if (!set->entries) return 0;
    for (Probe probe = probe_start(set, hash);; probe_advance(set, &probe)) {
        SetEntry *entry = probe.entry;
        if (!entry->key) {
            // Python code may have filled the vacated entry that was passed.
            if (entry->hash == VACATED || !*place || (*place)->key) *place = entry;
            if (entry->hash != VACATED) return 0;
        } else if (entry->hash == hash) {
            int equal = entry->key == key ? 1 : compare_slowly(t, set, entry, key);
            if (unlikely(equal == SET_CHANGED)) goto restart;
            if (equal == 0) continue;
            *place = entry;
            return equal;
        }
    }
}

// The key's entry, or the free one that ends the search. NULL if that would take a comparison, or there is
// a vacated entry on the way, or no table.
static ALWAYS_INLINE SetEntry *locate_at_once(const Set *set, Value key, Hash hash) {
    if (unlikely(!set->entries || hash == -1)) return NULL;
    for (Probe probe = probe_start(set, hash);; probe_advance(set, &probe)) {
        SetEntry *entry = probe.entry;
        if (!entry->key) return entry->hash == VACATED ? NULL : entry;
        if (entry->hash == hash) return entry->key == key ? entry : NULL;
    }
}

// `entry` is the first with the key's hash.
static NOINLINE int contains_slowly(Thread *t, Value set, Value key, SetEntry *entry) {
    if (plain_equals(entry->key, key) == PLAINLY_EQUAL) return 1;
    OWNED Value held = retain(key);
    Hash hash = entry->hash;
    return locate(t, as_set(set), key, hash, &entry);
}

static ALWAYS_INLINE int has(Thread *t, Value set, Value key, Hash hash) {
    const Set *self = as_set(set);
    if (unlikely(!self->entries || hash == -1)) return -(hash == -1);
    for (Probe probe = probe_start(self, hash);; probe_advance(self, &probe)) {
        if (is_free(probe.entry)) return 0;
        if (probe.entry->hash != hash) continue;
        return probe.entry->key == key ? 1 : contains_slowly(t, set, key, probe.entry);
    }
}

int set_contains_hashed(Thread *t, Value set, Value key, Hash hash) { return has(t, set, key, hash); }
static NOINLINE int hash_and_find(Thread *t, Value set, Value item) {
    return has(t, set, item, hash_of(t, item));
}

int set_contains(Thread *t, Value set, Value item) {
    Hash hash = 0;
    return likely(read_known_hash(item, &hash)) ? has(t, set, item, hash) : hash_and_find(t, set, item);
}

int set_any_key(Thread *t, Value source, Value container, bool wanted) {
    Sweep sweep = {0};
    for (const SetEntry *entry; (entry = set_sweep(as_set(source), &sweep));) {
        int found = has(t, container, entry->key, entry->hash);
        if (found < 0 || found == wanted) return found < 0 ? -1 : 1;
    }
    return poll_after(t, sweep.block_end / 4) ? 0 : -1;
}

// ---- Growing

// For a key that is not there, in a table with nothing vacated.
static ALWAYS_INLINE void place_new(Set *set, SetEntry entry) {
    Probe probe = probe_start(set, entry.hash);
    while (probe.entry->key) probe_advance(set, &probe);
    *probe.entry = entry;
}

// To the smallest table with more than `least` entries.
static NOINLINE bool resize(Thread *t, Set *set, size_t least) {
    if (least >= MOST_ENTRIES) return raise_memory_error(t);
    size_t size = FEWEST_ENTRIES;
    while (size <= least) size *= 2;
    SetEntry *entries = size == FEWEST_ENTRIES ? memory_allocate(t, FEWEST_ENTRIES * sizeof(SetEntry))
                                               : memory_allocate_zeroed(t, size * sizeof(SetEntry));
    if (!entries) return false;
    if (size == FEWEST_ENTRIES) {
#pragma GCC unroll 8
        for (size_t i = 0; i < FEWEST_ENTRIES; i++) entries[i] = (SetEntry){0};
    }
    Set grown = {.entries = entries, .size = (uint32_t)size};
    Sweep sweep = {0};
    for (const SetEntry *entry; set->length && (entry = set_sweep(set, &sweep));) place_new(&grown, *entry);
    memory_free(set->entries);
    set->entries = entries;
    set->size = grown.size;
    set->filled = set->length;
    return true;
}

static ALWAYS_INLINE bool is_crowded(const Set *set, size_t extra) {
    return (set->filled + extra) * 5 >= (MAX(set->size, (size_t)FEWEST_ENTRIES) - 1) * 3;
}

static bool resize_for_length(Thread *t, Set *set) {
    return resize(
        t, set,
        (size_t)set->length *
            (set->length > (set->kinds & HOLDS_TEXT ? TEXT_QUADRUPLES_UP_TO : QUADRUPLE_UP_TO) ? 2 : 4));
}

static bool reserve(Thread *t, Set *set, size_t extra) {
    if (set->kinds & HOLDS_TEXT) {  // The new keys may all be there already.
        size_t least = MAX(set->length, extra) * 5 / 3 + 2;
        return set->size > least || resize(t, set, least);
    }
    if (is_crowded(set, extra)) return resize(t, set, (set->length + extra) * 2);
    return set->entries || resize(t, set, 0);
}

bool set_drop_vacated(Thread *t, Value set) {
    Set *self = as_set(set);
    return self->filled - self->length <= (self->size - 1) / 4 || resize_for_length(t, self);
}

// ---- Adding

static ALWAYS_INLINE Value admit(Set *set, Value key) {
    unsigned kind = !is_pointer(key) ? 0 : is_exact_str(key) ? HOLDS_TEXT : HOLDS_OTHERS;
    if (unlikely(kind & ~set->kinds)) set->kinds |= kind;
    return retain(key);
}

static NOINLINE bool add_slowly(Thread *t, Set *set, Value key, Hash hash) {
    OWNED Value held = retain(key);
    SetEntry *entry;
    int found = locate(t, set, key, hash, &entry);
    if (found) return found > 0;
    if (unlikely(!entry)) {
        if (!resize(t, set, 0)) return false;
        entry = probe_start(set, hash).entry;
    }
    SetEntry previous = *entry;
    *entry = (SetEntry){admit(set, key), hash};
    set->length++;
    if (!is_free(&previous)) return true;
    set->filled++;
    if (likely(!is_crowded(set, 0)) || resize_for_length(t, set)) return true;
    // A table that cannot grow must not fill up.
    *entry = previous;
    set->length--;
    set->filled--;
    release(key);
    return false;
}

static ALWAYS_INLINE bool add(Thread *t, Set *set, Value key, Hash hash) {
    SetEntry *entry = locate_at_once(set, key, hash);
    if (entry && entry->key) return true;
    if (unlikely(!entry || is_crowded(set, 1))) return add_slowly(t, set, key, hash);
    *entry = (SetEntry){admit(set, key), hash};
    set->length++;
    set->filled++;
    return true;
}

// For a new set of strs and numbers, whose comparisons run no code: the keys are gathered first, so that the
// table is made once and they need no comparing with each other.
static bool gather_selected(Thread *t, Set *set, const Set *source, Value container, bool wanted) {
    SCOPED_MEMORY SetEntry *chosen = memory_allocate(t, (source->length + 1) * sizeof(SetEntry));
    if (!chosen) return false;
    size_t count = 0, doubtful = source->length;
    Sweep sweep = {0};
    // The first entry that is probed settles most keys. Which is a toss-up, so this sorts them with no jump:
    // the chosen to the front, and the doubtful to the back.
    const Set other = *as_set(container);
    for (const SetEntry *entry; (entry = set_sweep(source, &sweep));) {
        const SetEntry *first = probe_start(&other, entry->hash).entry;
        bool is_there = first->key == entry->key, is_absent = !(first->key | (Value)first->hash);
        chosen[count] = chosen[doubtful] = *entry;
        count += wanted ? is_there : is_absent;
        doubtful -= !(is_there | is_absent);
    }
    while (doubtful++ < source->length) {
        int found = has(t, container, chosen[doubtful].key, chosen[doubtful].hash);
        if (found < 0) return false;
        chosen[count] = chosen[doubtful];
        count += found == wanted;
    }
    if (count && !resize(t, set, count * 2)) return false;
    Set target = *set;
    for (size_t i = 0; i < count; i++)
        place_new(&target, (SetEntry){admit(set, chosen[i].key), chosen[i].hash});
    set->length = set->filled = (uint32_t)count;
    return poll_after(t, sweep.block_end / 4);
}

// For a small `source`, when all the keys are immediate: comparing them runs no code, and they have no
// counts.
static bool add_few_numbers(Thread *t, Set *set, const Set *source, Value container, bool wanted) {
    const SetEntry *entry = source->entries;
    for (size_t left = source->length; left > 0; left--, entry++) {
        while (!entry->key) entry++;
        int found = container ? has(t, container, entry->key, entry->hash) : wanted;
        if (found < 0 || (found == wanted && !add(t, set, entry->key, entry->hash))) return false;
    }
    return true;
}

bool set_add_selected(Thread *t, Value set, Value source, Value container, bool wanted) {
    if (container && set_length(container) && !as_set(set)->entries &&
        (as_set(source)->kinds | as_set(container)->kinds) == HOLDS_TEXT && as_set(source)->kinds &&
        set_length(source) > FEWEST_ENTRIES) {
        return gather_selected(t, as_set(set), as_set(source), container, wanted);
    }
    if (!(as_set(set)->kinds | as_set(source)->kinds | (container ? as_set(container)->kinds : 0)) &&
        as_set(source)->size <= FEW_ENTRIES) {
        return add_few_numbers(t, as_set(set), as_set(source), container, wanted);
    }
    Sweep sweep = {0};
    for (const SetEntry *entry; (entry = set_sweep(as_set(source), &sweep));) {
        Hash hash = entry->hash;
        OWNED Value key = retain(entry->key);
        int found = container ? has(t, container, key, hash) : wanted;
        if (found < 0 || (found == wanted && !add(t, as_set(set), key, hash))) return false;
    }
    return poll_after(t, sweep.block_end / 4);
}

bool set_add_hashed(Thread *t, Value set, Value key, Hash hash) { return add(t, as_set(set), key, hash); }
static NOINLINE bool hash_and_add(Thread *t, Value set, Value item) {
    return add(t, as_set(set), item, hash_of(t, item));
}

bool set_add(Thread *t, Value set, Value item) {
    Hash hash = 0;
    return likely(read_known_hash(item, &hash)) ? add(t, as_set(set), item, hash)
                                                : hash_and_add(t, set, item);
}

Value hashed_key_next_peek(Value dict_or_set, size_t *position, Hash *hash) {
    if (is_dict(dict_or_set)) {
        const DictEntry *entry = dict_entry_after(dict_or_set, position);
        if (entry) *hash = dict_entry_hash(dict_or_set, entry);
        return entry ? entry->key : VALUE_EMPTY;
    }
    const SetEntry *entry = set_entry_after(as_set(dict_or_set), position);
    if (entry) *hash = entry->hash;
    return entry ? entry->key : VALUE_EMPTY;
}

Value set_next_peek(Value set, size_t *position) {
    const SetEntry *entry = set_entry_after(as_set(set), position);
    return entry ? entry->key : VALUE_EMPTY;
}

// The keys of a set all differ, so an unused table takes them with no comparisons.
static void copy_keys(Set *set, const Set *source) {
    bool same_places = set->size == source->size && source->filled == source->length;
    Set target = *set;
    if (same_places) memcpy(target.entries, source->entries, target.size * sizeof(SetEntry));
    Sweep sweep = {0};
    for (const SetEntry *entry; (source->kinds || !same_places) && (entry = set_sweep(source, &sweep));) {
        retain(entry->key);
        if (!same_places) place_new(&target, *entry);
    }
    set->length = set->filled = source->length;
}

// Copying a table needs no probing, so a small set of strs goes into a copy of the large one.
static bool merge_into_copy(Thread *t, Set *set, const Set *source) {
    Set small = *set;
    SetEntry *entries = memory_allocate(t, source->size * sizeof(SetEntry));
    if (!entries) return false;
    set->entries = entries;
    set->size = source->size;
    copy_keys(set, source);
    Sweep sweep = {0};
    for (const SetEntry *entry; (entry = set_sweep(&small, &sweep));) {
        SetEntry *place = locate_at_once(set, entry->key, entry->hash);
        int found = place ? place->key != VALUE_EMPTY : locate(t, set, entry->key, entry->hash, &place);
        set->length = set->filled += !found;
        release(place->key);  // Of two equal keys the set's own stays. The source still holds the other.
        *place = *entry;
    }
    memory_free(small.entries);
    return !error_pending(t);
}

static bool can_merge_into_copy(const Set *set, const Set *source) {
    return (set->kinds | source->kinds) == HOLDS_TEXT && set->length < source->length / 2 &&
           (set->length || source->length > source->size / 8) && source->filled == source->length &&
           !is_crowded(source, set->length);
}

static bool add_hashed_keys(Thread *t, Value set, Value source) {
    size_t count = is_dict(source) ? dict_length(source) : set_length(source), position = 0;
    if (set == source || count == 0) return true;
    if (is_any_set(source)) {
        as_set(set)->kinds |= as_set(source)->kinds;
        if (can_merge_into_copy(as_set(set), as_set(source)))
            return merge_into_copy(t, as_set(set), as_set(source));
    }
    if (!reserve(t, as_set(set), count)) return false;
    if (is_any_set(source)) {
        if (as_set(set)->filled) return set_add_selected(t, set, source, VALUE_EMPTY, true);
        copy_keys(as_set(set), as_set(source));
        return true;
    }
    bool are_all_new = as_set(set)->filled == 0;  // Then nothing is compared.
    for (const DictEntry *entry; (entry = dict_entry_after(source, &position));) {
        Hash hash = 0;
        if (!read_known_hash(entry->key, &hash)) hash = dict_entry_hash(source, entry);
        if (are_all_new) {
            place_new(as_set(set), (SetEntry){admit(as_set(set), entry->key), hash});
            as_set(set)->length = ++as_set(set)->filled;
        } else if (!set_add_hashed(t, set, entry->key, hash) || !poll_step(t)) {
            return false;
        }
    }
    return poll_after(t, count);
}

// The order of strs differs from run to run anyway, so a set of them may skip the steps of its growth.
static bool reserve_for_text(Thread *t, Set *set, Value sequence) {
    enum { MOST_RESERVED = 2048 };
    if (set->entries || !is_exact_list_or_tuple(sequence) || sequence_length(sequence) < FEWEST_ENTRIES / 2 ||
        !is_exact_str(sequence_items(sequence)[0]))
        return true;
    return resize(t, set, MIN(sequence_length(sequence), (size_t)MOST_RESERVED) * 2);
}

// Adds the ints and hashed strs of a list or a tuple from `start` on, until one needs a comparison or a
// larger table, or `iteration_step` is due to poll. Returns how many it dealt with.
static size_t add_plain_keys(Set *set, Value sequence, size_t start) {
    Set local = *set;  // Its fields stay in registers.
    const Value *items = sequence_items(sequence);
    size_t i = start;
    for (size_t end = MIN(sequence_length(sequence), start | 63); i < end && !is_crowded(&local, 1); i++) {
        Value key = items[i];
        Hash hash = 0;
        if (!read_known_hash(key, &hash) || (is_pointer(key) && !(local.kinds & HOLDS_TEXT))) break;
        SetEntry *entry = locate_at_once(&local, key, hash);
        if (!entry) break;
        if (entry->key) continue;
        *entry = (SetEntry){retain(key), hash};
        local.filled++;
    }
    set->length += local.filled - set->filled;
    set->filled = local.filled;
    return i - start;
}

static bool add_characters(Thread *t, Set *set, Span ascii) {
    bool is_seen[128] = {false};
    for (size_t i = 0; i < ascii.size; i++) {
        uint8_t c = (uint8_t)ascii.data[i];
        if (is_seen[c]) continue;
        is_seen[c] = true;
        if (!set_add(t, as_value(set), str_from_latin1(c))) return false;
    }
    return poll_after(t, ascii.size / 8);
}

bool set_update(Thread *t, Value set, Value iterable) {
    if (is_any_set(iterable) || is_exact_dict(iterable)) return add_hashed_keys(t, set, iterable);
    Set *self = as_set(set);
    bool was_unused = !self->entries;
    if (!reserve_for_text(t, self, iterable)) return false;
    bool is_reserved = was_unused && self->entries;
    if (is_exact_str(iterable) && str_is_ascii(iterable)) return add_characters(t, self, str_span(iterable));
    ITERATION(items, t, iterable);
    while (iteration_step(t, &items)) {
        if (!add(t, self, items.item, hash_of(t, items.item))) return false;
        if (items.index > 0 && (is_small_int(items.item) || is_exact_str(items.item)))
            items.index += (ptrdiff_t)add_plain_keys(self, items.source, (size_t)items.index);
    }
    return !error_pending(t) &&
           (!is_reserved || self->length >= self->size / 16 || resize_for_length(t, self));
}

// ---- Removing

static Value vacate(Set *set, SetEntry *entry) {
    entry->hash = VACATED;
    set->length--;
    return take(&entry->key);
}

int set_discard_hashed(Thread *t, Value set, Value key, Hash hash) {
    SetEntry *entry = locate_at_once(as_set(set), key, hash);
    int found = likely(entry) ? entry->key != VALUE_EMPTY : locate(t, as_set(set), key, hash, &entry);
    if (found > 0) release(vacate(as_set(set), entry));
    return found;
}

int set_discard(Thread *t, Value set, Value item) {
    return set_discard_hashed(t, set, item, hash_of(t, item));
}

Value set_take_any(Value set) {
    Set *self = as_set(set);
    uint32_t at = self->finger & (self->size - 1);
    while (!self->entries[at].key) at = (at + 1) & (self->size - 1);
    self->finger = at + 1;
    return vacate(self, &self->entries[at]);
}

void set_swap_tables(Value a, Value b) {
    Set *first = as_set(a), *second = as_set(b), saved = *first;
    *first = (Set){first->header,  second->entries, second->size,  second->length,
                   second->filled, first->finger,   second->kinds, 0};
    *second = (Set){second->header, saved.entries,  saved.size,  saved.length,
                    saved.filled,   second->finger, saved.kinds, 0};
}

void set_clear(Value set) {
    Set *self = as_set(set), old = *self;
    *self = (Set){self->header, .finger = self->finger};
    Sweep sweep = {0};
    if (old.kinds && old.size == FEWEST_ENTRIES) {
        for (size_t i = 0; i < FEWEST_ENTRIES; i++) release(old.entries[i].key);
    } else {
        for (const SetEntry *entry; old.kinds && (entry = set_sweep(&old, &sweep));) release(entry->key);
    }
    memory_free(old.entries);
}
