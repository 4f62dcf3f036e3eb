// The `time` module: clocks and sleep. Dates are in calendar.c.
#include "modules/time/time.h"

#include <pthread.h>

#include "modules/thread_ident.h"
#include "vm/audit.h"
#include "vm/gate.h"

static int64_t nanoseconds_of(struct timespec time) {
    return time.tv_sec * NANOSECONDS_IN_SECOND + time.tv_nsec;
}

static Value seconds_of(Thread *t, int64_t nanoseconds) {
    int64_t whole = nanoseconds / NANOSECONDS_IN_SECOND;
    return float_new(t, nanoseconds % NANOSECONDS_IN_SECOND ? (double)nanoseconds / 1e9 : (double)whole);
}

// A closed VM sees only the gate's two clocks: the others would tell it about its host.
static bool read_clock(Thread *t, clockid_t clock, int64_t *nanoseconds) {
    bool is_cpu_time = clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
    struct timespec now;
    if (clock == CLOCK_REALTIME) {
        *nanoseconds = gate_calendar_time(t);
    } else if (clock == CLOCK_MONOTONIC || (is_cpu_time && !gate_allows(t, OURO_GRANT_ENVIRONMENT))) {
        *nanoseconds = gate_monotonic_time(t);
    } else {
        if (!gate_require(t, OURO_GRANT_ENVIRONMENT)) return false;
        if (clock_gettime(clock, &now) != 0) return raise_os_error(t, VALUE_EMPTY);
        *nanoseconds = nanoseconds_of(now);
    }
    return true;
}

static ALWAYS_INLINE Value clock_as(Thread *t, clockid_t clock, Value (*express)(Thread *, int64_t)) {
    int64_t now = 0;
    return read_clock(t, clock, &now) ? express(t, now) : VALUE_ERROR;
}

#define CLOCKS(X)                                                                             \
    X(time, CLOCK_REALTIME, "The time since the start of 1970")                               \
    X(monotonic, CLOCK_MONOTONIC, "A time that never goes back")                              \
    X(perf_counter, CLOCK_MONOTONIC, "The finest clock for measuring durations")              \
    X(process_time, CLOCK_PROCESS_CPUTIME_ID, "The processor time that the process has used") \
    X(thread_time, CLOCK_THREAD_CPUTIME_ID, "The processor time that this thread has used")
