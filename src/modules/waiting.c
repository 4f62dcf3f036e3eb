// The one loop around `ppoll`, for `select` and for sockets.
#include "modules/waiting.h"

#include <time.h>

static int64_t now(void) {
    struct timespec moment;
    clock_gettime(CLOCK_MONOTONIC, &moment);
    return moment.tv_sec * NANOSECONDS_IN_SECOND + moment.tv_nsec;
}

int64_t deadline_after(int64_t timeout) {
    int64_t deadline;
    return timeout < 0 || add_overflows(now(), timeout, &deadline) ? NO_DEADLINE : deadline;
}

int64_t time_until(int64_t deadline) {
    int64_t left = deadline == NO_DEADLINE ? NO_DEADLINE : deadline - now();
    return MAX(left, 0);
}

int wait_for_descriptors(Thread *t, struct pollfd *watched, size_t count, int64_t deadline) {
    for (size_t i = 0; i < count; i++) {
        if (watched[i].fd >= 0 && !gate_owns(t, watched[i].fd)) return -1;
    }
    do {
        int64_t left = time_until(deadline), limit = gate_wait_limit(t), piece = MIN(left, limit);
        struct timespec span = {piece / NANOSECONDS_IN_SECOND, piece % NANOSECONDS_IN_SECOND};
        thread_leave_vm(t);
        int ready = ppoll(watched, count, piece == NO_DEADLINE ? NULL : &span, NULL);
        thread_enter_vm(t);
        if (ready > 0 || (ready == 0 && piece == left) || (ready < 0 && errno != EINTR)) return ready;
    } while (thread_attend(t));
    return -1;
}
