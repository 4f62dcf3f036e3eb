import pickle
import string
from string.templatelib import Interpolation, Template

from harness import raises


def test_percent_pads_by_characters():
    assert "%4s|%-4s|%.1s|%c" % ("中", "é", "文字", 0x4E2D) == "   中|é   |文|中"


def test_percent_places_signs_prefixes_and_zeros():
    assert "%#06x|%+.3d|%-+5d|% 07.2f|%*d" % (-10, 5, 5, 1.5, -3, 1) == "-0x00a|+005|+5   | 001.50|1  "


def test_percent_reads_keys_with_parentheses():
    assert "%(a(b))s %%" % {"a(b)": 1} == "1 %"


def test_percent_on_bytes():
    assert b"%b %s %a %c" % (b"a", memoryview(b"b"), "é", 255) == b"a b '\\xe9' \xff"
    assert type(bytearray(b"%d") % 1) is bytearray


def test_percent_reports_mistakes():
    for template, values, kind, message in [
        ("%s %s", (1,), TypeError, "not enough arguments"),
        ("%s", (1, 2), TypeError, "not all arguments converted"),
        ("%x", 1.5, TypeError, "%x format: an integer is required, not float"),
        ("中%y", 1, ValueError, "unsupported format character 'y' (0x79) at index 2"),
        ("%5", 1, ValueError, "incomplete format"),
    ]:
        with raises(kind, message):
            template % values


def test_format_follows_paths_and_nested_specs():
    assert "{0[k][1].real:{1}>{width}}{{}}".format({"k": [0, 7]}, "中", width=3) == "中中7{}"
    assert "{a!r:^7.3}".format_map({"a": "xyz"}) == "  'xy  "


def test_format_reports_mistakes():
    for template, message in [
        ("{}{0}", "cannot switch from automatic"),
        ("{", "Single '{'"),
        ("{0!x}", "Unknown conversion specifier x"),
        ("{0:{0:{0}}}", "Max string recursion exceeded"),
        ("{:+}", "Sign not allowed in string format specifier"),
    ]:
        with raises(ValueError, message):
            template.format("a")


def test_formatter_sees_the_pieces():
    assert list(string.Formatter().parse("a{b!r:c}{{")) == [("a", "b", "c", "r"), ("{", None, None, None)]


def test_a_template_keeps_strings_and_values_apart():
    name, width = "x", 4
    template = t"a{name!r:>{width}}{width}"
    assert (template.strings, template.values) == (("a", "", ""), ("x", 4))
    assert [repr(part) for part in template] == [
        "'a'",
        "Interpolation('x', 'name', 'r', '>4')",
        "Interpolation(4, 'width', None, '')",
    ]


def test_templates_join_only_with_templates():
    assert (t"a{1}b" + t"c{2}").strings == ("a", "bc", "")
    assert Template("a", "b", Interpolation(1), Interpolation(2)).strings == ("ab", "", "")
    with raises(TypeError, 'can only concatenate string.templatelib.Template (not "str")'):
        t"a" + "b"


def test_templates_pickle_and_match():
    match pickle.loads(pickle.dumps(t"{1 + 1!s:3}")).interpolations:
        case [Interpolation(value, expression, conversion, spec)]:
            assert (value, expression, conversion, spec) == (2, "1 + 1", "s", "3")
        case other:
            raise AssertionError(other)
