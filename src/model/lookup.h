// The parts of attribute lookup that types, modules and `super` share with ordinary objects.
#pragma once

#include "model/protocols.h"
#include "model/shape.h"
#include "types/str.h"

// ---- lookup.c

// The low bits of a cache entry's name tell which question it answers.
enum { ASK_LOAD, ASK_TYPE, ASK_GENERIC_LOAD, ASK_GENERIC_STORE, QUESTION_MASK = 3 };

// `type_lookup`, for the hottest paths.
static ALWAYS_INLINE Value type_lookup_inline(Thread *t, const Type *type, Value name) {
    const AttributeCache *entry = attribute_cache_entry(t->vm, type->version, name | ASK_TYPE);
    bool is_known = entry->key == type->version && entry->name == (name | ASK_TYPE);
    const Value *place = likely(is_known) ? entry->plan.place : type_lookup_place(t, type, name);
    return place ? *place : VALUE_EMPTY;
}

Value intern_name_slowly(Thread *t, Value name);
// The interned, exact form of any str.
static inline Value intern_name(Thread *t, Value name) {
    return likely(str_is_interned(name)) ? retain(name) : intern_name_slowly(t, name);
}

// Searches the dicts of `mro` from `start` on, with no cache.
const Value *mro_find(Thread *t, Value mro, size_t start, Value name);

// What `object` would do, whatever slots the type has. A store is PLAN_GENERIC only if the object has no
// place ready for the name.
AttributePlan plan_generic_load(Thread *t, Value object, Value name);
AttributePlan plan_generic_store(Thread *t, Value object, Value name);

bool attribute_cache_start(Thread *t);
void attribute_cache_clear(VM *vm);

// ---- attributes.c

// What reading `found`, an attribute of the class `owner`, gives. `instance` is as for `descriptor_get`.
static inline Value bind_attribute(Thread *t, Value found, Value instance, const Type *owner) {
    const Type *type = type_of(found);
    if (!type->descriptor_get) return retain(found);
    OWNED Value descriptor = retain(found);
    OWNED Value held_owner = retain(as_value(owner));
    return type->descriptor_get(t, descriptor, instance, held_owner);
}

// `generic_get_attribute`, but a missing attribute is VALUE_EMPTY with no exception.
Value generic_find_attribute(Thread *t, Value object, Value name);
// `get_attribute` and `set_attribute`, for a caller that has the object's plan already. `name` is interned.
Value get_attribute_by_plan(Thread *t, Value object, Value name, AttributePlan plan);
bool set_attribute_by_plan(Thread *t, Value object, Value name, Value value, AttributePlan plan);
// `generic_find_attribute` for a module, whose `__getattr__` has its turn.
Value module_find_attribute(Thread *t, Value module, Value name);
// Gives a pending AttributeError its `name` and `obj`, unless it has either. Returns VALUE_ERROR.
COLD Value blame_attribute(Thread *t, Value object, Value name);
bool check_attribute_name(Thread *t, Value name);
// Whether `object.__dict__` would give just what `attributes_copy` copies.
bool has_ordinary_dict(Thread *t, Value object);

// ---- call.c

// Calls `found`, an attribute of the type of `self`, as a method, making no bound method if it can.
Value call_found(Thread *t, Value found, Value self, const Value *args, size_t count, Value names);

// ---- shape.c

struct Class;
bool class_start_shapes(Thread *t, struct Class *class, size_t expected_attributes);
void class_free_shapes(struct Class *class);
// Where an object with a shape has `name`: PLAN_INLINE, PLAN_OVERFLOW or PLAN_MISSING.
AttributePlan shape_locate(Value object, Value name);
// PLAN_ADD if `name`, which the object lacks, can go inline; else PLAN_GENERIC.
AttributePlan shape_plan_addition(Thread *t, Value object, Value name);
// These two are for an object with an attribute word. `add` is for a name that its shape lacks.
bool attributes_add(Thread *t, Value object, Value name, Value value);
int attributes_remove(Thread *t, Value object, Value name);
Value attributes_copy(Thread *t, Value object);  // A new dict; the object keeps its shape.
bool attributes_drop_shape(Thread *t, Value object);
void plain_instance_dealloc(Value self);
