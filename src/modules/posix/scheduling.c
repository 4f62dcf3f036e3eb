// Priorities, scheduling policies, processors and namespaces.
#include <sched.h>
#include <sys/resource.h>

#include "modules/posix/posix.h"
#include "types/iterators.h"
#include "types/native_descriptors.h"

// For the calls whose every result is valid, so that only errno tells of a failure.
static Value priority_outcome(Thread *t, int priority) {
    return errno ? raise_os_error(t, VALUE_EMPTY) : small_int(priority);
}

FUNCTION(posix_nice, "nice", "Lower the priority of this process, and return its niceness.",
         POS(Int, increment)) {
    errno = 0;
    return require_process(t) ? priority_outcome(t, nice(increment)) : VALUE_ERROR;
}

FUNCTION(posix_getpriority, "getpriority", "Return the niceness of a process, group or user.",
         ARG(Int, which), ARG(Int, who)) {
    errno = 0;
    return require_facts(t) ? priority_outcome(t, getpriority(which, (id_t)who)) : VALUE_ERROR;
}

FUNCTION(posix_setpriority, "setpriority", "Set the niceness of a process, group or user.", ARG(Int, which),
         ARG(Int, who), ARG(Int, priority)) {
    return CHANGE(setpriority(which, (id_t)who, priority));
}
FUNCTION(posix_sched_get_priority_max, "sched_get_priority_max", "Return the highest priority of a policy.",
         ARG(Int, policy)) {
    return int_or_os_error(t, sched_get_priority_max(policy));
}
FUNCTION(posix_sched_get_priority_min, "sched_get_priority_min", "Return the lowest priority of a policy.",
         ARG(Int, policy)) {
    return int_or_os_error(t, sched_get_priority_min(policy));
}
FUNCTION(posix_sched_getscheduler, "sched_getscheduler", "Return the policy of a process.", POS(Int, pid)) {
    return FACT(sched_getscheduler(pid));
}
FUNCTION(posix_sched_yield, "sched_yield", "Let other threads run.") {
    return none_or_os_error(t, BLOCKING_CALL(t, sched_yield()));
}

bool scheduling_read_parameter(Thread *t, Value object, int *priority) {
    if (!is_instance(object, as_type(posix_state(t)->records[RECORD_SCHED_PARAM])))
        return raise_type_error(t, "must have a sched_param object");
    return index_to_int(t, tuple_peek(object, 0), priority);
}

STATIC_METHOD(parameter_new, "__new__", "Return parameters with this priority.", POS(Value, cls),
              ARG(Value, sched_priority)) {
    return POSIX_RECORD(t, RECORD_SCHED_PARAM, retain(sched_priority));
}

METHOD(parameter_reduce, "__reduce__", REDUCE_DOC) {
    return reduction_steal(t, self, TUPLE(t, tuple_peek(self, 0)));
}

bool scheduling_complete_record(Thread *t) {
    Value record = posix_state(t)->records[RECORD_SCHED_PARAM];
    OWNED Value create = method_descriptor_new(t, as_type(record), &parameter_new_method);
    OWNED Value reduce =
        create ? method_descriptor_new(t, as_type(record), &parameter_reduce_method) : VALUE_ERROR;
    return reduce && set_attribute(t, record, NAME(__new__), create) &&
           set_attribute(t, record, NAME(__reduce__), reduce);
}

FUNCTION(posix_sched_getparam, "sched_getparam", "Return the scheduling parameters of a process.",
         POS(Int, pid)) {
    struct sched_param parameter;
    if (!require_facts(t) || sched_getparam(pid, &parameter) < 0) return raise_os_error(t, VALUE_EMPTY);
    return POSIX_RECORD(t, RECORD_SCHED_PARAM, small_int(parameter.sched_priority));
}

FUNCTION(posix_sched_setparam, "sched_setparam", "Set the scheduling parameters of a process.", POS(Int, pid),
         POS(Value, param)) {
    struct sched_param parameter;
    return scheduling_read_parameter(t, param, &parameter.sched_priority)
               ? CHANGE(sched_setparam(pid, &parameter))
               : VALUE_ERROR;
}

