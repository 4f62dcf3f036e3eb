"""Exception objects, groups and warnings."""

import pickle
import warnings

from harness import raises


def test_an_exception_group_is_an_exception_too():
    assert ExceptionGroup.__bases__ == (BaseExceptionGroup, Exception)
    assert ExceptionGroup.__mro__[2:] == Exception.__mro__
    assert ExceptionGroup in Exception.__subclasses__()
    assert ExceptionGroup in BaseExceptionGroup.__subclasses__()
    assert isinstance(BaseExceptionGroup("", [KeyError()]), Exception)
    assert not isinstance(BaseExceptionGroup("", [SystemExit()]), Exception)

    class Mixed(ExceptionGroup, KeyError):
        pass

    assert Mixed.__mro__[1:5] == (ExceptionGroup, BaseExceptionGroup, KeyError, LookupError)
    with raises(TypeError, "Cannot nest BaseExceptions in 'Mixed'"):
        Mixed("", [SystemExit()])
    with raises(Exception, "m (1 sub-exception)"):
        raise pickle.loads(pickle.dumps(ExceptionGroup("m", [KeyError(1)])))


def test_except_star_keeps_the_shape_of_what_is_left():
    with raises(ExceptionGroup) as caught:
        try:
            raise ExceptionGroup("a", [KeyError(1), ExceptionGroup("b", [KeyError(2), OSError(3)])])
        except* KeyError:
            pass
    assert repr(caught.value) == "ExceptionGroup('a', [ExceptionGroup('b', [OSError(3)])])"


def test_raising_again_makes_no_cycle_of_contexts():
    first, second = KeyError(), IndexError()
    with raises(KeyError):
        try:
            try:
                raise first
            except KeyError:
                raise second
        except IndexError:
            raise first
    assert (first.__context__, second.__context__) == (second, None)


def test_an_error_number_chooses_the_class():
    error = OSError(2, "gone", "a", None, "b")
    assert (type(error), str(error)) == (FileNotFoundError, "[Errno 2] gone: 'a' -> 'b'")


def lines_shown(action):
    with warnings.catch_warnings(record=True, action=action) as log:
        for _ in range(2):
            warnings.warn(action)
            warnings.warn(action)
    return [entry.lineno - log[0].lineno for entry in log]


def test_each_action_shows_a_warning_as_often_as_it_says():
    shown = [lines_shown(action) for action in ("always", "default", "module", "once", "ignore")]
    assert shown == [[0, 1, 0, 1], [0, 1], [0], [0], []]
    with raises(UserWarning, "error"):
        lines_shown("error")


def test_a_warning_blames_the_first_frame_that_is_not_skipped():
    namespace = {"warn": warnings.warn}
    source = "def inner(): warn('old', skip_file_prefixes=('package/',))\ndef outer(): inner()"
    exec(compile(source, "package/module.py", "exec"), namespace)
    with warnings.catch_warnings(record=True, action="always") as log:
        namespace["outer"]()
    assert log[0].filename == __file__
