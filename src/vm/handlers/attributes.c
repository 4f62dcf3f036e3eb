// Attributes: the general cases, and choosing what an instruction specialises to.
#include "vm/handlers/attributes.h"

#include "vm/handlers/natives.h"
#include "vm/handlers/special_methods.h"

static void install(Instruction *at, unsigned opcode, Cache cache) {
    *cache_of(at) = cache;
    specialize(at, opcode);
}

// Specialises for one kind of object or, once that has failed too often, for any.
static void install_unless_polymorphic(Instruction *at, unsigned opcode, Cache cache, unsigned any_opcode,
                                       Value name) {
    if (may_specialize(at)) return install(at, opcode, cache);
    install(at, any_opcode, (Cache){.value = name});
}

static Value *cache_module_attribute(Thread *t, Instruction *at, Value module, Value name, unsigned opcode) {
    Value dict = module_dict_peek(module);
    Value *place = dict ? dict_place_of_name(dict, name) : NULL;
    if (!place || type_lookup(t, &module_type, name) || !dict_version(t, dict)) return NULL;
    install(at, opcode, (Cache){.dict_version = as_dict(dict)->version, .place = place});
    return place;
}

Value *plain_class_attribute(Thread *t, Value class_object, Value name) {
    const Type *metaclass = type_of(class_object);
    bool looks_as_type_does = metaclass->get_attribute == type_type.get_attribute ||
                              type_lookup(t, metaclass, NAME(__getattribute__)) ==
                                  type_lookup(t, &type_type, NAME(__getattribute__));
    // What the metaclass has, such as its own `__init__`, comes second unless it is or may become a data
    // descriptor.
    Value rival = type_lookup(t, metaclass, name);
    bool rival_may_win = rival && (type_has(rival, TYPE_HEAP) || type_of(rival)->descriptor_set);
    if (!looks_as_type_does || rival_may_win) return NULL;
    return (Value *)type_lookup_place(t, as_type(class_object), name);
}

static Value *place_in_instance_dict(const AttributePlan *plan, Value object, Value name) {
    Value dict = *object_field(object, plan->offset);
    return dict ? dict_place_of_name(dict, name) : NULL;
}

// The method `name` of a descriptor's class, if it is a Python function that takes `count` arguments.
static ALWAYS_INLINE Value descriptor_method(Thread *t, Value descriptor, Value name, size_t count) {
    Value method = python_method(t, type_of(descriptor), name);
    return method && takes_exactly(t, method, count) ? method : VALUE_EMPTY;
}

static Frame *open_frame_of(Thread *t, Value function, FrameState exit) {
    return frame_open_steal(t, retain(function), function_code(function), exit);
}

// For an object whose class has no `__getattr__` to catch an AttributeError. Python code runs in this same
// loop.
static Instruction *get_through(Thread *t, Frame *frame, Instruction *at, Value descriptor) {
    Value object = read_register(frame, at->b), name = name_operand(frame, at);
    Cache cache = {.key = lookup_key(object), .value = descriptor};
    Value getter = is_exactly(descriptor, &property_type) ? ((Property *)descriptor)->getter : VALUE_EMPTY;
    if (getter && is_function(getter) && takes_exactly(t, getter, 1)) {
        install_unless_polymorphic(at, OP_GET_PROPERTY, cache, OP_GET_ANY, name);
        Frame *callee = open_frame_of(t, getter, EXIT_STORE);
        callee->registers[0] = own_b(frame, at);
        return enter_frame(t, callee);
    }
    Value get = descriptor_method(t, descriptor, NAME(__get__), 3);
    if (get) {
        Frame *callee = open_frame_of(t, get, EXIT_STORE);
        callee->registers[0] = retain(descriptor);
        callee->registers[1] = own_b(frame, at);
        callee->registers[2] = retain(as_value(type_of(object)));
        return enter_frame(t, callee);
    }
    bool is_native = !type_has(descriptor, TYPE_HEAP) && !(getter && is_function(getter));
    bool applies = !is_exactly(descriptor, &getset_descriptor_type) ||
                   is_instance(object, ((AttributeDescriptor *)descriptor)->owner);
    if (is_native && applies) install_unless_polymorphic(at, OP_GET_DESCRIPTOR, cache, OP_GET_ANY, name);
    return finish_with(frame, at, bind_attribute(t, descriptor, object, type_of(object)));
}

