"""Runs Ouro's tests: the test_*.py files, the programs in cases/, and the C programs that the build made.

The Python tests outside ouro/ also run on the CPython that runs this, which shows that they expect the right
things.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parent
TALLY = re.compile(r"^(\d+) passed, (\d+) failed\n\Z", re.MULTILINE)


@dataclass
class Job:
    name: str
    command: list[str | Path]
    expected_output: Path | None = None


@dataclass
class Outcome:
    passed: int
    failed: int
    report: str = ""


def find_jobs(emulator: list[str], ouro: Path, options: list[str], with_oracle: bool) -> Iterator[Job]:
    command: list[str | Path] = [*emulator, ouro, *options]
    for path in sorted(TESTS.rglob("test_*.py")):
        name = str(path.relative_to(TESTS))
        yield Job(name, [*command, TESTS / "harness.py", path])
        if with_oracle and not name.startswith("ouro/"):
            yield Job(f"{name} on CPython", [sys.executable, TESTS / "harness.py", path])
    for path in sorted(TESTS.glob("cases/*/*.py")):
        yield Job(str(path.relative_to(TESTS)), [*command, path], path.with_suffix(".out"))
    for path in sorted(ouro.resolve().parent.glob("tests/*")):
        if path.is_file() and os.access(path, os.X_OK):
            yield Job(f"C: {path.name}", [*emulator, path])
    compare: list[str | Path] = [sys.executable, TESTS / "differential/compare.py", "--shrink=0"]
    yield Job("differential", [*compare, "--count=20", "--turns=1500", "--batch=2", *command])
    for seed, mode in enumerate(["off", "eager", "eager,chaos"], 1):
        yield Job(
            f"differential, jit={mode}",
            [*compare, f"--seed={seed}000", "--count=100", *command, f"-Xjit={mode}"],
        )
    yield Job("abuse", [sys.executable, TESTS / "abuse/abuse.py", "--rounds=10", *command])


def execute(command: list[str | Path], seconds: float) -> tuple[str, str, str]:
    """Returns the output, the errors, and what was wrong with how it ended."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment.update(PYTHONDONTWRITEBYTECODE="1", LC_ALL="C.UTF-8")
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
    ) as process:
        try:
            output, errors = process.communicate(timeout=seconds)
            fault = f"exit status {process.returncode}" if process.returncode else ""
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            output, errors = process.communicate()
            fault = f"still running after {seconds:g} s"
    return output.decode(errors="replace"), errors.decode(errors="replace"), fault


def run(job: Job, seconds: float) -> Outcome:
    output, errors, fault = execute(job.command, seconds)
    if job.expected_output and not fault and output != job.expected_output.read_text("utf-8"):
        fault = f"the output is not that in {job.expected_output.name}"
    tally = None if job.expected_output else TALLY.search(output)
    if not tally and not fault and TESTS / "harness.py" in job.command:
        fault = "it ended before its last test"
    passed, failed = map(int, tally.groups()) if tally else (int(not fault), 0)
    if not fault and not failed:
        return Outcome(passed, 0)
    details = (TALLY.sub("", output)[-2000:] + errors[-4000:]).splitlines()
    return Outcome(passed, max(failed, 1), "\n    ".join([f"FAILED {job.name}: {fault}", *details]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="run only the tests with one of these in their path"
    )
    parser.add_argument("--ouro", type=Path, default=TESTS.parent / "build/release/ouro")
    parser.add_argument("--emulator", default="", help="the command that runs a cross-compiled Ouro")
    parser.add_argument("--no-oracle", action="store_true", help="do not run the tests on CPython")
    parser.add_argument("-X", action="append", default=[], metavar="OPTION", help="pass this option to Ouro")
    parser.add_argument("--jobs", type=int, default=os.process_cpu_count())
    parser.add_argument("--timeout", type=float, default=300, metavar="SECONDS", help="for each file")
    args = parser.parse_args()
    # A shell ignores it in a background job, and the tests would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    jobs = find_jobs(
        args.emulator.split(), args.ouro.absolute(), [f"-X{option}" for option in args.X], not args.no_oracle
    )
    chosen = [job for job in jobs if not args.words or any(word in job.name for word in args.words)]
    passed = failed = 0
    with ThreadPoolExecutor(args.jobs) as pool:
        for outcome in pool.map(lambda job: run(job, args.timeout), chosen):
            passed += outcome.passed
            failed += outcome.failed
            if outcome.report:
                print(outcome.report, flush=True)
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
