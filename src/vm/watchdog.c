// Gets a VM's attention at its deadline, however few steps it takes meanwhile.
//
// One thread serves the whole process, and exists only while deadlines do. A VM stays on its list until its
// deadline passes, so moving a deadline later, as each call from the host does, takes no lock.
#include <pthread.h>
#include <signal.h>

#include "vm/runtime.h"

enum { LINGERING = NANOSECONDS_PER_SECOND };

typedef enum { WATCHDOG_ABSENT, WATCHDOG_RUNNING, WATCHDOG_ENDED, WATCHDOG_UNAVAILABLE } WatchdogState;

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t thread;
    WatchdogState state;
    bool has_fork_handlers;
    Alarm *alarms;
    _Atomic int64_t wakes_at;
} watchdog = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void lock(void) { pthread_mutex_lock(&watchdog.mutex); }
static void unlock(void) { pthread_mutex_unlock(&watchdog.mutex); }

static void unlist(Alarm *alarm) {
    *alarm->link = alarm->next;
    if (alarm->next) alarm->next->link = alarm->link;
    alarm->is_listed = false;
}

// Returns when the next is due.
static int64_t ring_due_alarms(int64_t now) {
    int64_t soonest = NEVER;
    for (Alarm *alarm = watchdog.alarms, *next; alarm; alarm = next) {
        next = alarm->next;
        int64_t due = alarm->due;
        if (due > now) {
            soonest = MIN(soonest, due);
        } else {
            _Atomic uint64_t *poll_at = alarm->poll_at;
            unlist(alarm);
            *poll_at = 0;
        }
    }
    return soonest;
}

static void *watch(void *unused) {
    lock();
    for (int64_t leaves_at = NEVER; watchdog.state == WATCHDOG_RUNNING;) {
        int64_t now = clock_now(), soonest = ring_due_alarms(now);
        leaves_at = soonest != NEVER ? NEVER : MIN(leaves_at, now + LINGERING);
        if (now >= leaves_at) watchdog.state = WATCHDOG_ENDED;
        watchdog.wakes_at = MIN(soonest, leaves_at);
        struct timespec until = {watchdog.wakes_at / NANOSECONDS_PER_SECOND,
                                 watchdog.wakes_at % NANOSECONDS_PER_SECOND};
        if (now < leaves_at)
            pthread_cond_clockwait(&watchdog.changed, &watchdog.mutex, CLOCK_MONOTONIC, &until);
    }
    unlock();
    return NULL;
}

static void reset_in_child(void) {
    while (watchdog.alarms) unlist(watchdog.alarms);
    watchdog.changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    watchdog.state = WATCHDOG_ABSENT;
    unlock();
}

// It must not take the host's signals.
static void start_watchdog(void) {
    if (watchdog.state == WATCHDOG_ENDED) pthread_join(watchdog.thread, NULL);
    if (!watchdog.has_fork_handlers)
        watchdog.has_fork_handlers = !pthread_atfork(lock, unlock, reset_in_child);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = watchdog.has_fork_handlers && !pthread_create(&watchdog.thread, NULL, watch, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    watchdog.state = has_started ? WATCHDOG_RUNNING : WATCHDOG_UNAVAILABLE;
}

bool alarm_set(Alarm *alarm, int64_t due, _Atomic uint64_t *poll_at) {
    if (alarm->is_refused) return false;
    bool is_sooner = due < alarm->due;
    if (due != alarm->due) alarm->due = due;
    if (alarm->is_listed && !is_sooner && alarm->poll_at == poll_at) return true;
    lock();
    if (watchdog.state != WATCHDOG_RUNNING) start_watchdog();
    alarm->is_refused = watchdog.state != WATCHDOG_RUNNING;
    alarm->poll_at = poll_at;
    if (!alarm->is_listed && !alarm->is_refused) {
        alarm->next = watchdog.alarms;
        alarm->link = &watchdog.alarms;
        if (alarm->next) alarm->next->link = &alarm->next;
        watchdog.alarms = alarm;
        alarm->is_listed = true;
    }
    if (due < watchdog.wakes_at) pthread_cond_signal(&watchdog.changed);
    unlock();
    return !alarm->is_refused;
}

void alarm_cancel(Alarm *alarm) {
    if (!alarm->poll_at) return;
    lock();
    if (alarm->is_listed) unlist(alarm);
    alarm->poll_at = NULL;
    unlock();
}

// The thread must not outlive its code, if the library is unloaded.
__attribute__((destructor)) static void end_watchdog(void) {
    lock();
    bool exists = watchdog.state == WATCHDOG_RUNNING || watchdog.state == WATCHDOG_ENDED;
    watchdog.state = WATCHDOG_ABSENT;
    pthread_cond_signal(&watchdog.changed);
    unlock();
    if (exists) pthread_join(watchdog.thread, NULL);
}
