"""Arguments that native code may not expect. Each is source text, so that a failing call can be shown and rerun."""

import gc
import sys
from typing import Any

in_use: list[Any] = []


def wreck() -> None:
    """Empties or closes everything that the current call was given, and reuses the memory."""
    victims = in_use.copy()
    in_use.clear()  # Wrecking may call back here.
    for victim in victims:
        for name in "clear", "release", "close", "__init__":
            try:
                getattr(victim, name)()
            except Exception:
                continue
            break
    in_use[:] = victims
    [bytes(size) for size in range(1, 200, 8)]


def swell() -> None:
    for victim in in_use:
        if type(victim) in (list, bytearray) and len(victim) < 500:
            try:
                victim.extend(bytes(100))
            except BufferError:
                continue
        elif type(victim) in (dict, set) and len(victim) < 500:
            victim.update(dict.fromkeys(range(len(victim), len(victim) + 100)))


def fail() -> None:
    raise ZeroDivisionError


def recurse() -> None:
    recurse()


ANSWERS: dict[str, Any] = {
    **dict.fromkeys(["eq", "lt", "gt", "bool", "contains", "instancecheck"], True),
    **dict.fromkeys(["hash", "index", "int", "add", "radd", "mul", "call", "getitem", "length_hint"], 1),
    **dict.fromkeys(["repr", "str", "format", "fspath", "reduce"], "a"),
    "len": 2,
    "float": 1.5,
    "complex": 1j,
    "bytes": b"a",
    "setitem": None,
}
METHODS = {"read": b"", "readline": b"", "write": 1, "keys": ["a"], "items": [("a", 1)], "utcoffset": None}


def hostile(action: Any, base: type = object, *args: Any) -> Any:
    """An object whose every special method does `action` and then gives a fair answer."""

    def method(answer: Any) -> Any:
        return lambda self, *args, **keywords: action() or answer

    def iterate(self: Any) -> Any:
        for item in 1, 2, 3:
            action()
            yield item

    namespace = {f"__{name}__": method(answer) for name, answer in ANSWERS.items()}
    namespace |= {name: method(answer) for name, answer in METHODS.items()}
    namespace |= {"__iter__": iterate, "__buffer__": lambda self, flags: action() or memoryview(b"ab")}
    return type("Hostile", (base,), namespace)(*args)


def liar(answer: Any) -> Any:
    """An object whose every special method gives `answer`, whatever it should give."""
    names = [f"__{name}__" for name in (*ANSWERS, "iter", "buffer", "divmod", "trunc") if name != "getitem"]
    return type("Liar", (), dict.fromkeys([*names, *METHODS], lambda self, *args, **keywords: answer))()


class Dying:
    def __del__(self) -> None:
        wreck()


class Loop:
    """As much of an event loop as a future asks for. It runs nothing."""

    def get_debug(self) -> bool:
        return False

    def call_soon(self, *args: Any, **keywords: Any) -> None:
        wreck()

    call_exception_handler = call_soon


def cyclic() -> list[Any]:
    items: list[Any] = [1]
    items.append(items)
    return items


def nested(wrap: Any) -> Any:
    inner = None
    for _ in range(3000):
        inner = wrap(inner)
    return inner


def released() -> memoryview:
    with memoryview(b"abc") as view:
        return view


def derived(base: type, *args: Any) -> Any:
    return type("Derived", (base,), {})(*args)


def half_built(kind: Any) -> Any:
    return kind.__new__(kind)


def generator() -> Any:
    yield from (1, 2)


async def coroutine() -> None:
    pass


async def async_generator() -> Any:
    yield 1


def traceback() -> Any:
    try:
        fail()
    except ZeroDivisionError as error:
        return error.__traceback__


NAMESPACE = {**globals(), "gc": gc, "sys": sys}

