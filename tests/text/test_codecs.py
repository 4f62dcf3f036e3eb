import codecs
import io

from harness import raises

SAMPLES = {
    "utf-8": ("é中\U0001f600", b"\xc3\xa9\xe4\xb8\xad\xf0\x9f\x98\x80"),
    "utf-16": ("a\U0001f600", b"\xff\xfea\0=\xd8\0\xde"),
    "utf-32-be": ("a中", b"\0\0\0a\0\0N-"),
    "utf-7": ("a+中-", b"a+-+Ti0--"),
    "latin-1": ("é" + "a" * 20 + "ÿÿ", b"\xe9" + b"a" * 20 + b"\xff\xff"),
    "cp1252": ("€a", b"\x80a"),
    "unicode_escape": ("\n\\é中", b"\\n\\\\\\xe9\\u4e2d"),
    "raw_unicode_escape": ("é中", b"\xe9\\u4e2d"),
    "gbk": ("a中文", b"a\xd6\xd0\xce\xc4"),
    "gb18030": ("\x80\U00010000", b"\x810\x810\x900\x810"),
    "hz": ("~中a", b"~~~{VP~}a"),
    "big5hkscs": ("Ê\u0304Ê", b"\x88b\x88f"),
    "shift_jis": ("あｱ", b"\x82\xa0\xb1"),
    "euc_jp": ("丂あ", b"\x8f\xb0\xa1\xa4\xa2"),
    "euc_jis_2004": ("か\u309aか", b"\xa4\xf7\xa4\xab"),
    "euc_kr": ("한똠", b"\xc7\xd1\xa4\xd4\xa4\xa8\xa4\xc7\xa4\xb1"),
    "iso2022_jp": ("aあ¥", b'a\x1b$B$"\x1b(J\\\x1b(B'),
    "iso2022_kr": ("한a", b"\x1b$)C\x0eGQ\x0fa"),
}


def test_each_encoding_converts_both_ways():
    for encoding, (text, data) in SAMPLES.items():
        assert (encoding, text.encode(encoding), data.decode(encoding)) == (encoding, data, text)


def test_decoding_a_byte_at_a_time_gives_the_same_text():
    for encoding, (text, data) in SAMPLES.items():
        assert "".join(codecs.iterdecode((bytes([byte]) for byte in data), encoding)) == text


def test_an_encoder_waits_for_a_combining_mark():
    encoder = codecs.getincrementalencoder("euc_jis_2004")()
    assert encoder.encode("か") == b""
    other = codecs.getincrementalencoder("euc_jis_2004")()
    other.setstate(encoder.getstate())
    assert (encoder.encode("\u309a"), other.encode("", True)) == (b"\xa4\xf7", b"\xa4\xab")


def test_streams_keep_their_shift_state():
    stream = io.BytesIO()
    codecs.getwriter("iso2022_jp")(stream).writelines(["あ", "い\n"])
    assert stream.getvalue() == b'\x1b$B$"$$\x1b(B\n'
    stream.seek(0)
    assert codecs.getreader("iso2022_jp")(stream).read(1) == "あ"


def test_handlers_replace_what_cannot_be_encoded():
    expected = {
        "ignore": b"a",
        "replace": b"a??",
        "backslashreplace": b"a\\xe9\\u20ac",
        "xmlcharrefreplace": b"a&#233;&#8364;",
        "namereplace": b"a\\N{LATIN SMALL LETTER E WITH ACUTE}\\N{EURO SIGN}",
    }
    assert {errors: "aé€".encode("ascii", errors) for errors in expected} == expected


def test_surrogates_can_carry_any_bytes():
    data = bytes(range(256)) + b"\xed\xa0\x80\xe4\xb8"
    assert data.decode("utf-8", "surrogateescape").encode("utf-8", "surrogateescape") == data
    for encoding in ("utf-8", "utf-16-be", "utf-32"):
        assert "\udc00a".encode(encoding, "surrogatepass").decode(encoding, "surrogatepass") == "\udc00a"


