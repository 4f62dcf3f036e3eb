// Dates as the C library has them. The time zone is part of the environment: without that, a VM lives in UTC.
#include <math.h>

#include "modules/time/time.h"
#include "vm/gate.h"

static bool knows_zone(const Thread *t) { return gate_allows(t, OURO_GRANT_ENVIRONMENT); }

bool time_to_utc(Thread *t, time_t moment, struct tm *fields) {
    if (!gmtime_r(&moment, fields)) return raise_os_error(t, VALUE_EMPTY);
    fields->tm_zone = "UTC";
    return true;
}

bool time_to_local(Thread *t, time_t moment, struct tm *fields) {
    if (!knows_zone(t)) return time_to_utc(t, moment, fields);
    return localtime_r(&moment, fields) || raise_os_error(t, VALUE_EMPTY);
}

static bool raise_out_of_range(Thread *t) {
    return raise_overflow_error(t, "timestamp out of range for platform time_t");
}

bool seconds_from_double(Thread *t, double whole, time_t *seconds) {
    if (isnan(whole)) return raise_value_error(t, "Invalid value NaN (not a number)");
    if (whole < -0x1p63 || whole >= 0x1p63) return raise_out_of_range(t);
    *seconds = (time_t)whole;
    return true;
}

bool seconds_from_index(Thread *t, Value number, time_t *seconds) {
    OWNED Value whole = number_index(t, number);
    return whole && (int_fits_int64(whole, seconds) || raise_out_of_range(t));
}

static bool read_moment(Thread *t, Value seconds, time_t *moment) {
    if (is_float(seconds)) return seconds_from_double(t, floor(float_value(seconds)), moment);
    if (seconds != VALUE_NONE) return seconds_from_index(t, seconds, moment);
    *moment = gate_calendar_time(t) / NANOSECONDS_IN_SECOND;
    return true;
}

static bool local_fields(Thread *t, Value seconds, struct tm *fields) {
    time_t moment = 0;
    return read_moment(t, seconds, &moment) && time_to_local(t, moment, fields);
}

// ---- struct_time

static Value struct_time_class(Thread *t) {
    return ((TimeState *)module_state(t, &time_module))->struct_time;
}

Value struct_time_new(Thread *t, const struct tm *fields) {
    return record_new_steal(
        t, struct_time_class(t),
        VALUES(small_int(fields->tm_year + INT64_C(1900)), small_int(fields->tm_mon + 1),
               small_int(fields->tm_mday), small_int(fields->tm_hour), small_int(fields->tm_min),
               small_int(fields->tm_sec), small_int((fields->tm_wday + 6) % 7),
               small_int(fields->tm_yday + 1), small_int(fields->tm_isdst),
               fields->tm_zone ? str_from_os(t, fields->tm_zone) : VALUE_NONE,
               fields->tm_zone ? small_int(fields->tm_gmtoff) : VALUE_NONE));
}

// `fields->tm_zone` is lent by `tuple`.
static bool read_fields(Thread *t, const char *function, Value tuple, struct tm *fields) {
    int n[9];
    if (!is_tuple(tuple)) return raise_type_error(t, "Tuple or struct_time argument required");
    if (tuple_length(tuple) != COUNT_OF(n))
        return raise_type_error(t, "%s(): illegal time tuple argument", function);
    for (size_t i = 0; i < COUNT_OF(n); i++) {
        if (!index_to_int(t, tuple_peek(tuple, i), &n[i])) return false;
    }
    if (n[0] < INT32_MIN + 1900) return raise_overflow_error(t, "year out of range");
    *fields = (struct tm){.tm_year = n[0] - 1900,
                          .tm_mon = MAX(n[1], INT32_MIN + 1) - 1,
                          .tm_mday = n[2],
                          .tm_hour = n[3],
                          .tm_min = n[4],
                          .tm_sec = n[5],
                          .tm_wday = (int)((n[6] + INT64_C(1)) % 7),
                          .tm_yday = MAX(n[7], INT32_MIN + 1) - 1,
                          .tm_isdst = n[8]};
    if (!is_exactly(tuple, as_type(struct_time_class(t)))) return true;
    OWNED Value zone = get_attribute(t, tuple, NAME(tm_zone));
    OWNED Value offset = zone ? get_attribute(t, tuple, NAME(tm_gmtoff)) : VALUE_ERROR;
    if (!offset || (offset != VALUE_NONE && !index_to_int64(t, offset, &fields->tm_gmtoff))) return false;
    if (zone != VALUE_NONE && !is_str(zone))
        return raise_type_error(t, "bad argument type for built-in operation");
    if (zone != VALUE_NONE) fields->tm_zone = str_text(zone);
    return true;
}

