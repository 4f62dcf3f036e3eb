// Attributes and methods. The object model's plans say where each one is; a guard on the type and the shape
// makes the plan hold.
#include "vm/handlers/attributes.h"

#include "jit/lower/lower.h"
#include "model/lookup.h"
#include "model/subtypes.h"
#include "types/tuple_slots.h"
#include "types/type/class.h"

Term *method_term(Compiler *c, const Type *owner, Value method) {
    Term *term = constant_term(c, method);
    term->version = version_stamp(owner);
    return term;
}

Object header_for(const Term *term) {
    const Type *type = known_type(term);
    bool has_shape = (type->flags & TYPE_HEAP) && term->kind != TERM_CONSTANT && !is_virtual_tuple(term);
    return (Object){.refcount = 1, .bits = has_shape ? term->shape << 8 : 0, .type = type};
}

static AttributePlan plan_for_load(Compiler *c, const Term *object, Value name) {
    Object header = header_for(object);
    return *plan_load(c->t, as_value(&header), name);
}

unsigned field_slot(const Term *virtual, int32_t offset) {
    return block_start(virtual->block) +
           (unsigned)(offset - virtual_field_offset(virtual, 0)) / sizeof(Value);
}

bool is_virtual_instance(const Term *term) {
    return term->kind == TERM_VIRTUAL && !is_static_type(term->type) && !is_virtual_tuple(term);
}

static Term *load_field(Compiler *c, Term *object, AttributePlan plan) {
    if (is_virtual_instance(object)) return term_at(c, field_slot(object, plan.offset));
    Operand place = word_at(in_register(c, object), plan.offset);
    Value sample = sample_field(c, object, plan.offset);
    if (plan.kind == PLAN_SLOT) return load_unless_empty(c, place, sample);
    if (plan.kind == PLAN_INLINE) return term_from(c, TERM_BOUND, place, sample);
    asm_move(c->a, reg(REG_A), place);
    place = word_at(REG_A, (int64_t)(offsetof(Overflow, values) + plan.index * sizeof(Value)));
    return term_from(c, TERM_BOUND, place, sample ? ((Overflow *)sample)->values[plan.index] : VALUE_EMPTY);
}

// What is at a fixed place that may be written at any time.
static Term *load_place(Compiler *c, const Value *place) {
    return term_from(c, TERM_BOUND, ABSOLUTE(place), *place);
}
Term *load_callable_of(Compiler *c, const Value *place) {
    return hold(c, load_unless_empty(c, ABSOLUTE(place), *place));
}

static Term *module_attribute(Compiler *c, Term *module) {
    Value dict = module_dict_peek(module->constant);
    if (!dict || type_lookup(c->t, &module_type, name_of(c))) return NULL;
    const Watch *watch = watch_name(c->t, c->generation, dict, name_of(c));
    if (!watch) return NULL;
    guard_equal(c, ABSOLUTE(&as_object(module->constant)->type), WORD(&module_type));
    return watched_term(c, watch);
}

static bool is_constant_module(const Term *term) {
    return term->kind == TERM_CONSTANT && is_exactly(term->constant, &module_type);
}

// Where the class that `term` is has the attribute, if it is one and that is all there is to it.
static const Value *class_attribute_place(Compiler *c, Term *term) {
    Value sample =
        term->kind <= TERM_CONSTANT && !(known_type(term) && !(known_type(term)->flags & TYPE_IS_TYPE))
            ? sample_of(c, term)
            : VALUE_EMPTY;
    const Value *place = sample && is_type(sample) ? plain_class_attribute(c->t, sample, name_of(c)) : NULL;
    return place && expect_class(c, term) ? place : NULL;
}

// These two serve any object whose attribute can be had with no call. They lend it, or give VALUE_EMPTY.
static Value peek_attribute(Thread *t, Value object, Value name) {
    const AttributePlan *plan = plan_load(t, object, name);
    Value found = peek_by_plan(plan, object);
    if (found || (plan->kind != PLAN_DICT && plan->kind != PLAN_CLASS_VALUE)) return found;
    found = peek_in_own_dict(plan, object, name);
    return found || plan->kind == PLAN_DICT ? found : *plan->place;
}

static Value peek_method(Thread *t, Value object, Value name) {
    const AttributePlan *plan = plan_load(t, object, name);
    return plan->kind == PLAN_METHOD && !peek_in_own_dict(plan, object, name) ? *plan->place : VALUE_EMPTY;
}

static Term *look_up(Compiler *c, Value (*peek)(Thread *, Value, Value), Term *object) {
    CALL_C(c, peek, THREAD, TERM(object), PLAIN(WORD(name_of(c))));
    return result_or_retry(c, 0);
}

Term *own_dict(Compiler *c, Term *object, int32_t offset) {
    Value sample = offset > 0 && object->kind == TERM_TYPED ? sample_field(c, object, offset) : VALUE_EMPTY;
    if (!sample) return NULL;
    Term *dict = hold(c, load_unless_empty(c, word_at(in_register(c, object), offset), sample));
    dict->kind = TERM_OBJECT;
    return dict;
}

