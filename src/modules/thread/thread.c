// The `_thread` module: starting and joining threads.
#include "modules/thread/thread.h"

#include <pthread.h>
#include <unistd.h>

#include "vm/audit.h"
#include "vm/gate.h"
#include "vm/signals.h"

enum { NAME_MAXLEN = 15, LEAST_STACK_SIZE = 32768 };

typedef struct ThreadState {
    Value awaited;  // A dict whose keys are the handles of running threads that are not daemons.
    Value hook_arguments;
    size_t stack_size;
} ThreadState;

extern const ModuleDefinition _thread_module;
static ThreadState *state_of(Thread *t) { return module_state(t, &_thread_module); }

// ---- Handles

typedef struct Handle {
    Object header;
    Value function, args, keywords;  // Until the thread runs.
    uint64_t ident;                  // 0 until it is started.
    pid_t process;
    bool is_done;
} Handle;

static const Type handle_type;

// Of all the threads, only the one that forked goes on in the child, as its main thread.
static bool is_done(const void *subject) {
    const Handle *handle = subject;
    return handle->is_done || (handle->ident && handle->process != getpid() &&
                               handle->ident != vm_of(handle)->main_thread->ident);
}

static void mark_started(Handle *handle, uint64_t ident) {
    handle->ident = ident;
    handle->process = getpid();
}

static void mark_done(Thread *t, Value self) {
    ((Handle *)self)->is_done = true;
    threads_wake_all(t->vm, (Handle *)self);
    dict_remove(t, state_of(t)->awaited, self, NULL);
}

static bool check_started(Thread *t, Value self) {
    return ((Handle *)self)->ident || raise_runtime_error(t, "thread not started");
}

METHOD(handle_join, "join", "Wait until the thread has ended, or for so many seconds.",
       POS_OR(Value, timeout, VALUE_NONE)) {
    const Handle *handle = (Handle *)self;
    int64_t nanoseconds = -1;
    if ((timeout != VALUE_NONE && !duration_from_object(t, timeout, NANOSECONDS_IN_SECOND, &nanoseconds)) ||
        !check_started(t, self))
        return VALUE_ERROR;
    if (is_done(handle)) return VALUE_NONE;
    if (handle->ident == t->ident) return raise_runtime_error(t, "Cannot join current thread");
    if (t->vm->finalizing)
        return raise_error(t, &python_finalization_error_type, "cannot join thread at interpreter shutdown");
    return none_if(thread_wait(t, handle, is_done, nanoseconds < 0 ? NEVER : time_after(nanoseconds)) >= 0);
}

METHOD(handle_is_done, "is_done", "Whether the thread has ended.") {
    return bool_from(is_done((Handle *)self));
}

METHOD(handle_set_done, "_set_done", "Count the thread as ended.") {
    if (!check_started(t, self)) return VALUE_ERROR;
    mark_done(t, self);
    return VALUE_NONE;
}

static Value handle_ident(Thread *t, Value self) { return int_from_uint64(t, ((Handle *)self)->ident); }
static Value handle_repr(Thread *t, Value self) {
    return str_printf(t, "<%T object: ident=%lu>", self, ((Handle *)self)->ident);
}

static const Type handle_type = {
    STATIC_TYPE(handle_type, "_thread._ThreadHandle"),
    .size = sizeof(Handle),
    .fields = FIELDS(Handle, function, keywords),
    .create = &generic_create_method,
    .repr = handle_repr,
    .methods = METHODS(&handle_join_method, &handle_is_done_method, &handle_set_done_method),
    .attributes = ATTRIBUTES(GETTER("ident", handle_ident)),
};

FUNCTION(thread_make_handle, "_make_thread_handle", "A handle for a thread that is already running.",
         POS(Value, ident)) {
    if (!is_int(ident)) return raise_type_error(t, "ident must be an integer");
    Handle *handle = object_new(t, &handle_type, 0);
    if (handle) mark_started(handle, int_low_bits(ident));
    return as_value(handle);
}

// ---- Starting and ending

static void run_function(Thread *t, Value self) {
    Handle *handle = (Handle *)self;
    OWNED Value function = take(&handle->function);
    OWNED Value args = take(&handle->args);
    OWNED Value keywords = take(&handle->keywords);
    if (succeeded(call_with_dict(t, function, tuple_items(args), tuple_length(args), keywords))) return;
    if (thread_is_stopping(t) || error_catch(t, &system_exit_type)) return;
    error_report_unraisable(t, VALUE_EMPTY, "Exception ignored in thread started by %R", function);
}

