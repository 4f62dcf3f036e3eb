// Loading `importlib`, and the stand-ins for its objects that modules have until then.
#include "vm/frame.h"
#include "vm/import/imports.h"

#define BOOTSTRAP_FILE "<frozen importlib._bootstrap>"
#define EXTERNAL_FILE "<frozen importlib._bootstrap_external>"

const FrozenModule frozen_modules[] = {
    {"_frozen_importlib", "importlib._bootstrap", "importlib/_bootstrap.py", false},
    {"_frozen_importlib_external", "importlib._bootstrap_external", "importlib/_bootstrap_external.py",
     false},
    {"zipimport", "zipimport", "zipimport.py", false},
    {"__hello__", "__hello__", "__hello__.py", false},
    {"__hello_alias__", "__hello__", "__hello__.py", false},
    {"__phello_alias__", "__hello__", "__hello__.py", true},
    {"__phello_alias__.spam", "__hello__", "__hello__.py", false},
    {"__phello__", "__phello__", "__phello__/__init__.py", true},
    {"__phello__.spam", "__phello__.spam", "__phello__/spam.py", false},
    {0},
};

const FrozenModule *frozen_module_named(Value name) {
    for (const FrozenModule *frozen = frozen_modules; frozen->name; frozen++) {
        if (str_equals_c(name, frozen->name)) return library_file(span_from_c(frozen->path)) ? frozen : NULL;
    }
    return NULL;
}

Value frozen_module_code(Thread *t, const FrozenModule *frozen) {
    OWNED Value filename = str_printf(t, "<frozen %s>", frozen->original_name);
    return filename ? code_of_library_file(t, library_file(span_from_c(frozen->path)), filename)
                    : VALUE_ERROR;
}

// ---- Stand-ins

// For a module's `__spec__` or `__loader__`. It knows what error messages and relative imports ask of a spec;
// any other use loads `importlib` and is passed on to `real`.
typedef struct StandIn {
    Object header;
    Value name, origin, parent;
    Value loader;  // Of a spec: the stand-in that goes with it.
    Value real;
    bool is_initializing;
} StandIn;

static const Type stand_in_type;
static StandIn *as_stand_in(Value v) { return (StandIn *)v; }

static Value real_peek(Thread *t, Value self) {
    if (!as_stand_in(self)->real && !importlib_peek(t)) return VALUE_ERROR;
    return as_stand_in(self)->real ? as_stand_in(self)->real : VALUE_NONE;
}

static Value stand_in_get(Thread *t, Value self, Value name) {
    const StandIn *spec = as_stand_in(self);
    if (!spec->real && spec->name) {
        if (str_equals(name, NAME(name))) return retain(spec->name);
        if (str_equals(name, NAME(parent))) return retain(spec->parent);
        if (str_equals(name, NAME(origin)))
            return spec->origin ? retain(spec->origin) : str_from_c(t, "built-in");
        if (str_equals(name, NAME(has_location))) return bool_from(spec->origin);
        if (str_equals(name, NAME(_initializing))) return bool_from(spec->is_initializing);
        if (str_equals(name, NAME(_uninitialized_submodules))) return list_new(t);
    }
    Value real = real_peek(t, self);
    return real ? get_attribute(t, real, name) : VALUE_ERROR;
}

static bool stand_in_set(Thread *t, Value self, Value name, Value value) {
    Value real = real_peek(t, self);
    return real && set_attribute(t, real, name, value);
}

static Value stand_in_repr(Thread *t, Value self) {
    Value real = real_peek(t, self);
    return real ? object_repr(t, real) : VALUE_ERROR;
}

static Value stand_in_compare(Thread *t, Value self, Value other, Comparison op) {
    Value real = real_peek(t, self);
    return real ? compare(t, real, other, op) : VALUE_ERROR;
}

static const Type stand_in_type = {
    STATIC_TYPE(stand_in_type, "importlib_stand_in"),
    .size = sizeof(StandIn),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(StandIn, name, real),
    .get_attribute = stand_in_get,
    .set_attribute = stand_in_set,
    .repr = stand_in_repr,
    .compare = stand_in_compare,
};

