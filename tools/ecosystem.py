"""Runs the tests of real packages under pytest, on CPython and then on Ouro, and updates their table in the docs."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
# The newest versions of hypothesis need a C extension.
PACKAGES = """pytest networkx toolz sympy pyflakes zope.interface twisted hypothesis=6.148 jinja2 pygments rich click
    attrs flask django sqlalchemy coverage dill cloudpickle pylint"""
SUITES = {
    "toolz": ["--pyargs", "toolz"],
    "networkx": ["--pyargs", "networkx"],
    "sympy.core": ["--pyargs", "sympy.core", "-m", "not slow and not tooslow"],
    "pyflakes": ["--pyargs", "pyflakes"],
    "zope.interface": ["--pyargs", "zope.interface"],
    "twisted": ["--pyargs", "twisted.python", "twisted.logger"],
    "everyday": [str(ROOT / "tests/ecosystem/everyday_use.py")],
}
REQUIRED_SHARE = 0.995
PAGE = ROOT / "docs/compatibility.md"


@dataclass
class Run:
    passed: set[str]
    reasons: dict[str, str]
    seconds: float


def run_suite(python: Path, packages: Path, arguments: list[str]) -> Run:
    # Neither interpreter may use the C extensions that SymPy and zope.interface would prefer.
    environment = os.environ | {
        "PYTHONPATH": str(packages),
        "MPMATH_NOGMPY": "1",
        "PURE_PYTHON": "1",
        "SYMPY_GROUND_TYPES": "python",
    }
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        options = [
            "-q",
            "--tb=line",
            "-p",
            "no:cacheprovider",
            "--continue-on-collection-errors",
            f"--junitxml={report}",
        ]
        before = os.times()
        result = subprocess.run(
            [python, "-m", "pytest", *options, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            check=False,
        )
        after = os.times()
        if not report.exists():
            sys.exit(
                f"{python} ended with status {result.returncode}:\n{(result.stdout + result.stderr)[-3000:].decode()}"
            )
        cases = {
            f"{case.get('classname')}.{case.get('name')}": case
            for case in ElementTree.parse(report).iter("testcase")
        }
    reasons = {name: case[0].get("message", "") for name, case in cases.items() if len(case)}
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Run(cases.keys() - reasons.keys(), reasons, seconds)


def write_row(suite: str, figures: str) -> None:
    row = rf"^(\| {re.escape(suite)}[^|]*)\|.*$"
    PAGE.write_text(re.sub(row, rf"\1{figures}", PAGE.read_text(), count=1, flags=re.MULTILINE))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", choices=SUITES, help="by default, all")
    parser.add_argument("--ouro", type=Path, default=ROOT / "build/release/ouro")
    args = parser.parse_args()
    installed = subprocess.check_output(
        [ROOT / "tools/environment.sh", "ecosystem", *PACKAGES.split()], text=True
    )
    cpython = Path(installed.strip())
    packages = cpython.parent.parent / "lib/python3.14/site-packages"

    print(
        "| Suite | Pass on CPython | Of those, on Ouro | CPython, CPU s | Ouro, CPU s |\n|---|--:|--:|--:|--:|"
    )
    failures, total = [], 0
    for name in args.suites or SUITES:
        expected, actual = (
            run_suite(python, packages, SUITES[name]) for python in (cpython, args.ouro.absolute())
        )
        missed = sorted(expected.passed - actual.passed)
        count = len(expected.passed)
        if not count:
            sys.exit(f"No test of {name} passes on CPython: {expected.reasons}")
        figures = f"| {count:,} | {count - len(missed):,} | {expected.seconds:.1f} | {actual.seconds:.1f} |"
        print(f"| {name} {figures}", flush=True)
        write_row(name, figures)
        failures += [f"{test}: {actual.reasons.get(test, 'not run')[:160]!r}" for test in missed]
        total += count
    print("", *failures, sep="\n")
    return 0 if total and len(failures) <= total * (1 - REQUIRED_SHARE) else 1


if __name__ == "__main__":
    sys.exit(main())
