// The import statement. `import_module`, for C code, is in model/upcalls.h.
#pragma once

#include "model/value.h"

// What `builtins.__import__` does. `globals` and `fromlist` may be None.
Value import_with_level(Thread *t, Value name, Value globals, Value fromlist, int level);

// These three act for the running frame; the first honours a replaced `__import__`.
Value import_statement(Thread *t, Value name, Value fromlist, int level, Value namespace);
Value import_from(Thread *t, Value module, Value name);
bool import_star(Thread *t, Value module, Value namespace);

// `importlib._bootstrap`, which from then on finds and loads all modules.
Value importlib_peek(Thread *t);
// Gives `__main__` the loader of the script at `path`, or that of built-in modules if `path` is empty.
bool import_set_main_loader(Thread *t, Value main_module, Value path);
void imports_finish(Thread *t);
