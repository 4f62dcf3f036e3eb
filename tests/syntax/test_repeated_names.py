"""Names that may appear only once in a call or a pattern."""

from harness import raises


def complaint_about(source):
    with raises(SyntaxError) as caught:
        compile(source, "<test>", "exec")
    return caught.value.msg, caught.value.offset


def complaint_about_pattern(pattern):
    return complaint_about(f"match x:\n case {pattern}: pass")[0]


def test_the_first_name_that_comes_again_is_reported():
    assert complaint_about("f(a=1, b=1, **c, b=1, a=1, a=1)") == ("keyword argument repeated: a", 23)
    assert complaint_about_pattern("C(a=1, b=1, b=1, a=1)") == "attribute name repeated in class pattern: a"


def test_each_call_has_its_own_keywords():
    def named(**keywords):
        return keywords

    assert named(a=named(b=1, a=2), b=named(a=3)) == {"a": {"b": 1, "a": 2}, "b": {"a": 3}}


def test_a_pattern_captures_a_name_once():
    for pattern in "[a, b, a]", "[a, [a] | (a,)]", "[[a] | (a,), a]", "[a] | [a, a]", "{1: a, **a}":
        assert complaint_about_pattern(pattern) == "multiple assignments to name 'a' in pattern"


def test_alternatives_capture_the_same_names():
    for pattern in "[a] | [b]", "[a, b] | [a]", "[a, [b] | [a]]", "[a] | [a] | [b]":
        assert complaint_about_pattern(pattern) == "alternative patterns bind different names"


def test_alternatives_may_capture_in_any_order():
    def captured(subject):
        match subject:
            case [0, real, imag] | [1, imag, [real] | complex(imag=0, real=real)] | [2, imag, real]:
                return real, imag

    subjects = [0, 5, 6], [1, 6, [5]], [1, 6, 5 + 0j], [2, 6, 5]
    assert [captured(subject) for subject in subjects] == [(5, 6)] * 4
