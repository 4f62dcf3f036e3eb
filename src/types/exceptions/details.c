// The exceptions that add a few plain fields: StopIteration, SystemExit, NameError, AttributeError,
// ImportError and SyntaxError. KeyError adds only its text.
#include "types/exceptions/families.h"

Value key_error_str(Thread *t, Value self) {
    OWNED Value args = retain(as_exception(self)->args);
    return tuple_length(args) == 1 ? object_repr(t, tuple_peek(args, 0)) : exception_str(t, self);
}

METHOD(stop_iteration_init, "StopIteration", "", REST(args), KEYWORDS(keywords)) {
    if (!exception_initialize(t, self, args, keywords)) return VALUE_ERROR;
    replace(&((ValueException *)self)->value, args.count ? args.items[0] : VALUE_EMPTY);
    return VALUE_NONE;
}

Value error_take_stop_value(Thread *t) {
    if (!error_pending(t)) return VALUE_NONE;
    if (!error_matches(t, &stop_iteration_type)) return VALUE_ERROR;
    OWNED Value stop = error_take(t);
    return retain_or_none(((ValueException *)stop)->value);
}

METHOD(system_exit_init, "SystemExit", "", REST(args), KEYWORDS(keywords)) {
    if (!exception_initialize(t, self, args, keywords)) return VALUE_ERROR;
    if (args.count) {
        replace(&((ValueException *)self)->value, args.count == 1 ? args.items[0] : as_exception(self)->args);
    }
    return VALUE_NONE;
}

// ---- NameError and AttributeError

METHOD(name_error_init, "NameError", "", REST(args), KEY_OR(Value, name, VALUE_EMPTY)) {
    replace(&((NameError *)self)->name, name);
    return none_if(exception_set_args(t, self, args.items, args.count));
}

Value raise_name_error(Thread *t, const Type *type, const char *format, Value name) {
    raise_error(t, type, format, name);
    if (error_matches(t, &name_error_type)) replace(&((NameError *)t->exception)->name, name);
    return VALUE_ERROR;
}

METHOD(attribute_error_init, "AttributeError", "", REST(args), KEY_OR(Value, name, VALUE_EMPTY),
       KEY_OR(Value, obj, VALUE_EMPTY)) {
    replace(&((AttributeError *)self)->name, name);
    replace(&((AttributeError *)self)->object, obj);
    return none_if(exception_set_args(t, self, args.items, args.count));
}

Value raise_missing_attribute(Thread *t, Value object, Value name) {
    raise_attribute_error(t, "'%s' object has no attribute '%S'", type_of(object)->name, name);
    if (error_matches(t, &attribute_error_type)) {
        replace(&((AttributeError *)t->exception)->name, name);
        replace(&((AttributeError *)t->exception)->object, object);
    }
    return VALUE_ERROR;
}

static bool add_if_set(Thread *t, Value state, Value name, Value value) {
    return !value || dict_set(t, state, name, value);
}

// `obj` is left out, since it often cannot be pickled.
METHOD(attribute_error_get_state, "__getstate__", "Return the attributes to pickle.") {
    OWNED Value state = exception_state(t, self);
    bool made = state && add_if_set(t, state, NAME(name), ((AttributeError *)self)->name) &&
                add_if_set(t, state, NAME(args), as_exception(self)->args);
    return made ? take(&state) : VALUE_ERROR;
}

METHOD(attribute_error_reduce, "__reduce__", "Return the class, the arguments and any attributes.") {
    OWNED Value state = attribute_error_get_state_body(t, self);
    return state ? exception_reduction(t, self, as_exception(self)->args, state) : VALUE_ERROR;
}

// ---- ImportError

METHOD(import_error_init, "ImportError", "", REST(args), KEY_OR(Value, name, VALUE_EMPTY),
       KEY_OR(Value, path, VALUE_EMPTY), KEY_OR(Value, name_from, VALUE_EMPTY)) {
    ImportError *error = (ImportError *)self;
    replace(&error->name, name);
    replace(&error->path, path);
    replace(&error->name_from, name_from);
    replace(&error->message, args.count == 1 ? args.items[0] : VALUE_EMPTY);
    return none_if(exception_set_args(t, self, args.items, args.count));
}

Value import_error_str(Thread *t, Value self) {
    Value message = ((ImportError *)self)->message;
    return message && is_exact_str(message) ? retain(message) : exception_str(t, self);
}

METHOD(import_error_reduce, "__reduce__", "Return the class, the arguments and any attributes.") {
    const ImportError *error = (ImportError *)self;
    OWNED Value state = exception_state(t, self);
    bool made = state && add_if_set(t, state, NAME(name), error->name) &&
                add_if_set(t, state, NAME(path), error->path) &&
                add_if_set(t, state, NAME(name_from), error->name_from);
    if (!made) return VALUE_ERROR;
    return exception_reduction(t, self, error->base.args, dict_length(state) ? state : VALUE_EMPTY);
}

Value raise_import_error(Thread *t, const Type *type, Value message, Value name, Value path) {
    if (!message) return VALUE_ERROR;
    raise_with(t, type, message);
    if (error_matches(t, &import_error_type)) {
        replace(&((ImportError *)t->exception)->name, name);
        replace(&((ImportError *)t->exception)->path, path);
    }
    return VALUE_ERROR;
}

// ---- SyntaxError

METHOD(syntax_error_init, "SyntaxError", "", REST(args), KEYWORDS(keywords)) {
    SyntaxError *error = (SyntaxError *)self;
    if (!exception_initialize(t, self, args, keywords)) return VALUE_ERROR;
    if (args.count >= 1) replace(&error->message, args.items[0]);
    if (args.count != 2) return VALUE_NONE;

    enum { FEWEST = 4, MOST = 7 };
    OWNED Value details = tuple_from_iterable(t, args.items[1]);
    if (!details) return VALUE_ERROR;
    size_t count = tuple_length(details);
    if (count < FEWEST || count > MOST) {
        return raise_type_error(t, "function takes at %s %d arguments (%zu given)",
                                count < FEWEST ? "least" : "most", count < FEWEST ? FEWEST : MOST, count);
    }
    Value *fields = &error->filename;
    for (size_t i = 0; i < MOST; i++) replace(&fields[i], i < count ? tuple_peek(details, i) : VALUE_EMPTY);
    if (count == FEWEST + 1)
        return raise_type_error(t, "end_offset must be provided when end_lineno is provided");
    return VALUE_NONE;
}

static Value base_name(Thread *t, Value path) {
    const char *slash = memrchr(str_text(path), '/', str_size(path));
    size_t start = slash ? (size_t)(slash + 1 - str_text(path)) : 0;
    return str_from_span(t, (Span){str_text(path) + start, str_size(path) - start});
}

Value syntax_error_str(Thread *t, Value self) {
    const SyntaxError *error = (SyntaxError *)self;
    OWNED Value message = retain_or_none(error->message);
    OWNED Value line = error->line && is_exact_int(error->line) ? retain(error->line) : VALUE_EMPTY;
    if (!error->filename || !is_str(error->filename)) {
        return line ? str_printf(t, "%S (line %S)", message, line) : object_str(t, message);
    }
    OWNED Value file = base_name(t, error->filename);
    if (!file) return VALUE_ERROR;
    return line ? str_printf(t, "%S (%S, line %S)", message, file, line)
                : str_printf(t, "%S (%S)", message, file);
}
