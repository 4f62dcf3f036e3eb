/* Ouro: Python 3.14 as a C library.
 *
 *     Ouro *ouro = ouro_new(&(OuroConfig){.grants = OURO_GRANT_STREAMS});
 *     if (!ouro_run(ouro, "print(6 * 7)")) ouro_report(ouro);
 *     ouro_free(ouro);
 *
 * Interpreters share nothing, and each may be used from any thread, one at a time. Text is UTF-8.
 *
 * A function that fails returns 0 or false, and its error waits for `ouro_catch` or `ouro_report`. Given 0
 * for a value, a function fails too and leaves that error in place, so calls can be nested and checked once.
 * docs/embedding.md is the guide. */
#ifndef OURO_H
#define OURO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OURO_API __attribute__((visibility("default")))

#define OURO_VERSION "0.1.0"
#define OURO_PYTHON_VERSION "3.14"

typedef struct Ouro Ouro;

/* ---- Making an interpreter */

/* What scripts may reach. Trying anything else raises PermissionError. */
typedef enum OuroGrant {
    OURO_GRANT_STREAMS = 1 << 0, /* The process's standard input, output and error. */
    OURO_GRANT_FILES = 1 << 1,
    OURO_GRANT_ENVIRONMENT = 1 << 2, /* Its variables, and facts such as the user and the host's name. */
    OURO_GRANT_NETWORK = 1 << 3,
    OURO_GRANT_THREADS = 1 << 4,
    /* Databases in memory. A stop cannot interrupt one of SQLite's own functions, and some can take minutes.
     */
    OURO_GRANT_SQLITE = 1 << 5,
    /* All of those, and the process itself: exiting, forking, signals, other programs, any descriptor. */
    OURO_GRANT_EVERYTHING = 0xff
} OuroGrant;

/* Stand-ins for parts of the outside. Each may be NULL, needs no grant, and must not call Ouro. */
typedef struct OuroHooks {
    void *context;
    /* `stream` is 1 for output and 2 for errors. False reports a failed write to the script. */
    bool (*write)(void *context, int stream, const char *bytes, size_t size);
    /* Standard input. Returns how many bytes it stored: 0 at the end, -1 on failure. */
    ptrdiff_t (*read)(void *context, char *bytes, size_t size);
    /* Nanoseconds: since 1970 if `is_calendar`, else since any fixed moment. */
    int64_t (*clock)(void *context, bool is_calendar);
    void (*random)(void *context, void *bytes, size_t size);
    /* The source of a module to import, given a path such as "enemy.py" or "ai/__init__.py"; NULL if there is
     * none. The text is copied at once. */
    const char *(*module_source)(void *context, const char *path);
} OuroHooks;

/* The options of the `python` command, as `sys.flags` shows them. */
typedef struct OuroFlags {
    int optimize, verbose, bytes_warning, import_time;
    bool debug, inspect, interactive, quiet, unbuffered, dont_write_bytecode;
    bool isolated, ignore_environment, no_site, no_user_site, safe_path;
    bool dev_mode, warn_default_encoding, skip_first_line, random_hashes;
} OuroFlags;

/* 0 means no limit. Time and steps are counted afresh for each call that the host makes. Running out of
 * either is a stop: the call fails, all of the script's threads end, and no `except`, `finally` or `__del__`
 * can get in the way. The interpreter can then be used again. */
typedef struct OuroLimits {
    size_t memory; /* Bytes. Going over raises MemoryError. */
    double seconds;
    uint64_t steps; /* A measure of work that is the same on every run. */
} OuroLimits;

