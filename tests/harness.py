"""Runs the `test_` functions of a file, on Ouro or on CPython. Usage: harness.py FILE [TEST...]

It imports nothing but `sys`, so that a fault in the library cannot hide the tests of the language.
"""

import sys


class raises:
    """`with raises(TypeError, "part of the message") as caught:` leaves the exception in `caught.value`."""

    def __init__(self, kind, message=None):
        self.kind = kind
        self.message = message
        self.value = None

    def __enter__(self):
        return self

    def __exit__(self, kind, value, traceback):
        if kind is None:
            raise AssertionError(f"{self.kind} was not raised")
        if not issubclass(kind, self.kind):
            return False
        if self.message is not None and self.message not in str(value):
            raise AssertionError(f"expected {self.message!r} in {str(value)!r}")
        self.value = value
        return True


def load(path):
    """Runs the file as a module, which is in `sys.modules` so that its classes can be pickled."""
    folder, _, file_name = path.rpartition("/")
    sys.path.insert(1, folder or ".")
    return __import__(file_name.removesuffix(".py"))


def passes(name, test):
    try:
        test()
    except (Exception, SystemExit) as error:
        print(f"FAILED {name}", flush=True)
        sys.__excepthook__(type(error), error, error.__traceback__)
        return False
    return True


def main(path, *chosen):
    tests = vars(load(path))
    names = chosen or [name for name in tests if name.startswith("test_")]
    results = [passes(name, tests[name]) for name in names]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
