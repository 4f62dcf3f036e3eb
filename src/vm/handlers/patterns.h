// What `match` asks of its subject. Each gives None if the subject does not match.
#pragma once

#include "model/value.h"

Value match_length(Thread *t, Value subject, uint32_t type_flag);  // -1 instead of None.
Value match_keys(Thread *t, Value subject, Value keys);
Value match_rest(Thread *t, Value subject, Value keys);
Value match_class(Thread *t, Value subject, Value class_object, size_t positional_count, Value names);
