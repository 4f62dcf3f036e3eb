// What dates, times and datetimes do alike: checking, comparing, adding and pickling.
#include "base/hash.h"
#include "modules/datetime/datetime.h"

const Type *base_of_subclass(const Type *type) {
    while (type && type != &datetime_type && type != &date_type && type != &time_type) type = type->base;
    return type;
}

static ALWAYS_INLINE bool check_field(Thread *t, const char *name, int value, int least, int most) {
    return likely(value >= least && value <= most) ||
           raise_value_error(t, "%s must be in %d..%d, not %d", name, least, most, value);
}

static ALWAYS_INLINE bool check_fields(Thread *t, const Type *base, Civil civil) {
    if (base != &time_type) {
        if (!check_field(t, "year", civil.year, MIN_YEAR, MAX_YEAR) ||
            !check_field(t, "month", civil.month, 1, 12))
            return false;
        int days = days_in_month(civil.year, civil.month);
        if (civil.day < 1 || civil.day > days) {
            return raise_value_error(t, "day %d must be in range 1..%d for month %d in year %d", civil.day,
                                     days, civil.month, civil.year);
        }
    }
    return check_field(t, "hour", civil.hour, 0, 23) && check_field(t, "minute", civil.minute, 0, 59) &&
           check_field(t, "second", civil.second, 0, 59) &&
           check_field(t, "microsecond", civil.microsecond, 0, 999999) &&
           (civil.fold == 0 || civil.fold == 1 ||
            raise_value_error(t, "fold must be either 0 or 1, not %d", civil.fold));
}

bool check_civil(Thread *t, const Type *base, Civil civil) { return check_fields(t, base, civil); }

static ALWAYS_INLINE Value moment_at(Thread *t, const Type *base, const Type *type, Civil civil,
                                     int64_t ticks, Value zone) {
    Moment *self = type == base ? object_new_raw(t, type, POOL_PLAIN, type->size) : object_new(t, type, 0);
    if (!self) return VALUE_ERROR;
    self->year = (uint16_t)civil.year;
    self->month = (uint8_t)civil.month;
    self->day = (uint8_t)civil.day;
    self->hour = (uint8_t)civil.hour;
    self->minute = (uint8_t)civil.minute;
    self->second = (uint8_t)civil.second;
    self->ticks = ticks;
    self->fold = (uint8_t)civil.fold;
    if (base != &date_type) self->zone = retain(zone), self->hash = 0;
    return as_value(self);
}

Value moment_new(Thread *t, const Type *base, const Type *type, Civil civil, Value zone) {
    if (base == &date_type) civil = (Civil){.year = civil.year, .month = civil.month, .day = civil.day};
    if (base == &time_type) civil.year = civil.month = civil.day = 0;
    return moment_at(t, base, type, civil, civil_ticks(civil), zone);
}

Value moment_checked(Thread *t, const Type *base, const Type *type, const Civil *civil, Value zone) {
    if (!check_fields(t, base, *civil) || (zone != VALUE_NONE && !check_zone(t, zone))) return VALUE_ERROR;
    return moment_at(t, base, type, *civil, civil_ticks(*civil), zone);
}

Value moment_make_subclass(Thread *t, const Type *base, const Type *type, Civil civil, Value zone) {
    Value args[] = {
        small_int(civil.year),   small_int(civil.month),  small_int(civil.day),         small_int(civil.hour),
        small_int(civil.minute), small_int(civil.second), small_int(civil.microsecond), zone,
        small_int(civil.fold)};
    if (base == &date_type) return call(t, as_value(type), args, 3, VALUE_EMPTY);
    OWNED Value names = civil.fold ? TUPLE(t, NAME(fold)) : VALUE_EMPTY;
    size_t skipped = base == &time_type ? 3 : 0;
    return civil.fold && !names ? VALUE_ERROR : call(t, as_value(type), args + skipped, 8 - skipped, names);
}

void moment_dealloc(Value self) {
    if (!is_exactly(self, &date_type)) release(as_moment(self)->zone);
    object_free(self);
}