def test_errors_say_where_they_are():
    with raises(UnicodeEncodeError) as caught:
        "éa中文b".encode("latin-1")
    assert (caught.value.start, caught.value.end) == (2, 4)
    with raises(UnicodeDecodeError, "position 1-2: invalid continuation byte"):
        b"a\xe4\xb8a".decode()


def test_a_handler_chooses_where_to_go_on():
    codecs.register_error("skip-to-last", lambda error: ("<>", -1))
    codecs.register_error("skip-too-far", lambda error: ("", 99))
    assert b"a\xffbcd".decode("utf-8", "skip-to-last") == "a<>d"
    assert "a中bcd".encode("cp437", "skip-to-last") == b"a<>d"
    with raises(IndexError, "position 99 from error handler out of bounds"):
        b"\xff".decode("ascii", "skip-too-far")


def test_only_text_encodings_serve_str():
    assert codecs.encode(b"a", "hex") == b"61"
    with raises(LookupError, "'hex' is not a text encoding"):
        "a".encode("hex")
    with raises(LookupError, "unknown encoding: nothing"):
        b"a".decode("nothing")


def test_a_position_beyond_any_size_is_out_of_bounds():
    codecs.register_error("skip-beyond-all", lambda error: ("", 2**70))
    with raises(IndexError):
        b"\xff\xff".decode("gbk", "skip-beyond-all")


def test_a_handler_for_encoding_refuses_to_decode():
    with raises(TypeError, "don't know how to handle UnicodeDecodeError"):
        b"\xff".decode("utf-8", "namereplace")


def test_decoding_goes_on_after_the_first_byte_of_an_unassigned_code():
    assert b"\x849\x849\xc1\xc4".decode("gb18030", "replace") == "\ufffd9\ufffd9聊"


def test_utf8_faults_are_found_at_every_offset():
    for fault in (
        b"\xe0\x80\x80",
        b"\xed\xa0\x80",
        b"\xf4\x90\x80\x80",
        b"\xf0\x9f\x98",
        b"\xc1\x80",
        b"\x80",
        b"\xe4\xb8",
    ):
        for offset in range(50):
            start = "中".encode() * 12 + b"a" * offset
            with raises(UnicodeDecodeError) as caught:
                (start + fault + "é中".encode() * 12).decode()
            assert caught.value.start == len(start)


def test_latin1_and_utf16_agree_with_a_character_at_a_time_around_every_block_edge():
    def units(c):
        code = ord(c)
        pair = [0xD800 + (code - 0x10000 >> 10), 0xDC00 + code % 0x400]
        return b"".join(unit.to_bytes(2, "little") for unit in (pair if code > 0xFFFF else [code]))

    for filler in ["a", "\0", "\x7f\x80", "\xbf\xc0\xff", "a\u07ff\u0800", "\uffff\ud7ff"]:
        for size in [*range(70), 127, 128, 129, 300]:
            for odd in ["", "\xe9", "\u0100", "\U0001f600", "\U00010000\U0010ffff"]:
                text = (filler * size)[:size] + odd + (filler * 40)[: size % 41]
                wide = b"".join(map(units, text))
                assert text.encode("utf-16-le") == wide and text.encode("utf-16") == b"\xff\xfe" + wide
                assert wide.decode("utf-16-le") == text
                narrow = bytes(ord(c) if c <= "\xff" else 63 for c in text)
                assert text.encode("latin-1", "replace") == narrow
                assert narrow.decode("latin-1") == "".join(map(chr, narrow))
    assert (b"a\0" * 50 + b"\0\xdc" + b"b\0" * 50).decode(
        "utf-16-le", "replace"
    ) == "a" * 50 + "\ufffd" + "b" * 50


def test_what_is_beyond_ascii_is_replaced_run_by_run():
    text = "é文a\U0001f600\udc80b"
    assert text.encode("ascii", "replace") == b"??a??b" and text.encode("ascii", "ignore") == b"ab"
    assert text.encode("ascii", "backslashreplace") == rb"\xe9\u6587a\U0001f600\udc80b"
    assert "aé".encode("ascii", "xmlcharrefreplace") == b"a&#233;"
    assert text[:4].encode("utf-32") == b"".join(ord(c).to_bytes(4, "little") for c in "\ufeff" + text[:4])
