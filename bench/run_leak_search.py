"""Times `ouro.objects` as it finds a planted leak in a heap of five million objects."""

import sys

from common import Interpreter, make_parser, measure, print_table

PROGRAM = """
import time
from ouro import objects

class Node:
    def __init__(self, i):
        self.name = f"node {i}"
        self.links = [(i, [])]

class Leak:
    pass

def timed(name, function):
    start = time.process_time()
    result = function()
    print(name, f"{time.process_time() - start:.2f}")
    return result

nodes = [Node(i) for i in range(1_000_000)]
before = objects.census()
nodes[-1].links[0][1].append(Leak())
after = timed("census", objects.census)
assert after.total.objects > 5_000_000 and (after - before)[Leak].objects == 1
timed("instances", lambda: objects.instances(Leak))
chain = timed("why_alive", lambda: objects.why_alive(nodes[-1].links[0][1][0]))
assert str(chain) == "__main__.nodes[999999].links[0][1][0]", chain
"""


def main() -> None:
    options = make_parser(__doc__).parse_args()
    run = measure(Interpreter("Ouro", (options.ouro,)), "-c", PROGRAM)
    if not run.succeeded:
        sys.exit(run.errors)
    print_table(
        "Finding a leak among five million objects",
        ["step", "CPU seconds"],
        map(str.split, run.output.splitlines()),
    )


if __name__ == "__main__":
    main()