/* All zeros is a closed interpreter. Lists end with NULL. `ouro_new` copies what it needs. */
typedef struct OuroConfig {
    unsigned grants; /* OuroGrant bits. */
    /* Folders or files that scripts may read, or also change, with no way out through `..` or links. */
    const char *const *readable_paths, *const *writable_paths;
    /* If set, the only modules and packages that a script's own imports find. The library's are not affected.
     */
    const char *const *modules;
    OuroLimits limits;
    OuroHooks hooks;
    void *data; /* For `ouro_host_data`. */
    OuroFlags flags;
    bool handle_signals;    /* Ctrl-C raises KeyboardInterrupt. One interpreter in a process. */
    bool buffer_output;     /* Output that is not to a terminal waits for a full buffer, not for each line. */
    const char *executable; /* `sys.executable`, from which the installed packages are found. */
    const char *const *argv;          /* `sys.argv` */
    const char *const *original_argv; /* `sys.orig_argv` */
    const char *const *warn_options;  /* As after -W. */
    const char *const *x_options;     /* As after -X. */
    const char *module_path;          /* Folders to import from, with colons between them. */
    const char *stream_encoding;      /* Of the standard streams: "encoding[:errors]". */
} OuroConfig;

/* `config` may be NULL. Returns NULL if the system has no memory. */
OURO_API Ouro *ouro_new(const OuroConfig *config);

/* Ends the program as Python does: waits for its threads, runs `atexit` and finalisers, and flushes its
 * output. False if output was lost. A process that is about to exit need not go on to `ouro_free`. */
OURO_API bool ouro_finish(Ouro *ouro);

/* Gives back everything that the interpreter holds, and runs no Python code. In a sanitizer build or with -X
 * leaks, returns how many objects a finished interpreter leaked; otherwise 0. */
OURO_API size_t ouro_free(Ouro *ouro);

OURO_API void *ouro_host_data(const Ouro *ouro);

/* ---- Limits */

OURO_API void ouro_set_limits(Ouro *ouro, const OuroLimits *limits);
/* Stops the call that is running, or else the next. Any thread, or a signal handler, may call this. */
OURO_API void ouro_interrupt(Ouro *ouro);
OURO_API size_t ouro_memory_used(Ouro *ouro);
OURO_API uint64_t ouro_steps_used(Ouro *ouro); /* Since the interpreter was made. */

/* ---- Values
 *
 * An OuroValue is a handle, which keeps its object alive until the scope that it was made in closes. Each
 * call of a host function is a scope. Outside any scope a handle lasts as long as the interpreter. Using one
 * that has ended, or that belongs to another interpreter, raises ReferenceError. */

typedef uint64_t OuroValue;

#define OURO_NONE ((OuroValue)4)
#define OURO_FALSE ((OuroValue)8)
#define OURO_TRUE ((OuroValue)12)
#define OURO_MAIN ((OuroValue)16) /* The module `__main__`. */

typedef size_t OuroScope;
OURO_API OuroScope ouro_open_scope(Ouro *ouro);
OURO_API void ouro_close_scope(Ouro *ouro, OuroScope scope); /* And any scopes that are open inside it. */

OURO_API OuroValue ouro_keep(Ouro *ouro, OuroValue value); /* A handle that lasts until `ouro_drop`. */
OURO_API void ouro_drop(Ouro *ouro, OuroValue kept);

OURO_API OuroValue ouro_int(Ouro *ouro, int64_t number);
OURO_API OuroValue ouro_float(Ouro *ouro, double number);
OURO_API OuroValue ouro_text(Ouro *ouro, const char *text);
OURO_API OuroValue ouro_text_sized(Ouro *ouro, const char *text, size_t size);
OURO_API OuroValue ouro_bytes(Ouro *ouro, const void *bytes, size_t size);
OURO_API OuroValue ouro_tuple(Ouro *ouro, const OuroValue *items, size_t count);
OURO_API OuroValue ouro_list(Ouro *ouro, const OuroValue *items, size_t count);
OURO_API OuroValue ouro_dict(Ouro *ouro);
static inline OuroValue ouro_bool(bool truth) { return truth ? OURO_TRUE : OURO_FALSE; }

typedef enum OuroKind {
    OURO_KIND_INVALID,
    OURO_KIND_NONE,
    OURO_KIND_BOOL,
    OURO_KIND_INT,
    OURO_KIND_FLOAT,
    OURO_KIND_TEXT,
    OURO_KIND_BYTES,
    OURO_KIND_TUPLE,
    OURO_KIND_LIST,
    OURO_KIND_DICT,
    OURO_KIND_OTHER
} OuroKind;
OURO_API OuroKind ouro_kind(Ouro *ouro, OuroValue value); /* A subclass counts as its base. */

