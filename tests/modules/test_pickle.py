import collections
import io
import os
import pickle
import random

from harness import raises

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)


class Point:
    class Inner:
        pass

    def __init__(self, x):
        self.x = x

    def __eq__(self, other):
        return vars(self) == vars(other)


def random_value(rng, depth):
    if depth == 0:
        number = rng.getrandbits(rng.choice([7, 16, 31, 32, 64, 200])) * rng.choice([1, -1])
        return rng.choice(
            [None, True, number, rng.random(), "é\n\\😀" * rng.randint(0, 70), rng.randbytes(3)]
        )
    items = [random_value(rng, depth - 1) for _ in range(rng.randint(0, 4))]
    return rng.choice([items, tuple(items), dict(enumerate(items)), Point(items), collections.deque(items)])


def test_each_implementation_reads_what_the_other_writes():
    rng = random.Random(1)
    for _ in range(40):
        value = random_value(rng, 3)
        for protocol in PROTOCOLS:
            assert pickle._loads(pickle.dumps(value, protocol)) == value
            assert pickle.loads(pickle._dumps(value, protocol)) == value


def test_the_bytes_of_a_small_pickle():
    assert pickle.dumps([1, "a"]) == b"\x80\x05\x95\x0b\0\0\0\0\0\0\0]\x94(K\x01\x8c\x01a\x94e."


def test_cycles_and_sharing_survive():
    shared = []
    cycle = (shared, shared)
    shared.append(cycle)
    for protocol in PROTOCOLS:
        copy = pickle.loads(pickle.dumps(cycle, protocol))
        assert copy[0] is copy[1]
        assert copy[0][0] is copy


def test_a_state_that_two_objects_share_stays_shared():
    class Sharing:
        def __reduce__(self):
            return collections.UserDict, (), state

    state = {"data": {}}
    first, second, copied_state = pickle.loads(pickle.dumps([Sharing(), Sharing(), state]))
    assert first.data is second.data is copied_state["data"]


def test_nested_classes_and_records():
    for protocol in PROTOCOLS:
        for value in (Point.Inner, os.stat("."), os.sched_param(sched_priority=3)):
            assert pickle.loads(pickle.dumps(value, protocol)) == value


def test_a_file_is_left_just_after_the_pickle():
    large = ["x" * 70_000, *range(30_000)]
    for protocol in (2, 5):
        raw = io.BytesIO()
        pickle.dump(large, raw, protocol)
        file = io.BufferedReader(io.BytesIO(raw.getvalue() + b"rest"))
        assert (pickle.load(file), file.read()) == (large, b"rest")


def test_a_failure_says_where_it_happened():
    with raises(TypeError) as caught:
        pickle.dumps({"k": [0, (x for x in ())]})
    assert caught.value.__notes__ == ["when serializing list item 1", "when serializing dict item 'k'"]


def test_buffers_travel_out_of_band_without_a_copy():
    data, buffers = bytearray(b"abc"), []
    pickled = pickle.dumps(pickle.PickleBuffer(data), buffer_callback=buffers.append)
    assert memoryview(pickle.loads(pickled, buffers=buffers)).obj is data


def test_every_cut_pickle_is_refused():
    whole = pickle.dumps({"a": [1, 2.5, (b"x", 2**70)]}, 3)
    for size in range(len(whole)):
        with raises((pickle.UnpicklingError, EOFError)):
            pickle.loads(whole[:size])
