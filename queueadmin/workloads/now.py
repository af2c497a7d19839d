"""Who waits now, from the last poll."""

from collections.abc import Iterable
from functools import lru_cache

from queueadmin.clusters.models import Cluster
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.waiting_now import QueueWait, with_causes_below
from queueadmin.workloads.models import Recorder
from queueadmin.workloads.storage.current import WAITING


def recorders(clusters: Iterable[Cluster]) -> dict[int, Recorder]:
    """By the cluster's id. One that was never recorded has none."""
    return Recorder.objects.in_bulk([cluster.pk for cluster in clusters])


def recorder_of(cluster: Cluster) -> Recorder:
    """As it is now. A cluster that was never recorded gets an empty one, which is not saved."""
    return Recorder.objects.filter(pk=cluster.pk).first() or Recorder(cluster=cluster)


def waiting_now(cluster: Cluster, recorder: Recorder | None = None) -> dict[QueueId, QueueWait]:
    """The queues in which an application waits, and their ancestors. Empty too if the recorder is `overdue`."""
    recorder = recorder or recorder_of(cluster)
    return _waiting(cluster.pk, recorder.version) if recorder.waiting and not recorder.overdue else {}


@lru_cache(maxsize=8)
def _waiting(cluster_id: int, _version: object) -> dict[QueueId, QueueWait]:
    return with_causes_below(WAITING.load(cluster_id))
