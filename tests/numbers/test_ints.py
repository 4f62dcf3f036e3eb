"""int, bool and range, above all at the edges between immediate, one-limb and longer numbers."""

import operator
import pickle
import random
import sys

from harness import raises

EDGES = [
    sign * (2**bits + step)
    for bits in (0, 31, 53, 61, 62, 63, 64, 128)
    for step in (-1, 0, 1)
    for sign in (1, -1)
]


def samples(count, bits):
    source = random.Random(bits)
    return [source.getrandbits(source.randrange(1, bits)) * source.choice((1, -1)) for _ in range(count)]


def test_division_and_multiplication_undo_each_other():
    numbers = EDGES + samples(20, 900)
    for a in numbers:
        for b in filter(None, numbers):
            quotient, rest = divmod(a, b)
            assert (quotient, rest) == (a // b, a % b)
            assert quotient * b + rest == a
            assert 0 <= rest < b or b < rest <= 0


def test_bitwise_operators_act_on_twos_complement():
    numbers = EDGES + samples(10, 300)
    for a in numbers:
        assert ~a == -a - 1
        for b in numbers:
            assert (a & b) + (a | b) == a + b
            assert a ^ b == (a | b) - (a & b)


def test_shifts_multiply_and_floor_divide():
    for a in EDGES:
        for count in (0, 1, 2, 61, 62, 63, 64, 65, 200):
            assert a << count == a * 2**count
            assert a >> count == a // 2**count
    assert -1 >> 10**30 == -1
    with raises(ValueError, "negative shift count"):
        operator.lshift(1, -1)


def test_text_and_bytes_round_trip():
    for a in EDGES + samples(40, 9000):
        assert int(str(a)) == int(hex(a), 16) == int(bin(a), 0) == int(oct(a), 8) == a
        for order in ("big", "little"):
            assert (
                int.from_bytes(a.to_bytes(a.bit_length() // 8 + 1, order, signed=True), order, signed=True)
                == a
            )


def test_hash_is_the_value_modulo_a_prime():
    for a in EDGES + samples(20, 400):
        expected = abs(a) % sys.hash_info.modulus * (-1 if a < 0 else 1)
        assert hash(a) == (-2 if expected == -1 else expected)


def test_true_division_rounds_once():
    assert (2**53 + 1) / 1 == 2.0**53
    assert (2**54 + 3) / 2 == 2.0**53 + 2
    assert 10**400 / 10**399 == 10.0
    assert 1 / 2**1074 == 5e-324
    with raises(OverflowError, "too large for a float"):
        operator.truediv(10**400, 3)


def test_comparison_with_floats_is_exact():
    assert 2**53 + 1 > float(2**53)
    assert 2**62 - 1 != float(2**62 - 1)
    assert -(10**400) < -1e308 < 10**400 < float("inf")


def test_modular_powers_and_inverses():
    prime = 2**127 - 1
    for a in filter(None, samples(10, 120)):
        assert pow(a, prime - 1, prime) == 1
        assert pow(a, -1, prime) * a % prime == 1
    assert pow(3, 5, -7) == -2
    with raises(ValueError, "not invertible"):
        pow(6, -1, 9)


def test_three_argument_pow_tries_the_reflected_method():
    class Exponent:
        def __rpow__(self, base, modulus=None):
            return base, modulus

    assert pow(2, Exponent(), 5) == (2, 5)


def test_int_ignores_trunc():
    class Truncates:
        def __trunc__(self):
            return 3

    with raises(TypeError, "not 'Truncates'"):
        int(Truncates())


def test_every_division_by_zero_has_one_message():
    for divide in (operator.truediv, operator.floordiv, operator.mod, divmod):
        for number in (1, 10**30, 1.5):
            with raises(ZeroDivisionError) as caught:
                divide(number, 0)
            assert str(caught.value) == "division by zero"


def test_long_text_is_refused():
    with raises(ValueError, "Exceeds the limit (4300 digits)"):
        int("1" * 5000)
    with raises(ValueError, "Exceeds the limit (4300 digits)"):
        str(10**5000)


def test_round_goes_to_even():
    assert [round(n, -1) for n in (5, 15, 25, -25)] == [0, 20, 20, -20]


def test_ranges_of_any_size_slice_and_search():
    numbers = range(-(10**30), 10**30, 7)
    assert numbers[10**20] == -(10**30) + 7 * 10**20
    assert numbers.index(numbers[-3]) == numbers.index(numbers[-1]) - 2
    assert list(range(10)[8:1:-3]) == [8, 5, 2]


def test_range_iterators_pickle_where_they_are():
    for start in (0, 2**62 - 2, 2**70):
        items = iter(range(start, start + 4))
        next(items)
        assert list(pickle.loads(pickle.dumps(items))) == [start + 1, start + 2, start + 3]
