import copy
import pickle
import random
import re
from re import _compiler, _parser

from harness import raises


def test_positions_count_characters_in_text_beyond_ascii():
    match = re.compile(r"(?<=é)(\w+)😀").search("aé中文😀z", 1)
    assert (match.span(), match.span(1), match[1], match.pos, match.endpos) == ((2, 5), (2, 4), "中文", 1, 6)


def test_positions_stay_right_far_into_such_text():
    text = ("é" * 300 + "ab ") * 3
    spans = [(m.span(), m.span(1)) for m in re.finditer(r"(?<=(é))ab", text)]
    assert spans == [((i, i + 2), (i - 1, i)) for i in (300, 603, 906)]


def test_counted_runs_count_characters():
    assert re.findall(r".{2,3}", "中文字é😀a") == ["中文字", "é😀a"]
    assert re.findall(r"[^a]{2}?", "中文字é😀a") == ["中文", "字é"]


def test_a_greedy_run_gives_back_whole_characters():
    assert re.match(r"(.*)(.)(.)", "aé中😀").groups() == ("aé", "中", "😀")


def test_groups_are_restored_on_backtracking():
    match = re.match(r"(?:(a)b|a(c))+(x)?", "abac")
    assert (match.groups(), match.lastindex) == (("a", "c", None), 2)
    assert re.match(r"(?!(a)b)(a)", "ac").groups() == (None, "a")


def test_empty_matches_advance():
    assert re.sub(r"x*", "-", "abxd") == "-a-b--d-"
    assert re.split(r"\b", "a b") == ["", "a", " ", "b", ""]
    assert [m.span() for m in re.finditer(r"|é", "é")] == [(0, 0), (0, 1), (1, 1)]


def test_loops_with_empty_bodies_end():
    assert re.match(r"(a|)*b", "aab").groups() == ("",)
    assert re.match(r"(?:a*?)*?b", "aab").span() == (0, 3)


def test_atomic_groups_and_possessive_loops_give_nothing_back():
    assert re.match(r"(?>a|ab)c", "abc") is None
    assert re.match(r"(?:ab|a)*+b", "ab") is None
    assert re.match(r"a++b", "aab")


def test_references_and_conditions():
    assert re.match(r"(?i)(é)\1", "éÉ")
    assert [bool(re.fullmatch(r"(<)?a(?(1)>|!)", text)) for text in ("<a>", "a!", "<a!")] == [
        True,
        True,
        False,
    ]


def test_case_folding_reaches_beyond_ascii_only_for_unicode():
    assert re.match("(?i)k", "\u212a")
    assert not re.match("(?ia)k", "\u212a")


def test_backtracking_needs_no_native_stack():
    assert re.match(r"(?:(a)|ab)*c", "a" * 200_000 + "c").end() == 200_001


def test_the_3_14_anchors():
    assert re.search(r"a\z", "a\n") is None
    assert re.match(r"\B", "")


def test_replacement_by_template_and_by_function():
    assert re.sub(r"(?P<x>a)(b)?", r"[\g<x>\2]", "ab a") == "[ab] [a]"
    assert re.subn(b"a", lambda m: m[0] * 2, bytearray(b"aba"), count=1) == (b"aaba", 1)
    with raises(TypeError, "expected str instance, int found"):
        re.sub("a", lambda m: 1, "a")


def test_a_pattern_refuses_the_other_kind_of_subject():
    with raises(TypeError, "cannot use a string pattern on a bytes-like object"):
        re.match("a", b"a")


def test_a_scanner_pins_its_buffer_but_a_match_does_not():
    subject = bytearray(b"abc")
    matches = re.finditer(b"bc", subject)
    with raises(BufferError):
        subject.clear()
    match = next(matches)
    del matches
    del subject[2:]
    assert match.group() == b"b"


def test_patterns_are_values():
    pattern = re.compile("a", re.IGNORECASE | re.DOTALL)
    assert repr(pattern) == "re.compile('a', re.IGNORECASE|re.DOTALL)"
    assert copy.deepcopy(pattern) is pattern
    assert pickle.loads(pickle.dumps(pattern)) == pattern


def test_cut_code_is_refused():
    code = _compiler._code(_parser.parse(r"(?:ab|[c-e]+)*(?=x)"), 0)
    for words in ([], code[:8] + code[-1:], [99, 1]):
        with raises(RuntimeError, "invalid SRE code"):
            _compiler._sre.compile("", 0, words, 0, {}, ())


def random_pattern(rng, depth):
    """A pattern, and a function that lists where it can end from a start, in order of preference."""
    kind = rng.choice("cc" if depth == 0 else "cssaagl")
    if kind == "c":
        chosen = rng.sample("abé中", rng.randint(1, 3))
        return f"[{''.join(chosen)}]", lambda s, i: [i + 1] if s[i : i + 1] in chosen else []
    (a, first), (b, second) = random_pattern(rng, depth - 1), random_pattern(rng, depth - 1)
    if kind == "s":
        return a + b, lambda s, i: [k for j in first(s, i) for k in second(s, j)]
    if kind == "a":
        return f"(?:{a}|{b})", lambda s, i: first(s, i) + second(s, i)

    def repeated(s, i):
        more = [k for j in dict.fromkeys(first(s, i)) for k in repeated(s, j)]
        return list(dict.fromkeys([*more, i] if kind == "g" else [i, *more]))

    return f"(?:{a})+{'?' * (kind == 'l')}", lambda s, i: [k for j in first(s, i) for k in repeated(s, j)]


def test_random_patterns_agree_with_a_plain_enumeration():
    rng = random.Random(1)
    for _ in range(150):
        source, ends = random_pattern(rng, 3)
        for _ in range(5):
            text = "".join(rng.choices("abé中", k=6))
            expected = next(((i, end) for i in range(7) for end in ends(text, i)), None)
            match = re.search(source, text)
            assert (match and match.span()) == expected, (source, text)
