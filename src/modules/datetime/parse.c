// Reading ISO 8601. The text ends with a NUL, which matches nothing, so no step needs to check for the end.
#include "base/ascii.h"
#include "base/utf8.h"
#include "modules/datetime/datetime.h"

static bool skip(const char **at, char expected) {
    bool found = **at == expected;
    *at += found;
    return found;
}

static size_t count_digits(const char *at) {
    size_t count = 0;
    while (ascii_is_digit((uint8_t)at[count])) count++;
    return count;
}

static bool read_digits(const char **at, int count, int *result) {
    for (*result = 0; count-- > 0; ++*at) {
        if (!ascii_is_digit((uint8_t) * *at)) return false;
        *result = *result * 10 + (**at - '0');
    }
    return true;
}

// Any character may part a date from its time, so what follows a week is a weekday only if the digits work
// out.
static bool has_weekday(const char *at, bool has_dashes, bool time_may_follow) {
    if (has_dashes) return *at == '-' && !(time_may_follow && count_digits(at + 1) > 1);
    size_t digits = count_digits(at);
    return digits == 1 || (digits > 1 && digits % 2 == 0);
}

static bool read_date(const char **at, bool time_may_follow, Civil *civil) {
    if (!read_digits(at, 4, &civil->year)) return false;
    bool has_dashes = skip(at, '-');
    if (!skip(at, 'W'))
        return read_digits(at, 2, &civil->month) && (!has_dashes || skip(at, '-')) &&
               read_digits(at, 2, &civil->day);
    WeekDate date = {.year = civil->year, .weekday = 1};
    if (!read_digits(at, 2, &date.week)) return false;
    if (has_weekday(*at, has_dashes, time_may_follow)) {
        *at += has_dashes;
        if (!read_digits(at, 1, &date.weekday)) return false;
    }
    if (date.year < MIN_YEAR || date.week < 1 || date.week > weeks_in_year(date.year) || date.weekday < 1 ||
        date.weekday > 7)
        return false;
    *civil = civil_from_ordinal(ordinal_of_week_date(date));
    return true;
}

static bool read_clock(const char **at, Civil *civil) {
    if (!read_digits(at, 2, &civil->hour)) return false;
    bool has_colons = **at == ':';
    for (int i = 0; i < 2; i++) {
        if (has_colons ? !skip(at, ':') : !count_digits(*at)) return true;
        if (!read_digits(at, 2, i ? &civil->second : &civil->minute)) return false;
    }
    if (!skip(at, '.') && !skip(at, ',') && (has_colons || count_digits(*at) < 2)) return true;
    size_t digits = count_digits(*at);
    for (size_t i = 0; i < 6; i++)
        civil->microsecond = civil->microsecond * 10 + (i < digits ? (*at)[i] - '0' : 0);
    *at += digits;
    return digits > 0;
}

static bool read_time(const char **at, Civil *civil, int64_t *offset) {
    if (!read_clock(at, civil)) return false;
    if (**at == ' ' && !civil->microsecond && ((*at)[1] == '+' || (*at)[1] == '-' || (*at)[1] == 'Z')) ++*at;
    if (skip(at, 'Z')) {
        *offset = 0;
        return true;
    }
    int sign = skip(at, '+') ? 1 : -skip(at, '-');
    Civil ahead = {0};
    if (sign && !read_clock(at, &ahead)) return false;
    if (sign) *offset = sign * civil_ticks(ahead);
    return true;
}

// 24:00 is the start of the next day.
static bool roll_over_midnight(Thread *t, const Type *base, Civil *civil) {
    if (civil->minute || civil->second || civil->microsecond)
        return raise_value_error(t, "minute, second, and microsecond must be 0 when hour is 24");
    civil->hour = 0;
    if (!check_civil(t, base, *civil)) return false;
    if (base == &datetime_type) *civil = civil_from_ticks(civil_ticks(*civil) + DAY);
    return true;
}

CLASS_METHOD(moment_fromisoformat, "fromisoformat", "Read one from text in a format of ISO 8601.",
             POS(Value, string)) {
    if (!is_str(string)) return raise_type_error(t, "fromisoformat: argument must be str");
    const Type *type = as_type(self);
    const Type *base = is_subtype(type, &datetime_type) ? &datetime_type
                       : is_subtype(type, &date_type)   ? &date_type
                                                        : &time_type;
    const char *at = str_text(string), *end = at + str_size(string);
    Civil civil = {0};
    int64_t offset = NAIVE;
    bool is_valid = base == &time_type || read_date(&at, base == &datetime_type, &civil);
    if (is_valid && (base == &time_type || (base == &datetime_type && at < end))) {
        if (base == &datetime_type || *at == 'T') at += utf8_sequence_size(*at);
        is_valid = read_time(&at, &civil, &offset);
    }
    if (!is_valid || at != end) return raise_value_error(t, "Invalid isoformat string: %R", string);
    if (civil.hour == 24 && !roll_over_midnight(t, base, &civil)) return VALUE_ERROR;
    OWNED Value zone = offset == NAIVE ? VALUE_NONE : timezone_new(t, offset, VALUE_EMPTY);
    return zone ? moment_make(t, base, type, civil, zone) : VALUE_ERROR;
}
