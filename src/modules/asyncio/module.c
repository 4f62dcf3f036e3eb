// The `_asyncio` module: which loop and task each thread is running, and which tasks exist.
#include "modules/asyncio/asyncio.h"

extern const ModuleDefinition _asyncio_module;
AsyncioState *asyncio_state(Thread *t) { return module_state(t, &_asyncio_module); }

bool call_in_context(Thread *t, Value object, Value name, const Value *args, size_t count) {
    OWNED Value method = get_attribute(t, object, name);
    return method && succeeded(call(t, method, args, count - 1, asyncio_state(t)->context_keyword));
}

bool call_soon(Thread *t, Value loop, Value callback, Value argument, Value context) {
    OWNED Value held_loop = retain(loop);
    OWNED Value held_context = retain(context);
    return call_in_context(t, loop, NAME(call_soon),
                           (const Value[]){callback, argument ? argument : context, context},
                           argument ? 3 : 2);
}

// ---- Loops

Value event_loop(Thread *t) {
    if (t->running_loop) return retain(t->running_loop);
    OWNED Value policy = call_library(t, "asyncio.events", NAME(_get_event_loop_policy), NULL, 0);
    return policy ? call_method0(t, policy, NAME(get_event_loop)) : VALUE_ERROR;
}

Value loop_of(Thread *t, Value future) {
    if (is_plain_future(future)) return retain_or_none(as_future(future)->loop);
    OWNED Value getter = VALUE_EMPTY;
    if (find_attribute(t, future, NAME(get_loop), &getter) == 0) return get_attribute(t, future, NAME(_loop));
    return getter ? call0(t, getter) : VALUE_ERROR;
}

static Value loop_or_running_peek(Thread *t, Value loop) {
    return loop != VALUE_NONE ? loop
           : t->running_loop  ? t->running_loop
                              : raise_runtime_error(t, "no running event loop");
}

FUNCTION(asyncio_get_event_loop, "get_event_loop",
         "Return the running loop, or else the one that the policy gives.") {
    return event_loop(t);
}
FUNCTION(asyncio_get_running_loop, "get_running_loop", "Return the loop that this thread is running.") {
    return retain(loop_or_running_peek(t, VALUE_NONE));
}
FUNCTION(asyncio_peek_running_loop, "_get_running_loop",
         "Return the loop that this thread is running, or None.") {
    return retain_or_none(t->running_loop);
}

FUNCTION(asyncio_set_running_loop, "_set_running_loop", "Record the loop that this thread is running.",
         POS(Value, loop)) {
    replace(&t->running_loop, loop == VALUE_NONE ? VALUE_EMPTY : loop);
    return VALUE_NONE;
}

// ---- The current task

static bool check_running(Thread *t, Value loop) {
    return t->running_loop == loop || raise_runtime_error(t, "%R is not the running loop", loop);
}

bool enter_task(Thread *t, Value loop, Value task) {
    if (!check_running(t, loop)) return false;
    if (t->running_task)
        return raise_runtime_error(t, "Cannot enter into task %R while another task %R is being executed.",
                                   task, t->running_task);
    t->running_task = retain(task);
    return true;
}

bool leave_task(Thread *t, Value loop, Value task) {
    if (!check_running(t, loop)) return false;
    if (t->running_task != task)
        return raise_runtime_error(t, "Invalid attempt to leave task %R while task %R is entered.", task,
                                   t->running_task ? t->running_task : VALUE_NONE);
    clear(&t->running_task);
    return true;
}

Value swap_task(Thread *t, Value loop, Value task) {
    if (!check_running(t, loop)) return VALUE_ERROR;
    Value previous = t->running_task;
    t->running_task = task == VALUE_NONE ? VALUE_EMPTY : retain(task);
    return previous ? previous : VALUE_NONE;
}

FUNCTION(asyncio_enter_task, "_enter_task", "Make task the current one.", ARG(Value, loop),
         ARG(Value, task)) {
    return none_if(enter_task(t, loop, task));
}
FUNCTION(asyncio_leave_task, "_leave_task", "Make task no longer the current one.", ARG(Value, loop),
         ARG(Value, task)) {
    return none_if(leave_task(t, loop, task));
}
FUNCTION(asyncio_swap_current_task, "_swap_current_task",
         "Make task the current one, and return the one that was.", ARG(Value, loop), ARG(Value, task)) {
    return swap_task(t, loop, task);
}

FUNCTION(asyncio_current_task, "current_task", "Return the task that a loop is running, or None.",
         ARG_OR(Value, loop, VALUE_NONE)) {
    if (!(loop = loop_or_running_peek(t, loop))) return VALUE_ERROR;
    const Thread *thread = t->running_loop == loop ? t : t->vm->main_thread;
    while (thread && thread->running_loop != loop) thread = thread->next;
    return thread ? retain_or_none(thread->running_task) : VALUE_NONE;
}

// ---- All tasks

static Value enlist(Thread *t, Value task, Value foreign) {
    if (!is_instance(task, &task_type)) return CALL_METHOD(t, foreign, NAME(add), task);
    task_enlist(t, (Task *)task);
    return VALUE_NONE;
}

