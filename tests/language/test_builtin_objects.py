"""The attributes and lesser methods of functions, descriptors, modules and classes."""

import copy
import operator
import os
import pickle
import time
import types
import warnings
import weakref

from harness import raises


def function(a: int = 1):
    """Its text."""
    return a


class Plain:
    def method(self):
        return 1


def copied(value):
    return pickle.loads(pickle.dumps(value))


def test_a_bound_method_is_its_function_and_its_instance():
    bound = types.MethodType(function, 5)
    assert (bound(), bound.__doc__, bound.__name__) == (5, "Its text.", "function")
    assert repr(bound) == "<bound method function of 5>"
    assert bound.__get__(6)() == 5
    assert bound == types.MethodType(function, 5) != types.MethodType(function, 6)
    assert hash(bound) == hash(types.MethodType(function, 5)) and copied(Plain().method)() == 1
    with raises(TypeError, "first argument must be callable"):
        types.MethodType(1, 1)
    with raises(TypeError, "instance must not be None"):
        types.MethodType(len, None)
    with raises(TypeError, "'<' not supported between instances of 'method' and 'method'"):
        operator.lt(bound, bound)


def test_a_function_checks_what_is_assigned_to_it():
    made = types.FunctionType(function.__code__, {}, "made", (2,))
    assert (made(), made.__name__, made.__call__(3), made.__annotations__) == (2, "made", 3, {})
    with raises(ValueError, "made() requires a code object with 0 free vars, not 1"):
        made.__code__ = (lambda: made).__code__
    with raises(TypeError, "__kwdefaults__ must be set to a dict object"):
        made.__kwdefaults__ = 1
    with raises(TypeError, "__defaults__ must be set to a tuple object"):
        made.__defaults__ = 1
    with raises(TypeError, "__annotations__ must be set to a dict object"):
        made.__annotations__ = 1
    with raises(TypeError, "__annotate__ must be callable or None"):
        made.__annotate__ = 1
    with raises(TypeError, "__type_params__ must be set to a tuple"):
        made.__type_params__ = 1
    made.__annotate__ = lambda format: 1
    with raises(TypeError, "__annotate__ returned non-dict of type 'int'"):
        made.__annotations__
    made.__annotations__ = {"a": 1}
    assert made.__annotate__ is None
    with (
        warnings.catch_warnings(action="error"),
        raises(DeprecationWarning, "Assigning a code object of non-matching type is deprecated (e.g., from"),
    ):
        made.__code__ = (lambda: (yield)).__code__


def test_a_closure_must_fit_its_code():
    def made(closure):
        return types.FunctionType((lambda: closure).__code__, {}, closure=closure)()

    assert made((types.CellType(7),)) == 7
    with raises(TypeError, "arg 5 (closure) must be tuple"):
        made(None)
    with raises(ValueError, "<lambda> requires closure of length 1, not 0"):
        made(())
    with raises(TypeError, "arg 5 (closure) expected cell, found int"):
        made((1,))
    with raises(TypeError, "function() argument 'globals' must be dict, not int"):
        types.FunctionType(function.__code__, 1)


def test_a_property_is_copied_with_one_part_changed():
    first = property(function)
    second = first.deleter(len).getter(abs)
    assert (second.fget, second.fdel, first.fdel) == (abs, len, None)
    assert (first.__name__, first.__doc__) == ("function", "Its text.")
    with raises(AttributeError, "'property' object has no attribute '__name__'"):
        property().__name__
    with raises(TypeError, "__set_name__() takes 2 positional arguments but 1 were given"):
        first.__set_name__(1)
    first.__name__ = "named"
    with raises(AttributeError, "property 'named' of 'Plain' object has no setter"):
        first.__set__(Plain(), 1)
    with raises(AttributeError, "property 'named' of 'Plain' object has no deleter"):
        first.__delete__(Plain())


def test_method_wrappers_show_their_function():
    assert staticmethod(abs)(-1) == 1
    assert repr(staticmethod(abs)) == "<staticmethod(<built-in function abs>)>"
    assert repr(classmethod(abs)) == "<classmethod(<built-in function abs>)>"
    wrapper = classmethod(function)
    assert wrapper.__annotations__ == {"a": int} and wrapper.__annotate__ is function.__annotate__
    wrapper.__annotations__, wrapper.__annotate__ = {}, None
    assert wrapper.__annotations__ == {} != function.__annotations__
    del wrapper.__annotations__
    with raises(AttributeError, "'classmethod' object has no attribute '__annotations__'"):
        del wrapper.__annotations__


