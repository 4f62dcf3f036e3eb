// The `_csv` module: its functions, and the dialects that have names.
#include "modules/csv/csv.h"

extern const ModuleDefinition _csv_module;
CsvState *csv_state(Thread *t) { return module_state(t, &_csv_module); }

Value csv_dialect_named(Thread *t, Value name) {
    Value dialect = dict_peek(t, csv_state(t)->dialects, name);
    return dialect || error_pending(t) ? retain(dialect) : raise_csv_error(t, "unknown dialect");
}

// `rest` holds the base dialect, if there is one, and is followed by the values of the keywords.
static Value make_dialect(Thread *t, const char *name, Rest rest, Keywords options) {
    if (!check_arguments(t, name, rest.count + 1, VALUE_EMPTY, 1, 2)) return VALUE_ERROR;
    return call(t, as_value(&csv_dialect_type), rest.count ? rest.items : options.values, rest.count,
                options.names);
}

FUNCTION(csv_reader, "reader", "An iterator over the records in lines of text.", POS(Value, iterable),
         REST(dialect), KEYWORDS(fmtparams)) {
    OWNED Value lines = get_iterator(t, iterable);
    OWNED Value options = lines ? make_dialect(t, "reader", dialect, fmtparams) : VALUE_ERROR;
    return options ? csv_reader_new(t, lines, options) : VALUE_ERROR;
}

FUNCTION(csv_writer, "writer", "An object that writes records to a file.", POS(Value, fileobj), REST(dialect),
         KEYWORDS(fmtparams)) {
    OWNED Value write = VALUE_EMPTY;
    if (find_attribute(t, fileobj, NAME(write), &write) < 0) return VALUE_ERROR;
    if (!write || !is_callable(write)) return raise_type_error(t, "argument 1 must have a \"write\" method");
    OWNED Value options = make_dialect(t, "writer", dialect, fmtparams);
    return options ? csv_writer_new(t, write, options) : VALUE_ERROR;
}

FUNCTION(register_dialect, "register_dialect", "Give a name to a dialect.", POS(Value, name), REST(dialect),
         KEYWORDS(fmtparams)) {
    if (!is_str(name)) return raise_type_error(t, "dialect name must be a string");
    return none_if(dict_set_steal(t, csv_state(t)->dialects, name,
                                  make_dialect(t, "register_dialect", dialect, fmtparams)));
}

FUNCTION(unregister_dialect, "unregister_dialect", "Forget the dialect of that name.", ARG(Value, name)) {
    int status = dict_remove(t, csv_state(t)->dialects, name, NULL);
    return status == 0 ? raise_csv_error(t, "unknown dialect") : none_if(status > 0);
}

FUNCTION(get_dialect, "get_dialect", "The dialect of that name.", ARG(Value, name)) {
    return csv_dialect_named(t, name);
}
FUNCTION(list_dialects, "list_dialects", "The names of the dialects.") {
    return mapping_keys(t, csv_state(t)->dialects);
}

FUNCTION(field_size_limit, "field_size_limit", "Return how long a field may be, and perhaps change that.",
         ARG_OR(Value, new_limit, VALUE_EMPTY)) {
    ptrdiff_t old = csv_state(t)->field_limit, limit = old;
    if (new_limit && !is_exact_int(new_limit)) return raise_type_error(t, "limit must be an integer");
    if (new_limit && !convert_size_slowly(t, new_limit, &limit)) return VALUE_ERROR;
    csv_state(t)->field_limit = limit;
    return int_from_int64(t, old);
}

static bool fill_csv(Thread *t, Value module) {
    static const IntConstant quotings[] = {INT_CONSTANT(QUOTE_MINIMAL),    INT_CONSTANT(QUOTE_ALL),
                                           INT_CONSTANT(QUOTE_NONNUMERIC), INT_CONSTANT(QUOTE_NONE),
                                           INT_CONSTANT(QUOTE_STRINGS),    INT_CONSTANT(QUOTE_NOTNULL)};
    CsvState *state = csv_state(t);
    if (!state->error) {
        state->field_limit = 128 * 1024;
        state->error = exception_class_new(t, "_csv.Error", &exception_type, NULL);
    }
    if (state->error && !state->dialects) state->dialects = dict_new(t);
    return module_add_steal(t, module, "Error", retain(state->error)) &&
           module_add_steal(t, module, "_dialects", retain(state->dialects)) &&
           module_add_steal(t, module, "Reader", as_value(&csv_reader_type)) &&
           module_add_steal(t, module, "Writer", as_value(&csv_writer_type)) &&
           module_add_ints(t, module, quotings, COUNT_OF(quotings));
}

MODULE(_csv, .doc = "Reading and writing CSV.",
       .functions = METHODS(&csv_reader_method, &csv_writer_method, &register_dialect_method,
                            &unregister_dialect_method, &get_dialect_method, &list_dialects_method,
                            &field_size_limit_method),
       .types = TYPES(&csv_dialect_type), .fill = fill_csv, .state_size = sizeof(CsvState),
       .state_fields = FIELDS(CsvState, error, dialects));
