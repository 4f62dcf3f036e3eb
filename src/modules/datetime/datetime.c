// The `_datetime` module, and datetime itself: timestamps, and going between zones.
#include "modules/datetime/datetime.h"

#include <math.h>

#include "base/utf8.h"
#include "types/int/arithmetic.h"
#include "vm/gate.h"

#define EPOCH (EPOCH_ORDINAL * DAY)

METHOD(datetime_fields, "datetime", "", ARG(Int, year), ARG(Int, month), ARG(Int, day), ARG_OR(Int, hour, 0),
       ARG_OR(Int, minute, 0), ARG_OR(Int, second, 0), ARG_OR(Int, microsecond, 0),
       ARG_OR(Value, tzinfo, VALUE_NONE), KEY_OR(Int, fold, 0)) {
    Civil civil = {year, month, day, hour, minute, second, microsecond, fold};
    return moment_checked(t, &datetime_type, as_type(self), &civil, tzinfo);
}

DEFINE_CREATE(datetime)

DEFINE_REPLACE(datetime, DATE_PARAMETERS, CLOCK_PARAMETERS) {
    return moment_make(t, &datetime_type, type_of(self),
                       (Civil){year, month, day, hour, minute, second, microsecond, fold}, tzinfo);
}

CLASS_METHOD(datetime_combine, "combine", "The datetime of a date and a time.", ARG(Value, date),
             ARG(Value, time), ARG_OR(Value, tzinfo, VALUE_EMPTY)) {
    if (!is_instance(date, &date_type))
        return raise_type_error(t, "combine() argument 1 must be datetime.date, not %T", date);
    if (!is_instance(time, &time_type))
        return raise_type_error(t, "combine() argument 2 must be datetime.time, not %T", time);
    Civil civil = civil_of(time);
    civil.year = as_moment(date)->year, civil.month = as_moment(date)->month,
    civil.day = as_moment(date)->day;
    return moment_make(t, &datetime_type, as_type(self), civil, tzinfo ? tzinfo : zone_of(time));
}

// ---- The system's zone. "Wall" seconds are what its clocks show, counted like a timestamp.

static bool civil_at(Thread *t, bool (*convert)(Thread *, time_t, struct tm *), time_t seconds,
                     Civil *civil) {
    struct tm f;
    if (!convert(t, seconds, &f)) return false;
    *civil = (Civil){MIN(f.tm_year, INT32_MAX - 1900) + 1900,
                     f.tm_mon + 1,
                     f.tm_mday,
                     f.tm_hour,
                     f.tm_min,
                     MIN(f.tm_sec, 59),
                     0,
                     0};
    return check_civil(t, &datetime_type, *civil);
}

static int64_t wall_seconds(Civil civil) { return floor_divide(civil_ticks(civil) - EPOCH, SECOND); }

static bool local_offset_at(Thread *t, time_t seconds, int64_t *offset) {
    Civil civil;
    if (!civil_at(t, time_to_local, seconds, &civil)) return false;
    *offset = wall_seconds(civil) - seconds;
    return true;
}

// A time is in the second half of a fold if the offset of a day earlier also leads to what the clocks show.
static bool local_civil(Thread *t, time_t seconds, Civil *civil) {
    int64_t before, then;
    if (!civil_at(t, time_to_local, seconds, civil) || !local_offset_at(t, seconds - SECONDS_IN_DAY, &before))
        return false;
    int64_t wall = wall_seconds(*civil);
    if (wall - seconds >= before) return true;
    if (!local_offset_at(t, wall - before, &then)) return false;
    civil->fold = then == before;
    return true;
}

// At most two offsets apply within a day of any time. PEP 495 says which counts in a fold or a gap.
static bool local_timestamp(Thread *t, Civil civil, int64_t *seconds) {
    int64_t wall = wall_seconds(civil), guess, other, check;
    if (!local_offset_at(t, wall, &guess) || !local_offset_at(t, wall - guess, &other)) return false;
    bool guess_holds = other == guess;
    *seconds = wall - guess;
    if (guess_holds &&
        !local_offset_at(t, *seconds + (civil.fold ? SECONDS_IN_DAY : -SECONDS_IN_DAY), &other))
        return false;
    if (other == guess) return true;
    if (!local_offset_at(t, wall - other, &check)) return false;
    if (check == other) {
        *seconds = wall - other;
    } else if (!guess_holds) {
        *seconds = wall - (civil.fold ? MAX(guess, other) : MIN(guess, other));
    }
    return true;
}

static Value local_zone_at(Thread *t, time_t seconds) {
    struct tm local;
    OWNED Value name = time_to_local(t, seconds, &local) ? str_from_os(t, local.tm_zone) : VALUE_ERROR;
    return name ? timezone_new(t, local.tm_gmtoff * SECOND, name) : VALUE_ERROR;
}

// ---- From timestamps

typedef struct Timestamp {
    time_t seconds;
    int microseconds;
} Timestamp;

