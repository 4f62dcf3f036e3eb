"""Calls and attributes give the same answers once an instruction has specialised, and after a change."""

import random
import weakref

from harness import raises

WARM = range(50)


def test_every_way_of_passing_arguments_binds_alike():
    def function(a, b=2, /, c=3, *rest, d, e=5, **others):
        return a, b, c, rest, d, e, others

    def plain(a, b=2, c=3, *, d=4):
        return a, b, c, d

    def outcome(call):
        try:
            return call()
        except TypeError as error:
            return str(error)

    chooser = random.Random(11)
    for _ in range(300):
        target = chooser.choice([function, plain])
        args = [[i] for i in range(chooser.randrange(5))]
        keywords = {name: [name] for name in chooser.sample("abcdez", chooser.randrange(4))}
        written = ", ".join([*map(repr, args), *(f"{name}={value}" for name, value in keywords.items())])
        expected = outcome(eval(f"lambda: target({written})", {"target": target}))
        assert outcome(lambda: target(*args, **keywords)) == expected
        assert outcome(lambda: target.__call__(*args, **keywords)) == expected


def test_arguments_of_a_refused_call_are_released():
    class Argument:
        pass

    def make():
        argument = Argument()
        references.append(weakref.ref(argument))
        return argument

    def takes_two(a, b): ...

    references = []
    for call in (
        lambda: takes_two(make(), make(), make()),
        lambda: takes_two(make(), a=make(), b=make()),
        lambda: takes_two(make(), z=make(), b=make()),
        lambda: Argument(make()),
    ):
        try:
            call()
        except TypeError:
            continue
        raise AssertionError("the call was accepted")
    assert len(references) == 10 and not any(reference() for reference in references)


def test_changed_defaults_are_seen_by_a_warm_call():
    class Box:
        def __init__(self, a=1, b=2):
            self.pair = a, b

    def run():
        return {Box().pair for _ in WARM}

    assert run() == {(1, 2)}
    Box.__init__.__defaults__ = (7, 8, 9, 10)
    assert run() == {(9, 10)}
    Box.__init__.__defaults__ = (1,)
    with raises(TypeError, "missing 1 required positional argument: 'a'"):
        run()


def test_a_descriptor_written_in_python_can_be_changed_while_warm():
    class Field:
        def __get__(self, instance, owner):
            return owner.__name__

        def __set__(self, instance, value):
            stored.append(value)

    class Row:
        field = Field()

    def run(row):
        for _ in WARM:
            row.field = 1
        return {row.field for _ in WARM}

    stored = []
    assert run(Row()) == {"Row"} and len(stored) == len(WARM)
    del Field.__set__
    assert run(Row()) == {1} and len(stored) == len(WARM)


def test_getattr_catches_what_a_warm_descriptor_raises():
    class Base:
        __slots__ = ("empty",)
        broken = property(lambda self: self.empty.anything.missing)

    class Forgiving(Base):
        def __getattr__(self, name):
            return name

    forgiving = Forgiving()
    assert {(forgiving.empty, forgiving.broken, forgiving.other) for _ in WARM} == {
        ("empty", "broken", "other")
    }


def test_an_instance_dict_can_hide_a_warm_method():
    class Failure(Exception):
        def describe(self):
            return "class"

    def run():
        return {failure.describe() for _ in WARM}

    failure = Failure()
    assert run() == {"class"}
    failure.describe = lambda: "instance"
    assert run() == {"instance"}


def test_a_warm_class_name_follows_renaming_and_metaclasses():
    class Meta(type):
        __name__ = property(lambda cls: "from the metaclass")

    def names(cls):
        return {cls.__name__ for _ in WARM}

    Plain = type("Plain", (), {"__name__": "ignored"})
    assert names(Plain) == {"Plain"} and names(Meta("Made", (), {})) == {"from the metaclass"}
    Plain.__name__ = "Renamed"
    assert names(Plain) == {"Renamed"}


def test_isinstance_asks_classes_in_order():
    class Nosy(type):
        def __instancecheck__(cls, instance):
            asked.append(instance)
            return False

    asked, Asker = [], Nosy("Asker", (), {})
    assert isinstance(1, (str, int, Asker)) and isinstance(2, (str, Asker, int)) and asked == [2]
    with raises(TypeError, "isinstance() arg 2 must be a type"):
        isinstance(1, (str, 0))


def test_each_base_contributes_its_special_methods():
    Sized = type("Sized", (), {"__len__": lambda self: 7, "__repr__": lambda self: "sized"})
    assert (len(type("A", (Sized, list), {})()), repr(type("A", (Sized, list), {})())) == (7, "sized")
    assert (len(type("B", (list, Sized), {})()), repr(type("B", (list, Sized), {})())) == (0, "[]")
    with raises(TypeError, "unhashable type"):
        hash(type("C", (Sized, dict), {})())


def test_translate_checks_its_table_before_what_to_delete():
    with raises(ValueError, "translation table must be 256 characters long"):
        b"abc".translate(b"1", 1)
