"""Writes the tables of src/base/unicode_tables.h from the running CPython's Unicode database.

Usage: unicode_tables.py OUTPUT.c
"""

import ctypes
import itertools
import sys
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

CODE_POINT_COUNT = 0x110000
BLOCK_SIZE = 128
LAST_WORD = 0x8000
NAME_CAPACITY = 128
SYLLABLES = range(0xAC00, 0xD7A4)
VOWEL_AND_TAIL_JAMO = [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]
FORMS: list[Literal["NFC", "NFD", "NFKC", "NFKD"]] = ["NFC", "NFD", "NFKC", "NFKD"]
CASES = [str.lower, str.upper, str.title, str.casefold]

CHARACTERS = list(map(chr, range(CODE_POINT_COUNT)))
CATEGORIES = list(map(unicodedata.category, CHARACTERS))
# The rest have no properties to speak of, which saves asking about a million of them.
INTERESTING = [c for c, category in zip(CHARACTERS, CATEGORIES, strict=True) if category not in ("Cn", "Co")]


def is_case_ignorable(c: str) -> bool:
    """Python shows this property only through the rule for a final sigma."""
    return f"A{c}Σ".lower().endswith("ς") and not f"{c}Σ".lower().endswith("ς")


FLAGS: dict[str, Callable[[str], bool]] = {
    "ALPHA": str.isalpha,
    "DECIMAL": str.isdecimal,
    "DIGIT": str.isdigit,
    "NUMERIC": str.isnumeric,
    "LOWER": str.islower,
    "UPPER": str.isupper,
    "TITLE": lambda c: c.istitle() and not c.isupper(),
    "SPACE": str.isspace,
    "LINE_BREAK": lambda c: c.splitlines() != [c],
    "PRINTABLE": str.isprintable,
    "IDENTIFIER_START": str.isidentifier,
    "IDENTIFIER_PART": lambda c: f"a{c}".isidentifier(),
    "CASE_IGNORABLE": is_case_ignorable,
}


class Pool[T: Hashable](dict[T, int]):
    """Numbers each distinct value in order of appearance."""

    def __missing__(self, value: T) -> int:
        self[value] = len(self)
        return self[value]


def c_string(text: str) -> str:
    return (
        '"' + "".join(chr(b) if chr(b).isalnum() and b < 128 else f"\\{b:03o}" for b in text.encode()) + '"'
    )


def braces(*items: object) -> str:
    return "{" + ",".join(map(str, items)) + "}"


def array(declaration: str, items: Iterable[object]) -> str:
    lines = (",".join(map(str, line)) for line in itertools.batched(items, 32, strict=False))
    return f"const {declaration} = {{\n" + ",\n".join(lines) + "};"


def counted_array(item_type: str, name: str, items: Sequence[object], inner: str = "") -> Iterator[str]:
    yield array(f"{item_type} {name}[]{inner}", items)
    yield f"const size_t {name}_count = {len(items)};"


def two_level_table(name: str, rows: list[int]) -> Iterator[str]:
    blocks = Pool[tuple[int, ...]]()
    yield array(
        f"uint16_t {name}_blocks[]", [blocks[b] for b in itertools.batched(rows, BLOCK_SIZE, strict=True)]
    )
    yield array(f"uint16_t {name}_rows[]", itertools.chain.from_iterable(blocks))


def flag_names(c: str) -> tuple[str, ...]:
    return tuple([name for name, test in FLAGS.items() if test(c)])


def flags_text(names: Iterable[str]) -> str:
    return "|".join(f"UNICODE_{name}" for name in names) or "0"


def traits_tables() -> Iterator[str]:
    special_cases = Pool[tuple[str, ...]]()
    traits = Pool[tuple[tuple[str, ...], int, int, tuple[int, ...]]]()
    rows = [traits[(), -1, 0, (0, 0, 0, 0)]] * CODE_POINT_COUNT
    for c in INTERESTING:
        flags, special_case = flag_names(c), 0
        forms = tuple([convert(c) for convert in CASES])
        if len("".join(forms)) > len(CASES):
            flags, special_case = (*flags, "SPECIAL_CASE"), special_cases[forms]
        deltas = tuple([ord(form[0]) - ord(c) for form in forms])
        rows[ord(c)] = traits[flags, unicodedata.digit(c, -1), special_case, deltas]
    table = list(traits)
    yield from two_level_table("unicode_traits", rows)
    yield array("uint16_t unicode_latin1_flags[256]", (flags_text(table[row][0]) for row in rows[:256]))
    yield array(
        "UnicodeTraits unicode_traits_table[]",
        (
            braces(flags_text(flags), digit, special, braces(*deltas))
            for flags, digit, special, deltas in table
        ),
    )
    yield array(
        "char unicode_special_cases[][CASE_COUNT][10]", (braces(*map(c_string, row)) for row in special_cases)
    )


def read_decompositions() -> dict[str, tuple[str, list[int]]]:
    """The tag and the parts of each code point that has a listed decomposition."""
    result = {}
    for c in INTERESTING:
        if ord(c) not in SYLLABLES and (fields := unicodedata.decomposition(c).split()):
            tag = fields.pop(0) if fields[0].startswith("<") else ""
            result[c] = (tag, [int(field, 16) for field in fields])
    return result


DECOMPOSITIONS = read_decompositions()
COMPOSITIONS = sorted(
    (parts[0], parts[1], ord(c))
    for c, (tag, parts) in DECOMPOSITIONS.items()
    if not tag and unicodedata.normalize("NFC", c) == c
)


