// Waiting for descriptors, in a way that other threads, signals and stops can all get through.
#pragma once

#include <poll.h>

#include "modules/os_arguments.h"
#include "vm/gate.h"

#define NO_DEADLINE INT64_MAX

// The moment `timeout` nanoseconds from now; NO_DEADLINE if that is negative. The system does the waiting,
// so this goes by the system's clock even where the host has replaced the one that scripts see.
int64_t deadline_after(int64_t timeout);
int64_t time_until(int64_t deadline);  // Never negative.

// Like `poll`: how many are ready, 0 once the deadline has passed, or -1 for `raise_os_error`.
int wait_for_descriptors(Thread *t, struct pollfd *watched, size_t count, int64_t deadline);
