// Coming into an interpreter and leaving it, and the limits that hold in between.
//
// Each outermost call gets the whole allowance of time and steps. A stop ends with the call that it ended.
#include "api/api.h"

_Thread_local Caller *guest_caller;

static void arm_limits(const Ouro *ouro) {
    vm_limit_time(ouro->thread->vm, ouro->lasting.limits.seconds);
    vm_limit_steps(ouro->thread->vm, ouro->lasting.limits.steps);
}

void begin_outermost_call(Ouro *ouro) {
    Thread *t = ouro->thread;
    vm_enter(t);
    // Between calls only the script's own threads run, and they may have met a limit.
    if (unlikely(t->vm->limits->stop_exception)) vm_resume(t);
    if (unlikely(ouro->is_timed)) arm_limits(ouro);
}

void end_call_slowly(Caller *caller) {
    Thread *t = caller->thread;
    if (error_pending(t)) replace_steal(&caller->error, error_take(t));
    if (thread_is_stopping(t)) {
        replace(&caller->error, t->vm->limits->stop_exception);
        if (t->entry_depth == 1) vm_resume(t);
    }
    vm_leave(t);
}

bool check_outermost(const Caller *caller, const char *action) {
    return caller->thread->entry_depth == 1 ||
           raise_runtime_error(caller->thread, "an interpreter cannot %s while it is running", action);
}

bool check_given(Thread *t, const void *pointer) {
    return pointer || raise_value_error(t, "a required pointer is NULL");
}

void ouro_set_limits(Ouro *ouro, const OuroLimits *limits) {
    ENTER(ouro);
    OuroLimits chosen = limits ? *limits : (OuroLimits){0};
    // No time at all must not pass for no limit.
    if (!(chosen.seconds >= 0)) chosen.seconds = 1e-9;
    ouro->lasting.limits = chosen;
    ouro->is_timed = chosen.seconds > 0 || chosen.steps;
    vm_limit_memory(t->vm, chosen.memory);
    arm_limits(ouro);
}

void ouro_interrupt(Ouro *ouro) { vm_interrupt(ouro->thread->vm); }

size_t ouro_memory_used(Ouro *ouro) {
    ENTER(ouro);
    return vm_memory_used(t->vm);
}

uint64_t ouro_steps_used(Ouro *ouro) {
    ENTER(ouro);
    return vm_steps_used(t->vm);
}
