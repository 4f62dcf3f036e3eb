// The types of `_functools`, which have a file each.
#pragma once

#include "modules/module.h"

extern const Type partial_type, placeholder_type, lru_cache_type;
extern const Object placeholder_object;
#define PLACEHOLDER ((Value)&placeholder_object)

// The `descriptor_get` of a callable that becomes a method, as a function does.
Value bind_like_function(Thread *t, Value self, Value instance, Value owner);
