"""Bytes do to ASCII what str does; and what the methods of text and numbers refuse."""

import operator
import sys
import warnings

from harness import raises

TEXT = "  One two\tTWO,,one\r\n-1 "
CALLS = {
    "find rfind index rindex count startswith endswith": [("o",), ("wo", 3), ("e", -9, -1), ("", 2, 4)],
    "split rsplit": [(), (",",), (None, 1), ("wo", 1)],
    "partition rpartition removeprefix removesuffix": [(",",), ("  ",), ("1 ",), ("absent",)],
    "strip lstrip rstrip": [(), (" 1O",)],
    "center ljust rjust": [(30,), (31, "*"), (1,)],
    "replace": [("o", "00"), ("", "-", 3), ("wo", "", 1), ("o", "0")],
    "zfill expandtabs splitlines": [(0,), (40,)],
    "lower upper title capitalize swapcase istitle islower isupper isspace isalnum isdigit isascii": [()],
}


def encoded(value):
    if isinstance(value, (list, tuple)):
        return type(value)(map(encoded, value))
    return value.encode() if isinstance(value, str) else value


def test_methods_agree_with_those_of_str():
    for kind in bytes, bytearray:
        for names, calls in CALLS.items():
            for name in names.split():
                for args in calls:
                    expected = encoded(getattr(TEXT, name)(*args))
                    assert getattr(kind(TEXT.encode()), name)(*encoded(args)) == expected, (name, args)


def test_methods_refuse_text():
    with raises(TypeError, "argument should be integer or bytes-like object, not 'str'"):
        b"a".find("a")
    with raises(ValueError, "subsection not found"):
        b"a".index(b"b")
    with raises(ValueError, "byte must be in range(0, 256)"):
        b"a".count(256)
    with raises(TypeError, "startswith first arg must be bytes or a tuple of bytes, not str"):
        b"a".startswith("a")
    with raises(TypeError, "center() argument 2 must be a byte string of length 1, not str"):
        b"a".center(3, "a")
    with raises(TypeError, "sequence item 0: expected a bytes-like object, str found"):
        b"".join(["a"])
    with raises(TypeError, "can't concat str to bytes"):
        b"a" + "a"
    with raises(TypeError, "byte indices must be integers or slices, not str"):
        b"a"[TEXT]
    with raises(TypeError, "a bytes-like object is required, not 'str'"):
        operator.contains(b"a", "a")
    with raises(ValueError, "empty separator"):
        b"a".split(b"")
    with raises(ValueError, "maketrans arguments must have same length"):
        bytes.maketrans(b"a", b"")
    assert (
        b"ab".endswith((b"a", memoryview(b"b"))),
        b"a" + memoryview(b"b"),
        bytearray(b"a") < memoryview(b"b"),
        operator.contains(b"a", 97),
    ) == (True, b"ab", True, True)


def test_constructors_say_what_is_missing():
    with raises(TypeError, "string argument without an encoding"):
        bytes("a")
    with raises(TypeError, "string argument without an encoding"):
        bytes("a", errors="strict")
    with raises(TypeError, "encoding without a string argument"):
        bytes(1, "ascii")
    with raises(ValueError, "negative count"):
        bytes(-1)
    with raises(ValueError, "bytes must be in range(0, 256)"):
        bytes([256])
    with raises(TypeError, "cannot convert 'float' object to bytes"):
        bytes(1.5)
    with raises(TypeError, "decoding str is not supported"):
        str("a", "ascii")
    with raises(TypeError, "decoding to str: need a bytes-like object, int found"):
        str(1, "ascii")
    with raises(ValueError, "fromhex() arg must contain an even number of hexadecimal digits"):
        bytes.fromhex("a")
    with raises(ValueError, "non-hexadecimal number found in fromhex() arg at position 1"):
        bytes.fromhex("ax")
    with raises(TypeError, "fromhex() argument must be str or bytes-like, not int"):
        bytes.fromhex(1)
    with raises(ValueError, "sep must be length 1."):
        b"a".hex("ab")
    with raises(TypeError, "object of type 'int' has no len()"):
        b"a".hex(1)


