// Python code that SQLite calls: functions, aggregates, collations and handlers.
//
// An ordinary exception becomes an SQL error. One that is left pending, such as a stop, ends the statement.
#if __has_include(<sqlite3.h>)
#include <strings.h>

#include "base/ascii.h"
#include "modules/sqlite/sqlite.h"
#include "modules/waiting.h"

enum { INSTRUCTIONS_BETWEEN_POLLS = 2000, LONGEST_NAP_MILLISECONDS = 20 };

static void swallow_error(Thread *t, Value callable) {
    if (thread_is_stopping(t)) return;
    if (sqlite_state(t)->shows_tracebacks)
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored on sqlite3 callback %R", callable);
    error_clear(t);
}

// ---- Functions. SQLite's pointer is to a tuple of the callable, since a tuple knows its VM.

static Value callable_of(sqlite3_context *context) {
    return tuple_peek(as_value(sqlite.sqlite3_user_data(context)), 0);
}
static Thread *thread_for(sqlite3_context *context) { return thread_of(sqlite.sqlite3_user_data(context)); }

static void fail(Thread *t, sqlite3_context *context, Value callable, const char *message) {
    if (error_matches(t, &memory_error_type)) {
        sqlite.sqlite3_result_error_nomem(context);
    } else if (error_matches(t, &overflow_error_type)) {
        sqlite.sqlite3_result_error_toobig(context);
    } else {
        sqlite.sqlite3_result_error(context, message, -1);
    }
    swallow_error(t, callable);
}

static Value value_to_object(Thread *t, sqlite3_value *value) {
    int kind = sqlite.sqlite3_value_type(value);
    if (kind == SQLITE_INTEGER) return int_from_int64(t, sqlite.sqlite3_value_int64(value));
    if (kind == SQLITE_FLOAT) return float_new(t, sqlite.sqlite3_value_double(value));
    if (kind == SQLITE_NULL) return VALUE_NONE;
    const char *data = kind == SQLITE_BLOB ? sqlite.sqlite3_value_blob(value)
                                           : (const void *)sqlite.sqlite3_value_text(value);
    Span bytes = {data ? data : "", (size_t)sqlite.sqlite3_value_bytes(value)};
    if (!data && bytes.size) return raise_memory_error(t);
    return kind == SQLITE_BLOB ? bytes_from_span(t, bytes) : str_decode(t, bytes, NULL, NULL);
}

static Value call_with_values(Thread *t, Value callable, int count, sqlite3_value **values) {
    OWNED Value arguments = error_pending(t) ? VALUE_ERROR : tuple_new(t, (size_t)count);
    for (int i = 0; arguments && i < count; i++) {
        if (!(tuple_items(arguments)[i] = value_to_object(t, values[i]))) return VALUE_ERROR;
    }
    return arguments ? call(t, callable, tuple_items(arguments), (size_t)count, VALUE_EMPTY) : VALUE_ERROR;
}

static bool give_result(Thread *t, sqlite3_context *context, Value result) {
    int64_t number;
    if (!result || result == VALUE_NONE) return result;
    if (is_int(result)) {
        if (!int_fits_int64(result, &number))
            return raise_overflow_error(t, "Python int too large to convert to SQLite INTEGER");
        sqlite.sqlite3_result_int64(context, number);
    } else if (is_float(result)) {
        sqlite.sqlite3_result_double(context, float_value(result));
    } else if (is_str(result)) {
        if (!check_encodable(t, result)) return false;
        sqlite.sqlite3_result_text64(context, str_text(result), str_size(result), SQLITE_TRANSIENT,
                                     SQLITE_UTF8);
    } else {
        SCOPED_VIEW BufferView view = {0};
        if (!has_buffer(result))
            return raise_database(t, PROGRAMMING_ERROR,
                                  "User-defined functions cannot return '%T' values to SQLite", result);
        if (!buffer_view_get(t, result, &view, BUFFER_SIMPLE)) return false;
        sqlite.sqlite3_result_blob64(context, view.size ? view.data : "", view.size, SQLITE_TRANSIENT);
    }
    return true;
}

static void on_function(sqlite3_context *context, int count, sqlite3_value **values) {
    Thread *t = thread_for(context);
    OWNED Value result = call_with_values(t, callable_of(context), count, values);
    if (!give_result(t, context, result))
        fail(t, context, callable_of(context), "user-defined function raised exception");
}

// ---- Aggregates

typedef struct Aggregate {
    VM *vm;
    Value instance;
} Aggregate;

