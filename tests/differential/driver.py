"""Runs the programs on standard input, which form feeds separate, and prints one line of notes for each."""

import gc
import sys


def run(source: str) -> list[str]:
    notes: list[str] = []
    try:
        exec(source, {"__name__": "program", "note": lambda value: notes.append(ascii(value))})
    except Exception as error:
        notes.append(ascii(error))
    finally:
        sys.setprofile(None)
    return notes.copy()  # Whatever is freed from here on is no part of the program.


# When cycles are collected is up to each runtime.
gc.disable()
for program in sys.stdin.read().split("\f"):
    print("\t".join(run(program)), flush=True)
    gc.collect()
