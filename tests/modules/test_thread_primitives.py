"""_thread and _signal."""

import _thread
import signal
import threading
import weakref

from harness import raises


def in_thread(function):
    results = []
    handle = _thread.start_joinable_thread(lambda: results.append(function()))
    handle.join()
    assert handle.is_done()
    return results[0]


def test_a_lock_excludes_and_any_thread_frees_it():
    lock = _thread.allocate_lock()
    assert (lock.acquire(), lock.acquire(False), lock.acquire(timeout=0.001)) == (True, False, False)
    in_thread(lock.release)
    with raises(RuntimeError, "release unlocked lock"):
        lock.release()
    with raises(ValueError, "can't specify a timeout for a non-blocking call"):
        lock.acquire(False, 1)


def test_a_recursive_lock_belongs_to_its_holder():
    lock = _thread.RLock()
    with lock, lock:
        assert (lock.locked(), lock._recursion_count(), in_thread(lambda: lock.acquire(False))) == (
            True,
            2,
            False,
        )
    assert not lock.locked()


def test_a_condition_hands_over_between_threads():
    condition, turns = threading.Condition(), []

    def play(parity):
        for _ in range(50):
            with condition:
                condition.wait_for(lambda: len(turns) % 2 == parity)
                turns.append(parity)
                condition.notify()

    other = threading.Thread(target=play, args=(1,))
    other.start()
    play(0)
    other.join()
    assert turns == [0, 1] * 50


def test_a_handle_starts_once_and_never_joins_itself():
    handle = _thread._ThreadHandle()
    with raises(RuntimeError, "thread not started"):
        handle.join()
    _thread.start_joinable_thread(int, handle=handle).join()
    with raises(RuntimeError, "thread already started"):
        _thread.start_joinable_thread(int, handle=handle)
    with raises(RuntimeError, "Cannot join current thread"):
        _thread._make_thread_handle(_thread.get_ident()).join()


def test_locals_start_afresh_and_end_with_their_thread():
    class Counter(threading.local):
        def __init__(self, start):
            self.count = start
            self.token = set()

    counter = Counter(5)
    counter.count += 1
    count, token = in_thread(lambda: (counter.count, weakref.ref(counter.token)))
    assert (counter.count, count, token()) == (6, 5, None)


def test_a_handler_runs_before_the_sender_returns():
    seen = []
    old = signal.signal(signal.SIGUSR1, lambda number, frame: seen.append(number))
    try:
        signal.raise_signal(signal.SIGUSR1)
        assert seen == [signal.SIGUSR1]
    finally:
        signal.signal(signal.SIGUSR1, old)


def test_a_blocked_signal_waits_to_be_taken():
    old = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
    try:
        assert signal.sigtimedwait([signal.SIGUSR2], 0) is None
        signal.pthread_kill(_thread.get_ident(), signal.SIGUSR2)
        assert signal.sigpending() == {signal.SIGUSR2}
        assert signal.sigwait([signal.SIGUSR2]) == signal.SIGUSR2
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, old)


def test_only_the_main_thread_sets_handlers():
    def attempt():
        with raises(ValueError, "only works in main thread") as caught:
            signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        return caught.value

    assert isinstance(in_thread(attempt), ValueError)
