"""Special methods that run as frames, or are inlined, keep the whole of their protocol."""

import collections
import dataclasses
import math
import random

from harness import raises

TURNS = 3000


class Answers:
    """Each special method gives whatever it was made with."""

    def __init__(self, answer):
        self.answer = answer

    def give(self, *_):
        return self.answer

    def give_to(self, other):
        return self.answer

    def give_alone(self):
        return self.answer

    __lt__ = __eq__ = __add__ = __rmul__ = __isub__ = __contains__ = give_to
    __neg__ = __invert__ = __abs__ = __len__ = give_alone
    __hash__ = None


class Truth(Answers):
    __bool__ = Answers.give_alone


class Mirror:
    def __gt__(self, other):
        return "mirrored"

    def __radd__(self, other):
        return "reflected"

    __rsub__ = __radd__


def warm(function, *args):
    for _ in range(TURNS):
        result = function(*args)
    return result


def test_a_comparison_may_give_anything_or_decline():
    def less(a, b):
        return a < b, "yes" if a < b else "no"

    assert warm(less, Answers(True), Mirror()) == (True, "yes")
    assert warm(less, Answers([]), Mirror()) == ([], "no")
    assert warm(less, Answers(NotImplemented), Mirror()) == ("mirrored", "yes")
    with raises(TypeError, "'<' not supported between instances of 'Answers' and 'int'"):
        less(Answers(NotImplemented), 1)
    shy = Answers(NotImplemented)
    assert warm(lambda a, b: (a == b, a == a), shy, Answers(NotImplemented)) == (False, True)  # noqa: PLR0124


def test_a_subclass_on_the_right_goes_first():
    class Heir(Answers):
        __gt__ = __radd__ = Answers.give_to

    for right, expected in (Answers(2), (1, 1)), (Heir(2), (2, 2)):
        assert warm(lambda a, b: (a < b, a + b), Answers(1), right) == expected


def test_an_operator_that_declines_hands_on():
    def operate(a, b):
        total = a + b
        a -= b
        return total, a

    assert warm(operate, Answers(5), Mirror()) == (5, 5)
    assert warm(operate, Answers(NotImplemented), Mirror()) == ("reflected", "reflected")
    with raises(TypeError, "unsupported operand type(s) for +: 'Answers' and 'NoneType'"):
        operate(Answers(NotImplemented), None)
    assert warm(lambda a: 2 * a, Answers(7)) == 7
    with raises(TypeError, "unsupported operand type(s) for *: 'int' and 'Answers'"):
        2 * Answers(NotImplemented)
    assert warm(lambda a: (-a, ~a, abs(a)), Answers("x")) == ("x", "x", "x")


def test_truth_and_length_are_checked():
    def test(a):
        return not a, 1 if a else 0

    assert [warm(test, each) for each in (Truth(True), Truth(False))] == [(False, 1), (True, 0)]
    assert [warm(test, each) for each in (Answers(3), Answers(0), Answers(True))] == [
        (False, 1),
        (True, 0),
        (False, 1),
    ]
    with raises(TypeError, "__bool__ should return bool, returned int"):
        test(Truth(1))
    with raises(ValueError, "__len__() should return >= 0"):
        test(Answers(-1))

    def length(a):
        return len(a)

    assert [repr(warm(length, Answers(n))) for n in (4, True, 2**62)] == ["4", "1", str(2**62)]
    with raises(TypeError, "'str' object cannot be interpreted as an integer"):
        length(Answers("4"))


def test_membership_is_the_truth_of_the_answer():
    def test(a):
        return 1 in a, 1 not in a, "in" if 1 in a else "out"

    assert [warm(test, Answers(each)) for each in (True, [], "x")] == [
        (True, False, "in"),
        (False, True, "out"),
        (True, False, "in"),
    ]


def test_an_iterator_is_not_asked_again_once_it_has_ended():
    class Countdown:
        def __init__(self, count):
            self.count = count

        def __iter__(self):
            return self

        def __next__(self):
            self.count -= 1
            if self.count < 0:
                raise StopIteration
            return self.count

    for _ in range(TURNS):
        plain, mapped = Countdown(3), Countdown(3)
        assert [n for n in plain] == [n for n in map(int, mapped)] == [2, 1, 0]
        assert plain.count == mapped.count == -1


def test_zip_and_enumerate_draw_as_much_as_they_should():
    for _ in range(TURNS):
        shared, longer = iter([1, 2, 3, 4, 5]), iter([1, 2, 3, 4])
        for first, second, expected in (
            (shared, shared, [(1, 2), (3, 4)]),
            (longer, "ab", [(1, "a"), (2, "b")]),
        ):
            assert [(a, b) for a, b in zip(first, second, strict=False)] == expected
        assert list(longer) == [4]
        assert [n for n, _ in enumerate("abc", 2**62 - 2)] == [2**62 - 2, 2**62 - 1, 2**62]


def test_init_follows_new_only_for_an_instance():
    class Maker:
        def __new__(cls, made, *, tag=None):
            return super().__new__(cls) if made is None else made

    class Initialised(Maker):
        def __init__(self, made, *, tag=None):
            self.tag = tag

    existing = Initialised(None)
    assert type(warm(lambda: Maker(None))) is Maker
    assert warm(lambda: Initialised(None, tag=1)).tag == 1
    assert warm(lambda: Maker(existing, tag=2)).tag == 2
    assert warm(lambda: Initialised("other")) == "other"


def test_named_tuples_and_frozen_instances():
    Pair = collections.namedtuple("Pair", "x y")

    @dataclasses.dataclass(frozen=True)
    class Frozen:
        x: int

    def step(pair, frozen):
        x, y = moved = Pair(pair.y, pair[0] + 1)
        return moved, Frozen(frozen.x + x - y + len(moved))

    state = Pair(0, 0), Frozen(0)
    for _ in range(TURNS):
        state = step(*state)
    assert repr(state[0]) == "Pair(x=1500, y=1500)"
    assert vars(state[1]) == {"x": 4500}
    with raises(dataclasses.FrozenInstanceError):
        warm(setattr, state[1], "x", 1)


def test_a_square_is_what_pow_gives():
    generator = random.Random(1)
    for _ in range(20_000):
        x = generator.random() * 10.0 ** generator.choice((0, 3, -160, 150))
        assert x**2 == math.pow(x, 2)


def test_a_method_that_needs_a_real_frame_still_decides_its_test():
    class Slow(Answers):
        def __lt__(self, other):
            for _ in range(2):
                answer = self.answer
            return answer

        def __len__(self):
            return int(self < Slow(None))

    def decide(answer):
        return "less" if Slow(answer) < Slow(None) else "not", "full" if Slow(answer) else "empty"

    assert warm(decide, False) == ("not", "empty")
    assert warm(decide, True) == ("less", "full")


def test_getattr_and_hasattr_follow_changes():
    class Thing:
        shared = "class"

    def look(thing):
        return getattr(thing, "own", "default"), hasattr(thing, "own"), getattr(thing, "shared", None)

    thing = Thing()
    assert warm(look, thing) == ("default", False, "class")
    thing.own = Thing.shared = 1
    assert warm(look, thing) == (1, True, 1)
    Thing.__getattr__ = lambda self, name: name
    assert warm(look, Thing()) == ("own", True, 1)
