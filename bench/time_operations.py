"""Runs inside the interpreter being measured. Usage: time_operations.py GROUP SIZE,SIZE [WORD...]

A group is a file in bench/operations. It is run once for each size, which it imports from here as `N`, and
lists statements: `SIZED` ones are timed at every size and `FIXED` ones once. Its variables become locals of
the function that loops over a statement; its functions, classes and modules stay globals.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

N = 10
LEAST_SECONDS = 0.004
ROUNDS = 3
UNROLLED = 4


def compile_loop(statement: str, namespace: dict[str, Any]) -> Callable[[int], None]:
    code = compile(statement, "<operation>", "exec")
    used = [name for name in code.co_names if name in namespace and not name.isupper()]
    variables = [
        name for name in used if not callable(namespace[name]) and type(namespace[name]) is not type(sys)
    ]
    parameters = "".join(f", {name}={name}" for name in variables)
    body = "".join(f"        {line}\n" for line in statement.splitlines()) * UNROLLED
    made: dict[str, Callable[[int], None]] = {}
    exec(f"def loop(turns{parameters}):\n    for _ in range(turns):\n{body}", namespace, made)  # noqa: S102
    return made["loop"]


def nanoseconds(loop: Callable[[int], None]) -> float:
    def seconds(turns: int) -> float:
        start = time.process_time()
        loop(turns)
        return time.process_time() - start

    turns = 1
    while (taken := seconds(turns)) < LEAST_SECONDS:
        turns *= 8 if taken < LEAST_SECONDS / 16 else 2
    return min(seconds(turns) for _ in range(ROUNDS)) / turns / UNROLLED * 1e9


def load(group: str, size: int) -> dict[str, Any]:
    global N
    N = size
    path = f"{__file__.rpartition('/')[0]}/operations/{group}.py"
    module = sys.modules[group + "_operations"] = type(sys)(group + "_operations")
    with open(path, encoding="utf-8") as file:
        exec(compile(file.read(), path, "exec"), vars(module))  # noqa: S102
    return vars(module)


def main(group: str, sizes: str, *words: str) -> int:
    sys.modules["time_operations"] = sys.modules[__name__]
    status = 0
    for index, size in enumerate(map(int, sizes.split(","))):
        namespace = load(group, size)
        chosen = [(statement, f" [n={size}]") for statement in namespace.get("SIZED", [])]
        chosen += [(statement, "") for statement in namespace.get("FIXED", []) if index == 0]
        for statement, suffix in chosen:
            name = f"{group}: {' '.join(statement.split())}{suffix}"
            if words and not any(word in name for word in words):
                continue
            try:
                print(f"{name}\t{nanoseconds(compile_loop(statement, namespace))}", flush=True)
            except Exception as error:  # noqa: BLE001
                print(f"{name}: {error!r}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
