"""The figures of one queue for a whole period."""

from collections.abc import Callable, Collection, Mapping

import msgspec

from queueadmin.clusters.models import Cluster
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.causes import Cause, CauseCode
from queueadmin.core.workloads.figures import Figures


class ResourceUsage(msgspec.Struct):
    """Means over the recorded time, except for the peaks. Null where nothing was recorded or there is no such limit."""

    used: float | None
    peak: float | None
    pending: float | None
    pending_peak: float | None
    guarantee: float | None
    ceiling: float | None
    borrowed: float | None
    unused: float | None


class QueueUsage(msgspec.Struct):
    """A parent's figures include all queues below it. `waiting_seconds` is the time that its applications lost."""

    partition: str
    queue: str
    leaf: bool
    exists: bool
    recorded_seconds: float
    amounts: ResourceUsage
    waiting_seconds: float
    waiting_share: float | None
    """The part of the recorded time in which at least one application waited."""
    wait_p95_seconds: float | None
    main_cause: CauseCode | None
    submitted: int
    rejected: int
    preempted: int

    @property
    def id(self) -> QueueId:
        return QueueId(self.partition, self.queue)

    @property
    def counted(self) -> bool:
        """False if its counts are zero only because no poll covered the period."""
        return self.waiting_share is not None or bool(self.submitted or self.preempted)


def resource_usage(figures: Figures, resource: str) -> ResourceUsage:
    use = figures.use(resource)
    return ResourceUsage(
        use.mean, use.peak, use.pending, use.pending_peak, use.guarantee, use.ceiling, use.borrowed, use.unused
    )


def queue_usage(queue: QueueId, figures: Figures, resource: str, *, leaf: bool, exists: bool) -> QueueUsage:
    polled = figures.seen - figures.samples
    return QueueUsage(
        partition=queue.partition,
        queue=queue.path,
        leaf=leaf,
        exists=exists,
        recorded_seconds=figures.seen,
        amounts=resource_usage(figures, resource),
        waiting_seconds=figures.waiting,
        waiting_share=figures.waited / polled if polled > 0 else None,
        wait_p95_seconds=figures.waits.percentile(0.95),
        main_cause=_largest(figures.by_code),
        submitted=figures.submitted,
        rejected=figures.rejected,
        preempted=figures.preempted,
    )


def main_cause(causes: Mapping[Cause, float]) -> CauseCode | None:
    seconds: dict[CauseCode, float] = {}
    for cause, more in causes.items():
        seconds[cause.code] = seconds.get(cause.code, 0) + more
    return _largest(seconds)


def _largest(seconds: Mapping[CauseCode, float]) -> CauseCode | None:
    return max(seconds, key=seconds.__getitem__, default=None)


def first_partition(cluster: Cluster) -> str:
    """For a request that names a queue but no partition."""
    snapshot = cluster.observed.snapshot
    return preferred({queue.partition for queue in snapshot.queues} if snapshot else ())


def preferred(partitions: Collection[str]) -> str:
    return "default" if "default" in partitions else min(partitions, default="")


def parent_of(path: str) -> str:
    return path.rpartition(".")[0]


def existing_queues(cluster: Cluster) -> Callable[[QueueId], bool]:
    """Whether the scheduler has a queue, as far as the last poll could tell."""
    snapshot = cluster.observed.snapshot
    return snapshot.by_id.__contains__ if snapshot else lambda _: True
