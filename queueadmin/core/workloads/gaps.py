"""Periods in which nothing was seen."""

from collections.abc import Iterable, Iterator

from queueadmin.core.workloads.recording import Period


def joined(gaps: Iterable[Period], within: Period) -> tuple[Period, ...]:
    """In order, cut to the period, and with those that touch made one."""
    found: list[Period] = []
    for start, end in sorted((max(gap.start, within.start), min(gap.end, within.end)) for gap in gaps):
        if start >= end:
            continue
        if found and start <= found[-1].end:
            found[-1] = Period(found[-1].start, max(end, found[-1].end))
        else:
            found.append(Period(start, end))
    return tuple(found)


def outside(period: Period, gaps: Iterable[Period]) -> Iterator[Period]:
    """The parts of the period that were seen."""
    start = period.start
    for gap in (*joined(gaps, period), Period(period.end, period.end)):
        if start < gap.start:
            yield Period(start, gap.start)
        start = gap.end
