"""A queue's usual week: its hours, added up by weekday and time of day."""

from collections.abc import Iterable
from datetime import datetime, tzinfo

import msgspec

from queueadmin.workloads.queries import Point


class WeekHour(msgspec.Struct):
    """In the cluster's time zone. Monday is weekday 0. The means are null if this hour was never recorded."""

    weekday: int
    hour: int
    used: float | None
    waiting: float | None
    """The mean number of applications that waited. One that has half of what it wants counts as half."""


def week_of(hours: Iterable[Point], resource: str, zone: tzinfo | None) -> list[WeekHour]:
    """All 168 hours, from Monday. Where a zone differs from UTC by part of an hour, an hour goes by its start."""
    seen, used, waiting = ([0.0] * (7 * 24) for _ in range(3))
    for start, _, figures in hours:
        if figures.seen > figures.samples:
            local = datetime.fromtimestamp(start, zone)
            cell = 24 * local.weekday() + local.hour
            seen[cell] += figures.seen
            used[cell] += (figures.use(resource).mean or 0) * figures.seen
            waiting[cell] += figures.waiting
    return [
        WeekHour(cell // 24, cell % 24, *((used[cell] / time, waiting[cell] / time) if time else (None, None)))
        for cell, time in enumerate(seen)
    ]
