"""Who waits in each queue at the last poll, since when, and why."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping

import msgspec

from queueadmin.core.document import QueueId
from queueadmin.core.workloads.causes import Cause, Moment, Tally, Wait, compact
from queueadmin.core.workloads.figures.places import amounts, queue_of, with_ancestors
from queueadmin.core.workloads.figures.sums import add_each

LONGEST = 5
MOST_USERS = 20


class Waiter(msgspec.Struct, array_like=True, gc=False):
    id: str
    user: str
    queue: str
    since: float
    started: bool
    """True if it runs, and waits for more."""
    cause: Cause
    """Its largest."""


class QueueWait(msgspec.Struct, array_like=True, gc=False):
    """That of a parent includes all queues below it."""

    applications: int = 0
    unstarted: int = 0
    since: float = 0
    """When the application that has waited longest without a break began to wait."""
    unbroken_since: float = 0
    """Since when every poll has found some application waiting here. No later than `since`."""
    pending: dict[str, float] = {}
    users: dict[str, int] = {}
    """How many applications of each user wait, for the `MOST_USERS` with the most."""
    causes: Tally = {}
    """For one second of waiting, the largest first."""
    longest: list[Waiter] = []


def queue_waits(
    moment: Moment, waits: Iterable[Wait], since: Mapping[tuple[str, str], float], earlier: Mapping[QueueId, QueueWait]
) -> dict[QueueId, QueueWait]:
    """`since` is by partition and id. `earlier` is from the poll before, and is empty after a gap."""
    causes: defaultdict[tuple[str, str], Tally] = defaultdict(dict)
    for application, cause, weight in waits:
        add_each(causes[application.partition, application.id], {cause: weight})
    leaves: defaultdict[QueueId, QueueWait] = defaultdict(QueueWait)
    for application, sample in moment:
        key = application.partition, application.id
        if key in since and (own := causes.get(key)):
            started, cause = application.started is not None, max(own, key=own.__getitem__)
            waiter = Waiter(application.id, application.user, application.queue, since[key], started, cause)
            pending = amounts(sample.asked_mb, sample.asked_vcores, sample.asked_other)
            one = QueueWait(1, int(not started), 0, 0, pending, {application.user: 1}, own, [waiter])
            _add(leaves[queue_of(application)], one)
    found: defaultdict[QueueId, QueueWait] = defaultdict(QueueWait)
    for leaf, wait in leaves.items():
        for queue in with_ancestors(leaf):
            _add(found[queue], wait)
    for queue, wait in found.items():
        wait.longest = heapq.nsmallest(LONGEST, wait.longest, key=lambda waiter: waiter.since)
        wait.since = wait.longest[0].since
        wait.unbroken_since = min(wait.since, earlier[queue].unbroken_since) if queue in earlier else wait.since
        wait.users = dict(heapq.nlargest(MOST_USERS, wait.users.items(), key=lambda user: user[1]))
        wait.causes = dict(sorted(compact(wait.causes).items(), key=lambda cause: -cause[1]))
    return dict(found)


def _add(into: QueueWait, more: QueueWait) -> None:
    into.applications += more.applications
    into.unstarted += more.unstarted
    add_each(into.pending, more.pending)
    add_each(into.causes, more.causes)
    for user, count in more.users.items():
        into.users[user] = into.users.get(user, 0) + count
    into.longest += more.longest
