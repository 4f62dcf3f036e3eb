// The parts of dict that its views and its native subtypes reuse.
#pragma once

#include "model/native.h"
#include "types/dict/table.h"
#include "types/tuple.h"

ptrdiff_t dict_length_slot(Thread *t, Value self);
Value dict_get_slot(Thread *t, Value self, Value key);
bool dict_set_slot(Thread *t, Value self, Value key, Value value);
Value dict_repr(Thread *t, Value self);
Value dict_compare(Thread *t, Value self, Value other, Comparison op);
Value dict_iter(Thread *t, Value self);
Value dict_or_in_place(Thread *t, Value self, Value other);
Value dict_pop_item(Thread *t, Value dict, bool last);  // Of a dict that is not empty.
Value raise_key_error(Thread *t, Value key);

extern const Method dict_init_method, dict_fromkeys_method;

#define DICT_SLOTS(more_flags)                                                                             \
    .flags =                                                                                               \
        TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_MAPPING | TYPE_MATCH_SELF | TYPE_IS_DICT | (more_flags), \
    .extra_size = dict_extra_size, .create = &generic_create_method, .hash = hash_refuse,                  \
    .sequence = {.length = dict_length_slot, .contains = dict_contains}

// Calls `store` with each pair of an iterable of pairs.
typedef bool (*ItemStore)(Thread *t, Value mapping, Value key, Value value);
bool store_pairs(Thread *t, Value mapping, Value pairs, ItemStore store);

// ---- Views and iterators

typedef enum { DICT_KEYS, DICT_VALUES, DICT_ITEMS } DictPart;

typedef struct DictView {
    Object header;
    Value dict;
} DictView;

typedef struct DictIterator {
    Object header;
    Value dict;  // VALUE_EMPTY at the end.
    size_t position;
    uint32_t length;  // What the dict had at the start.
    uint32_t remaining;
    DictPart part;
    bool backwards;
} DictIterator;

extern const Type dict_keys_type, dict_values_type, dict_items_type;
extern const Type dict_iterator_types[2][3];  // By whether it goes backwards, and by DictPart.

static ALWAYS_INLINE Value dict_entry_part(Thread *t, const DictEntry *entry, DictPart part) {
    if (part == DICT_ITEMS) return TUPLE(t, entry->key, entry->value);
    return retain(part == DICT_KEYS ? entry->key : entry->value);
}

// Going forwards with no hole in the way, which needs no frame. Else NULL, with nothing changed.
static ALWAYS_INLINE const DictEntry *dict_iterator_quick_step(DictIterator *iterator) {
    const Dict *dict = as_dict(iterator->dict);
    if (unlikely(!dict || !iterator->remaining || iterator->backwards || dict->length != iterator->length ||
                 iterator->position >= dict->table->used))
        return NULL;
    const DictEntry *entry = &dict->table->entries[iterator->position];
    if (unlikely(!entry->key)) return NULL;
    iterator->position++;
    iterator->remaining--;
    return entry;
}

void dict_iterator_start(DictIterator *iterator, Value dict, DictPart part, bool backwards);
Value dict_view_new(Thread *t, const Type *type, Value dict);
Value dict_iterator_new(Thread *t, Value dict, DictPart part, bool backwards);
DictPart dict_view_part(Value view);
bool dict_append_part(Thread *t, Value list, Value dict, DictPart part);
Value dict_part_list(Thread *t, Value dict, DictPart part);

// For subtypes of the views.
ptrdiff_t dict_view_length(Thread *t, Value self);
Value dict_view_repr(Thread *t, Value self);
Value dict_view_compare(Thread *t, Value self, Value other, Comparison op);
int dict_keys_contains(Thread *t, Value self, Value key);
int dict_items_contains(Thread *t, Value self, Value item);
Value dict_view_subtract(Thread *t, Value left, Value right);
Value dict_view_and(Thread *t, Value left, Value right);
Value dict_view_or(Thread *t, Value left, Value right);
Value dict_view_xor(Thread *t, Value left, Value right);

#define DICT_VIEW_SLOTS                                                        \
    .flags = TYPE_CONTAINER, .size = sizeof(DictView), .repr = dict_view_repr, \
    .sequence.length = dict_view_length
#define DICT_SET_VIEW_SLOTS                                                    \
    DICT_VIEW_SLOTS, .hash = hash_refuse, .compare = dict_view_compare,        \
                     .number.binary = {[BINARY_SUBTRACT] = dict_view_subtract, \
                                       [BINARY_AND] = dict_view_and,           \
                                       [BINARY_OR] = dict_view_or,             \
                                       [BINARY_XOR] = dict_view_xor}