/* On failure these give 0, false or "". Text is not copied, and lasts as long as the handle that it is from.
 */
OURO_API int64_t ouro_to_int(Ouro *ouro, OuroValue value);
OURO_API double ouro_to_float(Ouro *ouro, OuroValue value);
OURO_API bool ouro_to_bool(Ouro *ouro, OuroValue value); /* The truth of anything. */
/* `size` may be NULL; the text must then hold no NUL. */
OURO_API const char *ouro_to_text(Ouro *ouro, OuroValue value, size_t *size);

/* ---- Objects */

OURO_API OuroValue ouro_get(Ouro *ouro, OuroValue object, const char *name);
OURO_API bool ouro_set(Ouro *ouro, OuroValue object, const char *name, OuroValue value);
OURO_API bool ouro_delete(Ouro *ouro, OuroValue object, const char *name);
OURO_API OuroValue ouro_get_item(Ouro *ouro, OuroValue container, OuroValue key);
OURO_API bool ouro_set_item(Ouro *ouro, OuroValue container, OuroValue key, OuroValue value);
OURO_API bool ouro_delete_item(Ouro *ouro, OuroValue container, OuroValue key);
OURO_API size_t ouro_length(Ouro *ouro, OuroValue container);
OURO_API bool ouro_equals(Ouro *ouro, OuroValue left, OuroValue right);
OURO_API bool ouro_is_instance(Ouro *ouro, OuroValue object, OuroValue classes);
OURO_API OuroValue ouro_str(Ouro *ouro, OuroValue object);
OURO_API OuroValue ouro_repr(Ouro *ouro, OuroValue object);
OURO_API OuroValue ouro_iterate(Ouro *ouro, OuroValue iterable);
OURO_API OuroValue ouro_next(Ouro *ouro, OuroValue iterator); /* 0, with no error, at the end. */

OURO_API OuroValue ouro_call(Ouro *ouro, OuroValue callable, const OuroValue *args, size_t count);
/* `keywords` is a dict. */
OURO_API OuroValue ouro_call_with_keywords(Ouro *ouro, OuroValue callable, const OuroValue *args,
                                           size_t count, OuroValue keywords);
OURO_API OuroValue ouro_call_method(Ouro *ouro, OuroValue object, const char *name, const OuroValue *args,
                                    size_t count);
OURO_API OuroValue ouro_import(Ouro *ouro, const char *name);

/* The memory of bytes, a bytearray, an array or the like. It stays in place until the scope closes. */
OURO_API const void *ouro_view(Ouro *ouro, OuroValue object, size_t *size);
OURO_API void *ouro_view_writable(Ouro *ouro, OuroValue object, size_t *size);
/* A memoryview of the host's memory, which must stay valid until `release(bytes)` is called, on failure too.
 * `release` may be NULL for memory that outlives the interpreter. */
OURO_API OuroValue ouro_lend(Ouro *ouro, void *bytes, size_t size, bool is_writable,
                             void (*release)(void *bytes));

/* ---- Running code. Each of these first forgets any waiting error. */

OURO_API bool ouro_run(Ouro *ouro, const char *source);           /* Statements, in `__main__`. */
OURO_API OuroValue ouro_eval(Ouro *ouro, const char *expression); /* In `__main__`. */
/* The host reads the file, so this needs no grant. */
OURO_API bool ouro_run_file(Ouro *ouro, const char *path);

typedef enum OuroMode {
    OURO_MODE_STATEMENTS,
    OURO_MODE_EXPRESSION,
    OURO_MODE_ASYNC /* Statements that may use `await`. Executing them gives a coroutine. */
} OuroMode;

/* `name` stands for the file in tracebacks. */
OURO_API OuroValue ouro_compile(Ouro *ouro, const char *source, const char *name, OuroMode mode);
/* `globals` is a dict or a module, such as OURO_MAIN. */
OURO_API OuroValue ouro_execute(Ouro *ouro, OuroValue code, OuroValue globals);

