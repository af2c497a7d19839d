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
        self._consumed: dict[tuple[Period, str, QueueId, str], dict[str, float]] = {}

    def observe(self, period: Period, moment: Moment, waits: Iterable[Wait]) -> None:
        """What a poll saw stands for this period."""
        second = instant(moment, waits, self._shares)
        for hour, seconds in split(period):
            self._span(hour).add(second, seconds)

    def consume(self, application: RecordedApplication, consumed: Mapping[str, float], period: Period) -> None:
        """Resource-seconds, which are spread evenly over the period."""
        key = period, application.label, queue_of(application, self._shares), application.user
        add_each(self._consumed.setdefault(key, {}), consumed)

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
        self._spread()
        added: defaultdict[int, Span] = defaultdict(Span)
        labelled = {hour for hour, label, _ in self._leaves if label}
        for (hour, label, leaf), figures in self._leaves.items():
            for key in (ALL, label) if hour in labelled else (ALL,):
                queues = added[hour].by_label.setdefault(key, {})
                for queue in with_ancestors(leaf):
                    if queue not in queues:
                        queues[queue] = Figures()
                    queues[queue].add(figures)
        for hour, span in added.items():
            self._span(hour).add(span)
        self._leaves.clear()
        return self._hours

    def _spread(self) -> None:
        first, last = self._within
        for ((start, end), label, queue, user), consumed in self._consumed.items():
            amounts = {name: amount for name, amount in consumed.items() if amount}
            if not amounts or end < first:
                continue
            end = min(end, last)
            parts = [(hour, seconds / (end - start)) for hour, seconds in split(Period(max(start, first), end))]
            for hour, part in parts if start < end else [(hour_of(end), 1.0)]:
                add_each(self._leaves[hour, label, queue].users.setdefault(user, {}), amounts, part)
        self._consumed.clear()

    def _span(self, hour: int) -> Span:
        if hour not in self._hours:
            self._hours[hour] = Span()
        return self._hours[hour]

    def _leaf(self, application: RecordedApplication, at: float) -> Figures:
        if at < self._within.start:
            return Figures()
        hour = hour_of(min(at, self._within.end))
        return self._leaves[hour, application.label, queue_of(application, self._shares)]
