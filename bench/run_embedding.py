"""Measures embedding: the cost of an interpreter and of calls across the boundary, beside CPython and Lua."""

import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from common import BENCH, is_chosen, make_parser, print_table

SOURCES = BENCH / "embedding"


def cpython_flags() -> list[str]:
    setting = sysconfig.get_config_var
    folder = Path(sys.base_prefix, "lib")
    return [
        f"-I{sysconfig.get_path('include')}",
        f'-DPYTHON_HOME="{sys.base_prefix}"',
        f"-L{folder}",
        f"-L{setting('LIBPL')}",
        f"-Wl,-rpath,{folder}",
        f"-lpython{setting('LDVERSION')}",
        *shlex.split(setting("LIBS")),
    ]


def lua_flags() -> list[str]:
    command = ["pkg-config", "--cflags", "--libs", "lua5.4"]
    return shlex.split(subprocess.run(command, capture_output=True, text=True, check=False).stdout)


def build_peer(engine: str, flags: list[str], folder: str) -> Path | None:
    program = Path(folder, engine)
    sources = [SOURCES / "measure.c", SOURCES / f"with_{engine}.c"]
    command = ["cc", "-O2", "-o", str(program), *map(str, sources), *flags, "-lm", "-pthread"]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    if built.returncode:
        print(f"Leaving out {engine}, which cannot be linked:\n{built.stderr[:300]}", file=sys.stderr)
    return None if built.returncode else program


def measure(program: Path) -> dict[str, float]:
    output = subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout
    return {name: float(figure) for name, figure in (line.split("\t") for line in output.splitlines())}


def main() -> None:
    options = make_parser(__doc__).parse_args()
    columns = {"Ouro": measure(Path(options.ouro).with_name("bench_embedding"))}
    with tempfile.TemporaryDirectory() as folder:
        for title, engine, flags in ("CPython 3.14", "cpython", cpython_flags), ("Lua 5.4", "lua", lua_flags):
            if is_chosen(engine, options.filters) and (program := build_peer(engine, flags(), folder)):
                columns[title] = measure(program)
    rows = [
        [
            name,
            *(
                f"{figures[name]:,.{1 + (figures[name] < 10)}f}" if name in figures else ""
                for figures in columns.values()
            ),
        ]
        for name in columns["Ouro"]
    ]
    print_table("Embedding", ["", *columns], rows)


if __name__ == "__main__":
    main()
