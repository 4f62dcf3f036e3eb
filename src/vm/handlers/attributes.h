// Attributes and methods.
//
// An instruction first specialises for one kind of object. After a few misses it turns polymorphic: it then
// keeps only the name, and asks the VM's table of plans each time.
#pragma once

#include "model/lookup.h"
#include "types/descriptors.h"
#include "types/dict/table.h"
#include "types/native_descriptors.h"
#include "vm/handlers/calls.h"

OUT_OF_LINE(GET_ATTRIBUTE, step_get_attribute)
OUT_OF_LINE(SET_ATTRIBUTE, step_set_attribute)
OUT_OF_LINE(DELETE_ATTRIBUTE, step_delete_attribute)
OUT_OF_LINE(LOAD_METHOD, step_load_method)
Step step_load_super;

enum { SUPER_AS_METHOD = 1, SUPER_WITHOUT_ARGUMENTS = 2 };

// Where a class has `name`, if its metaclass has no say in that.
Value *plain_class_attribute(Thread *t, Value class_object, Value name);

// Whether looking `found` up on its class gives it as it is, whatever later happens to its own type.
static inline bool is_plain_on_class(Value found) {
    const Type *type = type_of(found);
    return type == &function_type || !type->descriptor_get || type == &slot_wrapper_type ||
           type == &method_descriptor_type;
}

static ALWAYS_INLINE Value *field_at(Value object, int32_t offset) {
    return (Value *)((char *)object + offset);
}

static ALWAYS_INLINE bool has_cached_key(const Machine *m, Value object) {
    return likely(is_pointer(object)) &&
           (as_object(object)->type->version | object_shape(as_object(object))) == cache_of(m->at)->key;
}

// One key for a lookup that depends on two types. A heap type's version leaves its low bits free.
static ALWAYS_INLINE uint64_t pair_key(const Type *first, const Type *second) {
    return first->version ^ (second->version >> 24 & 0xffffff);
}
static ALWAYS_INLINE uint64_t class_key(Value class_object) {
    return pair_key(as_type(class_object), type_of(class_object));
}
static ALWAYS_INLINE bool is_cached_class(const Machine *m, Value object) {
    return is_type(object) && class_key(object) == cache_of(m->at)->key;
}

static ALWAYS_INLINE bool is_cached_module(const Machine *m, Value object) {
    return is_exactly(object, &module_type) &&
           as_dict(module_dict_peek(object))->version == cache_of(m->at)->dict_version;
}

// The attribute, if the plan finds it without a call; else VALUE_EMPTY. Borrowed.
static ALWAYS_INLINE Value peek_by_plan(const AttributePlan *plan, Value object) {
    if (likely(plan->kind == PLAN_INLINE || plan->kind == PLAN_SLOT)) return *field_at(object, plan->offset);
    if (plan->kind == PLAN_CLASS_VALUE && plan->offset == 0) return *plan->place;
    if (plan->kind == PLAN_OVERFLOW)
        return ((Overflow *)*field_at(object, plan->offset))->values[plan->index];
    return VALUE_EMPTY;
}

// What the object's own dict has, if the plan says that there may be one. Borrowed.
static ALWAYS_INLINE Value peek_in_own_dict(const AttributePlan *plan, Value object, Value name) {
    Value dict = plan->offset ? *object_field(object, plan->offset) : VALUE_EMPTY;
    return dict ? dict_peek_name(dict, name) : VALUE_EMPTY;
}

static ALWAYS_INLINE void produce_attribute(Machine *m, Value borrowed) {
    retain(borrowed);
    consume(m->frame, m->at, CONSUME_B);
    produce(m, borrowed, 2);
}

HANDLER(GET_FIELD) {
    Value object = operand_b(m);
    GUARD(has_cached_key(m, object), step_get_attribute);
    Value value = *field_at(object, cache_of(m->at)->offset);
    GUARD(value, step_get_attribute);
    produce_attribute(m, value);
}

