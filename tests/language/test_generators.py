"""Generators, coroutines and asynchronous generators, driven by hand."""

import sys
import types
import warnings

from harness import raises


def echo(log):
    try:
        while True:
            try:
                log.append((yield len(log)))
            except KeyError as error:
                log.append(error.args)
    finally:
        log.append("closed")


def relay(source):
    return (yield from source)


def started(generator):
    generator.send(None)
    return generator


@types.coroutine
def pause():
    return (yield "paused")


def run(awaitable):
    try:
        while True:
            awaitable.send(None)
    except StopIteration as stop:
        return stop.value


def warnings_from(action):
    with warnings.catch_warnings(record=True, action="always") as seen:
        action()
    return [(warning.category.__name__, str(warning.message)) for warning in seen]


def unraisable_from(action):
    seen, previous = [], sys.unraisablehook
    sys.unraisablehook = lambda report: seen.append(repr(report.exc_value))
    try:
        action()
    finally:
        sys.unraisablehook = previous
    return seen


async def numbers(log):
    try:
        await pause()
        log.append((yield 1))
        yield 2
    except KeyError:
        yield "caught"
    finally:
        log.append("closed")


def test_a_generator_tells_its_state():
    generator = relay(inner := echo([]))
    assert (generator.gi_running, generator.gi_suspended, generator.gi_yieldfrom) == (False, False, None)
    with raises(TypeError, "can't send non-None value to a just-started generator"):
        generator.send(1)
    next(generator)
    assert generator.gi_suspended and generator.gi_yieldfrom is inner
    assert generator.gi_frame.f_generator is generator and generator.gi_code is relay.__code__
    generator.__name__, generator.__qualname__ = "a", "b.a"
    assert repr(generator).startswith("<generator object b.a at 0x") and generator.__name__ == "a"
    with raises(TypeError, "__name__ must be set to a string object"):
        generator.__name__ = 1
    generator.close()
    assert generator.gi_frame is None
    with raises(StopIteration):
        generator.send(None)


def test_a_running_generator_cannot_be_entered_again():
    def selfish(action):
        yield action()

    for action in lambda: next(generator), lambda: generator.throw(KeyError), lambda: generator.close():
        generator = selfish(action)
        with raises(ValueError, "generator already executing"):
            next(generator)


def test_throw_makes_an_exception_of_its_arguments():
    class Odd(Exception):
        def __new__(cls):
            return 1

    log = []
    generator = started(echo(log))
    with warnings.catch_warnings(action="ignore"):
        for value in None, 1, (1, 2), KeyError("given"):
            generator.throw(KeyError, value)
        assert log == [(), (1,), (1, 2), ("given",)]
        with raises(TypeError, "instance exception may not have a separate value"):
            generator.throw(KeyError(), 1)
        with raises(TypeError, "throw() third argument must be a traceback object"):
            generator.throw(KeyError, 1, 1)
        with raises(TypeError, "exceptions must be classes or instances deriving from BaseException,"):
            generator.throw(1)
        with raises(TypeError, "throw expected at least 1 argument, got 0"):
            generator.throw()
    assert warnings_from(lambda: generator.throw(KeyError, 1))[0][0] == "DeprecationWarning"
    with raises(TypeError, "should have returned an instance of BaseException, not int"):
        generator.throw(Odd)


def test_throw_and_close_reach_the_innermost_generator():
    log = []
    generator = started(relay(relay(echo(log))))
    assert generator.throw(KeyError(1)) == 1
    with raises(GeneratorExit):
        generator.throw(GeneratorExit)
    assert log == [(1,), "closed"]
    with raises(KeyError, "2"):
        started(relay(iter([1, 2]))).throw(KeyError(2))


def test_any_iterator_can_be_delegated_to():
    class Source:
        def __iter__(self):
            return self

        def __next__(self):
            return 1

        def send(self, value):
            raise StopIteration(value)

        def throw(self, error):
            raise StopIteration("thrown")

        def close(self):
            raise KeyError("closing")

    with raises(StopIteration, "5"):
        started(relay(Source())).send(5)
    with raises(StopIteration, "thrown"):
        started(relay(Source())).throw(ValueError)
    with raises(KeyError, "'closing'"):
        started(relay(Source())).close()
    assert unraisable_from(lambda: started(relay(Source()))) == ["KeyError('closing')"]


def test_close_gives_what_the_generator_returns():
    def polite():
        try:
            yield
        except GeneratorExit:
            return "bye"

    def stubborn():
        try:
            yield
        finally:
            yield

    assert started(polite()).close() == "bye"
    with raises(RuntimeError, "generator ignored GeneratorExit"):
        started(stubborn()).close()
    assert unraisable_from(lambda: started(stubborn())) == ["RuntimeError('generator ignored GeneratorExit')"]


def test_a_stop_that_escapes_becomes_an_error():
    async def task():
        raise StopIteration

    async def stream():
        raise StopAsyncIteration
        yield

    with raises(RuntimeError, "generator raised StopIteration"):
        next(next(iter(())) for _ in "a")
    with raises(RuntimeError, "coroutine raised StopIteration"):
        run(task())
    with raises(RuntimeError, "async generator raised StopAsyncIteration"):
        run(anext(stream()))


