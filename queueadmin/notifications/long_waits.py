"""Recording an event when applications have waited too long in a queue, once for each spell of waiting.

A spell ends at a poll that sees nobody waiting in the queue. A gap neither ends a spell nor counts as waiting.
"""

from collections import defaultdict
from datetime import timedelta

from django.db import transaction
from django.db.models import Q

from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.changes.owners.affected import nearest_owned
from queueadmin.changes.policy import Policy, policy_of
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.permissions import lock_cluster
from queueadmin.core import units
from queueadmin.core.document import QueueId
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.wording import counted
from queueadmin.core.workloads.explanation import explain
from queueadmin.core.workloads.waiting_now import QueueWait
from queueadmin.notifications.models import LongWaits
from queueadmin.workloads.now import recorder_of
from queueadmin.workloads.usage.state import waiting_leaves

EVERY = timedelta(seconds=10)
MAX_DESCRIBED = 5
MAX_LISTED = 100


def sweep() -> None:
    concerned = Cluster.objects.filter(Q(recorder__waiting__gt=0) | Q(long_waits__isnull=False), archived=None)
    for cluster in concerned.select_related("policy", "long_waits"):
        check(cluster)


def check(cluster: Cluster) -> None:
    recorder, policy = recorder_of(cluster), policy_of(cluster)
    if recorder.overdue or recorder.at is None or recorder.unbroken_since is None:
        return
    waits, known = waiting_leaves(cluster, recorder), _reported(cluster)
    at, after_gap = recorder.at.timestamp(), recorder.unbroken_since.timestamp()
    lasted = {queue: at - max(wait.unbroken_since, after_gap) for queue, wait in waits.items() if queue not in known}
    new = [queue for queue, seconds in lasted.items() if 0 < 60 * policy.waiting_minutes <= seconds]
    reported = {*new, *(known & waits.keys())}
    if reported == known:
        return
    events = [(queues, _summary(cluster, queues, waits, lasted)) for queues in _by_owners(policy, new)]
    with transaction.atomic():
        if _reported(lock_cluster(cluster.pk)) != known:  # Another worker was first.
            return
        LongWaits.objects.filter(cluster=cluster).delete()
        if reported:
            LongWaits.objects.create(cluster=cluster, queues=sorted(reported))
        for queues, summary in events:
            paths = [queue.path for queue in queues[:MAX_LISTED]]
            record(Act.QUEUE_WAITING, summary, cluster=cluster, queues=paths, partition=queues[0].partition)


def _reported(cluster: Cluster) -> set[QueueId]:
    row = getattr(cluster, "long_waits", None)
    return {QueueId(*pair) for pair in row.queues} if row else set()


def _by_owners(policy: Policy, queues: list[QueueId]) -> list[list[QueueId]]:
    """A full cluster holds back many queues at once, and each owner should get one message about it."""
    tops = {owners.top: owners for owners in policy.owners}
    groups = defaultdict(list)
    for queue in queues:
        groups[queue.partition, nearest_owned(tops, queue)].append(queue)
    return list(groups.values())


def _summary(
    cluster: Cluster, queues: list[QueueId], waits: dict[QueueId, QueueWait], lasted: dict[QueueId, float]
) -> str:
    lines = [_describe(cluster, queue, waits[queue], lasted[queue]) for queue in queues[:MAX_DESCRIBED]]
    more = len(queues) - len(lines)
    return "\n".join([*lines, f"More queues that wait: {more:,}."] if more else lines)


def _describe(cluster: Cluster, queue: QueueId, wait: QueueWait, seconds: float) -> str:
    part = WaitingCauses.of(cluster.scheduler)
    reasons = explain(part, wait.causes).reasons if part else ()
    cause = reasons[0].message if reasons else "The cause is not known."
    now = counted(wait.applications, "application")
    return f"Work has waited in {queue} for {units.duration(seconds)} without a break, with {now} now. {cause}"
