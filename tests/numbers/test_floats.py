"""float and complex."""

import math
import random
import struct
from fractions import Fraction

from harness import raises


def doubles(count):
    source = random.Random(5)
    numbers = struct.unpack(f"{count}d", source.randbytes(8 * count))
    return [x for x in numbers if math.isfinite(x)] + [source.uniform(-1e3, 1e3) for _ in range(count)]


def test_repr_is_the_shortest_text_that_reads_back():
    for x in doubles(400):
        assert float(repr(x)) == x == float.fromhex(x.hex())
        digits = len(repr(abs(x)).partition("e")[0].replace(".", "").strip("0"))
        assert digits == 1 or float(f"{x:.{digits - 2}e}") != x
    assert [repr(x) for x in (1e16, 1e15, 1e-4, 1e-5, 5e-324)] == [
        "1e+16",
        "1000000000000000.0",
        "0.0001",
        "1e-05",
        "5e-324",
    ]


def test_fixed_formats_and_round_are_exact():
    for x in doubles(100):
        for places in (0, 2, 9):
            exact = round(Fraction(x), places)
            assert Fraction(f"{x:.{places}f}") == exact
            assert round(x, places) == float(exact)


def test_parsing_breaks_ties_by_every_digit():
    assert float("9007199254740993") == 2.0**53
    assert float("9007199254740993." + "0" * 500 + "1") == 2.0**53 + 2
    assert float(" 1_0.5\n") == 10.5
    for text in ("1__0", "_1", "1e", "0x1", ""):
        with raises(ValueError, "could not convert string to float"):
            float(text)


def test_equal_numbers_hash_alike():
    for x in doubles(100):
        assert hash(x) == hash(Fraction(x)) == hash(complex(x))


def test_floor_division_keeps_the_divisors_sign():
    assert divmod(-7.5, 2.0) == (-4.0, 0.5)
    assert repr(4.0 % -2.0) == "-0.0"
    assert -1.0 % math.inf == math.inf


def test_from_number_takes_no_text():
    assert float.from_number(Fraction(1, 4)) == 0.25
    assert complex.from_number(2) == 2 + 0j
    for kind in (float, complex):
        with raises(TypeError):
            kind.from_number("1")


def test_a_real_operand_has_no_imaginary_part():
    assert repr(complex(1, -0.0) + 1.0) == "(2-0j)"
    assert repr(complex(math.inf, 1) * 2) == "(inf+2j)"
    assert repr(2.0 - complex(1, 0.0)) == "(1-0j)"


def test_complex_powers():
    assert (1 + 1j) ** 4 == -4
    assert isinstance((-8.0) ** (1 / 3), complex)
    with raises(ZeroDivisionError, "zero to a negative or complex power"):
        pow(0j, -1)
    with raises(ZeroDivisionError):
        pow(-1.0, complex(math.inf, 1))


def test_fractional_digits_can_be_grouped():
    assert f"{1234.56789:_.5_f}" == "1_234.567_89"
