"""Where more capacity could come from, with the source that will be missed least first."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from queueadmin.core import paths, units
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.document import BadEdit, QueueId
from queueadmin.core.pool import RELATIVE
from queueadmin.core.wording import listing
from queueadmin.core.workloads.advice.demand import missed
from queueadmin.core.workloads.advice.resharing import pools_by_parent, share_of

MOST_TAKEN = 0.5
"""Of a donor's guarantee, unless an operator names the donor."""
MOST_COMPARED = 20
MOST_TOGETHER = 5
UNKNOWN = 0.5
"""What a queue without history counts as missing: more than a quiet queue, and less than a busy one."""

Gifts = Mapping[QueueId, float]
"""What each donor gives. A queue above the receiver gives what it has promised to none of its children."""


@dataclass(frozen=True)
class History:
    """In the units of the resource that is asked for."""

    mean: Mapping[QueueId, float] = field(default_factory=dict)
    needs: Callable[[QueueId], Sequence[float]] = lambda _: ()
    """For each hour: what the queue used or asked for. Empty if too little of it was recorded."""


def lineage(queue: QueueId) -> list[QueueId]:
    """From the queue up to the root."""
    return [QueueId(queue.partition, path) for path in paths.upwards(queue.path)]


@dataclass(frozen=True)
class Donors:
    checked: CheckedConfig
    receiver: QueueId
    resource: str
    history: History
    locked: Collection[QueueId] = ()

    def has(self, queue: QueueId) -> int:
        return share_of(self.checked, queue, "").guaranteed.get(self.resource, 0)

    def options(self, amount: float) -> list[Gifts]:
        """The best first. Where two are missed about equally, the one that concerns fewer queues is better."""
        free = dict(self._unpromised(amount))
        left = amount - sum(free.values())
        found = [{**free, **gifts} for gifts in self._from_queues(left)] if left > 0 else [free]
        return [*found, *(self._from_queues(amount) if free else ())]

    def chosen(self, donor: QueueId, amount: float) -> list[Gifts]:
        """With the donor that an operator names. A parent's leaves give in proportion."""
        if donor in lineage(self.receiver) or self.receiver in lineage(donor):
            raise BadEdit(f"{donor} cannot give to {self.receiver}, because one is part of the other.")
        leaves = {leaf: self.has(leaf) for leaf in self._leaves if donor in lineage(leaf)}
        if (whole := sum(leaves.values())) <= amount:
            raise BadEdit(f"{donor} has {units.quantity(self.resource, whole)} to give, which is too little.")
        return [{leaf: amount * has / whole for leaf, has in leaves.items()}]

    def why(self, gifts: Gifts) -> str:
        given = {queue: amount for queue, amount in gifts.items() if queue not in lineage(self.receiver)}
        if not given:
            return "Nobody loses anything, because this capacity is not promised to any queue."
        names = listing([queue.path for queue in given])
        if unknown := [queue.path for queue in given if not self.history.needs(queue)]:
            return (
                f"There is too little history to tell whether {listing(unknown)} will miss it. "
                "So the choice fell on a large queue nearby."
            )
        part = self._missed(given)
        used = "none" if part < 0.005 else units.percent(part, 0)
        return f"In the recorded hours of the last two weeks, {names} needed {used} of this capacity on average."

    def _unpromised(self, amount: float) -> Iterator[tuple[QueueId, float]]:
        pools = pools_by_parent(self.checked)
        for parent in lineage(self.receiver)[1:]:
            own = [pool for pool in pools.get(parent, ()) if not pool.label and pool.resource in ("", self.resource)]
            if any(pool.unit in RELATIVE for pool in own):
                continue
            is_root = not paths.above(parent.path)
            whole = self.has(parent) or is_root * share_of(self.checked, parent, "").ceiling.get(self.resource, 0)
            if (given := min(amount, whole - self._promised_below(parent))) > 0:
                amount -= given
                yield parent, given

    def _promised_below(self, parent: QueueId) -> int:
        children = self.checked.document.queues[parent].children
        return sum(self.has(child) or self._promised_below(child) for child in children)

    @cached_property
    def _leaves(self) -> list[QueueId]:
        """A locked queue above the receiver keeps its size when capacity moves inside it."""
        closed = {self.receiver, *(set(self.locked) - set(lineage(self.receiver)))}
        return [
            queue
            for queue, place in self.checked.document.queues.items()
            if queue.partition == self.receiver.partition and not place.children and self.has(queue)
            if closed.isdisjoint(lineage(queue)) and queue not in self.locked
        ]

    def _from_queues(self, amount: float) -> list[Gifts]:
        idle = sorted(self._leaves, key=lambda queue: self.history.mean.get(queue, 0) - self.has(queue))
        able = idle[:MOST_COMPARED]
        found: list[Gifts] = [{queue: amount} for queue in able if amount <= MOST_TAKEN * self.has(queue)]
        halves = {queue: min(amount, MOST_TAKEN * self.has(queue)) for queue in able}
        by_rank = sorted(able, key=lambda queue: self._rank({queue: halves[queue]}))
        for order in (by_rank, sorted(able, key=lambda queue: -halves[queue])):
            gifts: dict[QueueId, float] = {}
            for queue in order[:MOST_TOGETHER]:
                if (left := amount - sum(gifts.values())) >= 1:
                    gifts[queue] = min(left, halves[queue])
            if amount - sum(gifts.values()) < 1 and gifts not in found:
                found.append(gifts)
        return sorted(found, key=self._rank)

    def _missed(self, gifts: Gifts) -> float:
        def part(queue: QueueId) -> float:
            needs = self.history.needs(queue)
            return missed(needs, self.has(queue), gifts[queue]) if needs else UNKNOWN

        return sum(part(queue) * amount for queue, amount in gifts.items()) / sum(gifts.values())

    def _rank(self, gifts: Gifts) -> tuple[float, ...]:
        concerned = {each for queue in gifts for each in set(lineage(queue)) ^ set(lineage(self.receiver))}
        idle = sum(self.has(queue) - self.history.mean.get(queue, 0) for queue in gifts)
        return round(self._missed(gifts) * 50), len(gifts), len(concerned), -idle
