// `asyncio.Task`: a future that drives a coroutine, one step for each call from the event loop.
#include "modules/asyncio/asyncio.h"
#include "vm/generators/generator.h"

static Task *as_task(Value v) { return (Task *)v; }

void task_enlist(Thread *t, Task *task) {
    if (task->link) return;
    task->link = &asyncio_state(t)->tasks;
    if ((task->next = *task->link)) task->next->link = &task->next;
    *task->link = task;
}

void task_delist(Value self) {
    Task *task = as_task(self);
    if (!task->link) return;
    if ((*task->link = task->next)) task->next->link = task->link;
    task->link = NULL;
}

// ---- Steps. The loop is given bound methods, whose `__self__` its debugging reads.

static bool step(Thread *t, Value self, Value exception);

METHOD(step_later, "task_step", "Run the coroutine until it next waits.",
       POS_OR(Value, exception, VALUE_EMPTY)) {
    return none_if(step(t, self, exception));
}

METHOD(wake_up, "task_wakeup", "Go on, now that the awaited future is done.", POS(Value, future)) {
    if (!future_discard_waiter(t, future, self)) return VALUE_ERROR;
    bool has_result =
        succeeded(is_plain_future(future) ? future_result(t, future) : call_method0(t, future, NAME(result)));
    if (thread_is_stopping(t)) return VALUE_ERROR;
    OWNED Value exception = has_result ? VALUE_EMPTY : error_take(t);
    return none_if(step(t, self, exception));
}

static bool schedule_step(Thread *t, Value self, Value exception) {
    OWNED Value callback = native_function_new(t, &step_later_method, self, VALUE_EMPTY);
    return callback && call_soon(t, as_future(self)->loop, callback, exception, as_task(self)->context);
}

// Throws a RuntimeError into the coroutine at its next step.
static bool object_to(Thread *t, Value self, const char *format, Value first, Value second) {
    OWNED Value message = str_printf(t, format, first, second);
    OWNED Value error = message ? CALL(t, as_value(&runtime_error_type), message) : VALUE_ERROR;
    return error && schedule_step(t, self, error);
}

static int cancel_waiter(Thread *t, const Task *task, Value message) {
    OWNED Value waiter = retain(task->waiter);
    OWNED Value held = retain_or_none(message);
    return is_true_steal(t, CALL_METHOD(t, waiter, NAME(cancel), held));
}

static bool wait_on(Thread *t, Value self, Value future, bool is_blocking) {
    Task *task = as_task(self);
    bool is_plain = is_plain_future(future);
    OWNED Value loop = loop_of(t, future);
    if (!loop) return false;
    if (loop != task->future.loop)
        return object_to(t, self, "Task %R got Future %R attached to a different loop", self, future);
    if (!is_blocking)
        return object_to(t, self, "yield was used instead of yield from in task %R with %R", self, future);
    if (future == self) return object_to(t, self, "Task cannot await on itself: %R", self, self);
    if (is_plain) as_future(future)->is_blocking = false;
    OWNED Value context = retain(task->context);
    OWNED Value callback = native_function_new(t, &wake_up_method, self, VALUE_EMPTY);
    if (!callback || !future_add_waiter(t, future, self)) return false;
    if (is_plain ? !future_add_callback(t, future, callback, context)
                 : !set_attribute(t, future, NAME(_asyncio_future_blocking), VALUE_FALSE) ||
                       !call_in_context(t, future, NAME(add_done_callback), VALUES(callback, context)))
        return false;
    replace(&task->waiter, future);
    int is_cancelled = task->must_cancel ? cancel_waiter(t, task, task->future.cancel_message) : 0;
    if (is_cancelled > 0) task->must_cancel = false;
    return is_cancelled >= 0;
}

static bool handle_yield(Thread *t, Value self, Value yielded) {
    if (is_plain_future(yielded)) return wait_on(t, self, yielded, as_future(yielded)->is_blocking);
    if (yielded == VALUE_NONE) return schedule_step(t, self, VALUE_EMPTY);
    OWNED Value blocking = VALUE_EMPTY;
    if (find_attribute(t, yielded, NAME(_asyncio_future_blocking), &blocking) < 0) return false;
    if (blocking && blocking != VALUE_NONE) {
        int is_blocking = is_true(t, blocking);
        return is_blocking >= 0 && wait_on(t, self, yielded, is_blocking);
    }
    if (is_exactly(yielded, &generator_type))
        return object_to(t, self, "yield was used instead of yield from for generator in task %R with %R",
                         self, yielded);
    return object_to(t, self, "Task got bad yield: %R", yielded, yielded);
}

