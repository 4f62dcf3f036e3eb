// `asyncio.Future`, and the iterator that awaits one.
#include "modules/asyncio/asyncio.h"
#include "vm/generators/generator.h"

bool future_check(Thread *t, Value self) {
    return as_future(self)->loop || raise_runtime_error(t, "Future object is not initialized.");
}

bool future_start(Thread *t, Value self, Value loop) {
    Future *future = as_future(self);
    for (Value *field = &future->first_callback; field <= &future->awaited_by; field++) clear(field);
    future->state = FUTURE_PENDING;
    future->is_blocking = future->logs_traceback = false;
    OWNED Value chosen = loop == VALUE_NONE ? event_loop(t) : retain(loop);
    if (!chosen) return false;
    replace(&future->loop, chosen);
    int is_debugging = is_true_steal(t, call_method0(t, chosen, NAME(get_debug)));
    if (is_debugging > 0 && !t->vm->finalizing)
        replace_steal(&future->source_traceback, call_library(t, "traceback", NAME(extract_stack), NULL, 0));
    return !error_pending(t);
}

// ---- Finishing

static bool finish(Thread *t, Value self, FutureState state) {
    Future *future = as_future(self);
    future->state = state;
    OWNED Value callback = take(&future->first_callback);
    OWNED Value context = take(&future->first_context);
    OWNED Value later = take(&future->later_callbacks);
    if (callback && !call_soon(t, future->loop, callback, self, context)) return false;
    for (size_t i = 0; later && i < list_length(later); i++) {
        const Value *pair = tuple_items(list_peek(later, i));
        if (!call_soon(t, future->loop, pair[0], self, pair[1])) return false;
    }
    return true;
}

static bool check_pending(Thread *t, Value self) {
    return future_check(t, self) &&
           (as_future(self)->state == FUTURE_PENDING || raise_invalid_state(t, "invalid state"));
}

bool future_set_result(Thread *t, Value self, Value result) {
    if (!check_pending(t, self)) return false;
    replace(&as_future(self)->result, result);
    return finish(t, self, FUTURE_FINISHED);
}

bool future_set_exception(Thread *t, Value self, Value given) {
    if (!check_pending(t, self)) return false;
    OWNED Value exception = is_exception_class(given) ? call0(t, given) : retain(given);
    if (!exception || !check_pending(t, self)) return false;
    if (!is_exception(exception)) return raise_type_error(t, "invalid exception object");
    if (is_instance(exception, &stop_iteration_type)) {
        raise_exception_steal(t, take(&exception));
        raise_error_from_pending(
            t, &runtime_error_type,
            "StopIteration interacts badly with generators and cannot be raised into a Future");
        exception = error_take(t);
    }
    replace(&as_future(self)->traceback, as_exception(exception)->traceback);
    replace(&as_future(self)->exception, exception);
    return as_future(self)->logs_traceback = finish(t, self, FUTURE_FINISHED);
}

Value future_cancel(Thread *t, Value self, Value message) {
    if (!future_check(t, self)) return VALUE_ERROR;
    as_future(self)->logs_traceback = false;
    if (as_future(self)->state != FUTURE_PENDING) return VALUE_FALSE;
    replace(&as_future(self)->cancel_message, message);
    return finish(t, self, FUTURE_CANCELLED) ? VALUE_TRUE : VALUE_ERROR;
}

// ---- Outcomes

Value future_cancelled_error(Thread *t, Value self) {
    Future *future = as_future(self);
    if (future->cancelled_error) return take(&future->cancelled_error);
    OWNED Value message = retain_or_none(future->cancel_message);
    return call(t, asyncio_state(t)->cancelled_error, &message, message != VALUE_NONE, VALUE_EMPTY);
}

static bool check_finished(Thread *t, Value self, const char *complaint) {
    Future *future = as_future(self);
    if (!future->loop) return raise_invalid_state(t, "Future object is not initialized.");
    if (future->state == FUTURE_CANCELLED) return raise_exception_steal(t, future_cancelled_error(t, self));
    if (future->state == FUTURE_PENDING) return raise_invalid_state(t, "%s", complaint);
    future->logs_traceback = false;
    return true;
}

Value future_result(Thread *t, Value self) {
    const Future *future = as_future(self);
    if (!check_finished(t, self, "Result is not set.")) return VALUE_ERROR;
    if (!future->exception) return retain_or_none(future->result);
    Value exception = retain(future->exception);
    replace(&as_exception(exception)->traceback, future->traceback);
    return raise_exception_steal(t, exception);
}