def test_a_bytearray_reports_what_it_lacks():
    with raises(IndexError, "pop from empty bytearray"):
        bytearray().pop()
    with raises(IndexError, "pop index out of range"):
        bytearray(1).pop(1)
    with raises(ValueError, "value not found in bytearray"):
        bytearray().remove(1)
    with raises(TypeError, "can't extend bytearray with int"):
        bytearray().extend(1)
    with raises(TypeError, "expected iterable of integers; got: 'str'"):
        bytearray().extend("a")
    with raises(TypeError, "can assign only bytes, buffers, or iterables of ints in range(0, 256)"):
        bytearray(1)[:] = 1


def test_methods_of_str_refuse_other_things():
    with raises(TypeError, "The fill character must be a unicode character, not int"):
        "a".center(3, 1)
    with raises(TypeError, "The fill character must be exactly one character long"):
        "a".center(3, "ab")
    with raises(TypeError, "strip arg must be None or str"):
        "a".strip(1)
    with raises(TypeError, "tuple for startswith must only contain str, not int"):
        "a".startswith((1,))
    with raises(TypeError, "endswith first arg must be str or a tuple of str, not int"):
        "a".endswith(1)
    with raises(TypeError, "'in <string>' requires string as left operand, not int"):
        operator.contains("a", 1)
    with raises(TypeError, "string indices must be integers, not 'str'"):
        "a"[TEXT]
    with raises(TypeError, "sequence item 0: expected str instance, int found"):
        "".join([1])
    with raises(TypeError, "if you give only one argument to maketrans it must be a dict"):
        str.maketrans(1)
    with raises(ValueError, "the first two maketrans arguments must have equal length"):
        str.maketrans("a", "")
    with raises(TypeError, "character mapping must return integer, None or str"):
        "a".translate({97: 1.5})
    with raises(ValueError, "character mapping must be in range(0x110000)"):
        "a".translate({97: -1})
    with raises(OverflowError, "repeated string is too long"):
        "ab" * sys.maxsize
    with raises(OverflowError, "repeated bytes are too long"):
        b"ab" * sys.maxsize


def test_numbers_have_the_methods_of_their_kind():
    assert (
        (5).conjugate(),
        (5).as_integer_ratio(),
        (5).is_integer(),
        (5).imag,
        (5).denominator,
        (2.5).as_integer_ratio(),
        (2.5).hex(),
    ) == (5, (5, 1), True, 0, 1, (5, 2), "0x1.4000000000000p+1")
    assert repr((True & False, True | 2, True ^ True, (1 + 2j).conjugate())) == "(False, 3, False, (1-2j))"
    assert (float.fromhex("-0X1.8p1"), float.fromhex("1p-1075")) == (-3.0, 0.0)
    with raises(OverflowError, "hexadecimal value too large to represent as a float"):
        float.fromhex("1p1024")
    with raises(ValueError, "invalid hexadecimal floating-point string"):
        float.fromhex("x")
    with raises(OverflowError, "cannot convert Infinity to integer ratio"):
        float("inf").as_integer_ratio()
    with raises(TypeError, "pow() 3rd argument not allowed unless all arguments are integers"):
        pow(1.5, 1, 1)
    with raises(ValueError, "complex modulo"):
        pow(1j, 1, 1)
    with raises(OverflowError, "can't convert negative int to unsigned"):
        (-1).to_bytes()
    with raises(OverflowError, "int too big to convert"):
        (256).to_bytes()
    with raises(ValueError, "byteorder must be either 'little' or 'big'"):
        (1).to_bytes(1, "middle")
    with raises(ValueError, "int() base must be >= 2 and <= 36, or 0"):
        int("1", 1)
    with raises(TypeError, "int() can't convert non-string with explicit base"):
        int(1, 10)
    with raises(TypeError, "int() argument must be a string, a bytes-like object or a real number,"):
        int([])
    with raises(ValueError, "invalid literal for int() with base 0: '010'"):
        int("010", 0)
    with raises(ValueError, "invalid literal for int() with base 10: b'\\xff'"):
        int(b"\xff")
    with raises(TypeError, "float() argument must be a string or a real number, not 'list'"):
        float([])
    assert float(b"1_0") == 10.0
    with raises(ValueError, "could not convert string to float: '1__0'"):
        float("1__0")


