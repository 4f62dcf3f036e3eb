"""The part of faults.c that is Python."""

import sys

from harness import load

__all__ = ["find_tests", "stems_from_memory"]

swallowed = []
sys.unraisablehook = lambda details: swallowed.append(details.exc_type)


def find_tests(selection):
    path, _, chosen = selection.partition(":")
    tests = vars(load(path))
    return [tests[chosen]] if chosen else [test for name, test in tests.items() if name.startswith("test_")]


def stems_from_memory(error):
    if isinstance(error, SystemError):
        return False
    if isinstance(error, (MemoryError, AssertionError)) or MemoryError in swallowed:
        return True
    sources = [error.__cause__, error.__context__, *getattr(error, "exceptions", ())]
    return any(source is not None and stems_from_memory(source) for source in sources)
