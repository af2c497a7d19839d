"""Questions about a cluster's history."""

from collections.abc import Iterator
from datetime import UTC, datetime

from django.db.models import Max, Q, QuerySet
from django.shortcuts import get_object_or_404

from queueadmin.clusters.analysis.checks import check_config
from queueadmin.clusters.history.queue_names import Scope
from queueadmin.clusters.models import Cluster, Origin, Revision, Touch
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import QueueId
from queueadmin.refusals import Refusal


def live_revision(cluster: Cluster) -> Revision:
    if cluster.live is None:
        raise Refusal(f"The config of {cluster} has not been read yet. {cluster.observed.error}".strip())
    return cluster.live


def checked_live(cluster: Cluster) -> CheckedConfig:
    with refusing_bad_input():
        return check_config(cluster, live_revision(cluster).checksum)


def find_revision(cluster: Cluster, number: int | None) -> Revision:
    """By default the live one."""
    return live_revision(cluster) if number is None else get_object_or_404(cluster.revisions, number=number)


def revision_at(cluster: Cluster, moment: datetime) -> Revision | None:
    earlier = [pk for pk, since in in_force(cluster) if since <= moment]
    return cluster.revisions.get(pk=earlier[-1]) if earlier else None


def in_force(cluster: Cluster) -> Iterator[tuple[int, datetime]]:
    """Each revision that came into effect, and when. Commits that were imported after other revisions never did."""
    rows = cluster.revisions.order_by("number").values_list("pk", "created", "config", "origin", "commit")
    since, config, only_commits = datetime.min.replace(tzinfo=UTC), "", True
    for pk, created, checksum, origin, commit in rows:
        only_commits &= bool(commit)
        if (only_commits or not commit) and (checksum != config or origin != Origin.IMPORT):
            since, config = max(since, created), checksum
            yield pk, since


def revisions_touching(cluster: Cluster, path: str) -> QuerySet[Revision]:
    """Those that changed this very queue."""
    return _touching(cluster, Q(queue=path))


def revisions_within(cluster: Cluster, scope: Scope) -> QuerySet[Revision]:
    return _touching(cluster, scope.matching("queue"))


def _touching(cluster: Cluster, queues: Q) -> QuerySet[Revision]:
    touches = Touch.objects.filter(queues, revision__cluster=cluster)
    return cluster.revisions.filter(pk__in=touches.values("revision"))


def blame(cluster: Cluster, queue: QueueId, keys: list[str], upto: Revision) -> dict[str, Revision]:
    """The revision that last changed each setting. One that never changed dates from the first."""
    touches = Touch.objects.filter(
        revision__cluster=cluster, revision__number__lte=upto.number, partition=queue.partition, queue=queue.path
    )
    last = dict(touches.values_list("key").annotate(number=Max("revision__number")))
    revisions = {each.number: each for each in cluster.revisions.filter(number__in={1, *last.values()})}
    return {key: revisions[last.get(key, 1)] for key in keys}
