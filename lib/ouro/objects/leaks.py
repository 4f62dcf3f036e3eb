"""Finding leaks: `census` says what there is more of, `instances` finds one, and `why_alive` what holds it."""

import marshal
import sys
from collections.abc import Iterator, Mapping
from itertools import pairwise
from types import FrameType, ModuleType
from typing import NamedTuple

import _objects

from .references import reference_between, variables_of
from .text import Report, brief, is_a, name_of, plural, printable, table

SHOWN_ROWS = 15
SHOWN_STEPS = 24


class Count(NamedTuple):
    objects: int
    bytes: int


class Census(Report, Mapping[str, Count]):
    """Counts by type name, the most bytes first. One census less another shows what changed."""

    # A single bytes object, so that a later census has only that to leave out.
    __slots__ = ("_encoded", "_is_difference")

    def __init__(self, counts: dict[str, tuple[int, int]], is_difference: bool = False) -> None:
        self._encoded = marshal.dumps(dict(sorted(counts.items(), key=lambda item: (-item[1][1], item[0]))))
        self._is_difference = is_difference

    def _counts(self) -> dict[str, Count]:
        return {name: Count(*pair) for name, pair in marshal.loads(self._encoded).items()}

    def __getitem__(self, key: str | type) -> Count:
        return Count(*marshal.loads(self._encoded)[name_of(key, True) if is_a(key, type) else key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._counts())

    def __len__(self) -> int:
        return len(self._counts())

    def __sub__(self, earlier: Census) -> Census:
        if not isinstance(earlier, Census):
            return NotImplemented
        now, then, none = self._counts(), earlier._counts(), Count(0, 0)
        pairs = {name: (now.get(name, none), then.get(name, none)) for name in now | then}
        return Census(
            {name: (a.objects - b.objects, a.bytes - b.bytes) for name, (a, b) in pairs.items() if a != b},
            True,
        )

    @property
    def total(self) -> Count:
        counts = self._counts().values()
        return Count(sum(count.objects for count in counts), sum(count.bytes for count in counts))

    def show(self, limit: int = SHOWN_ROWS) -> str:
        style = "+," if self._is_difference else ","
        counts = list(self._counts().items())
        rows = [
            (name, format(count.objects, style), format(count.bytes, style)) for name, count in counts[:limit]
        ]
        if len(counts) > limit:
            rows.append((f"({plural(len(counts) - limit, 'more type')})", "", ""))
        total = ("total", *(format(number, style) for number in self.total))
        return "\n".join(table([("type", "objects", "bytes"), *rows, total], "<>>"))

    def __str__(self) -> str:
        return self.show()


def census() -> Census:
    """Count the objects in the heap, and their bytes, by type. Cycles count until they are collected."""
    counts: dict[str, tuple[int, int]] = {}
    for cls, objects, size in _objects.census(Census):
        name = name_of(cls, with_module=True)
        known = counts.get(name, (0, 0))
        counts[name] = (known[0] + objects, known[1] + size)
    return Census(counts)


def instances[T](cls: type[T], limit: int = 10) -> list[T]:
    """Find up to `limit` objects whose type is exactly `cls`."""
    if not is_a(cls, type):
        raise TypeError(f"instances() argument 1 must be a type, not {name_of(type(cls))}")
    found: list[T] = _objects.instances(cls, limit)
    return found


# ---- Chains of references


class Chain(Report):
    """The way from a root to an object, as text. It is false if there is none."""

    def __init__(self, root: str, steps: list[str], is_found: bool = True) -> None:
        self.root = root
        self.steps = steps
        self._is_found = is_found

    def __bool__(self) -> bool:
        return self._is_found

    def __str__(self) -> str:
        steps, half = self.steps, SHOWN_STEPS // 2
        if len(steps) > SHOWN_STEPS + 1:
            steps = [*steps[:half], f" ...{len(steps) - SHOWN_STEPS:,} more steps... ", *steps[-half:]]
        return self.root + "".join(steps)


def name_steps(chain: tuple[object, ...]) -> list[str]:
    """Writes `x.__dict__['name']` as `x.name`."""
    steps: list[str] = []
    for holder, target in pairwise(chain):
        reference = reference_between(holder, target)
        label = reference.label
        if (
            steps[-1:] == [".__dict__"]
            and reference.kind == "value"
            and type(label) is str
            and label.isidentifier()
        ):
            steps[-1] = f".{label}"
        else:
            steps.append(reference.step())
    return steps


def module_roots() -> list[tuple[str, object]]:
    modules = [
        (name, module)
        for name, module in dict.items(sys.modules)
        if type(name) is str and is_a(module, ModuleType)
    ]
    return [
        (printable(name), module) for name, module in sorted(modules, key=lambda item: item[0] != "__main__")
    ]


def program_frames() -> Iterator[FrameType]:
    for innermost in sys._current_frames().values():
        frame: FrameType | None = innermost
        while frame:
            if frame.f_globals is not globals():
                yield frame
            frame = frame.f_back


def variable_roots() -> list[tuple[str, object]]:
    return [
        (f"<frame of {printable(frame.f_code.co_qualname)}>.{printable(name)}", value)
        for frame in program_frames()
        for name, value in variables_of(frame)
    ]


def chain_from(roots: list[tuple[str, object]], thing: object) -> Chain | None:
    chain = (
        (thing,)
        if any(root is thing for _, root in roots)
        else _objects.chain([root for _, root in roots], thing)
    )
    if chain is None:
        return None
    return Chain(next(name for name, root in roots if root is chain[0]), name_steps(chain))


def why_alive(thing: object) -> Chain:
    """Find the shortest chain of references to an object from a module.

    Failing that, it starts from the variables of running functions, and then from what native code holds.
    """
    if _objects.reference_count(thing) is None:
        return Chain(f"{brief(thing)} is immediate or immortal, so nothing needs to keep it alive", [], False)
    found = chain_from(module_roots(), thing) or chain_from(variable_roots(), thing)
    if found:
        return found
    chain = _objects.chain([root for root in _objects.held_from_outside() if root is not thing], thing)
    if chain:
        return Chain(f"(the runtime or its host holds) {brief(chain[0])}", name_steps(chain))
    return Chain(
        "no root leads to it: it is a temporary, garbage awaiting collection, or held by native code",
        [],
        False,
    )
