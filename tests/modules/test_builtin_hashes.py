"""The hashes that need no library. The digests were taken from CPython."""

import _blake2
import _md5
import _sha1
import _sha2
import _sha3

from harness import raises

DATA = bytes(range(256)) * 2
FINGERPRINTS = {
    _md5.md5: "25fecb951fbcca8a",
    _sha1.sha1: "7261d91c9ffd63ee",
    _sha2.sha224: "aea0c674dc72b769",
    _sha2.sha256: "df90175783c44235",
    _sha2.sha384: "6e7bbca78761c12c",
    _sha2.sha512: "97248248ab8e9324",
    _sha3.sha3_224: "216ea1c8d88727e7",
    _sha3.sha3_256: "e2ff6c5188d2c620",
    _sha3.sha3_384: "df7b934179fe06aa",
    _sha3.sha3_512: "fdc993d384417e86",
    _blake2.blake2b: "0be5faba1bb71424",
    _blake2.blake2s: "ba4d4ece5f0b8d66",
}


def fingerprint(new):
    """One digest over those of every length, which covers each way of padding."""
    return new(b"".join(new(DATA[:size]).digest() for size in range(300))).hexdigest()[:16]


def test_digests():
    for new, expected in FINGERPRINTS.items():
        assert fingerprint(new) == expected, new


def test_pieces_and_copies_hash_like_the_whole():
    for new in FINGERPRINTS:
        for cut in (1, 64, 128, 136, 200):
            first = new(DATA[:cut])
            second = first.copy()
            second.update(DATA[cut:])
            assert (first.digest(), second.digest()) == (new(DATA[:cut]).digest(), new(DATA).digest())


def test_shake_gives_any_length():
    assert _sha3.shake_128(DATA).hexdigest(400)[-16:] == "18d0ce38f2a0212e"


def test_blake2_takes_keys_and_trees():
    options = {
        "key": b"k",
        "salt": b"s",
        "person": b"p",
        "fanout": 2,
        "node_offset": 2**40,
        "last_node": True,
    }
    assert [
        new(DATA, digest_size=8, **options).hexdigest() for new in (_blake2.blake2b, _blake2.blake2s)
    ] == ["0d2f1f709a4efb2e", "6aed757a00a81839"]
    with raises(ValueError, "maximum key length is 32 bytes"):
        _blake2.blake2s(key=bytes(33))


def test_text_is_refused():
    with raises(TypeError, "Strings must be encoded before hashing"):
        _md5.md5("text")
