"""Names and short forms of objects, made without running any of their code.

Even `isinstance(x, C)` and `type(x) == C` can run a program's code, so this package uses neither on them.
"""

from collections.abc import Iterable, Sequence
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, TypeIs

import _objects

WIDTH = 40
SCALARS = (str, bytes, int, float, complex, bool, type(None), type(...), type(NotImplemented))


class Report:
    """Prints the same way at the prompt as through `print`."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def is_a[T](thing: object, kind: type[T]) -> TypeIs[T]:
    return issubclass(type(thing), kind)


def is_scalar(thing: object) -> bool:
    return any(type(thing) is kind for kind in SCALARS)


def printable(text: str) -> str:
    """Escapes what could move the cursor or break a line."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str.__iter__(text))


def cut(text: str, width: int = WIDTH) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def name_of(cls: type, with_module: bool = False) -> str:
    return printable(_objects.type_name(cls, with_module))


def mro_of(cls: type) -> tuple[type, ...]:
    return vars(type)["__mro__"].__get__(cls) or ()


def bases_of(cls: type) -> tuple[type, ...]:
    return tuple(tuple.__iter__(vars(type)["__bases__"].__get__(cls)))


def namespace_of(module: ModuleType) -> dict[str, object]:
    namespace: dict[str, object] = vars(ModuleType)["__dict__"].__get__(module)
    return namespace


def name_in(namespace: dict[Any, object]) -> str:
    """The `__name__` in a module's namespace."""
    names = (value for key, value in dict.items(namespace) if type(key) is str and key == "__name__")
    name = next(names, None)
    return printable(name) if is_a(name, str) else "?"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def brief(thing: Any, depth: int = 1) -> str:
    kind = type(thing)
    if kind is int and thing.bit_length() > 128:
        return f"<int of {thing.bit_length():,} bits>"
    if is_scalar(thing):
        return cut(repr(thing[:WIDTH] if kind is str or kind is bytes else thing))
    if kind is tuple and depth and len(thing) <= 4:
        return cut(f"({', '.join(brief(item, depth - 1) for item in thing)}{',' if len(thing) == 1 else ''})")
    if any(kind is each for each in (tuple, list, dict, set, frozenset)):
        return f"<{name_of(kind)} of {plural(len(thing), 'item')}>"
    if is_a(thing, type):
        return f"<class {cut(name_of(thing))}>"
    if kind is FunctionType or kind is BuiltinFunctionType:
        return f"<function {cut(printable(thing.__name__))}>"
    if kind is MethodType and type(thing.__func__) is FunctionType:
        return f"<method {cut(printable(thing.__func__.__name__))}>"
    if is_a(thing, ModuleType):
        return f"<module {cut(name_in(namespace_of(thing)))}>"
    return f"<{cut(name_of(kind))} object>"


def table(rows: Iterable[Sequence[str]], alignments: str, indent: str = "") -> list[str]:
    """`alignments` has a "<" or a ">" for each column."""
    cells = list(rows)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        indent + "  ".join(f"{row[i]:{side}{widths[i]}}" for i, side in enumerate(alignments)).rstrip()
        for row in cells
    ]
