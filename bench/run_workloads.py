"""Runs the workloads on Ouro, CPython 3.14 and the installed peers: speed, peak memory and start-up.

Every run's output is checked. The exit status is 1 if Ouro got any wrong.
"""

import statistics
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import chart
import peers
from common import BENCH, CPYTHON, Interpreter, format_mean, is_chosen, make_parser, measure, print_table

SETS = ["core", "stdlib", "libraries", "kernels"]
OURO = "Ouro"
START_UP_RUNS = 40
COMMON_IMPORTS = "import json, re, dataclasses, collections, typing, datetime"
MIB = 1 << 20


@dataclass(frozen=True)
class Score:
    seconds: float
    peak_bytes: int
    output: str


type Scores = dict[str, Score | None]  # By interpreter; None if its output was wrong.
type Ratios = dict[str, float | None]


def name_of(workload: Path) -> str:
    return f"{workload.parent.name}/{workload.stem}"


def score(interpreter: Interpreter, workload: Path, expected: str | None, options: Namespace) -> Score | None:
    """With no `expected` output, the first run's is taken."""
    python_path = peers.LIBRARIES if workload.parent.name == "libraries" else None
    runs = []
    for _ in range(options.repeat):
        run = measure(interpreter, workload, str(options.scale), python_path=python_path)
        expected = run.output if expected is None else expected
        if not run.succeeded or run.output != expected:
            reason = run.errors.strip().rpartition("\n")[2] or ("wrong output" if run.succeeded else "died")
            print(f"{name_of(workload)} on {interpreter.name}: {reason}", file=sys.stderr)
            return None
        runs.append(run)
    seconds = min(run.cpu_seconds if options.cpu else run.wall_seconds for run in runs)
    return Score(seconds, min(run.peak_bytes for run in runs), runs[0].output)


def score_all(
    ours: list[Interpreter], others: list[Interpreter], workload: Path, options: Namespace
) -> Scores:
    recorded = workload.with_suffix(".out").read_text(encoding="utf-8")
    baseline = score(CPYTHON, workload, recorded if options.scale == 1 else None, options)
    expected = baseline.output if baseline else recorded * options.scale
    return {CPYTHON.name: baseline} | {
        each.name: score(each, workload, expected, options) for each in ours + others
    }


def speed(baseline: Score, own: Score) -> float:
    return baseline.seconds / own.seconds


def speeds(scores: Scores) -> Ratios:
    ratios = relative(scores, speed)
    rivals = [ratio for name, ratio in ratios.items() if ratio and not name.startswith(OURO)]
    own = ratios[OURO]
    return ratios | {"Ouro / fastest peer": own and own / max([1, *rivals])}


def peaks(scores: Scores) -> Ratios:
    return relative(scores, lambda baseline, own: own.peak_bytes / baseline.peak_bytes)


def relative(scores: Scores, ratio: Callable[[Score, Score], float]) -> Ratios:
    baseline = scores[CPYTHON.name]
    return {
        name: ratio(baseline, own) if baseline and own else None
        for name, own in scores.items()
        if name != CPYTHON.name
    }


def print_ratios(
    title: str,
    results: dict[Path, Scores],
    compare: Callable[[Scores], Ratios],
    describe: Callable[[Score], str],
) -> None:
    """`describe` shows CPython's own score."""
    names = list(compare(next(iter(results.values()))))
    rows = []
    for set_name in SETS:
        members = {path: compare(scores) for path, scores in results.items() if path.parent.name == set_name}
        for path, ratios in members.items():
            baseline = results[path][CPYTHON.name]
            cells = [f"{ratio:.2f}" if ratio else "failed" for ratio in ratios.values()]
            rows.append([name_of(path), describe(baseline) if baseline else "failed", *cells])
        columns = [[ratio for ratios in members.values() if (ratio := ratios[name])] for name in names]
        means = [
            format_mean(each) + ("" if len(each) == len(members) else f" (of {len(each)})")
            for each in columns
        ]
        if members:
            rows.append([f"**{set_name}: geometric mean**", "", *means])
    print_table(title, ["workload", CPYTHON.name, *names], rows)


