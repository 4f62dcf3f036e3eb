// The import statement: resolving names, `sys.modules`, and `from` lists.
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "vm/audit.h"
#include "vm/frame.h"
#include "vm/gate.h"
#include "vm/import/imports.h"

Imports *imports_of(Thread *t) {
    if (!t->vm->imports) t->vm->imports = memory_allocate_zeroed(t, sizeof(Imports));
    return t->vm->imports;
}

void imports_finish(Thread *t) {
    Imports *imports = t->vm->imports;
    if (!imports) return;
    clear(&imports->stand_ins);
    clear(&imports->original_finders);
    clear(&imports->original_hooks);
    clear(&imports->program_folder);
    clear(&imports->external);
    clear(&imports->bootstrap);
    t->vm->imports = NULL;
    memory_free(imports);
}

// It is held for moments only, so waiting in short sleeps is cheap, and keeps the lock in the heap.
bool import_lock_acquire(Thread *t) {
    enum { NAP_NANOSECONDS = 100000 };
    Imports *imports = imports_of(t);
    if (!imports) return false;
    while (imports->lock_depth && imports->lock_owner != t) {
        if (!gate_sleep(t, NAP_NANOSECONDS)) return false;
    }
    imports->lock_owner = t;
    imports->lock_depth++;
    return true;
}

bool holds_import_lock(const Thread *t) {
    const Imports *imports = t->vm->imports;
    return imports && imports->lock_depth && imports->lock_owner == t;
}

void import_lock_release(Thread *t) { t->vm->imports->lock_depth--; }

// ---- Absolute names

static bool has_other_threads(const Thread *t) { return t->vm->main_thread->next != NULL; }

// Whether `sys` has under `name` just the items of the tuple `original`, or nothing if that is empty.
static bool is_untouched(Thread *t, Value name, Value original) {
    Value list = dict_peek_name(t->vm->sys, name);
    if (!list || !original) return list == original;
    return is_exact_list(list) && list_length(list) == tuple_length(original) &&
           memcmp(list_items(list), tuple_items(original), list_length(list) * sizeof(Value)) == 0;
}

bool import_needs_importlib(Thread *t) {
    const Imports *imports = t->vm->imports;
    if (imports->installer == t) return imports->bootstrap != VALUE_EMPTY;
    Value cache_prefix = dict_peek_name(t->vm->sys, NAME(pycache_prefix));
    bool is_unusual = has_other_threads(t) || vm_settings(t->vm)->flags.verbose ||
                      (cache_prefix && cache_prefix != VALUE_NONE) ||
                      !is_untouched(t, NAME(meta_path), imports->original_finders) ||
                      !is_untouched(t, NAME(path_hooks), imports->original_hooks);
    return is_unusual && frozen_module_named(NAME(_frozen_importlib));
}

static Value call_importlib(Thread *t, Value function_name, const Value *args, size_t count) {
    Value importlib = importlib_peek(t);
    Value result = importlib ? call_method(t, importlib, function_name, args, count) : VALUE_ERROR;
    if (!result && !vm_settings(t->vm)->flags.verbose) traceback_hide_importlib(t);
    return result;
}

static Value sys_or_none(Thread *t, Value name) {
    Value value = dict_peek_name(t->vm->sys, name);
    return value ? value : VALUE_NONE;
}

static Value find_and_load(Thread *t, Value name) {
    const Imports *imports = imports_of(t);
    if (!imports || !check_stack(t, " while importing a module")) return VALUE_ERROR;
    if (!AUDIT(t, "import", name, VALUE_NONE, sys_or_none(t, NAME(path)), sys_or_none(t, NAME(meta_path)),
               sys_or_none(t, NAME(path_hooks)))) {
        return VALUE_ERROR;
    }
    if (!import_needs_importlib(t)) {
        Value module = import_natively(t, name);
        if (module != VALUE_NOT_IMPLEMENTED) return module;
    }
    Value importlib = importlib_peek(t);
    OWNED Value import_parent = importlib ? get_attribute(t, importlib, NAME(_gcd_import)) : VALUE_ERROR;
    return import_parent ? call_importlib(t, NAME(_find_and_load), VALUES(name, import_parent)) : VALUE_ERROR;
}

// ---- `-X importtime`

static void print_import_time(Thread *t, Value name, const char *times) {
    Imports *imports = t->vm->imports;
    BUFFER(line, &t->allocator);
    if (!imports->has_timed)
        buffer_append_c(&line, "import time: self [us] | cumulative | imported package\n");
    imports->has_timed = true;
    buffer_append_c(&line, times);
    for (int i = 0; i < imports->timed_depth; i++) buffer_append_c(&line, "  ");
    buffer_append_span(&line, str_span(name));
    buffer_append_byte(&line, '\n');
    if (!line.failed) gate_write_all(t, STDERR_FILENO, buffer_span(&line));
}

