import random
import signal
import sys

sys.path.insert(0, __file__.rpartition("/")[0] + "/../system")
from programs import folder_of, output_of, run


def damaged_copies(data):
    rng = random.Random(1)
    yield from (data[:size] for size in (0, 10, 16, 17, len(data) - 1))
    for place in rng.sample(range(16, len(data)), 6):
        yield data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


def test_a_damaged_cache_is_rebuilt_and_never_run():
    for prelude in "", "import importlib; ":
        with folder_of({"m.py": "def f(): return 'a long enough text' * 2\nprint(f())"}) as folder:
            expected = output_of("-c", prelude + "import m", cwd=folder)
            cache = folder / "__pycache__/m.ouro-314.pyc"
            sound = cache.read_bytes()
            for damaged in damaged_copies(sound):
                cache.write_bytes(damaged)
                assert output_of("-c", prelude + "import m", cwd=folder) == expected
                assert len(cache.read_bytes()) == len(sound)


def test_a_c_extension_is_refused_with_the_reason_unless_there_is_source():
    with folder_of({"only.abi3.so": "", "both.abi3.so": "", "both.py": "print('source')"}) as folder:
        assert (
            "ImportError: 'only' is a C extension for CPython" in run("-c", "import only", cwd=folder).stderr
        )
        assert output_of("-c", "import importlib, both", cwd=folder) == "source"


def test_starting_runs_no_python_code():
    assert output_of("-c", "import sys; print(sorted(sys.modules))") == "['__main__', 'builtins', 'sys']"


def test_a_kill_or_a_full_disk_while_a_cache_is_written_leaves_no_bad_cache():
    # A limit on the size of files cuts the write short, and then fails it or kills the process.
    source = (
        "import resource as r, signal as s; s.signal(s.SIGXFSZ, s.{}); r.setrlimit(r.RLIMIT_CORE, (0, 0))\n"
    )
    source += "usual = r.getrlimit(r.RLIMIT_FSIZE); r.setrlimit(r.RLIMIT_FSIZE, (100, usual[1]))\n"
    source += "import big; r.setrlimit(r.RLIMIT_FSIZE, usual)"
    for action, status in ("SIG_DFL", -signal.SIGXFSZ), ("SIG_IGN", 0):
        with folder_of({"big.py": f"text = {'x' * 5000!r}"}) as folder:
            assert run("-c", source.format(action), cwd=folder).returncode == status
            assert not list(folder.rglob("*.pyc"))
            assert output_of("-c", "import big; print(len(big.text))", cwd=folder) == "5000"
