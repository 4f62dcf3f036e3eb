// What stands in a type's dict for the methods and attributes that are written in C.
#pragma once

#include "model/native.h"

// A `getset_descriptor` if the attribute has `get`, or else a `member_descriptor`.
typedef struct AttributeDescriptor {
    Object header;
    const Type *owner;
    Value name;
    Attribute attribute;
    bool is_slot;  // From `__slots__`: reading it while it is empty is an error.
} AttributeDescriptor;

extern const Type getset_descriptor_type, member_descriptor_type, class_method_descriptor_type;
extern const Type slot_wrapper_type, bound_slot_wrapper_type;

// `owner` may be a class. `attribute` is copied; its name is not used.
Value attribute_descriptor_new(Thread *t, const Type *owner, Value name, const Attribute *attribute);
Value method_descriptor_new(Thread *t, const Type *owner, const Method *method);  // Of any MethodKind.

// Raises the TypeError for a descriptor that was given an object of the wrong type.
COLD Value raise_wrong_receiver(Thread *t, const char *name, const Type *owner, Value object);
Value descriptor_qualname(Thread *t, const Type *owner, const char *name);
Value descriptor_reduce(Thread *t, Value holder, const char *name);  // `getattr, (holder, name)`

// `__text_signature__`. `receiver` is its first parameter, such as "$self", or NULL.
Value method_signature(Thread *t, const Method *method, const char *receiver);
Value doc_from_c(Thread *t, const char *doc);     // None for NULL or no text.
Span parameter_name(const Parameter *parameter);  // As Python spells it.
