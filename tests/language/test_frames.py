"""Frames, their variables and tracebacks, as a debugger sees them."""

import sys
import types

from harness import raises


def finished_frame(first=1, second=2):
    def inner():
        return second

    return sys._getframe()


def test_locals_are_a_mapping():
    variables = finished_frame().f_locals
    copy = dict(variables)
    assert variables.keys() == ["first", "second", "inner"]
    assert reversed(variables) == ["inner", "second", "first"]
    assert variables.values()[:2] == [1, 2]
    assert variables.items()[0] == ("first", 1)
    assert len(variables) == 3
    assert ("first" in variables, "third" in variables, variables.get("third", 3)) == (True, False, 3)
    with raises(KeyError, "\"local variable ''third'' is not defined\""):
        variables["third"]
    with raises(TypeError, "unhashable type: 'list'"):
        variables[[]]
    assert variables == copy == variables.copy() and variables != finished_frame().f_locals
    assert variables | {"a": 1} == copy | {"a": 1} and {"first": 0} | variables == copy
    assert repr(variables) == repr(copy)
    with raises(TypeError, "unsupported operand type(s) for |: 'FrameLocalsProxy' and 'int'"):
        variables | 1
    with raises(TypeError, "expect frame, not int"):
        type(variables)(1)


def test_locals_take_other_names_too():
    frame = finished_frame()
    variables = frame.f_locals
    variables |= {"first": 5, "extra": 6}
    variables.update({"second": 7})
    assert variables["inner"]() == 7
    assert (variables.setdefault("first", 0), variables.setdefault("more", 8)) == (5, 8)
    assert (variables.pop("extra"), variables.pop("extra", 0)) == (6, 0)
    with raises(KeyError, "'extra'"):
        variables.pop("extra")
    with raises(ValueError, "cannot remove local variables from FrameLocalsProxy"):
        variables.pop("first")
    with raises(TypeError, "update() argument must be dict or another FrameLocalsProxy"):
        variables.update([])
    with raises(ValueError, "cannot remove local variables from FrameLocalsProxy"):
        del variables["first"]
    with raises(KeyError, "'absent'"):
        del variables["absent"]
    variables["more"] = variables
    assert repr(variables).endswith("'more': {...}}")
    del variables["more"]
    assert type(variables)(frame).keys() == ["first", "second", "inner"]


def test_a_write_to_locals_reaches_the_running_function():
    free = 1

    def function(local):
        sys._getframe().f_locals.update({"local": 2, "free": 3})
        return local, free

    assert function(0) == (2, 3)


def test_only_a_frame_that_will_not_run_again_can_be_cleared():
    def generator(argument):
        yield sys._getframe().clear()

    frame = finished_frame()
    frame.clear()
    assert dict(frame.f_locals) == {}
    with raises(RuntimeError, "cannot clear an executing frame"):
        sys._getframe().clear()
    with raises(RuntimeError, "cannot clear an executing frame"):
        next(generator(1))
    unstarted, suspended = generator(1), (item for item in "ab")
    unstarted.gi_frame.clear()
    next(suspended)
    assert list(unstarted) == []
    with raises(RuntimeError, "cannot clear a suspended frame"):
        suspended.gi_frame.clear()


def test_a_frame_describes_itself():
    frame = finished_frame()
    assert frame.f_back is sys._getframe() and frame.f_globals is globals() and frame.f_builtins["len"] is len
    assert repr(frame).endswith(f"line {frame.f_lineno}, code finished_frame>")
    assert (frame.f_trace, frame.f_trace_lines, frame.f_trace_opcodes, frame.f_generator) == (
        None,
        True,
        False,
        None,
    )
    with raises(TypeError, "attribute value type must be bool"):
        frame.f_trace_lines = 1
    with raises(AttributeError, "attribute 'f_trace_opcodes' of 'frame' objects cannot be deleted"):
        del frame.f_trace_opcodes
    with raises(ValueError, "f_lineno can only be set in a trace function"):
        frame.f_lineno = 1
    with raises(ValueError, "lineno must be an integer"):
        frame.f_lineno = "1"
    with raises(AttributeError, "attribute 'f_lineno' of 'frame' objects cannot be deleted"):
        del frame.f_lineno


def test_tracebacks_can_be_built_but_not_looped():
    frame = sys._getframe()
    last = types.TracebackType(None, frame, 0, 7)
    first = types.TracebackType(last, frame, 2, 8)
    assert (first.tb_lineno, first.tb_lasti, first.tb_next.tb_lineno) == (8, 2, 7)
    assert dir(first) == ["tb_frame", "tb_lasti", "tb_lineno", "tb_next"]
    with raises(ValueError, "traceback loop detected"):
        last.tb_next = first
    with raises(TypeError, "expected traceback object, got 'int'"):
        last.tb_next = 1
    with raises(TypeError, "can't delete tb_next attribute"):
        del last.tb_next
    with raises(TypeError, "expected traceback object or None, got 'int'"):
        types.TracebackType(1, frame, 0, 0)
    with raises(TypeError, "traceback() argument 'tb_frame' must be frame, not int"):
        types.TracebackType(None, 1, 0, 0)
    first.tb_next = None
    assert KeyError().with_traceback(first).__traceback__.tb_next is None


def test_super_says_what_its_frame_lacks():
    class Odd:
        def without_self(self):
            del self
            super()

        def with_class(self, value):
            nonlocal __class__
            __class__ = value
            if value is None:
                del __class__
            super()

    with raises(RuntimeError, "super(): no arguments"):
        (lambda: super())()
    with raises(RuntimeError, "super(): __class__ cell not found"):
        (lambda self: super())(1)
    with raises(RuntimeError, "super(): arg[0] deleted"):
        Odd().without_self()
    with raises(RuntimeError, "super(): __class__ is not a type (int)"):
        Odd().with_class(1)
    with raises(RuntimeError, "super(): empty __class__ cell"):
        Odd().with_class(None)


def test_deleted_variables_are_missed():
    global name
    shared = 1

    def forget():
        nonlocal shared
        del shared

    def read():
        return shared

    def read_in_class():
        class Reader:
            value = shared

        return Reader.value

    assert read_in_class() == 1
    forget()
    for action in forget, read, read_in_class:
        with raises(NameError, "cannot access free variable 'shared'"):
            action()
    with raises(UnboundLocalError, "cannot access local variable 'shared' where it is not associated with a"):
        del shared
    with raises(NameError, "name 'name' is not defined"):
        del name
    with raises(NameError, "name 'name' is not defined"):
        exec("del name", {})


def test_cells_compare_by_contents():
    full, empty = types.CellType(1), types.CellType()
    assert (empty < full < types.CellType(2), empty == types.CellType()) == (True, True)
    with raises(ValueError, "Cell is empty"):
        empty.cell_contents
    assert repr(empty).endswith(": empty>") and ": int object at" in repr(full)
    del full.cell_contents
    assert full == empty
