// Assigning attributes, by the same plans as attributes.c reads them.
#include "jit/lower/lower.h"
#include "model/lookup.h"
#include "types/type/class.h"
#include "vm/handlers/attributes.h"

static bool has_virtual_field(Compiler *c, const Term *virtual) {
    for (unsigned i = 0; i < BLOCK_WORDS; i++) {
        const Term *field = term_at(c, block_start(virtual->block) + i);
        if (field && field->kind == TERM_VIRTUAL) return true;
    }
    return false;
}

// Another term may be the very same object.
static void change_shape(Compiler *c, Term *object, uint32_t shape) {
    FOR_EACH_TERM(other, &c->state) {
        bool may_be_same = other != object && other->kind == TERM_TYPED && other->type == object->type &&
                           other->shape == object->shape;
        if (may_be_same) forget_type(other);
    }
    Operand bits = FIELD(in_register(c, object), Object, bits);
    asm_add(c->a, bits, (int32_t)((shape - object->shape) << 8));
    object->shape = shape;
}

bool store_attribute(Compiler *c, Term *object, Value name, Term *value, bool is_last_use) {
    Object header = header_for(object);
    AttributePlan plan = plan_generic_store(c->t, as_value(&header), name);
    if (is_static_type(header.type) || (header.type->flags & TYPE_IS_TYPE)) return false;
    Term *dict = plan.kind == PLAN_DICT ? own_dict(c, object, plan.offset) : NULL;
    if (dict) store_in_dict(c, dict, constant_term(c, name), value, is_last_use);
    if (plan.kind != PLAN_ADD && plan.kind != PLAN_INLINE && plan.kind != PLAN_OVERFLOW &&
        plan.kind != PLAN_SLOT)
        return dict != NULL;
    // No virtual object may come to hold itself, however indirectly.
    if (value->kind == TERM_VIRTUAL && (value == object || has_virtual_field(c, value))) make_value(c, value);
    if (is_virtual_instance(object)) {
        set_slot(c, field_slot(object, plan.offset), value);
        if (plan.kind == PLAN_ADD) object->shape = plan.next_shape;
        return true;
    }
    prepare_to_store(c, value);
    Operand place = word_at(in_register(c, object), plan.offset);
    if (plan.kind == PLAN_OVERFLOW) {
        asm_move(c->a, reg(REG_B), place);
        place = word_at(REG_B, (int64_t)(offsetof(Overflow, values) + plan.index * sizeof(Value)));
    }
    if (plan.kind == PLAN_ADD) {
        store_reference(c, place, value, is_last_use);
        change_shape(c, object, plan.next_shape);
    } else {
        replace_in_memory(c, place, value, is_last_use);
    }
    return true;
}

static bool set_through_descriptor(Compiler *c, Term *object, Term *value, Value descriptor) {
    if (is_exactly(descriptor, &property_type)) {
        const Value *setter = &((Property *)descriptor)->setter;
        return *setter && is_function(*setter) &&
               call_function(c, CALL_SITE(load_callable_of(c, setter), object, value), EXIT_DISCARD, NULL);
    }
    const Type *kind = type_of(descriptor);
    Value set = python_method(c->t, kind, NAME(__set__));
    if (!set) return false;
    Term *self = hold(c, lasting_term(c, descriptor));
    return specialize_type(c, self) &&
           call_function(c, CALL_SITE(method_term(c, kind, set), self, object, value), EXIT_DISCARD, NULL);
}

// Gives what it replaced, owned; None if nothing. VALUE_EMPTY, having done nothing, unless the plan is a
// plain one.
static Value exchange_field(Thread *t, Value object, Value name, Value value) {
    AttributePlan plan = plan_store(t, object, name);
    if (plan.kind != PLAN_ADD && plan.kind != PLAN_INLINE && plan.kind != PLAN_SLOT) return VALUE_EMPTY;
    Value *place = field_at(object, plan.offset), old = plan.kind == PLAN_ADD ? VALUE_EMPTY : *place;
    *place = retain(value);
    if (plan.kind == PLAN_ADD) object_set_shape(as_object(object), plan.next_shape);
    return old ? old : VALUE_NONE;
}

static bool store_in_any_object(Compiler *c, Term *object, Term *value) {
    CALL_C(c, exchange_field, THREAD, TERM(object), PLAIN(WORD(name_of(c))), TERM(value));
    hold(c, result_or_retry(c, 1));
    forget_class_instances(c);
    return go_on(c);
}

// An int in place of a number, as in a count of instances, changes nothing else about a class.
static bool store_in_class(Compiler *c, Term *class_term, Term *value) {
    Value sample = sample_of(c, class_term), name = name_of(c);
    if (!sample || !is_type(sample) || !is_mutable_type(as_type(sample)) ||
        strncmp(str_text(name), "__", 2) == 0)
        return false;
    const Type *metaclass = type_of(sample);
    const Value *place = dict_place_of_name(type_state(c->t, as_type(sample))->dict, name);
    if (!place || metaclass->set_attribute != type_type.set_attribute || type_lookup(c->t, metaclass, name))
        return false;
    if (!expect_class(c, class_term) || !expect_small_int(c, value)) return false;
    asm_move(c->a, reg(REG_B), WORD(place));
    asm_test(c->a, word_at(REG_B, 0), imm(3));
    guard_hard(c, IF_EQUAL);
    store_reference(c, word_at(REG_B, 0), value, false);
    return go_on(c);
}

bool lower_set_attribute(Compiler *c) {
    Term *object = term_a(c), *value = term_b(c);
    const Type *type = likely_type(c, object);
    if (!type && c->attempt == MOST_ATTEMPTS) return store_in_any_object(c, object, value);
    if (!type || (type->flags & TYPE_IS_TYPE)) return store_in_class(c, object, value);
    if (type == &module_type || !specialize_type(c, object)) return false;
    Value hook = type->set_attribute == class_slots.set_attribute
                     ? python_method(c->t, type, NAME(__setattr__))
                     : VALUE_EMPTY;
    if (hook)
        return call_function(
            c, CALL_SITE(method_term(c, type, hook), object, constant_term(c, name_of(c)), value),
            EXIT_DISCARD, NULL);
    Object header = header_for(object);
    AttributePlan plan = plan_store(c->t, as_value(&header), name_of(c));
    if (plan.kind == PLAN_DESCRIPTOR) return set_through_descriptor(c, object, value, *plan.place);
    return plan.kind != PLAN_GENERIC &&
           store_attribute(c, object, name_of(c), value, has_flag(c, CONSUME_B)) && go_on(c);
}
