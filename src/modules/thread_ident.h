// Finding a thread by the ident that a script gives. The C library trusts such numbers, so only these reach
// it.
#pragma once

#include "model/thread.h"

static inline const Thread *thread_with_ident(const VM *vm, uint64_t ident) {
    const Thread *thread = vm->main_thread;
    while (thread && thread->ident != ident) thread = thread->next;
    return thread;
}
