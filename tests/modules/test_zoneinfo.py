import io
import os
import pickle
import struct
import tempfile
import zoneinfo
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from harness import raises

HOUR = timedelta(hours=1)


def zone_file(rule, settings=(), changes=()):
    """A TZif file. A setting is (hours, is summer, three letters), and a change (UTC time, setting's index)."""
    header = b"TZif3" + bytes(15)
    counts = struct.pack(">6l", 0, 0, 0, len(changes), len(settings), 4 * len(settings))
    times = b"".join(struct.pack(">q", int(datetime(*at, tzinfo=UTC).timestamp())) for at, _ in changes)
    kinds = b"".join(
        struct.pack(">lbb", hours * 3600, summer, 4 * i) for i, (hours, summer, _) in enumerate(settings)
    )
    names = b"".join(name + b"\0" for *_, name in settings)
    table = times + bytes(index for _, index in changes) + kinds + names
    return header + bytes(24) + header + counts + table + b"\n" + rule + b"\n"


def zone(*parts):
    return ZoneInfo.from_file(io.BytesIO(zone_file(*parts)))


def shown(tzinfo, *utc):
    local = datetime(*utc, tzinfo=UTC).astimezone(tzinfo)
    return f"{local:%H:%M %Z}", local.fold


def readings(tzinfo, *local):
    return [datetime(*local, tzinfo=tzinfo, fold=fold).tzname() for fold in (0, 1)]


def test_a_table_and_a_rule_give_the_same_gaps_and_folds():
    settings = [(1, False, b"CET"), (2, True, b"CES")]
    listed = zone(b"", settings, [((2024, 3, 31, 1), 1), ((2024, 10, 27, 1), 0)])
    for tzinfo in listed, zone(b"CET-1CES,M3.5.0,M10.5.0/3"):
        assert shown(tzinfo, 2024, 3, 31, 0, 59) == ("01:59 CET", 0)
        assert shown(tzinfo, 2024, 3, 31, 1, 0) == ("03:00 CES", 0)
        assert shown(tzinfo, 2024, 10, 27, 0, 59) == ("02:59 CES", 0)
        assert shown(tzinfo, 2024, 10, 27, 1, 0) == ("02:00 CET", 1)
        assert shown(tzinfo, 2024, 10, 27, 2, 0) == ("03:00 CET", 0)
        assert readings(tzinfo, 2024, 3, 31, 2, 30) == ["CET", "CES"]
        assert readings(tzinfo, 2024, 10, 27, 2, 30) == ["CES", "CET"]
        assert datetime(2024, 7, 1, tzinfo=tzinfo).dst() == HOUR


def test_a_summer_may_span_the_new_year_or_put_the_clocks_back():
    southern, backward = zone(b"<+10>-10<+11>,M10.1.0,M4.1.0/3"), zone(b"IST-1GMT0,M10.5.0,M3.5.0/1")
    assert [datetime(2030, month, 15, tzinfo=southern).tzname() for month in (1, 7, 12)] == [
        "+11",
        "+10",
        "+11",
    ]
    assert datetime(2030, 1, 15, tzinfo=backward).dst() == -HOUR
    assert shown(backward, 2030, 10, 27, 1, 30) == ("01:30 GMT", 1)


def test_only_a_zone_that_never_changes_has_an_offset_without_a_date():
    assert time(tzinfo=zone(b"<-0330>3:30")).utcoffset() == -3.5 * HOUR
    assert time(tzinfo=zone(b"EST5EDT,J70,300")).utcoffset() is None


def test_a_bad_rule_is_refused_with_its_cause():
    causes = {
        b"+5": "Invalid STD format",
        b"EST25": "Invalid STD offset",
        b"EST5EDT4": "Missing transition rules",
        b"EST5EDT,M13.1.0,M11.1.0": "Malformed transition rule",
        b"EST5EDT,J1,J2/168": "Malformed transition rule",
        b"EST5EDT,J1,J2,": "Extraneous characters",
    }
    for rule, cause in causes.items():
        with raises(ValueError, cause):
            zone(rule)


def test_one_key_gives_one_zone_until_the_cache_is_cleared():
    class Own(ZoneInfo):
        pass

    with tempfile.TemporaryDirectory() as folder:
        with open(os.path.join(folder, "Here"), "wb") as file:
            file.write(zone_file(b"HERE-2"))
        zoneinfo.reset_tzpath([folder])
        try:
            here = ZoneInfo("Here")
            assert here is ZoneInfo("Here") is pickle.loads(pickle.dumps(here))
            assert Own("Here") is Own("Here") is not here
            assert pickle.loads(pickle.dumps(ZoneInfo.no_cache("Here"))) is not here
            ZoneInfo.clear_cache(only_keys=["Here"])
            assert ZoneInfo("Here") is not here
        finally:
            zoneinfo.reset_tzpath()
    assert (str(here), repr(here)) == ("Here", "zoneinfo.ZoneInfo(key='Here')")
    with raises(pickle.PicklingError, "Cannot pickle a ZoneInfo file from a file stream."):
        pickle.dumps(zone(b"UTC0"))
