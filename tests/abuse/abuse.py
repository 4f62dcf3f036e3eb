"""Abuses the callables of the native modules, and reports those that crash, leak or raise SystemError."""

import argparse
import subprocess
import sys
from pathlib import Path

from modules import MODULES

HERE = Path(__file__).resolve().parent
MOST_MEMBERS = 1000  # As in worker.py.


def run_worker(options: argparse.Namespace, module: str, first: int, *extra: str) -> tuple[list[str], str]:
    """What it printed, and how it ended."""
    confinement = [
        "--sandbox",
        "--allow-read",
        str(HERE),
        "--max-memory",
        "100M",
        "--max-seconds",
        str(options.seconds),
    ]
    arguments = [module, str(options.seed), str(options.rounds), str(first), *extra]
    try:
        done = subprocess.run(
            [*options.command, *confinement, "-W", "ignore", HERE / "worker.py", *arguments],
            input=b"",
            capture_output=True,
            check=False,
            timeout=options.seconds * 2,
        )
    except subprocess.TimeoutExpired as expired:
        return (expired.stdout or b"").decode().splitlines(), "a hang that the time limit did not stop"
    ending = (
        f"status {done.returncode}\n{done.stderr.decode(errors='replace')[:1500]}" if done.returncode else ""
    )
    return done.stdout.decode().splitlines(), ending


def abuse(options: argparse.Namespace, module: str) -> int:
    """Goes on after each crash with the next callable. Returns how many faults it found."""
    faults = first = 0
    while True:
        lines, ending = run_worker(options, module, first)
        complaints = {line.split("(")[0]: line for line in lines if line.startswith("! ")}
        faults += len(complaints)
        for complaint in complaints.values():
            print(complaint)
        if not ending:
            return faults
        turns = [line.split(maxsplit=2) for line in lines if line.startswith("# ")]
        if not turns and "ImportError: this module needs" in ending:
            print(f"{module} is left out, since the system lacks its library")
            return faults
        if not turns or turns[-1][1] == "done":
            print(f"! {module} ended with {ending}")
            return faults + 1
        number = int(turns[-1][1])
        calls, again = run_worker(options, module, number, "-v")
        print(f"! {calls[-1] if again else turns[-1][2]} ended with {again or ending}", flush=True)
        faults += 1
        first = number + (1 if number % MOST_MEMBERS else MOST_MEMBERS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=30, help="calls of each callable")
    parser.add_argument("--seconds", type=float, default=60, help="the time limit of each process")
    parser.add_argument("--module", action="append", help="only these")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="Ouro, and any options for it")
    options = parser.parse_args()
    faults = sum(abuse(options, module) for module in options.module or MODULES)
    print(f"{faults} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