def draw_speeds(results: dict[Path, Scores]) -> str:
    groups = {}
    for set_name in SETS:
        members = [
            relative(scores, speed) for path, scores in results.items() if path.parent.name == set_name
        ]
        if members:
            groups[f"{set_name} ({len(members)} programs)"] = {
                name: statistics.geometric_mean(known)
                for name in members[0]
                if (known := [ratio for ratios in members if (ratio := ratios[name])])
            } | {CPYTHON.name: 1.0}
    return chart.draw("Whole-process speed relative to CPython 3.14 (geometric means)", groups, OURO)


def start_up_figures(interpreter: Interpreter, source: str) -> list[str]:
    runs = [measure(interpreter, "-c", source) for _ in range(START_UP_RUNS)]
    if not all(run.succeeded for run in runs):
        return ["failed"] * 2
    milliseconds = statistics.median(run.wall_seconds for run in runs) * 1000
    return [f"{milliseconds:.2f}", f"{runs[-1].peak_bytes / MIB:.1f}"]


def print_start_up(interpreters: list[Interpreter]) -> bool:
    """Tells whether the first interpreter started every time."""
    rows = [
        [each.name, *start_up_figures(each, "pass"), *start_up_figures(each, COMMON_IMPORTS)]
        for each in interpreters
    ]
    print_table(
        f"Start-up with `-c`, median of {START_UP_RUNS}: `pass`, and `{COMMON_IMPORTS}`",
        ["interpreter", "pass, ms", "peak MiB", "imports, ms", "peak MiB"],
        rows,
    )
    return "failed" not in rows[0]


def find_workloads(filters: list[str]) -> list[Path]:
    found = [path for name in SETS for path in sorted((BENCH / "workloads" / name).glob("*.py"))]
    chosen = [path for path in found if is_chosen(name_of(path), filters)]
    runnable = [path for path in chosen if path.parent.name != "libraries" or peers.LIBRARIES.exists()]
    if runnable != chosen:
        print(
            "Leaving out the library workloads: `make bench-peers` installs what they need.", file=sys.stderr
        )
    return runnable


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument(
        "--repeat", type=int, default=2, choices=range(1, 21), metavar="N", help="keep the best of N"
    )
    parser.add_argument(
        "--scale",
        type=int,
        default=1,
        choices=range(1, 51),
        metavar="N",
        help="do the work N times in one process",
    )
    parser.add_argument("--quick", action="store_true", help="only Ouro and CPython")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, which suits a busy machine")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the speeds too")
    options = parser.parse_args()
    ours = [
        Interpreter(OURO, (options.ouro,)),
        Interpreter(f"{OURO}, no JIT", (options.ouro, "-X", "jit=off")),
    ]
    others = [] if options.quick else peers.installed(peers.FULL_PYTHONS)
    workloads = find_workloads(options.filters)
    wants_start_up = is_chosen("start-up", options.filters)
    if not workloads and not wants_start_up:
        parser.error("no workload has such a name")

    results = {path: score_all(ours, others, path, options) for path in workloads}
    if results:
        print_ratios(
            "Speed relative to CPython (higher is better)",
            results,
            speeds,
            lambda baseline: f"{baseline.seconds:.2f} s",
        )
        print_ratios(
            "Peak resident memory relative to CPython (lower is better)",
            results,
            peaks,
            lambda baseline: f"{baseline.peak_bytes / MIB:.0f} MiB",
        )
    if options.chart:
        options.chart.write_text(draw_speeds(results), encoding="utf-8")
    starters = [ours[0], CPYTHON, *others, *peers.installed([peers.MICROPYTHON])]
    did_start = not wants_start_up or print_start_up(starters)
    return 0 if did_start and all(scores[each.name] for scores in results.values() for each in ours) else 1


if __name__ == "__main__":
    sys.exit(main())