def test_native_descriptors_check_their_receiver():
    from_keys = vars(dict)["fromkeys"]
    with raises(TypeError, "unbound method list.append() needs an argument"):
        list.append()
    with raises(TypeError, "descriptor 'append' for 'list' objects doesn't apply to a 'int' object"):
        list.append(1, 1)
    with raises(TypeError, "descriptor 'append' for 'list' objects doesn't apply to a 'int' object"):
        list.append.__get__(1)
    assert from_keys(dict, "a") == {"a": None}
    with raises(TypeError, "descriptor 'fromkeys' of 'dict' object needs an argument"):
        from_keys()
    with raises(TypeError, "descriptor 'fromkeys' for type 'dict' needs a type, not a 'int' as arg 2"):
        from_keys(1)
    with raises(TypeError, "descriptor 'fromkeys' requires a subtype of 'dict' but received 'int'"):
        from_keys(int)
    with raises(TypeError, "descriptor '__add__' of 'int' object needs an argument"):
        int.__add__()
    with raises(TypeError, "descriptor '__add__' requires a 'int' object but received a 'str'"):
        int.__add__("", 1)
    with raises(TypeError, "descriptor '__add__' for 'int' objects doesn't apply to a 'str' object"):
        int.__add__.__get__("")
    with raises(TypeError, "expected 1 argument, got 0"):
        (1).__add__()
    with raises(TypeError, "expected 1 or 2 arguments, got 0"):
        (1).__pow__()
    with raises(TypeError, "wrapper __add__() takes no keyword arguments"):
        (1).__add__(a=1)
    with raises(TypeError, "int.__new__(X): X is not a type object (int)"):
        int.__new__(1)
    with raises(TypeError, "int.__new__(str): str is not a subtype of int"):
        int.__new__(str)
    with raises(TypeError, "object.__new__(int) is not safe, use int.__new__()"):
        object.__new__(int)
    with raises(TypeError, "can't apply this __setattr__ to type object"):
        object.__setattr__(int, "a", 1)
    with raises(AttributeError, "readonly attribute"):
        function.__globals__ = {}
    with raises(AttributeError, "attribute 'real' of 'int' objects is not writable"):
        (1).real = 1


def test_native_descriptors_describe_themselves():
    assert repr(list.append) == "<method 'append' of 'list' objects>"
    assert repr(int.__add__) == "<slot wrapper '__add__' of 'int' objects>"
    assert repr(int.real) == "<attribute 'real' of 'int' objects>"
    assert repr(type(function).__globals__) == "<member '__globals__' of 'function' objects>"
    assert repr(len) == "<built-in function len>"
    assert (
        list.append.__qualname__,
        int.__add__.__qualname__,
        (1).__add__.__name__,
        int.real.__qualname__,
    ) == ("list.append", "int.__add__", "__add__", "int.real")
    assert int.__add__.__text_signature__ == "($self, value, /)"
    assert dict.fromkeys.__text_signature__ == "($type, iterable, value=None, /)"
    assert str.split.__text_signature__ == "($self, /, sep=None, maxsplit=-1)"
    assert repr([].append).startswith("<built-in method append of list object at 0x")
    assert repr((1).__add__).startswith("<method-wrapper '__add__' of int object at 0x")
    assert len({function.__repr__, function.__repr__, function.__str__}) == 2
    for descriptor in list.append, int.__add__, len:
        assert copied(descriptor) is descriptor
    assert (copied((1).__add__)(2), copied("a".upper)()) == (3, "A")


def test_slots_can_be_called_by_name():
    items = [1, 2]
    assert (
        items.__len__(),
        (0).__bool__(),
        (5).__hash__(),
        (2).__rpow__(3, 5),
        (2).__rsub__(5),
        items.__rmul__(2),
    ) == (2, False, 5, 4, 3, [1, 2, 1, 2])
    assert (
        items.__delitem__(0),
        items.__iadd__([3]),
        items.__imul__(2),
        items.__getattribute__("count")(3),
    ) == (None, [2, 3, 2, 3], [2, 3, 2, 3], 2)
    with raises(TypeError, "attribute name must be string, not 'int'"):
        items.__getattribute__(1)
    assert repr((1).__add__("")) == "NotImplemented"


