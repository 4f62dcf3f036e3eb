// `sqlite3.Cursor`. While it has a statement, that stands on a row which is yet to be fetched.
#if __has_include(<sqlite3.h>)
#include "modules/sqlite/sqlite.h"

typedef struct Cursor {
    Object header;
    Value database, statement, parameters, description, converters, row_factory, last_row_id;
    int64_t row_count;
    uint32_t array_size;
    bool is_closed, is_busy;
} Cursor;

static Cursor *as_cursor(Value v) { return (Cursor *)v; }
Value cursor_description_peek(Value cursor) { return as_cursor(cursor)->description; }
void cursor_set_row_factory(Value cursor, Value factory) {
    replace(&as_cursor(cursor)->row_factory, factory);
}

static void drop_statement(Value self) {
    OWNED Value parameters = take(&as_cursor(self)->parameters);
    OWNED Value statement = take(&as_cursor(self)->statement);
    if (!statement) return;
    if (as_statement(statement)->resource) sqlite.sqlite3_reset(as_statement(statement)->handle);
    as_statement(statement)->is_in_use = false;
}

static bool check_idle(Thread *t, const Cursor *cursor) {
    return !cursor->is_busy || raise_database(t, PROGRAMMING_ERROR, "Recursive use of cursors not allowed.");
}

typedef struct Use {
    Cursor *cursor;
    Database *database;  // NULL if it may not be used.
} Use;

static Use use_start(Thread *t, Value self) {
    Cursor *cursor = as_cursor(self);
    if (!cursor->database || cursor->is_closed) {
        raise_database(
            t, PROGRAMMING_ERROR,
            cursor->database ? "Cannot operate on a closed cursor." : "Base Cursor.__init__ not called.");
        return (Use){0};
    }
    if (!check_idle(t, cursor)) return (Use){0};
    cursor->is_busy = true;
    return (Use){cursor, database_enter(t, cursor->database)};
}

static void use_end(Use *use) {
    if (use->cursor) use->cursor->is_busy = false;
    database_leave(&use->database);
}

#define USE(name, t, self) \
    METERED(t);            \
    __attribute__((cleanup(use_end))) Use name = use_start(t, self)

// ---- Columns

static Value converter_named(Thread *t, Span name) {
    OWNED Value text = str_decode(t, name, NULL, "replace");
    OWNED Value key = text ? call_method0(t, text, NAME(upper)) : VALUE_ERROR;
    return key ? retain(dict_peek(t, sqlite_state(t)->converters, key)) : VALUE_ERROR;
}

static Value column_converter(Thread *t, int detect_types, sqlite3_stmt *handle, int column) {
    const char *name = detect_types & PARSE_COLNAMES ? sqlite.sqlite3_column_name(handle, column) : NULL;
    const char *opening = name ? strchr(name, '[') : NULL, *closing = opening ? strchr(opening, ']') : NULL;
    Value converter =
        closing ? converter_named(t, (Span){opening + 1, (size_t)(closing - opening - 1)}) : VALUE_EMPTY;
    const char *declared = !converter && !error_pending(t) && (detect_types & PARSE_DECLTYPES)
                               ? sqlite.sqlite3_column_decltype(handle, column)
                               : NULL;
    if (declared) converter = converter_named(t, (Span){declared, strcspn(declared, " (")});
    return converter ? converter : none_if(!error_pending(t));
}

static Value column_description(Thread *t, int detect_types, sqlite3_stmt *handle, int column) {
    const char *name = sqlite.sqlite3_column_name(handle, column);
    if (!name) return raise_memory_error(t);
    size_t size = strcspn(name, detect_types & PARSE_COLNAMES ? "[" : "");
    if (name[size] && size && name[size - 1] == ' ') size--;
    return TUPLE_STEAL(t, str_decode(t, (Span){name, size}, NULL, NULL), VALUE_NONE, VALUE_NONE, VALUE_NONE,
                       VALUE_NONE, VALUE_NONE, VALUE_NONE);
}

static Value for_each_column(Thread *t, int detect_types, sqlite3_stmt *handle,
                             Value (*function)(Thread *, int, sqlite3_stmt *, int)) {
    OWNED Value all = tuple_new(t, (size_t)sqlite.sqlite3_column_count(handle));
    for (size_t i = 0; all && i < tuple_length(all); i++) {
        if (!(tuple_items(all)[i] = function(t, detect_types, handle, (int)i))) return VALUE_ERROR;
    }
    return take(&all);
}

