// Finds and loads what needs no `importlib`: built-in modules, and source files in plain folders.
//
// It gives the result that `importlib` would, and declines as soon as it sees anything else that could
// matter: a namespace package, a file with no source, a zip file.
#include "vm/audit.h"
#include "vm/gate.h"
#include "vm/import/imports.h"
#include "vm/import/native_modules.h"
#include "vm/interpreter.h"
#include "vm/paths.h"

const ModuleDefinition *native_module_named(Span name) {
    for (const NativeModule *at = native_modules; at->definition; at++) {
        if (span_equals(name, span_from_c(at->name))) return at->definition;
    }
    return NULL;
}

Value native_module_create(Thread *t, Value name) {
    const ModuleDefinition *definition = native_module_named(str_span(name));
    return definition ? module_from_definition(t, definition) : VALUE_NONE;
}

Value raise_no_module(Thread *t, Value name, const char *format, Value detail) {
    OWNED Value message = str_printf(t, format, name, detail);
    return message ? raise_import_error(t, &module_not_found_error_type, message, name, VALUE_NONE)
                   : VALUE_ERROR;
}

bool module_run(Thread *t, Value module, Value code) {
    OWNED Value globals = retain(module_dict_peek(module));
    return succeeded(dict_set_default(t, globals, NAME(__builtins__), t->vm->builtins)) &&
           succeeded(vm_run_code(t, code, globals, globals, VALUE_EMPTY));
}

// ---- Finding

const char *const extension_suffixes[] = {"." CACHE_TAG "-" MULTIARCH ".so", ".cpython-314-" MULTIARCH ".so",
                                          ".abi3.so", ".so", NULL};

bool is_library_name(Thread *t, Span name) {
    BUFFER(file, &t->allocator);
    buffer_append_span(&file, name);
    buffer_append_c(&file, ".py");
    return library_file(buffer_span(&file)) || (name.size && library_has_folder(name));
}

typedef enum { SEARCH_FAILED, NOT_HERE, FOUND_MODULE, FOUND_PACKAGE, BEYOND_US } Finding;

// The type bits of what is at `path` plus `suffix`, which stays appended only if that is a file.
static mode_t probe(Thread *t, Buffer *path, const char *suffix) {
    size_t size = path->size;
    buffer_append_c(path, suffix);
    const char *name = buffer_terminate(path);
    struct stat status;
    mode_t type = name && gate_stat(t, location_of(name), &status, true) == 0 ? status.st_mode & S_IFMT : 0;
    if (type != S_IFREG) path->size = size;
    return type;
}

static Finding probe_for_source(Thread *t, Buffer *path) {
    size_t size = path->size;
    mode_t type = probe(t, path, "");
    path->size = size;
    if (!type && errno == ENOTDIR) return BEYOND_US;
    if (type == S_IFDIR && probe(t, path, "/__init__.py") == S_IFREG) return FOUND_PACKAGE;
    if (type != S_IFDIR && probe(t, path, ".py") == S_IFREG) return FOUND_MODULE;
    if (type == S_IFDIR || probe(t, path, ".pyc") == S_IFREG) return BEYOND_US;
    return error_pending(t) ? SEARCH_FAILED : NOT_HERE;
}

static Finding probe_for_extension(Thread *t, Buffer *path) {
    for (const char *const *suffix = extension_suffixes; *suffix; suffix++) {
        if (probe(t, path, *suffix) == S_IFREG) return BEYOND_US;
    }
    return error_pending(t) ? SEARCH_FAILED : NOT_HERE;
}

typedef Finding (*Prober)(Thread *t, Buffer *path);

static Finding search_folder(Thread *t, Value folder, Span tail, Buffer *path, Prober prober) {
    OWNED Value folder_name = path_encode(t, folder);
    if (!folder_name) return error_catch(t, &value_error_type) ? BEYOND_US : SEARCH_FAILED;
    path->size = 0;
    if (!path_append_absolute(t, path, bytes_span(folder_name)))
        return error_pending(t) ? SEARCH_FAILED : NOT_HERE;
    path_append(path, tail);
    return prober(t, path);
}

static Finding search(Thread *t, Value folders, Span tail, Buffer *path, Prober prober) {
    if (!folders || !is_exact_list(folders) || tail.size == 0) return BEYOND_US;
    if (memchr(tail.data, '/', tail.size) || memchr(tail.data, '\0', tail.size)) return NOT_HERE;
    ITERATION(each, t, folders);
    while (iteration_next(t, &each)) {
        Finding finding = is_str(each.item) ? search_folder(t, each.item, tail, path, prober) : NOT_HERE;
        if (finding != NOT_HERE) return finding;
    }
    return error_pending(t) ? SEARCH_FAILED : NOT_HERE;
}

// ---- Loading

static Value load_built_in(Thread *t, Value name) {
    OWNED Value module = native_module_create(t, name);
    if (!module || !succeeded(spec_stand_in_install(t, module, name, VALUE_EMPTY, false))) return VALUE_ERROR;
    return dict_set(t, t->vm->modules, name, module) ? take(&module) : VALUE_ERROR;
}

