"""The shapes of generated programs, as templates.

In a template `<int>` stands for an expression of that kind, `<$int>` for a variable that holds one, and
`<block>` for indented statements. Each kind's first list holds leaves, its second the larger forms.
No form may depend on addresses, on the order of a set of strings, or on time, and each keeps its result small.
"""

BOUNDARIES = [2**7, 2**8, 2**15, 2**30, 2**31, 2**32, 2**53, 2**62, 2**63, 2**64]
EDGE_INTS = [f"({sign * (edge + step)})" for edge in BOUNDARIES for step in (-1, 0, 1) for sign in (1, -1)]
EDGE_FLOATS = [
    "0.0",
    "(-0.0)",
    "5e-324",
    "5e-39",
    "6e-39",
    "6.8e38",
    "6.9e38",
    "1e308",
    "9007199254740993.0",
    "INF",
    "NAN",
]

# How many variables of each kind a function has. They are named `int0`, `int1` and so on.
VARIABLES = {"int": 3, "float": 2, "num": 2, "str": 2, "list": 2, "dict": 1, "tuple": 1, "obj": 2, "any": 2}

EXPRESSIONS: dict[str, tuple[list[str], list[str]]] = {
    "small": (["0", "1", "2", "3", "7", "(-1)", "(-2)", "(i % 5)"], ["(<int> % 4)", "(<int> & 3)"]),
    "edge": (EDGE_INTS, []),
    "edge_float": (EDGE_FLOATS, []),
    "divisor": (["1", "2", "3", "8", "10", "(-1)", "(-7)", "1000003"], ["(<int> | 1)", "<int>"]),
    "name": (["a", "b", "c"], []),
    "constant": (["1", "2", "(-3)", "0.5", "<edge>"], []),
    "compare": (["<", "<=", "==", "!=", ">", ">="], []),
    "int": (
        ["<$int>", "<$int>", "<$int>", "i", "i", "<small>", "<edge>", "GLOBAL_INT", "255", "1000"],
        [
            *["(<int> + <int>)", "(<int> - <int>)", "(<int> * <int>)"] * 3,
            *["(<int> // <divisor>)", "(<int> % <divisor>)", "divmod(<int>, <divisor>)[i & 1]"],
            *["(<int> & <int>)", "(<int> | <int>)", "(<int> ^ <int>)", "(-<int>)", "(~<int>)", "abs(<int>)"],
            *["(<int> << (<int> % 70))", "(<int> >> (<int> % 70))", "(<int> << 3)", "(<int> >> 1)"],
            *["(<int> ** (<int> % 3))", "pow(<int>, 5, 1009)", "(<int>).bit_length()", "hash(<int>)"],
            *["min(<int>, <int>)", "max(<int>, <int>)", "(<int> if <bool> else <int>)", "(<int> or <int>)"],
            *[
                "len(<str>)",
                "len(<list>)",
                "len(<dict>)",
                "len(<tuple>)",
                "(<bool> + <bool>)",
                "int(<float> % 1e20)",
            ],
            *["<str>.find(<str>)", "<str>.count('a')", "ord((<str> + 'z')[0])", "round(<float> % 1e6)"],
            *["sum(range(<small>))", "sum(k * <int> for k in range(3))", "next(counter)", "bump(<small>)"],
            "(lambda k, step=<small>: k + step)(<int>)",
        ],
    ),
    "float": (
        ["<$float>", "<$float>", "<$float>", "0.5", "1.5", "(-2.25)", "0.1", "1e10", "<edge_float>"],
        [
            *["(<float> + <float>)", "(<float> - <float>)", "(<float> * <float>)", "(<float> * <int>)"] * 2,
            *["(<int> + <float>)", "(<float> / <divisor>)", "(<int> / <divisor>)", "(<float> / <float>)"],
            *["(<float> // <float>)", "(<float> % <float>)", "(-<float>)", "abs(<float>)", "float(<int>)"],
            *["(<float> ** 2)", "(abs(<float>) ** 0.5)", "sqrt(abs(<float>))", "round(<float>, <small>)"],
            *["min(<float>, <float>)", "max(<float>, <float>)", "(<float> if <bool> else <float>)"],
        ],
    ),
    "num": (
        ["<$num>", "<$num>", "<$int>", "<$float>", "True", "GLOBAL_NUM"],
        [
            *[
                "<int>",
                "<float>",
                "(<num> + <num>)",
                "(<num> - <num>)",
                "(<num> * <num>)",
                "(<num> / <divisor>)",
            ],
            *["(<num> // <divisor>)", "(<num> % <divisor>)", "(-<num>)", "abs(<num>)", "max(<num>, <num>)"],
            *[
                "(<int> if <bool> else <float>)",
                "<list>[<small>]",
                "<$list>[i % 3]",
                "sum(<list>)",
                "<tuple>[<small>]",
            ],
            *["<dict>.get(<key>, <num>)", "<$dict>[<key>]", "<call>", "<call>", "(<num> and <num>)"],
            *["<obj>.<name>", "<obj>.<name>", "<obj>.method(<num>)", "(<obj> + <num>)", "(<num> + <obj>)"],
            *["(<obj> + <obj>)", "<obj>[<small>]", "<obj>(<num>)", "getattr(<obj>, '<name>', <num>)"],
        ],
    ),
    "bool": (
        ["(i & 1)", "(i % 3 == 0)", "(i > 50)", "(<$int> > <small>)", "True", "False"],
        [
            *["(<int> <compare> <int>)", "(<float> <compare> <float>)", "(<num> <compare> <num>)"] * 2,
            *[
                "(<int> <compare> <float>)",
                "(<int> < <int> <= <int>)",
                "(<str> <compare> <str>)",
                "(<str> in <str>)",
            ],
            *[
                "(not <any>)",
                "(<bool> and <bool>)",
                "(<bool> or <bool>)",
                "(<any> is None)",
                "(<any> == <any>)",
            ],
            *[
                "(<int> in <list>)",
                "(<key> not in <dict>)",
                "(<small> in (0, 2, 7))",
                "(<obj> < <obj>)",
                "bool(<obj>)",
            ],
            *["isinstance(<any>, (int, str))", "isinstance(<obj>, <class>)", "(type(<any>) is float)"],
            *["hasattr(<obj>, '<name>')", "<str>.startswith(<str>)", "any(k > <small> for k in <list>)"],
        ],
    ),
    "str": (
        [
            "<$str>",
            "<$str>",
            "''",
            "'a'",
            "'abc'",
            "'a b,c'",
            "'é'",
            "'日本語'",
            "'\\U0001f40d'",
            "'\\ud800'",
        ],
        [
            *[
                "(<str> + <str>)",
                "(<str> * <small>)",
                "<str>[<small>:]",
                "<str>[:<small>]",
                "<str>[::-1]",
                "<str>[<small>]",
            ],
            *["str(<num>)", "repr(<any>)", "f'{<int>}:{<$any>!r}'", "f'{<float>:.3f}'", "f'{<int>:>8x}'"],
            *[
                "('%s|%5r' % (<num>, <str>))",
                "('%d' % <int>)",
                "'{}-{}'.format(<num>, <str>)",
                "chr(<int> % 400)",
            ],
            *["<str>.upper()", "<str>.strip('a')", "<str>.replace('a', 'é')", "','.join(<str>.split())"],
            *["''.join([str(k) for k in <list>])", "type(<any>).__name__"],
        ],
    ),
    "key": (["<small>", "'a'", "'b'", "1.0", "True"], ["(<int> % 9)", "<str>[:1]", "(<small>, <small>)"]),
    "list": (
        ["<$list>", "<$list>", "<$list>", "[1, 2, 3]", "[<$float>, <$int>, 0]"],
        [
            *[
                "[<num>, <num>, <num>]",
                "(<list> + <list>)",
                "(<list> * <small>)",
                "<list>[<small>:]",
                "<list>[::2]",
            ],
            *[
                "[k + <num> for k in <list>]",
                "[k for k in <list> if <bool>]",
                "[*<tuple>, <num>]",
                "list(<iterable>)",
            ],
            *[
                "sorted([<int>, <int>, <int>], reverse=bool(<bool>))",
                "[p - q for p, q in zip(<list>, <tuple>)]",
            ],
        ],
    ),
    "tuple": (
        ["<$tuple>", "(1, 2.5, 3)"],
        ["(<num>, <num>, <num>)", "tuple(<list>)", "(<tuple> + (<num>,))"],
    ),
    "dict": (
        ["<$dict>", "<$dict>", "{0: 1, 'a': 2.5}"],
        ["{<key>: <num>, <key>: <num>}", "{**<dict>, <key>: <num>}", "{k: <num> for k in range(<small>)}"],
    ),
    "obj": (
        ["<$obj>", "<$obj>", "<$obj>", "OBJECTS[i % len(OBJECTS)]"],
        ["<class>(<num>)", "<$obj>", "<$obj>"],
    ),
    "any": (
        ["<$any>", "<$any>", "None"],
        [
            "<num>",
            "<str>",
            "<list>",
            "<tuple>",
            "<obj>",
            "<bool>",
            "(<any> + <any>)",
            "(<any> if <bool> else <any>)",
        ],
    ),
    "iterable": (
        ["range(3)", "range(<small>, 4)", "range(5, 0, -2)", "<$tuple>", "<$list>[:4]"],
        [
            *[
                "<generator>",
                "<generator>",
                "range(<$int>, <$int> + 3)[:3]",
                "reversed(<list>[:4])",
                "map(abs, <tuple>[:4])",
            ],
            *["list(<dict>.values())[:4]", "(k + <num> for k in <tuple>[:4])"],
        ],
    ),
    "error": (
        ["ValueError", "KeyError", "ZeroDivisionError", "ArithmeticError", "TypeError", "LookupError"],
        [],
    ),
}

