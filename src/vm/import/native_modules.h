// The table of native modules, which the build collects from every line that starts with `MODULE(`.
#pragma once

#include "types/module.h"

// The name is here as well, so that a search brings no page of any other module into memory.
typedef struct NativeModule {
    char name[24];
    const ModuleDefinition *definition;
} NativeModule;

extern const NativeModule native_modules[];  // Sorted by name, and ended by a row with no definition.

const ModuleDefinition *native_module_named(Span name);  // Or NULL.
