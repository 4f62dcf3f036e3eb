"""How a program ends: threads, exit callbacks, finalisers and errors that nothing catches."""

import signal
import subprocess
import sys

from programs import folder_of, output_of, run


def test_threads_then_exit_callbacks_then_finalisers():
    source = """
import atexit, threading, time
class Last:
    def __del__(self): print("finaliser", marker)
marker, last = "sees globals", Last()
atexit.register(print, "exit callback")
threading.Thread(target=lambda: (threading.main_thread().join(), print("thread"))).start()
threading.Thread(target=time.sleep, args=[1e6], daemon=True).start()
"""
    assert output_of("-c", source) == "thread\nexit callback\nfinaliser sees globals"


def test_a_file_that_is_left_open_is_flushed():
    with folder_of() as folder:
        output_of("-c", "import os; os.kept = open('out', 'w'); os.kept.write('all of it')", cwd=folder)
        assert (folder / "out").read_text() == "all of it"


def test_a_broken_excepthook_shows_both_errors():
    errors = run("-c", "import sys; sys.excepthook = lambda *_: 1 / 0; raise KeyError(7)").stderr
    marks = ["Error in sys.excepthook:", "ZeroDivisionError", "Original exception was:", "KeyError: 7"]
    assert sorted(marks, key=errors.index) == marks


def test_an_error_is_shown_even_without_the_traceback_module():
    source = "import sys; sys.modules['traceback'] = None\ntry: 1 / 0\nexcept Exception as e: raise KeyError(7) from e"
    errors = run("-c", source).stderr
    assert "division by zero\n\nThe above exception was the direct cause" in errors
    assert errors.endswith("KeyError: 7\n")


def test_an_uncaught_interrupt_ends_the_process_by_its_signal():
    source = "import signal as s; s.signal(s.SIGINT, s.default_int_handler); s.raise_signal(s.SIGINT)"
    assert run("-c", source).returncode == -signal.SIGINT


def test_a_closed_pipe_is_an_error_and_not_a_signal():
    command = [sys.executable, "-c", "while True: print('y' * 100)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"BrokenPipeError" in process.stderr.read()
    assert process.returncode > 0


def test_a_thread_that_forks_becomes_the_childs_main_thread():
    source = """
import os, threading
def fork():
    if child := os.fork():
        print(os.waitpid(child, 0)[1])
    else:
        print(threading.current_thread() is threading.main_thread(), flush=True)
threading.Thread(target=fork).start()
"""
    assert output_of("-W", "ignore", "-c", source) == "True\n0"


def test_an_import_in_a_last_finaliser_raises_import_error():
    source = "class Late:\n    def __del__(self): import colorsys\nlate = Late()"
    assert run("-c", source).stderr.endswith(
        "ImportError: sys.meta_path is None, Python is likely shutting down\n"
    )


def test_the_callback_of_a_weak_reference_runs_at_exit():
    assert "dead" in output_of("-c", "import weakref; kept = set(); watch = weakref.ref(kept, print)")


def test_what_the_library_still_holds_is_finalised_while_the_library_works():
    source = """
import asyncio, socket
loop = asyncio.new_event_loop()
asyncio.set_event_loop(loop)
loop.add_reader(socket.socket(), bool)
loop.run_until_complete(asyncio.sleep(0))
"""
    assert run("-c", source).stderr == ""


def test_a_socket_that_outlives_its_module_closes_quietly():
    source = """
import codecs, socket
class Holder:
    listener = socket.socket()
codecs.register(lambda name, held=Holder: None)
socket.holder = type('Cycle', (), {'listener': socket.socket()})
"""
    assert run("-c", source).stderr == ""


def test_a_finaliser_that_finds_the_library_emptied_fails_quietly():
    source = """
import codecs, json
class Late:
    def __del__(self, dumps=json.dumps):
        dumps([])
json.late = type("Cycle", (), {"late": Late()})
codecs.register(lambda name, held=json: None)
"""
    assert run("-c", source).stderr == ""


def test_a_fork_waits_for_the_import_lock():
    source = """
import _imp, os, threading, time
def hold():
    _imp.acquire_lock()
    is_held.set()
    time.sleep(0.05)
    _imp.release_lock()
is_held = threading.Event()
threading.Thread(target=hold).start()
is_held.wait()
if not os.fork():
    os._exit(_imp.lock_held())
print(os.wait()[1], _imp.lock_held())
"""
    assert run("-c", source).stdout == "0 False\n"
