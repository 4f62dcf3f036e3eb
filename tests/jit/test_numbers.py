"""Hot arithmetic gives what cold arithmetic gives, at every edge of the representations."""

import math
import operator

from harness import raises

TURNS = 3000
EDGES = [2**bits + step for bits in (0, 7, 31, 32, 53, 61, 62, 63, 64) for step in (-1, 0, 1)]
INTS = EDGES + [-n for n in EDGES] + [5, 10, -10, 1_000_003, True, False]
FLOATS = [0.0, -0.0, 1.5, -2.25, 1e-300, 1e-39, 1e39, 1e308, -1e308, math.inf, -math.inf, math.nan]
OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}


def outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except (ArithmeticError, TypeError, ValueError) as error:
        return type(error).__name__


def hot(source, *arguments):
    """A function that a hot loop has inlined and compiled for these arguments, called through that loop."""
    names = ", ".join("ab"[: len(arguments)])
    space = {"math": math}
    exec(
        f"def f({names}): return {source}\n"
        f"def loop(turns, {names}):\n"
        f"    for _ in range(turns): result = f({names})\n"
        f"    return result\n",
        space,
    )
    space["loop"](TURNS, *arguments)
    return lambda *others: space["loop"](100, *others)


def check_pairs(symbol, reference, warm, lefts, rights):
    function = hot(f"a {symbol} b", *warm)
    for a in lefts:
        for b in rights:
            assert outcome(function, a, b) == outcome(reference, a, b), (a, symbol, b)


def test_int_operators_at_the_edges():
    for symbol, reference in OPERATORS.items():
        check_pairs(symbol, reference, (7, 3), INTS[::2], INTS[1::3])


def test_float_operators_at_the_edges():
    for symbol in ["+", "-", "*", "/", "<", "<=", "==", "!=", ">", ">="]:
        check_pairs(symbol, OPERATORS[symbol], (1.5, 2.5), FLOATS, FLOATS)
        check_pairs(symbol, OPERATORS[symbol], (1.5, 2), [2.0**53, 2.0**61, math.nan], INTS)


def test_shifts_at_the_edges():
    counts = [-1, 0, 1, 30, 61, 62, 63, 64, 65, 200]
    check_pairs("<<", operator.lshift, (7, 3), INTS, counts)
    check_pairs(">>", operator.rshift, (7, 3), INTS, counts)


def test_division_by_a_constant_rounds_down():
    for divisor in (1, 2, 3, 7, 10, 64, 1_000_003, 2**31 + 11, 2**61 - 1, 2**62 - 1, -3):
        for symbol in ("//", "%"):
            for warm in (100, -100):
                by_constant, by_variable = hot(f"a {symbol} {divisor}", warm), hot(f"a {symbol} b", warm, 3)
                for a in INTS + [divisor - 1, -divisor, -divisor - 1]:
                    expected = OPERATORS[symbol](a, divisor)
                    assert by_constant(a) == by_variable(a, divisor) == expected, (a, symbol, divisor)


def test_functions_of_one_number():
    references = {
        "-a": operator.neg,
        "2 * a": lambda a: operator.mul(2, a),
        "(-a, a * a, a)": lambda a: (operator.neg(a), operator.mul(a, a), a),
        "abs(a)": abs,
        "int(a)": int,
        "float(a)": float,
        "a ** 2": lambda a: pow(a, 2),
        "a ** 0.5": lambda a: pow(a, 0.5),
        "math.sqrt(a)": math.sqrt,
        "math.sin(a)": math.sin,
        "math.exp(a)": math.exp,
        "max(a, 1.0)": lambda a: max([a, 1.0]),
        "min(3, a)": lambda a: min([3, a]),
    }
    for source, reference in references.items():
        for warm in (4, 4.5):
            function = hot(source, warm)
            for a in INTS + FLOATS:
                assert outcome(function, a) == outcome(reference, a), (source, a)


def test_a_computed_nan_keeps_its_identity():
    for _ in range(TURNS):
        nan = math.inf - math.inf
        same = nan
        assert same is nan and [nan] == [same] and nan != same


def test_ranges_with_any_bounds():
    def items(start, stop, step):
        return [n for n in range(start, stop, step)], [n for n in range(start, stop, -1)][:2]

    for _ in range(TURNS // 10):
        for bounds in [(0, 7, 2), (7, 0, 3), (5, -4, -4), (2**62 - 3, 2**62 + 2, 2), (3, 3, 1)]:
            assert items(*bounds) == (list(range(*bounds)), list(range(*bounds[:2], -1))[:2])
    with raises(ValueError, "must not be zero"):
        items(1, 2, 0)
