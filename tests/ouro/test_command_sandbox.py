import sys

sys.path.insert(0, __file__.rpartition("/")[0] + "/../system")
from programs import folder_of, output_of, run

FILES = {"read/a": "A", "write/b": "B", "secret": "S", "readable/c": "C"}
VERDICT = """import os
try:
    {}
except PermissionError:
    print("denied")
else:
    print("done")"""


def verdicts(*statements):
    with folder_of(FILES) as folder:
        (folder / "write/out").symlink_to("../secret")
        (folder / "write/up").symlink_to("..")
        (folder / "write/nowhere").symlink_to("../new")
        (folder / "write/read").symlink_to("../read/a")
        options = ["--sandbox", "--allow-read", "read", "--allow-write=write", "-c"]
        found = {
            statement: output_of(*options, VERDICT.format(statement), cwd=folder) for statement in statements
        }
        assert (folder / "secret").read_text() + (folder / "read/a").read_text() == "SA"
        assert not (folder / "new").exists()
        return found


def check(verdict, *statements):
    found = verdicts(*statements)
    assert found == dict.fromkeys(statements, verdict), found


def test_granted_folders_work():
    check(
        "done",
        "assert open('read/a').read() == open('write/read').read() == 'A'",
        "assert os.listdir('read') == ['a']",
        "os.makedirs('write/x/y'); open('write/x/y/z', 'w').write('z'); os.rename('write/x', 'write/w')",
        "import json, re, dataclasses, inspect; inspect.getsource(json.dumps)",
    )


def test_nothing_leads_out_of_a_granted_folder():
    paths = [
        "secret",
        "missing",
        "readable/c",
        "read/../secret",
        "write/out",
        "write/up/secret",
        "write/up/no/no",
    ]
    check(
        "denied",
        *(f"open({path!r})" for path in paths),
        "open('write/nowhere', 'w')",
        "os.listdir('write/up/')",
    )


def test_a_readable_folder_cannot_be_changed():
    check(
        "denied",
        "open('read/a', 'a')",
        "open('write/read', 'w')",
        "os.remove('read/a')",
        "os.link('read/a', 'write/a')",
        "os.rename('write/b', 'read/b')",
        "os.chmod(os.open('read/a', os.O_RDONLY), 0)",
        "os.open('../secret', os.O_RDONLY, dir_fd=os.open('read', os.O_RDONLY))",
    )


def test_the_process_is_out_of_reach():
    check("denied", "os.system('true')", "os.fork()", "import socket; socket.socket()", "os._exit(0)")
    assert output_of("--sandbox", "-c", "import os; print(dict(os.environ))") == "{}"


def test_a_script_needs_no_grant_but_its_neighbours_do():
    with folder_of({"main.py": "print(1); import other", "other.py": ""}) as folder:
        result = run("--sandbox", "main.py", cwd=folder)
        assert result.stdout == "1\n" and "No module named 'other'" in result.stderr
        assert output_of("--sandbox", "--allow-read", ".", "main.py", cwd=folder) == "1"


def test_running_out_of_time_cannot_be_caught():
    program = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
    result = run("--sandbox", "--max-seconds", "0.1", "-c", program)
    assert result.returncode == 124 and "time limit" in result.stderr


def test_running_out_of_memory_is_an_exception():
    result = run("--sandbox", "--max-memory", "16M", "-c", "x = bytearray(20 << 20)")
    assert result.returncode == 1 and "MemoryError" in result.stderr


def test_wrong_limits_are_refused():
    for options in (
        ["--max-memory=12X"],
        ["--max-seconds", "-1"],
        ["--max-seconds=nan"],
        ["--allow-read", "."],
    ):
        assert run(*options, "-c", "pass").returncode == 2


def test_asyncio_runs():
    source = "import asyncio; print(asyncio.run(asyncio.wait_for(asyncio.sleep(0.001, 'slept'), 9)))"
    assert output_of("--sandbox", "-c", source) == "slept"


def test_the_names_that_site_adds_work():
    assert run("--sandbox", "-c", "repr(help); exit(3)").returncode == 3


def test_a_time_based_uuid_is_made_without_libuuid():
    program = "import sys, uuid; print(uuid.uuid1().version, '_uuid' in sys.modules)"
    assert output_of("--sandbox", "-c", program).split() == ["1", "False"]
