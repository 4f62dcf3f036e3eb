"""Making and changing classes, including what Python 3.14 added."""

import copy
import gc
import pickle
import random
import types
import weakref

from harness import raises


class Slotted:
    __slots__ = ("__dict__", "__hidden", "shown")

    def hide(self, value):
        self.__hidden = value


def test_slots_and_attributes_are_pickled_together():
    original = Slotted()
    original.shown, original.extra = 1, 2
    original.hide(3)
    assert original.__getstate__() == ({"extra": 2}, {"_Slotted__hidden": 3, "shown": 1})
    assert pickle.loads(pickle.dumps(original)).__getstate__() == original.__getstate__()


def test_subclasses_of_types_with_inline_items_keep_attributes():
    for base, value in (int, 1 << 200), (str, "é" * 100), (bytes, b"x" * 100), (tuple, tuple(range(100))):
        instance = type("Sub", (base,), {})(value)
        instance.first, instance.second = [], instance
        assert instance == value and vars(instance) == {"first": [], "second": instance}


def test_attributes_behave_as_a_dict_whatever_the_history():
    chooser = random.Random(7)
    names = [f"name{i}" for i in range(40)]
    classes = [type("First", (), {}), type("Second", (), {})]
    for _ in range(150):
        instance, model = classes[0](), {}
        for step in range(chooser.randrange(60)):
            name, action = chooser.choice(names[: step + 2]), chooser.random()
            if action < 0.85:
                setattr(instance, name, step)
                model[name] = step
            elif action < 0.96 and name in model:
                delattr(instance, name)
                del model[name]
            elif action < 0.98:
                instance.__class__ = chooser.choice(classes)
            else:
                vars(instance)[name] = model[name] = -step
            assert getattr(instance, name, None) == model.get(name)
        assert list(vars(instance).items()) == list(model.items())


def test_a_special_method_added_to_a_base_reaches_every_heir():
    Base = type("Base", (), {})
    instance = type("Leaf", (type("Middle", (Base,), {}), dict), {})()
    assert len(instance) == 0
    Base.__len__ = lambda self: 7
    assert len(instance) == 7
    del Base.__len__
    assert len(instance) == 0


def test_an_unreachable_class_is_collected_with_its_instances():
    class Base:
        pass

    class Doomed(Base):
        pass

    Doomed.instance = Doomed()
    reference = weakref.ref(Doomed)
    del Doomed
    gc.collect()
    assert reference() is None and Base.__subclasses__() == []


def test_conflicting_bases_are_refused():
    with raises(TypeError, "multiple bases have instance lay-out conflict"):
        type("Both", (int, str), {})
    with raises(TypeError, "Cannot create a consistent method resolution order (MRO) for bases object, int"):
        type("Backwards", (object, int), {})
    with raises(TypeError, "type 'bool' is not an acceptable base type"):
        type("Maybe", (bool,), {})


def test_annotations_are_evaluated_at_first_use_and_not_inherited():
    class Early:
        later: Later

    class Later(Early):
        pass

    assert Early.__annotations__ == {"later": Later} and Later.__annotations__ == {}
    Early.__annotate__ = lambda format: {"replaced": format}
    assert Early.__annotations__ == {"replaced": 1}
    Early.__annotations__ = {}
    assert Early.__annotate__ is None


def test_a_metaclass_does_not_lend_its_annotations():
    class Meta(type):
        own: int

    class Plain(metaclass=Meta):
        pass

    assert Meta.__annotations__ == {"own": int} and Plain.__annotations__ == {}


def test_three_argument_pow_tries_the_reflected_method():
    class Exponent:
        def __rpow__(self, base, modulus=None):
            return base, modulus

    assert pow(2, Exponent(), 5) == (2, 5)


def test_not_implemented_has_no_truth():
    with raises(TypeError, "NotImplemented should not be used in a boolean context"):
        bool(NotImplemented)


def test_super_objects_can_be_copied_and_pickled():
    proxy = super(bool, True)
    assert copy.copy(proxy) is proxy
    restored = pickle.loads(pickle.dumps(proxy))
    assert (restored.__thisclass__, restored.__self__) == (bool, True)


def test_method_wrappers_are_generic():
    assert classmethod[int] == types.GenericAlias(classmethod, int)
    assert staticmethod[int].__origin__ is staticmethod


def test_a_misspelt_keyword_gets_a_suggestion():
    with raises(TypeError, "unexpected keyword argument 'max_split'. Did you mean 'maxsplit'?"):
        str(1).split(max_split=1)


def test_a_descriptor_can_deny_that_an_operator_exists():
    def deny(self):
        raise AttributeError

    class Shy:
        __eq__ = __add__ = property(deny)

    assert (Shy() == Shy()) is False
    with raises(TypeError, "unsupported operand type(s) for +"):
        Shy() + 1


def test_an_empty_slot_is_reported_with_the_full_class_name():
    with raises(AttributeError, "'test_classes.Slotted' object has no attribute 'shown'") as caught:
        _ = Slotted().shown
    assert caught.value.name == "shown"


def test_an_inherited_dict_descriptor_keeps_classes_and_modules_read_only():
    Plain = type("Plain", (), {})
    made = type("Meta", (Plain, type), {})("Made", (), {"x": 1})
    assert type(made.__dict__) is types.MappingProxyType and made.__dict__["x"] == 1
    for owner in made, type("Module", (Plain, types.ModuleType), {})("name"):
        with raises(AttributeError):
            owner.__dict__ = {}


def test_a_slot_may_have_a_name_that_the_compiler_uses():
    class Odd:
        __slots__ = ("__classcell__", "__qualname__")

        def own_class(self):
            return __class__

    odd = Odd()
    odd.__classcell__ = 1
    assert odd.own_class() is Odd and odd.__classcell__ == 1


def test_a_class_that_holds_itself_is_collected():
    import gc

    class Parent:
        pass

    class Child(Parent):
        pass

    Child.itself = Child
    del Child
    gc.collect()
    assert Parent.__subclasses__() == []


def test_an_exception_group_is_like_an_instance_of_a_class():
    group = ExceptionGroup("both", [ValueError()])
    reference = weakref.ref(group)
    assert group.__weakref__ is reference and group.__module__ == "builtins"
    assert isinstance(group, Exception) and isinstance(group, (int, BaseExceptionGroup))


def test_deleting_any_attribute_keeps_the_others_in_order():
    names = [f"a{number}" for number in range(9)]
    for gone in names:
        thing = type("Thing", (), {})()
        for name in names:
            setattr(thing, name, [name])
        delattr(thing, gone)
        thing.last = ["last"]
        kept = [name for name in [*names, "last"] if name != gone]
        assert [getattr(thing, name) for name in kept] == [[name] for name in kept]
        assert not hasattr(thing, gone) and list(vars(thing)) == kept
