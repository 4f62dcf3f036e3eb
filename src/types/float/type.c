// The float type: conversions, arithmetic and methods.
#include <errno.h>
#include <math.h>

#include "base/block.h"
#include "model/native.h"
#include "model/passes.h"
#include "types/float/internal.h"
#include "types/int/arithmetic.h"
#include "types/str.h"
#include "types/tuple.h"

// ---- Conversions

Value float_new_boxed(Thread *t, double d) {
    Float *result = object_new_raw(t, &float_type, POOL_PLAIN, sizeof(Float));
    if (result) result->value = d;
    return as_value(result);
}

static Value float_exact(Thread *t, Value self) {
    return is_exact_float(self) ? retain(self) : float_new(t, float_value(self));
}

// For a `v` that `has_float`. It asks even a float for its `__float__`.
static bool convert_by_slot(Thread *t, Value v, double *result) {
    UnarySlot to_float = type_of(v)->number.to_float;
    OWNED Value number = to_float ? to_float(t, v) : number_index(t, v);
    if (!number) return false;
    if (!to_float) return int_to_double(t, number, result);
    if (!is_float(number)) return raise_type_error(t, "%T.__float__ returned non-float (type %T)", v, number);
    *result = float_value(number);
    return is_exact_float(number) ||
           warn(t, &deprecation_warning_type, 1,
                "%T.__float__ returned non-float (type %T).  The ability to return an instance of a strict "
                "subclass "
                "of float is deprecated, and may be removed in a future version of Python.",
                v, number);
}

bool number_to_double(Thread *t, Value v, double *result) {
    if (is_small_int(v) || is_float(v)) {
        *result = is_small_int(v) ? (double)small_int_value(v) : float_value(v);
        return true;
    }
    return has_float(v) ? convert_by_slot(t, v, result)
                        : raise_type_error(t, "must be real number, not %T", v);
}

Value float_from_object(Thread *t, Value v) {
    if (is_small_int(v)) return float_new(t, (double)small_int_value(v));
    if (is_exact_float(v)) return retain(v);
    double d = 0;
    if (has_float(v)) return convert_by_slot(t, v, &d) ? float_new(t, d) : VALUE_ERROR;
    if (is_str(v) && !before_pass(t, str_size(v))) return VALUE_ERROR;
    if (is_str(v) || has_buffer(v)) return float_from_string_object(t, v);
    return raise_type_error(t, "float() argument must be a string or a real number, not '%T'", v);
}

METHOD(float_create, "float", "", POS_OR(Value, x, SMALL_INT(0))) {
    OWNED Value exact = float_from_object(t, x);
    if (!exact || as_type(self) == &float_type) return take(&exact);
    Float *instance = object_new(t, as_type(self), 0);
    if (instance) instance->value = float_value(exact);
    return as_value(instance);
}

// ---- Hashes and order

// The value modulo 2**61 - 1, where multiplying by a power of two is a rotation.
Hash hash_double(double d, Value owner) {
    if (fabs(d) < 0x1p62 && d == (double)(int64_t)d) return small_int_hash((int64_t)d);
    if (!isfinite(d)) return isnan(d) ? hash_identity(owner) : d > 0 ? 314159 : -314159;
    int exponent;
    uint64_t significand = (uint64_t)(frexp(fabs(d), &exponent) * 0x1p53);
    int64_t turn = floor_modulo(exponent - 53, 61);
    int64_t residue =
        (int64_t)((significand << turn | significand >> (61 - turn)) & ((UINT64_C(1) << 61) - 1));
    return small_int_hash(d < 0 ? -residue : residue);
}

Hash float_hash_value(Value v) { return hash_double(float_value(v), v); }
static Hash float_hash(Thread *t, Value self) { return float_hash_value(self); }

static Value float_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_float(other) && !is_int(other)) return VALUE_NOT_IMPLEMENTED;
    double a = float_value(self), b = is_float(other) ? float_value(other) : 0;
    if (isunordered(a, b)) return bool_from(op == COMPARE_NE);
    return bool_from(
        order_satisfies(is_float(other) ? (a > b) - (a < b) : -int_order_with_double(other, a), op));
}

// ---- Arithmetic

int float_operand(Thread *t, Value v, double *result) {
    if (is_small_int(v)) {
        *result = (double)small_int_value(v);
        return 1;
    }
    if (!is_float(v)) return !is_int(v) ? 0 : int_to_double(t, v, result) ? 1 : -1;
    *result = float_value(v);
    return 1;
}

// Defines a binary slot whose body sees the operands as the doubles `a` and `b`.
#define FLOAT_OPERATOR(name)                                                             \
    static Value name##_doubles(Thread *t, double a, double b);                          \
    static Value name(Thread *t, Value left, Value right) {                              \
        double a, b;                                                                     \
        if (likely(is_small_float(left) && is_small_float(right)))                       \
            return name##_doubles(t, small_float_value(left), small_float_value(right)); \
        int status = float_operand(t, left, &a);                                         \
        if (status > 0) status = float_operand(t, right, &b);                            \
        if (status > 0) return name##_doubles(t, a, b);                                  \
        return status < 0 ? VALUE_ERROR : VALUE_NOT_IMPLEMENTED;                         \
    }                                                                                    \
    static Value name##_doubles(Thread *t, double a, double b)

