"""Writes the tables of the Chinese, Japanese and Korean codecs. Usage: cjk_tables.py OUTPUT.c

They are learnt by trying this Python's own codecs. src/modules/cjk/tables.h describes the result.
"""

import re
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

STATELESS = [
    "big5",
    "big5hkscs",
    "cp932",
    "cp949",
    "cp950",
    "euc_jis_2004",
    "euc_jisx0213",
    "euc_jp",
    "euc_kr",
    "gb18030",
    "gb2312",
    "gbk",
    "johab",
    "shift_jis",
    "shift_jis_2004",
    "shift_jisx0213",
]
# The final bytes of the escapes of each codec's double-byte sets, then of its single-byte sets.
ISO_2022 = {
    "iso2022_jp": ("B@", "J"),
    "iso2022_jp_1": ("BD@", "J"),
    "iso2022_jp_2": ("BDCA@", "JAF"),
    "iso2022_jp_2004": ("BQP", ""),
    "iso2022_jp_3": ("BOP", ""),
    "iso2022_jp_ext": ("BD@", "JI"),
    "iso2022_kr": ("C", ""),
}
FIRST_EXTRA, INVALID_PAIR, LEAD, INVALID = 0xD800, 0xDFFF, 0xFFFE, 0xFFFF
DOUBLE_BYTE = 0x80
CODE_POINTS = [c for c in range(0x30000) if (c >= 0x80 or chr(c) in "\\~") and not 0xD800 <= c < 0xE000]
ISO_OUTPUT = re.compile(rb"\x1b(\$?)[()]?(.)\x0e?(..?)\x0f?(?:\x1b\(B)?")

Cell = str | int  # Text, or one of the marks above.
Plane = dict[int, Cell]


def probe(codec: str, data: bytes) -> Cell:
    try:
        return data.decode(codec)
    except UnicodeDecodeError as error:
        if error.reason.startswith("incomplete"):
            return LEAD
        return INVALID_PAIR if codec in STATELESS and error.end - error.start == 2 else INVALID


def probe_pairs(codec: str, prefix: bytes, leads: Iterable[int], trails: range) -> Plane:
    codes = [lead << 8 | trail for lead in leads for trail in trails]
    cells = ((code, probe(codec, prefix + code.to_bytes(2))) for code in codes)
    return {code: cell for code, cell in cells if cell not in (INVALID, LEAD)}


def stateless_planes(codec: str) -> dict[int, Plane]:
    singles: Plane = {byte: probe(codec, bytes([byte])) for byte in range(256)}
    leads = [byte for byte, cell in singles.items() if cell == LEAD]
    planes = {0: singles | probe_pairs(codec, b"", leads, range(0x30, 0x100))}
    if codec.startswith("euc_j"):
        planes[0x8F] = probe_pairs(codec, b"\x8f", range(0xA1, 0xFF), range(0xA1, 0xFF))
    return planes


def iso_2022_planes(codec: str) -> dict[int, Plane]:
    doubles, singles = ISO_2022[codec]
    graphic = range(0x21, 0x7F)
    planes = {
        mark | DOUBLE_BYTE: probe_pairs(codec, b"\x1b$(%c" % mark, graphic, graphic)
        for mark in doubles.encode()
    }
    for mark in singles.encode():
        prefix = b"\x1b.%c\x1bN" % mark if mark in b"AF" else b"\x1b(%c" % mark
        planes[mark] = {
            byte: probe(codec, prefix + bytes([byte])) for byte in range(256 if mark in b"AF" else 128)
        }
    return planes


def stateless_code(data: bytes) -> int:
    return int.from_bytes(data) if len(data) <= 3 else 0


def iso_2022_code(data: bytes) -> int:
    match = ISO_OUTPUT.fullmatch(data if data.startswith(b"\x1b") else b"\x1b$)C" + data)
    assert match, data
    return (match[2][0] | (DOUBLE_BYTE if match[1] else 0)) << 16 | int.from_bytes(match[3])


@cache
def every_character() -> str:
    return "\n".join(map(chr, CODE_POINTS)) + "\n"