# Each assignment is followed by what keeps its variable small, however often it runs.
LIMITS = {
    "int": "if not -LIMIT < @ < LIMIT: @ %= 1000003",
    "str": "if len(@) > 24: @ = @[-5:]",
    "list": "@ = tame(@)",
    "tuple": "@ = tame(@)",
    "dict": "@ = tame(@)",
    "num": "if type(@) is int and not -LIMIT < @ < LIMIT: @ %= 1000003",
    "any": "@ = tame(@)",
}

# Each starts with the kind of the variable that `@` stands for.
ASSIGNMENTS = [
    *[("int", "@ = <int>"), ("int", "@ += <int>"), ("float", "@ = <float>"), ("num", "@ = <num>")] * 3,
    *[
        ("int", "@ *= <int>"),
        ("int", "@ -= 1"),
        ("int", "@ ^= <int>"),
        ("int", "@ <<= 1"),
        ("int", "@ //= <divisor>"),
    ],
    *[("float", "@ += <float>"), ("float", "@ *= <num>"), ("num", "@ += <num>"), ("num", "@ *= <num>")],
    *[("str", "@ = <str>"), ("str", "@ += <str>"), ("list", "@ = <list>"), ("list", "@ += <tuple>")],
    *[("list", "@.append(<num>)"), ("list", "@[<small>] = <num>"), ("list", "@[i % 3] += <num>")],
    *[
        ("list", "@[<small>:<small>] = <tuple>"),
        ("list", "@.insert(<small>, <num>)"),
        ("list", "@.reverse()"),
    ],
    ("list", "note(@.pop())"),
    *[
        ("dict", "@ = <dict>"),
        ("dict", "@[<key>] = <num>"),
        ("dict", "@[<key>] += <num>"),
        ("dict", "@.pop(<key>, 0)"),
    ],
    *[("tuple", "@ = <tuple>"), ("obj", "@ = <obj>"), ("any", "@ = <any>"), ("any", "@ += <any>")],
    *[
        ("int", "@, <$int> = <$int>, <int> % LIMIT"),
        ("num", "@, *rest = <list>"),
        ("num", "_, @, _ = <tuple>"),
    ],
    *[("int", "note(@ + (@ := <int>) + @)"), ("num", "@ = <$obj>.<name> = tame(<num>)")],
]