typedef enum OuroProgram {
    OURO_PROGRAM_COMMAND, /* Source text, as after -c. */
    OURO_PROGRAM_MODULE,  /* A module's name, as after -m. */
    OURO_PROGRAM_PATH,    /* A script, or a folder or zip file that holds `__main__.py`. */
    OURO_PROGRAM_INPUT,   /* All of standard input. */
    OURO_PROGRAM_PROMPT   /* Statements from standard input, one at a time. */
} OuroProgram;

/* Runs a program as the `python` command does, which includes importing `site` where that has work to do,
 * and putting the program's folder first in `sys.path`. The last two kinds take no `argument`. */
OURO_API bool ouro_run_program(Ouro *ouro, OuroProgram kind, const char *argument);

/* ---- Errors */

typedef enum OuroErrorKind {
    OURO_ERROR_EXCEPTION,
    OURO_ERROR_EXIT,   /* SystemExit */
    OURO_ERROR_MEMORY, /* This and the next three are limits. */
    OURO_ERROR_TIME,
    OURO_ERROR_STEPS,
    OURO_ERROR_INTERRUPT
} OuroErrorKind;

typedef struct OuroFrame {
    const char *file, *function;
    int line;
} OuroFrame;

typedef struct OuroError {
    OuroErrorKind kind;
    const char *type; /* "ValueError", "json.decoder.JSONDecodeError" */
    const char *message;
    const char *traceback;   /* As Python shows it, with lines of source. */
    const OuroFrame *frames; /* The outermost first. */
    size_t frame_count;
    int exit_status;
    OuroValue exception;
} OuroError;

OURO_API bool ouro_failed(Ouro *ouro); /* Whether an error waits. */
/* Takes the waiting error; NULL if there is none. It lasts until the next `ouro_catch` or rollback. */
OURO_API const OuroError *ouro_catch(Ouro *ouro);