bool moment_fill_limits(Thread *t, const Type *type, Value dict) {
    return dict_set_c_steal(t, dict, "min", moment_new(t, type, type, civil_from_ordinal(1), VALUE_NONE)) &&
           dict_set_c_steal(
               t, dict, "max",
               moment_new(t, type, type, civil_from_ticks((MAX_ORDINAL + 1) * DAY - 1), VALUE_NONE)) &&
           dict_set_c_steal(t, dict, "resolution", delta_new(t, type == &date_type ? DAY : 1));
}

Value moment_time_tuple(Thread *t, Civil civil, int is_dst) {
    int64_t ordinal = ordinal_of(civil.year, civil.month, civil.day);
    return struct_time_new(t, &(struct tm){.tm_year = civil.year - 1900,
                                           .tm_mon = civil.month - 1,
                                           .tm_mday = civil.day,
                                           .tm_hour = civil.hour,
                                           .tm_min = civil.minute,
                                           .tm_sec = civil.second,
                                           .tm_wday = (weekday_of(ordinal) + 1) % 7,
                                           .tm_yday = (int)(ordinal - ordinal_of(civil.year, 1, 1)),
                                           .tm_isdst = is_dst});
}

CLASS_METHOD(moment_strptime, "strptime", "Read one from text in the given format.", POS(Str, string),
             POS(Str, format)) {
    Value name = is_subtype(as_type(self), &datetime_type) ? NAME(_strptime_datetime_datetime)
                 : is_subtype(as_type(self), &date_type)   ? NAME(_strptime_datetime_date)
                                                           : NAME(_strptime_datetime_time);
    return call_library(t, "_strptime", name, VALUES(self, string, format));
}

// ---- Zones

// A time has no date to ask its zone about.
static Value zone_argument(Value self) { return as_moment(self)->month ? self : VALUE_NONE; }

bool moment_offset(Thread *t, Value self, int64_t *offset) {
    return zone_offset(t, zone_of(self), NAME(utcoffset), zone_argument(self), offset);
}

METHOD(moment_utcoffset, "utcoffset", "How far it is ahead of UTC, or None.") {
    return zone_delta(t, zone_of(self), NAME(utcoffset), zone_argument(self));
}
METHOD(moment_dst, "dst", "How much of its offset is due to summer time, or None.") {
    return zone_delta(t, zone_of(self), NAME(dst), zone_argument(self));
}
METHOD(moment_tzname, "tzname", "The name of its zone, or None.") {
    return zone_name(t, zone_of(self), zone_argument(self));
}

static bool offset_with_fold(Thread *t, Value self, int fold, int64_t *offset) {
    if (as_moment(self)->fold == fold) return moment_offset(t, self, offset);
    Civil civil = civil_of(self);
    civil.fold = fold;
    OWNED Value twin = moment_new(t, base_of(self), type_of(self), civil, zone_of(self));
    return twin && moment_offset(t, twin, offset);
}

typedef struct Gap {
    int64_t ticks;
    int64_t offsets[2];
    bool is_mixed;  // One is naive and the other is not.
} Gap;

// Within one zone, only what the clocks show counts.
static ALWAYS_INLINE bool measure_gap(Thread *t, const Type *base, Value left, Value right, Gap *gap) {
    *gap = (Gap){ticks_of(left) - ticks_of(right), {NAIVE, NAIVE}, false};
    if (base == &date_type || zone_of(left) == zone_of(right)) return true;
    if (!moment_offset(t, left, &gap->offsets[0]) || !moment_offset(t, right, &gap->offsets[1])) return false;
    gap->is_mixed = (gap->offsets[0] == NAIVE) != (gap->offsets[1] == NAIVE);
    if (!gap->is_mixed && gap->offsets[0] != NAIVE) gap->ticks -= gap->offsets[0] - gap->offsets[1];
    return true;
}

