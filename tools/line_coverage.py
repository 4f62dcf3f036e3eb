"""Prints the share of each folder's lines that ran, from a build with `--coverage`. Usage: line_coverage.py BUILD [FOLDER]

Given a folder of src/, it lists that folder's files instead.
"""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"


def lines_run(build: Path) -> dict[Path, dict[int, bool]]:
    """A line of a header counts as run if it ran in any file that includes it."""
    command = ["gcov", "--json-format", "--stdout", *map(str, build.resolve().rglob("*.gcno"))]
    files: dict[Path, dict[int, bool]] = defaultdict(lambda: defaultdict(bool))
    for report in subprocess.run(command, capture_output=True, check=True).stdout.splitlines():
        for file in json.loads(report)["files"]:
            path = (build / file["file"]).resolve()
            for line in file["lines"] if path.is_relative_to(SOURCES) else []:
                files[path][line["line_number"]] |= line["count"] > 0
    return {path.relative_to(SOURCES): lines for path, lines in files.items()}


def main(build: str, folder: str = "") -> None:
    groups: dict[str, list[bool]] = defaultdict(list)
    for path, lines in lines_run(Path(build)).items():
        if path.is_relative_to(folder):
            groups[str(path) if folder else path.parts[0]] += lines.values()
    for name, ran in sorted(groups.items()):
        print(f"{sum(ran) / len(ran):6.1%} of {len(ran):6,} lines  src/{name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
