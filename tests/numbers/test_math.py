"""math, cmath, random and the native part of statistics."""

import cmath
import math
import random
import statistics
from fractions import Fraction

from harness import raises


def test_domain_errors_say_what_was_expected():
    for function, argument, message in [
        (math.sqrt, -1, "expected a nonnegative input, got -1.0"),
        (math.log, 0.0, "expected a positive input, got 0.0"),
        (math.log2, -(10**400), "expected a positive input"),
        (math.atanh, 1, "expected a number between -1 and 1, got 1.0"),
        (math.sin, math.inf, "expected a finite input, got inf"),
        (math.gamma, -2, "expected a noninteger or positive integer, got -2.0"),
    ]:
        with raises(ValueError) as caught:
            function(argument)
        assert str(caught.value) == message
    with raises(OverflowError, "math range error"):
        math.exp(1000)


def test_logarithms_take_ints_beyond_floats():
    assert math.log2(2**5000) == 5000
    assert math.isclose(math.log(7**1000, 7), 1000)


def test_rounding_to_ints():
    assert [math.floor(x) for x in (-0.5, 0.5, -3.0, 1e20)] == [-1, 0, -3, 10**20]
    assert [math.ceil(x) for x in (-0.5, 0.5, 2**51 + 0.5)] == [0, 1, 2**51 + 1]
    assert math.trunc(Fraction(-7, 2)) == -3


def test_sums_are_correctly_rounded():
    source = random.Random(1)
    for _ in range(50):
        xs = [source.gauss() * 2.0 ** source.randrange(-60, 60) for _ in range(20)]
        assert math.fsum(xs) == float(sum(map(Fraction, xs)))
        assert math.sumprod(xs, xs) == float(sum(Fraction(x) ** 2 for x in xs))
    assert math.fsum([1e16, 1.0, 1e-16]) == 1e16 + 2
    with raises(OverflowError, "intermediate overflow"):
        math.fsum([1e308, 1e308])


def test_norms_neither_overflow_nor_vanish():
    for scale in (1.0, 2.0**1000, 2.0**-1070):
        assert math.hypot(3 * scale, 4 * scale) == math.dist((0, 0), (3 * scale, 4 * scale)) == 5 * scale
    assert math.hypot(math.nan, math.inf) == math.inf


def test_counting_agrees_with_factorials():
    for n in (0, 20, 21, 67, 300, 700):
        assert math.factorial(n) == math.prod(range(1, n + 1))
        for k in (0, n // 3, n // 2, n):
            assert math.perm(n, k) == math.factorial(n) // math.factorial(n - k)
            assert math.comb(n, k) == math.perm(n, k) // math.factorial(k)
    assert math.comb(2**70, 2) == 2**69 * (2**70 - 1)


def test_roots_and_divisors():
    for root in (1, 2**26 + 1, 2**31, 3**200):
        assert (math.isqrt(root**2), math.isqrt(root**2 - 1)) == (root, root - 1)
    assert (math.gcd(), math.gcd(-4), math.gcd(6**50, 10**50), math.lcm(4, -6, 10)) == (0, 4, 2**50, 60)


def test_nextafter_steps_across_zero():
    assert math.nextafter(5e-324, -1, steps=3) == -1e-323
    assert math.nextafter(1, 2, steps=10**30) == 2


def test_gamma_has_pythons_last_digits():
    assert [math.gamma(x) for x in (0.5, 6, -2.5, 150.25)] == [
        1.7724538509055159,
        120.0,
        -0.9453087204829417,
        1.3321507761951633e261,
    ]
    assert [math.lgamma(x) for x in (3, 0.1, -7.5)] == [
        0.693147180559945,
        2.2527126517342055,
        -8.404537371451598,
    ]


def test_complex_functions_invert_each_other():
    z = 0.3 - 0.4j
    for name in ("sin", "cos", "tan", "sinh", "tanh"):
        assert cmath.isclose(getattr(cmath, name)(getattr(cmath, "a" + name)(z)), z)
    assert cmath.isclose(cmath.exp(cmath.log(z)), cmath.rect(*cmath.polar(z)))


def test_the_sign_of_zero_picks_a_side_of_the_cut():
    assert (cmath.sqrt(complex(-4, 0.0)), cmath.sqrt(complex(-4, -0.0))) == (2j, -2j)
    with raises(ValueError, "math domain error"):
        cmath.atanh(1)
    with raises(OverflowError, "math range error"):
        cmath.exp(1000)
    assert repr(cmath.tanh(complex(math.inf, -math.inf))) == "(1+0j)"


def test_seeds_give_the_standard_sequences():
    assert random.Random(42).random() == 0.6394267984578837
    assert [random.Random(seed).getrandbits(70) for seed in (0, -(2**80), "text", 1.5)] == [
        892550237140533643213,
        136888981527846563879,
        1169476082618499079630,
        310329124653222617900,
    ]


def test_a_generator_resumes_from_its_state():
    source = random.Random(3)
    state = source.getstate()
    first = [source.random() for _ in range(700)]
    source.setstate(state)
    assert [source.random() for _ in range(700)] == first


def test_normal_quantiles_invert_the_distribution():
    normal = statistics.NormalDist(3, 2)
    for p in (1e-15, 0.01, 0.4, 0.99):
        assert math.isclose(normal.cdf(normal.inv_cdf(p)), p)
