// The inside of `_thread`.
#pragma once

#include "modules/os_arguments.h"
#include "vm/runtime.h"

#define TIMEOUT_MAX_SECONDS (INT64_MAX / NANOSECONDS_IN_SECOND)

extern const Type lock_type, recursive_lock_type, thread_local_type;

// The time for `thread_wait` that is so many nanoseconds from now.
static inline int64_t time_after(int64_t nanoseconds) {
    int64_t until;
    return add_overflows(clock_now(), nanoseconds, &until) ? NEVER : until;
}
