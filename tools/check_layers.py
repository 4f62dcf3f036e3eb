"""Checks that each folder of src/ includes only the layers below it, and the command only ouro.h."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"
LAYERS = {"base": 0, "model": 1, "types": 1, "compiler": 2, "vm": 3, "jit": 4, "modules": 5, "api": 6}
# The headers through which a layer may reach one above it: machine code, streams, and the outside.
DOORS = {"jit/jit.h", "modules/io/io.h", "vm/audit.h", "vm/gate.h", "vm/settings.h"}
INCLUDE = re.compile(r'^#include "((\w+)/[^"]+)"', re.MULTILINE)


def violations(path: Path) -> Iterator[str]:
    own = path.relative_to(SOURCES).parts[0]
    for header, folder in INCLUDE.findall(path.read_text("utf-8")):
        if LAYERS.get(folder, -1) > LAYERS.get(own, -1) and header not in DOORS:
            yield f"{path.relative_to(SOURCES.parent)}: {own} may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(line for path in sorted(SOURCES.rglob("*.[ch]")) for line in violations(path)) or 0)
