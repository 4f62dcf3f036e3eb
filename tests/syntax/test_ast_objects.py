"""The classes of `ast`, and compiling trees that a program has built."""

import ast
import copy
import pickle
import warnings

from harness import raises

SAMPLE = """
@decorate
async def f[T: int = str, *Ts, **P](a, /, b=1, *c: int, d, **e) -> T:
    async with a as (b, *c), d:
        del a.b, c[1:2]
    match [x async for x in a if x]:
        case {1: [a, *_], **rest} | C(a, b=None) as rest if rest: return f"{a!r:>{b}}", t"{a}"
    try: a += 1j
    except* E as e: raise X from e
"""


def refuses(kind, message, *statements):
    with raises(kind, message):
        compile(ast.fix_missing_locations(ast.Module(list(statements))), "<tree>", "exec")


def evaluates(expression):
    return eval(compile(ast.fix_missing_locations(ast.Expression(expression)), "<tree>", "eval"))


def test_a_tree_survives_the_way_there_and_back():
    tree = ast.parse(SAMPLE)
    for twin in (
        compile(tree, "", "exec", ast.PyCF_ONLY_AST),
        copy.deepcopy(tree),
        pickle.loads(pickle.dumps(tree)),
    ):
        assert twin is not tree and ast.compare(tree, twin, compare_attributes=True)


def test_a_built_tree_runs():
    constants = [-5, 2**80, float("inf"), 1 + 2j, (1, frozenset({b"a"})), ...]
    assert evaluates(ast.List([ast.Constant(value) for value in constants])) == constants


def test_classes_describe_their_fields():
    assert ast.alias._field_types == {"name": str, "asname": str | None}
    assert ast.Call.__match_args__ == ast.Call._fields == ("func", "args", "keywords")
    assert ast.Yield.__doc__ == "Yield(expr? value)"
    assert ast.Add.__mro__[1:3] == (ast.operator, ast.AST)


def test_omitted_fields_get_defaults():
    assert (
        ast.dump(ast.Call(ast.Name("f")), show_empty=True)
        == "Call(func=Name(id='f', ctx=Load()), args=[], keywords=[])"
    )
    with warnings.catch_warnings(action="error"):
        with raises(DeprecationWarning, "missing 1 required positional argument: 'id'"):
            ast.Name()
        with raises(DeprecationWarning, "unexpected keyword argument 'colour'"):
            ast.Pass(colour=1)
    with raises(TypeError, "takes at most 1 positional argument"):
        ast.Expr(1, 2)
    with raises(TypeError, "multiple values for argument 'id'"):
        ast.Name("a", id="b")


def test_repr_is_abbreviated():
    assert repr(ast.parse("[1, 2, -a.b]", mode="eval").body) == (
        "List(elts=[Constant(value=1, kind=None), ..., "
        "UnaryOp(op=USub(), operand=Attribute(value=Name(...), attr='b', ctx=Load(...)))], ctx=Load())"
    )


def test_replace_keeps_the_other_fields():
    changed = copy.replace(ast.Name("a", ast.Store(), lineno=3), id="b")
    assert (changed.id, type(changed.ctx), changed.lineno) == ("b", ast.Store, 3)
    with raises(TypeError, "unexpected keyword argument 'other'"):
        copy.replace(changed, other=1)


def test_malformed_trees_are_refused():
    name, one = ast.Name("a"), ast.Constant(1)
    refuses(TypeError, "expected some sort of stmt", one)
    refuses(ValueError, "None disallowed in statement list", None)
    refuses(ValueError, "field 'value' is required for Expr", ast.Expr(None))
    refuses(TypeError, "must be a list, not a tuple", ast.Delete((name,)))
    refuses(TypeError, "AST identifier must be of type str", ast.Global([1]))
    refuses(ValueError, "must have Store context but has Load instead", ast.Assign([name], one))
    refuses(ValueError, "empty body on While", ast.While(one))
    refuses(TypeError, "invalid type in Constant: list", ast.Expr(ast.Constant(([],))))
    refuses(ValueError, "different number of comparators", ast.Expr(ast.Compare(one, [], [one])))
    refuses(
        ValueError,
        "can't use MatchStar here",
        ast.Match(one, [ast.match_case(ast.MatchStar(), body=[ast.Pass()])]),
    )
    refuses(ValueError, "line range (2, 1) is not valid", ast.Pass(lineno=2, end_lineno=1))
    with raises(TypeError, 'required field "lineno" missing from expr'):
        compile(ast.Expression(ast.Name("a")), "<tree>", "eval")


def test_a_cyclic_tree_is_refused():
    loop = ast.UnaryOp(ast.Not(), None, lineno=1, col_offset=0)
    loop.operand = loop
    with raises(RecursionError):
        compile(ast.Expression(loop), "<tree>", "eval")


def test_an_optimised_tree_is_simplified():
    source = "def f():\n 'doc'\nmatch __debug__:\n case -1 + 2j: '%s and %5r%%' % (a, b), '%d' % (a,)"
    function, match = ast.parse(source, optimize=2).body
    assert isinstance(function.body[0], ast.Pass)
    assert (match.subject.value, match.cases[0].pattern.value.value) == (False, -1 + 2j)
    assert ast.unparse(match.cases[0].body[0]) == "(f'{a!s} and {b!r:>5}%', '%d' % (a,))"
