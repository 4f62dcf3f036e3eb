"""Calls of every shape."""

import functools
from collections.abc import Callable

from time_operations import N


def nothing() -> None:
    pass


def three(a: int, b: int = 2, c: int = 3) -> int:
    return a


def variadic(*args: int, **kwargs: int) -> None:
    pass


def forward(*args: int, **kwargs: int) -> int:
    return three(*args, **kwargs)


def adder(a: int) -> Callable[[int], int]:
    return lambda b: a + b


def descend(depth: int) -> int:
    return descend(depth - 1) if depth else 0


class Base:
    def method(self, a: int) -> int:
        return a

    @classmethod
    def of_class(cls, a: int) -> int:
        return a

    @staticmethod
    def static(a: int) -> int:
        return a

    def __call__(self, a: int) -> int:
        return a


class Derived(Base):
    def method(self, a: int) -> int:
        return super().method(a)


base, derived = Base(), Derived()
bound, closure = base.method, adder(1)
partial, cached = functools.partial(three, 1, c=5), functools.cache(three)
args, kwargs = (1, 2, 3), {"b": 1, "c": 2}
items = list(range(N))

FIXED = [
    "nothing()",
    "three(1, 2, 3)",
    "three(1)",
    "three(1, c=2, b=3)",
    "three(*args)",
    "three(1, **kwargs)",
    "variadic(1, 2, 3)",
    "variadic(a=1, b=2)",
    "forward(1, c=2)",
    "closure(1)",
    "adder(1)",
    "lambda: 0",
    "base.method(1)",
    "derived.method(1)",
    "Base.method(base, 1)",
    "bound(1)",
    "base.method",
    "Base.of_class(1)",
    "base.of_class(1)",
    "Base.static(1)",
    "base(1)",
    "partial(2)",
    "cached(1)",
    "descend(20)",
    "callable(base)",
    "int('10', base=2)",
]

SIZED = [
    "list(map(three, items))",
    "functools.reduce(three, items)",
    "max(items, key=closure)",
]
