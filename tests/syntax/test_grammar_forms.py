"""What the grammar accepts and how it groups, shown by the text that a tree turns back into."""

import ast

from harness import raises


def normal(source, **options):
    return ast.unparse(ast.parse(source, **options))


def as_annotation(source):
    namespace = {}
    exec(f"from __future__ import annotations\ndef f(a: {source}): pass", namespace)
    return namespace["f"].__annotations__["a"]


def test_operators_group_by_precedence():
    assert normal("((-(a ** (-b))) * c) + d") == normal("-a ** -b * c + d")
    assert normal("(not (a < (b | (c ^ (d & (e << f)))))) and g") == normal(
        "not a < b | c ^ d & e << f and g"
    )
    assert normal("a - (b - c)") != normal("a - b - c") == normal("(a - b) - c")
    assert normal("lambda: (a if b else (c if d else e))") == normal("lambda: a if b else c if d else e")


def test_soft_keywords_are_names_elsewhere():
    kinds = [
        type(s).__name__
        for s in ast.parse("match(x)\nmatch[x]: int\ntype = 1\ntype X = int\nmatch -x:\n case _: 1").body
    ]
    assert kinds == ["Expr", "AnnAssign", "Assign", "TypeAlias", "Match"]


def test_parentheses_after_with_hold_items_or_a_tuple():
    assert normal("with (a as b, c,): pass") == "with a as b, c:\n    pass"
    assert len(ast.parse("with (a, b) as c: pass").body[0].items) == 1
    assert len(ast.parse("with (a, b): pass").body[0].items) == 2


def test_exception_types_need_no_parentheses():
    assert normal("try: a\nexcept A, B: b") == normal("try: a\nexcept (A, B): b")
    assert normal("try: a\nexcept* A, B: b") == normal("try: a\nexcept* (A, B): b")


def test_number_literals():
    assert eval("0b1_0, 0O17, 0xF_f, 00, 1_0.5e-1, .5, 5., 01.5, 2J, 1e400") == (
        2,
        15,
        255,
        0,
        1.05,
        0.5,
        5,
        1.5,
        2j,
        1e999,
    )
    assert eval("9223372036854775808, 0x1_0000_0000_0000_0000") == (2**63, 2**64)
    with raises(SyntaxError, "Exceeds the limit (4300 digits)"):
        eval("1" * 4301)


def test_string_escapes():
    assert eval(r"'\a\x41\101\u00e9\U0001F40D\N{bullet}\0'") == "\x07AAé🐍•\x00"
    assert eval("b'\\xff\\\n' Rb'\\n' B''") == bytes([255, 92, 110])


def test_f_strings_nest_and_reuse_quotes():
    assert eval("""f"{"a" + f"{1:{"0"}{3}}"}{{}}" 'b' f'{2!r:>2}'""") == "a001{}b 2"
    assert eval("f'{1 + 1 = }|{'#' # note\n=}'") == "1 + 1 = 2|'#' \n='#'"
    assert eval(r"f'\N{DIGIT ONE}{1:\x33}' rf'\n{2}'") == "1  1\\n2"


def test_t_strings_keep_the_text_of_their_fields():
    template = eval("t'a{ 1 +1 !r:>{2}}' t'{2=}'")
    assert template.strings == ("a", "2=", "")
    fields = [(i.value, i.expression, i.conversion, i.format_spec) for i in template.interpolations]
    assert fields == [(2, " 1 +1 ", "r", ">2"), (2, "2", "r", "")]


def test_older_grammars_can_be_asked_for():
    rows = [
        ("t''", 14),
        ("type X[T=int] = T", 13),
        ("class C[T]: 1", 12),
        ("match a:\n case 1: 2", 10),
        ("(a := 1)", 8),
    ]
    for source, version in rows:
        ast.parse(source, feature_version=(3, version))
        with raises(SyntaxError, f"only supported in Python 3.{version} and greater"):
            ast.parse(source, feature_version=(3, version - 1))


def test_type_comments_are_kept_on_request():
    source = "def f(a,  # type: int\n):\n    # type: (...) -> str\n    b = 1  # type: float\n    c  # type: ignore[x]\n"
    tree = ast.parse(source, type_comments=True)
    function = tree.body[0]
    comments = [node.type_comment for node in (function, function.args.args[0], function.body[0])]
    assert comments == ["(...) -> str", "int", "float"]
    assert [(ignore.lineno, ignore.tag) for ignore in tree.type_ignores] == [(5, "[x]")]
    assert normal("(int, *a, **b) -> c", mode="func_type") == "(int, a, b) -> c"


def test_nodes_cover_their_text():
    source = "if é:\n    f((a), *b)[1:]\nelif c:\n    (d, e)\n\n"
    branch = ast.parse(source).body[0]
    nodes = [
        branch.orelse[0],
        branch.body[0].value.value,
        branch.body[0].value.slice,
        branch.orelse[0].body[0].value,
    ]
    assert [ast.get_source_segment(source, node) for node in nodes] == [
        "elif c:\n    (d, e)",
        "f((a), *b)",
        "1:",
        "(d, e)",
    ]
    assert branch.test.end_col_offset == 5


def test_postponed_annotations_read_as_they_were_written():
    for source in [
        "(a + b) * c ** (d - 1)",
        "not (a or b) and (c if d else e) is not f < g",
        "lambda a, /, b=1, *c, d, e=2, **f: (g, h)",
        "f(a, *b, c=1, **d)(x for x in y if z)[1:2, ::3].e",
        "[{a: b, **c}, {a}, (), (a,), {k: v for k, v in d}, [x for x in (a if b else c)]]",
        "(1 .real, 1e309, 2j, b'a', u'a', ..., None)",
        "f'{a!r:>{b}}{{}}{ {1: 2}}'",
        "t'{a + 1:x}'",
    ]:
        assert as_annotation(source) == source