HANDLER(GET_FROM_DICT) {
    Value object = operand_b(m);
    GUARD(has_cached_key(m, object), step_get_attribute);
    Value dict = *field_at(object, cache_of(m->at)->offset);
    const Value *place =
        dict ? dict_place_hinted(dict, name_operand(m->frame, m->at), cache_of(m->at)->extra) : NULL;
    GUARD(place, step_get_attribute);
    produce_attribute(m, *place);
}

HANDLER(GET_CLASS_VALUE) {
    GUARD(has_cached_key(m, operand_b(m)), step_get_attribute);
    produce_attribute(m, *cache_of(m->at)->place);
}

HANDLER(GET_PROPERTY) {
    GUARD(has_cached_key(m, operand_b(m)), step_get_attribute);
    Value getter = ((Property *)cache_of(m->at)->value)->getter;
    GUARD(getter && is_function(getter) && takes_exactly(m->t, getter, 1), step_get_attribute);
    Frame *callee = frame_open_steal(m->t, retain(getter), function_code(getter), EXIT_STORE);
    callee->registers[0] = own_b(m->frame, m->at);
    switch_to(m, callee);
}

// The class has no `__getattr__`, and the object no dict that could hide the descriptor, which applies to it.
HANDLER(GET_DESCRIPTOR) {
    Value object = operand_b(m);
    GUARD(lookup_key(object) == cache_of(m->at)->key, step_get_attribute);
    save_position(m);
    Value descriptor = cache_of(m->at)->value;
    Value value = is_exactly(descriptor, &getset_descriptor_type)
                      ? ((AttributeDescriptor *)descriptor)->attribute.get(m->t, object)
                      : bind_attribute(m->t, descriptor, object, type_of(object));
    if (unlikely(!value)) return fail(m);
    consume(m->frame, m->at, CONSUME_B);
    produce(m, value, 2);
}

HANDLER(GET_FROM_MODULE) {
    GUARD(is_cached_module(m, operand_b(m)), step_get_attribute);
    produce_attribute(m, *cache_of(m->at)->place);
}

HANDLER(GET_FROM_CLASS) {
    GUARD(is_cached_class(m, operand_b(m)), step_get_attribute);
    produce_attribute(m, *cache_of(m->at)->place);
}

HANDLER(GET_ANY) {
    Value object = operand_b(m);
    Value value = peek_by_plan(plan_load(m->t, object, cache_of(m->at)->value), object);
    GUARD(value, step_get_attribute);
    produce_attribute(m, value);
}

static ALWAYS_INLINE void store_field(Machine *m, Value object, int32_t offset) {
    store(m, field_at(object, offset), own_b(m->frame, m->at));
    consume(m->frame, m->at, CONSUME_A);
    m->at += 2;
}

static ALWAYS_INLINE void add_field(Machine *m, Value object, int32_t offset, uint32_t next_shape) {
    *field_at(object, offset) = own_b(m->frame, m->at);
    object_set_shape(as_object(object), next_shape);
    consume(m->frame, m->at, CONSUME_A);
    m->at += 2;
}

HANDLER(SET_FIELD) {
    Value object = operand_a(m);
    GUARD(has_cached_key(m, object), step_set_attribute);
    store_field(m, object, cache_of(m->at)->offset);
}

HANDLER(SET_NEW_FIELD) {
    Value object = operand_a(m);
    GUARD(has_cached_key(m, object), step_set_attribute);
    add_field(m, object, cache_of(m->at)->offset, cache_of(m->at)->extra);
}

HANDLER(SET_ANY) {
    Value object = operand_a(m);
    AttributePlan plan = plan_store(m->t, object, cache_of(m->at)->value);
    if (plan.kind == PLAN_ADD) return add_field(m, object, plan.offset, plan.next_shape);
    GUARD(plan.kind == PLAN_INLINE || plan.kind == PLAN_SLOT, step_set_attribute);
    store_field(m, object, plan.offset);
}

static ALWAYS_INLINE bool consumes_receiver(const Instruction *at) {
    return at->a == at->b || (at->flags & CONSUME_B);
}