static bool describe_file(Thread *t, Value module, Value origin, Value cache_path, bool is_package) {
    Value dict = module_dict_peek(module);
    if (is_package) {
        OWNED Value folders = list_new(t);
        if (!folders || !list_append_steal(t, folders, str_from_span(t, path_folder(str_span(origin)))))
            return false;
        if (!dict_set(t, dict, NAME(__path__), folders)) return false;
    }
    return dict_set(t, dict, NAME(__file__), origin) && dict_set(t, dict, NAME(__cached__), cache_path);
}

// A module that fails leaves `sys.modules`; one that succeeds moves to its end, as whatever it put there.
static Value settle(Thread *t, Value name, bool has_run) {
    Value failure = error_take(t);
    OWNED Value module = VALUE_EMPTY;
    int was_there = dict_remove(t, t->vm->modules, name, &module);
    error_chain_steal(t, failure);
    if (!has_run || was_there < 0) return VALUE_ERROR;
    if (!was_there) return raise_with(t, &key_error_type, name);
    return dict_set(t, t->vm->modules, name, module) ? take(&module) : VALUE_ERROR;
}

static Value load_file(Thread *t, Value name, Span path, bool is_package) {
    OWNED Value origin = path_decode(t, path);
    OWNED Value cache_path = origin ? cache_path_of(t, origin) : VALUE_ERROR;
    if (!cache_path) return VALUE_ERROR;
    Span relative;
    OWNED Value code = library_contains(path, &relative)
                           ? code_of_library_file(t, library_file(relative), origin)
                           : code_of_source_file(t, origin, cache_path);
    OWNED Value module = code ? module_new(t, name) : VALUE_ERROR;
    OWNED Value spec = module ? spec_stand_in_install(t, module, name, origin, is_package) : VALUE_ERROR;
    if (!spec || !describe_file(t, module, origin, cache_path, is_package)) return VALUE_ERROR;
    if (!dict_set(t, t->vm->modules, name, module)) return VALUE_ERROR;

    spec_stand_in_set_initializing(t, spec, true);
    bool has_run = AUDIT(t, "exec", code) && module_run(t, module, code);
    spec_stand_in_set_initializing(t, spec, false);
    return settle(t, name, has_run);
}

static Value find_and_load(Thread *t, Value name, Span tail, Value folders) {
    BUFFER(path, &t->allocator);
    Finding finding = search(t, folders, tail, &path, probe_for_source);
    if (finding == NOT_HERE) finding = search(t, folders, tail, &path, probe_for_extension);
    Span relative;
    bool is_ours = !t->vm->imports->bootstrap ||
                   (finding != NOT_HERE && library_contains(buffer_span(&path), &relative));
    if (!is_ours && finding != SEARCH_FAILED) finding = BEYOND_US;
    switch (finding) {
        case SEARCH_FAILED: return VALUE_ERROR;
        case NOT_HERE: return raise_no_module(t, name, "No module named %R", VALUE_EMPTY);
        case BEYOND_US: return VALUE_NOT_IMPLEMENTED;
        default: return load_file(t, name, buffer_span(&path), finding == FOUND_PACKAGE);
    }
}

static Value import_child(Thread *t, Value name, const char *dot) {
    Span whole = str_span(name);
    OWNED Value parent_name = str_from_span(t, (Span){whole.data, (size_t)(dot - whole.data)});
    OWNED Value child_name = str_intern_span(t, (Span){dot + 1, (size_t)(whole.data + whole.size - dot - 1)});
    OWNED Value parent = parent_name && child_name ? import_absolute(t, parent_name) : VALUE_ERROR;
    if (!parent) return VALUE_ERROR;
    // The parent may have imported its child, or changed the finders.
    if (dict_peek_name(t->vm->modules, name)) return import_absolute(t, name);
    if (import_needs_importlib(t)) return VALUE_NOT_IMPLEMENTED;

    OWNED Value folders = VALUE_EMPTY;
    int is_package = find_attribute(t, parent, NAME(__path__), &folders);
    if (is_package < 0) return VALUE_ERROR;
    if (!is_package) return raise_no_module(t, name, "No module named %R; %R is not a package", parent_name);
    OWNED Value module = find_and_load(t, name, str_span(child_name), folders);
    if (!module || module == VALUE_NOT_IMPLEMENTED || set_attribute(t, parent, child_name, module))
        return take(&module);
    bool is_forgiven = error_catch(t, &attribute_error_type) &&
                       warn(t, &import_warning_type, 1, "Cannot set an attribute on %R for child module %R",
                            parent_name, child_name);
    return is_forgiven ? take(&module) : VALUE_ERROR;
}

Value import_natively(Thread *t, Value name) {
    if (native_module_named(str_span(name))) return load_built_in(t, name);
    if (frozen_module_named(name) || (as_str(name)->state & STR_HAS_SURROGATES)) return VALUE_NOT_IMPLEMENTED;
    if (t->vm->imports->bootstrap &&
        !is_library_name(t, (Span){str_text(name), strcspn(str_text(name), ".")}))
        return VALUE_NOT_IMPLEMENTED;
    const char *dot = memrchr(str_text(name), '.', str_size(name));
    if (dot) return import_child(t, name, dot);
    OWNED Value folders = retain(dict_peek_name(t->vm->sys, NAME(path)));
    return find_and_load(t, name, str_span(name), folders);
}
