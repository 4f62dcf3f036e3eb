// `_imp`: what `importlib` asks of the runtime.
#include "base/hash.h"
#include "modules/marshal/marshal.h"
#include "modules/sys/sys.h"
#include "types/code.h"
#include "vm/import/imports.h"
#include "vm/import/native_modules.h"

// ---- The lock

FUNCTION(imp_acquire_lock, "acquire_lock", "Take the lock that guards the import system.") {
    return none_if(import_lock_acquire(t));
}

FUNCTION(imp_release_lock, "release_lock", "Give up the lock that guards the import system.") {
    if (!holds_import_lock(t)) return raise_runtime_error(t, "not holding the import lock");
    import_lock_release(t);
    return VALUE_NONE;
}

FUNCTION(imp_lock_held, "lock_held", "Tell whether any thread holds the import lock.") {
    return bool_from(t->vm->imports && t->vm->imports->lock_depth);
}

// ---- Native modules

static Value name_in_spec(Thread *t, Value spec) {
    OWNED Value name = get_attribute(t, spec, NAME(name));
    return !name || is_str(name) ? take(&name) : raise_type_error(t, "name must be string, not %T", name);
}

FUNCTION(imp_is_builtin, "is_builtin", "Return 1 if the module is built in, and 0 if not.", POS(Str, name)) {
    return small_int(native_module_named(str_span(name)) != NULL);
}

FUNCTION(imp_create_builtin, "create_builtin", "Make a built-in module.", POS(Value, spec)) {
    OWNED Value name = name_in_spec(t, spec);
    return name ? native_module_create(t, name) : VALUE_ERROR;
}

FUNCTION(imp_exec_builtin, "exec_builtin", "Return 0: a built-in module is whole once it is made.",
         POS(Value, mod)) {
    return SMALL_INT(0);
}

FUNCTION(imp_extension_suffixes, "extension_suffixes", "List the endings of the names of C extensions.") {
    return list_from_texts(t, extension_suffixes);
}

FUNCTION(imp_create_dynamic, "create_dynamic", "Raise ImportError: Ouro loads no C extensions.",
         POS(Value, spec), REST(args)) {
    OWNED Value name = name_in_spec(t, spec);
    OWNED Value path = name ? get_attribute(t, spec, NAME(origin)) : VALUE_ERROR;
    OWNED Value message =
        path ? str_printf(t, "%R is a C extension for CPython (%S), and Ouro runs only pure-Python packages",
                          name, path)
             : VALUE_ERROR;
    return message ? raise_import_error(t, &import_error_type, message, name, path) : VALUE_ERROR;
}

// ---- Frozen modules

static const FrozenModule *require_frozen(Thread *t, Value name) {
    const FrozenModule *frozen = frozen_module_named(name);
    OWNED Value message = frozen ? VALUE_EMPTY : str_printf(t, "No such frozen object named %R", name);
    if (message) raise_import_error(t, &import_error_type, message, name, VALUE_NONE);
    return frozen;
}

FUNCTION(imp_is_frozen, "is_frozen", "Tell whether the module is frozen.", POS(Str, name)) {
    return bool_from(frozen_module_named(name));
}

FUNCTION(imp_is_frozen_package, "is_frozen_package", "Tell whether the frozen module is a package.",
         POS(Str, name)) {
    const FrozenModule *frozen = require_frozen(t, name);
    return frozen ? bool_from(frozen->is_package) : VALUE_ERROR;
}

FUNCTION(imp_find_frozen, "find_frozen",
         "Return (None, is a package, original name) for a frozen module, or None.", POS(Str, name),
         KEY_OR(Bool, withdata, false)) {
    const FrozenModule *frozen = frozen_module_named(name);
    return frozen ? TUPLE_STEAL(t, VALUE_NONE, bool_from(frozen->is_package),
                                str_from_c(t, frozen->original_name))
                  : VALUE_NONE;
}

static Value frozen_code_from_data(Thread *t, Value name, Value data) {
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, data, &view, BUFFER_SIMPLE)) return VALUE_ERROR;
    OWNED Value code = marshal_read(t, view_span(&view), VALUE_EMPTY, true);
    if (!code)
        return error_catch(t, &exception_type) &&
               raise_error(t, &import_error_type, "Frozen object named %R is invalid", name);
    return is_code(code) ? take(&code) : raise_type_error(t, "frozen object %R is not a code object", name);
}

FUNCTION(imp_get_frozen_object, "get_frozen_object", "Return the code of a frozen module.", POS(Str, name),
         POS_OR(Value, data, VALUE_NONE)) {
    if (data != VALUE_NONE) return frozen_code_from_data(t, name, data);
    const FrozenModule *frozen = require_frozen(t, name);
    return frozen ? frozen_module_code(t, frozen) : VALUE_ERROR;
}

FUNCTION(imp_frozen_module_names, "_frozen_module_names", "List the frozen modules.") {
    OWNED Value names = list_new(t);
    for (const FrozenModule *frozen = frozen_modules; names && frozen->name; frozen++) {
        if (!list_append_steal(t, names, str_from_c(t, frozen->name))) return VALUE_ERROR;
    }
    return take(&names);
}

FUNCTION(imp_override_frozen, "_override_frozen_modules_for_tests",
         "Do nothing: the few frozen modules are always on.", POS(Int, override)) {
    return VALUE_NONE;
}

// ---- Code

FUNCTION(imp_library_code, "_library_code",
         "Return the code of a file of the embedded library, or None for any other.", POS(Value, path)) {
    Span relative;
    const LibraryEntry *entry =
        is_str(path) && library_contains(str_span(path), &relative) ? library_file(relative) : NULL;
    return entry ? code_of_library_file(t, entry, path) : VALUE_NONE;
}

FUNCTION(imp_fix_co_filename, "_fix_co_filename", "Change the file name of code, and of all the code in it.",
         POS(Value, code), POS(Str, path)) {
    if (!is_code(code))
        return raise_type_error(t, "_fix_co_filename() argument 1 must be code, not %T", code);
    code_set_filename(code, path);
    return VALUE_NONE;
}

FUNCTION(imp_source_hash, "source_hash", "Return the eight bytes by which a cache file knows its source.",
         ARG(Size, key), ARG(Bytes, source)) {
    uint64_t hash = hash_bytes_with_seed(source, (uint64_t)key);
    return bytes_from_span(t, (Span){(const char *)&hash, sizeof hash});
}

static bool fill_imp(Thread *t, Value module) {
    return module_add_steal(t, module, "pyc_magic_number_token", small_int(cache_magic())) &&
           module_add_steal(t, module, "check_hash_based_pycs", str_from_c(t, "default"));
}

MODULE(_imp, .doc = "What importlib asks of the runtime.", .fill = fill_imp,
       .functions = METHODS(&imp_acquire_lock_method, &imp_release_lock_method, &imp_lock_held_method,
                            &imp_is_builtin_method, &imp_create_builtin_method, &imp_exec_builtin_method,
                            &imp_extension_suffixes_method, &imp_create_dynamic_method, &imp_is_frozen_method,
                            &imp_is_frozen_package_method, &imp_find_frozen_method,
                            &imp_get_frozen_object_method, &imp_frozen_module_names_method,
                            &imp_override_frozen_method, &imp_library_code_method,
                            &imp_fix_co_filename_method, &imp_source_hash_method));
