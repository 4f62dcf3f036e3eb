"""Times single operations on Ouro and CPython 3.14, and prints the worst ratios first.

An operation's name is its file in bench/operations, its statement and its size: "lists: a.copy() [n=10]".
"""

import sys

from common import BENCH, CPYTHON, Interpreter, format_mean, make_parser, measure, print_table

SMALL, LARGE = 10, 1000
WIDEST_NAME = 78


def time_group(interpreter: Interpreter, arguments: list[str]) -> tuple[dict[str, float], bool]:
    """Nanoseconds by name, and whether every operation ran."""
    run = measure(interpreter, BENCH / "time_operations.py", *arguments)
    if not run.succeeded:
        print(f"{arguments[0]} failed on {interpreter.name}:\n{run.errors}", file=sys.stderr)
    lines = (line.rpartition("\t") for line in run.output.splitlines())
    return {name: float(time) for name, _, time in lines}, run.succeeded


def shorten(name: str) -> str:
    return name if len(name) <= WIDEST_NAME else f"{name[: WIDEST_NAME - 17]}...{name[-14:]}"


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--jit", action="store_true", help="leave Ouro's JIT on")
    parser.add_argument("--large", type=int, default=LARGE, metavar="N", help=f"the large size ({LARGE})")
    parser.add_argument("--worst", type=int, metavar="N", help="show only the N worst")
    options = parser.parse_args()
    if options.large <= SMALL:
        parser.error(f"--large must be more than {SMALL}")
    ouro = Interpreter("Ouro", (options.ouro,) if options.jit else (options.ouro, "-X", "jit=off"))

    results: list[tuple[float, str, float, float]] = []
    all_ran = True
    for path in sorted((BENCH / "operations").glob("*.py")):
        arguments = [path.stem, f"{SMALL},{options.large}", *options.filters]
        theirs, did_they_run = time_group(CPYTHON, arguments)
        ours, did_we_run = time_group(ouro, arguments) if theirs else ({}, True)
        all_ran &= did_they_run and did_we_run
        results += [
            (theirs[name] / ours[name], name, ours[name], theirs[name]) for name in ours.keys() & theirs
        ]
    if all_ran and not results:
        parser.error("no operation has such a name")

    results.sort()
    rows = [
        [shorten(name), f"{own:,.1f}", f"{other:,.1f}", f"{ratio:.2f}"] for ratio, name, own, other in results
    ]
    print_table("Single operations", ["operation", "Ouro ns", "CPython ns", "speed"], rows[: options.worst])
    groups: dict[str, list[float]] = {}
    for ratio, name, _, _ in results:
        groups.setdefault(name.partition(":")[0], []).append(ratio)
    summary = [
        [group, str(len(ratios)), str(sum(ratio < 1 for ratio in ratios)), format_mean(ratios)]
        for group, ratios in [*sorted(groups.items()), ("**all**", [result[0] for result in results])]
    ]
    print_table("By group", ["group", "timings", "slower than CPython", "geometric mean"], summary)
    return 0 if all_ran else 1


if __name__ == "__main__":
    sys.exit(main())
