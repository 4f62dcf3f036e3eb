// `_warnings`: the native half of `warnings`. The work is done in vm/reports/warnings.c.
#include "vm/reports/warnings.h"

#include "modules/module.h"

static Value category_of(Thread *t, Value message, Value category) {
    if (is_instance(message, &warning_type)) return as_value(type_of(message));
    if (category == VALUE_NONE) return as_value(&user_warning_type);
    if (is_type(category) && is_subtype(as_type(category), &warning_type)) return category;
    return raise_type_error(t, "category must be a Warning subclass, not '%T'", category);
}

FUNCTION(warnings_warn, "warn", "Issue a warning, which the filters may ignore or turn into an exception.",
         ARG(Value, message), ARG_OR(Value, category, VALUE_NONE), ARG_OR(Size, stacklevel, 1),
         ARG_OR(Value, source, VALUE_NONE), KEY_OR(Value, skip_file_prefixes, EMPTY_TUPLE)) {
    if (!is_tuple(skip_file_prefixes)) {
        return raise_type_error(t, "warn() argument 'skip_file_prefixes' must be tuple, not %T",
                                skip_file_prefixes);
    }
    Warning warning = {.message = message,
                       .category = category_of(t, message, category),
                       .source = source == VALUE_NONE ? VALUE_EMPTY : source};
    if (!warning.category) return VALUE_ERROR;
    for (size_t i = 0; i < tuple_length(skip_file_prefixes); i++) {
        Value prefix = tuple_peek(skip_file_prefixes, i);
        if (!is_str(prefix)) return raise_type_error(t, "Found non-str '%T' in skip_file_prefixes.", prefix);
        stacklevel = MAX(stacklevel, 2);
    }
    return none_if(warning_issue_from_stack(t, warning, stacklevel, skip_file_prefixes));
}

// From the loader of the module whose globals these are; VALUE_EMPTY if it has no source.
static Value line_from_loader(Thread *t, Value globals, int line) {
    OWNED Value loader =
        call_library(t, "importlib._bootstrap_external", NAME(_bless_my_loader), VALUES(globals));
    OWNED Value name = retain(dict_peek_name(globals, NAME(__name__)));
    OWNED Value get_source = VALUE_EMPTY;
    if (!loader || !name || find_attribute(t, loader, NAME(get_source), &get_source) <= 0) return VALUE_EMPTY;
    OWNED Value source = CALL(t, get_source, name);
    if (!source || source == VALUE_NONE) return VALUE_EMPTY;
    OWNED Value lines = CALL_METHOD(t, as_value(&str_type), NAME(splitlines), source);
    if (!lines) return VALUE_ERROR;
    return line >= 1 && (size_t)line <= list_length(lines) ? retain(list_peek(lines, (size_t)line - 1))
                                                           : raise_index_error(t, "list index out of range");
}

FUNCTION(warnings_warn_explicit, "warn_explicit", "Issue a warning that blames a given line.",
         ARG(Value, message), ARG(Value, category), ARG(Str, filename), ARG(Int, lineno),
         ARG_OR(Value, module, VALUE_EMPTY), ARG_OR(Value, registry, VALUE_NONE),
         ARG_OR(Value, module_globals, VALUE_NONE), ARG_OR(Value, source, VALUE_NONE)) {
    if (module_globals != VALUE_NONE && !is_dict(module_globals)) {
        return raise_type_error(t, "module_globals must be a dict, not '%T'", module_globals);
    }
    OWNED Value source_line =
        module_globals == VALUE_NONE ? VALUE_EMPTY : line_from_loader(t, module_globals, lineno);
    Warning warning = {message,  category,   source == VALUE_NONE ? VALUE_EMPTY : source,
                       filename, lineno,     module,
                       registry, source_line};
    return none_if(!error_pending(t) && warning_issue(t, &warning));
}

FUNCTION(warnings_acquire_lock, "_acquire_lock", "Take the lock that guards the filters.") {
    Warnings *state = warnings_of(t);
    return none_if(state && lock_take_again(t, &state->lock, NEVER) > 0);
}

static Warnings *state_if_locked(Thread *t) {
    Warnings *state = warnings_of(t);
    if (!state || lock_is_owned(t, &state->lock)) return state;
    raise_runtime_error(t, "cannot release un-acquired lock");
    return NULL;
}

FUNCTION(warnings_release_lock, "_release_lock", "Give up the lock that guards the filters.") {
    Warnings *state = state_if_locked(t);
    if (state) lock_give(t, &state->lock);
    return none_if(state);
}

FUNCTION(warnings_filters_mutated, "_filters_mutated_lock_held",
         "Make the registries forget what was shown.") {
    Warnings *state = state_if_locked(t);
    if (state) state->filters_version++;
    return none_if(state);
}

static bool fill_warnings(Thread *t, Value module) {
    Warnings *state = warnings_of(t);
    if (!state) return false;
    if (!state->context_variable) {
        OWNED Value variable_class = import_attribute(t, "_contextvars", NAME(ContextVar));
        state->context_variable =
            variable_class ? CALL(t, variable_class, NAME(_warnings_context)) : VALUE_ERROR;
    }
    return module_add_steal(t, module, "_warnings_context", retain(state->context_variable)) &&
           module_add_steal(t, module, "filters", retain(state->filters)) &&
           module_add_steal(t, module, "_onceregistry", retain(state->once_registry)) &&
           module_add_steal(t, module, "_defaultaction", retain(state->default_action));
}

MODULE(_warnings, .doc = "The filtering of warnings.", .fill = fill_warnings,
       .functions = METHODS(&warnings_warn_method, &warnings_warn_explicit_method,
                            &warnings_acquire_lock_method, &warnings_release_lock_method,
                            &warnings_filters_mutated_method));
