"""The parts of the embedding API that are simplest in Python: promises, and modules that the host supplies."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import Future, Task
    from collections.abc import Callable, Coroutine, Generator
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType
    from typing import Any

    from _ouro_loop import HostLoop

_loop: HostLoop | None = None


class Promise:
    """The outcome of an operation that the host completes later."""

    __slots__ = ("_error", "_is_settled", "_result", "_waiters")

    def __init__(self) -> None:
        self._is_settled = False
        self._result: object = None
        self._error: BaseException | None = None
        self._waiters: list[Future[None]] = []

    def __await__(self) -> Generator[object, Any, object]:
        while not self._is_settled:
            events = sys.modules.get("asyncio.events")
            loop = events and events._get_running_loop()
            if loop is None:
                yield self
            else:
                self._waiters.append(loop.create_future())
                yield from self._waiters[-1]
        if self._error is not None:
            raise self._error
        return self._result


def settle(promise: Promise, result: object, error: BaseException | None) -> None:
    if not isinstance(promise, Promise):
        raise TypeError(f"expected a promise, not {type(promise).__name__}")
    if promise._is_settled:
        raise RuntimeError("the promise is already settled")
    promise._is_settled, promise._result, promise._error = True, result, error
    waiters, promise._waiters = promise._waiters, []
    for waiter in waiters:
        if not waiter.cancelled():
            waiter.set_result(None)


def spawn(coroutine: Coroutine[Any, Any, object]) -> Task[object]:
    global _loop
    if _loop is None:
        from _ouro_loop import HostLoop

        _loop = HostLoop()
    return _loop.create_task(coroutine)


def poll() -> float:
    return -1.0 if _loop is None else _loop.run_ready()


class HostLoader:
    def __init__(self, code: CodeType, source: str) -> None:
        self._code, self._source = code, source

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(self._code, module.__dict__)  # noqa: S102

    def get_source(self, name: str) -> str:
        return self._source


class HostFinder:
    def __init__(self, fetch: Callable[[str], tuple[CodeType, str] | None]) -> None:
        self._fetch = fetch

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for origin, is_package in (f"{stem}/__init__.py", True), (f"{stem}.py", False):
            if found := self._fetch(origin):
                spec_class = sys.modules["_frozen_importlib"].ModuleSpec
                spec: ModuleSpec = spec_class(name, HostLoader(*found), origin=origin, is_package=is_package)
                spec.has_location = True
                return spec
        return None


def install_finder(fetch: Callable[[str], tuple[CodeType, str] | None]) -> None:
    """Put the host's modules where a script's own folder would be: after the built-in ones."""
    sys.meta_path.insert(-1, HostFinder(fetch))
