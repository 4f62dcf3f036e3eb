// timedelta. Its arithmetic is that of a count of microseconds, which 128 bits always hold.
#include <math.h>

#include "modules/datetime/datetime.h"
#include "types/int/view.h"

enum { MAX_DAYS = 999999999 };

static bool raise_too_long(Thread *t) {
    return raise_overflow_error(t, "Python int too large to convert to C int");
}

static ALWAYS_INLINE Value delta_of_type(Thread *t, const Type *type, __int128 ticks) {
    __int128 days = likely(ticks == (int64_t)ticks) ? (int64_t)ticks / DAY : ticks / DAY;
    int64_t rest = (int64_t)((uint64_t)ticks - (uint64_t)days * DAY);
    if (rest < 0) rest += DAY, days--;
    if (days != (int)days) return raise_too_long(t);
    if (days < -MAX_DAYS || days > MAX_DAYS)
        return raise_overflow_error(t, "days=%d; must have magnitude <= %d", (int)days, MAX_DAYS);
    Delta *delta =
        type == &delta_type ? object_new_raw(t, type, POOL_PLAIN, sizeof(Delta)) : object_new(t, type, 0);
    if (delta)
        *delta = (Delta){delta->header, (int32_t)days, (int32_t)(rest / SECOND), (int32_t)(rest % SECOND)};
    return as_value(delta);
}

Value delta_new(Thread *t, __int128 ticks) { return delta_of_type(t, &delta_type, ticks); }

static Value delta_from_int_steal(Thread *t, const Type *type, Value number) {
    OWNED Value ticks = number;
    if (!ticks) return VALUE_ERROR;
    if (int_bit_length(ticks) > 126) return raise_too_long(t);
    INT_VIEW(view, ticks);
    __int128 size = (__int128)view_limb(&view, 1) << LIMB_BITS | view_limb(&view, 0);
    return delta_of_type(t, type, view.negative ? -size : size);
}

static Value ticks_as_int(Thread *t, Value delta) { return int_from_int128(t, delta_ticks(delta)); }

// ---- Making

typedef struct Total {
    __int128 ticks;
    Value overflow;   // An int: the part that came from big ints, which may cancel.
    double leftover;  // Fractions of a tick.
} Total;

static bool add_whole_steal(Thread *t, Total *total, Value count, int64_t unit) {
    if (is_small_int(count)) {
        total->ticks += (__int128)small_int_value(count) * unit;
        return true;
    }
    total->overflow = int_apply_steal(t, int_add, total->overflow,
                                      int_apply_steal(t, int_multiply, count, small_int(unit)));
    return total->overflow != VALUE_ERROR;
}

static ALWAYS_INLINE bool add_component(Thread *t, Total *total, const char *name, Value amount,
                                        int64_t unit) {
    if (amount == SMALL_INT(0)) return true;
    if (is_int(amount)) return add_whole_steal(t, total, retain(amount), unit);
    if (!is_float(amount))
        return raise_type_error(t, "unsupported type for timedelta %s component: %T", name, amount);
    double whole, fraction = modf(float_value(amount), &whole);
    if (!add_whole_steal(t, total, int_from_double(t, whole), unit)) return false;
    total->leftover += modf(fraction * (double)unit, &whole);
    total->ticks += (int64_t)whole;
    return true;
}

METHOD(delta_create, "timedelta", "", ARG_OR(Value, days, SMALL_INT(0)), ARG_OR(Value, seconds, SMALL_INT(0)),
       ARG_OR(Value, microseconds, SMALL_INT(0)), ARG_OR(Value, milliseconds, SMALL_INT(0)),
       ARG_OR(Value, minutes, SMALL_INT(0)), ARG_OR(Value, hours, SMALL_INT(0)),
       ARG_OR(Value, weeks, SMALL_INT(0))) {
    Total total = {.overflow = SMALL_INT(0)};
    if (!add_component(t, &total, "microseconds", microseconds, 1) ||
        !add_component(t, &total, "milliseconds", milliseconds, 1000) ||
        !add_component(t, &total, "seconds", seconds, SECOND) ||
        !add_component(t, &total, "minutes", minutes, 60 * SECOND) ||
        !add_component(t, &total, "hours", hours, 3600 * SECOND) ||
        !add_component(t, &total, "days", days, DAY) || !add_component(t, &total, "weeks", weeks, 7 * DAY)) {
        release(total.overflow);
        return VALUE_ERROR;
    }
    if (total.leftover != 0) {  // A tie goes to the even total.
        int odd = (int)(((uint64_t)total.ticks ^ int_low_bits(total.overflow)) & 1);
        bool is_tie = fabs(round(total.leftover) - total.leftover) == 0.5;
        total.ticks += (int64_t)(is_tie ? nearbyint(total.leftover + odd) - odd : round(total.leftover));
    }
    if (total.overflow == SMALL_INT(0)) return delta_of_type(t, as_type(self), total.ticks);
    return delta_from_int_steal(t, as_type(self),
                                int_apply_steal(t, int_add, total.overflow, int_from_int128(t, total.ticks)));
}