static Value find_and_load_timed(Thread *t, Value name) {
    Imports *imports = imports_of(t);
    if (!imports) return VALUE_ERROR;
    int64_t start = gate_monotonic_time(t), in_siblings = imports->time_in_children;
    imports->time_in_children = 0;
    imports->timed_depth++;
    OWNED Value module = find_and_load(t, name);
    imports->timed_depth--;
    int64_t taken = gate_monotonic_time(t) - start;
    char times[64];
    snprintf(times, sizeof times, "import time: %9" PRId64 " | %10" PRId64 " | ",
             (taken - imports->time_in_children + 999) / 1000, (taken + 999) / 1000);
    imports->time_in_children = in_siblings + taken;
    Value failure = error_take(t);
    print_import_time(t, name, times);
    error_chain_steal(t, failure);
    return error_pending(t) ? VALUE_ERROR : take(&module);
}

// ---- Modules that may be there already

// Another thread may still be running the module's code.
static bool await_module(Thread *t, Value name, Value module) {
    Value spec = is_module(module) ? dict_peek_name(module_dict_peek(module), NAME(__spec__)) : VALUE_EMPTY;
    if (!spec_is_initializing(t, spec) || !t->vm->imports->bootstrap) return !error_pending(t);
    return succeeded(call_importlib(t, NAME(_lock_unlock_module), VALUES(name)));
}

Value import_absolute(Thread *t, Value name) {
    if (!t->vm->modules) return raise_error(t, &import_error_type, "Python is shutting down");
    OWNED Value module = retain(dict_peek(t, t->vm->modules, name));
    int timing = vm_settings(t->vm)->flags.import_time;
    if (!module)
        return error_pending(t) ? VALUE_ERROR : (timing ? find_and_load_timed : find_and_load)(t, name);
    if (unlikely(timing > 1) && imports_of(t))
        print_import_time(t, name, "import time: cached    | cached     | ");
    if (error_pending(t)) return VALUE_ERROR;
    if (module == VALUE_NONE)
        return raise_no_module(t, name, "import of %S halted; None in sys.modules", VALUE_EMPTY);
    return !has_other_threads(t) || await_module(t, name, module) ? take(&module) : VALUE_ERROR;
}

Value import_module(Thread *t, const char *name) {
    OWNED Value text = str_intern_c(t, name);
    return text ? import_absolute(t, text) : VALUE_ERROR;
}

Value import_attribute(Thread *t, const char *module, Value name) {
    OWNED Value imported = import_module(t, module);
    return imported ? get_attribute(t, imported, name) : VALUE_ERROR;
}

Value call_library(Thread *t, const char *module, Value name, const Value *args, size_t count) {
    OWNED Value function = import_attribute(t, module, name);
    return function ? call(t, function, args, count, VALUE_EMPTY) : VALUE_ERROR;
}

// ---- Relative names

// Drops the last part of a dotted name, and tells whether there was a dot.
static bool drop_last_part(Span *name) {
    const char *dot = memrchr(name->data, '.', name->size);
    name->size = dot ? (size_t)(dot - name->data) : 0;
    return dot != NULL;
}

static Value global_unless_none(Value globals, Value name) {
    Value value = dict_peek_name(globals, name);
    return value == VALUE_NONE ? VALUE_EMPTY : retain(value);
}

static Value package_from_name(Thread *t, Value globals) {
    if (!warn(t, &import_warning_type, 1,
              "can't resolve package from __spec__ or __package__, falling back on __name__ and __path__")) {
        return VALUE_ERROR;
    }
    Value name = dict_peek_name(globals, NAME(__name__));
    if (!name) return raise_error(t, &key_error_type, "'__name__' not in globals");
    if (!is_str(name)) return raise_type_error(t, "__name__ must be a string");
    Span package = str_span(name);
    if (!dict_peek_name(globals, NAME(__path__))) drop_last_part(&package);
    return str_from_span(t, package);
}

static Value package_of(Thread *t, Value globals) {
    if (!globals) return raise_error(t, &key_error_type, "'__name__' not in globals");
    if (!is_dict(globals)) return raise_type_error(t, "globals must be a dict");
    OWNED Value package = global_unless_none(globals, NAME(__package__));
    OWNED Value spec = global_unless_none(globals, NAME(__spec__));
    if (package && !is_str(package)) return raise_type_error(t, "package must be a string");
    if (!spec) return package ? take(&package) : package_from_name(t, globals);

    OWNED Value parent = get_attribute(t, spec, NAME(parent));
    if (!parent) return VALUE_ERROR;
    if (!package)
        return is_str(parent) ? take(&parent) : raise_type_error(t, "__spec__.parent must be a string");
    int agree = equals(t, package, parent);
    if (agree < 0 || (!agree && !warn(t, &deprecation_warning_type, 1, "__package__ != __spec__.parent"))) {
        return VALUE_ERROR;
    }
    return take(&package);
}

