"""Ordinary work of many kinds, from which the C compiler learns what in the runtime is hot (cmake/tuning.cmake).

It shares no code with the benchmarks, so that they stay a fair measure.
"""

import argparse
import array
import ast
import asyncio
import base64
import bisect
import collections
import copy
import csv
import dataclasses
import datetime
import decimal
import difflib
import enum
import fractions
import functools
import heapq
import inspect
import io
import itertools
import json
import logging
import math
import operator
import pathlib
import pickle
import pprint
import random
import re
import statistics
import struct
import tempfile
import textwrap
import tokenize
import tomllib
import types
import typing
import unicodedata
import urllib.parse
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress

SOURCE = inspect.getsource(argparse)[:40_000].rpartition("\nclass ")[0]
WORDS = re.findall(r"[A-Za-z]+", SOURCE)
RANDOM = random.Random(1)


class Size(enum.IntEnum):
    SHORT = 0
    LONG = 1


@dataclasses.dataclass(order=True)
class Entry:
    word: str
    count: int
    weight: float = 0.0

    @property
    def size(self) -> Size:
        return Size(len(self.word) > 5)

    def __add__(self, other: Entry) -> Entry:
        return Entry(self.word, self.count + other.count, weight=self.weight + other.weight)


class Place(typing.NamedTuple):
    line: int
    column: int


class Index:
    """Where each word occurs. It has most kinds of special method."""

    __slots__ = ("__weakref__", "depth", "places")
    searches = 0

    def __init__(self, **places: list[Place]) -> None:
        self.places = places
        self.depth = 0

    @classmethod
    def of(cls, *lines: str) -> typing.Self:
        index = cls()
        for number, line in enumerate(lines):
            for word in line.split():
                index[word] = Place(number, line.index(word))
        return index

    def __setitem__(self, word: str, place: Place) -> None:
        self.places.setdefault(word, []).append(place)

    def __getitem__(self, word: str) -> list[Place]:
        Index.searches += 1
        return self.places[word]

    def __contains__(self, word: str) -> bool:
        return word in self.places

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[str]:
        yield from self.places

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Index) and self.places == other.places

    def __hash__(self) -> int:
        return hash(frozenset(self.places))

    def __call__(self, word: str, *, most: int = 1) -> list[Place]:
        return self.places.get(word, [])[:most]

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *error: object) -> None:
        self.depth -= 1


def entries() -> Iterator[Entry]:
    for word, count in collections.Counter(WORDS).items():
        yield Entry(word, count, math.log(count + 1) * math.sqrt(len(word)))


def work_on_source() -> None:
    tree = ast.parse(SOURCE)
    compile(ast.unparse(copy.deepcopy(tree)), "<training>", "exec")
    tokenize.untokenize(tokenize.generate_tokens(io.StringIO(SOURCE).readline))
    lines = SOURCE.splitlines()
    list(difflib.unified_diff(lines, [line.replace("self", "é") for line in lines]))
    textwrap.fill(SOURCE, 60)


def work_on_text() -> None:
    for line in (SOURCE + SOURCE.replace("e", "é")).splitlines():
        head, _, tail = line.strip().lower().partition(" ")
        text = f"{head:>12}|{len(tail):04d}|{len(line) / 7:.2f}|{tail!r}" + "{}:{}".format(
            *divmod(len(line), 9)
        )
        text += "-".join(text.split()[::-1]).upper().encode().decode()[1:-1]
        if (
            text.startswith("x")
            or text.endswith(")")
            or "self" in text
            or text[0].isdigit()
            or text.find("=") > 20
        ):
            re.sub(r"(\w+)\s*=\s*(\d+|'[^']*')", r"\2=\1", line)
        re.match(r"\s*(?:def|class) (?P<name>\w+)\((.*?)\)", line)
        urllib.parse.unquote(urllib.parse.quote(line))


def work_on_scripts() -> None:
    """Text that is not ASCII, and its bytes."""
    marks = str.maketrans({"(": "（", "_": None})
    for line in SOURCE.splitlines()[:400]:
        for text, encoding in [
            (line, "ascii"),
            (line.replace("a", "à"), "latin-1"),
            (line.replace("t", "文"), "utf-16"),
        ]:
            data = text.encode(encoding)
            words = data.decode(encoding).title().translate(marks).rstrip(":,").split(" ")
            longest = max(words, key=len)
            unicodedata.normalize(
                "NFC", f"{longest.center(12, '-')} {text.count(longest[:1])} {text.rfind('文'):+}"
            )
            sum(ord(letter) for letter in longest if letter.isalnum() or letter.isspace())
            ("%5s %d %.1f" % (longest.removesuffix("s").ljust(3), len(data), len(text) / 3)).zfill(30)  # noqa: UP031
            packet = bytearray(len(data).to_bytes(2)) + data[2:] + b"\n" * 2
            packet[0] ^= packet[-1]
            packet.append(sum(packet) % 256)
            view = memoryview(packet)[1:]
            if int.from_bytes(view[:2], "little") % 3 or data.find(b"self") > view[0]:
                bytes.fromhex(b",".join(data.strip().split()).replace(b"e", b"E").hex())
                base64.b64decode(base64.b64encode(view))


@contextmanager
def searching(index: Index) -> Iterator[Index]:
    with index:
        yield index