static bool make_real(Thread *t, Value stand_in, Value module);

static Value stand_in_new(Thread *t, Value module, Value name, Value origin) {
    Imports *imports = imports_of(t);
    if (imports && !imports->stand_ins) imports->stand_ins = list_new(t);
    OWNED Value self =
        imports && imports->stand_ins ? as_value(object_new(t, &stand_in_type, 0)) : VALUE_ERROR;
    if (!self) return VALUE_ERROR;
    StandIn *spec = as_stand_in(self);

    spec->name = retain(name);
    spec->origin = retain(origin);
    spec->parent = EMPTY_STR;
    spec->loader = as_value(object_new(t, &stand_in_type, 0));
    if (!spec->loader || (!imports->external && !list_append(t, imports->stand_ins, self)))
        return VALUE_ERROR;
    return dict_set(t, module_dict_peek(module), NAME(__loader__), spec->loader) ? take(&self) : VALUE_ERROR;
}

Value spec_stand_in_install(Thread *t, Value module, Value name, Value origin, bool is_package) {
    OWNED Value self = stand_in_new(t, module, name, origin);
    if (!self) return VALUE_ERROR;
    StandIn *spec = as_stand_in(self);
    const char *dot = memrchr(str_text(name), '.', str_size(name));
    Span parent = {str_text(name), is_package ? str_size(name) : dot ? (size_t)(dot - str_text(name)) : 0};
    OWNED Value package = str_from_span(t, parent);
    if (!package) return VALUE_ERROR;
    replace(&spec->parent, package);
    bool is_set = dict_set(t, module_dict_peek(module), NAME(__package__), package) &&
                  dict_set(t, module_dict_peek(module), NAME(__spec__), self);
    return is_set && (!t->vm->imports->external || make_real(t, self, module)) ? take(&self) : VALUE_ERROR;
}

void spec_stand_in_set_initializing(Thread *t, Value stand_in, bool initializing) {
    StandIn *spec = as_stand_in(stand_in);
    spec->is_initializing = initializing;
    if (!spec->real) return;
    Value failure = error_take(t);
    if (!set_attribute(t, spec->real, NAME(_initializing), bool_from(initializing))) error_clear(t);
    error_restore_steal(t, failure);
}

bool spec_is_initializing(Thread *t, Value spec) {
    OWNED Value flag = VALUE_EMPTY;
    bool is_initializing =
        spec && find_attribute(t, spec, NAME(_initializing), &flag) > 0 && is_true(t, flag) > 0;
    error_catch(t, &exception_type);
    return is_initializing;
}

// ---- The takeover

static bool swap(Thread *t, Value globals, Value key, Value old, Value new_value) {
    return dict_peek_name(globals, key) != old || dict_set(t, globals, key, new_value);
}

static Value real_loader(Thread *t, const StandIn *spec) {
    const Imports *imports = t->vm->imports;
    if (!spec->origin) return get_attribute(t, imports->bootstrap, NAME(BuiltinImporter));
    return CALL_METHOD(t, imports->external, NAME(SourceFileLoader), spec->name, spec->origin);
}

static bool make_real(Thread *t, Value stand_in, Value module) {
    StandIn *spec = as_stand_in(stand_in);
    OWNED Value loader = real_loader(t, spec);
    if (!loader) return false;
    Value origin = spec->origin ? spec->origin : VALUE_NONE;
    Value real = CALL_METHOD(t, t->vm->imports->external, NAME(_adopt), spec->name, loader, origin,
                             bool_from(spec->is_initializing));
    if (!real) return false;
    replace_steal(&spec->real, real);
    replace(&as_stand_in(spec->loader)->real, loader);

    OWNED Value globals = module && is_module(module) ? retain(module_dict_peek(module)) : VALUE_EMPTY;
    return !globals || (swap(t, globals, NAME(__spec__), stand_in, real) &&
                        swap(t, globals, NAME(__loader__), spec->loader, loader));
}

