"""Files, print, imports, compiling and the collector."""

import gc
import io
import os
import sys
import tempfile
import time

from time_operations import N

folder = tempfile.TemporaryDirectory()
path = os.path.join(folder.name, "lines.txt")
text = "a line of ordinary text\n" * N
with open(path, "w") as file:
    file.write(text)
sink = open(os.devnull, "w")  # noqa: SIM115
source = "def f(a, b):\n    return [a + i for i in b if i]\n" * (N // 10)
live: list[object] = [[{"key": (i, [])}] for i in range(N * 50)]

FIXED = [
    "print('total', 42, file=sink)",
    "sink.write('a line of text')",
    "os.stat(path)",
    "os.path.join('a', 'b')",
    "time.perf_counter()",
    "import os",
    "from os import path as module",
    "import colorsys; del sys.modules['colorsys']",
    "eval('1 + 2')",
]

SIZED = [
    "with open(path) as f: f.read()",
    "with open(path, 'rb') as f: f.read()",
    "with open(path) as f: list(f)",
    "with open(os.devnull, 'w') as f: f.write(text)",
    "io.StringIO(text).readlines()",
    "f = io.StringIO()\nfor i in range(N): f.write('text')",
    "compile(source, 'source', 'exec')",
    "gc.collect()",
    "for i in range(N): x = []; x.append(x)",
]
