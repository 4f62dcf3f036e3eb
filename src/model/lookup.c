// The rules of attribute lookup, stated once as plans, and the cache that remembers them.
//
// An entry's key holds a type's version, so a change to a class leaves old entries unreachable.
#include "model/lookup.h"

#include "types/native_descriptors.h"
#include "types/type/class.h"

enum { FIRST_CACHE_SIZE = 32, LARGEST_CACHE_SIZE = 8192, CACHE_GROWTH = 4 };

// ---- The cache

bool attribute_cache_start(Thread *t) {
    t->vm->attribute_cache = memory_allocate_zeroed(t, FIRST_CACHE_SIZE * sizeof(AttributeCache));
    t->vm->attribute_cache_mask = FIRST_CACHE_SIZE - 1;
    return t->vm->attribute_cache != NULL;
}

void attribute_cache_clear(VM *vm) {
    for (size_t i = 0; i <= vm->attribute_cache_mask; i++) {
        release(vm->attribute_cache[i].name & ~(Value)QUESTION_MASK);
        vm->attribute_cache[i] = (AttributeCache){0};
    }
}

// A program that misses often earns a larger cache, if there is memory for one.
static COLD void grow_cache(Thread *t) {
    VM *vm = t->vm;
    size_t size = (vm->attribute_cache_mask + 1) * CACHE_GROWTH;
    vm->types->cache_misses = 0;
    if (size > LARGEST_CACHE_SIZE) return;
    Value pending = error_take(t);
    AttributeCache *larger = memory_allocate_zeroed(t, size * sizeof(AttributeCache));
    error_restore_steal(t, pending);
    if (!larger) return;
    attribute_cache_clear(vm);
    memory_free(vm->attribute_cache);
    vm->attribute_cache = larger;
    vm->attribute_cache_mask = size - 1;
}

static ALWAYS_INLINE const AttributePlan *recall(const VM *vm, uint64_t key, Value question) {
    const AttributeCache *entry = attribute_cache_entry(vm, key, question);
    return likely(entry->key == key && entry->name == question) ? &entry->plan : NULL;
}

static const AttributePlan *remember(Thread *t, uint64_t key, Value question, AttributePlan plan) {
    if (++t->vm->types->cache_misses > t->vm->attribute_cache_mask * CACHE_GROWTH) grow_cache(t);
    AttributeCache *entry = attribute_cache_entry(t->vm, key, question);
    retain(question & ~(Value)QUESTION_MASK);
    release(entry->name & ~(Value)QUESTION_MASK);
    *entry = (AttributeCache){key, question, plan};
    return &entry->plan;
}

// ---- Lookup in a type

Value intern_name_slowly(Thread *t, Value name) {
    return is_exact_str(name) ? str_intern(t, name) : str_intern_span(t, str_span(name));
}

const Value *mro_find(Thread *t, Value mro, size_t start, Value name) {
    for (size_t i = start; mro && i < tuple_length(mro) && tuple_peek(mro, i); i++) {
        const TypeState *state = type_state(t, as_type(tuple_peek(mro, i)));
        const Value *place = state && state->dict ? dict_place_of_name(state->dict, name) : NULL;
        if (place) return place;
    }
    return NULL;
}

static NOINLINE const Value *type_lookup_slowly(Thread *t, const Type *type, Value name) {
    const TypeState *state = type_state(t, type);
    if (!state) return NULL;
    const Value *place = mro_find(t, state->mro, 0, name);
    if (str_is_interned(name)) remember(t, type->version, name | ASK_TYPE, (AttributePlan){.place = place});
    return place;
}

const Value *type_lookup_place(Thread *t, const Type *type, Value name) {
    const AttributePlan *known = recall(t->vm, type->version, name | ASK_TYPE);
    return known ? known->place : type_lookup_slowly(t, type, name);
}

Value type_lookup(Thread *t, const Type *type, Value name) { return type_lookup_inline(t, type, name); }

// ---- Plans

static bool has_shape(Value object) { return is_pointer(object) && object_shape(as_object(object)); }

