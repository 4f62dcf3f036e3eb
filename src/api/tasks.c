// Generators, coroutines and promises, driven by the host. The event loop is in lib/_ouro_loop.py.
#include "api/api.h"

static OuroProgress progress_steal(Caller *caller, SendStatus status, Value outcome, OuroValue *result) {
    if (result) {
        *result = status == SEND_FAILED ? 0 : handle_steal(caller, outcome);
        if (!*result) return OURO_FAILED;
    } else if (status != SEND_FAILED) {
        release(outcome);
    }
    if (status == SEND_FAILED || !check_not_stopped(caller->thread)) return OURO_FAILED;
    return status == SEND_YIELDED ? OURO_SUSPENDED : OURO_FINISHED;
}

OuroProgress ouro_resume(Ouro *ouro, OuroValue routine, OuroValue sent, OuroValue *result) {
    ENTER(ouro);
    ARGUMENTS(pair);
    Value outcome = VALUE_EMPTY;
    SendStatus status = arguments_read(caller, &pair, VALUES(routine, sent))
                            ? iterator_send(t, pair.items[0], pair.items[1], &outcome)
                            : SEND_FAILED;
    return progress_steal(caller, status, outcome, result);
}

static Value call_with_handles(const Caller *caller, Value name, const OuroValue *handles, size_t count) {
    ARGUMENTS(values);
    return arguments_read(caller, &values, handles, count)
               ? call_host_library(caller->thread, name, values.items, count)
               : VALUE_ERROR;
}

OuroValue ouro_promise(Ouro *ouro) {
    ENTER(ouro);
    return handle_steal(caller, call_host_library(t, NAME(Promise), NULL, 0));
}

bool ouro_resolve(Ouro *ouro, OuroValue promise, OuroValue result) {
    ENTER(ouro);
    return succeeded(call_with_handles(caller, NAME(settle), VALUES(promise, result, OURO_NONE)));
}

bool ouro_reject(Ouro *ouro, OuroValue promise) {
    ENTER(ouro);
    OWNED Value target = handle_value(caller, promise);
    if (!target) return false;
    OWNED Value error = take(&caller->error);
    if (!error) return raise_value_error(t, "no error is waiting");
    return succeeded(call_host_library(t, NAME(settle), VALUES(target, VALUE_NONE, error)));
}

OuroValue ouro_spawn(Ouro *ouro, OuroValue coroutine) {
    ENTER(ouro);
    return handle_steal(caller, call_with_handles(caller, NAME(spawn), VALUES(coroutine)));
}

bool ouro_poll(Ouro *ouro, double *seconds) {
    ENTER(ouro);
    OWNED Value delay = call_host_library(t, NAME(poll), NULL, 0);
    double wait = -1;
    bool has_run = end_run(t, delay) && number_to_double(t, delay, &wait);
    if (seconds) *seconds = has_run ? wait : -1;
    return has_run;
}

OuroProgress ouro_task_result(Ouro *ouro, OuroValue task, OuroValue *result) {
    ENTER(ouro);
    OWNED Value self = handle_value(caller, task);
    int is_done = self ? is_true_steal(t, call_method0(t, self, NAME(done))) : -1;
    if (!is_done) return progress_steal(caller, SEND_YIELDED, VALUE_NONE, result);
    Value outcome = is_done > 0 ? call_method0(t, self, NAME(result)) : VALUE_ERROR;
    return progress_steal(caller, outcome ? SEND_RETURNED : SEND_FAILED, outcome, result);
}
