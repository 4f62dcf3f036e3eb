import json
import random

from harness import raises


def random_value(chooser, depth):
    kind = chooser.randrange(5 if depth else 3)
    if kind == 0:
        return "".join(chooser.choices('abcdefgh"\\\n\x7f中\U0001f600', k=chooser.randrange(40)))
    if kind == 1:
        return chooser.choice([None, True, False, 0, -(10**18), 10**19, chooser.random() * 1e20, -1e-7])
    if kind == 2:
        return chooser.randint(-1000, 1000)
    items = [random_value(chooser, depth - 1) for _ in range(chooser.randrange(5))]
    return items if kind == 3 else {str(chooser.randrange(3000)): item for item in items}


def test_the_native_encoder_agrees_with_the_python_one_and_reads_back():
    chooser = random.Random(4)
    for options in [
        {},
        {"ensure_ascii": False},
        {"indent": 2, "sort_keys": True},
        {"separators": (",", ":")},
    ]:
        for _ in range(100):
            value = random_value(chooser, 3)
            text = json.dumps(value, **options)
            assert text == "".join(json.JSONEncoder(**options).iterencode(value))
            assert json.loads(text) == value


def test_keys_that_look_alike_stay_apart():
    value = {f"same start {i} and same end": i for i in range(10)}
    assert json.loads(json.dumps([value, value])) == [value, value]


def test_errors_count_characters():
    for text, message, position in [
        ('["中" 1]', "Expecting ',' delimiter", 5),
        ('{"中":1,}', "Illegal trailing comma", 6),
        ('["中', "Unterminated string", 1),
        ('"\\u12"', "Invalid \\uXXXX escape", 2),
        ('"\0"', "Invalid control character", 1),
        ("[-]", "Expecting value", 1),
    ]:
        with raises(json.JSONDecodeError, message) as caught:
            json.loads(text)
        assert caught.value.pos == position


def test_hooks_see_the_source():
    found = json.loads(
        '{"a":1.0,"a":[2,NaN]}', object_pairs_hook=list, parse_float=str, parse_int=str, parse_constant=str
    )
    assert found == [("a", "1.0"), ("a", ["2", "NaN"])]


def test_keys_of_other_types_become_strings():
    assert json.dumps({1: 0, 2.5: 0, None: 0, (): 0}, skipkeys=True) == '{"1": 0, "2.5": 0, "null": 0}'


def test_a_failure_notes_the_path_to_it():
    with raises(TypeError, "not JSON serializable") as caught:
        json.dumps({"a": [1, object()]})
    assert caught.value.__notes__ == ["when serializing list item 1", "when serializing dict item 'a'"]


def test_cycles_are_refused_but_sharing_is_not():
    shared = [1]
    assert json.dumps([shared, shared]) == "[[1], [1]]"
    shared.append({"a": shared})
    with raises(ValueError, "Circular reference detected"):
        json.dumps(shared)


def test_objects_that_start_alike_may_go_on_differently():
    usual = '{"a": 1, "b": 2}'
    odd_ones = [
        '{"a": 1}',
        '{"a": 1, "bc": 2}',
        '{"a": 1, "b": 2, "c": 3}',
        '{"a": 1, "a": 2}',
        '{"a": 1, "\\u0062": 3}',
    ]
    for odd in odd_ones:
        found = json.loads("[" + f"{usual}," * 40 + odd + "]")
        assert found[-2:] == [{"a": 1, "b": 2}, dict(json.loads(odd, object_pairs_hook=list))]


def test_a_remembered_key_with_a_quote_does_not_excuse_bad_text():
    json.loads(json.dumps([{"a": 1, 'b"c': 2}] * 40))
    with raises(json.JSONDecodeError):
        json.loads('[{"a": 1, "b"c": 2}]')


def test_an_unterminated_string_at_the_very_start_has_its_quote_before_the_text():
    for text in "a", "é", "":
        with raises(json.JSONDecodeError, "Unterminated string") as caught:
            json.decoder.scanstring(text, 0)
        assert caught.value.pos == -1
