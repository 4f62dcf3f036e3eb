// `sqlite3.Connection`: opening, closing, transactions and settings.
#if __has_include(<sqlite3.h>)
#include <strings.h>

#include "modules/sqlite/sqlite.h"

enum { CLAIM_RETRY_NANOSECONDS = 50000 };

static bool check_thread(Thread *t, const Database *database) {
    return !database->home_thread || database->home_thread == t->ident ||
           raise_database(t, PROGRAMMING_ERROR,
                          "SQLite objects created in a thread can only be used in that same thread. The "
                          "object was created in thread id %lu and this is thread id %lu.",
                          database->home_thread, t->ident);
}

static bool check_open(Thread *t, const Database *database) {
    return database->is_open ||
           raise_database(t, PROGRAMMING_ERROR,
                          database->is_initialized ? "Cannot operate on a closed database."
                                                   : "Base Connection.__init__ not called.");
}

Database *database_enter(Thread *t, Value self) {
    Database *database = as_database(self);
    if (!self || !check_thread(t, database)) return NULL;
    while (check_open(t, database)) {
        if (!database->claim->depth || database->claim->holder == t) {
            *database->claim = (Claim){t, database->claim->depth + 1};
            database->calls++;
            return as_database(retain(self));
        }
        if (!gate_sleep(t, CLAIM_RETRY_NANOSECONDS)) break;
    }
    return NULL;
}

// Statements that cursors still hold keep SQLite's side alive, so it must not call back any more.
static void close_handle(void *db) {
    sqlite.sqlite3_progress_handler(db, 0, NULL, NULL);
    sqlite.sqlite3_busy_handler(db, NULL, NULL);
    sqlite.sqlite3_set_authorizer(db, NULL, NULL);
    sqlite.sqlite3_trace_v2(db, 0, NULL, NULL);
    sqlite.sqlite3_close_v2(db);
}

static void database_clear(Value self) {
    Database *database = as_database(self);
    ResourceId resource = database->resource;
    database->resource = 0;
    database->is_open = false;
    database->db = NULL;
    if (database->statements) dict_clear(database->statements);
    if (resource) resource_release(vm_of(database), resource);
}

void database_leave(Database **used) {
    Database *database = *used;
    if (!database) return;
    database->claim->depth--;
    if (--database->calls == 0 && !database->is_open) database_clear(as_value(database));
    release(as_value(database));
}

bool database_run(Thread *t, const Database *database, const char *sql) {
    return (sqlite.sqlite3_exec(database->db, sql, NULL, NULL, NULL) == SQLITE_OK && !error_pending(t)) ||
           raise_sqlite(t, database->db);
}

// ---- Opening and closing

// Stores one of the constant names, or VALUE_EMPTY for None.
static bool read_isolation_level(Thread *t, Value given, Value *level) {
    const Value levels[] = {EMPTY_STR, NAME(DEFERRED), NAME(IMMEDIATE), NAME(EXCLUSIVE)};
    if (given != VALUE_NONE && !is_str(given))
        return raise_type_error(t, "isolation_level must be str or None");
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (given != VALUE_NONE &&
            (str_size(given) != str_size(levels[i]) || strcasecmp(str_text(given), str_text(levels[i])) != 0))
            continue;
        *level = given == VALUE_NONE ? VALUE_EMPTY : levels[i];
        return true;
    }
    return raise_value_error(t, "isolation_level string must be '', 'DEFERRED', 'IMMEDIATE', or 'EXCLUSIVE'");
}

static bool read_autocommit(Thread *t, Value given, Autocommit *mode) {
    if (!is_bool(given) && given != SMALL_INT(AUTOCOMMIT_LEGACY))
        return raise_value_error(t, "autocommit must be True, False, or sqlite3.LEGACY_TRANSACTION_CONTROL");
    *mode = is_bool(given) ? given == VALUE_TRUE : AUTOCOMMIT_LEGACY;
    return true;
}