static bool describe_columns(Thread *t, const Use *use, Statement *statement) {
    int detect_types = use->database->detect_types;
    if (!sqlite.sqlite3_column_count(statement->handle)) return true;
    int compilations = sqlite.sqlite3_stmt_status(statement->handle, SQLITE_STMTSTATUS_REPREPARE, false);
    if (!statement->description || statement->compilations != compilations)
        replace_steal(&statement->description,
                      for_each_column(t, detect_types, statement->handle, column_description));
    statement->compilations = compilations;
    replace(&use->cursor->description, statement->description);
    replace_steal(&use->cursor->converters,
                  detect_types && statement->description
                      ? for_each_column(t, detect_types, statement->handle, column_converter)
                      : VALUE_EMPTY);
    return !error_pending(t);
}

static Value call_with_bytes(Thread *t, Value function, Span bytes) {
    OWNED Value held = retain(function);
    OWNED Value argument = bytes_from_span(t, bytes);
    return argument ? CALL(t, function, argument) : VALUE_ERROR;
}

static Value column_value(Thread *t, const Use *use, sqlite3_stmt *handle, int column) {
    Value converter =
        use->cursor->converters ? tuple_peek(use->cursor->converters, (size_t)column) : VALUE_NONE;
    sqlite3_value *value = sqlite.sqlite3_column_value(handle, column);
    int kind = sqlite.sqlite3_value_type(value);
    if (kind == SQLITE_NULL) return VALUE_NONE;
    if (converter == VALUE_NONE && kind == SQLITE_INTEGER)
        return int_from_int64(t, sqlite.sqlite3_value_int64(value));
    if (converter == VALUE_NONE && kind == SQLITE_FLOAT)
        return float_new(t, sqlite.sqlite3_value_double(value));
    const char *data = kind == SQLITE_BLOB ? sqlite.sqlite3_value_blob(value)
                                           : (const void *)sqlite.sqlite3_value_text(value);
    Span bytes = {data ? data : "", (size_t)sqlite.sqlite3_value_bytes(value)};
    if (!data && (bytes.size || kind != SQLITE_BLOB)) return raise_memory_error(t);
    if (converter != VALUE_NONE) return bytes.size ? call_with_bytes(t, converter, bytes) : VALUE_NONE;
    if (kind == SQLITE_BLOB) return bytes_from_span(t, bytes);
    Value factory = use->database->text_factory;
    if (factory != as_value(&str_type)) return call_with_bytes(t, factory ? factory : VALUE_NONE, bytes);
    Value text = str_decode(t, bytes, NULL, NULL);
    if (text || !error_catch(t, &unicode_decode_error_type)) return text;
    OWNED Value shown = str_decode(t, bytes, "ascii", "replace");
    return shown
               ? raise_database(t, OPERATIONAL_ERROR, "Could not decode to UTF-8 column '%S' with text '%S'",
                                tuple_peek(tuple_peek(use->cursor->description, (size_t)column), 0), shown)
               : VALUE_ERROR;
}

// ---- Running

// Returns SQLITE_ROW or SQLITE_DONE, or 0 on failure.
static int step(Thread *t, const Use *use) {
    const Statement *statement = as_statement(use->cursor->statement);
    int outcome = statement->handle ? sqlite.sqlite3_step(statement->handle) : SQLITE_DONE;
    if (error_pending(t) || (outcome != SQLITE_ROW && outcome != SQLITE_DONE))
        return (int)raise_sqlite(t, use->database->db);
    if (outcome == SQLITE_DONE && statement->changes_rows)
        use->cursor->row_count += sqlite.sqlite3_changes(use->database->db);
    return outcome;
}

static bool begin_if_needed(Thread *t, const Database *database) {
    if (database->autocommit != AUTOCOMMIT_LEGACY || !database->isolation_level || in_transaction(database))
        return true;
    OWNED Value sql = str_printf(t, "BEGIN %S", database->isolation_level);
    return sql && database_run(t, database, str_text(sql));
}

static bool load_statement(Thread *t, const Use *use, Value sql, bool is_repeated) {
    Cursor *cursor = use->cursor;
    clear(&cursor->description);
    drop_statement(as_value(cursor));
    if (!(cursor->statement = statement_for(t, use->database, sql))) return false;
    Statement *statement = as_statement(cursor->statement);
    statement->is_in_use = true;
    cursor->row_count = statement->changes_rows ? 0 : -1;
    if (is_repeated && sqlite.sqlite3_stmt_readonly(statement->handle))
        return raise_database(t, PROGRAMMING_ERROR, "executemany() can only execute DML statements.");
    return !statement->changes_rows || begin_if_needed(t, use->database);
}

