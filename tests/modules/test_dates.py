"""_datetime and time."""

import _pydatetime
import copy
import os
import pickle
import random
import time as clock
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta, timezone

from harness import raises


@contextmanager
def in_zone(rule):
    before = os.environ.get("TZ", "UTC")
    os.environ["TZ"] = rule
    clock.tzset()
    try:
        yield
    finally:
        os.environ["TZ"] = before
        clock.tzset()


def test_the_calendar_agrees_with_the_python_version():
    source = random.Random(4)
    for ordinal in [1, 59, 60, 730179, 3652059, *source.sample(range(1, 3652059), 400)]:
        day, model = date.fromordinal(ordinal), _pydatetime.date.fromordinal(ordinal)
        assert (str(day), day.ctime(), day.timetuple()) == (str(model), model.ctime(), model.timetuple())
        assert day.isocalendar() == model.isocalendar()
        assert date.fromisocalendar(*day.isocalendar()).toordinal() == ordinal


def test_errors_name_the_bad_field():
    with raises(ValueError, "day 29 must be in range 1..28 for month 2 in year 2100"):
        date(2100, 2, 29)
    with raises(ValueError, "hour must be in 0..23, not 24"):
        time(24)
    with raises(OverflowError, "date value out of range"):
        date.max.__add__(timedelta(1))


def test_durations_round_to_even():
    assert [timedelta(microseconds=n).microseconds for n in (0.5, 1.5, 2.5)] == [0, 2, 2]
    assert timedelta(days=10**20, weeks=-(10**20 // 7)) == timedelta(days=2)
    assert divmod(timedelta(hours=-1), timedelta(minutes=7)) == (-9, timedelta(minutes=3))
    assert str(timedelta(1) * -0.25) == "-1 day, 18:00:00"


def test_iso_text():
    moment = datetime(2024, 2, 29, 1, 2, 3, 4000, timezone(-timedelta(hours=3, minutes=30)))
    assert moment.isoformat(timespec="milliseconds") == "2024-02-29T01:02:03.004-03:30"
    assert datetime.fromisoformat("2024W094 010203,004-0330") == moment
    assert datetime.fromisoformat("2023-12-31T24:00") == datetime(2024, 1, 1)
    for text in ("2024-0229", "2024-02-29T", "2024-02-29T01:0203", "2024-02-29\0", ""):
        with raises(ValueError, "Invalid isoformat string"):
            datetime.fromisoformat(text)


def test_strftime_and_strptime():
    assert (
        datetime(5, 1, 2, tzinfo=timezone(timedelta(0), "%d")).strftime("%F é %Z %:z %a")
        == "0005-01-02 é %d +00:00 Sun"
    )
    assert (date.strptime("3.4.2020", "%d.%m.%Y"), time.strptime("7", "%H")) == (date(2020, 4, 3), time(7))


def test_the_same_instant_is_equal_in_any_zone():
    noon = datetime(2020, 1, 1, 12, tzinfo=UTC)
    elsewhere = noon.astimezone(timezone(timedelta(hours=13)))
    assert (elsewhere.day, elsewhere, hash(elsewhere)) == (2, noon, hash(noon))
    with raises(TypeError, "offset-naive and offset-aware"):
        sorted([noon, copy.replace(noon, tzinfo=None)])


def test_local_time_folds_and_skips():
    with in_zone("EST5EDT,M3.2.0,M11.1.0"):
        first, second = (datetime(2020, 11, 1, 1, 30, fold=fold).timestamp() for fold in (0, 1))
        assert second - first == 3600
        assert [datetime.fromtimestamp(stamp).fold for stamp in (first, second)] == [0, 1]
        assert datetime(2020, 3, 8, 2, 30).astimezone(UTC).hour == 7
        assert (clock.tzname, clock.timezone, clock.mktime(clock.localtime(first))) == (
            ("EST", "EDT"),
            18000,
            first,
        )


def test_pickles_keep_the_fold():
    for moment in (datetime(1, 2, 3, fold=1), time(23, fold=1, tzinfo=UTC)):
        assert repr(pickle.loads(pickle.dumps(moment))) == repr(moment)


def test_time_tuples_are_checked_before_they_are_shown():
    assert clock.asctime(clock.gmtime(86400)) == "Fri Jan  2 00:00:00 1970"
    with raises(ValueError, "month out of range"):
        clock.strftime("%b", (2000, 13, 1, 0, 0, 0, 0, 1, 0))
