"""Who waits in each queue at the last poll, since when, and why."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from operator import attrgetter, itemgetter

import msgspec

from queueadmin.core.document import QueueId
from queueadmin.core.workloads.causes import Cause, Moment, Tally, Wait, compact
from queueadmin.core.workloads.figures.places import amounts, queue_of, with_ancestors
from queueadmin.core.workloads.figures.sums import add_each
from queueadmin.core.workloads.recording import RecordedApplication, Sample

LONGEST = 5
MOST_USERS = 20
MOST_CAUSES = 12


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
    leaves: defaultdict[QueueId, QueueWait] = defaultdict(QueueWait)
    main: dict[tuple[str, str], Wait] = {}
    for wait in waits:
        application, cause, weight = wait
        causes = leaves[queue_of(application)].causes
        causes[cause] = causes.get(cause, 0) + weight
        if weight > main.setdefault(key := (application.partition, application.id), wait).weight:
            main[key] = wait
    for application, sample in moment:
        if (key := (application.partition, application.id)) in since and key in main:
            _count(leaves[queue_of(application)], application, sample, since[key], main[key].cause)
    found: defaultdict[QueueId, QueueWait] = defaultdict(QueueWait)
    for leaf, own in leaves.items():
        if own.applications:
            own.longest = _longest(own.longest)
            for queue in with_ancestors(leaf):
                _add(found[queue], own)
            found[leaf].causes = compact(own.causes, MOST_CAUSES) if len(own.causes) > MOST_CAUSES else own.causes
    for queue, whole in found.items():
        whole.longest = _longest(whole.longest)
        whole.since = whole.longest[0].since
        whole.pending = {name: round(amount) for name, amount in whole.pending.items()}
        whole.unbroken_since = min(whole.since, earlier[queue].unbroken_since) if queue in earlier else whole.since
        whole.users = dict(sorted(whole.users.items(), key=itemgetter(1), reverse=True)[:MOST_USERS])
    return dict(found)


def with_causes_below(queues: dict[QueueId, QueueWait]) -> dict[QueueId, QueueWait]:
    """`queue_waits` leaves each cause with its leaf, to save space. This adds them to the ancestors."""
    for leaf, causes in [(queue, dict(wait.causes)) for queue, wait in queues.items() if wait.causes]:
        for queue in with_ancestors(leaf)[1:]:
            add_each(queues[queue].causes, causes)
    for wait in queues.values():
        wait.causes = dict(sorted(wait.causes.items(), key=itemgetter(1), reverse=True))
    return queues


def _count(into: QueueWait, application: RecordedApplication, sample: Sample, since: float, cause: Cause) -> None:
    started = application.started is not None
    into.applications += 1
    into.unstarted += not started
    add_each(into.pending, amounts(sample.asked_mb, sample.asked_vcores, sample.asked_other))
    into.users[application.user] = into.users.get(application.user, 0) + 1
    into.longest.append(Waiter(application.id, application.user, application.queue, since, started, cause))


def _add(into: QueueWait, more: QueueWait) -> None:
    into.applications += more.applications
    into.unstarted += more.unstarted
    add_each(into.pending, more.pending)
    for user, count in more.users.items():
        into.users[user] = into.users.get(user, 0) + count
    into.longest += more.longest


def _longest(waiters: list[Waiter]) -> list[Waiter]:
    return sorted(waiters, key=attrgetter("since"))[:LONGEST]
