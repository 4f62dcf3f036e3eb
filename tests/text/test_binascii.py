import binascii
import random

from harness import raises

DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


def test_base64_matches_its_definition_at_every_size():
    for size in [*range(50), 1000]:
        data = random.Random(size).randbytes(size)
        bits = "".join(f"{byte:08b}" for byte in data)
        text = "".join(DIGITS[int(bits[i : i + 6].ljust(6, "0"), 2)] for i in range(0, len(bits), 6))
        text += "=" * (-len(text) % 4)
        assert binascii.b2a_base64(data, newline=False) == text.encode()
        assert binascii.a2b_base64(text, strict_mode=True) == data
        assert binascii.a2b_base64(text[:21] + "\n" + text[21:]) == data


def test_strict_base64_names_the_fault():
    for text, message in [
        ("=AA", "Leading padding"),
        ("AA==A", "Excess data"),
        ("A A", "Only base64"),
        ("AAA", "padding"),
    ]:
        with raises(binascii.Error, message):
            binascii.a2b_base64(text, strict_mode=True)


def test_checksums_have_their_published_check_values():
    assert binascii.crc32(b"123456789") == 0xCBF43926
    assert binascii.crc_hqx(b"123456789", 0) == 0x31C3
    assert binascii.crc32(b"The quick brown fox jumps over the lazy dog") == 0x414FA339


def test_uuencoding_round_trips():
    assert binascii.b2a_uu(b"Cat\0", backtick=True) == b"$0V%T````\n"
    assert binascii.a2b_uu("$0V%T") == b"Cat\0"


def test_quoted_printable_keeps_lines_short_and_ends_visible():
    data = b"x" * 80 + b"\xe9 \n"
    assert binascii.b2a_qp(data) == b"x" * 75 + b"=\nxxxxx=E9=20\n"
    assert binascii.a2b_qp(binascii.b2a_qp(data)) == data
