// Shared libraries of the system, opened by the first import that needs one. Ouro starts and runs without.
//
//     #if __has_include(<zlib.h>)  // Without the header, the build leaves out this file's MODULE.
//     #include <zlib.h>
//     #define ZLIB_FUNCTIONS(X) X(deflate) X(inflate)
//     SYSTEM_LIBRARY(static, zlib, ZLIB_FUNCTIONS, "libz.so.1");
//
// The module's `fill` calls `LOAD_SYSTEM_LIBRARY(t, zlib)`, and then `zlib.deflate(...)` has the header's
// type. A library belongs to the process, and so does its table, which is written once.
#pragma once

#include "modules/module.h"

typedef struct SystemLibrary {
    const char *const *files;    // Tried in turn. Each list ends with NULL.
    const char *const *symbols;  // In the order of the table.
} SystemLibrary;

// Fills `table`, unless it is full already. Raises ImportError if the library or a symbol is missing.
bool system_library_load(Thread *t, const SystemLibrary *library, void *table);

#define AS_LIBRARY_POINTER(symbol) __typeof__(symbol) *symbol;
#define AS_LIBRARY_NAME(symbol) #symbol,

// For a header that several files share. One of them then has `DEFINE_SYSTEM_LIBRARY(, name, ...)`.
#define DECLARE_SYSTEM_LIBRARY(name, SYMBOLS) \
    struct name##_table {                     \
        SYMBOLS(AS_LIBRARY_POINTER)           \
    };                                        \
    extern struct name##_table name

#define DEFINE_SYSTEM_LIBRARY(storage, name, SYMBOLS, ...)                                              \
    static const SystemLibrary name##_library = {(const char *const[]){__VA_ARGS__, NULL},              \
                                                 (const char *const[]){SYMBOLS(AS_LIBRARY_NAME) NULL}}; \
    storage struct name##_table name

#define SYSTEM_LIBRARY(storage, name, SYMBOLS, ...) \
    struct name##_table {                           \
        SYMBOLS(AS_LIBRARY_POINTER)                 \
    };                                              \
    DEFINE_SYSTEM_LIBRARY(storage, name, SYMBOLS, __VA_ARGS__)

#define LOAD_SYSTEM_LIBRARY(t, name) system_library_load(t, &name##_library, &(name))
