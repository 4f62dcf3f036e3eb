// POSIX TZ strings, which give a zone's changes after the last one that its file lists.
#include "base/ascii.h"
#include "modules/zoneinfo/zoneinfo.h"

enum { HOUR = 3600, LARGEST_OFFSET_HOUR = 24, LARGEST_CHANGE_HOUR = 167 };

// Each of these moves `*at` past what it reads. The text ends with a NUL.

static bool skip(const char **at, char expected) {
    if (**at != expected) return false;
    ++*at;
    return true;
}

static bool read_number(const char **at, int least_digits, int most_digits, int *number) {
    int digits = 0;
    for (*number = 0; digits < most_digits && ascii_is_digit((uint8_t)(*at)[0]); digits++)
        *number = *number * 10 + (*(*at)++ - '0');
    return digits >= least_digits;
}

static bool read_name(const char **at, Span *name) {
    bool is_quoted = skip(at, '<');
    const char *start = *at, *end = start;
    while (is_quoted ? ascii_is_alnum((uint8_t)*end) || *end == '+' || *end == '-'
                     : ascii_is_alpha((uint8_t)*end))
        end++;
    *name = (Span){start, (size_t)(end - start)};
    *at = end;
    return name->size > 0 && (!is_quoted || skip(at, '>'));
}

// [+-]h[:mm[:ss]]
static bool read_time(const char **at, int largest_hour, int *result) {
    int sign = !skip(at, '+') && skip(at, '-') ? -1 : 1, hours, minutes = 0, seconds = 0;
    if (!read_number(at, 1, 3, &hours) || hours > largest_hour) return false;
    if (skip(at, ':') &&
        (!read_number(at, 2, 2, &minutes) || (skip(at, ':') && !read_number(at, 2, 2, &seconds))))
        return false;
    *result = sign * (hours * HOUR + minutes * 60 + seconds);
    return true;
}

// POSIX counts westwards.
static bool read_offset(const char **at, int *offset) {
    if (!read_time(at, LARGEST_OFFSET_HOUR, offset)) return false;
    *offset = -*offset;
    return true;
}

static bool read_day(const char **at, YearlyTime *time) {
    time->form = skip(at, 'M') ? WEEKDAY_OF_MONTH : skip(at, 'J') ? DAY_OF_COMMON_YEAR : DAY_OF_YEAR;
    if (time->form != WEEKDAY_OF_MONTH) {
        return read_number(at, 1, 3, &time->day) && time->day >= (time->form == DAY_OF_COMMON_YEAR) &&
               time->day <= 365;
    }
    return read_number(at, 1, 2, &time->month) && time->month >= 1 && time->month <= 12 && skip(at, '.') &&
           read_number(at, 1, 1, &time->week) && time->week >= 1 && time->week <= 5 && skip(at, '.') &&
           read_number(at, 1, 1, &time->day) && time->day <= 6;
}

static bool read_yearly_time(const char **at, YearlyTime *time) {
    time->seconds = 2 * HOUR;
    return read_day(at, time) && (!skip(at, '/') || read_time(at, LARGEST_CHANGE_HOUR, &time->seconds));
}

bool rule_parse(Thread *t, Value text, Rule *rule, Span names[2]) {
    const char *at = as_bytes(text)->data;
    if (!read_name(&at, &names[STANDARD])) return raise_value_error(t, "Invalid STD format in %R", text);
    if (!read_offset(&at, &rule->offsets[STANDARD]))
        return raise_value_error(t, "Invalid STD offset in %R", text);
    rule->has_summer = *at != '\0';
    if (!rule->has_summer) return true;

    if (!read_name(&at, &names[SUMMER])) return raise_value_error(t, "Invalid DST format in %R", text);
    rule->offsets[SUMMER] = rule->offsets[STANDARD] + HOUR;
    if (*at != ',' && !read_offset(&at, &rule->offsets[SUMMER]))
        return raise_value_error(t, "Invalid DST offset in %R", text);
    for (int season = SUMMER; season >= STANDARD; season--) {
        if (!skip(&at, ',')) return raise_value_error(t, "Missing transition rules in TZ string: %R", text);
        if (!read_yearly_time(&at, &rule->starts[season]))
            return raise_value_error(t, "Malformed transition rule in TZ string: %R", text);
    }
    return *at == '\0' || raise_value_error(t, "Extraneous characters at end of TZ string: %R", text);
}

static int64_t ordinal_in(const YearlyTime *time, int year) {
    if (time->form != WEEKDAY_OF_MONTH) {
        // CPython counts both forms from 1, and moves day 59 in a leap year. POSIX does neither.
        bool is_moved = time->form == DAY_OF_COMMON_YEAR && time->day >= 59 && is_leap(year);
        return ordinal_of(year, 1, time->day + is_moved);
    }
    // Here Sunday is 0, and week 5 means the last.
    int64_t first = ordinal_of(year, time->month, 1);
    int later = (time->day + 6 - weekday_of(first)) % 7 + 7 * (time->week - 1);
    return first + (later < days_in_month(year, time->month) ? later : later - 7);
}

int64_t yearly_time_in(const YearlyTime *time, int year) {
    return (ordinal_in(time, year) - EPOCH_ORDINAL) * SECONDS_IN_DAY + time->seconds;
}
