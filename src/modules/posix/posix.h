// What the files of `posix` share.
//
// A call that names a file goes through `gate_reach`, and one that names a descriptor through `gate_owns`.
// Facts about the host need the environment grant; whatever acts on a process needs every grant.
#pragma once

#include <signal.h>
#include <unistd.h>

#include "modules/os_arguments.h"
#include "vm/audit.h"
#include "vm/gate.h"

typedef enum {
    RECORD_STAT,
    RECORD_STATVFS,
    RECORD_TERMINAL_SIZE,
    RECORD_TIMES,
    RECORD_UNAME,
    RECORD_WAITID,
    RECORD_SCHED_PARAM,
    RECORD_COUNT
} PosixRecord;

typedef enum { FORK_BEFORE, FORK_IN_PARENT, FORK_IN_CHILD, FORK_MOMENT_COUNT } ForkMoment;

typedef struct PosixState {
    Value records[RECORD_COUNT];
    Value fork_callbacks[FORK_MOMENT_COUNT];  // Lists, made on first use.
} PosixState;

PosixState *posix_state(Thread *t);
#define POSIX_RECORD(t, kind, ...) record_new_steal(t, posix_state(t)->records[kind], VALUES(__VA_ARGS__))

// Each file lists its functions.
extern const Method *const posix_file_functions[],
    *const posix_status_functions[], *const posix_folder_functions[],
                                         *const posix_descriptor_functions[],
                                             *const posix_device_functions[],
                                                 *const posix_process_functions[],
                                                     *const posix_program_functions[],
                                                         *const posix_identity_functions[],
                                                             *const posix_scheduling_functions[],
                                                                 *const posix_system_functions[];
extern const Type folder_entry_type;

static inline bool require_process(Thread *t) { return gate_require(t, OURO_GRANT_EVERYTHING); }
static inline bool require_facts(Thread *t) { return gate_require(t, OURO_GRANT_ENVIRONMENT); }

// The result of a system call that reads a fact about the host, or changes the process.
#define FACT(call) (require_facts(t) ? int_or_os_error(t, call) : VALUE_ERROR)
#define CHANGE(call) (require_process(t) ? none_or_os_error(t, call) : VALUE_ERROR)

// A system call on a descriptor that the VM must own.
#define WRITING_TO(t, descriptor, call) (gate_owns(t, descriptor) ? WRITING_CALL(t, call) : -1)
#define ON_DESCRIPTOR(t, descriptor, call) (gate_owns(t, descriptor) ? BLOCKING_CALL(t, call) : -1)

// ---- Paths

typedef struct Path {
    Value object;  // For error messages: the str or bytes, or the descriptor as given.
    Value bytes;
    Location location;
    int descriptor;
    bool is_descriptor;
} Path;

enum { PATH_OR_DESCRIPTOR = 1, PATH_OR_NONE = 2 };

static inline void path_free(const Path *path) {
    release(path->object);
    release(path->bytes);
}
#define PATH(name) __attribute__((cleanup(path_free))) Path name = {.location = {AT_FDCWD, "."}}

// `label` is "function: parameter". `folder` is a `dir_fd` argument.
bool path_read(Thread *t, Path *path, const char *label, Value given, Value folder, int forms);
// Whether the VM may use it. If not, sets errno.
bool path_reach(Thread *t, Path *path, Intent intent);
// Refuses `dir_fd` and `follow_symlinks=False` along with a descriptor.
bool path_check_options(Thread *t, const Path *path, const char *function, bool follow_links);
Value path_like(Thread *t, const Path *path, Span name);  // As bytes if the path was given so, else as str.
static inline Value path_folder_number(const Path *path) {
    return small_int(path->location.folder == AT_FDCWD ? -1 : path->location.folder);
}
static inline Value path_outcome(Thread *t, const Path *path, int64_t outcome) {
    return outcome < 0 ? raise_os_error(t, path->object) : VALUE_NONE;
}
#define ON_PATH(t, path, intent, call) (path_reach(t, path, intent) ? BLOCKING_CALL(t, call) : -1)
#define AT(path) (path).location.folder, (path).location.name
#define DIR_FD KEY_OR(Value, dir_fd, VALUE_NONE)
#define FOLLOW KEY_OR(Bool, follow_symlinks, true)

Value stat_result_new(Thread *t, const struct stat *status);
Value environment_new(Thread *t);
bool configuration_add_names(Thread *t, Value module);
bool scheduling_complete_record(Thread *t);  // `sched_param` is made from its one field, not from a sequence.
bool scheduling_read_parameter(Thread *t, Value object, int *priority);

// ---- Processes

// The argument or environment strings of a program. `holder` owns what `items` point to.
typedef struct Strings {
    Value holder;
    char **items;  // Ends with NULL.
} Strings;

static inline void strings_free(const Strings *strings) {
    release(strings->holder);
    memory_free(strings->items);
}
#define STRINGS(name) __attribute__((cleanup(strings_free))) Strings name = {0}
bool strings_from_paths(Thread *t, Strings *strings, Value iterable);

enum { SPAWN_OPEN, SPAWN_CLOSE, SPAWN_DUP2, SPAWN_CLOSEFROM };

gid_t *groups_read(Thread *t, Value sequence, size_t *count);  // The caller frees them.
void fork_prepare(Thread *t);
void fork_finish(Thread *t, bool in_child);
int set_inheritable(int descriptor, bool inheritable);
void close_between(unsigned first, unsigned last);  // Safe between `fork` and `exec`.
