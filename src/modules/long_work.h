// Letting other threads run while a library works on an object's state, as when it hashes or compresses.
//
// The object is busy meanwhile. Whatever else touches that state first waits until it is idle, and after that
// needs no lock, since it is in the VM.
#pragma once

#include "vm/runtime.h"

typedef struct Work {
    bool is_busy;
} Work;

static inline bool work_is_idle(const void *work) { return !((const Work *)work)->is_busy; }

// Any Python code may run while it waits, so it comes before the state is looked at.
static inline bool work_await(Thread *t, const Work *work) {
    return likely(!work->is_busy) || thread_wait(t, work, work_is_idle, NEVER) > 0;
}

static inline void work_begin(Work *work) { work->is_busy = true; }

static inline void work_end(Thread *t, Work *work) {
    work->is_busy = false;
    if (t->vm->threads) threads_wake_all(t->vm, work);
}

// Passes all of `bytes` to `absorb`, which runs outside the VM if there are many. It is for the caller to
// raise if that gives false.
typedef bool (*Absorb)(void *state, Span bytes);
bool work_absorb(Thread *t, Work *work, Absorb absorb, void *state, Span bytes);

enum { LEAST_LONG_WORK = 2048 };  // Bytes. For fewer, leaving the VM costs more than it gives.
