"""`explain`: the steps of an attribute lookup or an operator. The runtime decides; this file words it."""

from types import ModuleType
from typing import Any, NamedTuple, overload

import _objects

from .text import Report, brief, cut, is_a, mro_of, name_of, printable


class Step(NamedTuple):
    subject: str  # Such as "Vector.__add__" or "the instance".
    outcome: str
    wins: bool = False


class Find(NamedTuple):
    value: object
    owner: type | None
    has_get: bool
    has_set: bool

    def kind(self) -> str:
        if not self.has_get:
            return brief(self.value)
        return f"{brief(self.value)}, a {'data' if self.has_set else 'non-data'} descriptor"


class Explanation(Report):
    def __init__(self, question: str, steps: list[Step], conclusion: str) -> None:
        self.question = question
        self.steps = steps
        self.conclusion = conclusion
        self.winner = next((step.subject for step in steps if step.wins), None)

    def __str__(self) -> str:
        lines = [
            f"  {number}. {step.subject}: {step.outcome}{'  <- wins' if step.wins else ''}"
            for number, step in enumerate(self.steps, 1)
        ]
        return "\n".join([self.question, *lines, self.conclusion])


# ---- Attributes


def look_up(thing: object, name: str) -> tuple[str, Find | None, Find | None]:
    source, own, inherited = _objects.attribute_source(thing, name)
    return source, own and Find(*own), inherited and Find(*inherited)


def search_steps(cls: type, name: str, find: Find | None, wins: bool) -> list[Step]:
    """The classes that lack the name, and then the one that has it."""
    mro = mro_of(cls)
    stop = next((i for i, each in enumerate(mro) if find and each is find.owner), len(mro))
    steps = [Step(", ".join(map(name_of, mro[:stop])), f"no {name}")] if stop else []
    return [*steps, Step(f"{name_of(mro[stop])}.{name}", find.kind(), wins)] if find else steps


def conclude(source: str, own: Find | None, inherited: Find | None, is_class: bool) -> str:
    holder, its_type = ("class", "metaclass") if is_class else ("instance", "class")
    if source == "own" and own:
        reason = (
            f"The {holder} hides what its {its_type} has, which is no data descriptor. " if inherited else ""
        )
        if is_class and own.has_get:
            return reason + "The result is what its __get__(None, cls) returns."
        return reason + f"The result is {brief(own.value)}."
    assert inherited
    reason = f"A data descriptor comes before the {holder}. " if own else ""
    if inherited.has_get:
        return reason + f"The result is what its __get__({holder}, {its_type}) returns."
    return reason + f"The result is {brief(inherited.value)}."


def explain_attribute(thing: Any, name: str) -> Explanation:
    shown = cut(printable(name))
    question = f"{brief(thing)}.{shown}"
    is_class = is_a(thing, type)
    hook = look_up(thing, "__getattribute__")[2]
    if (
        hook
        and hook.owner is not None
        and not any(hook.owner is usual for usual in (object, type, ModuleType))
    ):
        step = Step(f"{name_of(hook.owner)}.__getattribute__", "replaces the usual lookup", True)
        return Explanation(question, [step], "The result is whatever it returns.")

    source, own, inherited = look_up(thing, name)
    steps = search_steps(type(thing), shown, inherited, source == "type")
    if is_class:
        steps += search_steps(thing, shown, own, source == "own")
    else:
        steps.append(Step("the instance", brief(own.value) if own else f"no {shown}", source == "own"))
    if source != "nowhere":
        return Explanation(question, steps, conclude(source, own, inherited, is_class))

    _, in_module, fallback = look_up(thing, "__getattr__")
    if in_module and is_a(thing, ModuleType):
        steps.append(Step("the module's __getattr__", brief(in_module.value), True))
    else:
        steps += search_steps(type(thing), "__getattr__", fallback, True)
    return Explanation(
        question,
        steps,
        "The result is whatever it returns." if steps[-1].wins else "It raises AttributeError.",
    )


# ---- Operators


def explain_operator(left: object, symbol: str, right: object) -> Explanation:
    questions, has_raised, result = _objects.witness_operator(left, symbol, right)
    steps = []
    for is_reflected, method, owner, was_declined in questions:
        if owner is None:
            steps.append(Step(name_of(type(right if is_reflected else left)), f"no {method}"))
            continue
        answer = f"raises {name_of(type(result))}" if has_raised else f"returns {brief(result)}"
        steps.append(
            Step(
                f"{name_of(owner)}.{method}",
                "returns NotImplemented" if was_declined else answer,
                not was_declined,
            )
        )
    notes = []
    if questions and questions[0][0] and any(cls is type(left) for cls in mro_of(type(right))[1:]):
        notes.append("The right operand goes first, because its class is a subclass of the left one's.")
    if not any(step.wins for step in steps):
        notes.append(
            "Neither operand knows how." if has_raised else "Neither operand knows how, so identity decides."
        )
    notes.append(f"It raises {name_of(type(result))}." if has_raised else f"The result is {brief(result)}.")
    return Explanation(f"{brief(left)} {symbol} {brief(right)}", steps, " ".join(notes))


@overload
def explain(thing: object, name: str, /) -> Explanation: ...
@overload
def explain(left: object, operator: str, right: object, /) -> Explanation: ...
def explain(thing: object, name: str, /, *right: object) -> Explanation:
    """`explain(x, "name")` traces an attribute lookup, and runs no descriptor or hook.

    `explain(a, "+", b)` applies the operator, since only its methods can say whether they accept the
    operands. In-place operators are refused, because they would change `a`.
    """
    if not is_a(name, str):
        raise TypeError(f"explain() argument 2 must be a name or an operator, not {name_of(type(name))}")
    if len(right) > 1:
        raise TypeError(f"explain() takes 2 or 3 arguments ({2 + len(right)} given)")
    text = "".join(str.__iter__(name))
    return explain_operator(thing, text, right[0]) if right else explain_attribute(thing, text)
