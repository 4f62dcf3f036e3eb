"""ctypes, against the C library."""

import ctypes as c
import errno
import gc
import pickle
import threading

from harness import raises

libc = c.CDLL("libc.so.6", use_errno=True)


class Point(c.Structure):
    _fields_ = [("x", c.c_int), ("y", c.c_double), ("name", c.c_char * 4)]


def test_simple_values_wrap_around():
    assert (c.c_ubyte(257).value, c.c_short(2**15).value, c.c_wchar("é").value) == (1, -(2**15), "é")
    assert (repr(c.c_float(0.5)), c.c_double_complex(1j).value, c.c_char_p().value) == (
        "c_float(0.5)",
        1j,
        None,
    )


def test_structures_are_laid_out_as_in_c():
    point = Point(1, name=b"ab", y=2)
    assert (c.sizeof(Point), Point.y.offset, Point.name.byte_size) == (24, 8, 4)
    assert (point.x, point.y, pickle.loads(pickle.dumps(point)).name) == (1, 2.0, b"ab")
    with raises(AttributeError, "_fields_ is final"):
        Point._fields_ = []


def test_bit_fields_and_byte_order():
    class Header(c.BigEndianStructure):
        _fields_ = [("kind", c.c_int16, 4), ("size", c.c_uint16, 12)]

    header = Header(-1, 0x123)
    assert (bytes(header), header.kind, header.size) == (b"\xf1\x23", -1, 0x123)


def test_arrays_and_pointers_share_memory():
    data = bytearray(8)
    shorts = (c.c_short * 4).from_buffer(data)
    c.cast(shorts, c.POINTER(c.c_short))[1] = 0x101
    assert (data[2:4], shorts[:2], memoryview((c.c_int * 2 * 3)()).shape) == (b"\1\1", [0, 0x101], (3, 2))
    assert c.memoryview_at(shorts, 4) == data[:4]
    with raises(ValueError, "NULL pointer access"):
        c.POINTER(c.c_int)().__getitem__(0)


def test_what_is_pointed_to_is_kept_alive():
    texts = (c.c_char_p * 1)(b"kept" * int("30"))
    pointer = c.pointer(Point(7))
    gc.collect()
    assert (texts._objects, pointer.contents.x) == ({"0": b"kept" * 30}, 7)


def test_calls_convert_arguments_and_results():
    class Quotient(c.Structure):
        _fields_ = [("quot", c.c_long), ("rem", c.c_long)]

    result = c.CFUNCTYPE(Quotient, c.c_long, c.c_long)(("ldiv", libc))(2**40 + 1, 2)
    text = c.create_string_buffer(20)
    libc.snprintf(text, 20, b"%d %.1f %ls", 5, c.c_double(1.5), "w")
    assert (result.quot, result.rem, text.value) == (2**39, 1, b"5 1.5 w")
    assert (libc.close(-1), c.get_errno()) == (-1, errno.EBADF)
    with raises(c.ArgumentError, "argument 1: TypeError"):
        libc.abs(1.5)


def test_output_parameters_are_returned():
    prototype = c.CFUNCTYPE(c.c_long, c.c_char_p, c.POINTER(c.c_char_p), c.c_int)
    assert prototype(("strtol", libc), ((1, "text"), (2,), (1, "base", 10)))(text=b"12 left") == b" left"


def test_c_calls_back():
    numbers = (c.c_int * 4)(3, -1, 2, 0)
    order = c.CFUNCTYPE(c.c_int, c.POINTER(c.c_int), c.POINTER(c.c_int))(lambda a, b: a[0] - b[0])
    libc.qsort(numbers, 4, 4, order)
    assert list(numbers) == [-1, 0, 2, 3]


def test_a_thread_that_c_started_can_call_back():
    idents, thread = [], c.c_ulong()
    body = c.CFUNCTYPE(c.c_void_p, c.c_void_p)(lambda _: idents.append(threading.get_ident()))
    assert libc.pthread_create(c.byref(thread), None, body, None) == libc.pthread_join(thread, None) == 0
    assert idents == [thread.value]


def test_pythonapi_exists_only_where_its_functions_do():
    assert not hasattr(c, "pythonapi") or c.pythonapi.Py_IsInitialized()
