"""Abstract base classes, and the caches behind `isinstance`."""

import abc
import gc
import weakref
from collections.abc import Sequence

from harness import raises


def test_abstract_methods_are_inherited_until_defined():
    class Shape(abc.ABC):
        @abc.abstractmethod
        def area(self): ...

        @property
        @abc.abstractmethod
        def name(self): ...

    class Named(Shape):
        name = "named"

    assert Named.__abstractmethods__ == {"area"}
    with raises(
        TypeError, "abstract class Shape without an implementation for abstract methods 'area', 'name'"
    ):
        Shape()


def test_registering_overturns_a_cached_no():
    class Base(abc.ABC):
        pass

    class Derived(Base):
        pass

    class Other:
        pass

    token = abc.get_cache_token()
    assert not any(isinstance(Other(), Base) for _ in range(5))
    Derived.register(Other)
    assert all(isinstance(Other(), Base) for _ in range(5))
    assert abc.get_cache_token() != token


def test_clearing_the_caches_asks_the_hook_again():
    answers = [False, True]

    class Fickle(abc.ABC):
        @classmethod
        def __subclasshook__(cls, other):
            return answers.pop()

    assert all(isinstance(1, Fickle) for _ in range(5))
    Fickle._abc_caches_clear()
    assert not isinstance(1, Fickle)


def test_a_claimed_class_counts():
    class Pretender:
        __class__ = list

    assert all(isinstance(Pretender(), Sequence) for _ in range(5))
    assert not issubclass(Pretender, Sequence)


def test_an_overridden_check_is_asked_every_time():
    asked = []

    class Counting(abc.ABCMeta):
        def __instancecheck__(cls, instance):
            asked.append(instance)
            return super().__instancecheck__(instance)

    class Base(metaclass=Counting):
        pass

    assert not any(isinstance(i, Base) for i in range(5))
    assert asked == [0, 1, 2, 3, 4]


def test_caches_keep_no_class_alive():
    class Base(abc.ABC):
        pass

    registered, refused = Base.register(type("Registered", (), {})), type("Refused", (), {})
    assert issubclass(registered, Base) and not issubclass(refused, Base)
    references = [weakref.ref(registered), weakref.ref(refused)]
    del registered, refused
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_registration_refuses_a_cycle():
    class Base(abc.ABC):
        pass

    class Derived(Base):
        pass

    with raises(RuntimeError, "Refusing to create an inheritance cycle"):
        Derived.register(Base)


def test_a_registered_sequence_matches_sequence_patterns():
    class Pair:
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return (1, 2)[index]

    def matches():
        match Pair():
            case [1, 2]:
                return True
        return False

    assert not matches()
    Sequence.register(Pair)
    assert matches()