def test_a_coroutine_runs_once():
    async def task():
        return await pause()

    async def wait(awaitable):
        return await awaitable

    coroutine = task()
    wrapper = coroutine.__await__()
    assert next(wrapper) == "paused"
    with raises(RuntimeError, "coroutine is being awaited already"):
        run(wait(coroutine))
    with raises(TypeError, "cannot 'yield from' a coroutine object in a non-coroutine generator"):
        next(relay(coroutine))
    with raises(StopIteration, "7"):
        wrapper.send(7)
    with raises(RuntimeError, "cannot reuse already awaited coroutine"):
        coroutine.send(None)
    with raises(KeyError, "1"):
        task().__await__().throw(KeyError(1))
    assert task().__await__().close() is None
    with raises(TypeError, "'int' object can't be awaited"):
        run(wait(1))
    with raises(TypeError, "__await__() returned non-iterator of type 'int'"):
        run(wait(type("Odd", (), {"__await__": lambda self: 1})()))


def test_a_coroutine_that_is_never_awaited_says_where_it_was_made():
    async def task():
        pass

    sys.set_coroutine_origin_tracking_depth(1)
    try:
        [(category, message)] = warnings_from(lambda: task())
    finally:
        sys.set_coroutine_origin_tracking_depth(0)
    assert category == "RuntimeWarning" and "task' was never awaited" in message and "in <lambda>" in message


def test_an_asynchronous_generator_takes_values_and_exceptions():
    log = []
    stream = numbers(log)
    with raises(TypeError, "can't send non-None value to a just-started async generator"):
        run(stream.asend(1))
    assert run(anext(stream)) == 1
    assert run(stream.asend("sent")) == 2
    assert run(stream.athrow(KeyError)) == "caught"
    assert run(stream.aclose()) is None
    assert log == ["sent", "closed"]
    with raises(StopAsyncIteration):
        run(anext(stream))
    assert run(stream.athrow(KeyError)) is None
    assert run(stream.aclose()) is None


def test_a_step_of_an_asynchronous_generator_is_used_once_and_alone():
    stream = numbers([])
    step = anext(stream)
    assert next(step) == "paused"
    assert stream.ag_running
    with raises(RuntimeError, "anext(): asynchronous generator is already running"):
        run(anext(stream))
    with raises(RuntimeError, "aclose(): asynchronous generator is already running"):
        run(stream.aclose())
    with raises(RuntimeError, "athrow(): asynchronous generator is already running"):
        run(stream.athrow(KeyError))
    with raises(StopIteration, "caught"):
        step.throw(KeyError)
    with raises(RuntimeError, "cannot reuse already awaited __anext__()/asend()"):
        step.send(None)
    with raises(RuntimeError, "cannot reuse already awaited __anext__()/asend()"):
        step.throw(KeyError)
    assert step.close() is None
    closing = stream.aclose()
    with raises(RuntimeError, "can't send non-None value to a just-started coroutine"):
        closing.send(1)
    with raises(ValueError, "1"):
        closing.throw(ValueError(1))
    with raises(RuntimeError, "cannot reuse already awaited aclose()/athrow()"):
        closing.send(None)
    assert warnings_from(lambda: numbers([]).asend(None)) == [
        ("RuntimeWarning", "coroutine method 'asend' of 'numbers' was never awaited")
    ]
    assert anext(numbers([])).close() is None


def test_an_asynchronous_generator_may_not_yield_as_it_closes():
    async def stubborn():
        try:
            yield
        finally:
            yield

    stream = stubborn()
    run(anext(stream))
    with raises(RuntimeError, "async generator ignored GeneratorExit"):
        run(stream.aclose())


def test_hooks_hear_of_an_asynchronous_generator():
    log, previous = [], sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(lambda stream: log.append("first"), lambda stream: run(stream.aclose()))
    try:
        run(anext(numbers(log)))
    finally:
        sys.set_asyncgen_hooks(*previous)
    assert log == ["first", "closed"]


def test_anext_with_a_default():
    stream = numbers([])
    assert [run(anext(stream, "end")) for _ in range(3)] == [1, 2, "end"]
    step = anext(numbers([]), "end")
    assert next(step) == "paused"
    with raises(StopIteration, "caught"):
        step.throw(KeyError)
    assert anext(numbers([]), "end").close() is None
    with raises(TypeError, "'int' object is not an async iterator"):
        anext(1)
    with raises(TypeError, "'int' object is not an async iterable"):
        aiter(1)


def test_asynchronous_statements_check_their_protocols():
    async def loop(source):
        return [item async for item in source]

    async def within(manager):
        async with manager:
            pass

    def made(**methods):
        return type("Odd", (), {f"__{name}__": method for name, method in methods.items()})()

    assert run(loop(numbers([]))) == [1, 2]
    with raises(TypeError, "'async for' requires an object with __aiter__ method, got int"):
        run(loop(1))
    with raises(TypeError, "'async for' received an object from __aiter__ that does not implement"):
        run(loop(made(aiter=lambda self: 1)))
    with raises(TypeError, "'async for' received an invalid object from __anext__: int"):
        run(loop(made(aiter=lambda self: self, anext=lambda self: 1)))
    with raises(TypeError, "'int' object does not support the asynchronous context manager protocol"):
        run(within(1))
    with raises(TypeError, "Odd' object does not support the asynchronous context manager protocol"):
        run(within(made(enter=run, exit=run)))
    with raises(TypeError, "Odd' object does not support the asynchronous context manager protocol"):
        run(within(made(aexit=id)))
    with raises(TypeError, "'async with' received an object from __aenter__ that does not implement"):
        run(within(made(aenter=lambda self: 1, aexit=id)))
    with raises(TypeError, "'async with' received an object from __aexit__ that does not implement"):
        run(within(made(aenter=lambda self: pause(), aexit=lambda *args: 1)))
