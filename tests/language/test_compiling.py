"""One source with every kind of statement, which is also what the compiler is given when faults are injected."""

import ast
import marshal

from harness import raises

SOURCE = '''
"""A
   module."""
import sys as system, builtins
from sys import maxsize
x: int = 2 ** 3 * -1
type Pair[T: int = int] = tuple[T, T]
class Base[T](metaclass=type):
    y: "text"
    def f(self, a: int = 1, /, *b, c={1, 2, 3}, **d) -> None:
        self.z = super().__repr__, [i for i in b if (j := i)], {k: lambda: k for k in d}
async def g[T](a=1):
    async with a as b, b:
        async for c in b:
            yield await c, (d async for d in c), t"{a!r:>{b}}x", f"{a}{b!s}"
def h(subject):
    try:
        match subject:
            case [1, *rest] | {"k": 1.5, **rest} if 0 < len(rest) < 9: return rest
            case Base(z=None) | 2j: assert subject, "no"
    except (KeyError, OSError) as error:
        raise ValueError(*error.args, **{}) from None
    finally:
        while subject: a, *b = subject[1:], subject[::2]; del a; break
    try: subject += 1
    except* TypeError as group: pass
result = h([1, 2, 3]), x, __doc__
'''


def result_of(code):
    space = {"__name__": "sample"}
    exec(code, space)
    return space["result"]


def test_every_statement_compiles():
    assert result_of(compile(SOURCE, "sample", "exec")) == ([2, 3], -8, "A\nmodule.")


def test_code_survives_marshal():
    code = compile(SOURCE, "sample", "exec")
    copy = marshal.loads(marshal.dumps(code))
    assert copy == code and result_of(copy) == result_of(code)


def test_a_format_spec_that_is_no_str_is_refused():
    tree = ast.parse("f'{1:2}'", mode="eval")
    tree.body.values[0].format_spec = ast.copy_location(ast.Constant(2), tree.body)
    with raises(SystemError, "Format specifier must be a string, not int"):
        eval(compile(tree, "sample", "eval"))


def test_an_unpacked_annotation_with_a_default_is_plain_bad_syntax():
    with raises(SyntaxError, "invalid syntax"):
        compile("def f(*args: *b = 1): pass", "sample", "exec")


def test_equal_short_literals_in_one_module_are_one_object():
    first, second = (lambda: "some name, é"), (lambda: "some name, é")
    assert first() is second()
