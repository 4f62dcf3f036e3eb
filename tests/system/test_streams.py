"""Seeded walks over the native streams, each compared with the library's pure-Python twin or a plain model."""

import _pyio
import io
import os
import random
import threading

from harness import raises
from programs import folder_of

ALPHABET = "ab \n\r\né€😀"
NEWLINES = [None, "", "\n", "\r", "\r\n"]


def some_text(rng, most):
    return "".join(rng.choices(ALPHABET, k=rng.randrange(most)))


def walk(rng, streams, make_data):
    for _ in range(60):
        name, *arguments = rng.choice([
            ("write", make_data()), ("read", rng.randrange(-1, 12)), ("readline", rng.randrange(-1, 12)),
            ("seek", rng.randrange(30)), ("seek", 0, 2), ("tell",), ("truncate", rng.randrange(5)), ("flush",),
        ])  # fmt: skip
        if name == "truncate":
            arguments = [min(arguments[0], min(stream.seek(0, 2) for stream in streams))]
        first, second = (getattr(stream, name)(*arguments) for stream in streams)
        assert first == second, (name, arguments, first, second)


def test_a_buffered_file_and_bytes_in_memory_agree():
    rng = random.Random(1)
    with folder_of() as folder:
        for size in [2, 3, 7, 64] * 10:
            with open(folder / "file", "w+b", buffering=size) as file:
                memory = io.BytesIO()
                walk(rng, (file, memory), lambda: some_text(rng, 8).encode())
            assert (folder / "file").read_bytes() == memory.getvalue()


def test_text_in_memory_overwrites_by_character():
    rng = random.Random(2)
    stream, model = io.StringIO(), ""
    for _ in range(500):
        place, text = rng.randrange(40), some_text(rng, 6)
        stream.seek(place)
        stream.write(text)
        model = model.ljust(place, "\0")[:place] + text + model[place + len(text) :] if text else model
        assert stream.read(3) == model[place + len(text) :][:3]
        assert stream.getvalue() == model


def text_streams(data, encoding, newline, chunk_size):
    for module in io, _pyio:
        stream = module.TextIOWrapper(io.BytesIO(data), encoding, newline=newline)
        stream._CHUNK_SIZE = chunk_size
        yield stream


def test_lines_do_not_depend_on_where_chunks_end():
    rng = random.Random(3)
    for newline in NEWLINES * 20:
        encoding = rng.choice(["utf-8", "utf-16"])
        native, twin = text_streams(
            some_text(rng, 60).encode(encoding), encoding, newline, rng.randrange(1, 9)
        )
        assert list(native) == list(twin)
        assert native.newlines == getattr(twin, "newlines", None)


def test_every_told_position_can_be_returned_to():
    rng = random.Random(4)
    for newline in NEWLINES * 10:
        encoding = rng.choice(["utf-8", "utf-16", "utf-7"])
        stream, twin = text_streams(
            some_text(rng, 30).encode(encoding), encoding, newline, rng.randrange(1, 20)
        )
        whole = twin.read()
        places = [(stream.tell(), stream.read(1))[0] for _ in whole]
        for index, place in enumerate(places):
            stream.seek(place)
            assert stream.read() == whole[index:]


def test_a_value_from_bytes_in_memory_never_changes():
    stream = io.BytesIO(b"abcd")
    before = stream.getvalue()
    stream.write(b"x")
    with stream.getbuffer() as view:
        middle = stream.getvalue()
        view[1] = ord("y")
        with raises(BufferError):
            stream.write(b"z")
    assert (before, middle, stream.getvalue()) == (b"abcd", b"xbcd", b"xycd")


def test_a_full_pipe_says_how_much_was_taken():
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with open(reader, "rb") as source, open(writer, "wb", buffering=10) as sink:
        assert source.read() is None
        with raises(BlockingIOError) as caught:
            sink.write(bytes(1 << 22))
        received = len(source.read())
        sink.flush()
        assert received + len(source.read() or b"") == caught.value.characters_written


def test_a_failed_write_is_reported_by_close():
    file = open("/dev/full", "w")
    file.write("lost")
    with raises(OSError, "No space left"):
        file.close()
    assert file.closed


def test_threads_lose_no_lines():
    with folder_of() as folder:
        with open(folder / "file", "wb", buffering=16) as file:
            lines = [[b"%d %d\n" % (n, i) for i in range(300)] for n in range(4)]
            threads = [threading.Thread(target=file.writelines, args=(own,)) for own in lines]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        assert sorted((folder / "file").read_bytes().splitlines(True)) == sorted(
            line for own in lines for line in own
        )
