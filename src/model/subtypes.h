// What `type.__instancecheck__` and `type.__subclasscheck__` do.
#pragma once

#include "model/value.h"

int is_instance_without_hooks(Thread *t, Value object, Value class_object);
int is_subclass_without_hooks(Thread *t, Value derived, Value class_object);
