"""Starting the interpreter that runs the tests, on files made for the occasion."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def folder_of(files=None):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for path, contents in (files or {}).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        yield folder


def run(*arguments, cwd=None, input="", executable=sys.executable, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    command = [executable, *map(str, arguments)]
    options = {"capture_output": True, "encoding": "utf-8", "errors": "surrogateescape", "timeout": 200}
    return subprocess.run(command, cwd=cwd, input=input, env=environment | variables, check=False, **options)


def output_of(*arguments, **options):
    result = run(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout.removesuffix("\n")