// With VALUE_EMPTY for `zone`, the result is naive and in UTC.
static Value datetime_at(Thread *t, Value class_object, Timestamp stamp, Value zone) {
    Civil civil;
    if (zone && !check_zone(t, zone)) return VALUE_ERROR;
    if (zone != VALUE_NONE && stamp.seconds > (DAY - EPOCH) / SECOND &&
        stamp.seconds < (MAX_ORDINAL * DAY - EPOCH) / SECOND) {
        civil = civil_from_ticks(stamp.seconds * SECOND + EPOCH);
    } else if (zone == VALUE_NONE ? !local_civil(t, stamp.seconds, &civil)
                                  : !civil_at(t, time_to_utc, stamp.seconds, &civil)) {
        return VALUE_ERROR;
    }
    civil.microsecond = stamp.microseconds;
    OWNED Value moment =
        moment_make(t, &datetime_type, as_type(class_object), civil, zone ? zone : VALUE_NONE);
    if (!moment || !zone || zone == VALUE_NONE || (zone == utc_zone() && is_exactly(moment, &datetime_type)))
        return take(&moment);
    return CALL_METHOD(t, zone, NAME(fromutc), moment);
}

static Timestamp now(Thread *t) {
    int64_t ticks = floor_divide(gate_calendar_time(t), 1000);
    return (Timestamp){floor_divide(ticks, SECOND), (int)floor_modulo(ticks, SECOND)};
}

static Value datetime_at_number(Thread *t, Value class_object, Value number, Value zone) {
    Timestamp stamp = {0};
    if (is_float(number)) {
        double whole, ticks = nearbyint(modf(float_value(number), &whole) * SECOND),
                      carry = floor(ticks / SECOND);
        if (!seconds_from_double(t, whole + carry, &stamp.seconds)) return VALUE_ERROR;
        stamp.microseconds = (int)(ticks - carry * SECOND);
    } else if (!has_index(number)) {
        return raise_type_error(t, "argument must be int or float, not %#T", number);
    } else if (!seconds_from_index(t, number, &stamp.seconds)) {
        return VALUE_ERROR;
    }
    return datetime_at(t, class_object, stamp, zone);
}

static bool warn_naive_utc(Thread *t, const char *method, const char *instead) {
    return warn(t, &deprecation_warning_type, 1,
                "datetime.datetime.%s() is deprecated and scheduled for removal in a future version. Use "
                "timezone-aware objects to represent datetimes in UTC: datetime.datetime.%s.",
                method, instead);
}

CLASS_METHOD(datetime_now, "now", "The time now in tz, or naive in the system's zone.",
             ARG_OR(Value, tz, VALUE_NONE)) {
    return datetime_at(t, self, now(t), tz);
}

CLASS_METHOD(datetime_fromtimestamp, "fromtimestamp",
             "The time at a timestamp in tz, or naive in the system's zone.", ARG(Value, timestamp),
             ARG_OR(Value, tz, VALUE_NONE)) {
    return datetime_at_number(t, self, timestamp, tz);
}

CLASS_METHOD(datetime_utcnow, "utcnow", "The time now in UTC, naive. Deprecated.") {
    return warn_naive_utc(t, "utcnow", "now(datetime.UTC)") ? datetime_at(t, self, now(t), VALUE_EMPTY)
                                                            : VALUE_ERROR;
}

CLASS_METHOD(datetime_utcfromtimestamp, "utcfromtimestamp",
             "The time at a timestamp in UTC, naive. Deprecated.", POS(Value, timestamp)) {
    if (!warn_naive_utc(t, "utcfromtimestamp", "fromtimestamp(timestamp, datetime.UTC)")) return VALUE_ERROR;
    return datetime_at_number(t, self, timestamp, VALUE_EMPTY);
}

// ---- To other forms

METHOD(datetime_timestamp, "timestamp", "The seconds since the start of 1970 in UTC.") {
    int64_t offset, seconds;
    if (zone_of(self) == VALUE_NONE) {
        return local_timestamp(t, civil_of(self), &seconds)
                   ? float_new(t, (double)seconds + microsecond_of(as_moment(self)) / 1e6)
                   : VALUE_ERROR;
    }
    if (!moment_offset(t, self, &offset)) return VALUE_ERROR;
    if (offset == NAIVE) return raise_type_error(t, "can't subtract offset-naive and offset-aware datetimes");
    return int_true_divide(t, small_int(ticks_of(self) - offset - EPOCH), small_int(SECOND));
}

// The offset of the zone that the system is in at the naive time `civil`.
static bool presumed_offset(Thread *t, Civil civil, int64_t *offset) {
    int64_t seconds, twin;
    struct tm local;
    if (!local_timestamp(t, civil, &seconds)) return false;
    civil.fold = !civil.fold;
    if (!local_timestamp(t, civil, &twin)) return false;
    bool is_in_gap = twin != seconds && (twin > seconds) != civil.fold;
    if (!time_to_local(t, is_in_gap ? twin : seconds, &local)) return false;
    *offset = local.tm_gmtoff * SECOND;
    return true;
}

