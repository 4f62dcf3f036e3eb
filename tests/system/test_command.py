import os
import signal
import subprocess
import sys
import zipfile
from contextlib import suppress

from programs import folder_of, output_of, run

SHOW = "import sys; print(__name__, sys.argv, repr(sys.path[0]))"


def test_a_command_gets_the_rest_of_the_line():
    assert output_of("-c", SHOW, "-u", "x") == "__main__ ['-c', '-u', 'x'] ''"


def test_a_command_is_dedented():
    assert output_of("-c", "\n    if 1:\n        print(1)\n  \n    print(2)") == "1\n2"


def test_a_script_imports_from_the_folder_that_its_link_leads_to():
    with folder_of({"real/main.py": SHOW}) as folder:
        (folder / "link.py").symlink_to("real/main.py")
        assert output_of("link.py", "a", cwd=folder) == f"__main__ ['link.py', 'a'] '{folder}/real'"


def test_a_module_a_folder_and_a_zip_file_are_programs():
    with folder_of({"tool/__main__.py": SHOW, "tool/__init__.py": ""}) as folder:
        with zipfile.ZipFile(folder / "tool.zip", "w") as archive:
            archive.writestr("__main__.py", SHOW)
        assert output_of("-m", "tool", cwd=folder) == f"__main__ ['{folder}/tool/__main__.py'] '{folder}'"
        assert output_of("tool", cwd=folder) == f"__main__ ['tool'] '{folder}/tool'"
        assert output_of("tool.zip", cwd=folder) == f"__main__ ['tool.zip'] '{folder}/tool.zip'"


def test_standard_input_is_a_program():
    assert output_of(input=SHOW) == "__main__ [''] ''"
    assert output_of("-", "a", input=SHOW) == "__main__ ['-', 'a'] ''"


def test_a_compiled_file_is_a_program():
    with folder_of({"main.py": "print(6 * 7)"}) as folder:
        output_of("-m", "compileall", "-b", "main.py", cwd=folder)
        assert output_of("main.pyc", cwd=folder) == "42"


def test_exit_statuses():
    assert run("-c", "raise SystemExit(7)").returncode == 7
    assert run("-c", "exit()").returncode == 0
    assert run("-c", "1 / 0").returncode == 1
    assert run("-c", "raise KeyboardInterrupt").returncode == -signal.SIGINT
    assert run("--no-such-option").returncode == run("-c").returncode == 2
    result = run("-c", "import sys; sys.exit('why')")
    assert (result.returncode, result.stderr) == (1, "why\n")


def test_a_missing_script_is_named():
    result = run("/no/such.py")
    assert result.returncode == 2
    assert result.stderr.endswith(": can't open file '/no/such.py': [Errno 2] No such file or directory\n")


def test_lost_output_is_reported():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [sys.executable, "-E", "-c", "print(1)"], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert result.returncode == 120 and b"BrokenPipeError" in result.stderr


def test_closed_standard_streams_are_none():
    program = "import sys; sys.exit(3 if sys.stdin is sys.stdout is None else 4)"
    assert subprocess.call(["sh", "-c", '"$0" -c "$1" <&- >&-', sys.executable, program]) == 3


def test_options_and_variables_set_the_flags():
    show = "import sys; f = sys.flags; print(f.optimize, f.isolated, f.safe_path, f.no_user_site, __debug__)"
    assert output_of("-OOI", "-c", show) == "2 1 True 1 False"
    assert output_of("-c", show, PYTHONOPTIMIZE="1", PYTHONSAFEPATH="x") == "1 0 True 0 False"
    assert output_of("-E", "-c", show, PYTHONOPTIMIZE="1") == "0 0 False 0 True"


def test_warning_options_go_from_weakest_to_strongest():
    show = "import sys; print(sys.warnoptions, sys._xoptions)"
    shown = output_of("-b", "-Wonce", "-Xa=b", "-c", show, PYTHONWARNINGS="error,ignore")
    assert shown == "['error', 'ignore', 'once', 'default::BytesWarning'] {'a': 'b'}"


def test_the_encoding_of_the_streams_can_be_chosen():
    assert output_of("-c", "print('é')", PYTHONIOENCODING="ascii:backslashreplace") == r"\xe9"
    show = "import sys; print(sys.stdout.encoding)"
    assert [output_of("-c", show, PYTHONIOENCODING=name) for name in ("UTF8", "latin1")] == [
        "utf-8",
        "iso8859-1",
    ]


