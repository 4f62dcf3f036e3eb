import bisect
import collections
import copy
import functools
import heapq
import inspect
import itertools
import operator
import pickle
import random
import weakref

from harness import raises


def test_sorting_is_stable_for_every_kind_of_key():
    rng = random.Random(1)
    makers = [
        int,
        float,
        str,
        lambda n: (n % 3, str(n)),
        lambda n: n * 2**70,
        lambda n: n if n % 2 else n / 1,
    ]
    for make, size in itertools.product(makers, (0, 1, 7, 70, 700)):
        keys = [make(rng.randrange(-50, 50)) for _ in range(size)]
        for reverse in (False, True):
            order = sorted(range(size), key=keys.__getitem__, reverse=reverse)
            assert sorted(order) == list(range(size))
            for i, j in itertools.pairwise(order):
                assert i < j if keys[i] == keys[j] else (keys[i] > keys[j]) == reverse
            assert sorted(keys, reverse=reverse) == [keys[i] for i in order]


def test_a_change_during_a_sort_is_noticed_even_if_undone():
    def key(item):
        items.append(item)
        items.clear()
        return item

    items = [2, 1]
    with raises(ValueError, "list modified during sort"):
        items.sort(key=key)


def test_a_failing_length_is_not_hidden():
    class Broken:
        def __iter__(self):
            return iter(range(3))

        def __len__(self):
            raise RuntimeError("length")

    with raises(RuntimeError, "length"):
        list(Broken())


def test_a_deque_behaves_like_a_list():
    rng = random.Random(2)
    queue, model = collections.deque(), []
    for n in range(2000):
        at = rng.randint(0, len(model))
        if at < len(model) and rng.random() < 0.3:
            del queue[at], model[at]
        elif n % 5:
            queue.insert(at, n)
            model.insert(at, n)
        else:
            queue.rotate(-at)
            model = model[at:] + model[:at]
    assert list(queue) == model


def test_heaps_and_bisection_agree_with_sorting():
    items = random.Random(3).choices(range(100), k=300)
    low, high, ordered = list(items), list(items), []
    heapq.heapify(low)
    heapq.heapify_max(high)
    for item in items:
        bisect.insort(ordered, item)
    assert [heapq.heappop(low) for _ in items] == ordered == sorted(items)
    assert [heapq.heappop_max(high) for _ in items] == ordered[::-1]


def test_heaps_of_tuples_break_ties_item_by_item():
    rng = random.Random(4)
    parts = [0, 1, -1, 0.0, -0.0, 0.5, 1.0, 2**70]
    items = [tuple(rng.choices(parts, k=rng.randint(1, 3))) for _ in range(400)]
    heap = []
    for item in items:
        heapq.heappush(heap, item)
    assert [heapq.heappop(heap) for _ in items] == sorted(items)


def test_iterators_pickle_where_they_stand():
    for iterator in (iter([1, 2, 3]), reversed([3, 2, 1]), iter({1: 0, 2: 0, 3: 0}), map(abs, (1, 2, 3))):
        next(iterator)
        assert list(pickle.loads(pickle.dumps(iterator))) == [2, 3]


def test_strict_map_and_batches():
    with raises(ValueError, "map() argument 2 is shorter than argument 1"):
        list(map(max, "ab", "a", strict=True))
    with raises(ValueError, "incomplete batch"):
        list(itertools.batched("abc", 2, strict=True))


def test_placeholders_and_keywords_in_partial():
    shifted = functools.partial(pow, functools.Placeholder, 2)
    assert shifted(5) == 25
    assert copy.copy(shifted).args is shifted.args
    assert functools.reduce(operator.add, [1], initial=2) == 3


def test_keywords_pass_through_with_no_other_argument():
    assert operator.call(dict, a=1) == {"a": 1}
    assert collections.defaultdict(list, a=1) == {"a": 1}


def test_getters_have_signatures():
    assert str(inspect.signature(operator.itemgetter)) == "(item, /, *items)"
    assert operator.methodcaller("split", ",", maxsplit=1)("a,b,c") == ["a", "b,c"]


def test_map_and_zip_have_signatures():
    from inspect import signature

    assert str(signature(map)) == "(function, iterable, /, *iterables, strict=False)"
    assert [parameter.kind.name for parameter in signature(zip).parameters.values()] == [
        "VAR_POSITIONAL",
        "KEYWORD_ONLY",
    ]


