import unicodedata

from harness import raises


def test_names_go_both_ways():
    for character, name in [
        ("€", "EURO SIGN"),
        ("한", "HANGUL SYLLABLE HAN"),
        ("中", "CJK UNIFIED IDEOGRAPH-4E2D"),
    ]:
        assert (unicodedata.name(character), unicodedata.lookup(name)) == (name, character)
    assert unicodedata.lookup("KEYCAP DIGIT ONE") == "1\ufe0f\u20e3"
    with raises(ValueError, "no such name"):
        unicodedata.name("\n")


def test_properties():
    assert (unicodedata.decimal("٣"), unicodedata.digit("²"), unicodedata.numeric("½")) == (3, 2, 0.5)
    assert (unicodedata.category("中"), unicodedata.east_asian_width("中"), unicodedata.mirrored("(")) == (
        "Lo",
        "W",
        1,
    )


def test_normal_forms_order_and_join_marks():
    assert unicodedata.normalize("NFC", "s\u0307\u0323") == "\u1e69"
    assert unicodedata.normalize("NFKD", "ﬁ한") == "fi\u1112\u1161\u11ab"
    assert not unicodedata.is_normalized("NFD", "é")


def test_the_old_database_does_not_know_newer_characters():
    assert unicodedata.ucd_3_2_0.category("\U0001f600") == "Cn"
    assert "bücher".encode("idna") == b"xn--bcher-kva"


def test_marks_join_only_the_last_letter_of_a_run_of_ascii():
    assert (
        unicodedata.normalize("NFC", "\u0301abce\u0301x<\u0338e\u0302\u0323") == "\u0301abc\xe9x\u226e\u1ec7"
    )
    assert unicodedata.normalize("NFD", "a" * 40 + "\xe9\u0323b\xe9") == "a" * 40 + "e\u0323\u0301be\u0301"
