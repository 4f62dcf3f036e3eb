// date and time.
#include <math.h>

#include "modules/datetime/datetime.h"
#include "types/tuple_slots.h"
#include "vm/gate.h"

// ---- What `isocalendar` returns

static Value week_tuple_new(Thread *t, const Type *type, WeekDate date) {
    return tuple_of_type(t, type,
                         VALUES(small_int(date.year), small_int(date.week), small_int(date.weekday)));
}

METHOD(week_tuple_create, "IsoCalendarDate", "", ARG(Int, year), ARG(Int, week), ARG(Int, weekday)) {
    return week_tuple_new(t, as_type(self), (WeekDate){year, week, weekday});
}

METHOD(week_tuple_reduce, "__reduce__", "Pickle it as a plain tuple.") {
    return TUPLE_STEAL(t, as_value(&tuple_type), TUPLE_STEAL(t, tuple_from_values(t, tuple_items(self), 3)));
}

static Value week_tuple_repr(Thread *t, Value self) {
    return str_printf(t, "%T(year=%R, week=%R, weekday=%R)", self, tuple_peek(self, 0), tuple_peek(self, 1),
                      tuple_peek(self, 2));
}

static const Type week_tuple_type = {
    STATIC_TYPE(week_tuple_type, "datetime.IsoCalendarDate"),
    TUPLE_SLOTS,
    .size = sizeof(Tuple),
    .doc = "A year, week and weekday of the ISO calendar.",
    .base = &tuple_type,
    .create = &week_tuple_create_method,
    .repr = week_tuple_repr,
    .methods = METHODS(&week_tuple_reduce_method),
    .attributes = ATTRIBUTES(MEMBER("year", Tuple, items[0]), MEMBER("week", Tuple, items[1]),
                             MEMBER("weekday", Tuple, items[2])),
};

// ---- date

static Value date_of_class(Thread *t, Value class_object, Civil civil) {
    return moment_make(t, &date_type, as_type(class_object), civil, VALUE_NONE);
}
static int64_t ordinal_of_date(Value self) { return ticks_of(self) / DAY; }

METHOD(date_fields, "date", "", ARG(Int, year), ARG(Int, month), ARG(Int, day)) {
    Civil civil = {.year = year, .month = month, .day = day};
    return moment_checked(t, &date_type, as_type(self), &civil, VALUE_NONE);
}

DEFINE_CREATE(date)

CLASS_METHOD(date_fromtimestamp, "fromtimestamp", "The local date at a timestamp.", POS(Value, timestamp)) {
    time_t seconds = 0;
    struct tm local;
    bool is_read = is_float(timestamp) ? seconds_from_double(t, floor(float_value(timestamp)), &seconds)
                                       : seconds_from_index(t, timestamp, &seconds);
    if (!is_read || !time_to_local(t, seconds, &local)) return VALUE_ERROR;
    return date_of_class(t, self,
                         (Civil){.year = MIN(local.tm_year, INT32_MAX - 1900) + 1900,
                                 .month = local.tm_mon + 1,
                                 .day = local.tm_mday});
}

CLASS_METHOD(date_today, "today", "The same as fromtimestamp(time.time()).") {
    OWNED Value now = call_library(t, "time", NAME(time), NULL, 0);
    return now ? CALL_METHOD(t, self, NAME(fromtimestamp), now) : VALUE_ERROR;
}

CLASS_METHOD(date_fromordinal, "fromordinal", "The date of that day, where 0001-01-01 is day 1.",
             POS(Int, ordinal)) {
    return ordinal < 1 ? raise_value_error(t, "ordinal must be >= 1")
                       : date_of_class(t, self, civil_from_ordinal(ordinal));
}

CLASS_METHOD(date_fromisocalendar, "fromisocalendar", "The inverse of isocalendar.", ARG(Value, year),
             ARG(Value, week), ARG(Value, day)) {
    WeekDate date;
    if (!index_to_int(t, year, &date.year) || !index_to_int(t, week, &date.week) ||
        !index_to_int(t, day, &date.weekday)) {
        return error_catch(t, &overflow_error_type) &&
               raise_value_error(t, "ISO calendar component out of range");
    }
    if (!check_civil(t, &date_type, (Civil){.year = date.year, .month = 1, .day = 1})) return VALUE_ERROR;
    if (date.week < 1 || date.week > weeks_in_year(date.year))
        return raise_value_error(t, "Invalid week: %d", date.week);
    if (date.weekday < 1 || date.weekday > 7)
        return raise_value_error(t, "Invalid weekday: %d (range is [1, 7])", date.weekday);
    return date_of_class(t, self, civil_from_ordinal(ordinal_of_week_date(date)));
}

