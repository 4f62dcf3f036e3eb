"""Writes the table that src/base/number_text/powers.h declares."""

import sys
from fractions import Fraction
from pathlib import Path

SMALLEST, LARGEST = -342, 324


def leading_bits(exponent: int) -> int:
    """The first 128 bits of 10**exponent, rounded down."""
    scaled = int(Fraction(10) ** exponent * 2**2000)
    return scaled >> (scaled.bit_length() - 128)


def main() -> None:
    lines = ['#include "base/number_text/powers.h"', "", "const WidePower wide_powers_of_ten[] = {"]
    for exponent in range(SMALLEST, LARGEST + 1):
        high, low = divmod(leading_bits(exponent), 2**64)
        lines.append(f"    {{{high:#x}, {low:#x}}},")
    lines.append("};\n")
    Path(sys.argv[1]).write_text("\n".join(lines))


if __name__ == "__main__":
    main()
