// Calendar arithmetic. Years are counted from March, which puts the leap day at the end.
#include "modules/datetime/civil.h"

enum { DAYS_IN_400_YEARS = 146097, MARCH_OF_YEAR_0 = -305 };

static bool is_leap(int year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

int days_in_month(int year, int month) {
    return month == 2 ? 28 + is_leap(year) : 30 + ((month + month / 8) & 1);
}

static int64_t days_before_year(int64_t year) { return year * 365 + year / 4 - year / 100 + year / 400; }
static int days_before_month(int months_since_march) { return (153 * months_since_march + 2) / 5; }

int64_t ordinal_of(int year, int month, int day) {
    return MARCH_OF_YEAR_0 + days_before_year(year - (month < 3)) + days_before_month((month + 9) % 12) +
           day - 1;
}

Civil civil_from_ordinal(int64_t ordinal) {
    int64_t days = ordinal - MARCH_OF_YEAR_0, year = (days + 2) * 400 / DAYS_IN_400_YEARS;
    year -= days_before_year(year) > days;
    int day_of_year = (int)(days - days_before_year(year)), month = (5 * day_of_year + 2) / 153;
    return (Civil){.year = (int)year + (month > 9),
                   .month = (month + 2) % 12 + 1,
                   .day = day_of_year - days_before_month(month) + 1};
}

// A week belongs to the year that has its Thursday.
WeekDate week_date_of(Civil date) {
    int64_t ordinal = ordinal_of(date.year, date.month, date.day),
            thursday = ordinal - weekday_of(ordinal) + 3;
    int year = civil_from_ordinal(thursday).year;
    return (WeekDate){year, (int)(thursday - ordinal_of(year, 1, 1)) / 7 + 1, weekday_of(ordinal) + 1};
}

int weeks_in_year(int year) { return week_date_of((Civil){.year = year, .month = 12, .day = 28}).week; }

int64_t ordinal_of_week_date(WeekDate date) {
    int64_t fourth = ordinal_of(date.year, 1, 4);
    return fourth - weekday_of(fourth) + (date.week - 1) * INT64_C(7) + date.weekday - 1;
}

int64_t civil_ticks(Civil civil) {
    int64_t days = civil.month ? ordinal_of(civil.year, civil.month, civil.day) : 0;
    return (((days * 24 + civil.hour) * 60 + civil.minute) * 60 + civil.second) * SECOND + civil.microsecond;
}

Civil civil_from_ticks(int64_t ticks) {
    Civil civil = civil_from_ordinal(ticks / DAY);
    int seconds = (int)(ticks % DAY / SECOND);
    civil.hour = seconds / 3600;
    civil.minute = seconds / 60 % 60;
    civil.second = seconds % 60;
    civil.microsecond = (int)(ticks % SECOND);
    return civil;
}