static bool handle_failure(Thread *t, Value self) {
    if (thread_is_stopping(t)) return false;
    OWNED Value exception = error_take(t);
    if (is_instance(exception, as_type(asyncio_state(t)->cancelled_error))) {
        replace(&as_future(self)->cancelled_error, exception);
        return succeeded(future_cancel(t, self, VALUE_NONE));
    }
    if (!future_set_exception(t, self, exception)) return false;
    if (!is_instance(exception, &keyboard_interrupt_type) && !is_instance(exception, &system_exit_type))
        return true;
    error_restore_steal(t, take(&exception));
    return false;
}

static bool advance(Thread *t, Value self, Value given_exception) {
    Task *task = as_task(self);
    if (task->future.state != FUTURE_PENDING)
        return raise_invalid_state(t, "__step(): already done: %R %R", self,
                                   given_exception ? given_exception : VALUE_NONE);
    bool needs_cancelling =
        task->must_cancel &&
        !(given_exception && is_instance(given_exception, as_type(asyncio_state(t)->cancelled_error)));
    OWNED Value exception = needs_cancelling ? future_cancelled_error(t, self) : retain(given_exception);
    if (needs_cancelling && !exception) return false;
    task->must_cancel = false;
    clear(&task->waiter);
    OWNED Value coroutine = retain(task->coroutine);
    if (!coroutine) return raise_runtime_error(t, "uninitialized Task object");

    OWNED Value result = VALUE_EMPTY;
    SendStatus status = SEND_YIELDED;
    if (!exception) {
        status = iterator_send(t, coroutine, VALUE_NONE, &result);
    } else if (!(result = CALL_METHOD(t, coroutine, NAME(throw), exception))) {
        status = error_matches(t, &stop_iteration_type) && (result = error_take_stop_value(t)) ? SEND_RETURNED
                                                                                               : SEND_FAILED;
    }
    if (status != SEND_RETURNED)
        return status == SEND_YIELDED ? handle_yield(t, self, result) : handle_failure(t, self);
    if (!task->must_cancel) return future_set_result(t, self, result);
    task->must_cancel = false;
    return succeeded(future_cancel(t, self, task->future.cancel_message));
}

static bool step(Thread *t, Value self, Value exception) {
    OWNED Value loop = retain(as_future(self)->loop);
    if (!future_check(t, self) || !enter_task(t, loop, self)) return false;
    OWNED Value failure = advance(t, self, exception) ? VALUE_EMPTY : error_take(t);
    leave_task(t, loop, self);
    if (failure) error_chain_steal(t, take(&failure));
    return !error_pending(t);
}

METHOD(advance_now, "task_start", "Run the coroutine until it first waits.") {
    return none_if(advance(t, self, VALUE_EMPTY));
}

static bool start_eagerly(Thread *t, Value self) {
    OWNED Value loop = retain(as_future(self)->loop);
    OWNED Value context = retain(as_task(self)->context);
    OWNED Value start = native_function_new(t, &advance_now_method, self, VALUE_EMPTY);
    OWNED Value previous = start ? swap_task(t, loop, self) : VALUE_ERROR;
    if (!previous) return false;
    task_enlist(t, as_task(self));
    OWNED Value failure = succeeded(CALL_METHOD(t, context, NAME(run), start)) ? VALUE_EMPTY : error_take(t);
    release(swap_task(t, loop, previous));
    if (as_future(self)->state != FUTURE_PENDING) clear(&as_task(self)->coroutine);
    if (failure) error_chain_steal(t, take(&failure));
    return !error_pending(t);
}

// ---- The type

METHOD(task_init, "Task", "", ARG(Value, coro), KEY_OR(Value, loop, VALUE_NONE),
       KEY_OR(Value, name, VALUE_NONE), KEY_OR(Value, context, VALUE_NONE),
       KEY_OR(Bool, eager_start, false)) {
    Task *task = as_task(self);
    AsyncioState *state = asyncio_state(t);
    task->logs_destruction = false;
    if (!future_start(t, self, loop)) return VALUE_ERROR;
    int is_coroutine =
        is_exactly(coro, &coroutine_type)
            ? true
            : is_true_steal(t, call_library(t, "asyncio.coroutines", NAME(iscoroutine), &coro, 1));
    if (is_coroutine <= 0)
        return is_coroutine ? VALUE_ERROR : raise_type_error(t, "a coroutine was expected, got %R", coro);
    OWNED Value own_context = context == VALUE_NONE ? call0(t, state->copy_context) : retain(context);
    OWNED Value own_name = !own_context         ? VALUE_ERROR
                           : name == VALUE_NONE ? small_int(++state->tasks_named)
                                                : object_str(t, name);
    if (!own_name) return VALUE_ERROR;
    replace(&task->context, own_context);
    replace(&task->name, own_name);
    replace(&task->coroutine, coro);
    clear(&task->waiter);
    task->cancels_requested = 0;
    task->must_cancel = false;
    task->logs_destruction = true;
    OWNED Value own_loop = retain(task->future.loop);
    int is_eager = eager_start ? is_true_steal(t, call_method0(t, own_loop, NAME(is_running))) : false;
    if (is_eager) return none_if(is_eager > 0 && start_eagerly(t, self));
    if (!schedule_step(t, self, VALUE_EMPTY)) return VALUE_ERROR;
    task_enlist(t, task);
    return VALUE_NONE;
}