Instruction *step_get_attribute(Thread *t, Frame *frame, Instruction *at) {
    Value object = read_register(frame, at->b), name = name_operand(frame, at);
    if (is_exactly(object, &module_type)) {
        const Value *place = cache_module_attribute(t, at, object, name, OP_GET_FROM_MODULE);
        if (place) return finish_with(frame, at, retain(*place));
    } else if (is_type(object) && at->opcode != OP_GET_ANY) {
        Value *place = plain_class_attribute(t, object, name);
        if (place && is_plain_on_class(*place)) {
            install(at, OP_GET_FROM_CLASS, (Cache){.key = class_key(object), .place = place});
            return finish_with(frame, at, retain(*place));
        }
    }

    AttributePlan plan = *plan_load(t, object, name);
    Cache cache = {.key = lookup_key(object)};
    Value found = peek_by_plan(&plan, object);
    if (found) {
        if (plan.kind == PLAN_CLASS_VALUE)
            cache.place = (Value *)plan.place;
        else
            cache.offset = plan.offset;
        if (plan.kind == PLAN_OVERFLOW)
            install(at, OP_GET_ANY, (Cache){.value = name});
        else
            install_unless_polymorphic(at, plan.kind == PLAN_CLASS_VALUE ? OP_GET_CLASS_VALUE : OP_GET_FIELD,
                                       cache, OP_GET_ANY, name);
        return finish_with(frame, at, retain(found));
    }
    const Value *place = plan.kind == PLAN_DICT ? place_in_instance_dict(&plan, object, name) : NULL;
    if (place) {
        if (plan.offset > 0) {
            cache.offset = plan.offset;
            cache.extra = dict_hint_of(*field_at(object, plan.offset), place);
            install_unless_polymorphic(at, OP_GET_FROM_DICT, cache, OP_GET_ANY, name);
        }
        return finish_with(frame, at, retain(*place));
    }
    const Type *type = type_of(object);
    bool may_fall_back =
        type->get_attribute && (type->flags & TYPE_HEAP) && type_lookup_inline(t, type, NAME(__getattr__));
    bool is_descriptor = plan.kind == PLAN_DESCRIPTOR || plan.kind == PLAN_METHOD;
    if (is_descriptor && !plan.offset && !may_fall_back) return get_through(t, frame, at, *plan.place);

    Instruction *entered = enter_special(t, fallback_call(&plan), object, name);
    if (entered) return entered;
    return finish_with(frame, at, get_attribute_by_plan(t, object, name, plan));
}

// The frame of a setter written in Python, which lacks only its last two arguments; or NULL.
static Frame *open_setter(Thread *t, Value descriptor) {
    if (is_exactly(descriptor, &property_type)) {
        Value setter = ((Property *)descriptor)->setter;
        return setter && is_function(setter) && takes_exactly(t, setter, 2)
                   ? open_frame_of(t, setter, EXIT_DISCARD)
                   : NULL;
    }
    Value set = descriptor_method(t, descriptor, NAME(__set__), 3);
    Frame *callee = set ? open_frame_of(t, set, EXIT_DISCARD) : NULL;
    if (callee) callee->registers[0] = retain(descriptor);
    return callee;
}

Instruction *step_set_attribute(Thread *t, Frame *frame, Instruction *at) {
    Value object = read_register(frame, at->a), name = name_operand(frame, at);
    AttributePlan plan = plan_store(t, object, name);
    if (plan.kind == PLAN_INLINE || plan.kind == PLAN_SLOT || plan.kind == PLAN_ADD) {
        Cache cache = {.key = lookup_key(object), .offset = plan.offset, .extra = plan.next_shape};
        install_unless_polymorphic(at, plan.kind == PLAN_ADD ? OP_SET_NEW_FIELD : OP_SET_FIELD, cache,
                                   OP_SET_ANY, name);
    }
    Frame *callee = plan.kind == PLAN_DESCRIPTOR ? open_setter(t, *plan.place) : NULL;
    if (!callee)
        return finish_if(frame, at,
                         set_attribute_by_plan(t, object, name, read_register(frame, at->b), plan));
    Value *last = callee->registers + callee->code->argument_count - 2;
    last[1] = own_b(frame, at);
    last[0] = own_operand(frame, at->a, at->flags & CONSUME_A);
    return enter_frame(t, callee);
}

