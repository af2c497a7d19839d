"""A what-if as a person gives it. What is plainly wrong is refused before any work is queued."""

from contextlib import suppress

from queueadmin.clusters.analysis.checks import loaded_checksum
from queueadmin.clusters.models import Cluster
from queueadmin.core.document import BadEdit, QueueId
from queueadmin.core.queue_names import Unresolved, resolve
from queueadmin.core.workloads.replay.prediction import LoadChange, NodeChange, WhatIf
from queueadmin.core.workloads.replay.what_if import MOST_FACTOR, with_nodes
from queueadmin.refusals import Invalid
from queueadmin.workloads.replays.questions import Compare


def what_if_of(
    cluster: Cluster,
    nodes: int | None = None,
    label: str = "",
    queue: str = "",
    factor: float | None = None,
    partition: str = "",
) -> WhatIf:
    """Raises Invalid."""
    if nodes:
        try:
            with_nodes(cluster.environment, NodeChange(min(nodes, 1), label, partition))
        except BadEdit as error:
            raise Invalid(str(error)) from error
    if bool(queue) != (factor is not None):
        raise Invalid("To scale a load, give both a queue and a factor.")
    if factor is not None and not 0 <= factor <= MOST_FACTOR:
        raise Invalid(f"The factor must be from 0 to {MOST_FACTOR}.")
    scaled = named_queue(cluster, queue, partition)
    return WhatIf(
        NodeChange(nodes, label, partition) if nodes else None,
        None if factor is None else LoadChange(scaled.path, factor, scaled.partition),
    )


def of_loaded_config(cluster: Cluster, what_if: WhatIf) -> Compare:
    checksum = loaded_checksum(cluster)
    if not cluster.readable(checksum):
        raise Invalid(f"The config of {cluster} cannot be read, so it cannot be replayed.")
    return Compare(checksum, checksum, what_if)


def named_queue(cluster: Cluster, name: str, partition: str) -> QueueId:
    """One that the config lacks may be dynamic. The replay says if it had no jobs."""
    if name and cluster.live and (document := cluster.readable(loaded_checksum(cluster))):
        with suppress(Unresolved):
            return resolve(name, document.queues, partition=partition)
    return QueueId(partition, name)
