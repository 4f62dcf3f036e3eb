// Warnings: who is to blame, what the filters say, and whether it has been said before.
//
// An ignored warning runs no Python code. Showing one goes through `warnings` if that is imported.
#include "vm/reports/warnings.h"

#include "types/builtin_types.h"
#include "vm/frame.h"

enum { FILTER_ACTION, FILTER_MESSAGE, FILTER_CATEGORY, FILTER_MODULE, FILTER_LINE, FILTER_LENGTH };

static bool add_filter(Thread *t, Value filters, Value action, const Type *category, Value module) {
    return list_append_steal(t, filters,
                             TUPLE(t, action, VALUE_NONE, as_value(category), module, SMALL_INT(0)));
}

Warnings *warnings_of(Thread *t) {
    VMExtra *extra = t->vm->extra;
    if (extra->warnings) return extra->warnings;
    OWNED Value filters = list_new(t);
    OWNED Value registry = filters ? dict_new(t) : VALUE_ERROR;
    if (!registry || !add_filter(t, filters, NAME(default), &deprecation_warning_type, NAME(__main__)))
        return NULL;
    const Type *const ignored[] = {&deprecation_warning_type, &pending_deprecation_warning_type,
                                   &import_warning_type, &resource_warning_type};
    for (size_t i = 0; i < COUNT_OF(ignored); i++) {
        if (!add_filter(t, filters, NAME(ignore), ignored[i], VALUE_NONE)) return NULL;
    }
    extra->warnings = memory_allocate(t, sizeof(Warnings));
    if (extra->warnings)
        *extra->warnings = (Warnings){
            .filters = take(&filters), .once_registry = take(&registry), .default_action = NAME(default)};
    return extra->warnings;
}

void warnings_finish(Thread *t) {
    SCOPED_MEMORY Warnings *state = t->vm->extra->warnings;
    t->vm->extra->warnings = NULL;
    if (!state) return;
    release(state->filters);
    release(state->once_registry);
    release(state->default_action);
    release(state->context_variable);
}

// As `find_attribute`, in the `warnings` module if that is imported.
static int find_in_module(Thread *t, Value name, Value *result) {
    OWNED Value module =
        t->vm->modules ? retain(dict_peek_name(t->vm->modules, NAME(warnings))) : VALUE_EMPTY;
    *result = VALUE_EMPTY;
    return module ? find_attribute(t, module, name, result) : 0;
}

// Brings a field of Warnings up to date, and returns it.
static Value setting(Thread *t, Value *field, Value name, const Type *type) {
    OWNED Value value = VALUE_EMPTY;
    if (find_in_module(t, name, &value) < 0) return VALUE_ERROR;
    if (!value) return retain(*field);
    if (!is_instance(value, type)) {
        if (type == &list_type) return raise_value_error(t, "_warnings.filters must be a list");
        return raise_type_error(t, "_warnings.%S must be a %s, not '%T'", name,
                                type == &str_type ? "string" : type->name, value);
    }
    replace(field, value);
    return take(&value);
}

// ---- Filters

static Value current_filters(Thread *t, Warnings *state) {
    OWNED Value context =
        state->context_variable ? CALL_METHOD(t, state->context_variable, NAME(get), VALUE_NONE) : VALUE_NONE;
    if (!context) return VALUE_ERROR;
    if (context == VALUE_NONE) return setting(t, &state->filters, NAME(filters), &list_type);
    OWNED Value filters = get_attribute(t, context, NAME(_filters));
    if (filters && !is_list(filters))
        return raise_value_error(t, "_filters of warnings._warnings_context must be a list");
    return take(&filters);
}

static int pattern_matches(Thread *t, Value pattern, Value text) {
    if (pattern == VALUE_NONE) return 1;
    return is_exact_str(pattern) ? equals(t, pattern, text)
                                 : is_true_steal(t, CALL_METHOD(t, pattern, NAME(match), text));
}

static int filter_matches(Thread *t, const Value *filter, const Warning *warning, Value text) {
    if (!is_str(filter[FILTER_ACTION])) {
        raise_type_error(t, "action must be a string, not '%T'", filter[FILTER_ACTION]);
        return -1;
    }
    int matches = pattern_matches(t, filter[FILTER_MESSAGE], text);
    if (matches > 0) matches = pattern_matches(t, filter[FILTER_MODULE], warning->module);
    if (matches > 0) matches = object_is_subclass(t, warning->category, filter[FILTER_CATEGORY]);
    if (matches <= 0) return matches;
    int64_t line;
    return index_to_int64(t, filter[FILTER_LINE], &line) ? !line || line == warning->line : -1;
}

