// Taking names out of a module: `from module import name` and `from module import *`.
#include "vm/import/imports.h"
#include "vm/paths.h"

static Value attribute_if_str(Thread *t, Value object, Value name) {
    OWNED Value found = VALUE_EMPTY;
    return find_attribute(t, object, name, &found) > 0 && is_str(found) ? take(&found) : VALUE_EMPTY;
}

// Whether the file lies beside the program, where it hides any library module of the same name.
static bool is_beside_program(Thread *t, Value location) {
    Value program_folder = t->vm->imports ? t->vm->imports->program_folder : VALUE_EMPTY;
    if (!program_folder || !location) return false;
    Span folder = path_folder(str_span(location));
    Span file = {folder.data + folder.size, str_size(location) - folder.size};
    if (span_equals(file, SPAN("/__init__.py"))) folder = path_folder(folder);
    BUFFER(expected, &t->allocator);
    return path_append_absolute(t, &expected, str_span(program_folder)) &&
           span_equals(folder, buffer_span(&expected));
}

Value import_shadowing_hint(Thread *t, Value module_name, Value location, bool is_initializing) {
    if (!is_beside_program(t, location)) return VALUE_EMPTY;
    if (is_library_name(t, str_span(module_name))) {
        return str_printf(t,
                          "(consider renaming %R since it has the same name as the standard library module "
                          "named %R and prevents importing that standard library module)",
                          location, module_name);
    }
    if (!is_initializing) return VALUE_EMPTY;
    return str_printf(t, "(consider renaming %R if it has the same name as a library you intended to import)",
                      location);
}

static Value describe_missing(Thread *t, Value name, Value module_name, Value location,
                              bool is_initializing) {
    OWNED Value hint = import_shadowing_hint(t, module_name, location, is_initializing);
    if (error_pending(t)) return VALUE_ERROR;
    if (hint) return str_printf(t, "cannot import name %R from %R %S", name, module_name, hint);
    if (is_initializing) {
        return str_printf(t,
                          "cannot import name %R from partially initialized module %R (most likely due to a "
                          "circular import)%s%S%s",
                          name, module_name, location ? " (" : "", location ? location : EMPTY_STR,
                          location ? ")" : "");
    }
    if (!location)
        return str_printf(t, "cannot import name %R from %R (unknown location)", name, module_name);
    return str_printf(t, "cannot import name %R from %R (%S)", name, module_name, location);
}

static COLD Value raise_missing_name(Thread *t, Value module, Value module_name, Value name) {
    OWNED Value shown_name = module_name ? retain(module_name) : str_from_c(t, "<unknown module name>");
    OWNED Value spec = VALUE_EMPTY;
    if (!shown_name || find_attribute(t, module, NAME(__spec__), &spec) < 0) return VALUE_ERROR;
    OWNED Value location = spec ? spec_location(t, spec) : VALUE_EMPTY;
    if (error_pending(t)) return VALUE_ERROR;
    if (!location && is_module(module)) {
        Value file = dict_peek_name(module_dict_peek(module), NAME(__file__));
        if (file && is_str(file)) location = retain(file);
    }
    OWNED Value message = describe_missing(t, name, shown_name, location, spec_is_initializing(t, spec));
    if (!message) return VALUE_ERROR;
    raise_import_error(t, &import_error_type, message, module_name ? module_name : VALUE_NONE,
                       location ? location : VALUE_NONE);
    Value failure = error_take(t);
    if (is_instance(failure, &import_error_type)) set_attribute(t, failure, NAME(name_from), name);
    error_chain_steal(t, failure);
    return VALUE_ERROR;
}

Value import_from(Thread *t, Value module, Value name) {
    Value found = VALUE_EMPTY;
    if (find_attribute(t, module, name, &found) != 0) return found;

    // In a circular import, a submodule is in `sys.modules` before it is an attribute of its package.
    OWNED Value module_name = attribute_if_str(t, module, NAME(__name__));
    OWNED Value full_name = module_name ? str_printf(t, "%S.%S", module_name, name) : VALUE_EMPTY;
    if (error_pending(t)) return VALUE_ERROR;
    found = full_name && t->vm->modules ? dict_peek_name(t->vm->modules, full_name) : VALUE_EMPTY;
    return found ? retain(found) : raise_missing_name(t, module, module_name, name);
}

static bool raise_bad_name(Thread *t, Value module, Value name, bool has_all) {
    OWNED Value module_name = get_attribute(t, module, NAME(__name__));
    if (!module_name) return false;
    if (!is_str(module_name))
        return raise_type_error(t, "module __name__ must be a string, not %T", module_name);
    return raise_type_error(t, "%s in %S.%s must be str, not %T", has_all ? "Item" : "Key", module_name,
                            has_all ? "__all__" : "__dict__", name);
}

bool import_star(Thread *t, Value module, Value namespace) {
    OWNED Value names = VALUE_EMPTY;
    int has_all = find_attribute(t, module, NAME(__all__), &names);
    if (has_all == 0) {
        OWNED Value dict = VALUE_EMPTY;
        if (find_attribute(t, module, NAME(__dict__), &dict) == 0) {
            return raise_error(t, &import_error_type, "from-import-* object has no __dict__ and no __all__");
        }
        names = dict ? mapping_keys(t, dict) : VALUE_ERROR;
    }
    if (!names) return false;
    if (!is_sequence(names)) return raise_type_error(t, "'%T' object does not support indexing", names);
    ITERATION(each, t, names);
    while (iteration_next(t, &each)) {
        if (!is_str(each.item)) return raise_bad_name(t, module, each.item, has_all);
        if (!has_all && str_text(each.item)[0] == '_') continue;
        OWNED Value value = get_attribute(t, module, each.item);
        if (!value || !set_item(t, namespace, each.item, value)) return false;
    }
    return !error_pending(t);
}
