// The types of `_collections`, which have a file each.
#pragma once

#include "modules/module.h"

extern const Type deque_type, deque_iterator_type, deque_reverse_iterator_type, ordered_dict_type;

// What `__reduce__` returns for a mapping that is made from `arguments` and then filled item by item.
Value mapping_reduction(Thread *t, Value self, Value arguments, Value state);