static void call_aggregate(Thread *t, sqlite3_context *context, Value instance, Value name, int count,
                           sqlite3_value **values) {
    OWNED Value method = error_pending(t) ? VALUE_ERROR : get_attribute(t, instance, name);
    OWNED Value result = method ? call_with_values(t, method, count, values) : VALUE_ERROR;
    bool has_result = name == NAME(finalize) || name == NAME(value);
    if (has_result ? give_result(t, context, result) : result != VALUE_ERROR) return;
    BUFFER(message, &t->allocator);
    buffer_printf(&message, "user-defined aggregate's '%s' method %s%c", str_text(name),
                  method ? "raised error" : "not defined", 0);
    fail(t, context, as_value(type_of(instance)), message.data);
}

static void feed_aggregate(sqlite3_context *context, Value name, int count, sqlite3_value **values) {
    Thread *t = thread_for(context);
    Aggregate *aggregate = sqlite.sqlite3_aggregate_context(context, sizeof(Aggregate));
    if (!aggregate) return sqlite.sqlite3_result_error_nomem(context);
    if (!aggregate->instance)
        *aggregate = (Aggregate){t->vm, call_with_values(t, callable_of(context), 0, NULL)};
    if (!aggregate->instance)
        return fail(t, context, callable_of(context),
                    "user-defined aggregate's '__init__' method raised error");
    call_aggregate(t, context, aggregate->instance, name, count, values);
}

static void on_step(sqlite3_context *context, int count, sqlite3_value **values) {
    feed_aggregate(context, NAME(step), count, values);
}
static void on_inverse(sqlite3_context *context, int count, sqlite3_value **values) {
    feed_aggregate(context, NAME(inverse), count, values);
}
static void on_value(sqlite3_context *context) { feed_aggregate(context, NAME(value), 0, NULL); }

// This also comes when a statement is abandoned: after its connection has gone, or as the VM is freed.
static void on_final(sqlite3_context *context) {
    Aggregate *aggregate = sqlite.sqlite3_aggregate_context(context, 0);
    Thread *t = aggregate && aggregate->instance ? aggregate->vm->running : NULL;
    if (!t || !t->frame) return;
    OWNED Value instance = take(&aggregate->instance);
    if (!error_pending(t)) call_aggregate(t, context, instance, NAME(finalize), 0, NULL);
}

// ---- Registering

typedef enum { SCALAR, DETERMINISTIC_SCALAR, AGGREGATE, WINDOW, COLLATION } FunctionKind;

static int on_comparison(void *holder, int left_size, const void *left, int right_size, const void *right) {
    Thread *t = thread_of(holder);
    if (error_pending(t)) return 0;
    Value callable = tuple_peek(as_value(holder), 0);
    OWNED Value first = str_decode(t, (Span){left, (size_t)left_size}, NULL, NULL);
    OWNED Value second = first ? str_decode(t, (Span){right, (size_t)right_size}, NULL, NULL) : VALUE_ERROR;
    OWNED Value order = second ? CALL(t, callable, first, second) : VALUE_ERROR;
    return order && is_int(order) ? int_sign(order) : 0;
}

static int register_with_sqlite(sqlite3 *db, FunctionKind kind, const char *name, int count, void *holder) {
    bool is_scalar = kind <= DETERMINISTIC_SCALAR;
    int flags = SQLITE_UTF8 | (kind == DETERMINISTIC_SCALAR ? SQLITE_DETERMINISTIC : 0);
    if (kind == COLLATION)
        return sqlite.sqlite3_create_collation_v2(db, name, flags, holder, holder ? on_comparison : NULL,
                                                  NULL);
    if (kind == WINDOW && holder)
        return sqlite.sqlite3_create_window_function(db, name, count, flags, holder, on_step, on_final,
                                                     on_value, on_inverse, NULL);
    return sqlite.sqlite3_create_function_v2(db, name, count, flags, holder, is_scalar ? on_function : NULL,
                                             kind == AGGREGATE ? on_step : NULL,
                                             kind == AGGREGATE ? on_final : NULL, NULL);
}

