// In place of the rest of this folder, in a build with no JIT.
#include "jit/jit.h"
#include "model/upcalls.h"

Instruction *jit_sample(Thread *t, Instruction *at) {
    t->until_sample = INT32_MAX;
    return at;
}

// With no machine code, nothing leads to these three.
Instruction *jit_enter(Thread *t, Instruction *at) { return at; }
Instruction *jit_return(Thread *t) { __builtin_unreachable(); }
bool jit_postpone_rites(Thread *t, Object *object) { return false; }

bool jit_configure(Thread *t, const char *options) { return true; }
bool jit_allow_rebinding(Thread *t, Value name) { return true; }
bool jit_watches(const VM *vm, Value dict) { return false; }
bool jit_notice_change(Thread *t, Value dict) { return false; }
bool jit_notice_death(Thread *t, Value dict) { return true; }
void jit_discard(Thread *t, const char *reason) {}
size_t jit_heap_size(const VM *vm) { return 0; }
void jit_rest(Thread *t) {}
void jit_finish(Thread *t) {}
