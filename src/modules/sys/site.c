// Where Ouro is installed, and the part of `site` that every start needs: virtual environments, the folders
// of installed packages, and built-ins such as `exit`.
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

#include "modules/sys/sys.h"
#include "vm/gate.h"
#include "vm/paths.h"

// ---- Prefixes

static Span trim(const char *start, const char *end) {
    while (start < end && (uint8_t)*start <= ' ') start++;
    while (start < end && (uint8_t)end[-1] <= ' ') end--;
    return (Span){start, (size_t)(end - start)};
}

// What follows `key =` in the text of a pyvenv.cfg; nothing if it is not there.
static Span configured(Span text, Span key) {
    for (const char *line = text.data, *end = line + text.size, *next; line < end; line = next + 1) {
        next = memchr(line, '\n', (size_t)(end - line));
        if (!next) next = end;
        const char *equals_sign = memchr(line, '=', (size_t)(next - line));
        if (equals_sign && span_equals(trim(line, equals_sign), key)) return trim(equals_sign + 1, next);
    }
    return SPAN("");
}

static bool read_environment_file(Thread *t, Span folder, Buffer *contents) {
    BUFFER(path, &t->allocator);
    buffer_append_span(&path, folder);
    path_append(&path, SPAN("pyvenv.cfg"));
    return buffer_terminate(&path) && gate_read_file(t, path.data, contents);
}

static bool set_path(Thread *t, Value name, Span path) {
    return dict_set_steal(t, t->vm->sys, name, path_decode(t, path));
}

bool sys_add_prefixes(Thread *t, const char *executable) {
    Span given = span_from_c(executable ? executable : "");
    char resolved[PATH_MAX];
    bool can_look = given.size && gate_allows(t, OURO_GRANT_FILES);
    Span real = can_look && realpath(executable, resolved) ? span_from_c(resolved) : given;
    Span prefix = path_folder(path_folder(given));

    BUFFER(settings, &t->allocator);
    bool is_virtual = can_look && (read_environment_file(t, prefix, &settings) ||
                                   read_environment_file(t, path_folder(given), &settings));
    if (error_pending(t)) return false;
    Span sharing = configured(buffer_span(&settings), SPAN("include-system-site-packages"));
    bool sees_base = !sharing.size || (sharing.size == 4 && strncasecmp(sharing.data, "true", 4) == 0);
    // An environment that holds a copy of the program, and not a link, says where the original is.
    Span original = configured(buffer_span(&settings), SPAN("executable"));
    if (original.size && span_equals(real, given)) real = original;

    const char *home = gate_python_variable(t, "PYTHONHOME");
    Span base_prefix = home ? (Span){home, strcspn(home, ":")} : path_folder(path_folder(real));
    if (!is_virtual) prefix = base_prefix;
    return dict_set(t, t->vm->sys, NAME(_sees_base_packages), bool_from(sees_base)) &&
           set_path(t, NAME(executable), given) &&
           set_path(t, NAME(_base_executable), is_virtual ? real : given) &&
           set_path(t, NAME(prefix), prefix) && set_path(t, NAME(exec_prefix), prefix) &&
           set_path(t, NAME(base_prefix), base_prefix) && set_path(t, NAME(base_exec_prefix), base_prefix);
}

// ---- The built-ins of `site`

// Stands in for one of them until it is used.
typedef struct SiteBuiltin {
    Object header;
    Value name;
} SiteBuiltin;

static Value real_builtin(Thread *t, Value self) {
    OWNED Value make = import_attribute(t, "site", NAME(_make_builtin));
    return make ? CALL(t, make, ((SiteBuiltin *)self)->name) : VALUE_ERROR;
}

static Value site_builtin_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    OWNED Value real = real_builtin(t, self);
    return real ? call(t, real, args, count, names) : VALUE_ERROR;
}

static Value site_builtin_repr(Thread *t, Value self) {
    OWNED Value real = real_builtin(t, self);
    return real ? object_repr(t, real) : VALUE_ERROR;
}

static const Type site_builtin_type = {
    STATIC_TYPE(site_builtin_type, "_sitebuiltins.Builtin"),
    .size = sizeof(SiteBuiltin),
    .call = site_builtin_call,
    .repr = site_builtin_repr,
    .doc = "One of the built-ins that the site module provides.",
};

