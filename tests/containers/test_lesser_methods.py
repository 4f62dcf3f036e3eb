"""Views, iterators, slices and the methods of containers that programs seldom call."""

import operator
import pickle
import sys
import types

from harness import raises


class Squares:
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return range(4)[index] ** 2


def test_every_iterator_knows_what_is_left_and_pickles():
    table = dict.fromkeys(range(4), 0)
    sources = [
        [1, 2, 3],
        (1, 2, 3),
        "abc",
        "é日c",
        b"abc",
        bytearray(3),
        range(4),
        range(2**64, 2**64 + 3),
        Squares(),
    ]
    sources += [table, table.values(), table.items()]
    for make, source in [(iter, {1, 2, 3})] + [
        (make, source) for make in (iter, reversed) for source in sources
    ]:
        iterator, rest = make(source), list(make(source))[1:]
        next(iterator)
        assert operator.length_hint(iterator) == len(rest)
        assert list(pickle.loads(pickle.dumps(iterator))) == rest == list(iterator)
        assert operator.length_hint(iterator) == 0 and list(pickle.loads(pickle.dumps(iterator))) == []


def test_adapters_pickle_with_their_sources():
    adapters = [
        enumerate("ab", 2**63),
        filter(None, [0, 1]),
        filter(abs, [0, -1]),
        iter([1, 2].pop, 1),
        zip("a", "b"),
    ]
    assert [list(pickle.loads(pickle.dumps(adapter))) for adapter in adapters] == [
        [(9223372036854775808, "a"), (9223372036854775809, "b")],
        [1],
        [-1],
        [2],
        [("a", "b")],
    ]
    with raises(ValueError, "zip() argument 3 is shorter than arguments 1-2"):
        list(zip("a", "b", "", strict=True))
    with raises(ValueError, "zip() argument 2 is longer than argument 1"):
        list(zip("", "a", strict=True))
    with raises(TypeError, "'set' object is not reversible"):
        reversed({1})
    with raises(TypeError, "iter(v, w): v must be callable"):
        iter(1, 1)


def test_views_of_a_dict_act_as_sets():
    table = {1: 2, 3: 4}
    keys, items = table.keys(), table.items()
    assert (
        keys & [1, 5],
        keys | [5],
        keys - [1],
        keys ^ [1, 5],
        [1, 5] - keys,
        items ^ {1: 2, 3: 5}.items(),
        items & [(1, 2)],
    ) == ({1}, {1, 3, 5}, {3}, {3, 5}, {5}, {(3, 4), (3, 5)}, {(1, 2)})
    assert (
        keys == {1, 3},
        keys < {1, 3},
        keys > {1},
        items <= {(1, 2)},
        keys != [1, 3],
        keys.isdisjoint([2]),
        (1, 2) in items,
        1 in items,
    ) == (True, False, True, False, True, True, True, False)
    assert repr(items) == "dict_items([(1, 2), (3, 4)])"
    assert repr(keys.mapping) == "mappingproxy({1: 2, 3: 4})"
    with raises(TypeError, "'<' not supported between instances of 'dict_keys' and 'list'"):
        _ = keys < [1]
    table[1] = table.values()
    assert repr(table[1]) == "dict_values([..., 4])"


def test_a_mapping_proxy_reads_through():
    proxy = types.MappingProxyType({1: 2})
    assert (
        proxy | {3: 4},
        {3: 4} | proxy,
        proxy.copy(),
        list(reversed(proxy)),
        str(proxy),
        proxy == {1: 2},
    ) == ({1: 2, 3: 4}, {3: 4, 1: 2}, {1: 2}, [1], "{1: 2}", True)
    with raises(TypeError, "unhashable type: 'dict'"):
        hash(proxy)
    with raises(TypeError, "mappingproxy() argument must be a mapping, not list"):
        types.MappingProxyType([])
    with raises(TypeError, "'|=' is not supported by mappingproxy; use '|' instead"):
        proxy |= {}


