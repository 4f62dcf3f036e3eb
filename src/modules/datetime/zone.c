// tzinfo, timezone, and asking any zone about a moment.
#include "modules/datetime/datetime.h"

typedef struct Timezone {
    Object header;
    Value offset, name;  // The name may be VALUE_EMPTY.
} Timezone;

static const Delta no_offset = {.header = STATIC_OBJECT(&delta_type)};
static const Timezone utc = {.header = STATIC_OBJECT(&timezone_type), .offset = (Value)&no_offset};

Value utc_zone(void) { return as_value(&utc); }
static const Timezone *as_timezone(Value v) { return (const Timezone *)v; }

bool check_zone(Thread *t, Value zone) {
    return zone == VALUE_NONE || is_instance(zone, &tzinfo_type) ||
           raise_type_error(t, "tzinfo argument must be None or of a tzinfo subclass, not type '%T'", zone);
}

static bool check_offset(Thread *t, Value offset) {
    return (delta_ticks(offset) > -DAY && delta_ticks(offset) < DAY) ||
           raise_value_error(t,
                             "offset must be a timedelta strictly between -timedelta(hours=24) and "
                             "timedelta(hours=24), not %R",
                             offset);
}

Value zone_delta(Thread *t, Value zone, Value method, Value moment) {
    if (zone == VALUE_NONE) return VALUE_NONE;
    if (is_exactly(zone, &timezone_type))
        return method == NAME(dst) ? VALUE_NONE : retain(as_timezone(zone)->offset);
    OWNED Value offset = CALL_METHOD(t, zone, method, moment);
    if (!offset || offset == VALUE_NONE) return offset;
    if (!is_delta(offset))
        return raise_type_error(t, "tzinfo.%S() must return None or timedelta, not '%T'", method, offset);
    return check_offset(t, offset) ? take(&offset) : VALUE_ERROR;
}

bool zone_offset(Thread *t, Value zone, Value method, Value moment, int64_t *offset) {
    OWNED Value delta = zone_delta(t, zone, method, moment);
    *offset = delta && delta != VALUE_NONE ? (int64_t)delta_ticks(delta) : NAIVE;
    return delta != VALUE_ERROR;
}

Value zone_name(Thread *t, Value zone, Value moment) {
    OWNED Value name = zone == VALUE_NONE ? VALUE_NONE : CALL_METHOD(t, zone, NAME(tzname), moment);
    if (!name || name == VALUE_NONE || is_str(name)) return take(&name);
    return raise_type_error(t, "tzinfo.tzname() must return None or a string, not '%T'", name);
}

Value zone_from_utc(Thread *t, Value zone, Value moment) {
    if (!is_exactly(zone, &timezone_type)) return CALL_METHOD(t, zone, NAME(fromutc), moment);
    return moment_shift(t, &datetime_type, moment, delta_ticks(as_timezone(zone)->offset));
}

// ---- tzinfo

static Value raise_abstract(Thread *t, const char *method) {
    return raise_error(t, &not_implemented_error_type, "a tzinfo subclass must implement %s()", method);
}

METHOD(tzinfo_utcoffset, "utcoffset", UTCOFFSET_DOC, POS(Value, dt)) {
    return raise_abstract(t, "utcoffset");
}
METHOD(tzinfo_dst, "dst", DST_DOC, POS(Value, dt)) { return raise_abstract(t, "dst"); }
METHOD(tzinfo_tzname, "tzname", TZNAME_DOC, POS(Value, dt)) { return raise_abstract(t, "tzname"); }

bool check_in_zone(Thread *t, Value zone, Value moment) {
    if (!is_datetime(moment)) return raise_type_error(t, "fromutc: argument must be a datetime");
    return zone_of(moment) == zone || raise_value_error(t, "fromutc: dt.tzinfo is not self");
}

static bool need_offset(Thread *t, Value zone, Value method, Value moment, const char *complaint,
                        int64_t *offset) {
    return zone_offset(t, zone, method, moment, offset) &&
           (*offset != NAIVE || raise_value_error(t, "fromutc: %s", complaint));
}

METHOD(tzinfo_fromutc, "fromutc", FROMUTC_DOC, POS(Value, dt)) {
    int64_t offset, summer;
    if (!check_in_zone(t, self, dt) ||
        !need_offset(t, self, NAME(utcoffset), dt, "non-None utcoffset() result required", &offset) ||
        !need_offset(t, self, NAME(dst), dt, "non-None dst() result required", &summer)) {
        return VALUE_ERROR;
    }
    OWNED Value standard = moment_shift(t, &datetime_type, dt, offset - summer);
    if (!standard || !need_offset(t, self, NAME(dst), standard,
                                  "tz.dst() gave inconsistent results; cannot convert", &summer))
        return VALUE_ERROR;
    return summer && is_datetime(standard) ? moment_shift(t, &datetime_type, standard, summer)
                                           : take(&standard);
}