static int run_with(Thread *t, const Use *use, Value parameters) {
    Statement *statement = as_statement(use->cursor->statement);
    replace(&use->cursor->parameters, parameters);
    if (!statement_bind(t, statement, parameters)) return 0;
    if (!use->database->is_open)
        return (int)raise_database(t, PROGRAMMING_ERROR, "Cannot operate on a closed database.");
    int outcome = step(t, use);
    return outcome && describe_columns(t, use, statement) ? outcome : 0;
}

static Value finish_execution(Value self, int outcome) {
    if (outcome != SQLITE_ROW) drop_statement(self);
    if (!outcome) as_cursor(self)->row_count = -1;
    return outcome ? retain(self) : VALUE_ERROR;
}

METHOD(cursor_execute, "execute", "Run one statement.", POS(Str, sql),
       POS_OR(Value, parameters, EMPTY_TUPLE)) {
    USE(use, t, self);
    if (!use.database) return VALUE_ERROR;
    int outcome = load_statement(t, &use, sql, false) ? run_with(t, &use, parameters) : 0;
    if (outcome)
        replace_steal(&use.cursor->last_row_id,
                      int_from_int64(t, sqlite.sqlite3_last_insert_rowid(use.database->db)));
    return finish_execution(self, error_pending(t) ? 0 : outcome);
}

METHOD(cursor_executemany, "executemany", "Run one statement for each set of parameters.", POS(Str, sql),
       POS(Value, seq_of_parameters)) {
    USE(use, t, self);
    if (!use.database) return VALUE_ERROR;
    ITERATION(each, t, seq_of_parameters);
    for (bool is_sound = !error_pending(t) && load_statement(t, &use, sql, true);
         is_sound && iteration_next(t, &each);) {
        int outcome = run_with(t, &use, each.item);
        while (outcome == SQLITE_ROW) outcome = step(t, &use);
        if ((is_sound = outcome)) sqlite.sqlite3_reset(as_statement(use.cursor->statement)->handle);
    }
    return finish_execution(self, error_pending(t) ? 0 : SQLITE_DONE);
}

METHOD(cursor_executescript, "executescript", "Run several statements.", POS(Text, sql_script)) {
    USE(use, t, self);
    if (!use.database) return VALUE_ERROR;
    if (strlen(sql_script) > (size_t)sqlite.sqlite3_limit(use.database->db, SQLITE_LIMIT_SQL_LENGTH, -1))
        return raise_database(t, DATA_ERROR, "query string is too large");
    bool must_commit = use.database->autocommit == AUTOCOMMIT_LEGACY && in_transaction(use.database);
    return (!must_commit || database_run(t, use.database, "COMMIT")) &&
                   database_run(t, use.database, sql_script)
               ? retain(self)
               : VALUE_ERROR;
}

// ---- Fetching

static Value next_values(Thread *t, Value self) {
    USE(use, t, self);
    if (!use.database || !use.cursor->statement) return VALUE_EMPTY;
    sqlite3_stmt *handle = as_statement(use.cursor->statement)->handle;
    OWNED Value values = tuple_new(t, tuple_length(use.cursor->description));
    for (size_t i = 0; values && i < tuple_length(values); i++) {
        if (!(tuple_items(values)[i] = column_value(t, &use, handle, (int)i))) return VALUE_ERROR;
    }
    int outcome = values ? step(t, &use) : 0;
    if (outcome != SQLITE_ROW) drop_statement(self);
    return outcome ? take(&values) : VALUE_ERROR;
}

static Value cursor_next(Thread *t, Value self) {
    OWNED Value values = next_values(t, self);
    OWNED Value factory = retain_or_none(as_cursor(self)->row_factory);
    if (!values || factory == VALUE_NONE) return take(&values);
    return factory == as_value(&row_type) ? row_new(t, &row_type, self, values)
                                          : CALL(t, factory, self, values);
}

static Value fetch_rows(Thread *t, Value self, size_t limit) {
    OWNED Value rows = list_new(t);
    while (rows && list_length(rows) < limit && poll_step(t) &&
           list_append_steal(t, rows, cursor_next(t, self)))
        continue;
    return error_pending(t) ? VALUE_ERROR : take(&rows);
}

