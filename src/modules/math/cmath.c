// The `cmath` module.
//
// Finite arguments go through Kahan's formulas ("Branch Cuts for Complex Elementary Functions", 1987), which
// give Python's last digits. Infinities and NaNs go to libm, which follows Annex G of C as Python does.
#include <complex.h>

#include "modules/math/math.h"
#include "types/complex.h"

// glibc defines this for GCC alone.
#ifndef CMPLX
#define CMPLX(real, imaginary) __builtin_complex((double)(real), (double)(imaginary))
#endif

typedef double complex Z;

// Beyond these, a square or an exponential would overflow or vanish on the way to a result that does not.
#define LARGE (DBL_MAX / 4)
#define ROOT_OF_LARGE sqrt(LARGE)
#define LOG_OF_LARGE log(LARGE)

typedef Z ParamComplex;

static bool convert_Complex(Thread *t, Value v, Z *result, ParameterSite site) {
    ComplexNumber z;
    if (!number_to_complex(t, v, &z)) return false;
    *result = CMPLX(z.real, z.imaginary);
    return true;
}

static bool is_finite(Z z) { return isfinite(creal(z)) && isfinite(cimag(z)); }
static bool has_infinity(Z z) { return isinf(creal(z)) || isinf(cimag(z)); }
static bool has_nan(Z z) { return isnan(creal(z)) || isnan(cimag(z)); }
static bool is_large(double x, double y) { return fabs(x) > LARGE || fabs(y) > LARGE; }
static Z times_i(Z z) { return CMPLX(-cimag(z), creal(z)); }
static Z over_i(Z z) { return CMPLX(cimag(z), -creal(z)); }

// ---- The functions, of x + iy

static Z square_root(double x, double y) {
    if (x == 0 && y == 0) return CMPLX(0, y);
    double a = fabs(x), b = fabs(y), larger;
    if (a < DBL_MIN && b < DBL_MIN) {
        larger = ldexp(sqrt(ldexp(a, 53) + hypot(ldexp(a, 53), ldexp(b, 53))), -27);
    } else {
        larger = 2 * sqrt(a / 8 + hypot(a / 8, b / 8));
    }
    double smaller = b / (2 * larger);
    return x >= 0 ? CMPLX(larger, copysign(smaller, y)) : CMPLX(smaller, copysign(larger, y));
}

static double log_of_twice_modulus(double x, double y) { return log(hypot(x / 2, y / 2)) + 2 * M_LN2; }

static Z arc_cosine(double x, double y) {
    if (is_large(x, y)) return CMPLX(atan2(fabs(y), x), copysign(log_of_twice_modulus(x, y), -y));
    Z a = square_root(1 - x, -y), b = square_root(1 + x, y);
    return CMPLX(2 * atan2(creal(a), creal(b)), asinh(creal(b) * cimag(a) - cimag(b) * creal(a)));
}

static Z area_cosine(double x, double y) {
    if (is_large(x, y)) return CMPLX(log_of_twice_modulus(x, y), atan2(y, x));
    Z a = square_root(x - 1, y), b = square_root(x + 1, y);
    return CMPLX(asinh(creal(a) * creal(b) + cimag(a) * cimag(b)), 2 * atan2(cimag(a), creal(b)));
}

static Z area_sine(double x, double y) {
    if (is_large(x, y)) return CMPLX(copysign(log_of_twice_modulus(x, y), x), atan2(y, fabs(x)));
    Z a = square_root(1 + y, -x), b = square_root(1 - y, x);
    return CMPLX(asinh(creal(a) * cimag(b) - creal(b) * cimag(a)),
                 atan2(y, creal(a) * creal(b) - cimag(a) * cimag(b)));
}

// At a pole, these two give NaN.
static Z area_tangent(double x, double y) {
    if (x < 0) return -area_tangent(-x, -y);
    double b = fabs(y);
    if (x > ROOT_OF_LARGE || b > ROOT_OF_LARGE) {
        double half_modulus = hypot(x / 2, y / 2);
        return CMPLX(x / 4 / half_modulus / half_modulus, copysign(M_PI_2, y));
    }
    if (x == 1 && b == 0) return NAN;
    if (x == 1 && b < sqrt(DBL_MIN))
        return CMPLX(-log(sqrt(b) / sqrt(hypot(b, 2))), copysign(atan2(2, -b) / 2, y));
    return CMPLX(log1p(4 * x / ((1 - x) * (1 - x) + b * b)) / 4,
                 -atan2(-2 * y, (1 - x) * (1 + x) - b * b) / 2);
}

