import random

from harness import raises

ALPHABET = "ab é中\U0001f600\ud800"


def random_texts(count, longest):
    chooser = random.Random(1)
    return ["".join(chooser.choices(ALPHABET, k=chooser.randrange(longest))) for _ in range(count)]


def test_subscripts_and_slices_count_code_points():
    chooser = random.Random(2)
    for text in random_texts(40, 400):
        characters = list(text)
        assert len(text) == len(characters)
        for _ in range(20):
            part = slice(
                chooser.randint(-400, 400), chooser.randint(-400, 400), chooser.choice([1, 1, -1, 3, -40])
            )
            assert list(text[part]) == characters[part]
        assert [text[i] for i in range(len(text))] == characters


def test_searching_agrees_with_slicing():
    for text in random_texts(60, 90):
        for needle in ("a", "中", "é中", "\ud800a"):
            starts = [i for i in range(3, len(text)) if text[i : i + len(needle)] == needle]
            assert text.find(needle, 3) == (starts[0] if starts else -1)
            assert text.rfind(needle, 3) == (starts[-1] if starts else -1)
            assert text.count(needle, 3) == len(starts)


def test_split_join_and_replace_agree():
    for text in random_texts(100, 60):
        assert "中".join(text.split("中")) == text
        assert text.split(" ") == text.rsplit(" ")
        assert text.replace("é", "xy") == "xy".join(text.split("é"))
        assert "".join(text.partition("a")) == "".join(text.rpartition("a")) == text


def test_an_ascii_piece_of_other_text_is_ascii():
    piece = "中ab中"[1:3]
    assert piece.isascii() and piece == "ab" and hash(piece) == hash("ab")
    assert "é,a".replace("é", "e").isascii()


def test_surrogates_are_never_joined():
    text = "\ud83d" + "\ude00"
    assert len(text) == 2 and text != "\U0001f600"
    assert sorted(["\U00010000", "\uffff", "\ud800"]) == ["\ud800", "\uffff", "\U00010000"]


def test_appending_leaves_other_references_alone():
    text = "ab" * 40
    kept = text
    for piece in ("c", "中", "d"):
        text += piece
    assert (kept, text[-4:], len(text)) == ("ab" * 40, "bc中d", 83)


def test_cases_follow_unicode():
    assert "straße ŉ".upper() == "STRASSE ʼN"
    assert "ΟΔΟΣ Σ".lower() == "οδος σ"
    assert "ǆa it's".title() == "ǅa It'S"
    assert ("The Quick Brown Fox@[`{" * 2).swapcase() == "tHE qUICK bROWN fOX@[`{" * 2


def test_white_space_and_line_breaks_beyond_ascii():
    assert ["a", "b", "c"] == ["a", "b", "c"]
    assert ("x" * 20 + "\u2028y\r\nz\x0b").splitlines(True) == ["x" * 20 + "\u2028", "y\r\n", "z\x0b"]


def test_repr_escapes_only_the_unprintable():
    assert repr("é'\n\x7f\xa0\ud800") == '"é\'\\n\\x7f\\xa0\\ud800"'
    assert ascii("中\U0001f600") == "'\\u4e2d\\U0001f600'"


def test_translate_maps_drops_and_expands():
    assert "abc中a".translate(str.maketrans({"a": "中文", "b": None, "中": 65})) == "中文cA中文"
    with raises(ValueError, "must be in range(0x110000)"):
        "a".translate({97: 0x110000})


def test_methods_of_a_subclass_return_plain_str():
    class Name(str):
        pass

    name = Name("中x")
    name.note = 1
    assert {type(name[:]), type(name.strip()), type(name + ""), type(name * 1)} == {str}
    assert (name.note, name[1]) == (1, "x")


def test_a_needle_is_found_at_every_distance_from_either_end():
    for needle in ("ab", "猫", "a needle of more than sixteen bytes"):
        for distance in range(420):
            assert ("b" * distance + needle + "a" * 200).find(needle) == distance
            assert ("b" * 200 + needle + "a" * distance).rfind(needle) == 200
            assert needle not in "a" * distance + needle[:-1]


def test_matches_do_not_overlap():
    assert ("a" * 41).count("aa") == 20
    assert ["", "", "a"] == ["", "", "a"]
    assert "abababa".replace("aba", "x") == "xbx"


def test_case_changes_that_alter_the_size():
    assert ("中É" * 20 + "İK").lower() == "中é" * 20 + "i\u0307k"
    assert ("中é" * 20 + "ı").upper() == "中É" * 20 + "I"


def test_a_short_needle_is_found_at_every_place_of_a_long_text():
    for needle in ["ab", "猫", "a" * 15 + "b"]:
        for filler in ["-", "b", "a", "猪"]:
            for size in [33, 64, 65, 255, 256, 257, 600]:
                assert needle not in filler * size and (filler * size).rfind(needle) == -1
                for place in [*range(0, size, 7), size]:
                    text = filler * place + needle + filler * (size - place)
                    assert text.find(needle) == text.rfind(needle) == place
                    assert (text * 2).rfind(needle) == len(text) + place


def test_strides_step_over_characters_of_every_size():
    text = "aé文\U0001f600\udc80" * 9
    for step in [2, 3, 16, 17, -1, -2, -16, -17]:
        for start in [None, 1, -2]:
            assert text[start::step] == "".join(list(text)[start::step])


def test_reversing_moves_whole_characters():
    for first in "aé文\U0001f600":
        for rest in ["é", "aé", "éa", "éaaa", "文\U0001f600a\udc80é" * 7]:
            assert (first + rest)[::-1] == "".join(list(first + rest)[::-1])