SIMPLE_STATEMENTS = [
    *["note(<any>)", "note(<int>)", "note(<num>)", "note(<float>)", "note(<bool>)", "note(<str>)"],
    *["<obj>.<name> = tame(<num>)", "<$obj>.<name> += <small>", "<call>", "<obj>.method(<num>)"],
    *["if <bool>: raise <error>(i)", "assert <bool> or i % 7, <int>"],
]

LOOP_EXITS = ["if <bool>: continue", "if <bool> and i % 4 == 3: break"]

COMPOUND_STATEMENTS = [
    *["if <bool>:\n<block>", "if <bool>:\n<block>\nelse:\n<block>"] * 2,
    "if <bool>:\n<block>\nelif <bool>:\n<block>",
    "for item in <iterable>:\n    <$num> = tame(item)\n<loop>",
    "for place, item in enumerate(<iterable>):\n<loop>\nelse:\n<block>",
    "turns = 0\nwhile (turns := turns + 1) < 4 and next(counter) % 4:\n<loop>",
    *["try:\n<block>\nexcept Exception as error:\n    caught(error)"] * 2,
    "try:\n<block>\nexcept <error>:\n<block>\nelse:\n<block>",
    "try:\n<block>\nfinally:\n<block>",
    "with Guard(<bool>):\n<block>",
    "match <any>:\n case 0 | 1.5 | 'a':\n<block>\n case [first, *_] if <bool>:\n    note(first)\n case <class>(a=found):\n"
    "    note(found)\n case int() | None:\n<block>",
    "def inner(k):\n    return k + <num>\nnote(inner(<num>))",
    "stream = <generator>\nnote(next(stream, None))\nnote(stream.send(<small>))\nstream.close()",
    "stream = <generator>\nnext(stream, None)\nnote(stream.throw(<error>(i)))",
]

