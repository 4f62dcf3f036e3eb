import locale

from harness import raises


def test_the_c_locale_has_plain_conventions():
    assert locale.setlocale(locale.LC_NUMERIC) == "C"
    conventions = locale.localeconv()
    assert (conventions["decimal_point"], conventions["grouping"]) == (".", [])
    assert locale.nl_langinfo(locale.MON_2) == "February"
    assert locale.strcoll("B", "a") < 0 and locale.strxfrm("a中") == "a中"


def test_an_unknown_locale_is_refused():
    with raises(locale.Error, "unsupported locale setting"):
        locale.setlocale(locale.LC_TIME, "no_SUCH.locale")
