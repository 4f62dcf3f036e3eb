"""Packs the running CPython's standard library, and lib/, into the archive that src/vm/library.h describes.

Usage: library.py OUTPUT LIB_FOLDER MODULE...

MODULE is the name of a top-level module to keep, along with what it needs in order to be imported; or "all",
or "none". A file in lib/ takes the place of CPython's of the same name; one in lib/overlays/ is appended to it
or, if it starts with "# Goes before: LINE", put in before that line.
"""

import ast
import struct
import sys
import sysconfig
from collections.abc import Iterator
from importlib.util import resolve_name
from itertools import accumulate
from pathlib import Path

LEFT_OUT = {"test", "idlelib", "tkinter", "turtle", "turtledemo", "site-packages", "lib-dynload", "overlays"}
LEFT_OUT_PREFIXES = ("config-", "_sysconfig_vars", "_sysconfigdata_", "build-details", "sitecustomize")
INSERTION = b"# Goes before: "
ENTRY = struct.Struct("=6I")


def top_level_name(path: str) -> str:
    return path.partition("/")[0].removesuffix(".py")


def read_folder(root: Path) -> Iterator[tuple[str, bytes]]:
    for folder, folders, files in root.walk():
        folders[:] = [name for name in folders if name != "__pycache__" and (folder != root or is_kept(name))]
        for name in files:
            if folder != root or is_kept(name):
                yield (folder / name).relative_to(root).as_posix(), (folder / name).read_bytes()


def is_kept(name: str) -> bool:
    return top_level_name(name) not in LEFT_OUT and not name.startswith(LEFT_OUT_PREFIXES)


def with_overlay(source: bytes, overlay: bytes) -> bytes:
    if not overlay.startswith(INSERTION):
        return source + b"\n\n" + overlay
    line = overlay.partition(b"\n")[0].removeprefix(INSERTION)
    place = source.index(b"\n" + line + b"\n")
    return source[:place] + b"\n" + overlay + source[place:]


def names_imported(node: ast.AST, package: str) -> Iterator[str]:
    """What may be imported as a module runs, which leaves out its functions and its use as a script."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.If(test=ast.Compare(left=ast.Name("__name__"))):
            pass
        case ast.Import(names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module, names, level):
            base = resolve_name("." * level + (module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in names)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from names_imported(child, package)


def paths_needed(path: str, source: bytes) -> Iterator[str]:
    for name in names_imported(ast.parse(source), path.rpartition("/")[0].replace("/", ".")):
        for stem in accumulate(name.split("."), lambda folder, part: f"{folder}/{part}"):
            yield from (f"{stem}.py", f"{stem}/__init__.py")


def choose(files: dict[str, bytes], modules: list[str]) -> dict[str, bytes]:
    if "all" in modules:
        return files
    if unknown := set(modules) - {"none", *map(top_level_name, files), *sys.stdlib_module_names}:
        sys.exit(f"OURO_LIBRARY_MODULES: the standard library has no {', '.join(sorted(unknown))}")
    chosen: dict[str, bytes] = {}
    waiting = [path for path in files if top_level_name(path) in modules]
    while waiting:
        if (path := waiting.pop()) in files and path not in chosen:
            chosen[path] = files[path]
            waiting += paths_needed(path, files[path]) if path.endswith(".py") else []
    return chosen


def gather(own: Path) -> dict[str, bytes]:
    files = dict(read_folder(Path(sysconfig.get_path("stdlib"))))
    files.update(read_folder(own))
    for path, overlay in read_folder(own / "overlays"):
        files[path] = with_overlay(files[path], overlay)
    return files


def pack(files: dict[str, bytes]) -> bytes:
    paths = sorted(path.encode() for path in files)
    contents = [files[path.decode()] for path in paths]
    path_at = 4 + ENTRY.size * len(paths)
    content_at = path_at + sum(map(len, paths))
    index = [struct.pack("=I", len(paths))]
    for path, content in zip(paths, contents, strict=True):
        index.append(ENTRY.pack(path_at, len(path), content_at, len(content), 0, 0))
        path_at += len(path)
        content_at += len(content)
    return b"".join(index + paths + contents)


def main() -> None:
    output, own, *modules = sys.argv[1:]
    Path(output).write_bytes(pack(choose(gather(Path(own)), modules)))


if __name__ == "__main__":
    main()
