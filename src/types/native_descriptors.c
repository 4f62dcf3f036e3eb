// The descriptors of native methods and attributes. Each checks the type of the object that it is given,
// which is what lets the C code behind it assume a layout.
#include "types/native_descriptors.h"

#include "model/lookup.h"
#include "types/descriptors.h"
#include "types/type/class.h"

Value raise_wrong_receiver(Thread *t, const char *name, const Type *owner, Value object) {
    return raise_type_error(t, "descriptor '%s' for '%N' objects doesn't apply to a '%T' object", name, owner,
                            object);
}

Value descriptor_qualname(Thread *t, const Type *owner, const char *name) {
    OWNED Value prefix = type_qualname(t, owner);
    return prefix ? str_printf(t, "%S.%s", prefix, name) : VALUE_ERROR;
}

Value descriptor_reduce(Thread *t, Value holder, const char *name) {
    OWNED Value getattr = builtin_named(t, NAME(getattr));
    return getattr ? TUPLE_STEAL(t, take(&getattr), TUPLE_STEAL(t, retain(holder), str_from_c(t, name)))
                   : VALUE_ERROR;
}

// ---- What all four kinds share

static const MethodDescriptor *as_method(Value v) { return (const MethodDescriptor *)v; }
static const AttributeDescriptor *as_attribute(Value v) { return (const AttributeDescriptor *)v; }

static bool is_method(Value v) { return type_of(v)->call != NULL; }
static const Type *owner_of(Value v) { return is_method(v) ? as_method(v)->owner : as_attribute(v)->owner; }
static const char *name_of(Value v) {
    return is_method(v) ? as_method(v)->method->name : str_text(as_attribute(v)->name);
}

static Value get_name(Thread *t, Value self) { return str_from_c(t, name_of(self)); }
static Value get_qualname(Thread *t, Value self) {
    return descriptor_qualname(t, owner_of(self), name_of(self));
}
static Value get_owner(Thread *t, Value self) { return retain(as_value(owner_of(self))); }

static Value get_doc(Thread *t, Value self) {
    return doc_from_c(t, is_method(self) ? as_method(self)->method->doc : as_attribute(self)->attribute.doc);
}

#define COMMON_ATTRIBUTES                                                                                  \
    GETTER("__name__", get_name), GETTER("__qualname__", get_qualname), GETTER("__objclass__", get_owner), \
        GETTER("__doc__", get_doc)

static Value descriptor_repr(Thread *t, Value self) {
    const char *kind = is_exactly(self, &member_descriptor_type) ? "member" : "attribute";
    return str_printf(t, "<%s '%s' of '%N' objects>", is_method(self) ? "method" : kind, name_of(self),
                      owner_of(self));
}

METHOD(reduce_descriptor, "__reduce__", "Return what pickle needs.") {
    return descriptor_reduce(t, as_value(owner_of(self)), name_of(self));
}

static ALWAYS_INLINE bool check_receiver(Thread *t, Value self, const Type *owner, Value object) {
    return likely(is_instance(object, owner)) || raise_wrong_receiver(t, name_of(self), owner, object);
}

// ---- Methods

Value method_descriptor_new(Thread *t, const Type *owner, const Method *method) {
    if (method->kind == METHOD_STATIC) {
        OWNED Value function = native_function_new(t, method, as_value(owner), VALUE_EMPTY);
        MethodWrapper *wrapper = function ? object_new(t, &staticmethod_type, 0) : NULL;
        if (wrapper) wrapper->callable = take(&function);
        return as_value(wrapper);
    }
    const Type *type = method->kind == METHOD_CLASS ? &class_method_descriptor_type : &method_descriptor_type;
    MethodDescriptor *descriptor = object_new(t, type, 0);
    if (!descriptor) return VALUE_ERROR;
    descriptor->method = method;
    descriptor->owner = as_type(retain(as_value(owner)));
    return as_value(descriptor);
}

static Value method_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    const MethodDescriptor *descriptor = as_method(self);
    if (unlikely(count == 0)) {
        return raise_type_error(t, "unbound method %s.%s() needs an argument",
                                type_short_name(descriptor->owner), name_of(self));
    }
    if (!check_receiver(t, self, descriptor->owner, args[0])) return VALUE_ERROR;
    return descriptor->method->entry(t, args[0], args + 1, count - 1, names);
}

static Value method_get(Thread *t, Value self, Value instance, Value owner) {
    if (!instance) return retain(self);
    if (!check_receiver(t, self, as_method(self)->owner, instance)) return VALUE_ERROR;
    return native_function_new(t, as_method(self)->method, instance, VALUE_EMPTY);
}

static Value get_signature(Thread *t, Value self) {
    const Method *method = as_method(self)->method;
    return method_signature(t, method, method->kind == METHOD_CLASS ? "$type" : "$self");
}

const Type method_descriptor_type = {
    STATIC_TYPE(method_descriptor_type, "method_descriptor"),
    .flags = TYPE_CONTAINER | TYPE_BINDS_SELF,
    .size = sizeof(MethodDescriptor),
    .fields = FIELDS(MethodDescriptor, owner, owner),
    .call = method_call,
    .descriptor_get = method_get,
    .repr = descriptor_repr,
    .methods = METHODS(&reduce_descriptor_method),
    .attributes = ATTRIBUTES(COMMON_ATTRIBUTES, GETTER("__text_signature__", get_signature)),
};

