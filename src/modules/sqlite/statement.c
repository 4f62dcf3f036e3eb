// Compiled statements, their cache, and binding their parameters.
#if __has_include(<sqlite3.h>)
#include <strings.h>

#include "modules/sqlite/sqlite.h"

static void finalize_handle(void *handle) { sqlite.sqlite3_finalize(handle); }

static void statement_clear(Value self) {
    if (as_statement(self)->resource) resource_release(vm_of(as_object(self)), as_statement(self)->resource);
    as_statement(self)->resource = 0;
}

static const Type statement_type = {
    STATIC_TYPE(statement_type, "sqlite3.Statement"),
    .size = sizeof(Statement),
    .fields = FIELDS(Statement, description, description),
    .clear = statement_clear,
};

static const char *skip_blanks_and_comments(const char *at) {
    for (;;) {
        at += strspn(at, " \t\f\n\r");
        bool is_line = strncmp(at, "--", 2) == 0;
        if (!is_line && strncmp(at, "/*", 2) != 0) return at;
        const char *end = strstr(at + 2, is_line ? "\n" : "*/");
        at = end ? end + (is_line ? 1 : 2) : at + strlen(at);
    }
}

static bool changes_rows(const char *sql) {
    static const char *const verbs[] = {"insert", "update", "delete", "replace"};
    sql = skip_blanks_and_comments(sql);
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (strncasecmp(sql, verbs[i], strlen(verbs[i])) == 0) return true;
    }
    return false;
}

bool check_encodable(Thread *t, Value text) {
    return !(as_str(text)->state & STR_HAS_SURROGATES) || succeeded(str_encode(t, text, NULL, NULL));
}

static Value compile(Thread *t, const Database *database, Value sql) {
    if (!check_encodable(t, sql)) return VALUE_ERROR;
    if (str_size(sql) > (size_t)sqlite.sqlite3_limit(database->db, SQLITE_LIMIT_SQL_LENGTH, -1))
        return raise_database(t, DATA_ERROR, "query string is too large");
    if (strlen(str_text(sql)) != str_size(sql))
        return raise_database(t, PROGRAMMING_ERROR, "the query contains a null character");
    Statement *statement = object_new(t, &statement_type, 0);
    OWNED Value result = as_value(statement);
    const char *rest;
    if (!statement) return VALUE_ERROR;
    if (sqlite.sqlite3_prepare_v2(database->db, str_text(sql), (int)str_size(sql) + 1, &statement->handle,
                                  &rest) != SQLITE_OK)
        return raise_sqlite(t, database->db);
    if (statement->handle && !(statement->resource = resource_add(t, statement->handle, finalize_handle)))
        return VALUE_ERROR;
    if (*skip_blanks_and_comments(rest))
        return raise_database(t, PROGRAMMING_ERROR, "You can only execute one statement at a time.");
    statement->changes_rows = changes_rows(str_text(sql));
    return error_pending(t) ? VALUE_ERROR : take(&result);
}

Value statement_for(Thread *t, Database *database, Value sql) {
    const Value *cached = is_exact_str(sql) ? dict_place_of_name(database->statements, sql) : NULL;
    if (cached && !as_statement(*cached)->is_in_use) return retain(*cached);
    OWNED Value statement = compile(t, database, sql);
    if (!statement || cached || !is_exact_str(sql) || database->cache_size <= 0) return take(&statement);
    DictCursor oldest = {0};
    if (dict_length(database->statements) >= (size_t)database->cache_size &&
        dict_next(database->statements, &oldest))
        dict_remove(t, database->statements, oldest.key, NULL);
    return dict_set(t, database->statements, sql, statement) ? take(&statement) : VALUE_ERROR;
}

// ---- Parameters

// Stores the answer of `owner.name(argument)`, unless there is no such method or it declines.
static bool ask_to_adapt(Thread *t, Value owner, Value name, Value argument, Value *result) {
    OWNED Value method = VALUE_EMPTY;
    if (find_attribute(t, owner, name, &method) > 0 && (*result = CALL(t, method, argument)) == VALUE_NONE)
        *result = VALUE_EMPTY;
    return !error_pending(t) || error_catch(t, &type_error_type);
}

