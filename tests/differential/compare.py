"""Runs generated programs on Ouro and on the CPython that runs this, and shrinks those that differ."""

import argparse
import re
import resource
import subprocess
import sys
from itertools import batched, zip_longest
from pathlib import Path

from generate import program
from shrink import shrink

DRIVER = str(Path(__file__).with_name("driver.py"))
ORACLE_MEMORY = 2 << 30


def limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (ORACLE_MEMORY, ORACLE_MEMORY))


def run(command: list[str], programs: list[str], timeout: float, is_oracle: bool = False) -> list[str | None]:
    """The notes of each program; None for one that crashed or hung."""
    results: list[str | None] = []
    while len(results) < len(programs):
        rest = programs[len(results) :]
        try:
            done = subprocess.run(
                [*command, "-W", "ignore", DRIVER],
                input="\f".join(rest).encode(),
                capture_output=True,
                check=False,
                timeout=timeout,
                preexec_fn=limit_memory if is_oracle else None,
            )
            output, is_clean = done.stdout, done.returncode == 0
        except subprocess.TimeoutExpired as expired:
            output, is_clean = expired.stdout or b"", False
        # Shrinking can take away a class's `__repr__`.
        lines = re.sub(r" at 0x\w+", "", output.decode()).split("\n")[:-1]
        results += lines if is_clean else [*lines[: len(rest) - 1], None]
    return results


def expectations(programs: list[str], timeout: float) -> dict[int, str]:
    """The notes of each program that CPython finishes."""
    expected = run([sys.executable, "-S"], programs, timeout, is_oracle=True)
    return {
        index: notes
        for index, notes in enumerate(expected)
        if notes is not None and "MemoryError" not in notes
    }


def differences(
    command: list[str], programs: list[str], timeout: float, usable: dict[int, str] | None = None
) -> dict[int, str]:
    """The first disagreement of each of those that Ouro treats otherwise."""
    usable = expectations(programs, timeout) if usable is None else usable
    actual = run(command, [programs[index] for index in usable], timeout * 5)
    found = {}
    for (index, wanted), got in zip(usable.items(), actual, strict=True):
        if got is None:
            found[index] = "it crashed or hung"
        elif got != wanted:
            theirs, ours = next(
                pair for pair in zip_longest(wanted.split("\t"), got.split("\t")) if pair[0] != pair[1]
            )
            found[index] = f"CPython: {theirs}\n   Ouro: {ours}"
    return found


def smallest(command: list[str], source: str) -> str:
    def first_failing(candidates: list[str]) -> int | None:
        for indexes in batched(range(len(candidates)), 12, strict=False):
            if found := differences(command, [candidates[index] for index in indexes], timeout=2):
                return indexes[min(found)]
        return None

    return shrink(source, first_failing)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first program's")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--turns", type=int, default=100, help="of each program's hot loop")
    parser.add_argument(
        "--batch", type=int, default=50, help="programs in each process; the JIT grows wary after a few"
    )
    parser.add_argument("--shrink", type=int, default=1, metavar="N", help="shrink the first N that differ")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="Ouro, and any options for it")
    options = parser.parse_args()
    compared = failures = 0
    for seeds in batched(range(options.seed, options.seed + options.count), options.batch, strict=False):
        programs = [program(seed, options.turns) for seed in seeds]
        usable = expectations(programs, timeout=60)
        compared += len(usable)
        for index, difference in differences(options.command, programs, 60, usable).items():
            print(f"seed {seeds[index]} differs\n{difference}", flush=True)
            failures += 1
            if failures <= options.shrink:
                small = smallest(options.command, programs[index])
                print(
                    small, differences(options.command, [small], timeout=10).get(0), "", sep="\n", flush=True
                )
    print(f"{compared - failures} of {compared} programs agree")
    return 1 if failures or not compared else 0


if __name__ == "__main__":
    sys.exit(main())
