"""What queues used lately, so that one that works at night does not look free at noon."""

from collections.abc import Iterable
from typing import NamedTuple

from queueadmin.clusters.models import Cluster
from queueadmin.core.document import QueueId
from queueadmin.core.impact.risks import PEAK_DAYS, Peaks
from queueadmin.core.impact.shares import ShareChange
from queueadmin.core.units import MEMORY
from queueadmin.workloads import queries

DAY = 24 * 3600
USER_DAYS = 35
"""Long enough for a job that runs once a month."""


class PastUser(NamedTuple):
    name: str
    submitted: int
    memory_seconds: float


class PastUse(NamedTuple):
    days: int
    recorded_seconds: float
    has_gaps: bool
    peak_memory: float | None
    users: list[PastUser]
    """Those who used most come first."""


def peaks(cluster: Cluster, changes: Iterable[ShareChange]) -> Peaks:
    """Of the queues that lose some of their guarantee. Without any, it makes no query."""
    losing = [each for each in changes if each.loses]
    period = queries.last(PEAK_DAYS * DAY)
    totals = {label: queries.totals(cluster, period, label, details=False) for label in {each.label for each in losing}}
    return {
        (each.queue, each.label): {name: round(amounts.peak) for name, amounts in figures.resources.items()}
        for each in losing
        if (figures := totals[each.label].get(each.queue))
    }


def past_use(cluster: Cluster, queue: QueueId) -> PastUse:
    """With the queues below it."""
    figures = queries.total(cluster, queue, queries.last(USER_DAYS * DAY))
    users = [
        PastUser(name, figures.user_submitted.get(name, 0), figures.users.get(name, {}).get(MEMORY, 0))
        for name in {*figures.users, *figures.user_submitted}
    ]
    users.sort(key=lambda user: (-user.memory_seconds, -user.submitted, user.name))
    recorded = figures.seen - figures.samples
    return PastUse(USER_DAYS, recorded, recorded < 0.99 * USER_DAYS * DAY, figures.use(MEMORY).peak, users)