// `*chosen` receives the filter that decided, if one did.
static Value choose_action(Thread *t, Warnings *state, const Warning *warning, Value text, Value *chosen) {
    OWNED Value filters = current_filters(t, state);
    if (!filters) return VALUE_ERROR;
    for (size_t i = 0; i < list_length(filters); i++) {
        OWNED Value filter = retain(list_peek(filters, i));
        if (!is_tuple(filter) || tuple_length(filter) != FILTER_LENGTH) {
            return raise_value_error(t, "warnings.filters item %zu isn't a 5-tuple", i);
        }
        int matches = poll_step(t) ? filter_matches(t, tuple_items(filter), warning, text) : -1;
        if (matches < 0) return VALUE_ERROR;
        if (!matches) continue;
        *chosen = take(&filter);
        return retain(tuple_peek(*chosen, FILTER_ACTION));
    }
    return setting(t, &state->default_action, NAME(defaultaction), &str_type);
}

// ---- Registries. What one remembers holds only while the filters stay the same.

static int was_issued(Thread *t, const Warnings *state, Value registry, Value key) {
    Value version = small_int(state->filters_version);
    if (dict_peek_name(registry, NAME(version)) != version) {
        dict_clear(registry);
        return dict_set(t, registry, NAME(version), version) ? 0 : -1;
    }
    OWNED Value mark = retain(dict_peek(t, registry, key));
    return mark ? is_true(t, mark) : -error_pending(t);
}

// Returns whether it is the first time.
static int record_steal(Thread *t, const Warnings *state, Value registry, Value key) {
    OWNED Value held = key;
    int seen = key ? was_issued(t, state, registry, key) : -1;
    if (seen) return seen < 0 ? -1 : 0;
    return dict_set(t, registry, key, VALUE_TRUE) ? 1 : -1;
}

// Whether to show it.
static int judge(Thread *t, Warnings *state, const Warning *warning, Value text) {
    Value registry = warning->registry;
    OWNED Value key = TUPLE(t, text, warning->category, small_int(warning->line));
    int seen = !key ? -1 : registry ? was_issued(t, state, registry, key) : 0;
    if (seen) return seen < 0 ? -1 : 0;
    OWNED Value filter = VALUE_EMPTY;
    OWNED Value action = choose_action(t, state, warning, text, &filter);
    if (!action) return -1;
    if (str_equals(action, NAME(ignore))) return 0;
    if (str_equals(action, NAME(always)) || str_equals(action, NAME(all))) return 1;
    if (str_equals(action, NAME(error))) {
        raise_exception_steal(t, retain(warning->message));
        return -1;
    }
    if (registry && !dict_set(t, registry, key, VALUE_TRUE)) return -1;
    if (str_equals(action, NAME(default))) return 1;
    if (str_equals(action, NAME(module))) {
        return registry ? record_steal(t, state, registry, TUPLE(t, text, warning->category, SMALL_INT(0)))
                        : 1;
    }
    if (str_equals(action, NAME(once))) {
        OWNED Value once =
            registry ? retain(registry) : setting(t, &state->once_registry, NAME(onceregistry), &dict_type);
        return once ? record_steal(t, state, once, TUPLE(t, text, warning->category)) : -1;
    }
    raise_runtime_error(t, "Unrecognized action (%R) in warnings.filters:\n %R", action,
                        filter ? filter : VALUE_NONE);
    return -1;
}

// ---- Showing

static bool show_plainly(Thread *t, const Warning *warning, Value text) {
    if (sys_peek(t, NAME(stderr)) == VALUE_NONE) return true;
    OWNED Value name = get_attribute(t, warning->category, NAME(__name__));
    if (!name) return false;
    print_to_stderr(t, "%S:%d: %S: %S\n", warning->filename, warning->line, name, text);
    OWNED Value line = warning->source_line ? retain(warning->source_line)
                                            : quoted_line(t, warning->filename, warning->line);
    OWNED Value stripped = line && line != VALUE_NONE ? call_method0(t, line, NAME(strip)) : VALUE_EMPTY;
    if (stripped) print_to_stderr(t, "  %S\n", stripped);
    error_clear(t);
    return true;
}

static bool show(Thread *t, const Warning *warning, Value text) {
    // Only the library says where the source object was allocated.
    if (warning->source && !t->vm->finalizing && !succeeded(import_module(t, "warnings")) &&
        !error_catch(t, &import_error_type))
        return false;
    OWNED Value function = VALUE_EMPTY;
    OWNED Value record_class = VALUE_EMPTY;
    int found = find_in_module(t, NAME(_showwarnmsg), &function);
    if (found <= 0 || (function == VALUE_NONE && t->vm->finalizing))
        return found >= 0 && show_plainly(t, warning, text);
    if (!is_callable(function))
        return raise_type_error(t, "warnings._showwarnmsg() must be set to a callable");
    found = find_in_module(t, NAME(WarningMessage), &record_class);
    if (found <= 0) return !found && raise_runtime_error(t, "unable to get warnings.WarningMessage");
    OWNED Value record = CALL(t, record_class, warning->message, warning->category, warning->filename,
                              small_int(warning->line), VALUE_NONE, VALUE_NONE,
                              warning->source ? warning->source : VALUE_NONE);
    return record && succeeded(CALL(t, function, record));
}