// Ends LOAD_METHOD with r[b] as the method's self.
static ALWAYS_INLINE void set_method_and_self(Frame *frame, const Instruction *at, Value method) {
    Value *pair = register_at(frame, at->a);
    pair[1] = own_operand(frame, at->b, consumes_receiver(at));
    pair[0] = retain(method);
}

// Ends it with a callable that needs no self.
static ALWAYS_INLINE void set_callable_steal(Frame *frame, const Instruction *at, Value callable) {
    consume(frame, at, CONSUME_B);
    register_at(frame, at->a)[1] = VALUE_EMPTY;
    write_register(frame, at->a, callable);
}

HANDLER(METHOD_CACHED) {
    GUARD(lookup_key(operand_b(m)) == cache_of(m->at)->key, step_load_method);
    set_method_and_self(m->frame, m->at, cache_of(m->at)->value);
    m->at += 2;
}

HANDLER(METHOD_FROM_MODULE) {
    GUARD(is_cached_module(m, operand_b(m)), step_load_method);
    set_callable_steal(m->frame, m->at, retain(*cache_of(m->at)->place));
    m->at += 2;
}

// What a class attribute gives when it is called through the class, and whether the class goes first.
static ALWAYS_INLINE Value unwrap_class_attribute(Value found, bool *takes_class) {
    *takes_class = is_exactly(found, &classmethod_type);
    return *takes_class || is_exactly(found, &staticmethod_type) ? ((MethodWrapper *)found)->callable : found;
}

HANDLER(METHOD_FROM_CLASS) {
    GUARD(is_cached_class(m, operand_b(m)), step_load_method);
    bool takes_class;
    Value callable = unwrap_class_attribute(*cache_of(m->at)->place, &takes_class);
    GUARD(callable, step_load_method);
    if (takes_class) {
        set_method_and_self(m->frame, m->at, callable);
    } else {
        set_callable_steal(m->frame, m->at, retain(callable));
    }
    m->at += 2;
}

// A native class method, left unbound. Tools expect to see it bound.
HANDLER(METHOD_FROM_BUILTIN) {
    GUARD(is_cached_class(m, operand_b(m)) && !m->t->vm->monitoring, step_load_method);
    set_method_and_self(m->frame, m->at, cache_of(m->at)->value);
    m->at += 2;
}

// A class method or a static one, reached through an instance.
HANDLER(METHOD_FROM_TYPE) {
    GUARD(lookup_key(operand_b(m)) == cache_of(m->at)->key, step_load_method);
    bool takes_class;
    Value callable = unwrap_class_attribute(cache_of(m->at)->value, &takes_class);
    GUARD(callable && is_function(callable), step_load_method);
    Value owner = takes_class ? retain(as_value(type_of(operand_b(m)))) : VALUE_EMPTY;
    Value *pair = register_at(m->frame, m->at->a);
    save_position(m);
    set_callable_steal(m->frame, m->at, retain(callable));
    pair[1] = owner;
    m->at += 2;
}

HANDLER(METHOD_ANY) {
    const AttributePlan *plan = plan_load(m->t, operand_b(m), cache_of(m->at)->value);
    GUARD(plan->kind == PLAN_METHOD && !peek_in_own_dict(plan, operand_b(m), cache_of(m->at)->value),
          step_load_method);
    set_method_and_self(m->frame, m->at, *plan->place);
    m->at += 2;
}

// A method that `super` finds for an instance depends only on the two classes, so it can be cached.
HANDLER(LOAD_SUPER) {
    Value *operands = register_at(m->frame, m->at->a), start = operands[1], self = operands[2];
    GUARD(operands[0] == as_value(&super_type) && is_type(start) &&
              pair_key(type_of(self), as_type(start)) == cache_of(m->at)->key,
          step_load_super);
    operands[0] = retain(cache_of(m->at)->value);
    operands[1] = take(&operands[2]);
    m->at += 2;
    release(start);
}
