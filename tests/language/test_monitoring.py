"""The events of `sys.monitoring`, and jumps in a tracer."""

import sys
import warnings

from harness import raises

monitoring = sys.monitoring
TOOL = 3


def events_of(action, names, answer=None):
    """The names of the events in this file while `action` runs."""
    seen, wanted = [], 0

    def listener(name):
        def listen(code, *details):
            if code.co_filename == __file__ and code is not events_of.__code__:
                seen.append(name)
                return answer

        return listen

    monitoring.use_tool_id(TOOL, "test")
    try:
        for name in names.split():
            wanted |= getattr(monitoring.events, name)
            monitoring.register_callback(TOOL, getattr(monitoring.events, name), listener(name))
        monitoring.set_events(TOOL, wanted)
        action()
    finally:
        monitoring.free_tool_id(TOOL)
    return " ".join(seen)


def jumping(source, origin, target, event="line"):
    """What `source` logs if it goes to line `target` when it first reaches line `origin`."""
    log, pending = [], [origin]

    def tracer(frame, kind, argument):
        if kind == event and frame.f_code.co_name == "f" and frame.f_lineno in pending:
            pending.clear()
            frame.f_lineno = target
        return tracer

    namespace = {"log": log.append}
    exec("def f():\n " + source.replace("\n", "\n "), namespace)
    sys.settrace(tracer)
    try:
        namespace["f"]()
    finally:
        sys.settrace(None)
    return log


def inner():
    yield 1
    return 2


def outer():
    yield from inner()


def test_a_generator_reports_each_pause():
    def thrown():
        generator = inner()
        next(generator)
        with raises(KeyError):
            generator.throw(KeyError)

    assert (
        events_of(lambda: list(outer()), "PY_START PY_RESUME PY_YIELD PY_RETURN STOP_ITERATION")
        == "PY_START PY_START PY_START PY_YIELD PY_YIELD PY_RESUME PY_RESUME PY_RETURN STOP_ITERATION PY_RETURN PY_RETURN"
    )
    assert events_of(thrown, "PY_THROW PY_UNWIND") == "PY_THROW PY_UNWIND"


def test_an_exception_is_reported_where_it_is_raised_and_handled():
    def handled():
        try:
            (lambda: 1 / 0)()
        except ZeroDivisionError:
            pass

    assert (
        events_of(handled, "RAISE PY_UNWIND EXCEPTION_HANDLED") == "RAISE PY_UNWIND RAISE EXCEPTION_HANDLED"
    )
    with raises(ValueError, "Cannot disable RAISE events. Callback removed."):
        events_of(handled, "RAISE", monitoring.DISABLE)


def test_native_calls_report_how_they_end():
    def calls():
        "a".upper()
        max(*[1, 2])
        try:
            int("a")
        except ValueError:
            inner()

    assert events_of(calls, "CALL C_RETURN C_RAISE") == "CALL C_RETURN CALL C_RETURN CALL C_RAISE CALL"


def test_each_branch_is_reported():
    def loop():
        for number in range(2):
            if number:
                pass

    assert len(events_of(loop, "BRANCH_LEFT BRANCH_RIGHT").split()) == 5
    assert len(events_of(loop, "INSTRUCTION").split()) > 8


def test_local_events_belong_to_one_code_object():
    seen = []
    monitoring.use_tool_id(TOOL, "test")
    try:
        monitoring.register_callback(
            TOOL, monitoring.events.PY_START, lambda code, _: seen.append(code.co_name)
        )
        monitoring.set_local_events(TOOL, inner.__code__, monitoring.events.PY_START)
        list(outer())
        assert monitoring.get_local_events(TOOL, inner.__code__) == 1
        monitoring.clear_tool_id(TOOL)
        list(outer())
    finally:
        monitoring.free_tool_id(TOOL)
    assert seen == ["inner"]


def test_a_tracer_can_jump_within_its_function():
    assert jumping("log(2)\nlog(3)\nlog(4)", 4, 2) == [2, 3, 2, 3, 4]
    assert jumping("try:\n 1 / 0\nexcept Exception:\n log(5)\nlog(__import__('sys').exception())", 5, 6) == [
        None
    ]
    with warnings.catch_warnings(action="ignore"):
        assert jumping("a = 2\nlog(a)", 2, 3) == [None]


def test_a_jump_that_makes_no_sense_is_refused():
    with raises(ValueError, "line 0 comes before the current code block"):
        jumping("log(2)", 2, 0)
    with raises(ValueError, "line 9 comes after the current code block"):
        jumping("log(2)", 2, 9)
    with raises(ValueError, "can't jump from the 'call' trace event of a new frame"):
        jumping("log(2)", 1, 2, "call")
    with raises(ValueError, "lineno out of range"):
        jumping("log(2)", 2, 2**40)
    with raises(ValueError, "can't jump into an 'except' block"):
        jumping("log(2)\ntry:\n log(4)\nexcept Exception:\n log(6)", 2, 6)


def test_a_tracer_can_ask_for_each_instruction():
    kinds = set()

    def tracer(frame, kind, argument):
        frame.f_trace_opcodes, frame.f_trace_lines = True, False
        kinds.add(kind)
        return tracer

    sys.settrace(tracer)
    list(inner())
    sys.settrace(None)
    assert sorted(kinds) == ["call", "opcode", "return"]


def test_a_tracer_that_fails_is_dismissed():
    for install, current in (sys.settrace, sys.gettrace), (sys.setprofile, sys.getprofile):
        with raises(ZeroDivisionError):
            install(lambda *args: 1 / 0)
            list(inner())
        assert current() is None


def test_closing_a_generator_is_reported_even_if_it_has_no_handler():
    assert events_of(lambda: next(inner()), "PY_THROW PY_UNWIND") == "PY_THROW PY_UNWIND"