static Value delist(Thread *t, Value task, Value foreign) {
    if (!is_instance(task, &task_type)) return CALL_METHOD(t, foreign, NAME(discard), task);
    task_delist(task);
    return VALUE_NONE;
}

FUNCTION(asyncio_register_task, "_register_task", "Count task among all tasks.", ARG(Value, task)) {
    return enlist(t, task, asyncio_state(t)->foreign_tasks);
}
FUNCTION(asyncio_unregister_task, "_unregister_task", "Undo _register_task.", ARG(Value, task)) {
    return delist(t, task, asyncio_state(t)->foreign_tasks);
}
FUNCTION(asyncio_register_eager_task, "_register_eager_task",
         "Count task among all tasks while it starts eagerly.", ARG(Value, task)) {
    return enlist(t, task, asyncio_state(t)->foreign_eager_tasks);
}
FUNCTION(asyncio_unregister_eager_task, "_unregister_eager_task", "Undo _register_eager_task.",
         ARG(Value, task)) {
    return delist(t, task, asyncio_state(t)->foreign_eager_tasks);
}

FUNCTION(asyncio_all_tasks, "all_tasks", "Return the set of a loop's unfinished tasks.",
         ARG_OR(Value, loop, VALUE_NONE)) {
    const AsyncioState *state = asyncio_state(t);
    OWNED Value wanted = retain(loop_or_running_peek(t, loop));
    OWNED Value tasks = wanted ? list_from_iterable(t, state->foreign_eager_tasks) : VALUE_ERROR;
    OWNED Value found = tasks && list_extend(t, tasks, state->foreign_tasks)
                            ? set_new(t, &set_type, VALUE_EMPTY)
                            : VALUE_ERROR;
    for (const Task *task = state->tasks; found && task; task = task->next) {
        if (task->future.header.refcount != 0 && !list_append(t, tasks, as_value(task)))
            return VALUE_ERROR;  // Unless it is being destroyed.
    }
    for (size_t i = 0; found && i < list_length(tasks); i++) {
        Value task = list_peek(tasks, i);
        OWNED Value home = loop_of(t, task);
        int is_left_out = !home            ? -1
                          : home != wanted ? true
                                           : is_true_steal(t, call_method0(t, task, NAME(done)));
        if (is_left_out < 0 || (!is_left_out && !set_add(t, found, task))) return VALUE_ERROR;
    }
    return take(&found);
}

FUNCTION(asyncio_add_waiter, "future_add_to_awaited_by", "Record that waiter awaits fut.", POS(Value, fut),
         POS(Value, waiter)) {
    return none_if(future_add_waiter(t, fut, waiter));
}
FUNCTION(asyncio_discard_waiter, "future_discard_from_awaited_by", "Record that waiter no longer awaits fut.",
         POS(Value, fut), POS(Value, waiter)) {
    return none_if(future_discard_waiter(t, fut, waiter));
}

static bool import_error_class(Thread *t, Value *place, Value name) {
    OWNED Value found = import_attribute(t, "asyncio.exceptions", name);
    if (found && !is_exception_class(found))
        return raise_type_error(t, "asyncio.%S must be an exception class", name);
    if (found) replace(place, found);
    return found;
}

static bool fill(Thread *t, Value module) {
    AsyncioState *state = asyncio_state(t);
    return import_error_class(t, &state->cancelled_error, NAME(CancelledError)) &&
           import_error_class(t, &state->invalid_state_error, NAME(InvalidStateError)) &&
           (state->copy_context ||
            (state->copy_context = import_attribute(t, "_contextvars", NAME(copy_context)))) &&
           (state->context_keyword || (state->context_keyword = TUPLE(t, NAME(context)))) &&
           (state->foreign_tasks ||
            (state->foreign_tasks = call_library(t, "weakref", NAME(WeakSet), NULL, 0))) &&
           (state->foreign_eager_tasks || (state->foreign_eager_tasks = set_new(t, &set_type, VALUE_EMPTY)));
}

static void finish(Thread *t, void *state) {
    for (AsyncioState *asyncio = state; asyncio->tasks;) task_delist(as_value(asyncio->tasks));
}

MODULE(_asyncio, .doc = "The futures and tasks of asyncio.",
       .functions = METHODS(&asyncio_get_event_loop_method, &asyncio_get_running_loop_method,
                            &asyncio_peek_running_loop_method, &asyncio_set_running_loop_method,
                            &asyncio_enter_task_method, &asyncio_leave_task_method,
                            &asyncio_swap_current_task_method, &asyncio_current_task_method,
                            &asyncio_register_task_method, &asyncio_unregister_task_method,
                            &asyncio_register_eager_task_method, &asyncio_unregister_eager_task_method,
                            &asyncio_all_tasks_method, &asyncio_add_waiter_method,
                            &asyncio_discard_waiter_method),
       .types = TYPES(&future_type, &task_type), .fill = fill, .state_size = sizeof(AsyncioState),
       .state_fields = FIELDS(AsyncioState, cancelled_error, foreign_eager_tasks), .finish = finish);
