"""The `tokenize` module."""

import io
import tokenize

from harness import raises


def tokens(source):
    return list(tokenize.generate_tokens(io.StringIO(source, newline="").readline))


def summary(source):
    return " ".join(f"{tokenize.tok_name[token.type]}:{token.string}" for token in tokens(source))


def test_layout_has_tokens_of_its_own():
    assert summary("if a:  # note\r\n\r\n\tb\n") == (
        "NAME:if NAME:a OP:: COMMENT:# note NEWLINE:\r\n NL:\r\n INDENT:\t NAME:b NEWLINE:\n DEDENT: ENDMARKER:"
    )


def test_f_strings_come_in_parts():
    assert summary("f'a{{{b!r:>{c}}'") == (
        "FSTRING_START:f' FSTRING_MIDDLE:a{ OP:{ NAME:b OP:! NAME:r OP:: FSTRING_MIDDLE:> OP:{ NAME:c OP:} "
        "FSTRING_MIDDLE: OP:} FSTRING_END:' NEWLINE: ENDMARKER:"
    )


def test_columns_count_characters_and_a_string_keeps_all_its_lines():
    name, equal, string, newline, end = tokens("é = '''a\nü'''")
    assert (name.end, equal.start) == ((1, 1), (1, 2))
    assert (string.start, string.end, string.line) == ((1, 4), (2, 4), "é = '''a\nü'''")
    assert (newline.string, newline.start, newline.end, end.start) == ("", (2, 4), (2, 5), (3, 0))


def test_lines_are_read_only_as_needed():
    lines = iter(["a\n", "b\n", "c\n"])
    stream = tokenize.generate_tokens(lines.__next__)
    assert [next(stream).string for _ in range(2)] == ["a", "\n"]
    assert next(lines) == "b\n"


def test_tokens_turn_back_into_their_source():
    with open(tokenize.__file__) as file:
        source = file.read().replace("\\\n", "")
    assert tokenize.untokenize(tokens(source)) == source


def test_unfinished_text_is_an_error():
    with raises(tokenize.TokenError, "EOF in multi-line string"):
        tokens("'''a\n")
    with raises(tokenize.TokenError, "EOF in multi-line statement"):
        tokens("(a\n")
    with raises(IndentationError, "unindent does not match"):
        tokens("if a:\n    b\n  c\n")
