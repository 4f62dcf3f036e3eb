"""What built-in exceptions hold, show and pickle."""

import codecs
import errno
import pickle

from harness import raises


def copied(value):
    return pickle.loads(pickle.dumps(value))


def test_the_links_of_an_exception_are_checked():
    error = KeyError(1)
    error.args, error.__cause__ = "ab", ValueError()
    assert repr(error) == "KeyError('a', 'b')"
    assert error.__suppress_context__
    with raises(TypeError, "args may not be deleted"):
        del error.args
    with raises(TypeError, "__traceback__ must be a traceback or None"):
        error.__traceback__ = 1
    with raises(TypeError, "__traceback__ may not be deleted"):
        del error.__traceback__
    with raises(TypeError, "exception context must be None or derive from BaseException"):
        error.__context__ = 1
    with raises(TypeError, "__cause__ may not be deleted"):
        del error.__cause__
    with raises(TypeError, "attribute value type must be bool"):
        error.__suppress_context__ = 1
    with raises(TypeError, "state is not a dictionary"):
        error.__setstate__(1)
    with raises(TypeError, "KeyError() takes no keyword arguments"):
        _ = KeyError(a=1)
    error.__notes__ = ()
    with raises(TypeError, "Cannot add note: __notes__ is not a list"):
        error.add_note("a")


def test_details_survive_pickling():
    error = AttributeError("text", name="a", obj=lambda: 0)
    error.add_note("note")
    assert (copied(error).name, copied(error).obj, copied(error).__notes__) == ("a", None, ["note"])
    error = copied(ImportError("text", name="a", path="b"))
    assert (str(error), error.name, error.path) == ("text", "a", "b")
    assert str(copied(OSError(errno.EEXIST, "text", "a", None, "b"))) == "[Errno 17] text: 'a' -> 'b'"


def test_error_numbers_have_their_classes():
    names = [
        "EPIPE",
        "ECHILD",
        "ECONNABORTED",
        "ECONNREFUSED",
        "ECONNRESET",
        "EINTR",
        "ESRCH",
        "ETIMEDOUT",
        "EIO",
    ]
    assert [type(OSError(getattr(errno, name), "")).__name__ for name in names] == [
        "BrokenPipeError",
        "ChildProcessError",
        "ConnectionAbortedError",
        "ConnectionRefusedError",
        "ConnectionResetError",
        "InterruptedError",
        "ProcessLookupError",
        "TimeoutError",
        "OSError",
    ]
    blocked = OSError(errno.EAGAIN, "", 5)
    assert blocked.characters_written == 5
    del blocked.characters_written
    with raises(AttributeError, "characters_written"):
        blocked.characters_written
    with raises(AttributeError, "characters_written"):
        del blocked.characters_written


def test_a_syntax_error_shows_its_place():
    assert str(SyntaxError("text", ("a/b.py", 2, 3, "line"))) == "text (b.py, line 2)"
    assert str(SyntaxError("text", (None, 2, 3, "line"))) == "text (line 2)"
    with raises(TypeError, "function takes at least 4 arguments (2 given)"):
        _ = SyntaxError("text", (1, 2))
    with raises(TypeError, "end_offset must be provided when end_lineno is provided"):
        _ = SyntaxError("text", (1, 2, 3, 4, 5))
    with raises(TypeError, "function takes at most 7 arguments (9 given)"):
        _ = SyntaxError("text", range(9))


def test_a_unicode_error_shows_one_character_or_a_range():
    assert [str(UnicodeEncodeError("a", text, 0, 1, "why")) for text in "é日🐍"] == [
        "'a' codec can't encode character '\\xe9' in position 0: why",
        "'a' codec can't encode character '\\u65e5' in position 0: why",
        "'a' codec can't encode character '\\U0001f40d' in position 0: why",
    ]
    assert str(UnicodeTranslateError("abc", 0, 2, "why")) == "can't translate characters in position 0-1: why"
    assert (
        str(UnicodeDecodeError("a", bytearray(b"ab"), 1, 2, "why"))
        == "'a' codec can't decode byte 0x62 in position 1: why"
    )
    with raises(TypeError, "function takes exactly 5 arguments (1 given)"):
        _ = UnicodeEncodeError("a")
    with raises(TypeError, "argument 1 must be str, not int"):
        _ = UnicodeEncodeError(1, "", 0, 1, "")
    assert str(UnicodeEncodeError.__new__(UnicodeEncodeError)) == ""
    error = UnicodeDecodeError("a", b"abc", 0, 1, "why")
    error.start, error.end = 1, 3
    assert str(error) == "'a' codec can't decode bytes in position 1-2: why"
    with raises(TypeError, "an integer is required"):
        error.start = ""
    with raises(TypeError, "can't delete numeric/char attribute"):
        del error.end
    error.object = "text"
    with raises(TypeError, "UnicodeError 'object' attribute must be a bytes"):
        str(error)


