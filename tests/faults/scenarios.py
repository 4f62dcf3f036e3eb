"""Short programs that between them pass through most of the core, for faults.c to disturb."""

import _thread
import _weakref
import gc

from harness import raises


def test_compiling_and_running():
    source = "def f[T](a: T, /, b=2, *c, d, **e):\n  return [x * b for x in (a, *c) if x], f'{d!r:>5}', e\n"
    namespace = {}
    exec(source, namespace)
    assert namespace["f"](1, 3, 0, 2, d="d", z=1.5) == ([3, 6], "  'd'", {"z": 1.5})
    with raises(SyntaxError, "never closed"):
        compile("x = (1,", "file", "exec")


def test_classes_and_descriptors():
    class Meta(type):
        def __prepare__(name, bases, **keywords):
            return dict(keywords)

        def __new__(cls, name, bases, namespace, **keywords):
            return super().__new__(cls, name, bases, namespace)

    class Base(metaclass=Meta, unit=2):
        __slots__ = ("__weakref__", "x")
        twice = property(lambda self: self.x * self.unit)

    class Heir(Base):
        def __init__(self, x):
            self.x = x
            for name in "abcdefghijkl":
                setattr(self, name * 2, [name])

        def __add__(self, other):
            return Heir(self.x + other.x)

    total = Heir(1) + Heir(10**30)
    assert total.twice == 2 * 10**30 + 2
    assert len(vars(total)) == 12
    assert "twice" in dir(total)


def test_containers():
    table = {(n, str(n)): {n, -n, n / 3} for n in range(20)}
    table.update(dict.fromkeys("abc", frozenset()))
    ordered = sorted(table.items(), key=repr, reverse=True)
    ordered[2:9] = zip(range(3), reversed("xyz"))
    assert len(ordered + ordered[::2]) == 29
    assert set().union(*table.values()) >= {19, -19}


def test_text_and_numbers():
    text = " ".join(f"{n**25:_x} é{n / 7:.3e}" for n in range(8)).title().replace("_", "")
    assert text.encode("utf-16").decode("utf-16").split()[1] == "É0.000E+00"
    assert "%5s|%r" % (b"ab".hex(), bytearray(b"a") * 2) == " 6162|bytearray(b'aa')"
    assert int(str(7**300)) // 7**299 == 7


def test_generators_and_coroutines():
    def inner():
        try:
            return (yield [1])
        finally:
            closed.append([2])

    def outer():
        yield (yield from inner())

    async def numbers():
        for n in range(3):
            yield [n]

    async def gather():
        return [item async for item in numbers()]

    closed = []
    generator = outer()
    assert (next(generator), generator.send("sent")) == ([1], "sent")
    with raises(StopIteration) as caught:
        gather().send(None)
    assert caught.value.value == [[0], [1], [2]]


def test_exceptions():
    def descend(depth):
        try:
            return descend(depth - 1) if depth else {}["key"]
        except KeyError as error:
            error.add_note(str(depth))
            raise

    seen = []
    try:
        try:
            descend(40)
        except LookupError as error:
            raise ExceptionGroup("both", [error, OSError(2, "gone", "file")]) from error
    except* KeyError as group:
        seen.append(len(group.exceptions[0].__notes__))
    except* FileNotFoundError as group:
        seen.append(group.__traceback__.tb_frame.f_locals["seen"] is seen)
    assert seen == [41, True]


def test_patterns():
    match {"points": [(1, 2.5), 3j], "other": None}:
        case {"points": [(int(x), *rest), complex(imag=y)], **more}:
            assert (x, rest, y, more) == (1, [2.5], 3, {"other": None})
        case _:
            raise AssertionError


def test_cycles_and_finalizers():
    events = []

    class Node:
        def __del__(self):
            events.append("finalized")

    node = Node()
    node.loop = [node]
    reference = _weakref.ref(node, lambda _: events.append("called back"))
    del node
    gc.collect()
    assert (reference(), events) == (None, ["called back", "finalized"])


def test_imports():
    import colorsys
    import heapq

    assert heapq.nsmallest(1, colorsys.rgb_to_hsv(1, 0, 0)) == [0]


def test_threads():
    results = []
    _thread.start_joinable_thread(lambda: results.append([str(n) for n in range(12)])).join()
    assert results[0][11] == "11"


def test_hot_loops():
    class Point:
        def __init__(self, x):
            self.x = x

    assert sum(Point([n]).x[0] for n in range(20000)) == 199990000


def test_numbers_and_buffers():
    import _struct
    import math
    from array import array

    assert math.comb(600, 300) == math.factorial(600) // math.isqrt(math.factorial(300) ** 4)
    assert math.sumprod([0.5, 2**70], [2, 1]) == math.fsum([1, 2**70])
    items = array("q", [2**62, 1]) * 20
    view = memoryview(items)
    view[::2] = view[1::2]
    assert _struct.unpack_from("qd", items)[0] == view.cast("B").cast("q", [4, 10]).tolist()[3][0] == 1


def test_dates():
    from _datetime import datetime, timedelta

    moment = datetime.fromisoformat("2024-02-29T12:00+01:00") + timedelta(1.5) / 3
    assert moment.strftime("%a %H %Z") == "Fri 00 UTC+01:00"
