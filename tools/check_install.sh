#!/bin/bash
# Uses an installed Ouro from outside the checkout, as a program and as a library. Usage: check_install.sh PREFIX
set -euo pipefail
prefix=$(realpath "$1")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

cat > host.c <<'END'
#include <ouro.h>

int main(void) {
    Ouro *ouro = ouro_new(&(OuroConfig){.grants = OURO_GRANT_STREAMS});
    bool has_run = ouro_run(ouro, "import json; print(json.dumps([6 * 7]))");
    ouro_free(ouro);
    return !has_run;
}
END
cat > CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(host C)
find_package(ouro 0.1 REQUIRED)
foreach(kind shared static)
    add_executable(${kind} host.c)
    target_link_libraries(${kind} ouro::${kind})
endforeach()
END

expect() {
    local output
    output=$("${@:2}")
    [ "$output" = "$1" ] || { echo "${*:2}: expected '$1', got '$output'"; exit 1; }
}

foreign_symbols() { nm --defined-only "$@" | awk 'NF == 3 && $3 !~ /^ouro_/'; }

expect "" foreign_symbols --dynamic "$prefix/lib/libouro.so"
expect "" foreign_symbols --extern-only "$prefix/lib/libouro.a"

read -ra flags <<< "$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs ouro)"
cc -std=c99 -pedantic -Werror host.c "${flags[@]}" -o host
expect "[42]" env LD_LIBRARY_PATH="$prefix/lib" ./host

cmake -B hosts -DCMAKE_PREFIX_PATH="$prefix" > /dev/null
cmake --build hosts > /dev/null
expect "[42]" hosts/shared
expect "[42]" hosts/static

expect "$prefix" "$prefix/bin/ouro" -c 'import sys; print(sys.prefix)'
echo "The installation in $prefix works."
