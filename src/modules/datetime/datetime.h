// The inside of `_datetime`. Dates, times and datetimes share one layout, and most of their code.
#pragma once

#include "modules/datetime/civil.h"
#include "modules/time/time.h"

typedef struct Delta {
    Object header;
    int32_t days, seconds, microseconds;
} Delta;

// A date ends before `zone`.
typedef struct Moment {
    Object header;
    int64_t ticks;  // The same as the fields, and the only home of the microsecond.
    uint16_t year;
    uint8_t month, day, hour, minute, second, fold;
    Value zone;  // A tzinfo, or None.
    Hash hash;   // 0 until it is needed.
} Moment;

extern const Type delta_type, date_type, time_type, datetime_type, tzinfo_type, timezone_type;

static inline bool is_delta(Value v) {
    return type_of(v) == &delta_type || (type_has(v, TYPE_HEAP) && is_instance(v, &delta_type));
}
static inline bool is_datetime(Value v) { return is_instance(v, &datetime_type); }
static inline const Moment *as_moment(Value v) { return (const Moment *)v; }
static inline Value zone_of(Value moment) {
    return as_moment(moment)->zone ? as_moment(moment)->zone : VALUE_NONE;
}

static inline int microsecond_of(const Moment *m) { return (int)((uint64_t)m->ticks % SECOND); }

static inline Civil civil_of(Value v) {
    const Moment *m = as_moment(v);
    return (Civil){m->year, m->month, m->day, m->hour, m->minute, m->second, microsecond_of(m), m->fold};
}
static inline int64_t ticks_of(Value moment) { return as_moment(moment)->ticks; }

// ---- delta.c

static inline __int128 delta_ticks(Value v) {
    const Delta *delta = (const Delta *)v;
    return (__int128)delta->days * DAY + (delta->seconds * SECOND + delta->microseconds);
}
Value delta_new(Thread *t, __int128 ticks);

// ---- zone.c

#define NAIVE INT64_MIN  // The offset of what has none.

#define UTCOFFSET_DOC "How far local time is ahead of UTC at dt."
#define DST_DOC "How much of the offset at dt is due to summer time."
#define TZNAME_DOC "The name of the zone at dt."
#define FROMUTC_DOC "The local time for dt, whose fields are in UTC."

Value utc_zone(void);
Value timezone_new(Thread *t, int64_t offset, Value name);  // `name` may be VALUE_EMPTY.
bool check_zone(Thread *t, Value zone);
bool check_in_zone(Thread *t, Value zone, Value moment);  // The argument of `fromutc`.
// Each asks `zone`, which may be None, about `moment`. `method` is NAME(utcoffset) or NAME(dst).
Value zone_delta(Thread *t, Value zone, Value method, Value moment);
bool zone_offset(Thread *t, Value zone, Value method, Value moment, int64_t *offset);
Value zone_name(Thread *t, Value zone, Value moment);
Value zone_from_utc(Thread *t, Value zone, Value moment);

// ---- moment.c. `base` is `date_type`, `time_type` or `datetime_type`.

bool check_civil(Thread *t, const Type *base, Civil civil);
Value moment_new(Thread *t, const Type *base, const Type *type, Civil civil, Value zone);  // Checks nothing.
// The fields of `civil` that `base` lacks are zero.
Value moment_checked(Thread *t, const Type *base, const Type *type, const Civil *civil, Value zone);
Value moment_make_subclass(Thread *t, const Type *base, const Type *type, Civil civil, Value zone);
// The same, but a subclass is called.
static ALWAYS_INLINE Value moment_make(Thread *t, const Type *base, const Type *type, Civil civil,
                                       Value zone) {
    return type == base ? moment_checked(t, base, type, &civil, zone)
                        : moment_make_subclass(t, base, type, civil, zone);
}
Value moment_shift(Thread *t, const Type *base, Value self, __int128 ticks);
const Type *base_of_subclass(const Type *type);  // NULL if it has none of the three.
static inline const Type *base_of(Value v) {
    const Type *type = type_of(v);
    return type == &datetime_type || type == &date_type || type == &time_type ? type : base_of_subclass(type);
}
bool moment_offset(Thread *t, Value self, int64_t *offset);
Value moment_compare(Thread *t, Value self, Value other, Comparison op);
Hash moment_hash(Thread *t, Value self);
Value moment_add(Thread *t, Value left, Value right);
Value moment_subtract(Thread *t, Value left, Value right);
Value moment_time_tuple(Thread *t, Civil civil, int is_dst);
// If `args` are those of a pickle, the instance; otherwise VALUE_EMPTY with no exception.
Value moment_unpickle(Thread *t, const Type *base, const Type *type, Rest args);
void moment_dealloc(Value self);
bool moment_fill_limits(Thread *t, const Type *type, Value dict);
extern const Method moment_reduce_method, moment_reduce_ex_method, moment_utcoffset_method, moment_dst_method,
    moment_tzname_method, moment_strptime_method;
extern const Attribute date_attributes[], clock_attributes[];

// The `create` and `construct` slots, which take either the arguments of `id##_fields` or those of a pickle.
#define DEFINE_CREATE(id)                                                                                  \
    static Value id##_construct(Thread *t, Value self, const Value *args, size_t count, Value names) {     \
        if (count - 1 < 2 && !is_small_int(args[0])) {                                                     \
            Value restored = moment_unpickle(t, &id##_type, as_type(self), (Rest){args, count});           \
            if (restored || error_pending(t)) return restored;                                             \
        }                                                                                                  \
        return id##_fields_entry(t, self, args, count, names);                                             \
    }                                                                                                      \
    METHOD(id##_create, #id, "", REST(args), KEYWORDS(kwargs)) {                                           \
        return id##_construct(t, self, args.items ? args.items : kwargs.values, args.count, kwargs.names); \
    }

#define MOMENT_SLOTS(id)                                                                    \
    .flags = TYPE_SUBCLASSABLE, .create = &id##_create_method, .construct = id##_construct, \
    .repr = moment_repr, .str = moment_str, .hash = moment_hash, .compare = moment_compare, \
    .fill_dict = moment_fill_limits, .dealloc = moment_dealloc

// `replace` and `__replace__`, whose parameters default to the fields of `self`.
#define KEPT(field) ARG_OR(Int, field, (int)as_moment(self)->field)
#define DATE_PARAMETERS KEPT(year), KEPT(month), KEPT(day)
#define CLOCK_PARAMETERS                                                                               \
    KEPT(hour), KEPT(minute), KEPT(second), ARG_OR(Int, microsecond, microsecond_of(as_moment(self))), \
        ARG_OR(Value, tzinfo, zone_of(self)), KEY_OR(Int, fold, as_moment(self)->fold)
#define DEFINE_REPLACE(id, ...)                                                                         \
    extern const Method id##_replace_method;                                                            \
    METHOD(id##_replace_hook, "__replace__", "The same as replace.", REST(args), KEYWORDS(changes)) {   \
        return id##_replace_method.entry(t, self, args.items ? args.items : changes.values, args.count, \
                                         changes.names);                                                \
    }                                                                                                   \
    METHOD(id##_replace, "replace", "A copy with some fields changed.", __VA_ARGS__)

// ---- text.c

void buffer_append_offset(Buffer *out, int64_t offset, const char *separator);
Value moment_iso_text(Thread *t, Value self, uint32_t separator, const char *timespec);
Value moment_repr(Thread *t, Value self);
Value moment_str(Thread *t, Value self);
extern const Method moment_strftime_method, moment_format_method, moment_ctime_method;

// ---- parse.c

extern const Method moment_fromisoformat_method;
