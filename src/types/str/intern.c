// Hashing and interning, and the strs that all VMs share.
//
// The shared strs are written once, as the process starts. A VM's own table does not own its entries: an
// interned str takes itself out as it dies.
#include "base/hash.h"
#include "types/bytes/internal.h"
#include "types/list.h"
#include "types/str/internal.h"
#include "types/str/static_names.h"
#include "types/str_life.h"

static_assert(HASH_BITS + STR_HASH_SHIFT == 64, "the hash fills the rest of the state");

Str str_empty = {.header = STATIC_OBJECT(&str_type), .state = STR_ASCII | STR_INTERNED, .text = ""};
_Alignas(8) char shared_characters[256][SHARED_CHARACTER_SIZE];

Hash str_hash_slowly(Value v) {
    uint64_t hash = hash_bytes(str_span(v));
    if (hash) as_str(v)->state |= hash << STR_HASH_SHIFT;
    return (Hash)hash;
}

static uint64_t stored_hash(Value v) { return as_str(v)->state >> STR_HASH_SHIFT; }

static ALWAYS_INLINE bool is_match(Value v, Span text, uint64_t hash) {
    return stored_hash(v) == hash && str_size(v) == text.size &&
           same_bytes(str_text(v), text.data, text.size);
}

// ---- Shared strs

static Value static_str_at(const int32_t *entry) {
    return as_value(static_str_table) + (Value)(int64_t)*entry;
}

// The entry that holds this text, or the free one where it belongs.
static ALWAYS_INLINE int32_t *find_static_entry(Span text, uint64_t hash) {
    for (size_t i = hash;; i++) {
        int32_t *entry = &static_str_table[i & static_str_table_mask];
        if (!*entry || is_match(static_str_at(entry), text, hash)) return entry;
    }
}

// A character that is also a static name is built twice, and only the first is interned.
static void define_static_str(char *storage, Span text, size_t length) {
    Str *str = (Str *)storage;
    uint64_t hash = hash_bytes(text);
    str->header = (Object)STATIC_OBJECT(&str_type);
    str->size = text.size;
    str->state = hash << STR_HASH_SHIFT | (text.size == length ? STR_ASCII : 0);
    copy_bytes(str->text, text.data, text.size);
    if (text.size != length) str_tail(as_value(str))->length = length;
    int32_t *entry = find_static_entry(text, hash);
    if (*entry) return;
    *entry = (int32_t)(as_value(str) - as_value(static_str_table));
    str->state |= STR_INTERNED;
}

void define_static_name(char *storage, const char *text, size_t size) {
    define_static_str(storage, (Span){text, size}, size);
}

void str_start_process(uint64_t hash_seed) {
    hash_set_key(hash_seed);
    define_static_names();
    for (uint32_t c = 0; c < COUNT_OF(shared_characters); c++) {
        char text[UTF8_MAX_SIZE];
        define_static_str(shared_characters[c], (Span){text, utf8_encode(text, c)}, 1);
    }
    bytes_start_process();
}

// ---- A VM's table: linear probing, at most two thirds full.

typedef struct InternTable {
    size_t count, mask;
    Value entries[];
} InternTable;

enum { FIRST_CAPACITY = 128 };

static ALWAYS_INLINE Value *find_entry(InternTable *table, Span text, uint64_t hash) {
    for (size_t i = hash;; i++) {
        Value *entry = &table->entries[i & table->mask];
        if (!*entry || is_match(*entry, text, hash)) return entry;
    }
}

static void insert(InternTable *table, Value v) {
    size_t i = stored_hash(v);
    while (table->entries[i & table->mask]) i++;
    table->entries[i & table->mask] = v;
    table->count++;
}

static bool make_room(Thread *t) {
    InternTable *old = t->vm->interned;
    if (likely(old && old->count * 3 < old->mask * 2)) return true;
    size_t capacity = old ? 2 * (old->mask + 1) : FIRST_CAPACITY;
    InternTable *table = memory_allocate_zeroed(t, array_size(sizeof(InternTable), capacity, sizeof(Value)));
    if (!table) return false;
    table->mask = capacity - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        if (old->entries[i]) insert(table, old->entries[i]);
    }
    memory_free(old);
    t->vm->interned = table;
    return true;
}

static Value find_interned(Thread *t, Span text, uint64_t hash) {
    if (text.size == 0) return EMPTY_STR;
    const int32_t *shared = find_static_entry(text, hash);
    if (*shared) return static_str_at(shared);
    return t->vm->interned ? retain(*find_entry(t->vm->interned, text, hash)) : VALUE_EMPTY;
}

static Value add_interned(Thread *t, Value v, uint64_t hash) {
    if (!make_room(t)) return VALUE_ERROR;
    as_str(v)->state |= hash << STR_HASH_SHIFT | STR_INTERNED;
    insert(t->vm->interned, v);
    return retain(v);
}

Value str_intern(Thread *t, Value v) {
    if (str_is_interned(v)) return retain(v);
    uint64_t hash = (uint64_t)str_hash_value(v);
    Value found = find_interned(t, str_span(v), hash);
    return found ? found : add_interned(t, v, hash);
}

Value str_intern_span(Thread *t, Span text) {
    uint64_t hash = hash_bytes(text);
    Value found = find_interned(t, text, hash);
    if (found) return found;
    OWNED Value v = str_from_span(t, text);
    return v ? add_interned(t, v, hash) : VALUE_ERROR;
}

// Later entries move back into the gap, so that no probe ever ends early.
void str_forget_interned(Value v) {
    InternTable *table = vm_of(as_object(v))->interned;
    if (!table) return;
    size_t mask = table->mask, gap = stored_hash(v) & mask;
    while (table->entries[gap] != v) gap = (gap + 1) & mask;
    for (size_t i = (gap + 1) & mask; table->entries[i]; i = (i + 1) & mask) {
        if (((i - stored_hash(table->entries[i])) & mask) < ((i - gap) & mask)) continue;
        table->entries[gap] = table->entries[i];
        gap = i;
    }
    table->entries[gap] = VALUE_EMPTY;
    table->count--;
}

Value str_list_interned(Thread *t) {
    const InternTable *table = t->vm->interned;
    OWNED Value list = list_new(t);
    for (size_t i = 0; list && table && i <= table->mask; i++) {
        if (table->entries[i] && !list_append(t, list, table->entries[i])) return VALUE_ERROR;
    }
    return take(&list);
}

void str_interned_finish(VM *vm) {
    memory_free(vm->interned);
    vm->interned = NULL;
}
