"""What programs can learn about built-ins, modules and memory."""

import copy
import dis
import hashlib
import inspect
import itertools
import os
import pickle
import platform
import sys
import tracemalloc
from datetime import datetime

from harness import raises


def test_signatures_show_the_defaults_that_native_code_leaves_empty():
    expected = {
        str.encode: "(self, /, encoding='utf-8', errors='strict')",
        bytes.center: "(self, width, fillchar=b' ', /)",
        tuple.index: f"(self, value, start=0, stop={sys.maxsize}, /)",
        input: "(prompt='', /)",
        hashlib.md5: "(data=b'', *, usedforsecurity=True, string=None)",
    }
    assert {each: str(inspect.signature(each)) for each in expected} == expected


def test_constructors_that_take_no_keywords_show_none():
    for kind in list, tuple, frozenset, filter, reversed, itertools.cycle, itertools.starmap:
        assert "**" not in str(inspect.signature(kind))
        with raises(TypeError, f"{kind.__name__}() takes no keyword arguments"):
            kind(option=1)


def test_a_subclass_may_take_keywords_in_init_alone():
    class Tagged(tuple):
        def __init__(self, items, tag):
            self.tag = tag

    assert Tagged("ab", tag=1) == ("a", "b")


def test_attributes_of_built_ins_have_docstrings():
    assert all(each.__doc__ for each in (int.real, complex.imag, OSError.errno, super.__self__))


def test_a_blank_last_line_is_no_part_of_a_docstrings_margin():
    code = compile('"""Title\n\n    """', "", "exec")
    assert code.co_consts[0] == "Title\n\n    "
    assert compile('"""Title\n    body\n  """', "", "exec").co_consts[0] == "Title\nbody\n"


def test_a_module_cannot_be_copied_or_pickled():
    for action in copy.copy, copy.deepcopy, pickle.dumps:
        with raises(TypeError, "cannot pickle 'module' object"):
            action(os)


def test_every_form_of_the_version_agrees():
    major, minor, micro = sys.version_info[:3]
    assert platform.python_version() == f"{major}.{minor}.{micro}"
    assert sys.hexversion >> 8 == major << 16 | minor << 8 | micro


def test_allocated_blocks_rise_and_fall():
    before = sys.getallocatedblocks()
    objects = [object() for _ in range(5000)]
    assert 4900 < sys.getallocatedblocks() - before < 5500
    del objects
    assert sys.getallocatedblocks() - before < 500


def test_tracemalloc_follows_the_size_and_the_peak():
    tracemalloc.start()
    try:
        kept = bytes(1_000_000)
        bytes(len(kept) * 3)
        size, peak = tracemalloc.get_traced_memory()
        assert 950_000 < size < 1_200_000 and 3_900_000 < peak < 4_400_000
        assert sum(each.size for each in tracemalloc.take_snapshot().statistics("filename")) > 950_000
        tracemalloc.reset_peak()
        assert tracemalloc.get_traced_memory()[1] < 1_300_000
    finally:
        tracemalloc.stop()
    assert tracemalloc.get_traced_memory() == (0, 0) and not tracemalloc.is_tracing()


def test_newer_messages_give_a_class_its_full_name():
    odd = type("Odd", (), {"__module__": "shapes", "__qualname__": "Outer.Odd"})()
    for action in complex, bytes.fromhex, datetime.fromtimestamp, t"".__add__:
        with raises(TypeError, "shapes.Outer.Odd"):
            action(odd)


def test_subscripts_and_membership_of_containers_are_built_in_methods():
    assert all(map(inspect.isbuiltin, ({}.__getitem__, {}.__contains__, [].__getitem__, {1}.__contains__)))

    class Defaulting(dict):
        __getitem__ = dict.__getitem__
        __contains__ = dict.get

        def __missing__(self, key):
            return key * 2

    table = Defaulting(zero=0, one=1)
    assert (table["a"], table.__getitem__("b"), "zero" in table, "one" in table) == ("aa", "bb", False, True)


def test_a_listing_ends_the_line_of_a_global_with_its_name():
    listing = dis.Bytecode(lambda: os).dis().splitlines()
    assert [line.split()[-1] for line in listing if "LOAD_GLOBAL" in line] == ["(os)"]


def test_a_class_may_state_its_signature_in_its_docstring():
    documented = type("Pair", (), {"__doc__": "Pair(left, right=0)\n--\n\nTwo things."})
    assert documented.__text_signature__ == "(left, right=0)"
    assert type("Other", (), {"__doc__": documented.__doc__}).__text_signature__ is None
