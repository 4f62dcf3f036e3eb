"""Nothing that a program can observe changes once its code is hot."""

import os
import sys
import threading
import weakref

from harness import raises

TURNS = 5000
SETTING = 1


class Point:
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def plus(self, other):
        return Point(self.x + other.x, self.y + other.y)


# This comes first, since each discard that the others cause makes the JIT slower to compile.
def test_code_that_is_made_and_dropped_is_not_kept_for_ever():
    references, scope = [], {}
    for number in range(800):
        exec(f"def spin():\n for turn in range(10_000): turn + {number}\nspin()", scope)
        references.append(weakref.ref(scope["spin"].__code__))
    assert sum(reference() is not None for reference in references) < 300


def test_a_finaliser_runs_before_the_next_statement_and_sees_inlined_frames():
    log = []

    class Noisy:
        def __del__(self):
            log.append(sys._getframe(1).f_code.co_name)

    def drop(box):
        box[0] = None
        return len(log)

    for turn in range(TURNS):
        assert drop([Noisy()]) == turn + 1
    assert set(log) == {"drop"}


def test_a_finaliser_sees_the_line_that_let_go_of_its_object():
    lines = set()

    class Mortal:
        def __del__(self):
            frame = sys._getframe(1)
            lines.add(frame.f_lineno - frame.f_code.co_firstlineno)

    def work(turns, point, items):
        for turn in range(turns):
            Mortal()
            held = Mortal()
            held = None
            held = Mortal()
            held = turn + 1
            point.x = Mortal()
            point.x = 0
            items[0] = Mortal()
            items[0] = 0
            cell = Mortal()
            cell = 0
            held = Mortal()
            held, _ = items
        return held, lambda: cell

    work(20 * TURNS, Point(1, 2), [0, 0])
    assert lines == {2, 4, 6, 8, 10, 12, 14}


def test_a_weak_reference_dies_with_its_object():
    for _ in range(TURNS):
        point = Point(1, 2)
        reference = weakref.ref(point)
        assert reference() is point
        point = None
        assert reference() is None


def test_a_borrowed_item_outlives_its_container():
    for turn in range(TURNS):
        holder = Point([str(turn) * 3], None)
        item = holder.x[0]
        holder.x = None
        filler = [str(-turn) * 3]
        assert item == str(turn) * 3 and filler


def test_an_unallocated_object_appears_when_a_guard_fails():
    total = Point(0, 0.0)
    for turn in range(TURNS):
        step = Point(1 if turn < TURNS - 5 else 2**70, 0.5)
        alias = step
        total = total.plus(step)
        assert alias is step
    assert (total.x, total.y) == (TURNS - 5 + 5 * 2**70, TURNS / 2)


def test_an_unallocated_object_can_hold_itself():
    for _ in range(TURNS):
        a, b = Point(0, 0), Point(0, 0)
        a.x = b
        b.x = a
        a.y = a
    assert a.x.x is a and a.y is a


def test_a_traceback_has_the_inlined_frames_and_their_locals():
    def divide(point, by):
        half = point.x * 0.5
        return half / by

    def outer(by):
        return divide(Point(3, 4), by)

    with raises(ZeroDivisionError) as caught:
        for by in range(TURNS, -1, -1):
            outer(by)
    inner = caught.value.__traceback__.tb_next.tb_next.tb_frame
    assert inner.f_back.f_code.co_name == "outer"
    assert (inner.f_locals["half"], inner.f_locals["point"].y) == (1.5, 4)


def test_a_local_that_is_written_from_outside():
    def meddle(turn):
        if turn == TURNS - 10:
            sys._getframe(1).f_locals["total"] = "text"

    total = 0
    for turn in range(TURNS):
        meddle(turn)
        total = total * 1
    assert total == "text"


def test_a_global_that_changes_by_any_route():
    global SETTING

    def rebind():
        global SETTING
        SETTING = 4

    def total(change):
        result = 0
        for turn in range(TURNS):
            if turn == TURNS - 10:
                change()
            result += SETTING
        return result

    module = sys.modules[__name__]
    assert total(lambda: globals().update(SETTING=2)) == TURNS + 10
    assert total(lambda: setattr(module, "SETTING", 3)) == 2 * TURNS + 10
    assert total(rebind) == 3 * TURNS + 10
    SETTING = 1


def test_a_builtin_that_comes_to_be_shadowed():
    space = {}
    exec(
        "def run(n):\n"
        "    for turn in range(n):\n"
        "        if turn == n - 1: globals()['len'] = lambda _: 'shadowed'\n"
        "        last = len('abc')\n"
        "    return last\n",
        space,
    )
    assert space["run"](TURNS) == "shadowed"


def test_one_code_object_with_two_namespaces():
    space = {"FACTOR": 2}
    exec("def scale(x): return x * FACTOR", space)
    first = space["scale"]
    assert sum(first(1) for _ in range(TURNS)) == 2 * TURNS
    second = type(first)(first.__code__, {"FACTOR": 5})
    assert sum(function(1) for function in [first, second] * TURNS) == 7 * TURNS


