// The slots of static types as Python methods: `int.__add__`, `(1).__add__` and `int.__new__`.
#include "model/lookup.h"
#include "types/native_descriptors.h"
#include "types/type/class.h"

typedef struct BoundSlotWrapper {
    Object header;
    Value wrapper, self;
} BoundSlotWrapper;

typedef struct FormInfo {
    const char *parameters;  // After `$self`.
    uint8_t least, most;
} FormInfo;

static FormInfo form_info(Dunder dunder) {
    static const FormInfo by_form[] = {
        [FORM_BINARY] = {", value, /", 1, 1},
        [FORM_REFLECTED] = {", value, /", 1, 1},
        [FORM_COMPARE] = {", value, /", 1, 1},
        [FORM_CONTAINS] = {", key, /", 1, 1},
        [FORM_GET_ITEM] = {", key, /", 1, 1},
        [FORM_SET_ITEM] = {", key, value, /", 2, 2},
        [FORM_DELETE_ITEM] = {", key, /", 1, 1},
        [FORM_GET_ATTRIBUTE] = {", name, /", 1, 1},
        [FORM_SET_ATTRIBUTE] = {", name, value, /", 2, 2},
        [FORM_DELETE_ATTRIBUTE] = {", name, /", 1, 1},
        [FORM_GET] = {", instance, owner=None, /", 1, 2},
        [FORM_SET] = {", instance, value, /", 2, 2},
        [FORM_DELETE] = {", instance, /", 1, 1},
        [FORM_BUFFER] = {", flags, /", 1, 1},
        [FORM_RELEASE_BUFFER] = {", buffer, /", 1, 1},
        [FORM_CALL] = {", /, *args, **kwargs", 0, 0},
        [FORM_INIT] = {", /, *args, **kwargs", 0, 0},
    };
    if (dunder == DUNDER_pow || dunder == DUNDER_rpow) return (FormInfo){", value, mod=None, /", 1, 2};
    FormInfo info = by_form[dunders[dunder].form];
    return info.parameters ? info : (FormInfo){", /", 0, 0};
}

static const SlotWrapper *as_wrapper(Value v) { return (const SlotWrapper *)v; }
static const Type *slots_of(const Type *owner) { return owner == &object_type ? &object_slots : owner; }

// ---- Calling

static Value wrap_operator(Thread *t, const Type *slots, Dunder dunder, Value self, const Value *args,
                           size_t count) {
    bool is_reflected = dunders[dunder].form == FORM_REFLECTED;
    Value left = is_reflected ? args[0] : self;
    Value right = is_reflected ? self : args[0];
    if (count == 2 && args[1] != VALUE_NONE) {
        return slots->number.modular_power ? slots->number.modular_power(t, left, right, args[1])
                                           : VALUE_NOT_IMPLEMENTED;
    }
    BinarySlot own = (BinarySlot)slot_at(slots, dunders[dunder].slot);
    if (own) return own(t, left, right);
    if (dunder == DUNDER_add || dunder == DUNDER_iadd)
        return ((BinarySlot)slot_at(slots, second_slot(dunder)))(t, left, right);
    if (dunder == DUNDER_pow || dunder == DUNDER_rpow) return VALUE_NOT_IMPLEMENTED;
    ptrdiff_t times;
    if (!index_to_size(t, args[0], &overflow_error_type, &times)) return VALUE_ERROR;
    return (dunder == DUNDER_imul ? slots->sequence.repeat_in_place : slots->sequence.repeat)(t, self, times);
}

// `object.__setattr__` must not get round a native type's own rules, such as those of `type`.
static Value wrap_set_attribute(Thread *t, const SlotWrapper *wrapper, Value self, Value name, Value value) {
    if (!check_attribute_name(t, name)) return VALUE_ERROR;
    if (is_type(self) && wrapper->owner->set_attribute != native_base(type_of(self))->set_attribute) {
        return raise_type_error(t, "can't apply this %s to %T object", dunders[wrapper->dunder].name, self);
    }
    return none_if(slots_of(wrapper->owner)->set_attribute(t, self, name, value));
}

