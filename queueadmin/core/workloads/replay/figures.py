"""The figures of a queue, from how each of its jobs fared."""

import math
from collections.abc import Sequence
from statistics import fmean

import msgspec

from queueadmin.core.document import QueueId
from queueadmin.core.workloads.recording import Outcome, Period, RecordedApplication, Recording
from queueadmin.core.workloads.replay.prediction import Figures


class Fared(msgspec.Struct, gc=False):
    """How one job fared, in the recording or under another config."""

    application: RecordedApplication
    queue: str
    wait: float | None = None
    total: float | None = None
    """None if it did not both begin and end in the period, or was stopped."""
    preempted: int = 0
    rejected: bool = False
    never_finished: bool = False


def as_recorded(application: RecordedApplication, period: Period) -> Fared:
    fared = Fared(application, application.queue, preempted=application.preempted_containers)
    submitted, started, finished = application.submitted, application.started, application.finished
    if application.outcome is Outcome.REJECTED:
        fared.rejected = True
    if fared.rejected or application.outcome is Outcome.LOST:
        return fared
    if finished is not None and period.start <= submitted and finished <= period.end:
        fared.total = finished - submitted
        if started is not None:
            fared.wait = started - submitted
        elif not application.memory_seconds and not any(each.held_containers for each in application.samples):
            fared.wait = fared.total
    return fared


def recorded_figures(recording: Recording) -> dict[QueueId, Figures]:
    by_queue: dict[QueueId, list[Fared]] = {}
    for application in recording.applications:
        by_queue.setdefault(application.queue_id, []).append(as_recorded(application, recording.period))
    return {queue: figures_of(jobs) for queue, jobs in by_queue.items()}


def figures_of(jobs: Sequence[Fared]) -> Figures:
    waits = sorted([job.wait for job in jobs if job.wait is not None])
    totals = sorted([job.total for job in jobs if job.total is not None])
    return Figures(
        jobs=len(jobs),
        mean_wait_seconds=round(fmean(waits), 1) if waits else None,
        mean_total_seconds=round(fmean(totals), 1) if totals else None,
        median_wait_seconds=_percentile(waits, 0.5),
        median_total_seconds=_percentile(totals, 0.5),
        p95_wait_seconds=_percentile(waits, 0.95),
        p95_total_seconds=_percentile(totals, 0.95),
        preempted=sum([job.preempted for job in jobs]),
        rejected=sum([job.rejected for job in jobs]),
        never_finished=sum([job.never_finished for job in jobs]),
    )


def _percentile(ordered: list[float], part: float) -> float | None:
    return round(ordered[math.ceil(part * len(ordered)) - 1], 1) if ordered else None


def in_progress(jobs: Sequence[Fared], period: Period, step: float) -> list[float]:
    """For each step of the period, the mean number of jobs that were submitted and had not ended."""
    steps = max(1, math.ceil((period.end - period.start) / step))
    changes, parts = [0] * (steps + 1), [0.0] * (steps + 1)
    for job in jobs:
        if job.rejected:
            continue
        application = job.application
        end = application.finished if job.total is None else application.submitted + job.total
        for time, more in ((application.submitted, 1), (period.end if end is None or job.never_finished else end, -1)):
            index, passed = divmod((min(max(time, period.start), period.end) - period.start) / step, 1)
            changes[int(index)] += more
            parts[int(index)] -= more * passed
    means, count = [], 0
    for index in range(steps):
        count += changes[index]
        length = min(1, (period.end - period.start) / step - index) or 1
        means.append(round(max(0, count + parts[index]) / length, 2))
    return means
