import csv
import io
import random

from harness import raises


def written(rows, **options):
    file = io.StringIO(newline="")
    csv.writer(file, **options).writerows(rows)
    return file.getvalue()


def test_any_fields_come_back():
    chooser = random.Random(5)
    for options in [
        {},
        {"delimiter": "，"},
        {"quoting": csv.QUOTE_ALL},
        {"doublequote": False, "escapechar": "\\"},
    ]:
        rows = [
            ["".join(chooser.choices('ab,，！"\\\n\r\0 ', k=chooser.randrange(6))) for _ in range(3)]
            for _ in range(100)
        ]
        assert list(csv.reader(io.StringIO(written(rows, **options), newline=""), **options)) == rows


def test_quoting_tells_types_apart():
    assert written([["a", 1.5, None, ""]], quoting=csv.QUOTE_STRINGS) == '"a",1.5,,""\r\n'
    assert list(csv.reader(['"a",1.5,,""'], quoting=csv.QUOTE_STRINGS)) == [["a", 1.5, None, ""]]


def test_empty_records_and_fields_differ():
    assert written([[], [""]]) == '\r\n""\r\n'
    assert list(csv.reader(["\n", "a,\n", ","])) == [[], ["a", ""], ["", ""]]


def test_malformed_input_is_reported():
    for line, message in [
        ('"a"b', "',' expected after '\"'"),
        ('"a', "unexpected end"),
        ("a\nb", "new-line character"),
    ]:
        with raises(csv.Error, message):
            list(csv.reader([line], strict=True))


def test_the_field_limit_counts_characters():
    old = csv.field_size_limit(2)
    try:
        assert list(csv.reader(["中文"])) == [["中文"]]
        with raises(csv.Error, "field larger than field limit (2)"):
            list(csv.reader(['"abc"']))
    finally:
        csv.field_size_limit(old)


def test_a_character_has_one_role():
    with raises(ValueError, "bad delimiter or quotechar value"):
        csv.reader([], delimiter='"')
