// The inside of the import system.
//
// Until something needs `importlib`, native code imports built-in modules and plain source files, and gives
// them stand-ins for `__spec__` and `__loader__`. Loading `importlib` replaces those with the real things.
// After that, native code goes on importing the standard library for as long as nobody changes the finders.
#pragma once

#include "types/builtin_types.h"
#include "vm/import.h"
#include "vm/library.h"

typedef struct Imports {
    Value bootstrap, external;  // The two halves of `importlib`, from when each starts to be installed.
    Value original_finders, original_hooks;  // Tuples of what it put in `sys.meta_path` and `sys.path_hooks`.
    Value stand_ins;                         // A list of the specs that are still to be replaced.
    Value program_folder;                    // What the command put first in `sys.path`.
    Thread *installer;                       // The thread that is loading `importlib` now.
    Thread *lock_owner;                      // Of `_imp.acquire_lock`.
    size_t lock_depth;
    int timed_depth;           // For `-X importtime`: how many imports are under way,
    int64_t time_in_children;  // and how long the innermost has spent in others.
    bool has_timed;
} Imports;

Imports *imports_of(Thread *t);  // NULL on failure.
bool import_needs_importlib(Thread *t);
bool import_lock_acquire(Thread *t);
bool holds_import_lock(const Thread *t);
void import_lock_release(Thread *t);

// ---- Stand-ins (takeover.c)

// Sets `__spec__`, `__loader__` and `__package__`. `origin` is empty for a built-in module.
Value spec_stand_in_install(Thread *t, Value module, Value name, Value origin, bool is_package);
void spec_stand_in_set_initializing(Thread *t, Value stand_in, bool initializing);
bool spec_is_initializing(Thread *t, Value spec);

// Takes the frames of `importlib` out of the pending exception's traceback.
void traceback_hide_importlib(Thread *t);

// ---- Finding and loading (finder.c)

// Imports the module that is absent from `sys.modules`. VALUE_NOT_IMPLEMENTED leaves it to `importlib`.
Value import_natively(Thread *t, Value name);
// Extensions are found, after any Python source, only so that the error can say what is wrong.
extern const char *const extension_suffixes[];
bool is_library_name(Thread *t, Span name);  // Of a top-level module.
Value import_absolute(Thread *t, Value name);
Value native_module_create(Thread *t, Value name);  // None if there is no such module.
Value raise_no_module(Thread *t, Value name, const char *format, Value detail);  // A %R each.
bool module_run(Thread *t, Value module, Value code);

// ---- Code (cache.c)

#define CACHE_TAG "ouro-314"

#if defined(__x86_64__)
#define MULTIARCH "x86_64-linux-gnu"
#elif defined(__aarch64__)
#define MULTIARCH "aarch64-linux-gnu"
#else
#define MULTIARCH "linux-gnu"
#endif

// The first four bytes of a cache file, little-endian. It follows the compiler's source.
uint32_t cache_magic(void);
Value code_of_library_file(Thread *t, const LibraryEntry *entry, Value filename);
Value cache_path_of(Thread *t, Value source_path);
// From the cache if that is sound and current; else compiled, and cached for the next time.
Value code_of_source_file(Thread *t, Value path, Value cache_path);
// From the contents of a `.pyc` file that starts with the magic number.
Value code_of_cache(Thread *t, Span contents);
void code_set_filename(Value code, Value filename);

// ---- Frozen modules: those that `importlib` needs before it can import files, and the classic examples.

typedef struct FrozenModule {
    const char *name, *original_name, *path;
    bool is_package;
} FrozenModule;

extern const FrozenModule frozen_modules[];  // Ends with a NULL name.
const FrozenModule *frozen_module_named(Value name);
Value frozen_module_code(Thread *t, const FrozenModule *frozen);
