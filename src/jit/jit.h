// The JIT, as the VM sees it. docs/jit.md explains how it works.
#pragma once

#include "vm/frame.h"

// The interpreter offers one in about this many of its calls and loop turns.
enum { JIT_SAMPLE_PERIOD = 64 };

// `t->frame` is about to run `at`, which has been reached about `times` more times. Runs machine code, if the
// place is hot, and returns where the interpreter goes on.
Instruction *jit_run(Thread *t, Instruction *at, unsigned times);

// The value of `-X jit=`: a list such as "eager,chaos,log". False if it has an unknown word.
bool jit_configure(Thread *t, const char *options);


// An instruction is about to store to a global of this name directly. False if it must not.
bool jit_allow_rebinding(Thread *t, Value name);
// Whether the dict has OBJECT_SPECIAL only because machine code depends on it.
bool jit_watches(const VM *vm, Value dict);


// Frees all machine code that is not running, as before a checkpoint or a rollback.
void jit_rest(Thread *t);
void jit_finish(Thread *t);
