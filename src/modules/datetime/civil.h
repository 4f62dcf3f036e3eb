// The proleptic Gregorian calendar, with no objects. Day 1, the first ordinal, is 0001-01-01, a Monday.
#pragma once

#include "base/common.h"

enum { MIN_YEAR = 1, MAX_YEAR = 9999, MAX_ORDINAL = 3652059, EPOCH_ORDINAL = 719163, SECONDS_IN_DAY = 86400 };

// In microseconds.
#define SECOND INT64_C(1000000)
#define DAY (SECONDS_IN_DAY * SECOND)

// What a calendar and a clock show. A date leaves the clock at zero, and a time leaves the calendar at zero.
typedef struct Civil {
    int year, month, day;
    int hour, minute, second, microsecond, fold;
} Civil;

typedef struct WeekDate {
    int year, week, weekday;  // Monday is 1.
} WeekDate;

int days_in_month(int year, int month);
int64_t ordinal_of(int year, int month, int day);
Civil civil_from_ordinal(int64_t ordinal);  // Of one that is not negative.
static inline int weekday_of(int64_t ordinal) { return (int)((ordinal + 6) % 7); }  // Monday is 0.

WeekDate week_date_of(Civil date);
int weeks_in_year(int year);
int64_t ordinal_of_week_date(WeekDate date);

// A tick is a microsecond. Ticks count from the start of day 0, and `fold` is no part of them.
int64_t civil_ticks(Civil civil);
Civil civil_from_ticks(int64_t ticks);
