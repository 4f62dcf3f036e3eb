/* Ouro: Python 3.14 as a C library.
 *
 *     Ouro *ouro = ouro_new(&(OuroConfig){.grants = OURO_GRANT_STREAMS});
 *     if (!ouro_run(ouro, "print(6 * 7)")) ouro_report(ouro);
 *     ouro_free(ouro);
 *
 * Interpreters share nothing, and each may be used from any thread, one at a time. Text is UTF-8. */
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
#define OURO_PYTHON_VERSION "3.14.0"

typedef struct Ouro Ouro;

/* ---- Making an interpreter */

/* What scripts may reach. Trying anything else raises PermissionError. */
typedef enum OuroGrant {
    OURO_GRANT_STREAMS = 1 << 0, /* The process's standard input, output and error. */
    OURO_GRANT_FILES = 1 << 1,
    OURO_GRANT_ENVIRONMENT = 1 << 2, /* Its variables, and facts such as the user and the host's name. */
    OURO_GRANT_NETWORK = 1 << 3,
    OURO_GRANT_THREADS = 1 << 4,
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
} OuroHooks;

/* The options of the `python` command, as `sys.flags` shows them. */
typedef struct OuroFlags {
    int optimize, verbose, bytes_warning;
    bool debug, inspect, interactive, quiet, unbuffered, dont_write_bytecode;
    bool isolated, ignore_environment, no_site, no_user_site, safe_path;
    bool dev_mode, warn_default_encoding;
} OuroFlags;

/* All zeros is a closed interpreter. Lists end with NULL. `ouro_new` copies what it needs. */
typedef struct OuroConfig {
    unsigned grants; /* OuroGrant bits. */
    /* Folders or files that scripts may read, or also change, with no way out through `..` or links. */
    const char *const *readable_paths, *const *writable_paths;
    OuroHooks hooks;
    OuroFlags flags;
    bool handle_signals;              /* Ctrl-C raises KeyboardInterrupt. One interpreter in a process. */
    const char *executable;           /* `sys.executable`, from which the installed packages are found. */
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

/* Gives back everything that the interpreter holds, and runs no Python code. In a sanitizer build, returns
 * how many objects a finished interpreter leaked; otherwise 0. */
OURO_API size_t ouro_free(Ouro *ouro);

/* ---- Running code in `__main__`. After a result of false, the error waits for `ouro_report`. */

OURO_API bool ouro_run(Ouro *ouro, const char *source);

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

/* The status of a program that Ctrl-C ended. */
#define OURO_STATUS_INTERRUPTED (-1)

/* Shows the waiting error on `sys.stderr` as Python does, forgets it, and returns the exit status that it
 * calls for, from 0 to 255. */
OURO_API int ouro_report(Ouro *ouro);

#ifdef __cplusplus
}
#endif

#endif