def test_complex_numbers_are_read_and_formatted():
    assert repr([complex(text) for text in ("j", "(1-j)", " 1_0e1+infj ")]) == "[1j, (1-1j), (100+infj)]"
    with raises(ValueError, "complex() arg is a malformed string"):
        complex("1+")
    with raises(TypeError, "complex() argument must be a string or a number, not list"):
        complex([])
    with raises(TypeError, "complex() argument 'imag' must be a real number, not str"):
        complex(1, "")
    with raises(OverflowError, "absolute value too large"):
        abs(1.7e308 + 1.7e308j)
    assert format(1 + 2j, "^12.1f") == "  1.0+2.0j  "
    with raises(ValueError, "Zero padding is not allowed in complex format specifier"):
        format(1j, "010")
    with raises(ValueError, "'=' alignment flag is not allowed in complex format specifier"):
        format(1j, "=9")
    with raises(ValueError, "Unknown format code 'd' for object of type 'complex'"):
        format(1j, "d")
    with warnings.catch_warnings(action="ignore"):
        assert repr(complex(1j, 1j)) == "(-1+1j)"


def test_format_specs_are_checked():
    with raises(ValueError, "Too many decimal digits in format string"):
        format(1, "9" * 30)
    with raises(ValueError, "Format specifier missing precision"):
        format(1, ".f")
    with raises(ValueError, "Cannot specify both ',' and '_'."):
        format(1, ",_")
    with raises(ValueError, "Cannot specify ',' with 'x'."):
        format(1, ",x")
    with raises(ValueError, "Invalid format specifier 'dd' for object of type 'int'"):
        format(1, "dd")
    with raises(ValueError, "Negative zero coercion (z) not allowed in integer format specifier"):
        format(1, "z")
    with raises(ValueError, "Unknown format code 's' for object of type 'int'"):
        format(1, "s")
    with raises(ValueError, "Sign not allowed in string format specifier"):
        format("", "+")
    with raises(ValueError, "Sign not allowed with integer format specifier 'c'"):
        format(65, "+c")
    with raises(OverflowError, "%c arg not in range(0x110000)"):
        format(-1, "c")
    assert (format(65, "3c"), format(1234, "n"), format(1234, "08,"), format(1, ".0%")) == (
        "  A",
        "1234",
        "0,001,234",
        "100%",
    )
    with raises(ValueError, "Unknown conversion specifier x"):
        str.format("{!x}", 1)
    with raises(ValueError, "expected '}' before end of string"):
        str.format("{0[}", 1)
    with raises(ValueError, "Empty attribute in format string"):
        str.format("{0.}", 1)
    with raises(ValueError, "Only '.' or '[' may follow ']' in format field specifier"):
        str.format("{0[0]x}", [1])
    with raises(ValueError, "cannot switch from manual field specification to automatic field"):
        str.format("{0}{}", 1)
    with raises(ValueError, "Max string recursion exceeded"):
        str.format("{:{:{}}}", 1, 1, 1)
    with raises(ValueError, "Format string contains positional fields"):
        "{}".format_map({})
    with raises(TypeError, "* wants int"):
        operator.mod("%*d", ("", 1))
    with raises(TypeError, "%c requires an int or a unicode character, not a string of length 2"):
        operator.mod("%c", "ab")
    with raises(TypeError, "%c requires an int or a unicode character, not float"):
        operator.mod("%c", 1.5)
    with raises(OverflowError, "%c arg not in range(256)"):
        operator.mod(b"%c", 256)
    with raises(TypeError, "%x format: an integer is required, not float"):
        operator.mod("%x", 1.5)
    with raises(TypeError, "float argument required, not bytes"):
        operator.mod(b"%f", b"")
    with raises(ValueError, "unsupported format character 'y' (0x79) at index 1"):
        operator.mod("%y", 1)
