"""Adding what happened to the hours in which it happened. Polls and imported recordings both use this."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from queueadmin.core.document import QueueId
from queueadmin.core.workloads.causes import Moment, Wait
from queueadmin.core.workloads.figures.instant import Shares, instant
from queueadmin.core.workloads.figures.places import queue_of, with_ancestors
from queueadmin.core.workloads.figures.span import ALL, Span
from queueadmin.core.workloads.figures.sums import Figures, add_each
from queueadmin.core.workloads.recording import Outcome, Period, RecordedApplication

HOUR = 3600


def hour_of(at: float) -> int:
    """Hours are numbered from 1970, in UTC."""
    return math.floor(at / HOUR)


def split(period: Period) -> Iterator[tuple[int, float]]:
    """Each hour that the period touches, and how many seconds of it."""
    for hour in range(hour_of(period.start), math.ceil(period.end / HOUR)):
        if (seconds := min(period.end, (hour + 1) * HOUR) - max(period.start, hour * HOUR)) > 0:
            yield hour, seconds


class Accumulator:
    def __init__(self, shares: Shares, within: Period, hours: dict[int, Span] | None = None) -> None:
        """It adds to `hours`. What happened before `within` is left out, and what is dated later counts at its end."""
        self._shares, self._within = shares, within
        self._hours = {} if hours is None else hours
        self._leaves: defaultdict[tuple[int, str, QueueId], Figures] = defaultdict(Figures)
        self._parts: dict[tuple[float, float], list[tuple[int, float]]] = {}

    def observe(self, period: Period, moment: Moment, waits: Iterable[Wait]) -> None:
        """What a poll saw stands for this period."""
        second = instant(moment, waits, self._shares)
        for hour, seconds in split(period):
            self._span(hour).add(second, seconds)

    def consume(
        self, application: RecordedApplication, consumed: Mapping[str, float], start: float, end: float
    ) -> None:
        """Resource-seconds, which are spread evenly over this time."""
        if not any(consumed.values()):
            return
        if (parts := self._parts.get((start, end))) is None:
            parts = self._parts[start, end] = self._spread(start, end)
        queue = queue_of(application, self._shares)
        for hour, part in parts:
            add_each(
                self._leaves[hour, application.label, queue].users.setdefault(application.user, {}), consumed, part
            )

    def note_submission(self, application: RecordedApplication) -> None:
        figures = self._leaf(application, application.submitted)
        figures.submitted += 1
        figures.user_submitted[application.user] = figures.user_submitted.get(application.user, 0) + 1

    def note_start(self, application: RecordedApplication) -> None:
        assert application.started is not None
        self._leaf(application, application.started).waits.note(application.started - application.submitted)

    def note_preemption(self, application: RecordedApplication, containers: int, at: float) -> None:
        self._leaf(application, at).preempted += containers

    def note_end(self, application: RecordedApplication) -> None:
        assert application.finished is not None
        figures = self._leaf(application, application.finished)
        if application.outcome == Outcome.REJECTED:
            figures.rejected += 1
            return
        figures.finished += 1
        if application.outcome != Outcome.LOST:
            figures.totals.note(application.finished - application.submitted)

    def finish(self) -> dict[int, Span]:
        added: defaultdict[int, Span] = defaultdict(Span)
        labelled = {hour for hour, label, _ in self._leaves if label}
        for (hour, label, leaf), figures in self._leaves.items():
            for consumed in figures.users.values():
                add_each(figures.consumption, consumed)
            for key in (ALL, label) if hour in labelled else (ALL,):
                queues = added[hour].by_label.setdefault(key, {})
                for queue in with_ancestors(leaf):
                    if queue not in queues:
                        queues[queue] = Figures()
                    queues[queue].add_sums(figures)
                queues[leaf].add_details(figures)
        for hour, span in added.items():
            self._span(hour).add(span)
        self._leaves.clear()
        return self._hours

    def _spread(self, start: float, end: float) -> list[tuple[int, float]]:
        """Each hour, with its part."""
        first, end = self._within.start, min(end, self._within.end)
        if end < first:
            return []
        if start >= end:
            return [(hour_of(end), 1)]
        return [(hour, seconds / (end - start)) for hour, seconds in split(Period(max(start, first), end))]

    def _span(self, hour: int) -> Span:
        if hour not in self._hours:
            self._hours[hour] = Span()
        return self._hours[hour]

    def _leaf(self, application: RecordedApplication, at: float) -> Figures:
        if at < self._within.start:
            return Figures()
        hour = hour_of(min(at, self._within.end))
        return self._leaves[hour, application.label, queue_of(application, self._shares)]
