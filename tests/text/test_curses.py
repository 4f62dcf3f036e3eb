import os
import subprocess
import sys

PROGRAM = """
import curses, curses.panel, io, sys

def draw(screen):
    window = curses.newwin(3, 10, 1, 2)
    window.box()
    window.addstr(1, 1, "hello", curses.A_BOLD)
    window.insch(1, 1, ">")
    curses.init_pair(1, curses.COLOR_RED, curses.COLOR_BLUE)
    saved = io.BytesIO()
    window.putwin(saved)
    saved.seek(0)
    lower, upper = curses.panel.new_panel(window), curses.panel.new_panel(window.derwin(1, 1))
    curses.ungetch("q")
    return [
        curses.getwin(saved).instr(1, 1, 6),
        window.inch(1, 2) == ord("h") | curses.A_BOLD,
        window.getbegyx(),
        curses.pair_content(1),
        lower.above() is upper,
        screen.getkey(),
        curses.tparm(curses.tigetstr("cup"), 5, 3),
    ]

print(curses.wrapper(draw), file=sys.stderr)
"""


def test_windows_panels_and_keys_work_on_a_terminal():
    controller, terminal = os.openpty()
    try:
        run = subprocess.run(
            [sys.executable, "-c", PROGRAM],
            stdin=terminal,
            stdout=terminal,
            stderr=subprocess.PIPE,
            env=os.environ | {"TERM": "xterm"},
            text=True,
            check=False,
        )
    finally:
        os.close(controller)
        os.close(terminal)
    assert run.stderr == "[b'>hello', True, (1, 2), (1, 4), True, 'q', b'\\x1b[6;4H']\n"
