"""What 3.14 added to the language, or changed in it."""

import warnings

from harness import raises


def run(source):
    space = {"__name__": "sample"}
    exec(source, space)
    return space


def warnings_of(source):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        compile(source, "sample", "exec")
    return [(str(each.message), each.lineno) for each in caught]


def test_annotations_are_evaluated_when_asked_for():
    def f(a: Later, /, b: 2, *c: 3, d: 4, **e: 5) -> 6: ...

    Later = 1
    assert list(f.__annotations__.items()) == [
        ("b", 2),
        ("a", 1),
        ("c", 3),
        ("d", 4),
        ("e", 5),
        ("return", 6),
    ]
    assert f.__annotate__.__qualname__.endswith("f.__annotate__")
    with raises(NotImplementedError):
        f.__annotate__(3)


def test_only_annotations_that_were_reached_count():
    space = run("a: 1\nif 0: b: 2\nclass C:\n  c: 3\n  if not __name__: d: 4\n  else: __e: 5")
    assert space["__annotate__"](1) == {"a": 1}
    assert space["C"].__annotations__ == {"c": 3, "_C__e": 5}


def test_class_annotations_see_the_class():
    outer = 1

    class C:
        inner = 2
        x: (outer, inner)

        def f(self, a: inner): ...

    assert C.__annotations__ == {"x": (1, 2)}
    assert C.f.__annotations__ == {"a": 2}


def test_future_annotations_are_text():
    space = run("from __future__ import annotations\nx: list[ a ]\ndef f(a: b|c, *d: *e): ...")
    assert space["__annotations__"] == {"x": "list[a]"}
    assert space["f"].__annotations__ == {"a": "b | c", "d": "*e"}


def test_template_strings():
    x, width = 1, 4
    template = t"a{x!r:>{width}}{x=}b"
    assert template.strings == ("a", "x=", "b")
    assert [(i.value, i.expression, i.conversion, i.format_spec) for i in template.interpolations] == [
        (1, "x", "r", ">4"),
        (1, "x", "r", ""),
    ]


def test_leaving_a_finally_block_warns_once():
    source = "def f():\n  for _ in x:\n    try: return 1\n    finally:\n      %s"
    for keyword in ("return", "break", "continue"):
        assert warnings_of(source % keyword) == [(f"'{keyword}' in a 'finally' block", 5)]
    assert warnings_of(source % "while x: break") == []


def test_except_needs_no_parentheses():
    assert run("try: 1/0\nexcept KeyError, ZeroDivisionError: caught = 1")["caught"] == 1


def test_unpacking_tells_how_many_there_were():
    with raises(ValueError, "too many values to unpack (expected 2, got 3)"):
        a, b = [1, 2, 3]


def test_type_parameters_are_lazy():
    class C[T: Later = int, **P = ..., *Ts = *[tuple]]: ...

    def f[T](a=1, *, b=2): ...

    type Alias[U] = list[U]
    Later = str
    T, P, Ts = C.__type_params__
    assert (T.__bound__, T.__default__, Ts.__default__, P.__default__) == (str, int, tuple, ...)
    assert (f.__defaults__, f.__kwdefaults__, len(f.__type_params__)) == ((1,), {"b": 2}, 1)
    assert Alias.__value__ == list[Alias.__type_params__[0]]


def test_classes_record_their_attributes_and_first_line():
    C = run("\n@(lambda c: c)\nclass C:\n  '''a\n    b\n  c'''\n  def f(self): self.z = self.a = 1")["C"]
    assert (C.__static_attributes__, C.__firstlineno__, C.__doc__) == (("a", "z"), 2, "a\n  b\nc")


def test_implicit_class_attributes_follow_declarations():
    space = run("class C:\n  global __firstlineno__")
    assert space["__firstlineno__"] == 1 and "__firstlineno__" not in vars(space["C"])
