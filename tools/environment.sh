#!/bin/sh
# Prints the path of a CPython 3.14 in a conda environment under build/, which it first makes if need be.
# Usage: environment.sh NAME [CONDA-FORGE PACKAGE...]
set -eu
folder=$(cd "$(dirname "$0")/.." && pwd)/build/$1
shift
if [ ! -x "$folder/bin/python3.14" ]; then
    if ! installer=$(command -v micromamba || command -v conda); then
        echo "This needs micromamba or conda, to install Python 3.14 $* from conda-forge." >&2
        exit 1
    fi
    "$installer" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge \
        'python=3.14.*=*_cp314' "$@" >&2
fi
echo "$folder/bin/python3.14"
