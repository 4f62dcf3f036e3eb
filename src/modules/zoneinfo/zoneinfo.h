// The inside of `_zoneinfo`. Times are in seconds since 1970, and offsets in seconds east of UTC.
#pragma once

#include "modules/datetime/datetime.h"

// ---- rule.c: a POSIX TZ string, such as "CET-1CEST,M3.5.0,M10.5.0/3"

typedef enum { DAY_OF_YEAR, DAY_OF_COMMON_YEAR, WEEKDAY_OF_MONTH } DayForm;

// When the clocks change each year, by what they show until then.
typedef struct YearlyTime {
    DayForm form;
    int month, week, day, seconds;
} YearlyTime;

enum { STANDARD, SUMMER };

typedef struct Rule {
    bool has_summer;
    int offsets[2];
    YearlyTime starts[2];
} Rule;

// `text` is a bytes object, and `names` receives parts of it.
bool rule_parse(Thread *t, Value text, Rule *rule, Span names[2]);
int64_t yearly_time_in(const YearlyTime *time, int year);

// ---- history.c: all that a TZif file says

// One way of setting the clocks.
typedef struct Setting {
    Value utcoffset, dst, name;
    int64_t offset;
} Setting;

typedef struct Change {
    int64_t at;  // In UTC.
    const Setting *before, *after;
} Change;

typedef struct History {
    Setting *settings;  // Those of the file's table, then the rule's two.
    Change *changes;
    size_t setting_count, change_count;
    const Setting *last;  // After the changes: indexed by STANDARD, and if the rule has one by SUMMER.
    Rule rule;
    bool is_fixed;
} History;

// `history` starts zeroed, and needs clearing even after a failure.
bool history_load(Thread *t, History *history, Value file);
void history_clear(History *history);

const Setting *history_at_local(const History *history, const Moment *moment);
// `is_repeated` tells whether the clocks have already shown the local time of that moment once.
const Setting *history_at_utc(const History *history, const Moment *moment, bool *is_repeated);