def test_super_can_be_unbound():
    class Heir(Plain):
        pass

    assert repr(super(Heir)) == "<super: <class 'Heir'>, NULL>"
    assert repr(super(Heir, Heir())) == "<super: <class 'Heir'>, <Heir object>>"
    assert super(Heir).__get__(Heir()).method() == 1
    assert super(Heir, weakref.proxy(kept := Heir())).method() == 1
    with raises(TypeError, "super(type, obj): obj (instance of int) is not an instance or subtype"):
        super(Heir, 1)
    with raises(TypeError, "super() argument 1 must be a type, not int"):
        super(1, 1)
    with raises(TypeError, "super() expected at most 2 arguments, got 3"):
        super(Heir, kept, 1)
    with raises(AttributeError, "'super' object has no attribute 'absent'"):
        super(Heir, kept).absent


def test_a_module_has_lazy_annotations():
    module = types.ModuleType("made")
    assert repr(module) == "<module 'made'>"
    assert module.__annotate__ is None
    assert module.__annotations__ == {}
    module.__annotate__ = lambda format: {"a": format}
    assert module.__annotations__ == {"a": 1}
    module.__annotations__ = {"b": 2}
    assert module.__annotate__ is None
    del module.__annotations__
    with raises(AttributeError, "__annotations__"):
        del module.__annotations__
    with raises(TypeError, "__annotate__ must be callable or None"):
        module.__annotate__ = 1
    with raises(TypeError, "cannot delete __annotate__ attribute"):
        del module.__annotate__
    del module.__name__
    with raises(AttributeError, "module has no attribute 'absent'"):
        module.absent


def test_namespaces_compare_and_copy():
    space = types.SimpleNamespace([("a", 1)], b=2)
    assert repr(copy.replace(space, b=3)) == "namespace(a=1, b=3)"
    assert copied(space) == space != types.SimpleNamespace()
    with raises(TypeError, "keywords must be strings"):
        types.SimpleNamespace({1: 2})
    with raises(TypeError, "'<' not supported between instances of 'dict' and 'dict'"):
        operator.lt(space, space)
    space.a = space
    assert repr(space) == "namespace(a=namespace(...), b=2)"


def test_a_record_is_a_tuple_with_names():
    size, moment = os.terminal_size((3, 4)), time.struct_time(range(9), {"tm_zone": "Z"})
    assert repr(size) == "os.terminal_size(columns=3, lines=4)"
    assert repr(copy.replace(size, lines=5)) == "os.terminal_size(columns=3, lines=5)"
    assert copied(moment).tm_zone == "Z"
    with raises(TypeError, "Got unexpected field name(s): ['depth']"):
        copy.replace(size, depth=1)
    with raises(TypeError, "__replace__() takes no positional arguments"):
        size.__replace__(1)
    with raises(TypeError, "os.terminal_size() takes a 2-sequence (1-sequence given)"):
        os.terminal_size([1])
    with raises(TypeError, "time.struct_time() takes an at least 9-sequence (1-sequence given)"):
        time.struct_time([1])
    with raises(TypeError, "time.struct_time() takes an at most 11-sequence (12-sequence given)"):
        time.struct_time(range(12))
    with raises(TypeError, "constructor requires a sequence"):
        os.terminal_size(1)
    with raises(TypeError, "time.struct_time() takes a dict as second arg, if any"):
        time.struct_time(range(9), 1)
    with raises(TypeError, "time.struct_time() got duplicate or unexpected field name(s)"):
        time.struct_time(range(9), {"a": 1})
    with raises(TypeError, "__replace__() is not supported for os.stat_result because it has"):
        copy.replace(os.stat("."), st_mode=1)
    with raises(AttributeError, "readonly attribute"):
        size.lines = 1


