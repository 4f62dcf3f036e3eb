"""Attributes, descriptors, special methods, and making instances and classes."""

import abc
import collections.abc
import copy
import dataclasses
import enum
import typing
import weakref


class Point:
    kind = "point"

    def __init__(self, x: int, y: int) -> None:
        self.x = x
        self.y = y

    @property
    def first(self) -> int:
        return self.x

    @first.setter
    def first(self, value: int) -> None:
        self.x = value

    def __add__(self, other: object) -> Point:
        return self

    def __eq__(self, other: object) -> bool:
        return True

    def __lt__(self, other: object) -> bool:
        return True

    def __hash__(self) -> int:
        return 1

    def __len__(self) -> int:
        return 2

    def __getitem__(self, index: int) -> int:
        return index

    def __contains__(self, item: object) -> bool:
        return True

    def __repr__(self) -> str:
        return "Point"


class Slotted:
    __slots__ = ("x", "y")

    def __init__(self, x: int, y: int) -> None:
        self.x = x
        self.y = y


class Empty:
    pass


class Allocated:
    def __new__(cls) -> typing.Self:
        return super().__new__(cls)


class Field:
    def __get__(self, instance: object, owner: type) -> int:
        return 1

    def __set__(self, instance: object, value: int) -> None:
        pass


class Dynamic:
    field = Field()

    def __getattr__(self, name: str) -> str:
        return name


class Guarded:
    def __setattr__(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


class Shape(abc.ABC):
    pass


class Square(Shape):
    pass


@dataclasses.dataclass
class Record:
    x: int
    y: int = 0


class Pair(typing.NamedTuple):
    x: int
    y: int


class Colour(enum.Enum):
    RED = 1


p, slotted, dynamic, guarded, square = Point(1, 2), Slotted(1, 2), Dynamic(), Guarded(), Square()
record, pair, exposed = Record(1), Pair(1, 2), Point(1, 2)
vars(exposed)
many = [type(f"Point{i}", (Point,), {})(1, 2) for i in range(24)]
few = many[:3] * 8

FIXED = [
    "p.x",
    "p.x = 1",
    "p.kind",
    "Point.kind",
    "slotted.x",
    "slotted.x = 1",
    "exposed.x",
    "p.first",
    "p.first = 1",
    "dynamic.field",
    "dynamic.field = 1",
    "dynamic.anything",
    "guarded.x = 1",
    "p.z = 1; del p.z",
    "Empty.count = 1",
    "p.__class__.__name__",
    "for each in few: each.x",
    "for each in many: each.x",
    "getattr(p, 'x')",
    "getattr(p, 'absent', None)",
    "hasattr(p, 'absent')",
    "setattr(p, 'x', 1)",
    "type(p)",
    "isinstance(p, Point)",
    "isinstance(p, (int, str, Empty))",
    "isinstance(p, int | None)",
    "isinstance(square, Shape)",
    "isinstance(p, Shape)",
    "isinstance(few, collections.abc.Sequence)",
    "issubclass(Square, Empty)",
    "p + p",
    "p == p",
    "p != p",
    "p < p",
    "hash(p)",
    "len(p)",
    "bool(p)",
    "p[0]",
    "1 in p",
    "repr(p)",
    "object()",
    "Empty()",
    "Point(1, 2)",
    "Point(x=1, y=2)",
    "Slotted(1, 2)",
    "Allocated()",
    "Square()",
    "Record(1, 2)",
    "record == record",
    "Pair(1, 2)",
    "pair.x",
    "Colour.RED",
    "Colour.RED.value",
    "Colour(1)",
    "vars(Point(1, 2))",
    "copy.copy(record)",
    "weakref.ref(p)()",
    "dir(p)",
    "list[int]",
    "match p:\n    case Point(x=1, y=y): pass",
    "class Made: pass",
    "class Made(Point):\n    def method(self): pass",
    "class Made(Point, Empty): pass",
    "class Made(Shape): pass",
]
