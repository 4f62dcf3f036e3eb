"""What machine code does in line agrees with the general case, also at the edges."""

import abc
import dataclasses
import math
import sys
from array import array
from collections import Counter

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


def test_arrays_hold_exactly_the_range_of_their_kind():
    for code in "bBhHiIqQ":
        scope = {}
        exec("def exchange(items, number):\n items[-1] = number\n return items[1], items[0]", scope)
        exchange, items = scope["exchange"], array(code, [7, 0])
        bits = 8 * items.itemsize
        least = -(2 ** (bits - 1)) if code.islower() else 0
        for number in (1, least, least + 2**bits - 1):
            assert warm(exchange, items, number) == (number, 7)
        for number in (least - 1, least + 2**bits):
            with raises(OverflowError):
                exchange(items, number)
        with raises(TypeError):
            exchange(items, 1.0)
        with raises(IndexError):
            exchange(array(code, [7]), 1)


def test_an_array_of_doubles_takes_any_real_number():
    def exchange(items, number):
        items[0] = number
        return items[0]

    items = array("d", [0])
    assert [repr(warm(exchange, items, n)) for n in (0.5, 3, 1e300, -0.0)] == ["0.5", "3.0", "1e+300", "-0.0"]
    assert math.isnan(exchange(items, math.nan))
    assert warm(exchange, array("f", [0]), 0.1) == 0.10000000149011612


def test_a_dict_that_only_deletes_in_its_own_way_follows_changes_to_its_class():
    class Tally(Counter):
        pass

    def count(tally):
        tally["a"] += 1

    tally = Tally()
    warm(count, tally)
    Tally.__setitem__ = lambda self, key, value: None
    warm(count, tally)
    assert tally == {"a": TURNS}


def test_a_list_is_spread_at_any_length():
    def spread(items):
        def empty_and_keep(*rest):
            items.clear()
            return rest

        return empty_and_keep(*items)

    for length in (2, 0, 3, 9):
        for _ in range(TURNS):
            assert spread([[n] for n in range(length)]) == tuple([n] for n in range(length))


def test_a_new_function_takes_the_current_name_of_its_module():
    scope = {"__name__": "first"}
    exec("def make(): return lambda: 0", scope)
    assert warm(scope["make"]).__module__ == "first"
    scope["__name__"] = "second"
    assert warm(scope["make"]).__module__ == "second"
    del scope["__name__"]
    assert warm(scope["make"]).__module__ is None


def test_a_set_asks_for_each_hash_before_the_generator_goes_on():
    events = []

    class Loud:
        def __hash__(self):
            events.append("hash")
            return 99

        def __eq__(self, other):
            events.append("compare")
            return False

    def keys():
        yield from range(40)
        for key in (Loud(), 99, 5):
            events.append("next")
            yield key

    assert len(set(keys())) == 42
    assert events == ["next", "hash", "next", "compare", "next"]


def test_a_name_is_found_in_dicts_of_any_layout():
    def bump(record):
        record["count"] += 1
        return record.get("count")

    records = [dict.fromkeys([*range(before), "count"], 0) for before in range(8)]
    for turn in range(TURNS):
        assert [bump(record) for record in records] == [turn + 1] * len(records)
    del records[0]["count"]
    for record in ({}, records[0], {"other": 1}):
        with raises(KeyError):
            bump(record)


def test_an_attribute_in_an_own_dict_shadows_the_class_only_while_it_is_there():
    class Lazy:
        def __get__(self, instance, owner):
            return "class"

    class Holder:
        lazy, plain = Lazy(), "class"

    def read(holder):
        holder.count += 1
        return holder.lazy, holder.plain

    holder = Holder()
    vars(holder).update(count=0, lazy="own", plain="own")
    assert warm(read, holder) == ("own", "own")
    del holder.lazy, holder.plain
    assert warm(read, holder) == ("class", "class")
    assert vars(holder) == {"count": 2 * TURNS}


def test_the_extreme_of_an_int_and_a_float_keeps_its_type():
    def clamp(x):
        return repr((max(0, x), min(x, 1)))

    assert [warm(clamp, x) for x in (0.5, -1.0, 0.0, 1.0, 2.5, math.nan)] == [
        "(0.5, 0.5)", "(0, -1.0)", "(0, 0.0)", "(1.0, 1.0)", "(2.5, 1)", "(0, nan)",
    ]  # fmt: skip


def test_divmod_rounds_down():
    def divide(a, b):
        return divmod(a, b)

    assert [warm(divide, *pair) for pair in ((7, 2), (-7, 2), (7, -2), (-(2**62), -1))] == [
        (3, 1), (-4, 1), (-4, -1), (2**62, 0),
    ]  # fmt: skip
    with raises(ZeroDivisionError):
        divide(1, 0)


def test_items_pass_through_delegating_generators_of_any_depth():
    def walk(depth):
        yield depth
        for _ in range(2 if depth else 0):
            assert (yield from walk(depth - 1)) == depth - 1
        return depth

    total = 0
    for item in walk(12):
        total += item
    assert total == sum(walk(12)) == 2**13 - 14


def test_isinstance_follows_what_a_metaclass_comes_to_say():
    scope = {"abc": abc}
    source = """
class Kind(type): pass
class Plain(metaclass=Kind): pass
class Abstract(abc.ABC): pass
def check(thing): return isinstance(thing, (str, Plain)), isinstance(thing, Abstract)
"""
    exec(source, scope)
    assert warm(scope["check"], 1) == (False, False)
    scope["Abstract"].register(int)
    assert scope["check"](1) == (False, True)
    scope["Kind"].__instancecheck__ = lambda cls, thing: True
    assert scope["check"](1) == (True, True)


def test_keywords_pass_through_wrappers_in_their_order():
    def target(a, /, b=2, *, c=3, d=4, e=5, f=6, g=7, **others):
        return a, b, c, g, list(others.items())

    def wrapper(*args, **keywords):
        return target(*args, **keywords)

    def spread(keywords):
        return wrapper(1, **keywords)

    assert warm(spread, {"c": 0}) == (1, 2, 0, 7, [])
    assert warm(spread, {"z": 8, "a": 9}) == (1, 2, 3, 7, [("z", 8), ("a", 9)])
    assert warm(spread, {"a": 9, "z": 8}) == (1, 2, 3, 7, [("a", 9), ("z", 8)])
    target.__kwdefaults__["g"] = 0
    assert spread({"c": 0}) == (1, 2, 0, 0, [])
    del target.__kwdefaults__["d"]
    with raises(TypeError, "missing 1 required keyword-only argument: 'd'"):
        spread({"c": 0})
    with raises(TypeError, "keywords must be strings"):
        spread({1: 0})


def test_a_metaclass_decides_what_calling_its_class_gives():
    class Kind(type):
        def __call__(cls, number):
            return number + 1

    class Thing(metaclass=Kind):
        def __init__(self, number):
            self.number = number

    def make():
        return Thing(1)

    assert warm(make) == 2
    Kind.__call__ = lambda cls, number: -number
    assert warm(make) == -1
    del Kind.__call__
    assert warm(make).number == 1


def test_popping_gives_the_last_item_and_gives_room_back():
    def drain(stack, count):
        return [stack.pop() for _ in range(count)]

    items = [str(n) for n in range(10 * TURNS)]
    stack = items[:]
    assert drain(stack, len(items)) == items[::-1]
    assert sys.getsizeof(stack) < 1000
    with raises(IndexError, "pop from empty list"):
        drain([1, 2], 3)
