"""The hourly figures of a whole recording, as if it had been polled."""

from collections import defaultdict
from itertools import pairwise

from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.workloads.figures.classify import waits_at
from queueadmin.core.workloads.figures.hours import HOUR, Accumulator, split
from queueadmin.core.workloads.figures.places import totals_of
from queueadmin.core.workloads.figures.span import Span
from queueadmin.core.workloads.gaps import outside
from queueadmin.core.workloads.recording import Period, RecordedApplication, Recording, Sample

ROUNDING = 0.1
"""A sample that is this much later than a poll was taken by it."""


def hours_of(recording: Recording, config: CheckedConfig | None) -> dict[int, Span]:
    period = recording.period
    hours = Accumulator(config.verdict.shares if config else {}, period)
    for application in recording.applications:
        _count(hours, application, period)
    changes = sorted(
        ((sample.at, number, sample) for number, each in enumerate(recording.applications) for sample in each.samples),
        key=lambda change: change[:2],
        reverse=True,
    )
    running: dict[int, tuple[RecordedApplication, Sample]] = {}
    for start, end in outside(period, recording.gaps):
        while start < end:
            at = min(end, start + recording.poll_seconds)
            while changes and changes[-1][0] <= at + ROUNDING:
                _, number, sample = changes.pop()
                running[number] = recording.applications[number], sample
            running = {number: seen for number, seen in running.items() if not _ended(seen[0], at)}
            moment = list(running.values())
            hours.observe(Period(start, at), moment, waits_at(moment, config))
            start = at
    return hours.finish()


def _ended(application: RecordedApplication, at: float) -> bool:
    return application.finished is not None and application.finished < at


def _count(hours: Accumulator, application: RecordedApplication, period: Period) -> None:
    """What happened after the period belongs to the next one."""
    end = period.end if application.finished is None else application.finished
    if application.submitted < period.end:
        hours.note_submission(application)
    if application.started is not None and application.started < period.end:
        hours.note_start(application)
    if application.finished is not None and end < period.end:
        hours.note_end(application)
    if application.preempted_containers and (end < period.end or application.finished is None):
        hours.note_preemption(application, application.preempted_containers, end)
    totals = totals_of(application)
    for (start, until), part in _parts(application, end):
        if until > period.end:
            part *= max(0, period.end - start) / (until - start) if start < until else 0
        consumed = {name: total * part for name, total in totals.items()}
        hours.consume(application, consumed, start, min(until, period.end))


def _parts(application: RecordedApplication, end: float) -> list[tuple[Period, float]]:
    """When it used which part of its totals: by the memory that it held in each hour, or else evenly."""
    start = min(end, application.submitted if application.started is None else application.started)
    held: defaultdict[int, float] = defaultdict(float)
    for sample, later in pairwise(application.samples):
        for hour, seconds in split(Period(max(start, sample.at), min(end, later.at))):
            held[hour] += sample.held_mb * seconds
    if not (whole := sum(held.values())):
        return [(Period(start, end), 1)]
    return [
        (Period(max(start, hour * HOUR), min(end, (hour + 1) * HOUR)), amount / whole) for hour, amount in held.items()
    ]