/* These make an error wait, and return 0. `type` names a built-in exception, and `format` is printf's. */
OURO_API OuroValue ouro_raise(Ouro *ouro, const char *type, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
OURO_API OuroValue ouro_raise_value(Ouro *ouro, OuroValue exception);

#define OURO_STATUS_INTERRUPTED (-1) /* Ctrl-C ended the program. */
#define OURO_STATUS_STOPPED 124

/* Shows the waiting error on `sys.stderr` as Python does, forgets it, and returns the exit status that it
 * calls for, from 0 to 255. */
OURO_API int ouro_report(Ouro *ouro);

/* ---- The host's functions and classes. Their tables must outlive the interpreter. */

typedef struct OuroCall {
    const OuroValue *args; /* One for each parameter, defaults filled in, and then those for `*args`. */
    size_t count;
    OuroValue object; /* In a method: the instance, */
    void *self;       /* and its struct. */
    void *data;       /* From the function's table. */
} OuroCall;

/* If an error waits when it returns, that is raised, whatever the result. */
typedef OuroValue (*OuroCallback)(Ouro *ouro, const OuroCall *call);

typedef struct OuroFunction {
    const char *signature; /* As after `def`, with no `self`: "move(x, y=0, *, run=False)". */
    OuroCallback callback;
    const char *doc;
    void *data;
} OuroFunction;

/* The module of that name, which is made if it has not been imported. Scripts can then import it. */
OURO_API OuroValue ouro_module(Ouro *ouro, const char *name);
/* Makes a function, and adds it to `module` unless that is OURO_NONE. The table is copied. */
OURO_API OuroValue ouro_function(Ouro *ouro, OuroValue module, const OuroFunction *function);
/* Adds each function of a list that ends with a NULL signature. */
OURO_API bool ouro_functions(Ouro *ouro, OuroValue module, const OuroFunction *functions);

/* A field of a host's struct that holds a Python object. It starts as None. */
typedef struct OuroReference {
    uint64_t hidden;
} OuroReference;
OURO_API OuroValue ouro_load(Ouro *ouro, const OuroReference *reference);
OURO_API bool ouro_store(Ouro *ouro, OuroReference *reference, OuroValue value);

typedef enum OuroFieldType {
    OURO_FIELD_COMPUTED,
    OURO_FIELD_BOOL,
    OURO_FIELD_INT,
    OURO_FIELD_INT64,
    OURO_FIELD_FLOAT,
    OURO_FIELD_DOUBLE,
    OURO_FIELD_REFERENCE
} OuroFieldType;

/* An attribute: a field of the struct at `offset`, or whatever `get` and `set` make of it. */
typedef struct OuroProperty {
    const char *name;
    OuroFieldType type;
    size_t offset;
    bool is_read_only;
    OuroCallback get, set; /* `set` has one argument, and may be NULL. */
} OuroProperty;

typedef void (*OuroVisit)(OuroReference *reference, void *context);

/* Lists end with a NULL name. `traverse` and `finalize` must not call Ouro; those of a base run too. */
typedef struct OuroClass {
    const char *name;
    size_t size;                 /* Of the struct, which starts zeroed and never moves. */
    const OuroFunction *methods; /* Operators go by their Python names: "__init__(x)", "__add__(other)". */
    const OuroProperty *properties;
    const char *doc;
    const struct OuroClass *base; /* Its struct is the start of this one's. */
    /* Visits each OuroReference that is not among the properties. */
    void (*traverse)(void *self, OuroVisit visit, void *context);
    /* Runs exactly once for each instance: when it dies, or at rollback, or in `ouro_free`. */
    void (*finalize)(void *self);
    /* What `finalize` frees never changes once an instance is set up, so a checkpoint can hold instances. */
    bool is_unchanging;
} OuroClass;

/* The Python class, made on first use, and added to `module` unless that is OURO_NONE. */
OURO_API OuroValue ouro_class(Ouro *ouro, OuroValue module, const OuroClass *definition);
/* An instance whose struct is a copy of `contents`, or zeros if that is NULL. `__init__` is not called, and
 * references start as None. */
OURO_API OuroValue ouro_instance(Ouro *ouro, const OuroClass *definition, const void *contents);
/* The struct of an instance of the class or of a subclass. For anything else: NULL, and TypeError. */
OURO_API void *ouro_to_struct(Ouro *ouro, OuroValue object, const OuroClass *definition);
OURO_API bool ouro_has_class(Ouro *ouro, OuroValue object, const OuroClass *definition);
#define OURO_NOT_IMPLEMENTED \
    ((OuroValue)20) /* What an operator returns for an operand that it does not know. */

/* ---- Generators, coroutines and operations that complete later */

typedef enum OuroProgress { OURO_FAILED, OURO_SUSPENDED, OURO_FINISHED } OuroProgress;

/* Runs a generator or a coroutine up to its next `yield` or unready `await`. `sent` is OURO_NONE the first
 * time. `result`, unless NULL, receives what it yielded or returned. */
OURO_API OuroProgress ouro_resume(Ouro *ouro, OuroValue routine, OuroValue sent, OuroValue *result);

/* Something for a script to `await`, which stays unready until the host settles it. */
OURO_API OuroValue ouro_promise(Ouro *ouro);
OURO_API bool ouro_resolve(Ouro *ouro, OuroValue promise, OuroValue result);
/* Takes the waiting error, as from `ouro_raise`, for the `await` to raise. */
OURO_API bool ouro_reject(Ouro *ouro, OuroValue promise);

/* Makes an `asyncio` task of a coroutine, in an event loop that runs only during `ouro_poll`. */
OURO_API OuroValue ouro_spawn(Ouro *ouro, OuroValue coroutine);
/* Runs the tasks that are ready, and never blocks. `seconds`, unless NULL, receives how long there is until
 * one needs to run again; it is negative if all that are left wait for promises. */
OURO_API bool ouro_poll(Ouro *ouro, double *seconds);
OURO_API OuroProgress ouro_task_result(Ouro *ouro, OuroValue task, OuroValue *result);

/* ---- Checkpoints. Neither of the first two may be called from a host function. */

/* Records the interpreter's whole state, in place of any earlier checkpoint. It fails while the script has
 * threads, or holds something outside the interpreter that can change, such as an open file. */
OURO_API bool ouro_checkpoint(Ouro *ouro);
/* Goes back to the checkpoint, which stays. Newer handles end, and older ones work as they did then. */
OURO_API bool ouro_rollback(Ouro *ouro);
OURO_API void ouro_drop_checkpoint(Ouro *ouro);

#ifdef __cplusplus
}
#endif

#endif
