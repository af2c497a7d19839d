"""The period that a person chooses: by name, or as whole days in the cluster's time zone."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from queueadmin import clock
from queueadmin.core.workloads.figures.hours import HOUR, hour_of
from queueadmin.core.workloads.recording import Period
from queueadmin.refusals import Invalid

TITLES = {
    "day": "Last 24 hours",
    "week": "Last 7 days",
    "month": "Last 30 days",
    "last-month": "Previous month",
    "quarter": "Last 90 days",
    "year": "Last 365 days",
}
DAYS = {"day": 1, "week": 7, "month": 30, "quarter": 90, "year": 365}
MAX_DAYS = 3660
EARLIEST = date(2000, 1, 1)


@dataclass(frozen=True)
class ChosenPeriod:
    start: datetime
    end: datetime
    """Never after the moment at which it was chosen."""
    name: str = ""
    """One of TITLES, or empty for days that were typed."""
    problem: str = ""
    """Why this is not the period that was asked for."""

    @property
    def seconds(self) -> Period:
        """Where midnight is inside an hour of UTC, that hour belongs to the later day, and so never to two periods."""
        start, end = self.start.timestamp(), self.end.timestamp()
        is_midnight = end == _midnight(self.end.date(), self.end).timestamp()
        return Period(hour_of(start) * HOUR, hour_of(end) * HOUR if is_midnight else end)

    @property
    def first_day(self) -> date:
        return self.start.date()

    @property
    def last_day(self) -> date:
        return max(self.first_day, (self.end - timedelta(microseconds=1)).date())

    @property
    def title(self) -> str:
        if self.name == "last-month":
            return f"{self.start:%B %Y}"
        days = dict.fromkeys(f"{day.day} {day:%b %Y}" for day in (self.first_day, self.last_day))
        return TITLES.get(self.name) or " to ".join(days)

    @property
    def query(self) -> dict[str, str]:
        return {"period": self.name} if self.name else {"from": str(self.first_day), "to": str(self.last_day)}


def choose_period(zone: tzinfo, name: str, first: date | None = None, last: date | None = None) -> ChosenPeriod:
    """Days come before a name. Both days are included, and without the last one the period ends now."""
    now = clock.now().astimezone(zone)
    if first:
        return _days(first, min(last or date.max, now.date()), now)
    if last:
        raise Invalid("The period has a last day but no first day.")
    if name == "last-month":
        end = now.date().replace(day=1)
        return ChosenPeriod(_midnight((end - timedelta(1)).replace(day=1), now), _midnight(end, now), name)
    # Figures are kept by the hour. With the unfinished hour, this gives 24 of them for each day.
    hour = now.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
    return ChosenPeriod((hour - timedelta(DAYS[name], hours=-1)).astimezone(zone), now, name)


def _days(first: date, last: date, now: datetime) -> ChosenPeriod:
    if first > now.date():
        raise Invalid(f"The period begins on {first}, which is in the future.")
    if first > last:
        raise Invalid(f"The period ends on {last}, before it begins on {first}.")
    if first < EARLIEST or (last - first).days >= MAX_DAYS:
        raise Invalid(f"A period may have up to {MAX_DAYS:,} days, and may not begin before {EARLIEST.year}.")
    return ChosenPeriod(_midnight(first, now), min(now, _midnight(last + timedelta(1), now)))


def _midnight(day: date, now: datetime) -> datetime:
    return datetime.combine(day, time(), now.tzinfo)
