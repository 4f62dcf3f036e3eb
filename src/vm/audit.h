// `sys.audit`, for native code.
#pragma once

#include "model/protocols.h"

static inline bool audit_has_hooks(const Thread *t) { return t->vm->audited; }
bool audit_add_hook(Thread *t, Value hook);
bool audit_event(Thread *t, const char *event, const Value *args, size_t count);

// False means that a hook raised. The arguments are borrowed, and evaluated only if there is a hook.
#define AUDIT(t, event, ...) (likely(!audit_has_hooks(t)) || audit_event(t, event, VALUES(__VA_ARGS__)))
