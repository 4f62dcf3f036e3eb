// What the files of `math` and `cmath` share.
#pragma once

#include <float.h>
#include <math.h>

#include "modules/module.h"

// ---- integers.c
extern const Method math_factorial_method, math_comb_method, math_perm_method, math_isqrt_method,
    math_gcd_method, math_lcm_method;

// ---- sums.c
extern const Method math_fsum_method, math_prod_method, math_sumprod_method, math_hypot_method,
    math_dist_method;

// ---- gamma.c. At a pole each gives NaN.
double gamma_function(double x);
double log_gamma(double x);

// ---- math.c
static inline Value raise_domain_error(Thread *t) { return raise_value_error(t, "math domain error"); }
static inline Value raise_range_error(Thread *t) { return raise_overflow_error(t, "math range error"); }
bool add_real_constants(Thread *t, Value module);
// The test of `isclose` for two finite numbers, given their distance and the larger magnitude.
Value within_tolerance(Thread *t, double distance, double size, double relative, double absolute);

static ALWAYS_INLINE bool read_real(Thread *t, Value v, double *result) {
    if (is_small_int(v)) {
        *result = (double)small_int_value(v);
        return true;
    }
    *result = small_float_value(v);
    return likely(is_small_float(v)) || number_to_double(t, v, result);
}