def normalization_tables() -> Iterator[str]:
    tags = Pool[str]({"": 0})
    decomposed: list[int] = []
    rows = []
    for c, (tag, parts) in DECOMPOSITIONS.items():
        rows.append(braces(ord(c), len(decomposed), len(parts), tags[tag]))
        decomposed += parts
    yield from counted_array("Decomposition", "unicode_decompositions", rows)
    yield array("uint32_t unicode_decomposed[]", decomposed)
    yield array("char unicode_decomposition_tags[][12]", map(c_string, tags))
    yield from counted_array("Composition", "unicode_compositions", [braces(*row) for row in COMPOSITIONS])
    old_forms = {c: unicodedata.ucd_3_2_0.normalize("NFD", c) for c in DECOMPOSITIONS}
    corrected = [
        braces(ord(c), ord(old))
        for c, old in old_forms.items()
        if old not in (c, unicodedata.normalize("NFD", c))
    ]
    yield from counted_array("uint32_t", "unicode_old_decompositions", corrected, inner="[2]")


def stability_bits() -> list[int]:
    """For each code point, the normal forms whose quick check answers "yes"."""
    bits = [0b1111] * CODE_POINT_COUNT
    joins_backwards = {second for _, second, _ in COMPOSITIONS} | set(VOWEL_AND_TAIL_JAMO)
    for c in {*DECOMPOSITIONS, *map(chr, SYLLABLES), *map(chr, joins_backwards)}:
        may_join = ord(unicodedata.normalize("NFD", c)[0]) in joins_backwards
        bits[ord(c)] = sum(
            1 << i
            for i, form in enumerate(FORMS)
            if unicodedata.normalize(form, c) == c and not (may_join and form.endswith("C"))
        )
    return bits


def record_rows(database: Any, records: Pool[tuple[Any, ...]], stability: list[int]) -> list[int]:
    columns = [
        map(database.category, CHARACTERS),
        map(database.bidirectional, CHARACTERS),
        map(database.east_asian_width, CHARACTERS),
        map(database.combining, CHARACTERS),
        map(database.mirrored, CHARACTERS),
        map(database.decimal, CHARACTERS, itertools.repeat(-1)),
        iter(stability),
        map(database.numeric, CHARACTERS, itertools.repeat(None)),
    ]
    return list(map(records.__getitem__, zip(*columns, strict=True)))


def record_tables() -> Iterator[str]:
    records = Pool[tuple[Any, ...]]()
    stability = stability_bits()
    yield from two_level_table("unicode_record", record_rows(unicodedata, records, stability))
    yield from two_level_table("unicode_old_record", record_rows(unicodedata.ucd_3_2_0, records, stability))
    yield array(
        "UnicodeRecord unicode_record_table[]",
        (braces(*map(c_string, row[:3]), *row[3:7], int(row[7] is not None), row[7] or 0) for row in records),
    )


def alias_names() -> list[str]:
    """The names of aliases and named sequences, which CPython lists only to C, under private code points."""
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    functions = get_pointer(vars(unicodedata)["_ucnhash_CAPI"], b"unicodedata._ucnhash_CAPI")
    signature = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_uint32, ctypes.c_char_p, ctypes.c_int, ctypes.c_int)
    get_name = ctypes.cast(functions, ctypes.POINTER(signature)).contents
    name = ctypes.create_string_buffer(NAME_CAPACITY)
    return [name.value.decode() for code in range(0xF0000, 0xF1000) if get_name(code, name, len(name) - 1, 1)]


def name_tables() -> Iterator[str]:
    listed: dict[int, str] = {}
    numbered: list[tuple[int, int, str]] = []
    for code in map(ord, INTERESTING):
        name = unicodedata.name(chr(code), "")
        prefix = name.removesuffix(f"{code:04X}")
        if prefix != name and prefix.endswith("-"):
            first = numbered.pop()[0] if numbered and numbered[-1][1:] == (code - 1, prefix) else code
            numbered.append((first, code, prefix))
        elif name and code not in SYLLABLES:
            listed[code] = name
    aliases = alias_names()
    listed.update(enumerate(aliases, CODE_POINT_COUNT))
    names = list(listed.values())

    words = Pool[str]()
    name_words: list[int] = []
    starts = []
    for name in names:
        starts.append(len(name_words))
        name_words += [words[word] for word in name.split(" ")]
        name_words[-1] |= LAST_WORD
    if len(words) > LAST_WORD or max(map(len, names)) >= NAME_CAPACITY or not aliases:
        sys.exit("the Unicode names do not fit the layout of src/base/unicode_tables.h")

    yield f"const char unicode_word_text[] = {c_string(''.join(words))};"
    yield array("uint32_t unicode_word_starts[]", itertools.accumulate(map(len, words), initial=0))
    yield array("uint16_t unicode_name_words[]", name_words)
    yield from counted_array("uint32_t", "unicode_name_code_points", list(listed))
    yield array("uint32_t unicode_name_starts[]", starts)
    in_order = sorted(range(len(names)), key=names.__getitem__)
    yield array("uint16_t unicode_names_in_order[]", in_order)
    yield array("char unicode_alias_texts[][16]", (c_string(unicodedata.lookup(name)) for name in aliases))
    ranges = [braces(first, last, c_string(prefix)) for first, last, prefix in numbered]
    yield from counted_array("NumberedNames", "unicode_numbered_names", ranges)


def main() -> None:
    parts = [
        "// Generated by tools/generate/unicode_tables.py.",
        '#include "base/unicode_tables.h"',
        f'const char unicode_version_text[] = "{unicodedata.unidata_version}";',
        *traits_tables(),
        *normalization_tables(),
        *record_tables(),
        *name_tables(),
    ]
    Path(sys.argv[1]).write_text("\n".join(parts) + "\n")


if __name__ == "__main__":
    main()