// ---- Callbacks and waiters

bool future_add_callback(Thread *t, Value self, Value callback, Value context) {
    Future *future = as_future(self);
    if (!future->loop) return raise_runtime_error(t, "uninitialized Future object");
    if (future->state != FUTURE_PENDING) return call_soon(t, future->loop, callback, self, context);
    if (!future->first_callback && !future->later_callbacks) {
        future->first_callback = retain(callback);
        future->first_context = retain(context);
        return true;
    }
    return (future->later_callbacks || (future->later_callbacks = list_new(t))) &&
           list_append_steal(t, future->later_callbacks, TUPLE(t, callback, context));
}

static Value list_callbacks(Thread *t, const Future *future) {
    OWNED Value list = list_new(t);
    if (!list || (future->first_callback &&
                  !list_append_steal(t, list, TUPLE(t, future->first_callback, future->first_context))))
        return VALUE_ERROR;
    return !future->later_callbacks || list_extend(t, list, future->later_callbacks) ? take(&list)
                                                                                     : VALUE_ERROR;
}

// Removes every registration of this very object, and counts them.
static size_t drop_callback(Future *future, Value callback) {
    size_t count = future->first_callback == callback, kept = 0;
    if (count) {
        clear(&future->first_callback);
        clear(&future->first_context);
    }
    Value later = future->later_callbacks;
    if (!later) return count;
    for (size_t i = 0; i < list_length(later); i++) {
        if (tuple_peek(list_peek(later, i), 0) == callback) {
            release(list_peek(later, i));
        } else {
            list_items(later)[kept++] = list_peek(later, i);
        }
    }
    count += list_length(later) - kept;
    as_list(later)->length = kept;
    return count;
}

METHOD(py_future_remove_done_callback, "remove_done_callback",
       "Remove each callback equal to fn, and return how many there were.", POS(Value, fn)) {
    // Comparing may change the callbacks, so this goes by a copy; that also keeps what is dropped alive.
    OWNED Value callbacks = future_check(t, self) ? list_callbacks(t, as_future(self)) : VALUE_ERROR;
    size_t count = 0;
    for (size_t i = 0; callbacks && i < list_length(callbacks); i++) {
        Value callback = tuple_peek(list_peek(callbacks, i), 0);
        int same = equals(t, callback, fn);
        if (same < 0) return VALUE_ERROR;
        if (same) count += drop_callback(as_future(self), callback);
    }
    return callbacks ? small_int((int64_t)count) : VALUE_ERROR;
}

static bool are_futures(Value a, Value b) {
    return is_instance(a, &future_type) && is_instance(b, &future_type);
}

bool future_add_waiter(Thread *t, Value self, Value waiter) {
    if (!are_futures(self, waiter)) return true;
    OWNED Value others = retain(as_future(self)->awaited_by);
    if (others && is_any_set(others)) return set_add(t, others, waiter);
    OWNED Value all = others ? set_new(t, &set_type, VALUE_EMPTY) : retain(waiter);
    if (!all || (others && (!set_add(t, all, others) || !set_add(t, all, waiter)))) return false;
    replace(&as_future(self)->awaited_by, all);
    return true;
}

bool future_discard_waiter(Thread *t, Value self, Value waiter) {
    if (!are_futures(self, waiter)) return true;
    OWNED Value waiters = retain(as_future(self)->awaited_by);
    if (waiters == waiter) clear(&as_future(self)->awaited_by);
    return !waiters || !is_any_set(waiters) || set_discard(t, waiters, waiter) >= 0;
}

// ---- Awaiting

typedef struct Awaiter {
    Object header;
    Value future;
} Awaiter;

static SendStatus awaiter_send(Thread *t, Value self, Value value, Value *result) {
    Value future = ((Awaiter *)self)->future;
    if (!future || as_future(future)->state != FUTURE_PENDING) {
        *result = future ? future_result(t, future) : VALUE_NONE;
        return *result ? SEND_RETURNED : SEND_FAILED;
    }
    *result = as_future(future)->is_blocking ? raise_runtime_error(t, "await wasn't used with future")
                                             : retain(future);
    as_future(future)->is_blocking = true;
    return *result ? SEND_YIELDED : SEND_FAILED;
}

static Value awaiter_next(Thread *t, Value self) {
    Value result;
    SendStatus status = awaiter_send(t, self, VALUE_NONE, &result);
    return item_or_stop(t, status, result);
}

