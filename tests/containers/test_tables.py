import collections
import functools
import gc
import random
import weakref

from harness import raises

KEYS = [*range(-9, 40), *"abcdefgh", 2**61 - 1, 2**70, 0.5, None, (1, "a"), (2, (3,)), frozenset("x")]


def test_dicts_keep_their_order_through_any_changes():
    rng = random.Random(1)
    table, order = collections.OrderedDict(), []
    for _ in range(4000):
        key, last = rng.choice(KEYS), rng.random() < 0.5
        if key not in order:
            table[key] = key
            order.append(key)
        elif rng.random() < 0.4:
            table.move_to_end(key, last)
            order.remove(key)
            order.insert(len(order) if last else 0, key)
        elif last:
            order.remove(table.pop(key))
        else:
            assert table.popitem(last=False)[0] == order.pop(0)
        assert list(table) == order
    assert list(reversed(dict(table))) == order[::-1]


def test_set_algebra_agrees_with_membership():
    rng = random.Random(2)
    for turn in range(100):
        pool = KEYS if turn % 2 else [key for key in KEYS if type(key) in (int, str) and key != 2**70]
        a, b = (rng.sample(pool, rng.randrange(40)) for _ in "ab")
        for result, rule in (
            (set(a) & set(b), all),
            (set(a) | set(b), any),
            (set(a) ^ set(b), lambda x: sum(x) == 1),
        ):
            assert [key in result for key in KEYS] == [rule((key in a, key in b)) for key in KEYS]
            assert len(result) == sum(key in result for key in KEYS)


def test_a_small_set_of_text_merges_with_a_large_one():
    for size in range(3, 400, 7):
        own = str(10)
        large = {str(n) for n in range(size)} | {2.0}
        merged = {own, "x", 2} | large
        assert sorted(map(repr, merged)) == sorted(map(repr, {*map(str, range(size)), "10", "x", 2}))
        assert any(key is own for key in merged)


def test_a_cycle_through_a_copied_set_is_collected():
    class Node:
        pass

    node = Node()
    node.peers = {"text"} | {node}
    watcher = weakref.ref(node)
    del node
    gc.collect()
    assert watcher() is None


def test_equal_numbers_are_one_key():
    assert dict(zip((1, 1.0, True), "abc", strict=True)) == {1: "c"}
    assert len({2**70, float(2**70)}) == 1


def test_an_unhashable_key_is_explained():
    with raises(TypeError, "cannot use 'list' as a dict key (unhashable type: 'list')"):
        {}[[]] = 1
    with raises(TypeError, "cannot use 'tuple' as a set element (unhashable type: 'dict')"):
        set().add(({},))


def test_a_key_that_empties_the_table_while_compared():
    class Hostile:
        def __hash__(self):
            return 1

        def __eq__(self, other):
            table.clear()
            return False

    for table in ({Hostile(): 0}, {Hostile()}):
        assert Hostile() not in table
        assert not table


def test_growth_during_iteration_is_refused():
    for table, add in (({0: 0}, dict.setdefault), ({0}, set.add)):
        with raises(RuntimeError, "changed size during iteration"):
            for key in table:
                add(table, key + 1)


def test_set_refuses_keywords_even_for_a_subclass_with_its_own_new():
    class Tagged(set):
        def __new__(cls, items, tag=None):
            return super().__new__(cls)

    with raises(TypeError):
        Tagged([], tag=1)


def test_a_cache_drops_the_least_recently_used():
    calls = []
    cached = functools.lru_cache(2)(calls.append)
    for key in "abacab":
        cached(key)
    assert calls == list("abcb")


def test_a_set_from_a_list_takes_keys_of_every_kind_in_any_order():
    for odd in [1.0, True, "K1".lower(), (1,), None, -1, -2, 2**61 - 1]:
        for size in [3, 4, 5, 63, 64, 65, 200]:
            items = [*range(size), odd, *(f"k{i}" for i in range(size)), odd, *range(size)]
            one_by_one = set()
            for item in items:
                one_by_one.add(item)
            assert set(items) == one_by_one and len(set(items)) == len(dict.fromkeys(items))


def test_small_sets_of_numbers_treat_equal_ints_and_floats_as_one():
    ints, floats = set(range(9)), {1.0, 2.5, 8.0, 16.0}
    ints.remove(4)
    assert sorted(ints - floats) == [0, 2, 3, 5, 6, 7]
    assert sorted(ints & floats) == [1, 8]
    assert sorted(ints | floats) == [0, 1, 2, 2.5, 3, 5, 6, 7, 8, 16]


def test_sets_of_strs_select_equal_keys_that_are_other_objects_or_lie_beyond_removed_ones():
    words = [f"w{i}" for i in range(300)]
    mine = set(words[:200])
    theirs = {word if i % 2 else word.upper().lower() for i, word in enumerate(words) if i >= 100}
    theirs.difference_update(words[150:160])
    assert sorted(mine & theirs) == sorted(words[100:150] + words[160:200])
    assert sorted(mine - theirs) == sorted(words[:100] + words[150:160])
    assert [word in theirs for word in words[149:161]] == [True, *[False] * 10, True]


def test_a_copy_of_a_dict_with_holes_is_a_dict_of_its_own():
    for size in [4, 9, 40, 200]:
        for kind in [int, str, float]:
            original = {kind(i): i for i in range(size)}
            for gone in [0, size // 2, size - 1][: size // 4]:
                del original[kind(gone)]
            expected, copied = list(original.items()), original.copy()
            assert list(copied.items()) == expected and len(copied) == len(expected)
            assert copied.items() == original.items() and list(reversed(copied.items())) == expected[::-1]
            assert copied.popitem() == expected[-1] and copied.items() != original.items()
            copied.update((kind(i), 0) for i in range(2 * size))
            assert len(copied) == 2 * size and list(original.items()) == expected


def test_sets_are_made_from_dicts_strs_and_other_sets():
    for size in [1, 5, 100]:
        table = dict.fromkeys([*range(size), *map(str, range(size)), (size,)])
        made = set(table)
        assert len(made) == len(table) and all(key in made for key in table)
        words = {f"w{i}" for i in range(size)}
        copied = words.copy()
        copied.update(table, "abca\0")
        assert len(copied) == size + len(table) + 4 and len(words) == size


def test_a_mapping_proxy_orders_as_its_mapping_does():
    from collections import Counter
    from types import MappingProxyType

    assert MappingProxyType(Counter("a")) < Counter("ab")
