"""The period that a person chooses for a replay."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from queueadmin import clock
from queueadmin.core.workloads.recording import Period
from queueadmin.workloads.replays.questions import Window
from queueadmin.workloads.usage.periods import DAYS, choose_period

TITLES = {
    "day": "The last 24 hours",
    "week": "The last 7 days",
    "month": "The last 30 days",
    "month-end": "The last month end",
}
MONTH_END = timedelta(3), timedelta(2)
"""Its days before and after the first midnight of a month."""


class Choice(NamedTuple):
    window: Window
    title: str
    query: dict[str, str]


def choose(zone: tzinfo, name: str = "week", first: date | None = None, last: date | None = None) -> Choice:
    """Days come before a name. Raises Invalid."""
    if first or last:
        days = choose_period(zone, name, first, last)
        return Choice(_whole_days(days.first_day, days.last_day, zone), days.title, days.query)
    if name != "month-end":
        return Choice(Window(DAYS[name]), TITLES[name], {"period": name})
    before, after = MONTH_END
    turn = (clock.now().astimezone(zone).date() - after).replace(day=1)
    return Choice(_whole_days(turn - before, turn + after - timedelta(1), zone), TITLES[name], {"period": name})


def _whole_days(first: date, last: date, zone: tzinfo) -> Window:
    """Also for today, so that asking again a moment later finds the same replay."""
    start, end = (datetime.combine(day, time(), zone).timestamp() for day in (first, last + timedelta(1)))
    return Window(fixed=Period(start, end))
