"""What the benchmark commands share: their options, running a measured process, and printing tables."""

import argparse
import functools
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build"


@dataclass(frozen=True)
class Interpreter:
    name: str
    command: tuple[str, ...]
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    succeeded: bool
    output: str
    errors: str
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int


CPYTHON = Interpreter("CPython 3.14", (sys.executable,))


def make_parser(description: str | None) -> argparse.ArgumentParser:
    if sys.implementation.name != "cpython" or sys.version_info[:2] != (3, 14):
        sys.exit("Run this with CPython 3.14, which is the baseline.")
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "filters", nargs="*", metavar="WORD", help="run only what has one of these in its name"
    )
    parser.add_argument(
        "--ouro", type=executable, default=str(BUILD / "release/ouro"), help="the binary to measure"
    )
    return parser


def executable(path: str) -> str:
    if not os.access(path, os.X_OK):
        raise argparse.ArgumentTypeError(f"{path} is not an executable; run make first")
    return os.path.abspath(path)


def is_chosen(name: str, filters: Sequence[str]) -> bool:
    return not filters or any(word in name for word in filters)


@functools.cache
def launcher() -> Path:
    source, program = BENCH / "launch.c", BUILD / "bench/launch"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        program.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([os.environ.get("CC", "cc"), "-O2", "-o", program, source], check=True)
    return program


def measure(interpreter: Interpreter, *arguments: str | Path, python_path: Path | None = None) -> Run:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment |= interpreter.environment | {"PYTHONUTF8": "1"}
    if python_path:
        environment["PYTHONPATH"] = str(python_path)
    with tempfile.NamedTemporaryFile("r") as report:
        done = subprocess.run(
            [launcher(), report.name, *interpreter.command, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        wall, cpu, peak = report.read().split()
    return Run(done.returncode == 0, done.stdout, done.stderr, float(wall), float(cpu), int(peak) * 1024)


def format_mean(ratios: Iterable[float]) -> str:
    known = list(ratios)
    return f"{statistics.geometric_mean(known):.2f}" if known else "-"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints Markdown that also lines up in a terminal."""
    body = [[cell.replace("|", "\\|") for cell in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(header, *body, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    print(f"\n{title}\n")
    for row in [header, rule, *body]:
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        print("|", " | ".join(cells), "|")
