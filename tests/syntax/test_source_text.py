"""Source as people save and type it: encodings, line endings, warnings and unfinished input."""

import codeop
import subprocess
import sys
import tempfile
import warnings

from harness import raises

PROGRAM = "if True:\n\ttext = '''é\nb'''\n\ttotal = 1 + \\\n 2  # note\n"


def run(source):
    namespace = {}
    exec(source, namespace)
    return namespace["text"], namespace["total"]


def warnings_of(source):
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        compile(source, "<test>", "exec")
    return [(warning.lineno, str(warning.message).split(". ")[0]) for warning in seen]


def test_any_line_ending_will_do():
    for ending in "\n", "\r\n", "\r":
        source = PROGRAM.replace("\n", ending)
        assert run(source) == run(source.encode()) == run(source.rstrip()) == ("é\nb", 3)


def test_a_byte_order_mark_is_skipped():
    assert run(PROGRAM.encode("utf-8-sig")) == ("é\nb", 3)


def test_an_encoding_is_declared_in_the_first_two_lines():
    for header in (
        "# coding: latin-1\n",
        "#!/bin/sh\r\n# vim: set fileencoding=cp1252 :\r\n",
        "\n#coding=l1\n",
    ):
        assert run((header + PROGRAM).encode("latin-1")) == ("é\nb", 3)
    for header in "", "\n\n# coding: latin-1\n", "pass\n# coding: latin-1\n":
        with raises(SyntaxError):
            run((header + PROGRAM).encode("latin-1"))


def test_a_declaration_must_make_sense():
    with raises(SyntaxError, "unknown encoding: klingon"):
        exec(b"# coding: klingon\n")
    with raises(SyntaxError, "with BOM"):
        exec(b"\xef\xbb\xbf# coding: latin-1\n")


def test_null_bytes_are_refused():
    with raises(SyntaxError, "cannot contain null bytes"):
        exec("x = 1 # \0")


def test_a_form_feed_resets_the_indentation():
    assert run("  \ftext = 1\n\f\ntotal = 2") == (1, 2)


def test_names_are_normalised():
    assert run("ｔｅｘｔ = 1; 𝐭𝐨𝐭𝐚𝐥 = 2") == (1, 2)


def test_dubious_escapes_warn_once_at_their_line():
    assert warnings_of("x = '''\n\\d\\w'''") == [(2, '"\\d" is an invalid escape sequence')]
    assert warnings_of("with ('\\777') as x: pass") == [(1, '"\\777" is an invalid octal escape sequence')]
    assert warnings_of("f'\\{x}'") == [(1, '"\\{" is an invalid escape sequence')]
    assert warnings_of("r'\\d', '\\\\d'") == []


def test_a_keyword_may_touch_a_number_with_a_warning():
    assert warnings_of("x = 1if x else 0") == [(1, "invalid decimal literal")]


def test_unfinished_input_asks_for_more():
    for source in (
        "if x:",
        "if x:\n  pass",
        "(1,",
        "'''a",
        "x = \\",
        "@decorator",
        "try:\n  pass\n",
        "f'''{a}",
    ):
        assert codeop.compile_command(source) is None, source
    for source in "if x:\n  pass\n", "x = 1", "", "# note":
        assert codeop.compile_command(source) is not None, source
    for source in "x = = 1", "(1]", "'a":
        with raises(SyntaxError):
            codeop.compile_command(source)


def test_interactive_input_is_one_statement():
    compile("x = 1\n\n# note\n", "<test>", "single")
    with raises(SyntaxError, "multiple statements found"):
        compile("x = 1\ny = 2", "<test>", "single")


def test_an_error_quotes_its_line():
    with raises(IndentationError) as caught:
        compile("a = 1\r\n  b = 2\r\n", "<test>", "exec")
    assert (caught.value.filename, caught.value.text) == ("<test>", "  b = 2\n")


def test_barry_swaps_the_inequality_operator():
    assert run("from __future__ import barry_as_FLUFL\ntext, total = 1 <> 2, 1 <> 1") == (True, False)
    with raises(SyntaxError, "use '<>' instead"):
        run("from __future__ import barry_as_FLUFL\n1 != 2")


def test_errors_of_encoding_name_their_line():
    rows = [
        (b"x = 1\ny = '\xe9'\n", "Non-UTF-8 code starting with '\\xe9'"),
        (b"\xef\xbb\xbf\n# coding: latin-1\n", "with BOM"),
    ]
    for source, message in rows:
        with raises(SyntaxError, message) as caught:
            compile(source, "<test>", "exec")
        assert caught.value.lineno == 2


def test_a_script_that_is_not_text_is_refused_at_its_line():
    rows = [
        (b"x = 1\ny = \0\n", "line 2", "source code cannot contain null bytes"),
        ("x = 1".encode("utf-16"), "line 1", "Non-UTF-8 code starting with '\\xff' in file"),
        (b"# coding: utf-8\ny = '\xe9'\n", "line 2", "'utf-8' codec can't decode byte 0xe9"),
    ]
    for source, line, message in rows:
        with tempfile.NamedTemporaryFile(suffix=".py") as script:
            script.write(source)
            script.flush()
            report = subprocess.run(
                [sys.executable, script.name], capture_output=True, check=False
            ).stderr.decode()
        assert line in report and message in report, report


def test_a_warning_that_becomes_an_error_has_its_line_and_column():
    rows = [
        ("é = 1\né = 2; x = 1if x else 0\ny", "é = 2; x = 1if x else 0", 12),
        ("x = 1\né = f'a\\{x}'\ny", "é = f'a\\{x}'", 9),
        ("x = 1\néé = 1, 'a\\d'\ny", "éé = 1, 'a\\d'", 11),
        ("x = '''\na\\d'''\ny", "a\\d'''", 2),
    ]
    for source, line, offset in rows:
        with warnings.catch_warnings(action="error"), raises(SyntaxError) as caught:
            compile(source, "<test>", "exec")
        assert (caught.value.lineno, caught.value.text.rstrip(), caught.value.offset) == (2, line, offset)
