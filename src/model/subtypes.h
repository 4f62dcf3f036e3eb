// What `type.__instancecheck__` and `type.__subclasscheck__` do.
#pragma once

#include "model/value.h"

int is_instance_without_hooks(Thread *t, Value object, Value class_object);
int is_subclass_without_hooks(Thread *t, Value derived, Value class_object);

// Whether the `__class__` of an instance is sure to be its type, which saves asking.
bool type_has_ordinary_class(Thread *t, const Type *type);
