"""Compressing and hashing let other threads run, and an object that threads share stays sound."""

import _md5
import bz2
import hashlib
import hmac
import lzma
import random
import sys
import threading
import zlib
from compression import zstd

NOISE = random.Random(1).randbytes(100_000)
COMPRESSORS = [
    (zlib.compressobj, zlib.decompress),
    (bz2.BZ2Compressor, bz2.decompress),
    (lambda: lzma.LZMACompressor(preset=0), lzma.decompress),
    (zstd.ZstdCompressor, zstd.decompress),
]
HASHES = [hashlib.sha256, hashlib.blake2b, _md5.md5, lambda data=b"": hmac.new(b"key", data, "sha1")]


def lets_others_run(work):
    """Whether a waiting thread gets a turn during `work`, when no thread is made to give way."""
    go, has_run = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and has_run.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        return any(work() is not None and has_run.is_set() for _ in range(20_000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def in_four_threads(work):
    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def test_other_threads_run_during_compression():
    assert not lets_others_run(lambda: len(NOISE))
    for module in zlib, bz2, lzma, zstd:
        squeezed = module.compress(NOISE)
        assert lets_others_run(lambda: module.compress(NOISE))
        assert lets_others_run(lambda: module.decompress(squeezed))


def test_other_threads_run_during_hashing():
    for function in [*HASHES, zlib.crc32, zlib.adler32]:
        assert lets_others_run(lambda: function(NOISE))


def test_a_shared_compressor_takes_each_piece_whole():
    for make, decompress in COMPRESSORS:
        compressor = make()
        # Text this dull gives next to no output before the end, so the order of the pieces is known.
        pieces = [compressor.compress(b"start")]
        in_four_threads(lambda: pieces.append(compressor.compress(b"ab" * 10_000)))
        assert decompress(b"".join(pieces) + compressor.flush()) == b"start" + b"ab" * 40_000


def test_a_shared_hash_takes_each_piece_whole():
    for make in HASHES:
        shared, seen = make(), set()

        def feed():
            for _ in range(5):
                shared.update(NOISE)
                seen.add(shared.copy().digest())

        in_four_threads(feed)
        assert shared.digest() == make(NOISE * 20).digest()
        assert seen <= {make(NOISE * count).digest() for count in range(1, 21)}


def test_a_copy_of_a_stream_outlives_the_original():
    copy = zlib.decompressobj().copy()
    assert copy.decompress(zlib.compress(NOISE), 10) == NOISE[:10]