static NOINLINE Value compare_in_general(Thread *t, Value self, Value other, Comparison op) {
    const Type *base = base_of(self);
    Gap gap;
    if (base_of(other) != base) return VALUE_NOT_IMPLEMENTED;
    if (!measure_gap(t, base, self, other, &gap)) return VALUE_ERROR;
    bool is_equality = op == COMPARE_EQ || op == COMPARE_NE;
    if (gap.is_mixed) {
        return is_equality ? bool_from(op == COMPARE_NE)
                           : raise_type_error(t, "can't compare offset-naive and offset-aware %ss",
                                              type_short_name(base));
    }
    // Across zones, a datetime whose offset depends on its fold equals nothing, so that hashes can agree.
    for (int i = 0;
         i < 2 && is_equality && gap.ticks == 0 && base == &datetime_type && zone_of(self) != zone_of(other);
         i++) {
        Value side = i ? other : self;
        int64_t offset;
        if (!offset_with_fold(t, side, !as_moment(side)->fold, &offset)) return VALUE_ERROR;
        gap.ticks = offset != gap.offsets[i];
    }
    return bool_from(order_satisfies((gap.ticks > 0) - (gap.ticks < 0), op));
}

Value moment_compare(Thread *t, Value self, Value other, Comparison op) {
    const Type *type = as_object(self)->type;
    bool is_alike = is_exactly(other, type) &&
                    (type == &date_type || (type == &datetime_type && zone_of(self) == zone_of(other)));
    if (!is_alike) return compare_in_general(t, self, other, op);
    return bool_from(
        order_satisfies((ticks_of(self) > ticks_of(other)) - (ticks_of(self) < ticks_of(other)), op));
}

static Hash hash_of_ticks(int64_t ticks) {
    return (Hash)hash_bytes((Span){(const char *)&ticks, sizeof ticks});
}

Hash moment_hash(Thread *t, Value self) {
    if (base_of(self) == &date_type) return hash_of_ticks(ticks_of(self));
    Moment *moment = (Moment *)self;
    int64_t offset = NAIVE;
    if (moment->hash) return moment->hash;
    if (zone_of(self) != VALUE_NONE && !offset_with_fold(t, self, 0, &offset)) return -1;
    return moment->hash = hash_of_ticks(ticks_of(self) - (offset == NAIVE ? 0 : offset));
}

// ---- Arithmetic

Value moment_shift(Thread *t, const Type *base, Value self, __int128 ticks) {
    ticks += ticks_of(self);
    if (ticks < DAY || ticks >= (MAX_ORDINAL + 1) * DAY)
        return raise_overflow_error(t, "date value out of range");
    Value zone = base == &date_type ? VALUE_NONE : zone_of(self);
    if (type_of(self) != base)
        return moment_make_subclass(t, base, type_of(self), civil_from_ticks((int64_t)ticks), zone);
    return moment_at(t, base, base, civil_from_ticks((int64_t)ticks), (int64_t)ticks, zone);
}

static Value shift_by(Thread *t, Value moment, Value delta, int sign) {
    const Type *base = base_of(moment);
    return moment_shift(
        t, base, moment,
        sign * (base == &date_type ? (__int128)((Delta *)delta)->days * DAY : delta_ticks(delta)));
}

Value moment_add(Thread *t, Value left, Value right) {
    if (is_delta(right)) return shift_by(t, left, right, 1);
    return is_delta(left) ? shift_by(t, right, left, 1) : VALUE_NOT_IMPLEMENTED;
}

Value moment_subtract(Thread *t, Value left, Value right) {
    if (is_delta(right)) return shift_by(t, left, right, -1);
    const Type *base = base_of(left);
    Gap gap;
    if (base != base_of(right)) return VALUE_NOT_IMPLEMENTED;
    if (!measure_gap(t, base, left, right, &gap)) return VALUE_ERROR;
    return gap.is_mixed ? raise_type_error(t, "can't subtract offset-naive and offset-aware datetimes")
                        : delta_new(t, gap.ticks);
}

// ---- Pickles: four bytes of date and six of time. The fold is the top bit of the month, or else of the
// hour.

enum { DATE_BYTES = 4, ALL_BYTES = 10, FOLD_BIT = 0x80 };

static size_t state_start(const Type *base) { return base == &time_type ? DATE_BYTES : 0; }
static size_t state_size(const Type *base) {
    return base == &date_type ? DATE_BYTES : ALL_BYTES - state_start(base);
}
static size_t fold_place(const Type *base) { return base == &time_type ? DATE_BYTES : 2; }

