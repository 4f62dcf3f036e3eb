"""Threads take turns, and signals reach the main one wherever it is."""

import os
import re
import signal
import socket
import threading
import time
import weakref
from contextlib import contextmanager

from harness import raises


def run_all(*targets):
    threads = [threading.Thread(target=target) for target in targets]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@contextmanager
def alarms(handler):
    previous = signal.signal(signal.SIGALRM, handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.002)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_a_busy_thread_lets_others_run():
    turns = []

    def player(parity):
        for _ in range(3):
            while len(turns) % 2 != parity:
                pass
            turns.append(parity)

    run_all(lambda: player(0), lambda: player(1))
    assert turns == [0, 1] * 3


def test_a_lock_excludes():
    lock, total = threading.Lock(), [0]

    def add():
        for _ in range(50):
            with lock:
                seen = total[0]
                time.sleep(0)
                total[0] = seen + 1

    run_all(add, add, add)
    assert total == [150]
    assert lock.acquire()
    assert not lock.acquire(timeout=0.001)


def test_what_is_local_to_a_thread_dies_with_it():
    local, references = threading.local(), []

    def store():
        local.value = threading.Event()
        references.append(weakref.ref(local.value))

    run_all(store)
    assert references[0]() is None
    assert not hasattr(local, "value")


def test_a_handler_interrupts_loops_and_waits():
    def spin():
        while True:
            pass

    def interrupt(number, frame):
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise TimeoutError

    lock = threading.Lock()
    lock.acquire()
    for wait in spin, lock.acquire, lambda: time.sleep(1e6), lambda: re.match(r"(a+)+\1$", "a" * 99 + "b"):
        with raises(TimeoutError), alarms(interrupt):
            wait()


def test_an_interrupted_read_goes_on():
    reader, writer = os.pipe()
    calls = []

    def write_at_third_call(number, frame):
        calls.append(number)
        if len(calls) == 3:
            os.write(writer, b"line\n")

    with open(reader) as file, alarms(write_at_third_call):
        assert file.readline() == "line\n"
    os.close(writer)


def test_an_interrupted_write_loses_and_repeats_nothing():
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    data, received = bytes(range(251)) * 1000, bytearray()

    def drain(*_):
        try:
            while piece := os.read(reader, 1 << 16):
                received.extend(piece)
        except BlockingIOError:
            pass

    def drain_once(*_):
        if is_draining.acquire(blocking=False):
            drain()
            is_draining.release()

    is_draining = threading.Lock()
    with alarms(drain_once), open(writer, "wb") as file:
        file.write(data)
    drain()
    os.close(reader)
    assert received == data


def test_a_signal_that_cuts_a_write_short_raises_from_that_write():
    def interrupt(number, frame):
        raise TimeoutError

    previous = signal.signal(signal.SIGALRM, interrupt)
    data = bytes(10_000_000)
    for write in lambda end: os.write(end.fileno(), data), lambda end: end.send(data):
        near, far = socket.socketpair()
        with near, far:
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                outcome = write(near)
            except TimeoutError:
                outcome = "raised"
        assert outcome == "raised"
    signal.signal(signal.SIGALRM, previous)
