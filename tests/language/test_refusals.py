"""What calls, displays, patterns and statements say when they are given the wrong thing."""

import sys
import warnings

from harness import raises


def function(a, b, /, c, d=4, *, key, other=6):
    return a, b, c, d, key, other


class Keys:
    def keys(self):
        return ["key"]

    def __getitem__(self, name):
        return 5


def test_a_call_names_what_is_missing_or_left_over():
    with raises(TypeError, "function() missing 3 required positional arguments: 'a', 'b', and 'c'"):
        function()
    with raises(TypeError, "function() missing 2 required positional arguments: 'b' and 'c'"):
        function(1)
    with raises(TypeError, "function() missing 1 required keyword-only argument: 'key'"):
        function(1, 2, 3)
    with raises(TypeError, "function() takes from 3 to 4 positional arguments but 5 were given"):
        function(1, 2, 3, 4, 5)
    with raises(TypeError, "function() takes from 3 to 4 positional arguments but 5 positional"):
        function(1, 2, 3, 4, 5, key=1)
    with raises(TypeError, "function() got some positional-only arguments passed as keyword"):
        function(a=1, b=2)
    with raises(TypeError, "function() got multiple values for argument 'c'"):
        function(1, 2, 3, c=3)
    with raises(TypeError, "function() got an unexpected keyword argument 'kye'"):
        function(1, 2, 3, kye=1, zebra=1)
    with raises(TypeError, "<lambda>() takes 0 positional arguments but 1 was given"):
        (lambda: 0)(1)


def test_spread_arguments_are_checked():
    assert function(*"abc", **Keys()) == ("a", "b", "c", 4, 5, 6)
    with raises(TypeError, "function() argument after * must be an iterable, not int"):
        function(*1)
    with raises(TypeError, "function() argument after ** must be a mapping, not int"):
        function(**1)
    with raises(TypeError, "function() got multiple values for keyword argument 'key'"):
        function(key=1, **Keys())
    with raises(TypeError, "keywords must be strings"):
        function(**{1: 2})
    with raises(TypeError, "len() got multiple values for keyword argument 'key'"):
        len(**Keys(), **Keys())
    with raises(TypeError, "> argument after * must be an iterable, not int"):
        Keys()(*1)
    with raises(TypeError, "Value after * must be an iterable, not int"):
        function(1, *2, *3)


def test_displays_spread_only_what_they_can():
    assert {*"aa", *[1]} == {"a", 1}
    assert {**Keys()} == {"key": 5}
    with raises(TypeError, "Value after * must be an iterable, not int"):
        [*1]
    with raises(TypeError, "'int' object is not iterable"):
        {*1}
    with raises(TypeError, "cannot use 'list' as a set element (unhashable type: 'list')"):
        {*[[]]}
    with raises(TypeError, "'list' object is not a mapping"):
        {**[]}


def test_raise_and_except_need_exceptions():
    class Odd(Exception):
        def __new__(cls):
            return 1

    with raises(RuntimeError, "No active exception to reraise"):
        exec("raise")
    with raises(TypeError, "exceptions must derive from BaseException"):
        exec("raise 1")
    with raises(TypeError, "exception causes must derive from BaseException"):
        raise KeyError from 1
    with raises(TypeError, "Odd'> should have returned an instance of BaseException, not <class"):
        raise Odd
    with raises(TypeError, "catching classes that do not inherit from BaseException is not allowed"):
        exec("try: 1 / 0\nexcept (KeyError, 1): pass")
    with raises(TypeError, "catching classes that do not inherit from BaseException is not allowed"):
        exec("try: 1 / 0\nexcept* 1: pass")
    with raises(TypeError, "catching ExceptionGroup with except* is not allowed. Use except instead."):
        exec("try: 1 / 0\nexcept* ExceptionGroup: pass")


def test_with_suggests_the_other_kind():
    def within(*names):
        with type("Odd", (), dict.fromkeys(names, function))():
            pass

    with raises(TypeError, "Odd' object does not support the context manager protocol (missed"):
        within()
    with raises(TypeError, "Odd' object does not support the context manager protocol (missed"):
        within("__exit__")
    with raises(TypeError, "Odd' object does not support the context manager protocol (missed"):
        within("__aenter__", "__aexit__")