// The C library indexes tables with these. A month, day or day of the year of 0 stands for the first.
static bool read_fields_to_show(Thread *t, const char *function, Value tuple, struct tm *fields) {
    if (!tuple) return local_fields(t, VALUE_NONE, fields);
    if (!read_fields(t, function, tuple, fields)) return false;
    const struct {
        int *field, least, most;
        bool has_stand_in;
        const char *name;
    } ranges[] = {
        {&fields->tm_mon, 0, 11, true, "month"},        {&fields->tm_mday, 1, 31, true, "day of month"},
        {&fields->tm_hour, 0, 23, false, "hour"},       {&fields->tm_min, 0, 59, false, "minute"},
        {&fields->tm_sec, 0, 61, false, "seconds"},     {&fields->tm_wday, 0, 6, false, "day of week"},
        {&fields->tm_yday, 0, 365, true, "day of year"}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (ranges[i].has_stand_in && *ranges[i].field == ranges[i].least - 1) ++*ranges[i].field;
        if (*ranges[i].field < ranges[i].least || *ranges[i].field > ranges[i].most) {
            return raise_value_error(t, "%s out of range", ranges[i].name);
        }
    }
    fields->tm_isdst = MAX(MIN(fields->tm_isdst, 1), -1);
    return true;
}

FUNCTION(time_gmtime, "gmtime", "A timestamp, or now, as a struct_time in UTC.",
         POS_OR(Value, seconds, VALUE_NONE)) {
    time_t moment = 0;
    struct tm fields;
    if (!read_moment(t, seconds, &moment)) return VALUE_ERROR;
    return gmtime_r(&moment, &fields) ? struct_time_new(t, &fields) : raise_os_error(t, VALUE_EMPTY);
}

FUNCTION(time_localtime, "localtime", "A timestamp, or now, as a struct_time in local time.",
         POS_OR(Value, seconds, VALUE_NONE)) {
    struct tm fields;
    return local_fields(t, seconds, &fields) ? struct_time_new(t, &fields) : VALUE_ERROR;
}

FUNCTION(time_mktime, "mktime", "The timestamp of a local time.", POS(Value, tuple)) {
    struct tm fields;
    if (!read_fields(t, "mktime", tuple, &fields)) return VALUE_ERROR;
    fields.tm_wday = -1;  // It is set on success, which tells a result of -1 from a failure.
    time_t moment = knows_zone(t) ? mktime(&fields) : timegm(&fields);
    return fields.tm_wday < 0 ? raise_overflow_error(t, "mktime argument out of range")
                              : float_new(t, (double)moment);
}

// ---- Text

