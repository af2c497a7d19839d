"""A queue's guaranteed and used memory over time, as a short list."""

from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from queueadmin import clock
from queueadmin.clusters.models import Cluster
from queueadmin.core.document import QueueId
from queueadmin.core.units import MEMORY
from queueadmin.core.workloads.figures.hours import HOUR, hour_of
from queueadmin.core.workloads.recording import Period
from queueadmin.workloads import queries

STEPS = ((24, 31), (6, 3), (1, -1))
"""Oldest first: the hours of one point, and until how many days ago they are that long."""


class Point(NamedTuple):
    at: datetime
    guaranteed: int
    used: int


def series(cluster: Cluster, queue: QueueId, since: datetime) -> list[Point]:
    """Means, each dated by its start. Gaps have no points, and neither has the time when there was no such queue."""
    first, now = hour_of(since.timestamp()), hour_of(clock.now().timestamp())
    edges = [first, *(max(first, (now // 24 - days) * 24) for _, days in STEPS)]
    return [
        Point(datetime.fromtimestamp(start, UTC), round(use.guarantee or 0), round(use.mean))
        for (hours, _), (left, right) in zip(STEPS, pairwise(edges), strict=True)
        if left < right
        for start, _, figures in queries.series(cluster, queue, Period(left * HOUR, right * HOUR), hours=hours)
        if figures.resources and (use := figures.use(MEMORY)).mean is not None
    ]