static Value wrap_descriptor_get(Thread *t, const Type *slots, Value self, const Value *args, size_t count) {
    Value instance = args[0] == VALUE_NONE ? VALUE_EMPTY : args[0];
    Value owner = count < 2 || args[1] == VALUE_NONE ? VALUE_EMPTY : args[1];
    if (!instance && !owner) return raise_type_error(t, "__get__(None, None) is invalid");
    return slots->descriptor_get(t, self, instance, owner);
}

static Value int_unless_failed(Thread *t, int64_t n) { return n == -1 ? VALUE_ERROR : int_from_int64(t, n); }

static bool check_wrapper_arguments(Thread *t, Dunder dunder, size_t count, Value names) {
    FormInfo info = form_info(dunder);
    if (names) return raise_type_error(t, "wrapper %s() takes no keyword arguments", dunders[dunder].name);
    if (count >= info.least && count <= info.most) return true;
    if (info.most > 1 && dunders[dunder].form != FORM_BINARY && dunders[dunder].form != FORM_REFLECTED) {
        return check_arguments(t, dunders[dunder].name, count, names, info.least, info.most);
    }
    if (info.most > 1) return raise_type_error(t, "expected 1 or 2 arguments, got %zu", count);
    return raise_type_error(t, "expected %d argument%s, got %zu", info.most, info.most == 1 ? "" : "s",
                            count);
}

Value slot_wrapper_call_on(Thread *t, Value wrapper, Value self, const Value *args, size_t count,
                           Value names) {
    Dunder dunder = as_wrapper(wrapper)->dunder;
    const Type *slots = slots_of(as_wrapper(wrapper)->owner);
    if (dunder == DUNDER_init) return slots->init->entry(t, self, args, count, names);
    if (dunder == DUNDER_call)
        return check_stack(t, " while calling a Python object") ? slots->call(t, self, args, count, names)
                                                                : VALUE_ERROR;
    if (!check_wrapper_arguments(t, dunder, count, names)) return VALUE_ERROR;
    switch (dunders[dunder].form) {
        case FORM_NEXT: {
            Value item = slots->next(t, self);
            return item || error_pending(t) ? item : raise_with(t, &stop_iteration_type, VALUE_EMPTY);
        }
        case FORM_HASH: return int_unless_failed(t, slots->hash(t, self));
        case FORM_TRUTH: return bool_from_status(slots->number.truth(t, self));
        case FORM_LENGTH: return int_unless_failed(t, slots->sequence.length(t, self));
        case FORM_FINALIZE: slots->finalize(t, self); return none_if(!error_pending(t));
        case FORM_BINARY:
        case FORM_REFLECTED: return wrap_operator(t, slots, dunder, self, args, count);
        case FORM_COMPARE: return slots->compare(t, self, args[0], (Comparison)(dunder - DUNDER_lt));
        case FORM_CONTAINS: return bool_from_status(slots->sequence.contains(t, self, args[0]));
        case FORM_GET_ITEM: return slots->mapping.get(t, self, args[0]);
        case FORM_SET_ITEM: return none_if(slots->mapping.set(t, self, args[0], args[1]));
        case FORM_DELETE_ITEM: return none_if(slots->mapping.set(t, self, args[0], VALUE_EMPTY));
        case FORM_GET_ATTRIBUTE:
            return check_attribute_name(t, args[0]) ? slots->get_attribute(t, self, args[0]) : VALUE_ERROR;
        case FORM_SET_ATTRIBUTE: return wrap_set_attribute(t, as_wrapper(wrapper), self, args[0], args[1]);
        case FORM_DELETE_ATTRIBUTE:
            return wrap_set_attribute(t, as_wrapper(wrapper), self, args[0], VALUE_EMPTY);
        case FORM_GET: return wrap_descriptor_get(t, slots, self, args, count);
        case FORM_SET: return none_if(slots->descriptor_set(t, self, args[0], args[1]));
        case FORM_DELETE: return none_if(slots->descriptor_set(t, self, args[0], VALUE_EMPTY));
        case FORM_BUFFER: return wrap_get_buffer(t, slots, self, args[0]);
        case FORM_RELEASE_BUFFER: return wrap_release_buffer(t, self, args[0]);
        default: return ((UnarySlot)slot_at(slots, dunders[dunder].slot))(t, self);
    }
}

