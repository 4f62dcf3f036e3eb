"""Each shape of call, repeated so that the interpreter's short cuts are taken."""

from harness import raises


def test_defaults_and_keywords_reach_their_parameters():
    def f(a, b=2, /, c=3, *, d=4, e):
        return a, b, c, d, e

    for i in range(3):
        assert f(1, e=5) == (1, 2, 3, 4, 5)
        assert f(1, 0, e=i, d=8, c=7) == (1, 0, 7, 8, i)
        with raises(TypeError, "missing 1 required keyword-only argument: 'e'"):
            f(1)
        with raises(TypeError, "multiple values for argument 'c'"):
            f(1, 2, 3, c=3, e=5)
        with raises(TypeError, "positional-only arguments passed as keyword arguments: 'b'"):
            f(1, b=2, e=5)


def test_changed_defaults_are_seen():
    def f(a=0, *, b=0):
        return a, b

    for i in range(3):
        f.__defaults__ = (9, i)
        f.__kwdefaults__["b"] = -i
        assert f() == (i, -i)


def test_class_and_static_methods_through_an_instance():
    class A:
        of_class = classmethod(lambda cls, x: (cls, x))
        static = staticmethod(lambda x: x)

    class B(A): ...

    shadowed = A()
    shadowed.of_class = lambda x: "own"
    for each in (A(), A(), A(), B(), B(), shadowed):
        assert each.of_class(1) == ("own" if each is shadowed else (type(each), 1))
        assert each.static(2) == 2


def test_with_looks_up_both_methods_before_entering():
    class NoExit:
        def __enter__(self):
            raise AssertionError

    with raises(TypeError, "missed __exit__ method"), NoExit():
        pass


def test_an_error_from_getattr_names_the_attribute():
    class A:
        def __getattr__(self, name):
            raise AttributeError

    with raises(AttributeError) as caught:
        A().absent
    assert caught.value.name == "absent"