def test_a_class_definition_is_checked():
    def made(*bases, **namespace):
        return type("Made", bases, namespace)

    with raises(TypeError, "type 'bool' is not an acceptable base type"):
        made(bool)
    with raises(TypeError, "multiple bases have instance lay-out conflict"):
        made(int, str)
    with raises(TypeError, "duplicate base class Plain"):
        made(Plain, Plain)
    with raises(TypeError, "Cannot create a consistent method resolution order (MRO) for bases"):
        made(object, Plain)
    with raises(TypeError, "type() doesn't support MRO entry resolution; use types.new_class()"):
        made(list[int])
    with raises(TypeError, "type __qualname__ must be a str, not int"):
        made(__qualname__=1)
    with raises(TypeError, "__dict__ slot disallowed: we already got one"):
        made(Plain, __slots__=["__dict__"])
    with raises(TypeError, "__weakref__ slot disallowed: we already got one"):
        made(Plain, __slots__=["__weakref__"])
    with raises(ValueError, "'a' in __slots__ conflicts with class variable"):
        made(__slots__=["a"], a=1)
    with raises(TypeError, "nonempty __slots__ not supported for subtype of 'int'"):
        made(int, __slots__=["a"])
    with raises(TypeError, "__slots__ items must be strings, not 'int'"):
        made(__slots__=[1])
    with raises(TypeError, "__slots__ must be identifiers"):
        made(__slots__=["a b"])
    with raises(TypeError, "__classcell__ must be a nonlocal cell, not <class 'int'>"):
        made(__classcell__=1)
    with raises(ValueError, "type name must not contain null characters"):
        type("a\0", (), {})
    with raises(TypeError, "type.__new__() argument 2 must be tuple, not list"):
        type("a", [], {})
    with raises(TypeError, "type() takes 1 or 3 arguments"):
        type(1, 2)
    with raises(TypeError, "type.__new__() takes exactly 3 arguments (1 given)"):
        type.__new__(type, 1)
    with raises(TypeError, "type() takes no keyword arguments"):
        type(function, a=1)
    with raises(TypeError, "a.__init_subclass__() takes no keyword arguments"):
        type("a", (), {}, b=1)
    with raises(TypeError, "metaclass conflict: the metaclass of a derived class must be a"):
        made(type("A", (type,), {})("B", (), {}), type("C", (type,), {})("D", (), {}))
    assert "_Made__a" in vars(made(__slots__=["__a"]))


def test_a_class_checks_what_is_assigned_to_it():
    made = type("Made", (Plain,), {})
    made.__name__, made.__qualname__, made.__type_params__ = "A", "B", (1,)
    assert (made.__name__, made.__qualname__, made.__type_params__) == ("A", "B", (1,))
    with raises(TypeError, "can only assign string to A.__name__, not 'int'"):
        made.__name__ = 1
    with raises(TypeError, "cannot delete '__qualname__' attribute of immutable type 'A'"):
        del made.__qualname__
    with raises(TypeError, "cannot set 'a' attribute of immutable type 'int'"):
        int.a = 1
    with raises(TypeError, "__annotate__ must be callable or None"):
        made.__annotate__ = 1
    with raises(AttributeError, "__annotations__"):
        del made.__annotations__
    with raises(TypeError, "can only assign tuple to A.__bases__, not list"):
        made.__bases__ = []
    with raises(TypeError, "can only assign non-empty tuple to A.__bases__, not ()"):
        made.__bases__ = ()
    with raises(TypeError, "A.__bases__ must be tuple of classes, not 'int'"):
        made.__bases__ = (1,)
    with raises(TypeError, "a __bases__ item causes an inheritance cycle"):
        made.__bases__ = (made,)
    with raises(TypeError, "__bases__ assignment: 'int' deallocator differs from 'Plain'"):
        made.__bases__ = (int,)
    with raises(TypeError, "__class__ must be set to a class, not 'int' object"):
        made().__class__ = 1
    with raises(TypeError, "__class__ assignment only supported for mutable types or ModuleType"):
        made().__class__ = int
    with raises(TypeError, "__class__ assignment: 'Slotted' object layout differs from 'A'"):
        made().__class__ = type("Slotted", (), {"__slots__": "a"})


def test_new_bases_that_an_heir_cannot_order_are_undone():
    first, second = type("First", (Plain,), {}), type("Second", (Plain,), {})
    heir = type("Heir", (first, second), {})
    before = heir.__mro__, second.__mro__
    with raises(TypeError, "Cannot create a consistent method resolution order (MRO) for bases"):
        second.__bases__ = (first,)
    assert (heir.__mro__, second.__mro__) == before and first.__subclasses__() == [heir]