// `given` is a handle, or None.
static Value start(Thread *t, Value given, Value function, Value args, Value keywords, bool is_daemon) {
    if (!gate_require(t, OURO_GRANT_THREADS)) return VALUE_ERROR;
    if (t->vm->finalizing)
        return raise_error(t, &python_finalization_error_type,
                           "can't create new thread at interpreter shutdown");
    OWNED Value result = given == VALUE_NONE ? as_value(object_new(t, &handle_type, 0)) : retain(given);
    Handle *handle = (Handle *)result;
    if (handle && handle->ident) return raise_runtime_error(t, "thread already started");
    if (!handle || (!is_daemon && !dict_set(t, state_of(t)->awaited, result, VALUE_NONE))) return VALUE_ERROR;
    // The new thread cannot run before this one lets it.
    mark_started(handle, thread_spawn(t, run_function, mark_done, result, state_of(t)->stack_size));
    if (!handle->ident) return VALUE_ERROR;
    handle->function = retain(function);
    handle->args = retain(args);
    handle->keywords = retain(keywords);
    return take(&result);
}

FUNCTION(thread_start_new, "start_new_thread", "Call function in a new thread, and return its ident.",
         POS(Value, function), POS(Value, args), POS_OR(Value, kwargs, VALUE_EMPTY)) {
    if (!is_callable(function)) return raise_type_error(t, "first arg must be callable");
    if (!is_tuple(args)) return raise_type_error(t, "2nd arg must be a tuple");
    if (kwargs && !is_dict(kwargs)) return raise_type_error(t, "optional 3rd arg must be a dictionary");
    if (!AUDIT(t, "_thread.start_new_thread", function, args, kwargs ? kwargs : VALUE_NONE))
        return VALUE_ERROR;
    OWNED Value handle = start(t, VALUE_NONE, function, args, kwargs, true);
    return handle ? handle_ident(t, handle) : VALUE_ERROR;
}

FUNCTION(thread_start_joinable, "start_joinable_thread",
         "Call function in a new thread, and return its handle.", ARG(Value, function),
         ARG_OR(Value, handle, VALUE_NONE), ARG_OR(Bool, daemon, true)) {
    if (!is_callable(function)) return raise_type_error(t, "thread function must be callable");
    if (handle != VALUE_NONE && !is_exactly(handle, &handle_type))
        return raise_type_error(t, "'handle' must be a _ThreadHandle");
    if (!AUDIT(t, "_thread.start_joinable_thread", function, small_int(daemon), handle)) return VALUE_ERROR;
    return start(t, handle, function, EMPTY_TUPLE, VALUE_EMPTY, daemon);
}

static Value next_awaited(Thread *t) {
    for (DictCursor at = {0}; dict_next(state_of(t)->awaited, &at);) {
        const Handle *handle = (Handle *)at.key;
        if (handle->ident && handle->ident != t->ident && !is_done(handle)) return retain(at.key);
    }
    return VALUE_EMPTY;
}

FUNCTION(thread_shutdown, "_shutdown", "Wait for all other threads that are not daemons.") {
    for (;;) {
        OWNED Value handle = next_awaited(t);
        if (!handle) return VALUE_NONE;
        if (!handle_join_body(t, handle, VALUE_NONE)) return VALUE_ERROR;
    }
}

FUNCTION(thread_exit, "exit", "Raise SystemExit, which quietly ends the thread.") {
    return raise_with(t, &system_exit_type, VALUE_EMPTY);
}

FUNCTION(thread_interrupt_main, "interrupt_main", "Act as if the main thread had got a signal.",
         POS_OR(Int, signum, 2)) {
    if (signum < 1 || signum >= NSIG) return raise_value_error(t, "signal number out of range");
    signal_simulate(t, signum);
    return none_if(thread_attend(t));
}

FUNCTION(thread_excepthook, "_excepthook", "Show the exception that ended a thread.", POS(Value, args)) {
    if (as_value(type_of(args)) != state_of(t)->hook_arguments)
        return raise_type_error(t, "_thread.excepthook argument type must be ExceptHookArgs");
    Value exception = tuple_peek(args, 1), thread = tuple_peek(args, 3);
    if (is_exception_class(tuple_peek(args, 0)) &&
        is_subtype(as_type(tuple_peek(args, 0)), &system_exit_type))
        return VALUE_NONE;
    OWNED Value file = retain_or_none(sys_peek(t, NAME(stderr)));
    if (file == VALUE_NONE && thread != VALUE_NONE)
        replace_steal(&file, get_attribute(t, thread, NAME(_stderr)));
    if (!file || file == VALUE_NONE) return file;
    OWNED Value name = VALUE_EMPTY;
    if (thread != VALUE_NONE && find_attribute(t, thread, NAME(name), &name) < 0) return VALUE_ERROR;
    OWNED Value heading = name ? str_printf(t, "Exception in thread %S:\n", name)
                               : str_printf(t, "Exception in thread %lu:\n", t->ident);
    return none_if(heading && exception_write(t, file, heading, exception));
}

// ---- Facts and settings

