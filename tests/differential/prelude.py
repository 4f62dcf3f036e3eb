"""The start of every generated program. Its runner provides `note`."""

from bisect import bisect_left
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from heapq import heappush
from math import floor, gcd, isnan, isqrt, sqrt, inf as INF, nan as NAN
from sys import _getframe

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
        note("freed")  # Without the tag: the locals of a call are released in another order.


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