static Value define(Thread *t, Value self, FunctionKind kind, const char *name, int count, Value callable) {
    USING(database, t, self);
    if (!database) return VALUE_ERROR;
    int most = sqlite.sqlite3_limit(database->db, SQLITE_LIMIT_FUNCTION_ARG, -1);
    if (count < -1 || count > most)
        return raise_database(t, PROGRAMMING_ERROR, "'%s' must be between -1 and %d, not %d",
                              kind == WINDOW      ? "num_params"
                              : kind == AGGREGATE ? "n_arg"
                                                  : "narg",
                              most, count);
    // The key tells definitions apart just as SQLite does, so the one that is replaced is no longer in use.
    BUFFER(text, &t->allocator);
    buffer_printf(&text, "%d ", kind == COLLATION ? -2 : count);
    for (const char *at = name; *at; at++) buffer_append_byte(&text, (int)ascii_to_lower((uint8_t)*at));
    OWNED Value key = bytes_from_buffer(t, &text);
    OWNED Value holder = key ? TUPLE(t, callable) : VALUE_ERROR;
    if (!holder || !succeeded(dict_set_default(t, database->functions, key, VALUE_NONE))) return VALUE_ERROR;
    bool removes = callable == VALUE_NONE && kind >= WINDOW;
    if (register_with_sqlite(database->db, kind, name, count, removes ? NULL : as_object(holder)) ==
        SQLITE_OK)
        return none_if(dict_set(t, database->functions, key, holder));
    return kind == COLLATION ? raise_sqlite(t, database->db)
                             : raise_database(t, OPERATIONAL_ERROR, "Error creating %s",
                                              kind == AGGREGATE ? "aggregate" : "function");
}

METHOD(plain_create_function, "create_function", "", ARG(Text, name), ARG(Int, narg), ARG(Value, func),
       KEY_OR(Bool, deterministic, false)) {
    return define(t, self, deterministic ? DETERMINISTIC_SCALAR : SCALAR, name, narg, func);
}
METHOD(plain_create_aggregate, "create_aggregate", "", ARG(Text, name), ARG(Int, n_arg),
       ARG(Value, aggregate_class)) {
    return define(t, self, AGGREGATE, name, n_arg, aggregate_class);
}
METHOD(database_create_window_function, "create_window_function",
       "Like create_aggregate, for a class with value and inverse too.", POS(Text, name),
       POS(Int, num_params), POS(Value, aggregate_class)) {
    return define(t, self, WINDOW, name, num_params, aggregate_class);
}

METHOD(database_create_collation, "create_collation", "Let SQL order text by a function of two strings.",
       POS(Text, name), POS(Value, callback)) {
    return callback == VALUE_NONE || is_callable(callback)
               ? define(t, self, COLLATION, name, 0, callback)
               : raise_type_error(t, "parameter must be callable");
}

// ---- Handlers. SQLite's pointer is to the connection.

static int on_busy(void *pointer, int attempts) {
    Database *database = pointer;
    Thread *t = thread_of(database);
    if (attempts == 0) database->busy_deadline = deadline_after(database->timeout);
    int64_t left = time_until(database->busy_deadline),
            nap = MIN(attempts + 1, LONGEST_NAP_MILLISECONDS) * (int64_t)NANOSECONDS_IN_MILLISECOND;
    return left > 0 && !error_pending(t) && gate_sleep(t, MIN(left, nap));
}

static int on_progress(void *pointer) {
    Thread *t = thread_of(pointer);
    if (error_pending(t) || !poll_after(t, INSTRUCTIONS_BETWEEN_POLLS / 8)) return true;
    OWNED Value handler = retain(((Database *)pointer)->progress_handler);
    int aborts = handler ? is_true_steal(t, call0(t, handler)) : false;
    if (aborts < 0) swallow_error(t, handler);
    return aborts;
}

// SQL can name files, and change settings of the whole process. A name that is computed comes here as NULL.
static bool is_granted(const Thread *t, int action, const char *name) {
    static const char *const pragmas[] = {"data_store_directory", "hard_heap_limit", "soft_heap_limit",
                                          "temp_store_directory", "threads"};
    bool has_files = gate_allows(t, OURO_GRANT_FILES);
    if (action == SQLITE_ATTACH) return has_files || names_no_file(name);
    if (action != SQLITE_PRAGMA || gate_allows(t, OURO_GRANT_EVERYTHING)) return true;
    for (size_t i = 0; i < COUNT_OF(pragmas); i++) {
        if (strcasecmp(name, pragmas[i]) == 0) return false;
    }
    return has_files || strcasecmp(name, "temp_store") != 0;
}

static int on_access(void *pointer, int action, const char *first, const char *second, const char *schema,
                     const char *trigger) {
    Thread *t = thread_of(pointer);
    if (!is_granted(t, action, first)) return SQLITE_DENY;
    OWNED Value authorizer = retain(((Database *)pointer)->authorizer);
    if (!authorizer || error_pending(t)) return authorizer ? SQLITE_DENY : SQLITE_OK;
    OWNED Value arguments = TUPLE_STEAL(t, small_int(action), text_or_none(t, first), text_or_none(t, second),
                                        text_or_none(t, schema), text_or_none(t, trigger));
    OWNED Value answer =
        arguments ? call(t, authorizer, tuple_items(arguments), tuple_length(arguments), VALUE_EMPTY)
                  : VALUE_ERROR;
    int verdict = SQLITE_DENY;
    if (answer && (!is_int(answer) || index_to_int(t, answer, &verdict))) return verdict;
    swallow_error(t, authorizer);
    return SQLITE_DENY;
}