PLAIN = """
    0; 1; 2; -1; 3; 8; 1; 0; None; None; True; 1.5; ''; 'a'; 'abc'; 'utf-8'; b''; b'abc'; b'abcdefgh'; (); (1, 2); []
    [3, 1, 2]; ['a', 'b']; {}; {'a': 1}; {1, 2}; bytearray(b'abcdefgh'); int; object(); len; lambda *a, **k: 1
"""
EXTREME = """
    255; 256; 0x110000; 2**31 - 1; 2**31; -2**31 - 1; 2**62; 2**63 - 1; 2**63; -2**63; -2**63 - 1; 2**64; -10**40
    1e308; -0.0; float('inf'); float('nan'); 5e-324; 1j; '\\0'; '\\ud800'; 'é日🐍'; 'a' * 300; '%s%d'; '{0}{a.b}'; '9' * 30
    b'\\xff\\0'; b'a' * 300; (1,); ('a', 'b', 'c'); (None,) * 9; ((1, 2), (3, 4)); [[]]; [None] * 40; [b'a']; [1.5, 'a']
    range(5); range(2**62, 2**62 + 3); slice(None, None, -1); slice(1, 2**63); slice(-2**63, None, 2**63 - 1); ...
    NotImplemented; frozenset('ab'); {1: 2}.items(); iter([1, 2]); memoryview(bytearray(16)); memoryview(b'abcd')[::-2]
    memoryview(bytearray(16)).cast('i', (2, 2)); released(); cyclic(); nested(lambda x: [x]); nested(lambda x: (x,))
    nested(lambda x: {1: x}); type; object; str; list; dict; list[int]; int | str; type('Empty', (), {}); ValueError
    ValueError(1); generator(); coroutine(); async_generator(); fail; fail.__code__; traceback(); type(sys)('module')
    derived(int, 2); derived(str, 'a'); derived(list, [1]); derived(dict); derived(tuple, (1, 2)); derived(float, 1.5)
    derived(bytes, b'a'); half_built(type(sys)); half_built(super); half_built(property); half_built(UnicodeDecodeError)
"""
HOSTILE = """
    hostile(wreck); hostile(wreck); hostile(wreck); hostile(swell); hostile(fail); hostile(recurse)
    hostile(lambda: gc.collect(0) and None); hostile(wreck, int, 1); hostile(wreck, str, 'a'); hostile(wreck, list, [1, 2])
    hostile(wreck, dict, {'a': 1}); hostile(wreck, tuple, (1, 2)); [hostile(wreck), hostile(wreck), 1]
    [hostile(swell), hostile(swell)]; (hostile(wreck), hostile(wreck)); {hostile(wreck): 1, 2: hostile(wreck)}
    {hostile(wreck), 9}; {'a': hostile(wreck), 'b': [1]}; {hostile(wreck, str, 'a'): 1}; slice(hostile(wreck), 3)
    [Dying(), Dying(), Dying()]; {1: Dying(), 'a': Dying()}; {Dying(), Dying()}; liar(None); liar(-1); liar(2**62); liar('a')
    liar(()); liar([1]); liar(b'a' * 99)
"""
GROUPS = [
    [text.strip() for line in group.strip().splitlines() for text in line.split(";")]
    for group in (PLAIN, EXTREME, HOSTILE)
]

# Well-built instances of the types that calls with random arguments seldom or never make.
INSTANCES = """
    fail; fail.__code__; len; [].append; list.append; (1).__add__; int.__add__; dict.__dict__['fromkeys']; int.__dict__
    type(fail).__code__; type(fail).__globals__; Dying().__del__; generator(); coroutine(); coroutine().__await__()
    async_generator(); async_generator().asend(None); async_generator().aclose(); traceback(); traceback().tb_frame
    traceback().tb_frame.f_locals; (lambda x: lambda: x)(1).__closure__[0]; super(int, 1); t'a{1}'; t'{1}'.interpolations[0]
    iter('ab'); iter('é'); iter(b'ab'); iter((1, 2)); iter({1, 2}); iter({1: 2}); iter({1: 2}.items()); reversed({1: 2})
    reversed([1, 2]); iter(range(3)); iter(range(2**64, 2**64 + 3)); {1: 2}.keys(); {1: 2}.values(); iter(bytearray(3))
    ExceptionGroup('a', [ValueError()]); UnicodeDecodeError('a', b'ab', 0, 1, 'b'); UnicodeEncodeError('a', 'ab', 0, 1, 'b')
    __import__('re').compile('(?P<a>a)|b'); __import__('re').match('(?P<a>a)(b)?', 'a'); __import__('re').compile('a').scanner('aa')
    __import__('array').array('i', [1, 2, 3]); __import__('_struct').Struct('i2s'); __import__('datetime').datetime(2000, 1, 31)
    __import__('datetime').date(2000, 1, 31); __import__('datetime').UTC; __import__('collections').deque([hostile(wreck), 1])
    __import__('collections').OrderedDict({hostile(wreck): 1, 2: 3}); __import__('io').BytesIO(b'a\\nb')
    __import__('io').TextIOWrapper(__import__('io').BytesIO(b'a\\nb'), 'utf-8'); __import__('io').StringIO('a\\nb')
    __import__('io').BufferedRandom(__import__('io').BytesIO(b'a\\nb')); __import__('_pickle').Pickler(__import__('io').BytesIO())
    __import__('_pickle').Unpickler(__import__('io').BytesIO(b'K1.')); __import__('_csv').reader(['a,b']); __import__('ast').Name('a')
    __import__('decimal').Decimal('-1.50'); __import__('decimal').Decimal('sNaN7'); __import__('decimal').Context(5)
    __import__('mmap').mmap(-1, 16); __import__('_ssl').MemoryBIO(); __import__('_contextvars').ContextVar('a')
    __import__('_asyncio').Future(loop=Loop()); __import__('_asyncio').Task(coroutine(), loop=Loop())
"""
GROUPS.append([text.strip() for line in INSTANCES.strip().splitlines() for text in line.split(";")])
