// The `resource` module: what a process has used, and its limits.
#include "modules/resource.h"

#include <unistd.h>

#include "modules/os_arguments.h"
#include "vm/audit.h"

static Value seconds_of(Thread *t, struct timeval time) {
    return float_new(t, (double)time.tv_sec + (double)time.tv_usec * 1e-6);
}

extern const ModuleDefinition resource_module;

static Value usage_class_peek(Thread *t) {
    static const char *const fields[] = {"ru_utime",   "ru_stime",  "ru_maxrss", "ru_ixrss",    "ru_idrss",
                                         "ru_isrss",   "ru_minflt", "ru_majflt", "ru_nswap",    "ru_inblock",
                                         "ru_oublock", "ru_msgsnd", "ru_msgrcv", "ru_nsignals", "ru_nvcsw",
                                         "ru_nivcsw",  NULL};
    static const RecordSpec spec = {"resource.struct_rusage", "The resources that a process has used.",
                                    fields, COUNT_OF(fields) - 1, false};
    Value *record = module_state(t, &resource_module);
    if (record && !*record) *record = record_class_new(t, &spec);
    return record ? *record : VALUE_ERROR;
}

Value resource_usage_new(Thread *t, const struct rusage *u) {
    Value record = usage_class_peek(t);
    if (!record) return VALUE_ERROR;
    return record_new_steal(
        t, record,
        VALUES(seconds_of(t, u->ru_utime), seconds_of(t, u->ru_stime), small_int(u->ru_maxrss),
               small_int(u->ru_ixrss), small_int(u->ru_idrss), small_int(u->ru_isrss),
               small_int(u->ru_minflt), small_int(u->ru_majflt), small_int(u->ru_nswap),
               small_int(u->ru_inblock), small_int(u->ru_oublock), small_int(u->ru_msgsnd),
               small_int(u->ru_msgrcv), small_int(u->ru_nsignals), small_int(u->ru_nvcsw),
               small_int(u->ru_nivcsw)));
}

FUNCTION(resource_getrusage, "getrusage", "Return what this process, its thread or its children have used.",
         POS(Int, who)) {
    struct rusage usage;
    if (!gate_require(t, OURO_GRANT_ENVIRONMENT)) return VALUE_ERROR;
    return getrusage(who, &usage) < 0 ? raise_value_error(t, "invalid who parameter")
                                      : resource_usage_new(t, &usage);
}

static bool read_limit(Thread *t, Value given, rlim_t *limit) {
    OWNED Value number = number_index(t, given);
    if (!number) return false;
    *limit = RLIM_INFINITY;
    if (int_sign(number) < 0)
        return number == SMALL_INT(-1) || raise_value_error(t, "Cannot convert negative int");
    return index_to_uint64(t, number, limit);
}

static Value limit_object(Thread *t, rlim_t limit) {
    return limit == RLIM_INFINITY ? SMALL_INT(-1) : int_from_uint64(t, limit);
}

// Returns the old limits. With no `limits`, they stay.
static Value exchange_limits(Thread *t, int process, int resource, Value limits) {
    struct rlimit wanted, old;
    if (resource < 0 || resource >= RLIM_NLIMITS) return raise_value_error(t, "invalid resource specified");
    if (!gate_require(t, limits ? OURO_GRANT_EVERYTHING : OURO_GRANT_ENVIRONMENT)) return VALUE_ERROR;
    if (limits) {
        OWNED Value pair = tuple_from_iterable(t, limits);
        if (pair && tuple_length(pair) != 2) return raise_value_error(t, "expected a tuple of 2 integers");
        if (!pair || !read_limit(t, tuple_peek(pair, 0), &wanted.rlim_cur) ||
            !read_limit(t, tuple_peek(pair, 1), &wanted.rlim_max))
            return VALUE_ERROR;
    }
    if (prlimit(process, resource, limits ? &wanted : NULL, &old) == 0)
        return TUPLE_STEAL(t, limit_object(t, old.rlim_cur), limit_object(t, old.rlim_max));
    return errno == EINVAL ? raise_value_error(t, "current limit exceeds maximum limit")
                           : raise_os_error(t, VALUE_EMPTY);
}

FUNCTION(resource_getrlimit, "getrlimit", "Return the soft and the hard limit.", POS(Int, resource)) {
    return exchange_limits(t, 0, resource, VALUE_EMPTY);
}

FUNCTION(resource_setrlimit, "setrlimit", "Set the soft and the hard limit.", POS(Int, resource),
         POS(Value, limits)) {
    if (!gate_require(t, OURO_GRANT_EVERYTHING) ||
        !AUDIT(t, "resource.setrlimit", small_int(resource), limits))
        return VALUE_ERROR;
    if (succeeded(exchange_limits(t, 0, resource, limits))) return VALUE_NONE;
    return error_catch(t, &permission_error_type) ? raise_value_error(t, "not allowed to raise maximum limit")
                                                  : VALUE_ERROR;
}

FUNCTION(resource_prlimit, "prlimit", "Return the limits of any process, and set them if new ones are given.",
         POS(Int, pid), POS(Int, resource), POS_OR(Value, limits, VALUE_NONE)) {
    if (!AUDIT(t, "resource.prlimit", small_int(pid), small_int(resource), limits)) return VALUE_ERROR;
    return exchange_limits(t, pid, resource, limits == VALUE_NONE ? VALUE_EMPTY : limits);
}

FUNCTION(resource_getpagesize, "getpagesize", "Return the size of a page of memory.") {
    return small_int(getpagesize());
}

static bool fill(Thread *t, Value module) {
    static const IntConstant constants[] = {
        INT_CONSTANT(RLIMIT_CORE),       INT_CONSTANT(RLIMIT_CPU),     INT_CONSTANT(RLIMIT_FSIZE),
        INT_CONSTANT(RLIMIT_DATA),       INT_CONSTANT(RLIMIT_STACK),   INT_CONSTANT(RLIMIT_NOFILE),
        INT_CONSTANT(RLIMIT_OFILE),      INT_CONSTANT(RLIMIT_AS),      INT_CONSTANT(RLIMIT_RSS),
        INT_CONSTANT(RLIMIT_NPROC),      INT_CONSTANT(RLIMIT_MEMLOCK), INT_CONSTANT(RLIMIT_MSGQUEUE),
        INT_CONSTANT(RLIMIT_NICE),       INT_CONSTANT(RLIMIT_RTPRIO),  INT_CONSTANT(RLIMIT_RTTIME),
        INT_CONSTANT(RLIMIT_SIGPENDING), INT_CONSTANT(RUSAGE_SELF),    INT_CONSTANT(RUSAGE_CHILDREN),
        INT_CONSTANT(RUSAGE_THREAD),     {"RLIM_INFINITY", -1}};
    return module_add_ints(t, module, constants, COUNT_OF(constants)) &&
           module_add_steal(t, module, "error", as_value(&os_error_type)) &&
           module_add_steal(t, module, "struct_rusage", retain(usage_class_peek(t)));
}

MODULE(resource, .doc = "The resources that a process uses, and its limits.",
       .functions = METHODS(&resource_getrusage_method, &resource_getrlimit_method,
                            &resource_setrlimit_method, &resource_prlimit_method,
                            &resource_getpagesize_method),
       .fill = fill, .state_size = sizeof(Value), .state_fields = {0, 1});
