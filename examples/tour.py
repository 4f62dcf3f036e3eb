"""A short tour: classes, generators, pattern matching, big integers and the standard library."""

import json
import platform
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice


@dataclass(frozen=True)
class Point:
    x: int
    y: int


def describe(point: Point) -> str:
    match point:
        case Point(0, 0):
            return "the origin"
        case Point(x, y) if x == y:
            return "on the diagonal"
    return "somewhere else"


def fibonacci() -> Iterator[int]:
    a, b = 0, 1
    while True:
        yield a
        a, b = b, a + b


print(f"Python {platform.python_version()} on {platform.python_implementation()}")
for point in Point(0, 0), Point(3, 3):
    print(json.dumps(asdict(point)), "is", describe(point))
print(f"Fibonacci number 200 is {next(islice(fibonacci(), 200, None)):,}")
print(Counter(re.findall(r"\w+", "the snake that eats the tail of the snake")).most_common(2))
