import asyncio
import contextvars

from harness import raises


def test_callbacks_run_in_order_unless_removed():
    async def main():
        future, seen = asyncio.Future(), []
        for callback in (seen.append, lambda _: seen.append("kept"), seen.append):
            future.add_done_callback(callback)
        assert future.remove_done_callback(seen.append) == 2
        future.add_done_callback(lambda _: seen.append("last"))
        future.set_result(1)
        with raises(asyncio.InvalidStateError):
            future.set_result(2)
        await asyncio.sleep(0)
        return seen

    assert asyncio.run(main()) == ["kept", "last"]


def test_cancellation_reaches_what_a_task_awaits():
    async def main():
        future = asyncio.Future()

        async def wait():
            await future

        task = asyncio.create_task(wait())
        await asyncio.sleep(0)
        assert future._asyncio_awaited_by == {task}
        assert asyncio.all_tasks() == {task, asyncio.current_task()}
        task.cancel("why")
        with raises(asyncio.CancelledError, "why"):
            await task
        return future.cancelled(), task.cancelling()

    assert asyncio.run(main()) == (True, 1)


def test_an_eager_task_runs_at_once_in_its_own_context():
    variable = contextvars.ContextVar("variable", default=0)

    async def change():
        variable.set(1)
        return asyncio.current_task()

    async def main():
        task = asyncio.create_task(change(), eager_start=True)
        return task.result() is task, variable.get()

    assert asyncio.run(main()) == (True, 0)


def test_an_exception_that_nobody_retrieves_is_reported():
    async def main():
        reports = []
        asyncio.get_running_loop().set_exception_handler(
            lambda _, context: reports.append(context["message"])
        )
        asyncio.Future().set_exception(ValueError)
        return reports

    assert asyncio.run(main()) == ["Future exception was never retrieved"]