// `fmod`. The C library's goes a bit at a time, where one division of the significands is usually enough.
static double truncated_rest(double a, double b) {
    enum { FRACTION_BITS = 52, LARGEST_FINITE = 0x7FE };
    const uint64_t leading_one = UINT64_C(1) << FRACTION_BITS;
    if (fabs(a) < fabs(b)) return a;
    uint64_t x = load_64((const char *)&a), y = load_64((const char *)&b);
    uint64_t x_exponent = x >> FRACTION_BITS & 0x7FF, y_exponent = y >> FRACTION_BITS & 0x7FF;
    if (x_exponent > LARGEST_FINITE || y_exponent <= FRACTION_BITS || x_exponent - y_exponent >= 64)
        return fmod(a, b);
    __uint128_t dividend = (__uint128_t)(x % leading_one | leading_one) << (x_exponent - y_exponent);
    uint64_t divisor = y % leading_one | leading_one;
    int64_t rest = (int64_t)(dividend >> 64 ? (uint64_t)(dividend % divisor) : (uint64_t)dividend % divisor);
    uint64_t unit_bits = (y_exponent - FRACTION_BITS) << FRACTION_BITS;
    double unit;
    memcpy(&unit, &unit_bits, sizeof unit);
    return copysign((double)rest * unit, a);
}

static double modulo(double a, double b) {
    double rest = truncated_rest(a, b);
    if (rest == 0) return copysign(0.0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

static double floor_quotient(double a, double b) {
    // Rounding can mislead only by giving a whole number.
    double rounded = a / b, truncated = fabs(rounded) < 0x1p50 ? (double)(int64_t)rounded : rounded;
    if (truncated < rounded || truncated > rounded) return truncated - (rounded < 0);
    double rest = truncated_rest(a, b);
    double quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0));  // Whole, but for rounding.
    if (quotient == 0) return copysign(0.0, a / b);
    double whole = floor(quotient);
    return whole + (quotient - whole > 0.5);
}

FLOAT_OPERATOR(float_add) { return float_new(t, a + b); }
FLOAT_OPERATOR(float_subtract) { return float_new(t, a - b); }
FLOAT_OPERATOR(float_multiply) { return float_new(t, a * b); }
FLOAT_OPERATOR(float_divide) { return b == 0 ? raise_division_by_zero(t) : float_new(t, a / b); }
FLOAT_OPERATOR(float_modulo) { return b == 0 ? raise_division_by_zero(t) : float_new(t, modulo(a, b)); }
FLOAT_OPERATOR(float_floor_divide) {
    return b == 0 ? raise_division_by_zero(t) : float_new(t, floor_quotient(a, b));
}

FLOAT_OPERATOR(float_divmod) {
    if (b == 0) return raise_division_by_zero(t);
    return TUPLE_STEAL(t, float_new(t, floor_quotient(a, b)), float_new(t, modulo(a, b)));
}

FLOAT_OPERATOR(float_power) {
    double result = pow(a, b);
    if (likely(isfinite(result)) || !isfinite(a) || !isfinite(b)) return float_new(t, result);
    if (a == 0) return raise_error(t, &zero_division_error_type, "zero to a negative power");
    if (isnan(result)) {
        BinarySlot complex_power = complex_type.number.binary[BINARY_POWER];
        return int_apply_steal(t, complex_power, complex_new(t, a, 0), float_new(t, b));
    }
    OWNED Value message = str_from_os(t, strerror(ERANGE));
    return message
               ? raise_exception_steal(t, CALL(t, as_value(&overflow_error_type), SMALL_INT(ERANGE), message))
               : VALUE_ERROR;
}

static Value float_modular_power(Thread *t, Value base, Value exponent, Value modulus) {
    if (modulus == VALUE_NONE) return float_power(t, base, exponent);
    return raise_type_error(t, "pow() 3rd argument not allowed unless all arguments are integers");
}

static Value float_negate(Thread *t, Value self) { return float_new(t, -float_value(self)); }
static Value float_absolute(Thread *t, Value self) { return float_new(t, fabs(float_value(self))); }
static Value float_to_int(Thread *t, Value self) { return int_from_double(t, float_value(self)); }
static int float_truth(Thread *t, Value self) { return float_value(self) != 0; }

// ---- Methods

METHOD(float_round, "__round__", "Round half to even: to an int, or to a float with ndigits after the point.",
       POS_OR(Value, ndigits, VALUE_NONE)) {
    double d = float_value(self);
    if (ndigits == VALUE_NONE) return int_from_double(t, rint(d));
    ptrdiff_t places;
    if (!index_to_size(t, ndigits, NULL, &places)) return VALUE_ERROR;
    if (!isfinite(d)) return float_new(t, d);
    double rounded = round_to_places(d, (int)MAX(MIN(places, 400), -400));
    return isinf(rounded) ? raise_overflow_error(t, "rounded value too large to represent")
                          : float_new(t, rounded);
}