METHOD(database_close, "close", "Close it, dropping any changes that were not committed.") {
    if (as_database(self)->is_initialized && !as_database(self)->is_open)
        return none_if(check_thread(t, as_database(self)));
    USING(database, t, self);
    if (!database) return VALUE_ERROR;
    for (size_t i = 0; i < list_length(database->blobs); i++) {
        Value blob = weak_reference_peek(list_peek(database->blobs, i));
        if (blob) blob_close(blob);
    }
    if (database->autocommit == AUTOCOMMIT_OFF && in_transaction(database))
        database_run(t, database, "ROLLBACK");
    database->is_open = false;
    return none_if(!error_pending(t));
}

static void database_finalize(Thread *t, Value self) {
    if (!as_database(self)->is_open) return;
    as_database(self)->home_thread = 0;
    if (!warn_about(t, &resource_warning_type, self, "unclosed database in %R", self))
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while finalizing database connection %R",
                                self);
    database_close_body(t, self);
}

static bool open_file(Thread *t, Database *database, const char *name, bool is_uri) {
    sqlite3 *db = NULL;
    METERED(t);
    bool is_in_memory = !is_uri && names_no_file(name);
    if (!gate_allows(t, OURO_GRANT_FILES) &&
        !gate_require(t, is_in_memory ? OURO_GRANT_SQLITE : OURO_GRANT_FILES))
        return false;
    if (sqlite.sqlite3_open_v2(
            name, &db,
            SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX | (is_uri ? SQLITE_OPEN_URI : 0),
            NULL) != SQLITE_OK) {
        raise_sqlite(t, db);
        sqlite.sqlite3_close_v2(db);
        return false;
    }
    if (!(database->resource = resource_add(t, db, close_handle))) return false;
    // The two-argument form of fts3_tokenizer() takes an address from SQL.
    if (!gate_allows(t, OURO_GRANT_EVERYTHING))
        sqlite.sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, false, NULL);
    bool is_ready = gate_allows(t, OURO_GRANT_FILES) ||
                    sqlite.sqlite3_exec(db, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL) == SQLITE_OK;
    if (!is_ready) return raise_sqlite(t, db);
    database->db = db;
    database->claim = strstr(name, "cache=shared") ? &sqlite_state(t)->shared_claim : &database->own_claim;
    database->is_open = database->is_initialized = true;
    database_install_handlers(database);
    return true;
}

METHOD(open_database, "Connection", "", ARG(Value, database), ARG_OR(Double, timeout, 5.0),
       ARG_OR(Int, detect_types, 0), ARG_OR(Value, isolation_level, EMPTY_STR),
       ARG_OR(Bool, check_same_thread, true), ARG_OR(Value, factory, VALUE_EMPTY),
       ARG_OR(Int, cached_statements, 128), ARG_OR(Bool, uri, false),
       KEY_OR(Value, autocommit, SMALL_INT(-1))) {
    Database *d = as_database(self);
    OWNED Value name = AUDIT(t, "sqlite3.connect", database) ? os_path_bytes(t, database) : VALUE_ERROR;
    if (!name) return VALUE_ERROR;
    if (d->calls)
        return raise_database(t, PROGRAMMING_ERROR, "Cannot open a connection again while it is in use.");
    database_clear(self);
    d->is_initialized = false;
    d->timeout = timeout > 0 ? (int64_t)(MIN(timeout, 1e9) * NANOSECONDS_IN_SECOND) : 0;
    d->detect_types = detect_types;
    d->cache_size = cached_statements;
    d->home_thread = check_same_thread ? t->ident : 0;
    replace(&d->text_factory, as_value(&str_type));
    clear(&d->row_factory);
    clear(&d->progress_handler);
    clear(&d->authorizer);
    bool is_open = read_isolation_level(t, isolation_level, &d->isolation_level) &&
                   read_autocommit(t, autocommit, &d->autocommit) &&
                   (d->statements || (d->statements = dict_new(t))) &&
                   (d->functions || (d->functions = dict_new(t))) && (d->blobs || (d->blobs = list_new(t))) &&
                   open_file(t, d, as_bytes(name)->data, uri) && AUDIT(t, "sqlite3.connect/handle", self);
    USING(opened, t, is_open ? self : VALUE_EMPTY);
    return none_if(opened && (d->autocommit != AUTOCOMMIT_OFF || database_run(t, d, "BEGIN")));
}

