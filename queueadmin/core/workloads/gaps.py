"""Periods in which nothing was seen."""

from collections.abc import Iterable, Iterator

from queueadmin.core.workloads.files.coverage import merged
from queueadmin.core.workloads.recording import Period


def joined(gaps: Iterable[Period], within: Period) -> tuple[Period, ...]:
    """In order, cut to the period, and with those that touch made one."""
    cut = (Period(max(gap.start, within.start), min(gap.end, within.end)) for gap in gaps)
    return tuple(merged(gap for gap in cut if gap.start < gap.end))


def outside(period: Period, gaps: Iterable[Period]) -> Iterator[Period]:
    """The parts of the period that were seen."""
    start = period.start
    for gap in (*joined(gaps, period), Period(period.end, period.end)):
        if start < gap.start:
            yield Period(start, gap.start)
        start = gap.end
