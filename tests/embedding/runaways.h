// Scripts that would run for ever, or far too long. The tests stop each, and the benchmark times the stops.
#pragma once

#define RUNAWAY_IMPORTS "import _thread, collections, itertools, math, re, time, weakref"

static const char *const busy_runaways[] = {
    "while True: pass",
    "while True:\n  try:\n    while True: pass\n  except BaseException: pass",
    "def f():\n  try: f()\n  finally: f()\nf()",
    "class A:\n  def __del__(self):\n    while True: pass\nA()",
    "class A:\n  def __del__(self): A(); A()\nA()\nwhile True: pass",
    "class A: pass\ndef spin(_):\n  while True: pass\na = A(); r = weakref.ref(a, spin); del a",
    "def g():\n  try: yield\n  finally:\n    while True: pass\nx = g(); next(x); del x",
    "import sys\ndef spin(*_):\n  while True: pass\nsys.settrace(spin); (lambda: 0)()",
    "sum(itertools.count())",
    "max(iter(int, 1))",
    "-1 in itertools.count()",
    "0.5 in range(10**18)",
    "collections.deque(itertools.repeat(0), 0)",
    "next(filter(None, itertools.repeat(0)))",
    "next(itertools.islice(itertools.count(), 10**18, None))",
    "next(itertools.chain.from_iterable(itertools.repeat(())))",
    "all(itertools.permutations(range(50)))",
    "re.match('(a+)+b', 'a' * 60)",
    "re.search('a.*a.*a.*b', 'a' * 100000)",
    "9 ** 9 ** 8",
    "pow(3, 1 << 10**6, (1 << 10**5) + 1)",
    "math.factorial(10**7)",
    "math.comb(10**8, 10**7)",
    "math.gcd((1 << 10**8) // 7, (1 << 10**8) // 11 - (1 << 10**7) // 13)",
    "math.isqrt((1 << 10**8) // 7)",
    "a = b = 1\nfor _ in range(60): a = (a, a); b = (b, b)\na == b",
    "a = []\nfor _ in range(60): a = [a, a]\nrepr(a)",
    "a = int\nfor _ in range(60): a = (a, a)\nisinstance('', a)",
    "{n * (2**61 - 1) for n in range(10**6)}",
    "x = [0] * 10**5\nwhile True: x.insert(0, x.pop())",
    "x = 'a' * 10**6\nwhile True: x.count('b')",
    "x = list(range(10**5))\nwhile True: x.sort(key=str); x.sort()",
    NULL,
};

// These take long and few steps, so they are for the deadline.
static const char *const slow_runaways[] = {
    "a, b = bytearray(10**7), bytearray(10**7)\nwhile True: a == b",
    "x = [0] * 10**6\nwhile True: x.reverse()",
    "while True: 'a' * 10**8",
    "while True: format(1, '100000000')",
    "x = 'a' * 10**6\nwhile True: x.title(); x += x",
    "import hashlib\nwhile True: hashlib.pbkdf2_hmac('sha1', b'', b'', 10**6)",
    "import gc\nx = []\nwhile True: x += [[] for _ in range(len(x) + 1)]; gc.collect()",
    "import os\nreader, writer = os.pipe()\nwhile True: os.writev(writer, [bytes(10**6)])",
    "import os\nos.read(os.pipe()[0], 1)",
    "time.sleep(1e6)",
    "lock = _thread.allocate_lock(); lock.acquire(); lock.acquire()",
    "import _queue; _queue.SimpleQueue().get()",
    "def spin():\n  while True: pass\n_thread.start_joinable_thread(spin).join()",
    "for _ in range(3): _thread.start_new_thread(time.sleep, (1e6,))\nwhile True: pass",
    NULL,
};