// ---- `__new__`

METHOD(create_wrapper, "__new__", "Make a new instance of the given class.", REST(args), KEYWORDS(kwargs)) {
    const Type *owner = as_type(self);
    if (args.count == 0) return raise_type_error(t, "%N.__new__(): not enough arguments", owner);
    if (!is_type(args.items[0]))
        return raise_type_error(t, "%N.__new__(X): X is not a type object (%T)", owner, args.items[0]);
    const Type *type = as_type(args.items[0]);
    if (!is_subtype(type, owner))
        return raise_type_error(t, "%N.__new__(%N): %N is not a subtype of %N", owner, type, type, owner);
    const Type *native = native_base(type);
    if (!native->create) return raise_type_error(t, "cannot create '%N' instances", type);
    if (native->create != owner->create)
        return raise_type_error(t, "%N.__new__(%N) is not safe, use %N.__new__()", owner, type, native);
    return owner->create->entry(t, args.items[0], args.items + 1, args.count - 1, kwargs.names);
}

// ---- Filling a static type's dict

static bool defines(const Type *type, size_t slot) {
    AnySlot own = slot ? slot_at(slots_of(type), slot) : NULL;
    return own && (!type->base || own != slot_at(type->base, slot));
}

static bool shows_wrapper(const Type *type, Dunder dunder) {
    if (dunders[dunder].form == FORM_NONE) return false;
    // Which `__init__` a class with two exceptions as bases gets depends on each having its own.
    if (dunder == DUNDER_init && type->init && (type->flags & TYPE_IS_EXCEPTION)) return true;
    return defines(type, dunders[dunder].slot) || defines(type, second_slot(dunder));
}

static Value slot_wrapper_new(Thread *t, const Type *owner, Dunder dunder) {
    if (dunder == DUNDER_hash && owner->hash == hash_refuse) return VALUE_NONE;
    SlotWrapper *wrapper = object_new_raw(t, &slot_wrapper_type, POOL_PLAIN, sizeof(SlotWrapper));
    if (!wrapper) return VALUE_ERROR;
    wrapper->owner = owner;
    wrapper->dunder = dunder;
    return as_value(wrapper);
}

bool add_slot_wrappers(Thread *t, const Type *type, Value dict) {
    if (type->create &&
        !dict_set_steal(t, dict, NAME(__new__),
                        native_function_new(t, &create_wrapper_method, as_value(type), VALUE_EMPTY))) {
        return false;
    }
    for (Dunder dunder = 0; dunder < DUNDER_COUNT; dunder++) {
        if (shows_wrapper(type, dunder) &&
            !dict_set_c_steal(t, dict, dunders[dunder].name, slot_wrapper_new(t, type, dunder))) {
            return false;
        }
    }
    return true;
}

// ---- The two types

static const BoundSlotWrapper *as_bound(Value v) { return (const BoundSlotWrapper *)v; }
static const SlotWrapper *wrapper_of(Value v) {
    return as_wrapper(is_exactly(v, &slot_wrapper_type) ? v : as_bound(v)->wrapper);
}
static const char *name_of(Value v) { return dunders[wrapper_of(v)->dunder].name; }

static Value wrapper_name(Thread *t, Value self) { return str_from_c(t, name_of(self)); }
static Value wrapper_qualname(Thread *t, Value self) {
    return descriptor_qualname(t, wrapper_of(self)->owner, name_of(self));
}
static Value wrapper_owner(Thread *t, Value self) { return as_value(wrapper_of(self)->owner); }
static Value wrapper_doc(Thread *t, Value self) {
    return doc_from_c(t, dunders[wrapper_of(self)->dunder].doc);
}
static Value wrapper_signature(Thread *t, Value self) {
    return str_printf(t, "($self%s)", form_info(wrapper_of(self)->dunder).parameters);
}

