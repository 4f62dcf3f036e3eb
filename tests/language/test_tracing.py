"""`sys.settrace`, `sys.setprofile` and `sys.monitoring`."""

import sys

from harness import raises


def define(source):
    space = {}
    exec(source, space)
    return space["f"]


def traced(source, on_line=None):
    """The lines that `f` runs, with the initial of each other event."""
    events = []

    def tracer(frame, event, argument):
        events.append(frame.f_lineno if event == "line" else event[0])
        if on_line and event == "line":
            on_line(frame)
        return tracer

    f = define(source)
    sys.settrace(tracer)
    try:
        f()
    finally:
        sys.settrace(None)
    return events


def test_lines_without_instructions_are_traced():
    assert traced("def f():\n pass\n 1\n x = (\n  2)") == ["c", 2, 3, 5, 4, "r"]


def test_loops_trace_their_line_each_turn():
    assert traced("def f():\n for x in 'ab':\n  pass") == ["c", 2, 3, 2, 3, 2, "r"]
    assert traced("def f():\n for x in 'ab': pass") == ["c", 2, 2, 2, "r"]
    assert traced("def f():\n x = 2\n while x: x -= 1") == ["c", 2, 3, 3, 3, "r"]


def test_exceptions_and_with_blocks():
    assert traced("def f():\n try:\n  1/0\n except Exception:\n  pass") == ["c", 2, 3, "e", 4, 5, "r"]
    assert traced("def f():\n with memoryview(b''):\n  return") == ["c", 2, 3, 2, "r"]


def test_a_generator_is_called_at_each_resumption():
    source = "def g():\n yield\n yield\ndef f():\n list(g())"
    assert traced(source) == ["c", 5, "c", 2, "r", "c", 3, "r", "c", "r", "r"]


def test_jumping_out_of_a_loop_but_not_into_one():
    def jump(frame):
        if frame.f_lineno == 2:
            with raises(ValueError, "can't jump into the body of a for loop"):
                frame.f_lineno = 4
        if frame.f_lineno == 4:
            frame.f_lineno = 5

    assert traced("def f():\n a = 1\n for x in 'ab':\n  a = 2\n a = 3\n a = 4", jump) == [
        "c",
        2,
        3,
        4,
        6,
        "r",
    ]


def test_a_profiler_hears_of_builtins():
    events = []
    f = define("def f():\n [].append(len(''))")
    sys.setprofile(lambda frame, event, argument: events.append((event, getattr(argument, "__name__", None))))
    f()
    sys.setprofile(None)
    assert events[:-1] == [
        ("call", None),
        ("c_call", "len"),
        ("c_return", "len"),
        ("c_call", "append"),
        ("c_return", "append"),
        ("return", None),
    ]


def test_a_disabled_line_is_silent_until_restarted():
    monitoring, lines = sys.monitoring, []
    f = define("def f():\n for x in 'ab':\n  pass")
    monitoring.use_tool_id(3, "test")
    try:
        monitoring.register_callback(
            3, monitoring.events.LINE, lambda code, line: lines.append(line) or monitoring.DISABLE
        )
        monitoring.set_local_events(3, f.__code__, monitoring.events.LINE)
        f()
        first = lines.copy()
        f()
        assert lines == first and set(first) == {2, 3}
        monitoring.restart_events()
        f()
        assert lines == first * 2
    finally:
        monitoring.free_tool_id(3)


def test_a_frame_that_failed_stays_where_it_raised():
    sources = {
        "def f():\n with memoryview(b''):\n  1/0": 3,
        "def f():\n try: 1/0\n except Exception as e:\n  raise\n  pass": 4,
        "def f():\n try: 1/0\n finally:\n  pass": 4,
    }
    for source, line in sources.items():
        with raises(ZeroDivisionError) as caught:
            define(source)()
        assert caught.value.__traceback__.tb_next.tb_frame.f_lineno == line


