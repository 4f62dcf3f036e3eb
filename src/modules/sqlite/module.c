// The `_sqlite3` module: its errors, constants and functions.
#if __has_include(<sqlite3.h>)
#include <dlfcn.h>

#include "modules/sqlite/sqlite.h"

DEFINE_SYSTEM_LIBRARY(, sqlite, SQLITE_FUNCTIONS, "libsqlite3.so.0");

extern const ModuleDefinition _sqlite3_module;
SqliteState *sqlite_state(Thread *t) { return module_state(t, &_sqlite3_module); }

#define CODE(name) \
    { "SQLITE_" #name, SQLITE_##name }

static const IntConstant result_codes[] = {CODE(ABORT),
                                           CODE(AUTH),
                                           CODE(BUSY),
                                           CODE(CANTOPEN),
                                           CODE(CONSTRAINT),
                                           CODE(CORRUPT),
                                           CODE(DONE),
                                           CODE(EMPTY),
                                           CODE(ERROR),
                                           CODE(FORMAT),
                                           CODE(FULL),
                                           CODE(INTERNAL),
                                           CODE(INTERRUPT),
                                           CODE(IOERR),
                                           CODE(LOCKED),
                                           CODE(MISMATCH),
                                           CODE(MISUSE),
                                           CODE(NOLFS),
                                           CODE(NOMEM),
                                           CODE(NOTADB),
                                           CODE(NOTFOUND),
                                           CODE(OK),
                                           CODE(PERM),
                                           CODE(PROTOCOL),
                                           CODE(RANGE),
                                           CODE(READONLY),
                                           CODE(ROW),
                                           CODE(SCHEMA),
                                           CODE(TOOBIG),
                                           CODE(NOTICE),
                                           CODE(WARNING),
                                           CODE(ABORT_ROLLBACK),
                                           CODE(BUSY_RECOVERY),
                                           CODE(CANTOPEN_FULLPATH),
                                           CODE(CANTOPEN_ISDIR),
                                           CODE(CANTOPEN_NOTEMPDIR),
                                           CODE(CORRUPT_VTAB),
                                           CODE(IOERR_ACCESS),
                                           CODE(IOERR_BLOCKED),
                                           CODE(IOERR_CHECKRESERVEDLOCK),
                                           CODE(IOERR_CLOSE),
                                           CODE(IOERR_DELETE),
                                           CODE(IOERR_DELETE_NOENT),
                                           CODE(IOERR_DIR_CLOSE),
                                           CODE(IOERR_DIR_FSYNC),
                                           CODE(IOERR_FSTAT),
                                           CODE(IOERR_FSYNC),
                                           CODE(IOERR_LOCK),
                                           CODE(IOERR_NOMEM),
                                           CODE(IOERR_RDLOCK),
                                           CODE(IOERR_READ),
                                           CODE(IOERR_SEEK),
                                           CODE(IOERR_SHMLOCK),
                                           CODE(IOERR_SHMMAP),
                                           CODE(IOERR_SHMOPEN),
                                           CODE(IOERR_SHMSIZE),
                                           CODE(IOERR_SHORT_READ),
                                           CODE(IOERR_TRUNCATE),
                                           CODE(IOERR_UNLOCK),
                                           CODE(IOERR_WRITE),
                                           CODE(LOCKED_SHAREDCACHE),
                                           CODE(READONLY_CANTLOCK),
                                           CODE(READONLY_RECOVERY),
                                           CODE(CONSTRAINT_CHECK),
                                           CODE(CONSTRAINT_COMMITHOOK),
                                           CODE(CONSTRAINT_FOREIGNKEY),
                                           CODE(CONSTRAINT_FUNCTION),
                                           CODE(CONSTRAINT_NOTNULL),
                                           CODE(CONSTRAINT_PRIMARYKEY),
                                           CODE(CONSTRAINT_TRIGGER),
                                           CODE(CONSTRAINT_UNIQUE),
                                           CODE(CONSTRAINT_VTAB),
                                           CODE(READONLY_ROLLBACK),
                                           CODE(IOERR_MMAP),
                                           CODE(NOTICE_RECOVER_ROLLBACK),
                                           CODE(NOTICE_RECOVER_WAL),
                                           CODE(BUSY_SNAPSHOT),
                                           CODE(IOERR_GETTEMPPATH),
                                           CODE(WARNING_AUTOINDEX),
                                           CODE(CANTOPEN_CONVPATH),
                                           CODE(IOERR_CONVPATH),
                                           CODE(CONSTRAINT_ROWID),
                                           CODE(READONLY_DBMOVED),
                                           CODE(AUTH_USER),
                                           CODE(IOERR_VNODE),
                                           CODE(IOERR_AUTH),
                                           CODE(OK_LOAD_PERMANENTLY),
                                           CODE(IOERR_BEGIN_ATOMIC),
                                           CODE(IOERR_COMMIT_ATOMIC),
                                           CODE(IOERR_ROLLBACK_ATOMIC),
                                           CODE(ERROR_MISSING_COLLSEQ),
                                           CODE(ERROR_RETRY),
                                           CODE(READONLY_CANTINIT),
                                           CODE(READONLY_DIRECTORY),
                                           CODE(CORRUPT_SEQUENCE),
                                           CODE(LOCKED_VTAB),
                                           CODE(CANTOPEN_DIRTYWAL),
                                           CODE(ERROR_SNAPSHOT),
                                           CODE(CANTOPEN_SYMLINK),
                                           CODE(CONSTRAINT_PINNED),
                                           CODE(OK_SYMLINK),
                                           CODE(BUSY_TIMEOUT),
                                           CODE(CORRUPT_INDEX),
                                           CODE(IOERR_DATA),
                                           CODE(IOERR_CORRUPTFS)};
static const IntConstant constants[] = {INT_CONSTANT(PARSE_DECLTYPES),
                                        INT_CONSTANT(PARSE_COLNAMES),
                                        {"LEGACY_TRANSACTION_CONTROL", AUTOCOMMIT_LEGACY},
                                        {"threadsafety", 3},
                                        CODE(DENY),
                                        CODE(IGNORE),
                                        CODE(CREATE_INDEX),
                                        CODE(CREATE_TABLE),
                                        CODE(CREATE_TEMP_INDEX),
                                        CODE(CREATE_TEMP_TABLE),
                                        CODE(CREATE_TEMP_TRIGGER),
                                        CODE(CREATE_TEMP_VIEW),
                                        CODE(CREATE_TRIGGER),
                                        CODE(CREATE_VIEW),
                                        CODE(DELETE),
                                        CODE(DROP_INDEX),
                                        CODE(DROP_TABLE),
                                        CODE(DROP_TEMP_INDEX),
                                        CODE(DROP_TEMP_TABLE),
                                        CODE(DROP_TEMP_TRIGGER),
                                        CODE(DROP_TEMP_VIEW),
                                        CODE(DROP_TRIGGER),
                                        CODE(DROP_VIEW),
                                        CODE(INSERT),
                                        CODE(PRAGMA),
                                        CODE(READ),
                                        CODE(SELECT),
                                        CODE(TRANSACTION),
                                        CODE(UPDATE),
                                        CODE(ATTACH),
                                        CODE(DETACH),
                                        CODE(ALTER_TABLE),
                                        CODE(REINDEX),
                                        CODE(ANALYZE),
                                        CODE(CREATE_VTABLE),
                                        CODE(DROP_VTABLE),
                                        CODE(FUNCTION),
                                        CODE(SAVEPOINT),
                                        CODE(RECURSIVE),
                                        CODE(LIMIT_LENGTH),
                                        CODE(LIMIT_SQL_LENGTH),
                                        CODE(LIMIT_COLUMN),
                                        CODE(LIMIT_EXPR_DEPTH),
                                        CODE(LIMIT_COMPOUND_SELECT),
                                        CODE(LIMIT_VDBE_OP),
                                        CODE(LIMIT_FUNCTION_ARG),
                                        CODE(LIMIT_ATTACHED),
                                        CODE(LIMIT_LIKE_PATTERN_LENGTH),
                                        CODE(LIMIT_VARIABLE_NUMBER),
                                        CODE(LIMIT_TRIGGER_DEPTH),
                                        CODE(LIMIT_WORKER_THREADS),
                                        CODE(DBCONFIG_ENABLE_FKEY),
                                        CODE(DBCONFIG_ENABLE_TRIGGER),
                                        CODE(DBCONFIG_ENABLE_FTS3_TOKENIZER),
                                        CODE(DBCONFIG_ENABLE_LOAD_EXTENSION),
                                        CODE(DBCONFIG_NO_CKPT_ON_CLOSE),
                                        CODE(DBCONFIG_ENABLE_QPSG),
                                        CODE(DBCONFIG_TRIGGER_EQP),
                                        CODE(DBCONFIG_RESET_DATABASE),
                                        CODE(DBCONFIG_DEFENSIVE),
                                        CODE(DBCONFIG_WRITABLE_SCHEMA),
                                        CODE(DBCONFIG_DQS_DDL),
                                        CODE(DBCONFIG_DQS_DML),
                                        CODE(DBCONFIG_LEGACY_ALTER_TABLE),
                                        CODE(DBCONFIG_ENABLE_VIEW),
                                        CODE(DBCONFIG_LEGACY_FILE_FORMAT),
                                        CODE(DBCONFIG_TRUSTED_SCHEMA)};

static DatabaseErrorKind kind_of(int code) {
    switch (code) {
        case SQLITE_INTERNAL:
        case SQLITE_NOTFOUND: return INTERNAL_ERROR;
        case SQLITE_TOOBIG: return DATA_ERROR;
        case SQLITE_CONSTRAINT:
        case SQLITE_MISMATCH: return INTEGRITY_ERROR;
        case SQLITE_MISUSE:
        case SQLITE_RANGE: return INTERFACE_ERROR;
        default: return code <= SQLITE_SCHEMA && code != SQLITE_CORRUPT ? OPERATIONAL_ERROR : DATABASE_ERROR;
    }
}

Value raise_sqlite(Thread *t, sqlite3 *db) {
    if (error_pending(t)) return VALUE_ERROR;
    int code = sqlite.sqlite3_extended_errcode(db);
    if ((code & 0xFF) == SQLITE_NOMEM) return raise_memory_error(t);
    const char *name = "unknown";
    for (size_t i = 0; i < COUNT_OF(result_codes); i++) {
        if (result_codes[i].value == code) name = result_codes[i].name;
    }
    OWNED Value message = str_from_os(t, sqlite.sqlite3_errmsg(db));
    OWNED Value text = message ? str_from_c(t, name) : VALUE_ERROR;
    OWNED Value error = text ? CALL(t, sqlite_state(t)->errors[kind_of(code & 0xFF)], message) : VALUE_ERROR;
    if (!error || !set_attribute(t, error, NAME(sqlite_errorcode), small_int(code)) ||
        !set_attribute(t, error, NAME(sqlite_errorname), text))
        return VALUE_ERROR;
    return raise_exception_steal(t, take(&error));
}

const Type prepare_protocol_type = {
    STATIC_TYPE(prepare_protocol_type, "sqlite3.PrepareProtocol"),
    .size = sizeof(Object),
    .flags = TYPE_SUBCLASSABLE,
    .create = &generic_create_method,
    .doc = "What __conform__ is given when a parameter is to be adapted.",
};

FUNCTION(sql_connect, "connect", "Open a database. The arguments are those of Connection.", REST(args),
         KEYWORDS(kwargs)) {
    enum { FACTORY_POSITION = 5 };
    Value factory = args.count > FACTORY_POSITION ? args.items[FACTORY_POSITION] : as_value(&database_type);
    for (size_t i = 0; i < keyword_count(kwargs.names); i++) {
        if (str_equals(tuple_peek(kwargs.names, i), NAME(factory))) factory = kwargs.values[i];
    }
    if (!warn_of_positional_options(t, "sqlite3.connect", args.count)) return VALUE_ERROR;
    return call(t, factory, args.items, args.count, kwargs.names);
}

FUNCTION(sql_complete_statement, "complete_statement", "Tell whether text ends with a whole statement.",
         ARG(Text, statement)) {
    return bool_from(sqlite.sqlite3_complete(statement));
}

FUNCTION(sql_register_adapter, "register_adapter",
         "Have a function turn parameters of a type into what SQLite stores.", POS(Value, type),
         POS(Value, adapter)) {
    const Type *const plain[] = {&int_type, &float_type, &str_type, &bytes_type, &none_type};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        sqlite_state(t)->adapts_plain_types |= as_type(type) == plain[i];
    OWNED Value key = TUPLE(t, type, as_value(&prepare_protocol_type));
    return none_if(key && dict_set(t, sqlite_state(t)->adapters, key, adapter));
}

FUNCTION(sql_register_converter, "register_converter",
         "Have a function turn the bytes of a declared type into an object.", POS(Str, typename),
         POS(Value, converter)) {
    OWNED Value key = call_method0(t, typename, NAME(upper));
    return none_if(key && dict_set(t, sqlite_state(t)->converters, key, converter));
}

FUNCTION(sql_adapt, "adapt", "Return obj as adapted to a protocol, or else alt.", POS(Value, obj),
         POS_OR(Value, proto, VALUE_EMPTY), POS_OR(Value, alt, VALUE_EMPTY)) {
    return sqlite_adapt(t, obj, proto ? proto : as_value(&prepare_protocol_type), alt);
}

FUNCTION(sql_enable_callback_tracebacks, "enable_callback_tracebacks",
         "Choose whether exceptions in callbacks are shown.", POS(Int, enable)) {
    sqlite_state(t)->shows_tracebacks = enable;
    return VALUE_NONE;
}

static bool make_state(Thread *t, SqliteState *state) {
    static const char *const names[] = {"sqlite3.Warning",          "sqlite3.Error",
                                        "sqlite3.InterfaceError",   "sqlite3.DatabaseError",
                                        "sqlite3.InternalError",    "sqlite3.OperationalError",
                                        "sqlite3.ProgrammingError", "sqlite3.IntegrityError",
                                        "sqlite3.DataError",        "sqlite3.NotSupportedError"};
    for (size_t kind = 0; kind < DB_ERROR_COUNT; kind++) {
        const Type *base = kind <= DB_ERROR
                               ? &exception_type
                               : as_type(state->errors[kind <= DATABASE_ERROR ? DB_ERROR : DATABASE_ERROR]);
        if (!state->errors[kind] && !(state->errors[kind] = exception_class_new(t, names[kind], base, NULL)))
            return false;
    }
    return (state->adapters || (state->adapters = dict_new(t))) &&
           (state->converters || (state->converters = dict_new(t)));
}

static void *allocate(int size) { return metered_allocate((size_t)size); }
static void *resize(void *memory, int size) { return metered_resize(memory, (size_t)size); }
static int size_of(void *memory) { return (int)metered_size(memory); }
static int round_up(int size) { return ALIGN_UP(size, 8); }
static int start_allocator(void *unused) { return SQLITE_OK; }
static void end_allocator(void *unused) {}

static void install_allocator(void *library) {
    __typeof__(sqlite3_config) *configure = dlsym(library, "sqlite3_config");
    sqlite3_mem_methods methods = {allocate, metered_free,    resize,        size_of,
                                   round_up, start_allocator, end_allocator, NULL};
    if (configure) configure(SQLITE_CONFIG_MALLOC, &methods);
}

static bool fill(Thread *t, Value module) {
    meter_install("libsqlite3.so.0", install_allocator);
    SqliteState *state = sqlite_state(t);
    return LOAD_SYSTEM_LIBRARY(t, sqlite) && make_state(t, state) &&
           database_type.fill_dict(t, &database_type, module_dict_peek(module)) &&
           module_add_ints(t, module, result_codes, COUNT_OF(result_codes)) &&
           module_add_ints(t, module, constants, COUNT_OF(constants)) &&
           module_add_steal(t, module, "adapters", retain(state->adapters)) &&
           module_add_steal(t, module, "converters", retain(state->converters)) &&
           module_add_steal(t, module, "sqlite_version", str_from_c(t, sqlite.sqlite3_libversion()));
}

MODULE(_sqlite3, .doc = "SQLite databases, for the sqlite3 package.",
       .functions = METHODS(&sql_connect_method, &sql_complete_statement_method, &sql_register_adapter_method,
                            &sql_register_converter_method, &sql_adapt_method,
                            &sql_enable_callback_tracebacks_method),
       .types = TYPES(&database_type, &cursor_type, &row_type, &blob_type, &prepare_protocol_type),
       .fill = fill, .state_size = sizeof(SqliteState),
       .state_fields = FIELDS(SqliteState, errors[0], converters));
#endif