METHOD(float_as_integer_ratio, "as_integer_ratio", "The exact value as a fraction in lowest terms.") {
    double d = float_value(self);
    if (isinf(d)) return raise_overflow_error(t, "cannot convert Infinity to integer ratio");
    if (isnan(d)) return raise_value_error(t, "cannot convert NaN to integer ratio");
    if (d == floor(d)) return TUPLE_STEAL(t, int_from_double(t, d), SMALL_INT(1));
    int exponent;
    int64_t significand = (int64_t)(frexp(d, &exponent) * 0x1p53);
    int twos = __builtin_ctzll((uint64_t)significand);
    return TUPLE_STEAL(t, small_int(significand >> twos),
                       int_shift_left(t, SMALL_INT(1), small_int(53 - exponent - twos)));
}

static Value instance_of_class(Thread *t, Value class, double d) {
    OWNED Value exact = float_new(t, d);
    return !exact || as_type(class) == &float_type ? take(&exact) : CALL(t, class, exact);
}

CLASS_METHOD(float_fromhex, "fromhex", "The float that hexadecimal text such as '0x1.8p3' stands for.",
             POS(Str, string)) {
    double d;
    return float_parse_hex(t, str_span(string), &d) ? instance_of_class(t, self, d) : VALUE_ERROR;
}

CLASS_METHOD(float_from_number, "from_number", "Convert a real number, but not text.", POS(Value, number)) {
    if (is_exact_float(number) && as_type(self) == &float_type) return retain(number);
    double d = 0;
    return number_to_double(t, number, &d) ? instance_of_class(t, self, d) : VALUE_ERROR;
}

CLASS_METHOD(float_getformat, "__getformat__", "How C's 'double' or 'float' is stored.", POS(Text, typestr)) {
    if (strcmp(typestr, "double") != 0 && strcmp(typestr, "float") != 0) {
        return raise_value_error(t, "__getformat__() argument 1 must be 'double' or 'float'");
    }
    return str_from_c(t,
                      __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "IEEE, little-endian" : "IEEE, big-endian");
}

METHOD(float_format, "__format__", "The number as text, laid out by format_spec.", POS(Str, format_spec)) {
    return format_number(t, self, format_spec, buffer_append_float_formatted);
}

METHOD(float_is_integer, "is_integer", "Whether it is finite and has no fraction.") {
    return bool_from(isfinite(float_value(self)) && float_value(self) == floor(float_value(self)));
}

METHOD(float_hex, "hex", "The exact value as hexadecimal text.") {
    return float_to_hex(t, float_value(self));
}
METHOD(float_conjugate, "conjugate", "The number itself.") { return float_exact(t, self); }
METHOD(float_trunc, "__trunc__", "The nearest int towards zero.") { return float_to_int(t, self); }
METHOD(float_floor, "__floor__", "The nearest int at or below.") {
    return int_from_double(t, floor(float_value(self)));
}
METHOD(float_ceil, "__ceil__", "The nearest int at or above.") {
    return int_from_double(t, ceil(float_value(self)));
}
METHOD(float_getnewargs, "__getnewargs__", "What pickle passes to __new__.") {
    return TUPLE_STEAL(t, float_exact(t, self));
}

static Value get_imaginary(Thread *t, Value self) { return float_new(t, 0.0); }
static void float_dealloc(Value self) { object_free(self); }

const Type float_type = {
    STATIC_TYPE(float_type, "float"),
    .doc = "A double-precision number, from a real number or from text.",
    .flags = TYPE_SUBCLASSABLE | TYPE_IS_FLOAT | TYPE_MATCH_SELF,
    .size = sizeof(Float),
    .dealloc = float_dealloc,
    .create = &float_create_method,
    .construct = float_create_entry,
    .repr = float_repr,
    .hash = float_hash,
    .compare = float_compare,
    .number.binary = {[BINARY_ADD] = float_add,
                      [BINARY_SUBTRACT] = float_subtract,
                      [BINARY_MULTIPLY] = float_multiply,
                      [BINARY_DIVIDE] = float_divide,
                      [BINARY_FLOOR_DIVIDE] = float_floor_divide,
                      [BINARY_MODULO] = float_modulo,
                      [BINARY_POWER] = float_power,
                      [BINARY_DIVMOD] = float_divmod},
    .number.unary = {[UNARY_NEGATE] = float_negate, [UNARY_PLUS] = float_exact, [UNARY_ABS] = float_absolute},
    .number.modular_power = float_modular_power,
    .number.truth = float_truth,
    .number.to_int = float_to_int,
    .number.to_float = float_exact,
    .methods =
        METHODS(&float_round_method, &float_as_integer_ratio_method, &float_fromhex_method,
                &float_from_number_method, &float_getformat_method, &float_format_method,
                &float_is_integer_method, &float_hex_method, &float_conjugate_method, &float_trunc_method,
                &float_floor_method, &float_ceil_method, &float_getnewargs_method),
    .attributes = ATTRIBUTES(GETTER("real", float_exact, .doc = "The number itself."),
                             GETTER("imag", get_imaginary, .doc = "Always 0.0.")),
};
