"""Generic aliases, unions, type parameters and the `type` statement."""

import annotationlib
import copy
import pickle
import types
import typing
from collections.abc import Callable, Sized
from typing import Generic, ParamSpec, TypeAliasType, TypeVar, TypeVarTuple, Union

from harness import raises

T = TypeVar("T")
U = TypeVar("U")


def test_an_alias_is_shown_as_it_was_written():
    assert repr(dict[str, list[int]]) == "dict[str, list[int]]"
    assert repr(tuple[()]) == "tuple[()]"
    assert repr(tuple[int, ...]) == "tuple[int, ...]"
    assert repr(list[[Sized, None], "int"]) == "list[[collections.abc.Sized, None], 'int']"
    assert repr((*tuple[int],)) == "(*tuple[int],)"


def test_an_alias_stands_in_for_its_origin():
    class Numbers(list[int]):
        pass

    assert Numbers.__bases__ == (list,) and Numbers.__orig_bases__ == (list[int],)
    assert list[int].append is list.append and list[int]("ab") == ["a", "b"]
    assert Numbers[str]().__orig_class__ == Numbers[str]
    assert not hasattr(list[int], "__bases__")
    with raises(TypeError, "isinstance() argument 2 cannot be a parameterized generic"):
        isinstance([], list[int])


def test_substitution_reaches_nested_arguments():
    alias = dict[T, list[U] | None]
    assert alias.__parameters__ == (T, U)
    assert alias[int, str] == dict[int, list[str] | None]
    assert list[[T, int], U][str, bytes] == list[[str, int], bytes]
    with raises(TypeError, "Too many arguments for list[~T]; actual 2, expected 1"):
        list[T][int, int]
    with raises(TypeError, "list[int] is not a generic class"):
        list[int][int]


def test_substitution_spreads_variadic_parameters():
    Ts = TypeVarTuple("Ts")
    P = ParamSpec("P")
    assert tuple[T, *Ts][int, str, bytes] == tuple[int, str, bytes]
    assert list[tuple[*Ts]][*tuple[int, str]] == list[tuple[int, str]]
    assert Callable[P, T][[int], str] == Callable[[int], str]


def test_a_default_fills_a_missing_argument():
    D = TypeVar("D", default=bytes)
    assert dict[T, D][int] == dict[int, bytes]
    assert D.has_default() and not T.has_default() and T.__default__ is typing.NoDefault


def test_aliases_and_unions_survive_pickling_and_copying():
    for value in list[int], next(iter(tuple[int, ...])), int | None, T:
        assert pickle.loads(pickle.dumps(value)) == value == copy.deepcopy(value)


def test_both_spellings_of_a_union_make_one_type():
    assert type(int | str) is Union is types.UnionType
    assert Union[int, str] == str | int and hash(Union[int, str]) == hash(str | int)  # noqa: UP007
    assert repr(Union[int, None, list[str]]) == "int | None | list[str]"  # noqa: UP007
    assert (int | str | int).__args__ == (int, str) and (int | int) is int
    assert isinstance(None, int | None) and issubclass(bool, str | int)


def test_a_union_refuses_what_is_no_type():
    with raises(TypeError, "unsupported operand type(s) for |: 'type' and 'int'"):
        int | 1
    with raises(TypeError, "Cannot take a Union of no types."):
        Union[()]  # noqa: UP007
    with raises(TypeError, "Cannot subclass int | str"):
        types.new_class("Either", (int | str,))


def test_a_union_may_have_unhashable_members():
    class Unhashable(type):
        __hash__ = None

    A, B = Unhashable("A", (), {}), Unhashable("B", (), {})
    assert (A | B | A).__args__ == (A, B) and A | B == B | A
    with raises(TypeError, "unhashable type"):
        hash(A | B)


def test_bounds_and_values_are_evaluated_once_at_first_use():
    evaluated = []

    def note(value):
        evaluated.append(value)
        return value

    type Pair[X: note(int) = note(bool)] = note(tuple)[X, X]
    (X,) = Pair.__type_params__
    assert evaluated == []
    assert (X.__bound__, X.__default__, X.__bound__) == (int, bool, int)
    assert Pair.__value__ == tuple[X, X] and Pair.__value__ is Pair.__value__
    assert evaluated == [int, bool, tuple]


def test_values_given_at_once_have_evaluators_too():
    text = annotationlib.Format.STRING
    assert TypeVar("B", bound=int).evaluate_bound(text) == "int"
    assert TypeVar("C", int, Sized).evaluate_constraints(text) == "(int, collections.abc.Sized)"
    assert TypeAliasType("A", list[int]).evaluate_value(annotationlib.Format.VALUE) == list[int]
    assert T.evaluate_bound is None


def test_contradictory_type_variables_are_refused():
    with raises(ValueError, "Bivariant types are not supported."):
        TypeVar("V", covariant=True, contravariant=True)
    with raises(TypeError, "A single constraint is not allowed"):
        TypeVar("V", int)
    with raises(TypeError, "Constraints cannot be combined with bound=..."):
        TypeVar("V", int, str, bound=int)
    with raises(TypeError, "non-default type parameter '~T' follows default type parameter"):
        TypeAliasType("A", int, type_params=(TypeVar("D", default=int), T))


def test_a_generic_class_inherits_from_generic():
    class Box[X, *Xs, **P]:
        pass

    assert Box.__mro__ == (Box, Generic, object)
    assert Box.__parameters__ == Box.__type_params__
    assert repr(Box.__type_params__) == "(X, Xs, P)" and repr(Box.__type_params__[2].args) == "P.args"
    assert Box[int, [str]].__args__ == (int, (str,))


def test_an_alias_can_be_unpacked():
    type Row = tuple[int, str]
    assert [*Row] == [typing.Unpack[Row]]
    with raises(TypeError, "Only generic type aliases are subscriptable"):
        Row[int]


def test_very_deep_aliases_do_not_overflow_the_stack():
    alias = int
    for _ in range(200_000):
        alias = list[alias]
    with raises(RecursionError):
        repr(alias)
