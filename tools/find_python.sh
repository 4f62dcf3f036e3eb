#!/bin/sh
# Prints the path of the CPython 3.14 to build with: one on the PATH, or else one installed under build/.
set -eu
for name in python3.14 python3; do
    if "$name" -c 'import sys
if sys.version_info[:2] != (3, 14) or sys.implementation.name != "cpython": sys.exit(1)
print(sys.executable)' 2>/dev/null; then
        exit
    fi
done
tools=$(cd "$(dirname "$0")" && pwd)
if command -v micromamba >/dev/null || command -v conda >/dev/null; then
    exec "$tools/environment.sh" python
fi
if command -v uv >/dev/null; then
    export UV_PYTHON_INSTALL_DIR="$tools/../build/python"
    uv python install --quiet --no-bin 3.14 >&2
    exec uv python find 3.14
fi
echo "Ouro is built with CPython 3.14. Install it (or micromamba, conda or uv), or name it: make CPYTHON=PATH" >&2
exit 1
