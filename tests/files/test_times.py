import time
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from tidegauge.errors import InputError
from tidegauge.files.times import parse_date, parse_time

TEN = datetime(2026, 9, 14, 10, tzinfo=UTC)
SECONDS = int(TEN.timestamp())


@pytest.fixture(autouse=True)
def server_in_another_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CST-8")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    "value",
    [
        *("2026-09-14T10:00:00Z", "2026-09-14t10:00:00z", "2026-09-14T19:00:00+09:00"),
        *(" 2026-09-14 10:00 ", "2026-09-14T10:00:00.000000000Z", "2026-09-14 12:00:00+02"),
        *("20260914T100000Z", "20260914100000", "202609141000", "2026-09-14 10:00:00 UTC"),
        *(SECONDS * 1000**power for power in range(4)),
        *(str(SECONDS * 1000**power) for power in range(4)),
        *(float(SECONDS), f"{SECONDS}.0", TEN, TEN.replace(tzinfo=None)),
        TEN.astimezone(timezone(timedelta(hours=-7))),
        *("14 Sep 2026 10:00", "September 14th, 2026 at 10am", "14-Sep-26 10:00"),
        *("2026/09/14 10:00", "14.09.2026 10:00", "14.9.2026 10.00", "14/09/2026 10:00"),
        *("9/14/2026 10:00 AM", "9/14/2026 3:00\u202fPM +05:00", "9/14/26 10:00"),
        *("2026年9月14日 10时00分", "2026年9月14日 上午10:00", "２０２６-０９-１４ １０：００"),
        *("Mon, 14 Sep 2026 10:00:00 GMT", "14 Sep 2026 19:00 JST", "2026-09-14 19:00 UTC+9"),
        "Mon Sep 14 2026 19:00:00 GMT+0900 (Japan Standard Time)",
        "2026-09-14 18:00:00 +0800 CST",
    ],
)
def test_every_spelling_gives_the_same_instant_in_utc(value):
    assert parse_time(value).isoformat() == TEN.isoformat()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (SECONDS * 10**9 + 123456789, "2026-09-14T10:00:00.123456"),
        (SECONDS + 0.1, "2026-09-14T10:00:00.100000"),
        ("2026-09-14 10.30", "2026-09-14T10:30:00"),
        ("2016-12-31T23:59:60Z", "2016-12-31T23:59:59"),
        ("2026/01/02", "2026-01-02T00:00:00"),
        ("01.02.2026", "2026-02-01T00:00:00"),
        ("02/02/2026", "2026-02-02T00:00:00"),
    ],
)
def test_each_part_keeps_its_meaning(value, expected):
    assert parse_time(value).isoformat() == f"{expected}+00:00"


@pytest.mark.parametrize(
    ("cause", "values"),
    [
        ("ambiguous", ["01/02/2026", "1-2-2026 10:00", "14/09/26", "14 Sep 2026 10:00 CST"]),
        ("zone XYZ", ["2026-09-14 10:00 XYZ"]),
        ("lacks", ["Sep 2026", "14 Sep", "10:00", "2026-09", "Monday"]),
        ("serial number", [46279, "46279.4167", "46279,4167", 0]),
        ("1970 and 2200", [2**63, -1, "1969-12-31", "2201-01-01", "0001-01-01T00:00+09:00"]),
        ("not a date", [True, None, float("nan"), "", "soon", "2026-02-30", "1.78938E+12"]),
        ("not a date", ["2026-14-09", "2026/14/09", "2026-09-14T10:00+99:00"]),
    ],
)
def test_a_refusal_names_the_value_the_cause_and_the_fix(cause, values):
    for value in values:
        with pytest.raises(InputError, match=f"{cause}.*write it like") as refusal:
            parse_time(value)
        assert str(value) in str(refusal.value)


def test_monstrous_values_get_a_short_printable_refusal():
    for value in (10**5000, "9" * 10**6, float("inf"), "\ud83e", "a\0b", [1], {"a": 1}):
        with pytest.raises(InputError) as refusal:
            parse_time(value)
        assert len(str(refusal.value).encode()) < 200


@pytest.mark.parametrize(
    "value",
    ["2026-09-14T01:00+09:00", "2026-09-14T23:00-08:00", "2026年9月14日", 20260914, TEN.date()],
)
def test_a_date_is_the_day_as_written(value):
    assert parse_date(value) == date(2026, 9, 14)
