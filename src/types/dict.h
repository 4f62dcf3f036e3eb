// dict: a compact, ordered hash table.
//
// `version` lets caches hold the address of a value: it is 0 until someone asks for it, and goes back to 0
// whenever a key comes or goes or the entries move. The dict of a class has OBJECT_SPECIAL; changing such
// a dict by any route other than its class calls `class_dict_was_changed`. So has one that the JIT watches.
#pragma once

#include "model/protocols.h"

typedef struct DictTable DictTable;

typedef struct Dict {
    Object header;
    DictTable *table;  // May be NULL while the dict is empty.
    uint32_t length;
    uint32_t version;
} Dict;

extern const Type dict_type, mapping_proxy_type;

static inline bool is_dict(Value v) { return type_has(v, TYPE_IS_DICT); }
static ALWAYS_INLINE bool is_exact_dict(Value v) { return is_exactly(v, &dict_type); }
static ALWAYS_INLINE Dict *as_dict(Value v) { return (Dict *)v; }
static inline size_t dict_length(Value v) { return as_dict(v)->length; }

// Unique in the VM; 0, which no cache may keep, once versions have run out.
static inline uint32_t dict_version(Thread *t, Value dict) {
    if (!as_dict(dict)->version && t->vm->last_dict_version < UINT32_MAX) {
        as_dict(dict)->version = ++t->vm->last_dict_version;
    }
    return as_dict(dict)->version;
}

void class_dict_was_changed(Thread *t);

Value dict_with_capacity(Thread *t, size_t capacity);
static inline Value dict_new(Thread *t) { return dict_with_capacity(t, 0); }
Value dict_copy(Thread *t, Value dict);

// Borrowed. VALUE_EMPTY if the key is absent, or on failure: `error_pending` tells which.
Value dict_peek(Thread *t, Value dict, Value key);
// Where the value of the str `name` is, or NULL. Matches str keys only: no Python code and no failure.
Value *dict_place_of_name(Value dict, Value name);
static inline Value dict_peek_name(Value dict, Value name) {
    const Value *place = dict_place_of_name(dict, name);
    return place ? *place : VALUE_EMPTY;
}

int dict_contains(Thread *t, Value dict, Value key);
bool dict_set(Thread *t, Value dict, Value key, Value value);
// These two fail if `value` is VALUE_ERROR, so a result can be passed unchecked.
bool dict_set_steal(Thread *t, Value dict, Value key, Value value);
bool dict_set_c_steal(Thread *t, Value dict, const char *name, Value value);
Value dict_set_default(Thread *t, Value dict, Value key, Value fallback);
// 1 if the key was there, 0 if not, -1 on failure. `value`, unless NULL, receives the owned value.
int dict_remove(Thread *t, Value dict, Value key, Value *value);
void dict_clear(Value dict);

typedef enum { MERGE_KEEP, MERGE_OVERWRITE, MERGE_REFUSE } MergeMode;  // The last raises KeyError(key).
bool dict_merge(Thread *t, Value dict, Value mapping, MergeMode mode);
bool dict_update(Thread *t, Value dict, Value mapping_or_pairs);

// Lends each entry in order, and stays safe if the dict changes on the way:
//
//     for (DictCursor at = {0}; dict_next(dict, &at);) use(at.key, at.value);
typedef struct DictCursor {
    size_t position;
    Value key, value;
} DictCursor;
bool dict_next(Value dict, DictCursor *cursor);

Value mapping_keys(Thread *t, Value mapping);  // A list, from any mapping.
Value mapping_items(Thread *t, Value mapping);
Value mapping_proxy_new(Thread *t, Value mapping);
