"""Each program runs twice, since Ouro imports natively until importlib has been loaded."""

import sys

from programs import folder_of, output_of, run

PRELUDES = ["", "import importlib.machinery\n"]


def check(files, program, expected):
    for prelude in PRELUDES:
        with folder_of(files) as folder:
            shown = output_of("-c", prelude + program, cwd=folder).replace(str(folder), "")
            assert shown == expected, (prelude, shown)


def check_error(files, program, expected):
    check(files, f"try:\n    {program}\nexcept ImportError as error:\n    print(error)", expected)


def test_relative_imports_and_the_attributes_of_a_package():
    files = {"p/__init__.py": "from . import a", "p/a.py": "from .q.b import x", "p/q/__init__.py": ""}
    files["p/q/b.py"] = "x = __name__, __package__, __file__"
    check(files, "import p; print(p.a.x, p.__path__)", "('p.q.b', 'p.q', '/p/q/b.py') ['/p']")


def test_a_spec_is_a_real_one():
    program = "import p; s = p.__spec__; print(type(s.loader).__name__, s.submodule_search_locations, s.cached == p.__cached__)"
    check({"p/__init__.py": ""}, program, "SourceFileLoader ['/p'] True")


def test_a_namespace_package_spans_folders():
    program = "import sys; sys.path += ['x', 'y']; import n.a, n.b; print(n.a.v + n.b.v)"
    check({"x/n/a.py": "v = 1", "y/n/b.py": "v = 2"}, program, "3")


def test_a_module_wins_over_a_folder_with_no_init():
    check({"m/data.txt": "", "m.py": "v = 1"}, "import m; print(m.v)", "1")


def test_a_failed_module_leaves_sys_modules():
    program = "import sys\ntry:\n    import m\nexcept ZeroDivisionError:\n    print('m' in sys.modules)"
    check({"m.py": "1 / 0"}, program, "False")


def test_a_module_may_replace_itself():
    check({"m.py": "import sys; sys.modules[__name__] = 5"}, "import m; print(m)", "5")


def test_star_takes_all_or_the_public_names():
    files = {"p/__init__.py": "__all__ = ['a', '_b']; _b = c = 1", "p/a.py": "", "m.py": "d = _e = 1"}
    program = "n = {}; exec('from p import *; from m import *', n); print(sorted(n))"
    check(files, program, "['__builtins__', '_b', 'a', 'd']")


def test_errors_say_what_is_missing():
    check_error({"m.py": ""}, "import m.x", "No module named 'm.x'; 'm' is not a package")
    check_error({"m.py": ""}, "from m import x", "cannot import name 'x' from 'm' (/m.py)")
    check_error({}, "from . import x", "attempted relative import with no known parent package")


def test_a_script_that_hides_a_library_module_is_told_so():
    with folder_of({"random.py": "from random import randint"}) as folder:
        assert (
            "same name as the standard library module named 'random'" in run("random.py", cwd=folder).stderr
        )


def test_a_finder_on_meta_path_comes_first():
    program = """import sys
class Finder:
    def find_spec(name, path, target):
        print(name)
sys.meta_path.insert(0, Finder)
import m"""
    check({"m.py": ""}, program, "m")


def test_a_traceback_leaves_out_importlib():
    for prelude in PRELUDES:
        with folder_of({"m.py": "1 / 0"}) as folder:
            assert "frozen importlib" not in run("-c", prelude + "import m", cwd=folder).stderr


def test_a_cache_is_written_and_goes_stale():
    for prelude in PRELUDES:
        with folder_of({"m.py": "print(1)"}) as folder:
            assert output_of("-c", prelude + "import m", cwd=folder) == "1"
            assert (folder / f"__pycache__/m.{sys.implementation.cache_tag}.pyc").exists()
            (folder / "m.py").write_text("print(22)")
            assert output_of("-c", prelude + "import m", cwd=folder) == "22"


def test_a_virtual_environment_has_its_own_packages_and_path_files():
    with folder_of({"extra/e.py": "v = 2"}) as folder:
        output_of("-m", "venv", "--without-pip", folder / "env")
        python = folder / "env/bin/python"
        packages = folder / output_of(
            "-c", "import sysconfig; print(sysconfig.get_path('purelib'))", executable=python
        )
        assert packages.is_relative_to(folder / "env")
        (packages / "m.py").write_text("v = 1")
        assert (
            output_of("-c", "import m, sys; print(m.v, sys.prefix)", executable=python) == f"1 {folder}/env"
        )
        (packages / "extra.pth").write_text(f"{folder}/extra\n")
        assert output_of("-c", "import m, e; print(m.v + e.v)", executable=python) == "3"
