"""Runs a script, then reports what holds its memory or draws its globals."""

import argparse
import gc
import os
import sys
from bisect import bisect_left
from itertools import accumulate
from types import ModuleType

import _objects

from . import Census, census, instances, object_graph, why_alive
from .graphs import BOXES
from .text import name_of, table

SUSPECTS = 3


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="ouro -m ouro.objects", description=__doc__)
    parser.add_argument(
        "--draw", metavar="PICTURE", help="draw the globals to a .svg, .png or .dot file, or as text to -"
    )
    parser.add_argument("--limit", type=positive, metavar="N", help="show at most N types, or N boxes")
    parser.add_argument("file", help="the script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="its arguments")
    return parser


def run(source: bytes, module: ModuleType) -> object:
    """Returns the script's exit status."""
    try:
        exec(compile(source, sys.argv[0], "exec", dont_inherit=True), vars(module))  # noqa: S102
    except SystemExit as request:
        return request.code
    except Exception as error:  # noqa: BLE001
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error, error.__traceback__)
        return 1
    return 0


def example_of(cls: type, old_ids: set[int]) -> object:
    """Of the new instances, the one at which half of their bytes are passed: the typical one, or a giant."""
    found: list[object] = instances(cls, sys.maxsize)
    new = sorted([each for each in found if id(each) not in old_ids] or found, key=_objects.size)
    totals = list(accumulate(map(_objects.size, new)))
    return new[bisect_left(totals, totals[-1] / 2)] if new else None


def report(before: Census, old_ids: set[int], limit: int | None) -> None:
    gc.collect()
    growth = census() - before
    print(f"What the script left in memory:\n\n{growth.show(limit) if limit else growth}")
    types = {name_of(cls, with_module=True): cls for cls, _, _ in _objects.census(Census)}
    suspects = [name for name in growth if growth[name].objects > 0 and name in types][:SUSPECTS]
    rows = [(name, str(why_alive(example_of(types[name], old_ids)))) for name in suspects]
    if rows:
        print("", *table([("an example of", "is held by"), *rows], "<<"), sep="\n")


def main() -> object:
    parser = make_parser()
    options = parser.parse_args()
    try:
        with open(options.file, "rb") as file:
            source = file.read()
    except OSError as error:
        parser.error(f"cannot read {options.file!r}: {error.strerror}")
    if options.draw not in (None, "-") and not options.draw.lower().endswith((".svg", ".png", ".dot")):
        parser.error("the picture's name must end with .svg, .png or .dot")
    sys.argv = [options.file, *options.arguments]
    sys.path[0] = os.path.dirname(os.path.abspath(options.file))
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = options.file
    gc.collect()
    old_ids = set(map(id, _objects.instances(None, sys.maxsize)))
    before = census()
    status = run(source, module)
    if options.draw is None:
        report(before, old_ids, options.limit)
        return status
    graph = object_graph(module, limit=options.limit or BOXES)
    if options.draw == "-":
        print(graph)
        return status
    try:
        graph.save(options.draw)
    except (OSError, RuntimeError) as error:
        return f"{parser.prog}: {error}"
    return status


if __name__ == "__main__":
    sys.exit(main())  # type: ignore[arg-type]
