// Running other programs: exec, spawn and the shell.
#include <spawn.h>
#include <stdlib.h>

#include "modules/posix/posix.h"

// `holder` is a list of bytes.
static bool strings_finish(Thread *t, Strings *strings) {
    size_t count = list_length(strings->holder);
    if (!(strings->items = memory_allocate_zeroed(t, (count + 1) * sizeof(char *)))) return false;
    for (size_t i = 0; i < count; i++) strings->items[i] = as_bytes(list_peek(strings->holder, i))->data;
    return true;
}

bool strings_from_paths(Thread *t, Strings *strings, Value iterable) {
    if (!(strings->holder = list_new(t))) return false;
    ITERATION(items, t, iterable);
    while (iteration_next(t, &items)) {
        if (!list_append_steal(t, strings->holder, os_path_bytes(t, items.item))) return false;
    }
    return !error_pending(t) && strings_finish(t, strings);
}

static bool read_arguments(Thread *t, Strings *arguments, const char *label, Value given) {
    if (!is_list(given) && !is_tuple(given)) return raise_type_error(t, "%s must be a tuple or list", label);
    if (!strings_from_paths(t, arguments, given)) return false;
    if (!arguments->items[0]) return raise_value_error(t, "%s must not be empty", label);
    return arguments->items[0][0] || raise_value_error(t, "%s first element cannot be empty", label);
}

static bool read_environment(Thread *t, Strings *variables, Value mapping) {
    OWNED Value keys = mapping_keys(t, mapping);
    OWNED Value view = keys ? call_method0(t, mapping, NAME(values)) : VALUE_ERROR;
    OWNED Value values = view ? list_from_iterable(t, view) : VALUE_ERROR;
    if (!values || !(variables->holder = list_new(t))) return false;
    for (size_t i = 0; i < list_length(keys) && i < list_length(values); i++) {
        OWNED Value key = retain(list_peek(keys, i));
        OWNED Value name = os_path_bytes(t, key);
        OWNED Value value = name ? os_path_bytes(t, list_peek(values, i)) : VALUE_ERROR;
        if (!value) return false;
        if (!as_bytes(name)->size || strchr(as_bytes(name)->data + 1, '='))
            return raise_value_error(t, "illegal environment variable name");
        BUFFER(line, &t->allocator);
        buffer_printf(&line, "%s=%s", as_bytes(name)->data, as_bytes(value)->data);
        if (!list_append_steal(t, variables->holder, bytes_from_buffer(t, &line))) return false;
    }
    return strings_finish(t, variables);
}

FUNCTION(posix_execv, "execv", "Replace this process with a program.", POS(Value, path), POS(Value, argv)) {
    PATH(file);
    STRINGS(arguments);
    if (!path_read(t, &file, "execv: path", path, VALUE_NONE, 0) ||
        !read_arguments(t, &arguments, "execv() arg 2", argv) || !require_process(t) ||
        !AUDIT(t, "os.exec", file.object, argv, VALUE_NONE))
        return VALUE_ERROR;
    execv(file.location.name, arguments.items);
    return raise_os_error(t, VALUE_EMPTY);
}

FUNCTION(posix_execve, "execve", "Replace this process with a program, in the environment given.",
         ARG(Value, path), ARG(Value, argv), ARG(Value, env)) {
    PATH(file);
    STRINGS(arguments);
    STRINGS(variables);
    if (!path_read(t, &file, "execve: path", path, VALUE_NONE, PATH_OR_DESCRIPTOR) ||
        !read_arguments(t, &arguments, "execve: argv", argv))
        return VALUE_ERROR;
    if (!is_mapping(env)) return raise_type_error(t, "execve: environment must be a mapping object");
    if (!read_environment(t, &variables, env) || !require_process(t) ||
        !AUDIT(t, "os.exec", file.object, argv, env))
        return VALUE_ERROR;
    if (file.is_descriptor) {
        fexecve(file.descriptor, arguments.items, variables.items);
    } else {
        execve(file.location.name, arguments.items, variables.items);
    }
    return raise_os_error(t, file.object);
}

FUNCTION(posix_system, "system", "Run a command in a shell, and return its wait status.",
         ARG(Value, command)) {
    OWNED Value bytes = os_path_bytes(t, command);
    if (!bytes || !require_process(t) || !AUDIT(t, "os.system", bytes)) return VALUE_ERROR;
    thread_leave_vm(t);
    int status = system(as_bytes(bytes)->data);  // NOLINT(cert-env33-c): running a shell is its purpose.
    thread_enter_vm(t);
    return small_int(status);
}