def test_a_key_whose_hash_is_python_code_after_plain_ones():
    class Key:
        calls = 0

        def __hash__(self):
            Key.calls += 1
            return 1

    table = {}
    for part in [1] * TURNS + [Key()] * 100:
        table[part, 2] = 1
    assert Key.calls == 100 and len(table) == 2


def test_the_recursion_limit_is_met_at_the_same_depth():
    def down(depth):
        return step(depth + 1)

    def step(depth):
        try:
            return down(depth + 1)
        except RecursionError:
            return depth

    assert len({down(0) for _ in range(50)}) == 1


def test_a_wrapper_passes_on_what_it_is_given():
    def wrapper(*args, **kwargs):
        return target(*args, **kwargs)

    def target(a, b=2, *, c=3):
        return a, b, c

    for turn in range(TURNS):
        assert wrapper(turn) == (turn, 2, 3)
        assert wrapper(1, 5, c=turn) == (1, 5, turn)
        if turn == TURNS - 10:
            target.__defaults__, target.__kwdefaults__ = (2,), {"c": 3}
    with raises(TypeError, "missing 1 required"):
        wrapper()


def test_a_dict_that_grows_while_a_hot_loop_reads_it():
    table = dict.fromkeys(range(TURNS))
    with raises(RuntimeError, "changed size"):
        for key, value in table.items():
            if key == TURNS - 10:
                table[-1] = value


def test_hot_code_yields_to_other_threads():
    state = Point(False, 0)

    def spin():
        while not state.x:
            state.y += 1

    thread = threading.Thread(target=spin)
    thread.start()
    while state.y < 20 * TURNS:
        pass
    state.x = True
    thread.join()


def test_both_sides_of_a_fork_go_on_compiling():
    def work(count, unit):
        total = unit
        for _ in range(count):
            total += unit
        return total

    work(TURNS, 1)
    child = os.fork()
    if child == 0:
        os._exit(0 if work(TURNS, 0.5) == (TURNS + 1) / 2 else 1)
    assert work(TURNS, "a") == "a" * (TURNS + 1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_generator_that_is_summed_or_listed_runs_in_step_with_what_can_watch_it():
    log = []

    class Watcher:
        def __radd__(self, total):
            log.append("first")
            return self

        def __add__(self, item):
            log.append(f"added {item}")
            return self

    def items(count, *more):
        for n in range(count):
            assert (yield n if n % 3 else n + 0.5) is None
        for item in more:
            log.append("made")
            yield item

    assert sum(items(TURNS)) == sum([*items(TURNS)]) == sum(tuple(items(TURNS)))
    assert (min(items(TURNS, -1)), max(items(TURNS, 2**70, 5))) == (-1, 2**70)
    log.clear()
    sum(items(TURNS, Watcher(), 1, 2))
    assert log == ["made", "first", "made", "added 1", "made", "added 2"]
    failing = (1 // n for n in range(TURNS, -1, -1))
    with raises(ZeroDivisionError):
        sum(failing)
    assert list(failing) == []


def test_any_and_all_stop_a_generator_at_the_deciding_item():
    for decide, test in [
        (any, lambda n: n == TURNS),
        (all, lambda n: n != TURNS),
        (any, lambda n: n // TURNS),
    ]:
        numbers = iter(range(2 * TURNS))
        assert decide(test(n) for n in numbers) is (decide is any)
        assert next(numbers) == TURNS + 1
    assert sum(n % 2 == 0 for n in range(TURNS)) == TURNS // 2


def test_tracing_that_a_native_call_turns_on_lets_the_call_finish():
    def store(table, tracer):
        table[sys.settrace(tracer)] = 1
        for item in map(sys.settrace, [tracer]):
            table[item] += 1
        sys.settrace(None)
        return table

    for turn in range(TURNS):
        assert store({}, (lambda *_: None) if turn % 1000 == 999 else None) == {None: 2}


def test_an_object_that_is_never_allocated_follows_a_change_of_its_class():
    class Cell:
        def __init__(self):
            self.value = 1

    def total(count):
        result = 0
        for turn in range(count):
            cell = Cell()
            if turn % 2:
                result += 1
            result += cell.factor() * cell.value
            del cell
        return result

    for factor in 1, 2, 1, 2, 1, 2:
        Cell.factor = (lambda self: 1) if factor == 1 else (lambda self: 2)
        assert total(TURNS) == factor * TURNS + TURNS // 2


def test_a_view_of_the_running_frame_is_current_however_it_is_read():
    frame = sys._getframe()
    view, first_line = frame.f_locals, frame.f_lineno
    for turn in range(TURNS):
        half, pair = turn / 2, (turn, str(turn))
        assert f"line {first_line + 3}," in repr(frame)
        assert "%(half)s %(pair)s" % view == f"{half} {pair}"
        assert f"'half': {half}" in f"{view}"
        brief = turn
        assert "brief" in repr([view])
        del brief
        assert "brief" not in repr([view])


def test_super_in_a_class_that_has_no_mro_yet():
    class Meta(type):
        def mro(cls):
            for _ in range(TURNS):
                with raises(AttributeError):
                    super(cls, cls).absent  # noqa: B018
            return super().mro()

    class Unfinished(metaclass=Meta):
        pass

    assert Unfinished.__mro__ == (Unfinished, object)