METHOD(awaiter_resume, "send", "Go on; the value is ignored.", POS(Value, value)) {
    return awaiter_next(t, self);
}

METHOD(awaiter_close, "close", "Stop waiting.") {
    clear(&((Awaiter *)self)->future);
    return VALUE_NONE;
}

METHOD(awaiter_throw, "throw", "Stop waiting, and raise an exception.", REST(args)) {
    if (!check_throw_arguments(t, "throw", args)) return VALUE_ERROR;
    Value kind = args.items[0], value = args.count > 1 ? args.items[1] : VALUE_NONE;
    if (!is_exception(kind) && !is_exception_class(kind))
        return raise_type_error(
            t, "exceptions must be classes deriving BaseException or instances of such a class");
    if (is_exception(kind) && value != VALUE_NONE)
        return raise_type_error(t, "instance exception may not have a separate value");
    OWNED Value exception = is_exception(kind) ? retain(kind)
                            : is_instance(value, as_type(kind))
                                ? retain(value)
                                : call(t, kind, &value, value != VALUE_NONE, VALUE_EMPTY);
    if (exception && !is_exception(exception))
        return raise_type_error(t, "exceptions must derive from BaseException");
    if (!exception || (args.count > 2 && args.items[2] != VALUE_NONE &&
                       !set_attribute(t, exception, NAME(__traceback__), args.items[2])))
        return VALUE_ERROR;
    awaiter_close_body(t, self);
    error_restore_steal(t, take(&exception));
    return VALUE_ERROR;
}

static const Type awaiter_type = {
    STATIC_TYPE(awaiter_type, "_asyncio.FutureIter"),
    .size = sizeof(Awaiter),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(Awaiter, future, future),
    .iter = iter_self,
    .next = awaiter_next,
    .async = {.send = awaiter_send},
    .methods = METHODS(&awaiter_resume_method, &awaiter_close_method, &awaiter_throw_method),
};

Value future_iter(Thread *t, Value self) {
    Awaiter *awaiter = future_check(t, self) ? object_new(t, &awaiter_type, 0) : NULL;
    if (awaiter) awaiter->future = retain(self);
    return as_value(awaiter);
}

// ---- The type

void future_report(Thread *t, Value self, Value message, Value key, Value exception) {
    if (!as_future(self)->loop) return;
    OWNED Value loop = retain(as_future(self)->loop);
    OWNED Value source = retain(as_future(self)->source_traceback);
    OWNED Value context = message ? dict_new(t) : VALUE_ERROR;
    if (!context || !dict_set(t, context, NAME(message), message) ||
        (exception && !dict_set(t, context, NAME(exception), exception)) ||
        !dict_set(t, context, key, self) ||
        (source && !dict_set(t, context, NAME(source_traceback), source)) ||
        !succeeded(CALL_METHOD(t, loop, NAME(call_exception_handler), context))) {
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while calling the exception handler of %R",
                                loop);
    }
}

void future_finalize(Thread *t, Value self) {
    if (!as_future(self)->logs_traceback) return;
    as_future(self)->logs_traceback = false;
    OWNED Value message = str_printf(t, "%s exception was never retrieved", type_short_name(type_of(self)));
    future_report(t, self, message, NAME(future), as_future(self)->exception);
}

METHOD(py_future_init, "Future", "", KEY_OR(Value, loop, VALUE_NONE)) {
    return none_if(future_start(t, self, loop));
}
METHOD(py_future_result, "result", "Return the result, or raise the exception.") {
    return future_result(t, self);
}
METHOD(py_future_exception, "exception", "Return the exception, or None.") {
    return check_finished(t, self, "Exception is not set.") ? retain_or_none(as_future(self)->exception)
                                                            : VALUE_ERROR;
}
METHOD(py_future_set_result, "set_result", "Finish with a result.", POS(Value, result)) {
    return none_if(future_set_result(t, self, result));
}
METHOD(py_future_set_exception, "set_exception", "Finish with an exception.", POS(Value, exception)) {
    return none_if(future_set_exception(t, self, exception));
}
METHOD(py_future_cancel, "cancel", "Cancel it unless it is done, and tell whether that happened.",
       ARG_OR(Value, msg, VALUE_NONE)) {
    return future_cancel(t, self, msg);
}
METHOD(py_future_cancelled, "cancelled", "Tell whether it was cancelled.") {
    return bool_from(as_future(self)->state == FUTURE_CANCELLED);
}
METHOD(py_future_done, "done", "Tell whether it has finished or was cancelled.") {
    return bool_from(as_future(self)->state != FUTURE_PENDING);
}
METHOD(py_future_get_loop, "get_loop", "Return its event loop.") {
    return future_check(t, self) ? retain(as_future(self)->loop) : VALUE_ERROR;
}
METHOD(py_future_make_cancelled_error, "_make_cancelled_error",
       "Return the error that its cancellation raises.") {
    return future_cancelled_error(t, self);
}

