"""Installs, from conda-forge and under build/peers, the other interpreters and the workloads' libraries."""

import shutil
import subprocess
import sys
from pathlib import Path

from common import BUILD, Interpreter

PEERS = BUILD / "peers"
LIBRARIES = PEERS / "libraries"
PACKAGES = {"cpython315": "python=3.15", "pypy": "pypy3.9", "micropython": "micropython"}
LIBRARY_VERSIONS = {
    "jinja2": "3.1.6",
    "markupsafe": "3",
    "pygments": "2.21.0",
    "sqlglot": "28.10.1",
    "pyparsing": "3.3.3",
    "networkx": "3.7",
}

MICROPYTHON = Interpreter("MicroPython", (str(PEERS / "micropython/bin/micropython"),))
FULL_PYTHONS = [
    Interpreter("3.15", (str(PEERS / "cpython315/bin/python3"),), {"PYTHON_JIT": "0"}),
    Interpreter("3.15 JIT", (str(PEERS / "cpython315/bin/python3"),), {"PYTHON_JIT": "1"}),
    Interpreter("PyPy", (str(PEERS / "pypy/bin/pypy3"),)),
]


def installed(interpreters: list[Interpreter]) -> list[Interpreter]:
    return [each for each in interpreters if Path(each.command[0]).exists()]


def create(prefix: Path, *arguments: str) -> None:
    command = ["micromamba", "create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    subprocess.run([*command, "--prefix", str(prefix), *arguments], check=True)


def install_libraries() -> None:
    """Copies only their Python source, so that every interpreter runs the same code."""
    prefix = PEERS / "staging"
    create(prefix, "python=3.14", *(f"{name}={version}" for name, version in LIBRARY_VERSIONS.items()))
    for name in LIBRARY_VERSIONS:
        source = prefix / "lib/python3.14/site-packages" / name
        shutil.copytree(source, LIBRARIES / name, ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    shutil.rmtree(prefix)


def main() -> None:
    if not shutil.which("micromamba"):
        sys.exit("Installing the peers needs micromamba on the PATH.")
    for folder, package in PACKAGES.items():
        if not (PEERS / folder).exists():
            create(PEERS / folder, package)
    if not LIBRARIES.exists():
        install_libraries()


if __name__ == "__main__":
    main()
