"""zlib, bz2, lzma and zstd."""

import bz2
import gzip
import lzma
import random
import zlib
from compression import zstd

from harness import raises

DATA = b"".join(b"%d bottles " % n for n in range(9000)) + random.Random(0).randbytes(20000)
STREAMS = [
    (zlib, zlib.compressobj, zlib._ZlibDecompressor, zlib.error),
    (bz2, bz2.BZ2Compressor, bz2.BZ2Decompressor, OSError),
    (lzma, lambda: lzma.LZMACompressor(preset=1), lzma.LZMADecompressor, lzma.LZMAError),
    (zstd, zstd.ZstdCompressor, zstd.ZstdDecompressor, zstd.ZstdError),
]


def test_pieces_go_in_and_come_out():
    for module, new_compressor, new_decompressor, _ in STREAMS:
        compressor, decompressor = new_compressor(), new_decompressor()
        packed = (
            b"".join(compressor.compress(DATA[at : at + 5000]) for at in range(0, len(DATA), 5000))
            + compressor.flush()
        )
        assert module.decompress(packed) == DATA
        rest, pieces = packed + b"tail", []
        while not decompressor.eof:
            size = 9000 if decompressor.needs_input else 0
            pieces.append(decompressor.decompress(rest[:size], max_length=777))
            rest = rest[size:]
        assert (b"".join(pieces), max(map(len, pieces)), decompressor.unused_data + rest) == (
            DATA,
            777,
            b"tail",
        )
        with raises(EOFError):
            decompressor.decompress(b"")


def test_bad_data_is_reported():
    for _, _, new_decompressor, error in STREAMS:
        with raises(error):
            new_decompressor().decompress(b"\xfethis is not compressed")
    with raises(zlib.error, "Error -5 while decompressing data: incomplete or truncated stream"):
        zlib.decompress(zlib.compress(DATA)[:-5])


def test_zlib_streams_copy_and_share_a_dictionary():
    compressor = zlib.compressobj(zdict=DATA[:500])
    start = compressor.compress(DATA[:400])
    packed = start + compressor.copy().flush()
    decompressor = zlib.decompressobj(zdict=DATA[:500])
    first = decompressor.decompress(packed, 100)
    assert len(packed) < 30
    assert first + decompressor.decompress(decompressor.unconsumed_tail) == DATA[:400]


def test_checksums_and_gzip():
    assert (zlib.crc32(b"6789", zlib.crc32(b"12345")), zlib.adler32(b"Wikipedia")) == (0xCBF43926, 0x11E60398)
    assert gzip.decompress(gzip.compress(DATA) * 2) == DATA * 2


def test_lzma_filters():
    filters = [{"id": lzma.FILTER_DELTA, "dist": 2}, {"id": lzma.FILTER_LZMA2, "preset": 0}]
    assert (
        lzma.decompress(
            lzma.compress(DATA, lzma.FORMAT_RAW, filters=filters), lzma.FORMAT_RAW, filters=filters
        )
        == DATA
    )
    header = lzma._encode_filter_properties({"id": lzma.FILTER_LZMA1, "lc": 1, "dict_size": 4096})
    assert lzma._decode_filter_properties(lzma.FILTER_LZMA1, header) == {
        "id": lzma.FILTER_LZMA1,
        "lc": 1,
        "lp": 0,
        "pb": 2,
        "dict_size": 4096,
    }
    with raises(ValueError, "Invalid filter specifier for delta filter"):
        lzma.LZMACompressor(filters=[{"id": lzma.FILTER_DELTA, "lc": 1}])


def test_zstd_dictionaries_and_frames():
    samples = [DATA[at : at + 200] for at in range(0, 60000, 200)]
    trained = zstd.train_dict(samples, 2000)
    for usage in (trained, trained.as_digested_dict):
        packed = zstd.compress(samples[7], zstd_dict=usage)
        frame = zstd.get_frame_info(packed)
        assert (frame.decompressed_size, frame.dictionary_id, zstd.get_frame_size(packed)) == (
            200,
            trained.dict_id,
            len(packed),
        )
        assert zstd.decompress(packed, zstd_dict=usage) == samples[7]


def test_zstd_holds_a_frame_to_its_pledge():
    compressor = zstd.ZstdCompressor()
    compressor.set_pledged_input_size(3)
    packed = compressor.compress(b"ab") + compressor.compress(b"c", compressor.FLUSH_FRAME)
    assert zstd.get_frame_info(packed).decompressed_size == 3
    compressor.set_pledged_input_size(1)
    with raises(zstd.ZstdError, "Src size is incorrect"):
        compressor.compress(b"ab")
        compressor.flush()
    with raises(ValueError, "'window_log' received an illegal value 100"):
        zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 100})
