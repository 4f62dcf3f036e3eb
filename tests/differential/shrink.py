"""Makes a program smaller for as long as it still shows a fault."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

BLOCKS = ("body", "orelse", "finalbody")


def smaller_blocks(block: list[Any]) -> Iterator[list[Any]]:
    size = len(block)
    while size:
        for start in reversed(range(0, len(block), size)):
            yield block[:start] + block[start + size :]
        size //= 2
    for index, statement in enumerate(block):
        if not isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            for name in BLOCKS:
                if inner := getattr(statement, name, None):
                    yield block[:index] + inner + block[index + 1 :]


def smaller_expressions(expression: ast.expr) -> Iterator[ast.expr]:
    if not isinstance(expression, (ast.Constant, ast.Name)):
        yield ast.Constant(1)
        yield from (child for child in ast.iter_child_nodes(expression) if isinstance(child, ast.expr))


def smaller_values(value: Any) -> Iterator[Any]:
    if isinstance(value, ast.expr):
        yield from smaller_expressions(value)
    elif isinstance(value, list) and value and isinstance(value[0], ast.stmt):
        for block in smaller_blocks(value):
            if block or not isinstance(value[0], ast.Pass):
                yield block or [ast.Pass()]
    elif isinstance(value, list):
        for index, item in enumerate(value):
            for smaller in smaller_values(item):
                yield [*value[:index], smaller, *value[index + 1 :]]


def shrink(source: str, first_failing: Callable[[list[str]], int | None]) -> str:
    """`first_failing` gives the index of a candidate that still shows the fault, or None."""
    tree = ast.parse(source)

    def text_with(node: ast.AST, field: str, value: Any) -> str:
        old = getattr(node, field)
        setattr(node, field, value)
        try:
            return ast.unparse(ast.fix_missing_locations(tree))
        except ValueError, AttributeError:
            return ""
        finally:
            setattr(node, field, old)

    def reduce(node: ast.AST, wants_blocks: bool) -> None:
        for field in node._fields:
            while (field in BLOCKS) == wants_blocks and (
                values := list(smaller_values(getattr(node, field, None)))
            ):
                found = first_failing([text_with(node, field, value) for value in values])
                if found is None:
                    break
                setattr(node, field, values[found])
        for child in reversed(list(ast.iter_child_nodes(node))):
            reduce(child, wants_blocks)

    for wants_blocks in (True, True, False, True):
        reduce(tree, wants_blocks)
    return ast.unparse(tree) + "\n"
