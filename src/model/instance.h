// What the collector, destruction and the VM's life need from the object model.
#pragma once

#include "model/object.h"

// The attribute word, and the inline values, of an object whose type has a `dict_offset`.
void attributes_traverse(Value object, Visitor *visitor);
void attributes_clear(Value object);  // May run twice.

bool types_start(Thread *t);  // Before any lookup.
void module_states_traverse(const VM *vm, Visitor *visitor);
void module_states_finish(Thread *t);  // While Python code can still run.
// Lets go of the dicts of static types. A later lookup makes them again, so call it after the last
// finaliser, and once more, with `is_final`, when no class is left.
void types_finish(Thread *t, bool is_final);