Value sqlite_adapt(Thread *t, Value object, Value protocol, Value fallback) {
    OWNED Value key = TUPLE(t, as_value(type_of(object)), protocol);
    OWNED Value adapter = key ? retain(dict_peek(t, sqlite_state(t)->adapters, key)) : VALUE_ERROR;
    if (adapter || error_pending(t)) return adapter ? CALL(t, adapter, object) : VALUE_ERROR;
    Value result = VALUE_EMPTY;
    if (!ask_to_adapt(t, protocol, NAME(__adapt__), object, &result) ||
        (!result && !ask_to_adapt(t, object, NAME(__conform__), protocol, &result)))
        return VALUE_ERROR;
    return result     ? result
           : fallback ? retain(fallback)
                      : raise_database(t, PROGRAMMING_ERROR, "can't adapt");
}

static bool bind_value(Thread *t, sqlite3_stmt *handle, int index, Value given, bool is_lasting,
                       bool adapts_all) {
    bool is_plain =
        !is_pointer(given) || given == VALUE_NONE || is_exact_str(given) || is_exactly(given, &bytes_type);
    OWNED Value value = is_plain && !adapts_all
                            ? retain(given)
                            : sqlite_adapt(t, given, as_value(&prepare_protocol_type), given);
    sqlite3_destructor_type keeping = is_lasting && value == given ? SQLITE_STATIC : SQLITE_TRANSIENT;
    int outcome;
    int64_t number;
    if (!value) return false;
    if (is_int(value)) {
        if (!int_fits_int64(value, &number))
            return raise_overflow_error(t, "Python int too large to convert to SQLite INTEGER");
        outcome = sqlite.sqlite3_bind_int64(handle, index, number);
    } else if (is_str(value)) {
        if (!check_encodable(t, value)) return false;
        outcome =
            sqlite.sqlite3_bind_text64(handle, index, str_text(value), str_size(value), keeping, SQLITE_UTF8);
    } else if (is_float(value) || value == VALUE_NONE) {
        outcome = value == VALUE_NONE ? sqlite.sqlite3_bind_null(handle, index)
                                      : sqlite.sqlite3_bind_double(handle, index, float_value(value));
    } else {
        SCOPED_VIEW BufferView view = {0};
        if (!has_buffer(value))
            return raise_database(t, PROGRAMMING_ERROR,
                                  "Error binding parameter %d: type '%T' is not supported", index, value);
        if (!buffer_view_get(t, value, &view, BUFFER_SIMPLE)) return false;
        outcome = sqlite.sqlite3_bind_blob64(handle, index, view.size ? view.data : "", view.size,
                                             SQLITE_TRANSIENT);
    }
    return outcome == SQLITE_OK || raise_sqlite(t, sqlite.sqlite3_db_handle(handle));
}

static Value parameter_by_name(Thread *t, Value mapping, int index, const char *name) {
    if (!name)
        return raise_database(t, PROGRAMMING_ERROR,
                              "Binding %d has no name, but you supplied a dictionary (which has only names).",
                              index);
    OWNED Value key = str_from_c(t, name + 1);
    Value value = VALUE_EMPTY;
    return key && find_item(t, mapping, key, &value) == 0
               ? raise_database(t, PROGRAMMING_ERROR, "You did not supply a value for binding parameter :%S.",
                                key)
               : value;
}

static Value parameter_by_position(Thread *t, Value sequence, int index, const char *name) {
    if (name && name[0] != '?')
        return raise_database(t, PROGRAMMING_ERROR,
                              "Binding %d ('%s') is a named parameter, but you supplied a sequence which "
                              "requires nameless (qmark) placeholders.",
                              index, name);
    return is_exact_tuple(sequence) ? retain(tuple_peek(sequence, (size_t)index - 1))
                                    : get_item(t, sequence, small_int(index - 1));
}

bool statement_bind(Thread *t, const Statement *statement, Value parameters) {
    int count = sqlite.sqlite3_bind_parameter_count(statement->handle);
    bool is_named = is_dict(parameters), adapts_all = sqlite_state(t)->adapts_plain_types;
    if (!is_named && !is_sequence(parameters))
        return raise_database(t, PROGRAMMING_ERROR, "parameters are of unsupported type");
    ptrdiff_t given = is_named ? count : object_length(t, parameters);
    if (given != count)
        return given >= 0 && raise_database(t, PROGRAMMING_ERROR,
                                            "Incorrect number of bindings supplied. The current statement "
                                            "uses %d, and there are %zd supplied.",
                                            count, given);
    for (int index = 1; index <= count; index++) {
        OWNED Value value = (is_named ? parameter_by_name : parameter_by_position)(
            t, parameters, index, sqlite.sqlite3_bind_parameter_name(statement->handle, index));
        if (!value || !bind_value(t, statement->handle, index, value, is_exact_tuple(parameters), adapts_all))
            return false;
    }
    return true;
}
#endif