// A data descriptor comes before anything in the instance.
static AttributePlan plan_data_descriptor(const Type *type, const Value *place, bool is_store) {
    if (is_exactly(*place, &member_descriptor_type)) {
        const AttributeDescriptor *member = (const AttributeDescriptor *)*place;
        bool is_allowed = (member->attribute.writable || !is_store) && is_subtype(type, member->owner);
        if (is_allowed && member->attribute.offset > 0) {
            return (AttributePlan){.kind = PLAN_SLOT, .offset = member->attribute.offset};
        }
    }
    return (AttributePlan){PLAN_DESCRIPTOR, 0, .place = place};
}

static AttributePlan make_load_plan(Thread *t, Value object, Value name) {
    const Type *type = type_of(object);
    const Value *place = type_lookup_place(t, type, name);
    const Type *kind = place ? type_of(*place) : NULL;
    if (kind && kind->descriptor_get && kind->descriptor_set) return plan_data_descriptor(type, place, false);

    if (has_shape(object)) {
        AttributePlan own = shape_locate(object, name);
        if (own.kind != PLAN_MISSING) return own;
    }
    int32_t dict_offset = has_shape(object) ? 0 : type->dict_offset;
    if (!kind) return (AttributePlan){.kind = dict_offset ? PLAN_DICT : PLAN_MISSING, .offset = dict_offset};
    if (kind->flags & TYPE_BINDS_SELF) return (AttributePlan){PLAN_METHOD, dict_offset, .place = place};
    return (AttributePlan){kind->descriptor_get ? PLAN_DESCRIPTOR : PLAN_CLASS_VALUE, dict_offset,
                           .place = place};
}

static AttributePlan make_store_plan(Thread *t, Value object, Value name) {
    const Type *type = type_of(object);
    const Value *place = type_lookup_place(t, type, name);
    if (place && type_of(*place)->descriptor_set) return plan_data_descriptor(type, place, true);
    if (!has_shape(object)) {
        return (AttributePlan){.kind = type->dict_offset ? PLAN_DICT : PLAN_GENERIC,
                               .offset = type->dict_offset};
    }
    AttributePlan own = shape_locate(object, name);
    return own.kind == PLAN_MISSING ? shape_plan_addition(t, object, name) : own;
}

const AttributePlan *plan_load_slowly(Thread *t, Value object, Value name) {
    const Type *type = type_of(object);
    AttributePlan plan = {.kind = PLAN_GENERIC};
    if (!type->get_attribute || type->get_attribute == generic_get_attribute) {
        plan = make_load_plan(t, object, name);
    } else if (type->get_attribute == get_attribute_or_fall_back) {
        plan = make_load_plan(t, object, name);
        if (plan.kind == PLAN_DICT || plan.kind == PLAN_MISSING) {
            plan.kind = PLAN_MISSING;
            plan.place = type_lookup_place(t, type, NAME(__getattr__));
        }
    } else if (type->get_attribute == type_type.get_attribute) {
        // Nothing in a class can hide a data descriptor of its metaclass, such as `__name__`.
        const Value *place = type_lookup_place(t, type, name);
        if (place && type_of(*place)->descriptor_get && type_of(*place)->descriptor_set)
            plan = (AttributePlan){PLAN_DESCRIPTOR, 0, .place = place};
    }
    return remember(t, lookup_key(object), name | ASK_LOAD, plan);
}

AttributePlan plan_generic_load(Thread *t, Value object, Value name) {
    uint64_t key = lookup_key(object);
    Value question = name | (type_of(object)->get_attribute ? ASK_GENERIC_LOAD : ASK_LOAD);
    const AttributePlan *known = recall(t->vm, key, question);
    return known ? *known : *remember(t, key, question, make_load_plan(t, object, name));
}

AttributePlan plan_generic_store(Thread *t, Value object, Value name) {
    uint64_t key = lookup_key(object);
    const AttributePlan *known = recall(t->vm, key, name | ASK_GENERIC_STORE);
    return known ? *known : *remember(t, key, name | ASK_GENERIC_STORE, make_store_plan(t, object, name));
}

AttributePlan plan_store(Thread *t, Value object, Value name) {
    const Type *type = type_of(object);
    if (type->set_attribute && type->set_attribute != generic_set_attribute) {
        return (AttributePlan){.kind = PLAN_GENERIC};
    }
    return plan_generic_store(t, object, name);
}