static Z logarithm(double x, double y) {
    double larger = fmax(fabs(x), fabs(y)), smaller = fmin(fabs(x), fabs(y)), angle = atan2(y, x);
    if (larger == 0) return NAN;
    if (larger > LARGE) return CMPLX(log(hypot(x / 2, y / 2)) + M_LN2, angle);
    if (larger < DBL_MIN) return CMPLX(log(hypot(ldexp(x, 53), ldexp(y, 53))) - 53 * M_LN2, angle);
    double modulus = hypot(x, y);
    bool near_one = modulus >= 0.71 && modulus <= 1.73;
    return CMPLX(near_one ? log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2 : log(modulus), angle);
}

// `f(x) cos y + i g(x) sin y`, where f and g grow as e to the |x|.
static Z spiral(double (*f)(double), double (*g)(double), double x, double y) {
    if (fabs(x) <= LOG_OF_LARGE || (x < 0 && f == exp)) return CMPLX(cos(y) * f(x), sin(y) * g(x));
    x -= copysign(1, x);
    return CMPLX(cos(y) * f(x) * M_E, sin(y) * g(x) * M_E);
}

static Z exponential(double x, double y) { return spiral(exp, exp, x, y); }
static Z hyperbolic_cosine(double x, double y) { return spiral(cosh, sinh, x, y); }
static Z hyperbolic_sine(double x, double y) { return spiral(sinh, cosh, x, y); }

static Z hyperbolic_tangent(double x, double y) {
    if (fabs(x) > LOG_OF_LARGE) return CMPLX(copysign(1, x), 4 * sin(y) * cos(y) * exp(-2 * fabs(x)));
    double a = tanh(x), b = tan(y), secant = 1 / cosh(x), divisor = 1 + (a * b) * (a * b);
    return CMPLX(a * (1 + b * b) / divisor, b / divisor * secant * secant);
}

// ---- Applying them

typedef struct ComplexFunction {
    Z (*finite)(double x, double y);
    Z (*special)(Z z);
} ComplexFunction;

// Where the argument does not settle the sign of a zero or an infinity, C leaves it open and Python drops it.
static Z with_open_signs_positive(ComplexFunction function, Z z, Z result) {
    double x = creal(result), y = cimag(result);
    bool has_no_angle =
        isnan(cimag(z)) ||
        (isinf(cimag(z)) && (function.finite == exponential || function.finite == hyperbolic_tangent));
    bool follows_real_part = function.finite == area_sine || function.finite == area_tangent ||
                             function.finite == hyperbolic_tangent;
    bool is_real_open = isnan(creal(z)) || (has_no_angle && !follows_real_part);
    bool is_imaginary_open = has_no_angle || (isnan(creal(z)) && function.finite == hyperbolic_cosine);
    return CMPLX(is_real_open ? fabs(x) : x, is_imaginary_open ? fabs(y) : y);
}

static bool evaluate(Thread *t, ComplexFunction function, Z z, Z *result) {
    if (is_finite(z)) {
        *result = function.finite(creal(z), cimag(z));
        return is_finite(*result) || (has_infinity(*result) ? raise_range_error(t) : raise_domain_error(t));
    }
    *result = with_open_signs_positive(function, z, function.special(z));
    return has_nan(z) || !has_nan(*result) || raise_domain_error(t);
}

static Value complex_of(Thread *t, Z z) { return complex_new(t, creal(z), cimag(z)); }
static Z same(Z z) { return z; }

// X(name, for finite arguments, for the others, applied before, applied after, docstring)
#define COMPLEX_FUNCTIONS(X)                                                           \
    X(sqrt, square_root, csqrt, same, same, "The square root of z.")                   \
    X(exp, exponential, cexp, same, same, "e to the power of z.")                      \
    X(cosh, hyperbolic_cosine, ccosh, same, same, "The hyperbolic cosine of z.")       \
    X(sinh, hyperbolic_sine, csinh, same, same, "The hyperbolic sine of z.")           \
    X(tanh, hyperbolic_tangent, ctanh, same, same, "The hyperbolic tangent of z.")     \
    X(cos, hyperbolic_cosine, ccosh, times_i, same, "The cosine of z.")                \
    X(sin, hyperbolic_sine, csinh, times_i, over_i, "The sine of z.")                  \
    X(tan, hyperbolic_tangent, ctanh, times_i, over_i, "The tangent of z.")            \
    X(acosh, area_cosine, cacosh, same, same, "The inverse hyperbolic cosine of z.")   \
    X(asinh, area_sine, casinh, same, same, "The inverse hyperbolic sine of z.")       \
    X(atanh, area_tangent, catanh, same, same, "The inverse hyperbolic tangent of z.") \
    X(acos, arc_cosine, cacos, same, same, "The arc cosine of z.")                     \
    X(asin, area_sine, casinh, times_i, over_i, "The arc sine of z.")                  \
    X(atan, area_tangent, catanh, times_i, over_i, "The arc tangent of z.")

