// Waiting for other threads. The VM's lock guards every subject, so a subject is plain memory.
//
// A waiter is recorded in its thread, not in the subject. So a child of `fork` inherits no waiters.
#include "vm/runtime.h"

static void wake(Thread *thread) {
    thread->extra->waits_for = NULL;
    thread_unpark(thread);
}

void threads_wake_one(const VM *vm, const void *subject) {
    Thread *longest = NULL;
    for (Thread *thread = vm->main_thread; thread; thread = thread->next) {
        if (thread->extra->waits_for != subject) continue;
        if (!longest || thread->extra->waits_since < longest->extra->waits_since) longest = thread;
    }
    if (longest) wake(longest);
}

void threads_wake_all(const VM *vm, const void *subject) {
    for (Thread *thread = vm->main_thread; thread; thread = thread->next) {
        if (thread->extra->waits_for == subject) wake(thread);
    }
}

static bool would_never_end(const VM *vm, int64_t until) {
    return until == NEVER && vm->limits->deadline == NEVER && !vm->main_thread->next && !vm->extra->signals;
}

int thread_wait(Thread *t, const void *subject, bool (*is_ready)(const void *subject), int64_t until) {
    for (int64_t since = 0; !is_ready(subject);) {
        if (!until) return 0;
        int64_t now = clock_now();
        if (now >= until) return 0;
        if (would_never_end(t->vm, until)) {
            raise_runtime_error(t, "deadlock: there is no other thread to end the wait");
            return -1;
        }
        if (!since) since = now;
        t->extra->waits_for = subject;
        t->extra->waits_since = since;
        bool goes_on = thread_park(t, until);
        t->extra->waits_for = NULL;
        if (goes_on) continue;
        if (is_ready(subject)) threads_wake_one(t->vm, subject);  // It may have been woken for nothing.
        return -1;
    }
    return 1;
}

static bool is_free(const void *lock) { return !((const Lock *)lock)->depth; }

int lock_take(Thread *t, Lock *lock, int64_t until) {
    int status = likely(is_free(lock)) ? 1 : thread_wait(t, lock, is_free, until);
    if (status > 0) *lock = (Lock){.owner = t->ident, .depth = 1};
    return status;
}

int lock_take_again(Thread *t, Lock *lock, int64_t until) {
    if (!lock_is_owned(t, lock)) return lock_take(t, lock, until);
    lock->depth++;
    return 1;
}

void lock_give(Thread *t, Lock *lock) {
    if (!--lock->depth && t->vm->threads) threads_wake_one(t->vm, lock);
}