def test_a_dict_is_updated_from_pairs():
    table = {1: 2} | {3: 4}
    table |= ["ab"]
    assert (table.popitem(), table) == (("a", "b"), {1: 2, 3: 4})
    with raises(KeyError, "'popitem(): dictionary is empty'"):
        {}.popitem()
    with raises(ValueError, "dictionary update sequence element #0 has length 3; 2 is required"):
        dict(["abc"])
    with raises(TypeError, "object is not iterable"):
        dict([1])
    with raises(TypeError, "unsupported operand type(s) for |: 'dict' and 'list'"):
        _ = table | []
    assert dict.fromkeys({1}, 2) == {1: 2}


def test_set_methods_take_any_iterables():
    base = {1, 2, 3}
    for other in [2, 3, 4], {2: 0, 3: 0, 4: 0}, frozenset({2, 3, 4}):
        for name, expected in ("intersection", {2, 3}), ("difference", {1}), ("symmetric_difference", {1, 4}):
            changed = base.copy()
            getattr(changed, f"{name}_update")(other)
            assert getattr(base, name)(other) == changed == expected
        assert (
            base.issubset(other),
            base.issuperset(other),
            base.isdisjoint(other),
            base.union(other, [5]),
        ) == (False, False, False, {1, 2, 3, 4, 5})
    nested = {frozenset({1}), frozenset()}
    nested.remove({1})
    assert nested == {frozenset()}
    assert set() in nested
    with raises(KeyError, "1"):
        nested.remove(1)
    with raises(KeyError, "'pop from an empty set'"):
        set().pop()
    assert repr(type("Mine", (set,), {})([1])) == "Mine({1})"


def test_extended_slices_are_assigned_and_deleted():
    for kind in list, bytearray:
        items = kind(range(8))
        items[::-3] = [9, 9, 9]
        del items[1::2]
        items *= 2
        assert list(items) == [0, 2, 9, 6, 0, 2, 9, 6]
        with raises(ValueError, "of size 1 to extended slice of size 4"):
            items[::2] = [1]


def test_slices_are_values():
    assert repr(slice(1)) == "slice(None, 1, None)"
    assert (slice(1, 2) < slice(1, 3), hash(slice(1, 2)) == hash(slice(1, 2))) == (True, True)
    assert repr(pickle.loads(pickle.dumps(slice(1, 2, 3)))) == "slice(1, 2, 3)"
    assert slice(-2, None, -1).indices(2**70) == (1180591620717411303422, -1, -1)
    assert slice(-9, 9).indices(3) == (0, 3, 1)
    with raises(ValueError, "length should not be negative"):
        slice(1).indices(-1)
    with raises(TypeError, "slice indices must be integers or None or have an __index__ method"):
        slice("a").indices(1)
    with raises(ValueError, "slice step cannot be zero"):
        slice(0, 1, 0).indices(1)


def test_ranges_compare_as_sequences():
    assert (
        range(0) == range(5, 2),
        range(1, 2) == range(1, 9, 99),
        hash(range(0, 5, 2)) == hash(range(0, 6, 2)),
        bool(range(2**64)),
    ) == (True, True, True, True)
    assert (range(9).count(2.0), range(9).index(2.0), range(2**65)[2**64], range(9)[True]) == (
        1,
        2,
        18446744073709551616,
        1,
    )
    assert repr(range(1, 9, 2)) == "range(1, 9, 2)"
    with raises(ValueError, "range.index(x): x not in range"):
        range(3).index(5)
    with raises(OverflowError, "Python int too large to convert to C ssize_t"):
        len(range(2**64))
    with raises(TypeError, "range indices must be integers or slices, not str"):
        _ = range(3)[""]
    with raises(IndexError, "range object index out of range"):
        _ = range(3)[2**64]
    with raises(ValueError, "range() arg 3 must not be zero"):
        range(1, 2, 0)
    with raises(TypeError, "range expected at least 1 argument, got 0"):
        range()


def test_searching_sequences():
    assert ((1, 2, 1).index(1, 1), [1, 2, 1].index(1, -1, 2**70)) == (2, 2)
    with raises(ValueError, "tuple.index(x): x not in tuple"):
        (1,).index(2)
    with raises(TypeError, "slice indices must be integers or have an __index__ method"):
        [1].index(1, None)
    with raises(IndexError, "pop from empty list"):
        [].pop()
    with raises(IndexError, "pop index out of range"):
        [1].pop(1)
    with raises(IndexError, "cannot fit 'int' into an index-sized integer"):
        _ = [1][2**70]