def work_on_objects() -> None:
    lines = SOURCE.splitlines()
    for start in range(0, len(lines), 4):
        index, other = Index.of(*lines[start : start + 4]), Index.of(*lines[start + 1 : start + 5])
        notes = types.SimpleNamespace(owner=weakref.ref(index), twin=index == other or other in {index})
        first_two = functools.partial(index, most=2)
        with searching(index):
            for word in other:
                try:
                    found = index[word] if index else first_two(word)
                except KeyError as error:
                    setattr(notes, word[:1], repr(error))
                    continue
                match found:
                    case [Place(line=0, column=column), *_] if word in other:
                        notes.last = getattr(notes, "last", 0) + column
                    case [*_, (line, _)] if callable(index) and type(line) is int:
                        vars(notes).update(**{word: first_two(word)})
        with suppress(AttributeError):
            del notes.last


def work_on_sets() -> None:
    seen: set[int] = set()
    recent: collections.OrderedDict[str, int] = collections.OrderedDict()
    for line in SOURCE.splitlines():
        words = line.split()
        sizes = [len(word) for word in words] + [0] * 2
        kinds, (first, *rest) = set(sizes), sizes
        if not kinds <= seen:
            seen |= (kinds - seen) | (kinds & {first})
        seen.discard(first)
        by_word = dict.fromkeys(words, 0) | {
            word: size for word, size in zip(words, rest, strict=False) if size
        }
        for word, size in by_word.copy().items():
            recent[word] = by_word.pop(word) + sum(kind for kind in kinds if kind < size)
            recent.move_to_end(next(iter(recent)))
        sizes.extend(itertools.islice(itertools.chain(rest, itertools.accumulate(reversed(rest))), 9))
        sizes.insert(sizes.count(0), min(first, max(sizes)))
        sizes.reverse()
        if tuple(sizes[::2]) < (first, 1) or sizes == rest or all(filter(None, rest)):
            array.array("d", sorted(sizes, reverse=True)).tolist()
        list(itertools.product(range(first % 3), [key for key, _ in itertools.groupby(rest)]))


def work_on_containers() -> None:
    groups: dict[tuple[int, str], list[str]] = collections.defaultdict(list)
    recent: collections.deque[str] = collections.deque(maxlen=9)
    heap: list[tuple[float, int]] = []
    ordered: list[int] = []
    for index, (word, following) in enumerate(itertools.pairwise(WORDS * 3)):
        groups[len(word), following[0]].append(word)
        recent.append(word)
        heapq.heappush(heap, (RANDOM.random(), index))
        bisect.insort(ordered, RANDOM.randrange(1000))
        places = dict(zip(recent, range(9), strict=False))
        if set(places) & {following, word[:2]} and max(places.values()) > min(map(len, recent)):
            heapq.heappop(heap)
            ordered.pop()
        with suppress(KeyError):
            del places[following]
    for key, members in sorted(groups.items()):
        members.sort(key=str.lower)
        any(isinstance(part, str) and hasattr(part, "x") for part in (*key, *members[:3]))


def work_on_numbers() -> None:
    ranked = sorted(entries(), key=operator.attrgetter("size", "weight"))
    functools.reduce(operator.add, sorted(ranked))
    statistics.stdev(entry.weight for entry in ranked)
    sum(fractions.Fraction(1, entry.count + index) for index, entry in enumerate(ranked))
    sum((decimal.Decimal(entry.count) / 7).quantize(decimal.Decimal("0.01")) for entry in ranked)
    square = functools.lru_cache(64)(lambda n: n * n)
    state = 1
    for n in range(20_000):
        state = (state * 6364136223846793005 + square(n % 99) ^ state >> 33) & (1 << 80) - 1
        if n % 8 == 0:
            (
                pow(math.gcd(n, 360), n.bit_length(), 97)
                + math.floor(math.hypot(n, math.sin(n)) ** 0.5)
                + len(hex(n))
            )
        struct.unpack("<Id", struct.pack("<Id", state % 1000, round(abs(float(str(n)) - int(str(n % 7))), 1)))


def work_on_formats() -> None:
    start = datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)
    rows = [
        dataclasses.asdict(entry) | {"at": str(start + datetime.timedelta(entry.count))}
        for entry in entries()
    ]
    for days in range(300):
        later = (start + datetime.timedelta(days=days)).replace(minute=days % 60)
        max(datetime.datetime.fromisoformat(later.isoformat()) - start, datetime.timedelta(later.weekday()))
    for _ in range(5):
        pickle.loads(pickle.dumps(json.loads(json.dumps(rows))))
    pprint.pformat(rows)
    tomllib.loads("".join(f"[[row]]\nword = '{row['word']}'\nat = {row['at']}\n" for row in rows))
    with tempfile.TemporaryDirectory() as folder, pathlib.Path(folder, "rows").open("w+", newline="") as file:
        csv.DictWriter(file, rows[0]).writerows(rows * 3)
        file.seek(0)
        logger = logging.getLogger(folder)
        logger.addHandler(logging.StreamHandler(io.StringIO()))
        for row in csv.reader(file):
            logger.warning("%s is used %d times", row[0], int(row[1]))


async def work_in_tasks() -> None:
    queue: asyncio.Queue[str] = asyncio.Queue(4)

    async def pass_on(word: str) -> str:
        await queue.put(word)
        await asyncio.sleep(0)
        return await queue.get()

    await asyncio.gather(*map(pass_on, WORDS[:1500]))


for _ in range(3):
    work_on_source()
    work_on_text()
    work_on_scripts()
    work_on_objects()
    work_on_sets()
    work_on_containers()
    work_on_numbers()
    work_on_formats()
    asyncio.run(work_in_tasks())
