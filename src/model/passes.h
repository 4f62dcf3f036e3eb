// Long passes over memory, which cannot poll as they go.
#pragma once

#include "model/thread.h"

// For work that cannot be interrupted and may take up to `seconds`. If it could end well after the deadline,
// this waits for the deadline instead and fails with the stop. It runs no Python code and lets no other
// thread in.
bool thread_allows_time(Thread *t, double seconds);

// Before reading or writing `size` bytes in one go. Counts the steps too.
static ALWAYS_INLINE bool before_pass(Thread *t, size_t size) {
    enum { LONG_PASS = 1 << 16, BYTES_PER_STEP = 1024 };
    const double slowest_seconds_per_byte = 3e-9;
    if (likely(size < LONG_PASS)) return true;
    t->steps += size / BYTES_PER_STEP;
    return !t->vm->limited || thread_allows_time(t, (double)size * slowest_seconds_per_byte);
}
