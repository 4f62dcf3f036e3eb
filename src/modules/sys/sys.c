// How `sys` is put together: its core as an interpreter starts, and the rest at the first import.
#include "modules/sys/sys.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "modules/io/io.h"
#include "types/codecs/codecs.h"
#include "vm/gate.h"
#include "vm/import.h"
#include "vm/library.h"
#include "vm/paths.h"

extern const ModuleDefinition sys_module;

SysState *sys_state(Thread *t) { return module_state(t, &sys_module); }

Value sys_x_option_peek(Thread *t, Value name) {
    Value options = t->vm->sys ? dict_peek_name(t->vm->sys, NAME(_xoptions)) : VALUE_EMPTY;
    return options && is_dict(options) ? dict_peek_name(options, name) : VALUE_EMPTY;
}

const char *sys_setting(Thread *t, Value option, const char *variable) {
    Value value = sys_x_option_peek(t, option);
    if (value) return is_str(value) ? str_text(value) : "";
    return gate_python_variable(t, variable);
}

bool sys_add_functions(Thread *t, Value dict, Value module, const Method *const *functions) {
    for (; *functions; functions++) {
        Value function = native_function_new(t, *functions, module, NAME(sys));
        if (!dict_set_c_steal(t, dict, (*functions)->name, function)) return false;
    }
    return true;
}

// ---- The core

Value list_from_texts(Thread *t, const char *const *texts) {
    OWNED Value list = list_new(t);
    for (; list && texts && *texts; texts++) {
        if (!list_append_steal(t, list, str_from_os(t, *texts))) return VALUE_ERROR;
    }
    return take(&list);
}

static Value read_x_options(Thread *t, const char *const *options) {
    OWNED Value dict = dict_new(t);
    for (; dict && options && *options; options++) {
        const char *equals_sign = strchrnul(*options, '=');
        OWNED Value name = path_decode(t, (Span){*options, (size_t)(equals_sign - *options)});
        if (!name ||
            !dict_set_steal(t, dict, name, *equals_sign ? str_from_os(t, equals_sign + 1) : VALUE_TRUE)) {
            return VALUE_ERROR;
        }
    }
    return take(&dict);
}

static Value read_search_path(Thread *t, const char *folders) {
    OWNED Value list = list_new(t);
    for (const char *at = folders; list && at;) {
        const char *end = strchrnul(at, ':');
        Span folder = {at, (size_t)(end - at)};
        BUFFER(absolute, &t->allocator);
        if (path_append_absolute(t, &absolute, folder)) folder = buffer_span(&absolute);
        if (error_pending(t) || !list_append_steal(t, list, path_decode(t, folder))) return VALUE_ERROR;
        at = *end ? end + 1 : NULL;
    }
    return list && list_append_steal(t, list, str_from_c(t, LIBRARY_FOLDER)) ? take(&list) : VALUE_ERROR;
}

// Sets `name` and `__name__`, under which the original stays.
static bool add_with_original_steal(Thread *t, const char *name, Value value) {
    OWNED Value held = value;
    BUFFER(original, &t->allocator);
    buffer_append_c(&original, "__");
    buffer_append_c(&original, name);
    buffer_append_c(&original, "__");
    return held && dict_set_c_steal(t, t->vm->sys, name, retain(held)) &&
           dict_set_c_steal(t, t->vm->sys, buffer_terminate(&original), retain(held));
}

static bool add_hooks(Thread *t) {
    for (const Method *const *hook = sys_hooks; *hook; hook++) {
        if (!add_with_original_steal(t, (*hook)->name,
                                     native_function_new(t, *hook, VALUE_EMPTY, NAME(sys)))) {
            return false;
        }
    }
    return true;
}

// The usual one is known without importing the codecs.
static Value proper_encoding_name(Thread *t, const char *given) {
    if (!given) return VALUE_ERROR;
    if (strcasecmp(given, "utf-8") == 0 || strcasecmp(given, "utf8") == 0) return str_from_c(t, "utf-8");
    OWNED Value codec = codec_lookup(t, given);
    OWNED Value name = codec ? get_attribute(t, codec, NAME(name)) : VALUE_ERROR;
    return name ? object_str(t, name) : VALUE_ERROR;
}

