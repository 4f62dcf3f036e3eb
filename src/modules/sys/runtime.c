// The functions of `sys` that concern the interpreter as a whole: objects, settings and auditing.
#include "vm/runtime.h"

#include <stdlib.h>

#include "model/heap/census.h"
#include "model/lookup.h"
#include "modules/sys/sys.h"
#include "vm/audit.h"

// ---- Objects

FUNCTION(sys_intern, "intern", "Return the one shared copy of a string.", POS(Str, string)) {
    return is_exact_str(string) ? str_intern(t, string)
                                : raise_type_error(t, "can't intern subclass of string");
}

FUNCTION(sys_is_interned, "_is_interned", "Tell whether a string is the shared copy.", POS(Str, string)) {
    return bool_from(str_is_interned(string));
}

static bool is_immortal(Value object) { return !is_pointer(object) || as_object(object)->refcount < 0; }

FUNCTION(sys_is_immortal, "_is_immortal", "Tell whether an object's references go uncounted.",
         POS(Value, object)) {
    return bool_from(is_immortal(object));
}

FUNCTION(sys_getrefcount, "getrefcount", "Return how many references there are to an object.",
         POS(Value, object)) {
    return small_int(is_immortal(object) ? INT64_C(3) << 30 : as_object(object)->refcount);
}

static Value measure(Thread *t, Value object) {
    OWNED Value size = call_special(t, object, NAME(__sizeof__), NULL, 0);
    if (!size)
        return error_pending(t) ? VALUE_ERROR
                                : raise_type_error(t, "Type %T doesn't define __sizeof__", object);
    if (!is_int(size)) return raise_type_error(t, "an integer is required");
    ptrdiff_t bytes;
    if (!index_to_size(t, size, &overflow_error_type, &bytes)) return VALUE_ERROR;
    return bytes < 0 ? raise_value_error(t, "__sizeof__() should return >= 0") : int_from_int64(t, bytes);
}

FUNCTION(sys_getsizeof, "getsizeof", "Return the size of an object in bytes.", ARG(Value, object),
         ARG_OR(Value, default_, VALUE_EMPTY)) {
    Value size = measure(t, object);
    return !size && default_ && error_catch(t, &type_error_type) ? retain(default_) : size;
}

FUNCTION(sys_getallocatedblocks, "getallocatedblocks", "Return how many blocks of the heap are in use.") {
    HeapUse census;
    heap_take_census(t->vm, &census);
    return small_int((int64_t)census.count);
}

FUNCTION(sys_clear_caches, "_clear_internal_caches", "Forget the results of attribute lookups.") {
    attribute_cache_clear(t->vm);
    return VALUE_NONE;
}

FUNCTION(sys_clear_type_cache, "_clear_type_cache", "Forget the results of attribute lookups.") {
    attribute_cache_clear(t->vm);
    return none_if(
        warn(t, &deprecation_warning_type, 1,
             "sys._clear_type_cache() is deprecated and scheduled for removal in a future version. "
             "Use sys._clear_internal_caches() instead."));
}

FUNCTION(sys_clear_type_descriptors, "_clear_type_descriptors",
         "Take __dict__ and __weakref__ out of a class's namespace.", POS(Value, type)) {
    if (!is_type(type)) return raise_type_error(t, "argument must be a type");
    if ((as_type(type)->flags & (TYPE_HEAP | TYPE_IMMUTABLE)) != TYPE_HEAP)
        return raise_type_error(t, "argument is immutable");
    Value dict = type_state(t, as_type(type))->dict;
    bool is_done =
        dict_remove(t, dict, NAME(__dict__), NULL) >= 0 && dict_remove(t, dict, NAME(__weakref__), NULL) >= 0;
    type_modified(t, as_type(type));
    return none_if(is_done);
}

// ---- Settings

FUNCTION(sys_getdefaultencoding, "getdefaultencoding",
         "Return the encoding that str.encode uses by default.") {
    return str_from_c(t, "utf-8");
}

FUNCTION(sys_getfilesystemencoding, "getfilesystemencoding", "Return the encoding of file names.") {
    return str_from_c(t, "utf-8");
}

FUNCTION(sys_getfilesystemencodeerrors, "getfilesystemencodeerrors",
         "Return the error handler for file names.") {
    return NAME(surrogateescape);
}

FUNCTION(sys_get_digits, "get_int_max_str_digits",
         "Return the most digits that int and str convert between.") {
    return small_int(t->vm->int_max_str_digits);
}

