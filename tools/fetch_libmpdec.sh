#!/bin/sh
# Installs conda-forge's libmpdec in build/libmpdec, unless the system has one. `decimal` works without, slowly.
set -eu
folder=$(cd "$(dirname "$0")/.." && pwd)/build/libmpdec
if [ -f "$folder/include/mpdecimal.h" ] || echo '#include <mpdecimal.h>' | ${CC:-cc} -E - >/dev/null 2>&1; then
    exit 0
fi
if ! installer=$(command -v micromamba || command -v conda) ||
    ! "$installer" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge libmpdec-devel; then
    echo "libmpdec was not found and could not be installed, so decimal will be the version in Python." >&2
fi