static Value resolve_name(Thread *t, Value name, Value globals, int level) {
    if (level < 0) return raise_value_error(t, "level must be >= 0");
    if (level == 0) return str_size(name) ? retain(name) : raise_value_error(t, "Empty module name");
    OWNED Value package = package_of(t, globals);
    if (!package) return VALUE_ERROR;
    Span base = str_span(package);
    if (base.size == 0) {
        return raise_error(t, &import_error_type, "attempted relative import with no known parent package");
    }
    for (int up = 1; up < level; up++) {
        if (!drop_last_part(&base)) {
            return raise_error(t, &import_error_type, "attempted relative import beyond top-level package");
        }
    }
    OWNED Value ancestor = str_from_span(t, base);
    return ancestor && str_size(name) ? str_printf(t, "%S.%S", ancestor, name) : take(&ancestor);
}

// ---- The statement

// A name that is neither an attribute nor a submodule is left for `import_from` to report.
static bool import_submodule(Thread *t, Value package, Value name) {
    OWNED Value package_name = get_attribute(t, package, NAME(__name__));
    OWNED Value full_name = package_name ? str_printf(t, "%S.%S", package_name, name) : VALUE_ERROR;
    if (!full_name) return false;
    if (succeeded(import_absolute(t, full_name))) return true;
    if (!error_matches(t, &module_not_found_error_type)) return false;
    OWNED Value failure = error_take(t);
    OWNED Value missing = get_attribute(t, failure, NAME(name));
    if (missing && is_str(missing) && str_equals(missing, full_name) &&
        dict_peek_name(t->vm->modules, full_name) != VALUE_NONE) {
        return true;
    }
    error_restore_steal(t, take(&failure));
    return false;
}

static Value raise_bad_item(Thread *t, Value package, Value item, bool is_all) {
    if (!is_all) return raise_type_error(t, "Item in ``from list'' must be str, not %T", item);
    OWNED Value name = get_attribute(t, package, NAME(__name__));
    return name ? raise_type_error(t, "Item in %S.__all__ must be str, not %T", name, item) : VALUE_ERROR;
}

static bool import_submodules(Thread *t, Value package, Value names, bool is_all) {
    ITERATION(each, t, names);
    while (iteration_next(t, &each)) {
        if (!is_str(each.item)) return raise_bad_item(t, package, each.item, is_all);
        bool is_star = str_equals_c(each.item, "*");
        if (is_star && is_all) continue;
        OWNED Value found = VALUE_EMPTY;
        if (find_attribute(t, package, is_star ? NAME(__all__) : each.item, &found) < 0) return false;
        if (is_star && found && !import_submodules(t, package, found, true)) return false;
        if (!is_star && !found && !import_submodule(t, package, each.item)) return false;
    }
    return !error_pending(t);
}

static bool check_granted(Thread *t, Value name) {
    Span rest;
    if (gate_allows_module(t, str_span(name)) || str_equals(name, NAME(__future__))) return true;
    if (t->frame && library_contains(str_span(t->frame->code->filename), &rest)) return true;
    return raise_no_module(t, name, "No module named %R is granted by the host", VALUE_EMPTY);
}

Value import_with_level(Thread *t, Value name, Value globals, Value fromlist, int level) {
    if (!is_str(name)) return raise_type_error(t, "module name must be a string");
    OWNED Value absolute = resolve_name(t, name, globals, level);
    OWNED Value module = absolute && check_granted(t, absolute) ? import_absolute(t, absolute) : VALUE_ERROR;
    int has_names = !module ? -1 : fromlist ? is_true(t, fromlist) : 0;
    if (has_names < 0) return VALUE_ERROR;
    if (has_names) {
        int is_package = has_attribute(t, module, NAME(__path__));
        bool is_done = is_package == 0 || (is_package > 0 && import_submodules(t, module, fromlist, false));
        return is_done ? take(&module) : VALUE_ERROR;
    }

    // `import a.b.c` gives `a`.
    const char *dot = memchr(str_text(name), '.', str_size(name));
    if (!dot) return take(&module);
    size_t rest = str_size(name) - (size_t)(dot - str_text(name));
    OWNED Value top_name = str_from_span(t, (Span){str_text(absolute), str_size(absolute) - rest});
    return top_name ? import_absolute(t, top_name) : VALUE_ERROR;
}

static bool is_native_import(Value function) {
    return is_exactly(function, &native_function_type) &&
           strcmp(((NativeFunction *)function)->method->name, "__import__") == 0;
}

Value import_statement(Thread *t, Value name, Value fromlist, int level, Value namespace) {
    OWNED Value function = VALUE_EMPTY;
    int found = find_item(t, vm_builtins_peek(t), NAME(__import__), &function);
    if (found <= 0)
        return found < 0 ? VALUE_ERROR : raise_error(t, &import_error_type, "__import__ not found");
    Value globals = vm_globals_peek(t);
    if (is_native_import(function)) return import_with_level(t, name, globals, fromlist, level);
    return CALL(t, function, name, globals, namespace ? namespace : VALUE_NONE, fromlist, small_int(level));
}
