// What the files of `_sqlite3` share.
//
// The VM's lock is held while SQLite runs, so that a row costs no hand-over. Other threads and stops get
// their turn in its progress and busy handlers; a Claim keeps those threads off the connection meanwhile.
#pragma once

#include <sqlite3.h>

#include "modules/meter.h"
#include "modules/os_arguments.h"
#include "modules/system_library.h"
#include "vm/audit.h"

// clang-format off
#define SQLITE_FUNCTIONS(X) \
    X(sqlite3_aggregate_context) X(sqlite3_backup_finish) X(sqlite3_backup_init) \
    X(sqlite3_backup_pagecount) X(sqlite3_backup_remaining) X(sqlite3_backup_step) X(sqlite3_bind_blob64) \
    X(sqlite3_bind_double) X(sqlite3_bind_int64) X(sqlite3_bind_null) X(sqlite3_bind_parameter_count) \
    X(sqlite3_bind_parameter_name) X(sqlite3_bind_text64) X(sqlite3_blob_bytes) X(sqlite3_blob_close) \
    X(sqlite3_blob_open) X(sqlite3_blob_read) X(sqlite3_blob_write) X(sqlite3_busy_handler) \
    X(sqlite3_changes) X(sqlite3_close_v2) X(sqlite3_column_count) X(sqlite3_column_decltype) \
    X(sqlite3_column_name) X(sqlite3_column_value) X(sqlite3_complete) X(sqlite3_create_collation_v2) \
    X(sqlite3_create_function_v2) X(sqlite3_create_window_function) X(sqlite3_db_config) \
    X(sqlite3_db_handle) X(sqlite3_deserialize) X(sqlite3_enable_load_extension) X(sqlite3_errmsg) \
    X(sqlite3_exec) X(sqlite3_expanded_sql) X(sqlite3_extended_errcode) X(sqlite3_finalize) \
    X(sqlite3_free) X(sqlite3_get_autocommit) X(sqlite3_interrupt) X(sqlite3_last_insert_rowid) \
    X(sqlite3_libversion) X(sqlite3_limit) X(sqlite3_load_extension) X(sqlite3_malloc64) \
    X(sqlite3_open_v2) X(sqlite3_prepare_v2) X(sqlite3_progress_handler) X(sqlite3_reset) \
    X(sqlite3_result_blob64) X(sqlite3_result_double) X(sqlite3_result_error) \
    X(sqlite3_result_error_nomem) X(sqlite3_result_error_toobig) X(sqlite3_result_int64) \
    X(sqlite3_result_text64) X(sqlite3_serialize) X(sqlite3_set_authorizer) X(sqlite3_step) \
    X(sqlite3_stmt_readonly) X(sqlite3_stmt_status) X(sqlite3_total_changes) X(sqlite3_trace_v2) \
    X(sqlite3_txn_state) X(sqlite3_user_data) X(sqlite3_value_blob) X(sqlite3_value_bytes) \
    X(sqlite3_value_double) X(sqlite3_value_int64) X(sqlite3_value_text) X(sqlite3_value_type)
// clang-format on
DECLARE_SYSTEM_LIBRARY(sqlite, SQLITE_FUNCTIONS);

typedef enum {
    DB_WARNING,
    DB_ERROR,
    INTERFACE_ERROR,
    DATABASE_ERROR,
    INTERNAL_ERROR,
    OPERATIONAL_ERROR,
    PROGRAMMING_ERROR,
    INTEGRITY_ERROR,
    DATA_ERROR,
    NOT_SUPPORTED_ERROR,
    DB_ERROR_COUNT
} DatabaseErrorKind;
enum { PARSE_DECLTYPES = 1, PARSE_COLNAMES = 2 };
typedef enum { AUTOCOMMIT_LEGACY = -1, AUTOCOMMIT_OFF, AUTOCOMMIT_ON } Autocommit;

typedef struct Claim {
    const Thread *holder;
    size_t depth;
} Claim;

typedef struct SqliteState {
    Value errors[DB_ERROR_COUNT];
    Value adapters, converters;
    Claim shared_claim;  // For the connections that share a cache.
    bool adapts_plain_types, shows_tracebacks;
} SqliteState;

SqliteState *sqlite_state(Thread *t);
#define raise_database(t, kind, ...) raise_error(t, as_type(sqlite_state(t)->errors[kind]), __VA_ARGS__)
// For the last failure of `db`, unless a handler has left an exception pending.
COLD Value raise_sqlite(Thread *t, sqlite3 *db);

typedef struct Database {
    Object header;
    Value statements;  // By their text, oldest first.
    Value functions;   // Keeps alive what SQLite has been given.
    Value blobs;       // A list of weak references.
    Value row_factory, text_factory, isolation_level, authorizer, progress_handler, tracer;
    sqlite3 *db;  // Stays until no call is in progress, even once it is closed.
    ResourceId resource;
    Claim own_claim, *claim;
    uint64_t home_thread;  // 0 if any thread may use it.
    int64_t timeout, busy_deadline;
    int detect_types, cache_size, calls;
    Autocommit autocommit;
    bool is_initialized, is_open;
} Database;

extern const Type database_type, cursor_type, row_type, blob_type, prepare_protocol_type;
static inline Database *as_database(Value v) { return (Database *)v; }

// Checks that it is open and that this thread may use it, and claims it. NULL on failure, or for VALUE_ERROR.
Database *database_enter(Thread *t, Value self);
void database_leave(Database **database);
#define USING(name, t, self) \
    METERED(t);              \
    __attribute__((cleanup(database_leave))) Database *name = database_enter(t, self)

bool database_run(Thread *t, const Database *database, const char *sql);
static inline bool in_transaction(const Database *database) {
    return !sqlite.sqlite3_get_autocommit(database->db);
}
bool warn_of_positional_options(Thread *t, const char *function, size_t count);
static inline bool names_no_file(const char *name) {
    return name && (!*name || strcmp(name, ":memory:") == 0);
}
void database_install_handlers(Database *database);
void blob_close(Value blob);

// UTF-8 without surrogates, or a UnicodeEncodeError.
bool check_encodable(Thread *t, Value text);
Value sqlite_adapt(Thread *t, Value object, Value protocol, Value fallback);
Value row_new(Thread *t, const Type *type, Value cursor, Value values);
Value cursor_description_peek(Value cursor);
Value cursor_new(Thread *t, Value database);
void cursor_set_row_factory(Value cursor, Value factory);

extern const Method cursor_execute_method, cursor_executemany_method, cursor_executescript_method,
    database_blobopen_method, database_create_function_method, database_create_aggregate_method,
    database_create_window_function_method, database_create_collation_method, database_set_authorizer_method,
    database_set_progress_handler_method, database_set_trace_callback_method;

// ---- Statements

typedef struct Statement {
    Object header;
    sqlite3_stmt *handle;  // NULL for text with no statement in it.
    ResourceId resource;
    Value description;  // Kept while the number and names of its columns stay the same.
    int compilations;   // How often SQLite had compiled it again when that was made.
    bool changes_rows, is_in_use;
} Statement;

static inline Statement *as_statement(Value v) { return (Statement *)v; }
Value statement_for(Thread *t, Database *database, Value sql);  // One that is not in use.
// A tuple must be kept until the statement is reset, since its text is not copied.
bool statement_bind(Thread *t, const Statement *statement, Value parameters);
