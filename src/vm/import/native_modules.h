// The table of native modules, which the build collects from every line that starts with `MODULE(`.
#pragma once

#include "types/module.h"

extern const ModuleDefinition *const native_modules[];  // Sorted by name, and ended by NULL.

const ModuleDefinition *native_module_named(Span name);  // Or NULL.