METHOD(task_cancel, "cancel", "Ask for CancelledError to be raised in the coroutine.",
       ARG_OR(Value, msg, VALUE_NONE)) {
    Task *task = as_task(self);
    task->future.logs_traceback = false;
    if (task->future.state != FUTURE_PENDING) return VALUE_FALSE;
    task->cancels_requested++;
    int is_passed_on = task->waiter ? cancel_waiter(t, task, msg) : false;
    if (is_passed_on) return bool_from_status(is_passed_on);
    task->must_cancel = true;
    replace(&task->future.cancel_message, msg);
    return VALUE_TRUE;
}

METHOD(task_cancelling, "cancelling", "Return how many requests to cancel are open.") {
    return small_int(as_task(self)->cancels_requested);
}

METHOD(task_uncancel, "uncancel", "Withdraw a request to cancel, and return how many are left.") {
    Task *task = as_task(self);
    if (task->cancels_requested > 0 && --task->cancels_requested == 0) task->must_cancel = false;
    return small_int(task->cancels_requested);
}

METHOD(task_get_name, "get_name", "Return its name.") {
    Value name = as_task(self)->name;
    return is_small_int(name) ? str_printf(t, "Task-%S", name) : retain_or_none(name);
}

METHOD(task_set_name, "set_name", "Name it str(value).", POS(Value, value)) {
    Value name = object_str(t, value);
    if (name) replace_steal(&as_task(self)->name, name);
    return none_if(name);
}

METHOD(task_get_coro, "get_coro", "Return its coroutine.") {
    return retain_or_none(as_task(self)->coroutine);
}
METHOD(task_get_context, "get_context", "Return the context that it runs in.") {
    return retain_or_none(as_task(self)->context);
}
METHOD(task_set_result, "set_result", "Refuse: the coroutine gives the result.", POS(Value, result)) {
    return raise_runtime_error(t, "Task does not support set_result operation");
}
METHOD(task_set_exception, "set_exception", "Refuse: the coroutine gives the exception.",
       POS(Value, exception)) {
    return raise_runtime_error(t, "Task does not support set_exception operation");
}
METHOD(task_get_stack, "get_stack", "Return the frames where it waits, or where it failed.",
       KEY_OR(Value, limit, VALUE_NONE)) {
    return call_library(t, "asyncio.base_tasks", NAME(_task_get_stack), VALUES(self, limit));
}
METHOD(task_print_stack, "print_stack", "Print what get_stack returns.", KEY_OR(Value, limit, VALUE_NONE),
       KEY_OR(Value, file, VALUE_NONE)) {
    return call_library(t, "asyncio.base_tasks", NAME(_task_print_stack), VALUES(self, limit, file));
}

static void task_finalize(Thread *t, Value self) {
    if (as_future(self)->state == FUTURE_PENDING && as_task(self)->logs_destruction) {
        OWNED Value message = str_from_c(t, "Task was destroyed but it is pending!");
        future_report(t, self, message, NAME(task), VALUE_EMPTY);
    }
    future_finalize(t, self);
}

static Value task_repr(Thread *t, Value self) {
    return future_check(t, self) ? call_library(t, "asyncio.base_tasks", NAME(_task_repr), &self, 1)
                                 : VALUE_ERROR;
}
static Value get_must_cancel(Thread *t, Value self) { return bool_from(as_task(self)->must_cancel); }
static Value get_logging(Thread *t, Value self) { return bool_from(as_task(self)->logs_destruction); }
static bool set_logging(Thread *t, Value self, Value value) {
    return assign_flag(t, &as_task(self)->logs_destruction, value);
}

const Type task_type = {
    STATIC_TYPE(task_type, "_asyncio.Task"),
    FUTURE_SLOTS,
    .base = &future_type,
    .size = sizeof(Task),
    .fields = FIELDS(Task, coroutine, name),
    .clear = task_delist,
    .finalize = task_finalize,
    .init = &task_init_method,
    .repr = task_repr,
    .methods = METHODS(&task_cancel_method, &task_cancelling_method, &task_uncancel_method,
                       &task_get_name_method, &task_set_name_method, &task_get_coro_method,
                       &task_get_context_method, &task_set_result_method, &task_set_exception_method,
                       &task_get_stack_method, &task_print_stack_method),
    .attributes = ATTRIBUTES(MEMBER("_coro", Task, coroutine), MEMBER("_fut_waiter", Task, waiter),
                             GETTER("_must_cancel", get_must_cancel),
                             GETTER_SETTER("_log_destroy_pending", get_logging, set_logging)),
    .doc = "A future that runs a coroutine.",
};