// ---- posix_spawn

typedef struct Spawn {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    short flags;
} Spawn;

static void spawn_free(Spawn *spawn) {
    posix_spawn_file_actions_destroy(&spawn->actions);
    posix_spawnattr_destroy(&spawn->attributes);
}

static bool check(Thread *t, int error) { return !error || raise_errno(t, error, VALUE_EMPTY, VALUE_EMPTY); }

static bool add_action(Thread *t, Spawn *spawn, Value action) {
    static const struct {
        const char *name;
        size_t length;
    } kinds[] = {[SPAWN_OPEN] = {"An open", 5},
                 [SPAWN_CLOSE] = {"A close", 2},
                 [SPAWN_DUP2] = {"A dup2", 3},
                 [SPAWN_CLOSEFROM] = {"A closefrom", 2}};
    if (!is_tuple(action) || !tuple_length(action))
        return raise_type_error(t, "Each file_actions element must be a non-empty tuple");
    const Value *items = tuple_items(action);
    int kind, first, second, mode;
    if (!index_to_int(t, items[0], &kind)) return false;
    if ((size_t)kind >= COUNT_OF(kinds)) return raise_type_error(t, "Unknown file_actions identifier");
    if (tuple_length(action) != kinds[kind].length)
        return raise_type_error(t, "%s file_action tuple must have %zu elements", kinds[kind].name,
                                kinds[kind].length);
    if (!index_to_int(t, items[1], &first)) return false;
    if (kind == SPAWN_CLOSE) return check(t, posix_spawn_file_actions_addclose(&spawn->actions, first));
    if (kind == SPAWN_CLOSEFROM)
        return check(t, posix_spawn_file_actions_addclosefrom_np(&spawn->actions, first));
    if (kind == SPAWN_DUP2)
        return index_to_int(t, items[2], &second) &&
               check(t, posix_spawn_file_actions_adddup2(&spawn->actions, first, second));
    OWNED Value name = os_path_bytes(t, items[2]);
    return name && index_to_int(t, items[3], &second) && index_to_int(t, items[4], &mode) &&
           AUDIT(t, "open", name, VALUE_NONE, small_int(second)) &&
           check(t, posix_spawn_file_actions_addopen(&spawn->actions, first, as_bytes(name)->data, second,
                                                     (mode_t)mode));
}

static bool add_actions(Thread *t, Spawn *spawn, Value actions) {
    if (actions == VALUE_NONE) return true;
    if (!is_iterable(actions)) return raise_type_error(t, "file_actions must be a sequence or None");
    ITERATION(each, t, actions);
    while (iteration_next(t, &each) && add_action(t, spawn, each.item)) continue;
    return !error_pending(t);
}

static bool set_signals(Thread *t, Spawn *spawn, Value numbers, short flag) {
    if (!numbers) return true;
    sigset_t signals;
    sigemptyset(&signals);
    ITERATION(each, t, numbers);
    for (ptrdiff_t number; iteration_next(t, &each) && index_to_size(t, each.item, NULL, &number);) {
        if (number <= 0 || number >= NSIG)
            return raise_value_error(t, "signal number %zd out of range [1; %i]", number, NSIG - 1);
        sigaddset(&signals, (int)number);
    }
    spawn->flags = (short)(spawn->flags | flag);
    return !error_pending(t) && check(t, (flag == POSIX_SPAWN_SETSIGMASK
                                              ? posix_spawnattr_setsigmask
                                              : posix_spawnattr_setsigdefault)(&spawn->attributes, &signals));
}

static bool set_group(Thread *t, Spawn *spawn, Value given) {
    if (given == VALUE_NONE) return true;
    int group;
    spawn->flags |= POSIX_SPAWN_SETPGROUP;
    return index_to_int(t, given, &group) && check(t, posix_spawnattr_setpgroup(&spawn->attributes, group));
}