METHOD(py_future_add_done_callback, "add_done_callback", "Have fn called with the future, once that is done.",
       POS(Value, fn), KEY_OR(Value, context, VALUE_EMPTY)) {
    OWNED Value chosen = context ? retain(context) : call0(t, asyncio_state(t)->copy_context);
    return none_if(chosen && future_add_callback(t, self, fn, chosen));
}

static Value future_repr(Thread *t, Value self) {
    return future_check(t, self) ? call_library(t, "asyncio.base_futures", NAME(_future_repr), &self, 1)
                                 : VALUE_ERROR;
}

static Value get_state(Thread *t, Value self) {
    const Value names[] = {NAME(PENDING), NAME(CANCELLED), NAME(FINISHED)};
    return future_check(t, self) ? names[as_future(self)->state] : VALUE_ERROR;
}

static Value get_callbacks(Thread *t, Value self) {
    OWNED Value list = future_check(t, self) ? list_callbacks(t, as_future(self)) : VALUE_ERROR;
    return list && !list_length(list) ? VALUE_NONE : take(&list);
}

static Value get_awaited_by(Thread *t, Value self) {
    Value waiters = as_future(self)->awaited_by;
    if (!waiters) return VALUE_NONE;
    OWNED Value all = is_any_set(waiters) ? retain(waiters) : TUPLE(t, waiters);
    return all ? set_new(t, &frozenset_type, all) : VALUE_ERROR;
}

bool assign_flag(Thread *t, bool *flag, Value value) {
    int truth = value ? is_true(t, value) : -1;
    if (truth >= 0) *flag = truth;
    return value ? truth >= 0 : raise_attribute_error(t, "cannot delete attribute");
}

static Value get_blocking(Thread *t, Value self) { return bool_from(as_future(self)->is_blocking); }
static bool set_blocking(Thread *t, Value self, Value value) {
    return future_check(t, self) && assign_flag(t, &as_future(self)->is_blocking, value);
}
static Value get_logging(Thread *t, Value self) {
    return future_check(t, self) ? bool_from(as_future(self)->logs_traceback) : VALUE_ERROR;
}

static bool set_logging(Thread *t, Value self, Value value) {
    bool is_wanted = false;
    if (!assign_flag(t, &is_wanted, value)) return false;
    if (is_wanted) return raise_value_error(t, "_log_traceback can only be set to False");
    as_future(self)->logs_traceback = false;
    return true;
}

const Type future_type = {
    STATIC_TYPE(future_type, "_asyncio.Future"),
    FUTURE_SLOTS,
    .size = sizeof(Future),
    .fields = FIELDS(Future, loop, awaited_by),
    .finalize = future_finalize,
    .init = &py_future_init_method,
    .repr = future_repr,
    .methods = METHODS(
        &py_future_remove_done_callback_method, &py_future_result_method, &py_future_exception_method,
        &py_future_set_result_method, &py_future_set_exception_method, &py_future_cancel_method,
        &py_future_cancelled_method, &py_future_done_method, &py_future_get_loop_method,
        &py_future_make_cancelled_error_method, &py_future_add_done_callback_method, &class_getitem_method),
    .attributes =
        ATTRIBUTES(GETTER("_state", get_state), GETTER("_callbacks", get_callbacks),
                   GETTER("_asyncio_awaited_by", get_awaited_by),
                   GETTER_SETTER("_asyncio_future_blocking", get_blocking, set_blocking),
                   GETTER_SETTER("_log_traceback", get_logging, set_logging), MEMBER("_loop", Future, loop),
                   MEMBER("_result", Future, result), MEMBER("_exception", Future, exception),
                   MEMBER("_source_traceback", Future, source_traceback),
                   WRITABLE_MEMBER("_cancel_message", Future, cancel_message),
                   GETTER_SETTER("__dict__", generic_get_dict, generic_set_dict)),
    .doc = "The outcome of an operation that may not have finished yet.",
};
