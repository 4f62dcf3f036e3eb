"""The start of every generated program. Its runner provides `note`."""

import gc
import math
import sys
import weakref
from array import array
from bisect import bisect_left
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from heapq import heappush
from math import floor, gcd, isnan, isqrt, sqrt, inf as INF, nan as NAN
from sys import _getframe
from types import ModuleType

LIMIT = 2**70
GLOBAL_INT, GLOBAL_NUM = 3, 1.5


def count():
    k = 0
    while True:
        yield (k := k + 1)


counter = count()


def make_bump(total):
    def bump(step):
        nonlocal total
        total += step
        return total

    return bump


bump = make_bump(0)


def caught(error):
    lines, entry = [], error.__traceback__
    while entry:
        lines.append(entry.tb_lineno)
        entry = entry.tb_next
    note((type(error).__name__, str(error), lines, type(error.__context__).__name__))


def change_global(value):
    global GLOBAL_INT
    GLOBAL_INT = value % LIMIT


def descend(depth):
    return descend(depth - 1) * 2 + 1 if depth else 0


def flexible(first, *rest, last=2, **others):
    return first + len(rest) + last + len(others)


def caller_line():
    return _getframe(1).f_lineno


def caller_local(name):
    return _getframe(1).f_locals.get(name, 0)


def poke(name, value):
    _getframe(1).f_locals[name] = value


def callers():
    return [(_getframe(depth).f_code.co_name, _getframe(depth).f_lineno) for depth in (1, 2)]


def deepest(depth=0):
    try:
        return deepest(depth + 1)
    except RecursionError:
        return depth


def watch_calls(left=8):
    def profile(frame, event, argument):
        nonlocal left
        if event == "call":
            note(frame.f_code.co_name)
            if (left := left - 1) == 0:
                sys.setprofile(None)

    sys.setprofile(profile)


def seen(value):
    note(value)
    return value


def wrapped(function):
    return lambda *args, **keywords: function(*args, **keywords)


def apply(function, *args):
    return function(*args)


def swap(pair):
    first, second = pair
    return second, first


@wrapped
def scale(value, factor=2):
    return value * factor


def holding(first, second, result):
    third = Mortal(9)
    return result if third else second


def relay(source):
    try:
        note((yield from source))
    except KeyError:
        yield type(sys.exception()).__name__ == "KeyError"


async def ticks(count):
    for k in range(count):
        yield k + await Pause()


async def gather(count):
    async with Guard(False):
        return sum([k async for k in ticks(count)])


def drive(coroutine):
    try:
        coroutine.send(None)
        while True:
            coroutine.send(1)
    except StopIteration as stop:
        return stop.value


settings = ModuleType("settings")
settings.level, settings.twice = 2, scale


class Vector:
    made = 0

    def __init__(self, x, y=0):
        self.x, self.y = x, y

    def __repr__(self):
        return f"Vector({self.x!r}, {self.y!r})"

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y) if isinstance(other, Vector) else NotImplemented

    def __mul__(self, factor):
        return Vector(self.x * factor, self.y * factor)

    __rmul__ = __mul__

    def __neg__(self):
        return Vector(-self.x, -self.y)

    def __setitem__(self, index, value):
        self.x, self.y = (self.x, value) if index else (value, self.y)

    def __iter__(self):
        yield self.x
        yield self.y

    @property
    def total(self):
        return self.x + self.y

    @total.setter
    def total(self, value):
        self.x = value - self.y

    @classmethod
    def diagonal(cls, x):
        return cls(x, x)

    def itself(self):
        return self


class Countdown:
    def __init__(self, left):
        self.left = left

    def __iter__(self):
        return self

    def __next__(self):
        self.left -= 1
        if self.left < 0:
            raise StopIteration
        return self.left


class Index:
    def __init__(self, number):
        self.number = number

    def __index__(self):
        return seen(self.number)


def forward(*args, **keywords):
    note(list(keywords))
    return flexible(*args, **keywords)


def first_above(items, bound):
    for item in items:
        if item > bound:
            return item
    return bound


class Sparse(dict):
    def __missing__(self, key):
        return seen(0)


class Pause:
    def __await__(self):
        return (yield 1)


async def task(k):
    return k + await Pause()


def finish(coroutine):
    try:
        coroutine.send(coroutine.send(None))
    except StopIteration as stop:
        return stop.value


Pair = namedtuple("Pair", "x y")


class Slotted:
    __slots__ = ("x",)

    def __init__(self, x):
        self.x = x


class Mortal:
    def __init__(self, tag):
        self.tag = tag

    def __repr__(self):
        return "Mortal"

    def __del__(self):
        note(("freed", self.tag))


class Holder:
    def __init__(self, first, second):
        self.first, self.second = first, second


class Key:
    def __init__(self, number):
        self.number = number

    def __repr__(self):
        return f"Key({self.number})"

    def __hash__(self):
        return self.number

    def __eq__(self, other):
        return isinstance(other, Key) and self.number == other.number


def tame(value):
    if isinstance(value, int):
        return value if -LIMIT < value < LIMIT else value % 1000003
    if isinstance(value, (list, tuple)):
        items = [tame(item) for item in value[-6:]] + [1] * (3 - len(value))
        return value if items == list(value) else items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {key: tame(value[key]) for key in list(value)[-6:]}
    return value[-20:] if isinstance(value, str) else value


class Number(int):
    def __add__(self, other):
        return 100


class Items(list):
    def __getitem__(self, index):
        return list.__getitem__(self, index) if isinstance(index, slice) else 6


class Guard:
    def __init__(self, swallows):
        self.swallows = swallows

    def __enter__(self):
        note("enter")

    def __exit__(self, kind, value, traceback):
        note(kind)
        return self.swallows

    async def __aenter__(self):
        await Pause()

    async def __aexit__(self, kind, value, traceback):
        return self.__exit__(kind, value, traceback)


class Computed:
    def __get__(self, instance, owner):
        return 13


class Stored:
    def __init__(self, name):
        self.name = "_" + name

    def __get__(self, instance, owner):
        return getattr(instance, self.name, 17)

    def __set__(self, instance, value):
        setattr(instance, self.name, value)


class Base:
    b = c = 1

    def __init__(self, k):
        self.a = tame(k)

    def __repr__(self):
        return type(self).__name__

    def method(self, k):
        return k + 1

    def __add__(self, other):
        return self.b

    def __radd__(self, other):
        return other

    def __lt__(self, other):
        return self.a < other.a

    def __getitem__(self, index):
        return (self.a, self.b, self.c)[index]

    def __call__(self, k):
        return k * 2


def make(cls):
    try:
        return cls(2)
    except AttributeError:
        return Base(3)