def test_the_traceback_of_a_command_shows_its_line():
    assert "    x = 1 / 0\n        ~~^~~\n" in run("-c", "x = 1 / 0").stderr


def test_the_prompt_follows_a_program_that_failed():
    result = run("-i", "-c", "x = 2; 1 / 0", input="if x:\n    x * 3\n\n_ + 1\nnope\nexit(5)\n")
    assert (result.stdout, result.returncode) == ("6\n7\n", 5)
    assert ">>> ... ... >>> " in result.stderr and "NameError" in result.stderr


def test_the_prompt_names_the_fault_in_a_block_of_one_line():
    assert "'return' outside function" in run("-i", input="for x in (): return\n\n").stderr


def test_the_prompt_ends_when_its_input_is_closed():
    assert run("-i", input="import os; os.close(0)\n").returncode == 0


def test_source_files_run_as_people_save_them():
    files = {
        "bom.py": b"\xef\xbb\xbfprint('\xc3\xa9')\r\n",
        "cr.py": b"if 1:\r\tprint('\xc3\xa9')",
        "é.py": b"# coding: latin-1\nprint('\xe9')\n",
    }
    with folder_of(files) as folder:
        assert [output_of(name, cwd=folder, LC_ALL="C") for name in files] == ["é"] * 3


def test_the_prompt_edits_lines_at_a_terminal():
    with folder_of() as folder:
        controller, terminal = os.openpty()
        variables = {"TERM": "xterm", "PYTHON_HISTORY": str(folder / "history"), "LC_ALL": "C.UTF-8"}
        with subprocess.Popen(
            [sys.executable, "-q"], stdin=terminal, stdout=terminal, stderr=terminal, env=variables
        ) as process:
            os.close(terminal)
            screen = b""
            while b">>>" not in screen:
                screen += os.read(controller, 4096)
            os.write(controller, b"it(4 * 5)\x01ex\r")  # Ctrl-A goes to the start of the line.
            with suppress(OSError):
                while b"Traceback" not in screen:
                    screen += os.read(controller, 4096)
                process.kill()
        os.close(controller)
    assert process.returncode == 20, screen


def test_a_nul_in_a_script_is_pointed_out():
    with folder_of({"main.py": "x = 1\ny = '\0'\n"}) as folder:
        errors = run("main.py", cwd=folder).stderr
    assert errors.endswith("line 2\n    y = '\nSyntaxError: source code cannot contain null bytes\n")


def test_the_first_line_can_be_skipped_without_renumbering_the_rest():
    with folder_of({"main.bat": "@not python\nimport sys; print(sys._getframe().f_lineno)"}) as folder:
        assert output_of("-x", folder / "main.bat") == "2"


def test_import_times_nest_and_add_up():
    with folder_of({"outer.py": "import inner", "inner.py": "import time; time.sleep(0.01)"}) as folder:
        report = run("-X", "importtime", "-c", "import outer", cwd=folder).stderr.splitlines()
    assert report[0] == "import time: self [us] | cumulative | imported package"
    inner, outer = (line.removeprefix("import time:").split("|") for line in report[-2:])
    assert (inner[2], outer[2]) == ("   inner", " outer")
    assert int(inner[1]) >= 10_000
    assert int(outer[0]) + int(inner[1]) <= int(outer[1]) + 1


def test_import_times_can_show_what_was_imported_already():
    report = run("-c", "import os, os", PYTHONPROFILEIMPORTTIME="2").stderr
    assert report.endswith("import time: cached    | cached     | os\n")


def test_a_fixed_hash_seed_can_be_overridden():
    def hashes(*options):
        return {output_of(*options, "-c", "print(hash('text'))", PYTHONHASHSEED="7") for _ in range(2)}

    assert [len(hashes(*options)) for options in ([], ["-R"], ["-E"], ["-I"])] == [1, 2, 2, 2]


def test_a_hash_seed_must_be_a_number():
    for seed in "-1", "7x", "4294967296":
        assert 'PYTHONHASHSEED must be "random" or an integer' in run("-c", "", PYTHONHASHSEED=seed).stderr


def test_a_command_must_be_text():
    assert run("-c", "\udcff").stderr.startswith("Unable to decode the command from the command line:\n")


def test_the_asyncio_prompt_awaits():
    assert "5" in output_of("-m", "asyncio", input="print(await asyncio.sleep(0, 2 + 3))\n")