// `setting` is "encoding[:errors]", where either may be empty.
static bool add_streams(Thread *t, const char *setting) {
    const char *colon = strchrnul(setting, ':');
    BUFFER(named, &t->allocator);
    buffer_append(&named, setting, (size_t)(colon - setting));
    const char *encoding;
    const char *errors;
    sys_choose_encodings(t, &encoding, &errors);
    OWNED Value name = named.size ? proper_encoding_name(t, buffer_terminate(&named)) : VALUE_EMPTY;
    if (named.size) encoding = name ? str_text(name) : NULL;
    errors = *colon && colon[1] ? colon + 1 : named.size ? "strict" : errors;
    return encoding && add_with_original_steal(t, "stdin", standard_stream_new(t, 0, encoding, errors)) &&
           add_with_original_steal(t, "stdout", standard_stream_new(t, 1, encoding, errors)) &&
           add_with_original_steal(t, "stderr", standard_stream_new(t, 2, encoding, "backslashreplace"));
}

static bool apply_settings(Thread *t) {
    const char *digits = sys_setting(t, NAME(int_max_str_digits), "PYTHONINTMAXSTRDIGITS");
    if (digits) t->vm->int_max_str_digits = (int)strtol(digits, NULL, 10);
    const char *cache_prefix = sys_setting(t, NAME(pycache_prefix), "PYTHONPYCACHEPREFIX");
    return dict_set_steal(t, t->vm->sys, NAME(pycache_prefix),
                          cache_prefix && *cache_prefix ? str_from_os(t, cache_prefix) : VALUE_NONE);
}

bool sys_start(Thread *t, const OuroConfig *config) {
    enum { ENTRIES_ONCE_IMPORTED = 128 };
    static const char *const no_arguments[] = {"", NULL};
    Value sys = t->vm->sys = dict_with_capacity(t, ENTRIES_ONCE_IMPORTED);
    SysState *state = sys ? sys_state(t) : NULL;
    if (!state) return false;
    state->dlopen_flags = RTLD_NOW;
    return dict_set(t, sys, NAME(__name__), NAME(sys)) && dict_set(t, sys, NAME(modules), t->vm->modules) &&
           dict_set_steal(t, sys, NAME(argv),
                          list_from_texts(t, config->argv ? config->argv : no_arguments)) &&
           dict_set_steal(t, sys, NAME(orig_argv), list_from_texts(t, config->original_argv)) &&
           dict_set_steal(t, sys, NAME(warnoptions), list_from_texts(t, config->warn_options)) &&
           dict_set_steal(t, sys, NAME(_xoptions), read_x_options(t, config->x_options)) &&
           dict_set_steal(t, sys, NAME(path), read_search_path(t, config->module_path)) &&
           dict_set(t, sys, NAME(dont_write_bytecode), bool_from(config->flags.dont_write_bytecode)) &&
           apply_settings(t) && sys_add_prefixes(t, config->executable) && add_hooks(t) &&
           add_streams(t, config->stream_encoding ? config->stream_encoding : "");
}

// ---- The module

FUNCTION(sys_getattr, "__getattr__", "Load importlib for the attributes that belong to it.", POS(Str, name)) {
    bool is_importlibs = str_equals(name, NAME(meta_path)) || str_equals(name, NAME(path_hooks)) ||
                         str_equals(name, NAME(path_importer_cache));
    if (is_importlibs && !importlib_peek(t)) return VALUE_ERROR;
    Value value = dict_peek_name(t->vm->sys, name);
    return value ? retain(value) : raise_attribute_error(t, "module 'sys' has no attribute '%S'", name);
}

// The module takes the dict that the runtime reads. What is there already stays, since a script may have set
// it.
static bool fill_sys(Thread *t, Value module) {
    Value dict = module_dict_peek(module);
    if (!sys_add_functions(t, dict, module, sys_frame_functions) ||
        !sys_add_functions(t, dict, module, sys_tracing_functions) ||
        !sys_add_functions(t, dict, module, sys_runtime_functions) || !sys_add_facts(t, module) ||
        !dict_merge(t, t->vm->sys, dict, MERGE_KEEP)) {
        return false;
    }
    replace(&((Module *)module)->dict, t->vm->sys);
    return true;
}

MODULE(sys, .doc = "The interpreter's own objects and settings.", .functions = METHODS(&sys_getattr_method),
       .fill = fill_sys, .state_size = sizeof(SysState),
       .state_fields = FIELDS(SysState, hooks_class, hooks_class));
