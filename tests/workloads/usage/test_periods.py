from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from django.http import QueryDict

from queueadmin import clock
from queueadmin.web.forms.period import PeriodForm
from queueadmin.workloads.usage.periods import choose_period

PARIS = ZoneInfo("Europe/Paris")
NOW = datetime(2026, 3, 31, 22, 30, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _first_of_april_in_paris(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: NOW)


def hours(period):
    return (period.seconds.end - period.seconds.start) / 3600


def test_days_and_months_are_those_of_the_cluster():
    march = choose_period(PARIS, "last-month")
    assert (march.title, march.last_day, hours(march)) == ("March 2026", date(2026, 3, 31), 31 * 24 - 1)
    assert choose_period(UTC, "last-month").title == "February 2026"
    short = choose_period(PARIS, "week", date(2026, 3, 29), date(2026, 3, 29))
    assert (short.title, hours(short), short.query) == ("29 Mar 2026", 23, {"from": "2026-03-29", "to": "2026-03-29"})


def test_a_week_has_the_same_number_of_hours_when_the_clocks_change():
    assert hours(choose_period(PARIS, "week")) == 7 * 24 - 0.5


def test_a_period_ends_now_at_the_latest():
    assert choose_period(PARIS, "week", date(2026, 3, 1), date.max).end == NOW


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("from=2026-03-05&to=2026-03-01", "before it begins"),
        ("from=2027-01-01", "future"),
        ("from=0001-01-01&to=0001-01-02", "before 2000"),
        ("from=2001-01-01", "3,660 days"),
        ("to=2026-03-01", "no first day"),
        ("from=31.3.2026", "not a date"),
        ("period=decade", "decade"),
    ],
)
def test_a_mistake_is_named_and_the_default_is_shown(query, words):
    period = PeriodForm(QueryDict(query)).chosen()
    assert words in period.problem
    assert period.name == "week"