// An attribute that is in the object's own dict, or that one there would shadow.
static Term *load_through_dict(Compiler *c, Term *object, AttributePlan plan) {
    Term *dict = own_dict(c, object, plan.offset);
    Term *found = dict ? load_from_dict(c, dict, constant_term(c, name_of(c))) : NULL;
    return found || plan.kind == PLAN_DESCRIPTOR ? found : look_up(c, peek_attribute, object);
}

// The attribute of an object of known type, if no call is needed for it.
static Term *load_by_plan(Compiler *c, Term *object, AttributePlan plan) {
    switch (plan.kind) {
        case PLAN_INLINE:
        case PLAN_SLOT:
        case PLAN_OVERFLOW: return load_field(c, object, plan);
        case PLAN_CLASS_VALUE:
            return plan.offset ? load_through_dict(c, object, plan) : load_place(c, plan.place);
        case PLAN_DICT:
        case PLAN_DESCRIPTOR: return load_through_dict(c, object, plan);
        default: return NULL;
    }
}

static bool get_through_descriptor(Compiler *c, Term *object, AttributePlan plan) {
    const Type *type = known_type(object);
    Value descriptor = *plan.place;
    if (name_of(c) == NAME(__class__) && type_has_ordinary_class(c->t, type))
        return give_result(c, type_term(c, type));
    if (name_of(c) == NAME(__dict__) && type->dict_offset > 0 && object->kind == TERM_TYPED &&
        object->shape == 0 && !is_static_type(type) && !(type->flags & TYPE_IS_TYPE) &&
        has_ordinary_dict(c->t, as_value(&(Object){.type = type}))) {
        Term *dict = load_unless_empty(c, word_at(in_register(c, object), type->dict_offset),
                                       sample_field(c, object, type->dict_offset));
        dict->kind = TERM_OBJECT;
        return give_result(c, dict);
    }
    if (type_lookup(c->t, type, NAME(__getattr__))) return false;
    if (is_exactly(descriptor, &property_type)) {
        const Value *getter = &((Property *)descriptor)->getter;
        return *getter && is_function(*getter) &&
               call_function(c, CALL_SITE(load_callable_of(c, getter), object), EXIT_STORE, NULL);
    }
    const Type *kind = type_of(descriptor);
    if (kind == &tuple_getter_type && (type->flags & TYPE_IS_TUPLE) &&
        ((TupleGetter *)descriptor)->index <= INT32_MAX) {
        Term *index = constant_term(c, small_int((int64_t)((TupleGetter *)descriptor)->index));
        return give_result(c, load_item(c, object, index));
    }
    Value get = python_method(c->t, kind, NAME(__get__));
    if (!get) return false;
    Term *self = hold(c, lasting_term(c, descriptor));
    if (!specialize_type(c, self)) return false;
    Term *owner = hold(c, type_term(c, type));
    return call_function(c, CALL_SITE(method_term(c, kind, get), self, object, owner), EXIT_STORE, NULL);
}

static bool give_bound_method(Compiler *c, Value method, Term *self) {
    CALL_C(c, type_of(method)->descriptor_get, THREAD, PLAIN(WORD(method)), TERM(self),
           PLAIN(WORD(known_type(self))));
    return give_result(c, result_or_retry(c, 1));
}

bool lower_get_attribute(Compiler *c) {
    Term *object = term_b(c), *result = NULL;
    const Value *place;
    if (is_constant_module(object)) {
        result = module_attribute(c, object);
    } else if ((place = class_attribute_place(c, object))) {
        if (is_plain_on_class(*place)) result = load_place(c, place);
    } else if (specialize_type(c, object)) {
        AttributePlan plan = plan_for_load(c, object, name_of(c));
        if (plan.kind == PLAN_DESCRIPTOR && !plan.offset) return get_through_descriptor(c, object, plan);
        if (plan.kind == PLAN_METHOD && !plan.offset) return give_bound_method(c, *plan.place, object);
        if (plan.kind == PLAN_MISSING)
            return enter_special_method(c, fallback_call(&plan), object, constant_term(c, name_of(c)));
        result = load_by_plan(c, object, plan);
    } else if (c->attempt == MOST_ATTEMPTS) {
        result = look_up(c, peek_attribute, object);
    }
    return result && give_result(c, result);
}

Term *find_attribute_term(Compiler *c, Term *object, const Term *name, Term *fallback, Term *found) {
    const Type *type = is_name_term(name) ? likely_type(c, object) : NULL;
    if (!type || (type->flags & TYPE_IS_TYPE) || type == &module_type || !specialize_type(c, object))
        return NULL;
    AttributePlan plan = plan_for_load(c, object, name->constant);
    if (plan.kind == PLAN_MISSING) return plan.place || plan.offset ? NULL : fallback;
    bool is_field = plan.kind == PLAN_INLINE || plan.kind == PLAN_OVERFLOW;
    if (found) return is_field || plan.kind == PLAN_METHOD || plan.kind == PLAN_CLASS_VALUE ? found : NULL;
    if (plan.kind == PLAN_CLASS_VALUE && !plan.offset) return load_place(c, plan.place);
    return is_field ? load_field(c, object, plan) : NULL;
}

