// Module objects, and how a native module is defined:
//
//     MODULE(math, .doc = "...", .functions = METHODS(&math_sqrt_method), .fill = fill_math);
//
// The build finds every line that starts with `MODULE(`. Nothing is made until the first import.
#pragma once

#include "model/native.h"

typedef struct ModuleDefinition {
    const char *name, *doc;
    const Method *const *functions;
    const Type *const *types;               // Added under their short names.
    bool (*fill)(Thread *t, Value module);  // Adds the rest.
    // Per-VM state. It starts zeroed, outlives any module object, and owns its `state_fields`.
    size_t state_size;
    Fields state_fields;
    void (*finish)(Thread *t, void *state);  // Optional: lets go of the rest as the VM ends.
} ModuleDefinition;

#define MODULE(id, ...) const ModuleDefinition id##_module = {.name = #id, __VA_ARGS__}
#define TYPES(...) ((const Type *const[]){__VA_ARGS__, NULL})

typedef struct Module {
    Object header;
    Value dict;
} Module;

extern const Type module_type, namespace_type;

static inline bool is_module(Value v) { return is_instance(v, &module_type); }
static inline Value module_dict_peek(Value module) { return ((Module *)module)->dict; }

Value spec_location(Thread *t, Value spec);  // The file that a module came from, or VALUE_EMPTY.

Value module_new(Thread *t, Value name);
Value module_from_definition(Thread *t, const ModuleDefinition *definition);
// Fails if `value` is VALUE_ERROR, so a result can be passed unchecked.
bool module_add_steal(Thread *t, Value module, const char *name, Value value);

typedef struct IntConstant {
    const char *name;
    int64_t value;
} IntConstant;
#define INT_CONSTANT(macro) \
    { #macro, macro }
bool module_add_ints(Thread *t, Value module, const IntConstant *constants, size_t count);

// Made zeroed on first use, outside the memory limit, so it cannot fail once the module has been imported.
void *module_state(Thread *t, const ModuleDefinition *definition);

Value namespace_new(Thread *t, Value dict);  // A `types.SimpleNamespace`; `dict` may be VALUE_EMPTY.