METHOD(date_toordinal, "toordinal", "The number of the day, where 0001-01-01 is day 1.") {
    return small_int(ordinal_of_date(self));
}
METHOD(date_weekday, "weekday", "The day of the week, where Monday is 0.") {
    return small_int(weekday_of(ordinal_of_date(self)));
}
METHOD(date_isoweekday, "isoweekday", "The day of the week, where Monday is 1.") {
    return small_int(weekday_of(ordinal_of_date(self)) + 1);
}
METHOD(date_isocalendar, "isocalendar", "The ISO year, week and weekday.") {
    return week_tuple_new(t, &week_tuple_type, week_date_of(civil_of(self)));
}
METHOD(date_isoformat, "isoformat", "As YYYY-MM-DD.") { return moment_iso_text(t, self, 0, NULL); }
METHOD(date_timetuple, "timetuple", "As a time.struct_time.") {
    return moment_time_tuple(t, civil_from_ordinal(ordinal_of_date(self)), -1);
}

DEFINE_REPLACE(date, DATE_PARAMETERS) {
    return date_of_class(t, as_value(type_of(self)), (Civil){.year = year, .month = month, .day = day});
}

const Type date_type = {
    STATIC_TYPE(date_type, "datetime.date"),
    MOMENT_SLOTS(date),
    .doc = "date(year, month, day)\n\nA day of the Gregorian calendar.",
    .size = ALIGN_UP(offsetof(Moment, zone), sizeof(Value)),
    .number.binary = {[BINARY_ADD] = moment_add, [BINARY_SUBTRACT] = moment_subtract},
    .methods = METHODS(&date_today_method, &date_fromtimestamp_method, &date_fromordinal_method,
                       &date_fromisocalendar_method, &moment_fromisoformat_method, &moment_strptime_method,
                       &date_toordinal_method, &date_weekday_method, &date_isoweekday_method,
                       &date_isocalendar_method, &date_isoformat_method, &date_timetuple_method,
                       &moment_ctime_method, &moment_strftime_method, &moment_format_method,
                       &date_replace_method, &date_replace_hook_method, &moment_reduce_method),
    .attributes = date_attributes,
};

// ---- time

METHOD(time_fields, "time", "", ARG_OR(Int, hour, 0), ARG_OR(Int, minute, 0), ARG_OR(Int, second, 0),
       ARG_OR(Int, microsecond, 0), ARG_OR(Value, tzinfo, VALUE_NONE), KEY_OR(Int, fold, 0)) {
    Civil civil = {0, 0, 0, hour, minute, second, microsecond, fold};
    return moment_checked(t, &time_type, as_type(self), &civil, tzinfo);
}

DEFINE_CREATE(time)

METHOD(time_isoformat, "isoformat", "As HH:MM:SS.ffffff+HH:MM, to the precision of timespec.",
       ARG_OR(Text, timespec, "auto")) {
    return moment_iso_text(t, self, 0, timespec);
}

DEFINE_REPLACE(time, CLOCK_PARAMETERS) {
    return moment_make(t, &time_type, type_of(self),
                       (Civil){0, 0, 0, hour, minute, second, microsecond, fold}, tzinfo);
}

const Type time_type = {
    STATIC_TYPE(time_type, "datetime.time"),
    MOMENT_SLOTS(time),
    .doc = "time(hour=0, minute=0, second=0, microsecond=0, tzinfo=None, *, fold=0)\n\nA time of day.",
    .size = sizeof(Moment),
    .fields = FIELDS(Moment, zone, zone),
    .methods = METHODS(&moment_fromisoformat_method, &moment_strptime_method, &time_isoformat_method,
                       &moment_strftime_method, &moment_format_method, &moment_utcoffset_method,
                       &moment_dst_method, &moment_tzname_method, &time_replace_method,
                       &time_replace_hook_method, &moment_reduce_method, &moment_reduce_ex_method),
    .attributes = clock_attributes,
};
