// Where instances keep their attributes, and the lookups that caches remember.
//
// An object with attributes has an attribute word at `type->dict_offset`. While its shape is 0, the word is
// its `__dict__`, or empty. Otherwise the shape names its attributes in order: the first ones lie inline
// from `type->size` on, and the word points to an Overflow with the rest, or is NULL. Asking for
// `__dict__`, or any change that shapes cannot express, moves them to a dict for good.
//
// Shapes belong to one class. The low 8 bits of a shape's id are how many inline values are in use.
#pragma once

#include "model/object.h"

typedef struct Overflow {
    uint32_t count, capacity;
    Value values[];
} Overflow;

static inline uint32_t shape_inline_count(uint32_t shape) { return shape & 0xff; }
static inline void object_set_shape(Object *object, uint32_t shape) {
    object->bits = object->flags | shape << 8;
}

// What every class begins with; its other fields are private to types/type/.
typedef struct HeapTypeHead {
    Type type;
    TypeState state;
    // A new instance has this shape (0 for a class without shapes) and this many bytes, inline room included.
    uint32_t first_shape, instance_size;
} HeapTypeHead;

typedef enum {
    PLAN_GENERIC,   // No short cut: use `get_attribute` or `set_attribute`.
    PLAN_INLINE,    // The Value at `offset`, which is never empty.
    PLAN_SLOT,      // The Value at `offset`; if it is empty, go the generic way.
    PLAN_OVERFLOW,  // `values[index]` of the Overflow that the word at `offset` points to.
    PLAN_ADD,       // Store at `offset`, which holds nothing yet, and change to `next_shape`.
    PLAN_DICT,      // In the dict, if any, in the word at `offset`. No class has the name.
    // The next three come from the class. If `offset` is not 0, a dict in that word may shadow them.
    PLAN_METHOD,       // `*place` has TYPE_BINDS_SELF.
    PLAN_CLASS_VALUE,  // `*place` is no descriptor. It may change to another such, with no new version.
    PLAN_DESCRIPTOR,   // `*place` has `descriptor_get` (to store: `descriptor_set`).
    PLAN_MISSING,      // Nothing has the name, a dict at `offset` aside. `place` is `__getattr__`, or NULL.
} PlanKind;

// How to reach one attribute of any object with the same `lookup_key`.
typedef struct AttributePlan {
    PlanKind kind;
    int32_t offset;
    union {
        const Value *place;  // In the dict of a class.
        uint32_t index, next_shape;
    };
} AttributePlan;

// An entry in the VM's table of load plans. `vm->attribute_cache` is never NULL.
typedef struct AttributeCache {
    uint64_t key;
    Value name;  // Owned.
    AttributePlan plan;
} AttributeCache;

// None of these fails or runs Python code. `name` is interned.
const AttributePlan *plan_load_slowly(Thread *t, Value object, Value name);
AttributePlan plan_store(Thread *t, Value object, Value name);
// Where the MRO of `type` has `name`, valid while its version lasts; or NULL.
const Value *type_lookup_place(Thread *t, const Type *type, Value name);

static ALWAYS_INLINE AttributeCache *attribute_cache_entry(const VM *vm, uint64_t key, Value name) {
    return &vm->attribute_cache[((key ^ name) * UINT64_C(0x9e3779b97f4a7c15) >> 48) &
                                vm->attribute_cache_mask];
}

// Valid until the next lookup. A type with its own `get_attribute` gives PLAN_GENERIC, unless all that it
// adds is a `__getattr__`, which the caller must then try after an AttributeError from a descriptor.
static ALWAYS_INLINE const AttributePlan *plan_load(Thread *t, Value object, Value name) {
    uint64_t key = lookup_key(object);
    const AttributeCache *entry = attribute_cache_entry(t->vm, key, name);
    return likely(entry->key == key && entry->name == name) ? &entry->plan
                                                            : plan_load_slowly(t, object, name);
}