bool warn_of_positional_options(Thread *t, const char *function, size_t count) {
    return count <= 1 ||
           warn(t, &deprecation_warning_type, 1,
                "Passing more than 1 positional argument to %s() is deprecated. Parameters 'timeout', "
                "'detect_types', 'isolation_level', 'check_same_thread', 'factory', 'cached_statements' and "
                "'uri' will become keyword-only parameters in Python 3.15.",
                function);
}

METHOD(database_init, "Connection", "", REST(args), KEYWORDS(kwargs)) {
    return warn_of_positional_options(t, "_sqlite3.Connection", args.count)
               ? open_database_entry(t, self, args.items, args.count, kwargs.names)
               : VALUE_ERROR;
}

// ---- Statements and transactions

METHOD(database_cursor, "cursor", "Return a new cursor.", ARG_OR(Value, factory, VALUE_EMPTY)) {
    if (!check_thread(t, as_database(self)) || !check_open(t, as_database(self))) return VALUE_ERROR;
    OWNED Value cursor = factory ? CALL(t, factory, self) : cursor_new(t, self);
    if (cursor && !is_instance(cursor, &cursor_type))
        return raise_type_error(t, "factory must return a cursor, not %T", cursor);
    if (cursor && as_database(self)->row_factory)
        cursor_set_row_factory(cursor, as_database(self)->row_factory);
    return take(&cursor);
}

static Value on_new_cursor(Thread *t, Value self, const Method *method, const Value *args, size_t count) {
    OWNED Value cursor = database_cursor_body(t, self, VALUE_EMPTY);
    return cursor ? method->entry(t, cursor, args, count, VALUE_EMPTY) : VALUE_ERROR;
}

METHOD(database_execute, "execute", "Run one statement on a new cursor.", POS(Str, sql),
       POS_OR(Value, parameters, EMPTY_TUPLE)) {
    return on_new_cursor(t, self, &cursor_execute_method, VALUES(sql, parameters));
}
METHOD(database_executemany, "executemany", "Run one statement for each set of parameters, on a new cursor.",
       POS(Str, sql), POS(Value, parameters)) {
    return on_new_cursor(t, self, &cursor_executemany_method, VALUES(sql, parameters));
}
METHOD(database_executescript, "executescript", "Run several statements on a new cursor.",
       POS(Value, sql_script)) {
    return on_new_cursor(t, self, &cursor_executescript_method, VALUES(sql_script));
}

static Value end_transaction(Thread *t, Value self, const char *verb) {
    USING(database, t, self);
    if (!database || database->autocommit == AUTOCOMMIT_ON) return none_if(database);
    if (database->autocommit == AUTOCOMMIT_LEGACY)
        return none_if(!in_transaction(database) || database_run(t, database, verb));
    return none_if(database_run(t, database, verb) && database_run(t, database, "BEGIN"));
}

METHOD(database_commit, "commit", "Make the changes of the open transaction last.") {
    return end_transaction(t, self, "COMMIT");
}
METHOD(database_rollback, "rollback", "Undo the changes of the open transaction.") {
    return end_transaction(t, self, "ROLLBACK");
}
METHOD(database_open_block, "__enter__", "Return the connection.") {
    return check_open(t, as_database(self)) ? retain(self) : VALUE_ERROR;
}

METHOD(database_close_block, "__exit__", "Commit, or after an exception roll back.", POS(Value, type),
       POS(Value, value), POS(Value, traceback)) {
    if (type == VALUE_NONE && value == VALUE_NONE && traceback == VALUE_NONE && database_commit_body(t, self))
        return VALUE_FALSE;
    Value failure = error_take(t);
    database_rollback_body(t, self);
    if (failure) error_chain_steal(t, failure);
    return error_pending(t) ? VALUE_ERROR : VALUE_FALSE;
}

