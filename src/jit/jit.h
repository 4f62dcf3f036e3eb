// The JIT, as the VM sees it. docs/jit.md explains how it works.
#pragma once

#include "vm/frame.h"

// Each of these three runs machine code, if there is any for the place, and returns where the interpreter
// goes on.

// `t->frame` is about to run `at`, and this is one of the few calls and loop turns that the interpreter
// reports.
Instruction *jit_sample(Thread *t, Instruction *at);
// C code is starting or resuming `t->frame`, some of whose code has been compiled.
Instruction *jit_enter(Thread *t, Instruction *at);
Instruction *jit_return(Thread *t);  // For the signal RETURN_TO_JIT.

// The value of `-X jit=`: a list such as "eager,chaos,log". False if it has an unknown word.
bool jit_configure(Thread *t, const char *options);

// An instruction is about to store to a global of this name directly. False if it must not.
bool jit_allow_rebinding(Thread *t, Value name);
// Whether the dict has OBJECT_SPECIAL only because machine code depends on it.
bool jit_watches(const VM *vm, Value dict);

size_t jit_heap_size(const VM *vm);  // What its tables take, which are no part of the program's own memory.

// Frees all machine code that is not running, as before a checkpoint or a rollback.
void jit_rest(Thread *t);
void jit_finish(Thread *t);
