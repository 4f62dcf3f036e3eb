import atexit


def test_callbacks_run_latest_first_unless_forgotten():
    calls = []
    atexit.register(calls.append, "first")
    atexit.register(calls.clear)
    atexit.register(lambda *, word: calls.append(word), word="last")
    atexit.unregister(calls.clear)
    atexit._run_exitfuncs()
    assert (calls, atexit._ncallbacks()) == (["last", "first"], 0)