#define AS_COMPLEX_FUNCTION(name, finite, special, before, after, doc)                           \
    FUNCTION(cmath_##name, #name, doc, POS(Complex, z)) {                                        \
        if (!evaluate(t, (ComplexFunction){finite, special}, before(z), &z)) return VALUE_ERROR; \
        return complex_of(t, after(z));                                                          \
    }
#define AS_METHOD(name, ...) &cmath_##name##_method,
COMPLEX_FUNCTIONS(AS_COMPLEX_FUNCTION)

static ComplexNumber number_of(Z z) { return (ComplexNumber){creal(z), cimag(z)}; }

FUNCTION(cmath_log, "log", "The logarithm of z to the base, which is e unless given.", POS(Complex, z),
         POS_OR(Value, base, VALUE_EMPTY)) {
    ComplexFunction natural = {logarithm, clog};
    Z divisor = 0;
    if (base && !convert_Complex(t, base, &divisor, (ParameterSite){0})) return VALUE_ERROR;
    if (!evaluate(t, natural, z, &z)) return VALUE_ERROR;
    if (!base) return complex_of(t, z);
    if (!evaluate(t, natural, divisor, &divisor)) return VALUE_ERROR;
    return divisor == 0 ? raise_domain_error(t)
                        : complex_from(t, complex_quotient(number_of(z), number_of(divisor)));
}

FUNCTION(cmath_log10, "log10", "The logarithm of z to base 10.", POS(Complex, z)) {
    if (!evaluate(t, (ComplexFunction){logarithm, clog}, z, &z)) return VALUE_ERROR;
    return complex_new(t, creal(z) / M_LN10, cimag(z) / M_LN10);
}

FUNCTION(cmath_phase, "phase", "The angle of z, in radians.", POS(Complex, z)) {
    return float_new(t, carg(z));
}

FUNCTION(cmath_polar, "polar", "The modulus and the angle of z.", POS(Complex, z)) {
    if (isinf(cabs(z)) && is_finite(z)) return raise_range_error(t);
    return TUPLE_STEAL(t, float_new(t, cabs(z)), float_new(t, carg(z)));
}

FUNCTION(cmath_rect, "rect", "The number with modulus r and angle phi.", POS(Double, r), POS(Double, phi)) {
    if (isinf(phi) && r != 0 && !isnan(r)) return raise_domain_error(t);
    if (!isfinite(phi)) return complex_new(t, r == 0 ? 0 : isinf(r) ? INFINITY : NAN, r == 0 ? 0 : NAN);
    if (phi == 0) return complex_new(t, r, isnan(r) ? 0 : phi * copysign(1, r));
    return complex_new(t, r * cos(phi), r * sin(phi));
}

FUNCTION(cmath_isfinite, "isfinite", "Whether both parts of z are finite.", POS(Complex, z)) {
    return bool_from(is_finite(z));
}
FUNCTION(cmath_isinf, "isinf", "Whether a part of z is infinite.", POS(Complex, z)) {
    return bool_from(has_infinity(z));
}
FUNCTION(cmath_isnan, "isnan", "Whether a part of z is NaN.", POS(Complex, z)) {
    return bool_from(has_nan(z));
}

FUNCTION(cmath_isclose, "isclose", "Whether a and b differ by no more than either tolerance.",
         ARG(Complex, a), ARG(Complex, b), KEY_OR(Double, rel_tol, 1e-09), KEY_OR(Double, abs_tol, 0.0)) {
    double distance = a == b ? 0 : has_infinity(a) || has_infinity(b) ? NAN : cabs(a - b);
    return within_tolerance(t, distance, fmax(cabs(a), cabs(b)), rel_tol, abs_tol);
}

static bool fill_cmath(Thread *t, Value module) {
    return add_real_constants(t, module) &&
           module_add_steal(t, module, "infj", complex_new(t, 0, INFINITY)) &&
           module_add_steal(t, module, "nanj", complex_new(t, 0, NAN));
}

MODULE(cmath, .doc = "Mathematical functions of complex numbers.", .fill = fill_cmath,
       .functions = METHODS(COMPLEX_FUNCTIONS(AS_METHOD) & cmath_log_method, &cmath_log10_method,
                            &cmath_phase_method, &cmath_polar_method, &cmath_rect_method,
                            &cmath_isfinite_method, &cmath_isinf_method, &cmath_isnan_method,
                            &cmath_isclose_method));
