// The gamma function and its logarithm, by Lanczos's approximation with 13 terms.
//
// libm has both, but its last digits differ from those that Python gives on every platform, and seeded
// programs such as `random.binomialvariate` depend on them. The coefficients are Boost.Math's lanczos13m53.
#include "modules/math/math.h"

enum { TERMS = 13, LARGEST_EXACT_FACTORIAL = 22 };
static const double LANCZOS_G = 6.024680040776729583740234375, LOG_PI = 1.144729885849400174143427351353;

static const double numerator[TERMS] = {
    23531376880.41075968857200767445163675473, 42919803642.64909876895789904700198885093,
    35711959237.35566804944018545154716670596, 17921034426.03720969991975575445893111267,
    6039542586.35202800506429164430729792107,  1439720407.311721673663223072794912393972,
    248874557.8620541565114603864132294232163, 31426415.58540019438061423162831820536287,
    2876370.628935372441225409051620849613599, 186056.2653952234950402949897160456992822,
    8071.672002365816210638002902272250613822, 210.8242777515793458725097339207133627117,
    2.506628274631000270164908177133837338626};
static const double denominator[TERMS] = {
    0, 39916800, 120543840, 150917976, 105258076, 45995730, 13339535, 2637558, 357423, 32670, 1925, 66, 1};

// For large x it works in powers of 1 / x, which cannot overflow.
static double lanczos_sum(double x) {
    double above = 0, below = 0;
    for (int i = 0; i < TERMS; i++) {
        above = x < 5 ? above * x + numerator[TERMS - 1 - i] : above / x + numerator[i];
        below = x < 5 ? below * x + denominator[TERMS - 1 - i] : below / x + denominator[i];
    }
    return above / below;
}

// sin(pi * x) for x > 0, reduced exactly to the nearest quarter turn.
static double sine_of_half_turns(double x) {
    double turn = fmod(x, 2);
    int quarter = (int)round(2 * turn);
    double rest = M_PI * (turn - quarter / 2.0);
    double size = quarter % 2 ? cos(rest) : sin(rest);
    return quarter == 2 || quarter == 3 ? -size : size;
}

static bool is_pole(double x) { return x <= 0 && x == floor(x); }

double gamma_function(double x) {
    if (is_pole(x)) return NAN;
    if (!isfinite(x)) return x;
    if (x == floor(x) && x <= LARGEST_EXACT_FACTORIAL + 1) {
        double product = 1;
        for (int i = 2; i < (int)x; i++) product *= i;
        return product;
    }
    double size = fabs(x), offset = LANCZOS_G - 0.5;
    if (size < 1e-20) return 1 / x;
    if (size > 200) return x < 0 ? -0.0 / sine_of_half_turns(size) : INFINITY;

    double y = size + offset;
    double lost = size > offset ? (y - size) - offset : (y - offset) - size;  // In rounding y.
    double correction = lost * LANCZOS_G / y;
    // The power would overflow before the result does, so a large one is applied in two halves.
    int halves = size < 140 ? 1 : 2;
    double power = pow(y, halves == 1 ? size - 0.5 : size / 2 - 0.25);
    double result = x < 0 ? -M_PI / sine_of_half_turns(size) / size * exp(y) / lanczos_sum(size)
                          : lanczos_sum(size) / exp(y);
    result += (x < 0 ? -correction : correction) * result;
    while (halves-- > 0) result = x < 0 ? result / power : result * power;
    return result;
}

double log_gamma(double x) {
    double size = fabs(x);
    if (!isfinite(x)) return size;
    if (is_pole(x)) return NAN;
    if (x == 1 || x == 2) return 0;
    if (size < 1e-20) return -log(size);
    double result = log(lanczos_sum(size)) - LANCZOS_G + (size - 0.5) * (log(size + LANCZOS_G - 0.5) - 1);
    return x > 0 ? result : LOG_PI - log(fabs(sine_of_half_turns(size))) - log(size) - result;
}