METHOD(database_interrupt, "interrupt", "Abort whatever is running. Any thread may call this.") {
    if (!check_open(t, as_database(self))) return VALUE_ERROR;
    sqlite.sqlite3_interrupt(as_database(self)->db);
    return VALUE_NONE;
}

// ---- Whole databases

METHOD(database_iterdump, "iterdump", "Return an iterator over SQL that would make the database again.",
       KEY_OR(Value, filter, VALUE_NONE)) {
    OWNED Value dump =
        check_open(t, as_database(self)) ? import_attribute(t, "sqlite3.dump", NAME(_iterdump)) : VALUE_ERROR;
    OWNED Value names = dump ? TUPLE(t, NAME(filter)) : VALUE_ERROR;
    return names ? call(t, dump, (const Value[]){self, filter}, 1, names) : VALUE_ERROR;
}

METHOD(database_backup, "backup", "Copy the database to another connection.", ARG(Value, target),
       KEY_OR(Int, pages, -1), KEY_OR(Value, progress, VALUE_NONE), KEY_OR(Text, name, "main"),
       KEY_OR(Double, sleep, 0.25)) {
    if (!is_instance(target, &database_type))
        return raise_type_error(t, "backup() argument 'target' must be sqlite3.Connection, not %T", target);
    USING(from, t, self);
    USING(to, t, from ? target : VALUE_EMPTY);
    if (!to) return VALUE_ERROR;
    if (from == to) return raise_value_error(t, "target cannot be the same connection instance");
    if (progress != VALUE_NONE && !is_callable(progress))
        return raise_type_error(t, "progress argument must be a callable");
    sqlite3_backup *backup = sqlite.sqlite3_backup_init(to->db, "main", from->db, name);
    if (!backup) return raise_sqlite(t, to->db);
    for (bool goes_on = true; goes_on && !error_pending(t) && poll_step(t);) {
        int outcome = sqlite.sqlite3_backup_step(backup, pages ? pages : -1);
        bool must_wait = outcome == SQLITE_BUSY || outcome == SQLITE_LOCKED;
        if (progress != VALUE_NONE && !error_pending(t))
            release(CALL(t, progress, small_int(outcome), small_int(sqlite.sqlite3_backup_remaining(backup)),
                         small_int(sqlite.sqlite3_backup_pagecount(backup))));
        if (must_wait && !error_pending(t))
            gate_sleep(t, sleep > 0 ? (int64_t)(MIN(sleep, 1e9) * NANOSECONDS_IN_SECOND) : 0);
        goes_on = must_wait || outcome == SQLITE_OK;
    }
    return sqlite.sqlite3_backup_finish(backup) == SQLITE_OK && !error_pending(t) ? VALUE_NONE
                                                                                  : raise_sqlite(t, to->db);
}

METHOD(database_serialize, "serialize", "Return the bytes of a database.", KEY_OR(Text, name, "main")) {
    USING(database, t, self);
    if (!database) return VALUE_ERROR;
    sqlite3_int64 size;
    char *data = (char *)sqlite.sqlite3_serialize(database->db, name, &size, 0);
    Value bytes = error_pending(t) ? VALUE_ERROR
                  : data           ? bytes_from_span(t, (Span){data, (size_t)size})
                                   : raise_database(t, OPERATIONAL_ERROR, "unable to serialize '%s'", name);
    sqlite.sqlite3_free(data);
    return bytes;
}

