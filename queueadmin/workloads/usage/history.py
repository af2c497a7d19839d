"""One queue over a period: its figures by span, its waits and users, and the revisions on the way."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from heapq import nlargest

import msgspec

from queueadmin.clusters.models import Cluster
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.figures import Figures
from queueadmin.core.workloads.recording import Period
from queueadmin.workloads import queries
from queueadmin.workloads.usage.periods import ChosenPeriod
from queueadmin.workloads.usage.rows import (
    QueueUsage,
    ResourceUsage,
    existing_queues,
    parent_of,
    queue_usage,
    resource_usage,
)
from queueadmin.workloads.usage.week import WeekHour, week_of

MAX_SPANS = 750
"""A month by the hour."""
LEAST_DRAWN = 23 * 3600
MAX_REVISIONS = 200
TOP_USERS = 10
WEEK_SECONDS = 28 * 86400
"""How much of a longer period the heat map covers."""


class UsageSpan(msgspec.Struct):
    """`start` and `end` are seconds since 1970. With no `recorded_seconds`, it is a gap and not an idle time."""

    start: float
    end: float
    recorded_seconds: float
    amounts: ResourceUsage
    wait_p50_seconds: float | None
    wait_p95_seconds: float | None
    rejected: int
    preempted: int


class Percentiles(msgspec.Struct):
    """In seconds, and within 5% of the exact value."""

    applications: int
    p50: float | None
    p90: float | None
    p95: float | None
    p99: float | None


class TopUser(msgspec.Struct):
    user: str
    resource_seconds: float
    share: float


class RevisionMark(msgspec.Struct):
    number: int
    created: datetime
    reason: str


@dataclass
class QueueHistory:
    cluster: Cluster
    queue: QueueId
    period: ChosenPeriod
    resource: str
    label: str
    most_spans: int = MAX_SPANS

    @cached_property
    def figures(self) -> Figures:
        return queries.total(self.cluster, self.queue, self.period.seconds, self.label)

    @property
    def has_figures(self) -> bool:
        figures = self.figures
        return bool(figures.resources or figures.users or figures.submitted or figures.rejected)

    @cached_property
    def total(self) -> QueueUsage:
        snapshot, (partition, path) = self.cluster.observed.snapshot, self.queue
        queues = snapshot.queues if snapshot else ()
        leaf = not any(each.partition == partition and parent_of(each.path) == path for each in queues)
        exists = existing_queues(self.cluster)(self.queue)
        return queue_usage(self.queue, self.figures, self.resource, leaf=leaf, exists=exists)

    @cached_property
    def _drawn(self) -> Period:
        """Without the time before recording began, which would leave a new cluster's charts nearly empty."""
        (start, end), first = self.period.seconds, queries.first_recorded(self.cluster)
        return Period(max(start, min(first, end - LEAST_DRAWN)) if first else start, end)

    @property
    def hours(self) -> int:
        """The length of a span."""
        return queries.step_for(self._drawn, self.most_spans)

    @cached_property
    def _points(self) -> list[queries.Point]:
        return queries.series(self.cluster, self.queue, self._drawn, self.label, self.hours)

    @cached_property
    def spans(self) -> list[UsageSpan]:
        return [
            UsageSpan(
                start,
                end,
                figures.seen,
                resource_usage(figures, self.resource),
                figures.waits.percentile(0.5),
                figures.waits.percentile(0.95),
                figures.rejected,
                figures.preempted,
            )
            for start, end, figures in self._points
        ]

    @cached_property
    def gaps(self) -> tuple[Period, ...]:
        return queries.gaps(self.cluster, self._drawn)

    @cached_property
    def revisions(self) -> list[RevisionMark]:
        """The newest of the period, oldest first. A change to any queue can change what this one gets."""
        rows = self.cluster.revisions.filter(created__range=(self.period.start, self.period.end)).order_by("-created")
        return [RevisionMark(*row) for row in rows.values_list("number", "created", "reason")[:MAX_REVISIONS]][::-1]

    @property
    def until_start(self) -> Percentiles:
        return Percentiles(self.figures.waits.count, *map(self.figures.waits.percentile, _PARTS))

    @property
    def until_end(self) -> Percentiles:
        return Percentiles(self.figures.totals.count, *map(self.figures.totals.percentile, _PARTS))

    @cached_property
    def users(self) -> list[TopUser]:
        whole = self.figures.consumed(self.resource)
        return [TopUser(user, used, used / whole) for used, user in nlargest(TOP_USERS, self._use_by_user())]

    def _use_by_user(self) -> Iterator[tuple[float, str]]:
        return ((used, user) for user, each in self.figures.users.items() if (used := each.get(self.resource)))

    @cached_property
    def week(self) -> list[WeekHour]:
        end = self.period.seconds.end
        recent = Period(max(self.period.seconds.start, end - WEEK_SECONDS), end)
        points = self._points if self.hours == 1 else queries.series(self.cluster, self.queue, recent, self.label)
        return week_of(points, self.resource, self.period.start.tzinfo)


_PARTS = (0.5, 0.9, 0.95, 0.99)