FUNCTION(posix_sched_setscheduler, "sched_setscheduler", "Set the policy and parameters of a process.",
         POS(Int, pid), POS(Int, policy), POS(Value, param)) {
    struct sched_param parameter;
    return scheduling_read_parameter(t, param, &parameter.sched_priority)
               ? CHANGE(sched_setscheduler(pid, policy, &parameter))
               : VALUE_ERROR;
}

FUNCTION(posix_sched_rr_get_interval, "sched_rr_get_interval",
         "Return the round-robin time slice of a process, in seconds.", POS(Int, pid)) {
    struct timespec slice;
    if (!require_facts(t) || sched_rr_get_interval(pid, &slice) < 0) return raise_os_error(t, VALUE_EMPTY);
    return float_new(t, (double)slice.tv_sec + (double)slice.tv_nsec * 1e-9);
}

enum { MOST_PROCESSORS = 8192 };  // The most that Linux can be built for.
typedef cpu_set_t Processors[MOST_PROCESSORS / CPU_SETSIZE];

FUNCTION(posix_sched_getaffinity, "sched_getaffinity", "Return the set of processors that a process may use.",
         POS(Int, pid)) {
    Processors mask;
    if ((pid != 0 && !require_facts(t)) || sched_getaffinity(pid, sizeof mask, mask) < 0)
        return raise_os_error(t, VALUE_EMPTY);
    OWNED Value set = set_new(t, &set_type, VALUE_EMPTY);
    for (size_t i = 0; set && i < MOST_PROCESSORS; i++) {
        if (CPU_ISSET_S(i, sizeof mask, mask) && !set_add(t, set, small_int((int64_t)i))) return VALUE_ERROR;
    }
    return take(&set);
}

FUNCTION(posix_sched_setaffinity, "sched_setaffinity", "Choose the processors that a process may use.",
         POS(Int, pid), POS(Value, mask)) {
    Processors chosen = {0};
    ITERATION(each, t, mask);
    while (iteration_next(t, &each)) {
        int64_t number;
        if (!is_int(each.item))
            return raise_type_error(t, "expected an iterator of ints, but iterator yielded %R",
                                    type_of(each.item));
        if (!index_to_int64(t, each.item, &number)) return VALUE_ERROR;
        if (number < 0) return raise_value_error(t, "negative CPU number");
        if (number >= INT32_MAX) return raise_overflow_error(t, "CPU number too large");
        CPU_SET_S((size_t)number, sizeof chosen, chosen);
    }
    return error_pending(t) ? VALUE_ERROR : CHANGE(sched_setaffinity(pid, sizeof chosen, chosen));
}

FUNCTION(posix_unshare, "unshare", "Stop sharing parts of the execution context.", ARG(Int, flags)) {
    return CHANGE(unshare(flags));
}

FUNCTION(posix_setns, "setns", "Join a namespace.", ARG(Value, fd), ARG_OR(Int, nstype, 0)) {
    int descriptor;
    return descriptor_from_object(t, fd, &descriptor) ? CHANGE(setns(descriptor, nstype)) : VALUE_ERROR;
}

const Method *const posix_scheduling_functions[] = {&posix_nice_method,
                                                    &posix_getpriority_method,
                                                    &posix_setpriority_method,
                                                    &posix_sched_get_priority_max_method,
                                                    &posix_sched_get_priority_min_method,
                                                    &posix_sched_getscheduler_method,
                                                    &posix_sched_yield_method,
                                                    &posix_sched_getparam_method,
                                                    &posix_sched_setparam_method,
                                                    &posix_sched_setscheduler_method,
                                                    &posix_sched_rr_get_interval_method,
                                                    &posix_sched_getaffinity_method,
                                                    &posix_sched_setaffinity_method,
                                                    &posix_unshare_method,
                                                    &posix_setns_method,
                                                    NULL};