def corrections(
    codec: str, planes: dict[int, Plane], code_of: Callable[[bytes], int]
) -> list[tuple[int, int]]:
    """Where encoding is not the inverse of decoding, in which the first code of a character wins."""
    inverse: dict[int, int] = {}
    for prefix, plane in planes.items():
        for code, cell in sorted(plane.items()):
            if isinstance(cell, str) and len(cell) == 1 and ord(cell) >= 0x80:
                inverse.setdefault(ord(cell), prefix << 16 | code)
    outputs = every_character().encode(codec, "ignore").split(b"\n")
    pairs = zip(CODE_POINTS, outputs, strict=False)
    actual = {c: code_of(data) for c, data in pairs if data and (c >= 0x80 or data[0] != c)}
    return [
        (c, actual.get(c, 0))
        for c in sorted(actual.keys() | inverse.keys())
        if actual.get(c, 0) != inverse.get(c, 0)
    ]


def gb18030_ranges() -> list[tuple[int, int]]:
    """Each run of four-byte codes within the BMP, as its first code point and the number of its first code."""
    ranges: list[tuple[int, int]] = []
    for c in CODE_POINTS:
        data = chr(c).encode("gb18030") if c <= 0xFFFF else b""
        if len(data) == 4:
            number = (((data[0] - 0x81) * 10 + data[1] - 0x30) * 126 + data[2] - 0x81) * 10 + data[3] - 0x30
            if not ranges or c - number != ranges[-1][0] - ranges[-1][1]:
                ranges.append((c, number))
    return ranges


def braces(items: Iterable[object]) -> str:
    return "{" + ",".join(braces(item) if isinstance(item, tuple) else str(item) for item in items) + "}"


class Tables:
    """Rows and planes that are alike are stored once."""

    def __init__(self) -> None:
        self.cells: list[int] = []
        self.row_offsets: dict[tuple[int, ...], int] = {}
        self.planes: dict[str, int] = {}
        self.extras: dict[str, int] = {}
        self.corrections: list[tuple[int, int]] = []

    def pack_cell(self, cell: Cell) -> int:
        if isinstance(cell, int):
            return cell
        if len(cell) == 1 and ord(cell) < LEAD:
            return ord(cell)
        return self.extras.setdefault(cell, FIRST_EXTRA + len(self.extras))

    def add_row(self, plane: Plane, lead: int) -> tuple[int, int, int]:
        trails = [trail for trail in range(256) if lead << 8 | trail in plane]
        if not trails:
            return 0, 0, 0
        row = tuple(
            self.pack_cell(plane.get(lead << 8 | trail, INVALID))
            for trail in range(trails[0], trails[-1] + 1)
        )
        if row not in self.row_offsets:
            self.row_offsets[row] = len(self.cells)
            self.cells += row
        return self.row_offsets[row], trails[0], len(row)

    def add_codec(self, codec: str) -> str:
        is_iso = codec in ISO_2022
        planes = iso_2022_planes(codec) if is_iso else stateless_planes(codec)
        rows = [braces(self.add_row(plane, lead) for lead in range(256)) for plane in planes.values()]
        numbers = [self.planes.setdefault(text, len(self.planes)) for text in rows]
        start = len(self.corrections)
        self.corrections += corrections(codec, planes, iso_2022_code if is_iso else stateless_code)
        return braces(
            [f'"{codec}"', len(planes), tuple(planes), tuple(numbers), start, len(self.corrections)]
        )


def render() -> str:
    tables = Tables()
    codecs = [tables.add_codec(codec) for codec in [*STATELESS, *ISO_2022]]
    assert FIRST_EXTRA + len(tables.extras) <= INVALID_PAIR
    ranges = gb18030_ranges()
    return f"""// Generated by tools/generate/cjk_tables.py.
#include "modules/cjk/tables.h"
const uint16_t cjk_cells[] = {braces(tables.cells)};
const CodeRow cjk_planes[][256] = {braces(tables.planes)};
const uint32_t cjk_extras[][2] = {braces(tuple(map(ord, text)) for text in tables.extras)};
const CodePair cjk_corrections[] = {braces(tables.corrections)};
const CodeTable cjk_tables[] = {braces(codecs)};
const size_t cjk_table_count = {len(codecs)};
const CodePair gb18030_ranges[] = {braces(ranges)};
const size_t gb18030_range_count = {len(ranges)};
"""


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(render())
