"""memoryview, array, struct and mmap."""

import mmap
import pickle
import struct
import tempfile
from array import array

from harness import raises


def test_a_view_slices_and_writes_through():
    data = bytearray(b"abcdef")
    view = memoryview(data)
    view[::2] = view[3:]
    assert data == b"dbedff"
    assert view[::-2].tobytes() == b"fdb"
    assert (view.count(ord("f")), view.index(ord("d"), 1)) == (2, 3)


def test_a_cast_view_has_a_shape():
    grid = memoryview(array("h", range(6))).cast("B").cast("h", [2, 3])
    assert (grid.tolist(), grid[1, 2], grid.strides) == ([[0, 1, 2], [3, 4, 5]], 5, (6, 2))
    assert list(array("h", grid.tobytes("F"))) == [0, 3, 1, 4, 2, 5]
    with raises(TypeError, "two non-byte formats"):
        grid.cast("i")


def test_an_exporter_cannot_resize_until_its_last_view_goes():
    data = array("b", [1, 2])
    view = memoryview(data)
    part = view[1:]
    view.release()
    with raises(BufferError):
        data.append(3)
    part.release()
    data.append(3)
    with raises(ValueError, "released memoryview"):
        part.tolist()


def test_an_index_that_releases_the_view_is_caught():
    view = memoryview(bytearray(4))

    class Releases:
        def __index__(self):
            view.release()
            return 0

    with raises(ValueError, "released memoryview"):
        view[0] = Releases()


def test_views_compare_by_value():
    assert memoryview(array("i", [1, 2])) == array("d", [1, 2])
    assert memoryview(array("d", [float("nan")])) != array("d", [float("nan")])
    assert hash(memoryview(b"abcd")[::2]) == hash(b"ac")


def test_array_slices_act_like_list_slices():
    for part in (slice(1, 5), slice(None, None, 2), slice(7, 0, -3), slice(5, 2)):
        items, model = array("q", range(9)), list(range(9))
        assert items[part].tolist() == model[part]
        del items[part], model[part]
        assert items.tolist() == model


def test_arrays_check_the_range_of_items():
    for code in "bBhHiIlLqQ":
        bits = 8 * array(code).itemsize
        low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if code.islower() else (0, 2**bits - 1)
        assert list(array(code, [low, high])) == [low, high]
        for outside in (low - 1, high + 1):
            with raises(OverflowError):
                array(code, [outside])


def test_arrays_pickle_in_every_protocol():
    for items in (array("w", "añ😀"), array("f", [1.5]), array("H", [7]) * 3):
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            assert pickle.loads(pickle.dumps(items, protocol)) == items


def test_struct_orders_and_aligns():
    assert struct.pack(">hI?3s", -2, 1, 5, b"abcd") == b"\xff\xfe\0\0\0\1\1abc"
    assert (struct.calcsize("bq"), struct.calcsize("=bq"), struct.calcsize("b0i")) == (16, 9, 4)
    assert list(struct.iter_unpack("<H2p", b"\1\0\1a\2\0\0b")) == [(1, b"a"), (2, b"")]
    assert struct.unpack(">FD", struct.pack(">FD", 1 + 2j, 3)) == (1 + 2j, 3 + 0j)


def test_every_half_float_round_trips():
    for bits in range(0, 0x7C01, 7):
        raw = bits.to_bytes(2, "little")
        assert struct.pack("<e", *struct.unpack("<e", raw)) == raw
    with raises(OverflowError, "too large to pack with e format"):
        struct.pack("e", 65520.0)


def test_struct_reports_what_does_not_fit():
    with raises(struct.error, "'H' format requires 0 <= number <= 65535"):
        struct.pack("<H", -1)
    with raises(struct.error, "at least 6 bytes for unpacking 4 bytes at offset 2"):
        struct.unpack_from("i", b"12345", 2)
    with raises(struct.error, "total struct size too long"):
        struct.calcsize(f"{2**62}i")


def test_a_map_shares_its_file():
    with tempfile.TemporaryFile() as file:
        file.write(b"one\ntwo\n")
        file.flush()
        with mmap.mmap(file.fileno(), 0) as mapped:
            assert (mapped.readline(), mapped.find(b"o"), mapped[::4]) == (b"one\n", 6, b"ot")
            mapped[:3] = b"ONE"
            mapped.resize(5)
        file.seek(0)
        assert file.read() == b"ONE\nt"


def test_a_map_guards_its_memory():
    mapped = mmap.mmap(-1, 10, access=mmap.ACCESS_READ)
    with raises(TypeError, "readonly"):
        mapped[0] = 1
    with memoryview(mapped), raises(BufferError):
        mapped.close()
    mapped.close()
    with raises(ValueError, "closed"):
        mapped.read()