#define AS_CLOCK_FUNCTIONS(name, clock, doc)                                                     \
    FUNCTION(time_##name, #name, doc ", in seconds.") { return clock_as(t, clock, seconds_of); } \
    FUNCTION(time_##name##_ns, #name "_ns", doc ", in nanoseconds.") {                           \
        return clock_as(t, clock, int_from_int64);                                               \
    }
#define AS_CLOCK_METHODS(name, clock, doc) &time_##name##_method, &time_##name##_ns_method,
#define AS_CLOCK_ROW(name, clock, doc) {#name, "clock_gettime(" #clock ")", clock},
CLOCKS(AS_CLOCK_FUNCTIONS)

FUNCTION(time_clock_gettime, "clock_gettime", "What the clock shows, in seconds.", POS(Int, clk_id)) {
    return clock_as(t, clk_id, seconds_of);
}

FUNCTION(time_clock_gettime_ns, "clock_gettime_ns", "What the clock shows, in nanoseconds.",
         POS(Int, clk_id)) {
    return clock_as(t, clk_id, int_from_int64);
}

static Value set_clock(Thread *t, clockid_t clock, Value time, int64_t unit) {
    int64_t nanoseconds;
    if (!duration_from_object(t, time, unit, &nanoseconds) || !gate_require(t, OURO_GRANT_EVERYTHING))
        return VALUE_ERROR;
    struct timespec moment = {nanoseconds / NANOSECONDS_IN_SECOND, nanoseconds % NANOSECONDS_IN_SECOND};
    return clock_settime(clock, &moment) == 0 ? VALUE_NONE : raise_os_error(t, VALUE_EMPTY);
}

FUNCTION(time_clock_settime, "clock_settime", "Set the clock, in seconds.", POS(Int, clk_id),
         POS(Value, time)) {
    return set_clock(t, clk_id, time, NANOSECONDS_IN_SECOND);
}

FUNCTION(time_clock_settime_ns, "clock_settime_ns", "Set the clock, in nanoseconds.", POS(Int, clk_id),
         POS(Integer, time)) {
    return set_clock(t, clk_id, time, 1);
}

FUNCTION(time_clock_getres, "clock_getres", "The clock's resolution, in seconds.", POS(Int, clk_id)) {
    struct timespec tick;
    return clock_getres(clk_id, &tick) == 0 ? seconds_of(t, nanoseconds_of(tick))
                                            : raise_os_error(t, VALUE_EMPTY);
}

FUNCTION(time_pthread_getcpuclockid, "pthread_getcpuclockid", "The clock of a thread's processor time.",
         POS(Integer, thread_id)) {
    const Thread *thread = thread_with_ident(t->vm, int_low_bits(thread_id));
    clockid_t clock = 0;
    int error = thread ? pthread_getcpuclockid((pthread_t)thread->ident, &clock) : ESRCH;
    return error ? raise_errno(t, error, VALUE_EMPTY, VALUE_EMPTY) : small_int(clock);
}

FUNCTION(time_get_clock_info, "get_clock_info", "Facts about the clock of that name.", POS(Text, name)) {
    static const struct {
        const char *name, *implementation;
        clockid_t id;
    } clocks[] = {CLOCKS(AS_CLOCK_ROW)};
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        if (strcmp(name, clocks[i].name) != 0) continue;
        OWNED Value facts = dict_new(t);
        bool made = facts &&
                    dict_set_c_steal(t, facts, "implementation", str_from_c(t, clocks[i].implementation)) &&
                    dict_set_c_steal(t, facts, "monotonic", bool_from(clocks[i].id != CLOCK_REALTIME)) &&
                    dict_set_c_steal(t, facts, "adjustable", bool_from(clocks[i].id == CLOCK_REALTIME)) &&
                    dict_set_c_steal(t, facts, "resolution", time_clock_getres_body(t, self, clocks[i].id));
        return made ? namespace_new(t, facts) : VALUE_ERROR;
    }
    return raise_value_error(t, "unknown clock");
}

FUNCTION(time_sleep, "sleep", "Wait for so many seconds.", POS(Value, seconds)) {
    int64_t nanoseconds;
    if (!AUDIT(t, "time.sleep", seconds) ||
        !duration_from_object(t, seconds, NANOSECONDS_IN_SECOND, &nanoseconds))
        return VALUE_ERROR;
    return nanoseconds < 0 ? raise_value_error(t, "sleep length must be non-negative")
                           : none_if(gate_sleep(t, nanoseconds));
}

static bool fill_time(Thread *t, Value module) {
    static const IntConstant constants[] = {INT_CONSTANT(CLOCK_REALTIME),
                                            INT_CONSTANT(CLOCK_MONOTONIC),
                                            INT_CONSTANT(CLOCK_MONOTONIC_RAW),
                                            INT_CONSTANT(CLOCK_BOOTTIME),
                                            INT_CONSTANT(CLOCK_TAI),
                                            INT_CONSTANT(CLOCK_PROCESS_CPUTIME_ID),
                                            INT_CONSTANT(CLOCK_THREAD_CPUTIME_ID),
                                            {"_STRUCT_TM_ITEMS", 11}};
    return module_add_ints(t, module, constants, COUNT_OF(constants)) && fill_calendar(t, module);
}

MODULE(time, .doc = "Clocks, and dates as tuples.", .fill = fill_time, .state_size = sizeof(TimeState),
       .state_fields = FIELDS(TimeState, struct_time, struct_time),
       .functions = METHODS(CLOCKS(AS_CLOCK_METHODS) & time_clock_gettime_method,
                            &time_clock_gettime_ns_method, &time_clock_settime_method,
                            &time_clock_settime_ns_method, &time_clock_getres_method,
                            &time_pthread_getcpuclockid_method, &time_get_clock_info_method,
                            &time_sleep_method, &time_gmtime_method, &time_localtime_method,
                            &time_mktime_method, &time_asctime_method, &time_ctime_method,
                            &time_strftime_method, &time_strptime_method, &time_tzset_method));
