"""Arithmetic that takes a short cut while its operands fit machine words."""

import math
from fractions import Fraction


def test_the_rest_of_a_float_division_is_exact():
    sizes = [
        5e-324,
        2.3e-308,
        1e-292,
        3e-292,
        0.1,
        1.0,
        3.0,
        360.0,
        12345.678,
        2.0**63,
        2.0**64,
        1e22,
        1.7e308,
    ]
    for a in sizes:
        for b in sizes:
            rest = float(Fraction(a) % Fraction(b))
            assert a % b == rest and -a % -b == -rest
            assert -a % b == (b - rest if rest else 0)
    assert [repr(x) for x in (6.0 % -3, -6.0 % 3, -0.0 % 2, 1.5 % math.inf)] == ["-0.0", "0.0", "0.0", "1.5"]
    assert math.isnan(math.inf % 2) and math.isnan(1.0 % math.nan) and divmod(-7.5, 2.0) == (-4.0, 0.5)


def test_bit_operations_agree_with_arithmetic_around_one_and_two_words():
    edges = [2**bits + step for bits in [0, 61, 62, 63, 64, 127, 128] for step in [-1, 0, 1]]
    for a in edges:
        for count in [0, 1, 2, 62, 63, 64, 65]:
            assert a << count == a * 2**count and a >> count == a // 2**count
            assert -a << count == -a * 2**count and -a >> count == -a // 2**count
        for b in edges:
            shared = sum(2**bit for bit in range(130) if a // 2**bit % 2 and b // 2**bit % 2)
            assert (a & b, a | b, a ^ b) == (shared, a + b - shared, a + b - 2 * shared)
            assert {a ^ b ^ a: 1}[b]


def test_sums_and_quotients_cross_the_edges_of_words():
    class Subclass(int):
        pass

    edges = [
        sign * (2**bits + step) for bits in [0, 62, 63, 64, 127, 128] for step in [-1, 0] for sign in [1, -1]
    ]
    for a in [*edges, True, Subclass(-5), Subclass(2**64 - 1)]:
        for b in [*edges, False, Subclass(0)]:
            assert type(a + b) is int and (a + b) * 2**200 == a * 2**200 + b * 2**200
            assert (a - b) * 2**200 == a * 2**200 - b * 2**200
            assert not b or (a // b, a % b * 2**200) == divmod(a * 2**200, b * 2**200)


def test_bytes_of_every_length_become_ints():
    for size in range(1, 26):
        data = bytes(range(255, 255 - size, -1))
        value = sum(byte * 256**i for i, byte in enumerate(data))
        assert int.from_bytes(data, "little") == int.from_bytes(data[::-1]) == value
        assert int.from_bytes(data, "little", signed=True) == value - 256**size
