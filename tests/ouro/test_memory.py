"""What Ouro promises about memory beyond what Python does."""

import gc
import os
import tempfile
import warnings


def resident_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGESIZE")


def test_freed_memory_goes_back_to_the_system():
    data = [bytes([n % 256]) * 400 for n in range(400_000)]
    peak = resident_bytes()
    del data
    assert resident_bytes() < peak - (100 << 20)


def test_a_file_in_a_dead_cycle_is_flushed_before_it_is_closed():
    with tempfile.NamedTemporaryFile() as target, warnings.catch_warnings(action="ignore"):
        cycle = [open(target.name, "w")]
        cycle[0].write("kept")
        cycle.append(cycle)
        del cycle
        gc.collect()
        assert target.read() == b"kept"
