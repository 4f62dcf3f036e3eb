import os
import readline
import subprocess
import sys
from contextlib import suppress

from harness import raises
from programs import folder_of


def history():
    return [readline.get_history_item(1 + i) for i in range(readline.get_current_history_length())]


def answer(program, keys):
    """Runs the program at a terminal, types at its prompt, and returns what it wrote to standard error."""
    ours, theirs = os.openpty()
    command = [sys.executable, "-c", f"import readline, sys\n{program}"]
    environment = os.environ | {"TERM": "dumb", "INPUTRC": os.devnull, "LC_ALL": "C.UTF-8"}
    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE, env=environment
    ) as child:
        os.close(theirs)
        while os.read(ours, 1) != b"?":
            pass
        os.write(ours, keys.encode())
        with suppress(OSError):
            while os.read(ours, 1000):
                pass
        os.close(ours)
        return child.stderr.read().decode().strip()


def test_input_edits_its_line_and_remembers_it():
    program = "print(input('?'), readline.get_history_item(1), file=sys.stderr)"
    assert answer(program, "ld\x01wör\r") == "wörld wörld"


def test_input_completes_words():
    program = """
def complete(word, index):
    return [f"{word}:{readline.get_begidx()}:{readline.get_endidx()}", None][index]
readline.set_completer(complete)
readline.parse_and_bind("tab: complete")
print(input("?"), file=sys.stderr)
"""
    assert answer(program, "é ab\t\r") == "é ab:2:4"


def test_input_ends_at_control_d():
    assert answer("input('?')", "\x04").endswith("EOFError")


def test_the_history_is_edited_and_saved():
    readline.clear_history()
    for line in "a", "b", "c", "d":
        readline.add_history(line)
    readline.remove_history_item(1)
    readline.replace_history_item(2, "é")
    assert history() == ["a", "c", "é"]
    with raises(ValueError, "No history item at position 3"):
        readline.remove_history_item(3)
    with folder_of() as folder:
        readline.set_history_length(2)
        readline.write_history_file(folder / "history")
        readline.clear_history()
        readline.read_history_file(folder / "history")
        with raises(FileNotFoundError):
            readline.read_history_file(folder / "none")
    assert history() == ["c", "é"]