static bool read_size(Thread *t, Value given, uint32_t *size) {
    ptrdiff_t number;
    if (!given) return raise_type_error(t, "cannot delete the size");
    if (!index_to_size(t, given, NULL, &number)) return false;
    if (number < 0) return raise_value_error(t, "Cannot convert negative int");
    if (number > UINT32_MAX) return raise_overflow_error(t, "Python int too large for C uint32_t");
    *size = (uint32_t)number;
    return true;
}

METHOD(cursor_fetchone, "fetchone", "Return the next row, or None.") {
    Value row = cursor_next(t, self);
    return row ? row : none_if(!error_pending(t));
}

METHOD(cursor_fetchmany, "fetchmany", "Return up to size rows; by default, arraysize.",
       ARG_OR(Value, size, VALUE_EMPTY)) {
    uint32_t limit = as_cursor(self)->array_size;
    return !size || read_size(t, size, &limit) ? fetch_rows(t, self, limit) : VALUE_ERROR;
}

METHOD(cursor_fetchall, "fetchall", "Return all the rows that are left.") {
    return fetch_rows(t, self, SIZE_MAX);
}

// ---- The type

METHOD(cursor_init, "Cursor", "", POS(Value, connection)) {
    Cursor *cursor = as_cursor(self);
    if (!is_instance(connection, &database_type))
        return raise_type_error(t, "Cursor() argument 1 must be sqlite3.Connection, not %T", connection);
    if (!check_idle(t, cursor)) return VALUE_ERROR;
    drop_statement(self);
    cursor->row_count = -1;
    cursor->array_size = 1;
    replace(&cursor->database, connection);
    clear(&cursor->description);
    clear(&cursor->last_row_id);
    clear(&cursor->row_factory);
    return VALUE_NONE;
}

Value cursor_new(Thread *t, Value database) {
    OWNED Value cursor = as_value(object_new(t, &cursor_type, 0));
    return cursor && cursor_init_body(t, cursor, database) ? take(&cursor) : VALUE_ERROR;
}

METHOD(cursor_close, "close", "Drop any rows that are left, and refuse further use.") {
    if (as_cursor(self)->is_closed) return VALUE_NONE;
    USE(use, t, self);
    if (!use.database) return VALUE_ERROR;
    drop_statement(self);
    use.cursor->is_closed = true;
    return VALUE_NONE;
}

METHOD(cursor_setinputsizes, "setinputsizes", "Do nothing, as the DB-API allows.", POS(Value, sizes)) {
    return VALUE_NONE;
}
METHOD(cursor_setoutputsize, "setoutputsize", "Do nothing, as the DB-API allows.", POS(Value, size),
       POS_OR(Value, column, VALUE_NONE)) {
    return VALUE_NONE;
}

static void cursor_finalize(Thread *t, Value self) { drop_statement(self); }
static Value get_row_count(Thread *t, Value self) { return int_from_int64(t, as_cursor(self)->row_count); }
static Value get_array_size(Thread *t, Value self) { return small_int(as_cursor(self)->array_size); }
static bool set_array_size(Thread *t, Value self, Value value) {
    return read_size(t, value, &as_cursor(self)->array_size);
}

const Type cursor_type = {
    STATIC_TYPE(cursor_type, "sqlite3.Cursor"),
    .size = sizeof(Cursor),
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE | TYPE_WEAKREFS,
    .fields = FIELDS(Cursor, database, last_row_id),
    .finalize = cursor_finalize,
    .create = &generic_create_method,
    .init = &cursor_init_method,
    .iter = iter_self,
    .next = cursor_next,
    .methods = METHODS(&cursor_execute_method, &cursor_executemany_method, &cursor_executescript_method,
                       &cursor_fetchone_method, &cursor_fetchmany_method, &cursor_fetchall_method,
                       &cursor_close_method, &cursor_setinputsizes_method, &cursor_setoutputsize_method),
    .attributes = ATTRIBUTES(
        MEMBER("connection", Cursor, database), MEMBER("description", Cursor, description),
        MEMBER("lastrowid", Cursor, last_row_id), WRITABLE_MEMBER("row_factory", Cursor, row_factory),
        GETTER("rowcount", get_row_count), GETTER_SETTER("arraysize", get_array_size, set_array_size)),
    .doc = "Runs statements and fetches their rows.",
};
#endif
