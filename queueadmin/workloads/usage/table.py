"""Every queue of a period side by side, and those that stand out."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal

import msgspec

from queueadmin.clusters.models import Cluster
from queueadmin.core import units
from queueadmin.core.document import QueueId
from queueadmin.core.workloads.figures import Figures, Use
from queueadmin.workloads import queries
from queueadmin.workloads.usage.periods import ChosenPeriod
from queueadmin.workloads.usage.rows import QueueUsage, existing_queues, parent_of, preferred, queue_usage

Show = Literal["leaves", "parents", "all"]

SORTS: dict[str, Callable[[Figures, Use], float | None]] = {
    "waiting": lambda figures, _: figures.waiting,
    "wait": lambda figures, _: figures.waits.percentile(0.95),
    "used": lambda _, use: use.mean,
    "peak": lambda _, use: use.peak,
    "guarantee": lambda _, use: use.guarantee,
    "unused": lambda _, use: use.unused,
    "borrowed": lambda _, use: use.borrowed,
    "submitted": lambda figures, _: figures.submitted,
    "queue": lambda *_: 0,
}
"""The largest comes first, and equal ones are in the order of their paths."""

OVERSIZED_BELOW = 0.75
"""The part of its guarantee that an oversized queue never reached."""
OVERSIZED_AFTER = 23 * 3600
"""With less than a day of it recorded, a queue that works at night would look oversized."""


class UsageHighlights(msgspec.Struct):
    waits_most: QueueUsage | None
    oversized: QueueUsage | None
    """Of the queues that stayed far below their guarantee even at their peak, the one with the most to spare."""
    most_unused: QueueUsage | None
    borrows_most: QueueUsage | None


class UsageTable:
    def __init__(self, cluster: Cluster, period: ChosenPeriod, resource: str, label: str, partition: str = "") -> None:
        """Without a partition, or with one that has no figures, it is of the first partition."""
        self.cluster, self.resource = cluster, resource
        totals = queries.totals(cluster, period.seconds, label, details=False)
        self.partitions = sorted({queue.partition for queue in totals})
        self.partition = partition if partition in self.partitions else preferred(self.partitions)
        self.figures = {queue: each for queue, each in totals.items() if queue.partition == self.partition}
        self.parents = {parent_of(queue.path) for queue in self.figures}
        self.root = min(self.figures, key=lambda queue: len(queue.path), default=None)

    @property
    def resources(self) -> list[str]:
        return units.in_order(self.figures[self.root].resources) if self.root else []

    @cached_property
    def uses(self) -> dict[QueueId, Use]:
        return {queue: figures.use(self.resource) for queue, figures in self.figures.items()}

    def ordered(self, sort: str, show: Show, search: str = "") -> list[QueueId]:
        measure, search = SORTS[sort], search.strip().lower()
        queues = sorted(queue for queue in self._of_kind(show) if search in queue.path.lower())
        return sorted(queues, key=lambda queue: -(measure(self.figures[queue], self.uses[queue]) or 0))

    def row(self, queue: QueueId) -> QueueUsage:
        leaf, exists = queue.path not in self.parents, self._exists(queue)
        return queue_usage(queue, self.figures[queue], self.resource, leaf=leaf, exists=exists)

    @cached_property
    def highlights(self) -> UsageHighlights:
        """A parent's guarantee counts only where none of its children has one, so that no guarantee counts twice."""
        uses, leaves = self.uses, self._of_kind("leaves")
        guaranteed = [queue for queue, use in uses.items() if use.guarantee and queue != self.root]
        divided = {parent_of(queue.path) for queue in guaranteed}
        holders = [queue for queue in guaranteed if queue.path not in divided]
        spare = {queue: (uses[queue].guarantee or 0) - (uses[queue].peak or 0) for queue in holders}
        largest_first = sorted(holders, key=spare.__getitem__, reverse=True)
        oversized = next(filter(self._is_oversized, largest_first), None)
        return UsageHighlights(
            waits_most=self._most(leaves, lambda queue: self.figures[queue].waiting),
            oversized=oversized and self.row(oversized),
            most_unused=self._most(holders, lambda queue: uses[queue].unused),
            borrows_most=self._most(holders, lambda queue: uses[queue].borrowed),
        )

    def _of_kind(self, show: Show) -> list[QueueId]:
        return [queue for queue in self.figures if show == "all" or (queue.path in self.parents) == (show == "parents")]

    def _most(self, queues: list[QueueId], measure: Callable[[QueueId], float | None]) -> QueueUsage | None:
        queue = max(queues, key=lambda each: measure(each) or 0, default=None)
        return self.row(queue) if queue and measure(queue) else None

    def _is_oversized(self, queue: QueueId) -> bool:
        """What it asked for counts as needed. A queue that needs its cores is not oversized for its idle memory."""
        figures = self.figures[queue]
        if figures.resources[self.resource].guarantee_known - figures.samples < OVERSIZED_AFTER or not self._exists(
            queue
        ):
            return False
        return all(
            (use.peak or 0) + (use.pending_peak or 0) < OVERSIZED_BELOW * use.guarantee
            for use in map(figures.use, figures.resources)
            if use.guarantee
        )

    @cached_property
    def _exists(self) -> Callable[[QueueId], bool]:
        return existing_queues(self.cluster)
