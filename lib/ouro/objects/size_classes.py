"""`pools`: how full the heap's pages are."""

from typing import NamedTuple

import _objects

from .text import Report, plural, table


class SizeClass(NamedTuple):
    cell_size: int
    for_containers: bool  # The cycle collector walks these pages.
    pages: int
    used: int
    free: int


class Pools(Report):
    def __init__(self) -> None:
        rows, self.large_blocks, self.large_bytes = _objects.pools()
        self.size_classes = [SizeClass(*row) for row in rows]
        self.interned: list[str] = (
            _objects.interned()
        )  # Those made at run time; the runtime's own are static.

    def __str__(self) -> str:
        rows = [
            (str(size), "containers" if for_containers else "plain", *(f"{count:,}" for count in counts))
            for size, for_containers, *counts in self.size_classes
        ]
        return "\n".join(
            [
                *table([("cell", "pool", "pages", "used", "free"), *rows], "><>>>"),
                f"{plural(self.large_blocks, 'larger block')}, of {plural(self.large_bytes, 'byte')} in all",
                plural(len(self.interned), "interned string"),
            ]
        )


def pools() -> Pools:
    """Report each size class's pages and cells, and the interned strings."""
    return Pools()