def test_what_special_methods_return_is_checked():
    def giving(name, result):
        return type("Odd", (), {f"__{name}__": lambda self, *args: result})()

    with raises(TypeError, "__init__() should return None, not 'int'"):
        giving("init", 1)
    with raises(TypeError, "__bool__ should return bool, returned int"):
        bool(giving("bool", 1))
    with raises(ValueError, "__len__() should return >= 0"):
        len(giving("len", -1))
    with raises(OverflowError, "cannot fit 'int' into an index-sized integer"):
        len(giving("len", 2**63))
    assert hash(giving("hash", 2**70)) == 512
    with raises(TypeError, "__int__ returned non-int (type float)"):
        int(giving("int", 1.5))
    with raises(TypeError, "Odd.__float__ returned non-float (type int)"):
        float(giving("float", 1))
    with raises(TypeError, "__complex__ returned non-complex (type int)"):
        complex(giving("complex", 1))
    with raises(TypeError, "__bytes__ returned non-bytes (type int)"):
        bytes(giving("bytes", 1))
    with raises(TypeError, "__repr__ returned non-string (type int)"):
        repr(giving("repr", 1))
    with raises(TypeError, "__format__ must return a str, not int"):
        format(giving("format", 1))
    with raises(TypeError, "iter() returned non-iterator of type 'int'"):
        iter(giving("iter", 1))
    with raises(TypeError, "__index__ returned non-int (type str)"):
        [][giving("index", "")]
    with raises(TypeError, "__hash__ method should return an integer"):
        hash(giving("hash", ""))
    with raises(TypeError, "expected Odd.__fspath__() to return str or bytes, not int"):
        os.fspath(giving("fspath", 1))
    with raises(TypeError, "expected str, bytes or os.PathLike object, not int"):
        os.fspath(1)
    with raises(TypeError, "unsupported format string passed to Plain.__format__"):
        format(Plain(), "a")
    with raises(TypeError, "Plain() takes no arguments"):
        Plain(1)
    assert (
        -giving("neg", 1),
        +giving("pos", 2),
        ~giving("invert", 3),
        abs(giving("abs", 4)),
        0 in giving("contains", [5]),
    ) == (1, 2, 3, 4, True)
    with raises(TypeError, "__getnewargs__ should return a tuple, not 'int'"):
        copy.copy(giving("getnewargs", 1))
    with raises(TypeError, "__getnewargs_ex__ should return a tuple, not 'int'"):
        copy.copy(giving("getnewargs_ex", 1))
    with raises(ValueError, "__getnewargs_ex__ should return a tuple of length 2, not 0"):
        copy.copy(giving("getnewargs_ex", ()))
    with raises(TypeError, "first item of the tuple returned by __getnewargs_ex__ must be a tuple,"):
        copy.copy(giving("getnewargs_ex", (1, {})))
    with raises(TypeError, "second item of the tuple returned by __getnewargs_ex__ must be a dict,"):
        copy.copy(giving("getnewargs_ex", ((), 1)))
    with warnings.catch_warnings(action="error"):
        with raises(DeprecationWarning, "__int__ returned non-int (type bool).  The ability to return an"):
            int(giving("int", True))
        with raises(
            DeprecationWarning, "Odd.__float__ returned non-float (type Real).  The ability to return an"
        ):
            float(giving("float", type("Real", (float,), {})()))
        with raises(DeprecationWarning, "Bitwise inversion '~' on bool is deprecated and will be removed in"):
            ~True


def test_a_weak_proxy_forwards_every_operation():
    class Amount(float):
        def __call__(self):
            return "called"

    amount, items = Amount(2.5), type("Items", (list,), {})([1, 2])
    number, sequence = weakref.proxy(amount), weakref.proxy(items)
    assert (
        number + 1,
        1 - number,
        number * number,
        -number,
        +number,
        abs(number),
        int(number),
        float(number),
        number**2,
        number(),
    ) == (3.5, -1.5, 6.25, -2.5, 2.5, 2.5, 2, 2.5, 6.25, "called")
    assert (bool(number), number < 3, str(number), divmod(number, 1)) == (True, True, "2.5", (2.0, 0.5))
    sequence[0] = sequence.tag = 7
    del sequence[1]
    assert (
        len(sequence),
        7 in sequence,
        sequence[0],
        list(sequence),
        list(reversed(sequence)),
        items.tag,
    ) == (1, True, 7, [7], [7], 7)
    with raises(TypeError, "Weakref proxy referenced a non-iterator 'Items' object"):
        next(sequence)
    with raises(TypeError, "unhashable type: 'weakref.ProxyType'"):
        hash(sequence)
    with raises(TypeError, "cannot create weak reference to 'int' object"):
        weakref.ref(1)
    reference = weakref.ref(amount)
    assert (
        "; to '" in repr(number)
        and "; to '" in repr(reference)
        and "(function)" in repr(weakref.ref(function))
    )
    del amount
    assert repr(number).endswith("; dead>") and repr(reference).endswith("; dead>")
    with raises(TypeError, "weak object has gone away"):
        hash(reference)
    with raises(ReferenceError, "weakly-referenced object no longer exists"):
        number + 1