// ---- Arithmetic

static bool both_deltas(Value left, Value right) { return is_delta(left) && is_delta(right); }

static Value delta_add(Thread *t, Value left, Value right) {
    return both_deltas(left, right) ? delta_new(t, delta_ticks(left) + delta_ticks(right))
                                    : VALUE_NOT_IMPLEMENTED;
}

static Value delta_subtract(Thread *t, Value left, Value right) {
    return both_deltas(left, right) ? delta_new(t, delta_ticks(left) - delta_ticks(right))
                                    : VALUE_NOT_IMPLEMENTED;
}

static Value apply_to_ticks(Thread *t, BinarySlot operation, Value delta, Value operand_steal) {
    return int_apply_steal(t, operation, ticks_as_int(t, delta), operand_steal);
}

static Value scale_by_float(Thread *t, Value delta, Value factor, bool divides) {
    OWNED Value ratio = call_method0(t, factor, NAME(as_integer_ratio));
    if (!ratio) return VALUE_ERROR;
    if (!is_tuple(ratio))
        return raise_type_error(t, "unexpected return type from as_integer_ratio(): expected tuple, not '%T'",
                                ratio);
    if (tuple_length(ratio) != 2) return raise_value_error(t, "as_integer_ratio() must return a 2-tuple");
    Value above = number_index(t, tuple_peek(ratio, divides));
    Value product = above ? apply_to_ticks(t, int_multiply, delta, above) : VALUE_ERROR;
    if (!product) return VALUE_ERROR;
    return delta_from_int_steal(
        t, &delta_type,
        int_apply_steal(t, int_divide_to_nearest, product, number_index(t, tuple_peek(ratio, !divides))));
}

static Value delta_multiply(Thread *t, Value left, Value right) {
    Value delta = is_delta(left) ? left : right, factor = is_delta(left) ? right : left;
    if (is_int(factor))
        return delta_from_int_steal(t, &delta_type, apply_to_ticks(t, int_multiply, delta, retain(factor)));
    return is_float(factor) ? scale_by_float(t, delta, factor, false) : VALUE_NOT_IMPLEMENTED;
}

static Value divide(Thread *t, Value left, Value right, BinarySlot by_delta, BinarySlot by_int) {
    if (both_deltas(left, right)) return apply_to_ticks(t, by_delta, left, ticks_as_int(t, right));
    if (!is_int(right)) return VALUE_NOT_IMPLEMENTED;
    return delta_from_int_steal(t, &delta_type, apply_to_ticks(t, by_int, left, retain(right)));
}

static Value delta_floor_divide(Thread *t, Value left, Value right) {
    return divide(t, left, right, int_floor_divide, int_floor_divide);
}

static Value delta_divide(Thread *t, Value left, Value right) {
    return is_float(right) ? scale_by_float(t, left, right, true)
                           : divide(t, left, right, int_true_divide, int_divide_to_nearest);
}

static Value delta_modulo(Thread *t, Value left, Value right) {
    if (!both_deltas(left, right)) return VALUE_NOT_IMPLEMENTED;
    return delta_from_int_steal(t, &delta_type, apply_to_ticks(t, int_modulo, left, ticks_as_int(t, right)));
}

static Value delta_divmod(Thread *t, Value left, Value right) {
    if (!both_deltas(left, right)) return VALUE_NOT_IMPLEMENTED;
    return TUPLE_STEAL(t, delta_floor_divide(t, left, right), delta_modulo(t, left, right));
}

static Value delta_negate(Thread *t, Value self) { return delta_new(t, -delta_ticks(self)); }
static Value delta_plus(Thread *t, Value self) { return delta_new(t, delta_ticks(self)); }
static Value delta_absolute(Thread *t, Value self) {
    return delta_ticks(self) < 0 ? delta_negate(t, self) : delta_plus(t, self);
}
static int delta_truth(Thread *t, Value self) { return delta_ticks(self) != 0; }

