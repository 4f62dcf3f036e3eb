"""Writes a number that changes with the given files. Usage: fingerprint.py OUTPUT.c FILE...

It is the magic number of bytecode caches, so that no build runs what another compiler wrote.
"""

import binascii
import sys
from pathlib import Path


def main() -> None:
    output, *files = map(Path, sys.argv[1:])
    fingerprint = binascii.crc_hqx(b"".join(path.read_bytes() for path in sorted(files)), 0)
    output.write_text(f"#include <stdint.h>\nconst uint16_t compiler_fingerprint = {fingerprint};\n")


if __name__ == "__main__":
    main()
