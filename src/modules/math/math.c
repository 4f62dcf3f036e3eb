// The `math` module: the functions of real numbers. libm computes; this file decides what is an error.
#include "modules/math/math.h"

#include "types/int/arithmetic.h"

// ---- One argument

static COLD Value raise_outside_domain(Thread *t, const char *expected, double x) {
    OWNED Value given = float_new(t, x);
    return given ? raise_value_error(t, "expected %s, got %R", expected, given) : VALUE_ERROR;
}

typedef enum { INFINITY_IS_POLE, INFINITY_IS_OVERFLOW } Infinity;

static ALWAYS_INLINE Value checked(Thread *t, double x, double result, const char *domain,
                                   Infinity infinity) {
    if (unlikely(!isfinite(result))) {
        if (isinf(result) && isfinite(x) && infinity == INFINITY_IS_OVERFLOW) return raise_range_error(t);
        if (isnan(result) ? !isnan(x) : isfinite(x)) return raise_outside_domain(t, domain, x);
    }
    return float_new(t, result);
}

#define UNIT_RANGE "a number in range from -1 up to 1"
#define NOT_A_POLE "a noninteger or positive integer"

// X(name, C function, its domain, what an infinite result means, docstring)
#define REAL_FUNCTIONS(X)                                                                          \
    X(sqrt, sqrt, "a nonnegative input", POLE, "The square root of x.")                            \
    X(cbrt, cbrt, "", POLE, "The cube root of x.")                                                 \
    X(exp, exp, "", OVERFLOW, "e to the power of x.")                                              \
    X(exp2, exp2, "", OVERFLOW, "2 to the power of x.")                                            \
    X(expm1, expm1, "", OVERFLOW, "exp(x) - 1, accurate for small x.")                             \
    X(log1p, log1p, "argument value > -1", POLE, "log(1 + x), accurate for small x.")              \
    X(sin, sin, "a finite input", POLE, "The sine of x radians.")                                  \
    X(cos, cos, "a finite input", POLE, "The cosine of x radians.")                                \
    X(tan, tan, "a finite input", POLE, "The tangent of x radians.")                               \
    X(asin, asin, UNIT_RANGE, POLE, "The arc sine of x, in radians.")                              \
    X(acos, acos, UNIT_RANGE, POLE, "The arc cosine of x, in radians.")                            \
    X(atan, atan, "", POLE, "The arc tangent of x, in radians.")                                   \
    X(sinh, sinh, "", OVERFLOW, "The hyperbolic sine of x.")                                       \
    X(cosh, cosh, "", OVERFLOW, "The hyperbolic cosine of x.")                                     \
    X(tanh, tanh, "", POLE, "The hyperbolic tangent of x.")                                        \
    X(asinh, asinh, "", POLE, "The inverse hyperbolic sine of x.")                                 \
    X(acosh, acosh, "argument value not less than 1", POLE, "The inverse hyperbolic cosine of x.") \
    X(atanh, atanh, "a number between -1 and 1", POLE, "The inverse hyperbolic tangent of x.")     \
    X(erf, erf, "", POLE, "The error function at x.")                                              \
    X(erfc, erfc, "", POLE, "1 - erf(x), accurate for large x.")                                   \
    X(fabs, fabs, "", POLE, "The absolute value of x, as a float.")                                \
    X(gamma, gamma_function, NOT_A_POLE, OVERFLOW, "The gamma function at x.")                     \
    X(lgamma, log_gamma, NOT_A_POLE, OVERFLOW, "log(abs(gamma(x))).")

