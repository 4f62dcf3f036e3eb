// Running code.
#pragma once

#include "vm/frame.h"

// As `exec` does, once `globals` has its `__builtins__`. `closure` is a tuple of cells, or VALUE_EMPTY.
Value vm_run_code(Thread *t, Value code, Value globals, Value locals, Value closure);

// Frees the frame stack of a thread that runs nothing. The first call makes it.
void frame_stack_finish(Thread *t);

extern const Type generator_type, coroutine_type, async_generator_type;

// The iterator that `await value` drives.
Value awaitable_iterator(Thread *t, Value value);
// `anext(iterator, fallback)`, given what `__anext__` returned.
Value awaitable_with_default(Thread *t, Value awaitable, Value fallback);
