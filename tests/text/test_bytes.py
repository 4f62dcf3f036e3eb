import pickle
import random

from harness import raises


def test_a_bytearray_changes_as_a_list_does():
    chooser = random.Random(3)
    array, model = bytearray(), []
    for _ in range(600):
        part = slice(chooser.choice([0, chooser.randint(-50, 50)]), chooser.randint(-50, 50))
        data = chooser.randbytes(chooser.randrange(40))
        array[part] = model[part] = data
        if chooser.random() < 0.3:
            stride = slice(chooser.randint(-9, 9), None, chooser.choice([2, -3]))
            del array[stride], model[stride]
        assert list(array) == model


def test_an_exported_bytearray_keeps_its_size():
    array = bytearray(b"abc")
    with memoryview(array):
        for change in (array.clear, array.pop, lambda: array.append(1), lambda: array.resize(9)):
            with raises(BufferError):
                change()
        array[:1] = b"x"
    array.extend(array)
    assert array == b"xbcxbc"


def test_an_argument_that_empties_the_bytearray_is_safe():
    array = bytearray(b"abc" * 100)

    class Emptying:
        def __index__(self):
            array.clear()
            return 5

    with raises(IndexError):
        array[200] = Emptying()


def test_resize_pads_with_zeros():
    array = bytearray(b"abc")
    array.resize(1)
    array.resize(3)
    assert array == b"a\0\0"
    with raises(ValueError, "Can only resize to positive sizes, got -1"):
        array.resize(-1)


def test_hex_round_trips_at_every_size():
    for size in range(40):
        data = random.Random(size).randbytes(size)
        assert data.hex() == "".join(f"{byte:02x}" for byte in data)
        assert bytes.fromhex(data.hex().upper()) == bytes.fromhex(data.hex(" ", 3).encode()) == data
    assert (b"abcde".hex(":", 2), b"abcde".hex(":", -2)) == ("61:6263:6465", "6162:6364:65")
    with raises(ValueError, "at position 19"):
        bytes.fromhex("00" * 9 + "0g" + "00" * 9)


def test_bytes_come_from_many_sources():
    assert bytes(2) + bytes([1, True]) + bytes("é", "utf-8") == b"\0\0\1\1\xc3\xa9"
    assert bytes(memoryview(b"abcdef")[::2]) == b"ace"
    with raises(ValueError, "bytes must be in range(0, 256)"):
        bytes([1, 256])
    with raises(TypeError, "string argument without an encoding"):
        bytearray("a")


def test_only_ascii_has_classes_in_bytes():
    assert b"a\x1cb\x85 c".split() == [b"a\x1cb\x85", b"c"]
    assert b"\xe9a".upper() == b"\xe9A"


def test_join_and_translate():
    assert bytearray(b",").join([b"a", memoryview(b"b"), bytearray(b"c")]) == bytearray(b"a,b,c")
    assert b"abcab".translate(bytes.maketrans(b"a", b"x"), b"c") == b"xbxb"
    with raises(TypeError, "sequence item 1: expected a bytes-like object, str found"):
        b"".join([b"a", "b"])


def test_a_bytearray_pickles_in_every_protocol():
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert pickle.loads(pickle.dumps(bytearray(b"\xff\0"), protocol)) == b"\xff\0"


def test_a_bytearray_fills_as_its_iterator_goes():
    array = bytearray(b"old")
    array.__init__(len(array) for _ in range(3))
    assert array == b"\0\1\2"
