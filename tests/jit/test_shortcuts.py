"""What machine code does in line agrees with the general case, also at the edges."""

import dataclasses

from harness import raises

TURNS = 3000


def warm(function, *args):
    for _ in range(TURNS):
        result = function(*args)
    return result


def test_characters_are_ordered_as_text():
    def is_letter(text):
        return "a" <= text <= "z"

    texts = "a", "z", "`", "{", "", "zz", "ab", "é"
    assert [warm(is_letter, text) for text in texts] == [True, True, False, False, False, False, True, False]


def test_chr_beyond_ascii():
    def character(code):
        return chr(code)

    assert [warm(character, code) for code in (65, 127, 128, 0x4E2D)] == ["A", "\x7f", "\x80", "中"]
    with raises(ValueError):
        character(-1)


def test_tuples_of_ints_are_compared_by_item():
    def compare(x, y):
        return (x, y) == (1, 2), (x, y) != (y, x), x in (1, 5, 2**40), y not in (2, 3)

    assert warm(compare, 1, 2) == warm(compare, 1.0, 2) == warm(compare, True, 2) == (True, True, True, False)
    assert warm(compare, 2**40, 2**40) == (False, False, True, True)
    assert warm(compare, 0, 2) == (False, True, False, False)


def test_a_count_in_a_class_is_seen_through_its_heirs():
    class Base:
        count = 0

    class Heir(Base):
        pass

    def bump(cls):
        cls.count += 1
        return Heir().count

    assert warm(bump, Base) == TURNS
    assert warm(bump, Heir) == 2 * TURNS and Base.count == TURNS


def test_a_class_pattern_follows_its_class():
    @dataclasses.dataclass
    class Pair:
        left: int
        right: int

    def take_apart(subject):
        match subject:
            case Pair(first, right=second):
                return first, second
        return None

    pair = Pair(1, 2)
    assert warm(take_apart, pair) == (1, 2)
    Pair.__match_args__ = ("absent",)
    assert warm(take_apart, pair) is None
    Pair.__match_args__ = ("right",)
    with raises(TypeError, "got multiple sub-patterns for attribute 'right'"):
        take_apart(pair)
