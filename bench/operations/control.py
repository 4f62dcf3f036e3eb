"""Exceptions, context managers, generators and coroutines."""

import contextlib
from collections.abc import AsyncIterator, Coroutine, Generator, Iterator

from time_operations import N


class Manager:
    def __enter__(self) -> None:
        pass

    def __exit__(self, *details: object) -> None:
        pass


@contextlib.contextmanager
def managed() -> Iterator[None]:
    yield


def fail(depth: int) -> None:
    if depth == 0:
        raise ValueError("failed")
    fail(depth - 1)


def count(n: int) -> Iterator[int]:
    while n:
        yield n
        n -= 1


def delegate(n: int) -> Iterator[int]:
    yield from count(n)


def echo() -> Generator[int, int]:
    value = 0
    while True:
        value = yield value


async def leaf() -> int:
    return 1


async def await_many(n: int) -> None:
    for _ in range(n):
        await leaf()


async def stream(n: int) -> AsyncIterator[int]:
    for i in range(n):
        yield i


async def consume(n: int) -> None:
    async for _ in stream(n):
        pass


def drive(coroutine: Coroutine[None, None, None]) -> None:
    try:
        coroutine.send(None)
    except StopIteration:
        pass


manager, echoing, pair = Manager(), echo(), (1, 2)
empty: dict[str, int] = {}
next(echoing)

FIXED = [
    "try: pair\nfinally: pair",
    "ValueError('failed')",
    "try: raise ValueError\nexcept ValueError: pass",
    "try: empty['key']\nexcept KeyError: pass",
    "try: manager.absent\nexcept AttributeError: pass",
    "try: int('x')\nexcept ValueError: pass",
    "try: fail(10)\nexcept ValueError as error: pass",
    "with manager: pass",
    "with managed(): pass",
    "count(1)",
    "next(echoing)",
    "echoing.send(1)",
    "match pair:\n    case (0, y): pass\n    case (x, y): pass",
]

SIZED = [
    "for i in count(N): pass",
    "list(count(N))",
    "for i in delegate(N): pass",
    "sum(i for i in range(N))",
    "any(i < 0 for i in range(N))",
    "drive(await_many(N))",
    "drive(consume(N))",
]
