"""What an object refers to, and what each reference is called."""

from types import AsyncGeneratorType, CoroutineType, FrameType, GeneratorType
from typing import Any, NamedTuple

import _objects

from .text import brief, cut, printable

FRAME_ATTRIBUTES = {
    id(GeneratorType): "gi_frame",
    id(CoroutineType): "cr_frame",
    id(AsyncGeneratorType): "ag_frame",
}


class Reference(NamedTuple):
    kind: str  # "attribute", "index", "value", "key", "member" or "hidden"
    label: Any  # A name, an index, the key of a value, or None.
    target: Any

    def step(self) -> str:
        """As a step in an expression."""
        if self.kind == "attribute":
            return f".{cut(printable(self.label))}"
        if self.kind in ("index", "value"):
            return f"[{brief(self.label)}]"
        wording = {"key": "as a key", "member": "as a member", "hidden": "internally"}
        return f" -({wording[self.kind]})-> {brief(self.target)}"


def references_of(thing: object, limit: int) -> tuple[list[Reference], int]:
    """The first references, and how many more there are."""
    rows, count = _objects.references(thing, limit)
    return [Reference(*row) for row in rows], count - len(rows)


def variables_of(frame: FrameType) -> list[tuple[str, object]]:
    """Empty for the frame of a module or a class body, whose names are in an ordinary namespace."""
    optimized = 1
    if not frame.f_code.co_flags & optimized:
        return []
    return [(name, value) for name, value in frame.f_locals.items() if type(name) is str]


def reference_between(holder: Any, target: object) -> Reference:
    attribute = FRAME_ATTRIBUTES.get(id(type(holder)))
    frame = getattr(holder, attribute) if attribute else holder
    for name, value in variables_of(frame) if type(frame) is FrameType else []:
        if value is target:
            return Reference("attribute", f"{attribute + '.' if attribute else ''}f_locals[{name!r}]", target)
    rows, _ = _objects.references(holder, 1, target)
    return Reference(*rows[0]) if rows else Reference("hidden", None, target)