def test_a_view_of_memory_has_dimensions():
    grid = memoryview(bytearray(range(6))).cast("B", (2, 3))
    grid[1, 2] = 9
    assert (
        grid[1, -1],
        grid.tobytes("F"),
        grid.strides,
        grid.f_contiguous,
        grid[::-1].tolist(),
        grid.hex(":"),
    ) == (9, b"\x00\x03\x01\x04\x02\t", (3, 1), False, [[3, 4, 9], [0, 1, 2]], "00:01:02:03:04:09")
    with raises(NotImplementedError, "multi-dimensional sub-views are not implemented"):
        _ = grid[0]
    with raises(IndexError, "index out of bounds on dimension 2"):
        _ = grid[0, 3]
    with raises(TypeError, "cannot index 2-dimension view with 3-element tuple"):
        _ = grid[0, 0, 0]
    with raises(NotImplementedError, "multi-dimensional slicing is not implemented"):
        _ = grid[:, :]
    with raises(TypeError, "memoryview: invalid slice key"):
        _ = grid[""]
    with raises(NotImplementedError, "multi-dimensional sub-views are not implemented"):
        list(grid)
    with raises(ValueError, "order must be 'C', 'F' or 'A'"):
        grid.tobytes("X")
    with raises(TypeError, "memoryview: cast must be 1D -> ND or ND -> 1D"):
        grid.cast("B", (3, 2))
    with raises(NotImplementedError, "sub-views are not implemented"):
        grid[0] = 1
    with raises(ValueError, "memoryview: invalid value for format 'B'"):
        grid[0, 0] = 256
    with raises(TypeError, "memoryview: invalid type for format 'B'"):
        grid[0, 0] = ""
    with raises(TypeError, "cannot delete memory"):
        del grid[0, 0]
    point = memoryview(b"\1").cast("?", ())
    assert (point[()], point[...].ndim, point.tolist()) == (True, 0, True)
    with raises(TypeError, "invalid indexing of 0-dim memory"):
        _ = point[0]
    with raises(TypeError, "0-dim memory has no length"):
        len(point)
    with raises(TypeError, "invalid indexing of 0-dim memory"):
        iter(point)


def test_a_cast_must_fit_the_memory():
    view = memoryview(b"abcdef")
    with raises(TypeError, "memoryview: length is not a multiple of itemsize"):
        view.cast("i")
    with raises(TypeError, "memoryview: cannot cast between two non-byte formats"):
        view.cast("h").cast("H")
    with raises(TypeError, "memoryview: casts are restricted to C-contiguous views"):
        view[::2].cast("B")
    with raises(TypeError, "shape must be a list or a tuple"):
        view.cast("B", 1)
    with raises(ValueError, "memoryview.cast(): elements of shape must be integers > 0"):
        view.cast("B", [0])
    with raises(TypeError, "memoryview: product(shape) * itemsize != buffer size"):
        view.cast("B", [5])
    with raises(ValueError, "memoryview: destination format must be a native single character format"):
        view.cast("z")
    assert (view.count(97), view.index(99), view.cast("c")[1], hash(view[::2]) == hash(b"ace")) == (
        1,
        2,
        b"b",
        True,
    )
    with raises(ValueError, "memoryview.index(x): x not found"):
        view.index(1)
    with raises(ValueError, "cannot hash writable memoryview object"):
        hash(memoryview(bytearray(1)))
    with raises(TypeError, "cannot modify read-only memory"):
        view[0] = 1
    with raises(ValueError, "memoryview assignment: lvalue and rvalue have different structures"):
        memoryview(bytearray(2))[:] = b"a"


def test_sizes_grow_with_contents():
    for kind in list, tuple, set, dict.fromkeys, bytes, bytearray, str, lambda items: 1 << 8 * len(items):
        assert sys.getsizeof(kind([*range(200)])) > sys.getsizeof(kind([])) + 150