METHOD(moment_reduce_ex, "__reduce_ex__", "How to pickle it.", POS(Int, protocol)) {
    const Moment *m = as_moment(self);
    const Type *base = base_of(self);
    uint8_t bytes[ALL_BYTES] = {(uint8_t)(m->year >> 8),
                                (uint8_t)m->year,
                                m->month,
                                m->day,
                                m->hour,
                                m->minute,
                                m->second,
                                (uint8_t)(microsecond_of(m) >> 16),
                                (uint8_t)(microsecond_of(m) >> 8),
                                (uint8_t)microsecond_of(m)};
    if (protocol > 3 && m->fold) bytes[fold_place(base)] |= FOLD_BIT;
    Value state = bytes_from_span(t, (Span){(char *)bytes + state_start(base), state_size(base)});
    bool has_zone = base != &date_type && zone_of(self) != VALUE_NONE;
    return TUPLE_STEAL(t, retain(as_value(type_of(self))),
                       has_zone ? TUPLE_STEAL(t, state, retain(m->zone)) : TUPLE_STEAL(t, state));
}

METHOD(moment_reduce, "__reduce__", "How to pickle it.") { return moment_reduce_ex_body(t, self, 2); }

Value moment_unpickle(Thread *t, const Type *base, const Type *type, Rest args) {
    Value state = args.items[0], zone = args.count > 1 ? args.items[1] : VALUE_NONE;
    size_t size = is_bytes(state) ? as_bytes(state)->size : is_str(state) ? str_length(state) : 0;
    if (size != state_size(base) || (base == &date_type && args.count > 1)) return VALUE_EMPTY;
    uint8_t b[ALL_BYTES] = {0};
    bool is_latin1 = true;
    for (size_t i = 0; i < size; i++) {  // Python 2 wrote it as a str.
        uint32_t unit = is_bytes(state) ? (uint8_t)as_bytes(state)->data[i] : str_code_point_at(t, state, i);
        is_latin1 &= unit <= UINT8_MAX;
        b[state_start(base) + i] = (uint8_t)unit;
    }
    int fold = base != &date_type && (b[fold_place(base)] & FOLD_BIT);
    if (fold) b[fold_place(base)] -= FOLD_BIT;
    if (base == &time_type ? b[4] > 23 : b[2] < 1 || b[2] > 12) return VALUE_EMPTY;
    if (!is_latin1) {
        return raise_value_error(t,
                                 "Failed to encode latin1 string when unpickling a %s object. "
                                 "pickle.load(data, encoding='latin1') is assumed.",
                                 type_short_name(base));
    }
    if (zone != VALUE_NONE && !is_instance(zone, &tzinfo_type))
        return raise_type_error(t, "bad tzinfo state arg");
    return moment_new(
        t, base, type,
        (Civil){b[0] << 8 | b[1], b[2], b[3], b[4], b[5], b[6], b[7] << 16 | b[8] << 8 | b[9], fold}, zone);
}

// ---- Attributes

#define DEFINE_GETTER(field) \
    static Value get_##field(Thread *t, Value self) { return small_int(as_moment(self)->field); }
DEFINE_GETTER(year)
DEFINE_GETTER(month)
DEFINE_GETTER(day)
DEFINE_GETTER(hour)
DEFINE_GETTER(minute)
DEFINE_GETTER(second)
DEFINE_GETTER(fold)
static Value get_microsecond(Thread *t, Value self) { return small_int(microsecond_of(as_moment(self))); }

const Attribute date_attributes[] = {
    GETTER("year", get_year), GETTER("month", get_month), GETTER("day", get_day), {0}};
const Attribute clock_attributes[] = {GETTER("hour", get_hour),
                                      GETTER("minute", get_minute),
                                      GETTER("second", get_second),
                                      GETTER("microsecond", get_microsecond),
                                      GETTER("fold", get_fold),
                                      MEMBER("tzinfo", Moment, zone),
                                      {0}};