static bool set_scheduler(Thread *t, Spawn *spawn, const char *name, Value given) {
    if (given == VALUE_NONE) return true;
    if (!is_tuple(given)) return raise_type_error(t, "%s: scheduler must be a tuple or None", name);
    if (tuple_length(given) != 2) return raise_type_error(t, "A scheduler tuple must have two elements");
    struct sched_param parameter;
    spawn->flags |= POSIX_SPAWN_SETSCHEDPARAM;
    if (!scheduling_read_parameter(t, tuple_peek(given, 1), &parameter.sched_priority) ||
        !check(t, posix_spawnattr_setschedparam(&spawn->attributes, &parameter)))
        return false;
    if (tuple_peek(given, 0) == VALUE_NONE) return true;
    int policy;
    spawn->flags |= POSIX_SPAWN_SETSCHEDULER;
    return index_to_int(t, tuple_peek(given, 0), &policy) &&
           check(t, posix_spawnattr_setschedpolicy(&spawn->attributes, policy));
}

typedef struct SpawnRequest {
    Value path, argv, env, actions, group;
    bool reset_ids, new_session;
    Value blocked, defaulted, scheduler;
} SpawnRequest;

static Value spawn_program(Thread *t, bool searches, SpawnRequest request) {
    const char *name = searches ? "posix_spawnp" : "posix_spawn";
    PATH(file);
    STRINGS(arguments);
    STRINGS(variables);
    if (!path_read(t, &file, searches ? "posix_spawnp: path" : "posix_spawn: path", request.path, VALUE_NONE,
                   0) ||
        !read_arguments(t, &arguments, searches ? "posix_spawnp: argv" : "posix_spawn: argv", request.argv))
        return VALUE_ERROR;
    if (request.env != VALUE_NONE && !is_mapping(request.env))
        return raise_type_error(t, "%s: environment must be a mapping object or None", name);
    if (request.env != VALUE_NONE && !read_environment(t, &variables, request.env)) return VALUE_ERROR;

    __attribute__((cleanup(spawn_free)))
    Spawn spawn = {.flags = (short)((request.reset_ids ? POSIX_SPAWN_RESETIDS : 0) |
                                    (request.new_session ? POSIX_SPAWN_SETSID : 0))};
    posix_spawn_file_actions_init(&spawn.actions);
    posix_spawnattr_init(&spawn.attributes);
    if (!add_actions(t, &spawn, request.actions) || !set_group(t, &spawn, request.group) ||
        !set_signals(t, &spawn, request.blocked, POSIX_SPAWN_SETSIGMASK) ||
        !set_signals(t, &spawn, request.defaulted, POSIX_SPAWN_SETSIGDEF) ||
        !set_scheduler(t, &spawn, name, request.scheduler) ||
        !check(t, posix_spawnattr_setflags(&spawn.attributes, spawn.flags)) || !require_process(t) ||
        !AUDIT(t, "os.posix_spawn", file.object, request.argv, request.env))
        return VALUE_ERROR;
    pid_t child;
    int error =
        (searches ? posix_spawnp : posix_spawn)(&child, file.location.name, &spawn.actions, &spawn.attributes,
                                                arguments.items, variables.items ? variables.items : environ);
    return error ? raise_errno(t, error, file.object, VALUE_EMPTY) : small_int(child);
}

#define SPAWN_PARAMETERS                                                                                   \
    POS(Value, path), POS(Value, argv), POS(Value, env), KEY_OR(Value, file_actions, VALUE_NONE),          \
        KEY_OR(Value, setpgroup, VALUE_NONE), KEY_OR(Bool, resetids, false), KEY_OR(Bool, setsid_, false), \
        KEY_OR(Value, setsigmask, VALUE_EMPTY), KEY_OR(Value, setsigdef, VALUE_EMPTY),                     \
        KEY_OR(Value, scheduler, VALUE_NONE)
#define SPAWN_REQUEST                                                                                 \
    (SpawnRequest) {                                                                                  \
        path, argv, env, file_actions, setpgroup, resetids, setsid_, setsigmask, setsigdef, scheduler \
    }

FUNCTION(posix_posix_spawn, "posix_spawn", "Start a program in a new process, and return its id.",
         SPAWN_PARAMETERS) {
    return spawn_program(t, false, SPAWN_REQUEST);
}
FUNCTION(posix_posix_spawnp, "posix_spawnp", "Like posix_spawn, but search PATH for the program.",
         SPAWN_PARAMETERS) {
    return spawn_program(t, true, SPAWN_REQUEST);
}

const Method *const posix_program_functions[] = {&posix_execv_method,        &posix_execve_method,
                                                 &posix_system_method,       &posix_posix_spawn_method,
                                                 &posix_posix_spawnp_method, NULL};