static void install_authorizer(Database *database, bool is_wanted) {
    bool is_needed = is_wanted || !gate_allows(thread_of(database), OURO_GRANT_EVERYTHING);
    sqlite.sqlite3_set_authorizer(database->db, is_needed ? on_access : NULL, database);
}

void database_install_handlers(Database *database) {
    install_authorizer(database, false);
    sqlite.sqlite3_busy_handler(database->db, on_busy, database);
    sqlite.sqlite3_progress_handler(database->db, INSTRUCTIONS_BETWEEN_POLLS, on_progress, database);
}

static int on_statement(unsigned event, void *pointer, void *statement, void *sql) {
    Thread *t = thread_of(pointer);
    OWNED Value tracer = retain(((Database *)pointer)->tracer);
    if (!tracer || error_pending(t)) return 0;
    char *expanded = sqlite.sqlite3_expanded_sql(statement);
    if (!expanded) {
        raise_database(t, DATA_ERROR, "Expanded SQL string exceeds the maximum string length");
        swallow_error(t, tracer);
    }
    OWNED Value text = text_or_none(t, expanded ? expanded : sql);
    sqlite.sqlite3_free(expanded);
    if (!text || !succeeded(CALL(t, tracer, text))) swallow_error(t, tracer);
    return 0;
}

static Value unless_none(Value callback) { return callback == VALUE_NONE ? VALUE_EMPTY : callback; }

METHOD(plain_set_authorizer, "set_authorizer", "", ARG(Value, authorizer_callback)) {
    USING(database, t, self);
    if (!database) return VALUE_ERROR;
    install_authorizer(database, authorizer_callback != VALUE_NONE);
    replace(&database->authorizer, unless_none(authorizer_callback));
    return VALUE_NONE;
}

METHOD(plain_set_progress_handler, "set_progress_handler", "", ARG(Value, progress_handler), ARG(Int, n)) {
    USING(database, t, self);
    if (!database) return VALUE_ERROR;
    Value handler = n > 0 ? unless_none(progress_handler) : VALUE_EMPTY;
    sqlite.sqlite3_progress_handler(
        database->db,
        !handler || (t->vm->limited && n > INSTRUCTIONS_BETWEEN_POLLS) ? INSTRUCTIONS_BETWEEN_POLLS : n,
        on_progress, database);
    replace(&database->progress_handler, handler);
    return VALUE_NONE;
}

METHOD(plain_set_trace_callback, "set_trace_callback", "", ARG(Value, trace_callback)) {
    USING(database, t, self);
    if (!database) return VALUE_ERROR;
    sqlite.sqlite3_trace_v2(database->db, SQLITE_TRACE_STMT,
                            unless_none(trace_callback) ? on_statement : NULL, database);
    replace(&database->tracer, unless_none(trace_callback));
    return VALUE_NONE;
}

// ---- Parameters that are to become positional-only

static Value warn_and_call(Thread *t, const Method *method, const char *quoted, size_t positional, Value self,
                           Rest args, Value names) {
    bool is_plural = positional > 1;
    if (names && args.count < positional &&
        !warn(t, &deprecation_warning_type, 1,
              "Passing keyword argument%s %s to _sqlite3.Connection.%s() is deprecated. Parameter%s %s will "
              "become positional-only in Python 3.15.",
              is_plural ? "s" : "", quoted, method->name, is_plural ? "s" : "", quoted)) {
        return VALUE_ERROR;
    }
    return method->entry(t, self, args.items, args.count, names);
}

#define WITH_WARNING(id, positional, quoted, summary)                                                \
    METHOD(database_##id, #id, summary, REST(args), KEYWORDS(kwargs)) {                              \
        return warn_and_call(t, &plain_##id##_method, quoted, positional, self, args, kwargs.names); \
    }

WITH_WARNING(create_function, 3, "'name', 'narg' and 'func'", "Let SQL call a function.")
WITH_WARNING(create_aggregate, 3, "'name', 'n_arg' and 'aggregate_class'",
             "Let SQL use a class with step and finalize.")
WITH_WARNING(set_authorizer, 1, "'authorizer_callback'", "Have a function allow or deny each access.")
WITH_WARNING(set_progress_handler, 1, "'progress_handler'",
             "Have a function called every n instructions. If it returns true, the statement ends.")
WITH_WARNING(set_trace_callback, 1, "'trace_callback'",
             "Have a function called with each statement that runs.")
#endif
