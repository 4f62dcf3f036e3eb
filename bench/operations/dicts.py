"""Dicts and sets."""

from time_operations import N

keys = [f"key{i}" for i in range(N)]
d = dict.fromkeys(keys, 1)
copy = dict(d)
pairs = list(d.items())
by_int = {i: i for i in range(N)}
by_pair = {(i, i): i for i in range(N)}
numbers = list(range(N))
s, other = set(numbers), set(range(N // 2, N * 2))
key, pair = keys[5], (5, 5)

FIXED = [
    "{}",
    "{'a': 1, 'b': 2, 'c': key}",
    "dict(a=1, b=2)",
    "{1, 2, key}",
    "d.setdefault(key, 0)",
]

SIZED = [
    "d[key]",
    "d[key] = 1",
    "d[key] += 0",
    "d.get('absent')",
    "key in d",
    "by_int[5]",
    "by_pair[pair]",
    "d['new'] = 1; del d['new']",
    "d['new'] = 1; d.pop('new')",
    "d.copy()",
    "d == copy",
    "d | copy",
    "copy.update(d)",
    "dict(pairs)",
    "dict.fromkeys(keys)",
    "{k: 1 for k in keys}",
    "{i: i for i in numbers}",
    "for k in d: pass",
    "for k, v in d.items(): pass",
    "list(d.values())",
    "repr(d)",
    "5 in s",
    "s.add(-1); s.remove(-1)",
    "set(numbers)",
    "set(keys)",
    "set(d)",
    "frozenset(s)",
    "s | other",
    "s & other",
    "s - other",
    "s <= s",
    "for i in s: pass",
]
