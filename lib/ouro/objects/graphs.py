"""`type_graph` and `object_graph`. Each visits objects breadth first, so a cut loses the farthest."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import Any

import _objects

from .pictures import Graph, Node, Row
from .references import Reference, references_of, variables_of
from .text import (
    bases_of,
    brief,
    cut,
    is_a,
    is_scalar,
    mro_of,
    name_in,
    name_of,
    namespace_of,
    plural,
    printable,
)

BOXES = 50
ROWS = 12
type Names = Iterable[tuple[Any, object]]


class Builder:
    """Gives each object one box, and hands out those that have yet to be filled."""

    def __init__(self, direction: str, limit: int) -> None:
        self.graph = Graph(direction, limit)
        self._boxes: dict[int, tuple[object, Node]] = {}  # Holding the object keeps its id unique.
        self._unfilled: deque[tuple[Any, Node]] = deque()

    def box(self, thing: object, title: str, kind: str) -> Node | None:
        if id(thing) in self._boxes:
            return self._boxes[id(thing)][1]
        node = self.graph.add(title, kind)
        if node:
            self._boxes[id(thing)] = (thing, node)
            self._unfilled.append((thing, node))
        return node

    def unfilled(self) -> Iterator[tuple[Any, Node]]:
        while self._unfilled:
            yield self._unfilled.popleft()


def kind_of(thing: object) -> str:
    if is_a(thing, type):
        return "metaclass" if any(cls is type for cls in mro_of(thing)) else "class"
    return "value" if is_scalar(thing) else "instance"


def type_graph(*things: object, limit: int = BOXES) -> Graph:
    """Show instances, classes and metaclasses, up to `type` and `object`."""
    builder = Builder("BT", limit)

    def box(thing: object) -> Node | None:
        title = cut(name_of(thing)) if is_a(thing, type) else brief(thing)
        return builder.box(thing, title, "instance" if is_scalar(thing) else kind_of(thing))

    for thing in things:
        box(thing)
    for thing, node in builder.unfilled():
        arrows = [("is an instance of", box(type(thing)))]
        arrows += [("inherits from", box(base)) for base in (bases_of(thing) if is_a(thing, type) else ())]
        node.arrows += [(kind, target) for kind, target in arrows if target]
    return builder.graph


# ---- Objects


def is_opaque(thing: object) -> bool:
    """Following what these hold would bring in the whole program."""
    return is_scalar(thing) or any(
        is_a(thing, kind) for kind in (type, ModuleType, FunctionType, BuiltinFunctionType, FrameType)
    )


def visible_references(thing: object, limit: int) -> tuple[list[Reference], int]:
    """With the entries of a `__dict__` as attributes."""
    references, more = references_of(thing, limit)
    visible = []
    for reference in references:
        if reference.kind == "attribute" and reference.label == "__dict__":
            entries, more_entries = references_of(reference.target, limit)
            visible += [
                entry._replace(kind="attribute") if type(entry.label) is str else entry for entry in entries
            ]
            more += more_entries
        elif reference.kind != "hidden" or reference.target is not type(thing):
            visible.append(reference)
    return visible, more


class ObjectBuilder(Builder):
    def __init__(self, limit: int, row_limit: int) -> None:
        if row_limit < 1:
            raise ValueError("rows must be at least 1")
        super().__init__("LR", limit)
        self._row_limit = row_limit

    def object_box(self, thing: object) -> Node | None:
        title = brief(thing) if is_opaque(thing) else cut(name_of(type(thing)))
        return self.box(
            thing, title if is_scalar(thing) else title.removeprefix("<").removesuffix(">"), kind_of(thing)
        )

    def row(self, label: str, target: object) -> Row:
        """Immediate numbers and the singletons are drawn in place."""
        is_text = type(target) is str or type(target) is bytes
        is_inline = is_scalar(target) and not is_text and _objects.reference_count(target) is None
        node = None if is_inline else self.object_box(target)
        return Row(label, target=node) if node else Row(label, brief(target))

    def add_rows(self, node: Node, rows: list[Row], more: int) -> None:
        node.rows += rows
        if more > 0:
            node.rows.append(Row(f"... {plural(more, 'more item')}"))

    def namespace(self, title: str, names: Names) -> Node | None:
        node = self.graph.add(title, "namespace")
        pairs = [(name, value) for name, value in names if type(name) is str]
        if node:
            rows = [self.row(cut(printable(name)), value) for name, value in pairs[: self._row_limit]]
            self.add_rows(node, rows, len(pairs) - len(rows))
        return node

    def scopes(self, scopes: list[tuple[str, Names]]) -> None:
        nodes = [node for title, names in scopes if (node := self.namespace(title, names))]
        for inner, outer in pairwise(nodes):
            inner.arrows.append(("then looks in", outer))

    def fill(self) -> Graph:
        for thing, node in self.unfilled():
            references, more = ([], 0) if is_opaque(thing) else visible_references(thing, self._row_limit)
            self.add_rows(node, [self.row(row_label(each), each.target) for each in references], more)
        return self.graph


def row_label(reference: Reference) -> str:
    if reference.kind == "attribute":
        return cut(printable(reference.label))
    return f"[{brief(reference.label)}]" if reference.kind in ("index", "value") else ""


def entries(namespace: object) -> list[tuple[str, object]]:
    pairs = dict.items(namespace) if is_a(namespace, dict) else ()
    return [(name, value) for name, value in pairs if type(name) is str]


def own_names(namespace: object) -> Names:
    return [
        (name, value)
        for name, value in entries(namespace)
        if not (name.startswith("__") and name.endswith("__"))
    ]


def closure_of(function: FunctionType) -> Iterator[tuple[str, object]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=False):
        yield from ((name, reference.target) for reference in references_of(cell, 1)[0])


def scopes_of(thing: FrameType | FunctionType) -> list[tuple[str, Names]]:
    """The namespaces in which its code looks names up. Of the outer two, only what the code mentions."""
    if type(thing) is FunctionType:
        code, variables = thing.__code__, list(closure_of(thing))
        outer: tuple[Any, Any] = (thing.__globals__, vars(FunctionType)["__builtins__"].__get__(thing))
    else:
        assert type(thing) is FrameType
        code, variables, outer = thing.f_code, variables_of(thing), (thing.f_globals, thing.f_builtins)
    name = cut(printable(code.co_name))
    local = [pair for pair in variables if pair[0] not in code.co_freevars]
    closure = [pair for pair in variables if pair[0] in code.co_freevars]
    in_module = [pair for pair in entries(outer[0]) if pair[0] in code.co_names]
    unresolved = set(code.co_names) - {pair[0] for pair in in_module}
    return [
        *([(f"locals of {name}", local)] if local else []),
        *([(f"closure of {name}", closure)] if closure else []),
        (f"globals of {name_in(outer[0])}", in_module),
        ("builtins", [pair for pair in entries(outer[1]) if pair[0] in unresolved]),
    ]


def object_graph(*things: object, limit: int = BOXES, rows: int = ROWS, **names: object) -> Graph:
    """Show objects and what they refer to, with at most `limit` boxes and `rows` items in each.

    Keywords are drawn as names. A module is drawn as its globals, and a frame or a function as the
    namespaces that its code uses.
    """
    builder = ObjectBuilder(limit, rows)
    if names:
        builder.namespace("names", names.items())
    for thing in things:
        if type(thing) is FrameType or type(thing) is FunctionType:
            builder.scopes(scopes_of(thing))
        elif is_a(thing, ModuleType):
            builder.namespace(f"globals of {name_in(namespace_of(thing))}", own_names(namespace_of(thing)))
        else:
            builder.object_box(thing)
    return builder.fill()
