"""Calls of native code, repeated so that the load of the callee makes the call too."""

import builtins
import functools
import operator
import sys
import traceback

from harness import raises

TURNS = range(4)


class Noted(list):
    """Says when it dies."""

    def __init__(self, log, name):
        self.log, self.name = log, name

    def __del__(self):
        self.log.append(self.name)


def test_one_site_serves_receivers_of_many_types():
    class Own:
        def count(self, item):
            return -1

        def append(self, item):
            self.last = item

    class Shadowed(list):
        pass

    shadowed = Shadowed()
    shadowed.count = lambda item: -2
    cases = [("aa", 2), (["a"], 1), (("a",) * 3, 3), (Own(), -1), (Shadowed("a"), 1), (shadowed, -2)]
    for receiver, expected in cases * 3:
        for _ in TURNS:
            assert receiver.count("a") == expected
    own, array, plain = Own(), bytearray(), []
    for receiver in [plain, plain, own, plain, array, shadowed, plain]:
        receiver.append(7)
    assert (plain, own.last, array, shadowed) == ([7] * 4, 7, b"\7", [7])


def test_a_borrowed_descriptor_refuses_a_stranger():
    class Stranger:
        upper = str.upper

    for _ in TURNS:
        with raises(TypeError, "descriptor 'upper' for 'str' objects doesn't apply to a 'Stranger' object"):
            Stranger().upper()


def test_a_temporary_receiver_dies_with_the_call():
    log = []
    for _ in TURNS:
        Noted(log, "receiver").copy()
        log.append("after")
        with raises(IndexError):
            Noted(log, "failed").pop()
    assert log == ["receiver", "after", "failed"] * 4


def test_a_failure_points_at_the_call():
    def take(items):
        return items.pop(0)

    for _ in TURNS:
        take([1])
    try:
        take([])
    except IndexError as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
    assert (place.colno, place.end_colno) == (15, 27)


def test_a_receiver_that_is_rebound_during_the_call_lives_on():
    def rebind(item):
        sys._getframe(1).f_locals["items"] = None
        return item

    for _ in TURNS:
        items = []
        rebinding = map(rebind, range(20))
        items.extend(rebinding)
        assert items is None


def test_rebound_builtins_are_seen():
    namespace = {"__builtins__": dict(vars(builtins))}
    exec("def f(x): return len(x), str(x), repr(x), max(x, x)", namespace)
    for _ in TURNS:
        assert namespace["f"]("a") == (1, "a", "'a'", "a")
    for others in [
        (ord, list, str, lambda a, b: 0),
        (len, ord, len, isinstance),
        (str, lambda x: 1, ord, min),
    ]:
        namespace["__builtins__"].update(zip(["len", "str", "repr", "max"], others, strict=True))
        for _ in TURNS:
            if others[3] is isinstance:
                with raises(TypeError, "isinstance() arg 2"):
                    namespace["f"]("a")
            else:
                assert namespace["f"]("a") == (*[f("a") for f in others[:3]], others[3]("a", "a"))
    namespace["len"] = lambda x: "global"
    assert namespace["f"]("a")[0] == "global"


def test_a_profiler_sees_calls_that_have_run_before():
    def work(items):
        items.append(1)
        items.copy()
        repr(items)
        return len(items)

    for _ in TURNS:
        work([])
    seen = []
    sys.setprofile(lambda frame, event, callee: event == "c_call" and seen.append(callee.__name__))
    work([])
    sys.setprofile(None)
    assert seen == ["append", "copy", "repr", "len", "setprofile"]


def test_keywords_match_whole_names():
    for _ in TURNS:
        assert max([], default=1, key=abs) == 1
        assert "a b c".split(maxsplit=1, sep=" ") == ["a", "b c"]  # noqa: SIM905

        assert ["a", "b c"] == ["a", "b c"]
        for name in ["default_", "defaul", "", "default\0", "keys"]:
            with raises(TypeError, "unexpected keyword argument"):
                max([], **{name: 1})
        with raises(TypeError, "given by name ('sep') and position (1)"):
            "a".split(" ", sep=" ")  # noqa: SIM905

            ["a"]


def test_a_native_class_method_gets_the_class_that_it_was_called_on():
    class Table(dict):
        pass

    class Stranger:
        fromkeys = vars(dict)["fromkeys"]

    for owner in [dict, dict, dict, Table, Table, Table, dict]:
        assert type(owner.fromkeys(str(1))) is owner
    for _ in TURNS:
        assert int.from_bytes(b"\1\0", byteorder="little") == 1
        with raises(TypeError, "requires a subtype of 'dict' but received 'Stranger'"):
            Stranger.fromkeys("a")


def test_one_site_calls_objects_of_many_types():
    callees = [
        functools.partial(max, "b"),
        operator.itemgetter(0),
        str.upper,
        "-".join,
        lambda x: x * 2,
        list,
    ]
    for callee, expected in [*zip(callees, ["b", "a", "A", "a", "aa", ["a"]], strict=True)] * 2:
        for _ in TURNS:
            assert callee("a") == expected


def test_a_changed_item_getter_is_seen():
    class Base:
        def __getitem__(self, key):
            return 1

    class Derived(Base):
        pass

    seen = []
    for getter in [lambda self, key: 2, lambda self, key, extra=0: 3, staticmethod(abs), lambda self, key: 5]:
        for _ in TURNS:
            found = Derived()[-4]
        seen.append(found)
        Base.__getitem__ = getter
    assert seen == [1, 2, 3, 4]


def test_a_borrowed_getter_refuses_a_stranger():
    class Stranger:
        real = vars(int)["real"]

    for _ in TURNS:
        with raises(TypeError, "doesn't apply to a 'Stranger' object"):
            print(Stranger().real)


def test_subclasses_that_add_natively_still_defer_to_reflected_methods():
    class Number(int):
        pass

    class Reflecting(Number):
        def __radd__(self, other):
            return "reflected"

    class Other:
        __radd__ = Reflecting.__radd__

    class Items(tuple):
        __radd__ = Reflecting.__radd__

    assert Number(1) + 2 == Number(1) + Number(2) == Reflecting(1) + Reflecting(2) == 3
    assert Number(1) + Reflecting(2) == Number(1) + Other() == (1,) + Items() == "reflected"
    assert Items("a") + Items("b") == ("a", "b") and Number(1) + 0.5 == 1.5