# What happens once, when the loop is already hot.
SURPRISES = [
    *[
        "<$int> = <edge>",
        "<$num> = <edge_float>",
        "<$num> = <edge>",
        "<$float> = <edge_float>",
        "<$int> = True",
    ],
    *[
        "<$float> = <small>",
        "<$num> = Number(<small>)",
        "<$list> = Items(<list>)",
        "del <$any>",
        "<$any> = <any>",
    ],
    *["globals()['GLOBAL_INT'] = <edge>", "globals()['GLOBAL_NUM'] = <edge_float>", "globals()['fresh'] = 1"],
    *["globals()['abs'] = lambda k: 3", "globals()['len'] = lambda k: 2", "globals()['max'] = min"],
    *[
        "<class>.<name> = <small>",
        "<class>.<name> = property(lambda self: 11)",
        "<class>.<name> = Stored('<name>')",
    ],
    *["del <class>.<name>", "del <obj>.<name>", "<obj>.__dict__['<name>'] = 0.25", "<obj>.__dict__.clear()"],
    *["<class>.method = lambda self, k: k - 1", "<obj>.method = lambda k: 5", "<obj>.__class__ = <class>"],
    *["<class>.__add__ = lambda self, k: 9", "<class>.__getattr__ = lambda self, name: 4", "<obj>.extra = 1"],
    *[
        "<class>.__bool__ = lambda self: False",
        "<class>.__getitem__ = lambda self, k: k",
        "<class>.__bases__ = (Base,)",
    ],
    *["<function>.__defaults__ = (2.5,)", "<function>.__code__ = (lambda i, num0=0: i).__code__"],
    *["globals()['<function>'] = lambda i, num0=1: num0", "note(sorted(locals()))", "<$dict>.clear()"],
]