def test_error_handlers_can_be_called_directly():
    encoding = UnicodeEncodeError("utf-16-be", "a\udc80", 1, 2, "")
    decoding = UnicodeDecodeError("utf-8", b"\xed\xb2\x80", 0, 1, "")
    both = ["ignore", "replace", "backslashreplace", "surrogateescape", "surrogatepass"]
    assert [codecs.lookup_error(name)(encoding) for name in [*both, "xmlcharrefreplace", "namereplace"]] == [
        ("", 2),
        ("?", 2),
        ("\\udc80", 2),
        (b"\x80", 2),
        (b"\xdc\x80", 2),
        ("&#56448;", 2),
        ("\\udc80", 2),
    ]
    assert [codecs.lookup_error(name)(decoding) for name in both] == [
        ("", 1),
        ("�", 1),
        ("\\xed", 1),
        ("\udced", 1),
        ("\udc80", 3),
    ]
    assert codecs.replace_errors(UnicodeTranslateError("ab", 0, 2, "")) == ("��", 2)
    with raises(TypeError, "don't know how to handle KeyError in error callback"):
        codecs.ignore_errors(KeyError())
    with raises(TypeError, "codec must pass exception instance"):
        codecs.strict_errors(1)


def test_a_codec_must_give_the_right_kind_of_thing():
    def giving(result):
        return codecs.CodecInfo(lambda *args: result, lambda *args: result)

    search = {"short": (1, 2), "bare": giving(1), "number": giving((1, 1))}.get
    codecs.register(search)
    try:
        with raises(TypeError, "codec search functions must return 4-tuples"):
            codecs.lookup("short")
        with raises(TypeError, "encoder must return a tuple (object, integer)"):
            "a".encode("bare")
        with raises(TypeError, "decoder must return a tuple (object,integer)"):
            b"a".decode("bare")
        with raises(TypeError, "'number' encoder returned 'int' instead of 'bytes'; use codecs.encode()"):
            "a".encode("number")
        with raises(TypeError, "'number' decoder returned 'int' instead of 'str'; use codecs.decode()"):
            b"a".decode("number")
    finally:
        codecs.unregister(search)
    with raises(LookupError, "unknown encoding: bare"):
        codecs.lookup("bare")


def test_a_group_checks_its_members():
    with raises(TypeError, "BaseExceptionGroup.__new__() takes exactly 2 arguments (1 given)"):
        _ = ExceptionGroup("a")
    with raises(TypeError, "BaseExceptionGroup.__new__() argument 1 must be str, not int"):
        _ = ExceptionGroup(1, [])
    with raises(TypeError, "second argument (exceptions) must be a sequence"):
        _ = ExceptionGroup("a", 1)
    with raises(ValueError, "second argument (exceptions) must be a non-empty sequence"):
        _ = ExceptionGroup("a", [])
    with raises(ValueError, "Item 0 of second argument (exceptions) is not an exception"):
        _ = ExceptionGroup("a", [1])
    with raises(TypeError, "Cannot nest BaseExceptions in an ExceptionGroup"):
        _ = ExceptionGroup("a", [SystemExit()])
    with raises(TypeError, "Cannot nest BaseExceptions in 'Mine'"):
        type("Mine", (ExceptionGroup,), {})("a", [SystemExit()])
    assert repr(BaseExceptionGroup("a", [KeyError()])) == "ExceptionGroup('a', [KeyError()])"
    assert str(BaseExceptionGroup("a", [SystemExit(), KeyError()])) == "a (2 sub-exceptions)"


def test_the_parts_of_a_group_keep_its_notes():
    group = ExceptionGroup("a", [KeyError(1), ExceptionGroup("b", [ValueError(2), KeyError(3)])])
    group.add_note("note")
    assert (
        repr(group.split(KeyError))
        == "(ExceptionGroup('a', [KeyError(1), ExceptionGroup('b', [KeyError(3)])]), ExceptionGroup('a', [ExceptionGroup('b', [ValueError(2)])]))"
    )
    assert group.subgroup(lambda error: error.args == (2,)).__notes__ == ["note"]
    assert group.subgroup((OSError,)) is None
    with raises(TypeError, "expected an exception type, a tuple of exception types, or a callable"):
        group.split(1)
    with raises(TypeError, "derive must return an instance of BaseExceptionGroup"):
        type("Mine", (ExceptionGroup,), {"derive": lambda self, members: 1})("a", [KeyError()]).split(
            KeyError
        )


def test_except_star_checks_what_split_gives():
    def catch(parts):
        try:
            raise type("Mine", (ExceptionGroup,), {"split": lambda self, kind: parts})("a", [KeyError()])
        except* KeyError:
            pass

    with raises(TypeError, "Mine.split must return a tuple, not list"):
        catch([])
    with raises(TypeError, "Mine.split must return a 2-tuple, got tuple of size 1"):
        catch((None,))