Instruction *step_delete_attribute(Thread *t, Frame *frame, Instruction *at) {
    return finish_if(frame, at,
                     set_attribute(t, read_register(frame, at->a), name_operand(frame, at), VALUE_EMPTY));
}

Instruction *step_load_method(Thread *t, Frame *frame, Instruction *at) {
    Value object = read_register(frame, at->b), name = name_operand(frame, at);
    if (is_exactly(object, &module_type)) {
        cache_module_attribute(t, at, object, name, OP_METHOD_FROM_MODULE);
    } else if (is_type(object)) {
        Value *place = plain_class_attribute(t, object, name);
        bool takes_class = false;
        Value callable = place ? unwrap_class_attribute(*place, &takes_class) : VALUE_EMPTY;
        if (callable && (callable != *place || is_plain_on_class(callable))) {
            install(at, OP_METHOD_FROM_CLASS, (Cache){.key = class_key(object), .place = place});
            if (takes_class)
                set_method_and_self(frame, at, callable);
            else
                set_callable_steal(frame, at, retain(callable));
            return at + 2;
        }
        if (callable && is_class_method_of(callable, object))
            install(at, OP_METHOD_FROM_BUILTIN, (Cache){.key = class_key(object), .value = callable});
    }
    AttributePlan plan = *plan_load(t, object, name);
    if (plan.kind == PLAN_METHOD && !peek_in_own_dict(&plan, object, name)) {
        Cache cache = {.key = lookup_key(object), .value = *plan.place};
        if (plan.offset) {
            install(at, OP_METHOD_ANY, (Cache){.value = name});
        } else {
            install_unless_polymorphic(at, choose_method_load(t, at, cache.value, object), cache,
                                       OP_METHOD_ANY, name);
        }
        set_method_and_self(frame, at, cache.value);
        return at + 2;
    }
    bool is_wrapper =
        plan.kind == PLAN_DESCRIPTOR && plan.offset == 0 &&
        (is_exactly(*plan.place, &classmethod_type) || is_exactly(*plan.place, &staticmethod_type));
    if (is_wrapper && may_specialize(at))
        install(at, OP_METHOD_FROM_TYPE, (Cache){.key = lookup_key(object), .value = *plan.place});
    Value callable = get_attribute_by_plan(t, object, name, plan);
    if (!callable) return SIGNAL(UNWIND);
    set_callable_steal(frame, at, callable);
    return at + 2;
}

static Value find_through_super(Thread *t, Instruction *at, const Value *operands, Value name,
                                bool *is_unbound) {
    Value super = operands[0], start = operands[1], self = operands[2];
    if (super != as_value(&super_type) || !is_type(start)) {
        OWNED Value proxy = at->b & SUPER_WITHOUT_ARGUMENTS ? call0(t, super) : CALL(t, super, start, self);
        return proxy ? get_attribute(t, proxy, name) : VALUE_ERROR;
    }
    if (!(at->b & SUPER_AS_METHOD)) return super_get_attribute(t, start, self, name, NULL);
    uint64_t key = pair_key(type_of(self), as_type(start));

    Value found = super_get_attribute(t, start, self, name, is_unbound);
    bool is_stable = *is_unbound && !is_type(self) && type_has(self, TYPE_HEAP) &&
                     (as_type(start)->flags & TYPE_HEAP) && is_subtype(type_of(self), as_type(start));
    if (is_stable) *cache_of(at) = (Cache){.key = key, .value = found};
    return found;
}

Instruction *step_load_super(Thread *t, Frame *frame, Instruction *at) {
    Value *operands = register_at(frame, at->a);
    bool is_unbound = false;
    Value found = find_through_super(t, at, operands, name_operand(frame, at), &is_unbound);
    if (!found) return SIGNAL(UNWIND);
    replace_steal(&operands[0], found);
    replace_steal(&operands[1], is_unbound ? take(&operands[2]) : VALUE_EMPTY);
    clear(&operands[2]);
    return at + 2;
}