def test_class_patterns_check_match_args():
    def matched(names):
        kind = type("Odd", (), {"__match_args__": names, "a": 1, "b": 2})
        match kind():
            case kind(first, b=second):
                return first, second

    assert matched(("a",)) == (1, 2)
    assert matched(("absent",)) is None
    with raises(TypeError, "Odd.__match_args__ must be a tuple (got list)"):
        matched(["a"])
    with raises(TypeError, "Odd() accepts 0 positional sub-patterns (1 given)"):
        matched(())
    with raises(TypeError, "__match_args__ elements must be strings (got int)"):
        matched((1,))
    with raises(TypeError, "Odd() got multiple sub-patterns for attribute 'b'"):
        matched(("b",))
    with raises(TypeError, "called match pattern must be a class"):
        exec("match 1:\n case len(): pass")
    with raises(TypeError, "int() accepts 1 positional sub-pattern (2 given)"):
        exec("match 1:\n case int(a, b): pass")


def test_mapping_patterns_take_each_key_once():
    def matched(subject, key):
        holder = type("Holder", (), {"key": key})
        match subject:
            case {1: first, holder.key: second, **rest}:
                return first, second, rest
            case {}:
                return "mapping"
            case [*_]:
                return "sequence"

    assert matched({1: 2, 3: 4, 5: 6}, 3) == (2, 4, {5: 6})
    assert matched({1: 2, 3: 4}, 5) == "mapping"
    with raises(ValueError, "mapping pattern checks duplicate key (1)"):
        matched({1: 2, 3: 4}, 1)
    assert matched([], 1) == "sequence"
    assert matched("", 1) is None
    assert matched(type(int.__dict__)({1: 2, 3: 4}), 3) == (2, 4, {})


def test_unpacking_counts_the_items():
    with raises(ValueError, "too many values to unpack (expected 2)"):
        _, _ = iter("abc")
    with raises(ValueError, "not enough values to unpack (expected at least 2, got 1)"):
        _, *_, _ = "a"
    with raises(TypeError, "cannot unpack non-iterable int object"):
        _, _ = 1
    with raises(ValueError, "too many values to unpack (expected 2, got 3)"):
        _, _ = {1: 2, 3: 4, 5: 6}


def test_statements_miss_what_they_need_of_builtins_and_sys():
    with raises(NameError, "__build_class__ not found"):
        exec("class A: pass", {"__builtins__": {}})
    with raises(ImportError, "__import__ not found"):
        exec("import sys", {"__builtins__": {}})
    hook, shown = sys.displayhook, []
    try:
        sys.displayhook = shown.append
        exec(compile("1 + 1", "", "single"))
        del sys.displayhook
        with raises(RuntimeError, "lost sys.displayhook"):
            exec(compile("1", "", "single"))
    finally:
        sys.displayhook = hook
    assert shown == [2]


def test_a_relative_import_needs_a_package():
    def relative(level=1, **names):
        with warnings.catch_warnings(action="ignore"):
            return __import__("decoder", names, None, ["a"], level).__name__

    assert relative(__name__="json.tool") == "json.decoder"
    assert relative(__name__="json", __path__=[]) == "json.decoder"
    assert relative(__package__="json") == "json.decoder"
    with raises(KeyError, "\"'__name__' not in globals\""):
        relative()
    with raises(TypeError, "__name__ must be a string"):
        relative(__name__=1)
    with raises(ImportError, "attempted relative import with no known parent package"):
        relative(__name__="top")
    with raises(ImportError, "attempted relative import beyond top-level package"):
        relative(2, __package__="json")
    with raises(TypeError, "package must be a string"):
        relative(__package__=1)
    with raises(ValueError, "level must be >= 0"):
        relative(-1)
    with raises(ValueError, "Empty module name"):
        __import__("")
    with raises(TypeError, "module name must be a string"):
        __import__(1)
    with raises(TypeError, "Item in ``from list'' must be str, not int"):
        __import__("json", fromlist=[1])


def test_importing_everything_checks_the_names():
    def import_all(module):
        sys.modules["made_up"] = module
        try:
            exec("from made_up import *", {})
        finally:
            del sys.modules["made_up"]

    module = type(sys)("made_up")
    vars(module)[1] = 1
    with raises(TypeError, "Key in made_up.__dict__ must be str, not int"):
        import_all(module)
    with raises(ImportError, "from-import-* object has no __dict__ and no __all__"):
        import_all(1)
    with raises(ModuleNotFoundError, "import of made_up halted; None in sys.modules"):
        import_all(None)
    module.__all__ = [1]
    with raises(TypeError, "Item in made_up.__all__ must be str, not int"):
        import_all(module)
    module.__path__ = []
    with raises(TypeError, "Item in made_up.__all__ must be str, not int"):
        import_all(module)
