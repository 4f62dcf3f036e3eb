"""Makes a valid, terminating program from a seed. Usage: generate.py SEED

A program has a few classes, functions and generators, and a loop that gets hot and then meets surprises.
It reports what it sees by calling `note`, which its runner provides.
"""

import random
import re
import sys
from pathlib import Path
from textwrap import indent

import grammar

HOLE = re.compile(r"<(\$?[a-z_]+)>")
PRELUDE = Path(__file__).with_name("prelude.py").read_text()
INDENT = "    "
STATEMENT_DEPTH = 2


class Generator:
    def __init__(self, seed: int, turns: int) -> None:
        self.random = random.Random(seed)
        self.turns = turns
        self.classes = ["Base"]
        self.functions: list[str] = []
        self.generators: list[str] = []
        self.in_loop = False
        self.extra_statements: list[str] = []
        # A program that leaves some forms out goes deeper into the others.
        self.forms = {kind: self.some_of(forms) for kind, forms in grammar.BRANCHES.items()}
        assignments = [(kind, form) for kind, forms in grammar.ASSIGNMENTS.items() for form in forms]
        self.assignments = self.some_of(assignments)
        if self.random.random() < 0.3:
            self.assignments = [row for row in assignments if row[0] in ("int", "float")]

    def some_of[T](self, items: list[T]) -> list[T]:
        share = self.random.choice([0.3, 0.6, 1])
        return [item for item in items if self.random.random() < share] or items

    def fill(self, template: str, depth: int = 2, nesting: int = 0) -> str:
        return HOLE.sub(lambda hole: self.fill_hole(hole[1], depth, nesting), template)

    def fill_hole(self, kind: str, depth: int, nesting: int) -> str:
        choice = self.random.choice
        match kind:
            case "block" | "loop":
                return self.block(nesting + 1, self.in_loop or kind == "loop")
            case "depth":
                return str(nesting)
            case "class":
                return choice(self.classes)
            case "function":
                return choice(self.functions)
            case "call" if self.functions:
                return self.fill(
                    choice(self.functions) + choice(["(i)", "(i, <num>)", "(i, num0=<num>)"]), depth - 1
                )
            case "call":
                return "i"
            case "generator":
                return f"{choice(self.generators)}(i)" if self.generators else "(k for k in (i, 1))"
            case _ if kind.startswith("$"):
                return kind[1:] + str(self.random.randrange(grammar.VARIABLES[kind[1:]]))
        is_leaf = depth <= 0 or kind not in self.forms or self.random.random() < 0.25
        return self.fill(choice(grammar.LEAVES[kind] if is_leaf else self.forms[kind]), depth - 1)

    def assignment(self) -> str:
        kind, template = self.random.choice(self.assignments)
        lines = [template, grammar.LIMITS[kind]] if kind in grammar.LIMITS else [template]
        return self.fill("\n".join(lines).replace("@", self.fill(f"<${kind}>")))

    def statement(self, nesting: int) -> str:
        roll = self.random.random()
        if roll < 0.25 and nesting < STATEMENT_DEPTH:
            return self.fill(self.random.choice(grammar.COMPOUND_STATEMENTS), nesting=nesting)
        if roll < 0.7:
            return self.assignment()
        exits = grammar.LOOP_EXITS if self.in_loop else []
        return self.fill(self.random.choice(grammar.SIMPLE_STATEMENTS + exits + self.extra_statements))

    def block(self, nesting: int, in_loop: bool) -> str:
        was_in_loop, self.in_loop = self.in_loop, in_loop
        statements = [self.statement(nesting) for _ in range(self.random.randint(1, 3))]
        self.in_loop = was_in_loop
        return indent("\n".join(statements), INDENT)

    def variables(self, body: str) -> dict[str, str]:
        """The first values of the variables that `body` uses."""
        names = sorted(set(re.findall(rf"\b(({'|'.join(grammar.VARIABLES)})\d)\b", body)))
        return {name: self.fill(grammar.INITIAL_VALUES[kind], 0) for name, kind in names}

    def function(self, name: str, body: str) -> str:
        setup = "".join(f"{INDENT}{k} = {v}\n" for k, v in self.variables(body).items() if k != "num0")
        return f"def {name}(i, num0=1):\n{setup}{body}"

    def helper(self) -> str:
        self.extra_statements = ["if <bool>: return tame(<num>)"]
        body = self.block(1, False) + "\n" if self.random.random() < 0.6 else ""
        text = self.function(f"f{len(self.functions)}", body + INDENT + self.fill("return <num>", 1))
        self.functions.append(f"f{len(self.functions)}")
        return text

    def generator(self) -> str:
        self.extra_statements = ["yield tame(<num>)", "note((yield <small>))", "yield from <$tuple>[:2]"] * 3
        # A generator that is dropped half way must not yield again as it closes.
        while "finally:" in (body := self.block(1, False)):
            pass
        text = self.function(f"g{len(self.generators)}", self.fill(f"{INDENT}yield <small>\n") + body)
        self.generators.append(f"g{len(self.generators)}")
        return text

    def class_definition(self) -> str:
        name = f"C{len(self.classes)}"
        bases = self.random.sample(self.classes, min(len(self.classes), self.random.choice([1, 1, 2])))
        bases.sort(key=self.classes.index, reverse=True)
        members = [
            self.fill(member)
            for member in self.random.sample(grammar.CLASS_MEMBERS, self.random.randint(1, 4))
        ]
        self.classes.append(name)
        body = indent("\n".join(members), INDENT * 2)
        return f"try:\n    class {name}({', '.join(bases)}):\n{body}\nexcept TypeError:\n    {name} = Base"

    def guarded(self, body: str) -> str:
        return f"try:\n{body}\nexcept Exception as error:\n    caught(error)"

    def hot_loop(self) -> str:
        self.extra_statements = []
        parts = [self.guarded(self.block(0, False)) for _ in range(self.random.randint(1, 3))]
        for _ in range(self.random.randint(0, 3)):
            surprise = self.guarded(INDENT + self.fill(self.random.choice(grammar.SURPRISES), 1))
            turn = self.random.randrange(self.turns // 2, self.turns)
            parts.insert(self.random.randint(0, len(parts)), f"if i == {turn}:\n{indent(surprise, INDENT)}")
        header = self.random.choice([f"for i in range({self.turns}):", f"while (i := i + 1) < {self.turns}:"])
        loop = header + "\n" + indent("\n".join(parts), INDENT)
        names = [name for name in self.variables(loop) if not name.startswith(("set", "held"))]
        report = self.guarded(f"{INDENT}note([{', '.join(names)}])")
        if "nonlocal" not in loop and self.random.random() < 0.15:
            setup = "".join(f"{name} = {value}\n" for name, value in self.variables(loop).items())
            return f"i = 0\n{setup}{loop}\n{report}"
        return self.function("main", indent(f"{loop}\n{report}", INDENT)) + "\nmain(0)"

    def program(self) -> str:
        count = self.random.randint
        parts = [self.class_definition() for _ in range(count(1, 4))]
        parts.append(f"OBJECTS = [make(cls) for cls in ({', '.join(self.classes)})][-{count(1, 4)}:]")
        parts += [self.helper() for _ in range(count(1, 2))]
        parts += [self.generator() for _ in range(count(0, 1))]
        return PRELUDE + "\n".join([*parts, self.hot_loop(), "note('end')\n"])


def program(seed: int, turns: int = 100) -> str:
    return Generator(seed, turns).program()


if __name__ == "__main__":
    print(program(int(sys.argv[1])), end="")