// ---- Issuing

static Value module_name_for(Thread *t, Value filename) {
    Span name = str_span(filename);
    if (!name.size) return str_from_c(t, "<unknown>");
    if (name.size >= 3 && memcmp(name.data + name.size - 3, ".py", 3) == 0) name.size -= 3;
    return str_from_span(t, name);
}

bool warning_issue(Thread *t, const Warning *warning) {
    if (warning->module == VALUE_NONE) return true;  // Its module has been finalised.
    Warning whole = *warning;
    if (whole.registry == VALUE_NONE) whole.registry = VALUE_EMPTY;
    if (whole.registry && !is_dict(whole.registry))
        return raise_type_error(t, "'registry' must be a dict or None");
    bool is_instance_given = is_instance(whole.message, &warning_type);
    OWNED Value category = retain(is_instance_given ? as_value(type_of(whole.message)) : whole.category);
    OWNED Value text = is_instance_given ? object_str(t, whole.message) : retain(whole.message);
    OWNED Value message = !text               ? VALUE_ERROR
                          : is_instance_given ? retain(whole.message)
                                              : CALL(t, category, text);
    OWNED Value module = !message       ? VALUE_ERROR
                         : whole.module ? retain(whole.module)
                                        : module_name_for(t, whole.filename);
    Warnings *state = module ? warnings_of(t) : NULL;
    if (!state) return false;
    if (!is_exception(message))
        return raise_type_error(t, "category must be a Warning subclass, not %R", category);
    whole.category = category;
    whole.message = message;
    whole.module = module;
    int is_shown = judge(t, state, &whole, text);
    return is_shown > 0 ? show(t, &whole, text) : !is_shown;
}

static bool is_import_machinery(const Frame *frame) {
    const char *filename = str_text(frame->code->filename);
    return strstr(filename, "importlib") && strstr(filename, "_bootstrap");
}

static bool is_skipped(const Frame *frame, Value prefixes) {
    Span filename = str_span(frame->code->filename);
    for (size_t i = 0; prefixes && i < tuple_length(prefixes); i++) {
        Span prefix = str_span(tuple_peek(prefixes, i));
        if (prefix.size <= filename.size && memcmp(prefix.data, filename.data, prefix.size) == 0) return true;
    }
    return is_import_machinery(frame);
}

static const Frame *frame_to_blame(Thread *t, ptrdiff_t level, Value skipped) {
    const Frame *frame = frame_at_depth(t, 0);
    bool skips = frame && !is_import_machinery(frame);
    while (frame && level-- > 1) {
        do frame = frame->previous;
        while (frame && skips && is_skipped(frame, skipped));
    }
    return frame;
}

bool warning_issue_from_stack(Thread *t, Warning warning, ptrdiff_t stack_level, Value skipped) {
    if (!check_not_quiet(t)) return false;
    const Frame *frame = frame_to_blame(t, stack_level, skipped);
    OWNED Value globals = retain(frame ? frame_globals_peek(frame) : t->vm->sys);
    if (!globals) return true;
    OWNED Value filename = frame ? retain(frame->code->filename) : str_from_c(t, "<sys>");
    warning.line = frame ? frame_line(frame) : 0;
    OWNED Value registry = retain(dict_peek_name(globals, NAME(__warningregistry__)));
    if (!filename) return false;
    if (!registry &&
        (!(registry = dict_new(t)) || !dict_set(t, globals, NAME(__warningregistry__), registry)))
        return false;
    Value name = dict_peek_name(globals, NAME(__name__));
    OWNED Value module =
        name && (name == VALUE_NONE || is_str(name)) ? retain(name) : str_from_c(t, "<string>");
    warning.filename = filename;
    warning.registry = registry;
    warning.module = module;
    return module && warning_issue(t, &warning);
}

static bool warn_formatted(Thread *t, const Type *category, int stack_level, Value source, const char *format,
                           va_list arguments) {
    OWNED Value message = str_vprintf(t, format, arguments);
    Warning warning = {.message = message, .category = as_value(category), .source = source};
    return message && warning_issue_from_stack(t, warning, stack_level, VALUE_EMPTY);
}

bool warn(Thread *t, const Type *category, int stack_level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bool goes_on = warn_formatted(t, category, stack_level, VALUE_EMPTY, format, arguments);
    va_end(arguments);
    return goes_on;
}

bool warn_about(Thread *t, const Type *category, Value source, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bool goes_on = warn_formatted(t, category, 1, source, format, arguments);
    va_end(arguments);
    // At exit, describing `source` may need a module that has been emptied. That is no fault of the
    // program's.
    if (goes_on || !t->vm->finalizing || error_matches(t, &warning_type)) return goes_on;
    return error_catch(t, &exception_type);
}

bool warn_at(Thread *t, const Type *category, Value message, Value filename, int line) {
    return warning_issue(
        t,
        &(Warning){.message = message, .category = as_value(category), .filename = filename, .line = line});
}
