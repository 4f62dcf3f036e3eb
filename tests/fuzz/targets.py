"""What the fuzzer feeds. Each target lets through only the errors that bad input must not cause.

`SEEDS` gives each a few valid inputs to start from.
"""

import _json
import _pickle
import _sre
import ast
import codecs
import csv
import io
import json
import marshal
import re
import struct
import tokenize
import warnings
from contextlib import suppress

warnings.simplefilter("ignore")

ENCODINGS = [
    "utf-8",
    "utf-8-sig",
    "utf-7",
    "utf-16",
    "utf-16-be",
    "utf-32",
    "latin-1",
    "ascii",
    "cp1252",
    "unicode-escape",
    "raw-unicode-escape",
    "shift-jis",
    "euc-jp",
    "euc-kr",
    "gb18030",
    "big5hkscs",
    "iso2022-jp-2",
    "hz",
]
ERROR_HANDLERS = ["strict", "ignore", "replace", "backslashreplace", "surrogateescape", "surrogatepass"]
CODECS = [codecs.lookup(name) for name in ENCODINGS]
VALUES = (0, -(2**70), 1.5, float("nan"), 2j, "é", [1])


def text_of(data):
    return data.decode("utf-8", "surrogateescape")


def fuzz_source(data):
    with suppress(SyntaxError, ValueError, tokenize.TokenError):
        list(tokenize.generate_tokens(io.StringIO(text_of(data), newline="").readline))
    for mode, flags in ("single", 0x4200), ("eval", 0), ("exec", ast.PyCF_TYPE_COMMENTS | 0x1000000):
        with suppress(SyntaxError):
            compile(data, "<fuzz>", mode, flags)
    try:
        code = compile(data, "<fuzz>", "exec")
    except SyntaxError:
        return
    # The verifier accepts whatever the compiler makes.
    marshal.loads(marshal.dumps(code))
    compile(ast.parse(data, optimize=2), "<fuzz>", "exec", optimize=2)


def fuzz_marshal(data):
    with suppress(ValueError, TypeError, EOFError):
        value = marshal.loads(data)
        marshal.dumps(value)
        if isinstance(value, type(fuzz_marshal.__code__)):
            list(value.co_positions())
            with suppress(Exception):
                exec(value, {"__builtins__": {}})


def fuzz_regex(data):
    source, _, subject = text_of(data).partition("\n")
    with suppress(re.error, OverflowError, ValueError, IndexError):
        pattern = re.compile(source)
        (
            pattern.findall(subject),
            pattern.fullmatch(subject),
            pattern.split(subject),
            pattern.sub(subject, subject),
        )


def fuzz_regex_program(data):
    code = [byte if byte < 255 else _sre.MAXREPEAT for byte in data]
    with suppress(RuntimeError, SystemError):
        pattern = _sre.compile(None, 0, code, 2, {}, (None,) * 3)
        for subject in "", "\1\2\1aab\n", "é\1\1", b"\1\2a":
            pattern.findall(subject), pattern.fullmatch(subject)


def fuzz_format(data):
    text = text_of(data)
    for value in VALUES:
        with suppress(ValueError, TypeError, OverflowError, LookupError, AttributeError):
            format(value, text)
        with suppress(ValueError, TypeError, OverflowError, LookupError, AttributeError):
            text.format(value, 3, a=value)
        for template in text, data:
            with suppress(ValueError, TypeError, OverflowError, LookupError):
                template % ({"a": value} if "%(" in text else (3, value) if "*" in text else (value,))
    for parse in int, float, complex, float.fromhex:
        with suppress(ValueError, OverflowError):
            parse(text)


def fuzz_json(data):
    with suppress(ValueError):
        _json.scanstring(text_of(data), 0, False)
    try:
        value = json.loads(data)
    except ValueError:
        return
    assert json.dumps(json.loads(json.dumps(value, indent=1))) == json.dumps(value)


def fuzz_struct(data):
    layout, _, payload = data.partition(b"\n")
    with suppress(struct.error, UnicodeError, OverflowError):
        size = struct.calcsize(layout)
        if size < 10_000:
            assert len(struct.pack(layout, *struct.unpack(layout, payload.ljust(size)[:size]))) == size


class Plain:
    def __init__(self, *args, **keywords):
        pass


class TameUnpickler(_pickle.Unpickler):
    def find_class(self, module, name):
        return {"l": list, "d": dict, "s": set}.get(name, Plain)


def fuzz_pickle(data):
    expected = (
        _pickle.PickleError,
        EOFError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        OverflowError,
    )
    with suppress(*expected):
        _pickle.dumps(TameUnpickler(io.BytesIO(data)).load())


def fuzz_csv(data):
    text = text_of(data)
    with suppress(csv.Error, ValueError, TypeError):
        dialect = {
            "delimiter": text[:1],
            "quotechar": text[1:2],
            "escapechar": text[2:3],
            "quoting": len(text) % 6,
        }
        csv.writer(io.StringIO(), **dialect).writerows(csv.reader(text[3:].splitlines(True), **dialect))


def fuzz_codecs(data):
    choice = int.from_bytes(data[:2])
    codec, errors, data = (
        CODECS[(choice >> 8) % len(CODECS)],
        ERROR_HANDLERS[choice % len(ERROR_HANDLERS)],
        data[2:],
    )
    with suppress(UnicodeError):
        text, _ = codec.decode(data, errors)
        assert len(text) == len(list(text))
        codec.encode(text, errors)
    with suppress(UnicodeError):
        decoder = codec.incrementaldecoder(errors)
        [decoder.decode(data[start : start + 3]) for start in range(0, len(data), 3)]
    with suppress(UnicodeError):
        codec.encode(text_of(data), errors)


SAMPLE = {"a": [1, 2.5, None, True], "é": [2**70, "b\n"]}
SEEDS = {
    "source": [
        b"@d\nasync def f[T: a](a, /, b=1, *c, **d) -> T:\n async with a as b:\n  yield [x async for x in a if (y := x)]\n",
        b"class C(B, k=1):\n a: int = 0x1f\n def f(s):\n  global g\n  return lambda: super().__x[1:2, ...]\n",
        b"match a:\n case {1: [b, *_], **c} | C(b, d=c) if b: del a.b\n case _: x = f'{a!r:>{b}}\\n', t'{a=}'\n",
        b"for a in b:\n try: continue\n except* E as e: raise\n finally: break\nelse: import a.b as c; type X = 1 < a\n",
    ],
    "marshal": [
        marshal.dumps(SAMPLE),
        marshal.dumps(compile("def f(a):\n for b in a: yield b + 1\n[*f((1,))]", "", "exec")),
    ],
    "regex": [b"(?i)(a|[b-d]+?)*(?<=c)\\1{1,2}$\nabcc", b"(?>a*+)(?P<n>\\w)(?(1)b|c)\\b\naab"],
    "regex_program": [
        bytes(min(word, 255) for word in re._compiler._code(re._parser.parse("(\1|\2+)*[a-b]"), 0))
    ],
    "format": [b"*^+#012_.3f", b"{0!r:>{1}} {a[0].real}", b"%(a)-5.2s", b"%*x", b"1_0.5e3"],
    "json": [json.dumps(SAMPLE).encode()],
    "struct": [b"<2hxq?e3s2p\nabc", b"@bPnfdD\n"],
    "pickle": [_pickle.dumps([SAMPLE, {1}, b"a", Plain], protocol) for protocol in range(6)],
    "csv": [b',"\\a,"b""c",\\,\r\n1,2'],
    "codecs": [bytes([index, 0]) + "aé日".encode(name, "replace") for index, name in enumerate(ENCODINGS)],
}