FUNCTION(sys_set_digits, "set_int_max_str_digits",
         "Set the most digits that int and str convert between; 0 for any.", ARG(Int, maxdigits)) {
    enum { LEAST = 640 };
    if (maxdigits != 0 && maxdigits < LEAST)
        return raise_value_error(t, "maxdigits must be >= %d or 0 for unlimited", LEAST);
    t->vm->int_max_str_digits = maxdigits;
    return VALUE_NONE;
}

FUNCTION(sys_getswitchinterval, "getswitchinterval",
         "Return how many seconds a thread runs before another may.") {
    return float_new(t, vm_switch_interval(t->vm));
}

FUNCTION(sys_setswitchinterval, "setswitchinterval", "Set how many seconds a thread runs before another may.",
         POS(Double, interval)) {
    if (!(interval > 0)) return raise_value_error(t, "switch interval must be strictly positive");
    vm_set_switch_interval(t->vm, interval);
    return VALUE_NONE;
}

FUNCTION(sys_getdlopenflags, "getdlopenflags", "Return the flags for loading shared libraries.") {
    return small_int(sys_state(t)->dlopen_flags);
}

FUNCTION(sys_setdlopenflags, "setdlopenflags", "Set the flags for loading shared libraries.",
         POS(Int, flags)) {
    sys_state(t)->dlopen_flags = flags;
    return VALUE_NONE;
}

long sys_chosen_cpu_count(Thread *t) {
    const char *text = sys_setting(t, NAME(cpu_count), "PYTHON_CPU_COUNT");
    long count = text ? strtol(text, NULL, 10) : 0;
    return count > 0 ? count : -1;
}

FUNCTION(sys_cpu_count, "_get_cpu_count_config", "Return the count that -X cpu_count gives, or -1.") {
    return int_from_int64(t, sys_chosen_cpu_count(t));
}

FUNCTION(sys_is_finalizing, "is_finalizing", "Tell whether the interpreter is ending.") {
    return bool_from(t->vm->finalizing);
}
FUNCTION(sys_is_gil_enabled, "_is_gil_enabled", "Tell whether threads take turns, as they always do.") {
    return VALUE_TRUE;
}
FUNCTION(sys_is_remote_debug_enabled, "is_remote_debug_enabled",
         "Tell whether another process can inject code: never.") {
    return VALUE_FALSE;
}

FUNCTION(sys_baserepl, "_baserepl", "Run the plain prompt.") {
    return call_library(t, "_prompt", NAME(plain), NULL, 0);
}

// ---- Auditing

FUNCTION(sys_addaudithook, "addaudithook", "Have a function called with every audit event, for good.",
         ARG(Value, hook)) {
    if (!audit_event(t, "sys.addaudithook", NULL, 0)) return none_if(error_catch(t, &exception_type));
    return none_if(audit_add_hook(t, hook));
}

FUNCTION(sys_audit, "audit", "Pass an event to the audit hooks.", POS(Text, event), REST(args)) {
    return none_if(!audit_has_hooks(t) || audit_event(t, event, args.items, args.count));
}

const Method *const sys_runtime_functions[] = {&sys_intern_method,
                                               &sys_is_interned_method,
                                               &sys_is_immortal_method,
                                               &sys_getrefcount_method,
                                               &sys_getsizeof_method,
                                               &sys_getallocatedblocks_method,
                                               &sys_clear_caches_method,
                                               &sys_clear_type_cache_method,
                                               &sys_clear_type_descriptors_method,
                                               &sys_getdefaultencoding_method,
                                               &sys_getfilesystemencoding_method,
                                               &sys_getfilesystemencodeerrors_method,
                                               &sys_get_digits_method,
                                               &sys_set_digits_method,
                                               &sys_getswitchinterval_method,
                                               &sys_setswitchinterval_method,
                                               &sys_getdlopenflags_method,
                                               &sys_setdlopenflags_method,
                                               &sys_cpu_count_method,
                                               &sys_is_finalizing_method,
                                               &sys_is_gil_enabled_method,
                                               &sys_is_remote_debug_enabled_method,
                                               &sys_baserepl_method,
                                               &sys_addaudithook_method,
                                               &sys_audit_method,
                                               NULL};

// ---- `sys._jit` describes CPython's experimental compiler, which Ouro's is not.

FUNCTION(jit_is_available, "is_available", "Tell whether this is a build with CPython's JIT.") {
    return VALUE_FALSE;
}
FUNCTION(jit_is_enabled, "is_enabled", "Tell whether CPython's JIT is on.") { return VALUE_FALSE; }
FUNCTION(jit_is_active, "is_active", "Tell whether CPython's JIT compiled the calling frame.") {
    return VALUE_FALSE;
}

const ModuleDefinition sys_jit_definition = {
    .name = "sys._jit",
    .functions = METHODS(&jit_is_available_method, &jit_is_enabled_method, &jit_is_active_method),
};
