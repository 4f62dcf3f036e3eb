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

static inline bool is_leap(int year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }
static inline int days_in_month(int year, int month) {
    return month == 2 ? 28 + is_leap(year) : 30 + ((month + month / 8) & 1);
}

// ---- Ordinals. Years are counted from March here, which puts the leap day at the end.

enum { DAYS_IN_4_YEARS = 1461, DAYS_IN_400_YEARS = 146097, MARCH_OF_YEAR_0 = -305 };

static inline uint32_t days_before_month(uint32_t months_since_march) {
    return (153 * months_since_march + 2) / 5;
}

static inline int64_t ordinal_of(int year, int month, int day) {
    uint32_t years = (uint32_t)(year + 400 - (month < 3));  // Ahead by a cycle, so that year 0 has a January.
    uint32_t days = years * DAYS_IN_4_YEARS / 4 - years / 100 + years / 400 +
                    days_before_month((uint32_t)(month < 3 ? month + 9 : month - 3));
    return (int64_t)days - DAYS_IN_400_YEARS + MARCH_OF_YEAR_0 + day - 1;
}

// Of one that is not negative.
static ALWAYS_INLINE Civil civil_from_ordinal(int64_t ordinal) {
    uint64_t quarters = 4 * (uint64_t)(ordinal - MARCH_OF_YEAR_0) + 3;
    uint32_t in_century = (uint32_t)(quarters % DAYS_IN_400_YEARS) | 3;
    uint32_t year = (uint32_t)(quarters / DAYS_IN_400_YEARS) * 100 + in_century / DAYS_IN_4_YEARS;
    uint32_t day = in_century % DAYS_IN_4_YEARS / 4, month = (5 * day + 2) / 153;
    return (Civil){.year = (int)year + (month > 9),
                   .month = (int)(month > 9 ? month - 9 : month + 3),
                   .day = (int)(day - days_before_month(month)) + 1};
}

static inline int weekday_of(int64_t ordinal) { return (int)((ordinal + 6) % 7); }  // Monday is 0.

// ---- Weeks

// A week belongs to the year that has its Thursday.
static inline WeekDate week_date_of(Civil date) {
    int64_t ordinal = ordinal_of(date.year, date.month, date.day),
            thursday = ordinal - weekday_of(ordinal) + 3;
    int year = civil_from_ordinal(thursday).year;
    return (WeekDate){year, (int)(thursday - ordinal_of(year, 1, 1)) / 7 + 1, weekday_of(ordinal) + 1};
}

static inline int weeks_in_year(int year) {
    return week_date_of((Civil){.year = year, .month = 12, .day = 28}).week;
}

static inline int64_t ordinal_of_week_date(WeekDate date) {
    int64_t fourth = ordinal_of(date.year, 1, 4);
    return fourth - weekday_of(fourth) + (date.week - 1) * INT64_C(7) + date.weekday - 1;
}

// ---- Ticks: microseconds from the start of day 0. `fold` is no part of them.

static ALWAYS_INLINE int64_t civil_ticks(Civil civil) {
    int64_t days = civil.month ? ordinal_of(civil.year, civil.month, civil.day) : 0;
    return (((days * 24 + civil.hour) * 60 + civil.minute) * 60 + civil.second) * SECOND + civil.microsecond;
}

static ALWAYS_INLINE Civil civil_from_ticks(int64_t ticks) {
    Civil civil = civil_from_ordinal(ticks / DAY);
    int seconds = (int)(ticks % DAY / SECOND);
    civil.hour = seconds / 3600;
    civil.minute = seconds / 60 % 60;
    civil.second = seconds % 60;
    civil.microsecond = (int)(ticks % SECOND);
    return civil;
}
