"""Ordinary work of many kinds, from which the C compiler learns what in the runtime is hot (cmake/tuning.cmake).

It shares no code with the benchmarks, so that they stay a fair measure.
"""

import argparse
import ast
import asyncio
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
import urllib.parse
from collections.abc import Iterator
from contextlib import suppress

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
        struct.unpack("<Id", struct.pack("<Id", state % 1000, round(abs(float(str(n)) - int(str(n % 7))), 1)))


def work_on_formats() -> None:
    start = datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)
    rows = [
        dataclasses.asdict(entry) | {"at": str(start + datetime.timedelta(entry.count))}
        for entry in entries()
    ]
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
    work_on_containers()
    work_on_numbers()
    work_on_formats()
    asyncio.run(work_in_tasks())
