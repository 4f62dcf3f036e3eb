"""What the JIT knows, as its dump tells."""

import platform
import sys

sys.path.insert(0, __file__.rpartition("/")[0] + "/../system")
from programs import run

NESTED_LOOPS = """
def shortest_paths(lengths, count):
    for via in range(count):
        for start in range(count):
            for end in range(count):
                lengths[start][end] = min(lengths[start][end], lengths[start][via] + lengths[via][end])

def caller(lengths):
    for _ in range(30):
        shortest_paths(lengths, 8)

for _ in range(400):
    caller([[(i * 7 + j * 3) % 23 + 1 for j in range(8)] for i in range(8)])
"""


def test_nested_loops_keep_their_types_when_they_are_inlined():
    dump = run("-X", "jit=dump", "-c", NESTED_LOOPS).stderr.splitlines()
    inlined = [line for line in dump if "   shortest_paths:5@" in line and "FOR_NEXT" in line]
    assert bool(inlined) == (platform.machine() == "x86_64")
    assert all(": int" in line for line in inlined)