static Value class_method_get(Thread *t, Value self, Value instance, Value owner) {
    const Type *expected = as_method(self)->owner;
    if (!owner) owner = as_value(type_of(instance));
    if (!is_type(owner)) {
        return raise_type_error(t, "descriptor '%s' for type '%N' needs a type, not a '%T' as arg 2",
                                name_of(self), expected, owner);
    }
    if (!is_subtype(as_type(owner), expected)) {
        return raise_type_error(t, "descriptor '%s' requires a subtype of '%N' but received '%N'",
                                name_of(self), expected, as_type(owner));
    }
    return native_function_new(t, as_method(self)->method, owner, VALUE_EMPTY);
}

static Value class_method_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    if (count == 0)
        return raise_type_error(t, "descriptor '%s' of '%N' object needs an argument", name_of(self),
                                owner_of(self));
    if (is_type(args[0]) && is_subtype(as_type(args[0]), as_method(self)->owner))
        return as_method(self)->method->entry(t, args[0], args + 1, count - 1, names);
    OWNED Value bound = class_method_get(t, self, VALUE_EMPTY, args[0]);
    return bound ? call(t, bound, args + 1, count - 1, names) : VALUE_ERROR;
}

const Type class_method_descriptor_type = {
    STATIC_TYPE(class_method_descriptor_type, "classmethod_descriptor"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(MethodDescriptor),
    .fields = FIELDS(MethodDescriptor, owner, owner),
    .call = class_method_call,
    .descriptor_get = class_method_get,
    .repr = descriptor_repr,
    .attributes = ATTRIBUTES(COMMON_ATTRIBUTES, GETTER("__text_signature__", get_signature)),
};

// ---- Attributes

Value attribute_descriptor_new(Thread *t, const Type *owner, Value name, const Attribute *attribute) {
    AttributeDescriptor *descriptor =
        object_new(t, attribute->get ? &getset_descriptor_type : &member_descriptor_type, 0);
    if (!descriptor) return VALUE_ERROR;
    descriptor->owner = as_type(retain(as_value(owner)));
    descriptor->name = retain(name);
    descriptor->attribute = *attribute;
    return as_value(descriptor);
}

static Value getset_get(Thread *t, Value self, Value instance, Value owner) {
    if (!instance) return retain(self);
    const AttributeDescriptor *descriptor = as_attribute(self);
    return check_receiver(t, self, descriptor->owner, instance) ? descriptor->attribute.get(t, instance)
                                                                : VALUE_ERROR;
}

static bool getset_set(Thread *t, Value self, Value instance, Value value) {
    const AttributeDescriptor *descriptor = as_attribute(self);
    if (!check_receiver(t, self, descriptor->owner, instance)) return false;
    if (descriptor->attribute.set) return descriptor->attribute.set(t, instance, value);
    return raise_attribute_error(t, "attribute '%S' of '%N' objects is not writable", descriptor->name,
                                 descriptor->owner);
}

const Type getset_descriptor_type = {
    STATIC_TYPE(getset_descriptor_type, "getset_descriptor"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(AttributeDescriptor),
    .fields = FIELDS(AttributeDescriptor, owner, name),
    .descriptor_get = getset_get,
    .descriptor_set = getset_set,
    .repr = descriptor_repr,
    .attributes = ATTRIBUTES(COMMON_ATTRIBUTES),
};

static COLD Value raise_empty_slot(Thread *t, Value instance, Value name) {
    raise_attribute_error(t, "'%#T' object has no attribute '%S'", instance, name);
    return blame_attribute(t, instance, name);
}

static Value member_get(Thread *t, Value self, Value instance, Value owner) {
    if (!instance) return retain(self);
    const AttributeDescriptor *descriptor = as_attribute(self);
    if (!check_receiver(t, self, descriptor->owner, instance)) return VALUE_ERROR;
    Value value = *object_field(instance, descriptor->attribute.offset);
    return value || !descriptor->is_slot ? retain_or_none(value)
                                         : raise_empty_slot(t, instance, descriptor->name);
}

static bool member_set(Thread *t, Value self, Value instance, Value value) {
    const AttributeDescriptor *descriptor = as_attribute(self);
    if (!check_receiver(t, self, descriptor->owner, instance)) return false;
    if (descriptor->attribute.set) return descriptor->attribute.set(t, instance, value);
    if (!descriptor->attribute.writable) return raise_attribute_error(t, "readonly attribute");
    Value *field = object_field(instance, descriptor->attribute.offset);
    if (!value && !*field && descriptor->is_slot)
        return raise_with(t, &attribute_error_type, descriptor->name);
    replace(field, value);
    return true;
}

const Type member_descriptor_type = {
    STATIC_TYPE(member_descriptor_type, "member_descriptor"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(AttributeDescriptor),
    .fields = FIELDS(AttributeDescriptor, owner, name),
    .descriptor_get = member_get,
    .descriptor_set = member_set,
    .repr = descriptor_repr,
    .methods = METHODS(&reduce_descriptor_method),
    .attributes = ATTRIBUTES(COMMON_ATTRIBUTES),
};
