// What `type.__instancecheck__` and `type.__subclasscheck__` do.
#pragma once

#include "model/value.h"

// Lets `isinstance` and `issubclass` read the caches of `_abc` without calling the methods of ABCMeta.
typedef struct AbcShortCut {
    Value instance_check, subclass_check;                              // Those two methods.
    int (*recall)(Thread *t, const Type *abstract, const Type *type);  // 1, 0, or -1 if it is not known.
} AbcShortCut;

int is_instance_without_hooks(Thread *t, Value object, Value class_object);
int is_subclass_without_hooks(Thread *t, Value derived, Value class_object);

// Whether the `__class__` of an instance is sure to be its type, which saves asking.
bool type_has_ordinary_class(Thread *t, const Type *type);

// How the classes of a metaclass tell their instances. The cache is that of ABCMeta.
typedef enum { CHECKS_MRO, CHECKS_CACHE, CHECKS_ITS_OWN_WAY } InstanceCheck;
InstanceCheck instance_check_of(Thread *t, const Type *metaclass);