#define AS_REAL_FUNCTION(name, function, domain, infinity, doc)                                 \
    FUNCTION(math_##name, #name, doc, POS(Value, x)) {                                          \
        double d;                                                                               \
        return read_real(t, x, &d) ? checked(t, d, function(d), domain, INFINITY_IS_##infinity) \
                                   : VALUE_ERROR;                                               \
    }
#define AS_METHOD(name, ...) &math_##name##_method,
REAL_FUNCTIONS(AS_REAL_FUNCTION)

FUNCTION(math_degrees, "degrees", "x radians in degrees.", POS(Double, x)) {
    return float_new(t, x * (180 / M_PI));
}
FUNCTION(math_radians, "radians", "x degrees in radians.", POS(Double, x)) {
    return float_new(t, x * (M_PI / 180));
}
FUNCTION(math_isfinite, "isfinite", "Whether x is neither infinite nor NaN.", POS(Double, x)) {
    return bool_from(isfinite(x));
}
FUNCTION(math_isinf, "isinf", "Whether x is infinite.", POS(Double, x)) { return bool_from(isinf(x)); }
FUNCTION(math_isnan, "isnan", "Whether x is NaN.", POS(Double, x)) { return bool_from(isnan(x)); }

// ---- Logarithms, which take ints of any size

static ALWAYS_INLINE bool logarithm(Thread *t, Value x, double (*function)(double), double *result) {
    double d;
    if (!is_small_float(x) && is_int(x)) {
        if (int_sign(x) <= 0) return raise_value_error(t, "expected a positive input");
        int64_t exponent = 0;
        d = is_small_int(x) ? (double)small_int_value(x) : int_split(x, &exponent);
        *result = exponent <= DBL_MAX_EXP ? function(exponent ? ldexp(d, (int)exponent) : d)
                                          : function(d) + function(2) * (double)exponent;
        return true;
    }
    if (!read_real(t, x, &d)) return false;
    if (unlikely(d <= 0)) return raise_outside_domain(t, "a positive input", d);
    *result = function(d);
    return true;
}

FUNCTION(math_log, "log", "The logarithm of x to the base, which is e unless given.", POS(Value, x),
         POS_OR(Value, base, VALUE_EMPTY)) {
    double result = 0, divisor = 1;
    if (!logarithm(t, x, log, &result) || (base && !logarithm(t, base, log, &divisor))) return VALUE_ERROR;
    return divisor == 0 ? raise_division_by_zero(t) : float_new(t, base ? result / divisor : result);
}

FUNCTION(math_log2, "log2", "The logarithm of x to base 2.", POS(Value, x)) {
    double result = 0;
    return logarithm(t, x, log2, &result) ? float_new(t, result) : VALUE_ERROR;
}

FUNCTION(math_log10, "log10", "The logarithm of x to base 10.", POS(Value, x)) {
    double result = 0;
    return logarithm(t, x, log10, &result) ? float_new(t, result) : VALUE_ERROR;
}

// ---- Rounding to ints

// Exact for anything smaller than 2**62, with no call.
static ALWAYS_INLINE Value round_toward(Thread *t, double d, int direction) {
    if (unlikely(!(fabs(d) < 0x1p52))) return int_from_double(t, d);
    int64_t whole = (int64_t)d;
    return small_int(whole + (direction > 0 && (double)whole < d) - (direction < 0 && (double)whole > d));
}

static ALWAYS_INLINE Value round_number(Thread *t, Value x, Value special, int direction) {
    if (is_exact_float(x)) return round_toward(t, float_value(x), direction);
    if (is_small_int(x)) return x;
    Value result = call_special(t, x, special, NULL, 0);
    if (result || error_pending(t)) return result;
    if (direction == 0) return raise_type_error(t, "type %T doesn't define __trunc__ method", x);
    double d;
    return number_to_double(t, x, &d) ? round_toward(t, d, direction) : VALUE_ERROR;
}

FUNCTION(math_floor, "floor", "The largest integer that is at most x.", POS(Value, x)) {
    return round_number(t, x, NAME(__floor__), -1);
}
FUNCTION(math_ceil, "ceil", "The smallest integer that is at least x.", POS(Value, x)) {
    return round_number(t, x, NAME(__ceil__), 1);
}
FUNCTION(math_trunc, "trunc", "x rounded toward zero.", POS(Value, x)) {
    return round_number(t, x, NAME(__trunc__), 0);
}

// ---- Several arguments

static Value unless_invalid(Thread *t, double result, double x, double y) {
    return isnan(result) && !isnan(x) && !isnan(y) ? raise_domain_error(t) : float_new(t, result);
}

FUNCTION(math_atan2, "atan2", "The angle of the point (x, y), in radians.", POS(Double, y), POS(Double, x)) {
    return float_new(t, atan2(y, x));
}

FUNCTION(math_copysign, "copysign", "The magnitude of x with the sign of y.", POS(Double, x),
         POS(Double, y)) {
    return float_new(t, copysign(x, y));
}

FUNCTION(math_fmod, "fmod", "The remainder of x / y, with the sign of x.", POS(Double, x), POS(Double, y)) {
    return unless_invalid(t, fmod(x, y), x, y);
}

FUNCTION(math_remainder, "remainder", "x less the nearest multiple of y.", POS(Double, x), POS(Double, y)) {
    double result = remainder(x, y);
    return unless_invalid(t, result == 0 ? copysign(0, x) : result, x, y);
}

FUNCTION(math_pow, "pow", "x to the power of y, as a float.", POS(Double, x), POS(Double, y)) {
    double result = pow(x, y);
    if (likely(isfinite(result)) || !isfinite(x) || !isfinite(y)) return float_new(t, result);
    return isnan(result) || x == 0 ? raise_domain_error(t) : raise_range_error(t);
}

FUNCTION(math_fma, "fma", "x * y + z, rounded once.", POS(Double, x), POS(Double, y), POS(Double, z)) {
    double result = fma(x, y, z);
    if (isnan(result) && !isnan(x) && !isnan(y) && !isnan(z))
        return raise_value_error(t, "invalid operation in fma");
    if (isinf(result) && isfinite(x) && isfinite(y) && isfinite(z))
        return raise_overflow_error(t, "overflow in fma");
    return float_new(t, result);
}

Value within_tolerance(Thread *t, double distance, double size, double relative, double absolute) {
    if (relative < 0 || absolute < 0) return raise_value_error(t, "tolerances must be non-negative");
    return bool_from(distance == 0 || distance <= relative * size || distance <= absolute);
}

FUNCTION(math_isclose, "isclose", "Whether a and b differ by no more than either tolerance.", ARG(Double, a),
         ARG(Double, b), KEY_OR(Double, rel_tol, 1e-09), KEY_OR(Double, abs_tol, 0.0)) {
    double distance = a == b ? 0 : isinf(a) || isinf(b) ? NAN : fabs(a - b);
    return within_tolerance(t, distance, fmax(fabs(a), fabs(b)), rel_tol, abs_tol);
}

// ---- The representation

FUNCTION(math_frexp, "frexp", "(m, e) such that x == m * 2**e, with 0.5 <= abs(m) < 1.", POS(Double, x)) {
    int exponent = 0;
    double mantissa = isfinite(x) ? frexp(x, &exponent) : x;
    return TUPLE_STEAL(t, float_new(t, mantissa), small_int(exponent));
}

FUNCTION(math_ldexp, "ldexp", "x * 2**i.", POS(Double, x), POS(Value, i)) {
    ptrdiff_t exponent;
    if (!is_int(i)) return raise_type_error(t, "Expected an int as second argument to ldexp.");
    if (!index_to_size(t, i, NULL, &exponent)) return VALUE_ERROR;
    return checked(t, x, ldexp(x, (int)MAX(MIN(exponent, INT32_MAX), INT32_MIN)), "", INFINITY_IS_OVERFLOW);
}

FUNCTION(math_modf, "modf", "The fractional and the whole part of x, as floats.", POS(Double, x)) {
    double whole, fraction = modf(x, &whole);
    return TUPLE_STEAL(t, float_new(t, fraction), float_new(t, whole));
}

FUNCTION(math_ulp, "ulp", "The value of the last bit of x.", POS(Double, x)) {
    double size = fabs(x);
    if (!isfinite(size)) return float_new(t, size);
    return float_new(t, size == DBL_MAX ? size - nextafter(size, 0) : nextafter(size, INFINITY) - size);
}

// Neighbouring floats have neighbouring ranks, and both zeros have rank 0.
static int64_t rank_of(double d) {
    int64_t bits;
    memcpy(&bits, &d, sizeof bits);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

FUNCTION(math_nextafter, "nextafter", "The float that is so many steps from x toward y.", POS(Double, x),
         POS(Double, y), KEY_OR(Value, steps, VALUE_NONE)) {
    if (steps == VALUE_NONE) return float_new(t, nextafter(x, y));
    OWNED Value count = number_index(t, steps);
    if (!count) return VALUE_ERROR;
    if (int_sign(count) < 0) return raise_value_error(t, "steps must be a non-negative integer");
    if (count == SMALL_INT(0) || isnan(x)) return float_new(t, x);
    __int128 gap = (__int128)rank_of(y) - rank_of(x);
    __int128 stride = int_bit_length(count) > 64 ? UINT64_MAX : int_low_bits(count);
    if (isnan(y) || stride >= (gap < 0 ? -gap : gap)) return float_new(t, y);
    int64_t rank = (int64_t)(rank_of(x) + (gap < 0 ? -stride : stride)), bits = rank < 0 ? -rank : rank;
    double size;
    memcpy(&size, &bits, sizeof size);
    return float_new(t, copysign(size, rank ? (double)rank : x));
}

bool add_real_constants(Thread *t, Value module) {
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"pi", M_PI}, {"e", M_E}, {"tau", 2 * M_PI}, {"inf", INFINITY}, {"nan", NAN}};
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (!module_add_steal(t, module, constants[i].name, float_new(t, constants[i].value))) return false;
    }
    return true;
}

MODULE(math, .doc = "Mathematical functions of real numbers and integers.", .fill = add_real_constants,
       .functions = METHODS(REAL_FUNCTIONS(AS_METHOD) & math_degrees_method, &math_radians_method,
                            &math_isfinite_method, &math_isinf_method, &math_isnan_method, &math_log_method,
                            &math_log2_method, &math_log10_method, &math_floor_method, &math_ceil_method,
                            &math_trunc_method, &math_atan2_method, &math_copysign_method, &math_fmod_method,
                            &math_remainder_method, &math_pow_method, &math_fma_method, &math_isclose_method,
                            &math_frexp_method, &math_ldexp_method, &math_modf_method, &math_ulp_method,
                            &math_nextafter_method, &math_factorial_method, &math_comb_method,
                            &math_perm_method, &math_isqrt_method, &math_gcd_method, &math_lcm_method,
                            &math_fsum_method, &math_prod_method, &math_sumprod_method, &math_hypot_method,
                            &math_dist_method));
