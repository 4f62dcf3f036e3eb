"""The deterministic profiler behind `cProfile`, as a tool of `sys.monitoring`."""

import sys
import time
from collections import namedtuple
from collections.abc import Callable
from types import BuiltinFunctionType, CodeType, MethodDescriptorType, ModuleType

profiler_entry = namedtuple(
    "profiler_entry", ["code", "callcount", "reccallcount", "totaltime", "inlinetime", "calls"]
)
profiler_subentry = namedtuple(
    "profiler_subentry", ["code", "callcount", "reccallcount", "totaltime", "inlinetime"]
)

_monitoring = sys.monitoring
_TOOL = _monitoring.PROFILER_ID
_events = _monitoring.events


class _Tally:
    """The calls of one function, or those of it from one caller."""

    __slots__ = ("callees", "calls", "code", "depth", "own_time", "recursive_calls", "total_time")

    def __init__(self, code: CodeType | str) -> None:
        self.code = code
        self.calls = self.recursive_calls = self.depth = 0
        self.total_time = self.own_time = 0.0
        self.callees: dict[_Tally, _Tally] = {}

    def add(self, elapsed: float, own_time: float) -> None:
        self.depth -= 1
        self.calls += 1
        self.own_time += own_time
        if self.depth:
            self.recursive_calls += 1
        else:
            self.total_time += elapsed

    def figures(self, unit: float) -> tuple[CodeType | str, int, int, float, float]:
        return self.code, self.calls, self.recursive_calls, self.total_time * unit, self.own_time * unit


class _Call:
    __slots__ = ("callee_time", "from_caller", "start", "tally")

    def __init__(self, tally: _Tally, from_caller: _Tally | None, start: float) -> None:
        self.tally, self.from_caller, self.start = tally, from_caller, start
        self.callee_time = 0.0


def _builtin_label(function: object) -> str | None:
    if isinstance(function, MethodDescriptorType):
        return repr(function)
    if not isinstance(function, BuiltinFunctionType):
        return None
    owner = function.__self__
    method = None if isinstance(owner, ModuleType) else getattr(type(owner), function.__name__, None)
    if method is not None:
        return repr(method)
    prefix = f"{function.__module__}." if isinstance(function.__module__, str) else ""
    return f"<built-in method {prefix}{function.__name__}>"


class Profiler:
    """Counts and times calls. `timer` gives seconds, or else ticks of `timeunit` seconds."""

    def __init__(
        self,
        timer: Callable[[], float] | None = None,
        timeunit: float = 0.0,
        subcalls: bool = True,
        builtins: bool = True,
    ) -> None:
        self._timer = time.perf_counter if timer is None else timer
        self._unit = timeunit if timer is not None and timeunit > 0 else 1.0
        self._counts_subcalls, self._counts_builtins = subcalls, builtins
        self._tallies: dict[int | str, _Tally] = {}
        self._stack: list[_Call] = []
        self._is_enabled = False

    def _now(self) -> float:
        try:
            return self._timer() + 0.0
        except Exception as error:
            _report_unraisable(error)
            return 0.0

    def _enter(self, key: int | str, code: CodeType | str) -> None:
        tally = self._tallies.get(key) or self._tallies.setdefault(key, _Tally(code))
        tally.depth += 1
        from_caller = None
        if self._stack and self._counts_subcalls:
            callees = self._stack[-1].tally.callees
            from_caller = callees.get(tally) or callees.setdefault(tally, _Tally(code))
            from_caller.depth += 1
        self._stack.append(_Call(tally, from_caller, self._now()))

    def _leave(self) -> None:
        if not self._stack:
            return
        call = self._stack.pop()
        elapsed = self._now() - call.start
        if self._stack:
            self._stack[-1].callee_time += elapsed
        call.tally.add(elapsed, elapsed - call.callee_time)
        if call.from_caller:
            call.from_caller.add(elapsed, elapsed - call.callee_time)

    def _on_start(self, code: CodeType, *_details: object) -> None:
        if code is _DISABLE:
            self._enter(_DISABLE_LABEL, _DISABLE_LABEL)
        elif code.co_filename != _OWN_FILE:
            self._enter(id(code), code)

    def _on_return(self, code: CodeType, *_details: object) -> None:
        if code.co_filename != _OWN_FILE:
            self._leave()

    def _on_call(self, code: CodeType, _offset: int, function: object, _argument: object) -> None:
        if self._counts_builtins and code.co_filename != _OWN_FILE and (label := _builtin_label(function)):
            self._enter(label, label)

    def _on_call_end(self, code: CodeType, _offset: int, function: object, _argument: object) -> None:
        is_builtin = isinstance(function, (BuiltinFunctionType, MethodDescriptorType))
        if is_builtin and self._counts_builtins and code.co_filename != _OWN_FILE:
            self._leave()

    def enable(self, subcalls: bool | None = None, builtins: bool | None = None) -> None:
        """Start collecting."""
        if subcalls is not None:
            self._counts_subcalls = subcalls
        if builtins is not None:
            self._counts_builtins = builtins
        if _monitoring.get_tool(_TOOL) is not None:
            raise ValueError("Another profiling tool is already active")
        _monitoring.use_tool_id(_TOOL, "cProfile")
        callbacks: dict[int, Callable[..., None]] = {
            **dict.fromkeys((_events.PY_START, _events.PY_RESUME, _events.PY_THROW), self._on_start),
            **dict.fromkeys((_events.PY_RETURN, _events.PY_YIELD, _events.PY_UNWIND), self._on_return),
            **dict.fromkeys((_events.C_RETURN, _events.C_RAISE), self._on_call_end),
            _events.CALL: self._on_call,
        }
        for event, callback in callbacks.items():
            _monitoring.register_callback(_TOOL, event, callback)
        self._is_enabled = True
        _monitoring.set_events(_TOOL, sum(callbacks))

    def disable(self) -> None:
        """Stop collecting."""
        if self._is_enabled:
            _monitoring.free_tool_id(_TOOL)
            self._is_enabled = False
        while self._stack:
            self._leave()

    def clear(self) -> None:
        """Forget what has been collected."""
        self._tallies.clear()
        self._stack.clear()

    def getstats(self) -> list[profiler_entry]:
        """An entry for each function that has been called."""
        return [
            profiler_entry(
                *tally.figures(self._unit),
                [profiler_subentry(*callee.figures(self._unit)) for callee in tally.callees.values()] or None,
            )
            for tally in list(self._tallies.values())
            if tally.calls
        ]


def _report_unraisable(error: Exception) -> None:
    """Hands an error to `sys.unraisablehook`, by raising it from a finaliser."""

    class Messenger:
        def __del__(self) -> None:
            raise error

    Messenger()


_DISABLE = Profiler.disable.__code__
_DISABLE_LABEL = "<method 'disable' of '_lsprof.Profiler' objects>"
_OWN_FILE = _DISABLE.co_filename
