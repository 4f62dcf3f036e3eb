"""The C libraries behind numbers and compression must neither outlast a limit nor open the sandbox."""

import sys

sys.path.insert(0, __file__.rpartition("/")[0] + "/../system")
from programs import output_of, run


def outcome(setup, statement, *options):
    program = f"{setup}\ntry:\n {statement}\nexcept Exception as error:\n print(type(error).__name__)\nelse:\n print('done')"
    return output_of("--sandbox", *options, "-c", program)


def test_decompression_stops_at_the_memory_limit():
    for name in ("zlib", "bz2", "compression.zstd"):
        setup = f"import {name} as codec; packed = codec.compress(bytes(6_000_000)); held = bytes(24_000_000)"
        assert (
            outcome(setup, "[codec.decompress(packed) for _ in range(3)]", "--max-memory", "40M")
            == "MemoryError"
        )


def test_a_compressors_own_memory_counts():
    assert outcome("import lzma", "lzma.compress(b'x', preset=9)", "--max-memory", "40M") == "MemoryError"
    assert outcome("import mmap", "mmap.mmap(-1, 50_000_000)", "--max-memory", "40M") == "MemoryError"


def test_long_computations_are_stopped():
    for program in (
        "import math; math.factorial(10**7)",
        "import math; math.comb(10**8, 5 * 10**7)",
        "pow(7, 10**8)",
    ):
        assert run("--max-seconds", "0.1", "-c", program).returncode == 124


def test_decimal_refuses_only_what_would_take_long():
    setup = "import _decimal as d; d.getcontext().prec = d.MAX_PREC"
    assert outcome(setup, "assert d.Decimal(10**40) * d.Decimal('0.5') + 1 == 5 * 10**39 + 1") == "done"
    assert outcome(setup, "d.Decimal(2).ln()") == "OverflowError"
    assert outcome(setup, "d.Decimal('1e999999') + 1") == "OverflowError"


def test_ctypes_describes_types_but_touches_no_memory():
    setup = "import ctypes\nclass Pair(ctypes.Structure): _fields_ = [('a', ctypes.c_char_p), ('b', ctypes.c_int)]"
    assert outcome(setup, "assert ctypes.sizeof(Pair) == 16") == "done"
    for statement in (
        "Pair()",
        "Pair.a.__get__(ctypes.memset)",
        "ctypes.string_at(1)",
        "ctypes.c_int.from_address(8)",
        "ctypes.CDLL(None)",
        "bytes(ctypes.memset)",
    ):
        assert outcome(setup, statement) == "PermissionError", statement


def test_zstd_is_refused_its_tables_before_it_fills_them():
    setup = "from compression import zstd"
    for statement in (
        "zstd.ZstdCompressor(22).compress(b'x')",
        "zstd.ZstdCompressor(12, zstd_dict=zstd.ZstdDict(bytes(9_000_000), is_raw=True).as_digested_dict)",
    ):
        assert outcome(setup, statement, "--max-memory", "32M") == "MemoryError"
    program = f"{setup}\ntry: zstd.ZstdCompressor(22).compress(b'x')\nexcept MemoryError: print(open('/proc/self/status').read())"
    peak = output_of("--max-memory", "32M", "-c", program).partition("VmHWM:")[2].split()[0]
    assert int(peak) < 300_000  # In KB. The tables take 650 MB.


def test_a_stop_is_reported_when_memory_is_full():
    program = "held = None\nwhile True:\n try: held = held, 1\n except MemoryError: pass"
    assert "Stop" in run("--max-memory", "4M", "--max-seconds", "0.2", "-c", program).stderr
