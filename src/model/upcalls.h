// All that the model and the types ask of the layers above them.
#pragma once

#include "model/value.h"

// ---- The interpreter

// Calls a Python function. `self`, unless VALUE_EMPTY, goes before the arguments.
Value vm_call_function(Thread *t, Value function, Value self, const Value *args, size_t count, Value names);
// Runs a class body, a module or the code of `exec`, with `namespace` as its local names.
Value vm_run_body(Thread *t, Value function, Value namespace);

// Of the running Python function; VALUE_EMPTY if there is none.
Value vm_globals_peek(Thread *t);
Value vm_builtins_peek(Thread *t);  // The VM's own if no function is running.

// What `super()` with no arguments means in the running function. Both are borrowed.
bool vm_super_arguments(Thread *t, Value *class_object, Value *self);

// ---- The JIT

void jit_discard(Thread *t, const char *reason);  // Something that machine code assumes is no longer so.
// These two are for a dict with OBJECT_SPECIAL. The first tells whether it is one that the JIT watches, and
// the second whether it may be freed now.
bool jit_notice_change(Thread *t, Value dict);
bool jit_notice_death(Thread *t, Value dict);
// While the thread is quiet: whether the dead object has been brought back, to be released a little later.
bool jit_postpone_rites(Thread *t, Object *object);

// ---- Imports

Value import_module(Thread *t, const char *name);  // Absolute; of a dotted name, the last part.
Value import_attribute(Thread *t, const char *module, Value name);
Value call_library(Thread *t, const char *module, Value name, const Value *args, size_t count);
// Advice for a module that lacks a name and may be hiding a library's module; else VALUE_EMPTY.
Value import_shadowing_hint(Thread *t, Value module_name, Value location, bool is_initializing);
// The attribute of `builtins` that a `__reduce__` names, such as NAME(iter).
Value builtin_named(Thread *t, Value name);

bool vm_hides_columns(Thread *t);  // `-X no_debug_ranges`

// Lets the tools of `sys.monitoring` at code that has just been unpacked.
struct Code;
bool vm_watch_code(Thread *t, struct Code *code);