CLASS_MEMBERS = [
    *["<name> = <constant>"] * 3,
    "<name> = Stored('<name>')",
    "<name> = Computed()",
    "@property\ndef <name>(self):\n    return <constant>",
    "def method(self, k):\n    return k + self.<name>",
    "def method(self, k):\n    return super().method(k) * <constant>",
    "@staticmethod\ndef method(k):\n    return -k",
    "@classmethod\ndef method(cls, k):\n    return len(cls.__name__) + k",
    "def __init__(self, k):\n    super().__init__(k)\n    self.<name> = <constant>",
    "def __init__(self, k):\n    self.c = k\n    self.b = <constant>\n    self.a = <constant>",
    "def __add__(self, other):\n    return NotImplemented",
    "def __add__(self, other):\n    note('add')\n    return self.a",
    "def __radd__(self, other):\n    note('radd')\n    return <constant>",
    "def __gt__(self, other):\n    note('gt')\n    return True",
    "def __eq__(self, other):\n    return isinstance(other, Base)",
    "def __len__(self):\n    return 0",
    "def __getattr__(self, name):\n    return len(name)",
    "def __setattr__(self, name, value):\n    note(name)\n    super().__setattr__(name, value)",
]

PRELUDE = """\
from math import sqrt, inf as INF, nan as NAN
LIMIT = 2**70
GLOBAL_INT, GLOBAL_NUM = 3, 1.5
def count():
    k = 0
    while True:
        yield (k := k + 1)
counter = count()
def make_bump(total):
    def bump(step):
        nonlocal total
        total += step
        return total
    return bump
bump = make_bump(0)
def caught(error):
    note((type(error).__name__, str(error), error.__traceback__.tb_lineno))
def tame(value):
    if isinstance(value, int):
        return value if -LIMIT < value < LIMIT else value % 1000003
    if isinstance(value, (list, tuple)):
        items = [tame(item) for item in value[-6:]] + [1] * (3 - len(value))
        return value if items == list(value) else type(value)(items)
    if isinstance(value, dict):
        return {key: tame(value[key]) for key in list(value)[-6:]}
    return value[-20:] if isinstance(value, str) else value
class Number(int):
    def __add__(self, other):
        return 100
class Items(list):
    def __getitem__(self, index):
        return list.__getitem__(self, index) if isinstance(index, slice) else 6
class Guard:
    def __init__(self, swallows):
        self.swallows = swallows
    def __enter__(self):
        note('enter')
    def __exit__(self, kind, value, traceback):
        note(kind)
        return self.swallows
class Computed:
    def __get__(self, instance, owner):
        return 13
class Stored:
    def __init__(self, name):
        self.name = '_' + name
    def __get__(self, instance, owner):
        return getattr(instance, self.name, 17)
    def __set__(self, instance, value):
        setattr(instance, self.name, value)
class Base:
    b = c = 1
    def __init__(self, k):
        self.a = tame(k)
    def __repr__(self):
        return type(self).__name__
    def method(self, k):
        return k + 1
    def __add__(self, other):
        return self.b
    def __radd__(self, other):
        return other
    def __lt__(self, other):
        return self.a < other.a
    def __getitem__(self, index):
        return (self.a, self.b, self.c)[index]
    def __call__(self, k):
        return k * 2
def make(cls):
    try:
        return cls(2)
    except AttributeError:
        return Base(3)
"""

INITIAL_VALUES = {
    "int": "i + <small>",
    "float": "i * 0.25",
    "num": "i",
    "str": "'ab'",
    "list": "[i, 2, 3.5]",
    "dict": "{0: 1, 1: 2, 'a': 3}",
    "tuple": "(i, 1, 2)",
    "obj": "OBJECTS[(i + <small>) % len(OBJECTS)]",
    "any": "i",
}
