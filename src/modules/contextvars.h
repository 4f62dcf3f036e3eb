// Contexts, for C code that runs callbacks in them.
#pragma once

#include "model/protocols.h"

extern const Type context_type;

Value context_copy_current(Thread *t);
// `context.run(callable, ...)`, where `context` is a Context.
Value context_call(Thread *t, Value context, Value callable, const Value *args, size_t count, Value names);
// Borrowed: what a ContextVar has been set to in the current context, or VALUE_EMPTY. Cannot fail.
Value context_variable_peek(Thread *t, Value variable);