METHOD(datetime_astimezone, "astimezone", "The same instant in tz, or in the system's zone.",
       ARG_OR(Value, tz, VALUE_NONE)) {
    int64_t offset;
    if (tz != VALUE_NONE && tz == zone_of(self)) return retain(self);
    if (!check_zone(t, tz) || !moment_offset(t, self, &offset) ||
        (offset == NAIVE && !presumed_offset(t, civil_of(self), &offset)))
        return VALUE_ERROR;
    int64_t ticks = ticks_of(self) - offset;
    if (ticks < DAY || ticks >= (MAX_ORDINAL + 1) * DAY)
        return raise_overflow_error(t, "date value out of range");
    OWNED Value zone = tz == VALUE_NONE ? local_zone_at(t, floor_divide(ticks - EPOCH, SECOND)) : retain(tz);
    OWNED Value in_utc =
        zone ? moment_make(t, &datetime_type, type_of(self), civil_from_ticks(ticks), zone) : VALUE_ERROR;
    if (!in_utc) return VALUE_ERROR;
    return is_exactly(in_utc, &datetime_type) ? zone_from_utc(t, zone, in_utc)
                                              : CALL_METHOD(t, zone, NAME(fromutc), in_utc);
}

METHOD(datetime_timetuple, "timetuple", "As a time.struct_time.") {
    int64_t summer;
    return zone_offset(t, zone_of(self), NAME(dst), self, &summer)
               ? moment_time_tuple(t, civil_of(self), summer == NAIVE ? -1 : summer != 0)
               : VALUE_ERROR;
}

METHOD(datetime_utctimetuple, "utctimetuple", "As a time.struct_time in UTC.") {
    int64_t offset;
    OWNED Value plain = moment_offset(t, self, &offset)
                            ? moment_new(t, &datetime_type, &datetime_type, civil_of(self), VALUE_NONE)
                            : VALUE_ERROR;
    OWNED Value in_utc =
        plain ? moment_shift(t, &datetime_type, plain, offset == NAIVE ? 0 : -offset) : VALUE_ERROR;
    return in_utc ? moment_time_tuple(t, civil_of(in_utc), 0) : VALUE_ERROR;
}

METHOD(datetime_date, "date", "Its date.") {
    return moment_new(t, &date_type, &date_type, civil_of(self), VALUE_NONE);
}
METHOD(datetime_time, "time", "Its time, with no zone.") {
    return moment_new(t, &time_type, &time_type, civil_of(self), VALUE_NONE);
}
METHOD(datetime_timetz, "timetz", "Its time, with its zone.") {
    return moment_new(t, &time_type, &time_type, civil_of(self), zone_of(self));
}

METHOD(datetime_isoformat, "isoformat",
       "As YYYY-MM-DDTHH:MM:SS.ffffff+HH:MM, with sep for the T, to the precision of timespec.",
       ARG_OR(Value, sep, NAME(T)), ARG_OR(Text, timespec, "auto")) {
    if (!is_str(sep))
        return raise_type_error(t, "isoformat() argument 1 must be a unicode character, not %T", sep);
    if (str_length(sep) != 1)
        return raise_type_error(
            t, "isoformat() argument 1 must be a unicode character, not a string of length %zu",
            str_length(sep));
    return moment_iso_text(t, self, utf8_peek(str_text(sep)), timespec);
}

const Type datetime_type = {
    STATIC_TYPE(datetime_type, "datetime.datetime"),
    MOMENT_SLOTS(datetime),
    .doc =
        "datetime(year, month, day, hour=0, minute=0, second=0, microsecond=0, tzinfo=None, *, fold=0)\n\nA "
        "date and a time of day.",
    .base = &date_type,
    .size = sizeof(Moment),
    .fields = FIELDS(Moment, zone, zone),
    .number.binary = {[BINARY_ADD] = moment_add, [BINARY_SUBTRACT] = moment_subtract},
    .methods = METHODS(&datetime_now_method, &datetime_utcnow_method, &datetime_fromtimestamp_method,
                       &datetime_utcfromtimestamp_method, &datetime_combine_method, &datetime_date_method,
                       &datetime_time_method, &datetime_timetz_method, &datetime_timetuple_method,
                       &datetime_utctimetuple_method, &datetime_timestamp_method, &datetime_isoformat_method,
                       &datetime_astimezone_method, &moment_utcoffset_method, &moment_dst_method,
                       &moment_tzname_method, &datetime_replace_method, &datetime_replace_hook_method,
                       &moment_reduce_ex_method),
    .attributes = clock_attributes,
};

static bool fill_datetime(Thread *t, Value module) {
    static const IntConstant years[] = {{"MINYEAR", MIN_YEAR}, {"MAXYEAR", MAX_YEAR}};
    return succeeded(import_module(t, "time")) && module_add_ints(t, module, years, COUNT_OF(years)) &&
           module_add_steal(t, module, "UTC", utc_zone());
}

MODULE(_datetime, .doc = "The types of the datetime module.", .fill = fill_datetime,
       .types = TYPES(&date_type, &datetime_type, &time_type, &delta_type, &tzinfo_type, &timezone_type));
