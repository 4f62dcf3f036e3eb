// Arguments that the modules over system calls read in the same way.
#pragma once

#include "modules/module.h"

enum { NANOSECONDS_IN_MILLISECOND = 1000000, NANOSECONDS_IN_SECOND = 1000000000 };

// An int that is not negative, or what its `fileno()` returns.
bool descriptor_from_object(Thread *t, Value object, int *descriptor);

Value os_path(Thread *t, Value path);        // As `os.fspath`.
Value os_path_bytes(Thread *t, Value path);  // As `os.fsencode`, but it refuses a NUL.

// An int or a float that counts units of `unit` nanoseconds, rounded away from zero.
bool duration_from_object(Thread *t, Value object, int64_t unit, int64_t *nanoseconds);
