// Taking many items from a generator at once, for a consumer that cannot be seen to wait for them.
#pragma once

#include "types/list.h"

extern const Type generator_type;

// Like `iterator_next`, but items may first fill the spare room of `list`, with no suspension between them.
// The list never grows, so it need not be an object. With `only_numbers`, those items are immediates and
// bools.
Value generator_gather(Thread *t, Value generator, List *list, bool only_numbers);
// Like `iterator_next`, but it may pass over items that are `skipped`, which is True or False.
Value generator_next_except(Thread *t, Value generator, Value skipped);