METHOD(tzinfo_reduce, "__reduce__", "How to pickle it.") {
    OWNED Value method = VALUE_EMPTY;
    if (find_attribute(t, self, NAME(__getinitargs__), &method) < 0) return VALUE_ERROR;
    Value arguments = method ? call0(t, method) : EMPTY_TUPLE;
    return arguments ? TUPLE_STEAL(t, retain(as_value(type_of(self))), arguments, object_get_state(t, self))
                     : VALUE_ERROR;
}

const Type tzinfo_type = {
    STATIC_TYPE(tzinfo_type, "datetime.tzinfo"),
    .doc = "The abstract base of time zones.",
    .flags = TYPE_SUBCLASSABLE,
    .size = sizeof(Object),
    .create = &generic_create_method,
    .methods = METHODS(&tzinfo_utcoffset_method, &tzinfo_dst_method, &tzinfo_tzname_method,
                       &tzinfo_fromutc_method, &tzinfo_reduce_method),
};

// ---- timezone

METHOD(timezone_create, "timezone", "", ARG(Value, offset), ARG_OR(Str, name, VALUE_EMPTY)) {
    if (!is_delta(offset))
        return raise_type_error(t, "timezone() argument 1 must be datetime.timedelta, not %T", offset);
    if (!name && delta_ticks(offset) == 0) return utc_zone();
    Timezone *zone = check_offset(t, offset) ? object_new(t, &timezone_type, 0) : NULL;
    if (zone) *zone = (Timezone){zone->header, retain(offset), retain(name)};
    return as_value(zone);
}

Value timezone_new(Thread *t, int64_t offset, Value name) {
    OWNED Value delta = delta_new(t, offset);
    return delta ? timezone_create_body(t, VALUE_EMPTY, delta, name) : VALUE_ERROR;
}

static Value timezone_str(Thread *t, Value self) {
    const Timezone *zone = as_timezone(self);
    if (zone->name) return retain(zone->name);
    BUFFER(out, &t->allocator);
    buffer_append_c(&out, "UTC");
    if (delta_ticks(zone->offset)) buffer_append_offset(&out, (int64_t)delta_ticks(zone->offset), ":");
    return str_from_buffer(t, &out);
}

static Value timezone_repr(Thread *t, Value self) {
    const Timezone *zone = as_timezone(self);
    if (zone == &utc) return str_from_c(t, "datetime.timezone.utc");
    return str_printf(t, zone->name ? "datetime.timezone(%R, %R)" : "datetime.timezone(%R)", zone->offset,
                      zone->name);
}

static Hash timezone_hash(Thread *t, Value self) { return delta_type.hash(t, as_timezone(self)->offset); }

static Value timezone_compare(Thread *t, Value self, Value other, Comparison op) {
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !is_exactly(other, &timezone_type))
        return VALUE_NOT_IMPLEMENTED;
    return delta_type.compare(t, as_timezone(self)->offset, as_timezone(other)->offset, op);
}

static bool check_moment(Thread *t, const char *method, Value dt) {
    return dt == VALUE_NONE || is_datetime(dt) ||
           raise_type_error(t, "%s(dt) argument must be a datetime instance or None, not %T", method, dt);
}

METHOD(timezone_utcoffset, "utcoffset", UTCOFFSET_DOC, POS(Value, dt)) {
    return check_moment(t, "utcoffset", dt) ? retain(as_timezone(self)->offset) : VALUE_ERROR;
}
METHOD(timezone_dst, "dst", DST_DOC, POS(Value, dt)) { return none_if(check_moment(t, "dst", dt)); }
METHOD(timezone_tzname, "tzname", TZNAME_DOC, POS(Value, dt)) {
    return check_moment(t, "tzname", dt) ? timezone_str(t, self) : VALUE_ERROR;
}
METHOD(timezone_fromutc, "fromutc", FROMUTC_DOC, POS(Value, dt)) {
    return check_in_zone(t, self, dt) ? zone_from_utc(t, self, dt) : VALUE_ERROR;
}
METHOD(timezone_getinitargs, "__getinitargs__", "The arguments that make it.") {
    return tuple_from_values(t, &as_timezone(self)->offset, as_timezone(self)->name ? 2 : 1);
}

static bool fill_limits(Thread *t, const Type *type, Value dict) {
    const int64_t farthest = DAY - 60 * SECOND;
    return dict_set_c_steal(t, dict, "utc", utc_zone()) &&
           dict_set_c_steal(t, dict, "min", timezone_new(t, -farthest, VALUE_EMPTY)) &&
           dict_set_c_steal(t, dict, "max", timezone_new(t, farthest, VALUE_EMPTY));
}

const Type timezone_type = {
    STATIC_TYPE(timezone_type, "datetime.timezone"),
    .doc = "A zone with a fixed offset from UTC.",
    .base = &tzinfo_type,
    .size = sizeof(Timezone),
    .fields = FIELDS(Timezone, offset, name),
    .create = &timezone_create_method,
    .repr = timezone_repr,
    .str = timezone_str,
    .hash = timezone_hash,
    .compare = timezone_compare,
    .methods = METHODS(&timezone_utcoffset_method, &timezone_dst_method, &timezone_tzname_method,
                       &timezone_fromutc_method, &timezone_getinitargs_method),
    .fill_dict = fill_limits,
};
