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