static bool make_all_real(Thread *t, Imports *imports) {
    OWNED Value stand_ins = take(&imports->stand_ins);
    for (size_t i = 0; stand_ins && i < list_length(stand_ins); i++) {
        // A module that has left `sys.modules` keeps its stand-ins, which still work.
        OWNED Value module =
            retain(dict_peek_name(t->vm->modules, as_stand_in(list_peek(stand_ins, i))->name));
        if (!make_real(t, list_peek(stand_ins, i), module)) return false;
    }
    return true;
}

bool import_set_main_loader(Thread *t, Value main_module, Value path) {
    OWNED Value stand_in = stand_in_new(t, main_module, NAME(__main__), path);
    return stand_in && (!t->vm->imports->external || make_real(t, stand_in, main_module));
}

static Value load_frozen(Thread *t, Value name) {
    const FrozenModule *frozen = frozen_module_named(name);
    if (!frozen) return raise_no_module(t, NAME(importlib), "No module named %R", VALUE_EMPTY);
    OWNED Value code = frozen_module_code(t, frozen);
    OWNED Value module = code ? module_new(t, name) : VALUE_ERROR;
    bool is_loaded = module &&
                     module_add_steal(t, module, "__origname__", str_from_c(t, frozen->original_name)) &&
                     module_run(t, module, code) && dict_set(t, t->vm->modules, name, module);
    return is_loaded ? take(&module) : VALUE_ERROR;
}

// The rest is in lib/overlays/importlib/_bootstrap_external.py.
static bool take_over(Thread *t, Imports *imports) {
    OWNED Value bootstrap = load_frozen(t, NAME(_frozen_importlib));
    OWNED Value external = bootstrap ? load_frozen(t, NAME(_frozen_importlib_external)) : VALUE_ERROR;
    if (!external || !succeeded(CALL_METHOD(t, external, NAME(_connect), bootstrap))) return false;
    imports->bootstrap = retain(bootstrap);
    imports->external = retain(external);
    OWNED Value originals =
        make_all_real(t, imports) ? call_method0(t, external, NAME(_take_over)) : VALUE_ERROR;
    if (!originals) return false;
    imports->original_finders = retain(tuple_peek(originals, 0));
    imports->original_hooks = retain(tuple_peek(originals, 1));
    return true;
}

Value importlib_peek(Thread *t) {
    Imports *imports = imports_of(t);
    if (!imports) return VALUE_ERROR;
    if (imports->bootstrap && imports->installer == NULL) return imports->bootstrap;
    if (imports->installer == t) {
        return imports->bootstrap ? imports->bootstrap : raise_runtime_error(t, "importlib is not ready yet");
    }
    if (t->vm->finalizing && dict_peek_name(t->vm->sys, NAME(path)) == VALUE_NONE)
        return raise_error(t, &import_error_type, "sys.meta_path is None, Python is likely shutting down");
    if (!import_lock_acquire(t)) return VALUE_ERROR;
    // To a debugger or a profiler, `importlib` has always been there.
    t->tracing_depth++;
    imports->installer = t;
    bool is_ready = imports->bootstrap || take_over(t, imports);
    imports->installer = NULL;
    t->tracing_depth--;
    import_lock_release(t);
    return is_ready ? imports->bootstrap : VALUE_ERROR;
}

// ---- Tracebacks

// A run of `importlib` frames goes if it ends in the call of the module's own code, or raised an ImportError.
void traceback_hide_importlib(Thread *t) {
    bool hides_all = error_matches(t, &import_error_type);
    Value *link = &as_exception(t->exception)->traceback;
    Value *run_start = NULL;
    while (*link) {
        Traceback *entry = (Traceback *)*link;
        const Code *code = frame_of_object(entry->frame)->code;
        bool is_ours =
            str_equals_c(code->filename, BOOTSTRAP_FILE) || str_equals_c(code->filename, EXTERNAL_FILE);
        run_start = !is_ours ? NULL : run_start ? run_start : link;
        if (is_ours && (hides_all || str_equals(code->name, NAME(_call_with_frames_removed)))) {
            replace(run_start, entry->next);
            link = run_start;
        } else {
            link = &entry->next;
        }
    }
}