const char weekday_names[7][4] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
const char month_names[12][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                 "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

static Value time_as_text(Thread *t, const struct tm *fields) {
    return str_printf(t, "%s %s%3d %02d:%02d:%02d %ld", weekday_names[fields->tm_wday],
                      month_names[fields->tm_mon], fields->tm_mday, fields->tm_hour, fields->tm_min,
                      fields->tm_sec, fields->tm_year + 1900L);
}

FUNCTION(time_asctime, "asctime", "A time tuple, or now, as in 'Sat Jun  6 16:26:11 1998'.",
         POS_OR(Value, tuple, VALUE_EMPTY)) {
    struct tm fields;
    return read_fields_to_show(t, "asctime", tuple, &fields) ? time_as_text(t, &fields) : VALUE_ERROR;
}

FUNCTION(time_ctime, "ctime", "The same as asctime(localtime(seconds)).",
         POS_OR(Value, seconds, VALUE_NONE)) {
    struct tm fields;
    return local_fields(t, seconds, &fields) ? time_as_text(t, &fields) : VALUE_ERROR;
}

// The C library gives 0 both for no room and for no text, so there is a bound on what to try.
static bool append_formatted(Thread *t, Buffer *out, Span ascii, const struct tm *fields) {
    BUFFER(format, &t->allocator);
    BUFFER(text, &t->allocator);
    buffer_append_span(&format, ascii);
    buffer_append_byte(&format, 0);
    for (size_t room = text.capacity; text.size == 0 && room < 1024 * (ascii.size + 1); room *= 2) {
        if (format.failed || !buffer_reserve(&text, room)) return false;
        text.size = strftime(text.data, room, format.data, fields);
    }
    OWNED Value decoded = str_decode(t, buffer_span(&text), NULL, "surrogateescape");
    if (decoded) buffer_append_span(out, str_span(decoded));
    return decoded != VALUE_ERROR;
}

// Only runs of ASCII go to the C library; NULs and all other text are copied.
static Value time_format(Thread *t, Value format, const struct tm *fields) {
    struct tm shown = *fields;
    if (!shown.tm_zone && !knows_zone(t)) shown.tm_zone = "UTC";
    BUFFER(out, &t->allocator);
    for (const char *at = str_text(format), *end = at + str_size(format); at < end;) {
        const char *start = at;
        while (at < end && (signed char)*at > 0) at++;
        if (at > start && !append_formatted(t, &out, (Span){start, (size_t)(at - start)}, &shown))
            return VALUE_ERROR;
        while (at < end && *at != '%') buffer_append_byte(&out, *at++);
    }
    return str_from_buffer(t, &out);
}

FUNCTION(time_strftime, "strftime", "A time tuple, or now, as text in the given format.", POS(Str, format),
         POS_OR(Value, tuple, VALUE_EMPTY)) {
    struct tm fields;
    return read_fields_to_show(t, "strftime", tuple, &fields) ? time_format(t, format, &fields) : VALUE_ERROR;
}

FUNCTION(time_strptime, "strptime", "strptime(string, format): read a struct_time from text.", REST(args)) {
    return call_library(t, "_strptime", NAME(_strptime_time), args.items, args.count);
}

// ---- The zone

// Samples both halves of this year: the one that is further ahead of UTC has the summer time.
static bool describe_zone(Thread *t, Value module) {
    const time_t year = (365 * 24 + 6) * INT64_C(3600);
    time_t start = gate_calendar_time(t) / NANOSECONDS_IN_SECOND / year * year;
    struct tm january, july;
    if (!time_to_local(t, start, &january) || !time_to_local(t, start + year / 2, &july)) return false;
    bool is_southern = january.tm_gmtoff > july.tm_gmtoff;
    const struct tm *standard = is_southern ? &july : &january, *summer = is_southern ? &january : &july;
    IntConstant facts[] = {{"timezone", -standard->tm_gmtoff},
                           {"altzone", -summer->tm_gmtoff},
                           {"daylight", standard->tm_gmtoff != summer->tm_gmtoff}};
    return module_add_ints(t, module, facts, COUNT_OF(facts)) &&
           module_add_steal(
               t, module, "tzname",
               TUPLE_STEAL(t, str_from_os(t, standard->tm_zone), str_from_os(t, summer->tm_zone)));
}

FUNCTION(time_tzset, "tzset", "Read the time zone again from the variable TZ.") {
    if (knows_zone(t)) tzset();
    return none_if(describe_zone(t, self));
}

bool fill_calendar(Thread *t, Value module) {
    static const char *const fields[] = {"tm_year", "tm_mon",  "tm_mday",  "tm_hour", "tm_min",    "tm_sec",
                                         "tm_wday", "tm_yday", "tm_isdst", "tm_zone", "tm_gmtoff", NULL};
    static const RecordSpec spec = {
        .name = "time.struct_time", .doc = "A date and a time of day.", .fields = fields, .visible = 9};
    TimeState *state = module_state(t, &time_module);
    if (!state) return false;
    if (!state->struct_time) state->struct_time = record_class_new(t, &spec);
    return module_add_steal(t, module, "struct_time", retain(state->struct_time)) && describe_zone(t, module);
}
