"""Measures how fast the standard library's source is compiled, parsed and tokenized, beside CPython."""

import sys
import sysconfig
from pathlib import Path

from common import CPYTHON, Interpreter, is_chosen, make_parser, measure, print_table

TASKS = {
    "compile": "compile(source, '', 'exec')",
    "ast.parse": "ast.parse(source)",
    "tokenize": "for token in tokenize.tokenize(io.BytesIO(source).readline): pass",
}
PROGRAM = """
import ast, io, sys, time, tokenize
sources = [open(path, 'rb').read() for path in sys.argv[1:]]
times = []
for _ in range(3):
    start = time.process_time()
    for source in sources:
        {task}
    times.append(time.process_time() - start)
print(min(times))
"""


def seconds(interpreter: Interpreter, task: str, paths: list[Path]) -> float:
    run = measure(interpreter, "-c", PROGRAM.format(task=task), *paths)
    if not run.succeeded:
        sys.exit(run.errors)
    return float(run.output)


def main() -> None:
    options = make_parser(__doc__).parse_args()
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = sum(path.read_bytes().count(b"\n") for path in paths)
    rows = []
    for name, task in TASKS.items():
        if is_chosen(name, options.filters):
            ours, theirs = (
                seconds(each, task, paths) for each in (Interpreter("Ouro", (options.ouro,)), CPYTHON)
            )
            rows.append(
                [name, f"{lines / ours / 1000:,.0f}", f"{lines / theirs / 1000:,.0f}", f"{theirs / ours:.2f}"]
            )
    print_table(
        f"Thousands of lines a second, over {lines:,} lines", ["Task", "Ouro", CPYTHON.name, "Speed-up"], rows
    )


if __name__ == "__main__":
    main()
