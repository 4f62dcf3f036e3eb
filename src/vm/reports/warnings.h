// Issuing warnings, for `_warnings`. C code uses `warn` and its kin in model/errors.h.
#pragma once

#include "vm/runtime.h"

// The first three follow the attributes of `warnings`, once that is imported.
typedef struct Warnings {
    Value filters, once_registry, default_action;
    Value context_variable;  // Or VALUE_EMPTY, until `_warnings` is imported.
    int64_t filters_version;
    Lock lock;
} Warnings;

Warnings *warnings_of(Thread *t);  // NULL on failure.

typedef struct Warning {
    Value message, category;
    Value source;  // The object that it is about. This and the last three may be VALUE_EMPTY.
    Value filename;
    int line;
    Value module, registry, source_line;
} Warning;

bool warning_issue(Thread *t, const Warning *warning);
// Blames the frame `stack_level` levels out, not counting those in files that start with one of `skipped`.
bool warning_issue_from_stack(Thread *t, Warning warning, ptrdiff_t stack_level, Value skipped);