#define WRAPPER_ATTRIBUTES                                                      \
    GETTER("__name__", wrapper_name), GETTER("__qualname__", wrapper_qualname), \
        GETTER("__objclass__", wrapper_owner), GETTER("__doc__", wrapper_doc),  \
        GETTER("__text_signature__", wrapper_signature)

METHOD(wrapper_reduce, "__reduce__", "Return what pickle needs.") {
    bool is_bound = is_exactly(self, &bound_slot_wrapper_type);
    return descriptor_reduce(t, is_bound ? as_bound(self)->self : as_value(wrapper_of(self)->owner),
                             name_of(self));
}

static Value wrapper_repr(Thread *t, Value self) {
    return str_printf(t, "<slot wrapper '%s' of '%N' objects>", name_of(self), as_wrapper(self)->owner);
}

static Value wrapper_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    const Type *owner = as_wrapper(self)->owner;
    if (count == 0)
        return raise_type_error(t, "descriptor '%s' of '%N' object needs an argument", name_of(self), owner);
    if (!is_instance(args[0], owner)) {
        return raise_type_error(t, "descriptor '%s' requires a '%N' object but received a '%T'",
                                name_of(self), owner, args[0]);
    }
    return slot_wrapper_call_on(t, self, args[0], args + 1, count - 1, names);
}

static Value wrapper_get(Thread *t, Value self, Value instance, Value owner) {
    if (!instance) return retain(self);
    if (!is_instance(instance, as_wrapper(self)->owner))
        return raise_wrong_receiver(t, name_of(self), as_wrapper(self)->owner, instance);
    BoundSlotWrapper *bound = object_new(t, &bound_slot_wrapper_type, 0);
    if (!bound) return VALUE_ERROR;
    bound->wrapper = retain(self);
    bound->self = retain(instance);
    return as_value(bound);
}

const Type slot_wrapper_type = {
    STATIC_TYPE(slot_wrapper_type, "wrapper_descriptor"),
    .flags = TYPE_BINDS_SELF,
    .size = sizeof(SlotWrapper),
    .call = wrapper_call,
    .descriptor_get = wrapper_get,
    .repr = wrapper_repr,
    .methods = METHODS(&wrapper_reduce_method),
    .attributes = ATTRIBUTES(WRAPPER_ATTRIBUTES),
};

static Value bound_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    return slot_wrapper_call_on(t, as_bound(self)->wrapper, as_bound(self)->self, args, count, names);
}

static Value bound_repr(Thread *t, Value self) {
    Value receiver = as_bound(self)->self;
    return str_printf(t, "<method-wrapper '%s' of %T object at %p>", name_of(self), receiver,
                      (void *)receiver);
}

static Hash bound_hash(Thread *t, Value self) {
    return hash_identity(as_bound(self)->wrapper ^ as_bound(self)->self);
}

static Value bound_compare(Thread *t, Value self, Value other, Comparison op) {
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !is_exactly(other, &bound_slot_wrapper_type))
        return VALUE_NOT_IMPLEMENTED;
    bool are_same =
        as_bound(self)->wrapper == as_bound(other)->wrapper && as_bound(self)->self == as_bound(other)->self;
    return bool_from(are_same == (op == COMPARE_EQ));
}

const Type bound_slot_wrapper_type = {
    STATIC_TYPE(bound_slot_wrapper_type, "method-wrapper"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(BoundSlotWrapper),
    .fields = FIELDS(BoundSlotWrapper, wrapper, self),
    .call = bound_call,
    .repr = bound_repr,
    .hash = bound_hash,
    .compare = bound_compare,
    .methods = METHODS(&wrapper_reduce_method),
    .attributes = ATTRIBUTES(WRAPPER_ATTRIBUTES, MEMBER("__self__", BoundSlotWrapper, self)),
};
