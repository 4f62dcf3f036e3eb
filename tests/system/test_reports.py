"""What is written to standard error about exceptions and warnings that nothing handled."""

from programs import run

WITHOUT_TRACEBACK = "import sys; sys.modules['traceback'] = None\n"


def errors_of(program, *options):
    return run(*options, "-c", program).stderr


def test_a_chain_is_shown_without_the_traceback_module():
    program = """
try:
    try: 1 / 0
    except Exception as error: raise KeyError('middle') from error
except KeyError:
    raise ValueError('last')
"""
    lines = [line for line in errors_of(WITHOUT_TRACEBACK + program).splitlines() if line[:1].strip()]
    assert [line for line in lines if not line.startswith("Traceback")] == [
        "ZeroDivisionError: division by zero",
        "The above exception was the direct cause of the following exception:",
        "KeyError: 'middle'",
        "During handling of the above exception, another exception occurred:",
        "ValueError: last",
    ]


def test_a_group_is_shown_without_the_traceback_module():
    report = errors_of(WITHOUT_TRACEBACK + "raise ExceptionGroup('many', [KeyError(n) for n in range(17)])")
    assert "ExceptionGroup: many (17 sub-exceptions)" in report


def test_recursion_and_syntax_are_shown_without_the_traceback_module():
    assert "[Previous line repeated 996 more times]" in errors_of(WITHOUT_TRACEBACK + "def f(): f()\nf()")
    report = errors_of(WITHOUT_TRACEBACK + "raise SyntaxError('bad', ('a.py', 3, 2, 'x y z', 3, 4))")
    assert "SyntaxError: bad" in report
    report = errors_of(WITHOUT_TRACEBACK + "class Odd(Exception): __str__ = None\nraise Odd")
    assert "Odd: <exception str() failed>\n" in report


def test_an_error_is_shown_without_its_hook_or_its_stream():
    assert errors_of("import sys; del sys.excepthook; 1 / 0").startswith("sys.excepthook is missing\n")
    assert errors_of("import sys; del sys.stderr; 1 / 0").endswith("lost sys.stderr\n")
    assert errors_of("raise SystemExit('text')") == "text\n"


def test_an_error_in_a_finaliser_or_in_its_hook_is_shown():
    program = "import sys\nclass Odd:\n def __del__(self): 1 / 0\n"
    report = errors_of(program + "Odd()")
    assert report.startswith("Exception ignored while calling deallocator") and "ZeroDivisionError" in report
    report = errors_of(program + "sys.unraisablehook = lambda report: [][0]\nOdd()")
    assert report.startswith("Exception ignored in sys.unraisablehook") and "IndexError" in report


def test_an_audit_hook_hears_of_events_and_can_refuse_them():
    program = """
import sys
def hook(event, args):
    if event == 'mine': print(args, file=sys.stderr)
    if event in ('sys.addaudithook', 'sys.excepthook'): raise RuntimeError
sys.addaudithook(hook)
sys.addaudithook(print)
sys.audit('mine', 1, 2)
1 / 0
"""
    assert errors_of(program) == "(1, 2)\n"


def test_a_warning_is_shown_without_the_warnings_module():
    program = "import sys, _warnings; sys.modules['warnings'] = None; _warnings.warn('text')"
    assert errors_of(program).startswith("<string>:1: UserWarning: text\n")


def test_damaged_settings_of_warnings_are_reported():
    def complaint(damage):
        return errors_of(f"import warnings as w; {damage}; w.warn('text')").splitlines()[-1]

    assert complaint("w.filters = 1") == "ValueError: _warnings.filters must be a list"
    assert complaint("w.filters = [1]") == "ValueError: warnings.filters item 0 isn't a 5-tuple"
    assert (
        complaint("w.filters = [(1, None, Warning, None, 0)]")
        == "TypeError: action must be a string, not 'int'"
    )
    assert (
        complaint("w.defaultaction = 1") == "TypeError: _warnings.defaultaction must be a string, not 'int'"
    )
    assert complaint("w._showwarnmsg = 1") == "TypeError: warnings._showwarnmsg() must be set to a callable"
    assert (
        complaint("w.warn_explicit('a', Warning, 'b', 1, registry=1)")
        == "TypeError: 'registry' must be a dict or None"
    )


def test_mixing_bytes_and_text_can_be_a_warning():
    report = errors_of("b'' == ''\nb'' == 1\nstr(bytearray())", "-b")
    for message in "between bytes and string", "between bytes and int", "str() on a bytearray instance":
        assert message in report
