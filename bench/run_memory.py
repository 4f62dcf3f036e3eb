"""Measures resident bytes per element of a million-element list, list slot included, beside CPython."""

import sys

from common import CPYTHON, Interpreter, is_chosen, make_parser, measure, print_table

COUNT = 1_000_000
ELEMENTS = {
    "ints": "i + 1000",
    "floats": "i * 0.5",
    "pairs of ints": "(i + 1000, i + 2000)",
    "8-character strings": "f'{i:08}'",
    "instances with three int attributes": "Point(i + 1000, i + 2000, i + 3000)",
    "dicts with three string keys and int values": "{'x': i + 1000, 'y': i + 2000, 'z': i + 3000}",
}
PROGRAM = """
import time

class Point:
    def __init__(self, x, y, z):
        self.x = x
        self.y = y
        self.z = z

def resident():
    with open("/proc/self/smaps_rollup") as file:
        return next(int(line.split()[1]) * 1024 for line in file if line.startswith("Rss:"))

resident()
before = resident()
items = [{element} for i in range({count})]
full = resident()
del items
for _ in range(3):
    time.sleep(0.55)
    sum(range(100_000))
print(full - before, resident() - before)
"""


def bytes_per_element(interpreter: Interpreter, element: str) -> list[str]:
    """With the list alive, and once it has been gone for a while."""
    run = measure(interpreter, "-c", PROGRAM.format(element=element, count=COUNT))
    if not run.succeeded:
        sys.exit(f"{interpreter.name} failed on {element}:\n{run.errors}")
    return [f"{int(size) / COUNT:.1f}" for size in run.output.split()]


def main() -> None:
    options = make_parser(__doc__).parse_args()
    ouro = Interpreter("Ouro", (options.ouro,))
    rows = [
        [name, *bytes_per_element(ouro, element), *bytes_per_element(CPYTHON, element)]
        for name, element in ELEMENTS.items()
        if is_chosen(name, options.filters)
    ]
    print_table(
        "Resident bytes per element",
        ["elements", "Ouro", "freed, 2 s later", CPYTHON.name, "freed, 2 s later"],
        rows,
    )


if __name__ == "__main__":
    main()
