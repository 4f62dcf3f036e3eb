"""Calls everything in one native module with random arguments. Usage: worker.py MODULE SEED ROUNDS FIRST [-v]

It prints the number and name of each callable before its turn, so that its supervisor can tell where it died.
With `-v` it prints each call instead, and stops after the callable numbered FIRST.
"""

import sys
from collections.abc import Iterator
from typing import Any

from arguments import GROUPS, NAMESPACE, in_use

from modules import is_called, is_left_alone

BUILT_RECEIVERS = 4
MOST_MEMBERS = 1000  # A type has a round number, and its members have those that follow.
USES: list[Any] = [repr, hash, len, next, next, lambda x: next(iter(x)), lambda x: x[0]]
USES += [lambda x: x.__reduce__(), lambda x: x.copy(), lambda x: x.read(2)]
makers: dict[str, Any] = {}
say = sys.stdout.write


class Dice:
    """Needs no module, since any module may be the one under test."""

    def __init__(self, seed: int) -> None:
        self.state = seed

    def choice[T](self, items: list[T]) -> T:
        self.state = (self.state * 6364136223846793005 + 1442695040888963407) % 2**64
        return items[(self.state >> 33) % len(items)]

    def argument(self) -> str:
        return self.choice(GROUPS[self.choice([0, 0, 0, 0, 1, 1, 2, 2, 3])])


def make(text: str) -> Any:
    if text not in makers:
        makers[text] = eval(f"lambda: ({text})", NAMESPACE)
    return makers[text]()


def announce(line: str) -> None:
    say(ascii(line)[1:-1] + "\n")
    sys.stdout.flush()


def exercise(subject: Any) -> None:
    """Uses an object in ordinary ways, which shows up any damage that was done to it."""
    for use in () if isinstance(subject, int) else USES:
        try:
            use(subject)
        except SystemError:
            raise
        except BaseException:
            continue


def attempt(target: str, arguments: list[str], keyword: str = "") -> bool:
    """Calls `target` and puts the result to use. False if that raises."""
    if IS_VERBOSE:
        announce(f"{target}({', '.join(arguments)})" + (f" with the last as {keyword}=" if keyword else ""))
    try:
        function = make(target)
        values = [make(text) for text in arguments]
        in_use[:] = values
        keywords = {keyword: values.pop()} if keyword else {}
        result = function(*values, **keywords)
        for outcome in result, *values[:1]:
            exercise(outcome)
    except SystemError as error:
        announce(f"! {target}({', '.join(arguments)}) raised {error!r}")
        return False
    except BaseException:
        return False
    finally:
        in_use.clear()
    return True


def parameter_names(target: str) -> list[str]:
    signature = getattr(make(target), "__text_signature__", None) or ""
    return [
        name
        for part in signature.strip("()").split(",")
        if (name := part.split("=")[0].strip()).isidentifier()
    ]


def hammer(dice: Dice, target: str, receivers: list[str]) -> list[str]:
    """Returns the calls that succeeded. Their arguments are the base of later calls."""
    names = parameter_names(target)
    good: list[list[str]] = []
    for _ in range(ROUNDS):
        is_variation = dice.choice([True, True, False])
        if good and is_variation:
            arguments = [*dice.choice(good), *dice.choice([[], [], [], ["0"]])] or ["0"]
            arguments[dice.choice(list(range(len(arguments))))] = dice.argument()
        else:
            arguments = [dice.argument() for _ in range(dice.choice([0, 1, 1, 1, 2, 2, 3, len(names)]))]
        keyword = dice.choice(["", "", "", dice.choice(names)]) if names and arguments else ""
        receiver = [dice.choice(receivers)] if receivers else []
        if attempt(target, receiver + arguments, keyword) and not keyword:
            good.append(arguments)
    return [f"{target}({', '.join(arguments)})" for arguments in good]


def samples_by_type() -> dict[type, list[str]]:
    samples: dict[type, list[str]] = {}
    for text in sorted({text for group in GROUPS for text in group}):
        try:
            kind = type(make(text))
        except ImportError:
            continue
        samples.setdefault(
            kind.__base__ or kind if kind.__name__ in ("Hostile", "Derived") else kind, []
        ).append(text)
    return samples


def members(owner: str, kind: type, receivers: list[str]) -> Iterator[tuple[str, list[str]]]:
    for name, member in sorted(vars(kind).items()):
        # Attributes of classes stay as they are, for the sake of the calls that follow.
        if is_left_alone(MODULE, name) or (kind is type and name in ("__setattr__", "__delattr__")):
            continue
        if hasattr(member, "__set__") and kind is not type:
            yield from (
                (f"vars({owner})[{name!r}].__{verb}__", receivers) for verb in ("get", "set", "delete")
            )
        elif type(member).__name__ in ("method_descriptor", "wrapper_descriptor"):
            yield f"{owner}.{name}", receivers
        elif name == "__new__":
            yield f"{owner}.{name}", [owner, f"type('Derived', ({owner},), {{}})", "int"]
        elif callable(getattr(kind, name, None)) and not isinstance(member, type):
            yield f"{owner}.{name}", []


def take_turn(number: int, target: str, receivers: list[str]) -> list[str]:
    announce(f"# {number} {target}")
    calls = hammer(Dice(SEED << 32 | number), target, receivers)
    if IS_VERBOSE and number == FIRST:
        sys.exit()
    return calls


def main() -> None:
    module = NAMESPACE[MODULE] = __import__(MODULE)
    samples = samples_by_type()
    owners = {
        f"{MODULE}.{name}": value for name, value in sorted(vars(module).items()) if is_called(MODULE, name)
    }
    if MODULE == "builtins":
        owners |= {
            f"type({texts[0]})": kind for kind, texts in samples.items() if kind not in owners.values()
        }
    for index, (owner, value) in enumerate(owners.items()):
        start = index * MOST_MEMBERS
        if start + MOST_MEMBERS <= FIRST or not callable(value):
            continue
        built = take_turn(start, owner, [])
        if isinstance(value, type) and "__static_attributes__" not in vars(value):
            # Searching a huge range would rightly take for ever.
            usable = samples.get(value, []) + ([] if value is range else built[-BUILT_RECEIVERS:])
            targets = members(owner, value, [*usable, *usable, f"half_built({owner})"])
            for number, (target, receivers) in enumerate(targets, start + 1):
                if number >= FIRST:
                    take_turn(number, target, receivers)


MODULE = sys.argv[1]
SEED, ROUNDS, FIRST = map(int, sys.argv[2:5])
IS_VERBOSE = "-v" in sys.argv
sys.unraisablehook = lambda report: None
main()
announce("# done")