FUNCTION(thread_allocate_lock, "allocate_lock", "A new lock.") {
    return as_value(object_new(t, &lock_type, 0));
}
FUNCTION(thread_get_ident, "get_ident", "A number that no other running thread has.") {
    return int_from_uint64(t, t->ident);
}
FUNCTION(thread_get_native_id, "get_native_id", "The system's number for this thread.") {
    return small_int(gettid());
}
FUNCTION(thread_get_main_ident, "_get_main_thread_ident", "The ident of the main thread.") {
    return int_from_uint64(t, t->vm->main_thread->ident);
}
FUNCTION(thread_is_main_interpreter, "_is_main_interpreter",
         "True: an interpreter has no others within it.") {
    return VALUE_TRUE;
}
FUNCTION(thread_daemons_allowed, "daemon_threads_allowed", "True: wherever threads may start, daemons may.") {
    return VALUE_TRUE;
}

FUNCTION(thread_count, "_count", "How many threads are running besides the main one.") {
    int64_t count = 0;
    for (const Thread *thread = t->vm->main_thread->next; thread; thread = thread->next) count++;
    return small_int(count);
}

FUNCTION(thread_stack_size, "stack_size",
         "Set the stack size of new threads, 0 for the default, and return the old one.",
         POS_OR(Size, size, 0)) {
    if (size < 0) return raise_value_error(t, "size must be 0 or a positive value");
    if (size > 0 && size < LEAST_STACK_SIZE) return raise_value_error(t, "size not valid: %zd bytes", size);
    size_t old = state_of(t)->stack_size;
    state_of(t)->stack_size = (size_t)size;
    return int_from_uint64(t, old);
}

FUNCTION(thread_set_name, "set_name", "Give this thread a name that the system shows.", ARG(Str, name)) {
    OWNED Value bytes =
        gate_require(t, OURO_GRANT_THREADS) ? str_encode(t, name, NULL, "replace") : VALUE_ERROR;
    if (!bytes) return VALUE_ERROR;
    char shortened[NAME_MAXLEN + 1] = {0};
    memcpy(shortened, as_bytes(bytes)->data, MIN(as_bytes(bytes)->size, (size_t)NAME_MAXLEN));
    int error = pthread_setname_np(pthread_self(), shortened);
    return error ? raise_errno(t, error, VALUE_EMPTY, VALUE_EMPTY) : VALUE_NONE;
}

FUNCTION(thread_get_name, "_get_name", "The name that the system shows for this thread.") {
    char name[NAME_MAXLEN + 1];
    if (!gate_require(t, OURO_GRANT_THREADS)) return VALUE_ERROR;
    int error = pthread_getname_np(pthread_self(), name, sizeof name);
    return error ? raise_errno(t, error, VALUE_EMPTY, VALUE_EMPTY) : str_from_os(t, name);
}

static bool fill_thread(Thread *t, Value module) {
    static const char *const fields[] = {"exc_type", "exc_value", "exc_traceback", "thread", NULL};
    static const RecordSpec spec = {.name = "_thread._ExceptHookArgs",
                                    .doc = "What threading.excepthook is given.",
                                    .fields = fields,
                                    .visible = 4};
    static const char *const synonyms[][2] = {{"LockType", "lock"},
                                              {"start_new", "start_new_thread"},
                                              {"allocate", "allocate_lock"},
                                              {"exit_thread", "exit"}};
    ThreadState *state = state_of(t);
    if (!state || (!state->awaited && !(state->awaited = dict_new(t)))) return false;
    if (!state->hook_arguments) state->hook_arguments = record_class_new(t, &spec);
    for (size_t i = 0; state->hook_arguments && i < COUNT_OF(synonyms); i++) {
        OWNED Value name = str_intern_c(t, synonyms[i][1]);
        if (!name || !module_add_steal(t, module, synonyms[i][0], get_attribute(t, module, name)))
            return false;
    }
    return module_add_steal(t, module, "_ExceptHookArgs", retain(state->hook_arguments)) &&
           module_add_steal(t, module, "error", as_value(&runtime_error_type)) &&
           module_add_steal(t, module, "TIMEOUT_MAX",
                            int_type.number.to_float(t, small_int(TIMEOUT_MAX_SECONDS))) &&
           module_add_steal(t, module, "_NAME_MAXLEN", SMALL_INT(NAME_MAXLEN));
}

MODULE(_thread, .doc = "Threads and locks, beneath the threading module.", .fill = fill_thread,
       .state_size = sizeof(ThreadState), .state_fields = FIELDS(ThreadState, awaited, hook_arguments),
       .types = TYPES(&lock_type, &recursive_lock_type, &thread_local_type, &handle_type),
       .functions = METHODS(&thread_start_new_method, &thread_start_joinable_method,
                            &thread_make_handle_method, &thread_shutdown_method, &thread_exit_method,
                            &thread_interrupt_main_method, &thread_excepthook_method,
                            &thread_allocate_lock_method, &thread_get_ident_method,
                            &thread_get_native_id_method, &thread_get_main_ident_method,
                            &thread_is_main_interpreter_method, &thread_daemons_allowed_method,
                            &thread_count_method, &thread_stack_size_method, &thread_set_name_method,
                            &thread_get_name_method));