// ---- Methods

static bool give_method(Compiler *c, Term *callable, Term *self) {
    unsigned slot = slot_for(c, instruction_of(c)->a);
    if (!callable) return false;
    hold(c, callable);
    if (self) hold(c, self);
    give_result(c, callable);
    set_slot(c, slot + 1, self);
    return true;
}

Term *load_wrapped(Compiler *c, Value wrapper) {
    return load_callable_of(c, &((MethodWrapper *)wrapper)->callable);
}

// `found` is a classmethod or a staticmethod of `class_object`.
static bool give_wrapped_method(Compiler *c, Value found, Term *class_object) {
    return ((MethodWrapper *)found)->callable &&
           give_method(c, load_wrapped(c, found), is_exactly(found, &classmethod_type) ? class_object : NULL);
}

static bool is_method_wrapper(Value v) {
    return is_exactly(v, &classmethod_type) || is_exactly(v, &staticmethod_type);
}

bool lower_load_method(Compiler *c) {
    Term *object = term_b(c);
    if (is_constant_module(object)) return give_method(c, module_attribute(c, object), NULL);
    const Value *place = class_attribute_place(c, object);
    if (place) {
        if (is_method_wrapper(*place)) return give_wrapped_method(c, *place, object);
        if (type_has(*place, TYPE_BINDS_SELF))
            return give_method(c, method_term(c, as_type(object->constant), *place), NULL);
        return is_plain_on_class(*place) && give_method(c, load_place(c, place), NULL);
    }
    const Type *type = specialize_type(c, object);
    if (!type) return c->attempt == MOST_ATTEMPTS && give_method(c, look_up(c, peek_method, object), object);
    AttributePlan plan = plan_for_load(c, object, name_of(c));
    if (plan.kind == PLAN_METHOD) {
        if (plan.offset) look_up(c, peek_method, object);
        return give_method(c, method_term(c, type, *plan.place), object);
    }
    if (plan.kind == PLAN_DESCRIPTOR && !plan.offset && is_method_wrapper(*plan.place)) {
        return give_wrapped_method(c, *plan.place, hold(c, type_term(c, type)));
    }
    return give_method(c, load_by_plan(c, object, plan), NULL);
}

bool lower_load_super(Compiler *c) {
    const Instruction *at = instruction_of(c);
    Term *start = operand(c, at->a + (int32_t)sizeof(Value)),
         *self = operand(c, at->a + 2 * (int32_t)sizeof(Value));
    if (!is_constant(term_a(c), as_value(&super_type))) return false;
    const Type *type = likely_type(c, self);
    if (!type || !expect_class(c, start)) return false;
    bool is_of_class = type->flags & TYPE_IS_TYPE;
    type = is_of_class ? as_type(expect_class(c, self)) : specialize_type(c, self);
    if (!type || is_static_type(type)) return false;
    Value mro = type_state(c->t, type)->mro;
    if (!mro) return false;  // Its metaclass is still working it out.
    size_t index = 0;
    while (index < tuple_length(mro) && tuple_peek(mro, index) != start->constant) index++;
    const Value *place = mro_find(c->t, mro, index + 1, name_of(c));
    if (!place) return false;
    if (!(at->b & SUPER_AS_METHOD))
        return !is_of_class && type_has(*place, TYPE_BINDS_SELF) && give_bound_method(c, *place, self);
    if (!is_of_class)
        return type_has(*place, TYPE_BINDS_SELF) && give_method(c, method_term(c, type, *place), self);
    if (is_method_wrapper(*place)) return give_wrapped_method(c, *place, self);
    return is_exactly(*place, &native_function_type) && give_method(c, load_place(c, place), NULL);
}

bool lower_enter_with(Compiler *c) {
    Term *manager = term_b(c);
    const Type *type = likely_type(c, manager);
    bool is_async = has_flag(c, FLAG_ASYNC);
    if (!type) return false;
    const Value methods[] = {type_lookup(c->t, type, is_async ? NAME(__aexit__) : NAME(__exit__)),
                             type_lookup(c->t, type, is_async ? NAME(__aenter__) : NAME(__enter__))};
    if (!methods[0] || !methods[1] || !type_has(methods[0], TYPE_BINDS_SELF) ||
        !type_has(methods[1], TYPE_BINDS_SELF))
        return false;
    unsigned slot = slot_for(c, instruction_of(c)->a);
    if (!specialize_type(c, manager)) return false;
    hold(c, manager);
    go_on(c);
    for (unsigned i = 0; i < COUNT_OF(methods); i++) {
        set_slot(c, slot + 2 * i, method_term(c, type, methods[i]));
        set_slot(c, slot + 2 * i + 1, manager);
    }
    return true;
}