METHOD(database_deserialize, "deserialize", "Replace a database with one in memory that has these bytes.",
       POS(Bytes, data), KEY_OR(Text, name, "main")) {
    USING(database, t, self);
    if (!database) return VALUE_ERROR;
    // SQLite would free pages that a statement in progress still reads.
    if (sqlite.sqlite3_txn_state(database->db, name) > SQLITE_TXN_NONE)
        return raise_database(t, OPERATIONAL_ERROR, "database is locked");
    uint8_t *copy = sqlite.sqlite3_malloc64(data.size + 1);
    if (!copy) return raise_memory_error(t);
    if (data.size) memcpy(copy, data.data, data.size);
    int outcome = sqlite.sqlite3_deserialize(database->db, name, copy, (int64_t)data.size, (int64_t)data.size,
                                             SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
    return outcome == SQLITE_OK && !error_pending(t) ? VALUE_NONE : raise_sqlite(t, database->db);
}

// ---- Settings

METHOD(database_setlimit, "setlimit", "Set one of SQLite's limits, and return what it was.",
       POS(Int, category), POS(Int, limit)) {
    USING(database, t, self);
    int old = database ? sqlite.sqlite3_limit(database->db, category, limit) : 0;
    return !database ? VALUE_ERROR
           : old < 0 ? raise_database(t, PROGRAMMING_ERROR, "'category' is out of bounds")
                     : small_int(old);
}

METHOD(database_getlimit, "getlimit", "Return one of SQLite's limits.", POS(Int, category)) {
    return database_setlimit_body(t, self, category, -1);
}

// -1 for `wanted` leaves it.
static Value exchange_switch(Thread *t, Value self, int option, int wanted) {
    USING(database, t, self);
    bool runs_native_code =
        option == SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION || option == SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER;
    if (!database || (runs_native_code && wanted > 0 && !gate_require(t, OURO_GRANT_EVERYTHING)))
        return VALUE_ERROR;
    if (option < SQLITE_DBCONFIG_ENABLE_FKEY || option > SQLITE_DBCONFIG_TRUSTED_SCHEMA)
        return raise_value_error(t, "unknown config 'op': %d", option);
    int current;
    return sqlite.sqlite3_db_config(database->db, option, wanted, &current) == SQLITE_OK
               ? bool_from(current)
               : raise_sqlite(t, database->db);
}

METHOD(database_setconfig, "setconfig", "Turn an option on or off.", POS(Int, op),
       POS_OR(Bool, enable, true)) {
    return none_if(exchange_switch(t, self, op, enable));
}
METHOD(database_getconfig, "getconfig", "Tell whether an option is on.", POS(Int, op)) {
    return exchange_switch(t, self, op, -1);
}

METHOD(database_enable_load_extension, "enable_load_extension", "Allow or forbid loading extensions.",
       POS(Bool, enable)) {
    USING(database, t, self);
    if (!database || !gate_require(t, OURO_GRANT_EVERYTHING) ||
        !AUDIT(t, "sqlite3.enable_load_extension", self, bool_from(enable)))
        return VALUE_ERROR;
    return sqlite.sqlite3_enable_load_extension(database->db, enable) == SQLITE_OK
               ? VALUE_NONE
               : raise_database(t, OPERATIONAL_ERROR, "Error enabling load extension");
}

METHOD(database_load_extension, "load_extension", "Load an extension from a shared library.", POS(Str, name),
       KEY_OR(Text, entrypoint, NULL)) {
    USING(database, t, self);
    OWNED Value path =
        database && gate_require(t, OURO_GRANT_EVERYTHING) && AUDIT(t, "sqlite3.load_extension", self, name)
            ? os_path_bytes(t, name)
            : VALUE_ERROR;
    char *message = NULL;
    if (path &&
        sqlite.sqlite3_load_extension(database->db, as_bytes(path)->data, entrypoint, &message) != SQLITE_OK)
        raise_database(t, OPERATIONAL_ERROR, "%s", message ? message : "not authorized");
    sqlite.sqlite3_free(message);
    return none_if(!error_pending(t));
}

static Value get_isolation_level(Thread *t, Value self) {
    return check_open(t, as_database(self)) ? retain_or_none(as_database(self)->isolation_level)
                                            : VALUE_ERROR;
}

static bool set_isolation_level(Thread *t, Value self, Value value) {
    if (!value) return raise_attribute_error(t, "cannot delete attribute");
    return read_isolation_level(t, value, &as_database(self)->isolation_level) &&
           (value != VALUE_NONE || database_commit_body(t, self));
}

static Value get_autocommit(Thread *t, Value self) {
    USING(database, t, self);
    return !database                                   ? VALUE_ERROR
           : database->autocommit == AUTOCOMMIT_LEGACY ? SMALL_INT(AUTOCOMMIT_LEGACY)
                                                       : bool_from(database->autocommit);
}

static bool set_autocommit(Thread *t, Value self, Value value) {
    USING(database, t, self);
    if (database && !value) return raise_attribute_error(t, "cannot delete autocommit attribute");
    if (!database || !read_autocommit(t, value, &database->autocommit)) return false;
    if (in_transaction(database))
        return database->autocommit != AUTOCOMMIT_ON || database_run(t, database, "COMMIT");
    return database->autocommit != AUTOCOMMIT_OFF || database_run(t, database, "BEGIN");
}

static Value get_total_changes(Thread *t, Value self) {
    return check_open(t, as_database(self)) ? small_int(sqlite.sqlite3_total_changes(as_database(self)->db))
                                            : VALUE_ERROR;
}
static Value get_in_transaction(Thread *t, Value self) {
    return check_open(t, as_database(self)) ? bool_from(in_transaction(as_database(self))) : VALUE_ERROR;
}

static Value get_signature(Thread *t, Value self) { return str_from_c(t, "(sql, /)"); }

static Value compile_statement(Thread *t, Value self, const Value *args, size_t count, Value names) {
    USING(database, t, self);
    if (!database || !check_arguments(t, "sqlite3.Connection", count, names, 1, 1)) return VALUE_ERROR;
    return is_str(args[0]) ? statement_for(t, database, args[0])
                           : raise_type_error(t, "argument 1 must be str, not %T", args[0]);
}

static bool add_errors(Thread *t, const Type *type, Value dict) {
    for (size_t kind = 0; kind < DB_ERROR_COUNT; kind++) {
        Value error = sqlite_state(t)->errors[kind];
        if (error && !dict_set_c_steal(t, dict, type_short_name(as_type(error)), retain(error))) return false;
    }
    return true;
}

const Type database_type = {
    STATIC_TYPE(database_type, "sqlite3.Connection"),
    .size = sizeof(Database),
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE,
    .fields = FIELDS(Database, statements, tracer),
    .clear = database_clear,
    .finalize = database_finalize,
    .create = &generic_create_method,
    .init = &database_init_method,
    .call = compile_statement,
    .methods = METHODS(&database_close_method, &database_cursor_method, &database_execute_method,
                       &database_executemany_method, &database_executescript_method, &database_commit_method,
                       &database_rollback_method, &database_open_block_method, &database_close_block_method,
                       &database_interrupt_method, &database_iterdump_method, &database_backup_method,
                       &database_serialize_method, &database_deserialize_method, &database_setlimit_method,
                       &database_getlimit_method, &database_setconfig_method, &database_getconfig_method,
                       &database_enable_load_extension_method, &database_load_extension_method,
                       &database_blobopen_method, &database_create_function_method,
                       &database_create_aggregate_method, &database_create_window_function_method,
                       &database_create_collation_method, &database_set_authorizer_method,
                       &database_set_progress_handler_method, &database_set_trace_callback_method),
    .attributes = ATTRIBUTES(
        GETTER_SETTER("isolation_level", get_isolation_level, set_isolation_level),
        GETTER_SETTER("autocommit", get_autocommit, set_autocommit),
        GETTER("__text_signature__", get_signature), GETTER("total_changes", get_total_changes),
        GETTER("in_transaction", get_in_transaction), WRITABLE_MEMBER("row_factory", Database, row_factory),
        WRITABLE_MEMBER("text_factory", Database, text_factory)),
    .fill_dict = add_errors,
    .doc = "A connection to an SQLite database.",
};
#endif
