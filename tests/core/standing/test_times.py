from datetime import date, time
from zoneinfo import ZoneInfo

import pytest

from queueadmin.core.standing.times import DAYS, Period, Recurrence, spans

NIGHTS = Period(days=DAYS, start=time(20), end=time(6))


def recurrence(first, last, *periods):
    days = {"first_day": date.fromisoformat(first), "last_day": date.fromisoformat(last)}
    return Recurrence(periods=periods, time_zone="Europe/Paris", **days)


def runs(*terms):
    zone = ZoneInfo("Europe/Paris")
    return [" - ".join(f"{at.astimezone(zone):%m-%d %H:%M%z}" for at in span) for span in spans(recurrence(*terms))]


def test_nights_and_weekends_join_into_one_run_from_friday_to_monday():
    assert runs("2027-01-07", "2027-01-11", NIGHTS, Period(days=("sat", "sun"))) == [
        "01-07 20:00+0100 - 01-08 06:00+0100",
        "01-08 20:00+0100 - 01-11 06:00+0100",
        "01-11 20:00+0100 - 01-12 06:00+0100",
    ]


def test_the_last_days_of_a_month_follow_its_length():
    assert runs("2028-01-15", "2028-03-15", Period(month_days=(-3, -2, -1))) == [
        "01-29 00:00+0100 - 02-01 00:00+0100",
        "02-27 00:00+0100 - 03-01 00:00+0100",
    ]


@pytest.mark.parametrize(
    ("day", "start", "end", "expected"),
    [
        ("2027-03-27", time(20), time(6), ["03-27 20:00+0100 - 03-28 06:00+0200"]),
        ("2027-10-30", time(20), time(6), ["10-30 20:00+0200 - 10-31 06:00+0100"]),
        ("2027-03-28", time(2, 30), time(6), ["03-28 03:30+0200 - 03-28 06:00+0200"]),
        ("2027-03-28", time(2, 30), time(3), []),
        ("2027-10-31", time(2, 30), time(6), ["10-31 02:30+0200 - 10-31 06:00+0100"]),
    ],
)
def test_a_run_keeps_its_local_times_and_happens_once_when_the_clocks_change(day, start, end, expected):
    assert runs(day, day, Period(days=DAYS, start=start, end=end)) == expected


@pytest.mark.parametrize(
    ("period", "words"),
    [
        (NIGHTS, "every day, from 20:00 to 06:00"),
        (Period(days=("mon", "tue", "wed", "sat")), "Mon to Wed, Sat, all day"),
        (Period(month_days=(-1, -2, -3)), "the last 3 days of every month, all day"),
        (Period(month_days=(1,), days=("mon",)), "the first day of every month (only Mon), all day"),
    ],
)
def test_a_period_reads_as_people_say_it(period, words):
    assert str(period) == words


@pytest.mark.parametrize(
    ("terms", "named"),
    [
        (("2027-01-01", "2027-02-01"), "days"),
        (("2027-01-01", "2027-02-01", Period()), "at least one day"),
        (("2027-01-01", "2027-02-01", Period(month_days=(0,))), "day 0"),
        (("2027-02-02", "2027-02-01", NIGHTS), "before"),
        (("2027-01-01", "2029-06-01", NIGHTS), "two years"),
    ],
)
def test_times_that_make_no_sense_are_named(terms, named):
    assert named in recurrence(*terms).problem()