def test_cprofile_counts_calls_by_caller():
    import cProfile

    f = define("def g(n): return n and g(n - 1) + len('')\ndef f(): g(2)")
    with cProfile.Profile() as profile:
        f()
    entries = {getattr(each.code, "co_name", each.code): each for each in profile.getstats()}
    assert (entries["g"].callcount, entries["g"].reccallcount) == (3, 2)
    assert entries["<built-in method builtins.len>"].callcount == 2
    assert [(each.code.co_name, each.callcount) for each in entries["f"].calls] == [("g", 1)]


def test_a_function_lists_the_line_of_its_definition():
    assert {line for _, _, line in define("\ndef f():\n pass").__code__.co_lines()} == {2, 3}


def test_a_loop_reports_what_its_generator_returned():
    source = "def g():\n return 1\n yield\ndef f():\n for _ in g(): pass"
    assert traced(source) == ["c", 5, "c", 2, "r", "e", "r"]


def quiet_and_busy(items):
    "Neither this line nor the next needs an instruction."
    pass  # noqa: PIE790
    for item in items:
        if item:
            pass
        yield item
    return len(items)


def frames_seen(action):
    """Gives (event, line, offset, code) for each event in `quiet_and_busy`."""
    seen = []

    def tracer(frame, event, argument):
        if frame.f_code is quiet_and_busy.__code__:
            seen.append((event, frame.f_lineno, frame.f_lasti, frame.f_code))
        return tracer

    sys.settrace(tracer)
    try:
        action()
    finally:
        sys.settrace(None)
    return seen


def test_the_offset_of_a_traced_frame_lies_in_its_line():
    seen = frames_seen(lambda: list(quiet_and_busy([0, 1])))
    assert len(seen) > 12
    for _, line, offset, code in seen:
        assert [each for start, end, each in code.co_lines() if start <= offset < end] == [line]


def test_co_code_tells_a_start_from_a_resumption_and_a_yield_from_a_return():
    import dis

    seen = frames_seen(lambda: list(quiet_and_busy([0, 1])))
    starts = [code.co_code[offset + 1] == 0 for event, _, offset, code in seen if event == "call"]
    assert starts == [True, False, False]
    exits = [code.co_code[offset : offset + 4 : 2] for event, _, offset, code in seen if event == "return"]
    assert [dis.opname[pair[0]] for pair in exits] == ["YIELD_VALUE", "YIELD_VALUE", "RETURN_VALUE"]
    assert dis.opname[exits[0][1]] == "RESUME"


def test_every_line_has_an_instruction_to_show():
    import dis

    code = quiet_and_busy.__code__
    shown = {each.line_number for each in dis.get_instructions(code)} - {None}
    assert sorted(line - code.co_firstlineno for line in shown) == [0, 2, 3, 4, 5, 6, 7]
    assert code.replace(co_code=code.co_code) == code


def test_a_traceback_at_offset_zero_shows_the_definition():
    import types

    def inner():
        return sys._getframe()

    entry = types.TracebackType(None, inner(), 0, -1)
    assert entry.tb_lineno == inner.__code__.co_firstlineno


def test_an_async_for_reports_a_branch_into_its_body():
    async def numbers():
        yield 1

    async def consume():
        async for number in numbers():
            str(number)

    code, monitoring, branches = consume.__code__, sys.monitoring, []
    monitoring.use_tool_id(4, "branches")
    monitoring.register_callback(4, monitoring.events.BRANCH_LEFT, lambda *event: branches.append(event))
    monitoring.set_local_events(4, code, monitoring.events.BRANCH_LEFT)
    try:
        with raises(StopIteration):
            consume().send(None)
    finally:
        monitoring.free_tool_id(4)
    assert len(branches) == 1


def test_a_frame_that_an_exception_ends_returns_from_where_that_was_raised():
    def translate():
        try:
            raise KeyError
        except KeyError:
            raise ValueError from None

    lines = []

    def tracer(frame, event, argument):
        if event == "return" and frame.f_code is translate.__code__:
            lines.append(frame.f_lineno - frame.f_code.co_firstlineno)
        return tracer

    with raises(ValueError):
        sys.settrace(tracer)
        try:
            translate()
        finally:
            sys.settrace(None)
    assert lines == [4]
