"""Lists, tuples, iteration and sorting."""

import operator

from time_operations import N

a = list(range(N))
copy = list(a)
t = tuple(a)
pair = (1, 2)
mixed = [i * 7919 % 10007 for i in a]
floats = [i / 7 for i in mixed]
names = [f"name{i}" for i in mixed]
records = [(i % 10, str(i)) for i in mixed]
rows = [list(record) for record in records]
encoded = [name.encode() for name in names]
first = operator.itemgetter(0)

FIXED = [
    "a[3]",
    "a[-1]",
    "a[3] = 3",
    "len(a)",
    "a.append(1); a.pop()",
    "[a, t, a]",
    "(a, t, a)",
    "x, y = pair",
    "t[3]",
    "range(N)",
    "iter(a)",
]

SIZED = [
    "a.copy()",
    "a[1:-1]",
    "a[::2]",
    "a + a",
    "[0] * N",
    "a == copy",
    "-1 in a",
    "a.index(N - 1)",
    "a.count(1)",
    "a.insert(0, 1); del a[0]",
    "copy.reverse(); copy.reverse()",
    "x = []; x.extend(t)",
    "x = []\nfor i in a: x.append(i)",
    "x, *y = a",
    "list(range(N))",
    "tuple(a)",
    "hash(t[1:])",
    "repr(a)",
    "sum(a)",
    "sum(floats)",
    "max(mixed)",
    "min(names, key=len)",
    "all(names)",
    "[i + 1 for i in a]",
    "[i for i in a if i & 1]",
    "for i in range(N): pass",
    "for i in a: pass",
    "for i in reversed(a): pass",
    "for i, x in enumerate(a): pass",
    "for x, y in zip(a, t): pass",
    "list(map(abs, a))",
    "list(filter(None, a))",
    "sorted(a)",
    "sorted(mixed)",
    "sorted(floats)",
    "sorted(names)",
    "sorted(records)",
    "sorted(rows)",
    "sorted(encoded)",
    "[pair] * N",
    "-1.5 in floats",
    "hash(t)",
    "for x, y in rows: pass",
    "sorted(records, key=first)",
    "sorted(mixed, key=lambda i: -i)",
]