static Value delta_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_delta(other)) return VALUE_NOT_IMPLEMENTED;
    __int128 difference = delta_ticks(self) - delta_ticks(other);
    return bool_from(order_satisfies((difference > 0) - (difference < 0), op));
}

METHOD(delta_total_seconds, "total_seconds", "The whole duration in seconds, as a float.") {
    return apply_to_ticks(t, int_true_divide, self, small_int(SECOND));
}

// ---- Its parts

static Value get_days(Thread *t, Value self) { return small_int(((Delta *)self)->days); }
static Value get_seconds(Thread *t, Value self) { return small_int(((Delta *)self)->seconds); }
static Value get_microseconds(Thread *t, Value self) { return small_int(((Delta *)self)->microseconds); }
static Value parts_of(Thread *t, Value self) {
    return TUPLE(t, get_days(t, self), get_seconds(t, self), get_microseconds(t, self));
}

static Hash delta_hash(Thread *t, Value self) {
    OWNED Value parts = parts_of(t, self);
    return parts ? object_hash(t, parts) : -1;
}

METHOD(delta_reduce, "__reduce__", "How to pickle it.") {
    return TUPLE_STEAL(t, retain(as_value(type_of(self))), parts_of(t, self));
}

static Value delta_repr(Thread *t, Value self) {
    const Delta *delta = (Delta *)self;
    const IntConstant parts[] = {
        {"days", delta->days}, {"seconds", delta->seconds}, {"microseconds", delta->microseconds}};
    BUFFER(out, &t->allocator);
    buffer_printf(&out, "%s(", type_of(self)->name);
    size_t start = out.size;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].value)
            buffer_printf(&out, "%s%s=%ld", out.size > start ? ", " : "", parts[i].name, parts[i].value);
    }
    buffer_append_c(&out, out.size > start ? ")" : "0)");
    return str_from_buffer(t, &out);
}

static Value delta_str(Thread *t, Value self) {
    const Delta *delta = (Delta *)self;
    BUFFER(out, &t->allocator);
    if (delta->days)
        buffer_printf(&out, "%d day%s, ", delta->days, magnitude_of(delta->days) == 1 ? "" : "s");
    buffer_printf(&out, "%d:%02d:%02d", delta->seconds / 3600, delta->seconds / 60 % 60, delta->seconds % 60);
    if (delta->microseconds) buffer_printf(&out, ".%06d", delta->microseconds);
    return str_from_buffer(t, &out);
}

static void delta_dealloc(Value self) { object_free(self); }

static bool fill_limits(Thread *t, const Type *type, Value dict) {
    return dict_set_c_steal(t, dict, "resolution", delta_new(t, 1)) &&
           dict_set_c_steal(t, dict, "min", delta_new(t, (__int128)-MAX_DAYS * DAY)) &&
           dict_set_c_steal(t, dict, "max", delta_new(t, (__int128)(MAX_DAYS + 1) * DAY - 1));
}

const Type delta_type = {
    STATIC_TYPE(delta_type, "datetime.timedelta"),
    .doc = "A duration, kept as days, seconds and microseconds.",
    .flags = TYPE_SUBCLASSABLE,
    .size = sizeof(Delta),
    .dealloc = delta_dealloc,
    .create = &delta_create_method,
    .construct = delta_create_entry,
    .repr = delta_repr,
    .str = delta_str,
    .hash = delta_hash,
    .compare = delta_compare,
    .number =
        {.binary = {[BINARY_ADD] = delta_add,
                    [BINARY_SUBTRACT] = delta_subtract,
                    [BINARY_MULTIPLY] = delta_multiply,
                    [BINARY_DIVIDE] = delta_divide,
                    [BINARY_FLOOR_DIVIDE] = delta_floor_divide,
                    [BINARY_MODULO] = delta_modulo,
                    [BINARY_DIVMOD] = delta_divmod},
         .unary = {[UNARY_NEGATE] = delta_negate, [UNARY_PLUS] = delta_plus, [UNARY_ABS] = delta_absolute},
         .truth = delta_truth},
    .methods = METHODS(&delta_total_seconds_method, &delta_reduce_method),
    .attributes = ATTRIBUTES(GETTER("days", get_days, .doc = "Whole days, which carry the sign."),
                             GETTER("seconds", get_seconds, .doc = "From 0 to 86399."),
                             GETTER("microseconds", get_microseconds, .doc = "From 0 to 999999.")),
    .fill_dict = fill_limits,
};
