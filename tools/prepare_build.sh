#!/bin/sh
# Checks that the system has what a build needs, and says in one message what to install if it has not.
# libmpdec and zstd's headers, which systems often lack, are fetched from conda-forge into build/fetched.
set -eu
fetched=$(cd "$(dirname "$0")/.." && pwd)/build/fetched
compiler=${CC:-cc}

has_header() { echo "#include <$1>" | $compiler -isystem "$fetched/include" -E - >/dev/null 2>&1; }

# Each argument is HEADER:PACKAGE. Prints the packages whose headers are missing.
missing() {
    for pair; do has_header "${pair%:*}" || printf ' %s' "${pair#*:}"; done
}

needed=$(missing stdio.h:gcc gmp.h:libgmp-dev)
command -v cmake >/dev/null || needed="$needed cmake"
if [ -n "$needed" ]; then
    echo "Ouro cannot be built until these are installed (as Debian names them):$needed" >&2
    exit 1
fi

wanted=$(missing mpdecimal.h:libmpdec-devel zstd.h:zstd)
if [ -n "$wanted" ] && installer=$(command -v micromamba || command -v conda); then
    [ -d "$fetched/conda-meta" ] && action=install || action=create
    # shellcheck disable=SC2086
    "$installer" $action --quiet --yes --prefix "$fetched" --override-channels --channel conda-forge $wanted ||
        echo "Could not fetch$wanted." >&2
fi

optional=$(missing openssl/core_names.h:libssl-dev zlib.h:zlib1g-dev bzlib.h:libbz2-dev lzma.h:liblzma-dev \
    zstd.h:libzstd-dev sqlite3.h:libsqlite3-dev expat.h:libexpat1-dev ffi.h:libffi-dev curses.h:libncurses-dev \
    readline/history.h:libreadline-dev uuid/uuid.h:uuid-dev mpdecimal.h:libmpdec-dev)
if [ -n "$optional" ]; then
    echo "Ouro will lack the modules that wrap these, and their tests will fail:$optional" >&2
fi
