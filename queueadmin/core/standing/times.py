"""When a standing change is in force."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from itertools import groupby
from typing import Annotated, Literal, NamedTuple, get_args
from zoneinfo import ZoneInfo

import msgspec
from dateutil.rrule import DAILY, rrule

from queueadmin.core.wording import counted

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)
MAX_PERIODS = 8
MAX_DAYS = 731
MIDNIGHT = time()


class Span(NamedTuple):
    starts: datetime
    ends: datetime


class Period(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """It begins on each of its days. An end that is not after the start is on the next day."""

    days: Annotated[tuple[Day, ...], msgspec.Meta(max_length=7)] = ()
    month_days: Annotated[tuple[Annotated[int, msgspec.Meta(ge=-31, le=31)], ...], msgspec.Meta(max_length=62)] = ()
    """1 is the first day of a month, and -1 the last. With `days`, a day must match both."""
    start: time = MIDNIGHT
    end: time = MIDNIGHT

    def __str__(self) -> str:
        all_day = self.start == self.end == MIDNIGHT
        hours = "all day" if all_day else f"from {self.start:%H:%M} to {self.end:%H:%M}"
        week = _weekdays(self.days)
        if not self.month_days:
            return f"{week or 'every day'}, {hours}"
        return f"{_month_days(self.month_days)} of every month{week and f' (only {week})'}, {hours}"


class Recurrence(msgspec.Struct, frozen=True, kw_only=True):
    periods: tuple[Period, ...]
    first_day: date
    last_day: date
    """The last day on which a period begins."""
    time_zone: str
    """The cluster's, when the times were chosen. A later change of the policy does not move approved times."""

    def __str__(self) -> str:
        return f"{', and '.join(map(str, self.periods))} ({self.time_zone}), until {self.last_day}"

    def problem(self) -> str:
        if not 1 <= len(self.periods) <= MAX_PERIODS:
            return f"Choose the days on which it runs, in 1 to {MAX_PERIODS} periods."
        for period in self.periods:
            if not (period.days or period.month_days):
                return f"Choose at least one day for the period from {period.start:%H:%M} to {period.end:%H:%M}."
            if 0 in period.month_days:
                return "A month has no day 0. Its first day is 1, and its last day is -1."
            if period.start.tzinfo or period.end.tzinfo:
                return "The times are in the cluster's time zone, so they must not have an offset."
        if self.last_day < self.first_day:
            return f"The last day, {self.last_day}, is before the first day, {self.first_day}."
        if (self.last_day - self.first_day).days > MAX_DAYS:
            return "A standing change can last for two years at most. Choose an earlier last day."
        return ""

    def after(self, moment: datetime) -> list[Span]:
        """The runs that start at that time or later."""
        return [span for span in spans(self) if span.starts >= moment]


@lru_cache(100)
def spans(recurrence: Recurrence) -> tuple[Span, ...]:
    """Every run. Periods that touch or overlap are one run, so nothing is reversed between a night and a weekend."""
    joined: list[Span] = []
    for span in sorted(each for period in recurrence.periods for each in _occurrences(recurrence, period)):
        if joined and span.starts <= joined[-1].ends:
            joined[-1] = Span(joined[-1].starts, max(joined[-1].ends, span.ends))
        else:
            joined.append(span)
    return tuple(joined)


def _occurrences(recurrence: Recurrence, period: Period) -> Iterator[Span]:
    """A time that the clocks skip is read as if they had not changed yet. Of a time that occurs twice, the first."""
    zone = ZoneInfo(recurrence.time_zone)
    for day in rrule(
        DAILY,
        dtstart=datetime.combine(recurrence.first_day, MIDNIGHT),
        until=datetime.combine(recurrence.last_day, MIDNIGHT),
        byweekday=[DAYS.index(name) for name in period.days] or None,
        bymonthday=period.month_days or None,
    ):
        starts = datetime.combine(day, period.start, zone).astimezone(UTC)
        ends = datetime.combine(day + timedelta(period.end <= period.start), period.end, zone).astimezone(UTC)
        if starts < ends:
            yield Span(starts, ends)


def _weekdays(days: tuple[Day, ...]) -> str:
    """Empty for all seven."""
    runs = [[*run] for chosen, run in groupby(DAYS, days.__contains__) if chosen]
    names = [[day.capitalize() for day in run] for run in runs if len(run) < len(DAYS)]
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in names)


def _month_days(days: tuple[int, ...]) -> str:
    chosen = set(days)
    for word, sign in (("first", 1), ("last", -1)):
        if chosen == {sign * number for number in range(1, len(chosen) + 1)}:
            return f"the {word} {counted(len(chosen), 'day') if len(chosen) > 1 else 'day'}"
    return "day " + ", ".join(str(day) if day > 0 else f"{-day} from the end" for day in sorted(chosen))