def test_sums_and_extremes_notice_an_odd_item_anywhere():
    for size in [0, 1, 31, 32, 33, 34, 1023, 1024, 1025]:
        for odd in [True, 0.5, 2**62 - 1, -(2**70)]:
            items = [*range(size), odd, *range(40)]
            total = size * (size - 1) // 2 + odd + 780
            for source in [list, tuple, iter, reversed]:
                assert sum(source(items)) == total
                least, *_, greatest = sorted(items)
                assert (min(source(items)), max(source(items))) == (least, greatest)
        assert sum([0.25] * size + [1] + [0.5] * 4) == size / 4 + 3
    assert sum([2**62 - 1] * 9) == 9 * (2**62 - 1)
    assert sum(b"\xff" * 100) == 25500
    assert [repr(f(*pair)) for f in (min, max) for pair in [(0.0, -0.0), (1, 1.0)]] == ["0.0", "1"] * 2


def test_floats_are_summed_exactly_unless_the_ints_before_them_outgrew_64_bits():
    floats = [1e100, 1.0, -1e100]
    for make in (list, iter):
        assert sum(make([2**62, -(2**62), 0.0, *floats])) == 1.0
        assert sum(make([-(2**62), 0.0, *floats]), 2**62) == 1.0
        assert sum(make([2**61] * 4 + [-(2**61)] * 4 + floats)) == 0.0
        assert sum(make([2**61] * 100 + [True])) == 100 * 2**61 + 1


def test_a_sum_draws_no_item_early_once_adding_runs_code():
    log = []

    class Logged:
        def __radd__(self, other):
            log.append("add")
            return self

        __add__ = __radd__

    def draw(item):
        log.append("draw")
        return item

    sum(map(draw, [1, 2, Logged(), 3, 4]))
    assert log == ["draw"] * 3 + ["add", "draw", "add", "draw", "add"]


def test_short_sequences_compare_by_their_first_difference():
    for size in range(20):
        for place in range(size):
            for low, high in [(-1, 1), (1, 1.5), ("a", "b"), (1, 2**70)]:
                first, second = ([7] * place + [item] + [item] * (size - place - 1) for item in (low, high))
                assert first < second and first != second and tuple(second) > tuple(first)
        assert [7] * size < [7] * (size + 1) and (7,) * size != (7,) * (size + 1)
        assert [7] * size == [7.0] * size


def test_slices_of_tuples_and_bytes_clamp_their_bounds():
    bounds = [None, -9, -2, 0, 1, 4, 9]
    for whole in [(1, [], "c", 4), b"abcd"]:
        assert whole[0:9] is whole
        for start in bounds:
            for stop in bounds:
                assert whole[start:stop] == type(whole)(whole[i] for i in range(4)[start:stop])


def test_keys_that_tie_for_long_sort_as_comparing_them_would():
    class Compared:
        def __init__(self, key):
            self.key = key

        def __lt__(self, other):
            return self.key < other.key

    endings = ["", "\0", "\0\0", "a", "é", "\x7f"]
    texts = ["x" * size + ending for size in [0, 5, 6, 7, 8, 13, 14, 15, 70] for ending in endings]
    numbers = [0, 1, -1, 0.0, -0.0, 1.0, 2**70, True]
    families = [
        texts,
        [(text, number) for text in texts[::5] for number in numbers],
        [(number % 2, number / 2, text) for text in texts for number in range(3)],
        [(1,) * size + tail for size in range(12) for tail in [(), (0,), (2,), (1.0,)]],
    ]
    for keys in families:
        pairs = [(keys[i * 37 % len(keys)], i) for i in range(3 * len(keys))]
        for reverse in [False, True]:
            expected = sorted(pairs, key=lambda pair: Compared(pair[0]), reverse=reverse)
            assert sorted(pairs, key=lambda pair: pair[0], reverse=reverse) == expected
    with raises(TypeError, "'<' not supported"):
        sorted([(2, 0), (1, "a"), (1, 0)])
    assert min(3, 1, 2.5, 1.0) == 1 and max(1, 7, 3, 7, 2) == 7 and repr(min(2.0, 1.0, 1)) == "1.0"


