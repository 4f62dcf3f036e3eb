"""The native parts of the standard library."""

import bisect
import collections
import datetime
import decimal
import heapq
import itertools
import json
import pickle
import random
import re

from time_operations import N

numbers = [i * 7919 % 10007 for i in range(N)]
ordered = sorted(numbers)
heap = list(ordered)
words = [f"word{i % 50}" for i in numbers]
text = " ".join(words)
word, address = re.compile(r"\w+"), re.compile(r"(\w+)@(\w+)\.com")
data = [{"id": i, "name": f"item {i}", "price": i / 4, "tags": ["a", None]} for i in range(N)]
encoded, pickled = json.dumps(data), pickle.dumps(data)
queue = collections.deque(numbers)
counts = collections.defaultdict(int, a=0)
recent = collections.OrderedDict.fromkeys(range(N))
moment, day = datetime.datetime(2024, 5, 17, 12, 30, tzinfo=datetime.UTC), datetime.timedelta(days=1)
price = decimal.Decimal("19.99")

FIXED = [
    "address.match('ada@example.com').group(2)",
    "re.match(r'\\d+', '12345')",
    "queue.append(1); queue.popleft()",
    "counts['a'] += 1",
    "recent.move_to_end(5)",
    "random.random()",
    "random.randrange(100)",
    "moment + day",
    "moment.isoformat()",
    "price * price + price",
]

SIZED = [
    "word.findall(text)",
    "address.search(text)",
    "word.sub('x', text)",
    "re.split(' ', text)",
    "json.dumps(data)",
    "json.loads(encoded)",
    "pickle.dumps(data)",
    "pickle.loads(pickled)",
    "collections.Counter(words)",
    "collections.deque(numbers)",
    "heapq.heappush(heap, 5000); heapq.heappop(heap)",
    "heapq.heapify(numbers[:])",
    "bisect.bisect(ordered, 5000)",
    "list(itertools.chain(numbers, numbers))",
    "list(itertools.islice(numbers, 1, None))",
    "list(itertools.accumulate(numbers))",
    "list(itertools.pairwise(numbers))",
    "for x, y in itertools.product(numbers, 'ab'): pass",
    "for key, run in itertools.groupby(words): pass",
]
