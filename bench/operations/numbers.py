"""Ints, floats and their text."""

import math

from time_operations import N

i, j, x, y = 12345, 678, 1.5, 2.25
big, other = 7 ** (N * 10), 3 ** (N * 8)
word = 2**64 - 59
digits = "7" * min(N, 4000)

FIXED = [
    "i + j",
    "i * j",
    "i // j",
    "i % j",
    "i << 3",
    "i & j",
    "-i",
    "i ** 2",
    "i + True",
    "word ^ word >> 7",
    "y % x",
    "i < j",
    "x + y",
    "x * y",
    "x / y",
    "x ** y",
    "x < y",
    "i * x",
    "abs(x)",
    "divmod(i, j)",
    "round(x)",
    "round(y, 1)",
    "min(i, j)",
    "max(x, y)",
    "int(x)",
    "float(i)",
    "pow(i, j, 1009)",
    "i.bit_length()",
    "i.to_bytes(4)",
    "hash(x)",
    "str(i)",
    "repr(x / 7)",
    "int('12345')",
    "float('3.14159')",
    "hex(i)",
    "(1 + 2j) * x",
    "math.sqrt(x)",
    "math.sin(x)",
    "math.floor(x)",
    "math.gcd(i, j)",
    "math.hypot(x, y)",
]

SIZED = [
    "big + other",
    "big * other",
    "big // other",
    "big >> 17",
    "int(digits)",
    "math.factorial(N)",
    "sum(range(N))",
]