static bool add_builtins(Thread *t) {
    const Value names[] = {NAME(quit), NAME(exit), NAME(copyright), NAME(credits), NAME(license), NAME(help)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        SiteBuiltin *builtin = object_new(t, &site_builtin_type, 0);
        if (builtin) builtin->name = names[i];
        if (!dict_set_steal(t, t->vm->builtins, names[i], as_value(builtin))) return false;
    }
    return true;
}

// ---- Folders of packages

static bool has_prefix(Span name, Span prefix) {
    return name.size >= prefix.size && memcmp(name.data, prefix.data, prefix.size) == 0;
}

static bool note_work(void *has_work, Span name, int type, ino_t inode) {
    bool is_path_file = name.size > 4 && memcmp(name.data + name.size - 4, ".pth", 4) == 0;
    *(bool *)has_work |=
        is_path_file || has_prefix(name, SPAN("sitecustomize")) || has_prefix(name, SPAN("usercustomize"));
    return true;
}

static bool add_packages_folder(Thread *t, Value folders, Span prefix, const char *middle, bool *has_work) {
    BUFFER(path, &t->allocator);
    buffer_append_span(&path, prefix);
    path_append(&path, span_from_c(middle));
    buffer_append_c(&path, SYS_PACKAGES_FOLDER);
    if (!prefix.size || !buffer_terminate(&path) ||
        !gate_list_folder(t, location_of(path.data), note_work, has_work)) {
        return !error_pending(t);
    }
    return list_append_steal(t, folders, path_decode(t, buffer_span(&path)));
}

static bool add_user_folder(Thread *t, Value folders, bool *has_work) {
    if (vm_settings(t->vm)->flags.no_user_site) return true;
    const char *base = gate_getenv(t, "PYTHONUSERBASE");
    if (base && *base) return add_packages_folder(t, folders, span_from_c(base), "", has_work);
    const char *home = gate_getenv(t, "HOME");
    return !home || add_packages_folder(t, folders, span_from_c(home), ".local/", has_work);
}

static bool add_prefix_folder(Thread *t, Value folders, Value prefix, bool *has_work) {
    OWNED Value name = path_encode(t, prefix);
    return name && add_packages_folder(t, folders, bytes_span(name), "", has_work);
}

static bool finds_customizer(Thread *t, Value folder, const char *kind) {
    OWNED Value name = error_pending(t) ? VALUE_ERROR : str_printf(t, "%S/%scustomize.py", folder, kind);
    OWNED Value path = name ? path_encode(t, name) : VALUE_ERROR;
    struct stat status;
    return path && gate_stat(t, location_of(as_bytes(path)->data), &status, true) == 0;
}

bool site_start(Thread *t) {
    if (vm_settings(t->vm)->flags.no_site) return true;
    Value prefix = dict_peek_name(t->vm->sys, NAME(prefix));
    Value base_prefix = dict_peek_name(t->vm->sys, NAME(base_prefix));
    Value search_path = dict_peek_name(t->vm->sys, NAME(path));
    if (!prefix || !base_prefix || !search_path || !is_list(search_path)) return true;
    OWNED Value folders = list_new(t);
    if (!folders || !add_builtins(t)) return false;

    bool has_work = false;
    for (size_t i = 0; i + 1 < list_length(search_path); i++) {
        has_work |= finds_customizer(t, list_peek(search_path, i), "site") ||
                    finds_customizer(t, list_peek(search_path, i), "user");
    }
    int is_base = error_pending(t) ? -1 : equals(t, prefix, base_prefix);
    if (is_base < 0 || (!is_base && !add_prefix_folder(t, folders, prefix, &has_work))) return false;
    if (dict_peek_name(t->vm->sys, NAME(_sees_base_packages)) == VALUE_TRUE &&
        !(add_user_folder(t, folders, &has_work) && add_prefix_folder(t, folders, base_prefix, &has_work))) {
        return false;
    }
    if (!has_work) return list_extend(t, search_path, folders);
    OWNED Value run = import_attribute(t, "site", NAME(main));
    return run && succeeded(call0(t, run));
}
