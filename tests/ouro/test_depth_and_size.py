"""Deep data, deep source and huge functions work, or are refused with an exception: on a small stack too."""

import _thread
import ast
import copy
import json
import marshal
import pickle
import re

DEEP = 50_000
SMALL_STACK = 256 * 1024
REFUSALS = (RecursionError, MemoryError, SyntaxError, ValueError)


def outcome(action):
    try:
        return action()
    except REFUSALS as error:
        return type(error)


def outcomes_on_both_stacks(action):
    results = [outcome(action)]
    done = _thread.allocate_lock()
    done.acquire()

    def run():
        try:
            results.append(outcome(action))
        finally:
            done.release()

    previous = _thread.stack_size(SMALL_STACK)
    _thread.start_new_thread(run, ())
    _thread.stack_size(previous)
    done.acquire()
    assert len(results) == 2
    return results


def works_or_is_refused(action, expected):
    for result in outcomes_on_both_stacks(action):
        assert result in REFUSALS or result == expected, result


def value_of(source):
    namespace = {"a": 1, "f": lambda *args, **keywords: len(args) + len(keywords)}
    exec(source, namespace)
    return namespace["x"]


def nest(wrap, inner=()):
    for _ in range(DEEP):
        inner = wrap(inner)
    return inner


DEEP_SOURCES = [
    ("x = " + "-" * DEEP + "a", 1),
    ("x = " + "not " * DEEP + "a", True),
    ("x = a" + " ** a" * DEEP, 1),
    ("x = a" + " + a" * DEEP, DEEP + 1),
    ("x = a" + ".real" * DEEP, 1),
    ("x = 'a'" + "[0]" * DEEP, "a"),
    ("x = " + "0 if not a else " * DEEP + "2", 2),
    ("x = callable(" + "lambda: " * DEEP + "a)", True),
    ("x = callable(" + "lambda b=" * DEEP + "a" + ": b" * DEEP + ")", True),
    ("x = " + "(" * 200 + "a" + ")" * 200, 1),
    ("x = " + "f'{" * 149 + "a" + "}'" * 149, "1"),
    ("x = len([0 " + "for b in [a] " * 5000 + "])", 1),
    ("if not a: pass\n" + "elif not a: pass\n" * DEEP + "else: x = 3", 3),
    ("".join(" " * depth + "if a:\n" for depth in range(99)) + " " * 99 + "x = 4", 4),
    ("x = 5\nif not a:\n with " + "a, " * 5000 + "a: pass", 5),
    ("match a:\n case " + "(" * 199 + "x" + ")" * 199 + ": pass", 1),
    ("from __future__ import annotations\nx: a" + ".b" * DEEP + " = 6", 6),
]


def test_deep_source():
    for source, expected in DEEP_SOURCES:
        works_or_is_refused(lambda: value_of(source), expected)


def test_deep_source_as_a_tree():
    for source, expected in DEEP_SOURCES:
        works_or_is_refused(lambda: value_of(compile(ast.parse(source, optimize=2), "", "exec")), expected)


def test_deep_source_with_a_mistake():
    sources = [source + " $" for source, _ in DEEP_SOURCES]
    sources += [
        "x = " + opener * 190 + "a b $"
        for opener in ("(", "[", "{", "{a: ", "f(", "f(a=", "f(*", "a[", "[a for b in ")
    ]
    sources += ["a " * DEEP, "pass if a else " * DEEP, "(" * 201]
    for source in sources:
        assert all(result in REFUSALS for result in outcomes_on_both_stacks(lambda: value_of(source)))


def test_huge_functions_run():
    count = 70_000
    names = [f"v{number}" for number in range(3000)]
    rows = [
        ("x = 0\n" + "x += a\n" * count, count),
        (f"x = len([{'a, ' * count}])", count),
        (f"x = f({'a, ' * count})", count),
        ("x = f(" + "".join(f"v{number}=a, " for number in range(count)) + ")", count),
        (f"match [a] * {len(names)}:\n case [{', '.join(names)}]: x = v2999", 1),
        ("x = len({" + "".join(f"{number}.5: a, " for number in range(count)) + "})", count),
        ("x = len(f'" + "{a}" * count + "')", count),
        ("x = a" + " <= a" * count, True),
        ("x = a" + " and a" * count, 1),
        (
            f"def g({', '.join(names)}): return lambda: sum([{', '.join(names)}])\nx = g(*[a] * {len(names)})()",
            len(names),
        ),
        (
            "def g():\n"
            + "".join(f" v{number} = a\n" for number in range(20_000))
            + " return v19999\nx = g()",
            1,
        ),
        ("def g(x):\n while x < 3:\n" + "  if x < 0: x += a\n" * count + "  x += 1\n return x\nx = g(0)", 3),
    ]
    for source, expected in rows:
        assert value_of(source) == expected, source[:40]


class Link:
    def __init__(self, rest):
        self.rest = rest


def test_deep_data():
    for wrap in (
        lambda x: [x],
        lambda x: (x,),
        lambda x: {1: x},
        lambda x: slice(x),
        lambda x: list[x],
        ValueError,
    ):
        first, second = nest(wrap), nest(wrap)
        works_or_is_refused(lambda: bool(repr(first)), True)
        works_or_is_refused(lambda: first == second, wrap is not ValueError)
    deep = nest(lambda x: (x,))
    for action in hash, copy.deepcopy, json.dumps, marshal.dumps, pickle.dumps:
        works_or_is_refused(lambda: action(deep) is not None, True)
    works_or_is_refused(lambda: isinstance(1, deep), False)


def test_deep_text_formats():
    works_or_is_refused(lambda: len(json.loads("[" * DEEP + "]" * DEEP)), 1)
    works_or_is_refused(lambda: len(marshal.loads(b")\x01" * DEEP + b"N")), 1)
    works_or_is_refused(lambda: len(pickle.loads(b"N" + b"\x85" * DEEP + b".")), 1)
    works_or_is_refused(lambda: re.fullmatch("(?:a|(b))*", "ab" * DEEP).end(), 2 * DEEP)


def test_long_chains_are_freed():
    wrappers = [
        Link,
        lambda x: [x],
        lambda x: {1: x},
        lambda x: lambda: x,
        lambda x: frozenset([Link(x)]),
        staticmethod,
    ]
    for wrap in wrappers:
        assert outcomes_on_both_stacks(lambda: nest(wrap) is not None) == [True, True]


def test_long_chains_of_native_calls():
    def delegate(inner):
        yield from inner

    for wrap in (lambda x: map(abs, x), lambda x: filter(None, x), delegate, lambda x: (item for item in x)):
        works_or_is_refused(lambda: next(nest(wrap, iter([1]))), 1)
    for wrap in enumerate, zip:
        works_or_is_refused(lambda: type(next(nest(wrap, [1]))), tuple)
    works_or_is_refused(lambda: nest(staticmethod, int)(), 0)
    works_or_is_refused(lambda: nest(lambda f: f.__call__, int)(), 0)
