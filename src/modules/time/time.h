// The calendar and timestamps, for `time` and `_datetime`.
#pragma once

#include <time.h>

#include "modules/os_arguments.h"

// These raise OSError or OverflowError.
bool time_to_local(Thread *t, time_t moment, struct tm *fields);
bool time_to_utc(Thread *t, time_t moment, struct tm *fields);
bool seconds_from_double(Thread *t, double whole, time_t *seconds);  // `whole` has no fraction.
bool seconds_from_index(Thread *t, Value number, time_t *seconds);

// ---- calendar.c

extern const ModuleDefinition time_module;
typedef struct TimeState {
    Value struct_time;
} TimeState;

bool fill_calendar(Thread *t, Value module);
extern const Method time_gmtime_method, time_localtime_method, time_mktime_method, time_asctime_method,
    time_ctime_method, time_strftime_method, time_strptime_method, time_tzset_method;
Value struct_time_new(Thread *t, const struct tm *fields);
extern const char weekday_names[7][4], month_names[12][4];  // From Sunday, and from January.
