"""The verifier, and what `dis` shows."""

import contextlib
import dis
import marshal
import os
import random
import sys
import types

from harness import raises

SAMPLE = """
def f(items, *, limit=3):
    total = [x * 2 for x in items if x < limit]
    try:
        with memoryview(b"") as view:
            a, *b = sorted(total, key=lambda x: -x - limit)
    except* ValueError as group:
        a = group
    match total:
        case [first, *_] | {"k": first}:
            return f"{first!r:>4}", a
"""


def packed_part(code):
    return range(2 * len(list(code.co_positions())), len(code.co_code))


def test_compiled_code_passes_the_verifier():
    space = {}
    exec(marshal.loads(marshal.dumps(compile(SAMPLE, "sample", "exec"))), space)
    assert space["f"]([1, 2, 3]) == ("   2", 4)


def test_parts_that_do_not_fit_are_refused():
    code = (lambda a: len(a)).__code__
    for changes in (
        {"co_names": ()},
        {"co_stacksize": 0},
        {"co_flags": code.co_flags | 0x20},
        {"co_argcount": 0},
    ):
        with raises(ValueError):
            types.FunctionType(code.replace(**changes), {})()


def test_damaged_instructions_are_refused_or_harmless():
    code = next(
        each for each in compile(SAMPLE, "sample", "exec").co_consts if isinstance(each, types.CodeType)
    )
    chance, refused = random.Random(1), 0
    for _ in range(500):
        damaged = bytearray(code.co_code)
        damaged[chance.choice(packed_part(code))] = chance.randrange(128)
        try:
            dis.get_instructions(code.replace(co_code=bytes(damaged)))
        except ValueError:
            refused += 1
    assert 250 < refused < 500


def test_variables_are_used_in_place():
    def f(a, b):
        if a < b:
            a += 1
        return a

    assert [str(each).split(maxsplit=1) for each in dis.get_instructions(f)][1:3] == [
        ["JUMP_IF_LT*", "L1, a, b"],
        ["ADD*", "a, a, 1"],
    ]


def test_constants_are_folded_unless_large():
    assert (lambda: (1 + 2, -3, "ab"[0])).__code__.co_consts == ((3, -3, "a"),)
    assert (lambda: 2**1000).__code__.co_consts == (2, 1000)


def count_damaged_functions_that_finish():
    def sample(items, n=2):
        first, *rest = [x * n for x in items if x < 3]
        table = {"a": first, n: lambda: rest}
        return f"{first!r:>4}{rest}", dict(table, b=items[1:]), {*items}

    # The sample has no handler, so an error from the tracer ends any loop that the damage makes.
    def tracer(frame, event, argument):
        frame.f_trace_opcodes = True
        next(patience)
        return tracer

    chance, code, finished = random.Random(2), sample.__code__, 0
    for _ in range(3000):
        damaged = bytearray(code.co_code)
        place = chance.choice(packed_part(code))
        damaged[place] = (damaged[place] + chance.choice((-8, -2, -1, 1, 2, 8))) % 256
        function = types.FunctionType(code.replace(co_code=bytes(damaged)), {}, None, (2,))
        patience = iter(range(300))
        with contextlib.suppress(Exception):
            sys.settrace(tracer)
            try:
                function([1, 2, 3])
            finally:
                sys.settrace(None)
            finished += 1
    return finished


def test_damaged_code_that_passes_the_verifier_runs_safely():
    # Such code may leak objects, so it runs in a process that ends without counting them.
    if (child := os.fork()) == 0:
        status = 1
        try:
            status = 0 if 50 < count_damaged_functions_that_finish() < 1500 else 2
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