def test_subclasses_are_read_as_arrays_only_while_they_iterate_as_their_base_does():
    Point = collections.namedtuple("Point", "x y")

    class Plain(list):
        pass

    class Own(list):
        def __iter__(self):
            return iter([7, 8])

    class Borrowing(tuple):
        __iter__ = list.__iter__

    for _ in range(3):
        for source, expected in [(Point(1, 2), (1, 2)), (Plain([3, 4]), (3, 4)), (Own([0, 0]), (7, 8))]:
            first, second = source
            assert (first, second) == (min(source), max(source)) == expected and sum(source) == sum(expected)
        with raises(TypeError, "__iter__"):
            first, second = Borrowing((1, 2))
        with raises(ValueError, "too many values to unpack"):
            first, second = Plain([1, 2, 3])
        pair = [[1], [2]]
        pair, second = pair
        assert (pair, second) == ([1], [2])


def test_bytes_lists_and_named_tuples_sort_by_their_own_comparison():
    class Backwards(tuple):
        __lt__ = tuple.__gt__

    Point = collections.namedtuple("Point", "x y")
    pairs = [(i * 7 % 5, b"prefix\xff" + bytes(i % 3)) for i in range(40)]
    expected = [(x, b"prefix\xff" + bytes(y)) for x, y in sorted((x, len(y) - 7) for x, y in pairs)]
    assert sorted(map(list, pairs)) == list(map(list, expected))
    assert sorted(map(Point._make, pairs)) == expected
    assert sorted(map(Backwards, pairs)) == expected[::-1]
    with raises(TypeError, "'<' not supported"):
        sorted([b"a", "a"])
    with raises(TypeError, "'<' not supported"):
        sorted([[1], (2,)])


def test_a_repeated_item_lives_as_long_as_its_last_copy():
    class Item:
        pass

    for count in [3, 4, 16, 19, 40_001]:
        item = Item()
        watcher, copies = weakref.ref(item), [item] * count
        copies *= 2
        last = (item,) * count
        del item, copies
        assert watcher() is last[-1]
        del last
        assert watcher() is None


def test_searches_tell_numbers_and_plain_objects_apart():
    class Anything:
        def __eq__(self, other):
            return True

    mixed = [None, object(), "1", 0.5, -0.0, 2]
    assert [mixed.index(x) for x in (None, "1", 0.5, 0.0, 0, 2.0)] == [0, 2, 3, 4, 4, 5]
    assert object() not in mixed and 1 not in mixed and 1.5 not in mixed
    assert mixed.count(Anything()) == 6 and None in [0.5, Anything()] and 1.5 in [0.5, Anything()]


def test_a_long_tuple_keeps_its_hash():
    for size in range(4, 40):
        for items in [tuple(range(size)), (*"ab", *[(0.5,)] * size), tuple(iter(range(size)))]:
            assert hash(items) == hash(items) == hash(items[:1] + items[1:])
        with raises(TypeError, "unhashable type: 'list'"):
            hash((*range(size), []))


def test_batches_and_reversals_end_where_they_should():
    assert list(itertools.batched([1, 2, 3, 4, 5], 2)) == [(1, 2), (3, 4), (5,)]
    source = iter([1, 2, 3, 4])
    assert next(itertools.batched(source, 3)) == (1, 2, 3) and list(source) == [4]
    assert (
        list(reversed("abc")) == ["c", "b", "a"]
        and list(reversed((1, 2))) == [2, 1]
        and not list(reversed(""))
    )
    queue = collections.deque(range(9), 5)
    copied = queue.copy()
    copied.append(9)
    assert (list(queue), list(copied)) == ([4, 5, 6, 7, 8], [5, 6, 7, 8, 9])


def test_lists_take_bytes_and_characters_after_what_they_have():
    items = [None]
    for source in [b"\0\xff", "", "a\0", b"", "é"]:
        items.extend(source)
    assert items == [None, 0, 255, "a", "\0", "é"]
    assert [[1], "a", 2.5] * 7000 == [x for _ in range(7000) for x in [[1], "a", 2.5]]
    assert [repr(f([0.0, -0.0, 0.0, -0.0])) for f in (min, max)] == ["0.0", "0.0"]
    assert (min([2.5, 1.5, 1, 0.5, 3.5]), max([1.5, 2.5, 4, 3.5, 4.5, 0.5])) == (0.5, 4.5)


def test_a_length_may_be_found_by_gathering_the_items():
    class Letters:
        def __iter__(self):
            return iter("ab")

        def __len__(self):
            spliced = []
            spliced[:] = self
            assert "".join(self) == "ab" and max(*self) == "b" and dict([self]) == {"a": "b"}
            return len(tuple(self)) + len(spliced)

    assert len(Letters()) == 4
